"""The rows of an ERT table, from Parquet or from CSV as people and spreadsheets save it."""

import csv
import re
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl
from isal import igzip

from dynas_bounds.archive import limits
from dynas_bounds.archive.members import GZIP_MAGIC, UNPACK_ERRORS
from dynas_bounds.archive.numbers import decimal_mark, to_numbers
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.files import decode_text
from dynas_bounds.data.names import unguard

REQUIRED = ("algorithm", "function", "dim", "target", "ert", "runs")
# ps is IOHanalyzer's share of successful runs.
COLUMNS = (*REQUIRED, "successes", "year", "ps", "suite")
_TEXT_COLUMNS = ("algorithm", "suite")
_SYNONYMS = {"dimension": "dim", "algid": "algorithm", "funcid": "function", "fid": "function"}
_HEADER_LINES = 50
# Two patterns, since a search for fixed letters is many times faster than one that ignores case.
_HEADER_WORDS = [re.compile(word + r"""["' ]*(?:[,;\t|].*|$)""", re.MULTILINE) for word in ("arget", "ARGET")]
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
    names = [_SYNONYMS.get(name, name) for name in names]
    if "ps" in names and "algorithm" not in names:  # IOHanalyzer's later releases call the algorithm ID.
        return ["algorithm" if name == "id" else name for name in names]
    return names


def _places(names: list[str], where: str = "It") -> dict[str, int]:
    if missing := [name for name in REQUIRED if name not in names]:
        raise DynasError(
            f"{where} lacks the column {', '.join(missing)}. An ERT table has a header with {', '.join(REQUIRED)}, "
            "and may have successes and year."
        )
    if twice := [name for name in COLUMNS if names.count(name) > 1]:
        raise DynasError(f"{where} has two columns named {twice[0]}.")
    return {name: names.index(name) for name in COLUMNS if name in names}


class _Header(NamedTuple):
    """A line read as a header: where it starts in the text, its separator and its names."""

    start: int
    separator: str
    names: list[str]

    def required_names(self) -> int:
        return len(set(self.names) & set(REQUIRED))


def _as_header(text: str, start: int) -> _Header:
    line = text[start : start + 10_000].partition("\n")[0]
    readings = [_Header(start, mark, _known(next(csv.reader([line], delimiter=mark), []))) for mark in ",;\t|"]
    return max(readings, key=_Header.required_names)


def _headers(text: str) -> list[_Header]:
    """The first header, and each later one that differs from the one before, as where tables were joined."""
    line_starts = [0, *(end.end() for end in islice(re.finditer("\n", text), _HEADER_LINES - 1))]
    headers = [max((_as_header(text, start) for start in line_starts), key=_Header.required_names)]
    for place in sorted(word.start() for words in _HEADER_WORDS for word in words.finditer(text, headers[0].start)):
        header = _as_header(text, text.rfind("\n", 0, place) + 1)
        if header.required_names() > len(REQUIRED) // 2 and header[1:] != headers[-1][1:]:
            headers.append(header)
            limits.TABLE_HEADERS.check(len(headers), "It")
    return headers


def _rows_under(header: _Header, text: str, number: int) -> pl.DataFrame:
    """The rows of a text that starts with a header, which has `number` lines before it."""
    _, separator, names = header
    if f'{separator} "' in text:
        # A space before an opening quote would hide it from the parser; those within quotes stay.
        text = re.sub(r' *("[^"]*")', r"\1", text)
    # A first line with one column more than the header shows rows that a stray separator has shifted.
    data = (separator * len(names) + "\n").encode() + text.encode()
    places = _places(names, f"The header on line {number + 1}" if number else "It") | {"surplus": len(names)}
    rows = pl.scan_csv(data, has_header=False, separator=separator, infer_schema=False, truncate_ragged_lines=True)
    columns = {name: pl.nth(place).str.strip_chars().replace("", None) for name, place in places.items()}
    table = rows.select(**columns).with_row_index("line", number).collect(engine="streaming")
    title, table = table["ert"][1], table[2:]
    shifted = table.filter(pl.col("surplus").is_not_null())
    if len(shifted):
        raise DynasError(
            f"Line {shifted['line'][0]} has more fields than the header. "
            f"Put quotes around names and numbers that hold '{separator}'."
        )
    comment = pl.col("algorithm").str.starts_with("#").fill_null(False) & pl.col("ert").is_null()
    return table.drop("surplus").filter(pl.col("ert").ne_missing(title) & ~comment)


def _text_rows(path: Path) -> tuple[pl.DataFrame, str]:
    _check_size(path)
    with _open(path) as file:
        text = decode_text(file.read())
    if "\r" in text:
        text = re.sub(r"\r+\n?", "\n", text)
    headers = _headers(text)
    ends = [header.start for header in headers[1:]] + [len(text)]
    tables, number, counted = [], 0, 0
    for header, end in zip(headers, ends, strict=True):
        number, counted = number + text.count("\n", counted, header.start), header.start
        tables.append(_rows_under(header, text[header.start : end], number))
    return pl.concat(tables, how="diagonal"), headers[0].separator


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
    """`line`, the algorithm, the suite, and each other column as floats. A cell that is no number is an error."""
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
    mark = decimal_mark(table, [name for name in ("target", "ert", "ps") if name in table.columns], separator)
    for name in [name for name in COLUMNS if name in table.columns and name not in _TEXT_COLUMNS]:
        text = table[name].str.strip_chars_start("fF") if name == "function" else table[name]
        numbers = to_numbers(text, mark)
        if len(wrong := table.filter(numbers.is_nan())):
            raise DynasError(f"Line {wrong['line'][0]}: the {name} '{wrong[name][0][:40]}' is no number.")
        table = table.with_columns(numbers.alias(name))
    absent = [name for name in COLUMNS if name not in table.columns]
    return table.with_columns(
        pl.lit(None, pl.String if name in _TEXT_COLUMNS else pl.Float64).alias(name) for name in absent
    )
