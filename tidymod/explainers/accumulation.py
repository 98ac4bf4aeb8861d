"""Accumulated local profiles (Apley and Zhu, 2020), with the kernel weights of Biecek and Burzykowski."""

import numpy as np


def compute_kernel_weights(observed: np.ndarray, grid: np.ndarray, span: float) -> np.ndarray:
    """Return Gaussian weights with shape (row_count, grid_size). `span` is relative to the grid's range."""
    distances = (observed[:, None] - grid) / (span * (np.ptp(grid) or 1))
    exponents = np.nan_to_num(-(distances**2) / 2, nan=-np.inf, neginf=-np.inf)
    # Scaling each column by its largest weight prevents underflow where no row is near a grid value.
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(np.exp(exponents - exponents.max(axis=0)))


def accumulate_changes(predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the cumulative sums of the weighted mean changes between consecutive grid values.

    `predicted` has shape (row_count, grid_size, label_count), and the result (grid_size, label_count). Where
    all `weights` of a grid value are zero, the rows count equally.
    """
    weights = np.where(weights.any(axis=0), weights, 1.0)
    changes = np.diff(predicted, axis=1, prepend=predicted[:, :1])
    return np.einsum("rgl,rg->gl", changes, weights / weights.sum(axis=0)).cumsum(axis=0)
