"""The option that overrides short names, for `report --export` and for tables in LaTeX."""

from pathlib import Path
from typing import Annotated

import typer

from dynas_bounds.data.errors import UsageError
lazy from dynas_bounds.data.study import Study
lazy from dynas_bounds.tables.formats import format_of
lazy from dynas_bounds.tables.short_names import short_names

Names = Annotated[
    Path | None,
    typer.Option("--names", metavar="FILE", help="Your short names for LaTeX: a table of algorithm and short."),
]


def latex_names(study: Study, file: Path | None, format: str | None, out: Path | None) -> dict[str, str] | None:
    """The short names that `emit` takes, or None for a format that keeps the full ones."""
    if format_of(out, format) == "latex":
        return short_names(study, file)
    if file is not None:
        raise UsageError("--names is for --format latex. The other formats keep the full names.")
    return None
