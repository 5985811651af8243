"""How many threads share a job, and how a process that is ours alone handles memory."""

import gc
import os

# NumPy, polars and isal release the GIL, but the work between them holds it: more than four would only add memory.
CORES = min(4, os.cpu_count() or 1)
THREADS = CORES + 1
"""For work that sometimes waits for the disk."""


def tune_memory() -> None:
    # Our work makes many objects and few cycles, so searching for those as often as usual is wasted.
    gc.set_threshold(500_000)
    # Once glibc has seen so large a block freed, it reuses smaller ones instead of asking the system for each anew.
    bytes(30 * 2**20)
