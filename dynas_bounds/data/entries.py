"""An algorithm's data, and its file in the store. docs/store.md gives the columns."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.files import replacing
from dynas_bounds.data.progress import Progress, blank_curves
from dynas_bounds.data.runs import TARGETS, Coverage, Curves, Ints, PooledRuns, Problem, Runs
from dynas_bounds.data.sealed import checksum_of, read_verified, seal_of, sealed
from dynas_bounds.data.threads import working_ahead
from dynas_bounds.data.timed import TimedRuns, with_timed, write_timed

Data = Runs | Curves | Progress

FILES_AT_ONCE = 96
"""Decoding many files at once takes half the time of one after another."""

_CURVE_COLUMNS = ["function", "dim", "runs", "ert", "successes"]
_RUN_COLUMNS = ["instance", "length", "hits"]
_VALUE_COLUMNS = ["instance", "length", "evaluations", "values"]
_CELLS_A_GROUP = 24  # So that one dimension's runs can be read without the others'.


def timed_path(path: Path) -> Path:
    """For an algorithm's file, that of its `.tdat` rows. They are apart since they are large, and seldom read."""
    return path.parent.with_name(f"{path.parent.name}-timed") / path.name


def experiment_id(kind: str, settings: Mapping[str, Any]) -> str:
    """
    >>> experiment_id("switch", {"seed": 1})
    'switch-a4bbadc1'
    """
    return f"{kind}-{hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]}"


@dataclass(frozen=True, eq=False, kw_only=True)
class Algorithm:
    """An algorithm's data, with where it came from and what was wrong with it."""

    name: str
    source: str
    data: Data
    year: int | None = None
    origin: str = ""
    sha256: str = ""
    problems: Sequence[Problem] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    def experiment(self) -> str:
        """The id of live runs. It stays the same when runs in further cells join them."""
        settings = {key: value for key, value in self.settings.items() if key not in ("budgets", "machines")}
        return experiment_id("record", settings | {"name": self.name})

    def curves(self) -> Curves:
        if isinstance(self.data, Progress):
            return blank_curves(self.data)
        return ert_curves(self.data) if isinstance(self.data, Runs) else self.data.sorted_by_cell()

    def coverage(self) -> Coverage:
        curves = self.curves()
        return Coverage(curves.function, curves.dim, curves.runs)


class Verified(NamedTuple):
    """A file whose checksum is right, with its metadata."""

    path: Path
    data: bytes
    meta: dict[str, Any]


class StoredFile(NamedTuple):
    """An algorithm's file as it was when it was first read."""

    name: str
    path: Path
    checksum: bytes

    def read(self) -> bytes:
        data = self.path.read_bytes()
        if checksum_of(data) != self.checksum:
            read_verified(self.path)  # Tells of damage.
            raise DynasError(f"{self.name} was replaced in the store after it was loaded. Try again.")
        return data


@dataclass(frozen=True, eq=False)
class Entry:
    """A stored algorithm. `summary` holds its ERT curves; its runs are read on request.

    Where it `has_values`, its runs are a `Progress`, and its ERTs are unknown until a study works them out.
    """

    summary: Algorithm
    has_runs: bool
    has_values: bool
    file: StoredFile

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def path(self) -> Path:
        return self.file.path

    def _scan(self, columns: list[str], dim: int | None) -> tuple[Ints, Ints, pl.LazyFrame]:
        """Each run's function, its dimension, and the cells' lists in those columns."""
        cells = self.summary.coverage()
        span = slice(0, None) if dim is None else cells.span_of(dim)
        own = cells[span]
        lists = pl.scan_parquet(self.file.read(), parallel="none").select(columns).slice(span.start, len(own))
        return own.function.repeat(own.runs), own.dim.repeat(own.runs), lists

    def runs(self, dim: int | None = None) -> Runs:
        return runs_of([self], dim).owned_by(0)

    def __call__(self, dim: int) -> Runs:
        """An entry is its own reader of runs, so that a study can tell which runs are in files."""
        return self.runs(dim)

    def timed_runs(self, dim: int | None = None) -> Runs:
        """As `TimedRuns`, if their `.tdat` rows are stored."""
        cells = self.summary.coverage()
        first = 0 if dim is None else int(cells.runs[cells.dim < dim].sum())
        return with_timed(timed_path(self.path), self.runs(dim), first)

    def progress(self) -> Progress:
        function, dims, lists = self._scan(_VALUE_COLUMNS, None)
        rows = lists.explode(_VALUE_COLUMNS).collect()
        evaluations, values = ([run.to_numpy() for run in rows[name]] for name in ("evaluations", "values"))
        return Progress.of(function, dims, rows["instance"], rows["length"], evaluations, values)

    def load(self) -> Algorithm:
        if self.has_values:
            return replace(self.summary, data=self.progress())
        return replace(self.summary, data=self.runs()) if self.has_runs else self.summary


