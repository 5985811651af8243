"""What is optimised: a suite's problem, or a user's function in a box. Solvers see either on one cube."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import Suite

BOUND = 5.0
"""Solvers search the cube [-BOUND, BOUND]^D."""

Function = Callable[[Floats], float]


def inside(points: Floats) -> Floats:
    """The nearest points of the cube. This is several times as fast as `clip`."""
    return np.minimum(np.maximum(points, -BOUND), BOUND)


class Box:
    """Maps the solvers' cube onto a box. A variable with equal bounds is fixed, and has no coordinate in the cube.

    >>> Box([0, 3, 0], [1, 3, 100]).from_cube(np.array([[0.0, 7.0]])).tolist()
    [[0.5, 3.0, 100.0]]
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        self.lower, self.upper = np.asarray(lower, float), np.asarray(upper, float)
        self._free = np.flatnonzero(self.lower < self.upper)
        self.dim = len(self._free)
        # Halves, so that the width of a huge box cannot overflow.
        self._centre = self.lower / 2 + self.upper / 2
        self._scale = (self.upper / 2 - self.lower / 2) / BOUND

    def from_cube(self, rows: Floats) -> Floats:
        if self.dim < len(self.lower):
            rows, free = np.zeros((len(rows), len(self.lower))), rows
            rows[:, self._free] = free
        # Rounding must neither take a point out of the box, nor keep one on a face of the cube off its bound.
        points = np.minimum(np.maximum(self._centre + self._scale * rows, self.lower), self.upper)
        return np.where(rows >= BOUND, self.upper, np.where(rows <= -BOUND, self.lower, points))

    def to_cube(self, x: Floats) -> Floats:
        return inside(np.nan_to_num((x - self._centre)[self._free] / self._scale[self._free]))


class Boxed:
    """A function on a box, as a function on the solvers' cube. A point outside is clipped to it."""

    def __init__(self, function: Function, lower: ArrayLike, upper: ArrayLike) -> None:
        self._function, self._box = function, Box(lower, upper)

    def __call__(self, x: Floats) -> float:
        if x.shape != (self._box.dim,) or not np.isfinite(x).all():
            return math.nan
        return float(self._function(self._box.from_cube(x[None])[0]))


def suite_problem(suite: Suite, function: int, dim: int, instance: int) -> tuple[Function, float]:
    """A suite's function on the solvers' cube, and its lowest value."""
    problem, optimum = suite.make(function, dim, instance)
    if suite.box != (-BOUND, BOUND):
        problem = Boxed(problem, np.full(dim, suite.box[0]), np.full(dim, suite.box[1]))
    return problem, optimum
