"""The outcome keeps its scale and classes through every interface, and never leaks into the predictors."""

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, _

SAVE_PREDICTIONS = tm.control_grid(save_pred=True)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.uniform(1, 5, 60), "z": rng.normal(size=60)})
    return frame.assign(y=2 * frame["x"] + rng.uniform(size=60))


def make_folds(data):
    tm.set_seed(1)
    return tm.vfold_cv(data, v=3)


def build_workflow(data, *steps, formula="y ~ ."):
    recipe = tm.recipe(formula, data=data)
    for step in steps:
        recipe = recipe >> step
    return tm.workflow(recipe, tm.linear_reg())


RENAME_STEPS = [
    tm.step_rename(w="y"),
    tm.step_rename(x="y", y="x"),
    tm.step_rename_at(tm.everything(), fn=str.upper),
    tm.step_select("x", "z", w="y"),
]


@pytest.mark.parametrize("rename", RENAME_STEPS)
@pytest.mark.parametrize("skip", [False, True])
def test_renamed_outcome_keeps_its_scale(data, rename, skip):
    plain, renamed = (
        build_workflow(data, tm.step_log("y", skip=skip), *extra_steps) for extra_steps in ([], [rename])
    )
    for scale in ("transformed", "original"):
        control = tm.control_grid(scale=scale)
        scores = [
            tm.fit_resamples(workflow, make_folds(data), control=control) for workflow in (plain, renamed)
        ]
        np.testing.assert_allclose(*(tm.collect_metrics(results)["mean"] for results in scores))
        assert scores[0].metadata.scale == scores[1].metadata.scale
        augmented = [tm.augment(tm.fit(workflow, data), data, scale=scale) for workflow in (plain, renamed)]
        np.testing.assert_allclose(*(frame[[".pred", ".resid"]] for frame in augmented))


def test_step_select_renames_columns(data):
    baked = tm.recipe("y ~ .", data=data) >> tm.step_select("y", size=_.x) >> tm.prep() >> tm.bake(data)
    pd.testing.assert_frame_equal(baked, data[["y", "x"]].rename(columns={"x": "size"}))
    fitted = tm.fit(build_workflow(data, tm.step_select("y", size=_.x)), data)
    assert tm.tidy(fitted)["term"].tolist() == ["(Intercept)", "size"]
    assert len(tm.predict(fitted, data[["x"]])) == 60


@pytest.mark.parametrize(
    "step",
    [
        tm.step_mutate(ratio=_.y / _.x),
        tm.step_interact("~ x:all_numeric()"),
        tm.step_spatialsign(tm.all_numeric()),
        tm.step_pca(tm.all_numeric(), keep_original_cols=True, num_comp=1),
    ],
)
def test_predictors_derived_from_the_outcome_are_rejected(data, step):
    with pytest.raises(TidymodError, match="from the outcome 'y'"):
        tm.fit(build_workflow(data, step), data)
    with pytest.raises(TidymodError, match="from the outcome 'y'"):
        tm.fit_resamples(build_workflow(data, step), make_folds(data))


def test_the_outcome_among_the_columns_of_fit_xy_is_rejected(data):
    with pytest.raises(TidymodError, match="holds the outcome 'y'"):
        tm.fit_xy(tm.linear_reg(), data, data["y"])


def test_candidates_on_different_scales_are_not_ranked(data):
    tuned, grid = build_workflow(data, tm.step_log("y", offset=tm.tune())), {"offset": [0, 100]}
    with pytest.raises(TidymodError, match="different scales"):
        tm.select_best(tm.tune_grid(tuned, make_folds(data), grid=grid), metric="rmse")
    results = tm.tune_grid(tuned, make_folds(data), grid=grid, control=tm.control_grid(scale="original"))
    assert len(tm.show_best(results, metric="rmse")) == 2


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize(("formula", "classes"), [("y ~ x", ["a", "b", "c"]), ("factor(y) ~ x", [1, 2, 10])])
def test_predictions_include_class_absent_from_some_splits(data, formula, classes):
    data = data.assign(y=classes[1:] * 27 + classes[:1] * 6)
    splits = tm.rolling_origin(data, initial=30, assess=9, skip=6)
    results = tm.fit_resamples(tm.multinom_reg(), formula, splits, control=SAVE_PREDICTIONS)
    predictions = tm.collect_predictions(results)
    np.testing.assert_allclose(predictions[[f".pred_{level}" for level in classes]].sum(axis=1), 1)
    truth = predictions[formula.split()[0]]
    assert truth.dtype == predictions[".pred_class"].dtype
    assert truth.astype(str).tolist() == data["y"].take(predictions[".row"]).astype(str).tolist()
    assert tm.conf_mat_resampled(results)["Freq"].sum() == pytest.approx(9)
    assert tm.collect_predictions(results, summarize=True)[".pred_class"].notna().all()
    if formula == "y ~ x":
        declared = tm.rolling_origin(data.astype({"y": "category"}), initial=30, assess=9, skip=6)
        expected = tm.collect_metrics(tm.fit_resamples(tm.multinom_reg(), formula, declared))
        pd.testing.assert_frame_equal(tm.collect_metrics(results), expected)


