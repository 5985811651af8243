"""A quasi-Newton descent within the box, whose differences follow the metric that it has learnt so far."""

import math
from dataclasses import dataclass

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover, Model
from dynas_bounds.live.engine.objective import Objective, Stalled
from dynas_bounds.live.problems import BOUND, inside
from dynas_bounds.live.solvers.rounding import SHORTEST_STEP, rounding

FIRST_DIFFERENCE = 1e-6
RELATIVE_DIFFERENCE = 1e-6
"""Later differences span this share of the last step, unless rounding asks for more."""

TRIALS = 10
CLOSE_ENOUGH = 1.5
"""A line search ends once the parabola's vertex lies within this factor of its step."""

MOST_GROWTH = 100.0


@dataclass(frozen=True)
class QuasiNewton:
    """BFGS on a factor of the inverse Hessian, whose columns are the directions of the differences.

    From a cold start, the first step has the length `first_step`. Without one, it tries the corner that a linear
    function would favour, and takes the curvature from there, which solves a sphere.
    """

    first_step: float | None = None

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        descent = _Descent(objective, start)
        objective.describe(descent.model)
        descent.scale_first_step(self.first_step if start.is_cold else 1.0)
        while True:
            descent.step()


class _Descent:
    """Values count in `unit`s. Along each column of `axes` the curvature is believed to be 1, and the slope known."""

    def __init__(self, objective: Objective, start: Handover) -> None:
        self.objective = objective
        self.x = inside(start.x)
        self.value = start.value if not start.is_cold and (self.x == start.x).all() else objective(self.x)
        self.axes, self.unit, self.last_length = np.eye(objective.dim), 1.0, 0.0
        if not start.is_cold:
            directions, deviations = start.axes()
            self.axes = directions * deviations
        if self.value == math.inf:
            raise Stalled
        slopes = self._slopes(np.full(objective.dim, FIRST_DIFFERENCE) / np.linalg.norm(self.axes, axis=0).max())
        self.unit = float(np.abs(slopes).max())
        if not 0 < self.unit < math.inf:
            raise Stalled
        self.slopes = slopes / self.unit

    def scale_first_step(self, length: float | None) -> None:
        """Give the first step this length along the axes, or take its length from the corner."""
        curvature = float(np.linalg.norm(self.slopes)) / (length or BOUND)
        if length is None:
            corner = np.where(self.slopes > 0, -BOUND, BOUND)
            way = corner - self.x
            rise = (self.objective(corner) - self.value) / self.unit
            bend = float(2 * (rise - self.slopes @ way) / (way @ way))
            if curvature / 4 < bend < math.inf:
                curvature = bend
                self.slopes -= curvature * FIRST_DIFFERENCE / 2  # The error of a forward difference.
        self.axes /= math.sqrt(curvature)
        self.slopes /= math.sqrt(curvature)

    def step(self) -> None:
        moved = self._line_search()
        self.last_length = length = math.sqrt(moved @ moved)
        reach = max(2 * math.sqrt(rounding(self.value) / self.unit), RELATIVE_DIFFERENCE * length)
        slopes = self._slopes(np.maximum(reach, 100 * SHORTEST_STEP / np.abs(self.axes).max(axis=0)))
        change = slopes - self.slopes
        if (bend := float(moved @ change)) > 0:
            # BFGS mends too long an axis quickly and too short a one slowly, so all grow where f was flatter.
            growth = math.sqrt(min(max(length * length / bend, 1.0), MOST_GROWTH))
            update = moved / (length * math.sqrt(bend) * growth) - change / bend
            self.axes = growth * (self.axes + np.outer(self.axes @ moved, update))
            slopes = growth * (slopes + update * (moved @ slopes))
        self.slopes = slopes

    def model(self) -> Model | None:
        return Model(self.last_length / math.sqrt(len(self.x)), self.axes @ self.axes.T) if self.last_length else None

    def _slopes(self, reaches: Floats) -> Floats:
        """Forward differences, or backward ones where those would leave the box or meet a failed evaluation."""
        steps = (self.axes * reaches).T
        signs = np.where(np.abs(self.x + steps).max(axis=1) > BOUND, -1.0, 1.0)
        values = self.objective.many(inside(self.x + signs[:, None] * steps))
        if values.max() == math.inf:
            failed = values == math.inf
            signs[failed] *= -1
            values[failed] = self.objective.many(inside(self.x + signs[:, None] * steps)[failed])
            if values.max() == math.inf:
                raise Stalled
        slopes: Floats = (values - self.value) / self.unit / (signs * reaches)
        return slopes

    def _line_search(self) -> Floats:
        """Go to a lower point, by parabolas through the values and the slope. Gives the move in terms of the axes."""
        direction, promise = -self.axes @ self.slopes, float(self.slopes @ self.slopes)
        noise = rounding(self.value) / self.unit
        longest = float(np.abs(direction).max())
        if not (noise < promise < math.inf and 0 < longest < math.inf):
            raise Stalled
        length, best = min(1.0, BOUND / longest), (self.value, 0.0, self.x)
        for _ in range(TRIALS):
            x = inside(self.x + length * direction)
            value = self.objective.evaluate(x)
            rise = (value - self.value) / self.unit
            excess = rise + promise * length
            vertex = promise * length * length / (2 * excess) if excess > 0 else math.inf
            if value < best[0]:
                best = (value, length, x)
                if 1 / CLOSE_ENOUGH < vertex / length < CLOSE_ENOUGH or length * longest > BOUND:
                    break
            elif best[1] or promise * length < noise:
                break
            length = min(max(vertex, length / 10), 4 * length)
        if not best[1]:
            raise Stalled
        self.value, length, x = best
        moved: Floats = -length * self.slopes
        if np.abs(x).max() == BOUND:
            moved = np.linalg.lstsq(self.axes, x - self.x)[0].astype(float)  # The box has bent the step.
        self.x = x
        return moved
