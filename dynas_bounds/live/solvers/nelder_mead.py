"""Nelder–Mead, by scipy."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective


@dataclass(frozen=True)
class NelderMead:
    """The simplex starts along the hand-over's axes. It ignores the bounds, on which it would flatten."""

    evaluations_per_dim: int = 1000

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        directions, deviations = start.axes()
        options = {
            "initial_simplex": np.vstack([start.x, start.x + (directions * deviations).T]),
            "adaptive": objective.dim > 1,
            "xatol": math.inf,
            "fatol": objective.resolution,
            "maxfev": self.evaluations_per_dim * objective.dim,
        }
        optimize.minimize(objective, start.x, method="Nelder-Mead", options=options)
