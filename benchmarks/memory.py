"""The peak memory of `minimize` with a growing budget, each in a process of its own.

python -m benchmarks.memory DIM BUDGET...
"""

import resource
import sys

import ioh

from dynas_bounds.live import minimize
from dynas_bounds.live.workers import local_pool


def peak_megabytes(dim, budget):
    minimize(ioh.get_problem(24, 1, dim), [(-5, 5)] * dim, budget=budget, seed=1)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    dim, *budgets = map(int, sys.argv[1:])
    for budget in budgets:
        with local_pool(1) as pool:
            print(f"{budget:,} evaluations: {pool.submit(peak_megabytes, dim, budget).result():.0f} MB", flush=True)
