"""Directions onto which columns are projected. Each function returns a columns-by-components array."""

import numpy as np

from tidymod.core.errors import DataError


def compute_principal_axes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the variances and axes of R's `prcomp`, with the same signs and without centring."""
    row_count, column_count = x.shape
    # LAPACK starts with this QR on tall data. Doing it here skips the left vectors and keeps the signs.
    core = np.linalg.qr(x, mode="r") if row_count >= column_count * 11 // 6 else x
    _, singular, axes = np.linalg.svd(core, full_matrices=False)
    return singular**2 / (row_count - 1), axes.T


def compute_weighted_axes(x: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues and eigenvectors of the weighted covariance of R's `cov.wt`."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x.T, aweights=weights)))
    return np.maximum(variances[::-1], 0), normalize_signs(axes[:, ::-1])


def normalize_signs(vectors: np.ndarray) -> np.ndarray:
    """Return `vectors` with signs chosen so that each column's largest entry is positive."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return vectors * np.where(largest < 0, -1, 1)


def _sparsify_weights(weights: np.ndarray, keep: int) -> np.ndarray:
    """Soft-threshold `weights` to the `keep` largest, ties included, and scale them to unit length."""
    magnitudes = np.abs(weights)
    threshold = magnitudes[magnitudes < np.partition(magnitudes, -keep)[-keep]].max(initial=0)
    shrunk = np.sign(weights) * np.maximum(magnitudes - threshold, 0)
    return shrunk / np.linalg.norm(shrunk)


def compute_pls_directions(
    x: np.ndarray, y: np.ndarray, component_count: int, keep: int, tol: float, max_iterations: int
) -> np.ndarray:
    """Return the directions of `compute_pls_components`."""
    return compute_pls_components(x, y, component_count, keep, tol, max_iterations)[0]


def compute_pls_components(
    x: np.ndarray, y: np.ndarray, component_count: int, keep: int, tol: float, max_iterations: int
) -> tuple[np.ndarray, np.ndarray]:
    """Partial least squares on centred data, with at most `keep` columns in each direction's weights.

    Returns the directions, which apply to `x`, and the weights, which apply to `x` after deflation.
    Only the cross-products are deflated (Dayal and MacGregor, 1997). It stops early once they are zero.
    """
    cross = x.T @ y
    rotations, loadings, all_weights = np.zeros((3, x.shape[1], component_count))
    min_norm = 1e-13 * np.linalg.norm(cross)
    for k in range(component_count):
        if np.linalg.norm(cross) <= min_norm:
            return rotations[:, :k], all_weights[:, :k]
        weights = np.linalg.svd(cross, full_matrices=False)[0][:, 0]
        for _ in range(max_iterations if keep < len(weights) else 0):
            previous, weights = weights, _sparsify_weights(cross @ (weights @ cross), keep)
            if np.sum((weights - previous) ** 2) < tol:
                break
        all_weights[:, k] = weights = normalize_signs(weights[:, None])[:, 0]
        rotations[:, k] = weights - rotations @ (weights @ loadings)
        scores = x @ rotations[:, k]
        loadings[:, k] = scores @ x / (scores @ scores)
        cross -= np.outer(loadings[:, k], scores @ y)
    return rotations, all_weights


def _differentiate_contrast(projected: np.ndarray, fun: str, alpha: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the first derivative of FastICA's contrast, and each row's mean second derivative."""
    if fun == "logcosh":
        projected *= alpha
        np.tanh(projected, out=projected)
        return projected, alpha * (1 - np.vecdot(projected, projected) / projected.shape[1])
    gaussian = np.exp(-0.5 * projected**2)
    return projected * gaussian, ((1 - projected**2) * gaussian).mean(axis=1)


def compute_ica_directions(
    x: np.ndarray, start: np.ndarray, deflation: bool, fun: str, alpha: float, tol: float, max_iterations: int
) -> np.ndarray:
    """FastICA (Hyvarinen and Oja, 2000) on centred data, from the rows of the square matrix `start`.

    scikit-learn's version starts deflation elsewhere, and so finds other components than R's from one seed.
    """
    component_count = len(start)
    if len(x) >= x.shape[1]:
        axes, variances, _ = np.linalg.svd(x.T @ x / len(x))
    else:
        axes, singular, _ = np.linalg.svd(x.T, full_matrices=False)
        variances = singular**2 / len(x)
    if (rank := np.count_nonzero(variances > 1e-15 * variances[0])) < component_count:
        raise DataError(
            f"The columns vary in only {rank} directions, so `num_comp` cannot be {component_count}."
        )
    whitening = axes[:, :component_count] / np.sqrt(variances[:component_count])
    whitened, directions = whitening.T @ x.T, np.empty((0, component_count))

    def orthonormalize_rows(rows: np.ndarray) -> np.ndarray:
        left, _, right = np.linalg.svd(rows - rows @ directions.T @ directions, full_matrices=False)
        return left @ right

    for block in np.split(start, component_count if deflation else 1):
        rows = orthonormalize_rows(block)
        for _ in range(max_iterations):
            slopes, curvature = _differentiate_contrast(rows @ whitened, fun, alpha)
            previous = rows
            rows = orthonormalize_rows(slopes @ whitened.T / len(x) - curvature[:, None] * rows)
            if np.abs(np.abs(np.sum(rows * previous, axis=1)) - 1).max() <= tol:
                break
        directions = np.vstack([directions, rows])
    return whitening @ directions.T
