"""The only tolerance of the blind solvers: what rounding can explain. It scales with the function."""

import sys

SHORTEST_STEP = 1e-14
"""A few units in the last place of a coordinate of the cube."""


def rounding(value: float) -> float:
    """The error to expect in a computed value of this size."""
    return 4 * sys.float_info.epsilon * abs(value)
