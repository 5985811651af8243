"""BBOB's penalty for leaving the box [-5, 5]. On five functions, ioh's `raw_y` lacks it."""

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.runs import Floats
from dynas_bounds.data.suite import BBOB

BOX = BBOB.box[1]


def missing_weight(function: int, dim: int) -> float:
    """The weight of the penalty that `raw_y` lacks; 0 where it is the whole precision."""
    return {4: 100.0, 16: 10.0 / dim, 17: 10.0, 18: 10.0, 23: 1.0}.get(function, 0.0)


def violation(positions: ArrayLike) -> Floats:
    """The squared distance from the box, for coordinates along the last axis.

    >>> violation([[1, -7], [5, 0]]).tolist()
    [4.0, 0.0]
    """
    excess = np.maximum(np.abs(np.asarray(positions, dtype=float)) - BOX, 0)
    squared: Floats = (excess * excess).sum(-1)
    return squared
