import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tidymod import *

cars = load_data("mtcars") >> mutate(box=if_else(_.am == 1, "manual", "auto"), straight=_.vs == 1)
auto, manual = (cars["mpg"][cars["am"] == code] for code in (0, 1))
BAYES_OPTIONS = {"method": "bayes", "chains": 2, "iter": 1600, "seed": 5}


def test_frame_and_vector_call_forms_agree():
    expected = tidy(t_test(auto, manual))
    piped = cars >> t_test("mpg ~ box", order=["auto", "manual"])
    for actual in (piped, t_test("mpg ~ box", data=cars), t_test(x=[*auto, np.nan], y=manual.to_numpy())):
        pd.testing.assert_frame_equal(tidy(actual), expected)
    expected = tidy(cor_test(cars["mpg"], cars["wt"]))
    for actual in (
        cars >> cor_test(_.mpg, _.wt),
        cor_test(cars, "mpg ~ wt"),
        cor_test("~ mpg + wt", data=cars),
    ):
        pd.testing.assert_frame_equal(tidy(actual), expected)
    expected = tidy(cars >> chisq_test(response=_.box, explanatory=_.straight))
    pd.testing.assert_frame_equal(tidy(chisq_test(pd.crosstab(cars["am"], cars["vs"]))), expected)
    assert "t = -3.7671, df = 18.332, p-value = 0.001374" in repr(t_test(auto, manual))


def test_simulated_p_value_approximates_exact_p_value():
    set_seed(4)
    actual = chisq_test([[3, 1], [1, 3]], simulate_p_value=True, B=5000)
    assert actual.p_value == pytest.approx(34 / 70, abs=0.03)


def assert_call_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: t_test([1.0]), "two values"),
        (lambda: t_test([2, 2, 2]), "constant"),
        (lambda: t_test(["a", "b"]), "must hold numbers"),
        (lambda: t_test(auto, manual, paired=True), "same length"),
        (lambda: t_test(cars, "mpg ~ wt"), "one or two groups"),
        (lambda: t_test(auto, chains=2), "need method"),
        (lambda: t_test(auto, method="bayes", chain=2), "Did you mean 'chains'"),
    ],
)
def test_t_test_raises_for_invalid_input(call, message):
    assert_call_raises(call, message)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: prop_test(5, 3), "above `n`"),
        (lambda: prop_test([0, 0], [3, 4]), "same outcome"),
        (lambda: prop_test([1, 2, 3], [9, 9, 9], alternative="less"), "no direction"),
        (lambda: chisq_test(cars, "box ~ wt"), "needs categories"),
        (lambda: chisq_test([[1, 0], [2, 0]]), "expects no cases"),
        (lambda: chisq_test(cars), "not a table of counts"),
        (lambda: chisq_test([3, -1]), "must hold counts"),
        (lambda: chisq_test([3, 1], p=[0.5, 0.6]), "add up to 1"),
        (lambda: poisson_test([1, 2, 3]), "one or two counts"),
        (lambda: poisson_test(1.5), "must hold counts"),
    ],
)
def test_count_based_tests_raise_for_invalid_input(call, message):
    assert_call_raises(call, message)


def test_cor_test_raises_for_constant_variable():
    assert_call_raises(lambda: cor_test([1, 2, 3], [1, 1, 1]), "constant")


def test_get_ci_raises_for_classical_test():
    assert_call_raises(lambda: get_ci(t_test(auto)), "no distribution")


def assert_posterior(actual, quantile):
    """Compare quantiles within a third of a standard deviation, about four Monte Carlo errors."""
    row = tidy(actual).iloc[0]
    expected = quantile([0.025, 0.5, 0.975])
    assert row[["conf.low", "estimate", "conf.high"]].tolist() == pytest.approx(
        expected, abs=row["std.error"] / 3
    )
    assert get_ci(actual).iloc[0].tolist() == pytest.approx([row["conf.low"], row["conf.high"]])
    assert row[["pract_neg", "pract_equiv", "pract_pos"]].sum() == pytest.approx(1)
    assert mcmc_diagnostics(actual)["trusted"].item()


def test_count_posteriors_match_conjugate_posteriors():
    assert_posterior(prop_test(7, 30, **BAYES_OPTIONS), stats.beta(8, 24).ppf)
    assert_posterior(
        poisson_test([930, 619], T=[2, 1], **BAYES_OPTIONS), stats.betaprime(930.5, 619.5, scale=0.5).ppf
    )
    no_events = poisson_test(0, T=2, **BAYES_OPTIONS)
    assert stats.kstest(no_events.draws, stats.gamma(0.5, scale=0.5).cdf).statistic < 0.07

    a, b, c, d = np.random.default_rng(1).dirichlet([13, 6, 5, 11], 50_000).T
    phi = (a * d - b * c) / np.sqrt((a + b) * (c + d) * (a + c) * (b + d))
    actual = chisq_test([[12, 5], [4, 10]], **BAYES_OPTIONS)
    assert_posterior(actual, lambda probabilities: np.quantile(phi, probabilities))
    assert tidy(actual)["pd"].item() == pytest.approx(np.mean(phi > 0), abs=0.015)


def test_mean_and_correlation_posteriors_approximate_classical_intervals():
    rng = np.random.default_rng(3)
    x = 29_000 + 500 * rng.normal(size=200)
    y = x / 2 + 14_600 + 900 * rng.normal(size=200)
    for test, options in [(t_test, {}), (t_test, {"var_equal": True}), (cor_test, {})]:
        classical, actual = test(x, y, **options), test(x, y, **options, **BAYES_OPTIONS)
        assert_posterior(
            actual,
            lambda probabilities, expected=classical: [
                expected.conf_int[0],
                expected.estimate,
                expected.conf_int[1],
            ],
        )
    actual = pickle.loads(pickle.dumps(actual))
    assert tidy(actual, size=1)["pract_equiv"].item() == 1
    assert "probability of direction" in repr(actual)
    assert as_arviz(actual)["posterior"]["effect"].shape == (2, 800)
    assert (visualize(actual) + shade_ci(get_ci(actual))).draw().axes
