"""Runs tasks on all cores or on a Dask cluster, and keeps each finished one so that a killed run resumes."""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import as_completed
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol

import cloudpickle
import loky
import polars as pl
from threadpoolctl import threadpool_limits
lazy from distributed import Client, KilledWorker

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.store import Store, read_frame, write_frame
from dynas_bounds.data.suite import BBOB
from dynas_bounds.data.wording import count
from dynas_bounds.live.experiments.provenance import library_versions, machine
from dynas_bounds.live.workers import check_workers, local_pool

Progress = Callable[[str], contextlib.AbstractContextManager[Callable[[int, int], None]]]
"""Given a stage's description, a context whose value is called with (done, total)."""

CONNECT_SECONDS = 10

_Outcome = tuple[pl.DataFrame, str]


class Task(Protocol):
    """A piece of work, usually a frozen dataclass. Its `repr` must hold all that its result depends on."""

    def run(self) -> pl.DataFrame: ...


class TasksFailedError(DynasError):
    """Some tasks failed. The others have `finished`."""

    finished: Mapping[Any, pl.DataFrame]


@dataclass(frozen=True)
class Executor:
    """Where experiments run and where their results go.

    `home` is the store's folder, by default the user's. `workers` is the number of local processes, by
    default one a core. `scheduler` is the address of a Dask scheduler to use in their place. `note` is told
    what an experiment on a user's problems will cost, and which target it has chosen.
    """

    home: StrPath | None = None
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = lambda description: contextlib.nullcontext(lambda done, total: None)
    note: Callable[[str], None] = lambda text: print(text, file=sys.stderr, flush=True)

    def __post_init__(self) -> None:
        check_workers(self.workers)
        if self.workers is not None and self.scheduler is not None:
            raise UsageError("Give a number of workers or a scheduler, not both: a cluster has its own workers.")


class Runner(contextlib.ExitStack):
    """One experiment's workers, which end with the `with` block. `machines` are those that gave its results."""

    def __init__(self, executor: Executor | None = None, suite: str = BBOB.name) -> None:
        super().__init__()
        self.executor = executor or Executor()
        self.store = Store(self.executor.home, suite)
        self.machines: set[str] = set()

    def run[Key](self, tasks: Mapping[Key, Task], description: str) -> dict[Key, pl.DataFrame]:
        """Each task's result, in the tasks' order. Only those that have not finished before are run."""
        folder = self.store.home / "live" / "checkpoints"
        paths = {key: folder / f"{_digest(task)}.parquet" for key, task in tasks.items()}
        done, failures = {}, []
        for path in set(paths.values()):
            # A damaged checkpoint counts as missing, since running the task again repairs it.
            with contextlib.suppress(FileNotFoundError, DynasError):
                frame, meta = read_frame(path)
                done[path] = frame
                self.machines.add(meta["machine"])
        if waiting := {path: tasks[key] for key, path in paths.items() if path not in done}:
            # A folder that cannot be made should fail now, not after the work.
            folder.mkdir(parents=True, exist_ok=True)
            total = len(done) + len(waiting)
            with self.executor.progress(description) as update:
                for path, outcome in self._outcomes(waiting):
                    try:
                        done[path], where = outcome()
                    except DynasError as error:
                        failures.append(error)
                        continue
                    write_frame(path, done[path], {"task": repr(waiting[path]), "machine": where})
                    self.machines.add(where)
                    update(len(done), total)
        finished = {key: done[path] for key, path in paths.items() if path in done}
        if failures:
            causes = "\n".join(sorted(set(map(str, failures)))[:5])
            failed = TasksFailedError(f"{count(len(failures), 'task')} failed, and the others are kept.\n{causes}")
            failed.finished = finished
            raise failed from failures[0]
        return finished

    def _outcomes(self, tasks: Mapping[Path, Task]) -> Iterator[tuple[Path, Callable[[], _Outcome]]]:
        if self.executor.workers == 1:
            return ((path, partial(_run, task)) for path, task in tasks.items())
        pool, loss = self._pool

        def result(future: Any) -> Any:
            try:
                return future.result()
            except loss as error:
                raise DynasError(f"A worker died ({type(error).__name__}). The same command carries on.") from error

        paths = {pool.submit(run_sent, cloudpickle.dumps(task), library_versions()): p for p, task in tasks.items()}
        return ((paths[future], partial(result, future)) for future in as_completed(paths))

    @cached_property
    def _pool(self) -> tuple[Any, type[Exception]]:
        """What takes the tasks, and what it raises for one that has died with its workers."""
        if self.executor.scheduler is None:
            return self.enter_context(local_pool(self.executor.workers)), loky.BrokenProcessPool

        try:
            client = Client(self.executor.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise DynasError(
                f"Cannot use the Dask scheduler at {self.executor.scheduler}: {error}. "
                "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from error
        return self.enter_context(client).get_executor(pure=False), KilledWorker


def _digest(task: Task) -> str:
    return hashlib.sha256(repr((task, library_versions())).encode()).hexdigest()[:32]


def _run(task: Task) -> _Outcome:
    # Threaded linear algebra rounds differently with the number of threads, and is slower at this size.
    with threadpool_limits(1):
        return task.run(), machine()


def run_sent(task: bytes, versions: Mapping[str, str]) -> _Outcome:
    """Each task checks its worker, since one may join at any time."""
    if versions != library_versions():
        raise DynasError(
            f"A worker has {library_versions()}, but the command has {versions}. Install the same on both."
        )
    try:
        return _run(pickle.loads(task))
    except ImportError as error:
        raise DynasError(f"A worker lacks what a solver or problem needs: {error}.") from error
