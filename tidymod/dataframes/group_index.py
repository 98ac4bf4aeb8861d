"""Integer codes for sorting and grouping rows, in dplyr's order."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.factor_levels import factorize, format_level
from tidymod.data.pandas_interop import infer_column_type
from tidymod.data.sorting import argsort_codes, argsort_keys, encode_floats
from tidymod.dsl.matching import is_factor

RowCodes = tuple[np.ndarray, int]  # A code for each row, and an exclusive upper bound of the codes.
_MAX_CODES_PER_ROW = 8  # Above this, a table with an entry for each possible code is too sparse.


def compute_sort_codes(column: pd.Series, descending: bool = False) -> RowCodes:
    """Return codes that sort like `column`: factors by level, text by code point, missing values last."""
    if is_factor(column):
        codes, count = column.array.codes.astype(np.intp), len(column.array.categories)
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind in "ib" and len(column):
        values = column.to_numpy().astype(np.intp, copy=False)
        low, high = int(values.min()), int(values.max())
        if high - low <= 4 * len(values):
            return (high - values if descending else values - low), high - low + 1
        codes, count = _factorize_sorted(column)
    else:
        codes, count = _factorize_sorted(column)
    missing = codes < 0
    codes = count - 1 - codes if descending else codes
    codes[missing] = count
    return codes, count + 1


def compute_sort_key(column: pd.Series, descending: bool = False) -> RowCodes:
    """As `compute_sort_codes`, for `argsort_keys`. Floats are not ranked, so the bound may be 2**64."""
    if column.dtype == np.float64:
        return encode_floats(column.to_numpy(), descending)
    return compute_sort_codes(column, descending)


def factorize_by_appearance(column: pd.Series) -> tuple[np.ndarray, Any]:
    """Return codes, with -1 for missing values, and the distinct values as an array or an Index."""
    # Factorizing an array skips the Index of distinct values, which dominates the time of a short column.
    if isinstance(column.dtype, pd.StringDtype):
        return column.array.factorize()
    try:
        return pd.factorize(column.to_numpy() if column.dtype in (np.int64, np.float64) else column)
    except TypeError as error:
        raise DataError(f"Column {column.name!r} holds objects that cannot be compared ({error}).") from None


def _factorize_sorted(column: pd.Series) -> RowCodes:
    """Return dense ranks, with -1 for missing values."""
    if column.dtype == np.float64:
        # For mostly distinct values, sorting is faster than hashing.
        values = column.to_numpy()
        present_count = len(values) - np.count_nonzero(np.isnan(values))
        order = argsort_keys([encode_floats(values)], len(values))[:present_count]  # NaN sorts last
        sorted_values, ranks = values[order], np.full(len(values), -1)
        is_new_value = np.zeros(present_count, dtype=np.intp)
        is_new_value[1:] = sorted_values[1:] != sorted_values[:-1]
        ranks[order] = np.cumsum(is_new_value, out=is_new_value)
        return ranks, int(ranks.max(initial=-1)) + 1
    codes, uniques = factorize_by_appearance(column)
    try:
        order = uniques.argsort()
    except TypeError:
        order = np.argsort([format_level(value) for value in uniques])
    ranks = np.full(len(uniques) + 1, -1)
    ranks[order] = np.arange(len(uniques))
    return ranks.take(codes), len(uniques)


def compute_equality_codes(column: pd.Series) -> RowCodes:
    """Return codes that are equal where the values of `column` are equal, in unspecified order."""
    if is_factor(column) or column.dtype.kind in "ib":
        return compute_sort_codes(column)
    codes, uniques = factorize_by_appearance(column)
    codes[codes < 0] = len(uniques)
    return codes, len(uniques) + 1


def _compress_codes(codes: np.ndarray, bound: int) -> RowCodes:
    """Renumber `codes` consecutively, preserving their order."""
    if bound > _MAX_CODES_PER_ROW * len(codes):
        uniques, codes = np.unique(codes, return_inverse=True)
        return codes, len(uniques)
    used = np.zeros(bound, dtype=bool)
    used[codes] = True
    count = int(np.count_nonzero(used))
    return (codes if used[:count].all() else (np.cumsum(used) - 1).take(codes)), count


def combine_codes(keys: Sequence[RowCodes], row_count: int) -> RowCodes:
    """Return one code per row that sorts lexicographically by `keys`."""
    codes, bound = keys[0] if keys else (np.zeros(row_count, dtype=np.intp), 1)
    for key_codes, count in keys[1:]:
        if bound * count >= 2**62:
            codes, bound = _compress_codes(codes, bound)
        codes, bound = codes * count, bound * count
        codes += key_codes
    return codes, bound


def compute_level_codes(column: pd.Series) -> RowCodes:
    """As `compute_sort_codes`, in tidyr's order, which sorts text as factor levels."""
    if infer_column_type(column) != "string":
        return compute_sort_codes(column)
    codes, levels = factorize(column)
    return np.where(codes < 0, len(levels), codes).astype(np.intp), len(levels) + 1


