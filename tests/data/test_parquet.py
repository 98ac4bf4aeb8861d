"""Columns of tidymod's own dtypes are written to Parquet as Arrow structs and lists."""

import numpy as np
import pandas as pd
import pytest

from tidymod.data.curve_array import CurveArray
from tidymod.data.nested_frames import make_cell_array
from tidymod.data.quantile_array import QuantileArray
from tidymod.data.surv_array import SurvArray, SurvDtype

MATRIX = np.array([[1.0, 2.0], [np.nan, np.nan], [3.0, 4.0]])


def write_and_read(values, directory):
    pd.DataFrame({"column": values}).to_parquet(directory / "frame.parquet", row_group_size=2)
    return pd.read_parquet(directory / "frame.parquet")["column"].array


@pytest.mark.parametrize("censoring", ["right", "interval"])
def test_surv_column_keeps_its_dtype(censoring, tmp_path):
    values = SurvArray(np.array([[1, np.inf], [np.nan, np.nan], [3, 3]]), SurvDtype(censoring))
    assert write_and_read(values, tmp_path).equals(values)


@pytest.mark.parametrize(
    "values",
    [
        CurveArray.from_columns({".eval_time": np.array([5.0, 9.0]), ".pred_survival": MATRIX}),
        QuantileArray(MATRIX, [0.1, 0.9]),
        make_cell_array(
            [pd.DataFrame({"a": [1, 2], "b": ["u", "v"]}), None, pd.DataFrame({"a": [3], "b": ["w"]})]
        ),
    ],
    ids=["curves", "quantiles", "frames"],
)
def test_frames_are_read_as_nested_frames(values, tmp_path):
    result = write_and_read(values, tmp_path)
    assert result.isna().tolist() == [False, True, False]
    for index in (0, 2):
        pd.testing.assert_frame_equal(result[index], values[index])
    assert len(write_and_read(values[:0], tmp_path)) == 0


def test_frames_with_different_columns_are_rejected(tmp_path):
    with pytest.raises(TypeError, match="same columns"):
        write_and_read(make_cell_array([pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]})]), tmp_path)
