"""Tables, sentences and figures on suites other than bbob, and the sections on any budget."""

import inspect
import json
import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import dynas_bounds as db
from dynas_bounds.cli.analysis import Kind
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.reports import appendix
from dynas_bounds.reports.analysis import Analysis
from dynas_bounds.reports.anytime import anytime_section, scaling_sections
from dynas_bounds.reports.charts import overview
from dynas_bounds.reports.markup import chart_data
from dynas_bounds.reports.parts import Chart, Explorer, Table
from dynas_bounds.reports.sections import detail_sections, with_held_out
from dynas_bounds.tables.sentences import focus_findings, sbs_gaps
from tests.other_suites import HOSTILE, PRECISION, PROBLEMS, named, noisy, random_study, study_on
from tests.reports.test_figures import FIGURES
from tests.samples import random_runs

STUDIES = {
    "named": random_study(named(PROBLEMS)),
    "noisy": random_study(noisy()),
    "one cell": random_study(named({3: HOSTILE}), dims=[23], count=3, target=10),
    "one run": random_study(named({3: HOSTILE}), "a", dims=[23], count=1),
    "none admissible": random_study(named(PROBLEMS), min_runs=99),
}


def parts_of(study):
    analysis = Analysis(study.in_dims([23]))
    sections = detail_sections(analysis, with_held_out(analysis, paper_only=False), paper_only=False)
    sections += [*scaling_sections(Analysis(study)), appendix.left_out(study)]
    parts = [*overview.charts(Analysis(study)), *appendix.definitions(study).values()]
    for part in (part for section in sections for part in section.parts):
        views = part.views if isinstance(part, Explorer) else []
        parts += [each for view in views for each in (view.text, view.curves, view.pairs) if each] or [part]
    return parts


def visible_text(part):
    if isinstance(part, Chart):
        drawn = json.dumps([part.traces, part.layout], ensure_ascii=False)
        assert "<b>pump" not in drawn and "50%{x}" not in drawn, part.title
        return part.title + part.caption + re.sub(r'"(d\d+-f\d+|#\w{6})"', "", drawn)
    if isinstance(part, Table):
        return part.caption + part.data.select(list(part.headings)).write_json()
    return part


@pytest.mark.parametrize("name", [name for name in STUDIES if name != "noisy"])
def test_a_users_problems_go_by_their_names_and_stay_text(name):
    text = " ".join(map(visible_text, parts_of(STUDIES[name])))
    assert HOSTILE in text and PRECISION in text
    assert re.findall(r'\bf\d+\b|BBOB|"function"', text) == []


def test_another_numbered_suite_shows_its_own_ids_and_groups():
    text = " ".join(map(visible_text, parts_of(STUDIES["noisy"])))
    assert set(re.findall(r"\bf(\d+)\b", text)) == {str(function) for function in range(101, 131)}
    assert "Evaluations: Severe noise" in text and "Separable" not in text


@pytest.mark.parametrize("name", ["named", "none admissible", "one run"])
@pytest.mark.parametrize("kind", get_args(Kind))
def test_every_table_with_functions_names_a_users_problems(kind, name):
    options = {"against": "a"} if kind == "versus" else {}
    table = getattr(db.tables, kind)(STUDIES[name], **options)
    if "function" in table.columns:
        assert table["problem"].to_list() == [PROBLEMS[function] for function in table["function"]]
    else:
        assert "problem" not in table.columns


def test_numbered_functions_get_no_column_of_names():
    assert "problem" not in db.tables.bounds(STUDIES["noisy"]).columns


@pytest.mark.parametrize("name", ["named", "one cell"])
@pytest.mark.parametrize("figure", FIGURES)
def test_every_figure_is_valid_on_a_users_problems(figure, name):
    wanted = inspect.signature(FIGURES[figure]).parameters
    arguments = {key: value for key, value in {"dim": 23, "function": 3, "value": "i1"}.items() if key in wanted}
    assert FIGURES[figure](STUDIES[name], **arguments).data


