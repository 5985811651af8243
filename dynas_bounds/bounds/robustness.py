"""Held-out speed-ups: choose a schedule on two thirds of the instances, and score it on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dynas_bounds.bounds.divisions import DIVISIONS, Divisions
from dynas_bounds.bounds.schedules import Schedules, best_schedules, leg_costs
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import per_success
from dynas_bounds.data.runs import Bools, Floats, Ints, PooledRuns, infinite_unless


@dataclass(frozen=True)
class HeldOut:
    """For each division: the first and last algorithm of the schedule chosen, the ratio ERT(chosen static) / its
    cost, and whether both were infinite."""

    pair: Ints
    ratio: Floats
    undefined: Bools

    @property
    def median(self) -> float:
        return float(np.median(self.ratio))

    @property
    def interval(self) -> tuple[float, float]:
        """The middle 90% of the ratios.

        No score has seen the runs that made its choice, so unlike a bootstrap of the minimum it is not shifted.
        A third of the runs scatters more than all of them would, which makes the interval cautious.
        """
        low = np.quantile(self.ratio, 0.05, method="lower")
        high = np.quantile(self.ratio, 0.95, method="higher")
        return float(low), float(high)


def _scoring_ert(divided: Divisions, divisions: Ints, algorithms: Ints, targets: Ints) -> Floats:
    """The ERT on each division's scoring runs, for just the given algorithms and targets (division × leg)."""
    runs = divided.scoring_runs(divisions.repeat(algorithms.shape[1]), algorithms.ravel(), targets.ravel())
    spent, successes = (np.bincount(runs.pick, values, algorithms.size) for values in (runs.spent, runs.hit))
    return per_success(spent, successes).reshape(algorithms.shape)


def _score(divided: Divisions, divisions: Ints, schedules: Schedules, switch_cost: float) -> Floats:
    algorithms, ends = schedules
    at_ends = _scoring_ert(divided, divisions, algorithms, ends)
    at_starts = _scoring_ert(divided, divisions, algorithms[:, 1:], ends[:, :-1])
    return leg_costs(at_ends, at_starts, schedules, switch_cost)


def held_out(
    runs: PooledRuns,
    rules: Rules,
    *,
    most: int = 1,
    switch_cost: float = 0,
    divisions: int = DIVISIONS,
    seed: Sequence[int] = (0,),
) -> list[HeldOut]:
    """For k = 0 to `most` switches, how the best schedule on the choosing runs does on the scoring runs.

    `runs` holds each algorithm's runs in one cell, on at least two instances. A ratio is 0 where only the schedule
    fails on the scoring runs, infinite where only the static choice does, and 1 where both do.
    The cost is divisions × algorithms × targets × `most`.
    """
    divided = Divisions(runs, rules, divisions, seed)
    places = divided.keep_contenders()
    costs, pairs = np.empty((most + 1, divisions)), np.empty((most + 1, divisions, 2), np.int64)
    for block in divided.blocks(legs=most + 1):
        ert = infinite_unless(rules.allowed(block.reached), block.ert)
        # With nothing to choose from, there is nothing to score either.
        solvable = np.isfinite(ert[..., -1]).any(1)
        for k, (algorithms, ends) in enumerate(best_schedules(ert, most, switch_cost=switch_cost)):
            schedules = Schedules(places[algorithms], ends)
            cost = _score(divided, block.divisions, schedules, switch_cost)
            costs[k, block.divisions] = np.where(solvable, cost, np.inf)
            pairs[k, block.divisions] = schedules.algorithms[:, [0, -1]]
        del block, ert  # Before the next is made.
    undefined = np.isinf(costs[0]) & np.isinf(costs)
    ratios = np.divide(costs[0], costs, out=np.ones_like(costs), where=~undefined)
    return [HeldOut(*each) for each in zip(pairs, ratios, undefined, strict=True)]
