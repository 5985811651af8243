"""Brings the samples of a normal distribution into the box."""

from contextlib import suppress

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.problems import BOUND, inside


def likeliest_inside(points: Floats, covariance: Floats) -> Floats:
    """Pins the coordinate that is furthest out to its bound, moves the others along with it, and repeats.

    Clipping would push a point out of a narrow valley, and CMA-ES would stall where such a valley meets a bound.

    >>> likeliest_inside(np.array([[7.0, 1.0], [0.0, 1.0]]), np.array([[1.0, 0.5], [0.5, 1.0]])).tolist()
    [[5.0, 0.0], [0.0, 1.0]]
    """
    if np.abs(points).max() <= BOUND:
        return points
    repaired, rows = points.copy(), np.arange(len(points))
    pinned = np.empty((len(points), 0), int)
    with suppress(np.linalg.LinAlgError):
        for _ in range(points.shape[1]):
            distances = np.abs(repaired[rows])
            is_outside = distances.max(axis=1) > BOUND
            if not is_outside.any():
                break
            rows = rows[is_outside]
            pinned = np.column_stack([pinned, distances.argmax(axis=1)])[is_outside]
            places = rows[:, None], pinned
            bounds = np.copysign(BOUND, repaired[places])
            among = covariance[pinned[:, :, None], pinned[:, None, :]]
            pulls = np.zeros_like(points)
            pulls[places] = np.linalg.solve(among, (bounds - repaired[places])[:, :, None])[:, :, 0]
            repaired += pulls @ covariance
            repaired[places] = bounds
    return inside(repaired)
