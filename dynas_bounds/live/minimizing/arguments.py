"""Checks on what a caller gives to `minimize` and `Optimizer`."""

import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats
from dynas_bounds.live.problems import Box


def whole(name: str, value: Any, *, least: int) -> int:
    try:
        number = operator.index(int(value) if isinstance(value, float) and value.is_integer() else value)
    except TypeError:
        number = least - 1
    if number < least:
        raise UsageError(f"The {name} must be a whole number of at least {least}, not {value!r}.")
    return number


def start_in(box: Box, x0: ArrayLike) -> Floats:
    try:
        x = np.array(x0, dtype=float, ndmin=1)
    except TypeError, ValueError:
        x = np.empty(0)
    if x.shape != box.lower.shape:
        raise UsageError(f"x0 must be {len(box.lower)} numbers, one a variable, not {x0!r}.")
    if len(outside := np.flatnonzero(~((box.lower <= x) & (x <= box.upper)))):
        raise UsageError(f"x0[{outside[0]}] is {x[outside[0]]:g}, which lies outside its bounds.")
    return x
