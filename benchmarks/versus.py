"""Does `table versus` hold its error rate, do the intervals cover the truth, and does cocopp give the same?

Run: uv run python -m benchmarks.versus
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.calibration import NOISES, USUAL, Design, draw_runs, mean_steps
from benchmarks.measure import SHARED, print_table
from dynas_bounds import Study, tables
from tests.cocopp_peer import compare_ecdf, compare_tests

STUDIES = 400
ECDF_SETS = ["BFGS-2009.tgz", "L-SHADE.tgz", "BFGS-scipy-2019.tgz"]


def clones(noise: str, seed: int, *, algorithms: int = 2, design: Design = USUAL) -> Study:
    random = np.random.default_rng([seed, NOISES.index(noise)])
    data = {f"{i:02}": draw_runs(random, own, noise, design) for i, own in enumerate(mean_steps(algorithms, False))}
    return Study.of(data, focus="00", min_runs=1)


def on_clones(noise: str, studies: int, *, design: Design = USUAL) -> dict[str, float]:
    """The shares of tests with p < 0.05, of studies with any verdict, and of intervals that hold the true ratio."""
    pairs = [tables.versus(clones(noise, seed, design=design), against="01") for seed in range(studies)]
    rows = pl.concat(pairs)
    return {
        "p < 0.05": float(np.mean(rows["p"].to_numpy() < 0.05)),
        "any verdict": float(np.mean([table["verdict"].count() > 0 for table in pairs])),
        "covered": float(np.mean(((rows["low"] <= 1) & (rows["high"] >= 1)).to_numpy())),
    }


def against_the_best(noise: str, studies: int, *, design: Design = USUAL) -> float:
    """The share of studies with any verdict on one of 13 clones against the VBS_static of the others."""
    found = [tables.versus(clones(noise, seed, algorithms=13, design=design)) for seed in range(studies)]
    return float(np.mean([table["verdict"].count() > 0 for table in found]))


def print_ecdfs_against_cocopp() -> None:
    for name in ECDF_SETS:
        with tempfile.TemporaryDirectory() as scratch:
            ecdf = compare_ecdf(SHARED / "experiments" / name, Path(scratch))
        print(
            f"Largest difference of the restarted ECDF of {name}:",
            (ecdf["share_restarted"] - ecdf["cocopp"]).abs().max(),
        )


def print_tests_against_cocopp() -> None:
    paths = sorted([*(SHARED / "experiments").iterdir(), *(SHARED / "mirror").rglob("*.tgz")])
    with tempfile.TemporaryDirectory() as scratch:
        tests = compare_tests(paths, Path(scratch), [2, 5, 10])
    p, on_hits, cocopp = pl.col("p"), pl.col("p_on_hits"), pl.col("cocopp")
    counts = {
        "tests": pl.len(),
        "equal": ((p - cocopp).abs() < 1e-6).sum(),
        "same side of 0.05": ((p < 0.05) == (cocopp < 0.05)).sum(),
        "on hits: equal": ((on_hits - cocopp).abs() < 1e-6).sum(),
        "on hits: same side": ((on_hits < 0.05) == (cocopp < 0.05)).sum(),
        "on hits: only ours below": ((on_hits < 0.05) & (cocopp >= 0.05)).sum(),
        "both on hits: equal": ((on_hits - pl.col("cocopp_on_hits")).abs() < 1e-6).sum(),
    }
    rising = pl.concat_str("first", "second").str.contains("EvoSpace").alias("best so far rises")
    table = tests.group_by(rising, "ranked_by").agg(**counts).sort(pl.nth(0, 1))
    print_table(table.columns, table.rows())


if __name__ == "__main__":
    for noise, design in [
        *((noise, USUAL) for noise in NOISES),
        ("light", Design(5, 1)),
        ("instance luck", Design(5, 3)),
    ]:
        shares = on_clones(noise, STUDIES, design=design) | {"vbs": against_the_best(noise, STUDIES, design=design)}
        print(noise, design, {name: f"{share:.1%}" for name, share in shares.items()}, flush=True)
    print_ecdfs_against_cocopp()
    print_tests_against_cocopp()
