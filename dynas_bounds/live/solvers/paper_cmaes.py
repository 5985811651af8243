"""The selector paper's CMA-ES, which is modcma's. Only the portfolio `paper` uses it."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace
from typing import Any

import numpy as np
from modcma import c_maes

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import inside

_GENERATOR = SimpleNamespace(lock=threading.Lock(), user=None)
"""modcma has one random generator a process. `user` is the search that drew from it last."""

_GENERATIONS_A_SEED = 8


@dataclass(frozen=True)
class PaperCmaes:
    """CMA-ES with saturating bounds. Of a hand-over, it takes only the best point and the step size."""

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        with _GENERATOR.lock:
            _GENERATOR.user = None
            strategy = c_maes.ModularCMAES(_parameters(start))
        state = strategy.p
        # modcma's arrays are live views, hence the copy.
        objective.describe(lambda: Model(state.mutation.sigma, state.adaptation.C.copy()))
        population = state.pop
        # Each look-up on modcma's objects makes a new bound method.
        select, recombine, adapt = strategy.select, strategy.recombine, strategy.adapt
        for points in _generations(strategy, int(rng.integers(2**30))):
            # Evaluated out here: a pause within a call of modcma would let another call disturb its bindings.
            values = population.f = list(map(objective.evaluate, points))
            select()
            recombine()
            adapt()
            # Two values nearly always settle it, and much faster than all.
            may_be_flat = abs(values[0] - values[-1]) <= objective.resolution
            if strategy.break_conditions() or (may_be_flat and max(values) - min(values) <= objective.resolution):
                return


def _parameters(start: Handover) -> Any:
    modules = c_maes.Modules()
    # Not modcma's active update: at a bound it makes C indefinite, which ends the run.
    modules.bound_correction = c_maes.options.CorrectionMethod.SATURATE
    modules.restart_strategy = c_maes.options.RestartStrategy.STOP
    # The objective keeps the budget.
    settings = c_maes.Settings(len(start.x), modules, budget=2**62, sigma0=start.step, x0=inside(start.x))
    return c_maes.Parameters(settings)


def _generations(strategy: Any, seed: int) -> Iterator[list[Floats]]:
    """The points of each generation, the same whoever else has drawn from modcma's generator in between."""

    def collect(x: Floats) -> float:
        points.append(x)
        return 0.0

    user, sample, draw, size = object(), strategy.mutate, strategy.p.sampler, strategy.p.lamb
    for generation in count():
        points: list[Floats] = []
        with _GENERATOR.lock:
            if generation % _GENERATIONS_A_SEED == 0 or _GENERATOR.user is not user:
                c_maes.utils.set_seed(seed + generation // _GENERATIONS_A_SEED)
                for _ in range(generation % _GENERATIONS_A_SEED * size):
                    draw()
                _GENERATOR.user = user
            sample(collect)
        yield points
