"""`compute_metrics`, `int_pctl` and fairness metrics on results, against R and against direct scoring."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod.rng.stream import runif
from tidymod.tuning import saved_predictions

pytestmark = pytest.mark.filterwarnings("ignore:A percentile interval needs")
EXPECTED = load_r_results("recomputed_metrics")
SAVE_PREDICTIONS = tm.control_grid(save_pred=True)


def assert_intervals_match_r(name, results, **options):
    tm.set_seed(2)
    intervals = tm.int_pctl(results, times=40, **options)
    expected = EXPECTED[name]["intervals"]
    assert list(intervals.columns) == list(expected.columns)
    assert_matches_r(
        *(table.drop(columns=".values", errors="ignore") for table in (intervals, expected)), 1e-6
    )
    assert runif(1)[0] == pytest.approx(EXPECTED[name]["next_draw"])
    return intervals


def fit_last_regression():
    tm.set_seed(1)
    return tm.last_fit(tm.linear_reg(), "mpg ~ wt", tm.initial_split(tm.load_data("mtcars"), 0.5))


def resample_classifier(metrics=None, repeats=2):
    tm.set_seed(1)
    folds = tm.vfold_cv(tm.load_data("two_class_dat"), 3, repeats=repeats)
    return tm.fit_resamples(tm.logistic_reg(), "Class ~ .", folds, metrics=metrics, control=SAVE_PREDICTIONS)


def test_last_fit_matches_r():
    results = fit_last_regression()
    assert_intervals_match_r("last_fit_intervals", results)
    intervals = assert_intervals_match_r("last_fit_replicates", results, alpha=0.2, keep_replicates=True)
    assert_matches_r(intervals[".values"][1], EXPECTED["last_fit_replicates"]["intervals"][".values"][1])
    assert_matches_r(
        results >> tm.compute_metrics(tm.metric_set(tm.rsq, tm.mae)), EXPECTED["last_fit_metrics"]
    )
    tm.set_seed(1)
    split = tm.initial_split(tm.load_data("two_class_dat"))
    assert_intervals_match_r("last_fit_class_intervals", tm.last_fit(tm.logistic_reg(), "Class ~ .", split))


def test_grid_results_match_r():
    cars, metrics = tm.load_data("mtcars"), tm.metric_set(tm.rsq, tm.mae)
    tm.set_seed(1)
    folds = tm.vfold_cv(cars, 3, repeats=2)
    steps = tm.recipe("mpg ~ wt", cars) >> tm.step_poly("wt", degree=tm.tune())
    results = tm.tune_grid(
        tm.linear_reg(), steps, folds, grid={"degree": [2, 1, 3]}, control=SAVE_PREDICTIONS
    )
    assert_intervals_match_r("grid_intervals", results, metrics=metrics)
    assert_intervals_match_r("grid_one_candidate", results, parameters=tm.tibble(degree=[2]))
    assert_matches_r(tm.compute_metrics(results, metrics), EXPECTED["repeated_metrics"])
    assert set(tm.collect_metrics(results)[".metric"]) == {"rmse", "rsq"}
    tm.set_seed(1)
    workflow = tm.workflow(steps, tm.linear_reg())
    results = tm.tune_grid(
        workflow, tm.vfold_cv(cars, 3), grid={"degree": [2, 1, 3]}, control=SAVE_PREDICTIONS
    )
    assert_matches_r(tm.compute_metrics(results, metrics), EXPECTED["grid_metrics"])
    assert_matches_r(tm.compute_metrics(results, metrics, summarize=False), EXPECTED["grid_split_metrics"])
    workflow = tm.workflow("mpg ~ qsec + wt", tm.nearest_neighbor(mode="regression", neighbors=tm.tune()))
    results = tm.tune_grid(workflow, folds, grid={"neighbors": range(1, 13)}, control=SAVE_PREDICTIONS)
    assert_intervals_match_r("many_candidates", results, metrics=tm.mae)


@pytest.mark.parametrize(
    ("name", "metrics"),
    [("both", (tm.accuracy, tm.roc_auc)), ("class", (tm.sens,)), ("prob", (tm.brier_class,))],
)
def test_classification_intervals_match_r(name, metrics):
    assert_intervals_match_r(f"intervals_{name}", resample_classifier(tm.metric_set(*metrics)))


def test_event_level_matches_r():
    results, metrics = resample_classifier(), tm.metric_set(tm.sens, tm.average_precision)
    assert_intervals_match_r("second_event_intervals", results, metrics=metrics, event_level="second")
    actual = tm.compute_metrics(resample_classifier(repeats=1), metrics, event_level="second")
    assert_matches_r(actual, EXPECTED["second_event_metrics"], 1e-6)


def test_threads_give_the_same_intervals(monkeypatch):
    monkeypatch.setattr(saved_predictions, "_MIN_THREADED_ROWS", 1)
    assert_intervals_match_r("last_fit_intervals", fit_last_regression())


@pytest.mark.parametrize("dtype", [bool, int, "boolean", str])
@pytest.mark.parametrize("event_level", [None, "first"])
@pytest.mark.filterwarnings("ignore:Fitting gave")
def test_compute_metrics_equals_direct_scoring(dtype, event_level):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(size=150), "group": rng.choice(["a", "b"], 150)})
    data["y"] = (data["x"] + rng.normal(size=150) > 0.4).astype(dtype)
    data["weight"] = tm.frequency_weights(rng.integers(1, 4, 150))
    data.loc[:4, "x"] = np.nan
    workflow = tm.workflow("y ~ x", tm.logistic_reg()) >> tm.add_case_weights("weight")
    workflow = workflow >> tm.add_tailor(tm.tailor() >> tm.adjust_equivocal_zone(0.05))
    metrics = tm.metric_set(tm.sens, tm.equal_opportunity("group"), tm.average_precision)
    control = tm.control_grid(save_pred=True, event_level=event_level)
    tm.set_seed(1)
    results = tm.fit_resamples(
        workflow, tm.bootstraps(data, 3, apparent=True), metrics=metrics, control=control
    )
    pd.testing.assert_frame_equal(tm.compute_metrics(results, metrics), tm.collect_metrics(results))
    assert tm.int_pctl(results, times=5)[".by"].fillna("").tolist() == ["", "group", ""]


def test_recomputing_raises_without_saved_predictions():
    unsaved = tm.fit_resamples(tm.linear_reg(), "mpg ~ wt", tm.vfold_cv(tm.load_data("mtcars"), 2))
    with pytest.raises(tm.TidymodError, match="save_pred=True"):
        tm.compute_metrics(unsaved, tm.mae)
    with pytest.raises(tm.TidymodError, match="save_pred=True"):
        tm.int_pctl(unsaved)


def test_compute_metrics_raises_for_unavailable_prediction_type():
    with pytest.raises(tm.TidymodError, match="'roc_auc' need a type of prediction that was not saved"):
        tm.compute_metrics(resample_classifier(tm.accuracy), tm.roc_auc)
    with pytest.raises(tm.TidymodError, match="do not apply to a regression model"):
        tm.compute_metrics(fit_last_regression(), tm.accuracy)


def test_int_pctl_raises_for_invalid_options():
    for options in ({"alpha": 1}, {"times": 0}, {"eval_time": 3}):
        with pytest.raises(tm.TidymodError, match=next(iter(options))):
            tm.int_pctl(fit_last_regression(), **options)


FAIRNESS_SETS = {
    "two_columns": (
        tm.accuracy,
        tm.demographic_parity("MaritalStatus"),
        tm.demographic_parity("Gender"),
        tm.roc_auc,
    ),
    "first": (tm.equal_opportunity("Gender"), tm.accuracy),
}


@pytest.mark.parametrize("name", FAIRNESS_SETS)
def test_fairness_metrics_match_r(name):
    tm.set_seed(1)
    folds, metrics = tm.vfold_cv(tm.load_data("attrition"), 2), tm.metric_set(*FAIRNESS_SETS[name])
    results = tm.fit_resamples(
        tm.logistic_reg(), "Attrition ~ Age + OverTime + JobLevel", folds, metrics=metrics
    )
    expected = EXPECTED[f"fairness_{name}"]
    assert_matches_r(tm.collect_metrics(results), expected["summary"])
    assert_matches_r(tm.collect_metrics(results, summarize=False), expected["splits"])
    assert_matches_r(tm.collect_metrics(results, type="wide"), expected["wide"])


def test_each_grouping_column_is_ranked_separately():
    tm.set_seed(1)
    folds = tm.vfold_cv(tm.load_data("attrition"), 4)
    metrics = tm.metric_set(tm.demographic_parity("MaritalStatus"), tm.demographic_parity("Gender"))
    workflow = tm.workflow("Attrition ~ Age + OverTime + JobLevel", tm.logistic_reg())
    threshold = tm.tailor() >> tm.adjust_probability_threshold(tm.tune())
    tuned = workflow >> tm.add_tailor(threshold)
    results = tm.tune_grid(tuned, folds, grid={"threshold": [0.6, 0.7, 0.9]}, metrics=metrics)
    means = tm.collect_metrics(results)
    for by in ("Gender", "MaritalStatus"):
        expected = means[means[".by"] == by].sort_values("mean", ignore_index=True)
        pd.testing.assert_frame_equal(tm.show_best(results, f"demographic_parity({by})"), expected)
        assert tm.select_best(results, tm.demographic_parity(by))[".config"][0] == expected[".config"][0]
    with pytest.raises(tm.TidymodError, match=r"demographic_parity\(Gender\)"):
        tm.show_best(results, "demographic_parity")
    labels = {"demographic_parity(Gender)", "demographic_parity(MaritalStatus)"}
    assert set(tm.autoplot(results).data["metric"]) == labels
    continued = tm.tune_bayes(tuned, folds, initial=results, iter=1)
    pd.testing.assert_series_equal(tm.collect_metrics(continued)["mean"].head(6), means["mean"])
    workflows = tm.as_workflow_set(tuned=tuned, plain=workflow)
    workflows = tm.workflow_map(workflows, resamples=folds, grid=2, metrics=metrics)
    ranks = tm.rank_results(workflows, "demographic_parity(Gender)")
    assert ranks.loc[ranks[".by"] == "Gender", "mean"].is_monotonic_increasing
    assert set(tm.autoplot(workflows).data["metric"]) == labels


def test_iterative_results_warn_of_candidates_without_predictions():
    tm.set_seed(1)
    folds = tm.vfold_cv(tm.load_data("mtcars"), 3)
    workflow = tm.workflow("mpg ~ .", tm.linear_reg(penalty=tm.tune(), engine="glmnet"))
    initial = tm.tune_grid(workflow, folds, grid=3)
    results = tm.tune_bayes(
        workflow, folds, initial=initial, iter=2, control=tm.control_bayes(save_pred=True)
    )
    with pytest.warns(tm.TidymodWarning, match="omits 'pre0_mod1_post0'"):
        actual = tm.compute_metrics(results, tm.metric_set(tm.rmse, tm.rsq))
    pd.testing.assert_frame_equal(actual, tm.collect_metrics(results).tail(4).reset_index(drop=True))
    with pytest.warns(tm.TidymodWarning, match="omits 'pre0_mod1_post0'"):
        assert tm.int_pctl(results, tm.mae, times=5)[".iter"].tolist() == [1, 2]
