import math

import ioh
import numpy as np
import pytest

from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import IMPROVED, Objective, Restarts, Switch
from dynas_bounds.live.experiments.bench import Bench, generator
from tests.live.helpers import watched

CMAES, BFGS = IMPROVED["CMA-ES"], IMPROVED["BFGS"]


def turns_of(values, trigger, split, on_stall):
    """Each turn as its solver and the value that it started from. Every turn stalls after two evaluations."""
    turns, answers = [], iter(values)

    def logging(name):
        def solver(objective, start, rng):
            turns.append(name if start.is_cold else f"{name}@{start.value:g}")
            objective(start.x)
            before = len(turns)
            objective(start.x)
            if len(turns) > before:
                turns.append(f"{name}-again")

        return solver

    objective = Objective(lambda x: next(answers), 2, budget=len(values), optimum=0)
    Switch(logging("A"), logging("B"), trigger, split, on_stall)(objective, None, generator(1))
    return " ".join(turns)


@pytest.mark.parametrize(
    ("on_stall", "turns"),
    [
        ("first", "A B@1 A A"),
        ("resume", "A B@1 A-again A"),
        ("random", "A B@1 B B"),
        ("best", "A B@1 B@0.5 A"),
    ],
)
def test_what_follows_a_stall(on_stall, turns):
    assert turns_of([1, 0.5, 9, 9, 9, 9], "target", 1, on_stall) == turns


@pytest.mark.parametrize(
    ("trigger", "split", "turns"),
    [("target", 1, "A A A A B@1"), ("evaluations", 5, "A A A B@3 A"), ("stall", 1e-3, "A B@7 A B@5")],
)
def test_when_each_trigger_fires_and_what_it_hands_over(trigger, split, turns):
    assert turns_of([8, 7, 3, 4, 5, 6, 1, 2], trigger, split, "first") == turns


@pytest.mark.parametrize(
    ("trigger", "split", "needs_optimum"),
    [("target", 1, True), ("evaluations", 90, False), ("stall", 1, False)],
)
def test_only_the_oracle_sees_the_optimum(trigger, split, needs_optimum):
    def values(hide):
        problem = ioh.get_problem(8, 1, 2)
        objective, points = watched(problem, 2, budget=600, optimum=math.nan if hide else problem.optimum.y)
        Switch(CMAES, BFGS, trigger, split, "first")(objective, None, generator(1))
        return points

    assert np.array_equal(values(hide=True), values(hide=False)) != needs_optimum


def test_up_to_the_split_a_switch_is_the_static_run():
    bench = Bench(BBOB, function=21, dim=2, budget=20_000, seed=1)
    static = bench.run(Restarts(CMAES), range(1, 6))
    switched = bench.run(Switch(CMAES, BFGS, "target", 1e-2, "resume"), range(1, 6))
    assert static.hits[:, 20].max() > 1000, "some run should have restarted"
    assert np.array_equal(switched.hits[:, :21], static.hits[:, :21])
    assert (switched.hits[:, -1] < static.hits[:, -1]).all()


def test_resume_really_carries_on():
    """Around a second solver that evaluates nothing, the first one asks for the very points that it does alone."""
    asked = []
    for policy in (Restarts(CMAES), Switch(CMAES, lambda *_: None, "evaluations", 33, "resume")):
        objective, points = watched(ioh.get_problem(10, 1, 3), 3, budget=300)
        policy(objective, None, generator(1))
        asked.append(points)
    assert np.array_equal(*asked)


def test_without_a_second_solver_the_trigger_restarts_the_first():
    starts = []

    def endless(objective, start, rng):
        starts.append((objective.evaluations, start.is_cold))
        while True:
            objective(start.x)

    Switch(endless, None, "evaluations", 4)(Objective(sum, 2, budget=10), None, generator(1))
    assert starts == [(0, True), (4, True), (8, True)]
