"""BFGS, by scipy."""

import contextlib
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import optimize

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective, Stalled
from dynas_bounds.live.solvers.gradient import Differences

NEAREST_TELLING = 1e-5
"""Closer points, such as those of finite differences, show rounding in place of curvature."""

STEP_SHARE = 0.2
"""BFGS converges fast, so the way still to go is a fraction of its last steps."""


@dataclass(frozen=True)
class Bfgs:
    """BFGS on forward differences. It ignores the bounds.

    Plain, it takes the hand-over's shape as its inverse Hessian. It leaves a tenth of its own inverse Hessian
    as the shape, and the mean length of its last two steps as the step size.

    A shape has no scale of its own, which `calibrated` supplies both ways: the recent points tell the
    curvature for the inverse Hessian that it takes, and the step size that it leaves is measured in the
    metric of the shape. It also differentiates along the shape's axes. `patience` is as in `Differences`.
    """

    calibrated: bool = True
    patience: float = 8
    gtol: float = 0.0

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        descent = Descent(self, objective, start)
        objective.describe(descent.model)
        descent.run()


class Descent:
    """One BFGS search, of at most about `allowance` evaluations."""

    def __init__(self, settings: Bfgs, objective: Objective, start: Handover, allowance: float = math.inf) -> None:
        self._settings = settings
        self._start = start
        self._differences = Differences(
            objective, start, along_axes=settings.calibrated, patience=settings.patience, allowance=allowance
        )
        self._first_inverse = start.shape
        self._path: list[tuple[Floats, Floats]] = []

    def run(self) -> None:
        differences, start = self._differences, self._start
        with contextlib.suppress(Stalled):
            differences.gradient(start.x)
            self._note_iterate(start.x)
            if not start.is_cold:
                self._first_inverse = self._inverse_hessian_from_shape()
            optimize.minimize(
                differences.value,
                start.x,
                jac=differences.gradient,
                method="BFGS",
                callback=self._note_iterate,
                options={
                    "gtol": self._settings.gtol,
                    "maxiter": math.inf,
                    "hess_inv0": None if start.is_cold else self._first_inverse,
                },
            )

    def model(self) -> Model | None:
        """scipy gives up its inverse Hessian only when it ends by itself, so the updates are replayed."""
        if len(self._path) < 2:
            return None if self._start.is_cold else Model(self._start.step, self._start.shape)
        inverse = self._first_inverse
        steps = []
        for (x, gradient), (next_x, next_gradient) in pairwise(self._path):
            step, change = next_x - x, next_gradient - gradient
            steps.append(step)
            if (curvature := step @ change) > 0:
                projection = np.eye(len(x)) - np.outer(step, change) / curvature
                inverse = projection @ inverse @ projection.T + np.outer(step, step) / curvature
        last = np.array(steps[-2:])
        if not self._settings.calibrated:
            return Model(float(np.linalg.norm(last, axis=1).mean()), 0.1 * inverse)
        if not np.isfinite(inverse).all():
            return None
        lengths = np.sqrt(np.abs(np.sum(last @ np.linalg.pinv(inverse, hermitian=True) * last, axis=1)))
        return Model(STEP_SHARE * float(lengths.mean()) / math.sqrt(len(inverse)), inverse)

    def _note_iterate(self, x: Floats) -> None:
        self._path.append((x, self._differences.latest_gradient))

    def _inverse_hessian_from_shape(self) -> Floats:
        start = self._start
        directions, deviations = start.axes()
        inverse: Floats = (directions * deviations**2) @ directions.T
        scale = float(np.trace(start.shape) / np.trace(inverse))
        if self._settings.calibrated:
            offsets = start.points - start.x
            rise = start.values - start.value - offsets @ self._differences.latest_gradient
            curvatures = np.abs(2 * rise / np.sum((offsets @ directions / deviations) ** 2, axis=1))
            telling = (np.linalg.norm(offsets, axis=1) > NEAREST_TELLING) & np.isfinite(np.log(curvatures))
            if telling.any():
                # Under a perfect shape all curvatures agree. The more they differ, the flatter the directions
                # that it has missed, and BFGS mends too long a step far sooner than too short a one.
                lowest = curvatures[telling].min()
                scale = float(np.median(curvatures[telling]) / lowest / lowest)
        inverse = inverse * scale
        if not np.isfinite(inverse).all():
            raise Stalled
        # scipy wants it exactly symmetric.
        return (inverse + inverse.T) / 2
