"""Local worker processes that never outlive the process that started them."""

import copyreg
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from operator import itemgetter
from types import LazyImportType
from typing import Any

lazy import loky

from dynas_bounds.data.errors import UsageError

MAX_WORKERS = 1024


def imported(lazy: LazyImportType) -> object:
    """What a lazy import stands for; None if that is not installed."""
    try:
        return lazy.resolve()
    except ImportError:
        return None


# A user's function travels with its globals, and cloudpickle refuses a lazy import that has not been used yet.
copyreg.pickle(LazyImportType, lambda lazy: (itemgetter(0), ([imported(lazy)],)))


def check_workers(workers: int | None) -> None:
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UsageError(f"The number of workers must be from 1 to {MAX_WORKERS:,}, not {workers}.")


@contextmanager
def local_pool(workers: int | None) -> Iterator[Any]:
    """An executor with so many processes, by default one a core."""
    check_workers(workers)
    pool = loky.ProcessPoolExecutor(workers or loky.cpu_count(), initializer=_end_with, initargs=(os.getpid(),))
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """Make this worker end when its parent does, even by a signal that leaves no time to say so."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
