"""Each solver alone, with restarts, on the BBOB problems: the records that the bounds are computed from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Annotated, Any

import numpy as np
import polars as pl
from pydantic import Field, ValidationInfo, field_validator

from dynas_bounds import tables
from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.store import Algorithm, Store
from dynas_bounds.data.study import Study
from dynas_bounds.live.bbob import FINAL_TARGET, bbob_objective, generator
from dynas_bounds.live.executor import Executor
from dynas_bounds.live.experiment import Count, Experiment, Several, one_of, spelled
from dynas_bounds.live.objective import Objective
from dynas_bounds.live.portfolios import PORTFOLIOS, Portfolio
from dynas_bounds.live.provenance import NamedSolver, library_versions
from dynas_bounds.live.turns import run_with_restarts

Strategy = Callable[[Objective, np.random.Generator], None]
"""Whatever takes an objective to the end of its run: a solver with restarts, a switch, a selector."""


class RecordExperiment(Experiment):
    """The settings of `record_solvers`.

    `solvers` names some of the portfolio's, by default all. A run has `budget`·D evaluations; `budgets` gives
    another factor for some dimensions. There is one run on each of the first `instances` instances.
    """

    portfolio: Annotated[str, one_of(PORTFOLIOS)] = "improved"
    solvers: Several[str] | None = None
    instances: Annotated[Count, Field(le=1000)] = 15
    budget: Count = 10_000
    budgets: dict[Annotated[int, Field(ge=2)], Count] = Field(default_factory=dict)

    @field_validator("solvers")
    @classmethod
    def _in_portfolio(cls, names: tuple[str, ...] | None, known: ValidationInfo) -> tuple[str, ...] | None:
        if names is None or "portfolio" not in known.data:
            return names
        return tuple(dict.fromkeys(spelled(name, PORTFOLIOS[known.data["portfolio"]]) for name in names))

    def named_solvers(self, own: Portfolio | None = None) -> tuple[NamedSolver, ...]:
        """The chosen solvers of the portfolio, then the user's own."""
        portfolio, own = PORTFOLIOS[self.portfolio], own or {}
        chosen = {name: portfolio[name] for name in self.solvers or portfolio}
        if taken := sorted(name for name in own if name.casefold() in map(str.casefold, portfolio)):
            raise UsageError(f"The portfolio already has a solver named {taken[0]}. Give yours another name.")
        return tuple(NamedSolver.of(name, solver) for name, solver in {**chosen, **own}.items())

    def settings_of(self, solver: NamedSolver) -> dict[str, Any]:
        """All that a solver's runs in any one cell depend on, to be stored with them."""
        shared = self.model_dump(mode="json", include={"portfolio", "instances", "budget", "budgets", "seed"})
        return {**shared, "solver": solver.fingerprint, "versions": library_versions()}

    def cell(self, function: int, dim: int) -> "Cell":
        return Cell(function, dim, self.budgets.get(dim, self.budget) * dim, self.seed)


@dataclass(frozen=True)
class Cell:
    """One function in one dimension, with the budget of a run and the experiment's seed."""

    function: int
    dim: int
    budget: int
    seed: int

    def run(self, strategy: Strategy, instances: Iterable[int], *, cut_off: int | None = None) -> Runs:
        """One run an instance. Every strategy gets the same seed there, so that comparisons are paired."""
        rows = []
        for instance in instances:
            objective = bbob_objective(self.function, self.dim, instance, budget=self.budget)
            objective.cut_off(cut_off or self.budget)
            strategy(objective, generator(self.seed, self.function, self.dim, instance))
            rows.append((self.function, self.dim, instance, objective.evaluations, objective.hits()))
        return Runs(*map(np.array, zip(*rows, strict=True)))


@dataclass(frozen=True)
class Alone:
    """The strategy of one solver that restarts at random."""

    solver: NamedSolver

    def __call__(self, objective: Objective, rng: np.random.Generator) -> None:
        run_with_restarts(self.solver.solver, objective, rng)


@dataclass(frozen=True)
class RunTask:
    """A task that runs a strategy, whose `repr` must identify it. `runs_of` reads its result."""

    cell: Cell
    strategy: Strategy
    instances: range

    def run(self) -> pl.DataFrame:
        runs = self.cell.run(self.strategy, self.instances)
        return pl.DataFrame({column.name: getattr(runs, column.name) for column in fields(runs)})


def runs_of(frame: pl.DataFrame) -> Runs:
    return Runs(*(frame[column.name].to_numpy() for column in fields(Runs)))


def run_solvers(experiment: RecordExperiment, solvers: Iterable[NamedSolver], executor: Executor) -> dict[str, Runs]:
    """Each solver's runs in all cells, without storing them as algorithms."""
    solvers, cells = list(solvers), [experiment.cell(*cell) for cell in experiment.cells()]
    instances = range(1, experiment.instances + 1)
    tasks = [RunTask(cell, Alone(solver), instances) for cell in cells for solver in solvers]
    frames = executor.run(tasks, "Running each solver alone")
    return {solver.name: runs_of(pl.concat(frames[i :: len(solvers)])) for i, solver in enumerate(solvers)}


def record_solvers(
    experiment: RecordExperiment | None = None,
    executor: Executor | None = None,
    *,
    own_solvers: Portfolio | None = None,
    warn: Callable[[str], None] = lambda text: None,
) -> dict[str, Runs]:
    """Run each solver alone, put its runs into the store with the source `live`, and return them by name.

    A solver's stored cells that this experiment does not cover are kept if they were recorded with the same
    settings. Otherwise they are dropped from the store, and `warn` is told.
    """
    experiment, executor = experiment or RecordExperiment(), executor or Executor()
    solvers = experiment.named_solvers(own_solvers)
    records = run_solvers(experiment, solvers, executor)
    store = Store(executor.home)
    for solver in solvers:
        settings = experiment.settings_of(solver)
        runs = _with_earlier_cells(records[solver.name], store.get(solver.name, "live"), settings, warn)
        store.put(Algorithm(name=solver.name, source="live", data=runs, origin="", settings=settings), replace=True)
    return records


def final_erts(records: Mapping[str, Runs]) -> pl.DataFrame:
    """Each solver's ERT and successes at the final target, one row a solver and cell."""
    table = tables.ert(Study.of(records))
    return table.filter(table["target"] == FINAL_TARGET).drop("year")


def _with_earlier_cells(
    runs: Runs, stored: Algorithm | None, settings: Mapping[str, Any], warn: Callable[[str], None]
) -> Runs:
    if stored is None or not isinstance(stored.data, Runs):
        return runs
    covered = np.isin(stored.data.function, runs.function) & np.isin(stored.data.dim, runs.dim)
    earlier = stored.data[~covered]
    if changed := [name for name, value in settings.items() if stored.settings.get(name) != value]:
        warn(
            f"{stored.name}: {len(stored.data)} stored runs had another {', '.join(changed)} and were replaced. "
            "The command that made them restores them from its checkpoints."
        )
        return runs
    return Runs.concat([earlier, runs]).sorted_by_cell()
