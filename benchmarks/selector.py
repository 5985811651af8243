"""The CPU time of the selector experiment, against that of as many bare objective evaluations.

    python benchmarks/selector.py

The experiment is `live select --portfolio paper --validation instance` in 5-D, from nothing, in one process:
its runs, the default selector with its features, and storing the results. It exits with 1 past a limit.
"""

import sys
import tempfile
import time
from pathlib import Path

import ioh
import numpy as np
from threadpoolctl import threadpool_limits

from dynas_bounds.live.engine.objective import bbob_objective
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.experiments.runner import Executor
from dynas_bounds.live.learning.ela import ela_features
from dynas_bounds.live.learning.features import trajectory_features
from dynas_bounds.live.policies.selector import prefix_turn
from dynas_bounds.live.selection.experiment import SelectExperiment, select

DIM = 5
FUNCTIONS = range(1, 25)
BARE_EVALUATIONS = 5_600_000
MAX_RATIO = 10
MAX_ELA_MILLISECONDS = 3


def seconds(work, *arguments):
    began = time.process_time()
    work(*arguments)
    return time.process_time() - began


def bare_evaluations(count):
    """One call a point, as solvers make them, on points that are ready beforehand."""
    points = list(np.random.default_rng(0).uniform(-5, 5, (1000, DIM)))
    problems = [ioh.get_problem(function, 1, DIM) for function in FUNCTIONS]
    for block in range(count // len(points)):
        problem = problems[block % len(problems)]
        for x in points:
            problem(x)


def milliseconds_a_trajectory(features):
    objectives = [bbob_objective(function, DIM, 1, budget=1000, stop_at_target=False) for function in FUNCTIONS]
    prefixes = [prefix_turn(objective, generator(0)) for objective in objectives]
    for turn, until in prefixes:
        turn.advance(until)
    return 1000 * np.mean([seconds(features, *turn.share.trajectory()) for turn, _ in prefixes * 10])


def main():
    experiment = SelectExperiment(dims=DIM, portfolios="paper", validations="instance")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as home:
        # Half before and half after, so that a slow spell of the machine meets both sides.
        bare = seconds(bare_evaluations, BARE_EVALUATIONS // 2)
        whole = seconds(select, experiment, Executor(Path(home), workers=1))
        bare += seconds(bare_evaluations, BARE_EVALUATIONS // 2)
        ela, ours = map(milliseconds_a_trajectory, (ela_features, trajectory_features))
    print(f"{BARE_EVALUATIONS:,} bare evaluations: {bare:.1f} s")
    print(f"The experiment: {whole:.1f} s, {whole / bare:.1f} times that (limit {MAX_RATIO})")
    print(f"The 38 landscape features: {ela:.1f} ms a trajectory (limit {MAX_ELA_MILLISECONDS})")
    print(f"The default selector's features: {ours:.1f} ms a trajectory")
    return whole > MAX_RATIO * bare or ela > MAX_ELA_MILLISECONDS


if __name__ == "__main__":
    sys.exit(int(main()))
