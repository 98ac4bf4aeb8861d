"""Preprocessing for a forest: column ranks, the order of factor levels, and each tree's row sample."""

from functools import partial
from typing import Any

import numpy as np
from numpy import ndarray

from tidymod.core.threads import map_in_threads


def rank_columns(x: ndarray, thread_count: int) -> tuple[ndarray, ndarray, ndarray]:
    """Return each column's ranks, all columns' distinct values concatenated, and their offsets."""
    ranks, distinct = np.empty(x.shape[::-1], np.uint32), []
    find_distinct = partial(np.unique, return_inverse=True)
    for index, (values, column_ranks) in enumerate(map_in_threads(find_distinct, x.T, thread_count)):
        ranks[index] = column_ranks
        distinct.append(values[:-1] if np.isnan(values[-1]) else values)
    return ranks, np.concatenate(distinct), np.cumsum([0, *map(len, distinct)])


def order_levels(codes: ndarray, level_count: int, y: ndarray, class_count: int) -> ndarray:
    """Rank levels by mean outcome or, for multiclass, by the first principal component of proportions.

    Levels that have no rows come last.
    """
    is_observed = ~np.isnan(codes)
    levels, y = codes[is_observed].astype(np.intp), y[is_observed]
    sizes = np.bincount(levels, minlength=level_count)
    if class_count > 2:
        table = np.bincount(
            levels * class_count + y.astype(np.intp), minlength=level_count * class_count
        ).reshape(level_count, -1)
        centred = table / np.maximum(sizes, 1)[:, None] - table.sum(axis=0) / max(len(y), 1)
        scores = centred @ np.linalg.eigh(centred.T * sizes @ centred).eigenvectors[:, -1]
    else:
        scores = np.bincount(levels, y, level_count) / np.maximum(sizes, 1)
    return np.argsort(np.argsort(np.where(sizes > 0, scores, np.inf), kind="stable")).astype(np.float64)


def draw_bags(
    rng: np.random.Generator,
    tree_count: int,
    y: ndarray,
    weights: ndarray | None,
    fraction: Any,
    replace: bool,
) -> ndarray:
    """Return each tree's count of each row. `fraction` is of all rows, and may be given by class."""
    row_count = len(y)
    if np.ndim(fraction):
        row_weights = np.ones(row_count) if weights is None else weights
        class_bags = [
            draw_bags(rng, tree_count, y, row_weights * (y == k), class_fraction, replace)
            for k, class_fraction in enumerate(fraction)
        ]
        return np.stack(class_bags).sum(axis=0, dtype=np.int32)
    size = max(int(row_count * fraction), 1)
    if not replace:  # weighted sampling without replacement: take the smallest exponential keys
        keys = rng.standard_exponential((tree_count, row_count))
        if weights is not None:
            with np.errstate(divide="ignore"):
                keys /= weights
        size = min(size, row_count if weights is None else int(np.count_nonzero(weights)))
        sampled_rows = np.argpartition(keys, size - 1, axis=1)[:, :size]
    elif weights is None:
        sampled_rows = rng.integers(row_count, size=(tree_count, size))
    else:
        return rng.multinomial(size, weights / weights.sum(), tree_count).astype(np.int32) * (weights > 0)
    sampled_rows = sampled_rows + row_count * np.arange(tree_count)[:, None]
    return (
        np.bincount(sampled_rows.ravel(), minlength=tree_count * row_count)
        .reshape(tree_count, row_count)
        .astype(np.int32)
    )
