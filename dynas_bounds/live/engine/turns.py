"""A solver's turn: it can be paused at any evaluation, and later carries on exactly where it stood."""

import contextvars
import math
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
from greenlet import getcurrent, greenlet
from numpy.typing import ArrayLike

from dynas_bounds.data.errors import DynasError
from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Interrupted, Objective, Stalled

RECENT_PER_DIM = 15
"""A hand-over carries the last 15·D points."""

Solver = Callable[[Objective, Handover, np.random.Generator], object]
"""A solver searches from the hand-over, draws only on the generator, and returns when it has stalled.

It need not watch the budget, the target or a switch: the objective pauses it.
"""


@dataclass(frozen=True)
class Until:
    """When to pause a solver: at the first condition that holds. With none, it runs until it stalls.

    `evaluations` counts from the start of the run. `value` is a raw objective value to reach. `level` holds
    once the median of the solver's last 4·(D + 1) values is within that distance of its best one. With
    `whole_batches`, a call of `many` is never cut, so that its points can be evaluated at once.
    """

    evaluations: float = math.inf
    value: float = -math.inf
    level: float | None = None
    whole_batches: bool = False


STALLED = Until()


class Turn:
    """One solver at work, from `start` or from a random point. Dropping the turn ends the solver.

    `kept` is how many of its latest points it remembers, and `name` is what a history calls it.
    """

    _runner: greenlet | None = None

    def __init__(
        self,
        solver: Solver,
        objective: Objective,
        rng: np.random.Generator,
        start: Handover | None = None,
        *,
        kept: int | None = None,
        name: str = "",
    ) -> None:
        self.name = name
        start = start or Handover.random(objective.dim, rng)
        self.share = Share(objective, start, kept or RECENT_PER_DIM * objective.dim)
        # The solver's frames must not refer to the turn, or it would never be dropped.
        self._serve = partial(self.share.serve, solver, start, rng)

    def advance(self, until: Until = STALLED) -> None:
        """Let the solver run until the condition holds, it stalls, or the run is over."""
        if self.share.ended:
            raise DynasError("A solver that has stalled or ended cannot carry on. Give it a new turn.")
        self.share.pause_at(until)
        if self._runner is None and until == STALLED:
            self._serve()  # It will never pause, so it needs no stack of its own.
            return
        if self._runner is None:
            self._runner = greenlet(self._serve)
            self._runner.gr_context = contextvars.copy_context()
        self.share.resume(self._runner)

    def close(self) -> None:
        """End the solver, wherever it stands. Its hand-over remains."""
        # When Python exits, greenlet refuses to switch.
        if self._runner and not sys.is_finalizing():
            self.share.ended = True
            self.share.resume(self._runner)

    __del__ = close

    @property
    def stalled(self) -> bool:
        """Whether the solver has given up by itself."""
        return self.share.stalled

    @property
    def value(self) -> float:
        """The best value that the solver has found or started from."""
        return self.share.best_value

    def handover(self) -> Handover:
        return self.share.handover()


class Share(Objective):
    """The run as one solver sees it: as if nobody else had evaluated since its turn began."""

    def __init__(self, run: Objective, start: Handover, kept: int) -> None:
        super().__init__(run.evaluate, run.dim, budget=run.budget, resolution=run.resolution)
        self.clips = run.clips
        self.evaluations = self._began = run.evaluations
        self.best_value, self.best_x = start.value, start.x
        self.stalled = self.ended = False
        self._run = run
        self._points: deque[Floats] = deque(maxlen=kept)
        self._values: deque[float] = deque(maxlen=kept)
        self._paused: greenlet | None = None
        self._until = STALLED
        self._pause_at = self._next_check = math.inf

    def evaluate(self, x: Floats) -> float:
        if self.evaluations >= self._next_check:
            self._check()
        value = self._function(x)
        self.evaluations += 1
        self._points.append(x)
        self._values.append(value)
        if value < self.best_value:
            self._improve(x, value)
        return value

    def many(self, points: ArrayLike) -> Floats:
        if not self._until.whole_batches:
            return super().many(points)
        if self.evaluations >= self._next_check:
            self._check()
        rows = np.array(points, float)
        values = self._run.many(rows)
        self.evaluations += len(rows)
        self._points.extend(rows)
        self._values.extend(values.tolist())
        if values[best := values.argmin()] < self.best_value:
            self._improve(rows[best], float(values[best]))
        return values

    def _improve(self, x: Floats, value: float) -> None:
        self.best_value, self.best_x = value, x
        if value <= self._until.value:
            self._next_check = self._pause_at = 0

    @property
    def finished(self) -> bool:
        return self.ended or self._run.finished

    def value_at(self, precision: float) -> float:
        return self._run.value_at(precision)

    def trajectory(self) -> tuple[Floats, Floats]:
        """The solver's latest points and their raw values."""
        return np.array(self._points).reshape(-1, self.dim), np.array(self._values)

    def handover(self) -> Handover:
        if any(heir.best_value <= self.best_value for heir in self._heirs):
            return super().handover()
        with np.errstate(all="ignore"):
            return Handover.of(self.best_x, self.best_value, *self.trajectory(), self._model())

    def serve(self, solver: Solver, start: Handover, rng: np.random.Generator) -> None:
        try:
            # Solvers meet infinite values and overflow on their way; that is no news to the user.
            with np.errstate(all="ignore"), suppress(Stalled):
                solver(self, start, rng)
            self.stalled = not self.ended
        except Interrupted:
            pass
        finally:
            self.ended = True
        if self.stalled and start.is_cold and self.evaluations == self._began and not self._run.finished:
            raise DynasError(f"The solver {solver!r} returned without evaluating a point, so it cannot be restarted.")

    def pause_at(self, until: Until) -> None:
        self._until = until
        self._pause_at = self.evaluations + until.evaluations - self._run.evaluations
        self._set_next_check()

    def resume(self, runner: greenlet) -> None:
        self._caller = runner.parent = getcurrent()
        # Where the solver is a policy, it was one of its own solvers that paused.
        paused, self._paused = self._paused, None
        (paused or runner).switch()

    def _set_next_check(self) -> None:
        """Every reason to pause shares one comparison, which keeps an evaluation cheap."""
        self._next_check = self._pause_at
        if self._until.level is not None:
            self._next_check = min(self._pause_at, self.evaluations + self.dim + 1)

    def _check(self) -> None:
        is_due = self.evaluations >= self._pause_at or self._has_levelled()
        while is_due and not self.finished:
            self._paused = getcurrent()
            self._caller.switch()
            is_due = self.evaluations >= self._pause_at
        if self.finished:
            self._next_check = 0
            raise Interrupted
        self._set_next_check()

    def _has_levelled(self) -> bool:
        return self._until.level is not None and self.spread() <= self._until.level

    def spread(self) -> float:
        """How far the median of the last 4·(D + 1) values lies above the best. Infinite before there are so many."""
        window = 4 * (self.dim + 1)
        if len(self._values) < window:
            return math.inf
        return sorted(islice(reversed(self._values), window))[window // 2] - self.best_value


def take_turn(
    solver: Solver,
    objective: Objective,
    rng: np.random.Generator,
    *,
    start: Handover | None = None,
    until: Until = STALLED,
) -> bool:
    """Run a solver once, from `start` or cold, and drop it. True if it was interrupted, False if it stalled."""
    turn = Turn(solver, objective, rng, start)
    turn.advance(until)
    turn.close()
    objective.leave_to(turn.share)
    return not turn.stalled
