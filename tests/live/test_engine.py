import gc
import tracemalloc
from dataclasses import dataclass

import greenlet
import ioh
import numpy as np
import pytest

from dynas_bounds.data.errors import DynasError
from dynas_bounds.live import BLIND, IMPROVED, PAPER, Objective, Policy, Restarts, Switch, Turn, Until, bbob_objective
from dynas_bounds.live.experiments.bench import generator

SOLVERS = [
    *IMPROVED.values(),
    *PAPER.values(),
    *BLIND.values(),
    Restarts(IMPROVED["BFGS"]),
    Restarts(Switch(IMPROVED["CMA-ES"], IMPROVED["SLSQP"], "evaluations", 40, "resume")),
]


def step(turn, objective, evaluations=1):
    turn.advance(Until(evaluations=objective.evaluations + evaluations))


@pytest.mark.parametrize(("function", "dim"), [(8, 2), (15, 5)])
def test_solvers_that_take_turns_at_every_evaluation_give_what_they_give_alone(function, dim):
    length = 700

    def turns(objectives):
        return [Turn(s, next(objectives), generator(i), kept=length) for i, s in enumerate(SOLVERS)]

    def fresh():
        return bbob_objective(function, dim, 1, budget=20_000, stop_at_target=False)

    alone = turns(iter(fresh, None))
    for turn in alone:
        turn.advance(Until(evaluations=length))
    shared = fresh()
    together = turns(iter(lambda: shared, None))
    # All begin at once, so that those that plan by the remaining budget have the same.
    for _ in range(length):
        for turn in together:
            if not turn.stalled:
                step(turn, shared)
    for solver, one, other in zip(SOLVERS, alone, together, strict=True):
        assert len(one.share.trajectory()[1]) > 15
        assert np.array_equal(one.share.trajectory()[1], other.share.trajectory()[1]), solver
        assert np.array_equal(one.handover().shape, other.handover().shape), solver
    assert shared.evaluations == sum(len(turn.share.trajectory()[1]) for turn in alone)


def sampler(objective, start, rng):
    ballast = bytearray(1000)
    while ballast:
        objective(start.x)


def live_greenlets():
    gc.collect()
    return sum(isinstance(thing, greenlet.greenlet) for thing in gc.get_objects())


def test_a_dropped_solver_leaks_nothing_over_100_000_runs():
    rng = generator(1)

    def run(times):
        for _ in range(times):
            objective = Objective(sum, 2, budget=9)
            step(Turn(sampler, objective, rng), objective)

    before = live_greenlets()
    run(99_000)
    assert live_greenlets() <= before
    tracemalloc.start()
    run(1000)
    gc.collect()
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert left < 20_000


@pytest.mark.parametrize("solver", SOLVERS, ids=lambda solver: type(solver).__name__)
def test_every_solver_ends_when_it_is_dropped(solver):
    ended = []

    def watched(objective, start, rng):
        try:
            solver(objective, start, rng)
        finally:
            ended.append(objective.evaluations)

    objective = bbob_objective(15, 3, 1, budget=1000)
    turn = Turn(watched, objective, generator(1))
    step(turn, objective, 13)
    assert ended == []
    del turn
    assert (ended, objective.evaluations) == ([13], 13)


@dataclass
class Keeps(Policy):
    """Starts a new solver again and again, and lets go of none."""

    solver: object
    kept: list

    def decide(self, objective, start, rng):
        while True:
            self.kept.append(Turn(self.solver, objective, rng))
            yield self.kept[-1], Until(evaluations=objective.evaluations + 2)


def test_the_loop_ends_every_paused_solver_with_the_run_or_with_an_error():
    def failing(x):
        raise KeyError("simulator")

    kept, answers = [], iter([sum] * 5 + [failing])
    Keeps(sampler, kept)(Objective(sum, 2, budget=7), None, generator(1))
    with pytest.raises(KeyError, match="simulator"):
        Keeps(sampler, kept)(Objective(lambda x: next(answers)(x), 2, budget=7), None, generator(1))
    assert [turn.share.ended for turn in kept] == [True] * 7


def test_a_policy_hands_over_from_its_best_turn_even_while_it_is_paused():
    problem = ioh.get_problem(10, 1, 3)
    objective = Objective(problem, 3, budget=5000)
    turn = Turn(Restarts(IMPROVED["CMA-ES"]), objective, generator(1))
    step(turn, objective, 350)
    handover = turn.handover()
    assert (handover.value, handover.memory.generation) == (objective.best_value, 50)


def test_a_solver_that_has_stalled_cannot_carry_on():
    objective = Objective(sum, 2, budget=9)
    turn = Turn(lambda objective, start, rng: objective(start.x), objective, generator(1))
    turn.advance()
    assert turn.stalled
    with pytest.raises(DynasError, match="new turn"):
        turn.advance()
