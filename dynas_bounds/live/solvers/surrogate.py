"""A quadratic model of the latest points, which ranks a generation from few evaluations (after Hansen, 2019)."""

import math
from functools import cache

import numpy as np
from scipy.linalg import lapack

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.engine.objective import Objective

MOST_TERMS = 300
"""Beyond 23-D the model has no mixed terms, whose fit costs the sixth power of the dimension."""


@cache
def _products(dim: int, terms: int) -> tuple[Ints, Ints]:
    """The two factors of each term among (1, z): the constant, the linear terms, the squares, then the mixed ones."""
    pairs = [(0, i) for i in range(dim + 1)] + [(i, i) for i in range(1, dim + 1)]
    if terms > len(pairs):
        pairs += [(i, j) for i in range(1, dim + 1) for j in range(i + 1, dim + 1)]
    first, second = np.array(pairs[:terms]).T
    return first, second


class Surrogate:
    """It is linear, separable or full, as the points allow. Better points weigh more."""

    def __init__(self, dim: int, population: int, trust: float) -> None:
        self._dim, self._trust = dim, trust
        self._centre, self._whitening = np.zeros(dim), np.eye(dim)
        full = (dim + 1) * (dim + 2) // 2
        self._sizes = (dim + 1, 2 * dim + 1, *([full] if full <= MOST_TERMS else []))
        self._kept = max(population, 2 * self._sizes[-1])
        self._points, self._values = np.empty((0, dim)), np.empty(0)
        self._form: Floats | None = None  # The model as a quadratic form in (1, z).
        self._share = 0.0  # Of a generation, to evaluate first: half of what the last one needed.
        # A fit is dear in many dimensions, so a model that keeps failing rests for some generations.
        self._failures = self._resting = 0

    def add(self, points: Floats, values: Floats) -> None:
        if math.inf in values.tolist():
            points, values = points[values < math.inf], values[values < math.inf]
        self._points = np.concatenate([self._points, points])[-self._kept :]
        self._values = np.concatenate([self._values, values])[-self._kept :]

    def rank(self, objective: Objective, points: Floats, centre: Floats, whitening: Floats) -> tuple[Ints, Floats]:
        """The points from best to worst, and the values of those that were evaluated to be sure of that."""
        size = len(points)
        if self._resting:
            self._resting -= 1
            values = objective.many(points)
            self.add(points, values)
            return values.argsort(), values
        waiting = np.arange(size) if self._form is None else self._predict(self._form, points).argsort()
        values = np.full(size, math.nan)
        batch = max(1, self._dim // 7, int(self._share * size))
        while True:
            chosen, waiting = waiting[:batch], waiting[batch:]
            asked = points[chosen]
            values[chosen] = told = objective.many(asked)
            self.add(asked, told)
            if not len(waiting):
                self._share, self._resting, self._form = 0.5, min(self._failures, self._dim // 4), None
                self._failures += 1
                return values.argsort(), values
            agreement = self._fit(centre, whitening, size - len(waiting))
            if self._form is not None:
                predicted = self._predict(self._form, points)
                if agreement >= self._trust and told.max() < math.inf:
                    self._share, self._failures = (size - len(waiting)) / size / 2, 0
                    predicted[values == math.inf] = math.inf
                    return predicted.argsort(), values[~np.isnan(values)]
                waiting = waiting[predicted[waiting].argsort()]
            batch = size - len(waiting)

    def minimum(self) -> Floats | None:
        """The model's stationary point, if it is a minimum."""
        if self._form is None:
            return None
        _, step, has_no_minimum = lapack.dposv(self._form[1:, 1:], -self._form[0, 1:])
        if has_no_minimum:
            return None
        *_, way, failed = lapack.dgesv(self._whitening.T, step)
        point: Floats = self._centre + way
        return point if not failed and np.isfinite(point).all() else None

    def _homogeneous(self, points: Floats) -> Floats:
        z = np.empty((len(points), self._dim + 1))
        z[:, 0] = 1
        z[:, 1:] = (points - self._centre).dot(self._whitening)
        return z

    def _predict(self, form: Floats, points: Floats) -> Floats:
        z = self._homogeneous(points)
        predicted: Floats = np.vecdot(z.dot(form), z)
        return predicted

    def _fit(self, centre: Floats, whitening: Floats, fresh: int) -> float:
        """Fit by least squares, and give Kendall's τ between the model and the latest values."""
        values, self._form = self._values, None
        count = max(int(0.75 * len(values)), min(len(values), int(1.1 * self._sizes[-1]) + 1))
        terms = max((size for size in self._sizes if 1.1 * size <= count), default=0)
        best = values.argsort()[:count]
        if not terms or not 0 < (spread := values[best[-1]] - values[best[0]]) < math.inf:
            return 0.0
        self._centre, self._whitening = centre, whitening
        z = self._homogeneous(self._points)
        first, second = _products(self._dim, terms)
        weights = 20 - 19 / count * np.arange(count)
        factors = np.ascontiguousarray(z[best].T) * np.sqrt(weights)
        design = factors[first]
        design *= factors[second]
        gram = design @ design.T
        gram.flat[:: terms + 1] *= 1 + 1e-12
        heights = (values[best] - values[best[0]]) / spread * weights
        _, coefficients, failed = lapack.dposv(gram.T, design @ heights, lower=True, overwrite_a=True)
        if failed or not np.isfinite(coefficients).all():
            return 0.0
        form = np.zeros((self._dim + 1, self._dim + 1))
        form[first, second] = coefficients
        self._form = form + form.T
        latest = min(max(15, int(1.2 * fresh)), 100)
        values, z = values[-latest:], z[-latest:]
        predicted = np.vecdot(z.dot(form), z)
        agreeing = np.vdot(np.sign(values[:, None] - values), np.sign(predicted[:, None] - predicted))
        return float(agreeing) / (len(values) * (len(values) - 1))
