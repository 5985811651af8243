"""Does `table versus` hold its error rate, do the intervals cover the truth, and does cocopp give the same?

Run: uv run python -m benchmarks.versus
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.calibration import NOISES, USUAL, Design, draw_runs, mean_steps
from benchmarks.measure import SHARED
from dynas_bounds import Study, tables
from dynas_bounds.bounds.versus import holm
from tests.cocopp_peer import compare

STUDIES = 400
PAIRS = [("BFGS-2009", "PSO"), ("L-SHADE", "BIRMIN"), ("BFGS-scipy-2019", "BFGS-2009")]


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


def print_against_cocopp() -> None:
    found = []
    for pair in PAIRS:
        with tempfile.TemporaryDirectory() as scratch:
            first, second = (SHARED / "experiments" / f"{name}.tgz" for name in pair)
            found.append(compare(first, second, Path(scratch)))
    ecdf, versus = (pl.concat(parts) for parts in zip(*found, strict=True))
    print("Largest difference of the restarted ECDF:", (ecdf["share_restarted"] - ecdf["cocopp"]).abs().max())
    kinds = versus.group_by("solved", neither=pl.col("ratio").is_null())
    equal = {f"equal to {name}": ((pl.col("p") - pl.col(name)).abs() < 1e-6).sum() for name in ("on_grid", "cocopp")}
    print(kinds.agg(pl.len(), **equal, same_side=((pl.col("p") < 0.05) == (pl.col("cocopp") < 0.05)).sum()))
    for name, easiest in (("each decade", np.inf), ("the final target", 2e-8)):
        tests = [table.filter(pl.col("target") < easiest) for _, table in found]
        ours, theirs = (np.concatenate([holm(each[p].to_numpy()) < 0.05 for each in tests]) for p in ("p", "cocopp"))
        print(f"On {name}, after Holm's correction: {(ours != theirs).sum()} of {len(ours)} verdicts differ.")


if __name__ == "__main__":
    for noise, design in [
        *((noise, USUAL) for noise in NOISES),
        ("light", Design(5, 1)),
        ("instance luck", Design(5, 3)),
    ]:
        shares = on_clones(noise, STUDIES, design=design) | {"vbs": against_the_best(noise, STUDIES, design=design)}
        print(noise, design, {name: f"{share:.1%}" for name, share in shares.items()}, flush=True)
    print_against_cocopp()