def test_sentences_name_the_problems_and_miss_none_that_does_not_exist():
    data = {name: random_runs(seed, [3, 41], [5]) for seed, name in enumerate("ab")}
    study = study_on(named(PROBLEMS), data, "a", min_runs=16)
    assert f"On {HOSTILE} and wing, a is not admissible" in focus_findings("a", db.tables.focus(study))[0]
    assert sbs_gaps(db.tables.sbs(study_on(named(PROBLEMS), data))) == ""


def test_the_runs_of_a_problem_without_instances_are_held_out():
    def runs(cost_of_each_target):
        hits = np.tile(np.cumsum(cost_of_each_target), (6, 1))
        return db.Runs(*np.ones((3, 6), int), hits[:, -1], hits)

    data = {"early": runs([1] * 25 + [9] * 26), "late": runs([9] * 25 + [1] * 26)}
    assert db.tables.robustness(study_on(named({1: "wing"}), data, min_runs=6))["held_out"][0] == 251 / 51
    assert db.tables.robustness(db.Study.of(data, min_runs=6))["held_out"][0] is None


def charts_of(study):
    return {part.title: part for part in anytime_section(Analysis(study)).parts if isinstance(part, Chart)}


def test_many_algorithms_give_few_lines_with_the_focus_and_both_virtual_best_solvers():
    data = {f"solver {n}": random_runs(n, range(1, 25), [5]) for n in range(40)}
    slow = data["solver 0"]
    data["slow"] = replace(slow, hits=100 * slow.hits, length=100 * slow.length)
    charts = charts_of(db.Study.of(data, focus="slow"))
    names = [trace["name"] for trace in charts["ECDF of runtimes"].traces if trace["showlegend"]]
    assert len(names) == 10 and names[-3:] == ["slow", "VBS_static", "VBS_dyn"]
    assert len(json.dumps([chart_data(chart) for chart in charts.values()])) < 300_000


def test_ert_tables_get_the_figures_that_need_no_runs():
    study = db.Study.of({name: ert_curves(random_runs(seed, [1, 7], [5])) for seed, name in enumerate("ab")})
    assert list(charts_of(study)) == ["ECDF of ERTs", "ECDF by group of functions"]
    assert "for 2 algorithms known only from an ERT table" in anytime_section(Analysis(study)).parts[0]
    with pytest.raises(db.DynasError, match="No algorithm has runs"):
        db.figures.ecdf(study)


def test_the_figures_budget_is_the_longest_run_where_that_is_short():
    study = STUDIES["one cell"]
    longest = db.tables.runs(study)["length"].max()
    assert longest < 2000 * 23 and f"within {longest:,} evaluations" in db.figures.aocc(study).layout.xaxis.title.text


def test_a_held_out_value_without_successes_to_score_is_not_shown_as_certain():
    def lucky_once(seed):
        runs = random_runs(seed, [3], [23], 3)
        return replace(runs, hits=runs.hits * (np.arange(3) == 0)[:, None])

    study = study_on(named(PROBLEMS), {"a": lucky_once(0), "b": lucky_once(1)}, min_runs=3, target=10)
    parts = parts_of(study)
    assert next(part for part in parts if isinstance(part, Table)).data["interval"].to_list() == ["too few hits"]
    assert any("the held-out value tells nothing" in part for part in parts if isinstance(part, str))


def test_runs_that_hit_nothing_give_empty_curves_and_no_error():
    runs = random_runs(0, [3, 41], [23])
    study = study_on(named(PROBLEMS), {name: replace(runs, hits=0 * runs.hits) for name in "ab"}, "a")
    assert len([part for part in parts_of(study) if isinstance(part, Chart)]) > 3
    assert set(db.tables.ecdf(study, vbs=True)["share_restarted"]) == set(db.tables.aocc(study)["high"]) == {0}
    assert set(db.tables.versus(study, against="b")["p"]) == {1}
