"""The base class of pandas arrays whose elements are the rows of a float array."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer

from tidymod.data.pandas_interop import make_object_array


class RowArray(ExtensionArray):
    """`rows[i]` holds the numbers of element `i`, which is missing if `rows[i, 0]` is all NaN.

    An element becomes a Python object only when it is read.
    """

    def __init__(self, rows: np.ndarray, dtype: ExtensionDtype) -> None:
        self.rows, self._dtype = rows, dtype

    def build_element(self, row: np.ndarray) -> Any:
        raise NotImplementedError

    def replace_rows(self, rows: np.ndarray) -> Self:
        array = object.__new__(type(self))  # a subclass may have another constructor
        RowArray.__init__(array, rows, self.dtype)
        return array

    @property
    def dtype(self) -> Any:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple):  # pandas indexes a block as `[..., key]`
            (key,) = (part for part in key if part is not Ellipsis)
        if pd.api.types.is_integer(key):
            row = self.rows[key]
            return self.dtype.na_value if np.isnan(row[0]).all() else self.build_element(row)
        return self.replace_rows(self.rows[check_array_indexer(self, key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        is_list = pd.api.types.is_list_like(value) and not isinstance(value, self.dtype.type)
        rows = self._from_sequence(value if is_list else [value], dtype=self.dtype).rows
        self.rows[check_array_indexer(self, key)] = rows if is_list else rows[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return make_object_array(list(self)).astype(dtype or object, copy=False)

    def __eq__(self, other: object) -> np.ndarray:  # type: ignore[override]
        if isinstance(other, pd.Series | pd.Index | pd.DataFrame):
            return NotImplemented
        if isinstance(other, self.dtype.type):
            other = self._from_sequence([other], dtype=self.dtype)
        if not isinstance(other, RowArray) or other.dtype != self.dtype:
            return np.zeros(len(self), dtype=bool)
        return (self.rows == other.rows).all(axis=tuple(range(1, self.rows.ndim)))

    def equals(self, other: object) -> bool:
        is_same_type = isinstance(other, RowArray) and other.dtype == self.dtype
        return is_same_type and np.array_equal(self.rows, other.rows, equal_nan=True)  # type: ignore[attr-defined]

    def isna(self) -> np.ndarray:
        return np.isnan(self.rows[:, 0]).all(axis=tuple(range(1, self.rows.ndim - 1)))

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        result = self.replace_rows(take(self.rows, indices, allow_fill=allow_fill, fill_value=np.nan))
        if allow_fill and isinstance(fill_value, self.dtype.type):
            result[np.asarray(indices) < 0] = fill_value
        return result

    def copy(self) -> Self:
        return self.replace_rows(self.rows.copy())

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        return to_concat[0].replace_rows(np.concatenate([array.rows for array in to_concat]))
