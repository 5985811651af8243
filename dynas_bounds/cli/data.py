"""The commands that fill, show and empty the store."""

import glob
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from dynas_bounds.cli.options import Format, Home, Out, SuiteName, UntilYear
from dynas_bounds.cli.output import check_out, emit, note, progress
from dynas_bounds.data.errors import UsageError
lazy from dynas_bounds.archive import export as exporting
lazy from dynas_bounds.archive import fetch as archive
lazy from dynas_bounds.archive import ingest
lazy from dynas_bounds.archive.fetch import FetchPlan
lazy from dynas_bounds.archive.ingest import Ingested, Result
lazy from dynas_bounds.data import inventory
lazy from dynas_bounds.data.files import user_path
lazy from dynas_bounds.data.store import Store
lazy from dynas_bounds.data.suite import suites_with_data
lazy from dynas_bounds.data.wording import count, file_size

SHOWN_PROBLEMS = 3

Merge = Annotated[bool, typer.Option("--merge", help="Pool all experiments in a path into one algorithm.")]
Split = Annotated[bool, typer.Option("--split", help="Make one algorithm of each experiment's folder.")]
AddedSuite = Annotated[
    str | None,
    typer.Option("--suite", metavar="NAME", help="For data that declares no suite; any name for your own problems."),
]
Optima = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Your problems' optima: a table with problem and optimum.")
]
Maximize = Annotated[bool, typer.Option("--maximize", help="Higher values are better.")]
Source = Annotated[
    Literal["archive", "own", "live", "starter", "dynas"] | None, typer.Option(help="Only from this source.")
]


def _experiments(merge: bool, split: bool) -> Literal["merge", "split"] | None:
    if merge and split:
        raise UsageError("Give --merge or --split, not both.")
    return "merge" if merge else "split" if split else None


def _expand(path: Path) -> list[Path]:
    """The paths that a wildcard means, since the shells of Windows leave that to the program."""
    if path.exists():
        return [path]
    pattern = str(user_path(path)).replace("[", "[[]")
    return [Path(match) for match in sorted(glob.glob(pattern))] or [path]  # noqa: PTH207


def _print_algorithm(algorithm: Ingested, *, all_problems: bool = False) -> None:
    runs = "ERTs" if algorithm.runs is None else count(algorithm.runs, "run")
    pooled = f", pooled from {algorithm.folders} folders" if algorithm.folders > 1 else ""
    suite = "" if algorithm.suite == "bbob" else f" of the suite {algorithm.suite}"
    print(
        f"{algorithm.outcome} {algorithm.name}: {runs} in {count(algorithm.cells, 'cell')}{suite}{pooled}",
        flush=True,
    )
    shown = algorithm.problems if all_problems else algorithm.problems[:SHOWN_PROBLEMS]
    for problem in shown:
        note(f"  warning: {problem}")
    if more := len(algorithm.problems) - len(shown):
        note(f"  and {more} more; `dynas-bounds table excluded` lists them")


def _print_result(result: Result) -> None:
    for algorithm in result.algorithms:
        _print_algorithm(algorithm)


def _print_plan(plan: FetchPlan) -> None:
    sizes = [item.size for item in plan.downloads]
    unknown = f" and {sizes.count(None)} of unknown size" if None in sizes else ""
    due = f"{count(len(sizes), 'data set')}, {file_size(sum(filter(None, sizes)))}{unknown}"
    words = {"stored": "already stored", "moved": "moved in the archive", "absent": "not in this folder"}
    rest = [f"{number} {words[status]}" for status, number in Counter(plan.items.values()).items() if status in words]
    note("; ".join([f"To fetch: {due}" if sizes else "Nothing to fetch", *rest]) + ".")


