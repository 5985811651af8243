"""Trials: a prefix, its features, and how far each plan gets from there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import polars as pl

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.experiments.bench import Bench
from dynas_bounds.live.learning.ela import ela_features
from dynas_bounds.live.learning.features import trajectory_features
from dynas_bounds.live.policies.selector import CMAES, Plan, prefix_length, prefix_turn


@dataclass(frozen=True)
class TrialTask:
    """`runs` trials on each instance. Every plan has the bench's budget after the prefix, or ends at `cut_off`.

    The result has a row a trial: the default selector's features or, with `landscape`, the paper's. Its `outcomes`
    are each plan's log10 precision at each of `budgets`, and `spent` is what each plan and the prefix used.
    The prefix is run by `cmaes`.
    """

    bench: Bench
    instances: range
    runs: int
    plans: tuple[Plan, ...]
    budgets: tuple[int, ...]
    landscape: bool = False
    cut_off: float = math.inf
    cmaes: Solver = CMAES

    def run(self) -> pl.DataFrame:
        bench, rows, starts = self.bench, [], []
        features = ela_features if self.landscape else trajectory_features
        for instance, run in product(self.instances, range(1, self.runs + 1)):
            # The prefix runs on past the target, or its length would tell the selector of the optimum.
            first = replace(bench, budget=prefix_length(bench.dim)).objective(instance, stop_at_target=False)
            prefix, until = prefix_turn(first, bench.generator(instance, run), cmaes=self.cmaes)
            prefix.advance(until)
            trial = {"function": bench.function, "dim": bench.dim, "instance": instance, "run": run}
            rows.append(trial | features(*prefix.share.trajectory()))
            starts.append((instance, run, prefix.handover(), first.precision_at(first.budget), first.hits()[-1]))

        precision = np.empty((len(rows), len(self.plans), len(self.budgets)))
        spent = np.empty(precision.shape[:2], np.int64)
        # One plan on all trials, then the next: that is faster than taking turns, for the processor's caches.
        for (column, plan), (row, (instance, run, start, reached, hit)) in product(
            enumerate(self.plans), enumerate(starts)
        ):
            rest = bench.objective(instance, cut_off=self.cut_off)
            if not hit:
                with bench.blaming(instance):
                    plan(rest, start, bench.generator(instance, run, plan.name))
            precision[row, column] = np.minimum(reached, rest.precision_at(self.budgets))
            spent[row, column] = hit or prefix_length(bench.dim) + rest.evaluations
        table = pl.DataFrame(rows)
        if not self.plans:
            return table
        return table.with_columns(outcomes=pl.Series(np.log10(precision.clip(bench.target))), spent=pl.Series(spent))


def outcomes_at(trials: pl.DataFrame, recorded: Sequence[int], budgets: Sequence[int]) -> Floats:
    """The trials' log10 precision (trial × plan × budget) at some of the budgets that they recorded."""
    outcomes: Floats = trials["outcomes"].to_numpy()[:, :, [recorded.index(budget) for budget in budgets]]
    return outcomes
