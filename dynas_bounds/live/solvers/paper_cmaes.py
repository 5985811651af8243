"""The selector paper's CMA-ES, which is modcma's. Only the portfolio `paper` uses it."""

from dataclasses import dataclass
from typing import Any

import modcma
import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import inside


@dataclass(frozen=True)
class PaperCmaes:
    """CMA-ES with saturating bounds. Of a hand-over, it takes only the best point and the step size."""

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        strategy = modcma.ModularCMAES(_settings(start, int(rng.integers(2**30))))
        state = strategy.p
        # modcma's arrays are live views, hence the copy.
        objective.describe(lambda: Model(state.mutation.sigma, state.adaptation.C.copy()))
        # Not `break_conditions`, which waits for an evaluation of the mean that the paper does not make.
        while not strategy.stop_conditions():
            # Evaluated out here, so that a pause never falls within a call of modcma.
            values = list(map(objective.evaluate, _sampled(strategy)))
            state.pop.f = np.array(values)
            strategy.select()
            strategy.recombine()
            strategy.adapt()
            # Two values nearly always settle it, and much faster than all.
            may_be_flat = abs(values[0] - values[-1]) <= objective.resolution
            if may_be_flat and max(values) - min(values) <= objective.resolution:
                return


def _sampled(strategy: Any) -> list[Floats]:
    """The next generation. `ask` would need `tell`, after which modcma 2.0.0 crashes Python as it exits."""
    points = []

    def collect(x: Floats) -> float:
        points.append(x.copy())
        return 0.0

    strategy.mutate(collect)
    return points


def _settings(start: Handover, seed: int) -> Any:
    modules = modcma.Modules()
    modules.bound_correction = modcma.options.CorrectionMethod.SATURATE
    modules.restart_strategy = modcma.options.RestartStrategy.STOP
    # The objective keeps the budget.
    return modcma.Settings(len(start.x), modules, budget=2**62, sigma0=start.step, x0=inside(start.x), seed=seed)
