"""The selector paper's fixed-budget experiment, with its selector and ours."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Annotated, Any, Self

import numpy as np
import polars as pl
from pydantic import Field, model_validator

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import BBOB, MA_BBOB, SUITES
from dynas_bounds.live.experiments.bench import Bench
from dynas_bounds.live.experiments.cost import within_cap
from dynas_bounds.live.experiments.named import NamedSolver
from dynas_bounds.live.experiments.own_problem import NamedProblem
from dynas_bounds.live.experiments.pilot import Ground
from dynas_bounds.live.experiments.record import OWN_BUDGET, RecordExperiment
from dynas_bounds.live.experiments.runner import Executor, Runner
from dynas_bounds.live.experiments.settings import Count, Experiment, Several, Target, one_of
from dynas_bounds.live.learning.features import INVARIANT_NAMES
from dynas_bounds.live.learning.models import PAPER_GRID, Forests, Learner, Trees
from dynas_bounds.live.policies.selector import Plan, prefix_length
from dynas_bounds.live.portfolios import IMPROVED, PLANS, PORTFOLIOS, Portfolio, plans_for
from dynas_bounds.live.problems import Problem
from dynas_bounds.live.results import save_tables
from dynas_bounds.live.selection.scoring import FITS, TRIAL, Selection
from dynas_bounds.live.selection.trials import TrialTask, outcomes_at
from dynas_bounds.live.selection.validation import held_out_predictions, mean_r2

SELECTORS = ("default", "invariant", "paper", "paper-actual", "sbs", "oracle")
VALIDATIONS = ("instance", "function")
RUNS_OF = {"paper": "paper", "no-bfgs": "paper", "improved": "improved", "own": "own"}
"""Whose runs and models each portfolio uses. As in the paper, leaving BFGS out retrains nothing."""

CURVE_POINTS = 36


def _fewest_in_a_dimension(problems: Sequence[Problem]) -> int:
    """A selector is trained for each dimension."""
    dims = [problem.box().dim for problem in problems]
    return min(map(dims.count, dims), default=0)


class SelectExperiment(Experiment):
    """The settings of `select`.

    There are `runs` trials on each of the first `instances` instances. `budgets` count from the end of the
    prefix. `solvers` make up the portfolio `own`. `grid_search` tunes the paper's forests as the paper does,
    within each training set.
    """

    selectors: Several[Annotated[str, one_of(SELECTORS)]] = ("default",)
    validations: Several[Annotated[str, one_of(VALIDATIONS)]] = VALIDATIONS
    portfolios: Several[Annotated[str, one_of(RUNS_OF)]] = ("paper", "no-bfgs", "improved")
    instances: Annotated[Count, Field(le=1000)] = 5
    runs: Annotated[Count, Field(le=1000)] = 10
    budgets: Several[Count] = (100, 200, 300, 500, 700, 900)
    grid_search: Annotated[bool, Field(strict=True)] = False
    target: Target | None = None

    @classmethod
    def defaults_for(cls, chosen: Mapping[str, Any]) -> dict[str, Any]:
        if chosen["suite"] == BBOB.name:
            return {}
        if chosen["suite"] == MA_BBOB.name:  # Its instances are its problems.
            return {"validations": "instance", "instances": 24, "runs": 5}
        validations = VALIDATIONS if _fewest_in_a_dimension(chosen["problems"]) > 1 else "instance"
        return {"validations": validations, "portfolios": "improved", "runs": 4, "budgets": (100, 200, 500)}

    def function_count(self) -> int:
        return _fewest_in_a_dimension(self.problems) or len(self.functions)

    def records(self) -> RecordExperiment:
        """What fixes the precision on a user's problems: the default records, unless a trial is longer."""
        trials = {dim: math.ceil((prefix_length(dim) + max(self.budgets)) / dim) for dim in self.dims}
        budgets = {dim: budget for dim, budget in trials.items() if budget > OWN_BUDGET}
        return RecordExperiment(
            suite=self.suite, problems=self.problems, solvers=self.solvers, seed=self.seed, budgets=budgets
        )

    @model_validator(mode="after")
    def _leaves_groups_to_train_on(self) -> Self:
        if self.grid_search and not self.has_forests():
            raise UsageError("The grid search tunes the selectors paper and paper-actual. Choose one of them.")
        fewest = 3 if self.grid_search else 2
        for validation, groups in (("instance", self.instances), ("function", self.function_count())):
            if validation in self.validations and groups < fewest:
                raise UsageError(
                    f"Leaving one {validation} out needs at least {fewest} {validation}s, not {groups}. "
                    "Give more, or choose only the other validation."
                )
        if self.grid_search and min(self.instances, self.function_count()) * self.runs < 2:
            raise UsageError("The grid search scores by R², which needs at least 2 runs.")
        return self

    def learner(self, selector: str) -> Learner | None:
        """The selector's learner. `sbs` and `oracle` have none: they choose with hindsight."""
        grid = PAPER_GRID if self.grid_search else None
        learners: dict[str, Learner] = {
            "default": Trees(self.seed),
            "invariant": Trees(self.seed, INVARIANT_NAMES),
            "paper": Forests(self.seed, grid=grid),
            "paper-actual": Forests(self.seed, actual=True, grid=grid),
        }
        return learners.get(selector)

    def has_forests(self) -> bool:
        return any(isinstance(self.learner(name), Forests) for name in self.selectors)

    def recorded_budgets(self) -> tuple[int, ...]:
        """The budgets, and points between them for the convergence curves."""
        between = np.linspace(0, max(self.budgets), CURVE_POINTS + 1).round().astype(int)
        return tuple(sorted({*self.budgets, *between.tolist()}))


