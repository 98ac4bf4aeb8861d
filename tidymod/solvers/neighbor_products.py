"""Euclidean nearest neighbors, shortlisted by single-precision matrix products and ranked exactly.

For a centred query a and row b, the squared distance is |a|^2 + (|b|^2 - 2 a.b). In float32, with d columns
and any order of summation, the second term has an error under (d + 4) * 2^-24 * (|a|^2 + 2 |b|^2). A row is
dropped only if its lower bound exceeds the upper bounds of k other rows.
"""

from typing import NamedTuple

import numpy as np

from tidymod.core.jit import compile_cached, compile_inner
from tidymod.solvers.neighbor_ranking import compute_power_sum, insert_neighbor

_BLOCK_SIZE = 128  # rows whose products with a block of queries stay in the cache
_CHUNK_SIZE = 32  # products that one vectorized comparison covers
_MAX_VALUE = 1e12  # keeps sums of squares within the range of float32
_UNDERFLOW_ERROR = 1e-30


class ProductIndex(NamedTuple):
    """Rows, and float32 `factors` whose product with a centred query and a 1 is the lower bound."""

    x: np.ndarray
    centre: np.ndarray
    factors: np.ndarray  # shape (block_count, column_count + 1, _BLOCK_SIZE)
    margins: np.ndarray  # each row's upper bound minus its lower bound

    @staticmethod
    def supports(*arrays: np.ndarray) -> bool:
        return all(array.min() > -_MAX_VALUE and array.max() < _MAX_VALUE for array in arrays)

    @staticmethod
    def estimate_query_cost(row_count: int, column_count: int, k: int) -> float:
        """Return the approximate nanoseconds for one query."""
        return row_count * (0.4 + 0.025 * column_count) + k * (600 + 2 * column_count)

    @classmethod
    def from_rows(cls, x: np.ndarray) -> ProductIndex:
        centre = np.median(x[:: len(x) // 100 + 1], axis=0)
        factors = np.zeros((-(-len(x) // _BLOCK_SIZE), x.shape[1] + 1, _BLOCK_SIZE), np.float32)
        margins = np.empty(len(x))
        for block, start in zip(factors, range(0, len(x), _BLOCK_SIZE), strict=True):
            centred = x[start : start + _BLOCK_SIZE] - centre
            norms, errors = _compute_norms(centred)
            block[:-1, : len(centred)], block[-1, : len(centred)] = -2 * centred.T, norms - 2 * errors
            margins[start : start + _BLOCK_SIZE] = 4 * errors
        return cls(x, centre, factors, margins)

    def search(self, queries: np.ndarray, sums: np.ndarray, rows: np.ndarray) -> None:
        """Fill `sums`, which start at infinity, and `rows` with each query's nearest rows."""
        centred, extended = queries - self.centre, np.ones((len(queries), len(self.centre) + 1), np.float32)
        extended[:, :-1] = centred
        shortlist = _Shortlist.create(2 * _compute_norms(centred)[1], sums.shape[1])
        products = np.empty((len(queries), _BLOCK_SIZE), np.float32)
        chunks = products.reshape(len(queries), -1, _CHUNK_SIZE)
        _search_blocks(self, queries, extended, products, chunks, shortlist, sums, rows)


class _Shortlist(NamedTuple):
    """For each query, the rows that await an exact distance, and a heap of the k smallest upper bounds."""

    rows: np.ndarray
    lower_bounds: np.ndarray
    counts: np.ndarray
    upper_bounds: np.ndarray
    margins: np.ndarray  # the query's own part of the difference between the bounds

    @classmethod
    def create(cls, margins: np.ndarray, k: int) -> _Shortlist:
        count, capacity = len(margins), 64 + 8 * k  # about k * log(row_count / k) rows are ever listed
        rows, lower_bounds = np.empty((count, capacity), np.int64), np.empty((count, capacity))
        return cls(rows, lower_bounds, np.zeros(count, np.int64), np.full((count, k), np.inf), margins)


def _compute_norms(centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared norms, and the errors that they imply, doubled to cover every other rounding."""
    norms = np.einsum("ij,ij->i", centred, centred)
    return norms, (centred.shape[1] + 4) * 2.0**-23 * norms + _UNDERFLOW_ERROR


@compile_inner(inline="always")
def _replace_largest(heaps: np.ndarray, q: int, bound: float) -> None:
    """Replace the root of the max-heap in row `q` of `heaps` with the smaller `bound`."""
    index, child, size = 0, 1, heaps.shape[1]
    while child < size:
        if child + 1 < size:
            child += heaps[q, child + 1] > heaps[q, child]
        if heaps[q, child] <= bound:
            break
        heaps[q, index] = heaps[q, child]
        index, child = child, 2 * child + 1
    heaps[q, index] = bound


@compile_inner()
def _rank_shortlist(
    x: np.ndarray, queries: np.ndarray, shortlist: _Shortlist, q: int, sums: np.ndarray, rows: np.ndarray
) -> None:
    """Empty the shortlist of query `q` into its neighbors."""
    limit = shortlist.upper_bounds[q, 0] + shortlist.margins[q]
    for index in range(shortlist.counts[q]):
        if shortlist.lower_bounds[q, index] <= limit:
            row = shortlist.rows[q, index]
            insert_neighbor(sums, rows, q, compute_power_sum(x[row], queries[q], 2.0), row)
    shortlist.counts[q] = 0


@compile_cached(nogil=True)
def _search_blocks(
    index: ProductIndex, queries: np.ndarray, extended: np.ndarray, products: np.ndarray, chunks: np.ndarray,
    shortlist: _Shortlist, sums: np.ndarray, rows: np.ndarray,
) -> None:  # fmt: skip
    """Fill `sums` and `rows`. `chunks` is a view of `products`, the buffer for one block."""
    x, _, factors, margins = index
    listed_rows, lower_bounds, counts, upper_bounds, query_margins = shortlist
    chunk_count, chunk_size = chunks.shape[1:]  # a loop of constant length would be unrolled, not vectorized
    for block in range(len(factors)):
        np.dot(extended, factors[block], products)
        for q in range(len(queries)):
            # Rounding is monotonic, so a float32 that is within the limit is within the rounded limit.
            limit = np.float32(upper_bounds[q, 0] + query_margins[q])
            for chunk in range(chunk_count):
                candidate_count = np.int32(0)
                for i in range(chunk_size):
                    candidate_count = np.int32(candidate_count + (chunks[q, chunk, i] <= limit))
                if not candidate_count:
                    continue
                first = (block * chunk_count + chunk) * chunk_size
                for i in range(min(chunk_size, len(x) - first)):
                    lower_bound = chunks[q, chunk, i]
                    if lower_bound <= limit:
                        row = first + i
                        if lower_bound + margins[row] < upper_bounds[q, 0]:
                            _replace_largest(upper_bounds, q, lower_bound + margins[row])
                        limit = np.float32(upper_bounds[q, 0] + query_margins[q])
                        listed_rows[q, counts[q]], lower_bounds[q, counts[q]] = row, lower_bound
                        counts[q] += 1
                        if counts[q] == listed_rows.shape[1]:
                            _rank_shortlist(x, queries, shortlist, q, sums, rows)
    for q in range(len(queries)):
        _rank_shortlist(x, queries, shortlist, q, sums, rows)
