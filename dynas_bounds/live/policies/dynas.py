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
STAMINA = 25


class Terms(NamedTuple):
    """An arm's `share` of the budget, and its `delay`: it joins once an arm of share 1 has used delay·D evaluations.

    An attempt is dropped once the spread of its values is under `patience` times its distance from the best value.
    """

    share: float
    delay: float = 0
    patience: float = 0.03
    descends: bool = False


ARMS: Mapping[str, Callable[[Objective, np.random.Generator], arms.Starts]] = {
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
class _Attempt:
    """A turn, and what it has shown. `to_beat` is the best value from before it began."""

    turn: Turn
    to_beat: float
    used: int = 0
    spread: float = math.inf
    used_at_spread: int = 0

    def leads(self, objective: Objective) -> bool:
        # Finding the best point once more, a little more exactly, earns nothing.
        value = self.turn.value
        return value <= objective.best_value and value < self.to_beat - 1000 * rounding(value)

    def crawled(self) -> int:
        """The evaluations since the spread of its values last changed tenfold."""
        spread = self.turn.share.spread()
        if not self.spread / 10 < spread < self.spread * 10:
            self.spread, self.used_at_spread = spread, self.used
        return self.used - self.used_at_spread

    def is_hopeless(self, terms: Terms, objective: Objective, basins: deque[Floats]) -> bool:
        gap = self.turn.value - objective.best_value
        if terms.descends and self.used > 100 * objective.dim**1.5:
            return True
        if not gap > 0:
            return False
        if self.turn.share.spread() < terms.patience * gap:
            return True
        if not (terms.descends and basins):
            return False
        return bool(np.abs(np.array(basins) - self.turn.share.best_x).max(axis=1).min() < SAME_BASIN)


@dataclass(eq=False)
class _Arm:
    """`clock` is what it has used, over its share."""

    name: str
    starts: arms.Starts
    clock: float
    attempt: _Attempt | None = None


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
            _Arm(name, starts(objective, rng), self.terms[name].delay * dim)
            for name, starts in ARMS.items()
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
            pool.append(_Arm(FIRST, iter(()), 0, _Attempt(first, math.inf)))

    def _share_out(self, pool: list[_Arm], objective: Objective, rng: np.random.Generator) -> Decisions:
        credited, basins = None, deque[Floats](maxlen=BASINS_KEPT)
        while True:
            arm = min(pool, key=attrgetter("clock"))
            if arm.attempt is None:
                if (following := next(arm.starts, None)) is None:
                    pool.remove(arm)
                    continue
                solver, start = following
                turn = Turn(solver, objective, rng.spawn(1)[0], start, name=arm.name)
                arm.attempt = _Attempt(turn, objective.best_value)
            attempt, terms, before = arm.attempt, self.terms[arm.name], objective.evaluations
            yield attempt.turn, Until(evaluations=before + objective.dim + 2 + attempt.used // 20, whole_batches=True)

            attempt.used += objective.evaluations - before
            leads = attempt.leads(objective)
            if arm.name in (FIRST, POLISH):
                # These lead because they came first or started at the best point, so they must also get somewhere.
                boost = self.holding if attempt.crawled() < STAMINA * objective.dim and leads else 1
            elif leads:
                boost, credited = self.holding, arm
            else:
                boost = self.credit if arm is credited else 1
            arm.clock += max(objective.evaluations - before, 1) / (terms.share * boost)

            if attempt.turn.stalled or attempt.is_hopeless(terms, objective, basins):
                arm.attempt = None
                if terms.descends:
                    basins.append(attempt.turn.share.best_x)
                if terms.descends and leads and POLISH in self.terms:
                    pool = [each for each in pool if each.name != POLISH]
                    pool.append(_polisher(attempt.turn.handover(), arm.clock))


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
