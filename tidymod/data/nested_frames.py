"""A column whose cells are frames of any shape, which may be built only when they are read."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, register_extension_dtype, take
from pandas.api.indexers import check_array_indexer

from tidymod.data.index_ranges import concatenate_ranges
from tidymod.data.pandas_interop import make_object_array

# pandas scans all the slices of an array when one is modified, so their number is limited.
_GROUPS_PER_BATCH = 128


def format_frame_label(row_count: int, column_count: int) -> str:
    return f"<frame [{row_count} x {column_count}]>"


class PrintedCell(pd.DataFrame):
    """A frame whose `str` is its label. pandas prints a cell with `str`, and ignores an array's formatter."""

    def __str__(self) -> str:
        return format_frame_label(*self.shape)


class _FrameGroups:
    """A frame that nothing else refers to, whose consecutive groups of rows start at `bounds`."""

    def __init__(self, frame: pd.DataFrame, sizes: np.ndarray) -> None:
        self.frame, self.bounds = frame, np.concatenate([[0], np.cumsum(sizes)])
        self._batches: dict[int, pd.DataFrame] = {}

    def build_group(self, group: int) -> pd.DataFrame:
        """Return the rows of `group` as a slice of a batch of groups, which costs far less than a copy."""
        first_group = group - group % _GROUPS_PER_BATCH
        offset = self.bounds[first_group]
        if first_group not in self._batches:
            batch_stop = self.bounds[first_group : first_group + _GROUPS_PER_BATCH + 1][-1]
            self._batches[first_group] = self.frame.iloc[offset:batch_stop].copy()
        rows = self._batches[first_group].iloc[self.bounds[group] - offset : self.bounds[group + 1] - offset]
        rows.index = pd.RangeIndex(len(rows))
        return rows


class _LazyFrame:
    """One group of `source`. Once read it keeps its `frame`, so that edits to the cell persist."""

    __slots__ = ("frame", "group", "source")

    def __init__(self, source: _FrameGroups, group: int) -> None:
        self.source, self.group = source, group
        self.frame: pd.DataFrame | None = None


def _read_cell(cell: Any, keeps_frame: bool = True) -> Any:
    if not isinstance(cell, _LazyFrame):
        return cell
    frame = cell.source.build_group(cell.group) if cell.frame is None else cell.frame
    if keeps_frame:
        cell.frame = frame
    return frame


def _unwrap_key(key: Any) -> Any:
    """Return the row key of `(key,)` or `(..., key)`, by which pandas indexes a block."""
    return next(part for part in key if part is not Ellipsis) if isinstance(key, tuple) else key


def is_frame_or_missing(value: Any) -> bool:
    return isinstance(value, pd.DataFrame) or (pd.api.types.is_scalar(value) and pd.isna(value))


def convert_frames_to_arrow(cells: ExtensionArray) -> Any:
    """Return an Arrow array in which each frame is a list of structs, one for each row."""
    import pyarrow as pa

    is_missing = np.asarray(cells.isna())
    if is_missing.all():
        return pa.nulls(len(cells))
    frames = list(cells[~is_missing])
    if any(not frame.columns.equals(frames[0].columns) for frame in frames):
        raise TypeError("Nested frames can be converted to Arrow only if they have the same columns.")
    rows = pa.Table.from_pandas(pd.concat(frames, ignore_index=True), preserve_index=False)
    sizes = np.zeros(len(cells) + 1, dtype=np.int64)
    sizes[1:][~is_missing] = list(map(len, frames))
    structs = rows.to_struct_array().combine_chunks()
    return pa.LargeListArray.from_arrays(sizes.cumsum(), structs, mask=pa.array(is_missing))


@register_extension_dtype
class NestedFrameDtype(ExtensionDtype):
    """The dtype of a column of frames."""

    name, type = "nested_frame", pd.DataFrame
    _metadata: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def construct_array_type(cls) -> Any:
        return NestedFrameArray

    @classmethod
    def construct_from_string(cls, string: str) -> Self:
        """Also accept the dtypes of curves and quantiles, whose names in a Parquet file lack their points."""
        if isinstance(string, str) and re.fullmatch(r"(nested_)?frame|quantiles\(\d+\)", string):
            return cls()
        raise TypeError(f"Cannot construct a {cls.__name__!r} from {string!r}")

    def __from_arrow__(self, array: Any) -> NestedFrameArray:
        import pyarrow as pa

        cells = [
            pa.Table.from_struct_array(cell.values).to_pandas() if cell.is_valid else np.nan for cell in array
        ]
        return NestedFrameArray(make_object_array(cells))


