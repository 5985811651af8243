"""The K algorithms that keep most of the dynamic value, and the best single triple over all functions."""

import math
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.switching import NO_SWITCH, TIE
from dynas_bounds.bounds.value import Game
from dynas_bounds.data.runs import Floats

EXACT_PLAYERS = 100
EXACT_PAIR_LOOKUPS = 600_000


class Portfolio(NamedTuple):
    members: list[int]
    exact: bool


def _values_with(game: Game, members: list[int]) -> Floats:
    """The dynamic value of the members with each other player added; −1 for the members themselves."""
    if members:
        best_head, best_tail = game.head[:, members].min(1), game.tail[:, members].min(1)
        cost = np.empty_like(game.static)
        for function, (head, tail) in enumerate(zip(game.head, game.tail, strict=True)):
            cost[function] = (np.minimum(head, best_head[function]) + np.minimum(tail, best_tail[function])).min(1)
    else:
        cost = game.static
    values = (game.best[:, None] / cost).mean(0)
    values[members] = -1
    return np.asarray(values)


def _grow(game: Game, members: list[int]) -> list[int]:
    """Add the best newcomer, then swap one member at a time for as long as that gains."""
    members = [*members, int(_values_with(game, members).argmax())]
    value, unchanged = game.dynamic_value(members), 1
    while unchanged < len(members):
        first, *rest = members
        values = _values_with(game, rest)
        if values.max() > value + TIE:
            members, value, unchanged = [*rest, int(values.argmax())], float(values.max()), 1
        else:
            members, unchanged = [*rest, first], unchanged + 1
    return members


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
    """The best portfolio found for each size from 1: by trying all where they are few, else by local search."""
    players = len(game.players)
    found: list[Portfolio] = []
    for k in range(1, min(size, players) + 1):
        if k > 1 and players <= exact_players and math.comb(players, k) * math.comb(k, 2) <= EXACT_PAIR_LOOKUPS:
            found.append(Portfolio(_best_subset(game, k), True))
            continue
        members = found[-1].members if found else []
        if members and game.dynamic_value(members) >= 1 - TIE:
            found.append(Portfolio([*members, min(set(range(players)) - set(members))], True))
        else:
            members = _grow(game, members)
            found.append(Portfolio(members, k == 1 or game.dynamic_value(members) >= 1 - TIE))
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
