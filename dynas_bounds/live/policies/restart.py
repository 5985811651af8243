"""One solver, again and again."""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.policy import Decisions, Policy
from dynas_bounds.live.engine.turns import STALLED, Solver, Turn


@dataclass(frozen=True)
class Restarts(Policy):
    """The solver runs from the start, and again from a random point whenever it stalls."""

    solver: Solver

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        while True:
            # Each turn has its own generator, so a switch that cuts one short still meets the same later ones.
            yield Turn(self.solver, objective, rng.spawn(1)[0], start), STALLED
            start = None
