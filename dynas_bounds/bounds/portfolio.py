"""The K algorithms that keep most of the dynamic value, and the best single triple over all functions."""

import math
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import NO_SWITCH, TIE
from dynas_bounds.bounds.value import Game
from dynas_bounds.data.runs import Floats, Ints

EXACT_PLAYERS = 100
EXACT_PAIR_LOOKUPS = 600_000
BEAM = 12


class Portfolio(NamedTuple):
    members: list[int]
    exact: bool


def _values_with(game: Game, members: list[int]) -> Floats:
    """The dynamic value of the members with each other player added; −1 for the members themselves."""
    cost = game.static
    if members:
        cost = np.minimum(np.min([game.cost_beside(member) for member in members], 0), game.cost(members)[:, None])
    values = (game.best[:, None] / cost).mean(0)
    values[members] = -1
    return np.asarray(values)


def _best_partner(game: Game, first: int, partners: Ints, ceilings: Floats, record: float) -> tuple[int, float] | None:
    """The partner with which `first` beats the `record` sum of values by most, and that sum.

    `ceilings` (function × partner) are at least the pairs' values. They give way to the true values a function at a
    time, the highest first, and a partner drops out as soon as it cannot win.
    """
    totals = ceilings.sum(0)
    alive = np.flatnonzero(totals > record + TIE)
    for function in np.argsort(-ceilings.sum(1)).tolist():
        if not len(alive):
            return None
        head, tail, others = game.head[function], game.tail[function], partners[alive]
        cost = np.minimum(head.take(others, 0), head[first]) + np.minimum(tail.take(others, 0), tail[first])
        totals[alive] += game.best[function] / cost.min(1) - ceilings[function, alive]
        alive = alive[totals[alive] > record + TIE]
    if not len(alive):
        return None
    winner = alive[totals[alive].argmax()]
    return int(partners[winner]), float(totals[winner])


def _ceilings(game: Game) -> Floats:
    """A pair's value is at most the higher of its two members' ceilings, which come as function × player.

    A late switch leaves much to the starter, and an early one to the finisher. The best of all takes the other role.
    """
    costs = []
    for head, tail, best in zip(game.head, game.tail, game.best, strict=True):
        best_head = head.min(0)
        costs.append(np.where(best_head >= best / 2, head + tail.min(0), best_head + tail).min(1))
    return np.asarray(game.best[:, None] / np.array(costs))


def best_pair(game: Game, pair: list[int]) -> list[int]:
    """Exact. A good `pair` to start from rules out most others early."""
    ceilings, record = _ceilings(game), game.dynamic_value(pair) * len(game.best)
    order = np.argsort(-ceilings.sum(0), kind="stable")
    ceilings = ceilings.take(order, 1)
    sums = ceilings.sum(0)
    for rank, first in enumerate(order[:-1].tolist()):
        partners = slice(rank + 1, np.count_nonzero(sums[rank] + sums > record))
        if partners.stop <= partners.start:
            break
        together = np.maximum(ceilings[:, [rank]], ceilings[:, partners])
        if found := _best_partner(game, first, order[partners], together, record):
            partner, record = found
            pair = [first, partner]
    return pair


def _swapped(game: Game, members: list[int]) -> list[int]:
    """Swap one member at a time for as long as that gains. The last is taken to be the best for its place."""
    value, unchanged = game.dynamic_value(members), 1
    while unchanged < len(members):
        first, *rest = members
        values = _values_with(game, rest)
        if values.max() > value + TIE:
            members, value, unchanged = [*rest, int(values.argmax())], float(values.max()), 1
        else:
            members, unchanged = [*rest, first], unchanged + 1
    return members


def _grown(game: Game, beam: list[list[int]]) -> list[list[int]]:
    """The best few portfolios that have one more member than one of `beam`, best first."""
    values = np.array([_values_with(game, members) for members in beam])
    grown: dict[frozenset[int], list[int]] = {}
    for index in np.argsort(-values, axis=None, kind="stable").tolist():
        parent, newcomer = divmod(index, len(game.players))
        if len(grown) == BEAM or newcomer in beam[parent]:
            break
        members = [*beam[parent], newcomer]
        grown.setdefault(frozenset(members), members)
    return list(grown.values())


