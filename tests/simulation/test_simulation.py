import string

import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import *
from tidymod.simulation.regression_systems import REGRESSION_SYSTEMS

# By name: the seed and the call.
CASES = {
    **{
        method: (1, lambda method=method: sim_regression(4, method, keep_truth=True))
        for method in REGRESSION_SYSTEMS
    },
    "rnorm": (2, lambda: rnorm(7, [0, 10], [1, 0, 3])),
    "runif": (3, lambda: runif(7, [0, 1, 2], 2)),
    "rbinom_small": (4, lambda: rbinom(200, [1, 20, 0, 59], [0.3, 0.9, 0, 1, 0.5])),
    "rbinom_large": (5, lambda: rbinom(1000, [100, 1000, 1e6, 7], [0.4, 0.93, 0.5])),
    "rbinom_long": (77, lambda: rbinom(40_000, 10_000, 0.3)[-20:]),
    "sample_number": (6, lambda: sample(10)),
    "sample_values": (7, lambda: sample(list(string.ascii_lowercase), 30, replace=True)),
    "sample_weights": (8, lambda: sample([2.5, 7, 9, 1], 3, prob=[1, 5, 2, 2])),
    "classification": (9, lambda: sim_classification(30, keep_truth=True)),
    "classification_4": (10, lambda: sim_classification(30, intercept=1, num_linear=4, keep_truth=True)),
    "classification_1": (11, lambda: sim_classification(5, num_linear=1, keep_truth=True)),
    "classification_0": (12, lambda: sim_classification(5, num_linear=0)),
    "regression_factors": (13, lambda: sim_regression(8, "van_der_laan_2007_1", std_dev=2, factors=True)),
    "regression_worley": (13, lambda: sim_regression(8, "worley_1987", std_dev=0.3, keep_truth=True)),
    "noise": (14, lambda: sim_noise(5, 3)),
    "noise_wide": (15, lambda: sim_noise(5, 12, outcome="regression")),
    "noise_classes": (16, lambda: sim_noise(20, 2, outcome="classification", num_classes=11, cov_param=0.4)),
    "logistic": (19, lambda: sim_logistic(30, "~ 0.1 + 2 * A - 3 * B^2 + abs(A * B)", keep_truth=True)),
    "logistic_correlated": (20, lambda: sim_logistic(30, "A + B", correlation=-0.7)),
    "multinomial": (
        21,
        lambda: sim_multinomial(
            30, "~ -0.5 + 0.6 * A", "~ ifelse(A > 0 & B > 0, 1, -2)", "~ -A * B", 0.3, True
        ),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_draws_and_stream_state_match_r(name):
    seed, simulate = CASES[name]
    expected = load_r_results("simulation")[name]
    set_seed(seed)
    actual = simulate()
    if isinstance(actual, pd.DataFrame):
        assert_matches_r(actual, expected["value"], 1e-10)
    else:
        assert list(actual) == pytest.approx(expected["value"], abs=1e-12)
    assert runif(1)[0] == pytest.approx(expected["next_uniform"], abs=1e-14)


@pytest.mark.parametrize(("cov_type", "seed"), [("toeplitz", 17), ("exchangeable", 18)])
def test_correlated_noise_matches_r_up_to_rotation(cov_type, seed):
    expected = load_r_results("simulation")[f"noise_{cov_type}"]["value"].to_numpy()
    set_seed(seed)
    actual = sim_noise(*expected.shape, cov_type, cov_param=0.5).to_numpy()
    np.testing.assert_allclose(actual @ actual.T, expected @ expected.T)


def test_draws_work_inside_mutate():
    frame = pd.DataFrame(
        {"p": [0.0, 1.0, 1.0], "x": pd.Categorical(["b", "a", "b"], ["b", "a"])}, index=[7, 5, 6]
    )
    set_seed(1)
    result = frame >> mutate(noise=rnorm(n()), y=rbinom(n(), 2, _.p), shuffled=sample(_.x))
    set_seed(1)
    assert result["noise"].tolist() == rnorm(3).tolist()
    assert result["y"].tolist() == [0, 2, 2]
    assert result["shuffled"].tolist() == list(sample(frame["x"]))
    assert result["shuffled"].dtype == frame["x"].dtype


def test_zero_draws_give_empty_arrays():
    assert [len(x) for x in (rnorm(0), runif(0), rbinom(0, 5, 0.5), sample([]), sample(5, 0))] == [0] * 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rnorm(3, sd=-1), "`sd` must be finite"),
        (lambda: rnorm(10**12), "the limit is"),
        (lambda: runif(3, 2, 1), "`max` must not be below"),
        (lambda: rbinom(3, 1.5, 0.5), "`size` must be whole numbers"),
        (lambda: rbinom(3, 1, "a"), "`prob` must be a number"),
        (lambda: sample(3, 4), "without replacement"),
        (lambda: sample(load_data("iris")), "slice_sample"),
        (lambda: sim_noise(5, 4, cov_param=-0.9), "`cov_param`"),
        (lambda: sim_regression(factors=True), "binary predictors"),
        (lambda: sim_logistic(5, "A + C"), "only the variables A and B"),
        (lambda: sim_logistic(5, "print(A)"), "print"),
        (lambda: sim_logistic(50, "log(A)"), "`eqn` is not finite"),
    ],
)
def test_invalid_argument_raises(call, message):
    set_seed(1)
    with pytest.raises(TidymodError, match=message):
        call()
