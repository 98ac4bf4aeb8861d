"""Seeded variants of a frame that must give the same predictions: batches, dtypes and datetime units."""

import numpy as np
import pandas as pd

# For each variant, the target dtype of each column kind.
DTYPE_VARIANTS = {
    "narrow": {"integer": "int8", "text": "category", "datetime": "datetime64[s]"},
    "int32": {"integer": "int32", "factor": "str", "datetime": "datetime64[ms]"},
    "float": {"integer": "float64", "text": object, "factor": object, "boolean": object},
    "nullable": {
        "integer": "Int64",
        "float": "Float64",
        "boolean": "boolean",
        "text": "string",
        "datetime": "datetime64[ns]",
    },
    "pyarrow": {
        "integer": "int64[pyarrow]",
        "float": "double[pyarrow]",
        "boolean": "bool[pyarrow]",
        "text": "large_string[pyarrow]",
        "factor": "large_string[pyarrow]",
        "datetime": "timestamp[ms][pyarrow]",
    },
    "int8": {"integer": "int8", "datetime": "datetime64[s]"},
}
# In training data a column's kind is information, so these variants change only its storage.
TRAINING_VARIANTS = ("int8", "nullable")
NEW_DATA_VARIANTS = ("narrow", "int32", "float", "nullable", "pyarrow")


def get_column_kind(column):
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "factor"
    if isinstance(column.dtype, pd.StringDtype):
        return "text"
    if isinstance(column.dtype, np.dtype):
        return {"i": "integer", "f": "float", "b": "boolean", "M": "datetime"}.get(column.dtype.kind)
    return None


def convert_dtypes(frame, variant):
    """Convert each column whose values the variant's dtype holds exactly."""
    converted = frame.copy()
    for name, column in frame.items():
        dtype = DTYPE_VARIANTS[variant].get(get_column_kind(column))
        if dtype is not None:
            candidate = column.astype(dtype)
            if get_values(candidate) == get_values(column):
                converted[name] = candidate
    return converted


def get_values(column):
    return column.astype(object).where(column.notna(), None).tolist()


def draw_batches(row_count, seed=1):
    """Return row indexes for single rows, a subset, a permutation and a sample with repeats."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(row_count)
    return [order[:1], order[-1:], np.sort(order[::3]), order, rng.integers(0, row_count, 5)]


def append_missing_rows(frame):
    """Append one row for each column, with that column missing. Integers become floats, as in read_csv."""
    source_rows = np.arange(len(frame) + frame.shape[1]) % len(frame)
    extended = frame.iloc[source_rows].reset_index(drop=True)
    for row, name in enumerate(frame.columns, len(frame)):
        extended[name] = extended[name].mask(extended.index == row)
    return extended


def assert_same_values(actual, expected, label, rtol=1e-7):
    """Compare values and labels. Dtypes can differ, because an unchanged column keeps its input dtype."""
    assert list(actual.columns) == list(expected.columns), label
    assert list(actual.index) == list(expected.index), label
    for name, *columns in zip(actual.columns, *map(get_column_values, (actual, expected)), strict=True):
        if columns[0] == columns[1]:
            continue
        message = f"{label}: column {name!r}"
        assert all(isinstance(value, int | float | None) for value in columns[0] + columns[1]), message
        np.testing.assert_allclose(*np.array(columns, float), rtol, rtol / 100, err_msg=message)


def get_column_values(frame):
    return [get_values(column) for _, column in frame.items()]
