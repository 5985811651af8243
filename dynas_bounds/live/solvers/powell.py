"""Powell's conjugate directions, by scipy."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective


@dataclass(frozen=True)
class Powell:
    """The first directions are the hand-over's axes. It ignores the bounds."""

    line_tolerance: float = 1e-4

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        directions, deviations = start.axes()
        options = {"direc": (directions * deviations).T, "xtol": self.line_tolerance, "ftol": 1e-15}
        optimize.minimize(objective, start.x, method="Powell", options=options)
