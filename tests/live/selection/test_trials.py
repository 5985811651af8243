import numpy as np
import pytest

from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Objective, bbob_objective
from dynas_bounds.live.experiments.bench import Bench, generator
from dynas_bounds.live.policies.selector import Plan, prefix_length
from dynas_bounds.live.portfolios import PLANS
from dynas_bounds.live.selection.trials import TrialTask
from tests.live.helpers import run_prefix


def trials_of(function, instances, runs, plans, budgets, **more):
    return TrialTask(
        Bench(BBOB, function, 2, budgets[-1], 7), range(1, instances + 1), runs, plans, budgets, **more
    ).run()


def test_the_prefix_is_counted_by_the_run_and_hands_over_its_best_point():
    objective = bbob_objective(8, 5, 1, budget=1000)
    points, values, handover = run_prefix(objective, generator(1))
    assert objective.evaluations == len(points) == len(values) == 152
    assert handover.value == values.min() == objective.best_value
    assert np.array_equal(handover.x, points[values.argmin()])


def test_the_prefix_restarts_on_a_plateau_and_keeps_its_best_attempt():
    values = iter([5.0] * 6 + [1.0] * 6 + [3.0] * 100)
    _, seen, handover = run_prefix(Objective(lambda x: next(values), 2, budget=1000), generator(1))
    assert len(seen) == prefix_length(2)
    assert handover.value == 1


def test_the_prefix_ends_with_a_smaller_budget():
    assert len(run_prefix(bbob_objective(1, 5, 1, budget=13), generator(1))[1]) == 13


@pytest.mark.parametrize(
    ("restarts", "expected"),
    [(False, ["a warm", "b warm"]), (True, ["a warm", "b warm", "b cold", "b cold"])],
)
def test_a_plan_hands_the_prefix_to_each_solver_and_restarts_the_last(restarts, expected):
    turns = []

    def solver(name):
        def one_point(objective, start, rng):
            turns.append(f"{name} {'warm' if start is handover else 'cold'}")
            objective(start.x)

        return one_point

    objective = bbob_objective(3, 2, 1, budget=prefix_length(2) + 4)
    handover = run_prefix(objective, generator(1))[2]
    Plan("", (solver("a"), solver("b")), restarts)(objective, handover, generator(2))
    assert turns == expected


def test_a_relay_passes_each_solvers_progress_on_and_starts_over():
    starts = []

    def halve(objective, start, rng):
        starts.append(start)
        objective(start.x / 2)

    objective = Objective(lambda x: x @ x, 2, budget=prefix_length(2) + 4)
    handover = run_prefix(objective, generator(1))[2]
    Plan("", (halve, halve), relay=True)(objective, handover, generator(2))
    assert [start.is_cold for start in starts] == [False, False, True, False]
    assert starts[1].value == handover.value / 4
    assert np.array_equal(starts[3].x, starts[2].x / 2)


def test_every_plan_continues_the_same_prefix_down_to_the_cap():
    trials = trials_of(1, 2, 2, PLANS["paper"], (0, 50, 300))
    outcomes = trials["outcomes"].to_numpy()
    assert trials["instance", "run"].rows() == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert (outcomes[:, :, 0] == outcomes[:, :1, 0]).all()
    assert len(set(outcomes[:, 0, 0])) == 4
    assert (np.diff(outcomes, axis=2) <= 0).all()
    assert outcomes[:, 0, -1] == pytest.approx(-8)


def test_a_plans_outcome_does_not_depend_on_the_other_plans():
    together = trials_of(15, 1, 2, PLANS["paper"], (200,))
    alone = trials_of(15, 1, 2, PLANS["paper"][-1:], (200,))
    assert np.array_equal(together["outcomes"].to_numpy()[:, -1:], alone["outcomes"].to_numpy())


def test_features_come_from_raw_values():
    trial = trials_of(5, 1, 1, (), (1,), landscape=True)
    value_at_origin = bbob_objective(5, 2, 1, budget=1)(np.zeros(2))
    assert trial["ela_meta.lin_simple.intercept"][0] == pytest.approx(value_at_origin)
