import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dynas_bounds.live.engine.objective import bbob_objective
from dynas_bounds.live.experiments.bench import generator
from dynas_bounds.live.learning.features import (
    FEATURE_NAMES,
    INVARIANT_NAMES,
    SCALE_NAMES,
    trajectory_features,
)
from tests.live.helpers import run_prefix

POINTS = np.random.default_rng(0).uniform(-5, 5, (90, 3))


def test_a_quadratic_shows_its_curvatures_and_no_error():
    features = trajectory_features(POINTS, (POINTS - 1) ** 2 @ [1, 10, 1000])
    assert features["all.condition"] == pytest.approx(3, abs=0.01)
    assert features["all.top_gap"] == pytest.approx(2, abs=0.01)
    assert features["all.diagonal"] == pytest.approx(1, abs=0.01)
    assert features["all.error"] == -5


def test_noise_is_rougher_than_a_bowl():
    bowl = trajectory_features(POINTS, (POINTS**2).sum(axis=1))
    noise = trajectory_features(POINTS, np.random.default_rng(1).random(90))
    assert bowl["kernel.smoothness"] < 0 < noise["kernel.smoothness"]
    assert bowl["kernel.smooth_error"] < noise["kernel.smooth_error"] - 1


@pytest.mark.parametrize("function", [1, 5, 7, 10, 21, 23])
@pytest.mark.parametrize("decades", [-200, 3, 200])
def test_only_the_scale_features_see_the_scale(function, decades):
    objective = bbob_objective(function, 3, 1, budget=1000, stop_at_target=False)
    points, values, _ = run_prefix(objective, generator(1))
    plain, scaled = trajectory_features(points, values), trajectory_features(points, values * 10.0**decades)
    for name in INVARIANT_NAMES:
        assert scaled[name] == pytest.approx(plain[name], abs=1e-3, nan_ok=True), name
    for name in SCALE_NAMES:
        assert scaled[name] == pytest.approx(plain[name] + decades, abs=1e-3, nan_ok=True), name


@settings(max_examples=150)
@given(st.data(), st.integers(14, 40), st.integers(1, 3))
@pytest.mark.filterwarnings("error")
def test_no_trajectory_gives_a_crash_or_an_infinity(data, rows, dim):
    points = data.draw(arrays(float, (rows, dim), elements=st.floats(-5, 5)))
    features = trajectory_features(points, data.draw(arrays(float, rows, elements=st.floats())))
    assert tuple(features) == FEATURE_NAMES
    assert not np.isinf(list(features.values())).any()
