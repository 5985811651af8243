"""Shapley values: what an algorithm adds to the value of a portfolio, on average over all orders of joining."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import at_most
from dynas_bounds.bounds.value import Game
from dynas_bounds.data.runs import Floats, Ints

EXACT_UP_TO = 14
SAMPLES = 400
_ORDERS_AT_ONCE = 400


class Dynamic(NamedTuple):
    """Each player's dynamic value, by the role in which it adds it, and its standard error.

    `roles` is (alone, as starter, as finisher) × player.
    """

    roles: Floats
    error: Floats
    exact: bool


def static_shapley(game: Game) -> Floats:
    """Exact for any size: each step up in value is shared equally by the algorithms that reach it."""
    values = game.static.min(1, keepdims=True) / game.static
    order = np.argsort(values, axis=1)
    steps = np.diff(np.take_along_axis(values, order, 1), prepend=0) / np.arange(values.shape[1], 0, -1)
    shares = np.empty_like(values)
    np.put_along_axis(shares, order, steps.cumsum(1), 1)
    return np.asarray(shares.mean(0))


def _role(alone: Floats, starting: Floats, finishing: Floats) -> Ints:
    """0, 1 or 2: the cheapest way for a newcomer to take part; on ties the first."""
    return np.where(at_most(alone, np.minimum(starting, finishing)), 0, np.where(at_most(starting, finishing), 1, 2))


def _lowest_in_subsets(costs: Floats) -> Floats:
    """For every subset of the rows, numbered by bits, the lowest in each column."""
    lowest = np.full((1, costs.shape[1]), np.inf)
    for row in costs:
        lowest = np.concatenate([lowest, np.minimum(lowest, row)])
    return lowest


def _exact(game: Game) -> Floats:
    count = len(game.players)
    with np.errstate(divide="ignore"):
        pairs = 1 / game.pair_values
    cost = np.full((1, len(game.best)), np.inf)
    for player in range(count):
        joined = _lowest_in_subsets(np.minimum(pairs[player, :player], pairs[:player, player]))
        cost = np.concatenate([cost, np.minimum(cost, np.minimum(joined, pairs[player, player]))])
    subsets, roles = np.arange(2**count), np.zeros((3, count))
    weights = np.array([1 / (count * math.comb(count - 1, size)) for size in range(count)])
    for player in range(count):
        before = subsets[subsets >> player & 1 == 0]
        gain = (1 / cost[before | 1 << player] - 1 / cost[before]) * weights[np.bitwise_count(before), None]
        starting, finishing = (
            _lowest_in_subsets(np.delete(costs, player, 0)) for costs in (pairs[player], pairs[:, player])
        )
        role = _role(pairs[player, player], starting, finishing)
        roles[:, player] = np.bincount(role.ravel(), gain.ravel(), 3)
    return roles / len(game.best)


def _gains(game: Game, orders: Ints, floor: Floats) -> Iterator[tuple[np.ndarray, ...]]:
    """Each time that a newcomer lowers a cost: the order, the function, the newcomer, the cost before, and its
    costs alone, as starter and as finisher."""
    functions, players, targets = game.head.shape
    cost = np.full((len(orders), functions), np.inf)
    best_head, best_tail = np.full((2, cost.size, targets), np.inf)
    heads, tails = game.head.reshape(-1, targets), game.tail.reshape(-1, targets)
    for newcomers in orders.T:
        # One whose best T with any partner is no gain now never will be, since costs only fall.
        state = np.flatnonzero(floor.take(newcomers, 0) < cost)
        order, function = np.divmod(state, functions)
        own, before = function * players + newcomers[order], cost.take(state)
        joint_head, joint_tail = best_head.take(state, 0), best_tail.take(state, 0)
        np.minimum(joint_head, heads.take(own, 0), out=joint_head)
        np.minimum(joint_tail, tails.take(own, 0), out=joint_tail)
        # Few lower the cost at once, and only those need a role.
        gaining = np.flatnonzero((joint_head + joint_tail < before[:, None]).any(1))
        if len(gaining):
            changed, order, own, before = state[gaining], order[gaining], own[gaining], before[gaining]
            head, tail = heads.take(own, 0), tails.take(own, 0)
            starting, finishing = head + best_tail.take(changed, 0), best_head.take(changed, 0) + tail
            ways = head[:, -1].copy(), starting.min(1), finishing.min(1)
            cost.put(changed, np.minimum.reduce([before, *ways]))
            yield order, function[gaining], newcomers[order], before, *ways
        best_head[state], best_tail[state] = joint_head, joint_tail


def _marginal_values(game: Game, orders: Ints, floor: Floats) -> tuple[Floats, Floats]:
    """What each player adds: as role × player summed over the orders, and as order × player over the roles."""
    order, function, newcomer, before, *ways = map(np.concatenate, zip(*_gains(game, orders, floor), strict=True))
    gain = game.best[function] * (1 / np.minimum.reduce([before, *ways]) - 1 / before) / len(game.best)
    by_role, by_order = np.zeros((3, len(game.players))), np.zeros(orders.shape)
    np.add.at(by_role, (_role(*ways), newcomer), gain)
    np.add.at(by_order, (order, newcomer), gain)
    return by_role, by_order


def dynamic_shapley(game: Game, *, samples: int = SAMPLES, seed: int = 0, exact_up_to: int = EXACT_UP_TO) -> Dynamic:
    """Exact for few players; else the mean over random orders, whose values still sum to the whole."""
    players = len(game.players)
    if players <= exact_up_to:
        return Dynamic(_exact(game), np.zeros(players), True)
    floor = game.floor.T.copy()
    random = np.random.default_rng(seed)
    total, squares = np.zeros((3, players)), np.zeros(players)
    for start in range(0, samples, _ORDERS_AT_ONCE):
        orders = np.tile(np.arange(players), (min(_ORDERS_AT_ONCE, samples - start), 1))
        by_role, by_order = _marginal_values(game, random.permuted(orders, axis=1, out=orders), floor)
        total += by_role
        squares += np.vecdot(by_order.T, by_order.T)
    variance = (squares - total.sum(0) ** 2 / samples).clip(0) / (samples - 1)
    return Dynamic(total / samples, np.sqrt(variance / samples), False)
