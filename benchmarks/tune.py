"""Tunes the rules of `dynas`, or trains its tilts on top of the shipped rules.

    python -m benchmarks.tune rules STEPS OUT.json
    python -m benchmarks.tune tilts STEPS OUT.json

It is an evolution strategy on the logarithms of all numbers. A pair of runs shares its problem and its seed, and has
opposite changes to the numbers, so the difference of its losses estimates the gradient. The loss is the logarithm of
the score on the BBOB cells that are cheap enough, less a multiple of the AOCC on ManyAffine mixtures.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.grounds import aocc, mixture
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Dynas
from dynas_bounds.live.engine.objective import suite_objective
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.policies.dynas import LINES, SEARCHES
from dynas_bounds.live.policies.tilt import Features
from dynas_bounds.live.workers import local_pool
from dynas_bounds.tables.reference import reference

FIRST_RULES = Path(__file__).parents[1] / "live" / "first-rules.json"
LAST_INSTANCE = 800
PAIRS = 600
RATE = 3
CUT_OFF = 5
MIXTURES_WEIGHT = 0.6
DEAREST = {2: 1e5, 3: 1e5, 5: 1e5, 10: 1e5, 20: 2e4}
"""By dimension, the ERT of VBS_static up to which a cell takes part."""


@dataclass
class Ground:
    """A BBOB cell or, with no function, the mixtures of a dimension. `typical` follows its recent ERT."""

    function: int | None
    dim: int
    weight: float
    typical: float

    def loss(self, policy, instance, seed):
        if self.function is None:
            objective = mixture(instance, self.dim, 2000 * self.dim)
            policy(objective, None, generator(seed))
            return -4 * aocc(objective, 2000 * self.dim) - aocc(objective, 100 * self.dim)
        objective = suite_objective(BBOB, self.function, self.dim, instance, budget=int(CUT_OFF * self.typical))
        policy(objective, None, generator(seed))
        # A run that is cut off is charged another typical one. The mean has the gradient of the ERT's logarithm.
        return objective.evaluations / self.typical + (objective.hits()[-1] == 0)


def training_grounds():
    cells = [row for row in reference().rows(named=True) if row["ert_static"] < DEAREST.get(row["dim"], 0)]
    grounds = [Ground(row["function"], row["dim"], 1 / len(cells), 1.5 * row["ert_static"]) for row in cells]
    # The opening solves the sphere and the slope, whatever the numbers.
    grounds = [ground for ground in grounds if ground.function not in (1, 5)]
    return grounds + [Ground(None, dim, MIXTURES_WEIGHT / 4, 500 * dim) for dim in (2, 3, 5, 10)]


def tables_of(keys, logarithms):
    tables = {}
    for (table, name), value in zip(keys, np.exp(logarithms).tolist(), strict=True):
        tables.setdefault(table, {})[name] = float(f"{value:.3g}")
    return tables


def losses(part, pair, ground, instance, seed):
    with threadpool_limits(1):
        return [ground.loss(Dynas(**{part: tables}), instance, seed) for tables in pair]


def tune(part, first, grounds, steps, pool, pairs=PAIRS):
    """Yields the tables after each step."""
    keys = [(table, name) for table in first for name in first[table]]
    logarithms = np.log([first[table][name] for table, name in keys])
    # A change to a solver gives it another path, whose noise would drown the shares' effect. So they take turns.
    of_solvers = np.array([table == SEARCHES for table, _ in keys])
    blocks = [block for block in (0.5 * ~of_solvers, 0.3 * of_solvers) if block.any()]
    rng = generator(part)
    for step in range(steps):
        # For a given time, this makes the noise of the weighted mean least.
        chances = np.array([ground.weight / ground.typical**0.5 for ground in grounds])
        chances /= chances.sum()
        drawn = rng.choice(len(grounds), pairs, p=chances)
        changes = rng.standard_normal((pairs, len(keys))) * np.resize(blocks, (pairs, len(keys)))
        tasks = []
        for index, change in zip(drawn, changes, strict=True):
            pair = [tables_of(keys, logarithms + sign * change) for sign in (1, -1)]
            instance, seed = rng.integers(1, [LAST_INSTANCE + 1, 2**31]).tolist()
            tasks.append(pool.submit(losses, part, pair, grounds[index], instance, seed))
        outcomes = np.array([task.result() for task in tasks])
        weights = np.array([ground.weight for ground in grounds])[drawn] / chances[drawn]
        slopes = weights * (outcomes[:, 0] - outcomes[:, 1]) / 2
        logarithms -= RATE * (1 - step / steps) * len(blocks) / pairs * (slopes @ changes)
        for index, loss in zip(drawn, outcomes.mean(axis=1), strict=True):
            if grounds[index].function is not None:
                grounds[index].typical *= 0.9 + 0.1 * loss
        yield tables_of(keys, logarithms)


def main(part, steps, out):
    first = json.loads(FIRST_RULES.read_text())
    if part == "tilts":
        first = {arm: dict.fromkeys(Features._fields, 1) for arm in first if arm not in (LINES, SEARCHES)}
    with local_pool(None) as pool:
        for step, tables in enumerate(tune(part, first, training_grounds(), steps, pool), 1):
            out.write_text(json.dumps(tables, indent=2) + "\n")
            print(f"Step {step} of {steps}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
