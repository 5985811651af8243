"""`check` and `add`: from users' paths to algorithms in the store."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from functools import partial
from pathlib import Path
from typing import Any

lazy import polars as pl

from dynas_bounds.archive import limits
from dynas_bounds.archive.copies import without_copies
from dynas_bounds.archive.dataset import DataSet, read_data_sets
from dynas_bounds.archive.found import Found, Request
from dynas_bounds.archive.grouping import Experiments, parts
from dynas_bounds.archive.members import ARCHIVE_SUFFIXES, without_archive_suffix
from dynas_bounds.archive.optima import read_optima, with_optima
from dynas_bounds.archive.readers import readers_for
from dynas_bounds.archive.storing import keep
from dynas_bounds.data.entries import Algorithm
from dynas_bounds.data.errors import DynasError, UsageError, describe
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import Curves, Problem
from dynas_bounds.data.store import Store
from dynas_bounds.data.suite import is_coco, suite_name
from dynas_bounds.data.threads import cores, working_ahead
lazy from dynas_bounds.archive.ert_table import read_ert_table
lazy from dynas_bounds.archive.evaluations import read_evaluations
lazy from dynas_bounds.archive.table_file import TABLE_SUFFIXES, Table, as_polars, form_of
lazy from dynas_bounds.archive.table_forms import ERTS

type Source = StrPath | pl.DataFrame
FRAME = "data frame"


@dataclass(frozen=True)
class Ingested:
    """What became of one algorithm: added, extended, unchanged, replaced, moved, or (from `check`) readable."""

    name: str
    outcome: str
    cells: int
    runs: int | None
    folders: int
    problems: Sequence[Problem]
    suite: str

    @classmethod
    def of(cls, algorithm: Algorithm, outcome: str, suite: str) -> Ingested:
        data = algorithm.data.sorted_by_cell()
        runs = None if isinstance(data, Curves) else len(data)
        folders = algorithm.settings.get("folders", 1)
        return cls(algorithm.name, outcome, len(data.cell_starts()), runs, folders, algorithm.problems, suite)


@dataclass(frozen=True)
class Result:
    """What one path or catalogue entry gave: its algorithms, or why it failed."""

    origin: str
    algorithms: Sequence[Ingested] = ()
    error: str = ""


class IngestError(DynasError):
    """Some paths or entries failed. `results` tells of all, since the others were stored."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        failures = [f"{result.origin}: {result.error}" for result in results if result.error]
        heading = [f"{len(failures)} of {len(results)} failed:"] * (len(results) > 1)
        super().__init__("\n  ".join(heading + failures))


@dataclass
class Tally:
    """Collects results, passes each on as it comes, and raises at the end if any failed."""

    on_result: Callable[[Result], None] | None
    results: list[Result] = field(default_factory=list)

    def record(self, origin: str, work: Callable[[], Sequence[Ingested]]) -> None:
        try:
            result = Result(origin, work())
        except (DynasError, OSError) as error:
            result = Result(origin, error=describe(error))
        self.results.append(result)
        if self.on_result:
            self.on_result(result)

    def close(self) -> list[Result]:
        if any(result.error for result in self.results):
            raise IngestError(self.results)
        return self.results


def name_of(file_name: str) -> str:
    """An algorithm is named after its file or folder, less the suffix.

    >>> name_of("CMA-ES-v1.2.tar.gz"), name_of("budget=1.5e4")
    ('CMA-ES-v1.2', 'budget=1.5e4')
    """
    return clean_name(without_archive_suffix(file_name)) or "unnamed"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _algorithms(data: DataSet, name: str, experiments: Experiments) -> list[Found]:
    found = parts(data, experiments)
    limits.ALGORITHMS.check(len(found), "It")
    return [
        Found(
            name=part.label or name,
            data=part.data,
            problems=part.problems,
            settings={"folders": part.folders},
            suite=data.suite,
            legend=data.legend,
        )
        for part in found
    ]


def read_entry(path: Path, name: str, suite: str) -> Found:
    """An entry of the COCO archive. Identical folders in it are repetitions of a deterministic solver, and count."""
    (data,) = read_data_sets(path, Request(suite), published=True)
    return _algorithms(data, name, "merge")[0]


def _read_table(table: Table, origin: str, request: Request) -> list[Found]:
    return (read_ert_table if form_of(table) is ERTS else read_evaluations)(table, origin, request)


def _read_path(path: Path, experiments: Experiments, request: Request) -> list[Found]:
    file_name = Path(os.path.normpath(path.absolute())).name
    if not (path.is_dir() or path.is_file()):
        raise DynasError("There is no such file or folder.")
    if path.is_dir() or file_name.lower().endswith(ARCHIVE_SUFFIXES):
        sets = [without_copies(data) for data in read_data_sets(path, request)]
        found = [each for data in sets for each in _algorithms(data, name_of(file_name), experiments)]
        sha256 = sha256_of(path) if path.is_file() else ""
    elif file_name.lower().endswith(TABLE_SUFFIXES):
        with ThreadPoolExecutor(1) as pool:  # Hashing takes an eighth of a long table's time.
            hashing = pool.submit(sha256_of, path)
            found = _read_table(path, file_name, request)
        sha256 = hashing.result()
    else:
        raise DynasError(
            "It is no folder, archive (.zip, .tar, .tgz, .tbz2, .txz) or table (.csv, .csv.gz, .parquet). "
            "For COCO or IOHprofiler output, give its folder; save a spreadsheet as CSV."
        )
    return [with_fields(each, origin=clean_name(file_name), sha256=sha256) for each in found]


