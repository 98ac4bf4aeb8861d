"""The input arrays of a metric, and the missing-value handling that all metrics share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from tidymod.core.errors import DataError
from tidymod.data.factor_levels import format_level
from tidymod.data.sorting import argsort_codes

MAX_TABLE_LEVELS = 5000


@dataclass(slots=True, eq=False)
class MetricInputs:
    """Row-aligned truth and estimate arrays.

    Classes are indices into `levels`, -1 where missing; numbers have no `levels`. Probabilities are a matrix
    in level order or, with two levels, may be the event's column alone. `groups` holds a group-wise metric's
    `by` column. `ambiguous_event` marks a default event that the user may not expect, and
    `importance_weighted` marks weights that were made by `importance_weights()`.
    """

    truth: np.ndarray
    estimate: np.ndarray
    weights: np.ndarray | None = None
    levels: Sequence[Any] = ()
    event: int = 0
    groups: Any = None
    ambiguous_event: bool = False
    importance_weighted: bool = False
    _table: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> MetricInputs:
        return MetricInputs(
            self.truth[rows],
            self.estimate[rows],
            None if self.weights is None else self.weights[rows],
            self.levels,
            self.event,
            None if self.groups is None else self.groups[rows],
            self.ambiguous_event,
            self.importance_weighted,
        )

    def with_event(self, event: int) -> MetricInputs:
        if event == self.event:
            return self
        is_probability = self.estimate.ndim == 1 and self.estimate.dtype.kind == "f"
        return replace(self, estimate=1 - self.estimate if is_probability else self.estimate, event=event)

    def drop_zero_weights(self) -> MetricInputs:
        """Return the rows with a nonzero weight, or `self` if there are no others."""
        if self.weights is None or self.weights.all():
            return self
        return self.take(np.flatnonzero(self.weights))

    def get_frequencies(self) -> np.ndarray | None:
        """Return the weights if they count rows: integers that are not marked as importance weights."""
        weights = self.weights
        if weights is None or self.importance_weighted or (np.floor(weights) < weights).any():
            return None
        return weights

    def drop_missing(self) -> MetricInputs:
        """Return the rows without a missing value, or `self` if there are no others."""
        is_incomplete = None
        for values in (self.truth, self.estimate, self.weights):
            if values is not None and values.size and (is_missing := find_missing_rows(values)) is not None:
                is_incomplete = is_missing if is_incomplete is None else is_incomplete | is_missing
        return self if is_incomplete is None else self.take(np.flatnonzero(~is_incomplete))

    def compute_sum(self, values: np.ndarray) -> float:
        return values.sum() if self.weights is None else values.dot(self.weights)

    def compute_mean(self, values: np.ndarray) -> float:
        if self.weights is None:
            return np.add.reduce(values) / len(values)
        return values.dot(self.weights) / self.weights.sum()

    def compute_mean_product(self, left: np.ndarray, right: np.ndarray) -> float:
        return left.dot(right) / len(left) if self.weights is None else self.compute_mean(left * right)

    def compute_class_sizes(self) -> np.ndarray:
        return np.bincount(self.truth, self.weights, len(self.levels))

    def get_confusion_counts(self) -> np.ndarray:
        """Return the confusion matrix, with predictions in rows and the truth in columns."""
        if self._table is None:
            level_count = len(self.levels)
            if level_count > MAX_TABLE_LEVELS:
                raise DataError(
                    f"{level_count:,} classes exceed the confusion matrix limit of {MAX_TABLE_LEVELS:,}. "
                    "Check that `truth` and `estimate` are not identifiers, or numbers stored as text."
                )
            cells = np.multiply(self.estimate, level_count, dtype=np.intp)
            cells += self.truth
            self._table = (
                np.bincount(cells, self.weights, level_count * level_count)
                .reshape(level_count, level_count)
                .astype(float)
            )
        return self._table

    def get_probability(self, level: int) -> np.ndarray:
        if self.estimate.ndim == 2:
            return self.estimate[:, level]
        return self.estimate if level == self.event else 1 - self.estimate

    def get_scored_levels(self) -> Sequence[int]:
        """Return the index of the event if there are two levels, and otherwise that of every level."""
        return [self.event] if len(self.levels) == 2 else range(len(self.levels))

    def get_level_name(self, level: int) -> str:
        return format_level(self.levels[level])


def sort_rows_by_group(codes: np.ndarray) -> tuple[np.ndarray, list[slice]]:
    """Return a row order that sorts `codes`, and each code's slice of it. Code -1 is excluded."""
    ends = np.bincount(codes + 1, minlength=1).cumsum().tolist()
    slices = [slice(start, end) for start, end in pairwise(ends) if end > start]
    return argsort_codes(codes + 1, len(ends)), slices


def average_defined_values(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the weighted mean of the `values` that are not NaN and have a nonzero weight."""
    used = (weights != 0) & (values == values)
    return values[used].dot(weights[used]) / weights[used].sum()


def find_missing_rows(values: np.ndarray) -> np.ndarray | None:
    """Return the mask of rows with NaN or a negative class code, or None if there are none."""
    if values.dtype.kind != "f":
        return values < 0 if values.min() < 0 else None
    flat = values.ravel("K")
    # The sum of squares detects NaN in one pass, without an allocation.
    if flat.dot(flat) >= 0:
        return None
    return np.isnan(values).reshape(len(values), -1).any(axis=1)
