import pickle

import numpy as np
import pandas as pd
import pytest

from tidymod import *

DATA = load_data("two_class_dat")


def make_folds(data=DATA, v=3):
    set_seed(5)
    return vfold_cv(data, v=v)


def build_spline_workflow(formula="Class ~ .", data=DATA, model=None):
    return workflow(recipe(formula, data) >> step_ns("B", deg_free=tune()), model or logistic_reg())


def test_select_best_follows_metric_direction():
    tuned = tune_grid(build_spline_workflow(), make_folds(), grid=tibble(deg_free=[1, 2, 3]))
    means = collect_metrics(tuned, type="wide")
    assert select_best(tuned, "roc_auc")["deg_free"][0] == means["deg_free"][means["roc_auc"].idxmax()]
    assert (
        select_best(tuned, "brier_class")["deg_free"][0] == means["deg_free"][means["brier_class"].idxmin()]
    )
    with pytest.warns(TidymodWarning, match="'roc_auc' is used"):
        show_best(tuned)
    with pytest.raises(TidymodError, match="must be one of 'roc_auc'"):
        select_best(tuned, "rmse")


@pytest.mark.parametrize("event", [None, "first", "second"])
@pytest.mark.parametrize("kind", ["category", "text", "bool", "number"])
def test_event_level_matches_direct_metric_call(event, kind):
    outcomes = {"text": DATA.Class.astype(object), "bool": DATA.Class == "Class2", "category": DATA.Class}
    data = DATA.assign(Class=outcomes.get(kind, (DATA.Class == "Class2").astype(int)))
    control = control_resamples(save_pred=True, event_level=event)
    results = fit_resamples(
        logistic_reg(), "Class ~ .", make_folds(data), metrics=metric_set(sens), control=control
    )
    expected = (
        collect_predictions(results) >> group_by("id") >> sens("Class", ".pred_class", event_level=event)
    )
    np.testing.assert_allclose(collect_metrics(results, summarize=False)[".estimate"], expected[".estimate"])
    is_second_event = event == "second" or (event is None and kind in ("bool", "number"))
    assert (expected[".estimate"].mean() < 0.8) == is_second_event


def test_failed_fit_is_recorded_and_its_candidate_ranks_last():
    from sklearn.linear_model import Ridge

    class FailingRidge(Ridge):
        def fit(self, x, y):
            if self.alpha == 0 and len(x) == 528:
                raise ValueError("simulated failure")
            return super().fit(x, y)

    with pytest.warns(TidymodWarning, match="1 error and 0 warnings"):
        tuned = tune_grid(
            workflow("A ~ B", FailingRidge(alpha=tune())), make_folds(), grid={"alpha": [0, 1000]}
        )
    assert "simulated failure" in collect_notes(tuned)["note"][0]
    best = show_best(tuned, "rmse")
    assert best["n"].tolist() == [3, 2] and best["mean"][0] > best["mean"][1]
    assert select_best(tuned, "rmse")["alpha"][0] == 1000


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"degree": [2]}, "lacks 'deg_free' and has 'degree'"),
        ({"deg_free": [2], "more": [1]}, "has 'more'"),
        ({"deg_free": [2, -1]}, "step_ns.*deg_free"),
        ({"deg_free": []}, "from 1 to"),
        (10**9, "at most 100,000"),
    ],
)
def test_invalid_grid_raises_before_fitting(grid, message):
    with pytest.raises(TidymodError, match=message):
        tune_grid(build_spline_workflow(), make_folds(), grid=grid)


def test_fit_resamples_raises_for_invalid_arguments():
    regression = workflow("A ~ B", linear_reg())
    with pytest.raises(TidymodError, match="finalize_workflow"):
        fit_resamples(build_spline_workflow(), make_folds())
    with pytest.raises(TidymodError, match="vfold_cv"):
        fit_resamples(regression, DATA)
    with pytest.raises(TidymodError, match="do not apply to a regression"):
        fit_resamples(regression, make_folds(), metrics=metric_set(accuracy))
    with pytest.raises(TidymodError, match="`preprocessor` and `resamples`"):
        fit_resamples(linear_reg(), make_folds())


def test_missing_output_error_names_the_control_option():
    results = fit_resamples(workflow("A ~ B", linear_reg()), make_folds())
    with pytest.raises(TidymodError, match="save_pred=True"):
        collect_predictions(results)
    with pytest.raises(TidymodError, match="save_workflow=True"):
        fit_best(results)


def test_fit_resamples_raises_when_every_fit_fails():
    with pytest.raises(TidymodError, match=r"Every fit failed.*numeric outcome"):
        fit_resamples(workflow("Class ~ B", linear_reg()), make_folds())


def test_last_fit_raises_for_resample_set():
    with pytest.raises(TidymodError, match="initial_split"):
        last_fit(workflow("A ~ B", linear_reg()), make_folds())


