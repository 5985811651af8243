"""A switch against the static solver on the same fresh runs. This needs none of the `live` extra."""

from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds.data.ert import evaluations_spent, per_success
from dynas_bounds.data.runs import Floats, Ints, Runs

RESAMPLES = 4000


class Score(NamedTuple):
    achieved: float
    static: float
    speedup: float
    low: float
    high: float


def score(switch: Runs, static: Runs, rng: np.random.Generator) -> Score:
    """Both ERTs at the final target, and static / achieved with its 95% percentile bootstrap interval.

    The runs are pairs that share an instance and a seed, and are resampled as pairs. Where neither side
    succeeds the ratio is 1.
    """
    count = len(static)
    samples = np.vstack([np.arange(count), rng.integers(count, size=(RESAMPLES, count))])
    achieved, baseline = _ert(switch, samples), _ert(static, samples)
    ratio = np.divide(baseline, achieved, out=np.ones(len(samples)), where=baseline != achieved)
    # Interpolating between ratios would fail on infinite ones.
    low, high = np.quantile(ratio[1:], [0.025, 0.975], method="inverted_cdf")
    return Score(*map(float, (achieved[0], baseline[0], ratio[0], low, high)))


def _ert(runs: Runs, samples: Ints) -> Floats:
    spent = evaluations_spent(runs.hits, runs.length)[:, -1]
    return per_success(spent[samples].sum(axis=1), (runs.hits[:, -1] > 0)[samples].sum(axis=1))


def tally(table: pl.DataFrame) -> pl.DataFrame:
    """For each trigger of a `switch` table: how many cells the switch won and lost.

    `clearly` means that the interval excludes 1. A cell with no switch, or that neither side solves, is
    neither won nor lost. `mean_speedup` is the geometric mean over the cells that both sides solve, with or
    without a switch.
    """
    speedup = pl.col("speedup")
    both_solve = pl.col("achieved").is_finite() & pl.col("static").is_finite()
    return table.group_by("trigger", "oracle", maintain_order=True).agg(
        cells=pl.len(),
        switched=pl.col("split").is_not_null().sum(),
        won=(speedup > 1).sum(),
        clearly_won=((speedup > 1) & (pl.col("low") > 1)).sum(),
        lost=(speedup < 1).sum(),
        clearly_lost=((speedup < 1) & (pl.col("high") < 1)).sum(),
        mean_speedup=speedup.filter(both_solve).log().mean().exp(),
    )


def trigger_label(trigger: str, oracle: bool) -> str:
    return f"{trigger} (oracle)" if oracle else trigger


def verdicts(table: pl.DataFrame) -> list[str]:
    """The tally in words, a sentence a trigger."""
    return [
        f"Trigger {trigger_label(row['trigger'], row['oracle'])}: won {row['won']} of {row['cells']} cells "
        f"({row['clearly_won']} clearly) and lost {row['lost']} ({row['clearly_lost']} clearly)."
        for row in tally(table).iter_rows(named=True)
    ]
