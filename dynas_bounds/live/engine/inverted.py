"""A policy turned inside out: it asks for points, and waits to be told their values."""

import math
import sys
from collections.abc import Iterator

import numpy as np
from greenlet import getcurrent, greenlet
from numpy.typing import ArrayLike

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.objective import Interrupted, Objective
from dynas_bounds.live.engine.policy import Policy, Watched
from dynas_bounds.live.engine.turns import Turn


class Inverted:
    """A policy that runs on a stack of its own, with no budget. `points` are those that it waits for, on the cube."""

    def __init__(self, policy: Policy, dim: int, rng: np.random.Generator) -> None:
        self._objective = objective = _Asking(dim)
        self._runner = greenlet(lambda: Watched(policy, objective.note)(objective, None, rng))
        objective.waiting = self._runner
        self._resume()

    @property
    def points(self) -> Floats:
        return self._objective.asked

    @property
    def solver(self) -> str:
        """The name of the turn that asks."""
        return self._objective.solver

    def answer(self, values: list[float]) -> None:
        self._objective.answers = iter(values)
        self._resume()

    def close(self) -> None:
        if self._runner and not sys.is_finalizing():
            self._objective.end()
            self._resume()

    def _resume(self) -> None:
        objective = self._objective
        objective.asked = objective.asked[:0]
        objective.caller = self._runner.parent = getcurrent()
        objective.waiting.switch()


class _Asking(Objective):
    caller: greenlet
    waiting: greenlet

    def __init__(self, dim: int) -> None:
        super().__init__(self._answer, dim, budget=sys.maxsize)
        self.asked: Floats = np.empty((0, dim))
        self.answers: Iterator[float] = iter(())
        self.solver = ""

    def many(self, points: ArrayLike) -> Floats:
        rows = np.array(points, float)
        # A batch with a broken point is asked one by one, up to that point.
        if not self.finished and np.isfinite(rows).all():
            self._ask(rows)
        return super().many(rows)

    def note(self, turn: Turn) -> None:
        self.solver = turn.name

    def end(self) -> None:
        self._end = 0

    def _answer(self, x: Floats) -> float:
        if (value := next(self.answers, None)) is not None:
            return value
        if not np.isfinite(x).all():
            return math.nan
        self._ask(x[None])
        return next(self.answers)

    def _ask(self, rows: Floats) -> None:
        self.asked, self.waiting = rows, getcurrent()
        self.caller.switch()
        if self.finished:
            raise Interrupted
