"""What is optimised: a suite's problem, or a user's function in a box. Solvers see either on one cube."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import Suite

BOUND = 5.0
"""Solvers search the cube [-BOUND, BOUND]^D."""

Function = Callable[[Floats], float]


class Boxed:
    """A function on a box, as a function on the solvers' cube. A point outside is clipped to it.

    >>> Boxed(sum, [0, 0], [1, 100])(np.array([0.0, 7.0]))
    100.5
    """

    def __init__(self, function: Function, lower: ArrayLike, upper: ArrayLike) -> None:
        self._function = function
        self._lower, self._upper = np.asarray(lower, float), np.asarray(upper, float)

    def __call__(self, x: Floats) -> float:
        if x.shape != self._lower.shape or not np.isfinite(x).all():
            return math.nan
        share = (np.clip(x, -BOUND, BOUND) + BOUND) / (2 * BOUND)
        # Clipped again, because rounding can put the sum just outside.
        return float(self._function(np.clip((1 - share) * self._lower + share * self._upper, self._lower, self._upper)))


def suite_problem(suite: Suite, function: int, dim: int, instance: int) -> tuple[Function, float]:
    """A suite's function on the solvers' cube, and its lowest value."""
    problem, optimum = suite.make(function, dim, instance)
    if suite.box != (-BOUND, BOUND):
        problem = Boxed(problem, np.full(dim, suite.box[0]), np.full(dim, suite.box[1]))
    return problem, optimum


def real_number(answer: Any) -> float:
    """The answer of a user's function as a float, infinite for a failed evaluation."""
    try:
        value = float(answer if isinstance(answer, float) else np.asarray(answer).item())
    except (TypeError, ValueError):
        raise UsageError(f"f must return one real number, but returned {answer!r}.") from None
    return value if math.isfinite(value) else math.inf
