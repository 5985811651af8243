"""The rows of an ERT table, from Parquet or from CSV as people and spreadsheets save it."""

import csv
import re
from pathlib import Path
from typing import BinaryIO

import polars as pl
from isal import igzip

from dynas_bounds.archive import limits
from dynas_bounds.archive.members import GZIP_MAGIC, UNPACK_ERRORS
from dynas_bounds.archive.numbers import decimal_mark, to_numbers
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.files import decode_text
from dynas_bounds.data.names import unguard

REQUIRED = ("algorithm", "function", "dim", "target", "ert", "runs")
COLUMNS = (*REQUIRED, "successes", "year")
_SYNONYMS = {"dimension": "dim", "algid": "algorithm", "funcid": "function", "fid": "function"}
_HEADER_LINES = 50
_READ_ERRORS: tuple[type[Exception], ...] = (*UNPACK_ERRORS, csv.Error, pl.exceptions.PolarsError)


def _open(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        packed = file.read(2) == GZIP_MAGIC
    return igzip.open(path) if packed else path.open("rb")


def _check_size(path: Path) -> None:
    """Measure the table in pieces, so that one past a limit is refused before it fills the memory."""
    size = lines = open_line = 0
    with _open(path) as file:
        while piece := file.read(limits.MIB // 2):
            size, lines = size + len(piece), lines + max(piece.count(b"\n"), piece.count(b"\r"))
            line_end = max(piece.rfind(b"\n"), piece.rfind(b"\r"))
            open_line = open_line + len(piece) if line_end < 0 else len(piece) - line_end
            limits.TABLE_BYTES.check(size, "It")
            limits.TABLE_ROWS.check(lines - 1, "It")
            limits.LINE.check(open_line, f"Line {lines + 1}")


def _known(cells: list[str]) -> list[str]:
    names = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    return [_SYNONYMS.get(name, name) for name in names]


def _places(names: list[str]) -> dict[str, int]:
    if missing := [name for name in REQUIRED if name not in names]:
        raise DynasError(
            f"It lacks the column {', '.join(missing)}. An ERT table has a header with {', '.join(REQUIRED)}, "
            "and may have successes and year."
        )
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise DynasError(f"It has two columns named {twice[0]}.")
    return {name: names.index(name) for name in COLUMNS if name in names}


def _from_header_on(path: Path) -> tuple[bytes, int, str, list[str]]:
    """The text from the header on, as UTF-8, with the number of lines before it, its separator and its names."""
    _check_size(path)
    with _open(path) as file:
        text = decode_text(file.read())
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    first_lines = [line[:10_000] for line in text[: limits.MIB].split("\n", _HEADER_LINES)[:_HEADER_LINES]]
    headers = [
        (number, separator, _known(next(csv.reader([line], delimiter=separator), [])))
        for number, line in enumerate(first_lines)
        for separator in ",;\t|"
    ]
    number, separator, names = max(headers, key=lambda header: len(set(header[2]) & set(REQUIRED)))
    text = text.split("\n", number)[-1]
    if f'{separator} "' in text:
        # A space before an opening quote would hide it from the parser; those within quotes stay.
        text = re.sub(r' *("[^"]*")', r"\1", text)
    # A first line with one column more than the header shows rows that a stray separator has shifted.
    return (separator * len(names) + "\n").encode() + text.encode(), number, separator, names


def _text_rows(path: Path) -> tuple[pl.DataFrame, str]:
    data, number, separator, names = _from_header_on(path)
    places = _places(names) | {"surplus": len(names)}
    rows = pl.scan_csv(data, has_header=False, separator=separator, infer_schema=False, truncate_ragged_lines=True)
    columns = {name: pl.nth(place).str.strip_chars().replace("", None) for name, place in places.items()}
    table = rows.select(**columns).with_row_index("line", number).collect(engine="streaming")
    header, table = table["ert"][1], table[2:]
    shifted = table.filter(pl.col("surplus").is_not_null())
    if len(shifted):
        raise DynasError(
            f"Line {shifted['line'][0]} has more fields than the header. "
            f"Put quotes around names and numbers that hold '{separator}'."
        )
    comment = pl.col("algorithm").str.starts_with("#").fill_null(False) & pl.col("ert").is_null()
    return table.drop("surplus").filter(pl.col("ert").ne_missing(header) & ~comment), separator


def _parquet_rows(path: Path) -> pl.DataFrame:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        limits.TABLE_ROWS.check(file.metadata.num_rows, "It")
        names = file.schema_arrow.names
        places = _places(_known(names))
        # A schema of our own and a full validation, since polars panics on text that is no UTF-8.
        schema = pa.schema([(name, pa.string()) for name in places])
        parts, size = [pl.DataFrame(schema.empty_table())], 0
        for batch in file.iter_batches(2048, columns=[names[place] for place in places.values()]):
            limits.TABLE_BYTES.check(size := size + batch.nbytes, "It")
            text = pa.record_batch([column.cast(pa.string()) for column in batch.columns], schema=schema)
            text.validate(full=True)
            parts.append(pl.DataFrame(text))
    return pl.concat(parts).with_row_index("line", 1)


def read_rows(path: Path) -> pl.DataFrame:
    """`line`, the algorithm, and each other column as floats. A cell that is no number is an error."""
    is_parquet = path.suffix.lower() == ".parquet"
    try:
        table, separator = (_parquet_rows(path), ",") if is_parquet else _text_rows(path)
    except PermissionError:
        raise
    except _READ_ERRORS as error:
        cause = str(error).strip().partition("\n")[0][:200]
        hint = "" if is_parquet else " Is it cut off, or is a quote left open?"
        raise DynasError(f"It cannot be read as a table ({cause}).{hint}") from error
    table = table.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    if not is_parquet:
        names = table["algorithm"].drop_nulls().unique()
        table = table.with_columns(pl.col("algorithm").replace(names, [unguard(name) for name in names]))
    mark = decimal_mark(table, ["target", "ert"], separator)
    for name in [name for name in COLUMNS[1:] if name in table.columns]:
        text = table[name].str.strip_chars_start("fF") if name == "function" else table[name]
        numbers = to_numbers(text, mark)
        if len(wrong := table.filter(numbers.is_nan())):
            raise DynasError(f"Line {wrong['line'][0]}: the {name} '{wrong[name][0][:40]}' is no number.")
        table = table.with_columns(numbers.alias(name))
    return table.with_columns(pl.lit(None, pl.Float64).alias(name) for name in COLUMNS if name not in table.columns)
