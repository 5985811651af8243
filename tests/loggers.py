"""A small evolution strategy, logged by COCO and by ioh, with its own record of what it hit."""

from contextlib import chdir
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from dynas_bounds.data.runs import TARGETS

FUNCTIONS, DIMS, INSTANCES, BUDGET = (1, 2, 8), (2, 3), range(1, 16), 500


@dataclass
class Logged:
    path: Path
    runs: dict  # (function, dim, instance): (length, hits)


def optimise(objective, optimum, dim, shrink, seed, step=1.0):
    """It ignores the box, so a long first step leaves it."""
    random = np.random.default_rng(seed)
    x, best, hits = random.uniform(-4, 4, dim), np.inf, [0] * len(TARGETS)
    for evaluation in range(1, BUDGET + 1):
        trial = x + step * random.standard_normal(dim)
        precision = objective(trial) - optimum
        step *= shrink**-4 if precision < best else shrink
        if precision < best:
            x, best = trial, precision
            hits = [hit or evaluation * int(best <= target) for hit, target in zip(hits, TARGETS, strict=True)]
        if hits[-1]:
            break
    return evaluation, hits


def log_with_coco(folder, name, shrink=0.9, *, options="", instances=INSTANCES, algorithm=None):
    import cocoex

    cocoex.log_level("error")
    problems = f"dimensions: {','.join(map(str, DIMS))} function_indices: {','.join(map(str, FUNCTIONS))}"
    runs = {}
    with chdir(folder):
        observer = cocoex.Observer("bbob", f"result_folder: {name} algorithm_name: {algorithm or name} {options}")
        for problem in cocoex.Suite("bbob", f"instances: {','.join(map(str, instances))}", problems):
            key = problem.id_function, problem.dimension, problem.id_instance
            problem.observe_with(observer)
            optimum = cocoex.BareProblem("bbob", *key).best_value()
            runs[key] = optimise(problem, optimum, problem.dimension, shrink, key)
            problem.free()
    return Logged(folder / "exdata" / name, runs)


def log_with_ioh(
    folder, name, shrink=0.9, *, functions=FUNCTIONS, instances=INSTANCES, step=1.0, prepare=None, **options
):
    """`options` go to ioh's logger, and `prepare` is called with it."""
    import ioh

    logger = ioh.logger.Analyzer(root=str(folder), folder_name=name, **{"algorithm_name": name} | options)
    if prepare:
        prepare(logger)
    runs = {}
    for key in product(functions, DIMS, instances):
        problem = ioh.get_problem(key[0], key[2], key[1])
        problem.attach_logger(logger)
        runs[key] = optimise(problem, problem.optimum.y, key[1], shrink, key, step)
        problem.reset()
        problem.detach_logger()
    logger.close()
    return Logged(folder / name, runs)
