"""Each solver alone, with restarts: the records that the bounds are computed from."""

from collections.abc import Mapping
from typing import Annotated, Any

import polars as pl
from pydantic import Field

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import Runs
from dynas_bounds.live.experiments.bench import Bench, RunTask, runs_of
from dynas_bounds.live.experiments.named import NamedSolver
from dynas_bounds.live.experiments.runner import Executor, Runner, TasksFailedError
from dynas_bounds.live.experiments.settings import Count, Experiment, one_of
from dynas_bounds.live.policies.restart import Restarts
from dynas_bounds.live.portfolios import PORTFOLIOS, Portfolio
from dynas_bounds.live.results import runs_to_keep, save_runs

Instance = Annotated[Count, Field(le=100_000)]


class RecordExperiment(Experiment):
    """The settings of `record_solvers`. docs/live.md explains them."""

    portfolio: Annotated[str, one_of(PORTFOLIOS)] = "improved"
    instances: Annotated[Count, Field(le=1000)] = 15
    first_instance: Instance = 1
    budget: Count = 10_000
    budgets: dict[Annotated[int, Field(ge=2)], Count] = Field(default_factory=dict)

    def built_in(self) -> Portfolio:
        return PORTFOLIOS[self.portfolio]

    def first_instances(self, count: int) -> range:
        return range(self.first_instance, self.first_instance + count)

    def budget_per_dim(self, dim: int) -> int:
        return self.budgets.get(dim, self.budget)

    def benches(self) -> list[Bench]:
        """By dimension, then function."""
        return [
            Bench(self.suite, function, dim, self.budget_per_dim(dim) * dim, self.seed)
            for dim in sorted(self.dims)
            for function in sorted(self.functions)
        ]

    def run_settings(self, identity: Mapping[str, Any]) -> dict[str, Any]:
        """An identity as it is stored with runs, where each dimension has its own budget."""
        budgets = {str(dim): self.budget_per_dim(dim) for dim in self.dims}
        return {key: value for key, value in identity.items() if key != "budget"} | {"budgets": budgets}

    def settings_of(self, solver: NamedSolver) -> dict[str, Any]:
        unused = set(type(self).model_fields) - {"portfolio", "instances", "first_instance", "seed"}
        return self.run_settings(self.identity({solver.name: solver}, without=unused))


def run_alone(
    experiment: RecordExperiment, solvers: Mapping[str, NamedSolver], runner: Runner
) -> dict[tuple[Bench, str], pl.DataFrame]:
    instances = experiment.first_instances(experiment.instances)
    tasks = {
        (bench, name): RunTask(bench, Restarts(solver), instances)
        for bench in experiment.benches()
        for name, solver in solvers.items()
    }
    return runner.run(tasks, "Running each solver alone")


def by_solver(frames: Mapping[tuple[Bench, str], pl.DataFrame]) -> dict[str, Runs]:
    names = dict.fromkeys(name for _, name in frames)
    return {name: runs_of(*(frame for (_, own), frame in frames.items() if own == name)) for name in names}


def stored_name(name: str) -> str:
    if not clean_name(name):
        raise UsageError("The name to record under is empty.")
    return clean_name(name)


def record_solvers(
    experiment: RecordExperiment | None = None,
    executor: Executor | None = None,
    *,
    own_solvers: Portfolio | None = None,
    name: str | None = None,
    replace: bool = False,
) -> dict[str, Runs]:
    """Run each solver alone, put its runs into the store with the source `live`, and return them by name.

    They join the solver's stored runs if those have the same settings. Otherwise a single solver can take another
    `name`, or `replace` deletes the stored runs.
    """
    experiment = experiment or RecordExperiment()
    solvers = experiment.named_solvers(own_solvers)
    if name is not None:
        if len(solvers) > 1:
            raise UsageError(f"--name is for one solver, but there are {len(solvers)}. Choose one with --solver.")
        solvers = {stored_name(name): solver for solver in solvers.values()}
    settings = {name: experiment.settings_of(solver) for name, solver in solvers.items()}

    def save(records: dict[str, Runs]) -> dict[str, Runs]:
        for name, runs in records.items():
            save_runs(runner.store, name, runs, settings[name], runner.machines, replace=replace)
        return records

    with Runner(executor) as runner:
        for name in solvers:
            runs_to_keep(runner.store, name, settings[name], replace=replace)
        try:
            return save(by_solver(run_alone(experiment, solvers, runner)))
        except TasksFailedError as error:
            # A solver that failed somewhere is not stored, so that half of its runs never displace a whole set.
            whole = [name for name in solvers if all((bench, name) in error.finished for bench in experiment.benches())]
            save({name: runs for name, runs in by_solver(error.finished).items() if name in whole})
            raise
