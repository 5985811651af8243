"""The arms of `dynas`: each is a kind of search, as an endless series of solvers with their starts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import COLD_STEP, Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.policies.settings import Searches
from dynas_bounds.live.problems import BOUND, inside
from dynas_bounds.live.solvers.cmaes import Cmaes
from dynas_bounds.live.solvers.quasi_newton import QuasiNewton

Starts = Iterator[tuple[Solver, Handover]]

MOST_DOUBLINGS = 9
CLOSE_STEP = 0.7
"""Short enough for a large population to stay in the funnel of the best point, and long enough to leave its basin."""

TRUSTING_ATTEMPTS = 4
LEAST_DOUBT = 0.03
"""A large population leaves the ranking to the surrogate only within its last basin."""

POLISHING_STEP = 1e-3


def around(x: Floats, step: float = COLD_STEP) -> Handover:
    return replace(Handover.cold(x), step=step)


@dataclass(frozen=True)
class Arms:
    """Each arm has a generator of its own, so what it draws does not depend on the schedule.

    Unless `warm`, no CMA-ES starts at the best point.
    """

    objective: Objective
    searches: Searches
    origin: Floats
    warm: bool

    def anywhere(self, rng: np.random.Generator) -> Floats:
        return rng.uniform(-BOUND, BOUND, self.objective.dim)

    def _cmaes(self, crowd: float, doubt: float | None) -> Cmaes:
        """With no `doubt`, it has no surrogate."""
        plain = Cmaes(crowd, learning=self.searches.learning, drift=self.searches.drift)
        return plain if doubt is None else replace(plain, surrogate=True, trust=1 / (1 + doubt))

    def growing(self, rng: np.random.Generator) -> Starts:
        """For a trend under many local minima: CMA-ES with twice the population each time.

        It starts in turn close to the best point and anywhere.
        """
        searches = self.searches
        yield self._cmaes(searches.first_crowd, searches.first_doubt), around(self.origin, searches.first_step)
        for attempt in count(1):
            crowd = searches.crowd * 2 ** min(attempt, MOST_DOUBLINGS)
            far = around(self.anywhere(rng))
            start = around(self.objective.best_x, CLOSE_STEP) if self.warm and attempt % 2 else far
            yield self._cmaes(crowd, searches.doubt if attempt < TRUSTING_ATTEMPTS else LEAST_DOUBT), start

    def small_steps(self, rng: np.random.Generator) -> Starts:
        """For a trend that shows only from close by: CMA-ES with a random, smaller step, at times from the best."""
        for attempt in count():
            far = self.anywhere(rng)
            x = self.objective.best_x if rng.random() < 0.3 and self.warm else far
            crowd = min(4 + attempt / 2, 2**MOST_DOUBLINGS) ** rng.random()
            yield self._cmaes(crowd, None), around(x, COLD_STEP * 10 ** -rng.random())

    def descents(self, rng: np.random.Generator) -> Starts:
        """For a few smooth basins with no trend."""
        while True:
            yield QuasiNewton(self.searches.descent_step), around(self.anywhere(rng))

    def hops(self, rng: np.random.Generator) -> Starts:
        """For many smooth basins, the better ones near each other: a descent from beside the best point."""
        dim = self.objective.dim
        while True:
            x = self.objective.best_x.copy()
            if rng.random() < 0.5:
                x[rng.integers(dim)] = rng.uniform(-BOUND, BOUND)
            else:
                x = inside(x + self.searches.hop * 10 ** -rng.random() * rng.standard_normal(dim))
            yield QuasiNewton(self.searches.hop_step), around(x)

    def polishing(self, end: Handover) -> Starts:
        """A descent may have stopped at a kink or in noise. CMA-ES gets its points, but not its metric."""
        start = replace(end, step=max(float(end.axes()[1][-1]), POLISHING_STEP), shape=np.eye(len(end.x)))
        yield self._cmaes(self.searches.polishing_crowd, self.searches.first_doubt), start