@dataclass(frozen=True)
class _Trials:
    """The trials of one set of plans in one dimension, and the portfolios that draw on them."""

    experiment: SelectExperiment
    runner: Runner
    trials: pl.DataFrame
    solvers: Sequence[str]
    portfolios: Sequence[str]

    def costs(self, budgets: Sequence[int]) -> Floats:
        return outcomes_at(self.trials, self.experiment.recorded_budgets(), budgets)

    def members(self, portfolio: str) -> list[int]:
        return [i for i, name in enumerate(self.solvers) if (portfolio, name) != ("no-bfgs", "BFGS")]

    def outcomes(self) -> Iterator[pl.DataFrame]:
        budgets = self.experiment.recorded_budgets()
        costs = self.costs(budgets)
        for portfolio in self.portfolios:
            for member, (column, budget) in product(self.members(portfolio), enumerate(budgets)):
                yield self._rows(portfolio, budget).with_columns(
                    solver=pl.lit(self.solvers[member]), log_precision=pl.Series(costs[:, member, column])
                )

    def evaluate(self, selector: str, validation: str) -> tuple[list[pl.DataFrame], pl.DataFrame]:
        """The selector's choices in each portfolio and at each budget, and the fit of its forests if any."""
        budgets = sorted(self.experiment.budgets)
        costs, groups = self.costs(budgets), self.trials[validation].to_numpy()
        learner, dim, fits = self.experiment.learner(selector), self.trials["dim"][0], FITS.to_frame()
        if learner is None:
            predicted = self._with_hindsight(costs, per_function=selector == "oracle")
        else:
            description = f"Training {selector} in {dim}-D, one {validation} left out"
            predicted = held_out_predictions(learner, self.trials, costs, groups, self.runner, description)
        if isinstance(learner, Forests) and validation == "instance" and len(groups) > self.experiment.instances:
            scores = mean_r2(learner.response(costs), predicted, groups).ravel()
            source = RUNS_OF[self.portfolios[0]]
            rows = [
                (dim, selector, source, solver, budget, score)
                for (solver, budget), score in zip(product(self.solvers, budgets), scores, strict=True)
            ]
            fits = pl.DataFrame(rows, fits.schema, orient="row")
        choices = []
        for portfolio, (column, budget) in product(self.portfolios, enumerate(budgets)):
            members = self.members(portfolio)
            chosen = pl.Series(self.solvers).gather(members).gather(predicted[:, members, column].argmin(axis=1))
            choices.append(
                self._rows(portfolio, budget).with_columns(
                    selector=pl.lit(selector), validation=pl.lit(validation), solver=chosen
                )
            )
        return choices, fits

    def _with_hindsight(self, costs: Floats, *, per_function: bool) -> Floats:
        blocks = costs.reshape(self.trials["function"].n_unique() if per_function else 1, -1, *costs.shape[1:])
        means: Floats = blocks.mean(axis=1).repeat(blocks.shape[1], axis=0)
        return means

    def _rows(self, portfolio: str, budget: int) -> pl.DataFrame:
        return self.trials.select(*TRIAL, portfolio=pl.lit(portfolio), budget=pl.lit(budget, pl.Int64))


