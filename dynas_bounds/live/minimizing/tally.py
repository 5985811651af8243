"""What the result of a run tells."""

import math

import numpy as np
from scipy.optimize import OptimizeResult
lazy import polars as pl

from dynas_bounds.data.runs import Floats


class Tally:
    def __init__(self, x: Floats, history: bool) -> None:
        self.count, self.value, self.x, self._solver = 0, math.inf, x, ""
        self._bests: dict[str, float] = {}
        self._switched_at: int | None = None
        self._rows: list[tuple[Floats, float, str]] | None = [] if history else None

    def add(self, x: Floats, value: float, solver: str) -> None:
        if solver not in self._bests and len(self._bests) == 1:
            self._switched_at = self.count
        self.count += 1
        if value <= self._bests.get(solver, math.inf):
            self._bests[solver] = value
            if value < self.value or self.count == 1:
                self.value, self.x, self._solver = value, x, solver
        if self._rows is not None:
            self._rows.append((x, value, solver))

    def result(self, message: str) -> OptimizeResult:
        success = self.value < math.inf
        ranked = sorted(self._bests, key=lambda name: (name != self._solver, self._bests[name]))
        result = OptimizeResult(
            x=self.x.copy(),
            fun=self.value if success else math.nan,
            nfev=self.count,
            success=success,
            message=message if success else "f gave no finite value.",
            solver=self._solver or None,
            switched_at=self._switched_at,
            predicted={name: self._bests[name] - self.value for name in ranked if name and success},
        )
        if self._rows is not None:
            points, values, solvers = zip(*self._rows, strict=True) if self._rows else ((), (), ())
            x = np.array(points).reshape(-1, len(self.x))
            result.history = pl.DataFrame(
                {"x": x, "fun": np.array(values, float), "solver": pl.Series(solvers, dtype=pl.String)}
            )
        return result
