"""Gaussian discriminant analysis: linear and quadratic as in R's MASS, and regularized as in klaR.

scikit-learn's divide by n where R divides by the degrees of freedom, and it has no regularized form.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from tidymod.rng.stream import sample_int
from tidymod.solvers.classifier import (
    DegenerateClassError,
    ProbabilisticClassifier,
    compute_class_priors,
    use_random_state,
    validate_prediction_input,
)
from tidymod.solvers.families import softmax


def _compute_class_moments(
    x: np.ndarray, codes: np.ndarray, class_count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each class's row count, mean and scatter matrix."""
    means, scatters = np.zeros((class_count, x.shape[1])), np.zeros((class_count, x.shape[1], x.shape[1]))
    counts = np.bincount(codes, minlength=class_count)
    for code in np.flatnonzero(counts):
        rows = x[codes == code]
        first_row = rows[0].copy()
        rows -= first_row  # so that a constant column has exactly zero variance
        offset = np.ones(len(rows)) @ rows / len(rows)
        rows -= offset
        means[code], scatters[code] = first_row + offset, rows.T @ rows
    return counts, means, scatters


def _compute_whitening(covariance: np.ndarray, min_variance: float) -> tuple[np.ndarray, float]:
    """Return the whitening matrix and log determinant over eigenvalues above `min_variance`."""
    deviations = np.sqrt(np.diag(covariance))
    deviations = np.where(deviations > 0, deviations, 1)
    variances, directions = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    kept = variances > min_variance
    whitening = directions[:, kept] / np.sqrt(variances[kept]) / deviations[:, None]
    return whitening, np.log(variances[kept]).sum() + 2 * np.log(deviations).sum()


class LinearDiscriminant(ProbabilisticClassifier):
    """One covariance for all classes. Directions with a standard deviation below `tol` are left out."""

    def __init__(self, prior: Sequence[float] | None = None, tol: float = 1e-4) -> None:
        self.prior, self.tol = prior, tol

    def fit(self, X: Any, y: Any) -> Self:
        x, codes = self._validate_training_data(X, y)
        counts, self.means_, scatters = _compute_class_moments(x, codes, len(self.classes_))
        self.priors_ = compute_class_priors(self.prior, counts)
        pooled = scatters.sum(axis=0) / max(1, len(x) - len(counts))
        if len(constant := np.flatnonzero(np.diag(pooled) == 0)):
            raise DegenerateClassError(
                "Some predictors are constant within every class.", columns=constant.tolist()
            )
        whitening, _ = _compute_whitening(pooled, self.tol**2)
        self.rank_, self.centre_ = whitening.shape[1], self.priors_ @ self.means_
        between = np.sqrt(len(x) * self.priors_ / (len(counts) - 1))[:, None] * (self.means_ - self.centre_)
        _, ratios, directions = np.linalg.svd(between @ whitening, full_matrices=False)
        kept = ratios > self.tol * ratios[0]
        self.scalings_, self.singular_values_ = whitening @ directions[kept].T, ratios[kept]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        x = validate_prediction_input(self, X) - self.centre_
        centres = (self.means_ - self.centre_) @ self.scalings_
        return softmax(
            x @ (self.scalings_ @ centres.T) - np.square(centres).sum(axis=1) / 2 + np.log(self.priors_)
        )


class QuadraticDiscriminant(ProbabilisticClassifier):
    """A covariance for each class."""

    def __init__(self, prior: Sequence[float] | None = None) -> None:
        self.prior = prior

    def fit(self, X: Any, y: Any) -> Self:
        x, codes = self._validate_training_data(X, y)
        return self._fit_moments(_compute_class_moments(x, codes, len(self.classes_)), 0, 0)

    def _fit_moments(
        self, moments: tuple[np.ndarray, ...], frac_common_cov: float, frac_identity: float
    ) -> Self:
        counts, self.means_, scatters = moments
        self.priors_ = compute_class_priors(self.prior, np.maximum(counts, 1e-300))
        column_count = scatters.shape[1]
        pooled = scatters.sum(axis=0) / max(1, counts.sum() - len(counts))
        self.whitenings_, self.log_determinants_ = np.empty_like(scatters), np.empty(len(counts))
        for code, (count, scatter) in enumerate(zip(counts, scatters, strict=True)):
            covariance = (1 - frac_common_cov) * scatter / max(1, count - 1) + frac_common_cov * pooled
            covariance = (1 - frac_identity) * covariance + frac_identity * np.trace(
                covariance
            ) / column_count * np.eye(column_count)
            whitening, self.log_determinants_[code] = _compute_whitening(covariance, 1e-14)
            if whitening.shape[1] < column_count:
                constant = np.flatnonzero(np.diag(covariance) == 0).tolist()
                raise DegenerateClassError("The predictors are collinear within a class.", code, constant)
            self.whitenings_[code] = whitening
        return self

    def _compute_scores(self, x: np.ndarray) -> np.ndarray:
        distances = np.empty((len(self.means_), len(x)))
        for start in range(0, len(x), 4096):  # blocks stay in the processor's cache
            for code, (mean, whitening) in enumerate(zip(self.means_, self.whitenings_, strict=True)):
                whitened = (x[start : start + 4096] - mean) @ whitening
                distances[code, start : start + 4096] = np.einsum("ij,ij->i", whitened, whitened)
        return np.log(self.priors_) - (distances.T + self.log_determinants_) / 2

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._compute_scores(validate_prediction_input(self, X)))


class RegularizedDiscriminant(QuadraticDiscriminant):
    """Class covariances shrunk towards the pooled one, then towards a sphere (Friedman 1989).

    A fraction left as None is chosen from a grid by the error rate over `fold` folds.
    """

    def __init__(
        self,
        frac_common_cov: float | None = None,
        frac_identity: float | None = None,
        prior: Sequence[float] | None = None,
        fold: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.frac_common_cov, self.frac_identity, self.prior = frac_common_cov, frac_identity, prior
        self.fold, self.random_state = fold, random_state

    def fit(self, X: Any, y: Any) -> Self:
        x, codes = self._validate_training_data(X, y)
        grid = [
            (common, identity)
            for common in (
                (1, 0.75, 0.5, 0.25, 0) if self.frac_common_cov is None else [self.frac_common_cov]
            )
            for identity in (
                (0, 0.01, 0.1, 0.25, 0.5, 1) if self.frac_identity is None else [self.frac_identity]
            )
        ]
        self.fractions_ = grid[np.argmin(self._count_cv_errors(x, codes, grid)) if len(grid) > 1 else 0]
        return self._fit_moments(_compute_class_moments(x, codes, len(self.classes_)), *self.fractions_)

    def _count_cv_errors(
        self, x: np.ndarray, codes: np.ndarray, grid: list[tuple[float, float]]
    ) -> np.ndarray:
        with use_random_state(self.random_state):
            shuffled = sample_int(len(x))
        stratified_order, errors = shuffled[np.argsort(codes[shuffled], kind="stable")], np.zeros(len(grid))
        for fold in range(min(self.fold, len(x))):
            holdout = stratified_order[fold :: self.fold]
            moments = _compute_class_moments(
                np.delete(x, holdout, axis=0), np.delete(codes, holdout), len(self.classes_)
            )
            for index, fractions in enumerate(grid):
                try:
                    scores = self._fit_moments(moments, *fractions)._compute_scores(x[holdout])
                    errors[index] += np.count_nonzero(scores.argmax(axis=1) != codes[holdout])
                except DegenerateClassError:
                    errors[index] = np.inf
        return errors
