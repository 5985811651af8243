"""A table as an Excel workbook: numbers are numbers, and text is never a formula, a link or a date."""

import io
import math
from collections.abc import Iterable
from typing import Any

import polars as pl
import xlsxwriter  # type: ignore[import-untyped]

from dynas_bounds.data.errors import DynasError

MOST_ROWS = 1_048_575  # A sheet's rows, less the heading.
MOST_CHARACTERS = 32_767


def _whole_table(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Refuses what a sheet cannot hold as soon as that shows, and before the slow writing."""
    advice = "Choose less data, or write .csv or .parquet."
    pieces, rows = [], 0
    for frame in frames:
        rows += len(frame)
        if rows > MOST_ROWS:
            raise DynasError(f"The table has more than the {MOST_ROWS:,} rows that fit in .xlsx. {advice}")
        for column in frame.select(pl.col(pl.String)):
            if (column.str.len_chars() > MOST_CHARACTERS).any():
                raise DynasError(f"A cell has more than the {MOST_CHARACTERS:,} characters that fit in .xlsx. {advice}")
        pieces.append(frame)
    return pl.concat(pieces)


def _write_cell(sheet: Any, row: int, column: int, value: object) -> None:
    if value is None or value == "":
        return
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, int | float) and math.isfinite(value):
        sheet.write_number(row, column, value)
    else:
        sheet.write_string(row, column, str(value))  # Also infinity, for which a sheet has no number.


def to_xlsx(frames: Iterable[pl.DataFrame]) -> bytes:
    """One sheet, whose heading stays in view."""
    table, file = _whole_table(frames), io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, (name, dtype) in enumerate(table.schema.items()):
            sheet.set_column(column, column, max(len(name) + 2, 24 if dtype == pl.String else 12))
            sheet.write_string(0, column, name, bold)
        for row, values in enumerate(table.iter_rows(), 1):
            for column, value in enumerate(values):
                _write_cell(sheet, row, column, value)
    return file.getvalue()
