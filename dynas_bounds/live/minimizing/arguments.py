"""Checks on what a caller gives to `minimize` and `Optimizer`."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats
from dynas_bounds.live.problems import Box

MAX_DIM = 1000


def real_number(answer: Any) -> float:
    """f's answer as a float, infinite for a failed evaluation."""
    try:
        value = float(answer if isinstance(answer, float) else np.asarray(answer).item())
    except (TypeError, ValueError):
        raise UsageError(f"f must return one real number, but returned {answer!r}.") from None
    return value if math.isfinite(value) else math.inf


def whole(name: str, value: Any, *, least: int) -> int:
    try:
        number = operator.index(int(value) if isinstance(value, float) and value.is_integer() else value)
    except TypeError:
        number = least - 1
    if number < least:
        raise UsageError(f"The {name} must be a whole number of at least {least}, not {value!r}.")
    return number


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
    except (TypeError, ValueError):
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


def start_in(box: Box, x0: ArrayLike) -> Floats:
    try:
        x = np.array(x0, dtype=float, ndmin=1)
    except (TypeError, ValueError):
        x = np.empty(0)
    if x.shape != box.lower.shape:
        raise UsageError(f"x0 must be {len(box.lower)} numbers, one a variable, not {x0!r}.")
    if len(outside := np.flatnonzero(~((box.lower <= x) & (x <= box.upper)))):
        raise UsageError(f"x0[{outside[0]}] is {x[outside[0]]:g}, which lies outside its bounds.")
    return x
