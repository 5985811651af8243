"""The two named sets of solvers, and the plans that a selector chooses among."""

import math
from collections.abc import Mapping

from dynas_bounds.live.engine.turns import Solver
from dynas_bounds.live.policies.dynas import Dynas
from dynas_bounds.live.policies.selector import Plan
from dynas_bounds.live.solvers.bfgs import Bfgs
from dynas_bounds.live.solvers.cmaes import Cmaes
from dynas_bounds.live.solvers.de import DifferentialEvolution
from dynas_bounds.live.solvers.ipop import Ipop
from dynas_bounds.live.solvers.line_search import LineSearches
from dynas_bounds.live.solvers.mlsl import Mlsl
from dynas_bounds.live.solvers.nelder_mead import NelderMead
from dynas_bounds.live.solvers.paper_cmaes import PaperCmaes
from dynas_bounds.live.solvers.powell import Powell
from dynas_bounds.live.solvers.pso import ParticleSwarm
from dynas_bounds.live.solvers.quasi_newton import QuasiNewton
from dynas_bounds.live.solvers.shade import Shade
from dynas_bounds.live.solvers.slsqp import Slsqp

Portfolio = Mapping[str, Solver]

_PLAIN_BFGS = Bfgs(calibrated=False, patience=math.inf, gtol=1e-10)

PAPER: Portfolio = {
    "BFGS": _PLAIN_BFGS,
    "CMA-ES": PaperCmaes(),
    "DE": DifferentialEvolution(radius=0.1),
    "MLSL": Mlsl(local=_PLAIN_BFGS, takes_start=False),
    "PSO": ParticleSwarm(radius=0.1, cooling=math.inf),
}
"""The selector paper's solvers and warm starts. Frozen: tuning goes into `IMPROVED`."""

IMPROVED: Portfolio = {
    "BFGS": Bfgs(),
    "CMA-ES": Cmaes(),
    "DE": DifferentialEvolution(),
    "MLSL": Mlsl(),
    "PSO": ParticleSwarm(),
    "IPOP-CMA-ES": Ipop(),
    "Nelder-Mead": NelderMead(),
    "Powell": Powell(),
    "SLSQP": Slsqp(),
}
"""The same five families with our hand-overs, and four more solvers."""

BLIND: Portfolio = {
    "dynas": Dynas(),
    "Quasi-Newton": QuasiNewton(first_step=1.0),
    "Brent-STEP": LineSearches(),
    "Surrogate-CMA-ES": Cmaes(surrogate=True),
    "SHADE": Shade(),
}
"""`dynas` and more of its solvers, which use no absolute tolerance. An experiment takes them when it names them."""

PORTFOLIOS: Mapping[str, Portfolio] = {"paper": PAPER, "improved": IMPROVED}


def plans_for(solvers: Portfolio) -> tuple[Plan, ...]:
    """Each solver with restarts. When a local one stalls, CMA-ES may also resume its prefix, or take over.

    >>> [plan.name for plan in plans_for({name: IMPROVED[name] for name in ("BFGS", "CMA-ES")})]
    ['BFGS', 'CMA-ES', 'BFGS → CMA-ES', 'BFGS → CMA-ES (relay)']
    """
    plans = [Plan(name, (solver,)) for name, solver in solvers.items()]
    local = [name for name in ("BFGS", "SLSQP") if name in solvers]
    fallback = "IPOP-CMA-ES" if "IPOP-CMA-ES" in solvers else "CMA-ES"
    if fallback in solvers:
        plans += [Plan(f"{name} → {fallback}", (solvers[name], solvers[fallback])) for name in local]
    if "CMA-ES" in solvers:
        plans += [Plan(f"{name} → CMA-ES (relay)", (solvers[name], solvers["CMA-ES"]), relay=True) for name in local]
    return tuple(plans)


_CONTINUATIONS = {plan.name: plan for plan in plans_for(IMPROVED)}
PLANS: Mapping[str, tuple[Plan, ...]] = {
    "paper": tuple(Plan(name, (solver,), restarts=False) for name, solver in PAPER.items()),
    "improved": tuple(
        _CONTINUATIONS[name] for name in ("IPOP-CMA-ES", "BFGS", "BFGS → IPOP-CMA-ES", "SLSQP", "Nelder-Mead", "PSO")
    ),
}
"""The plans of the fixed-budget experiment. After the prefix, IPOP-CMA-ES carries on where it left off."""
