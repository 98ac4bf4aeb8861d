import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

import tidymod as tm
from tests.reference.frozen import assert_matches_r, load_r_results
from tidymod import TidymodError, TidymodWarning, _, tailor, tune, workflow

TWO_CLASS_DATA = tm.load_data("two_class_dat")
SAVE_ALL_CONTROL = tm.control_grid(save_pred=True, save_workflow=True, extract=lambda fitted: fitted)


def build_threshold_tailor(threshold):
    return tailor() >> tm.adjust_probability_threshold(threshold)


def build_classifier(postprocessor):
    return workflow("Class ~ .", tm.logistic_reg(), postprocessor)


def simulate_nonlinear_data(row_count=240, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 2, row_count)
    return pd.DataFrame(
        {"x": x, "g": np.arange(row_count) // 8, "y": np.exp(x**2 / 2) + rng.normal(0, 0.1, row_count)}
    )


def build_calibrated_workflow(spec=None, **options):
    return workflow("y ~ x", spec or tm.linear_reg(), tailor() >> tm.adjust_numeric_calibration(**options))


def make_folds(data=TWO_CLASS_DATA, v=4):
    tm.set_seed(31)
    return tm.vfold_cv(data, v=v)


class RecordingRegressor(LinearRegression):
    training_outcomes = []

    def fit(self, x, y):
        RecordingRegressor.training_outcomes.append(np.asarray(y).copy())
        return super().fit(x, y)


def test_threshold_fit_and_tuning_match_r():
    expected, model_workflow = load_r_results("tailor"), build_classifier(build_threshold_tailor(tune()))
    grid, metrics = {"threshold": [0.7, 0.2, 0.45]}, tm.metric_set(tm.sens, tm.roc_auc)
    assert_matches_r(
        tm.collect_metrics(tm.tune_grid(model_workflow, make_folds(), grid=grid, metrics=metrics)),
        expected["tuned"],
    )
    fitted = model_workflow >> tm.finalize_workflow({"threshold": 0.8}) >> tm.fit(TWO_CLASS_DATA)
    assert_matches_r(tm.augment(fitted, TWO_CLASS_DATA[:60]), expected["augmented"])
    assert_matches_r(tm.tidy(fitted, "tailor"), expected["tidied"])
    assert tm.predict(fitted, TWO_CLASS_DATA).equals(tm.augment(fitted, TWO_CLASS_DATA)[[".pred_class"]])


@pytest.mark.parametrize("dtype", [bool, int])
def test_true_is_the_event_of_a_threshold_and_a_zone(dtype):
    data = TWO_CLASS_DATA.assign(Class=(TWO_CLASS_DATA["Class"] == "Class2").astype(dtype))
    fitted = tm.fit(build_classifier(build_threshold_tailor(0.8) >> tm.adjust_equivocal_zone(0.05)), data)
    actual = tm.augment(fitted, data)
    probabilities, is_reportable = actual.iloc[:, 2], ~tm.is_equivocal(actual[".pred_class"])
    assert is_reportable.equals(~probabilities.between(0.75, 0.85).rename(None))
    assert (actual[".pred_class"][is_reportable].astype(bool) == (probabilities[is_reportable] > 0.8)).all()
    expected_accuracy = ((probabilities > 0.8) == data["Class"])[is_reportable].mean()
    assert tm.accuracy_vec(data["Class"], actual[".pred_class"]) == pytest.approx(expected_accuracy)


def test_equivocal_zone_follows_tuned_threshold_and_is_excluded_from_metrics():
    model_workflow = build_classifier(build_threshold_tailor(tune()) >> tm.adjust_equivocal_zone(tune()))
    tuned = tm.tune_grid(
        model_workflow,
        make_folds(),
        grid=tm.crossing(threshold=[0.3, 0.6], value=[0, 0.1]),
        control=SAVE_ALL_CONTROL,
    )
    saved = tm.collect_predictions(tuned)
    is_in_zone = (saved[".pred_Class1"] - saved["threshold"]).abs() <= saved["value"]
    assert is_in_zone.any() and (tm.is_equivocal(saved[".pred_class"]) == is_in_zone).all()
    expected = saved[~is_in_zone] >> tm.group_by(".config", "id") >> tm.accuracy("Class", ".pred_class")
    scored = tm.collect_metrics(tuned, summarize=False) >> tm.filter(_[".metric"] == "accuracy")
    np.testing.assert_allclose(scored[".estimate"], expected[".estimate"])
    with pytest.warns(tm.TidymodWarning, match="rows that all of them predicted"):
        best = tm.fit_best(tuned, metric="accuracy")
    assert tm.is_class_pred(tm.predict(best, TWO_CLASS_DATA)[".pred_class"])


def test_candidates_that_differ_in_the_tailor_share_a_fit():
    postprocessor = (
        tailor() >> tm.adjust_numeric_calibration(tune()) >> tm.adjust_numeric_range(upper_limit=tune())
    )
    grid = tm.crossing(method=["none", "linear", "isotonic"], upper_limit=[3, 9])
    RecordingRegressor.training_outcomes.clear()
    tuned = tm.tune_grid(
        workflow("y ~ x", RecordingRegressor(), postprocessor),
        make_folds(simulate_nonlinear_data(), 3),
        grid=grid,
    )
    assert len(RecordingRegressor.training_outcomes) == 3
    assert tm.select_best(tuned, metric="rmse").iloc[0].tolist() == ["linear", 9, "pre0_mod0_post4"]


def test_fit_calibrates_on_data_calibration_or_held_out_rows():
    data, calibration_data = simulate_nonlinear_data(), simulate_nonlinear_data(seed=1)
    RecordingRegressor.training_outcomes.clear()
    fitted = tm.fit(
        build_calibrated_workflow(RecordingRegressor(), smooth=False), data, data_calibration=calibration_data
    )
    tm.fit(build_calibrated_workflow(RecordingRegressor()), data)
    assert [len(y) for y in RecordingRegressor.training_outcomes] == [240, 180]
    expected = np.polyval(np.polyfit(calibration_data["x"], calibration_data["y"], 1), data["x"])
    np.testing.assert_allclose(tm.predict(pickle.loads(pickle.dumps(fitted)), data)[".pred"], expected)
    unadjusted = tm.augment(tm.extract_fit_parsnip(fitted), data)
    np.testing.assert_allclose(tm.predict(tm.extract_tailor(fitted), unadjusted)[".pred"], expected)
    assert np.abs(unadjusted[".pred"] - expected).max() > 1e-3


@pytest.mark.parametrize(
    "scheme",
    [
        lambda data: tm.vfold_cv(data, v=3),
        lambda data: tm.bootstraps(data, times=2),
        lambda data: tm.group_vfold_cv(data, "g", v=3),
        lambda data: tm.rolling_origin(data, initial=150, assess=40, skip=40),
    ],
)
def test_resampling_calibrates_on_held_out_analysis_rows(scheme):
    data = simulate_nonlinear_data()
    tm.set_seed(4)
    resamples = scheme(data)
    RecordingRegressor.training_outcomes.clear()
    saved = tm.fit_resamples(
        build_calibrated_workflow(RecordingRegressor(), smooth=False), resamples, control=SAVE_ALL_CONTROL
    )[".predictions"]
    for split, training_outcomes, actual in zip(
        resamples["splits"], RecordingRegressor.training_outcomes, saved, strict=True
    ):
        analysis = data.take(np.unique(split.in_id))
        is_training = analysis["y"].isin(training_outcomes)
        calibration_rows = analysis[~is_training]
        assert (
            np.isin(training_outcomes, analysis["y"]).all()
            and actual[".row"].tolist() == split.out_id.tolist()
        )
        expected = np.polyval(
            np.polyfit(calibration_rows["x"], calibration_rows["y"], 1), split.get_assessment_frame()["x"]
        )
        np.testing.assert_allclose(actual[".pred"], expected)
        if "Group" in resamples.description:
            assert not calibration_rows["g"].isin(analysis["g"][is_training]).any()
        if "Rolling" in resamples.description:
            assert calibration_rows.index.min() > analysis.index[is_training].max()


def test_last_fit_returns_the_fit_that_it_scored_on_either_scale():
    data = simulate_nonlinear_data()
    steps = tm.recipe("y ~ x", data=data) >> tm.step_log("y", skip=True) >> tm.step_arrange("x", skip=False)
    model_workflow = workflow(steps, tm.linear_reg(), tailor() >> tm.adjust_numeric_calibration())
    tm.set_seed(5)
    split = tm.initial_split(data)
    final = tm.last_fit(model_workflow, split, control=tm.control_last_fit(scale="original"))
    expected = tm.predict(tm.extract_workflow(final), tm.testing(split), scale="original")
    np.testing.assert_allclose(tm.collect_predictions(final).sort_values(".row")[".pred"], expected[".pred"])
    assert tm.collect_metrics(final)[".estimate"][0] < 0.15


def test_a_checkpoint_gives_the_same_calibration(tmp_path):
    def compute_mean_metrics(**options):
        RecordingRegressor.training_outcomes.clear()
        control = tm.control_grid(**options)
        model_workflow = build_calibrated_workflow(RecordingRegressor(), method="isotonic_boot")
        return tm.collect_metrics(
            tm.fit_resamples(model_workflow, make_folds(simulate_nonlinear_data(), 3), control=control)
        )

    assert compute_mean_metrics().equals(
        compute_mean_metrics(checkpoint=tmp_path)
    ) and compute_mean_metrics().equals(compute_mean_metrics(checkpoint=tmp_path))
    assert not RecordingRegressor.training_outcomes


def test_a_saved_workflow_keeps_its_tailor(tmp_path):
    postprocessor = tailor() >> tm.adjust_probability_calibration() >> tm.adjust_equivocal_zone()
    fitted = tm.fit(
        build_classifier(postprocessor), TWO_CLASS_DATA[::2], data_calibration=TWO_CLASS_DATA[1::2]
    )
    loaded = tm.load_model(tm.save_model(fitted, tmp_path / "model.tidymod"))
    pd.testing.assert_frame_equal(tm.augment(loaded, TWO_CLASS_DATA), tm.augment(fitted, TWO_CLASS_DATA))


def test_summaries_of_repeated_rows_keep_the_threshold_and_the_zone():
    tm.set_seed(7)
    model_workflow = build_classifier(build_threshold_tailor(0.8) >> tm.adjust_equivocal_zone(0.05))
    results = tm.fit_resamples(
        model_workflow, tm.bootstraps(TWO_CLASS_DATA, times=3), control=SAVE_ALL_CONTROL
    )
    means = tm.collect_predictions(results, summarize=True)
    assert (means[".pred_class"][means[".pred_Class1"].between(0.5, 0.65)] == "Class2").all()
    assert tm.any_equivocal(means[".pred_class"]) and len(tm.conf_mat_resampled(results)) == 4


def test_stack_fits_member_tailors():
    data, stack = simulate_nonlinear_data(), tm.stacks()
    resamples = make_folds(data, 3)
    for name, model_workflow in {
        "calibrated": build_calibrated_workflow(),
        "plain": tm.remove_tailor(build_calibrated_workflow()),
    }.items():
        results = tm.fit_resamples(model_workflow, resamples, control=tm.control_stack_resamples())
        stack = stack >> tm.add_candidates(results, name=name)
    blended = stack >> tm.blend_predictions() >> tm.fit_members()
    assert tm.rmse_vec(data["y"], tm.predict(blended, data)[".pred"]) < 0.2


def test_a_workflow_set_mixes_workflows_that_calibrate_with_others():
    workflows = {
        "calibrated": build_calibrated_workflow(),
        "plain": tm.remove_tailor(build_calibrated_workflow()),
    }
    resamples = make_folds(simulate_nonlinear_data(), 3)
    set_results = tm.as_workflow_set(**workflows) >> tm.workflow_map(
        "fit_resamples", resamples=resamples, seed=1
    )
    errors = tm.collect_metrics(set_results).query("`.metric` == 'rmse'")["mean"].tolist()
    assert errors[1] == pytest.approx(
        tm.collect_metrics(tm.fit_resamples(workflows["plain"], resamples))["mean"][0]
    )
    assert errors[0] < errors[1] / 3


@pytest.mark.parametrize("method", [None, "beta", "isotonic_boot"])
def test_multiclass_calibration_propagates_missing_predictions(method):
    data = tm.load_data("penguins").dropna()
    postprocessor = tailor() >> tm.adjust_probability_calibration(method)
    tm.set_seed(6)
    fitted = tm.fit(workflow("species ~ bill_length_mm", tm.multinom_reg(), postprocessor), data)
    new_data = data.assign(bill_length_mm=[np.nan, *data["bill_length_mm"][1:]])
    actual = tm.augment(fitted, new_data)
    assert actual.iloc[0, :4].isna().all() and tm.predict(fitted, new_data[:0], type="prob").shape == (0, 3)
    np.testing.assert_allclose(actual.iloc[1:, 1:4].sum(axis=1), 1)
    assert (actual[".pred_class"].cat.codes[1:] == actual.iloc[1:, 1:4].to_numpy().argmax(axis=1)).all()


def test_standalone_tailor_matches_probabilities_by_name_without_mutating_input():
    data = tm.load_data("two_class_example").set_axis(np.arange(500)[::-1])
    data = data.rename(columns={"Class1": ".pred_Class1", "Class2": ".pred_Class2"})
    before = data.copy()
    fitted = tm.fit(build_threshold_tailor(0.1), data, "truth", _.predicted, [".pred_Class2", ".pred_Class1"])
    assert ((tm.predict(fitted, data)["predicted"] == "Class1") == (data[".pred_Class1"] >= 0.1)).all()
    assert data.equals(before) and "0.1. [trained]" in repr(fitted)


def test_tuned_arguments_have_default_ranges():
    postprocessor = tailor() >> tm.adjust_probability_calibration(tune()) >> tm.adjust_equivocal_zone(tune())
    tuned = tm.tune_grid(build_classifier(postprocessor), make_folds(v=2), grid=6, metrics=tm.brier_class)
    assert tm.collect_metrics(tuned)["method"].nunique() > 3 and tm.collect_notes(tuned).empty


def test_unusable_calibration_data_warns():
    one_class = TWO_CLASS_DATA[TWO_CLASS_DATA["Class"] == "Class1"]
    with pytest.warns(TidymodWarning, match="No calibration is applied"):
        tm.fit(
            build_classifier(tailor() >> tm.adjust_probability_calibration()),
            TWO_CLASS_DATA,
            data_calibration=one_class,
        )
    with pytest.warns(TidymodWarning, match="not used"):
        tm.fit(build_classifier(build_threshold_tailor(0.3)), TWO_CLASS_DATA, data_calibration=TWO_CLASS_DATA)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: build_threshold_tailor(1.5), "`threshold` must be"),
        (lambda: build_threshold_tailor(0.5) >> tm.adjust_probability_threshold(), "only once"),
        (lambda: build_threshold_tailor(0.5) >> tm.adjust_probability_calibration(), "must come before"),
        (lambda: build_threshold_tailor(0.5) >> tm.adjust_numeric_range(), "one is for numbers"),
        (lambda: tailor() >> tm.adjust_numeric_range(2, 1), "must not be above"),
        (lambda: build_calibrated_workflow(method="beta"), "`method` must be one of"),
        (lambda: workflow("y ~ x", tm.linear_reg(), build_threshold_tailor(0.5)), "is for classification"),
        (lambda: build_calibrated_workflow() >> tm.add_tailor(tailor()), "update_tailor"),
        (
            lambda: tm.fit(build_classifier(build_threshold_tailor(tune())), TWO_CLASS_DATA),
            "'threshold', which tune",
        ),
        (lambda: tm.predict(build_threshold_tailor(0.5), TWO_CLASS_DATA), "not been fitted"),
        (lambda: tm.extract_postprocessor(workflow()), "no postprocessor"),
        (
            lambda: tm.fit(
                build_calibrated_workflow(),
                simulate_nonlinear_data(),
                data_calibration=simulate_nonlinear_data()[["x"]],
            ),
            "lacks 'y'",
        ),
        (
            lambda: (
                tm.fit(build_calibrated_workflow(), simulate_nonlinear_data())
                >> tm.predict(simulate_nonlinear_data(), type="pred_int")
            ),
            "cannot adjust",
        ),
        (lambda: tm.fit(build_threshold_tailor(0.5), TWO_CLASS_DATA, "Class", "Class"), "a column for each"),
        (
            lambda: tm.fit(
                workflow("species ~ island", tm.multinom_reg(), build_threshold_tailor(0.5)),
                tm.load_data("penguins"),
            ),
            "needs two classes",
        ),
    ],
)
def test_invalid_tailor_usage_raises_with_cause(call, message):
    with pytest.raises(TidymodError, match=message):
        call()
