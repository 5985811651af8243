"""The precisions that COCO logs by a schedule of evaluations. Its rank-sum test orders unfinished runs by them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from isal.isal_zlib import crc32
lazy import polars as pl

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.files import write_atomically
from dynas_bounds.data.runs import Bools, Floats, Ints, Runs
from dynas_bounds.data.sealed import DamagedFileError, read_frame, sealed


@dataclass(frozen=True, eq=False)
class TimedRows:
    """Run i has the rows from `start[i]` to `stop[i]`. Choosing runs copies no rows."""

    start: Ints
    stop: Ints
    evaluations: Ints
    precision: Floats

    @classmethod
    def of(cls, numbers: Ints, run: Ints, evaluations: Ints, precision: Floats) -> Self:
        """Of the runs with these numbers, from rows that come run by run."""
        return cls(run.searchsorted(numbers), run.searchsorted(numbers, "right"), evaluations, precision)

    def __getitem__(self, runs: Bools | Ints | slice) -> Self:
        return type(self)(self.start[runs], self.stop[runs], self.evaluations, self.precision)

    def has_rows(self) -> Bools:
        return self.start < self.stop

    def precisions_at(self, evaluations: float) -> Floats:
        """Each run's lowest precision in its rows up to that count; infinite without one."""
        spans = map(slice, self.start, self.stop, strict=True)
        logged = (self.precision[span][self.evaluations[span] <= evaluations] for span in spans)
        return np.array([np.fmin.reduce(values, initial=np.inf) for values in logged])

    def frame(self) -> pl.DataFrame:
        sizes = self.stop - self.start
        rows = np.arange(sizes.sum()) + (self.stop - sizes.cumsum()).repeat(sizes)
        run = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        return pl.DataFrame({"run": run, "evaluations": self.evaluations[rows], "precision": self.precision[rows]})


@dataclass(frozen=True, eq=False)
class TimedRuns(Runs):
    """Runs with the rows of their `.tdat` files. A row that repeats the precision before it may be left out."""

    timed: TimedRows

    @classmethod
    def of(cls, runs: Runs, timed: TimedRows) -> Self:
        return cls(runs.function, runs.dim, runs.instance, runs.length, runs.hits, timed)

    def untimed(self) -> Runs:
        return Runs(self.function, self.dim, self.instance, self.length, self.hits)


def _fingerprints(runs: Runs) -> dict[str, int]:
    """Of each dimension's runs, which are sorted by cell."""
    found = {}
    for dim in np.unique(runs.dim).tolist():
        own, checksum = runs[runs.span_of(dim)], 0
        for array in (own.function, own.instance, own.length, own.hits):
            checksum = crc32(np.ascontiguousarray(array, "<i8").data, checksum)
        found[str(dim)] = checksum
    return found


def write_timed(path: Path, runs: TimedRuns) -> None:
    runs = runs.sorted_by_cell()
    write_atomically(path, sealed(runs.timed.frame(), {"runs": _fingerprints(runs)}, quick=True))


def with_timed(path: Path, runs: Runs, first: int) -> Runs:
    """Stored runs of whole dimensions, from number `first` on: as `TimedRuns` if the file was written for them."""
    try:
        rows, meta = read_frame(path)
    except FileNotFoundError:
        return runs
    except DamagedFileError:
        raise DynasError(
            f"The stored file {path} is damaged. Add its data again, remove and fetch it, or delete the file."
        ) from None
    if not _fingerprints(runs).items() <= meta["runs"].items():
        return runs
    return TimedRuns.of(runs, TimedRows.of(first + np.arange(len(runs)), *(column.to_numpy() for column in rows)))
