"""The order in which CART visits each column's rows.

Where two columns divide a node alike, rounding decides between them, and rounding depends on the order
of tied values. A stable sort would often choose the other column. Hoare's quicksort, with a median of
three and insertion for short ranges, leaves ties in the order in which rpart sums them.
"""

import numpy as np
from numpy import ndarray

from tidymod.solvers.trees.jit import compile_tree_kernel

_INSERTION_SORT_SIZE = 11


@compile_tree_kernel
def _quicksort(keys: ndarray, rows: ndarray, stack: ndarray) -> None:
    stack[0, 0], stack[0, 1], stack_size = 0, len(keys) - 1, 1
    while stack_size:
        stack_size -= 1
        first, last = stack[stack_size, 0], stack[stack_size, 1]
        if last - first < _INSERTION_SORT_SIZE:
            for i in range(first + 1, last + 1):
                key, row, index = keys[i], rows[i], i
                while index > first and keys[index - 1] > key:
                    keys[index], rows[index] = keys[index - 1], rows[index - 1]
                    index -= 1
                keys[index], rows[index] = key, row
            continue
        low, high = first, last
        smaller, larger = min(keys[first], keys[last]), max(keys[first], keys[last])
        pivot = max(smaller, min(larger, keys[(first + last) // 2]))
        while low < high:
            while keys[low] < pivot:
                low += 1
            while keys[high] > pivot:
                high -= 1
            if low < high:
                if keys[low] > keys[high]:
                    keys[low], keys[high], rows[low], rows[high] = (
                        keys[high],
                        keys[low],
                        rows[high],
                        rows[low],
                    )
                low, high = low + 1, high - 1
        while low > first and keys[low] >= pivot:
            low -= 1
        while high < last and keys[high] <= pivot:
            high += 1
        # process the shorter range first, which bounds the stack depth
        longer = int(low - first < last - high)
        stack[stack_size + longer, 0], stack[stack_size + longer, 1] = first, low
        stack[stack_size + 1 - longer, 0], stack[stack_size + 1 - longer, 1] = high, last
        stack_size += 2


def sort_rows_by_column(columns: ndarray, n_levels: ndarray) -> ndarray:
    """Return each column's row indices by value, or for a factor by position, with missing values last."""
    order = np.tile(np.arange(columns.shape[1], dtype=np.uint32), (len(columns), 1))
    missing, stack = np.isnan(columns), np.empty((64, 2), np.int64)
    keys = np.where(missing, 0.0, columns)
    for column in np.flatnonzero(n_levels == 0):
        _quicksort(keys[column], order[column], stack)
    for column in np.flatnonzero(missing.any(axis=1)):
        rows = order[column]
        order[column] = rows[np.argsort(missing[column, rows], kind="stable")]
    return order
