import numpy as np
import pytest

from tidymod.solvers.bases import learn_b_spline, learn_natural_spline


@pytest.mark.filterwarnings("ignore:invalid value")
@pytest.mark.parametrize(
    "learn_basis",
    [
        lambda x: learn_natural_spline(x, 12),
        lambda x: learn_b_spline(x, 8, degree=2),
        lambda x: learn_b_spline(x, 5, degree=0),
        lambda x: learn_b_spline(x, 6).integrate(),
    ],
)
def test_a_large_batch_has_exactly_the_values_of_small_batches(learn_basis):
    x = np.random.default_rng(1).normal(size=80_000)
    basis = learn_basis(x[:200])
    x[[5, 30_000, 31_000]] = np.nan, np.inf, -np.inf
    actual = basis(x)
    np.testing.assert_array_equal(actual, np.vstack([basis(batch) for batch in np.split(x, 200)]))
    assert np.isnan(actual[5]).all() and actual.flags.f_contiguous
