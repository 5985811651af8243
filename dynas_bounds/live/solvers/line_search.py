"""A global search of each coordinate in turn, for separable functions (Baudiš and Pošík's Brent-STEP, 2015)."""

import math
from dataclasses import dataclass

import numpy as np

from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.problems import BOUND, inside
from dynas_bounds.live.solvers.rounding import rounding

NARROWEST = 1e-10
EXPLORE_EVERY = 10
NARROW_EVERY = 7
MARGIN = 1e-7
LOPSIDED = 4
GOLDEN = 0.38


@dataclass(frozen=True)
class LineSearches:
    """Each coordinate keeps all its points, which stay valid on a separable function when the others move."""

    rounds: int = 600

    def __call__(self, objective: Objective, start: Handover, rng: np.random.Generator) -> None:
        x = inside(start.x)
        value = objective(x)
        lines = [_Line(place) for place in x]
        for _ in range(self.rounds if value < math.inf else 0):
            for axis, line in enumerate(lines):
                # A line goes on for as long as it gains.
                while True:
                    trial = x.copy()
                    trial[axis] = line.next_place(rounding(value))
                    new = objective.evaluate(trial)
                    line.add(trial[axis], new - value)
                    if not new < value:
                        break
                    x, value = trial, new


class _Line:
    """The places tried on one coordinate, in order, and how far each lies above the best."""

    def __init__(self, place: float) -> None:
        self.places: Floats = np.array([place])
        self.heights: Floats = np.zeros(1)
        self.tries = 0

    def add(self, place: float, height: float) -> None:
        if not math.isfinite(height):
            height = 2 * self.heights.max()
        index = int(self.places.searchsorted(place))
        self.places = np.concatenate([self.places[:index], [place], self.places[index:]])
        self.heights = np.concatenate([self.heights[:index], [height], self.heights[index:]]) - min(height, 0)

    def next_place(self, noise: float) -> float:
        if self.places[0] > -BOUND:
            return -BOUND
        if self.places[-1] < BOUND:
            return BOUND
        self.tries += 1
        unit = self.heights.max() or 1.0
        heights, widths = self.heights / unit, self.places[1:] - self.places[:-1]
        if len(widths) > 1 and self.tries % EXPLORE_EVERY:
            place = self._refined(heights, widths, noise / unit)
            if place is not None:
                return place
        if self.tries % NARROW_EVERY == 0 and (place := self._beside_the_best(noise)) is not None:
            return place
        # Halve the interval in which the least curvature would hide a point that is better than the best.
        roots = np.sqrt(heights + MARGIN * np.median(heights))
        easiest = int(((roots[:-1] + roots[1:] + 1e-9) / widths).argmin())
        return float(self.places[easiest] + widths[easiest] / 2)

    def _beside_the_best(self, noise: float) -> float | None:
        """A place on its wider side. Where the two sides curve differently, the parabola can miss the minimum."""
        best = int(self.heights.argmin())
        ways = self.places - self.places[best]
        side = max(max(best - 1, 0), min(best + 1, len(ways) - 1), key=lambda each: abs(ways[each]))
        if abs(ways[side]) > NARROWEST and self.heights[side] > 1000 * noise:
            return float(self.places[best] + ways[side] / 10)
        return None

    def _refined(self, heights: Floats, widths: Floats, noise: float) -> float | None:
        """A place in the dip whose parabola promises most, if any promises to beat the best."""
        places, slopes = self.places, (heights[1:] - heights[:-1]) / widths
        bends = (slopes[1:] - slopes[:-1]) / (widths[1:] + widths[:-1])
        vertices = places[:-2] + widths[:-1] / 2 - slopes[:-1] / (2 * bends)
        lows = heights[1:-1] - bends * (vertices - places[1:-1]) ** 2
        lows[~((slopes[:-1] < 0) & (slopes[1:] > 0))] = math.inf
        dip = int(lows.argmin())
        if not (lows[dip] < -3 * noise and np.abs(vertices[dip] - places[dip : dip + 3]).min() > NARROWEST):
            return None
        left, right = widths[dip : dip + 2]
        # Parabolas alone creep up on a minimum from one side.
        if self.tries % 3 == 0 and max(left, right) > LOPSIDED * min(left, right):
            return float(places[dip + 1] + GOLDEN * (right if right > left else -left))
        return float(vertices[dip])
