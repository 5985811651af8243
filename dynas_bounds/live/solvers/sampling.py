"""The samples of CMA-ES: spread more evenly than by chance, and brought into the box."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.problems import BOUND, inside

DRAWN_AT_ONCE = 2000
"""About so many numbers, since a call of `qr` costs more than a small generation's arithmetic."""


def generations(size: int, dim: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Standard normal points, one a row. The first half are orthogonal, D at a time, and the others mirror its last.

    >>> a, b, minus_a, minus_b = next(generations(4, 3, np.random.default_rng(1)))
    >>> bool(abs(a @ b) < 1e-12), bool((a == -minus_a).all())
    (True, True)
    """
    pairs = size // 2
    free = size - pairs
    shape = (math.ceil(DRAWN_AT_ONCE / (size * dim)), math.ceil(free / dim), dim, min(free, dim))
    while True:
        columns = rng.standard_normal(shape)
        directions, triangles = np.linalg.qr(columns)
        # Without the triangles' signs, some directions would never be drawn.
        lengths = np.copysign(np.linalg.norm(columns, axis=2), triangles.diagonal(axis1=2, axis2=3))
        rows = (directions.swapaxes(2, 3) * lengths[..., None]).reshape(len(columns), -1, dim)[:, :free]
        yield from np.concatenate([rows, -rows[:, -pairs:]], axis=1)


def mirrored_mass(weights: Floats) -> float:
    """The effective number of parents, given each point's weight in its generation's order.

    Mirrored parents cancel. If that were ignored, the step would shrink wherever selection is nearly random.

    >>> mirrored_mass(np.array([0.5, 0.5, 0.0, 0.0])), mirrored_mass(np.array([0.75, 0.0, 0.25, 0.0]))
    (2.0, 4.0)
    """
    pairs = len(weights) // 2
    return 1 / float(weights.dot(weights) - 2 * weights[-pairs:].dot(weights[-2 * pairs : -pairs]))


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
