"""New data take the training types, and unchanged values keep their dtype."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import tidymod as tm
from tidymod import TidymodError, _

LARGE_INTEGER = 2**60
TIMES = pd.Series(pd.to_datetime(["2020-01-01 10:00:01", "2021-06-01 00:00:00", None]))
DURATIONS = pd.Series(pd.to_timedelta(["-1h", "400D", None]))
COLUMNS = [
    pd.Series([1, 2, 3], dtype="int8"),
    pd.Series([1, 2, None], dtype="Int8"),
    pd.Series([LARGE_INTEGER + 1, -LARGE_INTEGER - 1, None], dtype="Int64"),
    pd.Series([LARGE_INTEGER + 1, LARGE_INTEGER + 2, None], dtype="int64[pyarrow]"),
    pd.Series([2**63 + 1, 1, None], dtype="UInt64"),
    pd.Series([2**63 + 1, 2**63 + 2, 1], dtype="uint64"),
    pd.Series([2**70 + 1, 1, None], dtype=object),
    pd.Series([0.1, 0.2, None], dtype="float32"),
    pd.Series([0.1, 0.2, None], dtype="Float64"),
    pd.Series([True, False, True], dtype="boolean"),
    pd.Series([True, False, None], dtype=object),
    pd.Series(["a", "b", None], dtype="string"),
    pd.Series(["e\u0301", "\u00e9", None]),
    pd.Series([Decimal("1.10"), Decimal("2"), None]),
    pd.Series([datetime.date(2020, 1, 1), datetime.date(2020, 1, 2), None]),
    TIMES.dt.as_unit("s"),
    TIMES.dt.tz_localize("UTC").astype("timestamp[ms, tz=UTC][pyarrow]"),
    DURATIONS.dt.as_unit("ns") + pd.Timedelta(1, "ns"),
    DURATIONS.astype("duration[s][pyarrow]"),
]


def bake_expression(expression, training, new_values):
    steps = tm.recipe("~ x", pd.DataFrame({"x": training})) >> tm.step_mutate(result=expression)
    return tm.bake(tm.prep(steps), pd.DataFrame({"x": new_values}))["result"]


@pytest.mark.parametrize("values", COLUMNS, ids=lambda values: str(values.dtype))
def test_unchanged_column_keeps_values_and_dtype(values, tmp_path):
    data = pd.DataFrame({"id": values, "order": [3.0, 2, 1]})
    trained = tm.prep(tm.recipe(data) >> tm.step_arrange("order"), data)
    tm.save_model(trained, tmp_path / "recipe.tidymod")
    loaded = tm.load_model(tmp_path / "recipe.tidymod")
    for baked in (tm.juice(trained), tm.bake(trained, data), tm.bake(loaded, data)):
        pd.testing.assert_frame_equal(baked, data.iloc[[2, 1, 0]], check_exact=True)
    assert tm.bake(trained, data.head(0))["id"].dtype == values.dtype


@pytest.mark.parametrize("training_dtype", ["int8", "int64", "Int64", object])
@pytest.mark.parametrize("new_dtype", ["Int64", "float64", "float32", "int64[pyarrow]", object])
def test_missing_value_keeps_integers(training_dtype, new_dtype):
    training = pd.Series([101, 102, 103], dtype=training_dtype)
    new_values = pd.Series([103, 300, None], dtype=new_dtype)
    assert bake_expression(_.x.astype(str), training, new_values).tolist()[:2] == ["103", "300"]
    assert bake_expression(_.x * _.x, training, new_values).tolist()[:2] == [10609, 90000]


@pytest.mark.parametrize("new_values", [[True, None], [1.0, np.nan], [1, 0], pd.array([True, None])])
def test_missing_value_keeps_logicals(new_values):
    assert bake_expression(_.x.astype(str), [True, False], new_values)[0] == "True"


@pytest.mark.parametrize(
    ("training", "new_values", "expected_dtype"),
    [
        (np.array([1, 2], dtype="int8"), [5, 6], "int8"),
        (np.array([1, 2], dtype="int8"), [5, 300], "int64"),
        ([1, 2], [5.0, np.nan], "Int64"),
        ([1, 2], [5.0, 2.5], "float64"),
        (np.array([1, 2], dtype="float32"), [0.1, 0.2], "float64"),
    ],
)
def test_bake_uses_training_dtype_only_if_exact(training, new_values, expected_dtype):
    baked = tm.bake(tm.prep(tm.recipe("~ x", pd.DataFrame({"x": training}))), pd.DataFrame({"x": new_values}))
    pd.testing.assert_series_equal(
        baked["x"], pd.Series(new_values, dtype=expected_dtype, name="x"), check_exact=True
    )


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize(("values", "expected"), [(TIMES, 1577872801000), (DURATIONS, -3600000)])
def test_expressions_receive_training_time_unit(values, expected, unit):
    training = values.dropna().dt.as_unit("ms")
    assert bake_expression(_.x.astype("int64"), training, training.dt.as_unit(unit))[0] == expected


def test_large_integers_are_distinct_levels():
    data = pd.DataFrame(
        {"code": pd.array([LARGE_INTEGER + 1, LARGE_INTEGER + 2] * 2, dtype="Int64"), "y": [1.0, 2] * 2}
    )
    new_data = pd.DataFrame({"code": pd.array([LARGE_INTEGER + 2, LARGE_INTEGER + 1, None], dtype="Int64")})
    predictions = tm.predict(tm.fit(tm.linear_reg(), "y ~ factor(code)", data), new_data)
    np.testing.assert_allclose(predictions[".pred"], [2, 1, np.nan])
    encoded = tm.bake(tm.prep(tm.recipe("y ~ code", data) >> tm.step_integer("code")), new_data)
    np.testing.assert_array_equal(encoded["code"], [2, 1, np.nan])
    with pytest.raises(TidymodError, match=str(LARGE_INTEGER + 1)):
        tm.bake(tm.prep(tm.recipe("y ~ code", data.iloc[[1]]) >> tm.check_new_values("code")), new_data)


def test_fraction_in_batch_leaves_other_rows_integers():
    result = bake_expression(_.x.astype(str), [1, 2, 3], [2.5, 3, np.nan, 0.5, 1])
    assert result.dropna().tolist() == ["2.5", "3", "0.5", "1"]
