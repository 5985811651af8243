import json
import math
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import dynas_bounds as db
from benchmarks.clear import runs_needing
from dynas_bounds import tables
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.store import Algorithm, Store
from dynas_bounds.data.study import Study
from dynas_bounds.live import Executor, RecordExperiment, record_solvers
from dynas_bounds.live.experiments.bench import RunTask
from dynas_bounds.live.experiments.compare import QUICK, CompareExperiment, compare
from dynas_bounds.live.experiments.speedup import p_of_being_below
from dynas_bounds.live.policies.selector import Selector, prefix_length
from dynas_bounds.live.selection.trials import TrialTask
from dynas_bounds.reports.parts import Chart
from dynas_bounds.tables.reference import reference, summary
from tests.live.helpers import sections

SETTINGS = {**QUICK, "dims": 2, "functions": [1, 7, 10, 24], "budget": 400, "effort": 5000}
SMALL = CompareExperiment(**SETTINGS)
SERIAL = Executor(workers=1)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    executor = Executor(tmp_path_factory.mktemp("compare"), workers=1)
    return executor, compare(SMALL, executor)


def test_the_bounds_are_those_of_the_records(compared):
    _, table = compared
    study = Study.of(record_solvers(SMALL, SERIAL), min_runs=SMALL.instances)
    bounds = tables.bounds(study).select("function", pl.col("ert_static", "ert_dyn").fill_null(math.inf))
    assert_frame_equal(table.select(bounds.columns), bounds)
    assert set(table["archive_source"]) == {"reference"}


def test_the_selector_pays_for_its_prefix(compared):
    sphere = compared[1].row(0, named=True)
    assert sphere["ert_static"] < prefix_length(2) < sphere["ert_selector"] < 3 * prefix_length(2)


def test_the_selector_and_the_fixed_plan_train_and_run_on_different_instances(monkeypatch):
    trained, scored = set(), []
    train, run = TrialTask.run, RunTask.run
    monkeypatch.setattr(TrialTask, "run", lambda task: trained.update(task.instances) or train(task))
    monkeypatch.setattr(RunTask, "run", lambda task: scored.append(task) or run(task))
    compare(CompareExperiment(**{**SETTINGS, "functions": [1]}), SERIAL)
    assert trained == set(range(1, 11))
    assert [task.instances for task in scored if isinstance(task.policy, Selector)] == [range(1001, 1011)] * 2


def test_the_selector_picks_the_plan_that_suits_the_function_where_no_fixed_plan_suits_both():
    """BFGS cannot solve the steps of f7, and DE is slow on the ellipsoid f2."""
    settings = {**QUICK, "dims": 3, "functions": [2, 7], "solvers": ["BFGS", "DE"], "budget": 1000, "instances": 10}
    ellipsoid, steps = compare(CompareExperiment(**settings), SERIAL).rows(named=True)
    assert ellipsoid["fixed_plan"] == "DE"
    assert ellipsoid["ert_selector"] < ellipsoid["ert_fixed"] / 2
    assert steps["selector_successes"] >= 6


def test_workers_do_not_change_the_table(compared, home):
    assert_frame_equal(compare(SMALL, Executor(workers=2)), compared[1])
    assert Store(home).entries() == []


def test_fetched_entries_fill_the_archive_columns_where_they_have_data(home):
    fetched = RecordExperiment(dims=2, functions=[1], solvers="BFGS")
    runs = record_solvers(fetched, SERIAL)["BFGS"]
    Store(home).put(Algorithm(name="Entry", source="archive", data=runs))
    table = compare(CompareExperiment(**{**SETTINGS, "functions": [1, 5], "dims": [2, 3]}), SERIAL)
    assert table["archive_ert_static"][0] == pytest.approx(runs.hits[:, -1].mean())
    assert table["archive_source"].to_list() == ["fetched", "reference", "reference", "reference"]
    assert table["archive_sbs"][0] == "Entry"


