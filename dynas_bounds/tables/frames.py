"""What the tables share: a column has the same type wherever it stands."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from dynas_bounds.data.cell import Cell
from dynas_bounds.data.study import Study

_INTEGER_COLUMNS = {
    "algorithms",
    "cells",
    "dim",
    "function",
    "hit",
    "instance",
    "length",
    "run",
    "runs",
    "size",
    "solved",
    "successes",
    "successes_a1",
    "successes_a2",
    "successes_static",
    "switches",
    "with_runs",
    "year",
}
_TEXT_COLUMNS = {
    "a1",
    "a2",
    "algorithm",
    "flags",
    "functions",
    "method",
    "partner",
    "reason",
    "role",
    "sbs",
    "schedule",
    "status",
    "vbs_static",
}


def _type_of(column: str) -> pl.DataType:
    if column in _INTEGER_COLUMNS:
        return pl.Int64()
    if column in _TEXT_COLUMNS:
        return pl.String()
    if column == "clear":
        return pl.Boolean()
    if column in ("starters", "finishers", "members"):
        return pl.List(pl.String)
    if column == "splits":
        return pl.List(pl.Float64)
    return pl.Float64()


def frame(data: Sequence[Mapping[str, Any]] | Mapping[str, Any], columns: str) -> pl.DataFrame:
    """A table of the `columns`, whose names are separated by spaces.

    `data` is a list of rows, in which a missing value is null:

    >>> frame([{"dim": 5, "ert": 20}, {"dim": 10}], "dim ert").rows()
    [(5, 20.0), (10, None)]

    Or it gives whole columns, and a single value then fills its column:

    >>> frame({"dim": 5, "ert": [20, 30]}, "dim ert").rows()
    [(5, 20.0), (5, 30.0)]
    """
    names = columns.split()
    if isinstance(data, Mapping):
        values = {name: data[name] for name in names}
    else:
        values = {name: [row.get(name) for row in data] for name in names}
    return pl.DataFrame(values, schema={name: _type_of(name) for name in names})


def no_rows(columns: str) -> pl.DataFrame:
    """An empty table, so that a result keeps its columns where there is nothing to show."""
    return frame([], columns)


def solved_cells(study: Study) -> list[Cell]:
    """The cells in which at least one algorithm is admissible."""
    return [cell for cell in study.cells() if cell.admissible.any()]
