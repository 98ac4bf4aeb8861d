"""Lag and window steps continue the training rows exactly where new rows directly follow them."""

import pickle

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, _
from tidymod.plan.fitted_pipeline import FittedPipeline

pytestmark = pytest.mark.filterwarnings("ignore:(?s).*The fit omitted")

RMSE = tm.metric_set(tm.rmse)


def make_series(row_count=40):
    generator = np.random.default_rng(3)
    x = generator.normal(size=row_count)
    return pd.DataFrame({"x": x, "y": 20 + np.roll(x, 1) + generator.normal(size=row_count) / 4})


def make_recipe(data, *steps, formula="y ~ ."):
    recipe = tm.recipe(formula, data)
    for step in steps:
        recipe = recipe >> step
    return recipe


def make_workflow(data, *steps, tailor=None):
    return tm.workflow(make_recipe(data, *steps), tm.linear_reg(), tailor)


def collect_resampled_predictions(workflow, resamples, **control):
    control = tm.control_resamples(save_pred=True, **control)
    results = tm.fit_resamples(workflow, resamples, metrics=RMSE, control=control)
    return tm.collect_predictions(results)[".pred"].to_numpy()


STEP_CHAINS = {
    "lag": lambda: [tm.step_lag("x", lag=[0, 1, 5])],
    "default": lambda: [tm.step_lag("x", lag=2, default=0, keep_original_cols=False)],
    "types": lambda: [tm.step_lag("shop", "day", "flag", "key", "wait", lag=[1, 3])],
    "chained": lambda: [tm.step_lag("x", lag=2), tm.step_lag("lag_2_x", lag=3)],
    "naomit": lambda: [tm.step_lag("x"), tm.step_naomit("lag_1_x"), tm.step_lag("y", lag=2)],
    "outcome": lambda: [tm.step_log("y"), tm.step_lag("y", lag=[1, 2])],
    "sorted": lambda: [tm.step_arrange("day"), tm.step_lag("x")],
    "dummy": lambda: [tm.step_dummy("shop"), tm.step_lag(tm.starts_with("shop"))],
    "window": lambda: [tm.step_window("x", size=5)],
    "named_window": lambda: [tm.step_window("x", names="mean", keep_original_cols=False)],
    "lag_window": lambda: [tm.step_lag("y", lag=3), tm.step_window("lag_3_y", size=5)],
    "impute": lambda: [tm.step_impute_roll("with_missing")],
}


@pytest.mark.parametrize("row_count", [0, 1, 2, 10])
@pytest.mark.parametrize("name", STEP_CHAINS)
def test_bake_equals_tail_of_joined_rows(name, row_count):
    data = make_series().assign(
        shop=list("abcd") * 10,
        day=pd.date_range("2020-01-01", periods=40, tz="UTC"),
        flag=np.arange(40) % 3 == 0,
        key=2**60 + np.arange(40),
        wait=pd.to_timedelta(np.arange(40) * 1001, unit="s"),
        with_missing=np.where(np.isin(np.arange(40), [29, 30, 33]), np.nan, np.arange(40.0) ** 2),
    )
    data = data[: 30 + row_count]
    trained = tm.prep(make_recipe(data[:30], *STEP_CHAINS[name]()))
    baked = tm.bake(trained, data[30:], follows_training=True)
    expected = tm.bake(trained, data)[30:]
    pd.testing.assert_frame_equal(baked, expected, check_dtype=False, check_index_type=False)


def test_lag_of_a_window_reads_the_training_rows_as_they_were_processed():
    data = make_series()
    trained = tm.prep(make_recipe(data[:30], tm.step_window("x"), tm.step_lag("x", lag=2)))
    baked = tm.bake(trained, data[30:], follows_training=True)
    assert baked["lag_2_x"].tolist() == [*tm.juice(trained)["x"][28:], *baked["x"][:-2]]


def test_lag_keeps_large_integers_exact():
    data = pd.DataFrame({"key": 2**60 + np.arange(5), "y": 1.0})
    trained = tm.prep(make_recipe(data[:3], tm.step_lag("key")))
    assert tm.bake(trained, data[3:], follows_training=True)["lag_1_key"].tolist() == [2**60 + 2, 2**60 + 3]


def test_bake_does_not_join_by_default():
    data = make_series()
    assert np.isnan(tm.bake(tm.prep(make_recipe(data[:30], tm.step_lag("x"))), data[30:])["lag_1_x"].iloc[0])


