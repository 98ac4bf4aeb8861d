"""Columns of predicted curves and quantiles behave as other pandas columns do."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.core.errors import ArgumentError


@pytest.mark.parametrize(
    ("values", "expected"), [([1.5, 2, 4], "[1.5, 2, 4]"), (range(1, 10), "[1, ..., 5, ..., 9]")]
)
def test_quantiles_print_their_values(values, expected):
    levels = np.linspace(0.1, 0.9, len(values))
    frame = tibble(q=quantile_pred(np.array([values], dtype=float), levels))
    assert expected in repr(frame)
    assert expected in repr(frame["q"])
    assert expected in frame.to_html()


def test_duplicate_frames_are_found_by_value():
    matrix = np.array([[0, 2], [1, 2], [np.nan, np.nan], [-0.0, 2], [np.nan, np.nan]])
    frame = tibble(q=quantile_pred(matrix, [0.25, 0.75]), group="a")
    for actual in (distinct(frame)["q"], frame.drop_duplicates()["q"], frame["q"].unique()):
        np.testing.assert_array_equal(actual.to_numpy(float), matrix[:3])
    assert frame["q"].duplicated().tolist() == [False, False, False, True, True]
    assert frame["q"].value_counts().tolist() == [2, 1]
    assert frame["q"].value_counts(dropna=False).tolist() == [2, 2, 1]
    assert frame.describe(include="all").loc[["count", "unique", "freq"], "q"].tolist() == [3, 2, 2]


def test_survival_curves_are_distinct_by_value():
    lung = load_data("lung")
    fitted = fit(proportional_hazards(), "Surv(time, status) ~ sex", lung)
    curves = predict(fitted, lung, "survival", eval_time=[100, 300])
    expected = unnest(curves, ".pred").drop_duplicates(ignore_index=True)
    pd.testing.assert_frame_equal(unnest(distinct(curves), ".pred").reset_index(drop=True), expected)


def test_unnest_keeps_the_rows_of_missing_predictions():
    lung, new_data = load_data("lung"), tibble(age=[70, np.nan, 50], time=500, status=2)
    cox = fit(proportional_hazards(), "Surv(time, status) ~ age", lung)
    spec = linear_reg(engine="quantreg") >> set_mode("quantile regression", quantile_levels=[0.25, 0.75])
    curves = unnest(augment(cox, new_data, eval_time=[100, 300]), ".pred")
    quantiles = unnest(predict(fit(spec, "time ~ age", lung), new_data), ".pred_quantile")
    is_missing = [False, False, True, True, False, False]
    assert curves[".pred_survival"].isna().tolist() == is_missing
    assert quantiles[".pred_quantile"].isna().tolist() == is_missing
    assert curves[".eval_time"].tolist() == [100, 300] * 3
    assert curves[".weight_censored"].tolist() == curves[".weight_censored"].head(2).tolist() * 3


def test_error_for_unsorted_quantile_levels_shows_them():
    with pytest.raises(ArgumentError, match=r"in increasing order, not \[0.9, 0.1\]"):
        set_mode(linear_reg(engine="quantreg"), "quantile regression", quantile_levels=[0.9, 0.1])
