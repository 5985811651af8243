"""Differential evolution, by scipy."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND


@dataclass(frozen=True)
class DifferentialEvolution:
    """DE/best/1/bin, a generation at a time. `radius` is as in `Handover.population`."""

    radius: float | None = None
    members_per_dim: int = 5
    mutation: tuple[float, float] = (0.5, 1.0)
    crossover: float = 0.7

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        members = max(self.members_per_dim * objective.dim, 6)  # scipy draws five others for each member.
        optimize.differential_evolution(
            lambda columns: objective.many(columns.T),
            [(-BOUND, BOUND)] * objective.dim,
            strategy="best1bin",
            init=start.population(members, rng, radius=self.radius),
            mutation=self.mutation,
            recombination=self.crossover,
            maxiter=objective.budget,
            # The default tolerance is relative to the values, and stops far from the target.
            tol=0,
            atol=objective.resolution,
            polish=False,
            updating="deferred",
            vectorized=True,
            rng=rng,
        )