def read(
    source: Source, *, name: str | None = None, experiments: Experiments = None, request: Request | None = None
) -> list[Found]:
    """The algorithms in a folder, an archive, a table or a frame. Nothing is stored.

    `name` replaces the name of a single algorithm, and goes in front of the names of several.
    """
    request = request or Request()
    if isinstance(source, str | os.PathLike):
        found = _read_path(Path(source).expanduser(), experiments, request)
    else:
        found = [with_fields(each, origin=FRAME) for each in _read_table(source, FRAME, request)]
    if len({(each.suite, each.name) for each in found}) < len(found):
        raise DynasError("Two of its algorithms would get the same name. Add their folders one by one.")
    is_single = len({each.name for each in found}) == 1

    def named(own: str) -> str:
        return own if name is None else clean_name(name if is_single else f"{name}-{own}")

    return [with_fields(each, name=named(each.name)) for each in with_optima(found, request)]


def _sources(given: Any) -> list[Source]:
    """Paths and polars frames, from one or several paths or frames."""
    if isinstance(given, str | os.PathLike):
        return [os.fspath(given)]
    # A list is no frame, and reading its paths can start before polars is imported.
    if not isinstance(given, list) and (frame := as_polars(given)) is not None:
        return [frame]
    if not isinstance(given, Iterable) or isinstance(given, Mapping):
        raise UsageError(f"Give paths, or polars or pandas frames, not {type(given).__name__}.")
    return [source for each in given for source in _sources(each)]


def _origin(source: Source) -> str:
    return source if isinstance(source, str) else FRAME


def _request(suite: str | None, optima: Any, maximize: bool, home: StrPath | None = None) -> Request:
    known = {} if optima is None else read_optima(optima)
    return Request(None if suite is None else suite_name(suite), maximize, known, home)


def check(
    path: Any, *, experiments: Experiments = None, suite: str | None = None, optima: Any = None, maximize: bool = False
) -> list[Ingested]:
    """What `add` would find in a path or frame, with its problems. Raises where `add` would refuse it."""
    tally, request = Tally(None), _request(suite, optima, maximize)

    def readable(source: Source) -> list[Ingested]:
        found = read(source, experiments=experiments, request=request)
        return [Ingested.of(each, "readable", each.suite) for each in found]

    for source in _sources(path):
        tally.record(_origin(source), partial(readable, source))
    return [algorithm for result in tally.close() for algorithm in result.algorithms]


def _claims(found: Sequence[Found]) -> set[tuple[object, ...]]:
    """What these would overwrite: whole algorithms on COCO's suites, and cells elsewhere."""
    claims: set[tuple[object, ...]] = set()
    for each in found:
        names = each.legend.names if each.legend else {}
        cells = zip(each.data.function.tolist(), each.data.dim.tolist(), strict=True)
        own = [()] if is_coco(each.suite) else {(names.get(function), dim) for function, dim in cells}
        claims.update((each.suite.casefold(), each.name, cell) for cell in own)
    return claims


def add(
    paths: Any,
    *,
    home: StrPath | None = None,
    name: str | None = None,
    suite: str | None = None,
    optima: Any = None,
    maximize: bool = False,
    experiments: Experiments = None,
    replace: bool = False,
    on_result: Callable[[Result], None] | None = None,
) -> list[Result]:
    """Store the algorithms in some paths, or in polars or pandas frames.

    One bad path does not stop the rest: `IngestError` comes last. `suite` is for data that declares none. `optima`
    is a table's path, a frame, or a dict by problem. `experiments` is "merge" or "split", for a path that holds
    several. Only with `replace` does other data overwrite what is stored.
    """
    sources = _sources(paths)
    if name is not None and (len(sources) > 1 or not clean_name(name)):
        raise UsageError("--name takes a name that is not empty, and one path.")
    if experiments not in ("merge", "split", None):
        raise UsageError(f"experiments is 'merge' or 'split', not '{experiments}'.")
    request, tally = _request(suite, optima, maximize, Store(home).home), Tally(on_result)
    seen: set[tuple[object, ...]] = set()

    def store(reading: Future[list[Found]]) -> list[Ingested]:
        found = reading.result()
        claims = _claims(found)
        # Even --replace must not let one path overwrite another of the same command.
        kept = keep(found, home, overwrite=replace and seen.isdisjoint(claims))
        seen.update(claims)
        return [Ingested.of(each, outcome, each.suite) for each, outcome in kept]

    reader = partial(read, name=name, experiments=experiments, request=request)
    with readers_for(sum(isinstance(source, str) for source in sources)) as readers:
        tasks = (partial(reader, source) for source in sources)
        readings = working_ahead(readers.run, tasks, threads=cores(), most=6 * cores())
        for source, reading in zip(sources, readings, strict=True):
            tally.record(_origin(source), partial(store, reading))
    return tally.close()