def test_nothing_solved_is_an_error_that_names_the_budget():
    with pytest.raises(DynasError, match="Raise the budget"):
        compare(CompareExperiment(**{**SETTINGS, "functions": [24], "budget": 10}), SERIAL)


def test_two_triggers_are_refused():
    with pytest.raises(UsageError, match="one trigger"):
        CompareExperiment(triggers=["target", "stall"])


def test_the_command_prints_the_table_and_says_the_shares(run):
    done = run(
        *[
            "live",
            "compare",
            "--dim",
            "2",
            "--functions",
            "1,10",
            "--quick",
            "--budget",
            "300",
            "--workers",
            "1",
            "--format",
            "csv",
        ]
    )
    out, err = done.out, done.err
    columns = "function,dim,ert_sbs,ert_static,ert_dyn,ert_switch,ert_selector,archive_ert_sbs"
    assert out.startswith(columns)
    assert "In 2-D, the selector is" in err
    assert "In 2-D, the fixed plan is" in err


def test_the_committed_results_cover_their_experiment():
    folder = Path(__file__).parents[2] / "live"
    cells = pl.read_csv(folder / "compare.csv")["function", "dim"].rows()
    assert cells == [(bench.function, bench.dim) for bench in CompareExperiment.load(folder / "compare.toml").benches()]


def test_the_report_draws_every_ert_and_marks_the_unsolved(compared):
    executor, table = compared
    chart, one_run = (part for part in sections(executor.home, 2)["achieved"].parts if isinstance(part, Chart))
    go.Figure(chart.traces, chart.layout)
    go.Figure(one_run.traces, one_run.layout)
    assert sum(sum(lane["x"]) for lane in one_run.traces[1:]) == one_run.traces[0]["x"][-1]
    json.dumps([chart.traces, chart.layout], allow_nan=False)
    selector = next(trace for trace in chart.traces if trace.get("name") == "Selector")
    assert selector["y"] == [*table["ert_selector"][:3], chart.layout["yaxis"]["tickvals"][-1]]
    assert selector["text"][-1] == "Selector on f24: unsolved"
    assert sections(executor.home, 5) == {}


def test_an_empty_store_has_the_archives_bounds_and_dynas_beside_them(shared, run):
    done = run(
        *[
            "live",
            "compare",
            "--dim",
            "5",
            "--quick",
            "--functions",
            "1,2,10,12,13",
            "--workers",
            "1",
            "--format",
            "csv",
        ]
    )
    table = pl.read_csv(done.out.encode())
    published = pl.read_csv(shared / "expected" / "published-bounds.csv").join(
        table, on=["function", "dim"], how="semi"
    )
    for column in ("ert_static", "ert_dyn"):
        assert table[f"archive_{column}"].to_list() == pytest.approx(published[column].to_list(), rel=1e-8)
    assert table["ert_policy"].is_finite().all()
    assert table["beats_archive_static"].to_list()[:2] == [True, False]
    assert "against COCO's published ERTs of 219 algorithms, dynas scores" in done.err


def test_the_reference_is_what_the_published_table_gives(shared):
    db.add(shared / "published" / "ert.csv.gz")
    assert_frame_equal(reference(), summary(db.load()))
    leaders = reference().filter(pl.col("dim") <= 20, function=1)
    assert leaders["leader_score"].round(2).to_list() == [2.95, 3.09, 4.09, 2.63, 3.49]
    assert leaders["dyn_score"].round(2).to_list() == [0.67, 0.63, 0.68, 0.57, 0.68]


@pytest.mark.parametrize("runs", [15, 100])
def test_runs_as_fast_as_a_known_ert_are_seldom_clearly_below_it(runs):
    rng = np.random.default_rng(1)
    p = np.array([p_of_being_below(runs_needing(rng.exponential(1000, runs)), 1000) for _ in range(2000)])
    assert (p < 0.05).mean() < 0.05
    assert (p < 0.05 / 24).mean() < 0.05 / 12
    assert p_of_being_below(runs_needing(rng.normal(500, 50, runs)), 1000) < 1e-6
