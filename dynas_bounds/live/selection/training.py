"""The table that `minimize` learns from. Regenerate it with

python -m dynas_bounds.live.selection.training
"""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from dynas_bounds.data.runs import Floats
from dynas_bounds.data.store import read_frame, write_frame
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live.experiments.bench import Bench
from dynas_bounds.live.experiments.provenance import library_versions
from dynas_bounds.live.experiments.runner import Executor, Runner
from dynas_bounds.live.learning.features import INVARIANT_NAMES
from dynas_bounds.live.learning.models import FittedTrees, Trees
from dynas_bounds.live.portfolios import PLANS
from dynas_bounds.live.selection.trials import TrialTask

TABLE = Path(__file__).with_name("training.parquet")

DIMS = (2, 3, 5, 10)
INSTANCES = 15
SEED = 1
BUDGETS_PER_DIM = (5, 10, 20, 50, 100, 200, 500, 1000)
FEATURES = ("dim", *INVARIANT_NAMES)
CANDIDATES = PLANS["improved"]
TREES = 100


def training_table(
    executor: Executor | None = None,
    *,
    dims: tuple[int, ...] = DIMS,
    functions: tuple[int, ...] = tuple(BBOB.functions),
) -> pl.DataFrame:
    """One trial on each BBOB instance: its features, and `outcomes` for each plan and budget."""
    tasks = {}
    for dim, function in product(dims, functions):
        budgets = tuple(factor * dim for factor in BUDGETS_PER_DIM)
        bench = Bench(BBOB, function, dim, budgets[-1], SEED)
        tasks[bench] = TrialTask(bench, range(1, INSTANCES + 1), 1, CANDIDATES, budgets)
    with Runner(executor) as runner:
        trials = pl.concat(runner.run(tasks, "Running the training trials").values())
    # Three decimals are far finer than the trials' noise, and halve the file.
    outcomes = pl.Series(trials["outcomes"].to_numpy().round(3).astype(np.float32))
    features = pl.col(INVARIANT_NAMES).round(3).cast(pl.Float32)
    return trials.select("function", "instance", "dim", features, outcomes=outcomes)


def write_training_table(path: Path = TABLE, executor: Executor | None = None) -> None:
    meta = {"plans": repr(CANDIDATES), "budgets_per_dim": BUDGETS_PER_DIM, "versions": library_versions()}
    write_frame(path, training_table(executor), meta)


@cache
def _selector() -> FittedTrees:
    table, _ = read_frame(TABLE)
    return Trees(SEED, FEATURES, TREES).fit(table, table["outcomes"].to_numpy().astype(float))


def predicted_costs(features: dict[str, float], dim: int, budget: int) -> Floats:
    """Each candidate's expected log10 precision after `budget` more evaluations, less the mean of all.

    The first call trains the selector. A budget outside the table's counts as the nearest one in it.
    """
    costs = _selector()(pl.DataFrame([{**features, "dim": dim}]))[0]
    return np.array([np.interp(np.log(budget / dim), np.log(BUDGETS_PER_DIM), plan) for plan in costs])


if __name__ == "__main__":
    write_training_table()
