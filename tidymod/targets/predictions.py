"""The containers that hold predictions: an array, an `Interval`, `Clusters` or a dict of columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.data.pandas_interop import make_object_array


class Interval(NamedTuple):
    """The result of an interval prediction. For classification, each bound has one column per class."""

    lower: np.ndarray
    upper: np.ndarray
    std_error: np.ndarray | None = None


class Clusters(NamedTuple):
    """The result of a cluster prediction, with the quantities that cluster metrics summarize."""

    codes: np.ndarray
    within_squares: np.ndarray  # the squared distance to the nearest centroid
    total_squares: np.ndarray  # the squared distance to the mean of the training rows
    coordinates: np.ndarray  # the design matrix
    cluster_count: int

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.codes, self.within_squares, self.total_squares, self.coordinates


def to_two_class_probabilities(second: np.ndarray) -> np.ndarray:
    """Return a column for each class, given the probabilities of the second."""
    return np.column_stack([1 - second, second])


def to_two_class_interval(lower: np.ndarray, upper: np.ndarray, standard_errors: Any) -> Interval:
    """Return the bounds for both classes, given those of the second."""
    return Interval(np.column_stack([1 - upper, lower]), np.column_stack([1 - lower, upper]), standard_errors)


def map_prediction_arrays(function: Callable[..., np.ndarray], *predictions: Any) -> Any:
    """Call `function` with the corresponding arrays of `predictions`, and return the same container type."""
    first = predictions[0]
    if isinstance(first, Interval):
        parts = zip(*predictions, strict=True)
        return Interval._make(None if arrays[0] is None else function(*arrays) for arrays in parts)
    if isinstance(first, Clusters):
        fields = zip(*(part.arrays for part in predictions), strict=True)
        cluster_count = max(part.cluster_count for part in predictions)
        return Clusters._make([*(function(*arrays) for arrays in fields), cluster_count])
    if isinstance(first, dict):
        return {name: function(*(columns[name] for columns in predictions)) for name in first}
    return function(*predictions)


def take_predictions(predictions: Any, row_indices: np.ndarray | slice) -> Any:
    return map_prediction_arrays(lambda array: array[row_indices], predictions)


def concat_predictions(parts: list[Any]) -> Any:
    return map_prediction_arrays(lambda *arrays: np.concatenate(arrays), *parts)


def to_metric_array(predictions: Any) -> np.ndarray:
    """Return `predictions` as one array. The parts of an `Interval` or a dict become its columns."""
    if isinstance(predictions, np.ndarray):
        return predictions
    if isinstance(predictions, Clusters):
        return np.column_stack(predictions.arrays)
    parts = predictions.values() if isinstance(predictions, dict) else predictions
    return np.column_stack([part for part in parts if part is not None])


def scatter_predictions(predictions: Any, row_indices: np.ndarray, row_count: int) -> Any:
    """Return `row_count` predictions, which are missing except at `row_indices`."""

    def scatter_array(array: np.ndarray) -> np.ndarray:
        fill_value = {"i": -1, "O": None}.get(array.dtype.kind, np.nan)
        result = np.full((row_count, *array.shape[1:]), fill_value, dtype=array.dtype)
        result[row_indices] = array[: len(row_indices)]
        return result

    return map_prediction_arrays(scatter_array, predictions)


def split_into_nested_frames(long_frame: pd.DataFrame, rows_per_frame: int) -> np.ndarray:
    """Split `long_frame` into an object array of frames with `rows_per_frame` consecutive rows each."""
    long_frame = long_frame.set_axis(np.tile(np.arange(rows_per_frame), len(long_frame) // rows_per_frame))
    starts = range(0, len(long_frame), rows_per_frame)
    return make_object_array([long_frame.iloc[start : start + rows_per_frame] for start in starts])
