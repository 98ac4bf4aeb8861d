"""Exact nearest-neighbor search that breaks ties by row order.

scikit-learn orders ties arbitrarily, so the first k results of a larger search need not equal a search for k,
and one search could not be reused for several values of k.

Bounding boxes exclude most rows when there are few columns. Where they do not, a Euclidean search excludes
rows by single-precision matrix products instead. Both rank the remaining rows by the same exact sums.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.jit import compile_cached, compile_inner
from tidymod.core.threads import choose_thread_count, map_in_threads
from tidymod.solvers.neighbor_products import ProductIndex
from tidymod.solvers.neighbor_ranking import compute_power_sum, insert_neighbor

LEAF_SIZE = 64
_BRANCH_SIZE = 32  # consecutive leaves that share an outer box
_PROBE_COUNT = 8  # queries that measure how many leaves the boxes exclude
_QUERY_BLOCK_SIZE = 256


class NeighborIndex(NamedTuple):
    """Rows split near medians into leaves, each stored by column with the box that bounds it."""

    leaves: np.ndarray
    rows: np.ndarray
    size: int
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def from_rows(cls, x: np.ndarray) -> NeighborIndex:
        x, leaf_count = np.require(x, float, ["C", "W"]), -(-len(x) // LEAF_SIZE)
        order, pending = np.arange(len(x)), [(0, leaf_count)]
        while pending:
            first, last = pending.pop()
            if last - first > 1:
                unit = _BRANCH_SIZE if last - first > _BRANCH_SIZE else 1  # a branch is a whole subtree
                middle = first + unit * max(1, (last - first + unit - 1) // (2 * unit))
                rows = order[first * LEAF_SIZE : last * LEAF_SIZE]
                split_column = _find_widest_column(x, rows[:: len(rows) // LEAF_SIZE].copy())
                rows[:] = rows[x[rows, split_column].argpartition((middle - first) * LEAF_SIZE)]
                pending += [(first, middle), (middle, last)]
        members = np.pad(order, (0, leaf_count * LEAF_SIZE - len(x)), mode="edge").reshape(
            leaf_count, LEAF_SIZE
        )
        stored = np.empty((leaf_count, x.shape[1], LEAF_SIZE))
        low, high = np.empty((2, x.shape[1], leaf_count))
        _fill_leaves(x, members, stored, low, high)
        return cls(stored, members, len(x), low, high)

    def find_nearest(self, queries: np.ndarray, k: int, power: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the Minkowski distances and indices of each query's `k` nearest rows, nearest first."""
        queries = np.require(queries, float, ["C", "W"])
        search: Callable[..., Any] = partial(
            _search_leaves, *self, *self._get_branch_boxes(), float(power), _tabulate_powers(power)
        )
        query_cost = 0.0
        if len(queries) > 8 * _PROBE_COUNT:
            probes = queries[np.linspace(0, len(queries) - 1, _PROBE_COUNT, dtype=int)]
            scanned_leaf_count = search(probes, *_allocate_results(_PROBE_COUNT, k)) / _PROBE_COUNT
            query_cost = scanned_leaf_count * LEAF_SIZE * (1 + 0.4 * queries.shape[1])  # in nanoseconds
            product_cost = ProductIndex.estimate_query_cost(self.size, queries.shape[1], k)
            if (
                power == 2
                and product_cost < query_cost
                and ProductIndex.supports(self.low, self.high, queries)
            ):
                search, query_cost = ProductIndex.from_rows(self._restore_rows()).search, product_cost
        sums, rows = _allocate_results(len(queries), k)
        blocks = (slice(i, i + _QUERY_BLOCK_SIZE) for i in range(0, len(queries), _QUERY_BLOCK_SIZE))
        thread_count = choose_thread_count(query_cost * len(queries))
        list(
            map_in_threads(
                lambda block: search(queries[block], sums[block], rows[block]), blocks, thread_count
            )
        )
        return sums ** (1 / power), rows

    def _get_branch_boxes(self) -> tuple[np.ndarray, np.ndarray]:
        starts = np.arange(0, len(self.leaves), _BRANCH_SIZE)
        return np.minimum.reduceat(self.low, starts, axis=1), np.maximum.reduceat(self.high, starts, axis=1)

    def _restore_rows(self) -> np.ndarray:
        """Return the matrix that `from_rows` was given."""
        x = np.zeros((self.size, self.leaves.shape[1]))
        x[self.rows] = self.leaves.transpose(0, 2, 1)
        return x


