"""Running a solver on an objective: for one turn, or with restarts until the run is over.

To try several solvers from one prefix, take a turn with `Until(evaluations=n)`, keep `objective.handover()`,
and give each solver its own `objective.fork(budget=…)`.
"""

import numpy as np

from dynas_bounds.data.errors import DynasError
from dynas_bounds.live.handover import Handover
from dynas_bounds.live.objective import Interrupted, Objective, Stalled, Until
from dynas_bounds.live.solvers import Solver

_NEVER = Until()


def take_turn(
    solver: Solver,
    objective: Objective,
    rng: np.random.Generator,
    *,
    start: Handover | None = None,
    until: Until = _NEVER,
) -> bool:
    """Run a solver once, from `start` or cold. True if it was interrupted, False if it stalled by itself."""
    start = start or Handover.random(objective.dim, rng)
    objective.begin_turn(start, until)
    if objective.finished:
        return True
    before = objective.evaluations
    try:
        # Solvers meet infinite values and overflow on their way; that is no news to the user.
        with np.errstate(all="ignore"):
            solver(objective, start, rng)
    except Interrupted:
        return True
    except Stalled:
        pass
    if start.is_cold and objective.evaluations == before:
        raise DynasError(f"The solver {solver!r} returned without evaluating a point, so it would restart for ever.")
    return False


def run_with_restarts(
    solver: Solver, objective: Objective, rng: np.random.Generator, *, start: Handover | None = None
) -> None:
    """Run a solver from `start` or cold, and again from a random point whenever it stalls, to the end."""
    while not objective.finished:
        # Each turn has its own generator, so a switch that cuts one short still meets the same later ones.
        take_turn(solver, objective, rng.spawn(1)[0], start=start)
        start = None
