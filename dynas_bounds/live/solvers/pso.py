"""Particle swarm optimisation."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND


@dataclass(frozen=True)
class ParticleSwarm:
    """A global-best swarm with clipped velocities. `radius` is as in `Handover.population`.

    The inertia falls linearly over the rest of the budget, or over `cooling` generations a dimension if that
    is sooner.
    """

    radius: float | None = None
    cooling: float = 50
    particles: int = 40
    attraction: float = 1.4944
    inertia: tuple[float, float] = (0.9, 0.1)
    max_speed: float = BOUND

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        generations = min(objective.remaining / self.particles, self.cooling * objective.dim)
        first, last = self.inertia
        x = start.population(self.particles, rng, radius=self.radius)
        velocity = rng.uniform(-0.5, 0.5, x.shape) * x.std(axis=0)
        own_best, own_value = x.copy(), np.full(self.particles, math.inf)
        for generation in count():
            values = objective.many(x)
            better = values < own_value
            own_best[better], own_value[better] = x[better], values[better]
            leader = own_value.argmin()
            # The median, because a few particles keep swinging between two basins for ever.
            if generation % 8 == 7 and np.median(values) - own_value[leader] <= objective.resolution:
                return
            pull = self.attraction * rng.random((2, *x.shape))
            velocity *= first + (last - first) * min(generation / generations, 1)
            velocity += pull[0] * (own_best - x) + pull[1] * (own_best[leader] - x)
            velocity = velocity.clip(-self.max_speed, self.max_speed)
            x = (x + velocity).clip(-BOUND, BOUND)
