"""Reducing evaluations that come in any order, a piece at a time, to each run's improvements."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dynas_bounds.archive import limits
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.progress import improves
from dynas_bounds.data.runs import Floats, Ints

ROWS_AT_ONCE = 2**17

Counts = NDArray[Any]


def narrow(counts: Counts) -> Counts:
    """In the smallest type that holds them, which saves memory and lets NumPy sort by radix."""
    return counts.astype(np.min_scalar_type(int(counts.max())) if counts.max() < 2**32 else np.int64)


class Evaluations(NamedTuple):
    """Rows by their run's number. A value is one to minimise, and infinite for a failed evaluation."""

    run: Counts
    evaluation: Counts
    value: Floats
    line: Counts

    def at(self, rows: Ints | slice) -> Evaluations:
        return Evaluations(self.run[rows], self.evaluation[rows], self.value[rows], self.line[rows])

    def in_order(self) -> Evaluations:
        """Run by run, and by evaluation."""
        rows = self.at(self.run.argsort(kind="stable")) if (self.run[1:] < self.run[:-1]).any() else self
        backwards = (rows.run[1:] == rows.run[:-1]) & (rows.evaluation[1:] < rows.evaluation[:-1])
        return rows.at(np.lexsort((rows.evaluation, rows.run))) if backwards.any() else rows

    def reduced(self) -> Evaluations:
        """The improvements, and each run's first and last row. No other row can matter, whatever rows are to come."""
        rows = self.in_order()
        new_run = rows.run[1:] != rows.run[:-1]
        repeated = ~new_run & (rows.evaluation[1:] == rows.evaluation[:-1])
        for row in np.flatnonzero(repeated & (rows.value[1:] != rows.value[:-1]))[:1].tolist():
            earlier, later = sorted(rows.line[row : row + 2].tolist())
            raise DynasError(
                f"Line {later}: line {earlier} gives evaluation {rows.evaluation[row]} of this run another value. "
                "Give each run of an algorithm on a problem its own number, or add the column dim or instance."
            )
        kept = improves(rows.run, rows.value) | np.r_[True, new_run] | np.r_[new_run, True]
        return rows if kept.all() else rows.at(np.flatnonzero(kept))


class Course(NamedTuple):
    """A run's first and last evaluation in the table, and its improvements."""

    start: int
    length: int
    evaluations: Ints
    values: Floats


@dataclass
class Improvements:
    """Collects reduced pieces. Nothing here ever holds a second copy of them all."""

    _pieces: list[Evaluations] = field(default_factory=list)
    _size: int = 0
    _size_when_joined: int = ROWS_AT_ONCE

    def add(self, piece: Evaluations) -> None:
        self._pieces.append(piece)
        self._size += len(piece.run)
        # Where the runs take turns, each piece keeps rows that another has beaten.
        if self._size > min(4 * self._size_when_joined, 2 * limits.IMPROVEMENTS.most):
            self._pieces = list(self._whole_runs())
            self._size = self._size_when_joined = sum(len(each.run) for each in self._pieces)
            limits.IMPROVEMENTS.check(self._size, "It")

    def _whole_runs(self) -> Iterator[Evaluations]:
        """The rows again, in pieces that divide no run. The old pieces are let go as they are used up."""
        pieces, self._pieces = self._pieces, []
        sizes = np.zeros(max(int(piece.run[-1]) for piece in pieces) + 1, np.int64)
        for piece in pieces:
            sizes += np.bincount(piece.run, minlength=len(sizes))
        last_runs = np.flatnonzero(np.diff((sizes.cumsum() - 1) // ROWS_AT_ONCE, append=-1))
        for last in last_runs.tolist():
            ends = [
                piece.run.searchsorted(piece.run.dtype.type(min(last, int(piece.run[-1]))), "right") for piece in pieces
            ]
            parts = [piece.at(slice(end)) for piece, end in zip(pieces, ends, strict=True) if end]
            pieces = [
                piece.at(slice(end, None)) for piece, end in zip(pieces, ends, strict=True) if end < len(piece.run)
            ]
            yield Evaluations(*map(np.concatenate, zip(*parts, strict=True))).reduced()

    def courses(self) -> list[Course]:
        """One for each run, by its number."""
        found: list[Course] = []
        for rows in self._whole_runs():
            starts = np.flatnonzero(np.r_[True, rows.run[1:] != rows.run[:-1]])
            ends = np.r_[starts[1:], len(rows.run)]
            better = np.flatnonzero(improves(rows.run, rows.value))
            cuts = better.searchsorted(starts[1:])
            evaluations, values = (
                np.split(rows.evaluation[better].astype(np.int64), cuts),
                np.split(rows.value[better], cuts),
            )
            first, last = rows.evaluation[starts].tolist(), rows.evaluation[ends - 1].tolist()
            found += map(Course, first, last, evaluations, values, strict=True)
        limits.IMPROVEMENTS.check(sum(len(course.values) for course in found), "It")
        return found
