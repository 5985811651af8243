"""`dynas`: a blind policy that shares the budget among several kinds of search, by what each has found."""

import math
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.policy import Decisions, Policy
from dynas_bounds.live.engine.turns import Turn, Until
from dynas_bounds.live.policies.arms import Arms, Starts, around
from dynas_bounds.live.policies.attempt import Attempt, Basins
from dynas_bounds.live.policies.settings import Searches, Tables, Terms, tuned_rules
from dynas_bounds.live.policies.tilt import features, tilt
from dynas_bounds.live.solvers.line_search import LineSearches
from dynas_bounds.live.solvers.quasi_newton import QuasiNewton
from dynas_bounds.live.solvers.rounding import rounding

FIRST, LINES, POLISH, SEARCHES = "first descent", "line searches", "polishing CMA-ES", "searches"
RANDOM = "descents"
ENDLESS = {
    "growing CMA-ES": Arms.growing,
    RANDOM: Arms.descents,
    "hops": Arms.hops,
    "small-step CMA-ES": Arms.small_steps,
}
DESCENTS = (FIRST, RANDOM, "hops")
FADING = 10_000
"""After FADING·D evaluations, descents from random points have half their share: so many have failed by then."""


@dataclass(eq=False)
class _Arm:
    """`clock` is what it has used, over its share. `led_at` is the run's length when it last held the best value."""

    name: str
    terms: Terms
    starts: Starts
    rng: np.random.Generator
    clock: float = 0
    led_at: int = 0
    attempt: Attempt | None = None


@dataclass(frozen=True)
class Dynas(Policy):
    """It opens with a descent from `x0`, by default the centre. Then the arm that is most behind its share goes next.

    `rules` has each arm's `Terms`, and the `Searches`. An arm that it lacks is left out. `tilts` may give each arm
    learned factors. docs/dynas-design.md describes both. Unless `warm`, no CMA-ES starts at the best point.
    """

    x0: Floats | None = None
    rules: Tables = field(default_factory=tuned_rules)
    tilts: Tables = field(default_factory=dict)
    warm: bool = True

    def decide(self, objective: Objective, start: Handover | None, rng: np.random.Generator) -> Decisions:
        if start is None or start.is_cold:
            start = Handover.cold(np.zeros(objective.dim) if self.x0 is None else self.x0)
        arms, pool = Arms(objective, Searches(**self.rules[SEARCHES]), start.x, self.warm), []
        for (name, starts), own in zip(ENDLESS.items(), rng.spawn(len(ENDLESS)), strict=True):
            if name in self.rules:
                arm = self._arm(name, starts(arms, own), own)
                arm.clock = arm.terms.delay * objective.dim
                pool.append(arm)
        if FIRST in self.rules:
            yield from self._open(pool, arms, start, rng)
        yield from self._share_out(pool, arms)

    def _arm(self, name: str, starts: Starts, rng: np.random.Generator) -> _Arm:
        return _Arm(name, Terms(**self.rules[name]), starts, rng)

    def _open(self, pool: list[_Arm], arms: Arms, start: Handover, rng: np.random.Generator) -> Decisions:
        """The descent's first step, and a test of whether line searches should take its place in the pool."""
        objective = arms.objective
        while True:
            first = Turn(QuasiNewton(), objective, rng, start, name=FIRST)
            yield first, Until(evaluations=objective.evaluations + objective.dim + 3, whole_batches=True)
            if first.value < math.inf:
                break
            start = around(arms.anywhere(rng))
        test = _Separability(*first.share.trajectory())
        if LINES in self.rules and start.is_cold and len(test.values) > objective.dim + 1:
            yield Turn(test, objective, rng, start, name=FIRST), Until(whole_batches=True)
        if test.holds:
            pool.append(self._arm(LINES, iter([(LineSearches(), around(objective.best_x))]), rng))
        elif not first.stalled:
            pool.append(self._arm(FIRST, iter(()), rng))
            pool[-1].attempt = Attempt(first, start.x, math.inf)

    def _share_out(self, pool: list[_Arm], arms: Arms) -> Decisions:
        objective, credited, basins = arms.objective, None, Basins()
        while True:
            arm = min(pool, key=attrgetter("clock"))
            if arm.attempt is None:
                if (following := next(arm.starts, None)) is None:
                    pool.remove(arm)
                    continue
                solver, start = following
                turn = Turn(solver, objective, arm.rng.spawn(1)[0], start, name=arm.name)
                arm.attempt = Attempt(turn, start.x, objective.best_value)
            attempt, before = arm.attempt, objective.evaluations
            yield attempt.turn, Until(evaluations=before + objective.dim + 2 + attempt.used // 20, whole_batches=True)

            attempt.account(objective.evaluations - before)
            leads, share = attempt.leads(objective), arm.terms.share_in(objective.dim)
            if arm.name in (FIRST, POLISH):
                # These lead because they came first or started at the best point, so they must also get somewhere.
                if leads and attempt.crawled < arms.searches.stamina * objective.dim:
                    share *= arm.terms.holding
            elif leads:
                share, credited, arm.led_at = share * arm.terms.holding, arm, objective.evaluations
            elif arm is credited:
                share *= max(1, arm.terms.credit * (arm.led_at / objective.evaluations) ** 2)
            if arm.name == RANDOM:
                share /= 1 + objective.evaluations / (FADING * objective.dim)
            if arm.name in self.tilts:
                share *= tilt(self.tilts[arm.name], features(attempt, basins, objective))
            arm.clock += max(objective.evaluations - before, 1) / share

            if attempt.turn.stalled or _is_hopeless(arm, attempt, objective, basins):
                arm.attempt = None
                if arm.name in DESCENTS:
                    basins.add(attempt)
                if arm.name in DESCENTS and leads and POLISH in self.rules:
                    pool = [each for each in pool if each.name != POLISH]
                    pool.append(self._arm(POLISH, arms.polishing(attempt.turn.handover()), arm.rng))
                    pool[-1].clock = arm.clock


def _is_hopeless(arm: _Arm, attempt: Attempt, objective: Objective, basins: Basins) -> bool:
    descends, gap = arm.name in DESCENTS, attempt.gap(objective)
    if descends and attempt.used > 100 * objective.dim**1.5:
        return True
    if not gap > 0:
        return False
    return attempt.spread < arm.terms.patience * gap or (descends and attempt.turn.share.best_x in basins)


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
