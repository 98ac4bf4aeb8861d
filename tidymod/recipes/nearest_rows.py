"""Nearest-neighbour queries for the balancing steps, under each supported distance."""

from functools import partial

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_choice

_MINKOWSKI_POWERS = {"euclidean": 2, "cosine": 2, "mahalanobis": 2, "manhattan": 1, "chebyshev": np.inf}
_MAX_CHUNK_DISTANCES = 1 << 22
check_distance = partial(check_choice, choices=tuple(_MINKOWSKI_POWERS))


def _transform_coordinates(reference: np.ndarray, queries: np.ndarray, distance: str) -> list[np.ndarray]:
    """Return both matrices in coordinates where a Minkowski distance orders rows as `distance` does."""
    if distance == "cosine":
        norms = (np.linalg.norm(x, axis=1, keepdims=True) for x in (reference, queries))
        return [x / np.where(norm == 0, 1, norm) for x, norm in zip((reference, queries), norms, strict=True)]
    if distance != "mahalanobis":
        return [reference, queries]
    try:
        factor = np.linalg.cholesky(np.atleast_2d(np.cov(reference.T)))
    except np.linalg.LinAlgError:
        raise DataError(
            'distance="mahalanobis" needs an invertible covariance matrix. Remove constant and collinear '
            "columns, as with step_zv() and step_lincomb()."
        ) from None
    return [np.linalg.solve(factor, x.T).T for x in (reference, queries)]


def _convert_distances(minkowski_distances: np.ndarray, distance: str) -> np.ndarray:
    return minkowski_distances**2 / 2 if distance == "cosine" else minkowski_distances


def find_nearest_rows(
    reference: np.ndarray, queries: np.ndarray, count: int, distance: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and indices of each query's `count` nearest `reference` rows, nearest first."""
    if distance == "chebyshev":
        from scipy.spatial import KDTree

        return KDTree(reference).query(queries, range(1, count + 1), p=np.inf)
    from tidymod.solvers.neighbor_search import NeighborIndex

    reference, queries = _transform_coordinates(reference, queries, distance)
    distances, indices = NeighborIndex.from_rows(reference).find_nearest(
        queries, count, _MINKOWSKI_POWERS[distance]
    )
    return _convert_distances(distances, distance), indices


def compute_farthest_distances(
    reference: np.ndarray, queries: np.ndarray, count: int, distance: str
) -> np.ndarray:
    """Return each query's distances to its `count` farthest `reference` rows, in no particular order."""
    from scipy.spatial.distance import cdist

    reference, queries = _transform_coordinates(reference, queries, distance)
    chunks = np.array_split(queries, len(queries) * len(reference) // _MAX_CHUNK_DISTANCES + 1)
    blocks = (cdist(chunk, reference, "minkowski", p=_MINKOWSKI_POWERS[distance]) for chunk in chunks)
    farthest = [np.partition(block, -count)[:, -count:].copy() for block in blocks]
    return _convert_distances(np.vstack(farthest), distance)


def remove_self_matches(neighbor_indices: np.ndarray, query_rows: np.ndarray) -> np.ndarray:
    """Drop each query's own row from its neighbours, or the last neighbour if duplicates displaced it."""
    is_dropped = neighbor_indices == query_rows[:, None]
    is_dropped[:, -1] |= ~is_dropped.any(axis=1)
    return neighbor_indices[~is_dropped].reshape(len(query_rows), neighbor_indices.shape[1] - 1)


def find_other_rows(x: np.ndarray, query_rows: np.ndarray, count: int, distance: str) -> np.ndarray:
    """Return the indices of the `count` other rows of `x` that are nearest to each of `query_rows`."""
    return remove_self_matches(find_nearest_rows(x, x[query_rows], count + 1, distance)[1], query_rows)
