"""The selector for the fixed-target goal: what it is trained on, and the strategy that runs it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import polars as pl

from dynas_bounds.data.ert import per_success
from dynas_bounds.data.runs import Bools, Floats, Ints
from dynas_bounds.live.bbob import bbob_objective, generator
from dynas_bounds.live.objective import Objective
from dynas_bounds.live.record import Cell
from dynas_bounds.live.selection.features import trajectory_features
from dynas_bounds.live.selection.models import FittedTrees, Trees
from dynas_bounds.live.selection.plans import Plan
from dynas_bounds.live.selection.prefix import prefix_length, run_prefix
from dynas_bounds.live.selection.validation import digest

WORST = 10
"""No training run is charged more than this many times its function's typical cost, so it stops there."""

TREES = 100


def typical_cost(static_ert: float, dim: int) -> float:
    """The cost of a well-chosen run: the prefix, and then the function's best solver."""
    return prefix_length(dim) + static_ert


def relative_costs(spent: Ints, solved: Bools, typical: float) -> Floats:
    """What each run (row) of each plan (column) adds to the ERT on one function, over the typical cost.

    A failed run is charged its length and then the plan's ERT, for the new run that it makes necessary. The
    mean of these costs is the ERT, and dividing by the function's own scale aims at the sum of log ERTs.

    >>> relative_costs(np.array([[100, 500], [500, 500]]), np.array([[True, False], [False, False]]), 200)
    array([[ 0.5, 10. ],
           [ 5.5, 10. ]])
    """
    ert = per_success(spent.sum(axis=0), solved.sum(axis=0))
    costs: Floats = np.minimum(np.where(solved, spent, spent + ert) / typical, WORST)
    return costs


@dataclass(frozen=True)
class TrainingTask:
    """A prefix on each of the first `instances` instances, and every plan from there to the target."""

    cell: Cell
    plans: tuple[Plan, ...]
    instances: int
    typical: float

    def run(self) -> pl.DataFrame:
        cell = self.cell
        rows = []
        spent = np.zeros((self.instances, len(self.plans)), np.int64)
        solved = np.zeros(spent.shape, bool)
        for row in range(self.instances):
            problem = (cell.function, cell.dim, row + 1)
            first = bbob_objective(*problem, budget=cell.budget)
            points, values, handover = run_prefix(first, generator(cell.seed, "prefix", *problem))
            rows.append(trajectory_features(points, values))
            for column, plan in enumerate(self.plans):
                rest = first.fork(budget=cell.budget)
                rest.cut_off(math.ceil(WORST * self.typical))
                plan.run(rest, handover, generator(cell.seed, plan.name, *problem))
                spent[row, column], solved[row, column] = rest.evaluations, rest.hits()[-1] > 0
        return pl.DataFrame(rows).with_columns(costs=pl.Series(relative_costs(spent, solved, self.typical)))


@dataclass(frozen=True)
class SelectedRun:
    """The strategy: a prefix, the selector's choice, and that plan to the end. `training` identifies it."""

    plans: tuple[Plan, ...]
    training: str
    predict: FittedTrees = field(repr=False, compare=False)

    @classmethod
    def trained(cls, plans: tuple[Plan, ...], results: Sequence[pl.DataFrame], seed: int) -> Self:
        """From the results of training tasks."""
        trials, model = pl.concat(results), Trees(seed, trees=TREES)
        costs = trials["costs"].to_numpy()
        training = f"{model} on {digest(trials.select(model.features).to_numpy(), costs)}"
        return cls(plans, training, model.fit(trials, costs))

    def __call__(self, objective: Objective, rng: np.random.Generator) -> None:
        points, values, handover = run_prefix(objective, rng)
        if not objective.finished:
            costs = self.predict(pl.DataFrame([trajectory_features(points, values)]))[0]
            self.plans[costs.argmin()].run(objective, handover, rng)