@pytest.mark.parametrize("skip", [False, True])
def test_truth_and_estimate_have_the_same_scale(skip):
    data = DATA.assign(A=DATA.A + 1)
    log_workflow = workflow(recipe("A ~ B", data) >> step_log("A", skip=skip), linear_reg())
    expected = fit_resamples(
        linear_reg(), "A ~ B", make_folds(data.assign(A=np.log(data.A))), control=control_grid(save_pred=True)
    )
    results = fit_resamples(log_workflow, make_folds(data))
    pd.testing.assert_frame_equal(collect_metrics(results), collect_metrics(expected))
    assert "step_log" in repr(results)

    control = control_grid(scale="original", save_pred=True)
    original = collect_predictions(fit_resamples(log_workflow, make_folds(data), control=control))
    np.testing.assert_allclose(
        original[[".pred", "A"]], np.exp(collect_predictions(expected)[[".pred", "A"]])
    )

    workflows = workflow_set({"log": log_workflow.preprocessor, "raw": "A ~ B"}, [linear_reg()])
    with pytest.raises(TidymodError, match="cannot mix scales"):
        rank_results(workflow_map(workflows, resamples=make_folds(data)))
    assert len(rank_results(workflow_map(workflows, resamples=make_folds(data), control=control))) == 4


def test_results_remain_usable_after_filtering_and_pickling():
    tuned = tune_grid(
        build_spline_workflow(),
        make_folds(),
        grid=3,
        control=control_grid(save_pred=True, save_workflow=True),
    )
    assert collect_metrics(tuned >> filter(_.id != "Fold1"))["n"].eq(2).all()
    pd.testing.assert_frame_equal(collect_metrics(pickle.loads(pickle.dumps(tuned))), collect_metrics(tuned))
    assert len(augment(tuned)) == len(DATA)
    matrix = conf_mat_resampled(tuned, parameters=select_best(tuned, "accuracy"))
    assert matrix["Freq"].sum() == pytest.approx(len(DATA) / 3)
    expected = fit(finalize_workflow(build_spline_workflow(), select_best(tuned, "roc_auc")), DATA)
    pd.testing.assert_frame_equal(tidy(fit_best(tuned, metric="roc_auc")), tidy(expected))
    assert autoplot(tuned).draw()


def test_apparent_split_is_excluded_from_means():
    results = fit_resamples(linear_reg(), "A ~ B", bootstraps(DATA, times=3, apparent=True))
    assert collect_metrics(results)["n"].tolist() == [3, 3]


def test_class_absent_from_training_has_zero_probability():
    data = DATA.assign(Class=DATA.Class.astype(object))
    data.loc[0, "Class"] = "Class0"
    split = make_splits({"analysis": np.arange(100, 791), "assessment": np.arange(100)}, data)
    predictions = collect_predictions(last_fit(logistic_reg(), "Class ~ .", split))
    assert predictions["Class"][0] == "Class0" and predictions[".pred_Class0"].eq(0).all()


def test_last_fit_can_add_the_validation_set():
    split = initial_validation_split(DATA)
    sizes = [
        glance(extract_workflow(last_fit(linear_reg(), "A ~ B", split, add_validation_set=add)))["nobs"][0]
        for add in (False, True)
    ]
    assert sizes == [len(training(split)), len(DATA) - len(testing(split))]


def test_tune_nested_scores_selected_candidate_on_outer_split():
    set_seed(2)
    nested, grid = nested_cv(DATA, outside=vfold_cv(v=2), inside=vfold_cv(v=2)), tibble(deg_free=[1, 4])
    model_workflow = build_spline_workflow("A ~ B", model=linear_reg())
    results = tune_nested(model_workflow, nested, grid=grid)
    best = select_best(tune_grid(model_workflow, nested["inner_resamples"][1], grid=grid), "rmse")
    expected = collect_metrics(last_fit(finalize_workflow(model_workflow, best), nested["splits"][1]))
    pd.testing.assert_frame_equal(results[".selected"][1], best)
    pd.testing.assert_frame_equal(results[".metrics"][1], expected)
    assert collect_metrics(results)["n"].tolist() == [2, 2]


def test_workflow_set_continues_after_failure_and_supports_bind_rows():
    models = {"lm": linear_reg(), "net": linear_reg(penalty=tune(), engine="glmnet")}
    workflows = workflow_set({"good": "A ~ B + Class", "bad": "Class ~ A + B"}, models)
    workflows = workflows >> option_add(grid=tibble(penalty=[0.001, 0.1]), id="good_net")
    with pytest.warns(TidymodWarning, match="'bad_.*numeric outcome"):
        results = workflow_map(workflows, resamples=make_folds())
    with pytest.warns(TidymodWarning, match="left out"):
        assert set(rank_results(results, select_best=True)["wflow_id"]) == {"good_lm", "good_net"}
    saved_results = fit_resamples(
        linear_reg(), "A ~ B", make_folds(), control=control_grid(save_workflow=True)
    )
    joined = bind_rows(
        results >> filter(_.wflow_id.str.startswith("good")), as_workflow_set(short=saved_results)
    )
    assert rank_results(joined)["rank"].max() == 4
    assert "ClassClass2" in tidy(fit_best(joined))["term"].tolist()
    assert autoplot(joined, select_best=True).draw()


def test_summarized_predictions_keep_adjusted_classes():
    postprocessor = tailor() >> adjust_probability_threshold(0.9) >> adjust_equivocal_zone(0.02)
    model_workflow, control = (
        workflow("Class ~ .", logistic_reg(), postprocessor),
        control_grid(save_pred=True, save_workflow=True),
    )
    set_seed(1)
    results = fit_resamples(model_workflow, vfold_cv(DATA, v=3, repeats=2), control=control)
    summary = collect_predictions(results, summarize=True)
    assert summary[".pred_class"][summary[".pred_Class1"].between(0.55, 0.8)].eq("Class2").all()
    assert set(conf_mat_resampled(results)["Prediction"]) == {"Class1", "Class2"}
    assert extract_postprocessor(results) == postprocessor
