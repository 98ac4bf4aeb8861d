"""Variance and covariance parameters on unconstrained scales, and their priors."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tidymod.solvers.posterior.priors import Decov, Prior
from tidymod.solvers.sparse import Sparse, build_effect_matrix

# From the gradient in a covariance's factor to the gradient in its parameters.
Pullback = Callable[[np.ndarray], np.ndarray]


class RandomEffectTerm(NamedTuple):
    """One random-effects term, `(x | g)`."""

    name: str
    codes: np.ndarray  # each row's level
    level_count: int
    columns: np.ndarray  # rows by effects

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    @property
    def size(self) -> int:
        return self.level_count * self.width

    def to_sparse(self) -> Sparse:
        return build_effect_matrix(self.codes, self.level_count, self.columns)


@cache
def _get_lower_indices(width: int) -> tuple[np.ndarray, ...]:
    return np.tril_indices(width, -1)


def _build_correlated_factor(
    values: np.ndarray, width: int, prior: Decov
) -> tuple[np.ndarray, float, Pullback]:
    """Build a Cholesky factor from log deviations, followed by partial correlations on Fisher's scale.

    Under the LKJ prior those are independent beta variables (Lewandowski, Kurowicka and Joe, 2009).
    """
    log_deviations, lower_indices = values[:width], _get_lower_indices(width)
    partial, remaining = np.eye(width), np.ones((width, width))
    partial[lower_indices] = tanh = np.tanh(values[width:])
    remaining[lower_indices] = sech = 1 / np.cosh(values[width:])
    deviations = np.exp(log_deviations)
    lengths = deviations[:, None] * remaining.cumprod(axis=1) / remaining
    factor = partial * lengths
    powers = 2 * prior.regularization + width - 2 - lower_indices[1]
    trace = deviations.dot(deviations)
    rms_deviation = math.sqrt(trace / width) / prior.scale
    exponent = prior.shape - 2 * width * prior.concentration
    value = (
        exponent * np.log(rms_deviation)
        - rms_deviation
        + 2 * prior.concentration * log_deviations.sum()
        + powers.dot(np.log(sech))
    )

    def pull_back_gradient(gradient: np.ndarray) -> np.ndarray:
        cumulative = (gradient * factor).cumsum(axis=1)
        row_totals = cumulative[:, -1]
        prior_gradient = 2 * prior.concentration + (exponent - rms_deviation) * deviations**2 / trace
        angles = (gradient * lengths)[lower_indices] * sech**2 - tanh * (
            (row_totals[:, None] - cumulative)[lower_indices] + powers
        )
        return np.concatenate([row_totals + prior_gradient, angles])

    return factor, value, pull_back_gradient


class VarianceComponents:
    """The layout is log sigma if any, each term's covariance over sigma squared, then log scale factors.

    A t prior is a normal with a random scale factor. Given those factors, a Gaussian model's coefficients can
    be integrated out.
    """

    def __init__(
        self,
        terms: Sequence[RandomEffectTerm],
        decov: Decov,
        sigma: Prior | None = None,
        coefficients: Prior | None = None,
    ) -> None:
        self.terms, self.decov = terms, decov
        # Most log priors here are a x - b exp(c x). Each row is a, b, c and a starting value.
        rows: list[tuple[float, float, float, float]] = []
        self.non_exponential_sigma_prior = (
            sigma if sigma is not None and sigma.name != "exponential" else None
        )
        if sigma is not None:
            rows.append((1, 0 if self.non_exponential_sigma_prior else 1 / sigma.scale, 1, -0.5))
        self.spans = []
        for term in terms:
            first_index = len(rows)
            starts = -0.5 - np.log(np.maximum(np.square(term.columns).mean(axis=0), 1)) / 2
            prior_constants = (decov.shape, 1 / decov.scale, 1.0) if term.width == 1 else (0.0, 0.0, 0.0)
            rows += [
                (*prior_constants, start)
                for start in (*starts, *[0.0] * len(_get_lower_indices(term.width)[0]))
            ]
            self.spans.append(slice(first_index, len(rows)))
        self.scale_factor_span = slice(len(rows), None)
        if coefficients is not None:
            self.heavy_tailed_indices = np.flatnonzero(np.isfinite(coefficients.df))
            # Start wide enough to cover the data; otherwise chains can agree on a mode of negligible mass.
            initial_log_scales = np.log(
                np.maximum((np.abs(coefficients.location) + 0.5) / coefficients.scale, 1)
            )
            rows += [
                (-coefficients.df[i], coefficients.df[i] / 2, -2, initial_log_scales[i])
                for i in self.heavy_tailed_indices
            ]
        self.linear, self.rate, self.power, self.start = np.array(rows, dtype=float).reshape(-1, 4).T.copy()

    def compute_log_prior(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log prior and its gradient. `compute_factors` adds those of multi-effect terms."""
        penalty = self.rate * np.exp(self.power * point)
        value, gradient = self.linear.dot(point) - penalty.sum(), self.linear - self.power * penalty
        if self.non_exponential_sigma_prior is not None:
            sigma = math.exp(point[0])
            sigma_log_prior, slope = self.non_exponential_sigma_prior.compute_log_density(sigma)
            value += sigma_log_prior
            gradient[0] += slope * sigma
        return value, gradient

    def compute_factors(self, point: np.ndarray) -> list[tuple[np.ndarray, float, Pullback]]:
        """Return each term's covariance Cholesky factor, its remaining log prior, and their pullback."""
        return [
            _build_scalar_factor(point[span])
            if term.width == 1
            else _build_correlated_factor(point[span], term.width, self.decov)
            for term, span in zip(self.terms, self.spans, strict=True)
        ]

    def compute_covariances(self, points: np.ndarray) -> list[np.ndarray]:
        """Return each term's covariance matrix over sigma squared, at each of `points`."""
        covariances = []
        for term, span in zip(self.terms, self.spans, strict=True):
            factors = np.exp(points[:, span.start, None, None])
            if term.width > 1:
                factors = np.array(
                    [_build_correlated_factor(point, term.width, self.decov)[0] for point in points[:, span]]
                )
            covariances.append(factors @ factors.mT)
        return covariances


def _build_scalar_factor(value: np.ndarray) -> tuple[np.ndarray, float, Pullback]:
    deviation = np.exp(value)
    return deviation[None], 0.0, lambda gradient: gradient[0] * deviation
