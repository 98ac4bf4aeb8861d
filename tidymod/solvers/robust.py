"""M-estimation of a linear model by reweighted least squares, with the conventions of R's `MASS::rlm`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tidymod.solvers.mixed import compute_whitener

_NORMAL_MAD = 0.6745  # the median absolute value of a standard normal variable, as R rounds it


def _compute_huber(size: np.ndarray, *, k: float = 1.345) -> tuple[np.ndarray, np.ndarray]:
    return k / np.maximum(size, k), (size <= k).astype(float)


def _compute_bisquare(size: np.ndarray, *, c: float = 4.685) -> tuple[np.ndarray, np.ndarray]:
    square = np.minimum(size / c, 1) ** 2
    return (1 - square) ** 2, (1 - square) * (1 - 5 * square)


def _compute_hampel(
    size: np.ndarray, *, a: float = 2, b: float = 4, c: float = 8
) -> tuple[np.ndarray, np.ndarray]:
    weights = a / np.maximum(size, a) * np.clip((c - size) / (c - b), 0, 1)
    return weights, (size <= a) - ((size > b) & (size <= c)) * a / (c - b)


# Each takes the absolute scaled residuals, and returns their weights and the influence function's slopes.
PSI_FUNCTIONS: dict[str, Callable[..., tuple[np.ndarray, np.ndarray]]] = {
    "huber": _compute_huber,
    "bisquare": _compute_bisquare,
    "hampel": _compute_hampel,
}


class RobustEstimates(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    scale: float
    converged: bool


def fit_robust(
    x: np.ndarray,
    y: np.ndarray,
    psi: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    tolerance: float,
    max_steps: int,
) -> RobustEstimates:
    """Start from least squares. `x` has full rank, and the scale is the median absolute residual."""
    whitener = compute_whitener(x)
    x = x @ whitener
    gram = x.T @ x
    coefficients = np.linalg.solve(gram, y @ x)
    residuals, converged = y - x @ coefficients, False
    middle_indices = np.array([len(y) - 1, len(y)]) // 2
    for _ in range(max_steps):
        sizes = np.abs(residuals)
        # On small data, np.median takes several times as long.
        scale = float(np.partition(sizes, middle_indices)[middle_indices].sum()) / 2 / _NORMAL_MAD
        if not scale:  # more than half of the rows are fitted exactly
            return RobustEstimates(whitener @ coefficients, np.zeros_like(gram), 0.0, True)
        weights = psi(sizes / scale)[0]
        weighted = x.T * weights
        products, score = weighted @ x, weighted @ residuals
        # Only weights of zero can make the system singular.
        step = np.linalg.solve(products, score) if weights.all() else np.linalg.lstsq(products, score)[0]
        change = x @ step
        converged = bool(change @ change <= tolerance**2 * max(residuals @ residuals, 1e-20))
        coefficients, residuals = coefficients + step, residuals - change
        if converged:
            break
    # Huber's (1981) covariance, with its correction for small samples.
    weights, slopes = psi(np.abs(residuals) / scale)
    row_count, rank = x.shape
    mean_slope = slopes.sum() / row_count
    slope_variance = np.square(slopes - mean_slope).sum() / (row_count - 1)
    correction = 1 + rank * slope_variance / (row_count * mean_slope**2)
    variance = np.square(residuals * weights).sum() / (row_count - rank) * (correction / mean_slope) ** 2
    return RobustEstimates(
        whitener @ coefficients, variance * whitener @ np.linalg.solve(gram, whitener.T), scale, converged
    )
