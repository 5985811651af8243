"""Does the held-out speed-up find a known truth? Simulated cells of 50 algorithms with 15 runs each.

Run: uv run python -m benchmarks.calibration
"""

from dataclasses import dataclass

import numpy as np

from dynas_bounds.bounds.robustness import held_out
from dynas_bounds.bounds.switching import vbs_dyn
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.runs import TARGETS, Runs

ALGORITHMS, RUNS, STEP = 50, 15, 100
TAILS = ("light", "heavy steps", "heavy runs")


@dataclass(frozen=True)
class Calibration:
    paper: float
    held_out: float
    truth: float
    coverage: float


def mean_steps(planted: bool) -> np.ndarray:
    """The true mean cost of each step. The planted pair each take one half at half the cost, and the other
    half at one and a half times it, so every algorithm has the same ERT and the best switch halves it."""
    steps = np.full((ALGORITHMS, len(TARGETS)), float(STEP))
    if planted:
        first_half = np.arange(len(TARGETS)) < len(TARGETS) // 2
        steps[0], steps[1] = np.where(first_half, 0.5, 1.5) * STEP, np.where(first_half, 1.5, 0.5) * STEP
        steps *= steps[2].sum() / steps.sum(1, keepdims=True)
    return steps


def draw_noise(random: np.random.Generator, tails: str) -> np.ndarray:
    """A factor of mean 1 for each step of each run."""
    shape = (ALGORITHMS, RUNS, len(TARGETS))
    if tails == "heavy steps":  # The top 1% of the steps are a fifth of the cost.
        return random.lognormal(-(1.5**2) / 2, 1.5, shape)
    noise = random.exponential(1, shape)
    # A whole run is fast or slow, by a factor of 27 between the 5% and 95% quantiles.
    return noise * random.lognormal(-0.5, 1, (ALGORITHMS, RUNS, 1)) if tails == "heavy runs" else noise


def simulate(tails: str, planted: bool, cells: int, seed: int) -> Calibration:
    random, steps = np.random.default_rng([seed, TAILS.index(tails), planted]), mean_steps(planted)
    true_ert = steps.cumsum(1) + 1
    results = []
    for cell in range(cells):
        noise = draw_noise(random, tails)
        hits = 1 + np.rint((noise * steps[:, None]).cumsum(2)).astype(np.int64)
        ones = np.ones(RUNS, np.int64)
        result = held_out([Runs(ones, ones, np.arange(RUNS), own[:, -1], own) for own in hits], Rules(), seed=(cell,))[
            1
        ]
        ert = hits.mean(1)
        a1, a2, split, cost = vbs_dyn(ert)
        # The truth is what the choices made on these very runs would gain in the long run.
        truth = true_ert[ert[:, -1].argmin(), -1] / (true_ert[a1, split] + true_ert[a2, -1] - true_ert[a2, split])
        low, high = result.interval
        results.append((ert[:, -1].min() / cost, result.median, truth, low <= truth <= high))
    paper, held, truth, covered = np.array(results).T
    return Calibration(float(np.median(paper)), float(np.median(held)), float(np.median(truth)), float(covered.mean()))


if __name__ == "__main__":
    print("tails        planted  paper's  held out  truth  interval covers")
    for tails in TAILS:
        for planted in (False, True):
            found = simulate(tails, planted, cells=400, seed=2027)
            medians = f"{found.paper:7.3f}  {found.held_out:8.3f}  {found.truth:5.2f}"
            print(f"{tails:11}  {1 + planted:7}  {medians}  {found.coverage:15.0%}")
