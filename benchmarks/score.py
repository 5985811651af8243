"""The score of `minimize` against the archive's best algorithm of each function.

    python -m benchmarks.score FIRST_INSTANCE DIM...

Each function has 15 runs of up to 1e5·D evaluations, one an instance. The interval is a bootstrap over instances, which
takes the archive's figures as exact.
"""

import sys

import ioh
import numpy as np
from threadpoolctl import threadpool_limits

from dynas_bounds.bounds.score import score
from dynas_bounds.data.ert import per_success
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import minimize
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.workers import local_pool
from dynas_bounds.tables.reference import reference

RUNS = 15


def through_minimize(function, dim, instance):
    problem = ioh.get_problem(function, instance, dim)
    goal = problem.optimum.y + 1e-8
    with threadpool_limits(1):
        result = minimize(problem, [BBOB.box] * dim, budget=100_000 * dim, target=goal, seed=100 * instance + function)
    return result.nfev, result.fun <= goal


def main(first, dims):
    with local_pool(None) as pool:
        for dim in dims:
            cells = reference().filter(dim=dim)
            runs = [(function, dim, instance) for function in BBOB.functions for instance in range(first, first + RUNS)]
            outcomes = np.array(list(pool.map(through_minimize, *zip(*runs, strict=True)))).reshape(-1, RUNS, 2)
            static = cells["ert_static"].to_numpy()
            ert = per_success(*outcomes.sum(axis=1).T)
            resampled = outcomes[:, generator(dim).integers(RUNS, size=(2000, RUNS))].sum(axis=2)
            low, high = np.quantile(score(per_success(*resampled.T), static), [0.025, 0.975])
            leader = f"{cells['leader'][0]} has {cells['leader_score'][0]:.2f}"
            print(f"{dim}-D: {score(ert, static):.2f} ({low:.2f}–{high:.2f}); {leader}")
            print(" | ".join(f"{ratio:.2f}" for ratio in ert / static), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), [int(word) for word in sys.argv[2:]])
