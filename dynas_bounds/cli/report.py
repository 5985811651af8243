"""The command that writes the report."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any
lazy import webbrowser

import typer

from dynas_bounds.cli.filters import Filters, with_filters
from dynas_bounds.cli.names import Names
from dynas_bounds.cli.output import check_out, note, progress
from dynas_bounds.cli.tuning import Most, Samples, Seed, Splits, SwitchCost
from dynas_bounds.data.errors import UsageError
lazy from dynas_bounds.data.store import Store
lazy from dynas_bounds.reports.page import report_path, write_report
lazy from dynas_bounds.reports.paper.export import export_report
lazy from dynas_bounds.reports.paper.folder import check_folder


@with_filters
def report(
    filters: Filters,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: reports/dynas-bounds.html.")] = None,
    open_page: Annotated[bool, typer.Option("--open", help="Open it in the browser.")] = False,
    export: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write figures, LaTeX tables and BibTeX for a paper instead.")
    ] = None,
    names: Names = None,
    detail: Annotated[
        str | None, typer.Option(metavar="IDS", help="The functions that get figures of their own in --export.")
    ] = None,
    paper_only: Annotated[
        bool, typer.Option("--paper-only", help="Show only what the bounds paper has, and the ranking.")
    ] = False,
    most: Most = 3,
    switch_cost: SwitchCost = 0,
    splits: Splits = 100,
    samples: Samples = 400,
    seed: Seed = 0,
) -> None:
    """Write the report: one HTML file that works offline. --dim picks the dimensions shown in detail."""
    if export is None and (names or detail):
        raise UsageError("--names and --detail are for --export.")
    page = report_path(out) if export is None or out or open_page else None
    if page is not None:
        check_out(page, "html", reads=[filters.portfolio, names], home=filters.home)
    if export is not None:
        check_folder(export, store=Store(filters.home).home)
    study = filters.load(for_report=True)
    options: dict[str, Any] = {
        "command": shlex.join(["dynas-bounds", *sys.argv[1:]]),
        "paper_only": paper_only,
        "most": most,
        "switch_cost": switch_cost,
        "splits": splits,
        "samples": samples,
        "seed": seed,
    }
    if export is not None:
        with progress("Drawing") as update:
            exported = export_report(study, export, names=names, detail=detail, progress=update, **options)
        for text in exported.notes:
            note(text)
        print(exported.main)
    if page is not None:
        print(write_report(study, page, **options))
        if open_page:
            webbrowser.open(page.resolve().as_uri())
