from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import ortho_group

from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective, bbob_objective
from dynas_bounds.live.engine.turns import Until, take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.portfolios import BLIND, IMPROVED, PAPER
from tests.live.helpers import run_with_restarts, watched

DIM = 6


def quadratic(seed, budget=20_000):
    """A rotated quadratic of condition 1e6."""
    rng = generator(seed)
    root = np.logspace(0, 3, DIM)[:, None] * ortho_group.rvs(DIM, random_state=rng)
    centre = rng.uniform(-3, 3, DIM)
    return Objective(lambda x: np.sum((root @ (x - centre)) ** 2), DIM, budget=budget, optimum=0, target=1e-8)


@pytest.mark.parametrize(("first", "second"), [("CMA-ES", "BFGS"), ("BFGS", "CMA-ES")])
def test_warm_beats_cold_on_an_ill_conditioned_quadratic(first, second):
    spent = {"warm": [], "point only": [], "cold": []}
    for seed in range(5):
        prefix = quadratic(seed)
        assert take_turn(IMPROVED[first], prefix, generator(seed), until=Until(value=1e-2))
        warm = prefix.handover()
        point_only = replace(Handover.cold(warm.x), value=warm.value, step=warm.axes()[1][-1])
        for label, start in zip(spent, (warm, point_only, None), strict=True):
            objective = quadratic(seed, 5000)
            run_with_restarts(IMPROVED[second], objective, generator(seed), start=start)
            spent[label].append(objective.evaluations)
    assert 2 * np.median(spent["warm"]) < min(np.median(spent["point only"]), np.median(spent["cold"]))


@pytest.mark.parametrize("first", {**IMPROVED, **BLIND})
def test_every_solver_continues_from_every_other(first):
    prefix = bbob_objective(8, 3, 1, budget=10_000)
    take_turn({**IMPROVED, **BLIND}[first], prefix, generator(1), until=Until(evaluations=45))
    handover = prefix.handover()
    assert handover.value == prefix.best_value
    for name, solver in {**IMPROVED, **BLIND}.items():
        objective = bbob_objective(8, 3, 1, budget=555)
        take_turn(solver, objective, generator(2), start=handover)
        assert objective.best_value < handover.value, name


def test_an_early_shape_does_not_hold_bfgs_back():
    precisions = []
    for instance in range(1, 6):
        objective = bbob_objective(10, 5, instance, budget=552)
        take_turn(IMPROVED["CMA-ES"], objective, generator(instance), until=Until(evaluations=152))
        take_turn(IMPROVED["BFGS"], objective, generator(instance), start=objective.handover())
        precisions.append(objective.precision_at(552))
    assert np.median(precisions) < 1e-4


def test_cmaes_learns_from_its_last_whole_generation_and_carries_on_from_there():
    objective = bbob_objective(10, 5, 1, budget=1000)
    take_turn(IMPROVED["CMA-ES"], objective, generator(1), until=Until(evaluations=152))
    before = objective.handover()
    assert before.memory.generation == 152 / 8
    take_turn(IMPROVED["CMA-ES"], objective, generator(2), start=before, until=Until(evaluations=153))
    after = objective.handover()
    np.testing.assert_allclose(after.step**2 * after.shape, before.step**2 * before.shape, atol=1e-12)
    np.testing.assert_allclose(after.memory.mean, before.memory.mean)


@pytest.mark.parametrize("name", ["DE", "PSO"])
def test_the_papers_populations_start_within_a_tenth_of_the_best_point(name):
    start = replace(Handover.cold(np.array([1.0, -2.0])), value=1.0)
    objective, points = watched(lambda x: x @ x, 2, budget=10)
    take_turn(PAPER[name], objective, generator(1), start=start)
    assert 0.05 < np.abs(points - start.x).max() <= 0.1 + 1e-12


@pytest.mark.parametrize("shape", [[[np.nan, 0], [0, 1]], [[1, 3], [3, 1]], [[1, 0], [0, 0]], [[0, 0], [0, 0]]])
@pytest.mark.parametrize("step", [0, 1e-300, 1e300, np.nan])
def test_a_broken_model_still_gives_usable_axes(shape, step):
    points, values = np.zeros((3, 2)), np.ones(3)
    _, deviations = Handover.of(points[0], 1.0, points, values, Model(step, np.array(shape, float))).axes()
    assert 0 < deviations[0] <= deviations[1] <= 2
