"""Verbs that nest frames in cells and unnest them."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_bool, check_string
from tidymod.data.curve_array import CurveArray
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.data.nested_frames import NestedFrameArray, holds_objects, is_frame_or_missing
from tidymod.data.pandas_interop import build_frame
from tidymod.dataframes.aggregation import group_by
from tidymod.dataframes.concatenation import concatenate_frames
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import (
    VerbContext,
    build_frame_without_copy,
    check_unique_names,
    frame_verb,
)
from tidymod.dsl.aliases import Expression, Frame, FrameResult, Selection
from tidymod.dsl.evaluation_operators import as_series, take_array


def _split_columns(verb_context: VerbContext, names: list[str], groups: GroupIndex) -> NestedFrameArray:
    """Return a frame of the columns `names` for each group."""
    rows = build_frame(verb_context.take_arrays(names, groups.order), pd.RangeIndex(verb_context.row_count))
    return NestedFrameArray.from_groups(rows, groups.sizes)


def _build_nested_frame(
    verb_context: VerbContext, keys: list[str], nested_names: dict[str, list[str]], groups: GroupIndex
) -> pd.DataFrame:
    check_unique_names([*keys, *nested_names], "nest")
    cells = {name: _split_columns(verb_context, names, groups) for name, names in nested_names.items()}
    return build_frame_without_copy(verb_context.take_arrays(keys, groups.first_rows) | cells, groups.count)


@resolve_options()
@frame_verb
def nest(
    data: Frame, /, *columns: Selection, _by: Selection | None = None, _key: str = "data", **nests: Selection
) -> pd.DataFrame:
    """Pack columns into a column of frames, with one row for each combination of the other columns.

    Use it with the map functions to fit a model to each group. With no columns selected, it packs all but
    `_by` or the grouping columns. The new column has the dtype `nested_frame`: a cell prints as
    `<frame [rows x columns]>`, and becomes a DataFrame when it is first read.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to pack into the column `_key`.
    _by : selection, optional
        The columns to keep outside, which define the rows. The data must not be grouped.
    _key : str, default "data"
        The name of the new column, unless it is given by keyword.
    **nests : selection
        The columns to pack, by the name of the new column, as in `data=[_.x, _.y]`.

    Returns
    -------
    DataFrame
        The outer columns, in order of first appearance, and the columns of frames.

    See Also
    --------
    unnest, group_nest, map_list

    Examples
    --------
    >>> nested = tibble(g=["b", "a", "b"], x=[1, 2, 3]) >> nest(_by=_.g)
    >>> nested["data"][0]
       x
    0  1
    1  3
    """
    verb_context = VerbContext(data, _by)
    selectors = ({check_string("_key", _key): columns} if columns else {}) | nests
    nested_names = {name: verb_context.select_columns(selector) for name, selector in selectors.items()} or {
        _key: verb_context.get_other_columns(verb_context.group_keys)
    }
    keys = verb_context.get_other_columns(name for names in nested_names.values() for name in names)
    keys = keys if _by is None else [name for name in verb_context if name in verb_context.group_keys]
    verb_context.returns_groupby = False
    return verb_context.build_result(
        _build_nested_frame(verb_context, keys, nested_names, verb_context.compute_groups(keys, sort=False))
    )


@frame_verb
def group_nest(
    data: Frame, /, *columns: Selection | Expression, _key: str = "data", keep: bool = False
) -> pd.DataFrame:
    """Pack the rows of each group into a frame in one cell.

    Unlike `nest`, it takes the grouping columns and sorts the groups.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or expression
        The columns to group by, in place of any existing grouping.
    _key : str, default "data"
        The name of the column of frames.
    keep : bool, default False
        Whether the nested frames also hold the grouping columns.

    Returns
    -------
    DataFrame
        An ungrouped frame of the grouping columns and the column `_key`, with one row for each group.

    See Also
    --------
    nest, group_split

    Examples
    --------
    >>> load_data("iris") >> group_nest(_.Species) >> transmute(_.Species, rows=map_int(_.data, len))
          Species  rows
    0      setosa    50
    1  versicolor    50
    2   virginica    50
    """
    verb_context = VerbContext(group_by(data, *columns) if columns else data)
    nested_names = verb_context.get_other_columns([] if check_bool("keep", keep) else verb_context.group_keys)
    return verb_context.build_result(
        _build_nested_frame(
            verb_context,
            verb_context.group_keys,
            {check_string("_key", _key): nested_names},
            verb_context.groups,
        ),
        [],
    )


@frame_verb
def group_split(data: Frame, /, *columns: Selection | Expression, _keep: bool = True) -> list[pd.DataFrame]:
    """Split a frame into a list with one frame for each group.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or expression
        The columns to group by, in place of any existing grouping.
    _keep : bool, default True
        Whether the frames hold the grouping columns.

    Returns
    -------
    list of DataFrame
        The groups in sorted order, each indexed from 0.

    See Also
    --------
    group_keys, group_nest

    Examples
    --------
    >>> [len(rows) for rows in group_split(load_data("mtcars"), _.cyl)]
    [11, 7, 14]
    """
    verb_context = VerbContext(group_by(data, *columns) if columns else data)
    names = verb_context.get_other_columns([] if check_bool("_keep", _keep) else verb_context.group_keys)
    return list(_split_columns(verb_context, names, verb_context.groups))


def _stack_frames(column: pd.Series) -> tuple[pd.DataFrame, np.ndarray] | None:
    """Return the concatenated frames in `column` and each cell's row count, or None if it holds no frame."""
    array = column.array
    if isinstance(array, CurveArray):
        # A missing prediction keeps its rows, as in R, so that the result stays aligned with the input.
        return array.to_long_frame(), np.full(len(array), len(array.dtype.points))
    if isinstance(array, NestedFrameArray) and (stacked := array.stack_unread_cells()):
        return stacked
    cells = column.tolist() if holds_objects(column) else []
    if not (frames := [cell for cell in cells if isinstance(cell, pd.DataFrame)]):
        return None
    if not all(map(is_frame_or_missing, cells)):
        raise DataError(f"unnest(): column {column.name!r} mixes frames with other values.")
    sizes = [len(cell) if isinstance(cell, pd.DataFrame) else 0 for cell in cells]
    return concatenate_frames(frames, "unnest"), np.array(sizes, dtype=int)


