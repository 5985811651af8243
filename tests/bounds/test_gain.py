import pytest
from scipy import stats

from dynas_bounds.bounds.gain import student_quantile


@pytest.mark.parametrize("freedom", [1, 2, 4, 14, 99, 999])
@pytest.mark.parametrize("tail", [0.05, 0.025 / 24, 0.025 / 1000])
def test_student_quantiles_equal_scipys(tail, freedom):
    assert student_quantile(tail, freedom) == pytest.approx(stats.t.isf(tail, freedom), rel=1e-4)
