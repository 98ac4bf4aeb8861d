"""Weighted nearest neighbours (Hechenbichler and Schliep 2004), as R's kknn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, RegressorMixin

from tidymod.core.validation import check_choice, check_integer
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    validate_prediction_input,
    validate_regression_data,
)
from tidymod.solvers.neighbor_search import NeighborIndex

_DISTANCE_EPSILON = 1e-6  # kknn keeps relative distances this far from 0 and 1

# Weights from distances that are relative to the next neighbour's.
_KERNELS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "rectangular": np.ones_like,
    "triangular": lambda d: 1 - d,
    "epanechnikov": lambda d: 0.75 * (1 - d * d),
    "biweight": lambda d: 15 / 16 * (1 - d * d) ** 2,
    "triweight": lambda d: 35 / 32 * (1 - d * d) ** 3,
    "cos": lambda d: np.cos(d * np.pi / 2),
    "inv": np.reciprocal,
    "gaussian": lambda d: np.exp(-0.5 * (d * NormalDist().inv_cdf(0.5 / (d.shape[1] + 1))) ** 2),
}


def _compute_optimal_weights(k: int, dimension: int) -> np.ndarray:
    """Samworth's (2012) weights, which depend on rank alone."""
    steps = np.diff(np.arange(k + 1.0) ** (1 + 2 / dimension))
    return (1 + dimension / 2 - dimension / (2 * k ** (2 / dimension)) * steps) / k


@dataclass(eq=False, repr=False)
class NeighborsBase(BaseEstimator):
    """The arguments are kknn's. `variables` numbers the variable that each column comes from.

    The columns of one variable, such as a factor's indicators, share a scale and together count as one.
    """

    ks: int = 5
    kernel: str = "optimal"
    distance: float = 2.0
    scale: bool = True
    variables: ArrayLike | None = None

    def _build_index(self, x: np.ndarray, outcomes: np.ndarray) -> Self:
        check_choice("kernel", self.kernel, [*_KERNELS, "rank", "optimal"])
        variables = np.arange(x.shape[1]) if self.variables is None else np.asarray(self.variables)
        widths = np.bincount(variables)
        self.divisors_ = widths[variables] ** (1 / self.distance)
        self.dimension_ = int(np.count_nonzero(widths))
        if self.scale and len(x) > 1:
            variances = np.where(np.ptp(x, axis=0) > 0, x.var(axis=0, ddof=1), 0)
            pooled = np.bincount(variables, variances)[variables] / widths[variables]
            self.divisors_ *= np.sqrt(np.where(pooled > 0, pooled, 1))
        self.index_ = NeighborIndex.from_rows(np.divide(x, self.divisors_, order="C"))
        self.outcomes_ = outcomes
        return self

    def _collect_votes(self, X: Any, ks: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return the neighbours' outcomes and weights for each k in `ks`, from one search."""
        x = validate_prediction_input(self, X)
        ks = [min(check_integer("neighbors", k, 1), max(1, self.index_.size - 1)) for k in ks]
        distances, rows = self.index_.find_nearest(x / self.divisors_, max(ks) + 1, self.distance)
        outcomes = self.outcomes_[rows]
        return [(outcomes[:, :k], self._compute_weights(distances, k)) for k in ks]

    def _compute_weights(self, distances: np.ndarray, k: int) -> np.ndarray:
        if self.kernel == "optimal":
            return np.broadcast_to(_compute_optimal_weights(k, self.dimension_), (len(distances), k))
        if self.kernel == "rank":
            return k + 1 - rankdata(distances[:, :k], axis=1)
        relative = distances[:, :k] / np.maximum(distances[:, k, None], _DISTANCE_EPSILON)
        return _KERNELS[self.kernel](np.clip(relative, _DISTANCE_EPSILON, 1 - _DISTANCE_EPSILON))


class NeighborsRegressor(RegressorMixin, NeighborsBase):
    """The weighted mean of the nearest rows' outcomes."""

    def fit(self, X: Any, y: Any) -> Self:
        x, y = validate_regression_data(self, X, y)
        return self._build_index(x, y)

    def predict_submodels(self, X: Any, ks: Sequence[int]) -> list[np.ndarray]:
        """Predictions for several numbers of neighbours."""
        return [
            np.einsum("ij,ij->i", y, weights) / weights.sum(axis=1)
            for y, weights in self._collect_votes(X, ks)
        ]

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_submodels(X, [self.ks])[0]


class NeighborsClassifier(ProbabilisticClassifier, NeighborsBase):
    """Predicts each class's fraction of the nearest rows' weights."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._build_index(*self._validate_training_data(X, y))

    def predict_proba_submodels(self, X: Any, ks: Sequence[int]) -> list[np.ndarray]:
        """Probabilities for several numbers of neighbours."""
        return [
            self._compute_class_fractions(codes, weights) for codes, weights in self._collect_votes(X, ks)
        ]

    def _compute_class_fractions(self, codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
        row_count, class_count = len(codes), len(self.classes_)
        cells = codes + class_count * np.arange(row_count)[:, None]
        totals = np.bincount(cells.ravel(), weights.ravel(), row_count * class_count).reshape(
            row_count, class_count
        )
        return totals / totals.sum(axis=1, keepdims=True)

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.predict_proba_submodels(X, [self.ks])[0]
