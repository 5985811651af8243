"""Further processes that take on tasks which hold the GIL, as soon as they have started."""

import importlib
import multiprocessing
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from dynas_bounds.data.threads import cores, tune_memory
from dynas_bounds.data.workers import local_pool

_ENVIRONMENT = {
    "POLARS_MAX_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",  # Or loky takes one large task for a leak, and warns the user.
}


def _prepare(module: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C, and ends this process.
    tune_memory()
    importlib.import_module(module)


@dataclass(frozen=True)
class Helpers:
    """`idle` counts the processes that have started and have nothing to do."""

    pool: Executor | None = None
    idle: threading.Semaphore = field(default_factory=lambda: threading.Semaphore(0))

    def run[Done](self, task: Callable[[], Done]) -> Done:
        """In an idle process if there is one, and otherwise in this thread."""
        if self.pool is None or not self.idle.acquire(blocking=False):
            return task()
        try:
            return self.pool.submit(task).result()
        except BrokenExecutor:  # Something has killed the process.
            return task()
        finally:
            self.idle.release()


_RUNNING: ContextVar[Helpers] = ContextVar("helpers", default=Helpers())  # noqa: B039


@contextmanager
def helpers(module: str) -> Iterator[Helpers]:
    """A process for each further core, which first imports `module`. Within another call's block, the same ones."""
    further = cores() - 1
    # A worker of multiprocessing's pool may not start processes.
    if _RUNNING.get().pool or not further or multiprocessing.current_process().daemon:
        yield _RUNNING.get()
        return
    with local_pool(further, _ENVIRONMENT) as pool:
        started = Helpers(pool)
        for _ in range(further):
            pool.submit(_prepare, module).add_done_callback(lambda _: started.idle.release())
        token = _RUNNING.set(started)
        try:
            yield started
        finally:
            _RUNNING.reset(token)
