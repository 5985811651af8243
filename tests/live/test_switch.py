import math

import numpy as np
import pytest

from dynas_bounds.live.bbob import bbob_objective, generator
from dynas_bounds.live.objective import Objective
from dynas_bounds.live.portfolios import IMPROVED
from dynas_bounds.live.provenance import NamedSolver
from dynas_bounds.live.record import Alone, Cell
from dynas_bounds.live.switching.switch import Switch

CMAES, BFGS = (NamedSolver.of(name, IMPROVED[name]) for name in ("CMA-ES", "BFGS"))


def turns_of(values, trigger, split, on_stall):
    """Each turn as its solver and the value that it started from. Every turn stalls after two evaluations."""
    turns, answers = [], iter(values)

    def logging(name):
        def solver(objective, start, rng):
            turns.append(name if start.is_cold else f"{name}@{start.value:g}")
            objective.many(rng.random((2, 2)))

        return NamedSolver(name, "", solver)

    objective = Objective(lambda x: next(answers), 2, budget=len(values), optimum=0)
    Switch(logging("A"), logging("B"), trigger, split, on_stall)(objective, generator(1))
    return " ".join(turns)


@pytest.mark.parametrize(
    ("on_stall", "turns"),
    [
        ("first", "A B@1 A A"),
        ("resume", "A B@1 A@1 A"),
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
        objective = bbob_objective(8, 2, 1, budget=600, stop_at_target=False, keep_all=True)
        objective.optimum = math.nan if hide else objective.optimum
        Switch(CMAES, BFGS, trigger, split, "first")(objective, generator(1))
        return objective.trajectory()[1]

    assert np.array_equal(values(hide=True), values(hide=False)) != needs_optimum


def test_up_to_the_split_a_switch_is_the_static_run():
    cell = Cell(function=21, dim=2, budget=20_000, seed=1)
    static = cell.run(Alone(CMAES), range(1, 6))
    switched = cell.run(Switch(CMAES, BFGS, "target", 1e-2, "resume"), range(1, 6))
    assert static.hits[:, 20].max() > 1000, "some run should have restarted"
    assert np.array_equal(switched.hits[:, :21], static.hits[:, :21])
    assert (switched.hits[:, -1] < static.hits[:, -1]).all()
