"""The two named sets of solvers."""

import math
from collections.abc import Mapping

from dynas_bounds.live.solvers import Solver
from dynas_bounds.live.solvers.bfgs import Bfgs
from dynas_bounds.live.solvers.cmaes import Cmaes
from dynas_bounds.live.solvers.de import DifferentialEvolution
from dynas_bounds.live.solvers.ipop import Ipop
from dynas_bounds.live.solvers.mlsl import Mlsl
from dynas_bounds.live.solvers.nelder_mead import NelderMead
from dynas_bounds.live.solvers.powell import Powell
from dynas_bounds.live.solvers.pso import ParticleSwarm
from dynas_bounds.live.solvers.slsqp import Slsqp

Portfolio = Mapping[str, Solver]

_PLAIN_BFGS = Bfgs(calibrated=False, patience=math.inf, gtol=1e-10)

PAPER: Portfolio = {
    "BFGS": _PLAIN_BFGS,
    "CMA-ES": Cmaes(takes_shape=False),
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

PORTFOLIOS: Mapping[str, Portfolio] = {"paper": PAPER, "improved": IMPROVED}
