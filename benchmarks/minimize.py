"""`minimize` beside pycma and scipy's dual_annealing, on functions that it never trained on.

    python benchmarks/minimize.py [DIM...]

The functions are ioh's ManyAffine mixtures, one run on each. Every method is stopped at the exact budget by
the same wrapper. Each of the selector's candidates also runs after the prefix without being chosen, which
shows what the choice itself is worth.
"""

import sys
import warnings
from functools import partial

import ioh
import numpy as np
from scipy import optimize
from threadpoolctl import threadpool_limits

from dynas_bounds.live.engine.objective import FINAL_TARGET, Objective
from dynas_bounds.live.engine.turns import take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.minimizing import minimize
from dynas_bounds.live.policies.selector import Selector
from dynas_bounds.live.selection.training import CANDIDATES

with warnings.catch_warnings(action="ignore"):
    import cma

INSTANCES = range(1, 51)
BUDGETS_PER_DIM = (100, 500)


def ours(objective, start, rng):
    minimize(objective, [(-5, 5)] * objective.dim, budget=objective.budget, seed=int(rng.integers(2**31)))


def pycma(objective, start, rng):
    """IPOP restarts from random points, with σ0 = 2."""
    options = {"bounds": [-5, 5], "seed": int(rng.integers(1, 2**31)), "verbose": -9, "verb_log": 0}
    cma.fmin2(objective, lambda: rng.uniform(-4, 4, objective.dim), 2, options, restarts=20)


def dual_annealing(objective, start, rng):
    optimize.dual_annealing(objective, [(-5, 5)] * objective.dim, maxiter=objective.budget, rng=rng)


def always(plan, objective, start, rng):
    Selector((plan,))(objective, None, rng)


def log_precision(method, dim, budget, instance):
    problem = ioh.problem.ManyAffine(instance, dim)
    objective = Objective(problem, dim, budget=budget, resolution=1e-10)
    take_turn(method, objective, generator(instance, dim, budget))
    return np.log10(max(objective.best_value - problem.optimum.y, FINAL_TARGET))


def against(rival, own):
    """The rival's mean, its paired difference from ours ± two standard errors, and our wins and losses."""
    lead = rival - own
    margin = 2 * lead.std(ddof=1) / np.sqrt(len(lead))
    wins, losses = (lead > 0.01).sum(), (lead < -0.01).sum()
    return f"{rival.mean():.2f} ({lead.mean():+.2f} ± {margin:.2f}; {wins}:{losses})"


def main(dims):
    fixed = {plan.name: partial(always, plan) for plan in CANDIDATES}
    methods = {"minimize": ours, "pycma": pycma, "dual_annealing": dual_annealing, **fixed}
    print("| D | Budget | `minimize` | pycma | `dual_annealing` | Best fixed candidate |")
    print("|--:|--:|--:|---|---|---|")
    for dim in dims:
        for budget in (factor * dim for factor in BUDGETS_PER_DIM):
            scores = {
                name: np.array([log_precision(method, dim, budget, instance) for instance in INSTANCES])
                for name, method in methods.items()
            }
            own, best = scores["minimize"], min(fixed, key=lambda name: scores[name].mean())
            rivals = [against(scores[name], own) for name in ("pycma", "dual_annealing", best)]
            print(f"| {dim} | {budget} | {own.mean():.2f} | {' | '.join(rivals)}, {best} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main([int(word) for word in sys.argv[1:]] or [2, 5, 10, 20])
