"""`dynas`: a blind policy that shares the budget among several kinds of search, by what each has found."""

import math
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.policy import Decisions, Policy
from dynas_bounds.live.engine.turns import Turn, Until
from dynas_bounds.live.policies import arms
from dynas_bounds.live.solvers.active_cmaes import ActiveCmaes
from dynas_bounds.live.solvers.line_search import LineSearches
from dynas_bounds.live.solvers.quasi_newton import QuasiNewton
from dynas_bounds.live.solvers.rounding import rounding

FIRST, LINES, POLISH = "first descent", "line searches", "polishing CMA-ES"

SAME_BASIN = 0.05
BASINS_KEPT = 200
POLISHING_STEP = 1e-3


class Terms(NamedTuple):
    """An arm's `share` of the budget, and its `delay`: it joins once an arm of share 1 has used delay·D evaluations.

    An attempt is dropped once the spread of its values is under `patience` times its distance from the best value.
    """

    share: float
    delay: float = 0
    patience: float = 0.03
    descends: bool = False


ATTEMPTS: Mapping[str, Callable[[Objective, np.random.Generator], arms.Attempts]] = {
    "growing CMA-ES": arms.growing,
    "descents": arms.descents,
    "hops": arms.hops,
    "small-step CMA-ES": arms.small_steps,
    "SHADE": arms.evolution,
}
TERMS: Mapping[str, Terms] = {
    FIRST: Terms(2, patience=0.2, descends=True),
    LINES: Terms(4, patience=0),
    POLISH: Terms(0.7),
    "growing CMA-ES": Terms(1, delay=10),
    "descents": Terms(0.4, delay=10, patience=0.2, descends=True),
    "hops": Terms(0.3, delay=20, patience=0.2, descends=True),
    "small-step CMA-ES": Terms(0.35, delay=80),
    "SHADE": Terms(0.2, delay=150),
}


@dataclass(eq=False)
class _Arm:
    """`clock` is what it has used, over its share. `to_beat` is the best value from before its current turn."""

    name: str
    attempts: arms.Attempts
    clock: float
    turn: Turn | None = None
    used: int = 0
    to_beat: float = math.inf


@dataclass(frozen=True)
class Dynas(Policy):
    """It opens with a descent from `x0`, by default the centre. Then the arm that is most behind its share goes next.

    The share of an arm is `holding` times as large while its turn holds the best value, and `credit` times from then
    until another arm beats it. An arm with no `terms` is left out. docs/dynas.md describes the rules.
    """

    x0: Floats | None = None
    terms: Mapping[str, Terms] = field(default_factory=lambda: TERMS)
    holding: float = 7
    credit: float = 3.5

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        dim = objective.dim
        if start is None or start.is_cold:
            start = Handover.cold(np.zeros(dim) if self.x0 is None else self.x0)
        pool = [
            _Arm(name, attempts(objective, rng), self.terms[name].delay * dim)
            for name, attempts in ATTEMPTS.items()
            if name in self.terms
        ]
        if FIRST in self.terms:
            yield from self._open(pool, objective, start, rng)
        yield from self._share_out(pool, objective, rng)

    def _open(self, pool: list[_Arm], objective: Objective, start: Handover, rng: np.random.Generator) -> Decisions:
        """The descent's first step, and a test of whether line searches should take its place in the pool."""
        while True:
            first = Turn(QuasiNewton(), objective, rng, start, name=FIRST)
            yield first, Until(evaluations=objective.evaluations + objective.dim + 3, whole_batches=True)
            if first.value < math.inf:
                break
            start = arms.around(arms.anywhere(objective, rng))
        test = _Separability(*first.share.trajectory())
        if LINES in self.terms and start.is_cold and len(test.values) > objective.dim + 1:
            yield Turn(test, objective, rng, start, name=FIRST), Until(whole_batches=True)
        if test.holds:
            pool.append(_Arm(LINES, iter([(LineSearches(), arms.around(objective.best_x))]), 0))
        elif not first.stalled:
            pool.append(_Arm(FIRST, iter(()), 0, first))

    def _share_out(self, pool: list[_Arm], objective: Objective, rng: np.random.Generator) -> Decisions:
        credited, basins = None, deque[Floats](maxlen=BASINS_KEPT)
        while True:
            arm = min(pool, key=attrgetter("clock"))
            if arm.turn is None:
                if (attempt := next(arm.attempts, None)) is None:
                    pool.remove(arm)
                    continue
                solver, start = attempt
                arm.turn = Turn(solver, objective, rng.spawn(1)[0], start, name=arm.name)
                arm.used, arm.to_beat = 0, objective.best_value
            turn, terms, before = arm.turn, self.terms[arm.name], objective.evaluations
            yield turn, Until(evaluations=before + objective.dim + 2 + arm.used // 20, whole_batches=True)

            # Finding the best point once more, a little more exactly, earns nothing.
            leads = turn.value <= objective.best_value and turn.value < arm.to_beat - 1000 * rounding(turn.value)
            if leads and arm.name not in (FIRST, POLISH):
                credited = arm
            boost = self.holding if leads else self.credit if arm is credited else 1
            arm.used += objective.evaluations - before
            arm.clock += max(objective.evaluations - before, 1) / (terms.share * boost)

            if turn.stalled or _is_hopeless(arm, turn, terms, objective, basins):
                arm.turn = None
                if terms.descends:
                    basins.append(turn.share.best_x)
                if terms.descends and leads and POLISH in self.terms:
                    pool = [each for each in pool if each.name != POLISH] + [_polisher(turn.handover(), arm.clock)]


def _is_hopeless(arm: _Arm, turn: Turn, terms: Terms, objective: Objective, basins: deque[Floats]) -> bool:
    gap = turn.value - objective.best_value
    if terms.descends and arm.used > 100 * objective.dim**1.5:
        return True
    if not gap > 0:
        return False
    if turn.share.spread() < terms.patience * gap:
        return True
    if not (terms.descends and basins):
        return False
    return bool(np.abs(np.array(basins) - turn.share.best_x).max(axis=1).min() < SAME_BASIN)


def _polisher(end: Handover, clock: float) -> _Arm:
    """A descent may have stopped at a kink or in noise. CMA-ES gets its points, but not its metric, which led there."""
    start = replace(end, step=max(float(end.axes()[1][-1]), POLISHING_STEP), shape=np.eye(len(end.x)))
    return _Arm(POLISH, iter([(ActiveCmaes(surrogate=True), start)]), clock)


@dataclass
class _Separability:
    """Swaps half the coordinates of the first descent's start and corner. On a separable function the sum stays."""

    points: Floats
    values: Floats
    holds: bool = False

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        corner = objective.dim + 1
        half = rng.permutation(objective.dim) < objective.dim // 2
        a, b = self.points[[0, corner]]
        four = np.append(self.values[[0, corner]], objective.many([np.where(half, a, b), np.where(half, b, a)]))
        self.holds = bool(abs(four @ [1, 1, -1, -1]) <= 1000 * rounding(np.abs(four).max()) < np.ptp(four))
