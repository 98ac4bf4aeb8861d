"""Properties and edge cases of Cox fits, survival metrics and Kaplan-Meier curves."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import tidymod as tm
from tidymod import _
from tidymod.core.errors import TidymodError, TidymodWarning
from tidymod.solvers.hazards import compute_restricted_mean

LUNG = tm.load_data("lung") >> tm.mutate(surv=tm.Surv(_.time, _.status))
COX = tm.proportional_hazards()
FITTED = tm.fit(COX, "surv ~ age + sex", LUNG)
SCORED = tm.augment(FITTED, LUNG, eval_time=[365, 180])


@pytest.mark.parametrize("seed", range(8))
def test_concordance_equals_the_sum_over_pairs(seed):
    rng = np.random.default_rng(seed)
    time, estimate, weights = rng.integers(1, [[9], [3 + 9 * seed], [4]], (3, 70))
    is_event = rng.random(70) < 0.6
    is_earlier = (time[:, None] < time) | ((time[:, None] == time) & ~is_event)
    pair_weights = np.outer(weights * is_event, weights) * is_earlier
    expected = np.average((np.sign(estimate - estimate[:, None]) + 1) / 2, weights=pair_weights)
    actual = tm.concordance_survival_vec(tm.Surv(time, is_event), estimate, case_weights=weights)
    assert actual == pytest.approx(expected, rel=1e-12)


def test_predicted_time_is_the_area_under_the_predicted_curve():
    new_data, times = pd.DataFrame({"age": np.linspace(-900, 900, 41), "sex": 1}), np.unique(LUNG["time"])
    curves = tm.predict(FITTED, new_data, "survival", eval_time=times)[".pred"].array
    expected = compute_restricted_mean(times, curves.get_values(".pred_survival"), times[-1])
    np.testing.assert_allclose(tm.predict(FITTED, new_data)[".pred_time"], expected, rtol=1e-12)


def test_times_that_differ_by_rounding_error_are_tied():
    rounded = LUNG.assign(time=LUNG["time"] * (1 + 1e-15 * (np.arange(len(LUNG)) % 3)))
    assert_frame_equal(tm.tidy(tm.fit(COX, "Surv(time, status) ~ age + sex", rounded)), tm.tidy(FITTED))


def test_column_that_is_constant_in_each_stratum_is_aliased():
    with pytest.warns(TidymodWarning, match="'sex' are aliased"):
        fitted = tm.fit(COX, "surv ~ sex + age + strata(sex)", LUNG)
    reduced = tm.fit(COX, "surv ~ age + strata(sex)", LUNG)
    assert_frame_equal(tm.predict(fitted, LUNG), tm.predict(reduced, LUNG))


def test_cox_fit_without_predictors_gives_one_curve():
    fitted = tm.fit(COX, "surv ~ 1", LUNG)
    assert tm.predict(fitted, LUNG)[".pred_time"].nunique() == 1
    assert tm.glance(fitted)["concordance"].item() == 0.5


def test_anova_compares_nested_cox_fits():
    smaller = tm.fit(COX, "surv ~ age", LUNG)
    expected = tm.glance(FITTED)["statistic.log"] - tm.glance(smaller)["statistic.log"]
    assert tm.anova(smaller, FITTED)["Chisq"].iloc[1] == pytest.approx(expected.item())


def test_group_without_events_warns():
    with pytest.warns(TidymodWarning, match="may be infinite"):
        tm.fit(COX, "surv ~ age + I(status == 1)", LUNG)


def test_censoring_weights_use_the_rows_that_the_model_omits():
    with pytest.warns(TidymodWarning, match="omitted 47"):
        fitted = tm.fit(COX, "surv ~ meal.cal", LUNG)
    predictions = tm.augment(fitted, LUNG, eval_time=[365, 180])
    actual, expected = (
        frame[".pred"].array.get_values(".weight_censored") for frame in (predictions, SCORED)
    )
    np.testing.assert_array_equal(actual, expected)


def test_eval_time_after_follow_up_warns_and_keeps_the_last_probability():
    with pytest.warns(TidymodWarning, match="after the last training time, 1022"):
        curve = tm.augment(FITTED, LUNG, eval_time=[1022, 5000])[".pred"].iloc[0]
    assert curve[".pred_survival"].nunique() == 1


def test_metrics_drop_missing_rows_unless_na_rm_is_false():
    data = tm.augment(FITTED, LUNG.assign(age=LUNG["age"].where(LUNG.index > 4)), eval_time=[365, 180])
    metrics = tm.metric_set(tm.brier_survival_integrated, tm.roc_auc_survival, tm.concordance_survival)
    arguments = {"truth": "surv", "estimate": ".pred_time"}
    assert_frame_equal(metrics(data, ".pred", **arguments), metrics(SCORED.iloc[5:], ".pred", **arguments))
    assert metrics(data, ".pred", **arguments, na_rm=False)[".estimate"].isna().all()
    assert metrics(data.head(5), ".pred", **arguments)[".estimate"].isna().all()


def test_vector_forms_equal_frame_forms():
    expected = SCORED >> tm.roc_auc_survival(_.surv, ".pred")
    actual = tm.roc_auc_survival_vec(SCORED["surv"], SCORED[".pred"].tolist())
    assert_frame_equal(actual, expected[[".eval_time", ".estimate"]])


def test_roc_thresholds_give_their_rates():
    point = tm.roc_curve_survival(SCORED, "surv", ".pred").iloc[20]
    rows = tm.unnest(SCORED, ".pred").query("`.eval_time` == 365 and time <= 365 and status == 2")
    expected = np.average(rows[".pred_survival"] <= point[".threshold"], weights=rows[".weight_censored"])
    assert point["sensitivity"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tm.fit(COX, "Surv(time - 100, status) ~ age", LUNG), "at least 0"),
        (lambda: tm.survfit("Surv(time - 100, status) ~ 1", LUNG), "at least 0"),
        (lambda: tm.fit(COX, "Surv(time, status == 9) ~ age", LUNG), "Every time is censored"),
        (lambda: tm.fit(COX, 'Surv(time, status, type = "left") ~ age', LUNG), "must be right-censored"),
        (lambda: tm.augment(FITTED, LUNG, eval_time=-1), "`eval_time`"),
        (lambda: tm.augment(tm.lm("age ~ sex", LUNG), LUNG, eval_time=1), "needs survival predictions"),
        (lambda: tm.brier_survival(SCORED, "time", ".pred"), r"must hold Surv\(\) times"),
        (lambda: tm.brier_survival(SCORED, "surv", ".pred_time"), "must hold frames"),
        (lambda: tm.concordance_survival(SCORED, "surv", ".pred"), "predicted times"),
        (lambda: tm.brier_survival_integrated(tm.augment(FITTED, LUNG, eval_time=9), "surv", ".pred"), "two"),
        (lambda: tm.metric_set(tm.brier_survival, tm.rmse), "cannot mix"),
        (lambda: tm.survfit("surv ~ sex * age", LUNG), "grouping variables"),
    ],
)
def test_invalid_input_raises(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


def test_saved_workflow_keeps_its_weights_and_reports(tmp_path):
    recipe = tm.recipe("surv ~ age + sex", LUNG) >> tm.step_normalize(_.age)
    fitted = tm.fit(tm.workflow(recipe, COX), LUNG)
    tm.save_model(fitted, tmp_path / "cox.tidymod")
    loaded = tm.load_model(tmp_path / "cox.tidymod")
    assert_frame_equal(tm.glance(loaded), tm.glance(fitted))
    actual, expected = (
        tm.augment(model, LUNG, eval_time=[90, 400])[".pred"].array for model in (loaded, fitted)
    )
    assert ".weight_censored" in actual[0] and actual.equals(expected)


def test_survfit_reports_medians_and_values_at_times():
    curves = tm.survfit("surv ~ sex", LUNG)
    assert tm.glance(curves)[["median", "conf.low", "conf.high"]].to_numpy().tolist() == [
        [270, 212, 310],
        [426, 348, 550],
    ]
    year = tm.summary(curves, times=365)
    assert year["n.risk"].tolist() == [35, 30]
    np.testing.assert_allclose(year[["estimate", "std.error"]], [[0.336, 0.0434], [0.526, 0.0597]], atol=5e-4)


def test_survfit_without_events_stays_at_one():
    assert (tm.tidy(tm.survfit("Surv(time, status == 9) ~ 1", LUNG))["estimate"] == 1).all()


def test_plots_have_a_curve_for_each_group():
    assert tm.autoplot(tm.survfit("surv ~ sex", LUNG)).data["strata"].nunique() == 2
    assert tm.autoplot(tm.roc_curve_survival(SCORED, "surv", ".pred")).data["curve"].nunique() == 2


def test_duplicate_evaluation_times_are_dropped_with_a_warning():
    with pytest.warns(TidymodWarning, match="`eval_time` has duplicate values"):
        scored = tm.augment(FITTED, LUNG, eval_time=[365, 180, 365])
    assert_frame_equal(tm.unnest(scored, ".pred"), tm.unnest(SCORED, ".pred"))


def test_one_row_is_scored_with_the_status_coding_of_the_training_rows():
    censored_row = LUNG[LUNG["status"] == 1].head(1)  # alone, its status of 1 would mean an event
    fitted = tm.fit(COX, "Surv(time, status) ~ age + sex", LUNG)
    curve = tm.augment(fitted, censored_row, eval_time=censored_row["time"].item() + 1)[".pred"].item()
    assert curve[".weight_censored"].isna().all()


@pytest.mark.parametrize(
    "spec", [COX, tm.survival_reg(), tm.proportional_hazards(engine="glmnet", penalty=0.001)]
)
def test_equal_rows_have_exactly_equal_predictions(spec):
    fitted = tm.fit(spec, "surv ~ age + sex + I(age^2) + age:sex + log(age)", LUNG)
    for index in range(12):
        repeated = LUNG.iloc[[index] * (8 + index)]
        assert tm.predict(fitted, repeated, "linear_pred")[".pred_linear_pred"].nunique() == 1
        assert tm.predict(fitted, repeated, "time")[".pred_time"].nunique() == 1


def test_log_log_interval_is_one_before_the_first_event():
    data = tm.tibble(time=[1, 2, 3, 4, 5], status=[0, 1, 1, 0, 1])
    curve = tm.tidy(tm.survfit("Surv(time, status) ~ 1", data, conf_type="log-log"))
    # The expected values are R's.
    np.testing.assert_allclose(curve["conf.low"], [1, 0.127946918, 0.057847083, 0.057847083, np.nan])
    np.testing.assert_allclose(curve["conf.high"], [1, 0.960548642, 0.844861281, 0.844861281, np.nan])


def test_interaction_with_strata_raises_an_error_that_names_strata():
    with pytest.raises(TidymodError, match=r"`age:strata\(sex\)` .* as in \+ strata\(x\)"):
        tm.fit(COX, "surv ~ age:strata(sex)", LUNG)