class NestedFrameArray(ExtensionArray):
    """Behaves as an object array of frames, but prints each as a label and builds it on first access."""

    dtype = NestedFrameDtype()

    def __init__(self, cells: np.ndarray) -> None:
        self._cells = cells

    @classmethod
    def from_groups(cls, frame: pd.DataFrame, sizes: np.ndarray) -> Self:
        """Split `frame`, which must not be shared, into consecutive groups of `sizes` rows."""
        cells = map(_LazyFrame, itertools.repeat(_FrameGroups(frame, sizes)), range(len(sizes)))
        return cls(make_object_array(list(cells)))

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls):
            return scalars.copy() if copy else scalars
        if not all(map(is_frame_or_missing, cells := list(scalars))):
            raise TypeError("Each cell must be a frame or a missing value.")
        return cls(make_object_array(cells))

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence[Self]) -> Self:
        return cls(np.concatenate([array._cells for array in to_concat]))

    def __reduce__(self) -> tuple[Any, ...]:
        # A lazy cell refers to the rows of all groups, including those that were filtered out.
        return type(self), (self.to_numpy(),)

    @property
    def nbytes(self) -> int:
        return self._cells.nbytes

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, key: Any) -> Any:
        if pd.api.types.is_integer(key := _unwrap_key(key)):
            return _read_cell(self._cells[key])
        return type(self)(self._cells[check_array_indexer(self, key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        if pd.api.types.is_integer(key := _unwrap_key(key)):
            self._cells[key] = value
        elif isinstance(value, NestedFrameArray):
            self._cells[check_array_indexer(self, key)] = value._cells
        else:
            is_list = pd.api.types.is_list_like(value) and not isinstance(value, pd.DataFrame)
            self._cells[check_array_indexer(self, key)] = make_object_array(
                list(value) if is_list else [value]
            )

    def __iter__(self) -> Iterator[Any]:
        return map(_read_cell, self._cells)

    def __eq__(self, other: object) -> Any:
        if isinstance(other, pd.Series | pd.Index | pd.DataFrame):
            return NotImplemented
        return self.to_numpy() == other

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return the cells for printing, which does not count as reading them."""
        values = (_read_cell(cell, keeps_frame=False) for cell in self._cells)
        cells = [PrintedCell(value) if isinstance(value, pd.DataFrame) else value for value in values]
        return make_object_array(cells).astype(dtype or object, copy=False)

    def __arrow_array__(self, type: Any = None) -> Any:
        return convert_frames_to_arrow(self)

    def _formatter(self, boxed: bool = False) -> Any:
        return lambda cell: format_frame_label(*cell.shape) if isinstance(cell, pd.DataFrame) else str(cell)

    def to_numpy(
        self, dtype: Any = None, copy: bool = False, na_value: Any = pd.api.extensions.no_default
    ) -> Any:
        cells = make_object_array(list(self))
        if na_value is not pd.api.extensions.no_default:
            cells[self.isna()] = na_value
        return cells.astype(dtype or object, copy=False)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        return self.to_numpy() if pd.api.types.is_object_dtype(dtype) else super().astype(dtype, copy)

    def map(self, mapper: Any, na_action: Any = None) -> Any:
        return pd.Series(self.to_numpy()).map(mapper, na_action).to_numpy(copy=True)

    def equals(self, other: object) -> bool:
        return (
            isinstance(other, NestedFrameArray)
            and len(other) == len(self)
            and all(
                left.equals(right) if isinstance(left, pd.DataFrame) else not isinstance(right, pd.DataFrame)
                for left, right in zip(self, other, strict=True)
            )
        )

    def isna(self) -> np.ndarray:
        return pd.isna(self._cells)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> Self:
        result = type(self)(take(self._cells, indices, allow_fill=allow_fill, fill_value=np.nan))
        if allow_fill and isinstance(fill_value, pd.DataFrame):
            result[np.asarray(indices) < 0] = fill_value
        return result

    def copy(self) -> Self:
        return type(self)(self._cells.copy())

    def stack_unread_cells(self) -> tuple[pd.DataFrame, np.ndarray] | None:
        """Return the concatenated frames and each cell's row count, without building the frames.

        Return None unless all frames are unread groups of one source, since a read frame may have changed.
        """
        is_present = ~self.isna()
        cells = self._cells[is_present].tolist()
        source = cells[0].source if cells and isinstance(cells[0], _LazyFrame) else None
        if source is None or not all(
            isinstance(cell, _LazyFrame) and cell.source is source and cell.frame is None for cell in cells
        ):
            return None
        groups, sizes = np.array([cell.group for cell in cells]), np.zeros(len(self), dtype=int)
        sizes[is_present] = np.diff(source.bounds)[groups]
        return source.frame.take(concatenate_ranges(source.bounds[groups], sizes[is_present])), sizes


def make_cell_array(items: Sequence[Any]) -> Any:
    """Return `items` as a `NestedFrameArray` if they are frames, some perhaps missing, or else as objects."""
    cells = make_object_array(items)
    has_only_frames = all(map(is_frame_or_missing, items)) and not pd.isna(cells).all()
    return NestedFrameArray(cells) if has_only_frames else cells


def holds_objects(column: pd.Series) -> bool:
    """Whether the cells of `column` may be frames, lists or other objects."""
    return column.dtype == object or isinstance(column.dtype, NestedFrameDtype)
