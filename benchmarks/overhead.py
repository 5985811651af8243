"""The time that `minimize` and its rivals take for themselves, side by side on the BBOB functions.

    python -m benchmarks.overhead DIM BUDGET_PER_DIM METHOD...

Each method has one run on each function, which goes on past the target. The functions' own time is taken off.
"""

import sys
import time
import warnings

import ioh
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.rivals import METHODS
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Objective, take_turn
from dynas_bounds.live.experiments.bench import generator


def bare(objective, start, rng):
    for x in rng.uniform(-5, 5, (objective.budget, objective.dim)):
        objective(x)


def seconds_and_evaluations(method, function, dim, budget):
    objective = Objective(ioh.get_problem(function, 1, dim), dim, budget=budget)
    began = time.process_time()
    take_turn(method, objective, generator(function))
    return time.process_time() - began, objective.evaluations


def main(dim, factor, rivals):
    methods = [bare, *(METHODS[name] for name in ("minimize", *rivals))]
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        runs = [[seconds_and_evaluations(each, f, dim, factor * dim) for each in methods] for f in BBOB.functions]
    seconds, evaluations = np.sum(runs, axis=0).T
    floor, own, *others = 1e6 * seconds / evaluations
    print(f"minimize: {own - floor:.1f} µs an evaluation in {dim}-D")
    for name, other in zip(rivals, others, strict=True):
        print(f"{name}: {other - floor:.1f} µs, of which minimize takes {(own - floor) / (other - floor):.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
