"""Held-out speed-ups: choose a schedule on two thirds of the runs, and score it on the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.schedules import Schedules, best_schedules, leg_costs
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import evaluations_spent, per_success
from dynas_bounds.data.runs import Bools, Floats, Ints, Runs

SPLITS = 100
_VALUES_AT_ONCE = 1_500_000


@dataclass(frozen=True)
class HeldOut:
    """For each split, the schedule chosen, its ratio ERT(chosen static) / cost, and whether both were infinite."""

    schedules: Schedules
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
        low, high = (
            np.quantile(self.ratio, 0.05, method="lower"),
            np.quantile(self.ratio, 0.95, method="higher"),
        )
        return float(low), float(high)


class _Stack(NamedTuple):
    """The algorithms with the same number of runs, as run × target × algorithm, and their splits."""

    places: Ints
    spent: Floats
    hit: Floats
    choosing: Floats


def _stacks(runs: Sequence[Runs], targets: int, splits: int, seed: Sequence[int]) -> list[_Stack]:
    """Equally many runs get the same splits, in the order of their instances.

    So an instance is held out from all algorithms at once, and a copy of an algorithm cannot leak its scores.
    """
    counts = np.array([len(each) for each in runs])
    stacks = []
    for count in np.unique(counts).tolist():
        places = np.flatnonzero(counts == count)
        group = Runs.concat([runs[place] for place in places.tolist()])
        order = np.lexsort((group.instance, np.arange(len(places)).repeat(count)))
        hits = group.hits[order, :targets]
        spent, hit = (
            values.reshape(len(places), count, targets).transpose(1, 2, 0).astype(float, order="C")
            for values in (evaluations_spent(hits, group.length[order]), hits > 0)
        )
        chosen = np.tile(np.arange(count) < round(2 * count / 3), (splits, 1))
        stacks.append(_Stack(places, spent, hit, np.random.default_rng([*seed, count]).permuted(chosen, axis=1) * 1.0))
    return stacks


def _choosing_ert(stacks: Sequence[_Stack], splits: slice, rules: Rules, needed: int) -> Floats:
    """Usable ERTs on the choosing runs, as split × algorithm × target."""
    parts = []
    for stack in stacks:
        spent, successes = (np.tensordot(stack.choosing[splits], rows, 1) for rows in (stack.spent, stack.hit))
        with np.errstate(divide="ignore", invalid="ignore"):
            parts.append(rules.usable((spent / successes).swapaxes(1, 2), (successes >= needed).swapaxes(1, 2)))
    if len(stacks) == 1:
        return parts[0]
    order = np.argsort(np.concatenate([stack.places for stack in stacks]))
    # Algorithms stay adjacent in memory, because every step takes a minimum over them.
    return np.concatenate([part.swapaxes(1, 2) for part in parts], 2).take(order, 2).swapaxes(1, 2)


def _scoring_ert(stacks: Sequence[_Stack], algorithms: Ints, targets: Ints) -> Floats:
    """The ERT on each split's scoring runs, for just the given algorithms and targets (split × leg)."""
    ert = np.empty(algorithms.shape)
    for stack in stacks:
        split, leg = np.nonzero(np.isin(algorithms, stack.places))
        at = slice(None), targets[split, leg], np.searchsorted(stack.places, algorithms[split, leg])
        scoring = 1 - stack.choosing[split].T
        ert[split, leg] = per_success((stack.spent[at] * scoring).sum(0), (stack.hit[at] * scoring).sum(0))
    return ert


def _score(stacks: Sequence[_Stack], schedules: Schedules, switch_cost: float) -> Floats:
    algorithms, ends = schedules
    at_ends, at_starts = (
        _scoring_ert(stacks, algorithms, ends),
        _scoring_ert(stacks, algorithms[:, 1:], ends[:, :-1]),
    )
    return leg_costs(at_ends, at_starts, schedules, switch_cost)


def needed_successes(rules: Rules) -> int:
    """What the choosing runs must show: their share of `min_successes`."""
    return math.ceil(2 * rules.min_successes / 3)


def held_out(
    runs: Sequence[Runs],
    rules: Rules,
    *,
    most: int = 1,
    switch_cost: float = 0,
    splits: int = SPLITS,
    seed: Sequence[int] = (0,),
) -> list[HeldOut]:
    """For k = 0 to `most` switches, how the best schedule on the choosing runs does on the scoring runs.

    `runs` holds each algorithm's runs in one cell, at least two. A ratio is 0 where only the schedule fails on
    the scoring runs, infinite where only the static choice does, and 1 where both do.
    The cost is splits × algorithms × targets × `most`; memory does not grow with the splits.
    """
    stacks = _stacks(runs, rules.targets, splits, seed)
    step = max(1, _VALUES_AT_ONCE // (len(runs) * rules.targets))
    blocks, solvable = [], []
    for start in range(0, splits, step):
        ert = _choosing_ert(stacks, slice(start, start + step), rules, needed_successes(rules))
        blocks.append(best_schedules(ert, most, switch_cost=switch_cost))
        solvable.append(np.isfinite(ert[..., -1]).any(1))
    chosen = [Schedules(*map(np.concatenate, zip(*parts, strict=True))) for parts in zip(*blocks, strict=True)]
    # With nothing to choose from, there is nothing to score either.
    costs = [np.where(np.concatenate(solvable), _score(stacks, each, switch_cost), np.inf) for each in chosen]
    results = []
    for schedules, cost in zip(chosen, costs, strict=True):
        undefined = np.isinf(costs[0]) & np.isinf(cost)
        results.append(HeldOut(schedules, np.divide(costs[0], cost, out=np.ones(splits), where=~undefined), undefined))
    return results
