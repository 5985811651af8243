from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.stats import kstest, ortho_group

from dynas_bounds.live import Handover, Objective, Turn, Until, bbob_objective, take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.solvers.cmaes import Cmaes
from dynas_bounds.live.solvers.sampling import generations, likeliest_inside


@pytest.mark.parametrize(("size", "dim"), [(7, 3), (8, 5), (40, 3)])
def test_every_place_in_a_generation_is_standard_normal(size, dim):
    normals = generations(size, dim, generator(1))
    drawn = np.array([next(normals) for _ in range(2000)])
    assert drawn.shape[1:] == (size, dim)
    assert kstest(drawn.reshape(2000, -1), "norm").pvalue.min() > 1e-4


def test_a_repaired_point_is_inside_and_no_less_likely_than_a_clipped_one():
    rng = generator(1)
    root = np.logspace(-3, 0.3, 6)[:, None] * ortho_group.rvs(6, random_state=rng)
    points = np.array([4.5, 0, 0, -4.5, 0, 0]) + rng.standard_normal((200, 6)) @ root
    repaired = likeliest_inside(points, root.T @ root)
    moved, clipped = (
        np.linalg.norm((each - points) @ np.linalg.inv(root), axis=1) for each in (repaired, points.clip(-5, 5))
    )
    assert np.abs(repaired).max() == 5
    assert (moved <= clipped).all()
    assert moved.mean() < clipped.mean() / 10


@pytest.mark.parametrize("seed", range(10))
def test_it_follows_a_narrow_valley_to_an_optimum_on_the_bounds(seed):
    rng = generator(seed)
    root = np.logspace(0, 3, 5)[:, None] * ortho_group.rvs(5, random_state=rng)
    centre = np.append(rng.uniform(-8, 8, 4), 7)
    optimum = 2 * lsq_linear(root, root @ centre, (-5, 5), "bvls", tol=1e-15).cost
    objective = Objective(lambda x: np.sum((root @ (x - centre)) ** 2), 5, budget=2500)
    take_turn(Cmaes(), objective, rng)
    assert objective.best_value < optimum * (1 + 1e-8)


def test_random_selection_does_not_shrink_the_step():
    """Mirrored parents cancel. Left uncorrected, that shrinks the step threefold and more in these 30 generations."""
    changes = []
    for seed in range(20):
        rng = generator(seed)
        start = replace(Handover.cold(np.zeros(10)), step=1e-3)
        objective = Objective(lambda x, rng=rng: rng.random(), 10, budget=10_000)
        turn = Turn(Cmaes(crowd=4, drift=0), objective, rng, start)
        turn.advance(Until(evaluations=1200))
        changes.append(np.log(turn.handover().step / start.step))
    assert abs(np.mean(changes)) < 0.3


def test_a_large_population_does_not_forget_its_covariance():
    """With the tutorial's rate of learning, these runs seldom find the optimum of Griewank-Rosenbrock."""
    solved = 0
    for instance in range(1, 5):
        objective = bbob_objective(19, 10, instance, budget=400_000)
        take_turn(Cmaes(crowd=128), objective, generator(instance))
        solved += objective.hits()[-1] > 0
    assert solved >= 3
