"""Column access and type inference for pandas frames."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pandas.api.internals import create_dataframe_from_blocks
from pandas.api.types import infer_dtype

from tidymod.core.errors import DataError, UsageError, format_list
from tidymod.core.validation import describe_value
from tidymod.data.factor_levels import to_label_list
from tidymod.data.polars_interop import from_polars
from tidymod.data.type_registry import COLUMN_TYPES

if TYPE_CHECKING:
    from tidymod.data.column_types.base import ColumnType

STRING_DTYPE = pd.StringDtype(na_value=np.nan)  # pandas' `str`
# Selecting a column takes as long as copying thousands of values, so a short frame is read in blocks.
_MIN_BLOCK_COLUMNS, _MAX_BLOCK_ROWS = 8, 5000
_MIN_WIDE_COLUMNS = 100


def check_frame(data: Any, argument: str = "data") -> pd.DataFrame:
    """Return `data` as a pandas DataFrame, without any grouping, or raise `UsageError`."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, pd.api.typing.DataFrameGroupBy):
        return data.obj
    if isinstance(converted := from_polars(data), pd.DataFrame):
        return converted
    raise UsageError(f"`{argument}` must be a pandas DataFrame, not {describe_value(data)}.")


def snapshot_frame(data: Any) -> pd.DataFrame:
    """Return a shallow copy of `data`, which later column assignments to `data` do not affect."""
    return pd.DataFrame(check_frame(data)).copy(deep=False)


def get_column_indices(frame: pd.DataFrame) -> dict[str, int]:
    """Map each column name, as a string, to its index. Raise for duplicate names."""
    names = to_label_list(frame.columns)
    index_by_name = dict(zip(map(str, names), range(len(names)), strict=True))
    if len(index_by_name) < len(names):
        duplicate_names = [name for name, count in Counter(map(str, names)).items() if count > 1]
        raise DataError(
            f"Column names must be unique, but the data repeat {format_list(duplicate_names)}. Rename them."
        )
    return index_by_name


