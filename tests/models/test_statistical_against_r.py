"""The mgcv, mixOmics, glmer, gee, rlm and nls engines, and binomial counts, against answers frozen from R."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize_scalar

import tidymod as tm
from tests.models.statistical_cases import ANSWERS, get_data, get_shown_rows, parametrize_cases
from tests.reference.frozen import assert_matches_r
from tidymod import *


def assert_close(actual, expected, tolerance=1e-6):
    assert_allclose(np.asarray(actual, dtype=float), expected, rtol=tolerance, atol=tolerance)


def predict_default_values(fitted, data="sim"):
    return predict(fitted, get_shown_rows(data), "prob" if fitted.spec.mode == "classification" else None)


@parametrize_cases("gam")
def test_gam_matches_mgcv(case):
    spec = gen_additive_mod(case["mode"], case["select"], case["gamma"]) >> set_args(
        method=case["method"], family=case["family"]
    )
    fitted = fit(spec, case["formula"], get_data(case["data"]), case["weights"])
    rows = get_shown_rows(case["data"])
    link = predict(fitted, rows, "raw")[".pred_link"]
    assert_close(link, case["default"], 1e-3)
    assert_close(link, case["link"])
    assert_close(extract_fit_engine(fitted).criterion, case["criterion"])
    assert_matches_r(predict(fitted, rows, "conf_int", std_error=True), case["conf_int"], 1e-6)
    assert_matches_r(tidy(fitted, parametric=True, conf_int=True), case["parametric"], 1e-6)
    # mgcv does not count the coefficients that a nested smooth repeats.
    skipped = ["npar"] if "s(d) + s(a, d" in case["formula"] else []
    assert_matches_r(glance(fitted).drop(columns=skipped), case["glance"].drop(columns=skipped), 1e-6)
    actual, expected = tidy(fitted), case["tidy"]
    assert actual["term"].tolist() == expected["term"].tolist()
    if expected.empty:
        return
    assert_close(actual["edf"], expected["edf"])
    if case["select"]:
        # Rounding decides `ref.df`, which divides the F statistic, and the p-value of an absent smooth.
        is_present = expected["edf"] > 1e-3
        actual, expected = (table[is_present] for table in (actual, expected))
        if case["mode"] == "regression":
            actual, expected = (
                table.assign(statistic=table["statistic"] * table["ref.df"]) for table in (actual, expected)
            )
    else:
        assert_close(actual["ref.df"], expected["ref.df"])
    assert_close(actual["statistic"], expected["statistic"], 1e-5)
    assert_close(actual["p.value"], expected["p.value"], 2e-5)  # the accuracy of mgcv's tail probability


@parametrize_cases("gam_limits")
def test_gam_reaches_the_exact_minimum_where_mgcv_has_rounding_error(case):
    fitted = fit(gen_additive_mod("regression", case["select"]), case["formula"], get_data(case["data"]))
    minimum = case["minimum"]
    assert_close(extract_fit_engine(fitted).criterion, minimum["criterion"], 1e-9)
    assert_close(glance(fitted)["df"], minimum["df"])
    assert_close(predict(fitted, get_shown_rows(case["data"]))[".pred"], minimum["link"])
    # mgcv reports a lower score, but its smoothing parameters do not have that score.
    assert case["reported_criterion"] < minimum["criterion"] * (1 - 1e-6)
    assert case["recomputed_criterion"] > minimum["criterion"] * (1 - 1e-9)


@parametrize_cases("pls")
def test_pls_matches_mixomics(case):
    spec = pls(case["mode"], case["predictor_prop"], case["num_comp"]) >> set_args(
        scale=case["scale"], tol=1e-20, max_iter=1000
    )
    data = get_data(case["data"])
    fitted = fit(spec, case["formula"], data)
    assert_matches_r(predict_default_values(fitted, case["data"]), case["values"])
    if case["classes"]:
        assert (predict(fitted, data)[".pred_class"].cat.codes + 1).tolist() == case["classes"]
    # The sign of a component is arbitrary.
    assert_matches_r(*(table.assign(value=table["value"].abs()) for table in (tidy(fitted), case["tidy"])))


@parametrize_cases("glmer")
def test_glmer_matches_lme4(case):
    fitted = fit(getattr(tm, case["model"])(engine="glmer"), case["formula"], get_data(), case["weights"])
    fixed, expected = tidy(fitted, effects="fixed"), np.array(case["fixed"])
    assert_close(fixed["estimate"], expected[:, 0])
    assert_close(fixed["estimate"], case["default"], 2e-3)
    assert_close(fixed[["std.error", "statistic", "p.value"]], expected[:, 1:], 1e-4)
    assert_close(tidy(fitted, effects="ran_pars")["estimate"], case["ran_pars"])
    assert_close(predict(fitted, get_shown_rows(), "raw")[".pred_link"], case["link"])
    assert_matches_r(predict_default_values(fitted), case["values"], 1e-6)
    assert_close(glance(fitted).iloc[0, 2:], case["glance"])


@parametrize_cases("gee")
def test_gee_matches_r(case):
    spec = getattr(tm, case["model"])() >> set_engine("gee", corstr=case["corstr"], Mv=case["Mv"])
    fitted = fit(spec, case["formula"], get_data())
    estimates = extract_fit_engine(fitted)
    assert_close(tidy(fitted)[["estimate", "std.error"]].T, [case["estimate"], case["robust"]], 1e-8)
    assert_close(np.sqrt(estimates.naive_covariance.diagonal()), case["naive"], 1e-8)
    assert_close(glance(fitted)["scale"], case["scale"], 1e-8)
    correlation = estimates.working_correlation
    assert_close(
        correlation[0, 1:] if correlation.ndim else np.full(len(case["correlation"]) - 1, correlation),
        case["correlation"][1:],
        1e-8,
    )
    assert_matches_r(predict_default_values(fitted), case["values"])


@parametrize_cases("rlm")
def test_rlm_matches_mass(case):
    spec = linear_reg() >> set_engine("rlm", **case["arguments"])
    fitted = fit(spec, case["formula"], get_data(case["data"]), case["weights"])
    assert_matches_r(tidy(fitted, conf_int=True), case["tidy"])
    assert_matches_r(glance(fitted), case["glance"])
    assert_close(predict_default_values(fitted, case["data"])[".pred"], case["values"], 1e-8)


@parametrize_cases("nls")
def test_nls_matches_r(case):
    fitted = nls(
        case["formula"],
        get_data(case["data"]),
        case["start"],
        weights=case["weights"],
        **dict(case["arguments"]),
    )
    assert_matches_r(tidy(fitted, conf_int="conf.low" in case["tidy"]), case["tidy"], 1e-5)
    skipped = ["finTol"] if case["arguments"] else []  # the bounded algorithm reports no tolerance
    assert_matches_r(glance(fitted).drop(columns=skipped), case["glance"].drop(columns=skipped), 1e-6)
    assert_close(predict_default_values(fitted, case["data"])[".pred"], case["values"])


def test_nls_skewed_intervals_are_on_the_profile_where_r_interpolates():
    cars = get_data("mtcars")
    y, weight = np.log(cars["mpg"].to_numpy()), cars["wt"].to_numpy()
    fitted = nls("log(mpg) ~ a + b * exp(-r * wt)", cars, {"a": 2, "b": 2, "r": 0.3})

    def compute_squares(r, a=None, b=None):
        """Given `r`, the other parameters are linear."""
        decay = np.exp(-r * weight)
        target = y - (a or 0) - (b or 0) * decay
        x = np.column_stack([np.ones(32), decay])[:, [a is None, b is None]]
        return np.square(target - x @ np.linalg.lstsq(x, target)[0]).sum()

    def compute_profile_error(term, value):
        squares = (
            compute_squares(value)
            if term == "r"
            else minimize_scalar(lambda r: compute_squares(r, **{term: value}), (0.3, 0.4), tol=1e-10).fun
        )
        statistic = np.sqrt(29 * (squares / glance(fitted)["deviance"].item() - 1))
        return abs(statistic - stats.t.ppf(0.975, 29))

    actual = tidy(fitted, conf_int=True)[["conf.low", "conf.high"]].to_numpy()
    r_bounds = np.array(ANSWERS["skewed_intervals"], dtype=float)
    # The interval of `r` includes 0, where `a` and `b` diverge, so each lacks one bound.
    assert np.isnan(actual).tolist() == np.isnan(r_bounds).tolist()
    for row, column in np.argwhere(~np.isnan(r_bounds)):
        error, r_error = (
            compute_profile_error("abr"[row], bounds[row, column]) for bounds in (actual, r_bounds)
        )
        assert error < 1e-6 < r_error


@parametrize_cases("counts")
def test_binomial_counts_match_glm(case):
    fitted = glm(case["formula"], case["family"], get_data(), case["weights"])
    assert_matches_r(tidy(fitted, conf_int=True), case["tidy"], 1e-6)
    assert_matches_r(glance(fitted), case["glance"])
    assert_close(predict_default_values(fitted)[".pred"], case["values"])


def test_binomial_counts_match_mgcv():
    spec = gen_additive_mod("regression") >> set_args(family=binomial, method="REML")
    fitted = fit(spec, "cbind(hits, trials - hits) ~ s(a) + s(b)", get_data())
    assert_close(predict_default_values(fitted)[".pred"], ANSWERS["counts_gam"], 1e-4)
