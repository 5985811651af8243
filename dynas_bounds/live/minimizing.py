"""The selector on a user's own function."""

import math
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import Bounds, OptimizeResult

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.runs import Floats
from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.learning.features import trajectory_features
from dynas_bounds.live.policies.selector import Plan, prefix_turn
from dynas_bounds.live.problems import Boxed, real_number
from dynas_bounds.live.selection.training import CANDIDATES, predicted_costs

FIRST_SOLVER = "CMA-ES"

TYPICAL_EXCESS = 30.0
"""The second solver sees f scaled so that the prefix's median lies this far above its best, as on BBOB."""

RESOLUTION = 1e-13
"""On that scale, a smaller change is no progress."""


def minimize(
    f: Callable[[Floats], float], bounds: ArrayLike | Bounds, *, budget: int, seed: int | None = None
) -> OptimizeResult:
    """Minimise `f` in a box with `budget` evaluations: CMA-ES for about 30·D, then the selector's choice.

    `bounds` is a (lower, upper) pair for each variable, or scipy's `Bounds`. A value that is NaN or infinite
    counts as a failed evaluation. Besides `x`, `fun`, `nfev`, `success` and `message`, the result has:

    - `solver`: what was chosen, or "CMA-ES" if the budget ended first;
    - `switched_at`: the number of evaluations before the choice, or None if there was none;
    - `predicted`: each candidate's expected distance from the chosen one, in decades of precision.

    >>> result = minimize(lambda x: (x[0] - 3) ** 2 + 10 * x[1] ** 2, [(0, 10), (-1, 2)], budget=300, seed=1)
    >>> bool(result.fun < 1e-8), result.nfev, result.switched_at
    (True, 300, 60)
    """
    problem = _Problem(f, *_box(bounds))
    budget = _whole("budget", budget, least=1)
    rng = np.random.default_rng(None if seed is None else _whole("seed", seed, least=0))
    if problem.is_a_point:
        problem(problem.box[0])
        return problem.result(solver=None, switched_at=None, predicted={})
    prefix, until = prefix_turn(Objective(Boxed(problem, *problem.box), problem.dim, budget=budget), rng)
    prefix.advance(until)
    points, values = prefix.share.trajectory()
    switched_at = problem.evaluations
    if switched_at == budget:
        return problem.result(solver=FIRST_SOLVER, switched_at=None, predicted={})
    costs = predicted_costs(trajectory_features(points, values), problem.dim, budget - switched_at)
    plan = CANDIDATES[costs.argmin()]
    _continue(problem, plan, prefix.handover(), values, budget - switched_at, rng)
    predicted = {CANDIDATES[i].name: float(costs[i] - costs.min()) for i in np.argsort(costs, kind="stable")}
    return problem.result(solver=plan.name, switched_at=switched_at, predicted=predicted)


class _Problem:
    """The user's function on its free variables, with the count and the best point."""

    def __init__(self, f: Callable[[Floats], float], lower: Floats, upper: Floats) -> None:
        if not callable(f):
            raise UsageError(f"f must be a function of one array, not {f!r}.")
        self._f = f
        self._lower = lower
        self._free = lower < upper
        self._count = int(self._free.sum())
        self.is_a_point = self._count == 0
        # The solvers need two variables; a single one gets a partner that f never sees.
        padding = max(2 - self._count, 0)
        self.dim = self._count + padding
        self.box = (np.pad(lower[self._free], (0, padding)), np.pad(upper[self._free], (0, padding)))
        self.evaluations = 0
        self._best = (math.inf, lower)

    def __call__(self, free: Floats) -> float:
        x = self._lower.copy()
        x[self._free] = free[: self._count]
        # A copy, because f may overwrite its argument.
        value = real_number(self._f(x.copy()))
        self.evaluations += 1
        if value < self._best[0] or self.evaluations == 1:
            self._best = (value, x)
        return value

    def result(self, **choice: Any) -> OptimizeResult:
        value, x = self._best
        success = math.isfinite(value)
        done = "The bounds fix every variable." if self.is_a_point else "The budget is used up."
        return OptimizeResult(
            x=x,
            fun=value if success else math.nan,
            nfev=self.evaluations,
            success=success,
            message=done if success else "f gave no finite value.",
            **choice,
        )


def _continue(
    problem: _Problem, plan: Plan, start: Handover, values: Floats, budget: int, rng: np.random.Generator
) -> None:
    """Run the plan on f in standard units, since the first steps of BFGS and SLSQP depend on its scale."""
    finite = values[np.isfinite(values)]
    # Halves, so that the difference of two huge values cannot overflow.
    offset = float(finite.min()) / 2 if len(finite) else 0.0
    excess = finite / 2 - offset
    unit = float(np.quantile(excess[excess > 0], 0.5, method="lower")) if excess.any() else abs(offset) or 1.0

    def standard(value: Any) -> Any:
        return (value / 2 - offset) / unit * TYPICAL_EXCESS

    with np.errstate(over="ignore"):
        start = replace(start, value=standard(start.value), values=standard(start.values))
    standardised = Boxed(lambda x: standard(problem(x)), *problem.box)
    plan(Objective(standardised, problem.dim, budget=budget, resolution=RESOLUTION), start, rng)


def _whole(name: str, value: Any, *, least: int) -> int:
    try:
        number = operator.index(int(value) if isinstance(value, float) and value.is_integer() else value)
    except TypeError:
        number = least - 1
    if number < least:
        raise UsageError(f"The {name} must be a whole number of at least {least}, not {value!r}.")
    return number


def _box(bounds: ArrayLike | Bounds) -> tuple[Floats, Floats]:
    try:
        pairs = np.column_stack([bounds.lb, bounds.ub]) if isinstance(bounds, Bounds) else bounds
        pairs = np.array(pairs, dtype=float)
    except (TypeError, ValueError):
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or not len(pairs):
        raise UsageError(
            f"Give bounds as one (lower, upper) pair a variable, such as [(-5, 5), (0, 1)], not {bounds!r}."
        )
    for index, (lower, upper) in enumerate(zip(pairs[:, 0], pairs[:, 1], strict=True)):
        if not -math.inf < lower <= upper < math.inf:
            raise UsageError(
                f"The bounds of x[{index}] are ({lower:g}, {upper:g}). They must be finite, the lower first."
            )
    return pairs[:, 0], pairs[:, 1]
