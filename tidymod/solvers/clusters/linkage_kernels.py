"""Agglomerative clustering by a list of nearest neighbors (Murtagh, 1985).

SciPy's nearest-neighbor chain merges tied pairs in another order, so on rounded data its clusters differ
from R's.
"""

from typing import Any

import numpy as np

from tidymod.core.jit import compile_cached

WARD, SINGLE, COMPLETE, AVERAGE, MCQUITTY, MEDIAN, CENTROID = range(7)

_compile = compile_cached(nogil=True, error_model="numpy")


@_compile
def _combine_distances(rule: int, first: float, second: float, between: float, sizes: Any) -> float:
    """Return Lance and Williams' distance from a merged pair to a third cluster. `sizes` has all three."""
    first_size, second_size, other_size = sizes
    merged_size = first_size + second_size
    if rule == COMPLETE:
        return max(first, second)
    if rule == SINGLE:
        return min(first, second)
    if rule == WARD:
        total = (first_size + other_size) * first + (second_size + other_size) * second
        return (total - other_size * between) / (merged_size + other_size)
    if rule == MCQUITTY:
        return (first + second) / 2
    if rule == MEDIAN:
        return (first + second - between / 2) / 2
    total = first_size * first + second_size * second
    if rule == CENTROID:
        total -= first_size * second_size * between / merged_size
    return total / merged_size


@_compile
def _find_neighbor(distances: Any, offset: int, candidates: Any) -> tuple[int, float]:
    """Return the first nearest of `candidates`, whose distances are at `offset` plus their indices."""
    neighbor, minimum = -1, np.inf
    for candidate in candidates:
        if distances[offset + candidate] < minimum:
            neighbor, minimum = candidate, distances[offset + candidate]
    return neighbor, minimum


@_compile
def merge_clusters(distances: Any, offsets: Any, rule: int, work: Any, merges: Any, heights: Any) -> None:
    """Fill `merges` and `heights`, overwriting the condensed `distances`.

    A cluster is identified by its first row. The distance between rows i < j is at `offsets[i] + j`. `work`
    holds the sorted list of clusters, their sizes, and each one's nearest later cluster with its distance.
    """
    active, sizes, neighbors, minima = work
    for row in active:
        neighbors[row], minima[row] = _find_neighbor(distances, offsets[row], active[row + 1 :])
    for step in range(len(heights)):
        first = active[0]
        for cluster in active:
            if minima[cluster] < minima[first]:
                first = cluster
        second, height = neighbors[first], minima[first]
        merges[step, 0], merges[step, 1], heights[step] = first, second, height
        for index in range(len(active) - 1):
            if active[index] >= second:
                active[index] = active[index + 1]
        active = active[:-1]
        for other in active:
            if other != first:
                first_cell = offsets[min(first, other)] + max(first, other)
                second_cell = offsets[min(second, other)] + max(second, other)
                counts = (sizes[first], sizes[second], sizes[other])
                distance = _combine_distances(
                    rule, distances[first_cell], distances[second_cell], height, counts
                )
                distances[first_cell] = distance
                if other < first and distance < minima[other]:
                    neighbors[other], minima[other] = first, distance
        sizes[first] += sizes[second]
        for index, cluster in enumerate(active):
            if neighbors[cluster] == first or neighbors[cluster] == second:
                neighbors[cluster], minima[cluster] = _find_neighbor(
                    distances, offsets[cluster], active[index + 1 :]
                )
