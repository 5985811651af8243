"""The store: a folder a suite, and one Parquet file an algorithm. docs/store.md gives the format."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

lazy import platformdirs
lazy import polars as pl
lazy from filelock import FileLock

from dynas_bounds.data import sealed
from dynas_bounds.data.entries import Algorithm as Algorithm
from dynas_bounds.data.entries import Entry as Entry
from dynas_bounds.data.entries import Verified, entries_of, experiment_id, same_data, timed_path, write_algorithm
from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.files import StrPath, write_atomically
from dynas_bounds.data.own_problems import OwnProblems
from dynas_bounds.data.sealed import DamagedFileError, check_format, read_verified
from dynas_bounds.data.sealed import read_frame as read_frame
from dynas_bounds.data.sealed import write_frame as write_frame
from dynas_bounds.data.suite import BBOB, SUITES, Suite, suite_name
from dynas_bounds.data.timed import TimedRuns, write_timed
from dynas_bounds.data.validation import check_belongs

STARTER_HOME = Path(__file__).parents[1] / "starter"
DYNAS_HOME = Path(__file__).parents[1] / "recorded"
"""The runs of `dynas` that ship with the package, and the results of `live compare`."""

Outcome = Literal["added", "unchanged", "replaced"]

_PROBLEMS_FILE = "problems.parquet"
_OPTIMA_COLUMNS = {"problem": str, "dim": int, "instance": int, "optimum": float}
_ALGORITHM_FILES = ("algorithms/[!.]*.parquet", "solvers/[!.]*.parquet")
_RESULT_FILES = "live/results/*.parquet"


class NameTakenError(DynasError):
    """Storing would overwrite other data."""


def refuse_overwriting(algorithms: Sequence[Algorithm], outcomes: Sequence[str]) -> None:
    clashes = [algorithm.name for algorithm, outcome in zip(algorithms, outcomes, strict=True) if outcome == "replaced"]
    if clashes:
        raise NameTakenError(
            f"The store already holds other data under the name {', '.join(clashes[:5])}"
            f"{', …' if len(clashes) > 5 else ''}. Choose another --name, or overwrite with --replace."
        )


class ResultFile(NamedTuple):
    """One table of a live experiment, in one dimension. The table's name starts with the kind of experiment."""

    path: Path
    table: str

    @property
    def kind(self) -> str:
        return self.table.partition("-")[0]

    def experiment(self) -> str:
        return experiment_id(self.kind, read_verified(self.path)[1]["settings"])


def _file_stem(name: str) -> str:
    """The hash keeps apart names that differ only in case or punctuation, on every file system."""
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', name)[:60]}-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _holds_data(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in (*_ALGORITHM_FILES, _RESULT_FILES))