def test_step_added_to_trained_recipe_has_history():
    data = make_series()
    trained = tm.prep(tm.prep(make_recipe(data[:30], tm.step_log("y"))) >> tm.step_lag("x"))
    assert tm.bake(trained, data[30:31], follows_training=True)["lag_1_x"].item() == data["x"][29]


@pytest.mark.parametrize(
    "make_resamples",
    [
        lambda data: tm.sliding_window(data, lookback=14, step=5),
        lambda data: tm.sliding_index(data.assign(t=range(40)), "t", lookback=14, assess_stop=3, step=5),
        lambda data: tm.rolling_origin(data, 20, 2, skip=6),
        tm.validation_time_split,
        lambda data: tm.validation_set(tm.initial_validation_time_split(data)),
    ],
)
def test_time_ordered_resamples_equal_precomputed_lags(make_resamples):
    data = make_series()
    resamples, expected = make_resamples(data), []
    for split in resamples["splits"]:
        analysis = tm.analysis(split)
        model = tm.lm("y ~ x + previous", analysis.assign(previous=analysis["x"].shift()))
        assessment = tm.assessment(split).assign(previous=data["x"].shift())
        expected += tm.predict(model, assessment)[".pred"].tolist()
    predictions = collect_resampled_predictions(make_workflow(data, tm.step_lag("x")), resamples)
    assert np.isfinite(expected).all()
    assert predictions == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
@pytest.mark.parametrize(
    "make_resamples",
    [
        lambda data: tm.sliding_window(data, lookback=14, assess_start=2, assess_stop=4, step=9),
        lambda data: tm.rolling_origin(data, 20, 3, skip=9, lag=1),
        lambda data: tm.vfold_cv(data, v=3),
        lambda data: tm.bootstraps(data, times=2),
        lambda data: tm.validation_set(tm.initial_validation_split(data)),
        lambda data: tm.manual_rset([tm.make_splits(data[:20], data[30:])], ["manual"]),
    ],
)
def test_other_resamples_are_not_joined(make_resamples):
    data = make_series()
    resamples, workflow = make_resamples(data), make_workflow(data, tm.step_lag("x", default=0))
    expected = [
        tm.predict(tm.fit(workflow, tm.analysis(split)), tm.assessment(split))[".pred"]
        for split in resamples["splits"]
    ]
    predictions = collect_resampled_predictions(workflow, resamples)
    assert np.sort(predictions) == pytest.approx(np.sort(np.concatenate(expected)))


def test_tuned_lags_share_a_prefix_but_not_a_history():
    data = make_series()
    windows = tm.sliding_window(data, lookback=14, step=5)
    workflow = make_workflow(data, tm.step_log("y"), tm.step_lag("x", lag=tm.tune()))
    results = tm.tune_grid(workflow, windows, grid={"lag": [1, 3]}, metrics=RMSE)
    expected = [
        tm.collect_metrics(
            tm.fit_resamples(tm.finalize_workflow(workflow, {"lag": lag}), windows, metrics=RMSE)
        )
        for lag in (1, 3)
    ]
    assert tm.collect_metrics(results)["mean"].tolist() == pytest.approx(pd.concat(expected)["mean"].tolist())


@pytest.mark.parametrize("calibrates", [False, True])
def test_last_fit_equals_predict_from_its_workflow(calibrates):
    data = make_series(80)
    tailor = tm.tailor() >> tm.adjust_numeric_calibration("linear") if calibrates else None
    workflow = make_workflow(data, tm.step_lag("x", "y", lag=[1, 2]), tailor=tailor)
    result = tm.last_fit(workflow, tm.initial_time_split(data))
    expected = tm.collect_predictions(result)[".pred"].tolist()
    assert np.isfinite(expected).all()
    for fitted in (tm.extract_workflow(result), tm.fit(workflow, data[:60])):
        assert tm.predict(fitted, data[60:], follows_training=True)[".pred"].tolist() == pytest.approx(
            expected
        )


@pytest.mark.filterwarnings("ignore::tidymod.TidymodWarning")
def test_calibration_rows_are_not_joined_across_a_gap():
    data = make_series(80)
    tailor = tm.tailor() >> tm.adjust_numeric_calibration("linear")
    windows = tm.sliding_window(data, lookback=49, assess_start=5, assess_stop=20, step=50)
    predictions = collect_resampled_predictions(make_workflow(data, tm.step_lag("x"), tailor=tailor), windows)
    assert np.isnan(predictions).tolist() == [True] + [False] * 15


