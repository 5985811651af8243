"""The target grid and the two forms that performance data takes: runs, and ERT curves."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.wording import printable

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

TARGETS: Floats = np.array([10 ** ((10 - i) / 5) for i in range(51)])
"""The 51 precisions from 1e2 down to 1e-8, five a decade."""

LEVELS = len(TARGETS) + 1
SNAP_TOLERANCE = 1e-5

# A bucket is the floats that share their first 16 bits, and holds at most one target. Looking that up is several
# times as fast as searching the grid.
_BUCKET_STARTS = (np.arange(2**16, dtype=np.uint64) << 48).view(float)
_MOST_REACHED = len(TARGETS) - np.searchsorted(TARGETS[::-1], _BUCKET_STARTS)
_HARDEST_REACHED = np.append(np.inf, TARGETS)[_MOST_REACHED]


def snap_to_grid(targets: ArrayLike) -> Ints:
    """The grid index of each target, or -1 where it is no grid point within 1e-5 relative.

    >>> snap_to_grid([100, 63.0957, 50, 1e-8]).tolist()
    [0, 1, -1, 50]
    """
    values = np.asarray(targets, dtype=float)
    with np.errstate(all="ignore"):
        nearest = np.nan_to_num(np.rint(10 - 5 * np.log10(values))).clip(0, len(TARGETS) - 1).astype(np.int64)
        return np.asarray(np.where(np.abs(values / TARGETS[nearest] - 1) <= SNAP_TOLERANCE, nearest, -1))


def target_index(target: float) -> int:
    """The grid index of a target that a user gave."""
    index = int(snap_to_grid(target))
    if index < 0:
        raise UsageError(
            f"The target {target:g} is not on the grid. Give a precision from 100 down to 1e-8 in steps of a "
            "fifth of a decade: 100, 63.0957, 39.8107, 25.1189, 15.8489, 10, …"
        )
    return index


def targets_reached(precision: ArrayLike) -> Ints:
    """How many targets of the grid each precision is at or below. NaN reaches none.

    >>> targets_reached([101, 100, 1e-8, -1e-13, float("nan")]).tolist()
    [0, 1, 51, 51, 0]
    """
    values = np.asarray(precision, dtype=float)
    bucket = (values.view(np.uint64) >> 48).view(np.int64)
    return np.asarray(_MOST_REACHED[bucket] - (values > _HARDEST_REACHED[bucket]))


def infinite_unless(kept: Bools, values: Floats) -> Floats:
    """Changes `values` in place, which is several times as fast as `np.where`."""
    np.copyto(values, np.inf, where=~kept)
    return values


def best_levels(run: Ints, precision: Floats) -> Ints:
    """For rows that come run by run: the targets reached so far, plus `LEVELS` for each run before.

    Each run's levels lie above those of the run before, so one running maximum serves all.
    """
    return np.maximum.accumulate(run * LEVELS + targets_reached(precision))


def first_hits(run: Ints, evaluations: Ints, precision: Floats, runs: int) -> Ints:
    """For each run and target, the evaluation count of the first row at or below it; 0 for none.

    Rows come run by run, in the order logged. The precision may rise again. The cost is linear in the rows.

    >>> first_hits(np.array([0, 0, 0]), np.array([1, 7, 9]), np.array([90.0, 30.0, 50.0]), 1)[0, :4].tolist()
    [1, 7, 7, 0]
    """
    levels = best_levels(run, precision)
    reached = levels - run * LEVELS
    new = np.minimum(np.diff(levels, prepend=0), reached)
    hits, final = np.zeros((runs, len(TARGETS)), np.int64), np.bincount(run, new, runs)
    hits[np.arange(len(TARGETS)) < final[:, None]] = evaluations.repeat(new)
    return hits


@dataclass(frozen=True, eq=False)
class Rows:
    """Arrays that share their first axis, each row belonging to one cell."""

    function: Ints
    dim: Ints

    def __len__(self) -> int:
        return len(self.function)

    def __getitem__(self, rows: Bools | Ints | slice) -> Self:
        return type(self)(*[array[rows] for array in vars(self).values()])

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def in_dim(self, dim: int) -> Self:
        return self[np.flatnonzero(self.dim == dim)]

    def span_of(self, dim: int) -> slice:
        """The rows of a dimension, for rows sorted by cell."""
        return slice(*self.dim.searchsorted((dim, dim + 1)).tolist())

    def on_function(self, function: int) -> Self:
        """For rows of one dimension, sorted by cell."""
        start, stop = self.function.searchsorted((function, function + 1)).tolist()
        return self[start:stop]

    def cell_order(self) -> Ints:
        """The rows' numbers by dimension, then function; the order within a cell is kept."""
        return np.lexsort((self.function, self.dim))

    def sorted_by_cell(self) -> Self:
        order = self.cell_order()
        return self if (order[1:] > order[:-1]).all() else self[order]

    def outside(self, other: Rows) -> Self:
        """The rows in cells that the other has no row in."""
        covered = set(zip(other.function.tolist(), other.dim.tolist(), strict=True))
        cells = zip(self.function.tolist(), self.dim.tolist(), strict=True)
        return self[np.array([cell not in covered for cell in cells], bool)]

    def cell_starts(self) -> Ints:
        """The first row of each cell, for rows that are sorted by cell."""
        return np.flatnonzero(np.diff(self.function, prepend=-1) | np.diff(self.dim, prepend=-1))


@dataclass(frozen=True, eq=False)
class Runs(Rows):
    """One algorithm's runs, one a row.

    `length` is the number of evaluations that a run used. `hits[run, i]` is the evaluation at which it first
    reached `TARGETS[i]`, counted from 1, or 0 where it never did.
    """

    instance: Ints
    length: Ints
    hits: Ints


@dataclass(frozen=True, eq=False)
class PooledRuns(Runs):
    """The runs of several algorithms, one algorithm after another. `owner` tells them apart, and never falls."""

    owner: Ints

    @classmethod
    def of(cls, parts: Sequence[Runs]) -> Self:
        owner = np.arange(len(parts)).repeat([len(part) for part in parts])
        return cls(**vars(Runs.concat(parts)), owner=owner)

    def owned_by(self, owner: int) -> Runs:
        own = slice(*self.owner.searchsorted((owner, owner + 1)).tolist())
        return Runs(self.function[own], self.dim[own], self.instance[own], self.length[own], self.hits[own])

    def owner_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.owner, prepend=-1))


@dataclass(frozen=True, eq=False)
class Curves(Rows):
    """One algorithm's ERTs, one row a cell and one column a target.

    `ert` is infinite where no run reached the target, and NaN where a table lists no value.
    `successes` is -1 where it is unknown.
    """

    runs: Ints
    ert: Floats
    successes: Ints


@dataclass(frozen=True, eq=False)
class Coverage(Rows):
    """The cells in which an algorithm has data, and its number of runs in each."""

    runs: Ints


@dataclass(frozen=True)
class Problem:
    """Something wrong with a part of a data set, and what was done about it."""

    file: str
    line: int | None
    reason: str
    function: int | None = None
    dim: int | None = None

    def __str__(self) -> str:
        return printable(f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}")
