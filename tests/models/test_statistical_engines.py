"""Invariants, workflows and errors of the mgcv, mixOmics, glmer, gee, rlm and nls engines."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

from tests.models.statistical_cases import get_data
from tidymod import *
from tidymod import TidymodError, TidymodWarning
from tidymod.solvers.additive.criterion import PenalizedProblem, SmoothnessCriterion
from tidymod.solvers.additive.inference import compute_mixture_tail

DATA = get_data()
GAM = gen_additive_mod("regression")
GEE = linear_reg() >> set_engine("gee", corstr="exchangeable")


@pytest.mark.parametrize(
    ("family", "name"),
    [(gaussian, "GCV"), (gaussian, "REML"), (binomial, "UBRE"), (binomial, "REML"), (poisson, "UBRE")],
)
def test_criterion_derivatives_match_finite_differences(family, name):
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(60, 7)), rng.integers(0, 2, 60).astype(float)
    penalties = np.array([[0, 1, 2, 3, 0, 0, 0], [0, 0, 0, 0, 1, 5, 0]], dtype=float)
    problem = PenalizedProblem(x, y, rng.uniform(1, 2, 60), 0.1, family())
    criterion = SmoothnessCriterion(problem, penalties, name, 1.3)
    point = rng.normal(size=2 + criterion.has_variance)
    center = criterion.evaluate(point)
    for index, shift in enumerate(1e-4 * np.eye(len(point))):
        above, below = criterion.evaluate(point + shift), criterion.evaluate(point - shift)
        assert_allclose((above.value - below.value) / 2e-4, center.gradient[index], rtol=1e-5)
        assert_allclose((above.gradient - below.gradient) / 2e-4, center.hessian[index], 1e-5, 1e-9)


@pytest.mark.parametrize("statistic", [1e-6, 0.5, 7, 300])
@pytest.mark.parametrize("count", [1, 9, 100])
def test_mixture_tail_with_equal_weights_is_chi_squared_or_f(statistic, count):
    assert_allclose(
        compute_mixture_tail(statistic, np.ones(count), None), stats.chi2.sf(statistic, count), 1e-6
    )
    expected = stats.f.sf(statistic / count, count, 40)
    assert_allclose(compute_mixture_tail(statistic, np.ones(count), 40), expected, 1e-6)


@pytest.mark.parametrize("basis", ["tp", "cr"])
def test_gam_is_independent_of_units_and_row_order(basis):
    formula = f"y ~ s(a, bs = '{basis}') + b"
    rescaled = DATA.assign(a=DATA["a"] * 1e6 + 1e9, b=DATA["b"] + 1e8, y=DATA["y"] * 1e-5)
    actual = predict(fit(GAM, formula, rescaled[::-1]), rescaled) * 1e5
    assert_frame_equal(actual, predict(fit(GAM, formula, DATA), DATA), atol=1e-5)


def test_cubic_spline_extrapolates_along_its_tangent():
    fitted = fit(GAM, "y ~ s(a, bs = 'cr')", DATA)
    for end, direction in ((DATA["a"].min(), -1), (DATA["a"].max(), 1)):
        points = end + direction * np.array([-1e-5, 0, 1, 3])
        slopes = np.diff(predict(fitted, pd.DataFrame({"a": points}))[".pred"]) / np.diff(points)
        assert_allclose(slopes, slopes[0], 1e-5)


def test_gam_omits_incomplete_rows_before_learning_the_basis():
    incomplete = DATA.assign(a=DATA["a"].mask(DATA.index < 9), y=DATA["y"].mask(DATA.index > 280))
    with pytest.warns(TidymodWarning, match="omitted"):
        fitted = fit(GAM, "y ~ s(a, by = f) + f", incomplete)
    expected = fit(GAM, "y ~ s(a, by = f) + f", incomplete.dropna())
    assert_frame_equal(predict(fitted, DATA), predict(expected, DATA))
    assert predict(fitted, incomplete)[".pred"].isna().tolist() == incomplete["a"].isna().tolist()


def test_linear_term_of_a_smoothed_variable_changes_no_prediction():
    expected = predict(fit(GAM, "y ~ s(a)", DATA), DATA)
    assert_frame_equal(predict(fit(GAM, "y ~ a + s(a)", DATA), DATA), expected, atol=1e-6)


def test_gam_without_intercept_has_a_centered_smooth():
    assert abs(predict(fit(GAM, "y ~ 0 + s(a)", DATA), DATA)[".pred"].mean()) < 1e-10


@pytest.mark.parametrize(
    ("spec", "formula", "grid"),
    [
        (
            gen_additive_mod("regression", tune(), tune()),
            "y ~ s(a) + s(b)",
            {"select_features": [True, False], "adjust_deg_free": [1.0, 3.0]},
        ),
        (pls("regression", num_comp=tune()), None, {"num_comp": [1, 2, 5]}),
    ],
)
def test_tuning_equals_separate_fits(spec, formula, grid):
    set_seed(1)
    folds, steps = vfold_cv(DATA, v=2), recipe("y ~ a + b + c", DATA) >> step_normalize("b")
    flow = workflow(steps) >> add_model(spec, formula=formula)
    results = collect_metrics(tune_grid(flow, folds, grid=crossing(**grid), metrics=metric_set(rmse)))
    for row in results.to_dict("records"):
        final = finalize_workflow(flow, {name: row[name] for name in grid})
        errors = [
            np.sqrt(np.mean(augment(fit(final, analysis(split)), assessment(split))[".resid"] ** 2))
            for split in folds["splits"]
        ]
        assert_allclose(row["mean"], np.mean(errors), 1e-6)


def test_pls_with_all_components_is_least_squares_and_ignores_a_constant():
    data = DATA.assign(same=0.1)
    fitted = fit(pls("regression"), "y ~ a + b + f + same", data)
    assert_frame_equal(predict(fitted, data), predict(lm("y ~ a + b + f", data), data))


@pytest.mark.parametrize("component_count", [2, 3])
def test_pls_class_minimizes_the_squared_mahalanobis_products(component_count):
    fitted = fit(pls("classification", num_comp=component_count), "h ~ a + b + c + d", DATA)
    state, codes = extract_fit_engine(fitted), DATA["h"].cat.codes.to_numpy()
    scores = (DATA[list("abcd")].to_numpy() - state.center) @ state.directions
    differences = scores[:, None] - state.centroids
    precision = np.linalg.inv(np.cov((scores - state.centroids[codes]).T))
    expected = np.square(differences @ precision @ differences.mT).sum(axis=2).argmin(axis=1)
    assert predict(fitted, DATA)[".pred_class"].cat.codes.tolist() == expected.tolist()


def test_gee_groups_unsorted_rows_and_predicts_without_the_cluster_column():
    expected = fit(GEE, "score ~ d + id_var(g)", DATA)
    shuffled = DATA.sample(frac=1, random_state=1)
    assert_frame_equal(tidy(fit(GEE, "score ~ d + id_var(g)", shuffled)), tidy(expected))
    flow = workflow(recipe("score ~ d + g", DATA)) >> add_model(GEE, formula="score ~ d + id_var(g)")
    assert_frame_equal(predict(fit(flow, DATA), DATA[["d"]]), predict(expected, DATA[["d"]]))


def test_glmer_warns_of_a_singular_fit_and_then_equals_glm():
    data = pd.DataFrame({"y": [0, 1, 2, 5] * 6, "g": np.repeat(list("abcdef"), 4)})
    with pytest.warns(TidymodWarning, match="singular"):
        fitted = fit(poisson_reg(engine="glmer"), "y ~ (1 | g)", data)
    assert_allclose(logLik(fitted), logLik(glm("y ~ 1", poisson, data)))


def test_binomial_counts_equal_one_row_for_each_trial_and_resample():
    counts = glm("cbind(hits, trials - hits) ~ a", binomial, DATA)
    rows = DATA.loc[DATA.index.repeat(DATA["trials"].astype(int))]
    rows = rows.assign(hit=rows.groupby(level=0).cumcount() < rows["hits"])
    assert_allclose(coef(counts), coef(glm("hit ~ a", binomial, rows)), 1e-6)
    set_seed(1)
    flow = workflow("cbind(hits, trials - hits) ~ a", counts.spec)
    assert collect_metrics(fit_resamples(flow, vfold_cv(DATA, v=2)))["mean"].notna().all()
    assert augment(counts)[".fitted"].notna().all()


def test_nls_fits_exact_data_with_an_unusual_column_name():
    data = pd.DataFrame({"x 1": np.arange(1.0, 9)}).assign(y=lambda frame: 2 * np.exp(-0.3 * frame["x 1"]))
    fitted = nls("y ~ a * exp(-r * `x 1`)", data, {"a": 1, "r": 0.5})
    assert_allclose(coef(fitted), [2, 0.3])
    assert augment(fitted).columns.tolist() == ["y", "x 1", ".fitted", ".resid"]


def test_nls_gradient_is_accurate_at_a_start_far_below_the_outcome():
    cars = load_data("mtcars")
    fitted = nls("mpg ~ k / wt + b", cars, {"k": 1, "b": 0})
    assert_allclose(coef(fitted), np.polyfit(1 / cars["wt"], cars["mpg"], 1), rtol=0, atol=2e-7)


def test_nls_without_start_warns_and_learns_summaries_from_training(tmp_path):
    with pytest.warns(TidymodWarning, match="'slope'"):
        fitted = nls("y ~ slope * (a - mean(a)) + m", DATA)
    save_model(fitted, tmp_path / "fit.tidymod")
    expected = predict(lm("y ~ a", DATA), DATA.head(2))
    assert_frame_equal(predict(load_model(tmp_path / "fit.tidymod"), DATA.head(2)), expected, atol=1e-6)


def test_saved_gam_keeps_every_kind_of_smooth(tmp_path):
    fitted = fit(GAM, "y ~ s(a, d) + s(b, bs = 'cr', by = f) + f", DATA)
    save_model(fitted, tmp_path / "fit.tidymod")
    loaded = load_model(tmp_path / "fit.tidymod")
    assert_frame_equal(predict(loaded, DATA, "conf_int"), predict(fitted, DATA, "conf_int"))
    assert repr(summary(loaded)) == repr(summary(fitted))


@pytest.mark.parametrize(
    ("spec", "formula", "message"),
    [
        (GAM, "y ~ s(k)", "3 distinct values"),
        (GAM, "y ~ s(f)", "needs numbers"),
        (GAM, "y ~ s(a, bs = 'ps')", "`bs`"),
        (GAM, "y ~ s(a, d, bs = 'cr')", "one variable"),
        (GAM, "y ~ s(a, 5)", "by keyword"),
        (GAM, "y ~ s(a, sp = 1)", "no argument `sp`"),
        (GAM, "y ~ s(a, k = 2)", "at least 3"),
        (GAM, "y ~ s(a):f", "by = g"),
        (GAM, "I(0 * y) ~ s(a)", "no residual variation"),
        (linear_reg(), "y ~ s(a)", "gen_additive_mod"),
        (linear_reg(), "y ~ a + id_var(g)", "gee"),
        (linear_reg(), "cbind(hits, count) ~ a", "one outcome"),
        (logistic_reg(), "cbind(hits, count) ~ a", "family=binomial"),
        (linear_reg(engine="glm") >> set_args(family=binomial), "cbind(hits, -count) ~ a", "has the value -"),
        (linear_reg(engine="lmer"), "y ~ (s(a) | g)", "plain terms"),
        (logistic_reg(engine="glmer"), "event ~ d", "needs a random effect"),
        (GEE, "score ~ d", "id_var"),
        (GEE, "score ~ d + id_var(b)", "more pairs"),
        (linear_reg(engine="nls"), "y ~ a", "`expression`"),
    ],
)
def test_fit_raises_for_invalid_formula(spec, formula, message):
    with pytest.raises(TidymodError, match=message):
        fit(spec, formula, DATA)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit(GAM >> set_args(family=Gamma), "y ~ s(a)", DATA), "takes the family"),
        (lambda: fit_xy(GAM, DATA[["a"]], DATA["y"]), "needs a formula"),
        (lambda: fit(linear_reg() >> set_engine("rlm", c=3), "y ~ a", DATA), "no constant `c`"),
        (
            lambda: predict(fit(pls("regression", num_comp=1), "y ~ a + b", DATA), DATA, num_comp=2),
            "cannot predict",
        ),
        (lambda: nls("y ~ p * q * a", DATA, {"p": 1, "q": 1}), "singular"),
        (lambda: nls("y ~ log(p * d)", DATA, {"p": 1}), "missing or infinite"),
        (lambda: nls("y ~ p * f", DATA, {"p": 1}), "Cannot compute"),
        (lambda: nls("y ~ p * poly(a, 2)", DATA, {"p": 1}), "Cannot compute"),
        (lambda: nls("y ~ p * aa", DATA, {"p": 1}), "'aa'"),
        (lambda: nls("y ~ p * a", DATA, {"p": 1, "q": 1}), "does not use"),
        (lambda: nls("y ~ p * a", DATA, {"p": 1}, lower=0), "port"),
        (lambda: nls("y ~ p * exec(a)", DATA, {"p": 1}), "no function exec"),
        (lambda: nls("growth ~ p * c / (q + c)", DATA, {"p": 1, "q": 1}, {"maxiter": 1}), "maxiter"),
    ],
)
def test_invalid_argument_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()