def _run_trials(
    experiment: SelectExperiment, plans: tuple[Plan, ...], benches: Sequence[Bench], portfolio: str, runner: Runner
) -> pl.DataFrame:
    instances, budgets, dim = range(1, experiment.instances + 1), experiment.recorded_budgets(), benches[0].dim
    cmaes = PORTFOLIOS.get(portfolio, IMPROVED)["CMA-ES"]
    tasks = {
        bench: TrialTask(replace(bench, budget=max(budgets)), instances, experiment.runs, plans, budgets, cmaes=cmaes)
        for bench in benches
    }
    trials = pl.concat(runner.run(tasks, f"Running the portfolio {portfolio} in {dim}-D").values())
    if not experiment.has_forests():
        return trials
    # Only the paper's forests need its features, so the prefixes are replayed for them.
    replays = {key: replace(task, plans=(), landscape=True) for key, task in tasks.items()}
    return trials.with_columns(pl.concat(runner.run(replays, f"Landscape features in {dim}-D").values()))


def _own_ground(
    experiment: SelectExperiment,
    solvers: Mapping[str, NamedSolver],
    problems: Sequence[NamedProblem],
    sets_of_plans: Collection[tuple[Plan, ...]],
    runner: Runner,
    *,
    replace: bool,
) -> Ground:
    records = experiment.records()
    solvers = solvers or records.named_solvers()

    def evaluations(each: SelectExperiment, dim: int) -> int:
        prefix = prefix_length(dim) * (2 if each.has_forests() else 1)
        trial = sum(prefix + len(plans) * max(each.budgets) for plans in sets_of_plans)
        return len(solvers) * records.instances * records.run_length(dim) + each.instances * each.runs * trial

    within_cap(experiment, evaluations, runner)
    return records.pilot(solvers, problems).ground(runner, experiment.target, replace=replace)


def run_selection(
    experiment: SelectExperiment | None = None,
    executor: Executor | None = None,
    *,
    own_solvers: Portfolio | None = None,
    replace: bool = False,
) -> Selection:
    """Run the experiment, store it, and return every outcome and choice.

    `replace` deletes the stored runs on an earlier form of a user's problem.
    """
    experiment = experiment or SelectExperiment()
    solvers, portfolios = {}, experiment.portfolios
    if experiment.solvers or own_solvers or "own" in portfolios:
        solvers = experiment.named_solvers(own_solvers)
        portfolios = tuple({*portfolios, "own"}) if experiment.is_given("portfolios") else ("own",)
        if len(solvers) < 2:
            raise UsageError("A selector needs at least two solvers to choose among. Give another --solver.")
    outcomes: list[pl.DataFrame] = []
    choices, fits = [], []
    problems, sources = experiment.named_problems(), {RUNS_OF[name] for name in portfolios}
    plans_of = {source: plans for source, plans in {**PLANS, "own": plans_for(solvers)}.items() if source in sources}
    settings = experiment.identity(solvers, problems, without={"selectors", "validations", "portfolios"})
    with Runner(executor, experiment.suite) as runner:
        if problems:
            ground = _own_ground(experiment, solvers, problems, plans_of.values(), runner, replace=replace)
            benches, settings = list(ground.records), {**settings, **ground.settings}
        else:
            suite, budget = SUITES[experiment.suite], max(experiment.budgets)
            cells = product(sorted(experiment.functions), experiment.dims)
            benches = [Bench(suite, function, dim, budget, experiment.seed) for function, dim in cells]
        for dim, (source, plans) in product(sorted(experiment.dims), plans_of.items()):
            drawing = [name for name in RUNS_OF if name in portfolios and RUNS_OF[name] == source]
            table = _run_trials(experiment, plans, [each for each in benches if each.dim == dim], source, runner)
            trials = _Trials(experiment, runner, table, [plan.name for plan in plans], drawing)
            outcomes += trials.outcomes()
            for selector, validation in product(experiment.selectors, experiment.validations):
                chosen, fit = trials.evaluate(selector, validation)
                choices += chosen
                fits.append(fit)
    selection = Selection(*(pl.concat(parts, rechunk=True) for parts in (outcomes, choices, fits)))
    tables = {f"select-{name}": table for name, table in selection._asdict().items()}
    save_tables(runner.store, tables, settings, runner.machines)
    return selection


def select(
    experiment: SelectExperiment | None = None,
    executor: Executor | None = None,
    *,
    own_solvers: Portfolio | None = None,
    replace: bool = False,
) -> pl.DataFrame:
    """`run_selection`, summarised: one row a dimension, selector, validation, portfolio and budget."""
    return run_selection(experiment, executor, own_solvers=own_solvers, replace=replace).summary()
