"""Load the reference results that the R scripts in this directory wrote, and compare results with them."""

import gzip
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd


def _decode_column(spec):
    values, r_type = spec["values"], spec["type"]
    if r_type in ("factor", "ordered"):
        return pd.Series(pd.Categorical(values, spec["levels"], ordered=r_type == "ordered"))
    if r_type in ("Date", "datetime"):
        return pd.Series(pd.to_datetime(values))
    if r_type == "numeric":
        return pd.Series([np.nan if value is None else float(value) for value in values], dtype=float)
    return pd.Series(values, dtype=object if r_type == "list" else None)


def _decode_node(node):
    if ".frame" not in node:
        return node
    return pd.DataFrame(
        {spec["name"]: _decode_column(spec) for spec in node[".frame"]}, index=range(node["rows"])
    )


@cache
def load_r_results(name):
    """Return the results that R's `freeze(..., name)` wrote, with data frames as pandas frames."""
    with gzip.open(Path(__file__).parent / "answers" / f"{name}.json.gz", "rt", encoding="utf-8") as file:
        return json.load(file, object_hook=_decode_node)


def assert_matches_r(actual_frame, expected_frame, tolerance=1e-8):
    """Assert equal column names, column order and levels, and values within `tolerance`."""
    assert list(actual_frame.columns) == list(expected_frame.columns)
    assert len(actual_frame) == len(expected_frame)
    for name, expected in expected_frame.items():
        actual = actual_frame[name]
        if isinstance(expected.dtype, pd.CategoricalDtype):
            assert [str(level) for level in actual.cat.categories] == list(expected.cat.categories), name
            assert actual.cat.ordered == expected.cat.ordered, name
            assert actual.cat.codes.tolist() == expected.cat.codes.tolist(), name
        elif expected.dtype.kind in "fiu":
            numbers = actual.to_numpy(dtype=float, na_value=np.nan)
            np.testing.assert_allclose(numbers, expected, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            assert actual.isna().tolist() == expected.isna().tolist(), name
            assert actual.dropna().tolist() == expected.dropna().tolist(), name
