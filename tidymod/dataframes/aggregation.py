"""Verbs that group rows and aggregate each group to one row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_choice, check_string
from tidymod.data.sorting import argsort_codes
from tidymod.dataframes.assignments import (
    Across,
    assign_columns,
    evaluate_column_argument,
    format_error_prefix,
    iter_assignments,
    to_named_columns,
)
from tidymod.dataframes.group_index import compute_sort_codes
from tidymod.dataframes.grouped_evaluation import GroupedEvaluator
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import VerbContext, build_frame_without_copy, frame_verb
from tidymod.dsl.aliases import Expression, Frame, FrameResult, Selection
from tidymod.dsl.evaluation import add_expression_context, resolve_names
from tidymod.dsl.evaluation_operators import take_array, take_series, to_numeric_operand
from tidymod.dsl.expressions import LiteralValue
from tidymod.dsl.selector_nodes import Selector


def _add_group_keys(
    verb_context: VerbContext, args: tuple[Any, ...], named: Mapping[str, Any], verb_name: str
) -> list[str]:
    """Also group by the columns in `args` and `named`, evaluating any expressions. Return the old keys."""
    existing_keys = verb_context.group_keys
    verb_context.set_group_keys([])
    new_keys, _used = assign_columns(verb_context, args, named, verb_name, as_keys=True)
    verb_context.set_group_keys(list(dict.fromkeys([*existing_keys, *new_keys])))
    return existing_keys


@resolve_options("add")
@frame_verb
def group_by(
    data: Frame, /, *columns: Selection | Expression | Across, _add: bool = False, **computed: Expression
) -> DataFrameGroupBy:
    """Group rows by columns, so that later verbs work within each group.

    Groups are sorted by their keys. Missing keys form a group, and unused factor levels do not. To group for
    a single verb, use its `_by` or `by` argument instead.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or expression
        The grouping columns. `across(...)` and unnamed expressions compute them.
    _add : bool, default False
        Whether to add to the existing grouping instead of replacing it.
    **computed : expression
        New columns to compute on the ungrouped data and then group by.

    Returns
    -------
    DataFrameGroupBy
        A pandas GroupBy, or the plain frame if there is no grouping column.

    See Also
    --------
    ungroup, summarize, group_vars

    Examples
    --------
    >>> load_data("mtcars") >> group_by(_.cyl) >> summarize(mpg=_.mpg.max())
       cyl   mpg
    0  4.0  33.9
    1  6.0  21.4
    2  8.0  19.2
    """
    verb_context = VerbContext(data)
    if not check_bool("_add", _add):
        verb_context.set_group_keys([])
    _add_group_keys(verb_context, columns, computed, "group_by")
    verb_context.returns_groupby = True
    return verb_context.build_aligned_result()


@frame_verb
def ungroup(x: Frame, /, *columns: Selection) -> pd.DataFrame:
    """Remove the grouping of a frame.

    Use it after grouped work, so that later verbs see all the rows together.

    Parameters
    ----------
    {dataframes.x}
    *columns : selection
        The grouping columns to remove. The default is all of them.

    Returns
    -------
    DataFrame
        The same rows and columns. The result is still grouped if a grouping column remains.

    See Also
    --------
    group_by

    Examples
    --------
    >>> load_data("mtcars") >> group_by(_.cyl, _.am) >> ungroup(_.am) >> group_vars()
    ['cyl']
    """
    verb_context = VerbContext(x)
    removed = verb_context.select_columns(columns) if columns else verb_context.group_keys
    verb_context.set_group_keys([key for key in verb_context.group_keys if key not in removed])
    return verb_context.build_aligned_result()


@frame_verb
def group_vars(x: Frame) -> list[str]:
    """Return the names of the grouping columns.

    Parameters
    ----------
    {dataframes.x}

    Returns
    -------
    list of str
        The names in grouping order. The list is empty for an ungrouped frame.

    See Also
    --------
    group_keys, n_groups

    Examples
    --------
    >>> load_data("mtcars") >> group_by(_.cyl, _.am) >> group_vars()
    ['cyl', 'am']
    """
    return VerbContext(x).group_keys


@frame_verb
def group_keys(x: Frame) -> pd.DataFrame:
    """Return the key values of each group.

    The rows are in the order of the frames that `group_split` returns.

    Parameters
    ----------
    {dataframes.x}

    Returns
    -------
    DataFrame
        The grouping columns, with one row for each group.

    See Also
    --------
    group_vars, group_split

    Examples
    --------
    >>> load_data("penguins") >> group_by(_.sex) >> group_keys()
          sex
    0  female
    1    male
    2     NaN
    """
    return _build_group_frame(VerbContext(x), {})


@frame_verb
def n_groups(x: Frame) -> int:
    """Return the number of groups.

    Parameters
    ----------
    {dataframes.x}

    Returns
    -------
    int
        The number of key combinations that occur, or 1 for an ungrouped frame.

    See Also
    --------
    group_keys

    Examples
    --------
    >>> load_data("mtcars") >> group_by(_.cyl, _.am) >> n_groups()
    6
    """
    return VerbContext(x).groups.count


def _build_group_frame(verb_context: VerbContext, summaries: Mapping[str, pd.Series]) -> pd.DataFrame:
    groups, key_names = verb_context.groups, verb_context.group_keys
    keys = verb_context.take_arrays(key_names, groups.first_rows)
    copies = {name: take_array(column, np.arange(groups.count)) for name, column in summaries.items()}
    return build_frame_without_copy(keys | copies, groups.count)


@resolve_options()
@frame_verb
def summarize(
    data: Frame,
    /,
    *args: Expression | Selector | Across | Mapping[str, Expression],
    _by: Selection | None = None,
    _groups: str | None = None,
    **summaries: Expression,
) -> pd.DataFrame:
    """Reduce each group to one row of summaries.

    Each summary must give one value for each group, and may use the summaries before it. An ungrouped frame
    gives one row. pandas' summaries skip missing values; `_.x.mean(skipna=False)` gives R's default.
    `summarise` is the same function.

    Parameters
    ----------
    {dataframes.data}
    *args : across, dict or expression
        Unnamed summaries: `across(...)`, a dict of summaries by name, or an expression that gives a one-row
        frame.
    {dataframes.underscore_by}
    _groups : {"drop_last", "drop", "keep"}, optional
        The grouping of the result. By default the last grouping column is removed, as with "drop_last".
        "drop" removes them all, and "keep" removes none.
    **summaries : expression
        The summaries by name. A function receives each group's rows as a frame.

    Returns
    -------
    DataFrame
        The grouping columns and the summaries, indexed from 0. Later verbs use any remaining groups.

    See Also
    --------
    group_by, across, count

    Examples
    --------
    >>> load_data("mtcars") >> summarize(mpg=_.mpg.median(), n=n(), _by=_.cyl)
       cyl   mpg   n
    0  6.0  19.7   7
    1  4.0  26.0  11
    2  8.0  15.2  14
    """
    retained_key_slices = {None: -1, "drop_last": -1, "drop": 0, "keep": None}
    check_choice("_groups", _groups, retained_key_slices)
    verb_context = VerbContext(data, _by)
    scope = GroupedEvaluator(verb_context, verb_context.groups)
    for batch in iter_assignments(verb_context, args, summaries):
        results: dict[str, pd.Series] = {}
        for name, expr in batch:
            if name in verb_context.group_keys:
                raise ArgumentError(
                    f"summarize() cannot replace {name!r}, a grouping column. Use a new name."
                )
            if not (isinstance(expr, LiteralValue) and expr.value is None):
                with add_expression_context(expr, format_error_prefix("summarize", name)):
                    results |= to_named_columns(
                        name, expr, scope.evaluate_per_group(resolve_names(expr, scope.visible_columns))
                    )
        scope.summaries |= {
            name: column for name, column in results.items() if name not in verb_context.group_keys
        }
    verb_context.returns_groupby = False
    return verb_context.build_result(
        _build_group_frame(verb_context, scope.summaries),
        verb_context.result_keys[: retained_key_slices[_groups]],
    )


summarise = summarize


def _compute_group_counts(
    verb_context: VerbContext, wt: Any, name: str | None, verb_name: str
) -> tuple[str, pd.Series]:
    """Return the name of the count column and each group's row count or sum of `wt`."""
    if name is None:
        name = "n"
        while name in verb_context.group_keys:
            name += "n"
    check_string("name", name)
    if wt is None:
        return name, pd.Series(verb_context.groups.sizes)
    weights = to_numeric_operand(evaluate_column_argument(verb_context, wt, verb_name))
    if weights.dtype.kind not in "fiu":
        raise ArgumentError(f"{verb_name}(): `wt` must be numbers, not {weights.dtype} values.")
    return name, verb_context.groups.group_column(weights).sum().reset_index(drop=True)