def _allocate_results(query_count: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((query_count, k), np.inf), np.zeros((query_count, k), dtype=np.int64)


def _tabulate_powers(power: float) -> np.ndarray:
    """Return a lower bound of `d ** power` for each value of the upper 16 bits of a float32 `d` >= 0."""
    if power in (1, 2):
        return np.empty(0)
    with np.errstate(over="ignore", under="ignore"):
        scales = (2.0 ** np.arange(-127, 129)) ** power
        # The margins cover rounding to float32, and the error of the powers.
        mantissas = ((1 + np.arange(128) / 128) * (1 - 1e-6)) ** power * (1 - 1e-12)
        scales[0], scales[scales < 1e-290] = 0, 0  # subnormal numbers have no relative precision
        return np.outer(np.minimum(scales, 1e300), np.minimum(mantissas, 1e300)).ravel()


@compile_cached(nogil=True)
def _find_widest_column(x: np.ndarray, rows: np.ndarray) -> int:
    """Return the column whose variance in `rows` is the largest."""
    sums, squares = np.zeros(x.shape[1]), np.zeros(x.shape[1])
    for row in rows:
        for j in range(x.shape[1]):
            deviation = x[row, j] - x[rows[0], j]
            sums[j] += deviation
            squares[j] += deviation * deviation
    widest = 0
    for j in range(x.shape[1]):
        squares[j] -= sums[j] * sums[j] / len(rows)
        widest = j if squares[j] > squares[widest] else widest
    return widest


@compile_cached(nogil=True)
def _fill_leaves(
    x: np.ndarray, members: np.ndarray, leaves: np.ndarray, low: np.ndarray, high: np.ndarray
) -> None:
    for leaf in range(len(members)):
        for j in range(x.shape[1]):
            smallest, largest = np.inf, -np.inf
            for i in range(LEAF_SIZE):
                value = x[members[leaf, i], j]
                leaves[leaf, j, i] = value
                smallest, largest = min(smallest, value), max(largest, value)
            low[j, leaf], high[j, leaf] = smallest, largest


@compile_inner()
def _bound_power(difference: float, power: float, power_table: np.ndarray) -> float:
    """Return a lower bound of `abs(difference) ** power`, which is exact if `power` is 1 or 2."""
    if power == 2:
        return difference * difference
    if power == 1:
        return abs(difference)
    return power_table[(np.float32(difference).view(np.int32) >> 16) & 0x7FFF]


@compile_inner()
def _bound_boxes(
    low: np.ndarray, high: np.ndarray, first: int, query: np.ndarray, power: float, power_table: np.ndarray,
    bounds: np.ndarray,
) -> int:  # fmt: skip
    """Set `bounds` for the boxes from `first` on, and return the index of the smallest."""
    for box in range(len(bounds)):
        bounds[box] = 0
    for j in range(len(query)):
        value, lows, highs = query[j], low[j, first:], high[j, first:]
        for box in range(len(bounds)):
            bounds[box] += _bound_power(min(max(value, lows[box]), highs[box]) - value, power, power_table)
    nearest = 0
    for box in range(len(bounds)):
        nearest = box if bounds[box] < bounds[nearest] else nearest
    return nearest


@compile_inner()
def _step_outwards(centre: int, step: int, count: int) -> int:
    """Return element `step` of `centre`, `centre` + 1, `centre` - 1 and so on, modulo `count`."""
    index = centre + (step + 1) // 2 if step % 2 else centre - step // 2
    return index + count if index < 0 else index - count if index >= count else index


@compile_cached(nogil=True)
def _search_leaves(
    leaves: np.ndarray, members: np.ndarray, row_count: int, low: np.ndarray, high: np.ndarray,
    branch_low: np.ndarray, branch_high: np.ndarray, power: float, power_table: np.ndarray,
    queries: np.ndarray, sums: np.ndarray, rows: np.ndarray,
) -> int:  # fmt: skip
    """Fill `sums` and `rows`, and return the number of leaves that were scanned."""
    branch_bounds, leaf_buffer = np.empty(branch_low.shape[1]), np.empty(_BRANCH_SIZE)
    totals, last, scanned_count = np.empty(LEAF_SIZE), sums.shape[1] - 1, 0
    for q in range(len(queries)):
        query = queries[q]
        nearest_branch = _bound_boxes(
            branch_low, branch_high, np.int64(0), query, power, power_table, branch_bounds
        )
        # Adjacent boxes are close in space, so the search proceeds outwards from the nearest.
        for branch_step in range(len(branch_bounds)):
            branch = _step_outwards(nearest_branch, branch_step, len(branch_bounds))
            if branch_bounds[branch] > sums[q, last]:
                continue
            first = branch * _BRANCH_SIZE
            bounds = leaf_buffer[: len(leaves) - first]
            nearest_leaf = _bound_boxes(low, high, first, query, power, power_table, bounds)
            for step in range(len(bounds)):
                leaf = first + _step_outwards(nearest_leaf, step, len(bounds))
                if bounds[leaf - first] > sums[q, last]:
                    continue
                scanned_count += 1
                for i in range(LEAF_SIZE):
                    totals[i] = 0
                for j in range(len(query)):
                    value = query[j]
                    if not low[j, leaf] == high[j, leaf] == value:
                        for i in range(len(totals)):
                            totals[i] += _bound_power(leaves[leaf, j, i] - value, power, power_table)
                for i in range(min(LEAF_SIZE, row_count - leaf * LEAF_SIZE)):
                    total = totals[i]
                    if total <= sums[q, last]:
                        if len(power_table):
                            total = compute_power_sum(leaves[leaf, :, i], query, power)
                        insert_neighbor(sums, rows, q, total, members[leaf, i])
    return scanned_count
