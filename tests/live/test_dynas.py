import json
from pathlib import Path

import ioh
import numpy as np
import pytest

from benchmarks.score import one_run
from dynas_bounds.bounds.score import score
from dynas_bounds.data.runs import Runs
from dynas_bounds.data.store import DYNAS_HOME, Store
from dynas_bounds.live import BLIND, Dynas, Objective, Restarts, bbob_objective, minimize
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.tables.reference import reference


def history(function, change=lambda value: value, budget=4000):
    problem = ioh.get_problem(function, 1, 3)
    return minimize(lambda x: change(problem(x)), [(-5, 5)] * 3, budget=budget, seed=1, history=True).history


@pytest.mark.parametrize("function", [3, 7, 13, 21, 24])
def test_scaling_f_by_a_power_of_two_changes_no_point(function):
    plain = history(function)
    assert plain["solver"].n_unique() >= 5
    for exponent in (-401, 1, 333):
        assert history(function, lambda value, exponent=exponent: value * 2.0**exponent)["x"].equals(plain["x"])


@pytest.mark.parametrize("function", [2, 8, 10, 15])
def test_a_shift_changes_only_what_rounding_explains(function):
    """Differences magnify rounding, so the paths part slowly. They start alike, and reach the same precision."""
    plain, shifted = history(function), history(function, lambda value: value + 1000)
    np.testing.assert_allclose(shifted["x"][:15].to_numpy(), plain["x"][:15].to_numpy(), atol=1e-3)
    if function != 15:
        assert shifted["fun"].min() - 1000 == pytest.approx(plain["fun"].min(), abs=1e-9)


def test_where_rounding_explains_nothing_a_shift_changes_nothing():
    def whole(shift):
        return history(15, lambda value: round(value) + shift)["x"]

    assert whole(0).equals(whole(1000))


@pytest.mark.parametrize("function", [7, 21])
def test_the_learned_tilts_change_the_schedule_and_are_blind_too(function):
    def points(policy, scale=1.0):
        problem, asked = ioh.get_problem(function, 1, 3), []
        policy(Objective(lambda x: asked.append(x) or scale * problem(x), 3, budget=2000), None, generator(1))
        return asked

    tilted = Dynas(tilts=json.loads((Path(__file__).parents[2] / "live" / "tilts.json").read_text()))
    assert not np.array_equal(points(tilted), points(Dynas()))
    assert np.array_equal(points(tilted), points(tilted, 2.0**-70))


def test_it_decides_the_same_whatever_the_run_knows_of_the_optimum():
    def points(**knowledge):
        problem, asked = ioh.get_problem(20, 1, 3), []
        Dynas()(Objective(lambda x: asked.append(x) or problem(x), 3, budget=3000, **knowledge), None, generator(1))
        return asked

    assert np.array_equal(points(), points(optimum=-1e3, resolution=1.0))


@pytest.mark.parametrize("dim", [2, 5, 10])
def test_a_sphere_and_a_slope_take_the_fewest_evaluations(dim):
    for function, evaluations in ((1, dim + 3), (5, dim + 2)):
        objective = bbob_objective(function, dim, 1, budget=1000)
        Dynas()(objective, None, generator(1))
        assert objective.hits()[-1] == evaluations


@pytest.mark.parametrize(
    ("solver", "function", "within"),
    [
        ("Quasi-Newton", 10, 1.5),
        ("Quasi-Newton", 13, 1.5),
        ("Brent-STEP", 4, 1.5),
        ("Surrogate-CMA-ES", 11, 1.5),
        ("SHADE", 20, 3),
        ("dynas", 23, 1.5),
        ("dynas", 3, 1.5),
        ("dynas", 7, 2),
        ("dynas", 12, 1),
    ],
)
def test_each_solver_is_near_the_archives_best_where_it_belongs(solver, function, within):
    spent = []
    for instance in range(1, 21):
        objective = bbob_objective(function, 5, instance, budget=200_000)
        Restarts(BLIND[solver])(objective, None, generator(instance))
        spent.append(objective.evaluations)
    assert np.mean(spent) < within * reference().filter(function=function, dim=5)["ert_static"].item()


def test_no_line_search_sticks_beside_a_lopsided_minimum():
    for instance in (15, 69, 76, 82, 1007):
        objective = bbob_objective(4, 3, instance, budget=700)
        Dynas()(objective, None, generator(instance))
        assert objective.hits()[-1]


def test_it_is_usable_in_100_dimensions():
    weights = np.logspace(0, 3, 100)
    assert (
        minimize(lambda x: np.cumsum(x - 1) ** 2 @ weights, [(-5, 5)] * 100, budget=60_000, target=1e-8, seed=1).fun
        <= 1e-8
    )


def test_it_is_recorded_and_exported_like_any_solver(run, tmp_path):
    options = "--dim 2 --functions 1,8 --solver dynas --first-instance 901 --workers 1 --format csv"
    assert "dynas,1,2,1e-8,5.0,15,15" in run("live", "record", *options.split()).out
    assert run("export", "dynas", "--format", "coco", "--out", tmp_path / "out").code == 0


def test_the_shipped_runs_are_of_these_rules_on_fresh_instances_and_meet_the_bars():
    shipped = Store(DYNAS_HOME).get("dynas", "live")
    assert shipped.settings["rules"] == Dynas().rules
    assert set(shipped.data.instance) == set(range(3001, 3016))
    for dim, bar in {2: 1.5, 3: 1.4, 5: 1.6, 10: 2.0, 20: 2.5}.items():
        ert, static = shipped.curves().in_dim(dim).ert[:, -1], reference().filter(dim=dim)["ert_static"].to_numpy()
        assert score(ert, static) <= bar
    # Only the first targets of short runs, before another processor's rounding could tell.
    again = Runs.concat([one_run(8, 2, instance) for instance in range(3001, 3006)])
    assert np.array_equal(again.hits[:, :11], shipped.data.in_dim(2).on_function(8).hits[:5, :11])
