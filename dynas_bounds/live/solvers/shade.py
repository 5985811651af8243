"""Success-history differential evolution (Tanabe and Fukunaga's SHADE, 2013)."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND
from dynas_bounds.live.solvers.rounding import rounding

MEMORY = 6
LEADING = 0.15


@dataclass(frozen=True)
class Shade:
    """Current-to-pbest/1/bin. The scale and the crossover rate follow those that have lately gained most."""

    members_per_dim: float = 8

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        size, dim = max(round(self.members_per_dim * objective.dim), 6), objective.dim
        points = start.population(size, rng)
        values, members = objective.many(points), np.arange(size)
        scales, rates = np.full(MEMORY, 0.5), np.full(MEMORY, 0.5)
        for generation in count():
            order = values.argsort()
            if not values[order[size // 2]] - values[order[0]] > rounding(values[order[0]]):
                return
            slots, leaders, forced = (rng.random((3, size)) * [[MEMORY], [max(2, size * LEADING)], [dim]]).astype(int)
            scale = np.minimum(np.abs(scales[slots] + 0.1 * rng.standard_cauchy(size)), 1)
            rate = (rates[slots] + 0.1 * rng.standard_normal(size)).clip(0, 1)
            pull = points[order[leaders]] - points + points[rng.permutation(size)] - points[rng.permutation(size)]
            mutants = points + scale[:, None] * pull
            mutants = np.where(np.abs(mutants) > BOUND, (points + np.copysign(BOUND, mutants)) / 2, mutants)
            crossed = rng.random((size, dim)) < rate[:, None]
            crossed[members, forced] = True
            trials = np.where(crossed, mutants, points)
            new = objective.many(trials)
            gains = np.where((new < values) & (values < math.inf), values - new, 0)
            if gains.any():
                gains /= gains.max()
                scales[generation % MEMORY] = gains @ scale**2 / (gains @ scale)
                rates[generation % MEMORY] = gains @ rate / gains.sum()
            better = new <= values
            points[better], values[better] = trials[better], new[better]
