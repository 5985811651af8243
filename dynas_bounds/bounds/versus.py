"""Two algorithms on one target of one cell: COCO's rank-sum test, and the ratio of their ERTs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import stdtr  # Slow to import, and most data repeats no instance.

from dynas_bounds.bounds.fixed_budget import precisions_at, welch_freedom, welch_margin
from dynas_bounds.bounds.gain import CONFIDENCE
from dynas_bounds.bounds.static import average_ranks
from dynas_bounds.data.ert import evaluations_spent
from dynas_bounds.data.runs import Bools, Floats, Ints, Runs
from dynas_bounds.data.timed import TimedRuns


def _units(runs: Runs) -> Ints:
    """Which runs vary together: those of one instance, unless that is the only one."""
    instances, unit = np.unique(runs.instance, return_inverse=True)
    return unit if len(instances) > 1 else np.arange(len(runs))


class Outcomes(NamedTuple):
    """What an algorithm spent on a target and how often it hit it, in each of its independent `_units`."""

    spent: Floats
    successes: Floats
    runs: int

    @classmethod
    def of(cls, runs: Runs, target: int) -> Outcomes:
        by_run = evaluations_spent(runs.hits, runs.length)[:, target], runs.hits[:, target] > 0
        spent, successes = (np.bincount(_units(runs), values).astype(float) for values in by_run)
        return cls(spent, successes, len(runs))

    @property
    def ert(self) -> float:
        return float(self.spent.sum() / self.successes.sum()) if self.successes.any() else math.inf

    @property
    def log_variance(self) -> float:
        """The variance of log ERT, by the delta method for a ratio of two sums."""
        residuals = self.spent - self.ert * self.successes
        return float(len(residuals) * residuals.var(ddof=1) / self.spent.sum() ** 2)


class RankSum(NamedTuple):
    """`p` is COCO's, which takes runs to be independent. `p_by_instance` allows for runs that share an instance.

    `ranked_by` tells where the precisions of unfinished runs come from, if there are any.
    """

    p: float
    p_by_instance: float
    first_ranks_better: bool
    ranked_by: str | None


def _between_instances(first: Runs, second: Runs, ranks: Floats) -> float:
    """The p of Welch's test on the instances' mean ranks; 0 where no instance is repeated, or it cannot be made."""
    units = _units(first), _units(second)
    means = [
        np.bincount(unit, own) / np.bincount(unit)
        for unit, own in zip(units, np.split(ranks, [len(first)]), strict=True)
    ]
    sizes = np.array([len(each) for each in means])
    if sizes.sum() == len(ranks) or sizes.min() < 2:
        return 0.0
    variances = np.array([each.var(ddof=1) for each in means]) / sizes
    if not variances.any():
        return 0.0

    t = abs(means[0].mean() - means[1].mean()) / math.sqrt(variances.sum())
    return float(2 * stdtr(welch_freedom(variances, sizes), -t))


def _precisions(sides: Sequence[Runs], unfinished: Bools, cut: float) -> tuple[Floats, str]:
    """Each run's precision at the cut, and its source. Hits give only an upper limit, so the two are never mixed."""
    timed = [runs.timed for runs in sides if isinstance(runs, TimedRuns)]
    if len(timed) == len(sides) and np.concatenate([rows.has_rows() for rows in timed])[unfinished].all():
        return np.concatenate([rows.precisions_at(cut) for rows in timed]), "tdat"
    return np.concatenate([precisions_at(runs.hits, cut) for runs in sides]), "hits"


def rank_sum_test(first: Runs, second: Runs, target: int) -> RankSum:
    """COCO's two-sided test of runtimes with failures, by the normal approximation.

    All runs are cut at the length of the shortest failed one. Those that have hit the target by then rank first, by
    their hit, and the others by the precision that they have. As in cocopp, p is 1 where the side that ranks better
    has the higher ERT, or spends no less on an average run.
    """
    both = Runs.concat([first, second])
    spent, hit = evaluations_spent(both.hits, both.length)[:, target], both.hits[:, target] > 0
    cut = spent.max() if hit.all() else spent[~hit].min()
    unfinished = ~hit | (spent > cut)
    lateness, ranked_by = spent.astype(float), None
    if unfinished.any():
        precisions, ranked_by = _precisions([first, second], unfinished, float(cut))
        lateness[unfinished] = cut + average_ranks(precisions[unfinished])
    ranks, own, other = average_ranks(lateness), len(first), len(second)
    z = (ranks[:own].sum() - own * (own + other + 1) / 2) / math.sqrt(own * other * (own + other + 1) / 12)
    erts = Outcomes.of(first, target).ert, Outcomes.of(second, target).ert
    efforts = spent[:own].mean(), spent[own:].mean()
    better, worse = (0, 1) if z < 0 else (1, 0)
    p = math.erfc(abs(z) / math.sqrt(2)) if erts[better] <= erts[worse] and efforts[better] < efforts[worse] else 1.0
    return RankSum(p, max(p, _between_instances(first, second, ranks)), bool(z < 0), ranked_by)


def _least_ratio(failed: Outcomes, solved: Outcomes) -> float:
    """The lower limit of an infinite ratio: `failed` gets the highest success rate that its runs do not rule out."""
    effort = failed.spent.sum() / failed.runs
    rate = 1 - ((1 - CONFIDENCE) / 2) ** (1 / len(failed.spent))
    margin = welch_margin(np.array([solved.log_variance]), np.array([len(solved.spent)]))
    return float(effort / rate / solved.ert * math.exp(-margin))


def ratio_interval(first: Outcomes, second: Outcomes) -> tuple[float, float]:
    """A 95% t interval for ERT(first) / ERT(second), on the log scale. Each side needs two runs, and one a success."""
    if first.ert == math.inf:
        return _least_ratio(first, second), math.inf
    if second.ert == math.inf:
        least = _least_ratio(second, first)
        return 0.0, 1 / least if least else math.inf
    sizes = np.array([len(first.spent), len(second.spent)])
    factor = math.exp(welch_margin(np.array([first.log_variance, second.log_variance]), sizes))
    return first.ert / second.ert / factor, first.ert / second.ert * factor


def holm(p: Floats) -> Floats:
    """Holm's correction: the chance of any false finding among all the tests is at most the level chosen.

    >>> holm(np.array([0.04, 0.01, 0.5])).tolist()
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)