def test_an_outcome_with_an_integer_name_is_not_repeated(data):
    data = data.set_axis([0, 1, 2], axis=1)
    results = tm.fit_resamples(
        build_workflow(data, tm.step_log(2), formula="`2` ~ ."), make_folds(data), control=SAVE_PREDICTIONS
    )
    augmented = tm.augment(results)
    assert augmented.columns.tolist() == [".pred", ".resid", 0, 1, 2]
    np.testing.assert_allclose(augmented[2], np.log(data[2]))


def test_names_that_conflict_with_result_columns_raise(data):
    costs = data.rename(columns={"y": "cost"})
    with pytest.raises(TidymodError, match="conflicts with the result column 'cost'"):
        tm.tune_grid(
            tm.svm_rbf("regression", cost=tm.tune()), "cost ~ .", make_folds(costs), control=SAVE_PREDICTIONS
        )
    with pytest.raises(TidymodError, match="outcome 'id' has the name"):
        tm.fit_resamples(
            tm.linear_reg(), "id ~ x", make_folds(data.assign(id=data["y"])), control=SAVE_PREDICTIONS
        )
    fitted = tm.fit(tm.logistic_reg(), "y ~ x", data.assign(y=["class", "other"] * 30))
    with pytest.raises(TidymodError, match="level 'class'"):
        tm.augment(fitted, data)


def test_a_workflow_formula_is_not_lost_under_a_model_formula(data):
    workflow = tm.workflow() >> tm.add_model(tm.linear_reg(), formula="y ~ .")
    with pytest.raises(TidymodError, match=r"`log\(x\)` would be lost"):
        tm.fit(workflow >> tm.add_formula("y ~ log(x)"), data)
    assert tm.tidy(tm.fit(workflow >> tm.add_formula("y ~ x"), data))["term"].tolist() == ["(Intercept)", "x"]


def test_resampling_error_names_only_a_step_that_produced_inf(data):
    zeros, infinite = (data.assign(x=data["x"].mask(data.index < 9, value)) for value in (0, np.inf))
    with pytest.raises(TidymodError, match=r"step_log\(\) \(.*\) first made Inf, in column 'x' \(9 rows\)"):
        tm.fit_resamples(build_workflow(zeros, tm.step_log("x"), tm.step_rename(v="x")), make_folds(zeros))
    with pytest.raises(TidymodError, match=r"'x' is infinite in \d rows\.$"):
        tm.fit_resamples(build_workflow(infinite, tm.step_sqrt("x")), make_folds(infinite))


@pytest.mark.parametrize(("mode", "rule"), [("regression", "variance"), ("classification", "gini")])
def test_default_split_rules_depend_on_mode(data, mode, rule):
    data = data if mode == "regression" else data.assign(y=data["z"] > 0)
    forest = tm.rand_forest(mode, trees=3) >> tm.set_engine("ranger", splitrule=tm.tune())
    results = tm.tune_grid(forest, "y ~ x", make_folds(data), grid=2)
    assert set(tm.collect_metrics(results)["splitrule"]) == {rule, "extratrees"}


def test_fit_best_training_rows_match_r(data):
    control = tm.control_grid(save_workflow=True)
    three_way, two_way = (
        tm.fit_resamples(build_workflow(data), resamples, control=control)
        for resamples in (tm.validation_set(tm.initial_validation_split(data)), tm.validation_split(data))
    )
    fits = [tm.fit_best(three_way), tm.fit_best(three_way, add_validation_set=True), tm.fit_best(two_way)]
    assert [tm.glance(fitted)["nobs"][0] for fitted in fits] == [36, 48, 60]


def test_bake_keeps_columns_that_a_skipped_step_removes(data):
    trained = tm.prep(tm.recipe("y ~ .", data=data) >> tm.step_rm("x", skip=True))
    assert tm.juice(trained).columns.tolist() == ["z", "y"]
    for new_data in (data, data.drop(columns="y")):
        pd.testing.assert_frame_equal(tm.bake(trained, new_data), new_data)
