"""The penalised Cox model, survival trees and the survival forest."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tidymod as tm
from tests.reference.frozen import load_r_results
from tidymod import TidymodError, fit, predict

R = load_r_results("survival_engines")
TRAIN, TEST, EVAL_TIME = R["train"].drop(columns="w"), R["test"], R["eval_time"]
WEIGHTS = tm.importance_weights(R["train"]["w"])
FORMULA = "Surv(time, status) ~ a + b + c + kind"
MODE = "censored regression"
# The mixture, the rule for ties, and whether there are strata.
COX_CASES = {
    "lasso": (1, "breslow", False),
    "efron": (0.5, "efron", False),
    "ridge": (0, "breslow", False),
    "strata": (0.5, "breslow", True),
    "strata_efron": (1, "efron", True),
    "weighted": (1, "breslow", False),
    "weighted_efron": (1, "efron", True),
}
COXNET = tm.proportional_hazards(engine="glmnet", penalty=0.05)
SPECS = {
    "glmnet": COXNET,
    "tree": tm.decision_tree(MODE),
    "bagged": tm.bag_tree(MODE) >> tm.set_engine("rpart", times=3),
    "forest": tm.rand_forest(MODE, trees=10),
}


def predict_curves(fitted, data=TEST, eval_time=EVAL_TIME, **options):
    cells = predict(fitted, data, "survival", eval_time=eval_time, **options)[".pred"]
    return np.array([cell[".pred_survival"] for cell in cells])


def predict_times(fitted, data=TEST):
    return predict(fitted, data)[".pred_time"].to_numpy()


@pytest.mark.parametrize("name", COX_CASES)
def test_coxnet_matches_r(name):
    (mixture, ties, has_strata), expected = COX_CASES[name], R["cox"][name]
    spec = tm.set_args(COXNET, mixture=mixture, cox_ties=ties)
    formula = FORMULA + (" + strata(site)" if has_strata else "")
    fitted = fit(spec, formula, TRAIN, case_weights=WEIGHTS if "weighted" in name else None)
    estimates = [tm.tidy(fitted, penalty=penalty)["estimate"] for penalty in R["penalties"]]
    assert_allclose(estimates, expected["estimates"], atol=1e-6)
    new_data = TEST.head(12)
    linear_predictor = predict(fitted, new_data, "linear_pred")[".pred_linear_pred"]
    assert_allclose(linear_predictor, expected["linear_pred"], atol=1e-6)
    if "weighted" not in name:  # R's baseline hazard omits the weights
        assert_allclose(predict_curves(fitted, new_data), expected["survival"], atol=1e-6)
        assert_allclose(predict_times(fitted, new_data), expected["time"], 1e-6)
    path = tm.extract_fit_engine(fitted)
    assert path.null_deviance == pytest.approx(expected["nulldev"])
    assert_allclose(path.penalties, expected["lambda"], 1e-8)
    assert_allclose(path.explained, expected["dev_ratio"], atol=1e-6)


def test_weighted_tree_curves_equal_those_of_repeated_rows():
    spec = tm.decision_tree(MODE, cost_complexity=1)
    repeated = TRAIN.loc[TRAIN.index.repeat(R["train"]["w"])]
    weighted = fit(spec, FORMULA, TRAIN, case_weights=WEIGHTS)
    assert_allclose(predict_curves(weighted), predict_curves(fit(spec, FORMULA, repeated)), atol=1e-7)


def test_coxnet_without_penalty_equals_coxph():
    formula = FORMULA + " + strata(site) + offset(c / 5)"
    penalised = fit(tm.set_args(COXNET, penalty=0, cox_ties="efron"), formula, TRAIN, case_weights=WEIGHTS)
    unpenalised = fit(tm.proportional_hazards(), formula, TRAIN, case_weights=WEIGHTS)
    assert_allclose(tm.tidy(penalised)["estimate"], tm.tidy(unpenalised)["estimate"], atol=1e-7)
    assert_allclose(predict_curves(penalised), predict_curves(unpenalised), atol=1e-7)


@pytest.mark.parametrize("mixture", [0, 0.1, 1])
def test_wide_coxnet_satisfies_optimality_conditions(mixture):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(40, 250))
    time, is_event = rng.exponential(np.exp(-x[:, 0])), rng.random(40) < 0.7
    data = pd.DataFrame(x).add_prefix("x").assign(time=time, status=is_event)
    spec = tm.set_args(COXNET, penalty=0.03, mixture=mixture, standardize=False)
    coefficients = tm.tidy(fit(spec, "Surv(time, status) ~ .", data))["estimate"].to_numpy()
    risks = (time >= time[is_event, None]) * np.exp(x @ coefficients)
    scores = (x[is_event] - risks @ x / risks.sum(axis=1, keepdims=True)).sum(axis=0) / 40
    scores -= 0.03 * (1 - mixture) * coefficients
    is_active = coefficients != 0
    assert_allclose(scores[is_active], 0.03 * mixture * np.sign(coefficients[is_active]), atol=1e-7)
    assert np.abs(scores).max() < 0.03 * mixture + 1e-7


def test_multi_predict_equals_separate_fits():
    formula = FORMULA + " + strata(site)"
    result = tm.multi_predict(
        fit(COXNET, formula, TRAIN), TEST, "survival", eval_time=EVAL_TIME, penalty=[0.01, 0.1]
    )
    long_frame = tm.unnest(result, ".pred")
    assert long_frame.columns.tolist() == ["penalty", ".eval_time", ".pred_survival"]
    for penalty, rows in long_frame.groupby("penalty"):
        expected = predict_curves(fit(tm.set_args(COXNET, penalty=penalty), formula, TRAIN))
        assert_allclose(rows[".pred_survival"], expected.ravel(), atol=1e-7)


def test_tuned_penalties_equal_separate_resampling():
    tm.set_seed(1)
    folds, grid = tm.vfold_cv(TRAIN, v=3), pd.DataFrame({"penalty": [0.01, 0.1]})
    metrics = tm.metric_set(tm.brier_survival, tm.concordance_survival)
    options = {"metrics": metrics, "eval_time": [5, 20]}
    tuned = tm.tune_grid(tm.set_args(COXNET, penalty=tm.tune()), FORMULA, folds, grid=grid, **options)
    separate = tm.fit_resamples(tm.set_args(COXNET, penalty=0.01), FORMULA, folds, **options)
    actual = tm.collect_metrics(tuned).query("penalty == 0.01")
    assert_allclose(actual["mean"], tm.collect_metrics(separate)["mean"], 1e-6)


@pytest.mark.parametrize("name", R["trees"])
def test_survival_tree_matches_r(name):
    expected = R["trees"][name]
    arguments = {"cost_complexity": 0.002, "min_n": 12, "tree_depth": 5} if name == "deep" else {}
    data = TRAIN.assign(a=TRAIN["a"].mask((TRAIN.index % 9 == 2) & (name == "incomplete")))
    weights = WEIGHTS if name == "weighted" else None
    fitted = fit(tm.decision_tree(MODE, **arguments), FORMULA, data, case_weights=weights)
    tree = tm.extract_fit_engine(fitted)
    nodes = tree.trees_[0].nodes
    assert_allclose(np.transpose([nodes["rows"], nodes["risk"], nodes["value"]]), expected["nodes"], 1e-8)
    assert_allclose(tree.cptable_["CP"], expected["cp"], 1e-8)
    importances = tm.vi(fitted).set_index("Variable")["Importance"]
    assert importances.to_dict() == pytest.approx(expected["importance"])
    if name == "weighted":  # R's curves omit the weights
        return
    # R's curve is missing beyond a leaf's last time, and its median is infinite at that time.
    curves = np.array(expected["survival"], dtype=float)
    assert_allclose(predict_curves(fitted)[~np.isnan(curves)], curves[~np.isnan(curves)], atol=1e-9)
    medians = np.array(expected["time"], dtype=float)
    assert_allclose(predict_times(fitted)[~np.isnan(medians)], medians[~np.isnan(medians)])


@pytest.mark.parametrize(("status", "median"), [([1, 1, 1, 1], 3), ([1, 1, 0, 0], np.inf), ([1, 0, 0, 1], 4)])
def test_tree_predicts_first_time_below_half(status, median):
    data = tm.tibble(time=[1, 2, 3, 4], status=status, x=[1, 2, 1, 2])
    assert predict_times(fit(SPECS["tree"], "Surv(time, status) ~ x", data), data).tolist() == [median] * 4


def test_row_that_stops_at_root_gets_pooled_curve():
    fitted = fit(
        tm.decision_tree(MODE) >> tm.set_engine("rpart", usesurrogate=0), "Surv(time, status) ~ a", TRAIN
    )
    stump = fit(tm.decision_tree(MODE, cost_complexity=1), "Surv(time, status) ~ a", TRAIN)
    new_data = pd.DataFrame({"a": [np.nan, 1.0]})
    assert_allclose(predict_curves(fitted, new_data)[0], predict_curves(stump, new_data)[0])


def test_forest_of_one_deterministic_tree_matches_ranger():
    expected = R["single_forest_tree"]
    spec = tm.rand_forest(MODE, trees=1, mtry=4, min_n=30)
    fitted = fit(tm.set_args(spec, replace=False, sample_fraction=1), FORMULA, TRAIN)
    assert_allclose(
        predict_curves(fitted, TEST, expected["unique.death.times"]), expected["survival"], atol=1e-9
    )


def test_forest_excludes_a_censored_row_from_the_next_risk_set():
    data = tm.tibble(time=[1, 2, 3, 4], status=[1, 0, 1, 1], x=[1, 2, 3, 4])
    spec = tm.rand_forest(MODE, trees=1, min_n=4) >> tm.set_args(replace=False, sample_fraction=1)
    curves = predict_curves(fit(spec, "Surv(time, status) ~ x", data), data, [3])
    assert_allclose(curves, np.exp(-(1 / 4 + 1 / 2)))  # ranger has 3 rows at risk at time 3


@pytest.mark.parametrize(
    ("name", "spec"), [("forest", tm.rand_forest(MODE, trees=200)), ("bagged", tm.bag_tree(MODE))]
)
def test_ensemble_is_within_seed_spread_of_r(name, spec):
    tm.set_seed(1)
    errors = predict_curves(fit(spec, FORMULA, TRAIN)) - R[name]["mean"]
    assert np.mean(errors**2) < 1.5 * np.mean(np.square(R[name]["sd"]))


def test_forest_median_agrees_with_curve_for_any_thread_count():
    spec, times = tm.rand_forest(MODE, trees=300) >> tm.set_engine("ranger", seed=3), np.arange(60.0)
    curves = predict_curves(fit(spec, FORMULA, TRAIN), TEST, times)
    expected = np.where(curves[:, -1] < 0.5, times[(curves < 0.5).argmax(axis=1)], np.inf)
    assert predict_times(fit(tm.set_args(spec, num_threads=2), FORMULA, TRAIN)).tolist() == expected.tolist()


@pytest.mark.parametrize("name", SPECS)
def test_curves_are_defined_at_any_time(name):
    fitted = fit(SPECS[name], FORMULA, TRAIN.assign(time=TRAIN["time"] - 1))  # some events are at time 0
    curves = predict_curves(fitted, TEST, [1e6, 2, 100, 20])
    assert ((curves >= 0) & (curves <= 1)).all()
    assert (np.diff(curves[:, [1, 3, 2]]) <= 0).all()
    assert_allclose(curves[:, 0], curves[:, 2])


@pytest.mark.parametrize("name", SPECS)
@pytest.mark.parametrize(("changes", "message"), [({"status": 0}, "censored"), ({"time": -1}, "at least 0")])
def test_fit_raises_for_invalid_outcome(name, changes, message):
    with pytest.raises(TidymodError, match=message):
        fit(SPECS[name], FORMULA, TRAIN.assign(**changes))


@pytest.mark.parametrize("name", SPECS)
def test_saved_model_predicts_equally(name, tmp_path):
    fitted = fit(SPECS[name], FORMULA, TRAIN)
    tm.save_model(fitted, tmp_path / "model")
    assert_allclose(predict_curves(tm.load_model(tmp_path / "model")), predict_curves(fitted))
