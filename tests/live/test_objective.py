import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynas_bounds.data.errors import DynasError, UsageError
from dynas_bounds.data.runs import TARGETS
from dynas_bounds.live.engine.objective import Objective
from dynas_bounds.live.engine.turns import Until, take_turn
from tests.live.helpers import run_with_restarts


def scripted(values, **settings):
    """An objective that answers with these values, whatever the point."""
    answers = iter(values)
    return Objective(lambda x: next(answers), 2, **{"budget": len(values), "optimum": 0.0, **settings})


def in_batches(objective, start, rng):
    while True:
        objective.many(rng.random((3, objective.dim)))


@given(st.lists(st.sampled_from([math.nan, math.inf, 500.0, 100.0, 3.0, 1e-3, 1e-8, 0.0]), min_size=1))
def test_it_stops_and_records_like_a_plain_loop(values):
    objective = scripted(values, target=1e-8)
    run_with_restarts(in_batches, objective, np.random.default_rng(0))
    hits = [next((i for i, value in enumerate(values, 1) if value <= target), 0) for target in TARGETS]
    assert objective.hits().tolist() == hits
    assert objective.evaluations == (hits[-1] or len(values))
    counts = range(objective.evaluations + 1)
    best = [min((value for value in values[:n] if not math.isnan(value)), default=math.inf) for n in counts]
    assert objective.precision_at(counts).tolist() == best


@pytest.mark.parametrize(
    ("until", "evaluations"), [(Until(evaluations=5), 5), (Until(value=0.25), 3), (Until(level=1e-3), 18)]
)
def test_a_turn_ends_at_its_condition(until, evaluations):
    objective = scripted([0.5**i for i in range(100)])
    assert take_turn(in_batches, objective, np.random.default_rng(0), until=until)
    assert (objective.evaluations, objective.finished) == (evaluations, False)


def test_a_solver_that_swallows_errors_is_still_stopped():
    def careless(objective, start, rng):
        for _ in range(100):
            try:
                objective(start.x)
            except Exception:
                continue

    objective = scripted([1.0] * 7)
    assert take_turn(careless, objective, np.random.default_rng(0))
    assert objective.evaluations == 7


def test_points_are_kept_although_the_solver_overwrites_them():
    objective, x = scripted([1.0, 2.0]), np.array([1.0, 1.0])
    objective(x)
    x[:] = 9
    assert objective.best_x.tolist() == [1, 1]


def test_a_point_of_the_wrong_length_is_named():
    with pytest.raises(UsageError, match=r"shape \(3,\) in 2 dimensions"):
        scripted([math.nan])([1, 2, 3])


def test_a_solver_that_evaluates_nothing_is_an_error_and_no_hang():
    with pytest.raises(DynasError, match="without evaluating"):
        run_with_restarts(lambda *_: None, scripted([1.0]), np.random.default_rng(0))
