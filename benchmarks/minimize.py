"""The AOCC of `minimize` and its rivals, on functions that played no part in its design.

    python -m benchmarks.minimize BUDGET_PER_DIM PROBLEMS METHOD...

The problems are so many of ioh's ManyAffine mixtures from instance 901, and as many runs on the 12 functions of
CEC 2022 in turn. In brackets is each rival's paired difference from `minimize`, ± two standard errors.
"""

import sys
import warnings

import ioh
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.rivals import METHODS
from dynas_bounds.live import Objective, take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.workers import local_pool

SETS = (("ManyAffine", 5), ("ManyAffine", 10), ("CEC 2022", 10))


def aocc(method, suite, dim, budget, number):
    if suite == "ManyAffine":
        problem, scale = ioh.problem.ManyAffine(901 + number, dim), 1
    else:
        problem, scale = ioh.get_problem(1001 + number % 12, 1, dim, ioh.ProblemClass.CEC2022), 20
    objective = Objective(lambda x: problem(scale * x), dim, budget=budget, optimum=problem.optimum.y, target=1e-8)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        take_turn(METHODS[method], objective, generator(number, dim, budget))
    precision = objective.precision_at(np.arange(1, budget + 1)).clip(1e-8, 100)
    return np.mean(1 - (np.log10(precision) + 8) / 10)


def main(factor, problems, rivals):
    print(f"| {factor}·D, {problems} runs | minimize | {' | '.join(rivals)} |\n|---|{'--:|' * (len(rivals) + 1)}")
    with local_pool(None) as pool:
        for suite, dim in SETS:
            tasks = [
                [pool.submit(aocc, method, suite, dim, factor * dim, number) for number in range(problems)]
                for method in ("minimize", *rivals)
            ]
            own, *others = np.array([[task.result() for task in row] for row in tasks])
            cells = []
            for other in others:
                margin = 2 * (other - own).std(ddof=1) / problems**0.5
                cells.append(f"{other.mean():.3f} ({(other - own).mean():+.3f} ± {margin:.3f})")
            print(f"| {suite}, {dim}-D | {own.mean():.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
