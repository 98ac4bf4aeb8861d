"""Traverses the trees of a random forest, for predictions and permutation importance."""

from typing import NamedTuple

import numpy as np
from numpy import ndarray, uint64

from tidymod.solvers.trees.forest_growth import draw_uniform
from tidymod.solvers.trees.jit import compile_inlined, compile_tree_kernel

_BLOCK_SIZE = 512  # rows that descend a tree together
_NO_BAGS = np.empty((0, 0), np.int32)


class TreeBatch(NamedTuple):
    """A batch of a forest's trees, grown together."""

    nodes: ndarray
    leaves: ndarray
    roots: ndarray


@compile_tree_kernel
def _add_estimates(
    nodes: ndarray, leaves: ndarray, roots: ndarray, x: ndarray, bags: ndarray, totals: ndarray, work: ndarray
) -> None:
    """A block of rows descends level by level and without branches, so that the memory latencies overlap."""
    rows, active_rows, node_indices, leaf_indices = work[0], work[1], work[2], work[3]
    for tree in range(len(roots)):
        for start in range(0, len(x), _BLOCK_SIZE):
            block, row_count = x[start : start + _BLOCK_SIZE], uint64(0)
            for row in range(uint64(len(block))):
                rows[row_count] = active_rows[row_count] = row
                node_indices[row_count] = roots[tree]
                row_count += uint64(len(bags) == 0 or bags[tree, uint64(start) + row] == 0)
            active_count = row_count
            while active_count:
                previous_count, active_count = active_count, uint64(0)
                for i in range(previous_count):
                    active_row, node = active_rows[i], nodes[node_indices[i]]
                    left, goes_right = node.left, block[active_row, node.feature] > node.threshold
                    active_rows[active_count], node_indices[active_count] = active_row, left + goes_right
                    leaf_indices[active_row] = ~left
                    active_count += uint64(left >= 0)
            for k in range(uint64(leaves.shape[1])):
                for i in range(row_count):
                    totals[uint64(start) + rows[i], k] += leaves[leaf_indices[rows[i]], k]


def sum_estimates(batch: TreeBatch, x: ndarray, bags: ndarray = _NO_BAGS) -> ndarray:
    """Return each row's sum of the trees' estimates, without the trees whose bag holds it."""
    totals = np.zeros((len(x), batch.leaves.shape[1]))
    _add_estimates(*batch, x, bags, totals, np.empty((4, _BLOCK_SIZE), np.uint32))
    return totals


@compile_inlined
def _compute_row_error(
    batch: TreeBatch,
    node_index: int,
    values: ndarray,
    feature: int,
    donor_values: ndarray,
    column_count: int,
    y: float,
) -> float:
    """Return a row's squared error from `node_index`, with `feature` taken from `donor_values`."""
    node = batch.nodes[node_index]
    while node.left >= 0:
        swapped = (node.feature == feature) | (node.feature == feature + column_count)
        value = donor_values[node.feature] if swapped else values[node.feature]
        node = batch.nodes[node.left + (value > node.threshold)]
    if batch.leaves.shape[1] == 1:
        return (y - batch.leaves[~node.left, 0]) ** 2
    return (1 - batch.leaves[~node.left, int(y)]) ** 2


@compile_tree_kernel
def add_permutation_errors(
    batch: TreeBatch,
    x: ndarray,
    y: ndarray,
    bags: ndarray,
    increases: ndarray,
    rows: ndarray,
    last_visit: ndarray,
    state: ndarray,
) -> None:
    """Fill `increases` with each tree's increase in out-of-bag error when each column is permuted.

    Only the columns on a row's path can change its leaf, and only from the first node that reads them.
    """
    column_count, visit = increases.shape[1], 0
    for tree in range(len(bags)):
        row_count = 0
        for row in range(len(x)):
            rows[row_count] = row
            row_count += bags[tree, row] == 0
        for row in rows[:row_count]:
            visit += 1
            node_index = np.int64(batch.roots[tree])
            base_error = _compute_row_error(
                batch, node_index, x[row], np.int64(0), x[row], column_count, y[row]
            )
            while batch.nodes[node_index].left >= 0:
                node = batch.nodes[node_index]
                feature = np.int64(node.feature) % column_count
                if last_visit[feature] != visit:
                    last_visit[feature], donor = visit, rows[int(draw_uniform(state) * row_count)]
                    permuted_error = _compute_row_error(
                        batch, node_index, x[row], feature, x[donor], column_count, y[row]
                    )
                    increases[tree, feature] += (permuted_error - base_error) / row_count
                node_index = node.left + (x[row, node.feature] > node.threshold)
