"""Tests prediction and resampling with steps that change rows, levels or the outcome."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *

RNG = np.random.default_rng(3)
DATA = pd.DataFrame({"x": RNG.normal(size=60), "z": RNG.normal(size=60), "shop": ["a", "b", "c"] * 20})
DATA["y"] = np.exp(DATA["x"] + RNG.normal(size=60) / 5)
NEW = DATA.drop(columns="y").iloc[[5, 3, 9, 1]]


def make_workflow(steps, data=DATA, model=None):
    return workflow() >> add_recipe(recipe("y ~ .", data) >> steps) >> add_model(model or linear_reg())


def fit_and_predict(steps, new=NEW, **options):
    return predict(fit(make_workflow(steps >> step_dummy("shop")), DATA), new, **options)[".pred"]


def test_sorting_does_not_reorder_predictions():
    pd.testing.assert_series_equal(fit_and_predict(step_arrange("z")), fit_and_predict(step_mutate()))


def test_a_dropped_row_has_a_missing_prediction():
    result = fit_and_predict(step_naomit("z", skip=False), NEW.assign(z=[0, np.nan, 1, 2]))
    assert result.index.equals(NEW.index)
    assert result.isna().tolist() == [False, True, False, False]


def test_original_scale_inverts_outcome_transform():
    log_step = step_mutate(y=np.log(_.y))
    np.testing.assert_allclose(fit_and_predict(log_step, scale="original"), np.exp(fit_and_predict(log_step)))


@pytest.mark.parametrize(
    "steps",
    [
        step_arrange(desc(_.z)) >> step_dummy("shop"),
        step_rename(price="y", w="z") >> step_dummy("shop"),
        step_mutate(shop=_.shop.str.upper(), z=_.z - _.z.mean()) >> step_dummy("shop"),
        step_mutate(store=_.shop.str.upper(), shop=None),
        step_relevel("shop", ref_level="c") >> step_dummy("shop", contrasts="contr.sum"),
    ],
    ids=lambda _steps: "",
)
def test_model_preserving_steps_do_not_change_metrics(steps):
    set_seed(1)
    folds = vfold_cv(DATA, v=3)
    scores = [
        collect_metrics(fit_resamples(make_workflow(variant), folds))["mean"]
        for variant in (steps, step_dummy("shop"))
    ]
    np.testing.assert_allclose(*scores)


def test_balancing_is_tuned_on_training_rows_and_scored_on_all():
    data = DATA.assign(y=np.where(DATA["z"].to_numpy()[::-1] > 0.5, "yes", "no"))
    steps = step_lencode_glm("shop", outcome="y") >> step_smote("y", over_ratio=tune(), neighbors=2)
    set_seed(1)
    results = tune_grid(
        make_workflow(steps, data, logistic_reg()),
        vfold_cv(data, v=2, strata="y"),
        grid=pd.DataFrame({"over_ratio": [0.6, 1.0]}),
        control=control_grid(save_pred=True),
    )
    assert collect_predictions(results).groupby("over_ratio")[".row"].nunique().tolist() == [60, 60]


@pytest.mark.parametrize(
    ("create_step", "argument", "value_count"),
    [(step_impute_roll, "statistic", 4), (step_window, "statistic", 8), (step_umap, "initial", 3)],
)
def test_step_accepts_every_default_value_of_its_tuning_parameter(create_step, argument, value_count):
    tuned_recipe = recipe("y ~ z", DATA) >> create_step("z", **{argument: tune()})
    values = grid_regular(extract_parameter_set_dials(tuned_recipe), levels=20)[argument].tolist()
    assert len(values) == value_count
    for value in values:
        assert getattr(finalize_recipe(tuned_recipe, {argument: value}).steps[0], argument) == value
