"""The rows of many files, parsed in one go, and the run that each belongs to."""

from itertools import chain
from operator import sub
from typing import NamedTuple

import numpy as np

from dynas_bounds.archive import limits
from dynas_bounds.archive.coco_rows import MARGIN, line_starts, usual_rows
from dynas_bounds.archive.layouts import COCO, Layout
from dynas_bounds.archive.rows import Spans, irregular_row, regular_rows
from dynas_bounds.data.runs import Ints

_LONGEST_LINE = limits.LINE.most * limits.LINE.unit


class Piece(NamedTuple):
    """Whole lines, from `start` in a file's `data`. `spans` are the places in `text` of the rows of the `runs`."""

    name: str
    data: bytes
    start: int
    text: bytes
    runs: range
    spans: Spans

    def is_plain(self, layout: Layout) -> bool:
        """Whether each run has its heading, and is too short to hold a line past the limit."""
        starts, ends = self.spans
        is_short = len(self.text) <= _LONGEST_LINE or max(map(sub, ends, [0, *ends], strict=False)) <= _LONGEST_LINE
        return is_short and starts[0] > 0 and self.text.startswith(layout.heading)


class Batch:
    """The rows of some pieces: one for each line of `text` but the first. Those that are `readable` have numbers.

    With `skip_repeats`, a line may be left out if it repeats the precision of the line before it in its run.
    """

    def __init__(self, pieces: list[Piece], layout: Layout, *, skip_repeats: bool) -> None:
        self.pieces, self.layout = pieces, layout
        self.runs = np.fromiter(chain.from_iterable(piece.runs for piece in pieces), np.int64)
        self.is_plain = all(piece.is_plain(layout) for piece in pieces)
        self.edges: Ints | None = None
        if layout == COCO:
            self._join(MARGIN + b"\n", MARGIN)
            if usual := usual_rows(self.text, skip_repeats=skip_repeats and self.is_plain):
                self.edges, self.evaluations, precisions, self.readable = usual
                self.values = [precisions]
                return
        # The first row fixes the number of columns, whatever the data starts with.
        self._join(b"1" + b" 1" * max(layout.columns) + b"\n", b"")
        self.evaluations, self.values, self.readable = regular_rows(self.text, layout)

    def _join(self, before: bytes, after: bytes) -> None:
        parts = [before, *(piece.text for piece in self.pieces), after]
        self.text, self.offsets = b"".join(parts), np.cumsum(list(map(len, parts[:-2])))

    def runs_by_headings(self) -> Ints | None:
        """The run of each readable row, if the headings are all that is unreadable. That spares a search for lines."""
        headings = np.flatnonzero(~self.readable)
        if len(headings) != len(self.runs) or not self.is_plain:
            return None
        return self.runs.repeat(np.diff(headings, append=len(self.readable)) - 1)

    def line_edges(self) -> Ints:
        """Where each row starts in the text, and where the last one ends."""
        edges = line_starts(self.text) if self.edges is None else self.edges
        row = int(np.diff(edges).argmax())
        limits.LINE.check(int(edges[row + 1] - edges[row]), f"A line of {self.place_of(int(edges[row]))[0].name}")
        return edges

    def runs_at(self, places: Ints) -> Ints:
        """The run at each of some places in the text, which are in order; -1 between runs."""
        sides = zip(*(piece.spans for piece in self.pieces), strict=True)
        spans = np.array([list(chain.from_iterable(side)) for side in sides])
        edges = places.searchsorted((spans + self.offsets.repeat([len(each.runs) for each in self.pieces])).T.ravel())
        owners = np.full(len(edges) + 1, -1)
        owners[1::2] = self.runs
        return owners.repeat(np.diff(edges, prepend=0, append=len(places)))

    def place_of(self, offset: int) -> tuple[Piece, int]:
        """The piece that holds a place in the text, and that place in the piece's file."""
        number = int(self.offsets.searchsorted(offset, "right")) - 1
        return self.pieces[number], int(self.pieces[number].start + offset - self.offsets[number])

    def mend(self, row: int, line: bytes) -> bool:
        """Read a row that lacks the usual form, if that can be done."""
        if irregular := irregular_row(line, self.layout):
            self.evaluations[row], self.readable[row] = irregular[0], True
            for column, value in zip(self.values, irregular[1], strict=True):
                column[row] = value
        return irregular is not None
