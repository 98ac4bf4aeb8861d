"""What the parity cases leave out of the unsupervised steps from embed and extrasteps."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from dateutil.rrule import HOURLY, rrule

from tidymod import *


def test_truncated_pca_of_wide_data_equals_pca():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(220, 210))).add_prefix("x")
    truncated, full = (
        juice(prep(recipe(data) >> step_function(everything(), num_comp=3, options={"center": True}))).abs()
        for step_function in (step_pca_truncated, step_pca)
    )
    pd.testing.assert_frame_equal(truncated, full, rtol=0, atol=1e-8)


def test_string_clusters_span_chunks():
    levels = ["a" * length for length in range(1, 600) if length != 300]
    data = pd.DataFrame({"x": pd.Categorical(levels, np.random.default_rng(0).permutation(levels))})
    baked = juice(prep(recipe(data) >> step_collapse_stringdist("x", distance=1, method="lv")))["x"]
    assert pd.factorize(baked)[0].tolist() == [0] * 299 + [1] * 299


def test_maxabs_uses_negative_values():
    data = pd.DataFrame({"x": [-4.0, 2.0], "zeros": 0.0})
    assert juice(prep(recipe(data) >> step_maxabs(everything()))).to_numpy().tolist() == [[-1, 0], [0.5, 0]]


def test_day_counts_are_missing_beyond_the_events_and_use_the_local_day():
    times = pd.to_datetime(["2024-01-01 23:30", "2024-01-03 00:30", None]).tz_localize("America/Denver")
    base, rules = recipe(pd.DataFrame({"time": times})), {"event": ["2024-01-02"]}
    for step_function, expected in (
        (step_date_before, [1, np.nan, np.nan]),
        (step_date_after, [np.nan, 1, np.nan]),
    ):
        baked = juice(prep(base >> step_function("time", rules=rules)))
        np.testing.assert_array_equal(baked.iloc[:, 0].astype(float), expected)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({}, "at least one"),
        ({"a": "Eastr"}, "Easter"),
        ({"a": [3]}, "list of dates"),
        ({"a": ["soon"]}, "list of dates"),
        ({"a": []}, "no date"),
        ({"a": rrule(HOURLY, datetime(2020, 1, 1))}, "daily rule"),
    ],
)
def test_invalid_event_rules_raise(rules, message):
    with pytest.raises(TidymodError, match=message):
        recipe(pd.DataFrame({"day": pd.to_datetime(["2024-01-01"])})) >> step_time_event("day", rules=rules)


def test_role_requirements_decide_whether_new_data_need_a_column(tmp_path):
    cars = load_data("mtcars")
    required = (
        recipe("mpg ~ hp + wt", cars)
        >> update_role("wt", new_role="id")
        >> update_role_requirements("id", bake=True)
    )
    optional = required >> update_role_requirements("id", bake=False)
    assert summary(required, original=True)["required_to_bake"].tolist() == [True, True, False]
    assert summary(optional, original=True)["required_to_bake"].tolist() == [True, False, False]
    assert list(bake(prep(optional), cars[["hp"]])) == ["hp"]
    assert len(predict(fit(workflow(optional, linear_reg()), cars), cars[["hp"]])) == 32
    save_model(fit(workflow(required, linear_reg()), cars), tmp_path / "model.tidymod")
    assert len(predict(load_model(tmp_path / "model.tidymod"), cars[["hp", "wt"]])) == 32
    with pytest.raises(TidymodError, match="wt"):
        bake(prep(required), cars[["hp"]])
    with pytest.raises(TidymodError, match="wt"):
        predict(load_model(tmp_path / "model.tidymod"), cars[["hp"]])
    for role in ("predictor", "key"):
        with pytest.raises(TidymodError, match="`role`"):
            update_role_requirements(required, role, bake=False)
