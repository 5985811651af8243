"""The row files of COCO and IOHprofiler: where runs start, their hits, and their last evaluation."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.layouts import COCO, Layout
from dynas_bounds.data.progress import improves
from dynas_bounds.data.runs import Bools, Floats, Ints, Problem, best_levels, first_hits

BATCH_BYTES = 8 * limits.MIB
NO_TIMED_ROW = (0, b"")

_COMMENT_OR_BLANK = re.compile(rb"[\s\0]*(%|$)")
_STARTS_WITH_ROW = re.compile(rb"(\xef\xbb\xbf)?\s*\d")


class Spans(NamedTuple):
    starts: list[int]
    ends: list[int]


def run_spans(data: bytes, heading: bytes) -> Spans:
    """Where each run's rows start and end. A heading counts even if it is glued to a cut-off row."""
    find, size = data.find, len(data)
    position = find(heading)
    # Where headings name their columns, a line that does not is a mere comment.
    named = find(b"eval") >= 0
    starts, ends = ([0] if _STARTS_WITH_ROW.match(data) else []), []
    for _ in range(limits.RUNS.most + 1):
        if position < 0:
            break
        line_end = find(b"\n", position) + 1 or size
        if not named or find(b"eval", position, line_end) >= 0:
            if starts:
                ends.append(position)
            starts.append(line_end)
        position = find(heading, line_end)
    else:
        limits.RUNS.check(limits.RUNS.most + 1, "The number of headings")
    return Spans(starts, [*ends, size] if starts else [])


def last_rows(data: bytes, spans: Spans) -> list[tuple[int, bytes]]:
    """The count and the further text of each run's last whole row in a `.tdat` file; 0 for a run without one."""
    rows = []
    for start, end in zip(*spans, strict=True):
        last = NO_TIMED_ROW
        for _ in range(8):  # Steps back over a cut-off row and blank lines.
            row = data.rfind(b"\n", start, end - 1) + 1 or start
            fields = data[row : min(end, row + 64)].split(None, 1)
            if len(fields) == 2 and (count := as_count(fields[0])):
                last = (count, fields[1])
                break
            end = row
        rows.append(last)
    return rows


def best_in_row(text: bytes) -> float | None:
    """The best precision in the text after a COCO row's count, unless the row is cut off."""
    values = _irregular_row(b"1 " + text, COCO) if COCO.whole_row.match(b"1 " + text) else None
    return values[1][0] if values else None


def as_count(text: bytes | str) -> int:
    """A number of evaluations, also in the form 1e+06; 0 where it is none."""
    try:
        count = float(text)
    except ValueError:
        return 0
    return int(count) if 0 <= count <= limits.MAX_EVALUATIONS else 0


def _as_value(text: bytes) -> float:
    # ioh writes None for an infinite value, and Windows writes 1.#INF and -nan(ind).
    return np.nan if text == b"None" or b".#" in text or b"nan(" in text else float(text)


def _irregular_row(line: bytes, layout: Layout) -> tuple[int, list[float]] | None:
    fields = line.removeprefix(b"\xef\xbb\xbf").split()
    try:
        count = 1 if fields[0] == b"0" else as_count(fields[0])  # Some loggers count from zero.
        return (count, [_as_value(fields[column]) for column in layout.columns]) if count else None
    except (IndexError, ValueError):
        return None


def _regular_rows(text: bytes, layout: Layout) -> tuple[Ints, list[Floats], Bools]:
    """Evaluations and the layout's columns of each row but the first, and whether it has the loggers' usual form."""
    schema = {"0": pl.Int64} | {str(column): pl.Float64 for column in range(1, max(layout.columns) + 1)}
    table = pl.read_csv(
        text,
        has_header=False,
        separator=" ",
        quote_char=None,
        schema=schema,
        truncate_ragged_lines=True,
        ignore_errors=True,
        encoding="utf8-lossy",
    )[1:]
    evaluations = table[:, 0].fill_null(0).to_numpy(writable=True)
    regular = (evaluations > 0) & (evaluations <= limits.MAX_EVALUATIONS)
    # An empty second field means doubled spaces, which shift the columns.
    for column in {1, *layout.columns}:
        regular &= table[:, column].is_not_null().to_numpy()
    return evaluations, [table[:, column].to_numpy(writable=True) for column in layout.columns], regular


