"""The quantile regression mode: its engines, its prediction column, its metrics and its use in tuning."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.optimize import linprog

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import TidymodError, _, fit, predict
from tidymod.solvers.quantile_regression import compute_pinball_losses, fit_quantile_regression
from tidymod.solvers.quantile_simplex import solve_simplex

R = load_r_results("quantile_regression")
DATA, LEVELS = R["data"].drop(columns="w"), R["levels"]
FORMULA = "y ~ a + b + kind"
FORMULAS = {"no_intercept": "y ~ a + b - 1", "ties": "count ~ kind + round(b)"}


def set_quantile_mode(spec, levels=LEVELS):
    return tm.set_mode(spec, "quantile regression", quantile_levels=levels)


LINEAR = set_quantile_mode(tm.linear_reg(engine="quantreg"))


def predict_matrix(fitted, data, **options):
    return predict(fitted, data, **options)[".pred_quantile"].to_numpy(float)


def fit_linear_case(name):
    weights = tm.importance_weights(R["data"]["w"]) if name == "weighted" else None
    return fit(LINEAR, FORMULAS.get(name, FORMULA), DATA, case_weights=weights)


@pytest.mark.parametrize("name", R["linear"])
def test_quantreg_reaches_r_objective(name):
    assert_allclose(fit_linear_case(name).model.state.losses, R["linear"][name]["objective"], 1e-9)


@pytest.mark.parametrize("name", ["plain", "weighted", "no_intercept"])
def test_quantreg_reports_match_r(name):
    fitted, expected = fit_linear_case(name), R["linear"][name]
    assert_matches_r(tm.tidy(fitted, se_type="nid"), expected["tidy"], 1e-6)
    if name != "weighted":  # R's likelihood omits the weights
        assert_matches_r(tm.glance(fitted), expected["glance"])
    long_frame = tm.as_tibble(predict(fitted, DATA.head(5))[".pred_quantile"])
    assert_matches_r(long_frame.assign(**{".row": long_frame[".row"] + 1}), expected["predictions"])


@pytest.mark.parametrize("finds_vertex", [True, False])
@pytest.mark.parametrize("seed", range(12))
def test_solver_reaches_linear_program_optimum(seed, finds_vertex):
    rng = np.random.default_rng(seed)
    row_count, level = rng.integers(6, 120), rng.choice([0.001, 0.25, 0.5, 0.97])
    x = np.column_stack([np.ones(row_count), rng.normal(size=(row_count, 3))])
    y = x[:, 1] + rng.standard_cauchy(row_count)
    if seed % 2:
        x, y = x.round(), y.round()
    optimum = linprog(-y, A_eq=x.T, b_eq=(1 - level) * x.sum(axis=0), bounds=(0, 1))
    coefficients = fit_quantile_regression(x * [1, 1e6, 1e-6, 1], y, np.array([level]), finds_vertex)[0]
    loss = compute_pinball_losses(y - x * [1, 1e6, 1e-6, 1] @ coefficients, level).sum()
    assert loss == pytest.approx(-optimum.fun - (1 - level) * y.sum(), rel=1e-7, abs=1e-9)


def test_wide_fit_interpolates_one_row_for_each_column():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(300, 70)), rng.normal(size=300)
    residuals = y - x @ fit_quantile_regression(x, y, np.array([0.3]))[0]
    assert np.count_nonzero(np.abs(residuals) < 1e-11) == 70
    assert_allclose(residuals, y - x @ solve_simplex(x.T.copy(), y, 0.3), atol=1e-8)


@pytest.mark.parametrize("outcome", [0 * DATA["a"], 0 * DATA["a"] + 7, 1 + 2 * DATA["a"]])
def test_quantreg_reproduces_exact_outcome(outcome):
    data = DATA.assign(y=outcome)
    assert_allclose(predict_matrix(fit(LINEAR, FORMULA, data), data).T, [outcome] * 3, atol=1e-9)


def test_quantreg_omits_aliased_column():
    with pytest.warns(tm.TidymodWarning, match="aliased"):
        fitted = fit(LINEAR, "y ~ a + I(2 * a)", DATA)
    assert_allclose(predict_matrix(fitted, DATA), predict_matrix(fit(LINEAR, "y ~ a", DATA), DATA))


def test_forest_is_within_seed_spread_of_ranger():
    tm.set_seed(1)
    fitted = fit(set_quantile_mode(tm.rand_forest()), FORMULA, DATA.head(250))
    errors = predict_matrix(fitted, DATA.tail(50)) - R["forest"]["mean"]
    assert np.mean(errors**2) < 1.5 * np.mean(np.square(R["forest"]["sd"]))


def test_forest_ignores_zero_weight_rows():
    data = DATA.assign(y=DATA["y"].mask(DATA.index < 150, 1e6))
    weights = tm.importance_weights((data.index >= 150).astype(float))
    fitted = fit(set_quantile_mode(tm.rand_forest(trees=50)), FORMULA, data, case_weights=weights)
    assert predict_matrix(fitted, data).max() < 100


@pytest.mark.parametrize("engine", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("levels", [[0.7], [0.1, 0.5, 0.9]])
def test_boosted_quantiles_are_ordered_and_calibrated(engine, levels):
    pytest.importorskip(engine)
    spec = tm.boost_tree(engine=engine, trees=30, tree_depth=2, min_n=20)
    matrix = predict_matrix(fit(set_quantile_mode(spec, levels), FORMULA, DATA), DATA)
    assert (np.diff(matrix) >= 0).all()
    assert_allclose((DATA[["y"]].to_numpy() <= matrix).mean(axis=0), levels, atol=0.05)


def test_mode_and_engine_can_be_set_in_either_order():
    assert set_quantile_mode(tm.linear_reg()) >> tm.set_engine("quantreg") == LINEAR
    assert set_quantile_mode(tm.linear_reg() >> tm.set_engine("quantreg")) == LINEAR
    assert repr(LINEAR).endswith("Quantile levels: 0.053, 0.471, 0.813.")


@pytest.mark.parametrize("levels", [None, [], [0.7, 0.2], [0.5, 0.5], [0, 0.5], 1.5, "median", [np.nan]])
def test_set_mode_raises_for_invalid_levels(levels):
    with pytest.raises(TidymodError, match="quantile_levels"):
        set_quantile_mode(tm.linear_reg(), levels)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (tm.linear_reg(engine="quantreg"), "lacks the mode 'regression'"),
        (set_quantile_mode(tm.linear_reg()), "set_engine.*quantreg"),
        (tm.rand_forest("quantile regression"), "needs `quantile_levels`"),
        (set_quantile_mode(tm.boost_tree() >> tm.set_engine("xgboost", quantile_alpha=0.5)), "sets"),
    ],
)
def test_fit_raises_for_inconsistent_specification(spec, message):
    with pytest.raises(TidymodError, match=message):
        fit(spec, FORMULA, DATA)


def test_other_mode_rejects_quantile_levels():
    with pytest.raises(TidymodError, match="no argument `quantile_levels`"):
        tm.set_mode(tm.linear_reg(), "regression", quantile_levels=0.5)


def test_original_scale_inverts_only_increasing_transformations():
    fitted = fit(LINEAR, "log(b) ~ a", DATA)
    assert_allclose(predict_matrix(fitted, DATA, scale="original"), np.exp(predict_matrix(fitted, DATA)))
    steps = tm.recipe("b ~ a", DATA) >> tm.step_inverse("b", skip=True)
    with pytest.raises(TidymodError, match="decreasing"):
        predict(fit(tm.workflow(steps, LINEAR), DATA), DATA, scale="original")


def test_quantile_column_supports_frame_operations():
    data = tm.tibble(g=["a", "b", "a"], q=tm.quantile_pred([[1, 2], [np.nan] * 2, [5, 6]], [0.1, 0.9]))
    assert "[5, 6]" in repr(data)
    assert data["q"].isna().tolist() == [False, True, False]
    assert data["q"].iloc[2].to_dict("list") == {".quantile_levels": [0.1, 0.9], ".pred_quantile": [5, 6]}
    assert_allclose(tm.unnest(data, _.q)[".pred_quantile"], [1, 2, np.nan, np.nan, 5, 6])
    stacked = tm.bind_rows(data, data.reindex([2, 9])) >> tm.filter(_.g == "a") >> tm.arrange(_.g)
    assert stacked["q"].to_numpy(float).tolist() == [[1, 2], [5, 6], [5, 6]]
    joined = tm.left_join(tm.tibble(g=["c", "a"]), data, by="g")
    assert joined["q"].isna().tolist() == [True, False, False]


@pytest.mark.parametrize("case", R["imputed"], ids=lambda case: f"{case['middle']}-{case['count']}")
def test_impute_quantiles_matches_r(case):
    quantiles = tm.quantile_pred(np.array(R["values"])[:, : case["count"]], R["known"][: case["count"]])
    imputed = tm.impute_quantiles(quantiles, R["targets"], middle=case["middle"])
    assert_allclose(imputed.to_numpy(float), case["matrix"], 1e-8, 1e-10)


def test_metrics_follow_their_definitions():
    quantiles = tm.quantile_pred([[1, 2, 4], [3, 5, 6], [0, 0, 0]], [0.1, 0.5, 0.9])
    truth = [3, 7, np.nan]
    # Bracher's form: half the median's error plus alpha / 2 times the interval score, over 1.5.
    row_scores = np.array([0.5 * 1 + 0.1 * 3, 0.5 * 2 + 0.1 * (3 + 10 * 1)]) / 1.5
    assert tm.weighted_interval_score_vec(truth, quantiles) == pytest.approx(row_scores.mean())
    weighted = tm.pinball_loss_vec(truth, quantiles.astype(object), case_weights=[3, 1, 1])
    assert weighted == pytest.approx(row_scores @ [0.75, 0.25] / 2)
    assert tm.weighted_interval_score_vec(truth, quantiles, quantile_levels=0.5) == 1.5
    assert np.isnan(tm.pinball_loss_vec(truth, quantiles, na_rm=False))
    with pytest.raises(TidymodError, match="predicted quantiles"):
        tm.pinball_loss_vec([1, 2], [1.5, 2.5])


@pytest.fixture
def folds():
    tm.set_seed(1)
    return tm.vfold_cv(DATA.head(120), v=4, repeats=2)


def test_resampled_metrics_equal_those_of_saved_predictions(folds):
    results = tm.fit_resamples(LINEAR, FORMULA, folds, control=tm.control_resamples(save_pred=True))
    metrics = tm.metric_set(tm.weighted_interval_score)
    by_fold = tm.collect_predictions(results) >> tm.group_by("id", "id2") >> metrics(_.y, ".pred_quantile")
    assert tm.collect_metrics(results)["mean"].item() == pytest.approx(by_fold[".estimate"].mean())
    assert_frame_equal(tm.compute_metrics(results, metrics), tm.collect_metrics(results))
    averages = tm.collect_predictions(results, summarize=True)[".pred_quantile"].to_numpy(float)
    long_frame = tm.unnest(tm.collect_predictions(results), ".pred_quantile")
    expected = long_frame.groupby([".row", ".quantile_levels"])[".pred_quantile"].mean()
    assert_allclose(averages.ravel(), expected)


@pytest.mark.parametrize(
    ("search", "options"),
    [
        (tm.tune_grid, {"grid": 3}),
        (tm.tune_race_anova, {"grid": 3}),
        (tm.tune_race_win_loss, {"grid": 3}),
        (tm.tune_bayes, {"initial": 3, "iter": 1}),
        (tm.tune_sim_anneal, {"iter": 2}),
    ],
)
def test_search_tunes_quantile_model(folds, search, options):
    spec = set_quantile_mode(tm.rand_forest(trees=10, min_n=tm.tune()))
    results = search(spec, FORMULA, folds, **options)
    best = tm.show_best(results, metric="weighted_interval_score")
    assert best["mean"].between(1, 3).all()
    assert tm.autoplot(results).data is not None


def test_workflow_set_compares_engines_and_shares_boosting_rounds(folds):
    boosted = set_quantile_mode(tm.boost_tree(trees=tm.tune(), tree_depth=2))
    workflows = tm.workflow_set({"plain": FORMULA}, {"linear": LINEAR, "boosted": boosted})
    workflows = tm.option_add(workflows, grid=pd.DataFrame({"trees": [2, 8]}), id="plain_boosted")
    results = tm.workflow_map(workflows, resamples=folds, control=tm.control_grid(save_pred=True))
    ranks = tm.rank_results(results)
    separate = tm.fit_resamples(tm.set_args(boosted, trees=2), FORMULA, folds)
    assert ranks["wflow_id"].iloc[0] == "plain_linear"
    assert ranks["mean"].iloc[-1] == pytest.approx(tm.collect_metrics(separate)["mean"].item())
    assert tm.extract_quantile_levels(tm.collect_predictions(results)[".pred_quantile"]).tolist() == LEVELS


def test_conformal_intervals_cover_and_follow_the_spread():
    rng = np.random.default_rng(3)
    data = pd.DataFrame({"x": rng.uniform(0.1, 5, 3000)})
    data["y"] = data["x"] * (1 + rng.normal(size=3000))
    train, calibration, test = data[:1000], data[1000:2000], data[2000:]
    fitted = fit(tm.workflow(tm.recipe("y ~ x", train) >> tm.step_log("x"), tm.linear_reg()), train)
    tm.set_seed(1)
    intervals = tm.int_conformal_quantile(fitted, train, calibration, 0.9, ntree=100, nodesize=30)
    result = predict(intervals, test)
    widths = result[".pred_upper"] - result[".pred_lower"]
    assert test["y"].between(result[".pred_lower"], result[".pred_upper"]).mean() == pytest.approx(
        0.9, abs=0.03
    )
    assert widths[test["x"] > 4].mean() > 3 * widths[test["x"] < 1].mean()
    assert_frame_equal(result[[".pred"]], predict(fitted, test))
    with pytest.raises(TidymodError, match="int_conformal_quantile"):
        predict(intervals, test, level=0.5)
