"""Base classes of the tree estimators: input validation, and regression or classification output."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy import ndarray
from sklearn.base import BaseEstimator, RegressorMixin, is_classifier
from sklearn.utils.validation import check_is_fitted, validate_data

from tidymod.core.threads import choose_thread_count, map_in_threads, split_range
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    validate_class_data,
    validate_regression_data,
    validate_sample_weight,
)

_PREDICTION_COST = 30  # the approximate operation count of one row in one tree, for `choose_thread_count`


def estimate_growth_cost(tree_count: int, row_count: int, column_count: int) -> float:
    """Return the approximate operation count of deep trees that try `column_count` columns in each node."""
    return 5 * tree_count * column_count * row_count * math.log2(row_count + 1)


def average_estimates[T](
    sum_estimates: Callable[[T, ndarray], ndarray], batches: Sequence[T], x: ndarray, tree_count: int,
    max_thread_count: int | None = None,
) -> ndarray:  # fmt: skip
    """Return the mean estimate of the trees in `batches`. Each thread takes a block of the rows."""

    def sum_batches(rows: slice) -> ndarray:
        block = x[rows]
        return sum((sum_estimates(batch, block) for batch in batches), np.zeros((len(block), 1)))

    thread_count = choose_thread_count(_PREDICTION_COST * len(x) * tree_count, max_thread_count)
    totals = map_in_threads(sum_batches, split_range(len(x), thread_count), thread_count)
    return np.concatenate(list(totals)) / tree_count


class TreeEstimator(BaseEstimator):
    """Columns may hold NaN. A column whose `n_levels` is above 0 holds the codes of an unordered factor."""

    n_levels: Any

    def _fit_trees(self, x: ndarray, y: ndarray, weights: ndarray | None) -> None:
        raise NotImplementedError

    def _compute_estimates(self, x: ndarray) -> ndarray:
        """Return one column of means, or one column of probabilities per class."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit_trees(*self.validate_training_data(X, y, sample_weight))
        return self

    def validate_training_data(
        self, X: Any, y: Any, sample_weight: Any
    ) -> tuple[ndarray, ndarray, ndarray | None]:
        """Return the arrays that the kernels read, and record the classes and the columns."""
        if is_classifier(self):
            x, self.classes_, y = validate_class_data(self, X, y, ensure_all_finite="allow-nan")
        else:
            x, y = validate_regression_data(self, X, y, ensure_all_finite="allow-nan")
        if sample_weight is not None:
            sample_weight = np.array(validate_sample_weight(sample_weight, x, non_negative=True))
        level_counts = np.zeros(x.shape[1]) if self.n_levels is None else self.n_levels
        self.n_levels_ = np.array(level_counts, dtype=np.int64).reshape(x.shape[1])
        return self._mask_unknown_levels(x), y.astype(np.float64), sample_weight

    def _mask_unknown_levels(self, x: ndarray) -> ndarray:
        """Return a copy of `x` with out-of-range level codes set to NaN. The kernels check no bounds."""
        x = np.array(x, order="C")
        if self.n_levels_.any():
            x[(self.n_levels_ > 0) & ((x < 0) | (x >= self.n_levels_))] = np.nan
        return x

    def _validate_prediction_input(self, X: Any) -> ndarray:
        if not self._is_valid_array(X):  # scikit-learn's checks take longer than a small prediction
            check_is_fitted(self)
            X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        return self._mask_unknown_levels(X)

    def _is_valid_array(self, x: Any) -> bool:
        return (
            type(x) is ndarray
            and x.dtype == np.float64
            and x.shape[1:] == (getattr(self, "n_features_in_", None),)
            and len(x) > 0
            and not hasattr(self, "feature_names_in_")
            and not np.isinf(x).any()
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class TreeRegressor(RegressorMixin, TreeEstimator):
    def predict(self, X: Any) -> ndarray:
        return self._compute_estimates(self._validate_prediction_input(X))[:, 0]


class TreeClassifier(ProbabilisticClassifier, TreeEstimator):
    def predict_proba(self, X: Any) -> ndarray:
        return self._compute_estimates(self._validate_prediction_input(X))
