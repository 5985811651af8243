"""Tables as text, CSV, TSV, Excel, JSON, Parquet, LaTeX, Markdown and HTML. Names stay text in each of them."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl
lazy import pyarrow.parquet as pq
lazy from isal import igzip

from dynas_bounds.data.destinations import check_file
from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath, replacing
from dynas_bounds.data.names import FORMULA_START
lazy from dynas_bounds.tables.latex import KEYS, Column, blocks
lazy from dynas_bounds.tables.short_names import with_short_names
lazy from dynas_bounds.tables.workbook import to_xlsx

SUFFIXES = {
    ".txt": "text",
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "xlsx",
    ".json": "json",
    ".parquet": "parquet",
    ".tex": "latex",
    ".md": "markdown",
    ".html": "html",
}
BINARY_FORMATS = ("xlsx", "parquet")
MOST_LATEX_ROWS = 100_000

_MARKDOWN = {**{mark: "\\" + mark for mark in "\\`*_[]|~$"}, "&": "&amp;", "<": "&lt;", ">": "&gt;"}
_HTML = {mark: html.escape(mark) for mark in "&<>"}
_HTML_START = """<!doctype html>
<meta charset="utf-8">
<title>Table</title>
<style>
table { border-collapse: collapse; font-family: sans-serif; font-variant-numeric: tabular-nums }
th, td { padding: 0.2em 0.7em; border-bottom: 1px solid #ccc; text-align: left }
"""


def readable(number: float) -> str:
    """A number for people: four digits, or the whole number where that has more.

    >>> [readable(x) for x in (1.23456, 123456.7, 1e-8, 6.30957e-5, float("inf"))]
    ['1.235', '123457', '1e-8', '6.31e-5', 'inf']
    """
    text = f"{number:.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.4g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text) if "e" in text else text


def as_text(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return pl.Series(
            column.name,
            [", ".join(as_text(items)) if items is not None else "" for items in column],
            pl.String,
        )
    if not column.dtype.is_float():
        return column.cast(pl.String).fill_null("")
    distinct = column.drop_nulls().unique()
    words = pl.Series([readable(number) for number in distinct], dtype=pl.String)
    return column.replace_strict(distinct, words, default="", return_dtype=pl.String)


def _join_lists(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.List(pl.String), pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join("; "))


def to_csv(frame: pl.DataFrame, *, header: bool = True, separator: str = ",") -> str:
    """CSV in which no name can be taken for a spreadsheet formula."""
    guarded = pl.col(pl.String).str.replace(FORMULA_START, "'$1").replace("", None)
    return _join_lists(frame).with_columns(guarded).write_csv(include_header=header, separator=separator)


def _rows(cells: Iterable[pl.Series], separator: str, start: str = "", end: str = "") -> str:
    rows = pl.DataFrame(list(cells)).select(pl.concat_str(pl.all(), separator=separator)).to_series()
    return "".join(f"{start}{row.rstrip()}{end}\n" for row in rows.to_list())


def _text(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    widths: dict[str, int] = {}
    for frame in frames:
        cells, is_first = [], not widths
        for column in frame:
            heading = [column.name] if is_first else []
            text = pl.Series(column.name, heading, pl.String).append(as_text(column))
            width = widths[column.name] = max([widths.get(column.name, 0), *text.str.len_chars().top_k(1)])
            cells.append(text.str.pad_start(width) if column.dtype.is_numeric() else text.str.pad_end(width))
        yield _rows(cells, "  ")


def _csv(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    return (to_csv(frame, header=index == 0) for index, frame in enumerate(frames))


def _tsv(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    return (to_csv(frame, header=index == 0, separator="\t") for index, frame in enumerate(frames))


def _json(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    yield "["
    for index, frame in enumerate(frame for frame in frames if len(frame)):
        yield (",\n" if index else "\n") + frame.write_ndjson().rstrip().replace("\n", ",\n")
    yield "\n]\n"


def _escaped(frame: pl.DataFrame, escapes: dict[str, str]) -> Iterator[pl.Series]:
    for column in frame:
        text = as_text(column)
        if column.dtype.is_numeric():
            yield text
        else:
            yield text.str.replace_many(list(escapes), list(escapes.values()))


def _latex(frames: Iterator[pl.DataFrame], names: Mapping[str, str] | None) -> str:
    pieces, rows = [], 0
    for frame in frames:
        pieces.append(frame)
        rows += len(frame)
        if rows > MOST_LATEX_ROWS:
            raise DynasError(f"A LaTeX table has at most {MOST_LATEX_ROWS:,} rows. Choose less data, or write .csv.")
    table = with_short_names(pl.concat(pieces), names)
    columns = [Column(c.name, as_text(c).to_list(), c.dtype.is_numeric(), c.name in KEYS) for c in table]
    return "% Needs \\usepackage{booktabs,graphicx}.\n" + "\\par\\medskip\n".join(blocks(columns))


def _markdown(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    first = next(frames)
    yield f"| {' | '.join(first.columns)} |\n"
    yield f"| {' | '.join('--:' if dtype.is_numeric() else ':--' for dtype in first.dtypes)} |\n"
    for frame in chain([first], frames):
        yield _rows(_escaped(frame, _MARKDOWN), " | ", "| ", " |")


def _html(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    first = next(frames)
    yield _HTML_START
    for place, dtype in enumerate(first.dtypes, 1):
        if dtype.is_numeric():
            yield f"tr > :nth-child({place}) {{ text-align: right }}\n"
    heading = "".join(f"<th>{html.escape(name)}</th>" for name in first.columns)
    yield f"</style>\n<table>\n<thead><tr>{heading}</tr></thead>\n<tbody>\n"
    for frame in chain([first], frames):
        yield _rows(_escaped(frame, _HTML), "</td><td>", "<tr><td>", "</td></tr>")
    yield "</tbody>\n</table>\n"


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame]], Iterator[str]]] = {
    "text": _text,
    "csv": _csv,
    "tsv": _tsv,
    "json": _json,
    "markdown": _markdown,
    "html": _html,
}


def format_of(out: StrPath | None, format: str | None = None) -> str:
    """The format that is asked for, or else the one that the file's suffix names. No suffix means text.

    >>> format_of("t.XLSX"), format_of("t.csv.gz"), format_of("/dev/stdout"), format_of("t.dat", "tsv")
    ('xlsx', 'csv', 'text', 'tsv')
    """
    suffix = Path(Path(out or "").name.lower().removesuffix(".gz")).suffix
    named = SUFFIXES.get(suffix)
    if format is None:
        if suffix and named is None:
            raise UsageError(f"{suffix} names no format. Use one of {', '.join(SUFFIXES)}, or give --format.")
        return named or "text"
    if format not in SUFFIXES.values():
        raise UsageError(f"'{format}' is no format: {', '.join(SUFFIXES.values())}.")
    if named in BINARY_FORMATS and format != named:
        raise UsageError(f"No program could open {out} in the format {format}. Change the suffix or the format.")
    return format


def write_frames(
    table: pl.DataFrame | Iterable[pl.DataFrame], file: BinaryIO, format: str, names: Mapping[str, str] | None = None
) -> None:
    """Write a frame, or frames that continue each other. Only xlsx and LaTeX hold more than one at a time."""
    frames = iter([table] if isinstance(table, pl.DataFrame) else table)
    if format == "parquet":
        first = next(frames).to_arrow()
        with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
            for part in chain([first], (frame.to_arrow() for frame in frames)):
                writer.write_table(part)
    elif format == "xlsx":
        file.write(to_xlsx(_join_lists(frame) for frame in frames))
    elif format == "latex":
        file.write(_latex(frames, names).encode())
    else:
        file.writelines(text.encode() for text in _WRITERS[format](frames))


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    out: StrPath,
    *,
    format: str | None = None,
    names: Mapping[str, str] | None = None,
) -> None:
    """Save a table, but never into a store. Without a format, the suffix decides; a further `.gz` compresses.

    LaTeX has short names: `names`, as `short_names` gives them, or else ones that are unique within the table.
    """
    format = format_of(out, format)
    check_file(out)
    with replacing(out) as file:
        if Path(out).suffix.lower() == ".gz":
            with igzip.open(file, "wb") as packed:
                write_frames(table, packed, format, names)
        else:
            write_frames(table, file, format, names)