def _best_subset(game: Game, size: int) -> list[int]:
    pairs = np.maximum(game.pair_values, game.pair_values.swapaxes(0, 1))
    # Where one of two is not admissible there is no pair, but the other still counts alone.
    alone = (game.best[:, None] / game.static).T
    pairs = np.maximum(pairs, np.maximum(alone[:, None], alone))
    subsets = np.fromiter(chain.from_iterable(combinations(range(len(pairs)), size)), int).reshape(-1, size)
    values = np.zeros((len(subsets), pairs.shape[-1]))
    for first, second in combinations(subsets.T, 2):
        np.maximum(values, pairs[first, second], out=values)
    return [int(member) for member in subsets[values.sum(1).argmax()]]


def best_portfolios(game: Game, size: int, *, exact_players: int = EXACT_PLAYERS) -> list[Portfolio]:
    """The best portfolio found for each size from 1.

    Sizes 1 and 2 are exact, and so are those with few enough subsets to try all. The rest come from a beam search:
    the best few portfolios of each size grow by one member, and the best of them then swaps members.
    """
    players = len(game.players)
    found: list[Portfolio] = []
    beam: list[list[int]] = [[]]
    for k in range(1, min(size, players) + 1):
        if found and game.dynamic_value(found[-1].members) >= 1 - TIE:
            spare = min(set(range(players)) - set(found[-1].members))
            found.append(Portfolio([*found[-1].members, spare], True))
            continue
        beam = _grown(game, beam)
        if k == 1:
            best = Portfolio(beam[0], True)
        elif k == 2:
            best = Portfolio(best_pair(game, beam[0]), True)
        elif players <= exact_players and math.comb(players, k) * math.comb(k, 2) <= EXACT_PAIR_LOOKUPS:
            best = Portfolio(_best_subset(game, k), True)
        else:
            members = _swapped(game, beam[0])
            best = Portfolio(members, game.dynamic_value(members) >= 1 - TIE)
        found.append(best)
        beam = [best.members, *(members for members in beam if set(members) != set(best.members))]
    return found


class SingleTriple(NamedTuple):
    """One (A1, A2, τ) for all functions, how many it solves, and its mean of best T / own T.

    `value_alone` is that mean for the best algorithm without a switch.
    """

    a1: int
    a2: int
    split: int
    solved: int
    value: float
    value_alone: float


def best_single_triple(game: Game) -> SingleTriple:
    """Like the SBS: among the triples that solve the most functions, the one of the highest value. Exact.

    At each target, a starter is dropped if it cannot win even with each function's best finisher, and a
    finisher likewise. Only the rest are paired.
    """

    def score(cost: Floats) -> Floats:
        # A value is at most 1, so one more function solved outweighs it.
        return np.asarray((2 * np.isfinite(cost) + game.best / cost / len(game.best)).sum(-1))

    alone = score(game.static.T)
    best, record = (int(alone.argmax()), int(alone.argmax()), NO_SWITCH), float(alone.max())
    for target in range(game.head.shape[-1] - 1):
        head, tail = game.head[..., target].T, game.tail[..., target].T
        starters = np.flatnonzero(score(head + tail.min(0)) > record + TIE)
        head = head[starters]
        ceilings = score(head.min(0, initial=np.inf) + tail)
        for finisher in np.argsort(-ceilings, kind="stable"):
            if ceilings[finisher] <= record + TIE:
                break
            scores = score(head + tail[finisher])
            if scores.max() > record + TIE:
                best, record = (int(starters[scores.argmax()]), int(finisher), target), float(scores.max())
    cost = game.head[:, best[0], best[2]] + game.tail[:, best[1], best[2]]
    split = NO_SWITCH if best[2] == NO_SWITCH else int(game.targets[best[2]])
    values = (float((game.best / each).mean()) for each in (cost, game.static[:, alone.argmax()]))
    return SingleTriple(best[0], best[1], split, int(np.isfinite(cost).sum()), *values)
