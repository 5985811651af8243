"""What the tables share: a column has the same type wherever it stands."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from dynas_bounds.data.cell import Cell
from dynas_bounds.data.study import Study
from dynas_bounds.data.suite import Suite

Row = dict[str, Any]

VBS_STATIC, VBS_DYN = "VBS_static", "VBS_dyn"

_INTEGER_COLUMNS = {
    "algorithms",
    "budget",
    "cells",
    "dim",
    "evaluations",
    "function",
    "hit",
    "instance",
    "length",
    "longest",
    "run",
    "runs",
    "size",
    "solved",
    "stopped",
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
    "against",
    "algorithm",
    "flags",
    "functions",
    "group",
    "method",
    "partner",
    "ranked_by",
    "reason",
    "role",
    "sbs",
    "schedule",
    "status",
    "vbs_static",
    "verdict",
}


def _type_of(column: str) -> pl.DataType:
    if column in _INTEGER_COLUMNS:
        return pl.Int64()
    if column in _TEXT_COLUMNS:
        return pl.String()
    if column in ("clear", "virtual"):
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


def with_problems(table: pl.DataFrame, suite: Suite) -> pl.DataFrame:
    """Where problems go by names, the table with each function's name in a last column, `problem`."""
    if suite.is_coco:
        return table
    labels = {function: suite.label(function) for function in table["function"].drop_nulls().unique()}
    return table.with_columns(problem=pl.col("function").replace_strict(labels, default=None, return_dtype=pl.String))


def expected_functions(study: Study, dim: int) -> list[int]:
    """The functions on which an algorithm should have data. A user's problem need not exist in every dimension."""
    if not study.suite.is_coco:
        return [cell.function for cell in study.in_dims([dim]).cells()]
    return list(study.functions)


def solved_cells(study: Study) -> list[Cell]:
    """The cells in which at least one algorithm is admissible."""
    return [cell for cell in study.cells() if cell.admissible.any()]
