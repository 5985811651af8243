import math
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from dynas_bounds import tables
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.study import Study
from dynas_bounds.live.bbob import generator
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.record import Cell, RunTask, record_solvers
from dynas_bounds.live.results import load_results
from dynas_bounds.live.switching.race import RaceTask
from dynas_bounds.live.switching.scoring import score, tally
from dynas_bounds.live.switching.settings import SwitchExperiment
from dynas_bounds.live.switching.study import switch
from dynas_bounds.reports.live_switch import section

SMALL = {
    "dims": 2,
    "solvers": ["BFGS", "CMA-ES"],
    "instances": 5,
    "budget": 1000,
    "effort": 30_000,
    "max_runs": 8,
}


def small_switch(home, **settings):
    return switch(SwitchExperiment(**SMALL | settings), Executor(home, workers=1))


@pytest.fixture(scope="module")
def studied(tmp_path_factory):
    home = tmp_path_factory.mktemp("studied")
    return home, small_switch(home, functions=[1, 10])


def runs(hits, length=1000):
    hits = np.array(hits)
    ones = np.ones_like(hits)
    return Runs(ones, ones, ones, np.where(hits > 0, hits, length), hits[:, None].repeat(51, axis=1))


def test_the_search_finds_the_switch_on_the_ellipsoid_and_none_on_the_sphere(studied):
    _, table = studied
    assert table.columns[:6] == ["function", "dim", "trigger", "a1", "a2", "split"]
    assert table.columns[6:12] == ["predicted", "achieved", "static", "speedup", "low", "high"]
    assert table["oracle"].to_list() == [True, False, False] * 2
    sphere, ellipsoid = table.partition_by("function")
    assert sphere["a1", "a2", "split", "speedup"].row(0) == ("BFGS", "BFGS", None, 1.0)
    assert (ellipsoid["low"] > 1.5).all()
    assert ellipsoid["speedup"].to_list() == pytest.approx((ellipsoid["static"] / ellipsoid["achieved"]).to_list())


def test_nothing_is_chosen_on_the_fresh_instances(home, monkeypatch):
    seen, run = [], Cell.run

    def watched(cell, strategy, instances, **options):
        seen.extend(instances)
        return run(cell, strategy, instances, **options)

    monkeypatch.setattr(Cell, "run", watched)
    first = small_switch(home, functions=10, triggers="stall")
    scoring = seen.index(1001)
    assert max(seen[:scoring]) <= 8
    assert seen[scoring:] == [*range(1001, 1009)] * 2
    other = small_switch(home, functions=10, triggers="stall", first_fresh=2001)
    choice = ["a1", "a2", "split", "on_stall", "static_solver"]
    assert first[choice].equals(other[choice])
    assert first["achieved"][0] != other["achieved"][0]


def test_a_given_switch_is_run_however_bad_and_predicted_by_t(home):
    given = {"a1": "cma-es", "a2": "bfgs", "split": 1e-5, "on_stall": "random"}
    (row,) = small_switch(home, functions=1, **given).to_dicts()
    assert [row[name] for name in given] == ["CMA-ES", "BFGS", 1e-5, "random"]
    assert row["high"] < 1
    records = record_solvers(SwitchExperiment(**SMALL, functions=1), Executor(home, workers=1))
    ert = {name: own.hits.mean(axis=0) for name, own in records.items()}
    assert row["predicted"] == pytest.approx(ert["CMA-ES"][35] + ert["BFGS"][50] - ert["BFGS"][35])


def test_without_the_search_the_bounds_own_triple_is_run(home):
    table = small_switch(home, functions=[1, 10], search=False, triggers="target")
    records = record_solvers(SwitchExperiment(**SMALL, functions=[1, 10]), Executor(home, workers=1))
    bounds = tables.bounds(Study.of(records, min_runs=5))
    assert table["a1", "a2", "split"].rows() == bounds["a1", "a2", "split"].rows()
    assert table["predicted"].to_list() == pytest.approx(bounds["ert_dyn"].to_list())
    assert table["split"][1] is not None


