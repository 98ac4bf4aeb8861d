"""Accelerated failure time models: a time, or its log, is a linear predictor plus a scaled error."""

from typing import NamedTuple

import numpy as np

from tidymod.solvers.distributions import (
    Distribution,
    ExtremeValueDistribution,
    LogisticDistribution,
    NormalDistribution,
    StudentDistribution,
)
from tidymod.solvers.newton import Optimum, RowTerms, invert_positive, maximize_likelihood, solve_positive


class TimeDistribution(NamedTuple):
    title: str
    error: Distribution
    is_log_scale: bool
    fixed_scale: float | None = None

    def transform(self, times: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(times, 0)) if self.is_log_scale else times

    def inverse_transform(self, values: np.ndarray) -> np.ndarray:
        return np.exp(values) if self.is_log_scale else values

    def compute_survival(self, eta: np.ndarray, scale: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the survival probabilities at `times`, with one row per subject."""
        with np.errstate(over="ignore", divide="ignore"):
            return np.exp(
                self.error.compute_log_survival((self.transform(times) - eta[:, None]) / scale[:, None])
            )

    def compute_hazard(self, eta: np.ndarray, scale: np.ndarray, times: np.ndarray) -> np.ndarray:
        scale = scale[:, None]
        with np.errstate(all="ignore"):
            z = (self.transform(times) - eta[:, None]) / scale
            rate = -self.error.compute_log_tail(z, upper=True)[1] / scale
            if not self.is_log_scale:
                return rate
            # Near time zero the hazard is a power of time, or falls faster than any power.
            limit = np.exp(-eta[:, None] / scale) / scale * 0.0 ** (1 / scale - 1)
            return np.where(
                times > 0,
                rate / times,
                0 * eta[:, None] if isinstance(self.error, NormalDistribution) else limit,
            )

    def compute_quantile(self, eta: np.ndarray, scale: np.ndarray, levels: np.ndarray) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return self.inverse_transform(eta[:, None] + scale[:, None] * self.error.compute_quantile(levels))


DISTRIBUTIONS = {
    "weibull": TimeDistribution("Weibull", ExtremeValueDistribution(), True),
    "exponential": TimeDistribution("Exponential", ExtremeValueDistribution(), True, 1.0),
    "rayleigh": TimeDistribution("Rayleigh", ExtremeValueDistribution(), True, 0.5),
    "lognormal": TimeDistribution("Log Normal", NormalDistribution(), True),
    "loggaussian": TimeDistribution("Log Normal", NormalDistribution(), True),
    "loglogistic": TimeDistribution("Log logistic", LogisticDistribution(), True),
    "extreme": TimeDistribution("Extreme value", ExtremeValueDistribution(), False),
    "gaussian": TimeDistribution("Gaussian", NormalDistribution(), False),
    "logistic": TimeDistribution("Logistic", LogisticDistribution(), False),
    "t": TimeDistribution("Student-t", StudentDistribution(4), False),
}


class SurvivalFit(NamedTuple):
    coefficients: np.ndarray
    scales: np.ndarray  # one per stratum
    covariance: np.ndarray  # of the coefficients and then the log scales, unless those are fixed
    log_likelihood: float
    null_log_likelihood: float  # with an intercept and the scales alone
    steps: int
    converged: bool


class _CensoredLikelihood:
    """The row terms of times known to lie between `lower` and `upper`, in the location and the log scale."""

    def __init__(
        self, lower: np.ndarray, upper: np.ndarray, error: Distribution, scale: float | None
    ) -> None:
        self.error, self.scale, self.exact = error, scale, lower == upper
        self.time = np.where(np.isfinite(lower), lower, upper)
        right, left = np.isinf(upper), np.isinf(lower)
        self.tails = [(censored, censored is right) for censored in (right, left) if censored.any()]
        self.width = np.where(right | left, 0, upper - lower)
        self.has_intervals = self.width.any()

    def __call__(self, rows: slice, eta: np.ndarray, log_scale: np.ndarray | None = None) -> RowTerms:
        log_scale = np.log(self.scale or 1.0) if log_scale is None else log_scale
        inverse = np.exp(-log_scale)
        z, exact = (self.time[rows] - eta) * inverse, self.exact[rows]
        value, first, second = self.error.compute_log_density(z)
        for censored, upper in self.tails:
            if len(indices := censored[rows].nonzero()[0]):
                value[indices], first[indices], second[indices] = self.error.compute_log_tail(
                    z[indices], upper
                )
        # Derivatives in the location shift z; derivatives in the log scale multiply it.
        scale_derivative, cross_derivative = first * z, second * z + first
        scale_second = cross_derivative * z
        if self.has_intervals and len(indices := np.flatnonzero(self.width[rows])):
            ends = np.array([z[indices], (z + self.width[rows] * inverse)[indices]])
            (
                value[indices],
                first[indices],
                second[indices],
                scale_derivative[indices],
                cross_derivative[indices],
                scale_second[indices],
            ) = self._compute_interval_terms(ends)
        return (
            value - exact * log_scale,
            (-first * inverse, -scale_derivative - exact),
            ((second * inverse**2,), (cross_derivative * inverse, scale_second)),
        )

    def _compute_interval_terms(self, ends: np.ndarray) -> tuple[np.ndarray, ...]:
        # Subtract the two smaller tails, which limits cancellation error.
        larger_tail, smaller_tail = np.where(
            ends[0] > 0, self.error.compute_log_survival(ends), self.error.compute_log_cdf(ends[::-1])
        )
        value = larger_tail + np.log(-np.expm1(smaller_tail - larger_tail))
        density, slope, _ = self.error.compute_log_density(ends)
        density_ratio = np.exp(density - value) * [[-1], [1]]
        first = density_ratio.sum(axis=0)
        scale_derivative = (density_ratio * ends).sum(axis=0)
        curvature = density_ratio * (1 + slope * ends)
        second = (density_ratio * slope).sum(axis=0) - first**2
        cross_derivative = curvature.sum(axis=0) - first * scale_derivative
        scale_second = (curvature * ends).sum(axis=0) - scale_derivative**2
        return value, first, second, scale_derivative, cross_derivative, scale_second


def fit_survival(
    x: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    distribution: TimeDistribution,
    *,
    strata: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    offset: np.ndarray | float = 0.0,
    max_steps: int = 200,
) -> SurvivalFit:
    """Fit by maximum likelihood to times between `lower` and `upper`, equal for an observed event.

    `x` has full rank and holds its own intercept. `strata` are codes from 0, each with its own scale.
    """
    fixed_scale, ones = distribution.fixed_scale, np.ones((len(x), 1))
    ends = (distribution.transform(end) - offset for end in (lower, upper))
    likelihood = _CensoredLikelihood(next(ends), next(ends), distribution.error, fixed_scale)
    by_stratum = ones if strata is None else np.eye(strata.max() + 1)[strata]

    def fit_design(design: np.ndarray) -> Optimum:
        start = solve_positive(design.T @ design, likelihood.time @ design)
        if fixed_scale:
            return maximize_likelihood(likelihood, [design], start, weights, max_steps=max_steps)
        errors = likelihood.time - design @ start
        initial_scale = max(1.5 * errors.std(), np.abs(errors).max() / 10) or 1.0
        start = np.append(start, np.full(by_stratum.shape[1], np.log(initial_scale)))
        return maximize_likelihood(likelihood, [design, by_stratum], start, weights, max_steps=max_steps)

    null, full = fit_design(ones), fit_design(x)
    jacobian = 0.0
    if distribution.is_log_scale:
        logs = np.log(lower[likelihood.exact])
        jacobian = logs.sum() if weights is None else logs @ weights[likelihood.exact]
    coefficients, log_scales = np.split(full.point, [x.shape[1]])
    hessian = full.hessian()
    return SurvivalFit(
        coefficients,
        np.array([fixed_scale]) if fixed_scale else np.exp(log_scales),
        invert_positive(hessian) if np.isfinite(hessian).all() else hessian * np.nan,
        float(-full.value - jacobian),
        float(-null.value - jacobian),
        full.steps,
        full.converged,
    )
