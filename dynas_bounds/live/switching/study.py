"""The switch experiment: record, choose the static solver and the switches on training, score both afresh."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from dynas_bounds import tables
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Runs, target_index
from dynas_bounds.data.study import Study
from dynas_bounds.live.bbob import generator
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.experiment import spelled
from dynas_bounds.live.portfolios import Portfolio
from dynas_bounds.live.provenance import NamedSolver, library_versions
from dynas_bounds.live.record import Alone, Cell, RunTask, run_solvers, runs_of
from dynas_bounds.live.results import save_result
from dynas_bounds.live.switching.candidates import CellRecords, Wanted
from dynas_bounds.live.switching.race import RaceTask
from dynas_bounds.live.switching.scoring import score
from dynas_bounds.live.switching.settings import SwitchExperiment
from dynas_bounds.live.switching.switch import ORACLE, Switch

CONTENDER = 2.0
"""A solver within this factor of the best recorded ERT gets more runs before the static one is chosen."""

COLUMNS = pl.Schema(
    {"function": pl.Int64, "dim": pl.Int64}
    | dict.fromkeys(("trigger", "a1", "a2"), pl.String)
    | dict.fromkeys(("split", "predicted", "achieved", "static", "speedup", "low", "high"), pl.Float64)
    | {"oracle": pl.Boolean, "on_stall": pl.String, "static_solver": pl.String}
    | dict.fromkeys(("recorded_static", "bound"), pl.Float64)
    | dict.fromkeys(("runs", "successes", "static_successes"), pl.Int64)
)


@dataclass(frozen=True)
class _Plan:
    """What the records say of one cell. The effort buys `affordable` runs of the static solver."""

    cell: Cell
    records: CellRecords
    affordable: int
    bound: Mapping[str, Any]


def switch(
    experiment: SwitchExperiment | None = None,
    executor: Executor | None = None,
    *,
    own_solvers: Portfolio | None = None,
) -> pl.DataFrame:
    """Run the experiment, store its table for the report, and return it: one row a cell and trigger.

    `achieved` and `static` are ERTs on the same fresh instances and seeds; `speedup` is their ratio, from
    `low` to `high`. Where no switch beat the static solver on training, A1 and A2 are that solver and the
    split is empty. `predicted` is T on the records: at the split for the oracle, and at the pair's best split
    otherwise. `recorded_static` and `bound` are the records' VBS_static and VBS_dyn.
    """
    experiment, executor = experiment or SwitchExperiment(), executor or Executor()
    solvers = {solver.name: solver for solver in experiment.named_solvers(own_solvers)}
    wanted = _wanted(experiment, list(solvers))
    plans = _plans(experiment, run_solvers(experiment, solvers.values(), executor))
    statics = _choose_statics(experiment, executor, solvers, plans)
    switches = _choose_switches(experiment, executor, solvers, plans, statics, wanted)

    fresh: dict[tuple[Cell, str | None], RunTask] = {}
    for plan in plans:
        first = experiment.first_fresh
        instances = range(first, first + experiment.runs_for(plan.affordable))
        fresh[plan.cell, None] = RunTask(plan.cell, Alone(solvers[statics[plan.cell][0]]), instances)
        for trigger in experiment.chosen_triggers():
            chosen = switches.get((plan.cell, trigger))
            fresh[plan.cell, trigger] = RunTask(plan.cell, chosen, instances) if chosen else fresh[plan.cell, None]
    frames = executor.run(list(fresh.values()), "Scoring on fresh instances")
    runs = dict(zip(fresh, map(runs_of, frames), strict=True))

    rows = [
        _row(plan, trigger, switches.get((plan.cell, trigger)), statics[plan.cell][0], runs)
        for plan in plans
        for trigger in experiment.chosen_triggers()
    ]
    table = pl.DataFrame(rows, COLUMNS)
    settings = {
        **experiment.model_dump(mode="json", exclude={"dims", "functions", "triggers"}),
        "solvers": {name: solver.fingerprint for name, solver in solvers.items()},
        "versions": library_versions(),
    }
    save_result(executor.home, "switch", table, settings, keys=("function", "trigger"))
    return table


def _wanted(experiment: SwitchExperiment, names: Sequence[str]) -> Wanted:
    if len(names) < 2:
        raise UsageError("A switch needs at least two solvers.")
    a1, a2 = (None if name is None else spelled(name, names) for name in (experiment.a1, experiment.a2))
    if a1 is not None and a1 == a2:
        raise UsageError(f"a1 and a2 are both {a1}, which is no switch.")
    if not experiment.search and (a1 is None) != (a2 is None):
        raise UsageError("Without the search, give both a1 and a2, or neither to take the bound's pair.")
    return Wanted(a1, a2, experiment.split, experiment.on_stall)


def _plans(experiment: SwitchExperiment, records: Mapping[str, Runs]) -> list[_Plan]:
    rows = tables.bounds(Study.of(records, min_runs=experiment.instances)).iter_rows(named=True)
    bounds = {(row["function"], row["dim"]): row for row in rows}
    plans = []
    for function, dim in experiment.cells():
        own = CellRecords(
            {name: runs[(runs.function == function) & (runs.dim == dim)] for name, runs in records.items()}
        )
        affordable = int(experiment.effort / own.runs[own.ranking()[0]].length.mean())
        plans.append(_Plan(experiment.cell(function, dim), own, affordable, bounds[function, dim]))
    return plans


def _training_runs(experiment: SwitchExperiment, plan: _Plan) -> int:
    # A sixth of the effort, so that most is left for the race.
    return experiment.runs_for(plan.affordable / 6)


def _choose_statics(
    experiment: SwitchExperiment,
    executor: Executor,
    solvers: Mapping[str, NamedSolver],
    plans: Sequence[_Plan],
) -> dict[Cell, tuple[str, Runs]]:
    """Each cell's best static solver and its training runs, which are as many as the winning switch gets."""
    contenders: dict[Cell, dict[str, Runs]] = {}
    tasks: dict[tuple[Cell, str], RunTask] = {}
    for plan in plans:
        best, *others = plan.records.ranking()
        ert = {name: curve[-1] for name, curve in plan.records.ert.items()}
        names = [best, *(name for name in others if ert[name] < CONTENDER * ert[best])]
        contenders[plan.cell] = {name: plan.records.runs[name] for name in names}
        if more := range(experiment.instances + 1, _training_runs(experiment, plan) + 1):
            tasks |= {(plan.cell, name): RunTask(plan.cell, Alone(solvers[name]), more) for name in names}
    frames = executor.run(list(tasks.values()), "Choosing the static solvers")
    for (cell, name), frame in zip(tasks, frames, strict=True):
        contenders[cell][name] = Runs.concat([contenders[cell][name], runs_of(frame)])
    winners = {cell: CellRecords(runs).ranking()[0] for cell, runs in contenders.items()}
    return {cell: (name, contenders[cell][name]) for cell, name in winners.items()}


