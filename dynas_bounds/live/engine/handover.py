"""The neutral state that one solver leaves and any other can start from."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.problems import BOUND

COLD_STEP = 2.0
MIN_STEP = 1e-12
MAX_CONDITION = 1e13
"""Just below the condition number at which CMA-ES gives up."""


class Model(NamedTuple):
    """A solver's idea of where to look next: a normal distribution with covariance `step² · shape`.

    `memory` is whatever else the same solver needs to carry on from a copy of this state. Other solvers ignore it.
    """

    step: float
    shape: Floats
    memory: object = None


@dataclass(frozen=True, eq=False)
class Handover:
    """The best point and its value, the model around it, and the recent points with their raw values."""

    x: Floats
    value: float
    step: float
    shape: Floats
    points: Floats
    values: Floats
    memory: object = None

    @classmethod
    def cold(cls, x: Floats) -> Self:
        """A start that knows nothing: not even the value of `x`."""
        return cls(x, math.inf, COLD_STEP, np.eye(len(x)), np.empty((0, len(x))), np.empty(0))

    @classmethod
    def random(cls, dim: int, rng: np.random.Generator) -> Self:
        """A cold start in [-4, 4]^D. Not at the centre, which many test functions favour."""
        return cls.cold(rng.uniform(1 - BOUND, BOUND - 1, dim))

    @classmethod
    def of(cls, x: Floats, value: float, points: Floats, values: Floats, model: Model | None) -> Self:
        """The state after a turn. Where the solver has no usable model, the recent points give one."""
        if model is None or not _is_usable(model):
            model = model_from_points(x, points, values)
        # scipy refuses a matrix that is symmetric only up to rounding.
        shape = (model.shape + model.shape.T) / 2
        return cls(x, value, model.step, shape, points, values, model.memory)

    @property
    def is_cold(self) -> bool:
        return self.value == math.inf

    def axes(self) -> tuple[Floats, Floats]:
        """The model's principal directions, one a column, and its standard deviation along each, ascending.

        The deviations are positive, no longer than a cold step, and of a bounded condition number.
        """
        variances, directions = np.linalg.eigh(self.shape)
        variances = np.abs(variances)
        relative = np.sqrt(np.maximum(variances / variances.max(), 1 / MAX_CONDITION))
        longest = min(max(self.step * math.sqrt(variances.max()), MIN_STEP), COLD_STEP)
        order = np.argsort(relative)
        return directions[:, order], longest * relative[order]

    def population(self, size: int, rng: np.random.Generator, *, radius: float | None = None) -> Floats:
        """Points in the cube, one a row: anywhere when cold, else `x` and others around it.

        They lie within ±`radius` of `x` or, with no radius, are drawn from the model.
        """
        dim = len(self.x)
        if self.is_cold:
            return rng.uniform(-BOUND, BOUND, (size, dim))
        if radius is None:
            directions, deviations = self.axes()
            offsets = (rng.standard_normal((size, dim)) * deviations) @ directions.T
        else:
            offsets = rng.uniform(-radius, radius, (size, dim))
        offsets[0] = 0
        # The centre is clipped first, or a best point far outside would put every member in one corner.
        points: Floats = np.clip(np.clip(self.x, -BOUND, BOUND) + offsets, -BOUND, BOUND)
        return points


def model_from_points(x: Floats, points: Floats, values: Floats) -> Model:
    """The scatter around `x` of the better third of the points, shrunk towards its diagonal."""
    dim = len(x)
    better = points[np.argsort(values, kind="stable")[: max(len(values) // 3, dim + 1)]] - x
    with np.errstate(all="ignore"):
        scatter = better.T @ better / len(better)
        variance = np.trace(scatter) / dim
        shape = 0.9 * scatter + 0.1 * np.diag(np.diag(scatter)) + 1e-6 * variance * np.eye(dim)
        model = Model(math.sqrt(variance / dim), shape / variance)
    return model if _is_usable(model) else Model(COLD_STEP / 20, np.eye(dim))


def _is_usable(model: Model) -> bool:
    return bool(0 < model.step < math.inf and np.isfinite(model.shape).all() and np.trace(model.shape) > 0)
