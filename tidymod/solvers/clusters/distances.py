"""Distances between rows, and the sums of squares and silhouette widths that are computed from them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_choice

# A name in `_SCIPY_METRICS`, or a function of two matrices that returns the distances between their rows.
type Distance = str | Callable[[np.ndarray, np.ndarray], Any]

_SCIPY_METRICS = {
    "euclidean": "euclidean", "manhattan": "cityblock", "maximum": "chebyshev", "canberra": "canberra",
    "cosine": "cosine", "correlation": "correlation",
}  # fmt: skip
_BLOCK_CELLS = 500_000
_MAX_MAGNITUDE = 1e140


def check_distance(name: str, value: Any) -> Distance:
    return value if callable(value) else check_choice(name, value, _SCIPY_METRICS)


def check_magnitude(x: np.ndarray) -> np.ndarray:
    """Raise if sums of squared differences between the values of `x` could overflow."""
    if (magnitude := max(x.max(initial=0), -x.min(initial=0))) > _MAX_MAGNITUDE:
        raise DataError(
            f"The largest allowed magnitude is {_MAX_MAGNITUDE:g}, not {magnitude:g}. Rescale the data."
        )
    return x


def check_row_limit(row_count: int, max_row_count: int, method: str, hint: str) -> None:
    if row_count > max_row_count:
        raise DataError(
            f"{method} holds the distance between every pair of rows, so it takes at most "
            f"{max_row_count:,} rows, not {row_count:,}. {hint}"
        )


def compute_distances(x: np.ndarray, y: np.ndarray, distance: Distance = "euclidean") -> np.ndarray:
    """Return the matrix of the distances from each row of `x` to each row of `y`."""
    if isinstance(distance, str):
        from scipy.spatial.distance import cdist

        return cdist(np.ascontiguousarray(x), np.ascontiguousarray(y), _SCIPY_METRICS[distance])
    distances = np.array(distance(x, y), dtype=float)
    if distances.shape != (len(x), len(y)):
        raise ArgumentError(f"`dist_fun` must return the shape {len(x), len(y)}, not {distances.shape}.")
    return distances


def compute_condensed_distances(x: np.ndarray, distance: Distance = "euclidean") -> np.ndarray:
    """Return the upper triangle of the distances between the rows of `x`, row by row."""
    if isinstance(distance, str):
        from scipy.spatial.distance import pdist

        return pdist(np.ascontiguousarray(check_magnitude(x)), _SCIPY_METRICS[distance])
    return to_condensed_distances(compute_distances(x, x, distance), len(x), "dist_fun")


def to_condensed_distances(distances: Any, row_count: int, argument: str) -> np.ndarray:
    """Validate the user's square or condensed `distances`, and return a condensed copy."""
    from scipy.spatial.distance import squareform

    values, pair_count = np.asarray(distances), row_count * (row_count - 1) // 2
    if values.shape not in ((row_count, row_count), (pair_count,)) or values.dtype.kind not in "fiub":
        raise ArgumentError(
            f"`{argument}` must give distances of the shape {row_count, row_count}, or {(pair_count,)} "
            f"as from SciPy's pdist(), not {values.dtype} values of the shape {values.shape}."
        )
    condensed = values.astype(float) if values.ndim == 1 else squareform(values.astype(float), checks=False)
    if not np.isfinite(condensed).all() or condensed.min(initial=0) < -1e-9:
        raise DataError(f"`{argument}` gives distances that are missing, infinite or negative.")
    return np.maximum(condensed, 0, out=condensed)


def iter_row_blocks(row_count: int, width: int) -> Iterator[slice]:
    """Yield slices of rows that are short enough for `width` values per row to stay in the CPU cache."""
    block_size = max(_BLOCK_CELLS // max(width, 1), 1)
    return (slice(start, start + block_size) for start in range(0, row_count, block_size))


def compute_row_squares(differences: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", differences, differences)


def compute_centroids(x: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Return the mean of each cluster. Every code up to the largest must occur."""
    sums = np.column_stack([np.bincount(codes, column) for column in x.T])
    return sums / np.bincount(codes)[:, None]


def find_nearest_centers(x: np.ndarray, centers: np.ndarray, weights: Any = 1.0) -> np.ndarray:
    """Return the index of the center with the least squared distance times `weights`, for each row."""
    from scipy.spatial.distance import cdist

    codes = np.empty(len(x), dtype=np.intp)
    for rows in iter_row_blocks(len(x), max(centers.shape)):
        codes[rows] = (cdist(np.ascontiguousarray(x[rows]), centers, "sqeuclidean") * weights).argmin(axis=1)
    return codes


def compute_silhouette(
    codes: np.ndarray, get_distances: Callable[[slice, np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's nearest other cluster and its silhouette width.

    `get_distances(rows, columns)` returns one block of the distance matrix. The widths are NaN unless there
    are at least two clusters and fewer clusters than rows.
    """
    clusters, indices, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    neighbors, widths = np.full(len(codes), -1), np.full(len(codes), np.nan)
    if not 1 < len(clusters) < len(codes):
        return neighbors, widths
    order, starts = np.argsort(indices, kind="stable"), sizes.cumsum() - sizes
    for rows in iter_row_blocks(len(codes), len(codes)):
        sums = np.add.reduceat(get_distances(rows, order), starts, axis=1)
        own_cells, own_sizes = (np.arange(len(sums)), indices[rows]), sizes[indices[rows]]
        within = sums[own_cells] / np.maximum(own_sizes - 1, 1)
        means = sums / sizes
        means[own_cells] = np.inf
        neighbors[rows], between = clusters[means.argmin(axis=1)], means.min(axis=1)
        is_nonzero = (own_sizes > 1) & (within != between)
        scales = np.maximum(within, between)
        widths[rows] = np.divide(between - within, scales, out=np.zeros(len(sums)), where=is_nonzero)
    return neighbors, widths


def compute_row_silhouette(
    codes: np.ndarray, x: np.ndarray, distance: Distance = "euclidean"
) -> tuple[np.ndarray, np.ndarray]:
    """Return `compute_silhouette` for the rows of `x`, without holding the whole distance matrix."""
    x = np.ascontiguousarray(x)
    return compute_silhouette(
        codes, lambda rows, columns: compute_distances(x[rows], x.take(columns, axis=0), distance)
    )
