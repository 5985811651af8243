"""The arms of `dynas`: each is a kind of search, as an endless series of solvers with their starts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import COLD_STEP, Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.problems import BOUND, inside
from dynas_bounds.live.solvers.active_cmaes import ActiveCmaes
from dynas_bounds.live.solvers.quasi_newton import QuasiNewton
from dynas_bounds.live.solvers.shade import Shade

Starts = Iterator[tuple[Solver, Handover]]

MOST_DOUBLINGS = 9


def around(x: Floats, step: float = COLD_STEP) -> Handover:
    return replace(Handover.cold(x), step=step)


def anywhere(objective: Objective, rng: np.random.Generator) -> Floats:
    return rng.uniform(-BOUND, BOUND, objective.dim)


def growing(objective: Objective, rng: np.random.Generator) -> Starts:
    """For a trend under many local minima: CMA-ES with twice the population each time. The first have a surrogate."""
    with_surrogate = 4 if objective.dim < 10 else 2
    for attempt in count():
        solver = ActiveCmaes(crowd=2 * 2 ** min(attempt, MOST_DOUBLINGS), surrogate=attempt < with_surrogate)
        yield solver, around(anywhere(objective, rng))


def small_steps(objective: Objective, rng: np.random.Generator) -> Starts:
    """For a trend that shows only from close by: CMA-ES with a random, smaller step, at times from the best point."""
    while True:
        x = objective.best_x if rng.random() < 0.3 else anywhere(objective, rng)
        yield ActiveCmaes(crowd=4 ** rng.random() ** 2), around(x, 2 * 100 ** -rng.random())


def descents(objective: Objective, rng: np.random.Generator) -> Starts:
    """For a few smooth basins with no trend."""
    while True:
        yield QuasiNewton(first_step=1.0), around(anywhere(objective, rng))


def hops(objective: Objective, rng: np.random.Generator) -> Starts:
    """For many smooth basins, the better ones near each other: a descent from beside the best point."""
    while True:
        x = objective.best_x.copy()
        if rng.random() < 0.5:
            x[rng.integers(objective.dim)] = rng.uniform(-BOUND, BOUND)
        else:
            x = inside(x + 2 * 10 ** -rng.random() * rng.standard_normal(objective.dim))
        yield QuasiNewton(first_step=0.3), around(x)


def evolution(objective: Objective, rng: np.random.Generator) -> Starts:
    """For several trends at once: differential evolution with a growing population."""
    for attempt in count():
        yield Shade(members_per_dim=8 * 1.5 ** min(attempt, MOST_DOUBLINGS)), around(anywhere(objective, rng))
