"""The one wrapper through which every solver evaluates: it counts, records and stops."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import TARGETS, Floats, Ints, first_hits
from dynas_bounds.data.suite import BBOB, Suite
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.problems import Boxed, Function, suite_problem

FINAL_TARGET = float(TARGETS[-1])

Describer = Callable[[], Model | None]


def no_model() -> None:
    return None


class Interrupted(BaseException):
    """Raised in place of an evaluation once the run is over, or the solver has been dropped.

    It is no `Exception`, so a solver's own error handling lets it through.
    """


class Stalled(Exception):
    """A solver may raise this, instead of returning, when it can get no further."""


class Objective:
    """A function on [-5, 5]^D with a budget. Solvers call it with one point, or `many` with one point a row.

    The run is over after exactly `budget` evaluations, or at the first value within `target` of `optimum`.
    `cut_off` ends it sooner, while solvers that plan by the budget behave as if they had all of it. Solvers treat
    differences in value below `resolution` as no progress. NaN is returned as infinity. Improvements are kept where
    there is an optimum, or the run is `traced`.

    >>> objective = Objective(lambda x: float(x @ x), 2, budget=3)
    >>> objective.many(np.array([[1.0, 2.0], [1.0, 0.0]])).tolist(), objective.remaining
    ([5.0, 1.0], 1)
    """

    def __init__(
        self,
        function: Function,
        dim: int,
        *,
        budget: int,
        optimum: float = math.nan,
        target: float = -math.inf,
        resolution: float = 0.0,
        cut_off: float = math.inf,
        traced: bool = False,
    ) -> None:
        self.dim = dim
        self.budget = budget
        self.resolution = resolution
        self.clips = isinstance(function, Boxed)
        self.evaluations = 0
        self.best_value = math.inf
        self.best_x: Floats = np.zeros(dim)
        self._function = function
        self._optimum = optimum
        self._target = target
        self._end = min(budget, cut_off)
        self._traced = traced or not math.isnan(optimum)
        self._improvements: list[tuple[int, float]] = []
        self._model: Describer = no_model
        self._heirs: tuple[Objective, ...] = ()

    def __call__(self, x: ArrayLike) -> float:
        # A copy, because solvers overwrite their arrays.
        return self.evaluate(np.array(x, float))

    def many(self, points: ArrayLike) -> Floats:
        """The value of each row, in order, so that the run stops at the very row that ends it."""
        rows = np.array(points, float, order="C")
        return np.fromiter(map(self.evaluate, rows), float, len(rows))

    def evaluate(self, x: Floats) -> float:
        """The value of an array that nobody will change."""
        # Stopping before the next evaluation, not after the last, lets a solver learn from all it paid for.
        if self.evaluations >= self._end:
            raise Interrupted
        value = self._function(x)
        if value != value:
            # ioh answers a bad point with a NaN that it does not count, so neither do we.
            if x.shape != (self.dim,):
                raise UsageError(f"A solver asked for a point of shape {x.shape} in {self.dim} dimensions.")
            if not np.isfinite(x).all():
                raise Stalled
            value = math.inf
        self.evaluations += 1
        if value < self.best_value:
            self.best_value, self.best_x = value, x
            if self._traced:
                self._improvements.append((self.evaluations, value))
            if value - self._optimum <= self._target:
                self._end = 0
        return value

    @property
    def remaining(self) -> int:
        return self.budget - self.evaluations

    @property
    def finished(self) -> bool:
        return self.evaluations >= self._end

    def describe(self, model: Describer) -> None:
        """A solver calls this to say how to read its step size and shape, whenever it is paused or ends."""
        self._model = model

    def leave_to(self, *heirs: Objective) -> None:
        """Let the best of these solvers' shares of the run give this objective's hand-over."""
        self._heirs = heirs

    def handover(self) -> Handover:
        """What the latest `take_turn`, or the best turn of a policy, leaves to the next solver."""
        if not self._heirs:
            return Handover.cold(self.best_x)
        return min(self._heirs, key=lambda heir: heir.best_value).handover()

    def value_at(self, precision: float) -> float:
        """The raw value of a precision. Whatever decides by it is an oracle, and not blind."""
        return self._optimum + precision

    def hits(self) -> Ints:
        """The evaluation at which each target of the grid was first reached, or 0."""
        evaluations, precision = self._progress()
        hits: Ints = first_hits(np.zeros_like(evaluations), evaluations, precision, 1)[0]
        return hits

    def precision_at(self, evaluations: ArrayLike) -> Floats:
        """The best precision within each of these numbers of evaluations; infinite before any value."""
        counts, precision = self._progress()
        found: Floats = np.append(math.inf, precision)[np.searchsorted(counts, np.asarray(evaluations), side="right")]
        return found

    def improvements(self) -> tuple[Ints, Floats]:
        """The evaluations that gave a new best value, and those values."""
        rows = np.array(self._improvements).reshape(-1, 2)
        return rows[:, 0].astype(np.int64), rows[:, 1]

    def _progress(self) -> tuple[Ints, Floats]:
        evaluations, values = self.improvements()
        return evaluations, values - self._optimum


def suite_objective(
    suite: Suite,
    function: int,
    dim: int,
    instance: int,
    *,
    budget: int,
    stop_at_target: bool = True,
    cut_off: float = math.inf,
) -> Objective:
    """A fresh run on one of a suite's problems. It ends at the budget or, by default, at the precision 1e-8."""
    problem, optimum = suite_problem(suite, function, dim, instance)
    target = FINAL_TARGET if stop_at_target else -math.inf
    return Objective(
        problem, dim, budget=budget, optimum=optimum, target=target, resolution=FINAL_TARGET / 100, cut_off=cut_off
    )


def bbob_objective(function: int, dim: int, instance: int, *, budget: int, stop_at_target: bool = True) -> Objective:
    """A fresh run on a BBOB problem. It ends at the budget or, by default, at the precision 1e-8."""
    return suite_objective(BBOB, function, dim, instance, budget=budget, stop_at_target=stop_at_target)
