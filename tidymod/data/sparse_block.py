"""`SparseBlock`, the storage that sparse columns share, and its variant for a factor's indicators."""

from functools import cached_property
from typing import Any

import numpy as np

from tidymod.data.sorting import argsort_codes

Sparse = Any  # a SciPy sparse array, which cannot be named without loading SciPy


class SparseBlock:
    """A matrix in which each column equals its fill value, except at the stored entries.

    `matrix` is a float64 CSC array without duplicate entries, which holds the values themselves. The fill
    values are 0 until a step shifts the columns. A block is never modified.
    """

    def __init__(
        self, matrix: Sparse, fill_values: np.ndarray | None = None, is_explicit: bool = False
    ) -> None:
        self.matrix, self.shape = matrix, matrix.shape
        self.fill_values = np.zeros(matrix.shape[1]) if fill_values is None else fill_values
        self.is_explicit = is_explicit  # the user chose sparse storage, so frames keep it

    @cached_property
    def entry_counts(self) -> np.ndarray:
        """The number of stored entries of each column."""
        return np.diff(self.matrix.indptr)

    @cached_property
    def has_missing(self) -> np.ndarray:
        return self._find_columns(np.isnan)

    @cached_property
    def has_infinite(self) -> np.ndarray:
        return self._find_columns(np.isinf)

    def _find_columns(self, predicate: np.ufunc) -> np.ndarray:
        """Return a mask of the columns in which `predicate` is true for some row."""
        mask = predicate(self.fill_values) & (self.entry_counts < self.shape[0])
        entries = np.flatnonzero(predicate(self.matrix.data))
        mask[np.searchsorted(self.matrix.indptr, entries, side="right") - 1] = True
        return mask

    def get_entries(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the row indices and the values that column `index` stores."""
        start, stop = self.matrix.indptr[index : index + 2]
        return self.matrix.indices[start:stop], self.matrix.data[start:stop]

    def get_values(self, index: int, rows: slice) -> np.ndarray:
        """Return the contiguous `rows` of column `index` as a dense array."""
        start, stop, _ = rows.indices(self.shape[0])
        values = np.full(max(stop - start, 0), self.fill_values[index])
        row_indices, entries = self.get_entries(index)
        if len(values) < self.shape[0]:
            is_selected = (row_indices >= start) & (row_indices < stop)
            row_indices, entries = row_indices[is_selected] - start, entries[is_selected]
        values[row_indices] = entries
        return values

    def to_dense(self, indices: np.ndarray, rows: slice, dtype: type = np.float64) -> np.ndarray:
        """Return the contiguous `rows` of the columns at `indices`, with one row for each column."""
        is_whole = rows.indices(self.shape[0]) == (0, self.shape[0], 1)
        matrix = self.take_columns(indices).matrix if is_whole else self._by_row[rows][:, indices].tocsc()
        fill_values: np.ndarray = self.fill_values[indices, None].astype(dtype)
        values = np.repeat(fill_values, matrix.shape[0], axis=1)
        values[np.repeat(np.arange(len(indices)), np.diff(matrix.indptr)), matrix.indices] = matrix.data
        return values

    @cached_property
    def _by_row(self) -> Sparse:
        return self.matrix.tocsr()

    def find_missing(self, index: int) -> np.ndarray:
        return np.isnan(self.get_values(index, slice(None)))

    def take_rows(self, rows: np.ndarray) -> SparseBlock:
        return SparseBlock(self.matrix[rows], self.fill_values, self.is_explicit)

    def take_columns(self, indices: np.ndarray) -> SparseBlock:
        if np.array_equal(indices, np.arange(self.shape[1])):
            return self
        return SparseBlock(self.matrix[:, indices], self.fill_values[indices], self.is_explicit)

    def replace_values(self, entries: np.ndarray, fill_values: np.ndarray) -> SparseBlock:
        """Return a block that shares this one's index arrays, with other stored values and fill values."""
        from scipy.sparse import csc_array

        matrix = csc_array((entries, self.matrix.indices, self.matrix.indptr), self.shape)
        return SparseBlock(matrix, fill_values, self.is_explicit)

    def drop_fill_entries(self) -> SparseBlock:
        """Return an equal block in which no stored entry equals its column's fill value."""
        from scipy.sparse import csc_array

        is_kept = self.matrix.data != self.repeat_for_entries(self.fill_values)
        if is_kept.all():
            return self
        starts = np.append(0, self.reduce_by_column(np.add, is_kept, 0).cumsum()).astype(
            self.matrix.indptr.dtype
        )
        matrix = csc_array((self.matrix.data[is_kept], self.matrix.indices[is_kept], starts), self.shape)
        return SparseBlock(matrix, self.fill_values, self.is_explicit)

    def subtract_fill_values(self) -> Sparse:
        """Return the sparse matrix of the values minus their column's fill value."""
        if not self.fill_values.any():
            return self.matrix
        differences = self.matrix.data - self.repeat_for_entries(self.fill_values)
        return self.replace_values(differences, self.fill_values).matrix

    def repeat_for_entries(self, column_values: np.ndarray) -> np.ndarray:
        """Return, for each stored entry, its column's element of `column_values`."""
        return np.repeat(column_values, self.entry_counts)

    def reduce_by_column(self, ufunc: np.ufunc, entry_values: np.ndarray, empty_value: float) -> np.ndarray:
        """Reduce `entry_values`, which has an element for each stored entry, to a number per column."""
        results, is_used = np.full(self.shape[1], float(empty_value)), self.entry_counts > 0
        results[is_used] = ufunc.reduceat(entry_values, self.matrix.indptr[:-1][is_used], dtype=np.float64)
        return results

    def compute_limits(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each column's minimum and maximum, or NaN if all its values are missing."""
        fill_values = np.where(self.entry_counts < self.shape[0], self.fill_values, np.nan)
        return (
            np.fmin(self.reduce_by_column(np.fmin, self.matrix.data, np.nan), fill_values),
            np.fmax(self.reduce_by_column(np.fmax, self.matrix.data, np.nan), fill_values),
        )


def make_indicator_matrix(codes: np.ndarray, first: int, count: int) -> np.ndarray:
    """Return a row for each code in `range(first, count)`: booleans, or 0, 1 and NaN if a code is missing."""
    rows = codes == np.arange(first, count, dtype=codes.dtype)[:, None]
    if len(codes) and codes.min() < 0:
        rows = rows.astype(np.float32)
        rows[:, codes < 0] = np.nan
    return rows


class IndicatorBlock(SparseBlock):
    """An indicator column for each level of a factor.

    `matrix` is built on demand, because a missing code takes a stored entry in every column.
    """

    def __init__(self, codes: np.ndarray, level_count: int, is_explicit: bool = False) -> None:
        self.codes, self.missing, self.is_explicit = codes, codes < 0, is_explicit
        self.shape, self.fill_values = (len(codes), level_count), np.zeros(level_count)

    @cached_property
    def matrix(self) -> Sparse:
        from scipy.sparse import csc_array

        missing_count, level_count = np.count_nonzero(self.missing), self.shape[1]
        order = argsort_codes(self.codes.astype(np.intp) + 1, level_count + 1).astype(np.int32)
        starts = np.append(0, self.level_counts.cumsum()).astype(np.int32)
        ones = csc_array((np.ones(starts[-1]), order[missing_count:], starts), self.shape)
        if not missing_count:
            return ones
        missing_column = csc_array(np.where(self.missing, np.nan, 0)[:, None])
        return ones + missing_column[:, np.zeros(level_count, dtype=np.intp)]

    @cached_property
    def level_counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=self.shape[1] + 1)[1:]

    @cached_property
    def entry_counts(self) -> np.ndarray:
        return self.level_counts + np.count_nonzero(self.missing)

    def _find_columns(self, predicate: np.ufunc) -> np.ndarray:
        return np.full(self.shape[1], predicate(np.nan) and self.missing.any())

    def compute_limits(self) -> tuple[np.ndarray, np.ndarray]:
        present_count = self.level_counts.sum()
        scale = 1.0 if present_count else np.nan
        return (self.level_counts == present_count) * scale, (self.level_counts > 0) * scale

    def get_values(self, index: int, rows: slice) -> np.ndarray:
        return make_indicator_matrix(self.codes[rows], index, index + 1)[0]

    def to_dense(self, indices: np.ndarray, rows: slice, dtype: type = np.float64) -> np.ndarray:
        codes = self.codes[rows]
        values = (codes == indices[:, None]).astype(dtype)
        if (is_missing := codes < 0).any():
            values[:, is_missing] = np.nan
        return values

    def find_missing(self, index: int) -> np.ndarray:
        return self.missing

    def take_rows(self, rows: np.ndarray) -> SparseBlock:
        return IndicatorBlock(self.codes.take(rows), self.shape[1], self.is_explicit)
