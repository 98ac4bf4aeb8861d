"""Tests of smooth terms, and the covariance that allows for the estimation of the smoothing parameters."""

import numpy as np

from tidymod.solvers.additive.criterion import PenalizedFit

_EPSILON = float(np.finfo(float).eps)
_PRIOR_PRECISION = 0.1  # of a log smoothing parameter, which bounds the variance of a poorly determined one
# The grids of `compute_mixture_tail`: for the saddle point, as fractions of the first pole, and for the ray.
_SADDLE_FRACTIONS = 1 / (1 + np.exp(np.linspace(-12, 8, 200)))
_RAY_STEP, _RAY_ANGLE = 0.08, 1.2  # the trapezoidal rule's relative error is then about 1e-12
_RAY_LOG_DISTANCES = np.arange(-35, 45, _RAY_STEP)
_RAY_OFFSETS = np.exp(_RAY_LOG_DISTANCES) * np.exp(1j * _RAY_ANGLE)


def compute_corrected_covariance(
    fit: PenalizedFit,
    hessian: np.ndarray,
    dispersion: float,
    from_reported: np.ndarray,
) -> np.ndarray:
    """Return the coefficients' covariance of Wood, Pya and Saefken (2016), given the REML `hessian`."""
    values, vectors = np.linalg.eigh(hessian)
    vectors = vectors[: len(fit.penalties)]  # without any log variance
    slopes = fit.coefficient_slopes
    mean_part = slopes.T @ (vectors / np.where(values > 0, values, np.inf)) @ vectors.T @ slopes
    # `root` is the inverse Cholesky factor of the penalised information in the reported coordinates.
    factor = np.linalg.cholesky(fit.information + np.diag(fit.penalties.sum(axis=0))).T
    root = np.linalg.solve(factor, np.linalg.qr(factor @ from_reported)[0])
    root_part = np.zeros_like(mean_part)
    for direction in (vectors / np.sqrt(np.maximum(values, 0) + _PRIOR_PRECISION)).T:
        change = root.T * (direction @ fit.penalties) @ root
        root_slope = root @ (np.triu(change) - np.diag(change.diagonal()) / 2)
        root_part += root_slope @ root_slope.T
    return dispersion * (fit.inverse + root_part) + mean_part


def compute_mixture_tail(statistic: float, weights: np.ndarray, residual_df: float | None) -> float:
    """Return the probability that a weighted sum of chi-squared variables of 1 degree exceeds `statistic`.

    With `residual_df`, the sum is divided by a variance estimate with that many degrees of freedom. The
    moment generating function is inverted along a ray from its saddle point, so small values stay accurate.
    """
    weights, degrees = np.unique(weights, return_counts=True)
    if residual_df is not None:
        residual_count = max(1, round(residual_df))
        weights, degrees = np.append(weights, -statistic / residual_count), np.append(degrees, residual_count)
        statistic = 0.0

    candidates = _SADDLE_FRACTIONS / (2 * weights.max())
    log_generating = -degrees / 2 @ np.log(1 - 2 * weights[:, None] * candidates)
    saddle = candidates[(log_generating - candidates * statistic - np.log(candidates)).argmin()]
    # The integrand is a product of powers. Real arithmetic on their sizes and angles is several times faster
    # than complex logarithms.
    points = saddle + _RAY_OFFSETS
    factors, exponents = np.vstack([1 - 2 * weights[:, None] * points, points]), np.append(-degrees / 2, -1)
    log_sizes = exponents @ np.log(np.abs(factors)) - points.real * statistic + _RAY_LOG_DISTANCES
    indices = np.flatnonzero(log_sizes > log_sizes.max() - 40)
    kept = slice(indices[0], indices[-1] + 1) if len(indices) else slice(None)
    angles = exponents @ np.angle(factors[:, kept]) - points.imag[kept] * statistic + _RAY_ANGLE
    integral = np.exp(log_sizes[kept]) @ np.sin(angles) * _RAY_STEP
    return float(min(integral / np.pi, 1))


def compute_wald_test(
    coefficients: np.ndarray,
    covariance: np.ndarray,
    information: np.ndarray,
    rank: float,
    residual_df: float | None,
) -> tuple[float, float, float]:
    """Return the statistic, degrees of freedom and p-value of a smooth, at a fractional rank (Wood, 2013)."""
    sizes, axes = np.linalg.eigh(information)
    factor = np.linalg.qr(axes.T * np.sqrt(np.maximum(sizes, 0))[:, None], mode="r")
    values, vectors = np.linalg.eigh(factor @ covariance @ factor.T)
    values, vectors = values[::-1], vectors[:, ::-1] * np.where(vectors[0, ::-1] < 0, -1, 1)
    rank = min(max(rank, 1), int(np.count_nonzero(values > values[0] * _EPSILON**0.9)))
    whole, fraction = int(rank), rank % 1
    count = whole + (fraction > 0)
    components = (factor @ coefficients) @ vectors[:, :count]
    scores, weights = components / np.sqrt(values[:count]), np.ones(count)
    statistic, cross_term = scores[:whole] @ scores[:whole], 0.0
    if fraction:
        statistic += fraction * scores[-1] ** 2
        cross_term = np.sqrt(2 * fraction * (1 - fraction)) * scores[-2] * scores[-1]
        weights[-2:] = (1 + fraction + np.array([1, -1]) * np.sqrt(1 - fraction**2)) / 2
    # The sign of the cross term is arbitrary, so the p-value is the mean for both signs.
    values_by_sign = {statistic + cross_term, statistic - cross_term}
    tails = [compute_mixture_tail(value, weights, residual_df) for value in values_by_sign]
    return float(statistic + cross_term), float(rank), float(np.mean(tails))


def compute_shrinkage_test(
    coefficients: np.ndarray,
    covariance: np.ndarray,
    sampling_covariance: np.ndarray,
    residual_df: float | None,
) -> tuple[float, float, float]:
    """Like `compute_wald_test`, for a smooth whose penalties can shrink it to zero."""
    values, vectors = np.linalg.eigh(covariance)
    is_kept = values > values[-1] * _EPSILON
    whitener = vectors[:, is_kept] / np.sqrt(values[is_kept])
    statistic = float(np.square(coefficients @ whitener).sum())
    weights = np.linalg.eigvalsh(whitener.T @ sampling_covariance @ whitener)
    weights = weights[weights > weights[-1] * _EPSILON**0.8]
    return (
        statistic,
        float(len(weights)),
        compute_mixture_tail(statistic / weights[-1], weights / weights[-1], residual_df),
    )
