"""The score of `minimize` against the archive's best algorithm of each function.

    python -m benchmarks.score STORE FIRST_INSTANCE DIM...

Each function has 15 runs of up to 1e5·D evaluations, one an instance. They are saved in the store as `dynas`. The
95% interval resamples instances, and takes the archive's figures as exact.
"""

import sys
from contextlib import suppress

from threadpoolctl import threadpool_limits

from benchmarks.rivals import METHODS
from dynas_bounds.bounds.score import score, score_margin
from dynas_bounds.data.cell import Rules
from dynas_bounds.data.ert import ert_curves
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.store import Store
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Dynas
from dynas_bounds.live.engine.objective import Interrupted
from dynas_bounds.live.experiments.bench import Bench
from dynas_bounds.live.experiments.provenance import library_versions, machine
from dynas_bounds.live.results import save_runs
from dynas_bounds.live.workers import local_pool
from dynas_bounds.tables.reference import reference

RUNS = 15
BUDGET = 100_000
SEED = 1


def through_minimize(objective, start, rng):
    """The objective notes the hits, and interrupts `minimize` after the last."""
    with suppress(Interrupted):
        METHODS["minimize"](objective, start, rng)


def one_run(function, dim, instance):
    with threadpool_limits(1):
        return Bench(BBOB, function, dim, BUDGET * dim, SEED).run(through_minimize, [instance])


def main(store, first, dims):
    settings = {"through": "minimize", "instances": RUNS, "first_instance": first, "seed": SEED}
    settings |= {"rules": Dynas().rules, "tilts": Dynas().tilts, "versions": library_versions()}
    with local_pool(None) as pool:
        for dim in dims:
            cells = reference().filter(dim=dim)
            tasks = [
                (function, dim, instance) for function in BBOB.functions for instance in range(first, first + RUNS)
            ]
            runs = Runs.concat(list(pool.map(one_run, *zip(*tasks, strict=True))))
            save_runs(store, "dynas", runs, settings | {"budgets": {str(dim): BUDGET}}, [machine()], replace=True)
            ert, static = ert_curves(runs).ert[:, -1], cells["ert_static"].to_numpy()
            whole, margin = (
                score(ert, static),
                score_margin(runs, dict(cells["function", "ert_static"].rows()), Rules()),
            )
            leader = f"{cells['leader'][0]} has {cells['leader_score'][0]:.2f}"
            print(f"{dim}-D: {whole:.2f} ({whole / margin:.2f}–{whole * margin:.2f}); {leader}")
            print(" | ".join(f"{ratio:.2f}" for ratio in ert / static), flush=True)


if __name__ == "__main__":
    main(Store(sys.argv[1]), int(sys.argv[2]), [int(word) for word in sys.argv[3:]])