def test_an_unsolved_cell_is_no_win_and_still_gets_a_section(home):
    table = small_switch(home, functions=24, budget=20)
    assert table.select("achieved", "static", "speedup").unique().rows() == [(math.inf, math.inf, 1)]
    assert tally(table)["won"].sum() == 0
    assert len(section(home, [2]).parts[2].data) == 0


def test_a_repeat_runs_nothing_and_results_join_only_under_the_same_settings(home, monkeypatch):
    first = small_switch(home, functions=1)
    small_switch(home, functions=5)
    assert load_results(home, "switch", [2])[2].table["function"].to_list() == [1, 1, 1, 5, 5, 5]
    small_switch(home, functions=5, seed=2)
    result = load_results(home, "switch", [2])[2]
    assert result.table["function"].to_list() == [5, 5, 5]
    assert (result.settings["seed"], result.settings["versions"]["numpy"]) == (2, np.__version__)
    monkeypatch.delattr(RunTask, "run")
    monkeypatch.delattr(RaceTask, "run")
    assert small_switch(home, functions=1).equals(first)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"a1": "BFSG"}, "Did you mean BFGS"),
        ({"a1": "BFGS", "a2": "bfgs"}, "no switch"),
        ({"a1": "BFGS", "search": False}, "both a1 and a2"),
        ({"solvers": "BFGS"}, "at least two"),
        ({"split": 0.5}, "not on the grid"),
        ({"split": 0.5, "triggers": "evaluations"}, "whole number"),
        ({"split": 1, "triggers": ["stall", "target"]}, "just one trigger"),
        ({"first_fresh": 8}, "must be above 8"),
    ],
)
def test_senseless_requests_are_refused_before_any_work(home, settings, message):
    with pytest.raises(UsageError, match=message):
        small_switch(home, **settings)
    assert not home.exists()


def test_the_interval_is_paired_and_covers_the_truth():
    spread = np.arange(1, 21) * 40
    assert score(runs(spread), runs(2 * spread), generator(1))[2:] == (2, 2, 2)
    rng = generator(2)
    draws = [[runs(rng.geometric(1 / mean, 40)) for mean in (100, 200)] for _ in range(100)]
    covered = sum(s.low <= 2 <= s.high for s in (score(*pair, rng) for pair in draws))
    assert 88 <= covered <= 99


@pytest.mark.parametrize(("ours", "theirs", "speedup"), [(5, 0, math.inf), (0, 5, 0), (0, 0, 1)])
def test_unsolved_sides(ours, theirs, speedup):
    assert score(runs([ours] * 3), runs([theirs] * 3), generator(1))[2:] == (speedup,) * 3


def test_the_tally_counts_only_intervals_that_exclude_1():
    table = pl.DataFrame(
        {"speedup": [4, 2, 1, 0.5, 0.25], "low": [3, 1, 1, 0.1, 0.1], "high": [5, 3, 1, 1, 0.9]}, strict=False
    )
    table = table.with_columns(trigger=pl.lit("stall"), oracle=False, split=1, achieved=1.0, static=1.0)
    assert tally(table).select("won", "clearly_won", "lost", "clearly_lost").row(0) == (2, 1, 2, 1)


def test_the_section_plots_predicted_against_achieved_without_the_live_extra(studied):
    home, table = studied
    assert section(home, [5]) is None
    oracle = section(home, [2, 5]).parts[2].traces[1]
    row = table.filter(function=10, trigger="target").row(0, named=True)
    assert (oracle["name"], oracle["x"], oracle["y"]) == (
        "target (oracle)",
        [row["predicted"]],
        [row["achieved"]],
    )
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['scipy', 'ioh', 'modcma', 'joblib', 'pydantic']));"
        f"from dynas_bounds.reports.live_switch import section; assert section({str(home)!r}, [2])"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
