"""The row files of COCO and IOHprofiler: where runs start, their hits, and their last evaluation."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.data.runs import Bools, Floats, Ints, Problem, best_levels, first_hits

BATCH_BYTES = 8 * limits.MIB


class Layout(NamedTuple):
    """What starts a run's heading, where the precision stands, and how a whole last value looks."""

    heading: bytes
    column: int
    whole_row: re.Pattern[bytes]


COCO = Layout(b"%", 2, re.compile(rb"\s*(\S+\s+){3}"))
IOH = Layout(b"evaluations", 1, re.compile(rb"\s*\S+\s+(\S+\s|\S+\.\d{10})"))

_COMMENT_OR_BLANK = re.compile(rb"[\s\0]*(%|$)")
_STARTS_WITH_ROW = re.compile(rb"(\xef\xbb\xbf)?\s*\d")


def run_spans(data: bytes, heading: bytes) -> list[tuple[int, int]]:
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
    return list(zip(starts, [*ends, size], strict=False))


def last_evaluations(data: bytes) -> list[int]:
    """The count in each run's last whole row of a `.tdat` file; 0 for a run without one."""
    counts = []
    for start, end in run_spans(data, COCO.heading):
        count = 0
        for _ in range(8):  # Steps back over a cut-off row and blank lines.
            row = data.rfind(b"\n", start, end - 1) + 1 or start
            fields = data[row : min(end, row + 48)].split(None, 1)
            if len(fields) == 2 and (count := as_count(fields[0])):
                break
            end = row
        counts.append(count)
    return counts


def as_count(text: bytes | str) -> int:
    """A number of evaluations, also in the form 1e+06; 0 where it is none."""
    try:
        count = float(text)
    except ValueError:
        return 0
    return int(count) if 0 <= count <= limits.MAX_EVALUATIONS else 0


class _Piece(NamedTuple):
    """Whole rows of one run, with their place in a file."""

    run: int
    name: str
    data: bytes
    start: int
    end: int


