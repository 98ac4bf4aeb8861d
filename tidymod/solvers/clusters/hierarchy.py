"""The tree of hierarchical clustering, its cuts, and the assignment of new rows."""

from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError, format_count
from tidymod.core.validation import check_abbreviated_choice
from tidymod.solvers.clusters.distances import check_magnitude

LINKAGE_METHODS = ("ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median", "centroid")
MAX_TREE_ROWS = 20_000  # whose distances take 1.6 GB


class ClusterTree(NamedTuple):
    """The merges in the order in which they were made. A cluster is identified by its first row."""

    merges: np.ndarray  # shape (row_count - 1, 2); the merged cluster keeps the first of the two identifiers
    heights: np.ndarray

    @property
    def row_count(self) -> int:
        return len(self.heights) + 1

    def count_clusters(self, cut_height: float) -> int:
        """Return the number of clusters just before the first merge that is higher than `cut_height`."""
        return int(np.count_nonzero(np.maximum.accumulate(self.heights) > cut_height)) + 1

    def check_cluster_count(self, cluster_count: int) -> None:
        if cluster_count > self.row_count:
            raise DataError(
                f"The tree cannot be cut into {format_count(cluster_count, 'cluster')}, because it has "
                f"{format_count(self.row_count, 'row')}. Use fewer clusters."
            )

    def cut(self, cluster_count: int) -> np.ndarray:
        """Return each row's cluster, numbered in the order of the clusters' first rows."""
        self.check_cluster_count(cluster_count)
        parents, merges = np.arange(self.row_count), self.merges[: self.row_count - cluster_count]
        parents[merges[:, 1]] = merges[:, 0]
        for _ in range(self.row_count.bit_length()):  # each pass halves the distance to the root
            parents = parents[parents]
        return np.unique(parents, return_inverse=True)[1]

    def to_linkage_matrix(self) -> np.ndarray:
        """Return the tree in the format of `scipy.cluster.hierarchy`, with R's order of each pair."""
        nodes, sizes, rows = list(range(self.row_count)), [1] * self.row_count, []
        for step, (first, second) in enumerate(self.merges.tolist()):
            sizes[first] += sizes[second]
            rows.append((*sorted((nodes[first], nodes[second])), self.heights[step], sizes[first]))
            nodes[first] = self.row_count + step
        return np.array(rows, dtype=float).reshape(-1, 4)


def check_linkage_method(name: str, value: Any) -> str:
    return check_abbreviated_choice(name, value, LINKAGE_METHODS)


def build_tree(distances: np.ndarray, row_count: int, method: str) -> ClusterTree:
    """Return the tree of R's `hclust`. The condensed `distances` are overwritten."""
    from tidymod.solvers.clusters import linkage_kernels as kernels

    if np.isnan(check_magnitude(distances).sum()):
        raise DataError("Some distances between rows are undefined. Use another `dist_fun`.")
    rules = {
        "ward.D": kernels.WARD, "ward.D2": kernels.WARD, "single": kernels.SINGLE,
        "complete": kernels.COMPLETE, "average": kernels.AVERAGE, "mcquitty": kernels.MCQUITTY,
        "median": kernels.MEDIAN, "centroid": kernels.CENTROID,
    }  # fmt: skip
    if method == "ward.D2":
        np.square(distances, out=distances)
    rows = np.arange(row_count)
    offsets = rows * (2 * row_count - rows - 3) // 2 - 1
    work = (rows, np.ones(row_count), np.empty(row_count, dtype=np.int64), np.empty(row_count))
    merges, heights = np.empty((row_count - 1, 2), dtype=np.int64), np.empty(row_count - 1)
    kernels.merge_clusters(distances, offsets, rules[method], work, merges, heights)
    return ClusterTree(merges, np.sqrt(heights) if method == "ward.D2" else heights)


def find_linked_clusters(distances: np.ndarray, codes: np.ndarray, method: str) -> np.ndarray:
    """Return each new row's nearest cluster, from its `distances` to the training rows with `codes`."""
    if method == "single":
        return codes[distances.argmin(axis=1)]
    sizes = np.bincount(codes)
    starts, grouped = sizes.cumsum() - sizes, distances.take(np.argsort(codes, kind="stable"), axis=1)
    if method == "complete":
        linkages = np.maximum.reduceat(grouped, starts, axis=1)
    elif method == "median":
        linkages = np.column_stack(
            [np.median(part, axis=1) for part in np.split(grouped, starts[1:], axis=1)]
        )
    else:
        linkages = np.add.reduceat(grouped, starts, axis=1) / sizes
    return linkages.argmin(axis=1)