class Store:
    """One suite's data in `home`: by default `DYNAS_BOUNDS_HOME`, or else the user's data folder."""

    def __init__(self, home: StrPath | None = None, suite: str = BBOB.name) -> None:
        default = os.environ.get("DYNAS_BOUNDS_HOME") or platformdirs.user_data_dir("dynas-bounds", False)
        self.home = Path(home or default).expanduser()
        if self.home.is_file():
            raise DynasError(f"The store must be a folder, but {self.home} is a file.")
        self._marker = self.home / "FORMAT"
        self._format()
        self.suite_name = suite_name(suite)
        self.folder = self._folder_of(self.suite_name)

    @classmethod
    def choosing(cls, home: StrPath | None, suite: str | None) -> Store:
        """The store of that suite; without one, of bbob or of the only suite that has data."""
        if suite is not None:
            return cls(home, suite)
        store = cls(home)
        held = store.suites()
        return cls(home, held[0]) if len(held) == 1 else store

    def _format(self) -> int | None:
        if not self._marker.exists():
            return None
        version = self._marker.read_bytes().strip()
        if not version.isdigit():
            raise DamagedFileError(self._marker)
        check_format(int(version), self._marker)
        return int(version)

    def _folder_of(self, suite: str) -> Path:
        """bbob is where format 1 has it, so that no file of that format ever needs to be moved or rewritten."""
        if suite == BBOB.name:
            return self.home
        return self.home / "suites" / (suite if suite in SUITES else _file_stem(suite.casefold()))

    def suites(self) -> list[str]:
        """The names of all the suites that have data in `home`."""
        fixed = [name for name in SUITES if _holds_data(self._folder_of(name))]
        own = []
        for folder in self.home.glob("suites/*"):
            if folder.name not in SUITES and _holds_data(folder):
                try:
                    own.append(read_verified(folder / _PROBLEMS_FILE)[1]["suite"])
                except FileNotFoundError, DamagedFileError:
                    own.append(folder.name.rpartition("-")[0])  # Reading that suite tells of the damage.
        return fixed + sorted(own)

    def other_suites(self) -> list[str]:
        return [name for name in self.suites() if self._folder_of(name) != self.folder]

    def _read_problems(self) -> tuple[str, OwnProblems]:
        path = self.folder / _PROBLEMS_FILE
        if not path.exists() and not _holds_data(self.folder):
            return self.suite_name, OwnProblems()
        try:
            optima, meta = read_frame(path)
        except FileNotFoundError, DamagedFileError:
            raise DynasError(
                f"The stored file {path}, which names the suite's problems, is damaged or missing. Restore it, or "
                "delete its folder and add the suite's data again."
            ) from None
        by_place = {(name, dim, instance): optimum for name, dim, instance, optimum in optima.iter_rows()}
        return meta["suite"], OwnProblems(meta["ids"], frozenset(meta["maximised"]), by_place)

    def problems(self) -> OwnProblems:
        """The problems of a user's suite."""
        return OwnProblems() if self.suite_name in SUITES else self._read_problems()[1]

    def suite(self) -> Suite:
        if self.suite_name in SUITES:
            return SUITES[self.suite_name]
        name, problems = self._read_problems()
        return problems.suite(name)

    def joined_problems(self, new: OwnProblems, *, replace: bool = False) -> OwnProblems:
        """What `declare` would store. Optima that a stored run passes are refused."""
        stored = self.problems()
        problems = stored.joined(new, overwrite=replace)
        if problems.optima != stored.optima:
            for entry in self.each_entry(damaged=[]):
                if entry.has_values:
                    problems.check(f"the stored {entry.name}", entry.progress())
        return problems

    def declare(self, new: OwnProblems, *, replace: bool = False) -> OwnProblems:
        """Add problems to a user's suite, and return all that it has. Their ids are those to store data under."""
        with self.writing():
            problems = self.joined_problems(new, replace=replace)
            rows = [(*place, optimum) for place, optimum in problems.optima.items()]
            meta = {"suite": self.suite().name, "ids": dict(problems.ids), "maximised": sorted(problems.maximised)}
            write_frame(self.folder / _PROBLEMS_FILE, pl.DataFrame(rows, _OPTIMA_COLUMNS, orient="row"), meta)
        return problems

    def path_of(self, name: str, source: str = "own") -> Path:
        """Live records have a folder of their own, so a solver may share a name with a user's data."""
        return (
            self.folder / ("algorithms" if source in ("archive", "own") else "solvers") / f"{_file_stem(name)}.parquet"
        )

    def result_path(self, table: str, dim: int, settings: Mapping[str, Any]) -> Path:
        tag = experiment_id(table, settings).rpartition("-")[2]
        return self.folder / "live" / "results" / f"{table}-{dim}d-{tag}.parquet"

    def result_files(self) -> list[ResultFile]:
        paths = sorted(self.folder.glob(_RESULT_FILES))
        matches = ((path, re.match(r"([a-z-]+)-\d+d", path.name)) for path in paths)
        return [ResultFile(path, match[1]) for path, match in matches if match]

    def _files(self, damaged: list[Path] | None) -> Iterator[Verified]:
        for path in [path for pattern in _ALGORITHM_FILES for path in self.folder.glob(pattern)]:
            try:
                yield Verified(path, *read_verified(path))
            except FileNotFoundError:
                continue  # Another command has just removed it.
            except DamagedFileError:
                if damaged is None:
                    raise
                damaged.append(path)

    def each_entry(self, *, damaged: list[Path] | None = None) -> Iterator[Entry]:
        """Every stored algorithm. A damaged file is an error, unless `damaged` collects it."""
        return entries_of(self._files(damaged))

    def names(self) -> list[str]:
        return sorted(file.meta["name"] for file in self._files(None))

    def entries(self) -> list[Entry]:
        return sorted(self.each_entry(), key=lambda entry: entry.name)

    def get(self, name: str, source: str = "own") -> Algorithm | None:
        """The algorithm of that name, if it is stored and undamaged."""
        path = self.path_of(name, source)
        try:
            (entry,) = entries_of(iter([Verified(path, *read_verified(path))]))
            return entry.load()
        except FileNotFoundError, DamagedFileError:
            return None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Hold the writers' lock, so that what was read within stays true until it has been written back."""
        self.home.mkdir(parents=True, exist_ok=True)
        # One lock object serves all the suites of a home, so that a thread that holds it may take it again.
        with FileLock(self.home.resolve() / "write.lock", is_singleton=True):
            if self._format() != sealed.FORMAT:
                write_atomically(self._marker, b"%d\n" % sealed.FORMAT)
            yield

    def put(self, algorithm: Algorithm, *, replace: bool = False) -> Outcome:
        return self.put_all([algorithm], replace=replace)[0]

    def put_all(self, algorithms: Sequence[Algorithm], *, replace: bool = False) -> list[Outcome]:
        """Store the algorithms; none of them if one would overwrite other data without `replace`."""
        with self.writing():
            outcomes = [self.outcome(algorithm) for algorithm in algorithms]
            if not replace:
                refuse_overwriting(algorithms, outcomes)
            for algorithm, outcome in zip(algorithms, outcomes, strict=True):
                if outcome != "unchanged" or algorithm.source != "own" or replace:
                    self.write(algorithm)
        return outcomes

    def write(self, algorithm: Algorithm) -> None:
        """Store it, whatever was there."""
        with self.writing():
            check_belongs(algorithm.name, algorithm.data, self.suite())
            write_algorithm(self.path_of(algorithm.name, algorithm.source), algorithm)

    def renew_timed(self, algorithm: Algorithm) -> None:
        """Store only the `.tdat` rows of runs that are stored already."""
        if isinstance(algorithm.data, TimedRuns):
            with self.writing():
                write_timed(timed_path(self.path_of(algorithm.name, algorithm.source)), algorithm.data)

    def outcome(self, algorithm: Algorithm) -> Outcome:
        """What storing it would do."""
        stored = self.get(algorithm.name, algorithm.source)
        if stored is None:
            return "added"
        redated = algorithm.source == "own" and algorithm.year not in (None, stored.year)
        return "replaced" if redated or not same_data(stored, algorithm) else "unchanged"

    def delete(self, paths: Sequence[Path]) -> None:
        with self.writing():
            for path in paths:
                path.unlink(missing_ok=True)
                timed_path(path).unlink(missing_ok=True)
            if not _holds_data(self.folder):  # Nothing refers to the ids any more.
                (self.folder / _PROBLEMS_FILE).unlink(missing_ok=True)
