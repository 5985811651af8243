"""What each part of `dynas` is worth: its score and its AOCC without that part.

    python -m benchmarks.ablation FIRST_INSTANCE DIM [WORD...]

Words choose the variants that have one of them in their name. Each BBOB function has 15 runs, which are cut off at 10
times the ERT of VBS_static to save time. So the whole policy scores a little otherwise than in `benchmarks.score`. Each
AOCC has 100 runs of 2000·D. The intervals are of 95%, and paired with the whole policy.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.grounds import aocc, mixture, textbook, with_margin
from benchmarks.score import RUNS
from dynas_bounds.bounds.score import score
from dynas_bounds.data.ert import per_success
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.suite import BBOB
from dynas_bounds.live import Dynas
from dynas_bounds.live.experiments.bench import Bench, generator
from dynas_bounds.live.policies.dynas import ENDLESS, FIRST, LINES, POLISH, SEARCHES
from dynas_bounds.live.workers import local_pool
from dynas_bounds.tables.reference import reference

CUT_OFF = 10
AOCC_RUNS = 100
TILTS = Path(__file__).parents[1] / "live" / "tilts.json"
WHOLE = Dynas()
ARMS = [name for name in WHOLE.rules if name != SEARCHES]


def without(*names):
    return replace(WHOLE, rules={name: table for name, table in WHOLE.rules.items() if name not in names})


def only(*names):
    return without(*(name for name in ARMS if name not in names))


def off_centre(objective, start, rng):
    replace(WHOLE, x0=rng.uniform(*BBOB.box, objective.dim))(objective, start, rng)


EQUAL = WHOLE.rules | {name: {"patience": WHOLE.rules[name].get("patience", 0)} for name in ARMS}
VARIANTS = {
    "The whole policy": WHOLE,
    "With the learned tilts": replace(WHOLE, tilts=json.loads(TILTS.read_text())),
    **{f"Without {name}": without(name) for name in (LINES, POLISH, *ENDLESS)},
    "Without the first descent and line searches": without(FIRST),
    "Without warm starts": replace(without(POLISH, "hops"), warm=False),
    "With fixed equal shares": Dynas(rules=EQUAL),
    "From a random point, not the centre": off_centre,
    "No switching: CMA-ES alone": only("growing CMA-ES", "small-step CMA-ES"),
    "No switching: descents alone": only(FIRST, "descents", "hops"),
}


def on_bbob(variant, function, dim, first, static):
    with threadpool_limits(1):
        bench = Bench(BBOB, function, dim, 100_000 * dim, seed=1)
        return bench.run(VARIANTS[variant], range(first, first + RUNS), cut_off=CUT_OFF * static)


def on_others(variant, make, instance, dim):
    objective = make(instance, dim, 2000 * dim)
    with threadpool_limits(1):
        VARIANTS[variant](objective, None, generator(instance, dim))
    return aocc(objective, 2000 * dim)


def scores(runs, static, samples):
    """The score of each sample of instances, for runs that come function by function."""
    spent = np.where(runs.hits[:, -1] > 0, runs.hits[:, -1], runs.length).reshape(len(static), -1)
    solved = (runs.hits[:, -1] > 0).reshape(len(static), -1)
    return score(per_success(spent[:, samples].sum(axis=2), solved[:, samples].sum(axis=2)).T, static)


def with_resamples(count, seed):
    """All instances, and then 2,000 bootstrap samples of them."""
    return np.vstack([np.arange(count), generator(seed).integers(count, size=(2000, count))])


def measure(variant, dim, first, pool):
    """The score with its resamples, and a row of AOCCs for each family."""
    static = reference().filter(dim=dim)["ert_static"].to_numpy()
    cells = [pool.submit(on_bbob, variant, f, dim, first, static[f - 1]) for f in BBOB.functions]
    instances = range(first, first + AOCC_RUNS)
    others = [[pool.submit(on_others, variant, make, each, dim) for each in instances] for make in (mixture, textbook)]
    runs = Runs.concat([task.result() for task in cells])
    return scores(runs, static, with_resamples(RUNS, dim)), np.array(
        [[task.result() for task in row] for row in others]
    )


def main(first, dim, words):
    whole, *variants = VARIANTS
    print(f"| {dim}-D | Score, over the whole's | AOCC, ManyAffine | AOCC, textbook |\n|---|--:|--:|--:|")
    with local_pool(None) as pool:
        whole_scores, whole_aoccs = measure(whole, dim, first, pool)
        means = " | ".join(f"{mean:.3f}" for mean in whole_aoccs.mean(axis=1))
        print(f"| {whole} | {whole_scores[0]:.2f} | {means} |", flush=True)
        for variant in variants:
            if not words or any(word in variant for word in words):
                own_scores, aoccs = measure(variant, dim, first, pool)
                ratio, *resampled = own_scores / whole_scores
                low, high = np.quantile(resampled, [0.025, 0.975])
                gains = [with_margin(row) for row in aoccs - whole_aoccs]
                print(f"| {variant} | ×{ratio:.2f} ({low:.2f}–{high:.2f}) | {' | '.join(gains)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
