"""Further processes that read data sets. A quarter of that work holds the GIL, so threads alone wait for each other."""

import importlib
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from dynas_bounds.data.threads import cores, tune_memory
from dynas_bounds.data.workers import local_pool

Read = TypeVar("Read")

FEWEST_DATA_SETS = 16
"""Fewer are read by the time that another process has started."""

_ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends this process.
    tune_memory()
    importlib.import_module("dynas_bounds.archive.ingest")


@dataclass(frozen=True)
class Readers:
    """`idle` counts the processes that have started and have nothing to do."""

    pool: Executor | None = None
    idle: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))

    def run(self, reading: Callable[[], Read]) -> Read:
        """In an idle process if there is one, and otherwise in this thread."""
        if self.pool is None or not self.idle.acquire(blocking=False):
            return reading()
        try:
            return self.pool.submit(reading).result()
        except BrokenExecutor:  # Something has killed the process.
            return reading()
        finally:
            self.idle.release()


_RUNNING: ContextVar[Readers] = ContextVar("readers", default=Readers())  # noqa: B039


@contextmanager
def readers_for(data_sets: int) -> Iterator[Readers]:
    """Within another call's block, it gives the same readers."""
    further = cores() - 1
    # A worker of multiprocessing's pool may not start processes.
    if _RUNNING.get().pool or data_sets < FEWEST_DATA_SETS or not further or multiprocessing.current_process().daemon:
        yield _RUNNING.get()
        return
    with local_pool(further, _ONE_THREAD) as pool:
        readers = Readers(pool)
        for _ in range(further):
            pool.submit(_prepare).add_done_callback(lambda _: readers.idle.release())
        token = _RUNNING.set(readers)
        try:
            yield readers
        finally:
            _RUNNING.reset(token)
