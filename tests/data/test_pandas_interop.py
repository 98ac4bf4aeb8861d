import numpy as np
import pandas as pd
import pytest

from tidymod.data.pandas_interop import build_frame, get_column_arrays, get_column_indices, read_column_arrays


def test_build_frame_equals_the_dataframe_constructor():
    frame = pd.DataFrame(
        {
            "double": [0.5, np.nan],
            "text": ["a", None],
            "integer": [1, 2],
            "other_double": [2.0, 3.0],
            "nullable": pd.array([None, 1], dtype="Int64"),
            "factor": pd.Categorical(["b", "a"]),
            "date": pd.to_datetime(["2020-01-01", None]),
            "zoned": pd.to_datetime(["2020-01-01", None], utc=True),
            "duration": pd.to_timedelta([1, 2], "D"),
            "cells": [[1, 2], [3, 4]],
            "other_cells": [[5, 6], [7, 8]],
        }
    )
    pd.testing.assert_frame_equal(build_frame(get_column_arrays(frame)), frame)
    indexed = frame.set_axis(["x", "y"])
    pd.testing.assert_frame_equal(build_frame(get_column_arrays(indexed), indexed.index), indexed)


@pytest.mark.parametrize("labels", [list("abcdefghijkl"), range(12), [*"abc", None, *"efghijkl"]])
def test_read_column_arrays_equals_iloc(labels):
    dtypes = ["float64", "int64", "Int64", "bool", "str", "category", "object", "datetime64[ns, UTC]"]
    dtypes += ["float64", "datetime64[s]", "int64", "float64"]
    frame = pd.concat([pd.Series([0, index]).astype(dtype) for index, dtype in enumerate(dtypes)], axis=1)
    frame.columns = labels
    items = list(get_column_indices(frame).items())
    for index_by_name in (dict(items[3:4]), dict(items[::-1])):
        arrays = read_column_arrays(frame, index_by_name)
        for index, array in zip(index_by_name.values(), arrays.values(), strict=True):
            pd.testing.assert_series_equal(pd.Series(array, dtype=array.dtype), frame.iloc[:, index].rename())


def test_frames_with_equal_names_do_not_share_their_columns():
    first, second = (build_frame({"x": np.zeros(1)}) for _ in range(2))
    first.columns.name = "changed"
    assert second.columns.name is None
