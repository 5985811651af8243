"""The rows of a table, from CSV, from Parquet, or from a frame in memory."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
lazy import pandas as pd  # type: ignore[import-untyped]
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from dynas_bounds.archive import limits
from dynas_bounds.archive.members import UNPACK_ERRORS
from dynas_bounds.archive.numbers import DecimalMark, to_numbers
from dynas_bounds.archive.table_forms import ERTS, EVALUATIONS, Form
from dynas_bounds.archive.table_text import headers_by_form, text_pieces
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.names import clean_name, unguard

TABLE_SUFFIXES = (".csv.gz", ".tsv.gz", ".txt.gz", ".csv", ".tsv", ".txt", ".parquet")

Table = Path | pl.DataFrame

_ROWS_A_PIECE = 2**17
_READ_ERRORS: tuple[type[Exception], ...] = (*UNPACK_ERRORS, csv.Error, pl.exceptions.PolarsError)


def is_text(table: Table) -> bool:
    return isinstance(table, Path) and table.suffix.lower() != ".parquet"


def as_polars(frame: object) -> pl.DataFrame | None:
    """A polars or pandas frame as the first; None for anything else. A named index counts as columns."""
    if isinstance(frame, pl.LazyFrame):
        return frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame
    if not hasattr(frame, "to_parquet"):  # Spares everyone else the import of pandas.
        return None

    whole = pd.DataFrame(frame)
    whole = whole.reset_index([name for name in whole.index.names if name is not None and name not in whole.columns])
    mixed = whole.select_dtypes(exclude="number").columns
    with _reading(pl.DataFrame()):
        return pl.from_pandas(whole.astype(dict.fromkeys(mixed, "string")))


@contextmanager
def _reading(table: Table) -> Iterator[None]:
    try:
        yield
    except PermissionError, FileNotFoundError, DynasError:
        raise
    except _READ_ERRORS as error:
        cause = str(error).strip().partition("\n")[0][:200]
        hint = " Is it cut off, or is a quote left open?" if is_text(table) else ""
        raise DynasError(f"It cannot be read as a table ({cause}).{hint}") from error


def _column_names(table: Table) -> list[str]:
    if isinstance(table, pl.DataFrame):
        return table.columns

    return list(pq.read_schema(table).names)


def form_of(table: Table) -> Form:
    """Whether it holds ERTs or evaluations: the kind of which it lacks the fewest columns."""
    with _reading(table):
        if isinstance(table, Path) and is_text(table):
            headers = headers_by_form(table)
        else:
            headers = [(form, form.known(_column_names(table))) for form in (ERTS, EVALUATIONS)]
    form, names = min(headers, key=lambda pair: len(pair[0].required) - pair[0].required_among(pair[1]))
    if form.required_among(names) <= len(form.required) // 2:
        raise DynasError(f"It lacks the columns of a known table. {ERTS.describe()} {EVALUATIONS.describe()}")
    return form


def _parquet_frames(path: Path, form: Form) -> Iterator[pl.DataFrame]:
    with pq.ParquetFile(path) as file:
        form.check_size(file.metadata.num_rows, 0)
        stored = file.schema_arrow
        places = form.places(form.known(stored.names))
        is_number = {
            name: pa.types.is_floating(stored[i].type) or pa.types.is_integer(stored[i].type)
            for name, i in places.items()
        }
        # A schema of our own and a full validation, since polars panics on text that is no UTF-8.
        schema = pa.schema(
            [(name, pa.float64() if is_number[name] and name not in form.text else pa.string()) for name in places]
        )
        batches, size = [], 0
        # Small batches, since a few bytes of a file may stand for a long text in every row.
        for batch in file.iter_batches(2048, columns=[stored.names[place] for place in places.values()]):
            form.check_size(0, size := size + batch.nbytes)
            batches.append(pa.record_batch(batch.columns, names=list(places)))
            if len(batches) * 2048 >= _ROWS_A_PIECE:
                yield _checked(pa.Table.from_batches(batches).cast(schema))
                batches = []
        yield _checked(pa.Table.from_batches(batches).cast(schema) if batches else schema.empty_table())


def _checked(table: Any) -> pl.DataFrame:
    table.validate(full=True)
    return pl.DataFrame(table)


def _frames_in_memory(frame: pl.DataFrame, form: Form) -> Iterator[pl.DataFrame]:
    form.check_size(len(frame), 0)
    columns = {
        name: pl.nth(place).cast(
            pl.Float64 if frame.dtypes[place].is_numeric() and name not in form.text else pl.String
        )
        for name, place in form.places(form.known(frame.columns)).items()
    }
    for start in range(0, len(frame) or 1, _ROWS_A_PIECE):
        yield frame.slice(start, _ROWS_A_PIECE).select(**columns)


def _pieces(table: Table, form: Form, mark: DecimalMark) -> Iterator[pl.DataFrame]:
    if isinstance(table, Path) and is_text(table):
        yield from text_pieces(table, form, mark)
        return
    mark.separator, rows = ",", 0
    for frame in _parquet_frames(table, form) if isinstance(table, Path) else _frames_in_memory(table, form):
        yield frame.with_row_index("line", rows + 1)
        rows += len(frame)


def _with_numbers(piece: pl.DataFrame, form: Form, mark: str) -> pl.DataFrame:
    for name in form.columns:
        if name not in piece.columns:
            piece = piece.with_columns(pl.lit(None, pl.String if name in form.text else pl.Float64).alias(name))
        elif name not in form.text and piece[name].dtype == pl.String:
            numbers = to_numbers(piece[name].str.strip_chars_start("fF") if name == "function" else piece[name], mark)
            if len(wrong := piece.filter(numbers.is_nan())):
                raise DynasError(f"Line {wrong['line'][0]}: the {name} '{wrong[name][0][:40]}' is no number.")
            piece = piece.with_columns(numbers.alias(name))
    return piece


def read_pieces(table: Table, form: Form) -> Iterator[tuple[pl.DataFrame, list[str]]]:
    """Some rows at a time, with the names of the columns that their header has.

    Each piece has `line` and all the form's columns, as text or floats. A cell that is no number is an error.
    """
    mark, waiting = DecimalMark(), []
    with _reading(table):
        for piece in _pieces(table, form, mark):
            if piece[form.key].has_nulls():
                piece = piece.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
            mark.learn(piece, [name for name in form.decimals if piece.schema.get(name) == pl.String])
            waiting.append(piece)
            if not mark.is_in_doubt:
                yield from ((_with_numbers(each, form, mark.symbol), each.columns) for each in waiting)
                waiting.clear()
    mark.refuse_doubt()


def read_rows(table: Table, form: Form) -> pl.DataFrame:
    """The whole table, with null for NaN and names in their clean spelling."""
    pieces, algorithms = [], set[str]()
    for piece, _ in read_pieces(table, form):
        if "algorithm" in form.text:
            algorithms.update(piece["algorithm"].drop_nulls().unique())
            limits.ALGORITHMS.check(len(algorithms), "It")
        # An empty column takes no memory until it is joined with others.
        filled = [piece[name] for name in form.columns if piece[name].count()]
        pieces.append(pl.DataFrame([piece["line"], *(_tidied(table, column) for column in filled)]))
    return _with_numbers(pl.concat(pieces, how="diagonal"), form, ".").select("line", *form.columns)


def _tidied(table: Table, column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column.fill_nan(None)
    names = column.drop_nulls().unique()
    return column.replace_strict(names, pl.Series([name_in(table, name) for name in names], dtype=pl.String))


def name_in(table: Table, cell: str | None) -> str | None:
    """The name in a cell; None for an empty one."""
    name = clean_name(cell or "")
    return (unguard(name) if is_text(table) else name) or None


def require(table: pl.DataFrame, column: str, holds: pl.Expr, rule: str) -> None:
    """Refuse the first row for which a rule does not hold."""
    wrong = table.filter(~holds.fill_null(False))
    if len(wrong):
        line, value = wrong.sort("line").select("line", column).row(0)
        found = "is empty" if value is None else f"is {value:g}" if isinstance(value, float) else f"is '{value}'"
        subject = "number of successes" if column == "successes" else column
        raise DynasError(f"Line {line}: the {subject} {found}, but {rule}.")


def whole(name: str, low: float, high: float | pl.Expr) -> pl.Expr:
    return pl.col(name).is_between(low, high) & (pl.col(name) == pl.col(name).floor())
