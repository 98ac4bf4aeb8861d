"""The exact distances and the order of neighbors, which every search method shares."""

import numpy as np

from tidymod.core.jit import compile_inner


@compile_inner()
def compute_power_sum(row: np.ndarray, query: np.ndarray, power: float) -> float:
    """Return the sum of `abs(row - query) ** power`, added in column order."""
    total = 0.0
    for j in range(len(query)):
        difference = row[j] - query[j]
        total += difference * difference if power == 2 else abs(difference) ** power
    return total


@compile_inner(inline="always")
def insert_neighbor(sums: np.ndarray, rows: np.ndarray, q: int, total: float, row: int) -> None:
    """Insert `row` among the neighbors of query `q`, which are sorted by sum and then by row."""
    index = count = sums.shape[1]
    while index and (
        total < sums[q, index - 1] or (total == sums[q, index - 1] and row < rows[q, index - 1])
    ):
        index -= 1
        if index + 1 < count:
            sums[q, index + 1], rows[q, index + 1] = sums[q, index], rows[q, index]
    if index < count:
        sums[q, index], rows[q, index] = total, row
