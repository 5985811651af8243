"""The command line: parse, call the library, print. Its imports of the library are lazy, so that help is quick."""

import atexit
import gc
import os
import sys
from contextlib import nullcontext
from typing import Annotated
lazy from importlib.metadata import version

import typer

from dynas_bounds.cli import analysis, data, live, report
from dynas_bounds.cli.options import Home
from dynas_bounds.cli.output import note, use_utf8
from dynas_bounds.data.errors import DynasError, UsageError, describe, missing_extra
from dynas_bounds.data.threads import tune_memory
lazy from dynas_bounds.archive.readers import FEWEST_DATA_SETS, readers_for

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
live_app = typer.Typer(no_args_is_help=True, help="Run real solvers, switches and the selector against the bounds.")

for command in (data.fetch, data.add, data.check, data.export, data.remove):
    app.command(rich_help_panel="Data")(command)
app.command("list", rich_help_panel="Data")(data.list_stored)
for result in (report.report, analysis.table, analysis.portfolio):
    app.command(rich_help_panel="Results")(result)
for experiment in (live.record, live.switch, live.select, live.compare, live.show):
    live_app.command()(experiment)
app.add_typer(live_app, name="live", rich_help_panel="Results")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"dynas-bounds {version('dynas-bounds')}")
        raise typer.Exit


@app.callback()
def _options(
    home: Home = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """How much could switching solvers during a run gain, and how much does a real switch deliver?"""
    if home is not None:
        os.environ["DYNAS_BOUNDS_HOME"] = str(home)


def main() -> None:
    # Our matrices are small, and the work is parallel above them: more threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    tune_memory()
    atexit.register(gc.freeze)
    use_utf8()
    arguments = sys.argv[1:]
    if arguments[:1] == ["fetch"] or (arguments[:1] == ["add"] and len(arguments) > FEWEST_DATA_SETS):
        os.environ.setdefault("POLARS_MAX_THREADS", "1")  # The data sets keep all cores busy.
    try:
        # The processes that read many paths start while this one parses and imports.
        with readers_for(len(arguments) - 1) if arguments[:1] == ["add"] else nullcontext():
            # Given no arguments, Typer on Windows would expand a pattern such as CMA* against the current folder.
            app(arguments, prog_name="dynas-bounds")
    except (DynasError, OSError) as error:
        note(f"Error: {describe(error)}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except ModuleNotFoundError as error:
        note(f"Error: {missing_extra(error)}")
        sys.exit(1)
