"""A fixed sample of rows, from which storage is chosen by the values alone."""

from collections.abc import Sequence

import numpy as np

from tidymod.data.sparse_column import BlockView, compress_columns, group_by_block
from tidymod.data.table import Table

_SAMPLE_ROW_COUNT = 65
# The minimum size, and the minimum fraction of equal values in a column, for `split_by_sparsity`.
_MIN_SPARSE_CELLS, _MIN_FILL_FRACTION = 2_000_000, 0.875


def sample_rows(table: Table) -> np.ndarray:
    """Return a fixed sample of rows as a matrix. Golden-ratio spacing avoids any period in the data."""
    rows = (np.arange(_SAMPLE_ROW_COUNT) * 0.6180339887498949 % 1 * len(table)).astype(np.intp)
    columns = list(table.columns.values())
    dense_positions, views = group_by_block(columns)
    sample = np.empty((len(columns), len(rows)))
    for position in dense_positions:
        sample[position] = columns[position].values[rows]
    for block, positions, indices in views:
        sample[positions] = block.take_rows(rows).to_dense(indices, slice(None))
    return sample.T


def find_median_values(sample: np.ndarray) -> np.ndarray:
    """Return each column's middle element, which is the value of the majority of rows if there is one."""
    return np.sort(sample, axis=0)[len(sample) // 2]


def split_by_sparsity(table: Table, names: Sequence[str]) -> tuple[Sequence[int], list[BlockView]]:
    """Return the positions in `names` of the columns to read densely, and a block of any others.

    Unlike `group_by_block`, this ignores the storage, so sums over the result do not differ even by rounding.
    """
    if len(table) * len(names) < _MIN_SPARSE_CELLS:
        return range(len(names)), []
    sample = sample_rows(table.select(names))
    fill_values = find_median_values(sample)
    is_sparse = (np.mean(sample == fill_values, axis=0) >= _MIN_FILL_FRACTION) & np.isfinite(fill_values)
    if not is_sparse.any():
        return range(len(names)), []
    positions = np.flatnonzero(is_sparse)
    columns = [table.columns[names[position]] for position in positions.tolist()]
    block = compress_columns(columns, fill_values[positions], len(table))
    return np.flatnonzero(~is_sparse).tolist(), [BlockView(block, positions, np.arange(len(positions)))]
