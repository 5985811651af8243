import gc
import json
import math
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from scipy.optimize import Bounds, OptimizeResult, rosen

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.live import Optimizer, minimize

BOX = [(-2, 2)] * 3


class Watched:
    def __init__(self, f):
        self.f, self.points, self.values = f, [], []

    def __call__(self, x):
        self.points.append(x.copy())
        self.values.append(self.f(x))
        return self.values[-1]


def test_it_solves_rosenbrock_and_tells_what_it_chose():
    f = Watched(rosen)
    result = minimize(f, BOX, budget=800, seed=1)
    assert isinstance(result, OptimizeResult)
    assert result.success
    assert result.fun == min(f.values) == rosen(result.x) < 1e-8
    assert result.nfev == len(f.values) == 800
    assert 0 < result.switched_at < 800
    assert next(iter(result.predicted.items())) == (result.solver, 0)


def rastrigin(x):
    return (x * x - 10 * np.cos(2 * np.pi * x)).sum() + x[0] * x[1] + x[2]


def asked(f, **options):
    watched = Watched(f)
    minimize(watched, **{"bounds": BOX, "budget": 600, "seed": 1, **options})
    return np.array(watched.points)


def test_the_seed_decides_the_run():
    assert np.array_equal(asked(rastrigin), asked(rastrigin))
    assert not np.array_equal(asked(rastrigin), asked(rastrigin, seed=2))


def test_it_works_on_a_lopsided_box():
    lower, width = np.array([1e6, -3e-9, 0]), np.array([1e3, 1e-9, 1e12])
    box = np.column_stack([lower, lower + width])
    assert minimize(lambda x: (((x - lower) / width - 0.3) ** 2).sum(), box, budget=400, seed=1).fun < 1e-10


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
def test_it_keeps_to_the_budget_and_the_box(f):
    watched = Watched(f)
    result = minimize(watched, BOX, budget=3333, seed=1)
    assert result.nfev == len(watched.points) == 3333
    assert np.abs(watched.points).max() <= 2
    assert result.fun == f(result.x) == min(filter(math.isfinite, watched.values))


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
    result = minimize(f, Bounds(*np.array(box).T), budget=budget, seed=0)
    lower, upper = np.array(box).T
    assert 1 <= result.nfev == len(f.points) <= budget
    assert ((lower <= f.points) & (f.points <= upper)).all()


def test_one_variable_and_fixed_variables():
    assert minimize(lambda x: (x - 0.3) ** 2, [(0, 1)], budget=200, seed=1).x == pytest.approx([0.3], abs=1e-5)
    assert minimize(rosen, [(1, 1), (-2, 2), (-2, 2)], budget=400, seed=1).x == pytest.approx([1, 1, 1], abs=1e-3)
    assert minimize(rosen, [(1, 1), (1, 1)], budget=400).nfev == 1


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


@pytest.mark.parametrize(
    "bounds", [[[-5, -5], [5, 5]], [(-5, -5), (5, 5)], [[0, 1], [2, 3]], np.array([[0, -1], [5, 5]])]
)
def test_bounds_that_may_be_lowers_and_uppers_are_refused(bounds):
    with pytest.raises(UsageError, match="as in pycma"):
        minimize(rosen, bounds, budget=10)


@pytest.mark.parametrize("bounds", [[[-5, 5], [-5, 5]], [(0, 1), (2, 3)], Bounds([0, 2], [1, 3])])
def test_bounds_that_are_plainly_pairs_are_taken(bounds):
    assert minimize(rosen, bounds, budget=10).nfev == 10


CENTRE = np.array([1.3, -2.1, 0.4, 3.3, -0.7])
SIDES = np.array([1, 1e5, 10, 1e3, 1e5])


def sphere(x):
    return float((x - CENTRE) @ (x - CENTRE))


