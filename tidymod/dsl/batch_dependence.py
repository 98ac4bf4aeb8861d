"""Detects whether an arbitrary function's result for a row depends on the other rows of its batch."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import redirect_warnings
from tidymod.core.warning_capture import suppress_warnings
from tidymod.rng.stream import using_seed

type BatchFunction = Callable[[pd.DataFrame], Any]

_SAMPLE_ROW_COUNT = 512
_SYNTHETIC_ROW_COUNT = 48
_MAX_SEPARATE_COLUMNS = 6  # wider frames are probed by column type, which bounds the number of calls
_OUTLIER_RANGES = 10
_OUTLIER_DTYPES = ("float64", "int64", "Float64", "Int64")


@contextmanager
def isolate_side_effects() -> Iterator[None]:
    """Suppress warnings, and restore tidymod's, NumPy's and Python's global random states on exit."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        with (
            using_seed(0),
            np.errstate(all="ignore"),
            suppress_warnings(Warning),
            redirect_warnings(lambda message: None),
        ):
            yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)


def try_function(function: BatchFunction, frame: pd.DataFrame) -> np.ndarray | None:
    """Return the result as a matrix with a row for each row of `frame`, or None if `function` raises."""
    try:
        matrix = _to_matrix(function(frame.copy(deep=False)))
    except Exception:
        return None
    return matrix if len(matrix) == len(frame) else None


def _to_matrix(result: Any) -> np.ndarray:
    if isinstance(result, pd.Series | pd.DataFrame):
        dtypes = [result.dtype] if isinstance(result, pd.Series) else result.dtypes
        if not all(isinstance(dtype, np.dtype) for dtype in dtypes):
            is_numeric = all(dtype.kind in "biuf" for dtype in dtypes)
            result = result.to_numpy(dtype=float, na_value=np.nan) if is_numeric else result.astype(object)
    matrix = np.asarray(result.toarray() if hasattr(result, "toarray") else result)
    return matrix.reshape(len(matrix), -1)


def are_results_equal(expected: np.ndarray, actual: np.ndarray, scale: float | None = None) -> bool:
    """Compare two results up to rounding error, which is relative to `scale`, the range of the values."""
    if expected.shape != actual.shape:
        return False
    missing = pd.isna(expected)
    if (missing != pd.isna(actual)).any():
        return False
    expected, actual = expected[~missing], actual[~missing]
    if expected.dtype.kind in "biuf" and actual.dtype.kind in "biuf":
        relative_tolerance = 1e-5 if expected.dtype == np.float32 else 1e-12
        absolute_tolerance = 1e-6 * (_get_range(expected) if scale is None else scale)
        return bool(
            np.allclose(expected.astype(float), actual.astype(float), relative_tolerance, absolute_tolerance)
        )
    return all(map(_are_cells_equal, expected, actual, strict=True))


def _are_cells_equal(expected: Any, actual: Any) -> bool:
    if isinstance(expected, float) and isinstance(actual, float):
        return bool(np.isclose(expected, actual, rtol=1e-9, atol=1e-12))
    if pd.api.types.is_scalar(expected) and pd.api.types.is_scalar(actual):
        return bool(expected == actual)
    return type(expected) is type(actual) and (
        type(expected).__eq__ is object.__eq__ or repr(expected) == repr(actual)
    )


def _get_range(values: np.ndarray) -> float:
    finite = values[np.isfinite(values)].astype(float) if values.dtype.kind in "iuf" else np.empty(0)
    return float(np.ptp(finite)) if finite.size else 0.0


def _get_spaced_indices(row_count: int, sample_size: int) -> np.ndarray:
    return np.linspace(0, row_count - 1, min(row_count, sample_size)).astype(np.intp)


def _take_rows(frame: pd.DataFrame, indices: Any) -> pd.DataFrame:
    return frame.take(indices).reset_index(drop=True)


def _get_extreme_indices(frame: pd.DataFrame) -> list[int]:
    """Return the rows of the minimum, maximum and first missing value in each of the leading columns."""
    indices = []
    for _name, column in frame.iloc[:, :_MAX_SEPARATE_COLUMNS].items():
        missing = column.isna().to_numpy()
        if missing.any():
            indices.append(int(missing.argmax()))
        if column.dtype.kind in "iufMm" and not missing.all():
            indices += [int(column.argmin()), int(column.argmax())]
    return indices


def _get_column_groups(frame: pd.DataFrame) -> list[list[int]]:
    if frame.shape[1] <= _MAX_SEPARATE_COLUMNS:
        return [[index] for index in range(frame.shape[1])]
    is_numeric = np.array([dtype.kind in "iuf" for dtype in frame.dtypes])
    return [np.flatnonzero(mask).tolist() for mask in (is_numeric, ~is_numeric) if mask.any()]


