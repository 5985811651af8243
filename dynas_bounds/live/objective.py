"""The one wrapper through which every solver evaluates: it counts, records and stops."""

import copy
import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats, Ints, first_hits
from dynas_bounds.live.handover import BOUND, Handover, Model

RECENT_PER_DIM = 15
"""A hand-over carries the last 15·D points."""


class Interrupted(BaseException):
    """Raised in place of an evaluation once the run is over or the next solver is due.

    It is no `Exception`, so a solver's own error handling lets it through.
    """


class Stalled(Exception):
    """A solver may raise this, instead of returning, when it can get no further."""


@dataclass(frozen=True)
class Until:
    """When to take the objective away from a solver. The first condition that holds ends its turn.

    `evaluations` counts from the start of the run. `value` is a raw objective value to reach. `level` holds
    once the median of the last 4·(D + 1) values is within that distance of the turn's best one.
    """

    evaluations: float = math.inf
    value: float = -math.inf
    level: float | None = None


class Objective:
    """A function with a budget. Solvers call it with one point, or `many` with one point a row.

    Solvers always search [-5, 5]^D. With `box`, a pair (lower, upper), each point is clipped to that cube and
    mapped onto the box before `function` sees it; without, it is passed as it is. NaN is returned as
    infinity.

    The run is over after exactly `budget` evaluations, or at the first value within `target` of `optimum`.
    Solvers treat differences in value below `resolution` as no progress. `keep_all` keeps every point for
    `trajectory`, where otherwise only the recent ones are kept.

    >>> objective = Objective(lambda x: float(x @ x), 2, budget=3)
    >>> objective.many(np.array([[1.0, 2.0], [1.0, 0.0]])).tolist(), objective.remaining
    ([5.0, 1.0], 1)
    """

    def __init__(
        self,
        function: Callable[[Floats], float],
        dim: int,
        *,
        budget: int,
        optimum: float = math.nan,
        target: float = -math.inf,
        box: tuple[ArrayLike, ArrayLike] | None = None,
        resolution: float = 0.0,
        keep_all: bool = False,
    ) -> None:
        self.dim = dim
        self.budget = self._end = budget
        self.resolution = resolution
        self.evaluations = 0
        self.best_value = math.inf
        self.best_x: Floats = np.zeros(dim)
        self.box = None if box is None else (np.asarray(box[0], float), np.asarray(box[1], float))
        self.optimum = optimum
        """For scoring and for the oracle trigger alone. No solver and no other trigger reads it."""
        self._function = function
        self._target = target
        self._solved = False
        self._next_check: float = 0
        self._improvements: list[tuple[int, float]] = []
        kept = None if keep_all else RECENT_PER_DIM * dim
        self._points: deque[Floats] = deque(maxlen=kept)
        self._values: deque[float] = deque(maxlen=kept)
        self.begin_turn(Handover.cold(self.best_x), Until())

    def __call__(self, x: ArrayLike) -> float:
        # A copy, because solvers overwrite their arrays.
        return self._evaluate(np.array(x, float))

    def many(self, points: ArrayLike) -> Floats:
        """The value of each row, in order, so that the run stops at the very row that ends it."""
        return np.array(list(map(self._evaluate, np.array(points, float, order="C"))))

    @property
    def remaining(self) -> int:
        return self.budget - self.evaluations

    @property
    def finished(self) -> bool:
        return self._solved or self.evaluations >= self._end

    def describe(self, model: Callable[[], Model | None]) -> None:
        """A solver calls this to say how to read its step size and shape, should it be interrupted."""
        self._model = model

    def begin_turn(self, start: Handover, until: Until) -> None:
        """Give the objective to the next solver."""
        self.turn_value, self._turn_x = start.value, start.x
        self._turn_began = self.evaluations
        self._until = until
        self._due = False
        self._model = lambda: None
        self._set_next_check()

    def handover(self) -> Handover:
        """What the latest turn leaves to the next solver."""
        points, values = self.trajectory(min(self.evaluations - self._turn_began, RECENT_PER_DIM * self.dim))
        return Handover.of(self._turn_x, self.turn_value, points, values, self._model())

    def trajectory(self, last: int | None = None) -> tuple[Floats, Floats]:
        """The kept points, or the `last` so many, in the solvers' coordinates, and their raw values."""
        first = 0 if last is None else max(len(self._values) - last, 0)
        points = np.array(list(self._points)[first:]).reshape(-1, self.dim)
        return points, np.array(list(self._values)[first:])

    def fork(self, *, budget: int) -> Self:
        """An independent copy of the run so far, to be continued up to `budget` evaluations in all."""
        twin = copy.copy(self)
        twin.budget = twin._end = budget
        twin._improvements = self._improvements.copy()
        twin._points, twin._values = self._points.copy(), self._values.copy()
        twin._set_next_check()
        return twin

    def cut_off(self, evaluations: int) -> None:
        """End the run early, while solvers that plan by the budget behave as if they had all of it."""
        self._end = min(self._end, evaluations)
        self._set_next_check()

    def hits(self) -> Ints:
        """The evaluation at which each target of the grid was first reached, or 0."""
        evaluations, values = self._progress()
        hits: Ints = first_hits(np.zeros_like(evaluations), evaluations, values - self.optimum, 1)[0]
        return hits

    def precision_at(self, evaluations: ArrayLike) -> Floats:
        """The best precision within each of these numbers of evaluations; infinite before any value."""
        counts, values = self._progress()
        best = np.append(math.inf, values - self.optimum)
        return best[np.searchsorted(counts, np.asarray(evaluations), side="right")]

    def to_box(self, x: Floats) -> Floats:
        """The point that the function sees when a solver asks for `x`."""
        if self.box is None:
            return x
        lower, upper = self.box
        share = (np.clip(x, -BOUND, BOUND) + BOUND) / (2 * BOUND)
        # Clipped again, because rounding can put the sum just outside.
        inside: Floats = np.clip((1 - share) * lower + share * upper, lower, upper)
        return inside

    def _progress(self) -> tuple[Ints, Floats]:
        rows = np.array(self._improvements).reshape(-1, 2)
        return rows[:, 0].astype(np.int64), rows[:, 1]

    def _evaluate(self, x: Floats) -> float:
        # Stopping before the next evaluation, not after the last, lets a solver learn from all it paid for.
        if self.evaluations >= self._next_check:
            self._check()
        if self.box is None:
            value = self._function(x)
        else:
            self._refuse_bad_point(x)
            value = float(self._function(self.to_box(x)))
        if value != value:
            self._refuse_bad_point(x)
            value = math.inf
        self.evaluations += 1
        self._points.append(x)
        self._values.append(value)
        if value < self.turn_value:
            self._improve(x, value)
        return value

    def _refuse_bad_point(self, x: Floats) -> None:
        """ioh answers such a point with a NaN that it does not count, so neither do we."""
        if x.shape != (self.dim,):
            raise UsageError(f"A solver asked for a point of shape {x.shape} in {self.dim} dimensions.")
        if not np.isfinite(x).all():
            raise Stalled

    def _improve(self, x: Floats, value: float) -> None:
        self.turn_value, self._turn_x = value, x
        if value < self.best_value:
            self.best_value, self.best_x = value, x
            self._improvements.append((self.evaluations, value))
            self._solved = value - self.optimum <= self._target
        if self._solved or value <= self._until.value:
            self._due = True
            self._next_check = 0

    def _set_next_check(self) -> None:
        """Every reason to stop shares one comparison, which keeps an evaluation cheap."""
        self._next_check = 0 if self._solved else min(self._end, self._until.evaluations)
        if self._until.level is not None:
            self._next_check = min(self._next_check, self.evaluations + self.dim + 1)

    def _check(self) -> None:
        self._due = self._due or self.evaluations >= self._until.evaluations or self._has_levelled()
        if self._due or self.finished:
            raise Interrupted
        self._set_next_check()

    def _has_levelled(self) -> bool:
        window = 4 * (self.dim + 1)
        if self._until.level is None or self.evaluations - self._turn_began < window:
            return False
        median = sorted(list(self._values)[-window:])[window // 2]
        return median - self.turn_value <= self._until.level
