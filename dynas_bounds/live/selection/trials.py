"""Fixed-budget trials: a prefix, its features, and how far each plan gets from there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from dynas_bounds.live.bbob import FINAL_TARGET, bbob_objective, generator
from dynas_bounds.live.selection.ela import ela_features
from dynas_bounds.live.selection.features import trajectory_features
from dynas_bounds.live.selection.plans import Plan
from dynas_bounds.live.selection.prefix import prefix_length, run_prefix
from dynas_bounds.runs import Floats


@dataclass(frozen=True)
class TrialTask:
    """`runs` trials on each of the first `instances` instances of one function.

    Its result has a row a trial: the features, and `outcomes`, which is the log10 precision of each plan at
    each of `budgets`, counted from the end of the prefix.
    """

    function: int
    dim: int
    instances: int
    runs: int
    seed: int
    plans: tuple[Plan, ...]
    budgets: tuple[int, ...]

    def run(self) -> pl.DataFrame:
        trials = [(instance + 1, run + 1) for instance, run in np.ndindex(self.instances, self.runs)]
        rows, outcomes = zip(*(self._trial(*trial) for trial in trials), strict=True)
        return pl.DataFrame(rows).with_columns(outcomes=pl.Series(np.array(outcomes)))

    def _trial(self, instance: int, run: int) -> tuple[dict[str, float], Floats]:
        problem = (self.function, self.dim, instance)
        # The prefix runs on past the target, or its length would tell the selector of the optimum.
        first = bbob_objective(*problem, budget=prefix_length(self.dim), stop_at_target=False)
        points, values, handover = run_prefix(first, generator(self.seed, *problem, run))
        precision = np.full((len(self.plans), len(self.budgets)), first.best_value - first.optimum)
        for plan, reached in zip(self.plans, precision, strict=True):
            if reached[0] > FINAL_TARGET:
                rest = bbob_objective(*problem, budget=max(self.budgets))
                plan.run(rest, handover, generator(self.seed, *problem, run, plan.name))
                np.minimum(reached, rest.precision_at(self.budgets), out=reached)
        identity = {"function": self.function, "dim": self.dim, "instance": instance, "run": run}
        features = ela_features(points, values) | trajectory_features(points, values)
        return {**identity, **features}, np.log10(precision.clip(FINAL_TARGET))


def outcomes_at(trials: pl.DataFrame, recorded: Sequence[int], budgets: Sequence[int]) -> Floats:
    """The trials' log10 precision (trial × plan × budget) at some of the budgets that they recorded."""
    outcomes: Floats = trials["outcomes"].to_numpy()[:, :, [recorded.index(budget) for budget in budgets]]
    return outcomes