def find_distinct_rows(columns: Sequence[pd.Series]) -> np.ndarray:
    """Return the first row of each combination, in tidyr's order."""
    return GroupIndex.from_keys(list(map(compute_level_codes, columns)), len(columns[0])).first_rows


class GroupIndex:
    """The group code of each row, from 0 to `count` - 1."""

    def __init__(self, codes: np.ndarray, count: int) -> None:
        self.codes, self.count = codes, count

    @classmethod
    def from_columns(cls, columns: Sequence[pd.Series], row_count: int, sort: bool = True) -> GroupIndex:
        """Group rows by `columns`, sorted if `sort`. No columns give one group, even with no rows."""
        compute_codes = compute_sort_codes if sort else compute_equality_codes
        return cls.from_keys(list(map(compute_codes, columns)), row_count)

    @classmethod
    def from_keys(cls, keys: Sequence[RowCodes], row_count: int) -> GroupIndex:
        """Group rows by the codes in `keys`, in their lexicographic order."""
        codes = combine_codes(keys, row_count)
        return cls(*(_compress_codes(*codes) if keys else codes))

    @classmethod
    def from_appearance(cls, columns: Sequence[pd.Series], row_count: int) -> GroupIndex:
        """Group rows by `columns`, numbering the groups in order of first appearance."""
        codes, bound = combine_codes(list(map(compute_equality_codes, columns)), row_count)
        is_one_text_key = len(columns) == 1 and isinstance(columns[0].dtype, pd.StringDtype)
        if is_one_text_key and not columns[0].hasnans:  # hashing has numbered the groups in this order
            return cls(codes, bound - 1)
        if not columns:
            return cls(codes, bound)
        if bound > _MAX_CODES_PER_ROW * row_count:
            codes, uniques = pd.factorize(codes)
            return cls(codes, len(uniques))
        first_rows = cls(codes, bound).first_rows
        first_rows = np.sort(first_rows[first_rows < row_count])
        old_codes, new_codes = codes[first_rows], np.arange(len(first_rows))
        if (old_codes != new_codes).any():
            lookup = np.empty(bound, dtype=np.intp)
            lookup[old_codes] = new_codes
            codes = lookup.take(codes)
        groups = cls(codes, len(first_rows))
        groups.first_rows = first_rows
        return groups

    @cached_property
    def sizes(self) -> np.ndarray:
        return (
            np.array([len(self.codes)]) if self.count == 1 else np.bincount(self.codes, minlength=self.count)
        )

    @cached_property
    def starts(self) -> np.ndarray:
        """The offset of each group in `order`."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def first_rows(self) -> np.ndarray:
        if self.count == 1:
            return np.zeros(1, dtype=np.intp)
        first = np.full(self.count, len(self.codes))
        np.minimum.at(first, self.codes, np.arange(len(self.codes)))
        return first

    @cached_property
    def last_rows(self) -> np.ndarray:
        last = np.full(self.count, -1)
        np.maximum.at(last, self.codes, np.arange(len(self.codes)))
        return last

    @cached_property
    def order(self) -> np.ndarray:
        """The row indices, stably sorted by group."""
        return argsort_codes(self.codes, self.count)

    def restore_row_order[T: (pd.Series, pd.DataFrame)](self, values: T) -> T:
        """Return `values`, which are sorted by group, in the order of the rows."""
        inverse_order = np.empty_like(self.order)
        inverse_order[self.order] = np.arange(len(self.order))
        return values.take(inverse_order).reset_index(drop=True)

    def take(self, rows: np.ndarray) -> GroupIndex:
        """Return the groups of `rows`. A group may become empty."""
        return GroupIndex(self.codes[rows], self.count)

    def get_rows_by_group(self) -> list[np.ndarray]:
        return np.split(self.order, self.starts[1:]) if self.count else []

    def group_column(self, column: pd.Series) -> pd.api.typing.SeriesGroupBy:
        """Return `column` as a pandas GroupBy, without factorizing the codes again."""
        key = pd.Categorical.from_codes(self.codes, categories=pd.RangeIndex(self.count), validate=False)
        return column.groupby(key, observed=False)
