"""Verbs that filter and sort rows by their values. Rows keep their index labels."""

import builtins
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_bool
from tidymod.data.sorting import argsort_keys
from tidymod.dataframes.assignments import (
    Across,
    assign_columns,
    evaluate_single_column,
    format_error_prefix,
    iter_assignments,
)
from tidymod.dataframes.functions import desc
from tidymod.dataframes.group_index import RowCodes, compute_sort_key
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext, frame_verb
from tidymod.dsl.aliases import Expression, Frame, FrameResult, Selection
from tidymod.dsl.evaluation import add_expression_context, as_expression
from tidymod.dsl.evaluation_operators import get_condition_masks
from tidymod.dsl.expressions import Expr, FunctionCall, Operator
from tidymod.dsl.pipe import verb
from tidymod.dsl.siuba_adapter import is_symbolic


def _is_builtin_call(args: tuple[Any, ...]) -> bool:
    if len(args) != 2 or isinstance(args[0], FRAME_TYPES) or any(map(is_symbolic, args)):
        return False
    iterable = isinstance(args[1], Iterable) or hasattr(type(args[1]), "__getitem__")
    return iterable and (args[0] is None or callable(args[0]))


def _can_filter(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    if unknown_names := kwargs.keys() - {"_by", "by"}:
        name = min(unknown_names)
        raise UsageError(f"filter() takes conditions, not named values. Did you mean `_.{name} == ...`?")
    return bool(args) and (isinstance(args[0], FRAME_TYPES) or _is_builtin_call(args))


@resolve_options("by")
@verb(*FRAME_TYPES, ready=_can_filter)
def filter(
    data: Frame | Callable[[Any], Any] | None,
    /,
    *conditions: Expression | Iterable[Any],
    _by: Selection | None = None,
) -> FrameResult:
    """Keep the rows for which every condition is true.

    A missing condition drops the row. Combine conditions with `&`, `|` and `~`, and bracket each comparison.
    In a grouped frame, summaries are computed within each group. `filter(function, iterable)` is still
    Python's builtin.

    Parameters
    ----------
    {dataframes.data}
    *conditions : expression
        Expressions, functions of the frame, or vectors, with True or False for each row.
    {dataframes.underscore_by}

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    if_any, drop_na, slice_rows, step_filter

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(_.mpg, _.cyl, _.hp)
    >>> cars >> filter(_.mpg == _.mpg.max(), _.hp > 100, _by=_.cyl)
         mpg  cyl     hp
    3   21.4  6.0  110.0
    24  19.2  8.0  175.0
    """
    if not isinstance(data, FRAME_TYPES):
        return cast(Any, builtins.filter)(data, *conditions)
    verb_context = VerbContext(data, _by)
    keep = np.ones(verb_context.row_count, dtype=bool)
    for expr in map(as_expression, conditions):
        values = evaluate_single_column(verb_context, expr, "filter")
        with add_expression_context(expr, format_error_prefix("filter", None)):
            keep &= get_condition_masks(values, verb_context.row_count)[0]
    return verb_context.build_subset_result(np.flatnonzero(keep))


def _evaluate_sort_key(verb_context: VerbContext, expr: Expr, descending: bool = False) -> RowCodes:
    negated = isinstance(expr, Operator) and expr.name == "neg"
    if negated or (isinstance(expr, FunctionCall) and expr.function is desc):
        return _evaluate_sort_key(verb_context, expr.get_children()[0], not descending)
    return compute_sort_key(evaluate_single_column(verb_context, expr, "arrange"), descending)


@resolve_options("by_group")
@frame_verb
def arrange(data: Frame, /, *keys: Selection | Expression | Across, _by_group: bool = False) -> FrameResult:
    """Sort rows by the values of columns.

    Ties keep their order, and missing values go last. Factors sort by level and text by code point, so upper
    case comes before lower case.

    Parameters
    ----------
    {dataframes.data}
    *keys : selection or expression
        The sort keys, from the most significant. `desc(_.x)` or `-_.x` reverses a key.
    _by_group : bool, default False
        Whether to sort by the grouping columns first. Otherwise the groups are ignored.

    Returns
    -------
    DataFrame
        The sorted rows, with their index labels. A grouped input gives a grouped result.

    See Also
    --------
    desc, slice_min, slice_max

    Examples
    --------
    >>> tibble(g=["b", "a", "a"], x=[1, 2, 3]) >> arrange(_.g, desc(_.x))
       g  x
    2  a  3
    1  a  2
    0  b  1
    """
    verb_context = VerbContext(data)
    keys = (*verb_context.group_keys, *keys) if check_bool("_by_group", _by_group) else keys
    return verb_context.build_subset_result(argsort_rows(verb_context, keys))


def argsort_rows(verb_context: VerbContext, keys: tuple[Any, ...]) -> np.ndarray:
    """Return the row indices in the order that `arrange` sorts them by `keys`."""
    group_keys = verb_context.group_keys
    verb_context.set_group_keys([])
    codes = [
        _evaluate_sort_key(verb_context, expr)
        for batch in iter_assignments(verb_context, keys, {}, True)
        for _name, expr in batch
    ]
    verb_context.set_group_keys(group_keys)
    return argsort_keys(codes, verb_context.row_count)


@resolve_options("keep_all")
@frame_verb
def distinct(
    data: Frame, /, *columns: Selection | Expression | Across, _keep_all: bool = False, **computed: Expression
) -> FrameResult:
    """Keep the first row of each combination of values.

    Missing values equal each other. Grouping columns are always part of the combination.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or expression
        The columns to compare. The default is all of them.
    _keep_all : bool, default False
        Whether to keep the other columns too.
    **computed : expression
        New columns to compute and then compare.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    n_distinct, count

    Examples
    --------
    >>> tibble(g=["a", "a", "b"], x=[1, 2, 3]) >> distinct(_.g, _keep_all=True)
       g  x
    0  a  1
    2  b  3
    """
    verb_context = VerbContext(data)
    names = (
        assign_columns(verb_context, columns, computed, "distinct", as_keys=True)[0]
        if columns or computed
        else [*verb_context]
    )
    names = verb_context.prepend_group_keys(names)
    first_rows = verb_context.compute_groups(names, sort=False).first_rows[: verb_context.row_count]
    if not check_bool("_keep_all", _keep_all):
        verb_context.keep_columns(names)
    return verb_context.build_subset_result(first_rows)


@frame_verb
def drop_na(data: Frame, /, *columns: Selection) -> FrameResult:
    """Drop the rows that have a missing value.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to check. The default is all of them.

    Returns
    -------
    {dataframes.returns_rows}

    See Also
    --------
    replace_na, step_naomit

    Examples
    --------
    >>> tibble(x=[1, None, 3], g=["a", "b", None]) >> drop_na(_.x)
         x    g
    0  1.0    a
    2  3.0  NaN
    """
    verb_context = VerbContext(data)
    checked = (
        verb_context.get_columns(verb_context.select_columns(columns)) if columns else verb_context.frame
    )
    return verb_context.build_subset_result(np.flatnonzero(~checked.isna().to_numpy(dtype=bool).any(axis=1)))
