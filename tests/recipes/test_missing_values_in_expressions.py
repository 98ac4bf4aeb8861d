"""A missing value in one row changes no other row's result, and makes no row-wise expression fail."""

import numpy as np
import pandas as pd
import pytest

from tidymod import *

TRAINING = pd.DataFrame(
    {"k": [1, 5, 12, 20], "t": pd.date_range("2020-01-01", periods=4), "word": ["a", "bb", "a", "ccc"]}
)
NEW_DATA = pd.DataFrame({"k": [1, None], "t": pd.to_datetime(["2020-01-01", None]), "word": ["a", None]})


def bake_expression(expression, new_data, training=TRAINING):
    return bake(recipe(training) >> step_mutate(result=expression) >> prep(), new_data)["result"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (_.t.dt.month.astype(str), "1"),
        (_.word.str.len().astype(str), "1"),
        (_.word.map({"a": 7, "bb": 8, "ccc": 9}).astype(str), "7"),
        (lambda rows: rows.t.dt.month.astype(str), "1"),
        (lambda rows: rows.k.map(lambda value: value * 2**53 + 1), 2**53 + 1),
    ],
    ids=["month", "length", "lookup", "function", "large_integer"],
)
def test_derived_integer_is_independent_of_missing_row(expression, expected):
    assert bake_expression(expression, NEW_DATA.head(1)).tolist() == [expected]
    assert bake_expression(expression, NEW_DATA).tolist()[0] == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (_.k.fillna(_.k.mean()), [1, 9.5]),
        (_.k.clip(1.5, 9.5), [1.5, np.nan]),
        (lambda rows: np.where(rows.k > 10, 1, 0), [0, 0]),
        (lambda rows: (rows.k < 10).astype(int), [1, 0]),
    ],
    ids=["fillna", "clip", "where", "astype"],
)
def test_expression_accepts_missing_integer(expression, expected):
    np.testing.assert_array_equal(bake_expression(expression, NEW_DATA).astype(float), expected)


def test_nullable_integer_is_filled_with_fractional_mean_in_training():
    training = pd.DataFrame({"k": pd.array([1, 2, None], dtype="Int64")})
    assert bake_expression(_.k.fillna(_.k.mean()), None, training).tolist() == [1, 2, 1.5]


def test_time_as_text_is_independent_of_batch():
    new_data = TRAINING.head(2).assign(t=pd.to_datetime(["2020-01-01 00:00", "2020-01-02 01:00"]))
    assert bake_expression(_.t.astype(str), new_data).tolist() == ["2020-01-01", "2020-01-02 01:00:00"]


def test_operand_of_astype_is_evaluated_once():
    seen_values = []

    def record_value(value):
        seen_values.append(value)
        return value

    data = tibble(x=[1, 2, 3])
    trained = recipe(data) >> step_mutate(text=_.x.map(record_value).astype(str)) >> prep()
    seen_values.clear()
    assert bake(trained, data)["text"].tolist() == ["1", "2", "3"]
    assert seen_values == [1, 2, 3]
