"""Fixed-budget trials: a prefix, its features, and how far each plan gets from there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.bbob import FINAL_TARGET, bbob_objective, generator
from dynas_bounds.live.selection.ela import ela_features
from dynas_bounds.live.selection.features import trajectory_features
from dynas_bounds.live.selection.plans import Plan
from dynas_bounds.live.selection.prefix import Prefix, prefix_length, run_prefix


@dataclass(frozen=True)
class _Trials:
    """`runs` trials on each of the first `instances` instances of one function."""

    function: int
    dim: int
    instances: int
    runs: int
    seed: int

    def prefixes(self) -> Iterator[tuple[int, int, Prefix, float]]:
        """Each trial's instance, run and prefix, and the precision that the prefix reached."""
        for instance in range(1, self.instances + 1):
            problem = (self.function, self.dim, instance)
            for run in range(1, self.runs + 1):
                # The prefix runs on past the target, or its length would tell the selector of the optimum.
                objective = bbob_objective(*problem, budget=prefix_length(self.dim), stop_at_target=False)
                prefix = run_prefix(objective, generator(self.seed, *problem, run))
                yield instance, run, prefix, objective.best_value - objective.optimum


@dataclass(frozen=True)
class LandscapeTask(_Trials):
    """The paper's 38 features of each trial. Only its forests need them, so the prefixes are replayed for it."""

    def run(self) -> pl.DataFrame:
        return pl.DataFrame([ela_features(prefix.points, prefix.values) for _, _, prefix, _ in self.prefixes()])


@dataclass(frozen=True)
class TrialTask(_Trials):
    """Its result has a row a trial: the default selector's features, and `outcomes`.

    Those are the log10 precision of each plan at each of `budgets`, counted from the end of the prefix.
    """

    plans: tuple[Plan, ...]
    budgets: tuple[int, ...]

    def run(self) -> pl.DataFrame:
        prefixes = list(self.prefixes())
        rows = [
            {"function": self.function, "dim": self.dim, "instance": instance, "run": run}
            | trajectory_features(prefix.points, prefix.values)
            for instance, run, prefix, _ in prefixes
        ]
        # One solver on all trials, then the next: that is faster than taking turns, for the processor's caches.
        precision = np.array([[self._continue(plan, *trial) for trial in prefixes] for plan in self.plans])
        outcomes = np.log10(precision.clip(FINAL_TARGET)).swapaxes(0, 1)
        return pl.DataFrame(rows).with_columns(outcomes=pl.Series(np.ascontiguousarray(outcomes)))

    def _continue(self, plan: Plan, instance: int, run: int, prefix: Prefix, reached: float) -> Floats:
        problem = (self.function, self.dim, instance)
        rest = bbob_objective(*problem, budget=max(self.budgets))
        if reached > FINAL_TARGET:
            plan.run(rest, prefix.handover, generator(self.seed, *problem, run, plan.name))
        return np.minimum(reached, rest.precision_at(self.budgets))


def outcomes_at(trials: pl.DataFrame, recorded: Sequence[int], budgets: Sequence[int]) -> Floats:
    """The trials' log10 precision (trial × plan × budget) at some of the budgets that they recorded."""
    outcomes: Floats = trials["outcomes"].to_numpy()[:, :, [recorded.index(budget) for budget in budgets]]
    return outcomes