def _argsort_descending(counts: pd.Series) -> np.ndarray:
    return argsort_codes(*compute_sort_codes(counts, descending=True))


def _build_count_frame(
    verb_context: VerbContext, wt: Any, sort: bool, name: str | None, keys: list[str], verb_name: str
) -> Any:
    name, counts = _compute_group_counts(verb_context, wt, name, verb_name)
    frame = _build_group_frame(verb_context, {name: counts})
    if check_bool("sort", sort):
        frame = frame.take(_argsort_descending(counts)).reset_index(drop=True)
    verb_context.returns_groupby = False
    return verb_context.build_result(frame, keys)


@resolve_options()
@frame_verb
def count(
    x: Frame,
    /,
    *columns: Selection | Expression | Across,
    wt: Expression = None,
    sort: bool = False,
    name: str | None = None,
    **computed: Expression,
) -> pd.DataFrame:
    """Count the rows for each combination of values.

    It is short for `group_by` followed by `summarize(n=n())`. Existing groups are counted too.

    Parameters
    ----------
    {dataframes.x}
    *columns : selection or expression
        The columns whose combinations are counted.
    {dataframes.count_options}
    **computed : expression
        New columns to compute and then count by.

    Returns
    -------
    DataFrame
        The key columns and the count, sorted by the keys unless `sort`. It has the input's grouping.

    See Also
    --------
    tally, add_count

    Examples
    --------
    >>> load_data("penguins") >> count(_.species, sort=True)
         species    n
    0     Adelie  152
    1     Gentoo  124
    2  Chinstrap   68
    """
    verb_context = VerbContext(x)
    keys = _add_group_keys(verb_context, columns, computed, "count")
    return _build_count_frame(verb_context, wt, sort, name, keys, "count")


