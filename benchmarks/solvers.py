"""Each solver's CPU time per evaluation, beside the bare objective and plain scipy.

    python benchmarks/solvers.py [DIM...]

Every row spends 400·D evaluations on each of the 24 functions, restarts included. The lowest of three repeats
counts.
"""

import sys
import time
from functools import partial

import ioh
import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits

from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.policies.restart import Restarts
from dynas_bounds.live.portfolios import IMPROVED

EVALUATIONS_PER_DIM = 400
REPEATS = 3


def bare(problem, dim, budget, rng):
    for x in rng.uniform(-5, 5, (budget, dim)):
        problem(x)


def wrapper_alone(objective, start, rng):
    objective.many(rng.uniform(-5, 5, (objective.remaining, objective.dim)))


def ours(solver, problem, dim, budget, rng):
    Restarts(solver)(Objective(problem, dim, budget=budget, resolution=1e-10), None, rng)


def plain_bfgs(problem, dim, budget, rng):
    while problem.state.evaluations < budget:
        options = {"gtol": 1e-10, "maxiter": budget // (dim + 1)}
        optimize.minimize(problem, rng.uniform(-4, 4, dim), method="BFGS", options=options)


def plain_de(problem, dim, budget, rng):
    while problem.state.evaluations < budget:
        optimize.differential_evolution(
            problem, [(-5, 5)] * dim, popsize=5, maxiter=budget // (5 * dim), tol=0, polish=False, rng=rng
        )


def microseconds(run, dim):
    """Per evaluation as ioh counts them, since plain scipy overshoots the budget."""
    problems = [ioh.get_problem(function, 1, dim) for function in range(1, 25)]
    began = time.process_time()
    for seed, problem in enumerate(problems):
        run(problem, dim, EVALUATIONS_PER_DIM * dim, generator(seed))
    return 1e6 * (time.process_time() - began) / sum(problem.state.evaluations for problem in problems)


def main(dims):
    rows = {"bare objective": bare, "counting wrapper": partial(ours, wrapper_alone)}
    rows |= {name: partial(ours, solver) for name, solver in IMPROVED.items()}
    rows |= {"plain scipy BFGS": plain_bfgs, "plain scipy DE": plain_de}
    # The repeats are outermost, so that a slow spell of the machine meets every row.
    with threadpool_limits(1), np.errstate(all="ignore"):
        times = [[[microseconds(run, dim) for dim in dims] for run in rows.values()] for _ in range(REPEATS)]
    lowest = np.min(times, axis=0)
    print("| µs an evaluation (× bare) |", " | ".join(f"{dim}-D" for dim in dims), "|")
    print("|---|" + "--:|" * len(dims))
    for name, row in zip(rows, lowest, strict=True):
        cells = (f"{own:.1f} ({own / floor:.1f}×)" for own, floor in zip(row, lowest[0], strict=True))
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main([int(dim) for dim in sys.argv[1:]] or [2, 5, 20])
