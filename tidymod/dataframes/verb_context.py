"""The working copy of a verb's input, and the conversion of its result to the frame that is returned."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.data.factor_levels import to_label_list
from tidymod.data.keyed_frame import KeyedFrame, abbreviate_cells, format_html_with_heading
from tidymod.data.pandas_interop import (
    FrameField,
    build_frame,
    check_frame,
    get_column_indices,
    snapshot_frame,
)
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dsl.evaluation_operators import copy_into_frame, take_array, take_series, wrap_array
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import as_selector

type FrameOrGroupBy = pd.DataFrame | DataFrameGroupBy
FRAME_TYPES = (pd.DataFrame, DataFrameGroupBy)

frame_verb = verb(*FRAME_TYPES)


class GroupedSummary(pd.DataFrame):
    """A summary that stays grouped, as in dplyr. The verbs use its groups; pandas sees a plain frame."""

    _metadata: ClassVar[list[str]] = ["_grouped_by"]
    _grouped_by: Sequence[str] = ()

    def __repr__(self) -> str:
        return _format_grouped_text(self)

    def _repr_html_(self) -> str:
        return _format_grouped_html(self)


def _get_grouped_display(data: Any) -> tuple[str, pd.DataFrame]:
    """Return the heading and the rows that are displayed for a grouped frame."""
    try:
        heading = f"# Groups: {', '.join(get_group_keys(data))}"
    except UsageError:  # pandas can also group by an array, a function or an index level
        heading = "# A grouped frame"
    return heading, abbreviate_cells(pd.DataFrame(data.obj if isinstance(data, DataFrameGroupBy) else data))


def _format_grouped_text(data: Any) -> str:
    heading, rows = _get_grouped_display(data)
    return f"{heading}\n{rows!r}"


def _format_grouped_html(data: Any) -> str:
    return format_html_with_heading(*_get_grouped_display(data))


# siuba has already replaced both methods, with versions that do not name the grouping columns.
DataFrameGroupBy.__repr__ = _format_grouped_text
DataFrameGroupBy._repr_html_ = _format_grouped_html


def get_group_keys(data: Any) -> list[str]:
    """Return the names of the grouping columns of `data`."""
    if isinstance(data, GroupedSummary):
        return [name for name in data._grouped_by if name in map(str, data.columns)]
    if not isinstance(data, DataFrameGroupBy):
        return []
    keys = data.keys if isinstance(data.keys, list) else [data.keys]
    if not all(isinstance(key, str | int) and key in data.obj.columns for key in keys):
        raise UsageError("The data must be grouped by columns, given by name. Use group_by().")
    return [str(key) for key in keys]


def _is_plain_frame(frame: pd.DataFrame) -> bool:
    """Whether `frame` has the default index, and no subclass or metadata that its columns would inherit."""
    index = frame.index
    has_default_index = isinstance(index, pd.RangeIndex) and (index.start, index.step, index.name) == (
        0,
        1,
        None,
    )
    has_metadata = bool(frame.attrs) or not frame.flags.allows_duplicate_labels
    return type(frame) is pd.DataFrame and has_default_index and not has_metadata


class VerbContext(Mapping[str, pd.Series]):
    """A verb's input as columns with string names and a RangeIndex, together with its grouping."""

    def __init__(self, data: Any, by: Any = None, argument: str = "data") -> None:
        self.source = check_frame(data, argument)
        self.row_count = len(self.source)
        self._frame, self._index_by_name = self.source, get_column_indices(self.source)
        labels = to_label_list(self.source.columns)
        self._original_labels = {
            name: label for name, label in zip(self._index_by_name, labels, strict=True) if name != label
        }
        self._is_converted = bool(self._original_labels) or not _is_plain_frame(self.source)
        self._owns_frame = self._is_converted
        if self._is_converted:
            self._frame = assign_range_index(snapshot_frame(self.source))
        if self._original_labels:
            self._frame.columns = list(self._index_by_name)
        self.group_keys = get_group_keys(data)
        self.result_keys = self.group_keys  # The result's grouping, which excludes the `by` argument.
        self.has_stale_groups = False
        self.returns_groupby = not isinstance(data, GroupedSummary)
        self._groups: GroupIndex | None = vars(data).get("_tidymod_groups") if self.group_keys else None
        if by is not None:
            if self.group_keys:
                raise ArgumentError(
                    f"The data are already grouped by {format_list(self.group_keys)}; drop `by`."
                )
            self.group_keys = self.select_columns(by)
            self._groups = self.compute_groups(self.group_keys, sort=False)

    def __getitem__(self, name: str) -> pd.Series:
        return self._frame[name]

    def __contains__(self, name: object) -> bool:
        return name in self._index_by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self._index_by_name)

    def __len__(self) -> int:
        return len(self._index_by_name)

    @property
    def frame(self) -> pd.DataFrame:
        """The working frame. It may be the user's input, so it must not be modified in place."""
        return self._frame

    @frame.setter
    def frame(self, frame: pd.DataFrame) -> None:
        self._set_frame(frame, to_label_list(frame.columns), is_owned=False)

    def _set_frame(self, frame: pd.DataFrame, names: Iterable[str], is_owned: bool = True) -> None:
        self._frame, self._owns_frame = frame, is_owned
        self._index_by_name = {name: index for index, name in enumerate(names)}

    def _get_owned_frame(self) -> pd.DataFrame:
        """Return the working frame for modification, after making a shallow copy if it may be shared."""
        if not self._owns_frame:
            self._frame, self._owns_frame = self._frame.copy(deep=False), True
        return self._frame

    @property
    def groups(self) -> GroupIndex:
        if self._groups is None:
            self._groups = self.compute_groups(self.group_keys)
        return self._groups

    def compute_groups(self, names: Iterable[str], sort: bool = True) -> GroupIndex:
        """Group the rows by the columns `names`, in sorted order or in order of first appearance."""
        group_rows = GroupIndex.from_columns if sort else GroupIndex.from_appearance
        return group_rows([self[name] for name in names], self.row_count)

    def set_group_keys(self, names: list[str]) -> None:
        self.group_keys, self.result_keys, self._groups = names, names, None

    def update_columns(self, columns: Mapping[str, pd.Series]) -> None:
        """Replace or add `columns`. The groups are not recomputed, even if a key column changes."""
        if not columns:
            return
        self.has_stale_groups |= any(name in self.group_keys for name in columns)
        added = {name: column for name, column in columns.items() if name not in self}
        names = [*self, *added]
        frame = self._get_owned_frame()
        if len(added) > 1 or len(self) > 90:
            # Inserting many columns one by one is slow, and pandas warns about fragmentation.
            frame = pd.concat([frame, copy_into_frame(added, frame.index)], axis=1)
            columns = {name: column for name, column in columns.items() if name not in added}
        for name, column in columns.items():
            frame[name] = column
        self._set_frame(frame, names)

    def get_columns(self, names: Iterable[str]) -> pd.DataFrame:
        """Return a frame of the columns `names`. Selecting by label takes several times as long."""
        return self.frame.take([self._index_by_name[name] for name in names], axis=1)

    def keep_columns(self, names: Iterable[str]) -> None:
        """Reduce the working frame to the columns `names`, in that order."""
        if (names := list(names)) != list(self):
            self._set_frame(self.get_columns(names), names)

    def get_schema(self, without: Sequence[str] = ()) -> dict[str, FrameField]:
        return {name: FrameField(self.frame, index) for index, name in enumerate(self) if name not in without}

    def select_columns(self, selector: Any, without: Sequence[str] = ()) -> list[str]:
        return as_selector(selector).resolve_names(self.get_schema(without))

    def prepend_group_keys(self, names: list[str]) -> list[str]:
        """Return `names`, after the grouping columns that are not among them."""
        return [key for key in self.group_keys if key not in names] + names

    def take_columns(
        self, names: Iterable[str], positions: np.ndarray, fill: bool = False
    ) -> dict[str, pd.Series]:
        """Return the columns `names` at the rows `positions`. With `fill`, -1 gives a missing value."""
        return {name: take_series(self[name], positions, fill) for name in names}

    def take_arrays(self, names: Iterable[str], positions: np.ndarray, fill: bool = False) -> dict[str, Any]:
        """As `take_columns`, returning new arrays, from which a frame is built faster."""
        return {name: take_array(self[name], positions, fill) for name in names}

    def get_other_columns(self, names: Iterable[str]) -> list[str]:
        excluded = set(names)
        return [name for name in self if name not in excluded]

    def build_aligned_result(self) -> Any:
        """Return the result of a verb that preserves the rows: the working frame with the input's index."""
        frame = (
            self.frame.set_axis(self.source.index.view()) if self._is_converted else self._get_owned_frame()
        )
        self._owns_frame = False
        result = self.build_result(frame)
        if isinstance(result, DataFrameGroupBy):
            vars(result)["_tidymod_groups"] = self._groups
        return result

    def build_subset_result(self, positions: np.ndarray) -> Any:
        """Return the result of a verb that selects the rows `positions`, with their index labels."""
        selected = self.frame.take(positions)
        if self._is_converted:
            selected.index = self.source.index.take(positions)
        return self.build_result(selected)

    def build_result(self, frame: pd.DataFrame, keys: Sequence[str] | None = None) -> Any:
        """Return `frame` with the input's column labels, frame class and grouping."""
        keys = [key for key in (self.result_keys if keys is None else keys) if key in frame.columns]
        if frame is self.source:
            frame = frame.copy(deep=False)
        if self._original_labels:
            frame.columns = [self._original_labels.get(name, name) for name in frame.columns]
        if isinstance(self.source, KeyedFrame):
            frame = self.source.wrap_result(frame)
        if not keys:
            return frame
        if not (self.returns_groupby or isinstance(frame, KeyedFrame)):
            frame = GroupedSummary(frame)
            frame._grouped_by = keys
            return frame
        labels = [self._original_labels.get(key, key) for key in keys]
        # pandas raises if a grouping key is also the name of an index level.
        if any(name in labels for name in frame.index.names):
            frame.index = frame.index.set_names([None if n in labels else n for n in frame.index.names])
        return frame.groupby(labels, dropna=False, observed=True, group_keys=False)


def build_frame_without_copy(columns: Mapping[str, Any], row_count: int) -> pd.DataFrame:
    """Build a frame from Series, and from arrays that are not shared. No type is inferred."""
    index = pd.RangeIndex(row_count)
    if columns and not any(isinstance(column, pd.Series) for column in columns.values()):
        return build_frame(columns, index)
    # Only pandas' constructor tracks the arrays that a Series shares with another frame.
    series = {name: c if isinstance(c, pd.Series) else wrap_array(c) for name, c in columns.items()}
    # pandas need not reindex the columns of the frame whose index this is.
    indexes = (column.index for column in columns.values() if isinstance(column, pd.Series))
    index = next((other.view() for other in indexes if index.identical(other)), index)
    return pd.DataFrame(series, index=index, copy=False)


def assign_range_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Give `frame`, which must not be shared, a RangeIndex in place, and return it."""
    frame.index = pd.RangeIndex(len(frame))
    return frame


def check_unique_names(names: Sequence[str], verb_name: str, hint: str = "") -> None:
    if len(set(names)) < len(names):
        duplicates = pd.Index(names)[pd.Index(names).duplicated()].unique()
        raise ArgumentError(
            f"{verb_name}() would give more than one column named {format_list(duplicates)}.{hint}"
        )
