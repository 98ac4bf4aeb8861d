import numpy as np
import pandas as pd
import pytest

from tidymod import *
from tidymod.data.pandas_interop import infer_column_type
from tidymod.data.table import Table


def make_frame_with_all_types():
    days = pd.date_range("2020-01-01", periods=3)
    return pd.DataFrame(
        {
            "double": [0.5, np.nan, 2],
            "text": ["b", None, "a"],
            "integer": [1, 2, 3],
            "no_text": pd.array([None] * 3, dtype="str"),
            "factor": pd.Categorical(["b", None, "a"], ["b", "c", "a"], ordered=True),
            "coded": pd.Categorical([10, 2, 10]),
            "flag": [True, False, True],
            "nullable_flag": pd.array([None, True, False], dtype="boolean"),
            "more": [4, 5, 6],
            "day": days,
            "zoned": days.tz_localize("Europe/Paris"),
            "duration": pd.to_timedelta([1, 2, 3], unit="h"),
            "period": days.to_period("D"),
            "lists": [[1], [2], [3]],
            "last": [1.5, 2.5, 3.5],
        },
        index=list("xyz"),
    )


@pytest.mark.parametrize("row_count", [3, 1])
def test_frame_round_trip_preserves_values_and_shares_no_memory(row_count):
    data = make_frame_with_all_types().iloc[:row_count]
    table = Table.from_frame(data, data.columns)
    frame = table.to_frame(data.index)
    pd.testing.assert_frame_equal(frame, data)
    for name in frame:
        frame.loc["x", name] = None if name == "lists" else make_frame_with_all_types().loc["z", name]
    frame.index.name = "changed"
    pd.testing.assert_frame_equal(table.to_frame(data.index), make_frame_with_all_types().iloc[:row_count])


@pytest.mark.parametrize("pass_training", [False, True])
def test_retained_rows_ignore_later_changes_to_the_data(pass_training):
    data = make_frame_with_all_types()
    trained = prep(recipe(data), data if pass_training else None)
    data.loc["x", ["double", "integer", "day"]] = [9.0, 9, pd.Timestamp("1999-01-01")]
    pd.testing.assert_frame_equal(juice(trained), make_frame_with_all_types())


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_one_non_midnight_timestamp_makes_column_datetime(unit):
    timestamps = pd.Series([*pd.date_range("1969-11-01", periods=100), pd.NaT]).dt.as_unit(unit)
    assert infer_column_type(timestamps) == "date"
    timestamps[99] += pd.Timedelta(seconds=1)
    assert infer_column_type(timestamps) == "datetime"


def test_take_permutes_large_columns_of_all_types():
    data = make_frame_with_all_types().iloc[np.arange(60_000) % 3].reset_index(drop=True)
    rows = np.random.default_rng(1).permutation(len(data))
    actual = Table.from_frame(data, data.columns).take(rows).to_frame()
    pd.testing.assert_frame_equal(actual, data.take(rows).reset_index(drop=True))
