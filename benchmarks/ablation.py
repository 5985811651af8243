"""What each part of `dynas` is worth: its score without that part.

    python -m benchmarks.ablation FIRST_INSTANCE DIM...

Each function has 15 runs, which are cut off at 10 times the ERT of VBS_static to save time. So the whole policy scores
a little otherwise than in `benchmarks.score`. The interval is a paired bootstrap over instances.
"""

import sys
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from dynas_bounds.bounds.score import score
from dynas_bounds.data.ert import per_success
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Dynas
from dynas_bounds.live.experiments.bench import Bench, generator
from dynas_bounds.live.policies.dynas import ARMS, FIRST, LINES, POLISH, TERMS
from dynas_bounds.live.workers import local_pool
from dynas_bounds.tables.reference import reference

RUNS = 15
CUT_OFF = 10


def without(*names):
    return Dynas(terms={name: terms for name, terms in TERMS.items() if name not in names})


def only(*names):
    return without(*TERMS.keys() - set(names))


def off_centre(objective, start, rng):
    Dynas(x0=rng.uniform(*BBOB.box, objective.dim))(objective, start, rng)


EQUAL = {name: terms._replace(share=1, delay=0) for name, terms in TERMS.items()}
VARIANTS = {
    "The whole policy": Dynas(),
    **{f"Without {name}": without(name) for name in (LINES, POLISH, *ARMS)},
    "Without the first descent and line searches": without(FIRST),
    "Without warm starts (polishing and hops)": without(POLISH, "hops"),
    "With fixed equal shares": replace(Dynas(), terms=EQUAL, holding=1, credit=1),
    "From a random point, not the centre": off_centre,
    "No switching: growing CMA-ES alone": only("growing CMA-ES"),
    "No switching: the descents and hops alone": only(FIRST, "descents", "hops"),
}


def outcomes(variant, function, dim, first, static):
    with threadpool_limits(1):
        bench = Bench(BBOB, function, dim, 100_000 * dim, seed=1)
        runs = bench.run(VARIANTS[variant], range(first, first + RUNS), cut_off=CUT_OFF * static)
    return np.column_stack([runs.length, runs.hits[:, -1] > 0])


def main(first, dims):
    with local_pool(None) as pool:
        for dim in dims:
            static = reference().filter(dim=dim)["ert_static"].to_numpy()
            samples = np.vstack([np.arange(RUNS), generator(dim).integers(RUNS, size=(2000, RUNS))])
            print(f"| {dim}-D | Score | Over the whole policy's |\n|---|--:|--:|")
            whole = None
            for variant in VARIANTS:
                tasks = [pool.submit(outcomes, variant, f, dim, first, static[f - 1]) for f in BBOB.functions]
                totals = np.array([task.result() for task in tasks])[:, samples].sum(axis=2)
                scores = score(per_success(*totals.T), static)
                whole = scores if whole is None else whole
                low, high = np.quantile((scores / whole)[1:], [0.025, 0.975])
                print(
                    f"| {variant} | {scores[0]:.2f} | {scores[0] / whole[0]:.2f} ({low:.2f}–{high:.2f}) |", flush=True
                )


if __name__ == "__main__":
    main(int(sys.argv[1]), [int(word) for word in sys.argv[2:]])
