"""What runs achieve within a budget: their precision, and the area over their convergence curve (AOCC)."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from dynas_bounds.bounds.gain import CONFIDENCE, student_quantile
from dynas_bounds.data.runs import TARGETS, Floats, Ints

EVALUATIONS_A_DIMENSION = 2000

# A run between two targets is credited with the middle of that step, so the first and last target weigh half.
_WEIGHTS = np.array([0.5, *[1] * (len(TARGETS) - 2), 0.5]) / (len(TARGETS) - 1)
_PRECISION_OF_LEVEL = np.append(np.inf, TARGETS)


def levels_at(hits: Ints, evaluations: float) -> Ints:
    """How many targets each run has hit after so many evaluations."""
    return np.asarray(((hits > 0) & (hits <= evaluations)).sum(-1))


def precisions_at(hits: Ints, evaluations: float) -> Floats:
    """The hardest target that each run has hit after so many evaluations; infinite if none."""
    return np.asarray(_PRECISION_OF_LEVEL[levels_at(hits, evaluations)])


def aocc(hits: Ints, budget: int) -> Floats:
    """Each run's mean, over the evaluations 1 to `budget`, of 1 − (log10 precision + 8) / 10.

    Hits place a precision only within a step of the grid, and it counts as the middle of that step on the log scale.
    That is unbiased where precisions fall evenly within steps, and never off by more than 0.01.

    >>> aocc(np.array([[1] * 51, [51] * 51, [0] * 51]), 100).round(9).tolist()
    [1.0, 0.5, 0.0]
    """
    evaluations_held = np.where(hits > 0, np.maximum(budget - hits + 1, 0), 0)
    return np.asarray(evaluations_held @ _WEIGHTS / budget)


def welch_freedom(variances: Floats, sizes: Ints) -> float:
    return float(variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum())


def welch_margin(variances: Floats, sizes: Ints) -> float:
    """Half the 95% t interval of a sum of independent estimates, from their variances and numbers of runs."""
    total = variances.sum()
    if total == 0:
        return 0.0
    # Whole and capped, so that few quantiles are ever computed. Both widen the interval a little.
    freedom = min(int(welch_freedom(variances, sizes) + 1e-9), 200)
    return student_quantile((1 - CONFIDENCE) / 2, freedom) * math.sqrt(total)


def mean_over_cells(values: Floats, starts: Ints) -> tuple[float, float | None]:
    """The mean of the cells' means and its 95% margin, which a cell with a single run leaves unknown.

    The cells are fixed, and only their runs are a sample. `starts` holds the first row of each cell.
    """
    sizes = np.diff(starts, append=len(values))
    means = np.add.reduceat(values, starts) / sizes
    if sizes.min() < 2:
        return float(means.mean()), None
    variances = np.add.reduceat((values - means.repeat(sizes)) ** 2, starts) / (sizes - 1)
    return float(means.mean()), welch_margin(variances / sizes / len(sizes) ** 2, sizes)


class Median(NamedTuple):
    precision: float
    low: float
    high: float
    confidence: float


@cache
def _outer_runs(runs: int) -> tuple[int, float]:
    """How many runs the median's interval leaves out at each end, and the confidence that it then has."""
    chances = [math.lgamma(runs + 1) - math.lgamma(k + 1) - math.lgamma(runs - k + 1) for k in range(runs // 2 + 1)]
    confidence = 1 - 2 * np.exp(np.array(chances) - runs * math.log(2)).cumsum()
    outer = max(int((confidence >= CONFIDENCE).sum()) - 1, 0)
    return outer, round(float(confidence[outer]), 12)


def median_precision(precisions: Floats) -> Median:
    """The median, and the narrowest interval between two runs that holds the true one with 95% confidence.

    With fewer than six runs none does. It is then the whole range, with the confidence that this has.

    >>> median_precision(np.array([1.0, 10.0, 0.1]))
    Median(precision=1.0, low=0.1, high=10.0, confidence=0.75)
    """
    ordered = sorted(precisions.tolist())
    outer, confidence = _outer_runs(len(ordered))
    middle = (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    return Median(middle, ordered[outer], ordered[-1 - outer], confidence)
