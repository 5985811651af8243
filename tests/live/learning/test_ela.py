import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dynas_bounds.data.errors import UsageError
from dynas_bounds.live.learning.ela import ELA_NAMES, ela_features

# f5 is linear, so its curvatures are rounding noise. Its trajectory also visits corners of the box twice,
# and which twin counts as a point's nearest better neighbour is arbitrary.
DEGENERATE_ON_F5 = {"ela_meta.quad_simple.cond", "nbc.nb_fitness.cor"}


def sample(rows=80):
    points = np.random.default_rng(0).uniform(-5, 5, (rows, 3))
    return points, (points**2).sum(axis=1) + np.sin(points[:, 0])


def undefined(features):
    return {name for name, value in features.items() if np.isnan(value)}


@pytest.mark.parametrize("function", range(1, 25))
def test_features_equal_pflaccos(shared, function):
    trajectory = pl.read_csv(shared / "ela/trajectories.csv.gz").filter(function=function).to_numpy()
    expected = pl.read_csv(shared / "ela/pflacco.csv").filter(function=function).drop("function")
    features = ela_features(trajectory[:, 1:-1], trajectory[:, -1])
    assert list(features) == expected.columns
    differing = {name for name in features if features[name] != pytest.approx(expected[name][0], 1e-6, 0)}
    assert differing <= (DEGENERATE_ON_F5 if function == 5 else set())


def test_an_ordinary_sample_defines_every_feature():
    assert undefined(ela_features(*sample())) == set()


def test_too_few_points_leave_only_what_they_define():
    assert undefined(ela_features(*sample(3))) == set(ELA_NAMES)
    missing = undefined(ela_features(*sample(12)))
    assert {"ela_meta.quad_w_interact.adj_r2", "disp.ratio_mean_02"} <= missing
    assert "ela_meta.lin_simple.adj_r2" not in missing


def test_constant_values_have_no_shape_and_no_fit():
    features = ela_features(sample()[0], np.full(80, 0.1))
    assert {"ela_distr.skewness", "ela_meta.lin_simple.adj_r2", "nbc.nb_fitness.cor"} <= undefined(features)
    assert features["ela_meta.lin_simple.intercept"] == 0.1


def test_one_point_repeated_has_no_geometry():
    missing = undefined(ela_features(np.ones((30, 2)), np.arange(30.0)))
    assert {name for name in ELA_NAMES if name.startswith(("disp", "ic"))} <= missing


def test_rows_that_are_not_finite_are_left_out():
    points, values = sample()
    spoilt = ela_features(np.vstack([points, points[:2]]), np.append(values, [np.nan, np.inf]))
    assert spoilt == ela_features(points, values)


def test_mismatched_shapes_are_refused():
    with pytest.raises(UsageError, match="one value a point"):
        ela_features(np.zeros((5, 2)), np.zeros(4))


@settings(max_examples=150)
@given(arrays(float, st.tuples(st.integers(0, 30), st.integers(2, 4)), elements=st.floats()))
@pytest.mark.filterwarnings("error")
def test_no_sample_gives_a_crash_or_an_infinity(table):
    features = ela_features(table[:, :-1], table[:, -1])
    assert len(features) == 38
    assert not np.isinf(list(features.values())).any()
