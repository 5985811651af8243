"""What is optimised: a suite's problem, or a user's function in a box. Solvers see either on one cube."""

import math
import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.files import StrPath
from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import Suite

BOUND = 5.0
"""Solvers search the cube [-BOUND, BOUND]^D."""

MAX_DIM = 1000
MAX_INSTANCES = 1000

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
        points: Floats = np.minimum(np.maximum(self._centre + self._scale * rows, self.lower), self.upper)
        if np.abs(rows).max(initial=0) < BOUND:
            return points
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


def real_number(answer: Any) -> float:
    """f's answer as a float, infinite for a failed evaluation."""
    try:
        value = float(answer if isinstance(answer, float) else np.asarray(answer).item())
    except TypeError, ValueError:
        raise UsageError(f"f must return one real number, but returned {answer!r}.") from None
    return value if math.isfinite(value) else math.inf


def box_of(bounds: Any, x0: ArrayLike | None) -> Box:
    if isinstance(bounds, Bounds):
        # scipy lets a single pair stand for every variable of x0.
        pairs = np.column_stack([bounds.lb, bounds.ub]).astype(float)
        pairs = pairs.repeat(np.size(x0), axis=0) if len(pairs) == 1 and x0 is not None else pairs
    else:
        pairs = _pairs(bounds)
    if len(pairs) > MAX_DIM:
        raise UsageError(f"There are {len(pairs):,} variables, and the limit is {MAX_DIM:,}.")
    for index, (lower, upper) in enumerate(zip(pairs[:, 0], pairs[:, 1], strict=True)):
        if not -math.inf < lower <= upper < math.inf:
            raise UsageError(
                f"The bounds of x[{index}] are ({lower:g}, {upper:g}). They must be finite, the lower first."
            )
    return Box(pairs[:, 0], pairs[:, 1])


def _pairs(bounds: Any) -> Floats:
    try:
        pairs = np.array(bounds, dtype=float)
    except TypeError, ValueError:
        pairs = np.empty(0)
    advice = "one (lower, upper) pair a variable, such as [(-5, 5), (0, 1)], or scipy's Bounds(lowers, uppers)"
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise UsageError(f"Give bounds as {advice}, not {bounds!r}.")
    if len(pairs) == 2 and (pairs[0] < pairs[1]).all() and pairs[0, 1] != pairs[1, 0]:
        # Tuples say that they are pairs, unless as pairs they leave nothing to search.
        are_tuples = all(isinstance(pair, tuple) for pair in bounds)
        if not are_tuples or not (pairs[:, 0] < pairs[:, 1]).any():
            raise UsageError(f"The bounds {bounds!r} may mean [lowers, uppers], as in pycma. Give {advice}.")
    return pairs


@dataclass(frozen=True, eq=False)
class Problem:
    """A function of your own for the live experiments, with a (lower, upper) pair of `bounds` for each variable.

    With `instances=N` it is called as `function(x, instance)`, with an instance from 1 to N. `optimum` is its best
    possible value if you know that, or one for each instance. An edit to one of `files`, such as a mesh or a program
    that the function runs, counts as an edit to the problem. docs/your-simulator.md has the rest.

    >>> Problem(sum, [(0, 1), (2, 2), (-1, 1)], instances=2, optimum=1).optima()
    [1.0, 1.0]
    """

    function: Callable[..., Any]
    bounds: ArrayLike | Bounds
    _: KW_ONLY
    name: str | None = None
    optimum: float | Sequence[float] | None = None
    maximize: bool = False
    instances: int | None = None
    files: StrPath | Sequence[StrPath] = ()

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise UsageError(f"A Problem takes a function of one array, and then bounds, not {self.function!r}.")
        is_count = isinstance(self.instances, int | np.integer) and not isinstance(self.instances, bool)
        if self.instances is not None and not (is_count and 1 <= self.instances <= MAX_INSTANCES):
            raise UsageError(f"instances is their number, from 1 to {MAX_INSTANCES:,}, not {self.instances!r}.")
        if not isinstance(self.maximize, bool | np.bool_):
            raise UsageError(f"maximize is True or False, not {self.maximize!r}.")
        self.box()
        self.optima()

    def box(self) -> Box:
        return box_of(self.bounds, None)

    def paths(self) -> list[Path]:
        files = [self.files] if isinstance(self.files, str | os.PathLike) else self.files
        return [Path(file).expanduser() for file in files]

    def optima(self) -> list[float]:
        """The optimum of each instance; empty where it is unknown."""
        if self.optimum is None:
            return []
        try:
            optima = np.broadcast_to(np.array(self.optimum, float), self.instances or 1)
        except TypeError, ValueError:
            optima = np.array([math.nan])
        if not np.isfinite(optima).all():
            raise UsageError(f"The optimum is a finite number, or one for each instance, not {self.optimum!r}.")
        return list(map(float, optima))


def suite_problem(suite: Suite, function: int, dim: int, instance: int) -> tuple[Function, float]:
    """A suite's function on the solvers' cube, and its lowest value."""
    problem, optimum = suite.make(function, dim, instance)
    if suite.box != (-BOUND, BOUND):
        problem = Boxed(problem, np.full(dim, suite.box[0]), np.full(dim, suite.box[1]))
    return problem, optimum
