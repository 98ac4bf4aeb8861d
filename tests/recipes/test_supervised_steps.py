"""Supervised steps: no leakage from assessment rows, shared scoring, and what the parity cases leave out."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.reference.frozen import load_r_results
from tidymod import *
from tidymod.recipes.steps import selection
from tidymod.solvers.contingency import compute_fisher_log_p

pytestmark = pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")


def make_noise(row_count, column_count, level_count=0):
    rng = np.random.default_rng(0)
    shape = row_count, column_count
    values = rng.integers(level_count, size=shape) if level_count else rng.normal(size=shape)
    data = pd.DataFrame(values).add_prefix("x")
    data = data.map("level_{}".format) if level_count else data
    return data.assign(y=pd.Categorical(rng.choice(["a", "b"], row_count, p=[0.6, 0.4])))


def make_dummies():
    return step_unknown(all_nominal_predictors()) >> step_dummy(all_nominal_predictors())


WIDE, NARROW = (120, 400), (300, 12)
NOMINAL, MANY_NOMINAL = (300, 4, 40), (300, 8, 40)
LEAKAGE_CASES = {
    "best": (WIDE, lambda: step_predictor_best(all_predictors(), score="roc_auc", prop_terms=0.04)),
    "retain": (WIDE, lambda: step_predictor_retain(all_predictors(), score=_.aov_pval > 1.4)),
    "desirability": (
        WIDE,
        lambda: step_predictor_desirability(
            all_predictors(), score=desirability(maximize("aov_fstat")), prop_terms=0.04
        ),
    ),
    "lencode": (NOMINAL, lambda: step_lencode(all_predictors(), outcome="y", smooth=False)),
    "lencode_glm": (NOMINAL, lambda: step_lencode_glm(all_predictors(), outcome="y")),
    "lencode_mixed": (MANY_NOMINAL, lambda: step_lencode_mixed(all_predictors(), outcome="y")),
    "woe": (
        NOMINAL,
        lambda: step_woe(all_predictors(), outcome="y", Laplace=1) >> step_impute_mean(all_predictors()),
    ),
    "collapse_cart": (NOMINAL, lambda: step_collapse_cart(all_predictors(), outcome="y") >> make_dummies()),
    "discretize_cart": (
        NARROW,
        lambda: step_discretize_cart(all_predictors(), outcome="y") >> make_dummies(),
    ),
}


def resample_auc(preprocessor, data):
    set_seed(1)
    results = fit_resamples(
        workflow(preprocessor, logistic_reg()), vfold_cv(data, 5), metrics=metric_set(roc_auc)
    )
    return collect_metrics(results)["mean"].item()


@pytest.mark.parametrize(("shape", "make_steps"), LEAKAGE_CASES.values(), ids=LEAKAGE_CASES)
def test_resampled_performance_on_noise_is_at_chance(shape, make_steps):
    data = make_noise(*shape)
    declared = recipe("y ~ .", data) >> make_steps()
    assert resample_auc(declared, data) == pytest.approx(0.5, abs=0.11)
    assert resample_auc("y ~ .", juice(prep(declared))) > 0.7  # training on all rows first does leak


def test_pymc_encoding_of_noise_is_at_chance():
    pytest.importorskip("pymc")
    data = make_noise(300, 1, 80)
    options = {"seed": 1, "chains": 1, "iter": 100}
    declared = recipe("y ~ .", data) >> step_lencode_bayes(all_predictors(), outcome="y", options=options)
    assert resample_auc(declared, data) == pytest.approx(0.5, abs=0.11)


@pytest.mark.parametrize(
    "step_function", [step_adasyn, step_bsmote, step_smotenc, step_rose, step_nearmiss, step_tomek]
)
def test_balancing_leaves_assessment_rows_unchanged(step_function):
    data = make_noise(300, 4)
    set_seed(1)
    flow = workflow(
        recipe("y ~ .", data) >> step_function("y"), nearest_neighbor("classification", neighbors=3)
    )
    predictions = collect_predictions(
        fit_resamples(flow, vfold_cv(data, 5), control=control_resamples(save_pred=True))
    )
    assert sorted(predictions[".row"]) == list(range(300))
    assert roc_auc(predictions, "y", ".pred_a")[".estimate"].item() == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("score", ["cor_pearson", "imp_rf"])
def test_one_scoring_serves_every_prop_terms(score, monkeypatch):
    calls, compute_scores = [], selection.compute_scores
    monkeypatch.setattr(selection, "compute_scores", lambda *args: calls.append(1) or compute_scores(*args))
    cars = load_data("mtcars")
    declared = recipe("mpg ~ .", cars) >> step_predictor_best(
        all_predictors(), score=score, prop_terms=tune()
    )
    flow, folds = workflow(declared, linear_reg()), vfold_cv(cars, 2)
    grid, metrics = pd.DataFrame({"prop_terms": [0.01, 0.3, 1]}), metric_set(rmse)
    shared = collect_metrics(tune_grid(flow, folds, grid=grid, metrics=metrics))["mean"]
    assert len(calls) == 2
    for index in [2] if score == "imp_rf" else range(3):  # a separate forest has another seed
        separate = fit_resamples(finalize_workflow(flow, grid.iloc[[index]]), folds, metrics=metrics)
        assert shared[index] == pytest.approx(collect_metrics(separate)["mean"].item())


def test_scores_equal_filtros_published_results_for_ames():
    expected = load_r_results("extension_packages")["ames_scores"]
    ames = load_data("ames") >> mutate(Sale_Price=np.log10(_.Sale_Price))
    base = recipe(f"Sale_Price ~ {' + '.join(expected['predictor'])}", ames)

    def get_scores(score):
        return tidy(prep(base >> step_predictor_best(all_predictors(), score=score)), 1)["score"]

    np.testing.assert_allclose(get_scores("info_gain"), expected["infogain"], rtol=1e-8)
    np.testing.assert_allclose(get_scores("aov_pval").fillna(np.inf), expected["aov_pval"], rtol=1e-8)
    np.testing.assert_allclose(get_scores("imp_rf"), expected["imp_rf"], rtol=0.15, atol=1e-4)


@pytest.mark.parametrize(
    ("score", "expected"), [("info_gain", np.log(2)), ("gain_ratio", 0.5), ("sym_uncert", 2 / 3)]
)
def test_entropy_scores_of_a_predictor_that_refines_the_outcome(score, expected):
    data = pd.DataFrame({"x": list("abcd"), "constant": 1.0, "y": list("uuvv")})
    table = tidy(prep(recipe("y ~ .", data) >> step_predictor_best(all_predictors(), score=score)), 1)
    np.testing.assert_allclose(table["score"], [expected, 0])


@pytest.mark.parametrize("seed", range(5))
def test_fisher_test_equals_scipy(seed):
    counts = np.random.default_rng(seed).integers(1, 40, (2, 2))
    assert np.exp(compute_fisher_log_p(counts)) == pytest.approx(stats.fisher_exact(counts).pvalue)


def test_fisher_test_of_a_large_table_is_the_chi_squared_test():
    counts = np.random.default_rng(0).integers(400, 500, (4, 6))
    assert np.exp(compute_fisher_log_p(counts)) == pytest.approx(stats.chi2_contingency(counts).pvalue)


def test_inapplicable_score_warns_and_keeps_every_column():
    with pytest.warns(TidymodWarning, match="applies to none"):
        trained = prep(
            recipe("y ~ .", make_noise(20, 3)) >> step_predictor_best(all_predictors(), score="cor_pearson")
        )
    assert juice(trained).shape[1] == 4


def test_woe_smoothing_and_dictionary_equal_embeds_dictionary():
    dictionary = load_r_results("extension_packages")["woe"]
    base = recipe("am ~ cyl", load_data("mtcars") >> mutate(cyl=factor(_.cyl)))
    for arguments in ({"Laplace": 1.5}, {"dictionary": dictionary}):
        table = tidy(prep(base >> step_woe("cyl", outcome="am", **arguments)), 1)
        np.testing.assert_allclose(table["woe"], dictionary["woe"])


def test_lencode_is_finite_for_degenerate_levels():
    data = pd.DataFrame({"x": list("aabbc"), "y": [1.0, 1, 2, 6, 5], "z": list("uuvvu")})
    means = juice(prep(recipe("y ~ x", data) >> step_lencode("x", outcome="y")))["x"]
    np.testing.assert_allclose(means, [3, 3, 3 + 16 / 21.5, 3 + 16 / 21.5, 3])
    log_odds = juice(prep(recipe("z ~ x", data) >> step_lencode("x", outcome="z", smooth=False)))["x"]
    np.testing.assert_allclose(log_odds, np.log(9) * np.array([1, 1, -1, -1, 1]))


@pytest.mark.parametrize(
    ("make_step", "message"),
    [
        (lambda: step_predictor_best(all_predictors(), score="pearson"), "cor_pearson"),
        (lambda: step_predictor_best(all_predictors(), score="imp_rf_oblique"), "not available"),
        (lambda: step_predictor_best(everything(), score="roc_auc"), "is the outcome"),
        (lambda: step_predictor_retain(all_predictors(), score=True), "condition"),
        (lambda: step_predictor_desirability(all_predictors(), score="roc_auc"), "goals"),
        (lambda: step_lencode("x0", outcome="y"), "smooth=False"),
        (lambda: step_woe("x0", outcome="x1"), "two classes"),
        (lambda: step_collapse_stringdist("x0", distance=1, options={"q": 2}), "does not apply"),
        (lambda: step_rose("x0"), "two classes"),
        (lambda: step_adasyn("y"), "must be numeric"),
        (lambda: step_upsample("y", over_ratio={"c": 1}), "the classes are"),
    ],
)
def test_invalid_arguments_raise(make_step, message):
    with pytest.raises(TidymodError, match=message):
        prep(recipe("y ~ .", make_noise(30, 2, 3)) >> make_step())


def test_woe_warns_about_new_levels():
    data = tibble(x=["a", "a", "b", "b"], y=["p", "q", "p", "q"])
    trained = prep(recipe("y ~ x", data) >> step_woe("x", outcome="y"))
    with pytest.warns(UserWarning, match="without a weight of evidence .'c'."):
        assert bake(trained, tibble(x=["a", "c"]))["woe_x"].isna().tolist() == [False, True]
