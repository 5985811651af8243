"""Forward differences for the gradient-based solvers."""

import math

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective, Stalled

DIFFERENCE_STEP = math.sqrt(np.finfo(float).eps)
"""scipy's default."""

MAX_STRETCH = 100.0


class Differences:
    """A value and a gradient function for scipy. The gradient is one batch, without scipy's costly set-up.

    With `along_axes` the differences follow the hand-over's principal axes, with longer steps along the
    flatter ones. On an ill-conditioned function, differences along the coordinates drown the flat directions
    in the error of the steep ones. With `patience`, that many gradients' worth of evaluations without
    progress is a stall.
    """

    def __init__(
        self,
        objective: Objective,
        start: Handover,
        *,
        along_axes: bool = False,
        patience: float = math.inf,
        allowance: float = math.inf,
    ) -> None:
        self._objective = objective
        self._key, self._value = (b"" if start.is_cold else start.x.tobytes()), start.value
        self._gradient_key = b""
        self.latest_gradient: Floats = np.zeros(objective.dim)
        self.lowest = start.value
        self._patience = patience * (objective.dim + 1)
        self._last_progress = objective.evaluations
        self._deadline = objective.evaluations + allowance
        directions, lengths = np.eye(objective.dim), np.full(objective.dim, DIFFERENCE_STEP)
        if along_axes and not start.is_cold:
            directions, deviations = start.axes()
            lengths *= np.minimum(np.sqrt(deviations / deviations[0]), MAX_STRETCH)
        self._steps = (directions * lengths).T
        self._to_gradient = directions / lengths

    def value(self, x: Floats) -> float:
        key = x.tobytes()
        if key != self._key:
            objective = self._objective
            if objective.evaluations >= min(self._deadline, self._last_progress + self._patience):
                raise Stalled
            self._key, self._value = key, objective(x)
            if self._value < self.lowest - objective.resolution:
                self.lowest, self._last_progress = self._value, objective.evaluations
        return self._value

    def gradient(self, x: Floats) -> Floats:
        key = x.tobytes()
        if key != self._gradient_key:
            value = self.value(x)
            if value == math.inf:
                slopes = np.zeros(len(x))
            elif not self._objective.clips:
                slopes = self._objective.many(x + self._steps) - value
            else:
                # Inwards, because a clipped function is flat beyond its box.
                signs = np.where(self._steps @ x > 0, -1.0, 1.0)
                slopes = signs * (self._objective.many(x + signs[:, None] * self._steps) - value)
            self._gradient_key, self.latest_gradient = key, self._to_gradient @ slopes
        return self.latest_gradient
