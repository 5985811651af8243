"""CMA-ES, on modcma's C++ back end."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from modcma import c_maes

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND

_GENERATOR = SimpleNamespace(lock=threading.Lock(), user=None)
"""modcma has one random generator a process. `user` is the search that drew from it last."""

_GENERATIONS_A_SEED = 8


def default_population(dim: int) -> int:
    """modcma's population size.

    >>> default_population(5)
    8
    """
    return int(c_maes.Settings(dim).lambda0)


class _Memory(NamedTuple):
    """What step size and shape leave out. modcma's own state can be neither copied nor pickled."""

    mean: Floats
    shape_path: Floats
    step_path: Floats
    generation: int
    population: int


@dataclass(frozen=True)
class Cmaes:
    """CMA-ES with saturating bounds.

    With `takes_shape` it starts from the hand-over's whole model, and carries on where a CMA-ES left off.
    Without, it takes only the best point and the step size.
    """

    takes_shape: bool = True
    population: int | None = None

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        with _GENERATOR.lock:
            _GENERATOR.user = None
            strategy = c_maes.ModularCMAES(self._parameters(start))
        state = strategy.p
        objective.describe(lambda: _model(state))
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

    def _parameters(self, start: Handover) -> Any:
        if not self.takes_shape or start.is_cold:
            return self._spherical(start.x, start.step, self.population)
        directions, deviations = start.axes()
        # The longest axis gets length 1, which is what modcma's stopping rules assume.
        step = deviations[-1]
        memory = start.memory
        if isinstance(memory, _Memory):
            state = self._spherical(memory.mean, step, memory.population)
            state.adaptation.pc = memory.shape_path * start.step / step
            state.adaptation.ps = memory.step_path
            state.stats.t = memory.generation
            state.criteria.reset(state)
        else:
            state = self._spherical(start.x, step, self.population)
        state.adaptation.C = (directions * (deviations / step) ** 2) @ directions.T
        # Sampling reads the decomposition, not C.
        state.adaptation.perform_eigendecomposition(state.settings)
        return state

    def _spherical(self, mean: Floats, step: float, population: int | None) -> Any:
        modules = c_maes.Modules()
        # Not modcma's active update: at a bound it makes C indefinite, which ends the run.
        modules.bound_correction = c_maes.options.CorrectionMethod.SATURATE
        modules.restart_strategy = c_maes.options.RestartStrategy.STOP
        x0 = np.clip(mean, -BOUND, BOUND)
        # The objective keeps the budget.
        settings = c_maes.Settings(len(x0), modules, budget=2**62, sigma0=step, lambda0=population, x0=x0)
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


def _model(state: Any) -> Model:
    # modcma's arrays are live views, hence the copies.
    adaptation = state.adaptation
    memory = _Memory(adaptation.m.copy(), adaptation.pc.copy(), adaptation.ps.copy(), state.stats.t, state.lamb)
    return Model(state.mutation.sigma, adaptation.C.copy(), memory)
