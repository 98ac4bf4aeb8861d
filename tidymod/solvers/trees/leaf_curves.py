"""Survival curves from the training outcomes in the leaves that a row reaches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

_MAX_BLOCK_CELLS = 2**20  # rows times distinct times that are held at once
_MEDIAN_TOLERANCE = 1e-9  # a curve that equals 0.5 up to rounding has not passed it


class LeafTable(NamedTuple):
    """A sparse table with a row for each leaf and a column for each distinct time. Repeats are summed."""

    leaf_indices: np.ndarray
    time_indices: np.ndarray
    values: np.ndarray

    def to_matrix(self, leaf_count: int, time_count: int) -> csr_array:
        # This constructor checks the indices, which may come from a file.
        return coo_array(
            (self.values, (self.leaf_indices, self.time_indices)), (leaf_count, time_count)
        ).tocsr()


def build_membership(leaf_indices: np.ndarray, leaf_count: int) -> csr_array:
    """Return the indicator matrix of `leaf_indices`, which has the shape (row_count, tree_count)."""
    row_count, tree_count = leaf_indices.shape
    starts = np.arange(row_count + 1) * tree_count
    membership = csr_array(
        (np.ones(leaf_indices.size), leaf_indices.ravel(), starts), (row_count, leaf_count)
    )
    membership.check_format()  # products check no bounds
    return membership


def map_row_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, width: int) -> np.ndarray:
    """Apply `function`, which needs `width` cells for each row, to blocks of `rows`."""
    step = max(_MAX_BLOCK_CELLS // width, 1)
    return np.concatenate([function(rows[start : start + step]) for start in range(0, len(rows), step)])


def find_median_times(times: np.ndarray, survival: np.ndarray) -> np.ndarray:
    """Return the first of `times` at which each row of `survival` is below 0.5, or infinity."""
    return np.append(times, np.inf)[np.count_nonzero(survival > 0.5 - _MEDIAN_TOLERANCE, axis=1)]
