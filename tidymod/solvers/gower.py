"""Nearest rows by Gower's distance, for numeric, categorical and boolean columns with missing values."""

import numpy as np

from tidymod.core.jit import compile_cached
from tidymod.core.threads import choose_thread_count, map_in_threads, split_range

GOWER_NUMERIC, GOWER_CATEGORICAL, GOWER_BOOLEAN = range(3)
_BLOCK_SIZE = 1024  # reference rows whose running sums stay in the cache


def find_gower_neighbors(
    reference: np.ndarray,
    queries: np.ndarray,
    column_types: np.ndarray,
    count: int,
    eps: float,
    threads: int | None = None,
) -> np.ndarray:
    """Return each query's `count` nearest reference rows, ties in row order; -1 if too few are comparable.

    A number's range is the reference's, widened by the query's own value. Ranges under `eps` are skipped.
    If `threads` is None, a large search uses the machine's cores.
    """
    columns, queries = np.ascontiguousarray(reference.T), np.ascontiguousarray(queries)
    low, high = np.fmin.reduce(columns, axis=1), np.fmax.reduce(columns, axis=1)
    ranges = np.fmax(high, queries) - np.fmin(low, queries)
    queries = np.where(
        (column_types == GOWER_NUMERIC) & ~((ranges >= eps) & np.isfinite(ranges)), np.nan, queries
    )
    nearest = np.full((len(queries), count), -1)
    thread_count = threads or choose_thread_count(reference.size * len(queries))

    def search_block(block: slice) -> None:
        _search_neighbors(columns, column_types, queries[block], ranges[block], nearest[block])

    list(map_in_threads(search_block, split_range(len(queries), thread_count), thread_count))
    return nearest


@compile_cached(error_model="numpy", inline="always")
def _accumulate_similarity(
    column: np.ndarray,
    column_type: int,
    value: float,
    value_range: float,
    similarities: np.ndarray,
    comparison_counts: np.ndarray,
) -> None:
    if column_type == GOWER_NUMERIC:
        for i in range(len(column)):
            is_observed = column[i] == column[i]
            similarity = 1.0 - abs(column[i] - value) / value_range
            similarities[i] += similarity if is_observed else 0.0
            comparison_counts[i] += 1.0 if is_observed else 0.0
    else:
        floor = 0.0 if column_type == GOWER_BOOLEAN else -np.inf  # a pair of False values is not compared
        for i in range(len(column)):
            is_comparable = column[i] + value > floor
            similarities[i] += 1.0 if is_comparable & (column[i] == value) else 0.0
            comparison_counts[i] += 1.0 if is_comparable else 0.0


@compile_cached(nogil=True, error_model="numpy")
def _search_neighbors(
    columns: np.ndarray,
    column_types: np.ndarray,
    queries: np.ndarray,
    ranges: np.ndarray,
    nearest: np.ndarray,
) -> None:
    last = nearest.shape[1] - 1
    similarities, comparison_counts, best = np.empty(_BLOCK_SIZE), np.empty(_BLOCK_SIZE), np.empty(last + 1)
    for q in range(len(queries)):
        best[:] = np.inf
        for first in range(0, columns.shape[1], _BLOCK_SIZE):
            size = min(_BLOCK_SIZE, columns.shape[1] - first)
            similarities[:], comparison_counts[:] = 0, 0
            for j in range(len(columns)):
                if queries[q, j] == queries[q, j]:
                    _accumulate_similarity(
                        columns[j][first : first + size],
                        column_types[j],
                        queries[q, j],
                        ranges[q, j],
                        similarities,
                        comparison_counts,
                    )
            for i in range(size):
                similarities[i] = 1.0 - similarities[i] / comparison_counts[i]
            for i in range(size):
                if similarities[i] < best[last]:
                    index = last
                    while index and similarities[i] < best[index - 1]:
                        best[index], nearest[q, index] = best[index - 1], nearest[q, index - 1]
                        index -= 1
                    best[index], nearest[q, index] = similarities[i], first + i
