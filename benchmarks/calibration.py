"""Do the held-out speed-up and `--focus` find a known truth? Simulated algorithms that are all the same, or planted.

Run: uv run python -m benchmarks.calibration
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from dynas_bounds import Study, tables
from dynas_bounds.bounds.switching import vbs_dyn
from dynas_bounds.data.runs import TARGETS, Runs

STEP, FUNCTIONS = 100, 24
TAILS = ("light", "heavy steps", "heavy runs")
NOISES = (*TAILS, "instance luck", "failures")


class Design(NamedTuple):
    instances: int
    repeats: int

    def __str__(self) -> str:
        return f"{self.instances} × {self.repeats}"


USUAL = Design(15, 1)
DESIGNS = (USUAL, Design(5, 3), Design(6, 5), Design(1, 25))


@dataclass(frozen=True)
class Calibration:
    """Medians over the cells. `held_out` and `coverage` are None where no cell has a held-out value."""

    paper: float
    held_out: float | None
    truth: float
    coverage: float | None


def mean_steps(algorithms: int, planted: bool) -> np.ndarray:
    """The true mean cost of each step. The planted pair each take one half at half the cost, and the other
    half at one and a half times it, so every algorithm has the same ERT and the best switch halves it."""
    steps = np.full((algorithms, len(TARGETS)), float(STEP))
    if planted:
        first_half = np.arange(len(TARGETS)) < len(TARGETS) // 2
        steps[0], steps[1] = np.where(first_half, 0.5, 1.5) * STEP, np.where(first_half, 1.5, 0.5) * STEP
        steps *= steps[2].sum() / steps.sum(1, keepdims=True)
    return steps


def draw_noise(random: np.random.Generator, noise: str, design: Design, cells: int) -> np.ndarray:
    """A factor of mean 1 for each step of each run, as cell × instance × repeat × target."""
    shape = (cells, *design, len(TARGETS))
    if noise == "heavy steps":  # The top 1% of the steps are a fifth of the cost.
        return random.lognormal(-(1.5**2) / 2, 1.5, shape)
    factors = random.exponential(1, shape)
    if noise == "heavy runs":  # A whole run is fast or slow, by a factor of 27 between the 5% and 95% quantiles.
        return factors * random.lognormal(-0.5, 1, (cells, *design, 1))
    if noise == "instance luck":  # A step is easy or hard for this algorithm in every run on the instance.
        return factors * random.lognormal(-0.5, 1, (cells, design.instances, 1, len(TARGETS)))
    return factors


def draw_runs(
    random: np.random.Generator, steps: np.ndarray, noise: str, design: Design, functions: int = FUNCTIONS
) -> Runs:
    """One algorithm's runs in 5-D. With failures, a tenth of them stall and spend ten times the usual cost."""
    costs = steps * draw_noise(random, noise, design, functions)
    hits = 1 + np.rint(costs.cumsum(-1)).astype(np.int64).reshape(-1, len(TARGETS))
    length = hits[:, -1].copy()
    if noise == "failures":
        failed = random.random(len(hits)) < 0.1
        hits[failed[:, None] & (np.arange(len(TARGETS)) >= random.integers(1, len(TARGETS), (len(hits), 1)))] = 0
        length[failed] = 10 * STEP * len(TARGETS)
    function, instance, _ = np.indices((functions, *design)).reshape(3, -1) + 1
    return Runs(function, np.full_like(function, 5), instance, length, hits)


def simulate(
    noise: str, planted: bool, cells: int, seed: int, *, design: Design = USUAL, algorithms: int = 50
) -> Calibration:
    random, steps = np.random.default_rng([seed, NOISES.index(noise), planted]), mean_steps(algorithms, planted)
    true_ert = steps.cumsum(1) + 1
    parts, truths = [], []
    for start in range(0, cells, FUNCTIONS):
        functions = min(FUNCTIONS, cells - start)
        study = Study.of({f"{i:04}": draw_runs(random, own, noise, design, functions) for i, own in enumerate(steps)})
        parts.append(tables.robustness(study, seed=start))
        for cell in study.cells():
            a1, a2, split, _ = vbs_dyn(cell.usable)
            # The truth is what the choices made on these very runs would gain in the long run.
            true_cost = true_ert[a1, split] + true_ert[a2, -1] - true_ert[a2, split]
            truths.append(true_ert[cell.usable[:, -1].argmin(), -1] / true_cost)
    table = pl.concat(parts).with_columns(truth=pl.Series(truths))
    covered = pl.col("truth").is_between("low", "high").alias("covered")
    return Calibration(*table.select(pl.col("speedup", "held_out", "truth").median(), covered.mean()).row(0))


def focus_gains(noise: str, planted: bool, seed: int, *, design: Design = USUAL) -> tuple[int, int]:
    """On how many of 24 functions a newcomer to 12 clones has a gain on all runs, and on how many a clear one.

    It is one more clone, counted in any role. Or it is a planted starter, 7 times as fast on the first 30 targets,
    and counted as starter.
    """
    random, steps = np.random.default_rng([seed, NOISES.index(noise), planted]), mean_steps(13, planted=False)
    if planted:
        steps[0, :30] /= 7
    data = {f"{i:02}": draw_runs(random, own, noise, design) for i, own in enumerate(steps)}
    table = tables.focus(Study.of(data, focus="00"))
    if planted:
        table = table.filter(role="starter")
    return table.filter(pl.col("gain") > 1)["function"].n_unique(), table.filter("clear")["function"].n_unique()


def print_held_out(noise: str, design: Design, algorithms: int) -> None:
    for planted in (False, True):
        found = simulate(noise, planted, cells=400, seed=2027, design=design, algorithms=algorithms)
        held_out = "none" if found.held_out is None else f"{found.held_out:.3f}"
        coverage = "" if found.coverage is None else f"{found.coverage:.0%}"
        print(noise, design, 1 + planted, f"{found.paper:.3f}", held_out, f"{found.truth:.2f}", coverage, sep=" | ")


def print_focus(noise: str, design: Design) -> None:
    clone, starter = (
        np.array([focus_gains(noise, planted, seed, design=design) for seed in range(2027, 2127)])
        for planted in (False, True)
    )
    false = f"{clone[:, 0].mean():.1f} | {clone[:, 1].mean():.2f}, at most {clone[:, 1].max()}"
    print(noise, design, false, f"{starter[:, 1].mean():.1f}, at least {starter[:, 1].min()}", sep=" | ")


if __name__ == "__main__":
    print("noise | instances × runs | planted | the paper's | held out | truth | interval covers")
    for tails in TAILS:
        print_held_out(tails, USUAL, algorithms=50)
    for each in DESIGNS:
        print_held_out("instance luck", each, algorithms=30)
    print("\nnoise | instances × runs | clone: gains | clone: clear | planted starter: clear")
    for kind in NOISES:
        print_focus(kind, USUAL)
    print_focus("instance luck", Design(5, 3))
