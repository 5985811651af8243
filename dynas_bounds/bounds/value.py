"""The value of a portfolio: the mean over functions of (the whole set's best cost / the subset's best cost)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from dynas_bounds.bounds.switching import pair_costs, remaining, role_costs
from dynas_bounds.data.cell import Cell
from dynas_bounds.data.runs import Floats, Ints


@dataclass(frozen=True, eq=False)
class Game:
    """Both terms of T as function × algorithm × target, on the functions that some algorithm solves.

    Algorithms and targets that can be used nowhere are left out; `players` and `targets` place the rest.
    """

    players: Ints
    targets: Ints
    head: Floats
    tail: Floats
    _beside: dict[int, Floats] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> Self:
        """From the cells of one dimension, each with an admissible algorithm."""
        useful = [np.isfinite(cell.usable).any(1) for cell in cells]
        players = np.unique(np.concatenate([cell.members[rows] for cell, rows in zip(cells, useful, strict=True)]))
        head = np.full((len(cells), len(players), cells[0].rules.targets), np.inf)
        for own, cell, rows in zip(head, cells, useful, strict=True):
            own[np.searchsorted(players, cell.members[rows])] = cell.usable[rows]
        targets = np.flatnonzero(np.isfinite(head).any((0, 1)))
        if len(targets) < head.shape[-1]:
            head = head.take(targets, -1)
        return cls(players, targets, head, remaining(head))

    @property
    def static(self) -> Floats:
        """ERT(φ) as function × algorithm."""
        return self.head[..., -1]

    @cached_property
    def best(self) -> Floats:
        """The T of VBS_dyn on each function."""
        return np.asarray((self.head.min(1) + self.tail.min(1)).min(-1))

    @cached_property
    def floor(self) -> Floats:
        """Each player's lowest T with any partner, as function × player."""
        return np.array([np.minimum(*role_costs(head)) for head in self.head])

    @cached_property
    def pair_values(self) -> Floats:
        """The best T over that of each pair, as A1 × A2 × function."""
        costs = np.stack([pair_costs(head, tail) for head, tail in zip(self.head, self.tail, strict=True)], -1)
        return np.asarray(self.best / costs)

    def cost(self, members: Sequence[int] | Ints) -> Floats:
        """The lowest T within a subset, on each function."""
        return np.asarray((self.head[:, members].min(1) + self.tail[:, members].min(1)).min(-1))

    def cost_beside(self, member: int) -> Floats:
        """The `cost` of the subset of each player and `member`, as function × player."""
        if member not in self._beside:
            terms = zip(self.head, self.tail, strict=True)
            costs = [(np.minimum(head, head[member]) + np.minimum(tail, tail[member])).min(1) for head, tail in terms]
            self._beside[member] = np.array(costs)
        return self._beside[member]

    def dynamic_value(self, members: Sequence[int]) -> float:
        return float((self.best / self.cost(members)).mean())

    def static_value(self, members: Sequence[int]) -> float:
        return float((self.static.min(1) / self.static[:, members].min(1)).mean())
