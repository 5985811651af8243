import numpy as np

from dynas_bounds.data.runs import TARGETS, targets_reached


def test_the_targets_reached_are_those_that_a_plain_count_finds():
    random = np.random.default_rng(1)
    around = [np.nextafter(TARGETS, 0), TARGETS, np.nextafter(TARGETS, np.inf)]
    odd = [0.0, -0.0, 5e-324, -1.0, 1e308, np.inf, -np.inf, np.nan, -np.nan]
    values = np.concatenate([*around, odd, 10 ** random.uniform(-10, 4, 10_000)])
    expected = (values[:, None] <= TARGETS).sum(1)
    assert targets_reached(values).tolist() == expected.tolist()
    assert targets_reached(values[::2]).tolist() == expected[::2].tolist()
    assert targets_reached(1.0) == 11