class _Piece(NamedTuple):
    """Whole lines, from `start` in a file's `data`. `spans` are the places in `text` of the rows of the `runs`."""

    name: str
    data: bytes
    start: int
    text: bytes
    runs: range
    spans: Spans


def _run_of_lines(pieces: list[_Piece], offsets: Ints, lines: Ints) -> Ints:
    """The run of each line, or -1 between runs. `offsets` and `lines` are where the pieces and lines start."""
    runs = np.fromiter(chain.from_iterable(piece.runs for piece in pieces), np.int64)
    spans = np.array([list(chain.from_iterable(side)) for side in zip(*(piece.spans for piece in pieces), strict=True)])
    edges = lines.searchsorted((spans + offsets.repeat([len(piece.runs) for piece in pieces])).T.ravel())
    owners = np.full(len(edges) + 1, -1)
    owners[1::2] = runs
    return owners.repeat(np.diff(edges, prepend=0, append=len(lines)))


class RowFile(NamedTuple):
    """The numbers of the runs in a file, and how its rows were read."""

    runs: range
    layout: Layout


@dataclass(frozen=True)
class Logged:
    """What the row files hold. The arrays have a row for each run, and a last one for a run that left no trace.

    `first` and `last` are the counts in a run's first and last row, or 0; `lowest` is its best precision.
    `damage` is each file's first unreadable row. The rows of the `suspect` files, as logged, give wrong hits.
    `rows` has the run, the count and the precision of each row that was kept.
    """

    files: dict[str, RowFile]
    hits: Ints
    first: Ints
    last: Ints
    lowest: Floats
    damage: dict[str, Problem]
    suspect: set[str]
    rows: tuple[Ints, Ints, Floats]