def _flatten_cells(verb_context: VerbContext, name: str, sep: str | None) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the concatenated contents of the cells of column `name`, and each cell's row count."""
    column = verb_context[name]
    if stacked := _stack_frames(column):
        frame, counts = stacked
        return (frame if sep is None else frame.add_prefix(name + sep)), counts
    if not holds_objects(column):
        return verb_context.get_columns([name]), np.ones(verb_context.row_count, dtype=int)
    cells = column.tolist()
    lists = [[] if cell is None else cell if pd.api.types.is_list_like(cell) else [cell] for cell in cells]
    values = as_series([value for cell in lists for value in cell])
    return values.to_frame(name), np.array([len(cell) for cell in lists], dtype=int)


@frame_verb
def unnest(
    data: Frame,
    /,
    cols: Selection = "data",
    *more_cols: Selection,
    keep_empty: bool = False,
    names_sep: str | None = None,
) -> FrameResult:
    """Expand columns of frames or lists into rows.

    Each row is repeated for every row or item in its cell, and a frame's columns replace the column that held
    it. Several columns are expanded in parallel, so their cells must have equal lengths or length one.

    Parameters
    ----------
    {dataframes.data}
    cols : selection, default "data"
        The columns to expand.
    *more_cols : selection
        Further columns to expand.
    keep_empty : bool, default False
        Whether an empty cell gives one row of missing values. Otherwise its row is dropped.
    names_sep : str, optional
        If given, each new name is the outer name, this separator and the inner name.

    Returns
    -------
    DataFrame
        The expanded rows, indexed from 0, with the input's grouping.

    See Also
    --------
    nest

    Examples
    --------
    >>> tibble(g=["a", "b"], x=[[1, 2], [3]]) >> unnest(_.x)
       g  x
    0  a  1
    1  a  2
    2  b  3
    """
    verb_context = VerbContext(data)
    contents = {
        name: _flatten_cells(verb_context, name, names_sep)
        for name in verb_context.select_columns([cols, *more_cols])
    }
    if not contents:
        raise ArgumentError("unnest(): `cols` must choose at least one column.")
    min_row_count = int(check_bool("keep_empty", keep_empty))
    sizes = np.array([np.maximum(counts, min_row_count) for _frame, counts in contents.values()])
    lengths = np.where(sizes.min(axis=0) == 0, 0, sizes.max(axis=0))
    if ((sizes != lengths) & (sizes != 1)).any():
        raise DataError(f"unnest(): in some rows, the cells of {format_list(contents)} differ in length.")
    outer_rows = np.repeat(np.arange(verb_context.row_count), lengths)
    inner_indices = concatenate_ranges(np.zeros_like(lengths), lengths)
    columns: list[tuple[str, Any]] = []
    for name in verb_context:
        if name not in contents:
            columns.append((name, take_array(verb_context[name], outer_rows)))
            continue
        frame, counts = contents[name]
        rows = (np.cumsum(counts) - counts)[outer_rows] + np.where(counts[outer_rows] > 1, inner_indices, 0)
        rows[counts[outer_rows] == 0] = -1
        columns += [(label, take_array(column, rows, fill=True)) for label, column in frame.items()]
    check_unique_names([name for name, _column in columns], "unnest", " Give `names_sep`, or drop one first.")
    return verb_context.build_result(build_frame_without_copy(dict(columns), len(outer_rows)))
