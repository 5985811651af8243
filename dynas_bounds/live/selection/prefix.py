"""The first part of every selected run: a short CMA-ES search, whose trajectory the selector reads."""

import math
from typing import NamedTuple

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.handover import Handover
from dynas_bounds.live.objective import Objective
from dynas_bounds.live.solvers.cmaes import Cmaes, default_population
from dynas_bounds.live.turns import take_turn

PREFIX_PER_DIM = 30


class Prefix(NamedTuple):
    """All that a selector and the next solver get to see: points, raw values and the hand-over."""

    points: Floats
    values: Floats
    handover: Handover


def prefix_length(dim: int) -> int:
    """30·D evaluations, rounded up to whole generations.

    >>> prefix_length(5), prefix_length(10)
    (152, 300)
    """
    population = default_population(dim)
    return math.ceil(PREFIX_PER_DIM * dim / population) * population


def run_prefix(objective: Objective, rng: np.random.Generator) -> Prefix:
    """Run CMA-ES from a random point. Should it stall early, it restarts, and its best attempt hands over."""
    # An objective of its own keeps every point, and knows nothing of the optimum.
    own = Objective(
        objective,
        objective.dim,
        budget=prefix_length(objective.dim),
        resolution=objective.resolution,
        keep_all=True,
    )
    attempts: list[Handover] = []
    while not attempts or not (own.finished or objective.finished):
        take_turn(Cmaes(), own, rng.spawn(1)[0])
        attempts.append(own.handover())
    return Prefix(*own.trajectory(), min(attempts, key=lambda attempt: attempt.value))
