import math
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ioh
import numpy as np
import pytest
from scipy import optimize
from scipy.spatial.distance import cdist

from dynas_bounds.live.engine.handover import Handover
from dynas_bounds.live.engine.objective import Objective, bbob_objective
from dynas_bounds.live.engine.turns import take_turn
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.portfolios import BLIND, PAPER, PORTFOLIOS
from dynas_bounds.live.problems import Boxed
from dynas_bounds.live.solvers.mlsl import _Sample, critical_distance
from tests.live.helpers import run_with_restarts, watched

every_solver = pytest.mark.parametrize(
    "solver",
    [
        pytest.param(s, id=f"{label}-{name}")
        for label, solvers in {**PORTFOLIOS, "blind": BLIND}.items()
        for name, s in solvers.items()
    ],
)


@every_solver
@pytest.mark.parametrize(("function", "budget", "solved"), [(1, 20_000, True), (24, 701, False)])
def test_counts_equal_iohs_own_and_stop_exactly(solver, function, budget, solved):
    problem = ioh.get_problem(function, 3, 3)
    objective = Objective(problem, 3, budget=budget, optimum=problem.optimum.y, target=1e-8)
    run_with_restarts(solver, objective, generator(1))
    assert objective.evaluations == problem.state.evaluations
    assert objective.best_value == problem.state.current_best.y
    assert objective.evaluations == (objective.hits()[-1] if solved else budget)


def test_a_point_that_ioh_does_not_count_is_not_counted():
    def diverging(objective, start, rng):
        objective(start.x)
        objective([math.nan, 0])

    problem = ioh.get_problem(1, 1, 2)
    objective = Objective(problem, 2, budget=5)
    run_with_restarts(diverging, objective, generator(1))
    assert objective.evaluations == problem.state.evaluations == 5


def best_value(solver, seed):
    objective = bbob_objective(15, 3, 1, budget=401)
    run_with_restarts(solver, objective, generator(seed))
    return objective.best_value


@every_solver
def test_a_run_depends_on_its_seed_alone(solver):
    first, other, again = (best_value(solver, seed) for seed in (1, 2, 1))
    assert first == again != other


def test_python_exits_cleanly_after_the_papers_cmaes():
    code = """
import numpy as np
from dynas_bounds.live import PAPER, bbob_objective, take_turn
take_turn(PAPER["CMA-ES"], bbob_objective(1, 2, 1, budget=50), np.random.default_rng(1))
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_threads_do_not_share_modcmas_generator():
    def run(seed):
        objective, points = watched(ioh.get_problem(24, 1, 5), 5, budget=8000)
        run_with_restarts(PAPER["CMA-ES"], objective, generator(seed))
        return np.sum(points)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(4))) == list(map(run, range(4)))


@every_solver
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize("share_of_nan", [0.3, 1.0])
def test_any_box_and_nan_are_survived(solver, dim, share_of_nan):
    lower, upper, seen = np.full(dim, 1e3), np.full(dim, 1e3 + 0.1), []

    def patchy(x):
        seen.append(x)
        return math.nan if x[0] <= 1e3 + 0.1 * share_of_nan else -x.sum()

    objective = Objective(Boxed(patchy, lower, upper), dim, budget=500)
    run_with_restarts(solver, objective, generator(1))
    assert len(seen) == 500
    assert ((lower <= np.array(seen)) & (np.array(seen) <= upper)).all()
    assert math.isfinite(objective.best_value) == (share_of_nan < 1)


def test_the_papers_bfgs_takes_scipys_own_steps():
    start = np.array([-1.2, 1.0, 0.5])
    objective, points = watched(optimize.rosen, 3, budget=60)
    take_turn(PAPER["BFGS"], objective, generator(1), start=Handover.cold(start))
    plain = []
    optimize.minimize(lambda x: plain.append(x) or optimize.rosen(x), start, method="BFGS")
    np.testing.assert_allclose(points, plain[:60], atol=1e-4)


def test_mlsl_picks_the_starts_that_a_full_search_picks():
    rng, sample, taken = generator(1), _Sample(2), set()
    points, values = rng.uniform(-5, 5, (1200, 2)), rng.random(1200)
    for end in range(100, 1201, 100):
        sample.add(points[end - 100 : end], values[end - 100 : end])
        good = np.argsort(values[:end])[: math.ceil(0.1 * end)]
        close = cdist(points[good], points[good]) <= critical_distance(2, end)
        expected = [index for rank, index in enumerate(good) if not close[rank, :rank].any() and index not in taken]
        assert sample.take_isolated(0.1).tolist() == expected
        taken.update(expected)
    assert len(taken) > 20
