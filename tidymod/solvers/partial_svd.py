"""The leading principal axes, dense or sparse, without a full decomposition."""

import numpy as np

from tidymod.solvers.projections import compute_principal_axes, normalize_signs

_MIN_LANCZOS_SIZE = 200  # below this, or for many axes, the full decomposition is faster


def compute_leading_axes(x: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first `count` variances and axes of `x`, without centring."""
    if min(x.shape) < max(_MIN_LANCZOS_SIZE, 8 * count) or not x.any():
        variances, axes = compute_principal_axes(x)
        return variances[:count], normalize_signs(axes[:, :count])
    from scipy.sparse.linalg import svds

    _, singular_values, right_vectors = svds(x, count, return_singular_vectors="vh", rng=0)
    order = np.argsort(-singular_values)
    return singular_values[order] ** 2 / (len(x) - 1), normalize_signs(right_vectors[order].T)


def compute_sparse_axes(
    x: np.ndarray, count: int, nonzero_count: int, tolerance: float, max_iterations: int
) -> np.ndarray:
    """Return `count` unit axes with at most `nonzero_count` nonzero entries each.

    This is the block form of Shen and Huang's (2008) regularized SVD: subspace iteration in which the right
    vectors are soft-thresholded.
    """
    axes = compute_leading_axes(x, count)[1]
    if nonzero_count >= x.shape[1]:
        return axes
    left = np.linalg.qr(x @ axes)[0]
    for _ in range(max_iterations):
        axes = x.T @ left
        magnitudes = np.abs(axes)
        thresholds = np.partition(magnitudes, -nonzero_count - 1, axis=0)[-nonzero_count - 1]
        axes = np.sign(axes) * np.maximum(magnitudes - thresholds, 0)
        previous_left, left = left, np.linalg.qr(x @ axes)[0]
        if (1 - np.abs((left * previous_left).sum(axis=0))).max() < tolerance:
            break
    norms = np.linalg.norm(axes, axis=0)
    return normalize_signs(axes / np.where(norms == 0, 1, norms)) + 0.0  # no negative zeros
