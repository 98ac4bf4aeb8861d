"""Kernel principal components, and Isomap, which applies them to distances along a graph of neighbours."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.projections import normalize_signs

_BLOCK_SIZE = 2**19  # values held in memory at a time


class Embedding(NamedTuple):
    rows: np.ndarray  # the training rows
    loadings: np.ndarray  # training rows by components
    offsets: np.ndarray


def apply_in_blocks(
    compute: Callable[[np.ndarray], np.ndarray], x: np.ndarray, values_per_row: int
) -> np.ndarray:
    """Apply `compute` to blocks of rows of `x`, where each row needs `values_per_row` of memory."""
    block_size = max(1, _BLOCK_SIZE // max(values_per_row, 1))
    return np.concatenate([compute(x[start : start + block_size]) for start in range(0, len(x), block_size)])


def compute_squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return squared distances by one matrix product. Centring limits cancellation error."""
    center = b.mean(axis=0)
    a, b = a - center, b - center
    squares = (-2 * a) @ b.T
    squares += np.einsum("ij,ij->i", a, a)[:, None]
    squares += np.einsum("ij,ij->i", b, b)
    return np.maximum(squares, 0, out=squares)


# kernlab's kernels, with their arguments' defaults.
KERNELS: dict[str, dict[str, float]] = {
    "rbfdot": {"sigma": 1},
    "polydot": {"degree": 1, "scale": 1, "offset": 1},
    "vanilladot": {},
    "tanhdot": {"scale": 1, "offset": 1},
    "laplacedot": {"sigma": 1},
    "anovadot": {"sigma": 1, "degree": 1},
}


def compute_kernel_matrix(a: np.ndarray, b: np.ndarray, kernel: str, kpar: dict[str, Any]) -> np.ndarray:
    if kernel == "rbfdot":
        gram = compute_squared_distances(a, b)
    elif kernel == "laplacedot":
        from scipy.spatial.distance import cdist

        gram = cdist(a, b)
    elif kernel == "anovadot":
        gaussians = (
            np.exp(-kpar["sigma"] * np.subtract.outer(*pair) ** 2) for pair in zip(a.T, b.T, strict=True)
        )
        return sum(gaussians) ** kpar["degree"]
    else:
        gram = (kpar.get("scale", 1) * a) @ b.T + kpar.get("offset", 0)
        return np.tanh(gram) if kernel == "tanhdot" else _raise_to_power(gram, kpar.get("degree", 1))
    gram *= -kpar["sigma"]
    return np.exp(gram, out=gram)


def _raise_to_power(base: np.ndarray, degree: int) -> np.ndarray:
    """Compute `base ** degree` by repeated multiplication, which is many times faster."""
    result = base
    for _ in range(degree - 1):
        result = result * base
    return result


def fit_embedding(x: np.ndarray, gram: np.ndarray, count: int, scale: float = 1) -> Embedding:
    """Return up to `count` leading components of `gram`, which is overwritten."""
    from scipy.sparse.linalg import eigsh

    if not np.isfinite(means := gram.mean(axis=0)).all():
        raise DataError("The kernel overflows. Scale the columns first, as with step_normalize().")
    tolerance = 1e-14 * len(gram) * max(gram.max(), -gram.min())
    gram -= means
    gram -= (means - means.mean())[:, None]
    if max(gram.max(), -gram.min()) * len(gram) <= tolerance:
        raise DataError("The training rows are all alike, so there are no components.")
    if len(gram) > 200 and count < len(gram) // 10:
        values, vectors = eigsh(gram, count, which="LA", v0=np.random.default_rng(0).normal(size=len(gram)))
    else:
        values, vectors = np.linalg.eigh(gram)
    kept = np.argsort(-values)[: min(count, np.count_nonzero(values > tolerance))]
    loadings = normalize_signs(vectors[:, kept]) * (scale / np.sqrt(values[kept]))
    loadings -= loadings.mean(axis=0)  # so that a new row's kernel values need no centring of their own
    return Embedding(x, loadings, means @ loadings)


def find_nearest_rows(x: np.ndarray, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from tidymod.solvers.neighbor_search import NeighborIndex

    return NeighborIndex.from_rows(x).find_nearest(queries, min(count, len(x)), 2)


def compute_geodesics(x: np.ndarray, neighbors: int) -> tuple[np.ndarray, int]:
    """Return shortest paths in the nearest-neighbor graph, and its number of connected components."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components, dijkstra

    lengths, ends = find_nearest_rows(x, x, neighbors + 1)
    starts = np.arange(0, ends.size + 1, ends.shape[1], dtype=np.int32)
    # A sparse matrix would lose an edge of length 0, between equal rows.
    graph = csr_array(
        (np.maximum(lengths.ravel(), 1e-300), ends.ravel().astype(np.int32), starts), (len(x),) * 2
    )
    count, components = connected_components(graph, directed=False)
    if count > 1:
        graph = graph.maximum(_connect_components(x, components))
    return dijkstra(graph.maximum(graph.T)), count


def _connect_components(x: np.ndarray, components: np.ndarray) -> Any:
    """Return an edge between the closest rows of each pair of connected components."""
    from scipy.sparse import csr_array

    edges = []
    for component in range(1, components.max() + 1):
        members, earlier = np.flatnonzero(components == component), np.flatnonzero(components < component)
        lengths, nearest = (result[:, 0] for result in find_nearest_rows(x[members], x[earlier], 1))
        order = lengths.argsort()
        best = order[np.unique(components[earlier[order]], return_index=True)[1]]
        edges.append((np.maximum(lengths[best], 1e-300), earlier[best], members[nearest[best]]))
    lengths, starts, ends = map(np.concatenate, zip(*edges, strict=True))
    return csr_array((lengths, (starts.astype(np.int32), ends.astype(np.int32))), (len(x),) * 2)


def compute_query_geodesics(
    queries: np.ndarray, x: np.ndarray, paths: np.ndarray, neighbors: int
) -> np.ndarray:
    """Return shortest paths from `queries`, each of which joins the graph at its nearest rows."""
    lengths, ends = find_nearest_rows(x, queries, neighbors)
    shortest = np.full((len(queries), len(x)), np.inf)
    for length, end in zip(lengths.T, ends.T, strict=True):
        path_lengths = paths[end]
        path_lengths += length[:, None]
        np.minimum(shortest, path_lengths, out=shortest)
    return shortest
