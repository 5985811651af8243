"""The exact best schedule with at most k switches, by dynamic programming."""

from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import at_most, best_switch_at, between, first_best
from dynas_bounds.data.runs import Floats, Ints, infinite_unless


class Schedules(NamedTuple):
    """For each problem, k + 1 legs: `algorithms[:, i]` runs until it reaches the target `ends[:, i]`.

    A schedule with fewer switches repeats its last leg, which then covers no target.
    """

    algorithms: Ints
    ends: Ints

    def switches(self) -> Ints:
        return np.asarray((np.diff(self.algorithms) != 0).sum(1))


def leg_costs(at_ends: Floats, at_starts: Floats, schedules: Schedules, switch_cost: float) -> Floats:
    """A schedule's cost from each leg's ERT at its end and, for the legs after the first, at its start."""
    later = between(at_starts, at_ends[:, 1:]) + switch_cost
    return np.asarray(at_ends[:, 0] + np.where(np.diff(schedules.algorithms) != 0, later, 0).sum(1))


def cost_of(schedules: Schedules, ert: Floats, switch_cost: float = 0) -> Floats:
    """What each problem's schedule costs on `ert` (problem × algorithm × target)."""
    problem = np.arange(len(ert))[:, None]
    algorithms, ends = schedules
    at_ends, at_starts = ert[problem, algorithms, ends], ert[problem, algorithms[:, 1:], ends[:, :-1]]
    return leg_costs(at_ends, at_starts, schedules, switch_cost)


class _Layer(NamedTuple):
    """With so many legs: the lowest cost of reaching each target, and the algorithm of the last leg."""

    cost: Floats
    algorithm: Ints


def _sweep(ert: Floats, count: int) -> tuple[list[_Layer], Floats]:
    """The layers, and the lowest cost from each target to φ in one leg. Each costs algorithms × targets.

    Layer n holds the best ways to each target in n + 1 legs.
    """
    by_target = np.moveaxis(ert, -1, 0)
    problem = np.arange(len(ert))
    cost, best_tail = np.empty((count, len(by_target), len(ert))), np.empty(by_target.shape[:2])
    algorithm = np.empty(cost.shape, np.int64)
    # For each algorithm, the lowest (cost so far − its own ERT) over the targets where it could take over.
    entry = np.full((count - 1, *ert.shape[:2]), np.inf)
    for target, own in enumerate(by_target):
        for layer, arrival in enumerate([own, *(entry + own)]):
            algorithm[layer, target] = best = arrival.argmin(-1)
            cost[layer, target] = arrival[problem, best]
        # No algorithm can take over at a target that it has no ERT for.
        saved = infinite_unless(own < np.inf, -own)
        np.minimum(entry, cost[:-1, target, :, None] + saved, out=entry)
        best_tail[target] = np.add(saved, by_target[-1], out=saved).min(-1)
    return [_Layer(cost[n].T, algorithm[n].T) for n in range(count)], best_tail.T


def _trace_back(ert: Floats, layers: list[_Layer], end: Ints) -> tuple[list[Ints], list[Ints]]:
    """The legs, first to last, of the last layer's best way to the target `end`."""
    problem, algorithms, ends = np.arange(len(ert)), [], [end]
    for layer, before in zip(layers[:0:-1], layers[-2::-1], strict=True):
        algorithms.append(layer.algorithm[problem, end])
        own = ert[problem, algorithms[-1]]
        arrival = before.cost + between(own, own[problem, end][:, None])
        end = first_best(np.where(np.arange(own.shape[1]) < end[:, None], arrival, np.inf))
        ends.append(end)
    algorithms.append(layers[0].algorithm[problem, end])
    return algorithms[::-1], ends[::-1]


def best_schedules(ert: Floats, most: int, *, switch_cost: float = 0) -> list[Schedules]:
    """For k = 0 to `most`, each problem's cheapest schedule with at most k switches; on ties, the fewest.

    `ert` holds usable ERTs as problem × algorithm × target. The cost is linear in its size and in `most`.
    Without a switch cost, k = 0 is VBS_static and k = 1 is VBS_dyn.

    >>> ert = np.array([[[1.0, 50, 90, 99], [30, 31, 80, 100], [70, 90, 91, 92]]])
    >>> [float(cost_of(schedule, ert)[0]) for schedule in best_schedules(ert, 2)]
    [92.0, 23.0, 4.0]
    """
    final = np.full(len(ert), ert.shape[-1] - 1)
    found = [Schedules(first_best(ert[..., -1])[:, None], final[:, None])]
    if most == 0:
        return found
    problem, (layers, best_tail) = np.arange(len(ert)), _sweep(ert, most)
    for k in range(1, most + 1):
        split = first_best(layers[k - 1].cost + best_tail)
        at_split = ert[problem, :, split]
        tails = between(at_split, ert[..., -1])
        if k == 1:
            first, last, *_ = best_switch_at(split, at_split, tails)
            algorithms, ends = [first], [split]
        else:
            last = best_switch_at(split, layers[k - 1].cost[problem, split, None], tails).a2
            algorithms, ends = _trace_back(ert, layers[:k], split)
        more = Schedules(np.stack([*algorithms, last], 1), np.stack([*ends, final], 1))
        fewer = Schedules(*(np.column_stack([legs, legs[:, -1]]) for legs in found[-1]))
        # A schedule that repeats an algorithm in a row has fewer switches, so an earlier k has covered it.
        keep = at_most(cost_of(fewer, ert, switch_cost), cost_of(more, ert, switch_cost)) | (more.switches() < k)
        found.append(Schedules(*(np.where(keep[:, None], *pair) for pair in zip(fewer, more, strict=True))))
    return found