def runs_of(entries: Sequence[Entry], dim: int | None) -> PooledRuns:
    functions, dims, scans = zip(*(entry._scan(_RUN_COLUMNS, dim) for entry in entries), strict=True)
    table = pl.concat(pl.collect_all(scans))
    instance, length, hits = (column.explode().to_numpy() for column in table)
    owner = np.arange(len(entries)).repeat(list(map(len, dims)))
    cells = np.concatenate(functions), np.concatenate(dims)
    return PooledRuns(*cells, instance, length, hits.reshape(-1, len(TARGETS)), owner)


def _decoded(files: Sequence[bytes]) -> pl.DataFrame:
    return pl.scan_parquet(list(files), extra_columns="ignore").select(_CURVE_COLUMNS).collect()


def curves_of(files: Sequence[bytes]) -> list[Curves]:
    """The ERT curves in some files, by one scan."""
    return _by_file(_decoded(files), files)


def _by_file(table: pl.DataFrame, files: Sequence[bytes]) -> list[Curves]:
    # Copied, since numpy could not use again what polars has allocated.
    rows = Curves(*(column.to_numpy().copy() for column in table))
    if len(files) == 1:
        return [rows]
    # A file's cells are in order, so the next file starts where the order breaks, unless it carries the order on.
    rise, next_function = np.diff(rows.dim), np.diff(rows.function) > 0
    starts = (np.flatnonzero((rise < 0) | ((rise == 0) & ~next_function)) + 1).tolist()
    if len(starts) < len(files) - 1:
        return curves_of(files[: len(files) // 2]) + curves_of(files[len(files) // 2 :])
    return [rows[start:stop] for start, stop in pairwise([0, *starts, len(rows)])]


def entries_of(verified: Iterator[Verified]) -> Iterator[Entry]:
    """The next files are decoded while the entries of these are used."""

    def decode(some: list[Verified]) -> tuple[list[Verified], pl.DataFrame]:
        return some, _decoded([file.data for file in some])

    batches = iter(lambda: list(islice(verified, FILES_AT_ONCE)), [])
    for decoding in working_ahead(decode, batches, threads=1, most=1):
        some, table = decoding.result()
        for (path, data, meta), curves in zip(some, _by_file(table, [file.data for file in some]), strict=True):
            has_runs, has_values = meta.pop("has_runs"), meta.pop("has_values", False)
            meta["problems"] = [Problem(**problem) for problem in meta["problems"]]
            summary = Algorithm(data=curves, **meta)
            yield Entry(summary, has_runs, has_values, StoredFile(summary.name, path, seal_of(data)))


def _cell_frame(algorithm: Algorithm) -> pl.DataFrame:
    """One row a cell. The ERTs stand beside the runs because most commands need nothing else."""
    curves = algorithm.curves()
    frame = pl.DataFrame({name: getattr(curves, name) for name in _CURVE_COLUMNS})
    if isinstance(algorithm.data, Curves):
        return frame
    runs = algorithm.data.sorted_by_cell()
    if isinstance(runs, Progress):
        lists = {name: [pl.Series(run) for run in getattr(runs, name)] for name in ("evaluations", "values")}
        rows = pl.DataFrame({"instance": runs.instance, "length": runs.length, **lists})
    else:
        rows = pl.DataFrame({name: getattr(runs, name) for name in _RUN_COLUMNS})
    cell = pl.Series("cell", np.arange(len(curves)).repeat(curves.runs)).set_sorted()
    return frame.hstack(rows.group_by(cell, maintain_order=True).agg(rows.columns).drop("cell"))


def same_data(one: Algorithm, other: Algorithm) -> bool:
    return _cell_frame(one).equals(_cell_frame(other))


def write_algorithm(path: Path, algorithm: Algorithm) -> None:
    meta = {each.name: getattr(algorithm, each.name) for each in fields(Algorithm) if each.name != "data"}
    meta["problems"] = [asdict(problem) for problem in algorithm.problems]
    meta["has_runs"] = not isinstance(algorithm.data, Curves)
    meta["has_values"] = isinstance(algorithm.data, Progress)
    with replacing(path) as file:
        file.write(sealed(_cell_frame(algorithm), meta, group_size=_CELLS_A_GROUP))
        file.flush()
        # Now a full disk has shown, and the old rows may go. An algorithm that is in its place is whole.
        if isinstance(algorithm.data, TimedRuns):
            write_timed(timed_path(path), algorithm.data)
        else:
            timed_path(path).unlink(missing_ok=True)
