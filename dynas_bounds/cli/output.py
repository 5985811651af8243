"""Results go to standard output; progress and notes go to standard error."""

import io
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

lazy import polars as pl
lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from dynas_bounds.data.errors import UsageError
lazy from dynas_bounds.data.destinations import check_file
lazy from dynas_bounds.data.store import Store
lazy from dynas_bounds.tables.formats import BINARY_FORMATS, format_of, write_frames, write_table

SECONDS_BETWEEN_LOG_LINES = 10


def use_utf8() -> None:
    """Any name can then be printed, whatever code page the system gives a file or a pipe."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def check_out(
    out: Path | None, format: str | None = None, *, reads: Iterable[Path | None] = (), home: Path | None = None
) -> None:
    """Call this before any work: it refuses an `--out` and `--format` that `emit` could not or must not write.

    `reads` are the files that the command reads, with None for one that was not given.
    """
    format = format_of(out, format)
    if out is not None:
        check_file(out, reads=reads, store=Store(home).home)
    elif format in BINARY_FORMATS and sys.stdout.isatty():
        raise UsageError(f"The format {format} is not for the terminal. Save it to a file.")


def emit(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    format: str | None,
    out: Path | None,
    names: Mapping[str, str] | None = None,
) -> None:
    """`names` are the short names for LaTeX."""
    if out is not None:
        write_table(table, out, format=format, names=names)
        note(f"Wrote {out}")
    else:
        sys.stdout.flush()
        write_frames(table, sys.stdout.buffer, format or "text", names)
        sys.stdout.buffer.flush()


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float], None]]:
    """Yields `update(done, total)`: a bar on a terminal, and a line now and then in a log."""
    if sys.stderr.isatty():
        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task(escape(description), total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    last = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal last
        if time.monotonic() - last >= SECONDS_BETWEEN_LOG_LINES and total:
            last = time.monotonic()
            note(f"{description}: {done / total:.0%}")

    yield log
