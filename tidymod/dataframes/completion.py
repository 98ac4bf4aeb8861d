"""Verbs that fill in missing values and missing combinations."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_cell_count, check_choice, make_argument_error
from tidymod.data.factor_levels import to_label_list
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.dataframes.assignments import iter_assignments
from tidymod.dataframes.functions import replace_where
from tidymod.dataframes.group_index import GroupIndex, compute_level_codes
from tidymod.dataframes.joins import KeyMatcher
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.reframing import RaggedColumn, RaggedEvaluator
from tidymod.dataframes.rows import argsort_rows
from tidymod.dataframes.verb_context import (
    VerbContext,
    build_frame_without_copy,
    check_unique_names,
    frame_verb,
)
from tidymod.dsl.aliases import Expression, Frame, FrameResult, Scalar, Selection
from tidymod.dsl.evaluation_operators import standardize_dtype, take_array, take_series
from tidymod.dsl.matching import is_factor
from tidymod.dsl.selector_nodes import Selector, as_selector

_METHODS_BY_DIRECTION = {
    "down": ("ffill",),
    "up": ("bfill",),
    "downup": ("ffill", "bfill"),
    "updown": ("bfill", "ffill"),
}
_NULLABLE_DTYPES = {np.dtype(np.int64): "Int64", np.dtype(bool): "boolean"}


@resolve_options("direction")
@frame_verb
def fill(
    data: Frame, /, *columns: Selection, _by: Selection | None = None, _direction: str = "down"
) -> FrameResult:
    """Replace missing values with the previous or the next value.

    Use it for tables that record a value only when it changes. Values never cross between groups.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to fill.
    {dataframes.underscore_by}
    _direction : {"down", "up", "downup", "updown"}, default "down"
        The direction in which values are carried. "downup" fills down, and then up.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    replace_na, complete

    Examples
    --------
    >>> tibble(year=[2020, None, 2021, None]) >> fill(_.year)
         year
    0  2020.0
    1  2020.0
    2  2021.0
    3  2021.0

    """
    methods = _METHODS_BY_DIRECTION[check_choice("_direction", _direction, _METHODS_BY_DIRECTION)]
    verb_context = VerbContext(data, _by)
    rows = pd.Series(np.arange(verb_context.row_count))
    for name in verb_context.select_columns(columns):
        source_rows = rows.mask(verb_context[name].isna())
        for method in methods:
            source_rows = getattr(verb_context.groups.group_column(source_rows), method)()
        verb_context.update_columns(
            {name: take_series(verb_context[name], source_rows.fillna(rows).to_numpy(int))}
        )
    return verb_context.build_aligned_result()


class Nesting(NamedTuple):
    columns: Selector


def nesting(*columns: Selection) -> Nesting:
    """Keep columns together in `complete`.

    Only the combinations of these columns that occur are used, as for a student and their school.

    Parameters
    ----------
    *columns : selection
        The columns.

    Returns
    -------
    Nesting
        An argument for `complete`.

    See Also
    --------
    complete

    Examples
    --------
    >>> tibble(id=[1, 2], name=["a", "b"], year=[2020, 2021]) >> complete(nesting(_.id, _.name), _.year)
       id name  year
    0   1    a  2020
    1   1    a  2021
    2   2    b  2020
    3   2    b  2021

    """
    return Nesting(as_selector(columns))


def _repeat_levels(column: RaggedColumn) -> RaggedColumn:
    """Return every level of a factor for each group, followed by a missing value if the group has one."""
    group_codes = np.repeat(np.arange(len(column.sizes)), column.sizes)
    has_missing = np.bincount(group_codes, column.recycle(column.sizes).isna(), len(column.sizes)) > 0
    level_count = len(column.values.cat.categories)
    levels = pd.Categorical.from_codes([*range(level_count), -1], dtype=column.values.dtype)
    return RaggedColumn(pd.Series(levels), np.zeros_like(column.sizes), level_count + has_missing)


def _iter_column_sets(
    verb_context: VerbContext, args: tuple[Any, ...], named: Mapping[str, Any]
) -> Iterator[dict[str, RaggedColumn]]:
    """Yield the values to combine. The columns of one set stay together."""
    evaluator = RaggedEvaluator(verb_context, "complete")
    for arg in (*args, dict(named)):
        selection = arg.columns if isinstance(arg, Nesting) else arg
        for batch in iter_assignments(verb_context, (selection,), {}):
            column_sets = [evaluator.evaluate(name, expr) for name, expr in batch]
            if isinstance(arg, Nesting):
                yield {name: column for columns in column_sets for name, column in columns.items()}
                continue
            for columns in column_sets:
                yield {
                    name: _repeat_levels(column) if len(columns) == 1 and is_factor(column.values) else column
                    for name, column in columns.items()
                }


class _DistinctRows(NamedTuple):
    """The distinct `rows` of `columns`, sorted by group and value, and their number in each group."""

    columns: dict[str, pd.Series]
    rows: np.ndarray
    sizes: np.ndarray


def _sort_and_deduplicate(columns: dict[str, RaggedColumn]) -> _DistinctRows:
    sizes = next(iter(columns.values())).sizes
    check_cell_count(int(sizes.sum()), "complete()")
    group_codes = np.repeat(np.arange(len(sizes)), sizes)
    values = {name: column.recycle(sizes) for name, column in columns.items()}
    keys = [(group_codes, len(sizes)), *map(compute_level_codes, values.values())]
    rows = GroupIndex.from_keys(keys, len(group_codes)).first_rows
    return _DistinctRows(values, rows, np.bincount(group_codes[rows], minlength=len(sizes)))


def _build_grid(verb_context: VerbContext, column_sets: list[dict[str, RaggedColumn]]) -> pd.DataFrame:
    """Return the grouping columns and, within each group, every combination of `column_sets`."""
    names = [name for columns in column_sets for name in columns]
    if grouping_names := [name for name in names if name in verb_context.group_keys]:
        raise ArgumentError(
            f"complete() cannot expand {grouping_names[0]!r}, a grouping column. Ungroup first."
        )
    check_unique_names(names, "complete")
    distinct_sets = list(map(_sort_and_deduplicate, column_sets))
    row_count = int(np.prod([distinct.sizes for distinct in distinct_sets], axis=0, dtype=float).sum())
    check_cell_count(row_count * len(verb_context), f"The {row_count:,} combinations")
    group_codes = np.arange(verb_context.groups.count)
    rows_by_set: list[np.ndarray] = []
    for _columns, rows, sizes in distinct_sets:
        repeat_counts = sizes[group_codes]
        new_rows = rows[concatenate_ranges((np.cumsum(sizes) - sizes)[group_codes], repeat_counts)]
        rows_by_set = [*(np.repeat(old_rows, repeat_counts) for old_rows in rows_by_set), new_rows]
        group_codes = np.repeat(group_codes, repeat_counts)
    grid = verb_context.take_arrays(verb_context.group_keys, verb_context.groups.first_rows[group_codes])
    for distinct, rows in zip(distinct_sets, rows_by_set, strict=True):
        grid |= {name: take_array(column, rows) for name, column in distinct.columns.items()}
    return build_frame_without_copy(grid, row_count)


def _widen_to_nullable(verb_context: VerbContext, keys: pd.Index) -> list[str]:
    """Give the integer and logical columns other than `keys` nullable dtypes, and return their names."""
    columns = {name: verb_context[name] for name in verb_context.get_other_columns(to_label_list(keys))}
    widened = {
        name: column.astype(_NULLABLE_DTYPES[column.dtype])
        for name, column in columns.items()
        if column.dtype in _NULLABLE_DTYPES
    }
    verb_context.update_columns(widened)
    return list(widened)


def _join_to_grid(verb_context: VerbContext, grid: pd.DataFrame) -> tuple[VerbContext, np.ndarray]:
    """Return the full join of `grid` and the data, sorted by group, and a mask of the added rows."""
    keys = [name for name in to_label_list(grid.columns) if name in verb_context]
    matcher = KeyMatcher(grid, verb_context.frame, keys, "na", "complete")
    grid_rows, data_rows = matcher.match_rows(True, True, "all")
    left, right = matcher.take_matches(grid_rows, data_rows, True, True, matcher.key_pairs)
    joined = VerbContext(build_frame_without_copy(left | right, len(data_rows)))
    if not verb_context.group_keys:
        return joined, data_rows < 0
    order = argsort_rows(joined, tuple(verb_context.group_keys))
    return VerbContext(joined.frame.take(order)), data_rows[order] < 0


@resolve_options()
@frame_verb
def complete(
    data: Frame,
    /,
    *columns: Selection | Expression | Nesting | Mapping[str, Expression],
    fill: Mapping[str, Scalar] | None = None,
    explicit: bool = True,
    **values: Expression,
) -> FrameResult:
    """Add a row for each combination of values that the data lack.

    A factor contributes all its levels, and any other column the values that occur. A grouped frame is
    completed within each group.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or nesting
        The columns to combine. Those in `nesting(...)` stay together.
    fill : dict, optional
        The value that replaces missing values, by column name.
    explicit : bool, default True
        Whether `fill` also applies to the rows that the data already have.
    **values : array-like or expression
        The values to use for a column, as in `year=range(2020, 2025)`.

    Returns
    -------
    DataFrame
        The combined columns, sorted, and then the others, indexed from 0 and with the input's grouping. Rows
        that match no combination come last in their group.

    See Also
    --------
    nesting, crossing, fill

    Examples
    --------
    >>> tibble(g=["a", "b"], year=[2020, 2021], n=[3, 5]) >> complete(_.g, _.year, fill={"n": 0})
       g  year  n
    0  a  2020  3
    1  a  2021  0
    2  b  2020  0
    3  b  2021  5

    """
    if not isinstance(fill, Mapping | None):
        raise make_argument_error("fill", "a dict of values by column", fill)
    check_bool("explicit", explicit)
    verb_context = VerbContext(data)
    result, is_added = verb_context, np.zeros(verb_context.row_count, dtype=bool)
    widened_names = []
    if column_sets := [*filter(None, _iter_column_sets(verb_context, columns, values))]:
        grid = _build_grid(verb_context, column_sets)
        # Nullable dtypes keep integers exact between the join and the fill.
        widened_names = _widen_to_nullable(verb_context, grid.columns)
        result, is_added = _join_to_grid(verb_context, grid)
    for selector, value in (fill or {}).items():
        for name in result.select_columns(selector):
            is_replaced = result[name].isna().to_numpy() & (is_added | explicit)
            result.update_columns({name: replace_where(result[name], is_replaced, value)})
    result.update_columns({name: standardize_dtype(result[name]) for name in widened_names})
    return verb_context.build_result(result.frame)