@frame_verb
def tally(x: Frame, /, wt: Expression = None, sort: bool = False, name: str | None = None) -> pd.DataFrame:
    """Count the rows in each existing group.

    As `summarize` does, it removes the last grouping column from the grouping.

    Parameters
    ----------
    {dataframes.x}
    {dataframes.count_options}

    Returns
    -------
    DataFrame
        The grouping columns and the count, with one row for each group.

    See Also
    --------
    count

    Examples
    --------
    >>> load_data("mtcars") >> group_by(_.cyl) >> tally()
       cyl   n
    0  4.0  11
    1  6.0   7
    2  8.0  14
    """
    verb_context = VerbContext(x)
    return _build_count_frame(verb_context, wt, sort, name, verb_context.group_keys[:-1], "tally")


@resolve_options()
@frame_verb
def add_count(
    x: Frame,
    /,
    *columns: Selection | Expression | Across,
    wt: Expression = None,
    sort: bool = False,
    name: str | None = None,
    **computed: Expression,
) -> FrameResult:
    """Add a column with the size of each row's group.

    Unlike `count`, it keeps every row. Use it to filter out rare values.

    Parameters
    ----------
    {dataframes.x}
    *columns : selection or expression
        The columns that define the groups, in addition to any existing grouping.
    {dataframes.count_options}
    **computed : expression
        New columns to compute and then count by.

    Returns
    -------
    DataFrame
        The input's rows, with their index labels and the count column. It has the input's grouping.

    See Also
    --------
    count

    Examples
    --------
    >>> tibble(g=["a", "b", "a"]) >> add_count(_.g)
       g  n
    0  a  2
    1  b  1
    2  a  2
    """
    verb_context = VerbContext(x)
    keys = _add_group_keys(verb_context, columns, computed, "add_count")
    name, counts = _compute_group_counts(verb_context, wt, name, "add_count")
    verb_context.update_columns({name: take_series(counts, verb_context.groups.codes)})
    verb_context.set_group_keys(keys)
    if check_bool("sort", sort):
        return verb_context.build_subset_result(_argsort_descending(verb_context[name]))
    return verb_context.build_aligned_result()
