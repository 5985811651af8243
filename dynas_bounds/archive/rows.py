"""The text of COCO's and IOHprofiler's row files: where runs start, and the numbers in their rows."""

import re
from typing import NamedTuple

import numpy as np
lazy import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.layouts import Layout
from dynas_bounds.data.runs import Bools, Floats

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


def irregular_row(line: bytes, layout: Layout) -> tuple[int, list[float]] | None:
    fields = line.removeprefix(b"\xef\xbb\xbf").split()
    try:
        count = 1 if fields[0] == b"0" else as_count(fields[0])  # Some loggers count from zero.
        return (count, [_as_value(fields[column]) for column in layout.columns]) if count else None
    except IndexError, ValueError:
        return None


def regular_rows(text: bytes, layout: Layout) -> tuple[Floats, list[Floats], Bools]:
    """Evaluations and the layout's columns of each row but the first, and whether it has the loggers' usual form."""
    schema = {"0": pl.Int64} | {
        str(column): pl.Float64 if column in layout.columns else pl.Float32  # Which is parsed faster.
        for column in range(1, max(layout.columns) + 1)
    }
    table = pl.read_csv(
        text,
        has_header=False,
        separator=" ",
        quote_char=None,
        schema=schema,
        truncate_ragged_lines=True,
        ignore_errors=True,
        encoding="utf8-lossy",
    )
    columns = table.to_numpy(writable=True).T[:, 1:]  # What polars could not read is NaN.
    evaluations = columns[0]
    regular = (evaluations > 0) & (evaluations <= limits.MAX_EVALUATIONS)
    # An empty second field means doubled spaces, which shift the columns.
    for column in {1, *layout.columns}:
        regular &= ~np.isnan(columns[column])
    return evaluations, [columns[column] for column in layout.columns], regular