def _choose_switches(
    experiment: SwitchExperiment,
    executor: Executor,
    solvers: Mapping[str, NamedSolver],
    plans: Sequence[_Plan],
    statics: Mapping[Cell, tuple[str, Runs]],
    wanted: Wanted,
) -> dict[tuple[Cell, str], Switch]:
    """The switch for each cell and trigger that has one."""
    tasks = [
        RaceTask(
            cell=plan.cell,
            solvers=tuple(solvers.values()),
            instances=experiment.instances,
            trigger=trigger,
            wanted=fixed,
            search=experiment.search,
            max_candidates=experiment.candidates,
            affordable_runs=plan.affordable,
            training_runs=_training_runs(experiment, plan),
            records=plan.records,
            baseline=statics[plan.cell][1],
        )
        for plan in plans
        for trigger in experiment.chosen_triggers()
        if (fixed := wanted if experiment.search or wanted.names_a_pair else _from_bound(plan, trigger, wanted))
    ]
    return {
        (task.cell, task.trigger): Switch(solvers[a1], solvers[a2], task.trigger, split, on_stall)
        for task, frame in zip(tasks, executor.run(tasks, "Racing switches"), strict=True)
        for a1, a2, split, on_stall in frame.iter_rows()
    }


def _from_bound(plan: _Plan, trigger: str, wanted: Wanted) -> Wanted | None:
    """The bound's own triple, or None where the bound does not switch."""
    if plan.bound["split"] is None:
        return None
    split = wanted.split or (plan.bound["split"] if trigger == ORACLE else None)
    return replace(wanted, a1=plan.bound["a1"], a2=plan.bound["a2"], split=split)


def _row(
    plan: _Plan,
    trigger: str,
    chosen: Switch | None,
    static: str,
    fresh: Mapping[tuple[Cell, str | None], Runs],
) -> dict[str, object]:
    cell, runs, static_runs = plan.cell, fresh[plan.cell, trigger], fresh[plan.cell, None]
    if chosen is None:
        choice = {"a1": static, "a2": static, "predicted": plan.records.ert[static][-1]}
    else:
        predicted = plan.records.predicted(chosen.a1.name, chosen.a2.name)
        choice = {
            "a1": chosen.a1.name,
            "a2": chosen.a2.name,
            "split": chosen.split,
            "on_stall": chosen.on_stall,
            "predicted": predicted[target_index(chosen.split)] if trigger == ORACLE else predicted.min(),
        }
    return {
        "function": cell.function,
        "dim": cell.dim,
        "trigger": trigger,
        **choice,
        **score(runs, static_runs, generator(cell.seed, "interval", cell.function, cell.dim))._asdict(),
        "oracle": trigger == ORACLE,
        "static_solver": static,
        "recorded_static": plan.bound["ert_static"] or math.inf,
        "bound": plan.bound["ert_dyn"] or math.inf,
        "runs": len(runs),
        "successes": int((runs.hits[:, -1] > 0).sum()),
        "static_successes": int((static_runs.hits[:, -1] > 0).sum()),
    }
