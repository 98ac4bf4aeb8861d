"""Quantile regression forests (Meinshausen, 2006), as ranger approximates them.

Each leaf holds the outcome of one random training row. The trees' values for a new row are then a sample
from its conditional distribution.
"""

from collections.abc import Sequence

import numpy as np

from tidymod.solvers.trees.forest_prediction import TreeBatch, sum_estimates

_MAX_BLOCK_CELLS = 2**23  # rows times trees that are held at once


def read_tree_values(batches: Sequence[TreeBatch], x: np.ndarray) -> np.ndarray:
    """Return the value of each row's leaf in each tree, with shape (tree_count, row_count)."""
    trees = [batch._replace(roots=root) for batch in batches for root in batch.roots[:, None]]
    values = np.empty((len(trees), len(x)))
    for tree, tree_values in zip(trees, values, strict=True):
        if tree.leaves.shape[1] != 1:
            raise ValueError(f"Each leaf must hold one value, not {tree.leaves.shape[1]}.")
        tree_values[:] = sum_estimates(tree, x)[:, 0]
    return values


def find_leaves(batch: TreeBatch, x: np.ndarray) -> np.ndarray:
    """Return the index of each row's leaf in `batch.leaves`, with shape (tree_count, row_count)."""
    indices = np.arange(len(batch.leaves), dtype=float)[:, None]
    return read_tree_values([batch._replace(leaves=indices)], x).astype(np.intp)


def draw_leaf_outcomes(
    batch: TreeBatch, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, rng: np.random.Generator
) -> TreeBatch:
    """Return `batch` with the outcome of one row in each leaf, drawn in proportion to `weights`."""
    leaf_indices = find_leaves(batch, x)
    keys = rng.standard_exponential(leaf_indices.shape)
    if weights is not None:
        with np.errstate(divide="ignore"):
            keys /= weights
    min_keys = np.full(len(batch.leaves), np.inf)
    np.minimum.at(min_keys, leaf_indices.ravel(), keys.ravel())
    trees, rows = np.nonzero(keys == min_keys[leaf_indices])
    leaves = batch.leaves.copy()
    leaves[leaf_indices[trees, rows], 0] = y[rows]
    return batch._replace(leaves=leaves)


def compute_forest_quantiles(
    batches: Sequence[TreeBatch], x: np.ndarray, levels: Sequence[float]
) -> np.ndarray:
    """Return the quantiles of the trees' values, with shape (row_count, level_count)."""
    tree_count = sum(len(batch.roots) for batch in batches)
    positions = (tree_count - 1) * np.array(levels)
    below, above = np.floor(positions).astype(np.intp), np.ceil(positions).astype(np.intp)
    quantiles = []
    for block in np.array_split(x, min(len(x) * tree_count // _MAX_BLOCK_CELLS + 1, len(x))):
        values = np.ascontiguousarray(read_tree_values(batches, block).T)
        values.sort(axis=1)
        quantiles.append(values[:, below] + (positions - below) * (values[:, above] - values[:, below]))
    return np.concatenate(quantiles)