def _is_numpy_number(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _get_series_array(series: pd.Series) -> Any:
    dtype = series.dtype
    return series.values if isinstance(dtype, np.dtype) and dtype.kind not in "mM" else series.array


def get_column_array(frame: pd.DataFrame, column_index: int) -> Any:
    """Return a column's NumPy or extension array, which the caller must not modify."""
    label = frame.columns[column_index]
    if type(label) is str and frame.columns.is_unique:  # `iloc` takes three times as long
        return _get_series_array(frame[label])
    return _get_series_array(frame.iloc[:, column_index])


def _read_numeric_blocks(frame: pd.DataFrame, column_indices: Iterable[int]) -> dict[int, np.ndarray]:
    """Return, by index, those of the columns that share a numeric NumPy dtype with another."""
    dtypes, indices_by_dtype = frame.dtypes.tolist(), defaultdict(list)
    for index in column_indices:
        indices_by_dtype[id(dtypes[index])].append(index)  # a categorical dtype is slow to hash
    array_by_index: dict[int, np.ndarray] = {}
    for indices in indices_by_dtype.values():
        if len(indices) > 1 and _is_numpy_number(dtypes[indices[0]]):
            part = frame if indices == list(range(len(dtypes))) else frame.take(indices, axis=1)
            block = np.ascontiguousarray(part.to_numpy().T)
            block.flags.writeable = False  # as pandas returns a single column
            array_by_index.update(zip(indices, block, strict=True))
    return array_by_index


def read_column_arrays(frame: pd.DataFrame, index_by_name: Mapping[str, int]) -> dict[str, Any]:
    """Return `get_column_array` for each item of `index_by_name`, which are from `get_column_indices`."""
    arrays: dict[int, Any] = {}
    if len(index_by_name) >= _MIN_BLOCK_COLUMNS and len(frame) <= _MAX_BLOCK_ROWS:
        arrays = _read_numeric_blocks(frame, index_by_name.values())
    has_text_labels = frame.columns.dtype == STRING_DTYPE and "nan" not in index_by_name  # a missing label
    for name, index in index_by_name.items():
        if index not in arrays:
            arrays[index] = (
                _get_series_array(frame[name]) if has_text_labels else get_column_array(frame, index)
            )
    return {name: arrays[index] for name, index in index_by_name.items()}


def get_column_arrays(frame: pd.DataFrame) -> dict[str, Any]:
    """Return each column's NumPy or extension array by name. The caller must not modify them."""
    return read_column_arrays(frame, get_column_indices(frame))


def _make_column_index(names: tuple[str, ...]) -> pd.Index:
    # From an array, the Index constructor skips its type inference, which takes most of its time.
    return pd.Index(make_string_array(names), copy=False)


_get_cached_column_index = lru_cache(maxsize=256)(_make_column_index)  # small results repeat their names


def build_frame_from_blocks(
    blocks: list[tuple[Any, np.ndarray]], index: pd.Index, names: list[str] | pd.Index
) -> pd.DataFrame:
    """Build a frame without copying from `blocks`, which are pairs of an array and its column indices."""
    if not isinstance(names, pd.Index):
        make_index = _get_cached_column_index if len(names) < _MIN_WIDE_COLUMNS else _make_column_index
        names = make_index(tuple(names))
    return create_dataframe_from_blocks(blocks, index.view(), names.view())


def build_frame(columns: Mapping[str, Any], index: pd.Index | None = None) -> pd.DataFrame:
    """Build a frame from one or more NumPy or pandas arrays of equal length, which the frame may keep.

    Unlike the DataFrame constructor it infers no types, which would dominate the time of a small result.
    """
    arrays, blocks = list(columns.values()), []
    indices_by_dtype: dict[np.dtype, list[int]] = {}
    for column_index, array in enumerate(arrays):
        if isinstance(array, np.ndarray):
            indices_by_dtype.setdefault(array.dtype, []).append(column_index)
        else:
            blocks.append((array, np.array([column_index])))
    for indices in indices_by_dtype.values():
        block = np.array([arrays[i] for i in indices]) if len(indices) > 1 else arrays[indices[0]][None]
        blocks.append((block, np.array(indices)))
    index = pd.RangeIndex(len(arrays[0])) if index is None else index
    return build_frame_from_blocks(blocks, index, list(columns))


def make_string_array(texts: Sequence[str] | np.ndarray) -> Any:
    """Return `texts` as an array of pandas' `str` dtype."""
    return pd.array(texts, dtype=STRING_DTYPE)


def infer_column_type(array: Any) -> str:
    """Return the name of the column type of an array or a Series."""
    for name, column_type in COLUMN_TYPES.items():
        if column_type.matches(array):
            return name
    values = np.asarray(array, dtype=object)
    inferred_dtype = infer_dtype(values, skipna=True)
    if not inferred_dtype.startswith("mixed"):
        return _find_type_name(inferred_dtype) or "other"
    present = values[~pd.isna(values)]
    return _find_type_name(infer_dtype(present)) or (
        "string" if all(isinstance(value, str | int | float) for value in present) else "other"
    )


def _find_type_name(inferred_dtype: str) -> str | None:
    for name, column_type in COLUMN_TYPES.items():
        if inferred_dtype in column_type.inferred_dtypes:
            return name
    return None


def get_column_kind(array: Any) -> str:
    """Return the `Column.kind` of an array or a Series, in which timedeltas are doubles."""
    name = infer_column_type(array)
    return "double" if name == "duration" else name


class FrameField:
    """One column of a frame, with the interface that selectors require."""

    roles: tuple[str, ...] = ()

    def __init__(self, frame: pd.DataFrame, column_index: int, dtype: Any = None) -> None:
        self.frame, self.column_index, self.dtype = frame, column_index, dtype

    @cached_property
    def kind(self) -> str:
        if _is_numpy_number(self.dtype):
            return get_column_kind(np.empty(0, self.dtype))
        return get_column_kind(get_column_array(self.frame, self.column_index))

    @property
    def type(self) -> ColumnType:
        return COLUMN_TYPES[self.kind]

    def to_series(self) -> pd.Series:
        """Return the column with a RangeIndex."""
        return self.frame.iloc[:, self.column_index].reset_index(drop=True)


def get_frame_schema(frame: pd.DataFrame) -> dict[str, FrameField]:
    index_by_name = get_column_indices(frame)
    # In a wide frame, the dtypes spare a selector from reading each numeric column.
    dtypes = frame.dtypes.tolist() if len(index_by_name) >= _MIN_WIDE_COLUMNS else [None] * len(index_by_name)
    return {name: FrameField(frame, index, dtypes[index]) for name, index in index_by_name.items()}


def make_object_array(items: Sequence[Any]) -> np.ndarray:
    """Return a one-dimensional object array of `items`, even if they are frames or lists."""
    return np.fromiter(items, dtype=object, count=len(items))
