"""How many threads share a job, and how a process that is ours alone handles memory."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor


def cores() -> int:
    """How many to use, of those that this process may run on."""
    # NumPy, polars and isal release the GIL, but the work between them holds it: more than four would only add memory.
    return min(4, os.process_cpu_count() or 1)


def working_ahead[Item, Done](
    work: Callable[[Item], Done], items: Iterable[Item], *, threads: int, most: int
) -> Iterator[Future[Done]]:
    """The work on each item, in order. Take each result before the next.

    At `most` so many are ahead, so that memory does not grow with their number.
    """
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future[Done]] = deque()
    try:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > most:
                yield ahead.popleft()
        while ahead:
            yield ahead.popleft()
    finally:
        pool.shutdown(cancel_futures=True)


def tune_memory() -> None:
    # Our work makes many objects and few cycles, so searching for those as often as usual is wasted.
    gc.set_threshold(500_000)
    # Once glibc has seen so large a block freed, it reuses smaller ones instead of asking the system for each anew.
    bytes(30 * 2**20)
