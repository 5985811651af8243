"""Runs tasks on all cores or on a Dask cluster, and keeps each finished one so that a killed run resumes."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import joblib
import polars as pl
from threadpoolctl import threadpool_limits

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.store import Store, read_frame, write_frame
from dynas_bounds.live.provenance import library_versions

Progress = Callable[[str], contextlib.AbstractContextManager[Callable[[int, int], None]]]
"""Given a stage's description, a context whose value is called with (done, total)."""

CONNECT_SECONDS = 10


class Task(Protocol):
    """A piece of work, usually a frozen dataclass. Its `repr` must hold all that its result depends on."""

    def run(self) -> pl.DataFrame: ...


def _no_progress(description: str) -> contextlib.AbstractContextManager[Callable[[int, int], None]]:
    return contextlib.nullcontext(lambda done, total: None)


@dataclass(frozen=True)
class Executor:
    """Where experiments run and where their results go. None of it changes a result.

    `home` is the store's folder, by default the user's. `workers` is the number of local processes, by
    default one a core. `scheduler` is the address of a Dask scheduler to use in their place.
    """

    home: Path | None = None
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress = _no_progress

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"The number of workers must be at least 1, not {self.workers}.")
        if self.workers is not None and self.scheduler is not None:
            raise UsageError("Give a number of workers or a scheduler, not both: a cluster has its own workers.")

    def run(self, tasks: Sequence[Task], description: str) -> list[pl.DataFrame]:
        """Each task's result, in the tasks' order. Only those that have not finished before are run."""
        folder = Store(self.home).home / "live" / "checkpoints"
        paths = [folder / f"{_key(task)}.parquet" for task in tasks]
        results = {path: frame for path in paths if (frame := _finished(path)) is not None}
        waiting = {path: task for path, task in zip(paths, tasks, strict=True) if path not in results}
        if waiting:
            # A folder that cannot be made should fail now, not after the work.
            folder.mkdir(parents=True, exist_ok=True)
            total = len(results) + len(waiting)
            with self._backend(), self.progress(description) as update:
                update(len(results), total)
                parallel = joblib.Parallel(self.workers or -1, batch_size=1, return_as="generator_unordered")
                for path, frame in parallel(joblib.delayed(_run)(*item) for item in waiting.items()):
                    write_frame(path, frame, {"task": repr(waiting[path]), "versions": library_versions()})
                    results[path] = frame
                    update(len(results), total)
        return [results[path] for path in paths]

    @contextlib.contextmanager
    def _backend(self) -> Iterator[None]:
        if self.scheduler is None:
            yield
            return
        from distributed import Client

        try:
            client = Client(self.scheduler, timeout=CONNECT_SECONDS)  # type: ignore[no-untyped-call]
        except (OSError, ValueError) as error:
            raise DynasError(
                f"Cannot use the Dask scheduler at {self.scheduler}: {error}. "
                "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from error
        with client:
            # A queued cluster job may take long to start.
            client.wait_for_workers(1)
            for worker, versions in client.run(library_versions).items():
                if versions != library_versions():
                    raise DynasError(
                        f"The worker at {worker} has {versions}, but this machine has {library_versions()}. "
                        "Results would differ: install the same versions on both."
                    )
            with joblib.parallel_config(backend="dask"):
                yield


def _key(task: Task) -> str:
    return hashlib.sha256(json.dumps([repr(task), library_versions()]).encode()).hexdigest()[:32]


def _finished(path: Path) -> pl.DataFrame | None:
    """A damaged checkpoint counts as missing, since running the task again repairs it."""
    try:
        return read_frame(path)[0] if path.exists() else None
    except DynasError:
        return None


def _run(path: Path, task: Task) -> tuple[Path, pl.DataFrame]:
    # Threaded linear algebra rounds differently with the number of threads, and is slower at this size.
    with threadpool_limits(1):
        return path, task.run()
