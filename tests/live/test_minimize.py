import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy.optimize import Bounds, OptimizeResult, rosen

from dynas_bounds.data.errors import UsageError
from dynas_bounds.data.store import read_frame
from dynas_bounds.live import minimizing as module
from dynas_bounds.live.experiments.runner import Executor
from dynas_bounds.live.minimizing import minimize
from dynas_bounds.live.selection import training

BOX = [(-2, 2)] * 3


class Watched:
    def __init__(self, f):
        self.f, self.points, self.values = f, [], []

    def __call__(self, x):
        self.points.append(x.copy())
        self.values.append(self.f(x))
        return self.values[-1]


@pytest.fixture(params=range(len(training.CANDIDATES)), ids=[plan.name for plan in training.CANDIDATES])
def every_plan(request, monkeypatch):
    costs = np.arange(len(training.CANDIDATES)) != request.param
    monkeypatch.setattr(module, "predicted_costs", lambda *given: costs.astype(float))


def test_it_solves_rosenbrock_and_tells_what_it_chose():
    f = Watched(rosen)
    result = minimize(f, BOX, budget=800, seed=1)
    assert isinstance(result, OptimizeResult)
    assert result.success
    assert result.fun == min(f.values) == rosen(result.x) < 1e-8
    assert result.nfev == len(f.values) == 800
    assert result.switched_at == 91
    assert next(iter(result.predicted.items())) == (result.solver, 0)


def test_it_chooses_by_the_function():
    def rugged(x):
        return x @ x + np.abs(np.sin(500 * x)).sum() * np.sqrt(x @ x)

    def choices(f):
        return [minimize(f, [(-4, 6)] * 5, budget=600, seed=seed).solver for seed in range(12)]

    assert set(choices(lambda x: x**2 @ 30.0 ** np.arange(5))) <= {"SLSQP", "BFGS", "BFGS → IPOP-CMA-ES"}
    assert choices(rugged).count("Nelder-Mead") >= 3


def test_the_seed_decides_the_result():
    first, again, other = (minimize(rosen, Bounds([-2] * 3, 2), budget=150, seed=seed) for seed in (1, 1, 2))
    assert first.fun == again.fun != other.fun


@pytest.mark.parametrize("exponent", [-900, -40, 40, 900])
def test_the_scale_of_f_changes_nothing(exponent):
    plain = minimize(rosen, BOX, budget=300, seed=3)
    scaled = minimize(lambda x: rosen(x) * 2.0**exponent, BOX, budget=300, seed=3)
    assert scaled.solver == plain.solver
    assert np.array_equal(scaled.x, plain.x)


def test_it_works_on_a_lopsided_box():
    lower, width = np.array([1e6, -3e-9, 0]), np.array([1e3, 1e-9, 1e12])
    box = np.column_stack([lower, lower + width])
    assert minimize(lambda x: (((x - lower) / width - 0.3) ** 2).sum(), box, budget=400, seed=1).fun < 1e-10


@pytest.mark.usefixtures("every_plan")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "f",
    [
        lambda x: x.sum(),
        lambda x: math.nan if x[0] > 0.2 else (x - 1) @ (x - 1),
        lambda x: math.nan if int(x[1] * 1e9) % 3 == 0 else x @ x,
        lambda x: -math.inf if x[0] > 0 else 1.7e308 * math.sin(9 * x[1]),
        lambda x: 4,
    ],
    ids=["slope", "forbidden half", "scattered NaN", "huge", "constant"],
)
def test_every_plan_keeps_to_the_budget_and_the_box(f):
    watched = Watched(f)
    result = minimize(watched, BOX, budget=333, seed=1)
    assert result.nfev == len(watched.points) == 333
    assert np.abs(watched.points).max() <= 2
    assert result.fun == f(result.x) == min(filter(math.isfinite, watched.values))


@pytest.mark.usefixtures("every_plan")
def test_no_finite_value_is_no_success():
    result = minimize(lambda x: math.nan, BOX, budget=200, seed=1)
    assert (result.success, result.nfev, result.message) == (False, 200, "f gave no finite value.")
    assert math.isnan(result.fun)


@settings(max_examples=25)
@given(
    st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2).map(sorted), min_size=1, max_size=4),
    st.integers(1, 200),
)
def test_any_box_and_budget_are_kept(box, budget):
    f = Watched(lambda x: np.arctan(x).sum())
    result = minimize(f, box, budget=budget, seed=0)
    lower, upper = np.array(box).T
    assert 1 <= result.nfev == len(f.points) <= budget
    assert ((lower <= f.points) & (f.points <= upper)).all()


def test_one_variable_and_fixed_variables():
    assert minimize(lambda x: (x - 0.3) ** 2, [(0, 1)], budget=200, seed=1).x == pytest.approx([0.3], abs=1e-5)
    assert minimize(rosen, [(1, 1), (-2, 2), (-2, 2)], budget=400, seed=1).x == pytest.approx([1, 1, 1], abs=1e-3)
    assert minimize(rosen, [(1, 1), (1, 1)], budget=400).nfev == 1


def test_a_budget_within_the_prefix_chooses_nothing():
    result = minimize(rosen, BOX, budget=50, seed=1)
    assert (result.solver, result.switched_at, result.nfev) == ("CMA-ES", None, 50)


def test_f_may_overwrite_its_argument_and_its_errors_reach_the_caller():
    def overwriting(x):
        x -= 1
        return x @ x

    assert minimize(overwriting, BOX, budget=300, seed=1).x == pytest.approx([1, 1, 1], abs=1e-4)
    with pytest.raises(ZeroDivisionError):
        minimize(lambda x: 1 / 0, BOX, budget=10)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"bounds": (0, 1)}, "pair a variable"),
        ({"bounds": [(0, 1), (0,)]}, "pair a variable"),
        ({"bounds": [(0, 1), (2, 1)]}, r"x\[1\] are \(2, 1\)"),
        ({"bounds": [(0, None)]}, "must be finite"),
        ({"budget": 0}, "budget must be a whole number"),
        ({"budget": 2.5}, "budget must be a whole number"),
        ({"seed": -1}, "seed must be a whole number"),
        ({"f": "rosen"}, "must be a function"),
        ({"f": lambda x: x}, "one real number"),
        ({"f": lambda x: None}, "returned None"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(UsageError, match=message):
        minimize(**{"f": rosen, "bounds": BOX, "budget": 10, **given})


def test_the_shipped_table_is_for_todays_plans_and_features():
    table, meta = read_frame(training.TABLE)
    assert meta["plans"] == repr(training.CANDIDATES)
    assert tuple(meta["budgets_per_dim"]) == training.BUDGETS_PER_DIM
    assert len(table) == 24 * training.INSTANCES * len(training.DIMS)
    fresh = training.training_table(Executor(workers=1), dims=(2,), functions=(1,))
    assert fresh.schema == table.schema
    assert_frame_equal(fresh.drop("outcomes"), table[: len(fresh)].drop("outcomes"), abs_tol=0.01)
