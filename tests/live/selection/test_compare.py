import json
import math
from pathlib import Path

import plotly.graph_objects as go
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from dynas_bounds import tables
from dynas_bounds.cli import live_select as commands
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.store import Algorithm, Store
from dynas_bounds.data.study import Study
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.record import Cell, run_solvers
from dynas_bounds.live.selection import fixed_target
from dynas_bounds.live.selection.comparison import QUICK, CompareExperiment, compare
from dynas_bounds.live.selection.fixed_target import SelectedRun, TrainingTask
from dynas_bounds.live.selection.plans import plans_for
from dynas_bounds.live.selection.prefix import prefix_length
from dynas_bounds.reports import live_compare
from dynas_bounds.reports.parts import Chart

SETTINGS = {**QUICK, "dims": 2, "functions": [1, 7, 10, 24], "budget": 400, "effort": 5000}
SMALL = CompareExperiment(**SETTINGS)
SERIAL = Executor(workers=1)


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    executor = Executor(tmp_path_factory.mktemp("compare"), workers=1)
    return executor, compare(SMALL, executor)


def test_the_bounds_are_those_of_the_records(compared):
    executor, table = compared
    study = Study.of(run_solvers(SMALL, SMALL.named_solvers(), executor), min_runs=SMALL.instances)
    bounds = tables.bounds(study).select("function", pl.col("ert_static", "ert_dyn").fill_null(math.inf))
    assert_frame_equal(table.select(bounds.columns), bounds)
    assert table["archive_ert_sbs"].is_null().all()


def test_the_selector_pays_for_its_prefix(compared):
    sphere = compared[1].row(0, named=True)
    assert sphere["ert_static"] < prefix_length(2) < sphere["ert_selector"] < 3 * prefix_length(2)


def test_the_selector_trains_and_runs_on_different_instances(monkeypatch):
    trained, scored = set(), set()
    make, run = fixed_target.bbob_objective, Cell.run

    def noting_training(function, dim, instance, **settings):
        trained.add(instance)
        return make(function, dim, instance, **settings)

    def noting_scoring(cell, strategy, instances, **settings):
        scored.update(instances if isinstance(strategy, SelectedRun) else ())
        return run(cell, strategy, instances, **settings)

    monkeypatch.setattr(fixed_target, "bbob_objective", noting_training)
    monkeypatch.setattr(Cell, "run", noting_scoring)
    compare(CompareExperiment(**{**SETTINGS, "functions": [1]}), SERIAL)
    assert trained
    assert scored
    assert not trained & scored


def test_the_selector_picks_the_plan_that_suits_the_function():
    """BFGS cannot solve the steps of f7, and CMA-ES is slow on the ellipsoid f2."""
    plans = plans_for(SMALL.named_solvers())[:2]
    cells = [Cell(function, 3, 3000, 1) for function in (2, 7)]
    selector = SelectedRun.trained(plans, [TrainingTask(cell, plans, 15, 300).run() for cell in cells], 1)
    ellipsoid, steps = (cell.run(selector, range(101, 111)).hits[:, -1] for cell in cells)
    assert ((ellipsoid > 0) & (ellipsoid < 500)).sum() >= 8
    assert (steps > 0).sum() >= 6


def test_workers_do_not_change_the_table(compared, home):
    assert_frame_equal(compare(SMALL, Executor(workers=2)), compared[1])
    assert Store(home).entries() == []


def test_fetched_entries_fill_the_archive_columns_where_they_have_data(home):
    fetched = CompareExperiment(dims=2, functions=[1], solvers="BFGS")
    runs = run_solvers(fetched, fetched.named_solvers(), SERIAL)["BFGS"]
    Store(home).put(Algorithm(name="Entry", source="archive", data=runs))
    table = compare(CompareExperiment(**{**SETTINGS, "functions": [1, 5], "dims": [2, 3]}), SERIAL)
    assert table["archive_ert_static"].to_list() == [pytest.approx(runs.hits[:, -1].mean()), None, None, None]
    assert table["archive_sbs"][0] == "Entry"


def test_nothing_solved_is_an_error_that_names_the_budget():
    with pytest.raises(DynasError, match="Raise the budget"):
        compare(CompareExperiment(**{**SETTINGS, "functions": [24], "budget": 10}), SERIAL)


def test_two_triggers_are_refused():
    with pytest.raises(UsageError, match="one trigger"):
        CompareExperiment(triggers=["target", "stall"])


def test_the_command_prints_the_table_and_says_the_shares(capsys):
    commands.compare(dims=[2], functions="1,10", quick=True, budget=300, workers=1, format="csv")
    out, err = capsys.readouterr()
    columns = "function,dim,ert_sbs,ert_static,ert_dyn,ert_switch,ert_selector,archive_ert_sbs"
    assert out.startswith(columns)
    assert "In 2-D, the selector is" in err


def test_the_committed_results_cover_their_experiment():
    folder = Path(__file__).parents[3] / "live"
    cells = pl.read_csv(folder / "compare.csv")["function", "dim"].rows()
    assert cells == CompareExperiment.load(folder / "compare.toml").cells()


def test_the_report_draws_every_ert_and_marks_the_unsolved(compared):
    executor, table = compared
    (chart,) = (part for part in live_compare.section(executor.home, [2]).parts if isinstance(part, Chart))
    go.Figure(chart.traces, chart.layout)
    json.dumps([chart.traces, chart.layout], allow_nan=False)
    selector = next(trace for trace in chart.traces if trace["name"] == "Selector")
    assert selector["y"] == [*table["ert_selector"][:3], chart.layout["yaxis"]["tickvals"][-1]]
    assert selector["text"][-1] == "Selector on f24: unsolved"
    assert live_compare.section(executor.home, [5]) is None
