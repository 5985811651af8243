"""Tables as text, CSV, JSON, Parquet, LaTeX and Markdown. Names stay text in each of them."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath, replacing
from dynas_bounds.data.names import FORMULA_START

SUFFIXES = {
    ".txt": "text",
    ".csv": "csv",
    ".json": "json",
    ".parquet": "parquet",
    ".tex": "latex",
    ".md": "markdown",
}

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # After a row's \\ they would be its arguments.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "→": r"$\rightarrow$",
    "±": r"$\pm$",
    **{letter: rf"$\{word}$" for letter, word in {"μ": "mu", "λ": "lambda", "σ": "sigma"}.items()},
}
_MARKDOWN = {**{mark: "\\" + mark for mark in "\\`*_[]|~$"}, "&": "&amp;", "<": "&lt;", ">": "&gt;"}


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


def to_csv(frame: pl.DataFrame, *, header: bool = True) -> str:
    """CSV in which no name can be taken for a spreadsheet formula."""
    frame = frame.with_columns(pl.col(pl.List(pl.String), pl.List(pl.Float64)).cast(pl.List(pl.String)).list.join("; "))
    guarded = pl.col(pl.String).str.replace(FORMULA_START, "'$1").replace("", None)
    return frame.with_columns(guarded).write_csv(include_header=header)


def _rows(cells: Iterable[pl.Series], separator: str, start: str = "", end: str = "") -> str:
    rows = pl.DataFrame(list(cells)).select(pl.concat_str(pl.all(), separator=separator)).to_series()
    return "".join(f"{start}{row.rstrip()}{end}\n" for row in rows.to_list())


def _text(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    widths: dict[str, int] = {}
    for frame in frames:
        cells, first = [], not widths
        for column in frame:
            text = pl.Series(column.name, [column.name] * first, pl.String).append(as_text(column))
            width = widths[column.name] = max([widths.get(column.name, 0), *text.str.len_chars().top_k(1)])
            cells.append(text.str.pad_start(width) if column.dtype.is_numeric() else text.str.pad_end(width))
        yield _rows(cells, "  ")


def _csv(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    return (to_csv(frame, header=index == 0) for index, frame in enumerate(frames))


def _json(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    yield "["
    for index, frame in enumerate(frame for frame in frames if len(frame)):
        yield (",\n" if index else "\n") + frame.write_ndjson().rstrip().replace("\n", ",\n")
    yield "\n]\n"


def _escaped(frame: pl.DataFrame, escapes: dict[str, str], infinity: str) -> Iterator[pl.Series]:
    for column in frame:
        text = as_text(column)
        if column.dtype.is_numeric():
            yield text.replace("inf", infinity)
        else:
            yield text.str.replace_many(list(escapes), list(escapes.values()))


def _latex(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    first = next(frames)
    alignment = "".join("r" if dtype.is_numeric() else "l" for dtype in first.dtypes)
    heading = " & ".join(name.translate(str.maketrans(_LATEX)) for name in first.columns)
    yield f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{heading} \\\\\n\\hline\n"
    for frame in chain([first], frames):
        yield _rows(_escaped(frame, _LATEX, r"$\infty$"), " & ", end=r" \\")
    yield "\\hline\n\\end{tabular}\n"


def _markdown(frames: Iterator[pl.DataFrame]) -> Iterator[str]:
    first = next(frames)
    yield f"| {' | '.join(first.columns)} |\n"
    yield f"| {' | '.join('--:' if dtype.is_numeric() else ':--' for dtype in first.dtypes)} |\n"
    for frame in chain([first], frames):
        yield _rows(_escaped(frame, _MARKDOWN, "inf"), " | ", "| ", " |")


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame]], Iterator[str]]] = {
    "text": _text,
    "csv": _csv,
    "json": _json,
    "latex": _latex,
    "markdown": _markdown,
}


def write_frames(table: pl.DataFrame | Iterable[pl.DataFrame], file: BinaryIO, format: str) -> None:
    """Write a frame, or one or more frames that continue each other, holding one at a time."""
    frames = iter([table] if isinstance(table, pl.DataFrame) else table)
    if format == "parquet":
        import pyarrow.parquet as pq

        first = next(frames).to_arrow()
        with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
            for part in chain([first], (frame.to_arrow() for frame in frames)):
                writer.write_table(part)
    elif format in _WRITERS:
        file.writelines(text.encode() for text in _WRITERS[format](frames))
    else:
        raise UsageError(f"'{format}' is no format: {', '.join(SUFFIXES.values())}.")


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], out: StrPath, *, format: str | None = None) -> None:
    """Save a table. Without a format, the file's suffix decides; a further `.gz` compresses."""
    name = Path(out).name.lower()
    format = format or SUFFIXES.get(Path(name.removesuffix(".gz")).suffix, "text")
    with replacing(out) as file:
        if name.endswith(".gz"):
            from isal import igzip

            with igzip.open(file, "wb") as packed:
                write_frames(table, packed, format)
        else:
            write_frames(table, file, format)
