"""Sequential least-squares quadratic programming, by scipy."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND
from dynas_bounds.live.solvers.gradient import Differences


@dataclass(frozen=True)
class Slsqp:
    """SLSQP within the bounds. scipy takes no first Hessian, so the shape only guides the differences."""

    patience: float = 8

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        differences = Differences(objective, start, along_axes=True, patience=self.patience)
        optimize.minimize(
            differences.value,
            start.x,
            jac=differences.gradient,
            method="SLSQP",
            bounds=optimize.Bounds(-BOUND, BOUND),
            options={"ftol": objective.resolution / 100, "maxiter": min(objective.budget, 2**30)},
        )
