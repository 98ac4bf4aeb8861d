"""Generalised estimating equations (Liang and Zeger, 1986), with the moment estimates of R's gee."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.families import LINKS
from tidymod.solvers.glm import GlmProblem
from tidymod.solvers.mixed import compute_whitener

STRUCTURES = ("independence", "exchangeable", "AR-M", "stat_M_dep", "unstructured")
MAX_CLUSTER_SIZE = 2000  # for the structures that need a matrix of this order


class GeeEstimates(NamedTuple):
    coefficients: np.ndarray
    robust_covariance: np.ndarray
    naive_covariance: np.ndarray
    dispersion: float
    # One number if it is exchangeable or independent, and otherwise a matrix for the largest cluster.
    correlation: np.ndarray
    converged: bool


class _Clusters:
    """The rows of each cluster, in their original order."""

    def __init__(self, codes: np.ndarray) -> None:
        self.order = np.argsort(codes, kind="stable")
        _, self.starts, self.sizes = np.unique(codes[self.order], return_index=True, return_counts=True)
        # For each size, the sorted rows of those clusters, with shape (cluster_count, size).
        self.rows_by_size = [
            self.starts[self.sizes == size, None] + np.arange(size) for size in np.unique(self.sizes)
        ]

    def sum_rows(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts)


def _estimate_lag_correlations(residuals: Sequence[np.ndarray], max_lag: int) -> np.ndarray:
    """Return the correlations at lags 0 to `max_lag`, from the sum of each cluster's autocovariances."""
    covariances = np.zeros(max_lag + 1)
    for block in residuals:
        size = block.shape[1]
        for lag in range(min(max_lag + 1, size)):
            covariances[lag] += np.vdot(block[:, lag:], block[:, : size - lag]) / (size - lag)
    return covariances / covariances[0]


def _estimate_correlation(
    residuals: np.ndarray, clusters: _Clusters, structure: str, max_lag: int, coefficient_count: int
) -> np.ndarray:
    """Return the working correlation. `residuals` are Pearson's, divided by the root of the dispersion."""
    from scipy.linalg import toeplitz

    if structure == "independence":
        return np.array(0.0)
    if structure == "exchangeable":
        products = np.square(clusters.sum_rows(residuals)).sum() - residuals @ residuals
        return np.array(products / (clusters.sizes @ (clusters.sizes - 1) - 2 * coefficient_count))
    blocks, max_size = [residuals[rows] for rows in clusters.rows_by_size], int(clusters.sizes.max())
    if structure == "unstructured":
        correlation = sum(np.pad(block.T @ block, (0, max_size - block.shape[1])) for block in blocks)
        correlation /= clusters.sum_rows(residuals**2) @ (1 / clusters.sizes)
        np.fill_diagonal(correlation, 1)
        return correlation
    by_lag = np.pad(_estimate_lag_correlations(blocks, max_lag), (0, max_size - max_lag - 1))
    if structure == "AR-M":  # the Yule-Walker equations give the later lags
        slopes = np.linalg.solve(toeplitz(by_lag[:max_lag]), by_lag[1 : max_lag + 1])
        for lag in range(max_lag + 1, max_size):
            by_lag[lag] = by_lag[lag - max_lag : lag] @ slopes[::-1]
    return toeplitz(by_lag)


def _solve_correlation(correlation: np.ndarray, clusters: _Clusters, x: np.ndarray) -> np.ndarray:
    """Multiply each cluster's rows of `x` by the inverse of its working correlation."""
    if not correlation.ndim:
        shrinkage = correlation / (1 + (clusters.sizes - 1) * correlation)
        return (x - np.repeat(shrinkage[:, None] * clusters.sum_rows(x), clusters.sizes, axis=0)) / (
            1 - correlation
        )
    solved = np.empty_like(x)
    for rows in clusters.rows_by_size:
        solved[rows] = np.linalg.inv(correlation[: rows.shape[1], : rows.shape[1]]) @ x[rows]
    return solved


def is_positive_definite(correlation: np.ndarray, max_size: int) -> bool:
    if correlation.ndim:
        return bool(np.linalg.eigvalsh(correlation)[0] > 0)
    return bool(correlation < 1 and 1 + (max_size - 1) * correlation > 0)


def _check_cluster_sizes(sizes: np.ndarray, structure: str, max_lag: int, coefficient_count: int) -> None:
    if structure == "exchangeable" and (pair_count := sizes @ (sizes - 1) // 2) <= coefficient_count:
        raise DataError(
            f"An exchangeable correlation needs more pairs of rows within clusters than the "
            f'{coefficient_count} coefficients, but there are {pair_count}. Use corstr="independence".'
        )
    if structure in ("AR-M", "stat_M_dep") and sizes.max() <= max_lag:
        raise DataError(f"`Mv` must be below the size of the largest cluster, {sizes.max()}, not {max_lag}.")
    if structure not in ("independence", "exchangeable") and sizes.max() > MAX_CLUSTER_SIZE:
        raise DataError(
            f"A cluster has {sizes.max():,} rows, and corstr={structure!r} takes at most "
            f'{MAX_CLUSTER_SIZE:,}. Use corstr="exchangeable".'
        )


def fit_gee(
    problem: GlmProblem, codes: np.ndarray, structure: str, max_lag: int, tolerance: float, max_steps: int
) -> GeeEstimates:
    """Fit the model. `problem.x` has full rank and includes any intercept, and `codes` are the clusters."""
    clusters, whitener = _Clusters(codes), compute_whitener(problem.x)
    _check_cluster_sizes(clusters.sizes, structure, max_lag, len(whitener))
    problem = problem._replace(x=problem.x @ whitener, intercept=False)
    coefficients, link = problem.solve().solution.coefficients, LINKS[problem.family.link]
    x, y = problem.x[clusters.order], problem.y[clusters.order]
    offset = np.broadcast_to(problem.offset, len(y))[clusters.order]
    converged = False
    for iteration_count in range(max_steps + 1):
        eta = x @ coefficients + offset
        means = link.inverse(eta)
        deviations = np.sqrt(problem.family.compute_variance(means))
        residuals, gradients = (y - means) / deviations, x * (link.slope(eta, means) / deviations)[:, None]
        dispersion = residuals @ residuals / (len(y) - len(coefficients))
        if not 0 < dispersion < np.inf:
            raise DataError("The fit has no finite residual variance. Use fewer terms, or another `corstr`.")
        if not converged:
            correlation = _estimate_correlation(
                residuals / np.sqrt(dispersion), clusters, structure, max_lag, len(coefficients)
            )
        solved = _solve_correlation(correlation, clusters, gradients)
        inverse = whitener @ np.linalg.inv(gradients.T @ solved)
        if converged or iteration_count == max_steps:
            break
        step = inverse @ (residuals @ solved)
        coefficients = coefficients + np.linalg.solve(whitener, step)
        rounding_errors = 1e-13 * np.abs(whitener).sum(axis=1)  # so that a coefficient of 0 can converge
        converged = bool(
            (np.abs(step) <= tolerance * np.abs(whitener @ coefficients) + rounding_errors).all()
        )
    influences = clusters.sum_rows(solved * residuals[:, None]) @ inverse.T
    return GeeEstimates(
        whitener @ coefficients,
        influences.T @ influences,
        dispersion * inverse @ whitener.T,
        float(dispersion),
        correlation,
        converged,
    )