@dataclass
class Logs:
    """The `.dat` files of one data set. Their runs are numbered through; `files` gives each file's range.

    Rows are parsed many files at a time, and only those that reach a new target are kept.
    """

    layout: Layout
    files: dict[str, range] = field(default_factory=dict)
    problems: dict[str, Problem] = field(default_factory=dict)
    _runs: int = 0
    _unreadable: int = 0
    _pieces: list[_Piece] = field(default_factory=list)
    _pending: int = 0
    _kept: list[tuple[Ints, Ints, Floats]] = field(default_factory=list)

    def add(self, name: str, data: bytes) -> None:
        spans = run_spans(data, self.layout.heading)
        self.files[name] = numbers = range(self._runs, self._runs + len(spans))
        self._runs = numbers.stop
        limits.RUNS.check(self._runs, "It")
        for run, (start, end) in zip(numbers, spans, strict=True):
            if start < end and data[end - 1] != 10:
                end = self._close_last_row(name, data, start, end)
            while start < end:
                stop = end
                if end - start > BATCH_BYTES:
                    stop = data.find(b"\n", start + BATCH_BYTES, end) + 1 or end
                    limits.LINE.check(stop - start - BATCH_BYTES, f"A line of {name}")
                self._pieces.append(_Piece(run, name, data, start, stop))
                self._pending += stop - start
                start = stop
                if self._pending >= BATCH_BYTES:
                    self._parse()

    def _close_last_row(self, name: str, data: bytes, start: int, end: int) -> int:
        """Where a run ends whose last row lacks its line end. A cut-off precision could pass for a hit."""
        row = data.rfind(b"\n", start, end) + 1 or start
        text = data[row:end].rstrip(b"\0")
        limits.LINE.check(len(text), f"A line of {name}")
        if self.layout.whole_row.match(text):
            return row + len(text)
        if text.strip():
            self._report(name, data, row, "a cut-off row was skipped")
        return row

    def _report(self, name: str, data: bytes, offset: int, reason: str) -> None:
        if name not in self.problems:
            self.problems[name] = Problem(name, data.count(b"\n", 0, offset) + 1, reason)

    def _parse(self) -> None:
        pieces, self._pieces, self._pending = self._pieces, [], 0
        if not pieces:
            return
        # The first row fixes the number of columns, whatever the data starts with.
        parts: list[bytes | memoryview] = [b"1 1 1\n"]
        for _, _, data, start, end in pieces:
            parts.append(memoryview(data)[start:end] if data[end - 1] == 10 else data[start:end] + b"\n")
        text = b"".join(parts)
        offsets = np.cumsum([len(part) for part in parts])
        ends = np.flatnonzero(np.frombuffer(text, np.uint8) == 10) + 1
        starts, ends = ends[:-1], ends[1:]
        piece = np.arange(len(pieces)).repeat(np.diff(np.searchsorted(starts, offsets)))
        longest = (ends - starts).argmax()
        limits.LINE.check(int(ends[longest] - starts[longest]), f"A line of {pieces[piece[longest]].name}")
        evaluations, precision, readable = self._columns(text)
        for row in np.flatnonzero(~readable).tolist():
            line = text[starts[row] : ends[row]]
            if values := self._irregular_row(line):
                (evaluations[row], precision[row]), readable[row] = values, True
                continue
            self._unreadable += 1
            limits.UNREADABLE_ROWS.check(self._unreadable, "It")
            if not _COMMENT_OR_BLANK.match(line):
                _, name, data, start, _ = pieces[piece[row]]
                offset = start + starts[row] - offsets[piece[row]]
                self._report(name, data, offset, "unreadable rows were skipped, the first on this line")
        run = np.array([each.run for each in pieces])[piece]
        self._keep(run[readable], evaluations[readable], precision[readable])

    def _columns(self, text: bytes) -> tuple[Ints, Floats, Bools]:
        """Evaluations and precision of each row, and whether it was in the loggers' usual form."""
        table = pl.read_csv(
            text,
            has_header=False,
            separator=" ",
            quote_char=None,
            schema={"first": pl.Int64, "second": pl.Float64, "third": pl.Float64},
            truncate_ragged_lines=True,
            ignore_errors=True,
            encoding="utf8-lossy",
        )[1:]
        counts, second, precision = table[:, 0], table[:, 1], table[:, self.layout.column]
        evaluations = counts.fill_null(0).to_numpy(writable=True)
        # An empty second field means doubled spaces, which shift the columns.
        present = (second.is_not_null() & precision.is_not_null()).to_numpy()
        readable = present & (evaluations > 0) & (evaluations <= limits.MAX_EVALUATIONS)
        return evaluations, precision.to_numpy(writable=True), readable

    def _irregular_row(self, line: bytes) -> tuple[int, float] | None:
        fields = line.removeprefix(b"\xef\xbb\xbf").split(None, 3)
        try:
            count = 1 if fields[0] == b"0" else as_count(fields[0])  # Some loggers count from zero.
            value = fields[self.layout.column]
            not_finite = b".#" in value or b"nan(" in value  # As Windows spells them: 1.#INF, -nan(ind).
            return (count, np.nan if not_finite else float(value)) if count else None
        except (IndexError, ValueError):
            return None

    def _keep(self, run: Ints, evaluations: Ints, precision: Floats) -> None:
        precision[precision == -np.inf] = np.nan
        keep = (np.diff(best_levels(run, precision), prepend=-1) != 0) | (np.diff(run, append=-1) != 0)
        self._kept.append((run[keep], evaluations[keep], precision[keep]))

    def finish(self) -> tuple[Ints, Ints]:
        """Each run's hits, and the count in its last row (0 for a run without rows)."""
        self._parse()
        empty = (np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))
        run, evaluations, precision = (np.concatenate(column) for column in zip(empty, *self._kept, strict=True))
        last = np.zeros(self._runs, np.int64)
        last_of_run = np.diff(run, append=-1) != 0
        last[run[last_of_run]] = evaluations[last_of_run]
        return first_hits(run, evaluations, precision, self._runs), last
