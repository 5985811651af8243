"""The AOCC of `minimize` and its rivals, on functions that played no part in its tuning.

    python -m benchmarks.minimize BUDGET_PER_DIM PROBLEMS METHOD... [--suite NAME]

The problems are so many of ioh's ManyAffine mixtures from instance 3001, and as many runs on the 12 functions of
CEC 2022 in turn. In brackets is each rival's paired difference from `minimize`, ± two standard errors.
"""

import argparse
import warnings

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.grounds import aocc, cec, mixture, with_margin
from benchmarks.rivals import METHODS
from dynas_bounds.live import take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.workers import local_pool

FIRST_INSTANCE = 3001
SETS = (("ManyAffine", 5), ("ManyAffine", 10), ("CEC 2022", 10))


def one_run(method, suite, dim, budget, number):
    objective = mixture(FIRST_INSTANCE + number, dim, budget) if suite == "ManyAffine" else cec(number, dim, budget)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        take_turn(METHODS[method], objective, generator(number, dim, budget))
    return aocc(objective, budget)


def main(factor, problems, rivals, only_suite):
    print(f"| {factor}·D, {problems} runs | minimize | {' | '.join(rivals)} |\n|---|{'--:|' * (len(rivals) + 1)}")
    with local_pool(None) as pool:
        for suite, dim in SETS:
            if only_suite not in (None, suite):
                continue
            tasks = [
                [pool.submit(one_run, method, suite, dim, factor * dim, number) for number in range(problems)]
                for method in ("minimize", *rivals)
            ]
            own, *others = np.array([[task.result() for task in row] for row in tasks])
            cells = [f"{other.mean():.3f} ({with_margin(other - own)})" for other in others]
            print(f"| {suite}, {dim}-D | {own.mean():.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("factor", type=int)
    parser.add_argument("problems", type=int)
    parser.add_argument("rivals", nargs="+", choices=METHODS)
    parser.add_argument("--suite", choices=sorted({suite for suite, _ in SETS}), dest="only_suite")
    main(**vars(parser.parse_args()))
