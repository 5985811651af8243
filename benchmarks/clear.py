"""How often `live switch` calls two equal sides clearly different, and how often its interval holds the truth.

    python -m benchmarks.clear [STUDIES]

The runs are simulated. A study has 24 cells, or a single one, where the correction gives no slack.
"""

import sys

import numpy as np
import polars as pl

from dynas_bounds.data.runs import Runs
from dynas_bounds.live.experiments.speedup import speedup
from dynas_bounds.live.wins import with_clear

BUDGET = 50_000

# Each gives the evaluations that a run would need, were there no budget.
DESIGNS = {
    "about 1 success in 15": (15, lambda rng, n: rng.exponential(14.5 * BUDGET, n)),
    "about 3 successes in 15": (15, lambda rng, n: rng.exponential(4.5 * BUDGET, n)),
    "2 early successes in 15": (15, lambda rng, n: np.where(rng.random(n) < 2 / 15, 500, np.inf)),
    "3 successes in 100": (100, lambda rng, n: rng.exponential(33 * BUDGET, n)),
    "half succeed, of 30": (30, lambda rng, n: rng.exponential(1.4 * BUDGET, n)),
    "restarts, 15 runs": (15, lambda rng, n: 300 * rng.geometric(0.3, n)),
    "a rare trap, 100 runs": (100, lambda rng, n: np.where(rng.random(n) < 0.02, np.inf, rng.normal(900, 90, n))),
    "steady, 100 runs": (100, lambda rng, n: rng.normal(900, 90, n)),
    "12 or 13 evaluations, 5 runs": (5, lambda rng, n: rng.integers(12, 14, n)),
}


def runs_needing(needed):
    needed = np.ceil(needed)
    hits = np.where(needed <= BUDGET, needed, 0).astype(int)
    ones = np.ones_like(hits)
    return Runs(ones, ones, ones, np.where(hits > 0, hits, BUDGET), hits[:, None])


def cells(design, count, rng, gain=1):
    runs, draw = DESIGNS[design]
    rows = [speedup(runs_needing(draw(rng, runs) / gain), runs_needing(draw(rng, runs))) for _ in range(count)]
    return pl.DataFrame(rows, orient="row").with_columns(split=1.0)


def false_alarms(table, size):
    """The share of studies of this size that have any clear cell."""
    return np.mean([with_clear(study)["clear"].any() for study in table.iter_slices(size)])


def main(studies):
    rng = np.random.default_rng(1)
    print("| Runs | Any clear cell of 24 | Of 1 | The interval holds 1 | Half the evaluations is clear, of 24 |")
    print("|---|--:|--:|--:|--:|")
    for design in DESIGNS:
        equal, faster = cells(design, 24 * studies, rng), cells(design, 24 * 20, rng, gain=2)
        holds = ((equal["low"] <= 1) & (equal["high"] >= 1)).mean()
        found = np.mean([with_clear(study)["clear"].mean() for study in faster.iter_slices(24)])
        print(
            f"| {design} | {false_alarms(equal, 24):.1%} | {false_alarms(equal, 1):.1%} | {holds:.1%} | {found:.0%} |"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
