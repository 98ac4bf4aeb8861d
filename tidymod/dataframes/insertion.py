"""Verbs that insert rows or columns at a position."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, make_missing_column_error
from tidymod.core.validation import check_integer
from tidymod.dataframes.assignments import assign_columns
from tidymod.dataframes.concatenation import concatenate_frames
from tidymod.dataframes.constructors import split_column_sets, tibble
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import (
    FRAME_TYPES,
    VerbContext,
    assign_range_index,
    check_unique_names,
)
from tidymod.dsl.aliases import ColumnName, Expression, Frame, FrameResult
from tidymod.dsl.pipe import verb
from tidymod.dsl.selector_nodes import select_single_name


def _has_data_and_values(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    has_values = len(args) > 1 or bool(kwargs.keys() - {"_before", "_after"})
    return bool(args) and isinstance(args[0], FRAME_TYPES) and has_values


_insertion_verb = verb(*FRAME_TYPES, ready=_has_data_and_values)


def _get_insert_index(before: Any, after: Any, length: int) -> int:
    if before is not None and after is not None:
        raise ArgumentError("Give `_before` or `_after`, not both.")
    if before is not None:
        return min(check_integer("_before", before, 0), length)
    return length if after is None else min(check_integer("_after", after, 0) + 1, length)


@resolve_options()
@_insertion_verb
def add_row(
    data: Frame,
    /,
    *frames: Frame | Mapping[str, Expression],
    _before: int | None = None,
    _after: int | None = None,
    **columns: Expression,
) -> FrameResult:
    """Insert rows into a frame.

    The new rows are built as by `tibble` and combined as by `bind_rows`, so text added to a factor makes the
    column text. Columns that are not given are missing, and `data >> add_row()` adds one empty row.

    Parameters
    ----------
    {dataframes.data}
    *frames : DataFrame or dict
        The new rows, as frames or dicts of columns.
    _before, _after : int, optional
        The zero-based position of the row to insert before or after. The default is the end.
    **columns : scalar or array-like
        The new values by column. Each column must exist.

    Returns
    -------
    DataFrame
        All the rows, indexed from 0, with the input's grouping.

    See Also
    --------
    bind_rows, add_column

    Examples
    --------
    >>> tibble(x=[1, 2], g=["a", "b"]) >> add_row(x=0, _before=0)
       x    g
    0  0  NaN
    1  1    a
    2  2    b

    """
    verb_context = VerbContext(data)
    row_count = verb_context.row_count
    index = _get_insert_index(_before, _after, row_count)
    # `tibble` skips None, which here is a missing value.
    new_rows = tibble(
        {}, *frames, {name: np.nan if value is None else value for name, value in columns.items()}
    )
    if unknown_names := [name for name in new_rows if name not in verb_context]:
        raise make_missing_column_error(unknown_names[0], verb_context)
    if new_rows.columns.empty:
        new_rows = pd.DataFrame(index=range(1))
    stacked = concatenate_frames([verb_context.frame, new_rows], "add_row")
    order = np.r_[:index, row_count : len(stacked), index:row_count]
    return verb_context.build_result(assign_range_index(stacked.take(order)))


def _get_column_index(verb_context: VerbContext, column: Any, argument: str) -> Any:
    if column is None or isinstance(column, int | np.integer):
        return column
    return list(verb_context).index(select_single_name(verb_context.get_schema(), column, argument))


@resolve_options()
@_insertion_verb
def add_column(
    data: Frame,
    /,
    *frames: Frame | pd.Series | Mapping[str, Expression],
    _before: ColumnName | None = None,
    _after: ColumnName | None = None,
    **columns: Expression,
) -> FrameResult:
    """Insert new columns into a frame.

    Unlike `mutate`, it ignores groups and never replaces a column. Values are matched by position, and a
    single value is recycled.

    Parameters
    ----------
    {dataframes.data}
    *frames : DataFrame, dict or Series
        New columns, as frames, dicts or named Series.
    _before, _after : str, selector or int, optional
        The column to insert before or after, or its zero-based position. The default is the end.
    **columns : expression, array-like or scalar
        The new columns by name.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    mutate, bind_cols, add_row

    Examples
    --------
    >>> tibble(x=[1, 2], y=[3, 4]) >> add_column(g=["a", "b"], _after=_.x)
       x  g  y
    0  1  a  3
    1  2  b  4

    """
    verb_context = VerbContext(data)
    names, group_keys = list(verb_context), verb_context.group_keys
    index = _get_insert_index(
        _get_column_index(verb_context, _before, "_before"),
        _get_column_index(verb_context, _after, "_after"),
        len(names),
    )
    column_sets = split_column_sets(frames, columns, "add_column")
    check_unique_names([*names, *(name for column_set in column_sets for name in column_set)], "add_column")
    verb_context.set_group_keys([])
    new_names, _used = assign_columns(verb_context, tuple(column_sets), {}, "add_column")
    verb_context.set_group_keys(group_keys)
    verb_context.keep_columns([*names[:index], *new_names, *names[index:]])
    return verb_context.build_aligned_result()
