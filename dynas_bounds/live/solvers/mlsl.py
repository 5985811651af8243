"""Multi-level single linkage."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from dynas_bounds.data.runs import Floats, Ints
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Describer, Objective, no_model
from dynas_bounds.live.problems import BOUND
from dynas_bounds.live.solvers.bfgs import Bfgs, Descent


@dataclass(frozen=True)
class Mlsl:
    """Sample the cube in rounds, and descend from each good point that has no better one nearby.

    Each descent may use `local_share` of the budget. With `takes_start`, the first is from the hand-over.
    """

    local: Bfgs = field(default_factory=Bfgs)
    takes_start: bool = True
    points_per_dim: int = 50
    kept_share: float = 0.1
    local_share: float = 0.1

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        best_model: Describer = no_model

        def descend(origin: Handover) -> None:
            nonlocal best_model
            descent = Descent(self.local, objective, origin, self.local_share * objective.budget)
            before = objective.best_value
            # The hand-over is around the best point, so it takes the model of the descent to it.
            objective.describe(lambda: descent.model() if objective.best_value < before else best_model())
            descent.run()
            if objective.best_value < before:
                best_model = descent.model
            objective.describe(best_model)

        if self.takes_start and not start.is_cold:
            descend(start)
        sample = _Sample(objective.dim)
        while True:
            points = rng.uniform(-BOUND, BOUND, (self.points_per_dim * objective.dim, objective.dim))
            sample.add(points, objective.many(points))
            for index in sample.take_isolated(self.kept_share):
                descend(Handover.cold(sample.points[index]))


def critical_distance(dim: int, points: int) -> float:
    """Rinnooy Kan and Timmer's radius, with σ = 2: a ball that holds 2·ln(n) of n uniform points."""
    log_volume = math.lgamma(1 + dim / 2) + math.log(2 * math.log(points) / points)
    return 2 * BOUND * math.exp(log_volume / dim) / math.sqrt(math.pi)


class _Sample:
    """All sampled points. Each good one knows its distance to the nearest better one."""

    def __init__(self, dim: int) -> None:
        self.points: Floats = np.empty((0, dim))
        self._values: Floats = np.empty(0)
        self._gap: Floats = np.empty(0)  # NaN until the point counts as good; 0 once descended from.

    def add(self, points: Floats, values: Floats) -> None:
        self.points = np.concatenate([self.points, points])
        self._values = np.concatenate([self._values, values])
        self._gap = np.concatenate([self._gap, np.full(len(values), np.nan)])

    def take_isolated(self, kept_share: float) -> Ints:
        """The good points, best first, with no better one within the critical distance; each only once."""
        values, gap = self._values, self._gap
        kept = math.ceil(kept_share * len(values))
        good = np.flatnonzero(values <= np.partition(values, kept - 1)[kept - 1])
        good = good[np.argsort(values[good], kind="stable")[:kept]]
        is_new = np.isnan(gap[good])
        new = good[is_new]
        gap[new] = math.inf
        distance = cdist(self.points[new], self.points[good])
        # By rank, so that points of equal value shield each other too.
        lead = np.flatnonzero(is_new)[:, None] - np.arange(kept)
        gap[good] = np.minimum(gap[good], distance.min(axis=0, where=lead < 0, initial=math.inf))
        gap[new] = distance.min(axis=1, where=lead > 0, initial=math.inf)
        isolated = good[gap[good] > critical_distance(self.points.shape[1], len(values))]
        gap[isolated] = 0
        return isolated