def fetch(
    patterns: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATTERN]...", help="Names or paths, such as BFGS or '2009/*'."),
    ] = None,
    suite: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="bbob (the default), bbob-noisy, bbob-largescale, bbob-mixint or bbob-boxed."
        ),
    ] = None,
    url: Annotated[str | None, typer.Option(help="The web address or local folder that holds the catalogue.")] = None,
    until_year: UntilYear = None,
    list_only: Annotated[bool, typer.Option("--list", help="Show the entries and download nothing.")] = False,
    timeout: Annotated[float, typer.Option(help="Seconds of silence before a retry; at most 3600.")] = 30,
    home: Home = None,
) -> None:
    """Download a suite of the COCO archive into the store: all (3 GB of bbob), or what the patterns match."""
    if list_only:
        entries = archive.list_catalogue(
            patterns or (), suite=suite, url=url, until_year=until_year, home=home, timeout=timeout
        )
        emit(entries, None, None)
        return
    with progress("Fetching") as update:
        archive.fetch(
            patterns or (),
            suite=suite,
            url=url,
            until_year=until_year,
            home=home,
            timeout=timeout,
            on_plan=_print_plan,
            on_progress=update,
            on_result=_print_result,
        )


def add(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Folders, .tgz, .tar.gz, .zip, or tables.")],
    name: Annotated[str | None, typer.Option(help="The algorithm's name. Default: that of the path.")] = None,
    suite: AddedSuite = None,
    optima: Optima = None,
    maximize: Maximize = False,
    merge: Merge = False,
    split: Split = False,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite other data of the same name.")] = False,
    home: Home = None,
) -> None:
    """Store your own results: COCO or IOHprofiler output, or a table of evaluations or of ERTs."""
    experiments = _experiments(merge, split)
    paths = [match for path in paths for match in _expand(path)]
    ingest.add(
        paths,
        home=home,
        name=name,
        suite=suite,
        optima=optima,
        maximize=maximize,
        experiments=experiments,
        replace=replace,
        on_result=_print_result,
    )


def check(
    path: Annotated[Path, typer.Argument(help="A folder, an archive or a table.")],
    suite: AddedSuite = None,
    optima: Optima = None,
    maximize: Maximize = False,
    merge: Merge = False,
    split: Split = False,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Read a path as add would, list every problem, and store nothing."""
    experiments = _experiments(merge, split)
    for match in _expand(path):
        for algorithm in ingest.check(match, experiments=experiments, suite=suite, optima=optima, maximize=maximize):
            _print_algorithm(algorithm, all_problems=True)


def export(
    name: Annotated[str, typer.Argument(help="An algorithm with runs.")],
    format: Annotated[Literal["coco", "ioh"], typer.Option(case_sensitive=False, help="Whose files to write.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder.")],
    suite: SuiteName = None,
    source: Source = None,
    home: Home = None,
) -> None:
    """Write an algorithm's runs as COCO or IOHprofiler output."""
    done = exporting.export(name, out, format=format, suite=suite, source=source, home=home)
    print(f"exported {done.name} ({done.source}): {count(done.runs, 'run')} to {done.folder}")
    if done.left_out:
        note(f"Left out {count(done.left_out, 'run')} of no evaluations, which changes no ERT.")


def list_stored(
    suite: Annotated[str | None, typer.Option(metavar="NAME", help="Only this suite. Default: all.")] = None,
    source: Source = None,
    format: Format = None,
    out: Out = None,
    home: Home = None,
) -> None:
    """Show the stored algorithms."""
    check_out(out, format, home=home)
    table = inventory.list_algorithms(home, suite=suite, source=source)
    if table.is_empty() and (held := Store(home).suites()):
        note(f"Nothing matches.{suites_with_data(held)}")
    elif table.is_empty():
        note("The store is empty. Fill it with `dynas-bounds fetch` or `dynas-bounds add`.")
    emit(table.drop("sha256") if format in (None, "text") and out is None else table, format, out)


def remove(
    names: Annotated[
        list[str], typer.Argument(metavar="NAME...", help="Names, patterns with * and ?, or ids from `live show`.")
    ],
    suite: SuiteName = None,
    source: Annotated[Literal["archive", "own", "live"] | None, typer.Option(help="Only from this source.")] = None,
    home: Home = None,
) -> None:
    """Delete algorithms or live experiments from the store."""
    for name in inventory.remove(names, home=home, suite=suite, source=source):
        print(f"removed {name}")
