"""What the tables share: a column has the same type wherever it stands."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from dynas_bounds.data.cell import Cell
from dynas_bounds.data.study import Study

_INTEGERS = """function dim algorithms instance run hit length runs successes year switches size solved
    with_runs cells successes_static successes_a1 successes_a2"""
_TEXT = "algorithm vbs_static a1 a2 sbs flags status reason functions schedule method role partner"
_TYPES: dict[str, pl.DataType] = {
    **dict.fromkeys(_INTEGERS.split(), pl.Int64()),
    **dict.fromkeys(_TEXT.split(), pl.String()),
    **dict.fromkeys(["starters", "finishers", "members"], pl.List(pl.String)),
    "splits": pl.List(pl.Float64),
}


def frame(data: Sequence[Mapping[str, Any]] | Mapping[str, Any], columns: str) -> pl.DataFrame:
    """A frame from rows, or from columns and constants. A column that `_TYPES` lacks holds floats."""
    schema = {name: _TYPES.get(name, pl.Float64()) for name in columns.split()}
    if isinstance(data, Mapping):
        return pl.DataFrame({name: data[name] for name in schema}, schema=schema)
    return pl.DataFrame({name: [row.get(name) for row in data] for name in schema}, schema=schema)


def no_rows(columns: str) -> pl.DataFrame:
    return frame([], columns)


def solved_cells(study: Study) -> list[Cell]:
    return [cell for cell in study.cells() if cell.admissible.any()]