def make_synthetic_batches(frame: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, int]]:
    """Yield small batches with missing values or outliers, each with the index of its altered row.

    They expose functions such as `x.fillna(x.median())`, which change nothing in clean training data.
    """
    indices = _get_spaced_indices(len(frame), _SYNTHETIC_ROW_COUNT)
    middle = len(indices) // 2
    base = _take_rows(frame, np.insert(indices, middle, indices[middle]))
    is_unaltered = np.arange(len(base)) != middle
    for group in _get_column_groups(frame):
        batch = base.copy(deep=False)
        for index in group:
            batch.isetitem(index, base.iloc[:, index].where(is_unaltered))
        yield batch, middle
    numeric_indices = [index for index, dtype in enumerate(base.dtypes) if dtype.name in _OUTLIER_DTYPES]
    for sign in (1, -1) if numeric_indices else ():
        batch = base.copy(deep=False)
        for index in numeric_indices:
            column = base.iloc[:, index]
            values = column.to_numpy(dtype=float, na_value=np.nan, copy=True)
            distance = _OUTLIER_RANGES * (_get_range(values) + 1)
            if np.isfinite(values[middle]) and abs(values[middle]) + distance < 2**53:
                outlier = round(values[middle] + sign * distance)
                batch.isetitem(index, column.where(is_unaltered, outlier))
        yield batch, middle


def _differs_on_subset(
    function: BatchFunction, frame: pd.DataFrame, expected: np.ndarray, indices: Any
) -> bool | None:
    """Return whether the rows at `indices` get other results without the rest, or None if they raise."""
    actual = try_function(function, _take_rows(frame, indices))
    return None if actual is None else not are_results_equal(expected[indices], actual, _get_range(expected))


def _sort_rows(result: np.ndarray) -> np.ndarray:
    """Return the row indices in the order of the result's first column."""
    keys = result[:, 0]
    return np.argsort(keys if keys.dtype.kind in "biuf" else [str(key) for key in keys], kind="stable")


def _differs_between_batches(
    function: BatchFunction, frame: pd.DataFrame, expected: np.ndarray, extreme_indices: list[int]
) -> bool:
    order = _sort_rows(expected)
    single_rows = dict.fromkeys([int(order[0]), int(order[-1]), len(frame) - 1, *extreme_indices])
    differences = [_differs_on_subset(function, frame, expected, [index]) for index in single_rows]
    # An error on some rows may be caused by their values; an error on every row, by the batch size.
    if any(differences) or all(differs is None for differs in differences):
        return True
    # The halves differ from the frame in distribution and order, and each has a duplicated row.
    halves = (np.append(half[::-1], half[0]) for half in np.array_split(order, min(2, len(order))))
    if any(_differs_on_subset(function, frame, expected, half) for half in halves):
        return True
    for batch, index in make_synthetic_batches(frame):
        result = try_function(function, batch)
        if result is None:
            continue
        differs = _differs_on_subset(function, batch, result, [index])
        if differs is None:  # as for `x.fillna(x.mode()[0])`, which needs a row that is not missing
            others = _sort_rows(result)
            pairs = ([index, other] for other in others[others != index][[0, -1]])
            differs = any(_differs_on_subset(function, batch, result, pair) for pair in pairs)
        if differs:
            return True
    return False


def is_random(function: BatchFunction, frame: pd.DataFrame) -> bool:
    """Return whether two calls with the same rows give different results."""
    first, second = try_function(function, frame), try_function(function, frame)
    return first is not None and second is not None and not are_results_equal(first, second)


def _differs_with_equal_draws(function: BatchFunction, frame: pd.DataFrame) -> bool:
    """For a random function, replace half of the rows and compare the others under the same draws."""
    kept_count = (len(frame) + 1) // 2
    indices = np.arange(len(frame))
    results = []
    for batch in (frame, frame, _take_rows(frame, np.where(indices < kept_count, indices, 0))):
        with isolate_side_effects():
            results.append(try_function(function, batch))
    first, repeated, altered = results
    if first is None or repeated is None or altered is None or not are_results_equal(first, repeated):
        return False  # its generator is not a global one, so the draws cannot be repeated
    return not are_results_equal(first[:kept_count], altered[:kept_count])


def sample_rows(frame: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return evenly spaced and extreme rows of `frame`, and their indices."""
    indices = _get_spaced_indices(len(frame), _SAMPLE_ROW_COUNT)
    if len(indices) < len(frame):
        indices = np.union1d(indices, np.array(_get_extreme_indices(frame), dtype=np.intp))
    return _take_rows(frame, indices), indices


def depends_on_batch(function: BatchFunction, frame: pd.DataFrame, result: Any = None) -> bool:
    """Test whether `function` gives a row a result that depends on the other rows.

    The function runs on single rows, on subsets, and on rows with synthetic missing values and outliers.
    The test is deterministic, and its number of calls and their sizes are bounded. It cannot find a
    dependence that none of those batches triggers.

    Parameters
    ----------
    function
        Maps a DataFrame to a Series, DataFrame, array or sparse matrix with the same number of rows.
    frame
        The training rows.
    result
        `function(frame)`, if it has been computed.

    Returns
    -------
    bool
        True if a row's result changed with its batch, or if `function` fails on every single row.
    """
    if not len(frame):
        return False
    with isolate_side_effects():
        sample, indices = sample_rows(frame)
        if result is None:
            expected = try_function(function, sample)
        elif isinstance(result, pd.Series | pd.DataFrame):
            expected = _to_matrix(result.take(indices))
        else:
            rows = result.tocsr() if hasattr(result, "tocsr") else np.asarray(result)
            expected = _to_matrix(rows[indices])
        if expected is None or not expected.size:
            return expected is None
        if not _differs_between_batches(function, sample, expected, _get_extreme_indices(sample)):
            return False
        return not is_random(function, sample) or _differs_with_equal_draws(function, sample)
