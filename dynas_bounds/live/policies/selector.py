"""The selector paper's policy: a short CMA-ES prefix, then the plan that its trajectory suggests."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.policy import Decisions, Policy
from dynas_bounds.live.engine.turns import STALLED, Solver, Turn, Until
from dynas_bounds.live.policies.restart import Restarts
from dynas_bounds.live.solvers.cmaes import Cmaes, usual_population

PREFIX_PER_DIM = 30
CMAES = Cmaes()


def prefix_length(dim: int) -> int:
    """30·D evaluations, rounded up to whole generations.

    >>> prefix_length(5), prefix_length(10)
    (152, 300)
    """
    population = usual_population(dim)
    return math.ceil(PREFIX_PER_DIM * dim / population) * population


def prefix_turn(
    objective: Objective, rng: np.random.Generator, start: Handover | None = None, cmaes: Solver = CMAES
) -> tuple[Turn, Until]:
    """CMA-ES for the prefix, with all its points kept. If it stalls it restarts, and its best attempt hands over."""
    length = prefix_length(objective.dim)
    turn = Turn(Restarts(cmaes), objective, rng, start, kept=length)
    return turn, Until(evaluations=objective.evaluations + length)


@dataclass(frozen=True)
class Plan(Policy):
    """A way to continue after the prefix: each solver in turn from the prefix's hand-over, until it stalls.

    With `restarts`, the last one then starts again at random. In a `relay`, each starts where the one before it
    stalled, and all start over: a local solver often stalls just short of the target, where CMA-ES can finish.
    """

    name: str
    solvers: tuple[Solver, ...]
    restarts: bool = True
    relay: bool = False

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        while True:
            for solver in self.solvers:
                turn = Turn(solver, objective, rng, start)
                yield turn, STALLED
                if self.relay:
                    start = turn.handover()
            if not self.relay:
                break
            start = None
        if self.restarts:
            yield from Restarts(self.solvers[-1]).decide(objective, None, rng)


@dataclass(frozen=True)
class Selector(Policy):
    """The prefix, then the plan with the lowest of the `costs` that are predicted from its points and values.

    Without `costs`, it is always the first plan.
    """

    plans: tuple[Plan, ...]
    costs: Callable[[Floats, Floats], Floats] | None = None

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        prefix, until = prefix_turn(objective, rng, start)
        yield prefix, until
        chosen = self.costs(*prefix.share.trajectory()).argmin() if self.costs else 0
        yield from self.plans[chosen].decide(objective, prefix.handover(), rng)
