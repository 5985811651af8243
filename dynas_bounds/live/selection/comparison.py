"""The bounds, the real switch and the real selector on one axis: ERT at the final target."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

import polars as pl
from pydantic import model_validator

from dynas_bounds import tables
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.store import Store
from dynas_bounds.data.study import Study, load
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.experiment import Count, Several, one_of
from dynas_bounds.live.provenance import library_versions
from dynas_bounds.live.record import RunTask, run_solvers, runs_of
from dynas_bounds.live.results import save_result
from dynas_bounds.live.selection.fixed_target import SelectedRun, TrainingTask, typical_cost
from dynas_bounds.live.selection.plans import plans_for
from dynas_bounds.live.switching.settings import SwitchExperiment
from dynas_bounds.live.switching.study import switch
from dynas_bounds.live.switching.switch import ORACLE, TRIGGERS

CELL = ["function", "dim"]

QUICK: Mapping[str, Any] = {
    "solvers": ["BFGS", "CMA-ES", "PSO"],
    "instances": 5,
    "budget": 600,
    "budgets": {},
    "effort": 30_000,
    "candidates": 6,
    "max_runs": 10,
    "training_effort": 100_000,
}
"""The settings of `--quick`: the whole chain in about a minute, on too few and too short runs to quote."""


class CompareExperiment(SwitchExperiment):
    """The settings of `compare`: those of `switch`, with a single trigger, and `training_effort`.

    That is roughly the number of evaluations that one function may spend on training the selector. It
    decides on how many instances, from `instances` up to `max_runs`.
    """

    triggers: Several[Annotated[str, one_of(TRIGGERS)]] | None = (ORACLE,)
    training_effort: Count = 3_000_000

    @model_validator(mode="after")
    def _has_one_trigger(self) -> Self:
        if len(self.chosen_triggers()) > 1:
            raise UsageError("compare shows one switch, so give just one trigger.")
        return self


def compare(
    experiment: CompareExperiment | None = None,
    executor: Executor | None = None,
    *,
    warn: Callable[[str], None] = lambda text: None,
) -> pl.DataFrame:
    """Record the solvers, search a switch, train the selector, and run both on fresh instances.

    The table is stored for the report and returned, one row a cell. `ert_sbs`, `ert_static` and `ert_dyn` are
    the bounds on the records. `ert_switch`, `ert_selector` and `ert_static_fresh` are from the same fresh
    instances and seeds. The `archive_` columns are empty where the store holds no archive data.

    The records stay checkpoints, so a small comparison never replaces the algorithms that `record` stored.
    """
    experiment, executor = experiment or CompareExperiment(), executor or Executor()
    # First, so that a damaged store is found before the long part.
    archive = _archive_bounds(experiment, executor)
    records = run_solvers(experiment, experiment.named_solvers(), executor)
    live = _bounds(Study.of(records, min_runs=experiment.instances))
    if not live["ert_static"].is_finite().any():
        raise DynasError("No solver reached 1e-8 on any function, so there are no bounds. Raise the budget.")
    switches = switch(experiment, executor).select(
        *CELL, "trigger", "a1", "a2", "runs", ert_switch="achieved", ert_static_fresh="static"
    )
    table = switches.join(live, on=CELL, how="left", maintain_order="left")
    table = table.with_columns(pl.col("ert_sbs", "ert_static", "ert_dyn").fill_null(math.inf))
    table = table.join(_run_selector(experiment, executor, table, warn), on=CELL, maintain_order="left")
    table = table.join(archive, on=CELL, how="left", maintain_order="left").select(
        *CELL,
        *("ert_sbs", "ert_static", "ert_dyn", "ert_switch", "ert_selector"),
        *("archive_ert_sbs", "archive_ert_static", "archive_ert_dyn"),
        *("ert_static_fresh", "sbs", "vbs_static", "trigger", "a1", "a2"),
        *("runs", "selector_successes", "archive_sbs"),
    )
    settings = {
        **experiment.model_dump(mode="json", exclude={"dims"}),
        "solvers": {solver.name: solver.fingerprint for solver in experiment.named_solvers()},
        "versions": library_versions(),
    }
    save_result(executor.home, "compare", table, settings)
    return table


def _bounds(study: Study) -> pl.DataFrame:
    single = tables.sbs(study).select(*CELL, "sbs", "ert_sbs")
    best = tables.bounds(study).select(*CELL, "vbs_static", pl.col("ert_static", "ert_dyn").fill_null(math.inf))
    return best.join(single, on=CELL, how="left")


def _archive_bounds(experiment: CompareExperiment, executor: Executor) -> pl.DataFrame:
    """The bounds of the fetched archive entries, in those of the experiment's cells that they cover."""
    entries = [entry.summary for entry in Store(executor.home).entries() if entry.summary.source == "archive"]
    covered = {cell for entry in entries for cell in zip(entry.data.function, entry.data.dim, strict=True)}
    dims = {dim for function, dim in experiment.cells() if (function, dim) in covered}
    names = {"sbs": pl.String} | dict.fromkeys(("ert_sbs", "ert_static", "ert_dyn"), pl.Float64)
    if dims:
        bounds = _bounds(load(executor.home, dims=dims, functions=experiment.functions, source="archive"))
    else:
        bounds = pl.DataFrame(schema=dict.fromkeys(CELL, pl.Int64) | names)
    return bounds.select(*CELL, pl.col(list(names)).name.prefix("archive_"))


def _run_selector(
    experiment: CompareExperiment, executor: Executor, table: pl.DataFrame, warn: Callable[[str], None]
) -> pl.DataFrame:
    """One selector a dimension, trained on the functions that some solver solves, and run on all."""
    plans = plans_for(experiment.named_solvers())
    rows = []
    for (dim,), cells in table.group_by("dim", maintain_order=True):
        training = []
        for function, ert in cells.filter(pl.col("ert_static").is_finite())["function", "ert_static"].rows():
            cell, typical = experiment.cell(function, dim), typical_cost(ert, dim)
            # Most plans are a poor choice, and run for several times the typical cost.
            affordable = experiment.training_effort / (len(plans) * min(5 * typical, cell.budget))
            training.append(TrainingTask(cell, plans, experiment.runs_for(affordable), typical))
        if not training:
            warn(f"No solver reached 1e-8 in {dim}-D, so there is nothing to train a selector on.")
            rows += [(function, dim, None, None) for function in cells["function"]]
            continue
        results = executor.run(training, f"Training the selector in {dim}-D")
        selector, first = SelectedRun.trained(plans, results, experiment.seed), experiment.first_fresh
        fresh = [
            RunTask(experiment.cell(function, dim), selector, range(first, first + runs))
            for function, runs in cells["function", "runs"].rows()
        ]
        for frame in executor.run(fresh, f"Running the selector on fresh instances in {dim}-D"):
            curves = ert_curves(runs_of(frame))
            rows.append((curves.function[0], dim, curves.ert[0, -1], curves.successes[0, -1]))
    schema = dict.fromkeys(CELL, pl.Int64) | {"ert_selector": pl.Float64, "selector_successes": pl.Int64}
    return pl.DataFrame(rows, schema, orient="row")
