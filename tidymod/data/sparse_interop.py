"""Conversions between sparse blocks, pandas sparse columns and SciPy sparse matrices."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.column import Column
from tidymod.data.pandas_interop import build_frame_from_blocks, get_column_kind
from tidymod.data.sparse_block import Sparse, SparseBlock
from tidymod.data.sparse_column import SparseColumn
from tidymod.data.storage import MAX_EXACT_INTEGER, get_dtype_name

_DEFAULT_DTYPES = {"double": "float64", "integer": "int64", "logical": "bool"}


def is_scipy_sparse(value: Any) -> bool:
    module = sys.modules.get("scipy.sparse")  # no such matrix exists before SciPy is imported
    return module is not None and module.issparse(value)


def fits_sparse_block(array: pd.arrays.SparseArray) -> bool:
    """Return whether a block's float64 values represent the values of `array` exactly."""
    if array.dtype.kind in "iu":
        return bool((np.abs(array.sp_values, dtype=np.float64) < MAX_EXACT_INTEGER).all())
    return array.dtype.kind in "fb"


def read_sparse_arrays(arrays: Mapping[str, Any], row_count: int) -> dict[str, Column]:
    """Return columns that view one block with a copy of the pandas sparse `arrays`."""
    from scipy.sparse import csc_array

    rows = [array.sp_index.to_int_index().indices for array in arrays.values()]
    entries = np.concatenate([array.sp_values for array in arrays.values()], dtype=np.float64)
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32 if len(entries) < 2**31 else np.int64)
    fill_values = [np.nan if array.fill_value is pd.NA else array.fill_value for array in arrays.values()]
    matrix = csc_array((entries, np.concatenate(rows), starts), (row_count, len(arrays)))
    block = SparseBlock(matrix, np.array(fill_values, dtype=np.float64), is_explicit=True)
    return {
        name: SparseColumn(
            block, index, (), get_column_kind(array), "original", get_dtype_name(array.sp_values.dtype)
        )
        for index, (name, array) in enumerate(arrays.items())
    }


def _make_sparse_arrays(block: SparseBlock, dtypes: Sequence[Any]) -> list[Any]:
    block = SparseBlock(block.matrix.sorted_indices(), block.fill_values)
    arrays = []
    for index, dtype in enumerate(dtypes):
        rows, values = block.get_entries(index)
        fill_value = block.fill_values[index].astype(dtype).item()
        arrays.append(
            pd.arrays.SparseArray.from_indices(values.astype(dtype), rows, block.shape[0], fill_value)
        )
    return arrays


def to_sparse_arrays(block: SparseBlock, columns: Sequence[Column]) -> list[Any]:
    """Return a pandas sparse array for each column of `block`, with the dtype of its entry in `columns`."""
    dtypes = []
    for index, column in enumerate(columns):
        dtype = np.dtype(np.sctypeDict.get(column.dtype or "") or _DEFAULT_DTYPES[column.kind])
        if dtype != np.float64:
            values = np.append(block.get_entries(index)[1], block.fill_values[index])
            with np.errstate(all="ignore"):
                dtype = dtype if np.array_equal(values.astype(dtype), values) else np.dtype(np.float64)
        dtypes.append(dtype)
    return _make_sparse_arrays(block, dtypes)


def convert_sparse_matrix(matrix: Sparse, names: Sequence[str] | None = None) -> pd.DataFrame:
    """Return a SciPy sparse matrix as a frame of sparse columns, named `names` or else by their indices."""
    from scipy.sparse import csc_array

    if matrix.ndim != 2 or matrix.dtype.kind not in "fiub":
        raise DataError(
            f"A sparse matrix must have two dimensions and real values, not the shape {matrix.shape} and "
            f"the dtype {matrix.dtype}."
        )
    row_count, column_count = matrix.shape
    if names is None:
        names = list(map(str, range(column_count)))
    elif len(names) != column_count:
        raise DataError(
            f"The sparse matrix has {column_count:,} columns, but the model was fitted to {len(names):,} "
            "predictor columns. Pass the same columns in the same order."
        )
    columns = csc_array(matrix, dtype=np.float64, copy=True)
    columns.sum_duplicates()
    arrays = _make_sparse_arrays(SparseBlock(columns), [np.float64] * column_count)
    blocks = [(array, np.array([index])) for index, array in enumerate(arrays)]
    return build_frame_from_blocks(blocks, pd.RangeIndex(row_count), list(names))
