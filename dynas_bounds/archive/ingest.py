"""`check` and `add`: from users' paths to algorithms in the store."""

import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from dataclasses import replace as with_fields
from pathlib import Path

from dynas_bounds.archive import limits
from dynas_bounds.archive.copies import without_copies
from dynas_bounds.archive.dataset import DataSet, read_data_set
from dynas_bounds.archive.ert_table import TABLE_SUFFIXES, read_ert_table
from dynas_bounds.archive.grouping import Experiments, parts
from dynas_bounds.archive.members import ARCHIVE_SUFFIXES, without_archive_suffix
from dynas_bounds.data.errors import DynasError, UsageError, describe
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.names import clean_name
from dynas_bounds.data.runs import Problem, Runs
from dynas_bounds.data.store import Algorithm, Store
from dynas_bounds.data.threads import THREADS


@dataclass(frozen=True)
class Ingested:
    """What became of one algorithm: added, unchanged, replaced, moved, or (from `check`) readable."""

    name: str
    outcome: str
    cells: int
    runs: int | None
    folders: int
    problems: Sequence[Problem]

    @classmethod
    def of(cls, algorithm: Algorithm, outcome: str) -> "Ingested":
        data = algorithm.data.sorted_by_cell()
        runs = len(data) if isinstance(data, Runs) else None
        folders = algorithm.settings.get("folders", 1)
        return cls(algorithm.name, outcome, len(data.cell_starts()), runs, folders, algorithm.problems)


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


def _algorithms(data: DataSet, name: str, experiments: Experiments) -> list[Algorithm]:
    found = parts(data, experiments)
    limits.ALGORITHMS.check(len(found), "It")
    return [
        Algorithm(
            name=part.label or name,
            source="own",
            data=part.data,
            problems=part.problems,
            settings={"folders": part.folders},
        )
        for part in found
    ]


def read_runs(path: Path, name: str, experiments: Experiments) -> list[Algorithm]:
    """An entry of the COCO archive. Identical folders in it are repetitions of a deterministic solver, and count."""
    return _algorithms(read_data_set(path, published=True), name, experiments)


def read(path: StrPath, *, name: str | None = None, experiments: Experiments = None) -> list[Algorithm]:
    """The algorithms in a folder, an archive or an ERT table. Nothing is stored.

    `name` replaces the name of a single algorithm, and goes in front of the names of several.
    """
    path = Path(path).expanduser()
    file_name = Path(os.path.normpath(path.absolute())).name
    if not (path.is_dir() or path.is_file()):
        raise DynasError("There is no such file or folder.")
    if path.is_dir() or file_name.lower().endswith(ARCHIVE_SUFFIXES):
        algorithms = _algorithms(without_copies(read_data_set(path)), name_of(file_name), experiments)
    elif file_name.lower().endswith(TABLE_SUFFIXES):
        algorithms = read_ert_table(path)
    else:
        raise DynasError(
            "It is no folder, archive (.zip, .tar, .tgz, .tbz2, .txz) or ERT table (.csv, .csv.gz, .parquet). "
            "For COCO or IOHprofiler output, give its folder; save a spreadsheet as CSV."
        )
    if len({algorithm.name for algorithm in algorithms}) < len(algorithms):
        raise DynasError("Two of its algorithms would get the same name. Add their folders one by one.")
    sha256 = sha256_of(path) if path.is_file() else ""

    def named(own: str) -> str:
        return own if name is None else clean_name(name if len(algorithms) == 1 else f"{name}-{own}")

    return [with_fields(a, name=named(a.name), origin=clean_name(file_name), sha256=sha256) for a in algorithms]


def check(path: StrPath, *, experiments: Experiments = None) -> list[Ingested]:
    """What `add` would find in a path, with its problems. Raises where `add` would refuse it."""
    tally = Tally(None)
    tally.record(str(path), lambda: [Ingested.of(a, "readable") for a in read(path, experiments=experiments)])
    return list(tally.close()[0].algorithms)


def _read_ahead(
    paths: Sequence[StrPath], reader: Callable[[StrPath], list[Algorithm]]
) -> Iterator[tuple[StrPath, Future[list[Algorithm]]]]:
    """In order, and only a few ahead, so that memory does not grow with the number of paths."""
    pool = ThreadPoolExecutor(THREADS)
    ahead: deque[tuple[StrPath, Future[list[Algorithm]]]] = deque()
    try:
        for path in paths:
            ahead.append((path, pool.submit(reader, path)))
            if len(ahead) > 4 * THREADS:
                yield ahead.popleft()
        yield from ahead
    finally:
        pool.shutdown(cancel_futures=True)


def add(
    paths: StrPath | Iterable[StrPath],
    *,
    home: StrPath | None = None,
    name: str | None = None,
    experiments: Experiments = None,
    replace: bool = False,
    on_result: Callable[[Result], None] | None = None,
) -> list[Result]:
    """Store the algorithms in some paths. One bad path does not stop the rest: `IngestError` comes last.

    `experiments` is "merge" or "split", for a path that holds several. Only with `replace` does other data
    overwrite a stored algorithm.
    """
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if name is not None and (len(paths) > 1 or not clean_name(name)):
        raise UsageError("--name takes a name that is not empty, and one path.")
    if experiments not in ("merge", "split", None):
        raise UsageError(f"experiments is 'merge' or 'split', not '{experiments}'.")
    store, tally = Store(home), Tally(on_result)
    seen: set[str] = set()

    def keep(reading: Future[list[Algorithm]]) -> list[Ingested]:
        algorithms = reading.result()
        names = {algorithm.name for algorithm in algorithms}
        # Even --replace must not let one path overwrite another of the same command.
        outcomes = store.put_all(algorithms, replace=replace and seen.isdisjoint(names))
        seen.update(names)
        return [Ingested.of(*pair) for pair in zip(algorithms, outcomes, strict=True)]

    for path, reading in _read_ahead(paths, lambda path: read(path, name=name, experiments=experiments)):
        tally.record(str(path), lambda: keep(reading))  # noqa: B023
    return tally.close()
