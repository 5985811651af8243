"""The single switch: T(A1, A2, τ) = ERT(A1, τ) + ERT(A2, φ) − ERT(A2, τ).

Each function takes usable ERTs (see `Rules.usable`): algorithm × target, φ last, infinite where an algorithm
may not be used. T is a term in A1 plus a term in A2, so all but the pairs cost algorithms × targets.
"""

from typing import NamedTuple, cast

import numpy as np

from dynas_bounds.data.runs import Bools, Floats, Ints, infinite_unless

TIE = 1e-12
NO_SWITCH = -1


class Triple(NamedTuple):
    """Indices of A1, A2 and τ (`NO_SWITCH` for none), and their T."""

    a1: int
    a2: int
    split: int
    cost: float


class Triples(NamedTuple):
    """A triple for each of several problems."""

    a1: Ints
    a2: Ints
    split: Ints
    cost: Floats


def at_most(cost: Floats | float, limit: Floats | float) -> Bools:
    """cost ≤ limit, where a difference of 1e-12 relative is a tie."""
    return cast(Bools, np.less_equal(cost, limit * (1 + TIE)))


def first_best(costs: Floats) -> Ints:
    """Along the last axis, the first index that ties with the lowest cost."""
    return np.asarray(at_most(costs, costs.min(-1, keepdims=True)).argmax(-1))


def between(start: Floats, end: Floats) -> Floats:
    """What it costs to get from one ERT to a later one; infinite where either is."""
    with np.errstate(invalid="ignore"):
        return infinite_unless(np.isfinite(start), np.asarray(end - start))


def remaining(ert: Floats) -> Floats:
    """A2's term of T at each τ: ERT(φ) − ERT(τ)."""
    return between(ert, ert[..., -1:])


def best_switch(head: Floats, tail: Floats, best_tail: Floats) -> Triples:
    """Starter, finisher, target and cost of the lowest head + tail; on ties the earliest target, then order.

    Both are (…, algorithm, target); leading axes are independent problems. `best_tail` is the lowest tail
    at each target.
    """
    split = first_best(head.min(-2) + best_tail)
    at_split = split[..., None, None]
    heads, tails = (np.take_along_axis(term, at_split, -1)[..., 0] for term in (head, tail))
    return best_switch_at(split, heads, tails)


def best_switch_at(split: Ints, heads: Floats, tails: Floats) -> Triples:
    """`best_switch` where the target is known. `heads` and `tails` are the terms there, as (…, algorithm)."""
    a1 = first_best(heads + tails.min(-1, keepdims=True))
    chosen_head = np.take_along_axis(heads, a1[..., None], -1)
    a2 = first_best(chosen_head + tails)
    return Triples(a1, a2, split, (chosen_head + np.take_along_axis(tails, a2[..., None], -1))[..., 0])


def vbs_dyn(ert: Floats) -> Triple:
    """The triple with the lowest T. On ties: no switch, then the earliest τ, then the first algorithms.

    >>> vbs_dyn(np.array([[1.0, 10.0, 100.0], [30.0, 40.0, 60.0]]))
    Triple(a1=0, a2=1, split=1, cost=30.0)
    """
    tail = remaining(ert)
    a1, a2, split, cost = best_switch(ert, tail, tail.min(0))
    static = int(first_best(ert[:, -1]))
    if at_most(ert[static, -1], cost):
        return Triple(static, static, NO_SWITCH, float(ert[static, -1]))
    return Triple(int(a1), int(a2), int(split), float(cost))


def guarded_cost(ert: Floats) -> float:
    """The lowest T where A2 alone is within twice the ERT of VBS_static."""
    static = ert[first_best(ert[:, -1]), -1]
    cost = (ert.min(0) + remaining(ert[at_most(ert[:, -1], 2 * ert[:, -1].min())]).min(0)).min()
    return float(static if at_most(static, cost) else cost)


def role_costs(ert: Floats) -> tuple[Floats, Floats]:
    """The lowest T with each algorithm as A1, and with each as A2. Over the T of VBS_dyn, they are I1 and I2.

    As in the paper, τ may be φ: A2 then never runs.
    """
    tail = remaining(ert)
    return (ert + tail.min(0)).min(1), (ert.min(0) + tail).min(1)


def real_switch_costs(ert: Floats, limit: float) -> Floats:
    """For each A2 and τ, the lowest T of a switch that beats its A1 alone; infinite if none is within `limit`."""
    tail = remaining(ert)
    costs = np.full(ert.shape, np.inf)
    for split in np.flatnonzero(ert.min(0) + tail.min(0) <= limit):
        # A switch pays where A2 needs less for the rest than A1 does. With the starters in the order of that need,
        # those for which it pays are the last ones.
        worth_switching_below = tail[:, split] - TIE * np.where(np.isfinite(ert[:, -1]), ert[:, -1], 0)
        order = np.argsort(worth_switching_below)
        best_head_from = np.minimum.accumulate(np.append(ert[order, split], np.inf)[::-1])[::-1]
        first = np.searchsorted(worth_switching_below[order], tail[:, split], "right")
        costs[:, split] = best_head_from[first] + tail[:, split]
    return np.where(costs <= limit, costs, np.inf)


def pair_costs(head: Floats, tail: Floats) -> Floats:
    """The lowest T of every A1 (rows) with every A2 (columns), in memory for the result alone."""
    costs = np.full((len(head), len(tail)), np.inf)
    for first, second in zip(head.T.copy(), tail.T.copy(), strict=True):
        if np.isfinite(second).any():
            np.minimum(costs, first[:, None] + second, out=costs)
    return costs


def best_pairs(head: Floats, tail: Floats) -> tuple[Ints, Floats]:
    """The best τ of every pair, and its T. On ties: A1 alone (`NO_SWITCH`), then the earliest τ.

    Memory is rows × columns × targets.
    """
    costs = head[:, None, :] + tail
    split = np.where(at_most(costs[..., -1], costs.min(-1)), NO_SWITCH, first_best(costs))
    return split, np.take_along_axis(costs, split[..., None], -1)[..., 0]
