"""IPOP-CMA-ES."""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.solvers.cmaes import Cmaes


@dataclass(frozen=True)
class Ipop:
    """CMA-ES that restarts at random with twice the population, up to `doublings` times."""

    doublings: int = 9

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        for doubling in range(self.doublings + 1):
            Cmaes(crowd=2**doubling)(objective, start, rng)
            start = Handover.random(objective.dim, rng)