# The function that is seen, the box, and how near the true sphere must come to 0.
AWKWARD = {
    "rounded": (lambda x, rng: round(sphere(x), 4), [(-5, 5)] * 5, 1e-4),
    "float32": (lambda x, rng: ((np.float32(x) - np.float32(CENTRE)) ** 2).sum(), [(-5, 5)] * 5, 1e-8),
    "noisy": (lambda x, rng: sphere(x) + 1e-5 * rng.standard_normal(), [(-5, 5)] * 5, 1e-4),
    "huge box": (lambda x, rng: sphere(x), [(-1e7, 1e7)] * 5, 1e-8),
    "unequal sides": (lambda x, rng: sphere(x), np.column_stack([-5 * SIDES, 7 * SIDES]), 1e-8),
    "NaN in 99%": (lambda x, rng: sphere(x) if np.abs(x - CENTRE).max() < 2 else math.nan, [(-5, 5)] * 5, 1e-8),
    "tiny values": (lambda x, rng: 1e-14 * sphere(x), [(-5, 5)] * 5, 1e-8),
    "edge of NaN": (lambda x, rng: sphere(x) if x[0] <= CENTRE[0] else math.nan, [(-5, 5)] * 5, 1e-8),
    "slanted edge": (lambda x, rng: sphere(x) if x.sum() >= CENTRE.sum() else math.nan, [(-5, 5)] * 5, 1e-8),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_an_awkward_sphere_is_solved_on_9_seeds_of_10(case):
    f, box, near = AWKWARD[case]
    results = [minimize(f, box, args=np.random.default_rng(seed), budget=1500, seed=seed) for seed in range(10)]
    assert sum(sphere(result.x) <= near for result in results) >= 9


def test_x0_comes_first_and_the_target_ends_the_run():
    f = Watched(rosen)
    result = minimize(f, BOX, x0=[0.1, 0.2, 0.3], target=1e-3, budget=999, seed=1, history=True)
    assert f.points[0].tolist() == [0.1, 0.2, 0.3]
    assert (f.values[-1] <= 1e-3 < min(f.values[:-1]), result.message) == (True, "The target is reached.")
    assert np.array_equal(result.history["x"], f.points)
    assert result.history["fun"].to_list() == f.values
    assert result.history["solver"][-1] == result.solver


def test_a_time_limit_needs_no_budget():
    result = minimize(lambda x: time.sleep(0.01) or rosen(x), BOX, time_limit=0.05)
    assert (result.message, result.nfev <= 6) == ("The time is up.", True)


def test_the_callback_sees_each_new_best_and_can_stop_the_run(capsys):
    seen = []

    def note(intermediate_result):
        seen.append(intermediate_result.fun)
        if intermediate_result.fun < 1:
            raise StopIteration

    result = minimize(rosen, BOX, budget=999, seed=1, callback=note, progress=True)
    assert (seen, seen[-1]) == (sorted(set(seen), reverse=True), result.fun)
    assert (result.message, f"best {result.fun:.6g}" in capsys.readouterr().err) == (
        "The callback stopped the run.",
        True,
    )
    assert minimize(rosen, BOX, budget=999, callback=lambda x: len(x) == 3).nfev == 1


def test_it_is_a_method_of_scipy():
    given = {"method": minimize, "options": {"budget": 500, "seed": 1}}
    result = optimize.minimize(
        lambda x, shift: rosen(x - shift), [0.5] * 3, args=(0.25,), bounds=Bounds(-2, 2), **given
    )
    assert result.x == pytest.approx([1.25] * 3, abs=1e-4)
    with pytest.raises(UsageError, match="Give bounds"):
        optimize.minimize(rosen, [0.5, 0.7], **given)
    with pytest.raises(UsageError, match="no constraints"):
        optimize.minimize(rosen, [0.5] * 3, bounds=BOX, constraints={"type": "eq", "fun": sum}, **given)


def test_batches_give_the_run_that_single_points_give():
    def history(f, **options):
        return np.sort(minimize(f, BOX, budget=400, seed=1, history=True, **options).history["fun"].to_numpy())

    sizes = []
    assert np.array_equal(
        history(rastrigin), history(lambda rows: sizes.append(len(rows)) or list(map(rastrigin, rows)), vectorized=True)
    )
    assert (sum(sizes), max(sizes) > 5) == (400, True)
    assert np.array_equal(history(rastrigin), history(lambda x: rastrigin(x), workers=map))
    assert np.array_equal(history(rosen), history(lambda x: rosen(x), workers=2))


def test_values_may_be_told_in_any_order_but_only_once():
    optimizer, rng = Optimizer(BOX, budget=300, seed=1), np.random.default_rng(0)
    while len(points := optimizer.ask()):
        x = rng.choice(points)
        optimizer.tell(x, rastrigin(x))
    assert (optimizer.done, optimizer.result.fun) == (True, minimize(rastrigin, BOX, budget=300, seed=1).fun)
    with pytest.raises(UsageError, match="not among those"):
        optimizer.tell(x, 1.0)


@pytest.mark.parametrize("error", [KeyboardInterrupt, StopIteration, ZeroDivisionError])
def test_a_stopped_run_loses_nothing_and_goes_on_without_paying_twice(tmp_path, error):
    log, paid = tmp_path / "run.jsonl", []

    def f(x, fails_after):
        if len(paid) == fails_after:
            raise error
        paid.append(x.copy())
        return math.nan if x[0] > 1.5 else rastrigin(x)

    with pytest.raises(error) as stopped:
        minimize(f, BOX, args=217, budget=400, log=log, history=True)
    assert stopped.value.result.nfev == len(stopped.value.result.history) == 217
    assert stopped.value.result.fun == min(rastrigin(x) for x in paid if x[0] <= 1.5)
    log.write_bytes(log.read_bytes() + b'{"x": [0.1, 0.')
    result = minimize(f, BOX, args=None, budget=600, log=log, history=True)
    assert result.nfev == len(result.history) == len(paid) == 600
    seed = json.loads(log.read_text().splitlines()[0])["seed"]
    assert np.array_equal(paid, asked(lambda x: math.nan if x[0] > 1.5 else rastrigin(x), seed=seed))
    assert minimize(f, BOX, args=600, budget=500, log=log).fun == result.fun


def test_a_log_is_never_mixed_or_written_over_another_file(tmp_path):
    log, other = tmp_path / "run.jsonl", tmp_path / "thesis.tex"
    other.write_text("mine")
    minimize(rosen, BOX, budget=9, seed=1, log=log)
    for options, message in [
        ({"seed": 2}, "another seed"),
        ({"bounds": [(0, 1)] * 3}, "another box"),
        ({"log": other}, "no log"),
    ]:
        with pytest.raises(UsageError, match=message):
            minimize(rosen, **{"bounds": BOX, "budget": 20, "log": log, **options})
    assert (other.read_text(), len(log.read_text().splitlines())) == ("mine", 10)
    log.write_text(log.read_text().replace('"fun"', '"fn"', 1))
    with pytest.raises(DynasError, match="Line 2"):
        minimize(rosen, BOX, budget=20, log=log)


def test_threads_do_not_wait_for_each_other():
    together = threading.Barrier(3, timeout=60)

    def run(seed):
        return minimize(lambda x: together.wait() * 0 + rastrigin(x), BOX, budget=300, seed=seed).fun

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == [minimize(rastrigin, BOX, budget=300, seed=s).fun for s in range(3)]


def test_finished_runs_leave_no_memory_behind():
    minimize(rastrigin, BOX, budget=500, seed=0)
    tracemalloc.start()
    for seed in range(10):
        minimize(rastrigin, BOX, budget=500, seed=seed)
    gc.collect()
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert left < 100_000


def test_it_needs_none_of_the_live_extra():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['modcma', 'ioh', 'sklearn', 'threadpoolctl']));"
        "from dynas_bounds.live import minimize; assert minimize(lambda x: x @ x, [(-1, 2)] * 3, budget=500).fun < 1e-9"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_program_that_ends_in_the_middle_of_a_search_prints_nothing():
    code = "from dynas_bounds.live import Optimizer; optimizer = Optimizer([(-1, 1)] * 3, seed=1); optimizer.ask()"
    assert subprocess.run([sys.executable, "-c", code], check=True, capture_output=True).stderr == b""


def test_a_function_with_a_lazy_import_runs_on_workers():
    names = {}
    exec("lazy import math\ndef f(x): return math.fsum(x)", names)
    assert minimize(names["f"], [(0, 1)] * 2, budget=20, workers=2).nfev == 20