def test_calibrated_fit_has_no_history_after_sorting():
    data = make_series(80)
    tailor = tm.tailor() >> tm.adjust_numeric_calibration("linear")
    fitted = tm.fit(
        make_workflow(data, tm.step_arrange(_.x), tm.step_lag("x", default=0), tailor=tailor), data
    )
    with pytest.raises(TidymodError, match="dropped or reordered"):
        tm.predict(fitted, data[:1], follows_training=True)


def test_next_rows_do_not_need_their_outcome():
    data = make_series()
    fitted = tm.fit(make_workflow(data, tm.step_log("y"), tm.step_lag("y", lag=[2, 3])), data[:30])
    expected = tm.predict(fitted, data)[30:32]
    pd.testing.assert_frame_equal(tm.predict(fitted, data[30:32][["x"]], follows_training=True), expected)
    augmented = tm.augment(fitted, data[30:32][["x"]], follows_training=True)
    assert augmented[".pred"].tolist() == expected[".pred"].tolist()
    baked = tm.bake(tm.extract_recipe(fitted), data[30:32][["x"]], follows_training=True)
    assert list(baked) == ["x", "lag_2_y", "lag_3_y"]
    assert baked["lag_2_y"].tolist() == pytest.approx(np.log(data["y"][28:30]).tolist())
    with pytest.raises(TidymodError, match="lacks 'y', whose shortest lag is 2"):
        tm.predict(fitted, data[30:33][["x"]], follows_training=True)


@pytest.mark.parametrize(
    "make_step",
    [
        lambda: tm.step_arrange(_.x),
        lambda: tm.step_slice(range(29)),
        lambda: tm.step_filter(_.t != 28),
        lambda: tm.step_sample(replace=True),
    ],
)
def test_rows_changed_by_an_earlier_step_are_not_joined(make_step):
    data = make_series().assign(t=range(40))
    trained = tm.prep(make_recipe(data[:30], make_step(), tm.step_lag("x", lag=2)))
    with pytest.raises(TidymodError, match="last training rows were dropped or reordered"):
        tm.bake(trained, data[30:], follows_training=True)


def test_bake_raises_if_first_new_row_is_dropped():
    data = make_series().assign(t=range(40))
    trained = tm.prep(make_recipe(data[:30], tm.step_filter(_.t != 30, skip=False), tm.step_lag("x")))
    with pytest.raises(TidymodError, match="first rows of `new_data`"):
        tm.bake(trained, data[30:], follows_training=True)


def test_saved_history_contains_only_required_rows(tmp_path):
    data = make_series().assign(shop=list("ab") * 20)
    fitted = tm.fit(make_workflow(data, tm.step_lag("x", "shop", lag=3), tm.step_rm("shop")), data[:30])
    expected = tm.predict(fitted, data)[30:]
    tm.save_model(fitted, tmp_path / "model.tidymod")
    for restored in (tm.load_model(tmp_path / "model.tidymod"), pickle.loads(pickle.dumps(fitted))):
        pd.testing.assert_frame_equal(tm.predict(restored, data[30:], follows_training=True), expected)
        history = restored.fitted.pipeline.stages[1].history.table
        assert (len(history), list(history.columns)) == (3, ["shop", "x"])


def test_model_without_history_raises():
    data = make_series()
    fitted = tm.fit(make_workflow(data, tm.step_lag("x")), data).fitted
    without_history = fitted.replace(
        pipeline=FittedPipeline(stage._replace(history=None) for stage in fitted.pipeline.stages)
    )
    with pytest.raises(TidymodError, match="saved by an earlier release"):
        tm.predict(without_history, data, follows_training=True)


def test_stack_follows_training():
    data = make_series(80)
    windows = tm.sliding_window(data[:70], lookback=19, assess_stop=5, step=5)
    stack = tm.stacks()
    for name, step in {"first": tm.step_lag("x"), "second": tm.step_lag("x", "y", lag=[1, 2])}.items():
        results = tm.fit_resamples(make_workflow(data, step), windows, control=tm.control_stack_resamples())
        stack = tm.add_candidates(stack, results, name=name)
    stack = tm.fit_members(tm.blend_predictions(stack, penalty=0.001, times=3))
    expected = tm.predict(stack, data)[70:]
    pd.testing.assert_frame_equal(tm.predict(stack, data[70:], follows_training=True), expected)
    augmented = tm.augment(stack, data[70:71][["x"]], follows_training=True)
    assert augmented[".pred"].item() == pytest.approx(expected[".pred"].iloc[0])
