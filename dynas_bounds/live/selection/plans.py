"""What a selector chooses among: the ways to continue a run after its prefix."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from dynas_bounds.live.handover import Handover
from dynas_bounds.live.objective import Objective
from dynas_bounds.live.portfolios import IMPROVED, PAPER
from dynas_bounds.live.provenance import NamedSolver
from dynas_bounds.live.turns import run_with_restarts, take_turn

LOCAL_SOLVERS = ("BFGS", "SLSQP")


@dataclass(frozen=True)
class Plan:
    """Each of `warm` takes a turn from the prefix's hand-over, until it stalls.

    With `restarts`, the last of them then starts again at random until the run is over.
    """

    warm: tuple[NamedSolver, ...]
    restarts: bool = True

    @property
    def name(self) -> str:
        return " → ".join(solver.name for solver in self.warm)

    def run(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        for solver in self.warm:
            take_turn(solver.solver, objective, rng, start=start)
        if self.restarts:
            run_with_restarts(self.warm[-1].solver, objective, rng)


@dataclass(frozen=True)
class Relay(Plan):
    """Each of `warm` starts where the one before it stalled. With `restarts`, all then start over at random.

    On finite differences a local solver often stalls just short of the target, where CMA-ES can finish.
    """

    @property
    def name(self) -> str:
        return f"{super().name} (relay)"

    def run(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        while True:
            for solver in self.warm:
                take_turn(solver.solver, objective, rng, start=start)
                if objective.finished:
                    return
                start = objective.handover()
            if not self.restarts:
                return
            start = Handover.random(objective.dim, rng)


def plans_for(solvers: Iterable[NamedSolver]) -> tuple[Plan, ...]:
    """Each solver with restarts. When a local one stalls, CMA-ES may also resume its prefix, or take over.

    >>> [plan.name for plan in plans_for(NamedSolver.of(name, IMPROVED[name]) for name in ("BFGS", "CMA-ES"))]
    ['BFGS', 'CMA-ES', 'BFGS → CMA-ES', 'BFGS → CMA-ES (relay)']
    """
    by_name = {solver.name: solver for solver in solvers}
    plans = [Plan((solver,)) for solver in by_name.values()]
    local = [by_name[name] for name in LOCAL_SOLVERS if name in by_name]
    if fallback := by_name.get("IPOP-CMA-ES", by_name.get("CMA-ES")):
        plans += [Plan((solver, fallback)) for solver in local]
    if finisher := by_name.get("CMA-ES"):
        plans += [Relay((solver, finisher)) for solver in local]
    return tuple(plans)


def _improved(*names: str) -> Plan:
    return Plan(tuple(NamedSolver.of(name, IMPROVED[name]) for name in names))


PLANS: Mapping[str, tuple[Plan, ...]] = {
    "paper": tuple(Plan((NamedSolver.of(name, solver),), restarts=False) for name, solver in PAPER.items()),
    "improved": (
        _improved("IPOP-CMA-ES"),
        _improved("BFGS"),
        _improved("BFGS", "IPOP-CMA-ES"),
        _improved("SLSQP"),
        _improved("Nelder-Mead"),
        _improved("PSO"),
    ),
}
"""The plans of the fixed-budget experiment. After the prefix, IPOP-CMA-ES carries on where it left off."""
