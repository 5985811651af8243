"""The runs in row files: their hits and their last evaluation. Many files are parsed at once."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from dynas_bounds.archive import limits
from dynas_bounds.archive.batches import Batch, Piece
from dynas_bounds.archive.layouts import Layout
from dynas_bounds.archive.rows import Spans, as_count, run_spans
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.progress import improves
from dynas_bounds.data.runs import Floats, Ints, Problem, best_levels, first_hits

BATCH_BYTES = 4 * limits.MIB

_COMMENT_OR_BLANK = re.compile(rb"[\s\0]*(%|$)")


class UnreadableRowsError(DynasError):
    """There are too many."""


class RowFile(NamedTuple):
    """The numbers of the runs in a file, and how its rows were read."""

    runs: range
    layout: Layout


@dataclass(frozen=True)
class Logged:
    """What the row files hold. The arrays have a row for each run, and a last one for a run that left no trace.

    `first` and `last` are the counts in a run's first and last row, or 0; `lowest` is its best precision.
    `cut_off` is the count in a further row that has lost its precision, or 0.
    `damage` is each file's first unreadable row. The rows of the `suspect` files, as logged, give wrong hits.
    `rows` has the run, the count and the precision of each row that was kept.
    """

    files: dict[str, RowFile]
    first: Ints
    last: Ints
    cut_off: Ints
    lowest: Floats
    damage: dict[str, Problem]
    suspect: set[str]
    rows: tuple[Ints, Ints, Floats]

    @cached_property
    def hits(self) -> Ints:
        return first_hits(*self.rows, len(self.last))


@dataclass
class Logs:
    """Reads row files and numbers their runs through.

    Rows are parsed many files at a time. Between a run's first and last row, `keep` says which are kept.
    """

    keep: Literal["hits", "improvements", "changes"] = "hits"
    _cut_off: dict[int, int] = field(default_factory=dict)
    _files: dict[str, RowFile] = field(default_factory=dict)
    _damage: dict[str, Problem] = field(default_factory=dict)
    _suspect: set[str] = field(default_factory=set)
    _runs: int = 0
    _unreadable: int = 0
    _batches: dict[Layout, list[Piece]] = field(default_factory=lambda: defaultdict(list))
    _pending: int = 0
    _kept: list[tuple[Ints, Ints, Floats]] = field(default_factory=list)
    _lowest: list[tuple[Ints, Floats]] = field(default_factory=list)

    def add(self, name: str, data: bytes, layout: Layout) -> None:
        spans = run_spans(data, layout.heading)
        numbers = range(self._runs, self._runs + len(spans.starts))
        self._files[name] = RowFile(numbers, layout)
        self._runs = numbers.stop
        limits.RUNS.check(self._runs, "It")
        if len(data) <= BATCH_BYTES and {data[end - 1] for end in spans.ends if end} == {10}:
            self._queue(Piece(name, data, 0, data, numbers, spans), layout)
            return
        for run, start, end in zip(numbers, *spans, strict=True):
            if start < end and data[end - 1] != 10:
                end = self._close_last_row(name, data, run, start, end, layout)
            while start < end:
                stop = end
                if end - start > BATCH_BYTES:
                    stop = data.find(b"\n", start + BATCH_BYTES, end) + 1 or end
                    limits.LINE.check(stop - start - BATCH_BYTES, f"A line of {name}")
                text = data[start:stop] + b"\n" * (data[stop - 1] != 10)
                self._queue(Piece(name, data, start, text, range(run, run + 1), Spans([0], [len(text)])), layout)
                start = stop

    def _queue(self, piece: Piece, layout: Layout) -> None:
        self._batches[layout].append(piece)
        self._pending += len(piece.text)
        if self._pending >= BATCH_BYTES:
            self._parse_pending()

    def _close_last_row(self, name: str, data: bytes, run: int, start: int, end: int, layout: Layout) -> int:
        """Where a run ends whose last row lacks its line end. A cut-off precision could pass for a hit."""
        row = data.rfind(b"\n", start, end) + 1 or start
        text = data[row:end].rstrip(b"\0")
        limits.LINE.check(len(text), f"A line of {name}")
        if layout.whole_row.match(text):
            return row + len(text)
        if fields := text.split(None, 1):
            self._cut_off[run] = as_count(fields[0]) if len(fields) == 2 else 0
            self._report(name, data, row, "a cut-off row was skipped")
        return row

    def _report(self, name: str, data: bytes, offset: int, reason: str) -> None:
        if name not in self._damage:
            self._damage[name] = Problem(name, data.count(b"\n", 0, offset) + 1, reason)

    def _parse_pending(self) -> None:
        for layout, pieces in self._batches.items():
            if pieces:
                self._parse(Batch(pieces, layout, skip_repeats=self.keep == "changes"))
                pieces.clear()
        self._pending = 0

    def _parse(self, batch: Batch) -> None:
        run, layout = batch.runs_by_headings(), batch.layout
        if run is None:
            run = self._runs_by_lines(batch)
        evaluations, *values = (column[batch.readable] for column in (batch.evaluations, *batch.values))
        with np.errstate(invalid="ignore", over="ignore"):
            if layout.may_be_suspect:
                self._inspect({piece.name for piece in batch.pieces}, run, evaluations.astype(np.int64), values)
            self._keep(run, evaluations, layout.precision(values))

    def _runs_by_lines(self, batch: Batch) -> Ints:
        """The run of each readable row, once the irregular rows are mended or reported."""
        edges = batch.line_edges()
        run = batch.runs_at(edges[:-1])
        batch.readable &= run >= 0
        for row in np.flatnonzero((run >= 0) & ~batch.readable).tolist():
            line = batch.text[edges[row] : edges[row + 1]]
            if batch.mend(row, line):
                continue
            self._unreadable += 1
            limits.UNREADABLE_ROWS.check(self._unreadable, "It", UnreadableRowsError)
            if not _COMMENT_OR_BLANK.match(line):
                piece, offset = batch.place_of(edges[row])
                self._report(piece.name, piece.data, offset, "unreadable rows were skipped, the first on this line")
        return run[batch.readable]

    def _inspect(self, names: set[str], run: Ints, evaluations: Ints, values: list[Floats]) -> None:
        for name in names:
            numbers, layout = self._files[name]
            own = slice(*run.searchsorted((numbers.start, numbers.stop)))
            if layout.is_suspect(run[own], evaluations[own], [column[own] for column in values]):
                self._suspect.add(name)

    def _keep(self, run: Ints, evaluations: Floats, precision: Floats) -> None:
        if not len(run):
            return
        precision[precision == -np.inf] = np.nan
        is_first = np.append(True, run[1:] != run[:-1])
        starts = np.flatnonzero(is_first)
        self._lowest.append((run[starts], np.fmin.reduceat(precision, starts)))
        progress = precision if self.keep == "changes" else best_levels(run, precision)
        keep = is_first | np.append(is_first[1:], True)
        keep[1:] |= progress[1:] != progress[:-1]
        if self.keep == "improvements":
            keep |= improves(run, precision)
        rows = slice(None) if keep.all() else np.flatnonzero(keep)
        self._kept.append((run[rows], evaluations[rows].astype(np.int64), precision[rows]))

    def finish(self) -> Logged:
        self._parse_pending()
        empty = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        columns = [np.concatenate(column) for column in zip(empty, *self._kept, strict=True)]
        if len(self._batches) > 1:  # Each layout was parsed apart.
            order = columns[0].argsort(kind="stable")
            columns = [column[order] for column in columns]
        run, evaluations, precision = columns
        count = self._runs + 1
        first, last, cut_off = np.zeros((3, count), np.int64)
        edges = run.searchsorted(np.arange(count + 1))
        has_rows = edges[:-1] < edges[1:]
        first[has_rows], last[has_rows] = evaluations[edges[:-1][has_rows]], evaluations[edges[1:][has_rows] - 1]
        cut_off[list(self._cut_off)] = list(self._cut_off.values())
        lowest = np.full(count, np.nan)
        for numbers, values in self._lowest:  # A run may span batches.
            lowest[numbers] = np.fmin(lowest[numbers], values)
        rows = run, evaluations, precision
        return Logged(self._files, first, last, cut_off, lowest, self._damage, self._suspect, rows)