@dataclass
class Logs:
    """Reads row files and numbers their runs through.

    Rows are parsed many files at a time, and only those that reach a new target are kept, or else
    `every_improvement`.
    """

    every_improvement: bool = False
    _files: dict[str, RowFile] = field(default_factory=dict)
    _damage: dict[str, Problem] = field(default_factory=dict)
    _suspect: set[str] = field(default_factory=set)
    _runs: int = 0
    _unreadable: int = 0
    _batches: dict[Layout, list[_Piece]] = field(default_factory=lambda: defaultdict(list))
    _pending: int = 0
    _kept: list[tuple[Ints, Ints, Floats, Floats]] = field(default_factory=list)

    def add(self, name: str, data: bytes, layout: Layout) -> None:
        spans = run_spans(data, layout.heading)
        numbers = range(self._runs, self._runs + len(spans.starts))
        self._files[name] = RowFile(numbers, layout)
        self._runs = numbers.stop
        limits.RUNS.check(self._runs, "It")
        if len(data) <= BATCH_BYTES and {data[end - 1] for end in spans.ends if end} == {10}:
            self._queue(_Piece(name, data, 0, data, numbers, spans), layout)
            return
        for run, start, end in zip(numbers, *spans, strict=True):
            if start < end and data[end - 1] != 10:
                end = self._close_last_row(name, data, start, end, layout)
            while start < end:
                stop = end
                if end - start > BATCH_BYTES:
                    stop = data.find(b"\n", start + BATCH_BYTES, end) + 1 or end
                    limits.LINE.check(stop - start - BATCH_BYTES, f"A line of {name}")
                text = data[start:stop] + b"\n" * (data[stop - 1] != 10)
                self._queue(_Piece(name, data, start, text, range(run, run + 1), Spans([0], [len(text)])), layout)
                start = stop

    def _queue(self, piece: _Piece, layout: Layout) -> None:
        self._batches[layout].append(piece)
        self._pending += len(piece.text)
        if self._pending >= BATCH_BYTES:
            self._parse_pending()

    def _close_last_row(self, name: str, data: bytes, start: int, end: int, layout: Layout) -> int:
        """Where a run ends whose last row lacks its line end. A cut-off precision could pass for a hit."""
        row = data.rfind(b"\n", start, end) + 1 or start
        text = data[row:end].rstrip(b"\0")
        limits.LINE.check(len(text), f"A line of {name}")
        if layout.whole_row.match(text):
            return row + len(text)
        if text.strip():
            self._report(name, data, row, "a cut-off row was skipped")
        return row

    def _report(self, name: str, data: bytes, offset: int, reason: str) -> None:
        if name not in self._damage:
            self._damage[name] = Problem(name, data.count(b"\n", 0, offset) + 1, reason)

    def _parse_pending(self) -> None:
        for layout, pieces in self._batches.items():
            if pieces:
                self._parse(pieces, layout)
                pieces.clear()
        self._pending = 0

    def _parse(self, pieces: list[_Piece], layout: Layout) -> None:
        # The first row fixes the number of columns, whatever the data starts with.
        parts = [b"1" + b" 1" * max(layout.columns) + b"\n", *(piece.text for piece in pieces)]
        text = b"".join(parts)
        offsets = np.cumsum(list(map(len, parts[:-1])))
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 10) + 1
        starts, ends = ends[:-1], ends[1:]
        run = _run_of_lines(pieces, offsets, starts)

        def place_of(row: int) -> tuple[_Piece, int]:
            number = int(offsets.searchsorted(starts[row], "right")) - 1
            return pieces[number], int(pieces[number].start + starts[row] - offsets[number])

        longest = int((ends - starts).argmax())
        limits.LINE.check(int(ends[longest] - starts[longest]), f"A line of {place_of(longest)[0].name}")
        evaluations, values, readable = _regular_rows(text, layout)
        in_run = run >= 0
        for row in np.flatnonzero(in_run & ~readable).tolist():
            line = text[starts[row] : ends[row]]
            if irregular := _irregular_row(line, layout):
                evaluations[row], readable[row] = irregular[0], True
                for column, value in zip(values, irregular[1], strict=True):
                    column[row] = value
                continue
            self._unreadable += 1
            limits.UNREADABLE_ROWS.check(self._unreadable, "It")
            if not _COMMENT_OR_BLANK.match(line):
                piece, offset = place_of(row)
                self._report(piece.name, piece.data, offset, "unreadable rows were skipped, the first on this line")
        readable &= in_run
        run, evaluations, values = run[readable], evaluations[readable], [column[readable] for column in values]
        with np.errstate(invalid="ignore", over="ignore"):
            if layout.may_be_suspect:
                self._inspect({piece.name for piece in pieces}, run, evaluations, values)
            self._keep(run, evaluations, layout.precision(values))

    def _inspect(self, names: set[str], run: Ints, evaluations: Ints, values: list[Floats]) -> None:
        for name in names:
            numbers, layout = self._files[name]
            own = slice(*run.searchsorted((numbers.start, numbers.stop)))
            if layout.is_suspect(run[own], evaluations[own], [column[own] for column in values]):
                self._suspect.add(name)

    def _keep(self, run: Ints, evaluations: Ints, precision: Floats) -> None:
        """Keep each run's first and last row and its new hits, each with the lowest precision up to the next."""
        if not len(run):
            return
        precision[precision == -np.inf] = np.nan
        levels = best_levels(run, precision)
        keep = np.ones(len(run), bool)
        keep[1:-1] = (levels[1:-1] != levels[:-2]) | (run[1:-1] != run[2:])
        if self.every_improvement:
            keep |= improves(run, precision)
        rows = np.flatnonzero(keep)
        self._kept.append((run[rows], evaluations[rows], precision[rows], np.fmin.reduceat(precision, rows)))

    def finish(self) -> Logged:
        self._parse_pending()
        empty = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0), np.empty(0))
        columns = [np.concatenate(column) for column in zip(empty, *self._kept, strict=True)]
        if len(self._batches) > 1:  # Each layout was parsed apart.
            order = columns[0].argsort(kind="stable")
            columns = [column[order] for column in columns]
        run, evaluations, precision, lowest_so_far = columns
        count = self._runs + 1
        first, last, lowest = np.zeros(count, np.int64), np.zeros(count, np.int64), np.full(count, np.nan)
        starts = np.flatnonzero(np.diff(run, prepend=-1))
        first[run[starts]] = evaluations[starts]
        last[run[starts]] = evaluations[np.flatnonzero(np.diff(run, append=-1))]
        lowest[run[starts]] = np.fmin.reduceat(lowest_so_far, starts)
        hits = first_hits(run, evaluations, precision, count)
        return Logged(
            self._files, hits, first, last, lowest, self._damage, self._suspect, (run, evaluations, precision)
        )
