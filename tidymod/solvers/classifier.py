"""Input validation for the estimators, and the base class of the probabilistic classifiers."""

from contextlib import AbstractContextManager, nullcontext
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from tidymod.core.errors import ArgumentError, DataError
from tidymod.rng.stream import using_seed


class DegenerateClassError(DataError):
    """A class has too few rows or too little variance. `group` and `columns` are indices."""

    def __init__(self, message: str, group: int | None = None, columns: Any = ()) -> None:
        super().__init__(message)
        self.group, self.columns = group, columns


def use_random_state(random_state: int | None) -> AbstractContextManager[None]:
    """Return a context that uses `random_state` as the seed, or the global stream if it is None."""
    return nullcontext() if random_state is None else using_seed(random_state)


def _is_finite_matrix(X: Any) -> bool:
    """Return whether `X` can skip scikit-learn's validation, which costs more than a small fit."""
    is_float_matrix = type(X) is np.ndarray and X.dtype == np.float64 and X.ndim == 2 and X.size > 0
    return is_float_matrix and bool(np.isfinite(X.sum()))


def _validate_training_input(estimator: Any, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return `X` as a float array and `y` as an array, and record the training features in `estimator`."""
    is_numeric_vector = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "iuf"
    if is_numeric_vector and _is_finite_matrix(X) and len(y) == len(X) and np.isfinite(y).all():
        estimator.n_features_in_ = X.shape[1]
        vars(estimator).pop("feature_names_in_", None)
        return X, y
    return validate_data(estimator, X, y, dtype=np.float64, **options)


def validate_regression_data(estimator: Any, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return `X` and `y` as float arrays."""
    x, y = _validate_training_input(estimator, X, y, y_numeric=True, **options)
    return x, y.astype(float)


def validate_class_data(
    estimator: Any, X: Any, y: Any, **options: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `X` as a float array, the sorted classes, and each row's index among them."""
    x, y = _validate_training_input(estimator, X, y, **options)
    if y.dtype.kind not in "iub":
        check_classification_targets(y)
    return x, *np.unique(y, return_inverse=True)


def validate_prediction_input(estimator: Any, X: Any, **options: Any) -> np.ndarray:
    """Return `X`, validated against the training features of `estimator`."""
    if _is_finite_matrix(X) and X.shape[1] == getattr(estimator, "n_features_in_", None):
        return X
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=np.float64, reset=False, **options)


def validate_sample_weight(sample_weight: Any, x: np.ndarray, non_negative: bool = False) -> np.ndarray:
    """Return one weight per row of `x`, from an array, a scalar or None (all ones)."""
    if sample_weight is None:
        return np.ones(len(x))
    if isinstance(sample_weight, Number):
        sample_weight = np.full(len(x), sample_weight)
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=[np.float64, np.float32], order="C", input_name="sample_weight"
    )
    if weights.shape != (len(x),):
        raise ValueError(f"`sample_weight` must have shape ({len(x)},), not {weights.shape}.")
    if not weights.any():
        raise ValueError("`sample_weight` must contain at least one non-zero number.")
    if non_negative and weights.min() < 0:
        raise ValueError("`sample_weight` must not contain negative values.")
    return weights


def compute_class_priors(prior: Any, counts: np.ndarray) -> np.ndarray:
    """Return the validated `prior`, or the class proportions if it is None."""
    if prior is None:
        return counts / counts.sum()
    priors = np.asarray(prior, dtype=float)
    if priors.shape != counts.shape or not (np.all(priors > 0) and abs(priors.sum() - 1) < 1e-5):
        raise ArgumentError(
            f"`prior` must be {len(counts)} positive numbers that sum to 1, one for each class in the "
            f"training rows, not {priors.tolist()}."
        )
    return priors / priors.sum()


class ProbabilisticClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the most probable class. A subclass supplies `fit` and `predict_proba`."""

    def _validate_training_data(self, X: Any, y: Any, **options: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the validated `X` and each row's index in `classes_`."""
        x, self.classes_, codes = validate_class_data(self, X, y, **options)
        if len(self.classes_) < 2:
            raise DataError("The outcome has only one class in the training rows; at least two are needed.")
        return x, codes

    def predict(self, X: Any) -> np.ndarray:
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]
