"""Column functions. Each works inside an expression, and directly on Series and lists."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_integer, make_argument_error
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.data.sorting import argsort_codes
from tidymod.dataframes.group_index import GroupIndex, compute_sort_codes
from tidymod.dataframes.grouped_evaluation import active_groups
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext
from tidymod.dsl.aliases import ColumnResult, Expression, Frame, FrameResult
from tidymod.dsl.evaluation import is_between
from tidymod.dsl.evaluation_operators import (
    apply_operator,
    as_series,
    choose_by_condition,
    choose_by_index,
    get_common_size,
    get_condition_masks,
    recycle_value,
    standardize_dtype,
    take_series,
    to_numeric_operand,
)
from tidymod.dsl.matching import is_factor, match_levels_by_text
from tidymod.dsl.pipe import verb
from tidymod.dsl.row_dependence import Dependence
from tidymod.dsl.siuba_adapter import _, defer_call, is_symbolic


def _resolve_column_names(function: Callable[..., Any], args: tuple[Any, ...]) -> tuple[Any, ...]:
    """Convert each string passed for a column parameter of `function` to a column reference."""
    code = function.__code__
    is_option = [name not in ("x", "f", "order_by") for name in code.co_varnames[: code.co_argcount]]
    return tuple(
        _[arg] if isinstance(arg, str) and not any(is_option[index : index + 1]) else arg
        for index, arg in enumerate(args)
    )


def column_function[F: Callable[..., Any]](dependence: Dependence, *traits: str) -> Callable[[F], F]:
    """Make a function return a deferred call when any argument is an expression.

    `traits` are flags for the evaluator. "knows_groups": it reads `active_groups` and processes all groups in
    one call. "ignores_groups": grouping does not affect it. "takes_options": only its first argument is a
    column. "makes_levels": it infers levels by default. "counts_rows": given `_`, it uses only the row count.
    """

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def call_or_defer(*args: Any, **kwargs: Any) -> Any:
            if dependence in ("summary", "batch"):
                args = _resolve_column_names(function, args)
                if isinstance(kwargs.get("order_by"), str):
                    kwargs["order_by"] = _[kwargs["order_by"]]
            args = args if args or kwargs or "counts_rows" not in traits else (_,)
            arguments = (*args, *kwargs.values())
            if any(map(is_symbolic, arguments)):
                return defer_call(call_or_defer, *args, **kwargs)
            result = function(*args, **kwargs)
            if dependence == "summary":
                return result if active_groups.get() else result.iloc[0]
            aligned_series = (
                value for value in arguments if isinstance(value, pd.Series) and len(value) == len(result)
            )
            if isinstance(result, pd.Series) and (template := next(aligned_series, None)) is not None:
                if any(result is value for value in arguments):
                    result = result.copy(deep=False)
                result.index, result.name = template.index, template.name
            return result

        vars(call_or_defer).update(dict.fromkeys(traits, True), dependence=dependence)
        return cast(F, call_or_defer)

    return decorate


def _get_active_groups(rows: Any) -> GroupIndex:
    return active_groups.get() or GroupIndex.from_columns([], len(rows))


@column_function("summary", "counts_rows")
def n(data: Expression | Frame = _) -> ColumnResult:
    """Count the rows in the current group.

    Call it without arguments inside `summarize`, `mutate` or `filter`.

    Parameters
    ----------
    data : DataFrame, optional
        The rows to count. The default, `_`, is the verb's current group.

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    count, n_distinct, row_number

    Examples
    --------
    >>> tibble(g=["a", "b", "a"]) >> summarize(rows=n(), _by=_.g)
       g  rows
    0  a     2
    1  b     1
    """
    return pd.Series(_get_active_groups(data).sizes)


@column_function("summary", "knows_groups")
def n_distinct(*columns: Expression | Frame, na_rm: bool = False) -> ColumnResult:
    """Count the distinct values, or combinations of values.

    Unlike pandas' `nunique`, it counts a missing value as a value by default.

    Parameters
    ----------
    *columns : expression, str, array-like or DataFrame
        One or more columns, or a single frame.
    na_rm : bool, default False
        Whether to skip rows in which any of the columns is missing.

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    distinct, n

    Examples
    --------
    >>> load_data("penguins") >> summarize(all=n_distinct(_.sex), known=n_distinct(_.sex, na_rm=True))
       all  known
    0    3      2
    """
    is_frame = len(columns) == 1 and isinstance(columns[0], pd.DataFrame)
    values = (
        [*VerbContext(columns[0]).values()]
        if is_frame
        else [recycle_value(x, get_common_size(columns)) for x in columns]
    )
    if not values:
        raise ArgumentError("n_distinct() needs at least one column.")
    groups = _get_active_groups(values[0])
    rows = GroupIndex.from_columns(
        [pd.Series(groups.codes), *values], len(groups.codes), sort=False
    ).first_rows
    for column in values if check_bool("na_rm", na_rm) else ():
        rows = rows[column.notna().to_numpy()[rows]]
    return pd.Series(np.bincount(groups.codes[rows], minlength=groups.count))


def take_with_default(column: pd.Series, rows: np.ndarray, default: Any) -> pd.Series:
    """Return the values of `column` at `rows`, with `default` where the row index is -1."""
    if default is None:
        return take_series(column, rows, fill=True)
    return replace_where(take_series(column, np.maximum(rows, 0)), rows < 0, default)


def replace_where(column: pd.Series, mask: np.ndarray, value: Any) -> pd.Series:
    """Return `column` with `value` where `mask` is true. A factor gains `value` as a level if needed."""
    if is_factor(column) and pd.api.types.is_scalar(value):
        (value,) = match_levels_by_text(column, [value])
        if not mask.any():
            return column
        if pd.notna(value) and value not in column.cat.categories:
            column = column.cat.add_categories([value])
        return column.mask(mask, value)
    return choose_by_index([column, value], mask.astype(np.intp))


@column_function("summary", "knows_groups")
def nth(x: Expression, n: int, default: Expression = None, na_rm: bool = False) -> ColumnResult:
    """Take the value at an index within each group.

    Parameters
    ----------
    {dataframes.named_column}
    n : int
        The index, from 0. A negative index counts from the end.
    {dataframes.position_options}

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    first, last, slice_rows

    Examples
    --------
    >>> tibble(g=["a", "a", "b"], x=[5, 6, 7]) >> summarize(second=nth(_.x, 1, default=0), _by=_.g)
       g  second
    0  a       6
    1  b       0
    """
    column, n = as_series(x), check_integer("n", n)
    groups = _get_active_groups(column)
    if check_bool("na_rm", na_rm):
        rows = np.flatnonzero(column.notna())
        column, groups = take_series(column, rows), groups.take(rows)
    if not len(column):
        return recycle_value(np.nan if default is None else default, groups.count)
    offsets = groups.sizes + n if n < 0 else np.full_like(groups.sizes, n)
    exists = (offsets >= 0) & (offsets < groups.sizes)
    rows = groups.order[np.where(exists, groups.starts + offsets, 0)]
    return take_with_default(column, np.where(exists, rows, -1), default)


def first(x: Expression, default: Expression = None, na_rm: bool = False) -> ColumnResult:
    """Take the first value of each group, in row order.

    Parameters
    ----------
    {dataframes.named_column}
    {dataframes.position_options}

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    last, nth, slice_head

    Examples
    --------
    >>> tibble(g=["a", "a", "b"], x=[5, 6, 7]) >> summarize(x=first(_.x), _by=_.g)
       g  x
    0  a  5
    1  b  7
    """
    return nth(x, 0, default, na_rm)


def last(x: Expression, default: Expression = None, na_rm: bool = False) -> ColumnResult:
    """Take the last value of each group, in row order.

    Parameters
    ----------
    {dataframes.named_column}
    {dataframes.position_options}

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    first, nth, slice_tail

    Examples
    --------
    >>> tibble(g=["a", "a", "b"], x=[5, 6, 7]) >> summarize(x=last(_.x), _by=_.g)
       g  x
    0  a  6
    1  b  7
    """
    return nth(x, -1, default, na_rm)


def _to_sort_codes(column: pd.Series) -> pd.Series:
    """Return numbers that sort like `column`, and are missing where it is."""
    return pd.Series(compute_sort_codes(column)[0]).mask(column.isna())


def _compute_ranks(x: Any, method: str) -> pd.Series:
    if isinstance(x, pd.DataFrame):
        verb_context = VerbContext(x)
        codes = pd.Series(verb_context.compute_groups(verb_context).codes)
        codes = codes.mask(verb_context.frame.isna().any(axis=1))
    else:
        codes = _to_sort_codes(as_series(x))
    ranks = _get_active_groups(codes).group_column(codes).rank(method=method)
    return ranks if ranks.hasnans else ranks.astype(np.int64)


@column_function("batch", "knows_groups", "counts_rows")
def row_number(x: Expression | Frame = _) -> ColumnResult:
    """Number the rows of each group from 1, or rank a column without ties.

    Parameters
    ----------
    x : expression, str or array-like, optional
        A column to rank, with tied values in row order and a missing rank for a missing value. By default the
        rows are numbered in their order.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    min_rank, dense_rank

    Examples
    --------
    >>> tibble(x=[30, 10, 10]) >> mutate(row=row_number(), rank=row_number(_.x))
        x  row  rank
    0  30    1     3
    1  10    2     1
    2  10    3     2
    """
    if not isinstance(x, pd.DataFrame):
        return _compute_ranks(x, "first")
    groups = _get_active_groups(x)
    return groups.restore_row_order(pd.Series(concatenate_ranges(np.ones_like(groups.sizes), groups.sizes)))


@column_function("batch", "knows_groups")
def min_rank(x: Expression) -> ColumnResult:
    """Rank values from 1, with gaps after ties.

    Tied values share the lowest of their ranks, and a missing value has a missing rank. Use `desc` to rank
    from the largest.

    Parameters
    ----------
    {dataframes.named_column}

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    dense_rank, row_number

    Examples
    --------
    >>> min_rank([10, 10, 30, 20]).tolist()
    [1, 1, 4, 3]
    """
    return _compute_ranks(x, "min")


@column_function("batch", "knows_groups")
def dense_rank(x: Expression) -> ColumnResult:
    """Rank values from 1, without gaps after ties.

    Tied values share a rank, and a missing value has a missing rank.

    Parameters
    ----------
    {dataframes.named_column}

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    min_rank, row_number

    Examples
    --------
    >>> dense_rank([10, 10, 30, 20]).tolist()
    [1, 1, 3, 2]
    """
    return _compute_ranks(x, "dense")


@column_function("batch", "knows_groups")
def percent_rank(x: Expression) -> ColumnResult:
    """Rank values on a scale from 0 to 1.

    The result is the number of smaller values in the group, divided by the number of other values. Missing
    values stay missing and are not counted. A group with one value gives NaN.

    Parameters
    ----------
    {dataframes.named_column}

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    min_rank, ntile, step_percentile

    Examples
    --------
    >>> percent_rank([10, 30, 20, 20, 50]).tolist()
    [0.0, 0.75, 0.25, 0.25, 1.0]

    """
    ranks = _compute_ranks(x, "min")
    groups = _get_active_groups(ranks)
    return (ranks - 1) / (np.bincount(groups.codes, ranks.notna())[groups.codes] - 1)


@column_function("batch", "knows_groups")
def ntile(x: Expression, n: int) -> ColumnResult:
    """Divide values by rank into bins of nearly equal size, numbered from 1.

    Bin sizes differ by at most one row, with the larger bins first. Tied values may fall in different bins,
    and a missing value has no bin.

    Parameters
    ----------
    {dataframes.named_column}
    n : int
        The number of bins.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    row_number, step_discretize

    Examples
    --------
    >>> ntile([50, 10, 40, 20, 30], 2).tolist()
    [2, 1, 2, 1, 1]
    """
    ranks, n = _compute_ranks(x, "first") - 1, check_integer("n", n, 1)
    groups = _get_active_groups(ranks)
    bin_size, larger_bin_count = np.divmod(
        np.bincount(groups.codes, ranks.notna()).astype(int)[groups.codes], n
    )
    return np.maximum(ranks // (bin_size + 1), (ranks - larger_bin_count) // np.maximum(bin_size, 1)) + 1


def _shift_values(x: Any, offset: int, default: Any, order_by: Any) -> pd.Series:
    column = as_series(x)
    groups, order = _get_active_groups(column), np.arange(len(column))
    if order_by is not None:
        if len(keys := as_series(order_by)) != len(column):
            raise ArgumentError(
                f"`order_by` must have {len(column):,} values, as `x` does, not {len(keys):,}."
            )
        order = argsort_codes(*compute_sort_codes(keys))
        groups = groups.take(order)
    rows = groups.group_column(pd.Series(order)).shift(offset, fill_value=-1).to_numpy()
    if order_by is not None:
        rows = rows[np.argsort(order)]
    return take_with_default(column, rows, default)


@column_function("batch", "knows_groups")
def lag(x: Expression, n: int = 1, default: Expression = None, order_by: Expression = None) -> ColumnResult:
    """Take each row's value from an earlier row of its group.

    Use it to compare a value with the previous one. In a recipe use `step_lag`.

    Parameters
    ----------
    {dataframes.shift_options}

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    lead, step_lag

    Examples
    --------
    >>> tibble(x=[1, 4, 9]) >> mutate(change=_.x - lag(_.x))
       x  change
    0  1     NaN
    1  4     3.0
    2  9     5.0
    """
    return _shift_values(x, check_integer("n", n, 0), default, order_by)


@column_function("batch", "knows_groups")
def lead(x: Expression, n: int = 1, default: Expression = None, order_by: Expression = None) -> ColumnResult:
    """Take each row's value from a later row of its group.

    Parameters
    ----------
    {dataframes.shift_options}

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    lag

    Examples
    --------
    >>> tibble(x=[1, 4, 9]) >> mutate(following=lead(_.x, default=0))
       x  following
    0  1          4
    1  4          9
    2  9          0
    """
    return _shift_values(x, -check_integer("n", n, 0), default, order_by)


@column_function("batch", "ignores_groups")
def desc(x: Expression) -> ColumnResult:
    """Reverse the sort order of a column.

    Use it in `arrange` or inside a ranking function. It works for any column that can be sorted.

    Parameters
    ----------
    {dataframes.named_column}

    Returns
    -------
    Series
        Numbers that sort in the opposite order to `x`. An expression gives an expression.

    See Also
    --------
    arrange, min_rank

    Examples
    --------
    >>> tibble(g=["a", "c", "b"]) >> arrange(desc(_.g))
       g
    1  c
    2  b
    0  a
    """
    column = to_numeric_operand(as_series(x))
    return -column if column.dtype.kind in "fi" else -_to_sort_codes(column)


@column_function("rowwise")
def if_else(
    condition: Expression, true: Expression, false: Expression, missing: Expression = None
) -> ColumnResult:
    """Choose between two values for each row.

    The result has the common type of the values, so text cannot be mixed with numbers.

    Parameters
    ----------
    condition : expression or array-like
        True, False or missing for each row.
    true, false : expression, array-like or scalar
        The values where `condition` is true and where it is false.
    missing : expression, array-like or scalar, optional
        The value where `condition` is missing. The default is a missing value.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    case_when, coalesce

    Examples
    --------
    >>> tibble(x=[-1, 2, None]) >> mutate(sign=if_else(_.x < 0, "negative", "positive", "unknown"))
         x      sign
    0 -1.0  negative
    1  2.0  positive
    2  NaN   unknown
    """
    return choose_by_condition(condition, true, false, missing)


@column_function("rowwise")
def _case_when(*cases: Any, default: Any) -> Any:
    size, conditions = get_common_size([*cases, default]), cases[::2]
    choice = np.select(
        [get_condition_masks(condition, size)[0] for condition in conditions], range(len(conditions)), -1
    )
    values = [*cases[1::2], default] if default is not None or (choice < 0).any() else list(cases[1::2])
    return choose_by_index(values, choice)


@resolve_options("default")
def case_when(
    *cases: tuple[Expression, Expression] | list[Expression] | Mapping[Any, Expression],
    _default: Expression = None,
) -> ColumnResult:
    """Choose, for each row, the value of the first condition that is true.

    A missing condition counts as false. The result has the common type of the values.

    Parameters
    ----------
    *cases : tuple or dict
        Pairs of a condition and a value, in place of R's `condition ~ value`, or one dict of them. A value is
        an expression, a vector or a constant.
    _default : expression, array-like or scalar, optional
        The value where no condition is true. The default is a missing value.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    if_else

    Examples
    --------
    >>> data = tibble(x=[1, 5, 50])
    >>> data >> mutate(size=case_when((_.x > 10, "large"), (_.x > 2, "medium"), _default="small"))
        x    size
    0   1   small
    1   5  medium
    2  50   large
    """
    explicit_cases = [case for case in cases if case is not _]
    pairs = [
        pair for case in explicit_cases for pair in (case.items() if isinstance(case, Mapping) else [case])
    ]
    if not pairs or not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
        raise ArgumentError('case_when() takes pairs of a condition and a value, such as (_.x < 0, "low").')
    return _case_when(*(item for pair in pairs for item in pair), default=_default)


@column_function("rowwise")
def between(x: Expression, left: Expression, right: Expression) -> ColumnResult:
    """Test whether values lie in a range, with both ends included.

    It is `(x >= left) & (x <= right)`, so a missing value gives a missing result.

    Parameters
    ----------
    {dataframes.column}
    left, right : expression, array-like or scalar
        The lower and upper limits.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    filter

    Examples
    --------
    >>> tibble(x=[1, 2, 3, 4]) >> filter(between(_.x, 2, 3))
       x
    1  2
    2  3
    """
    return is_between(x, left, right)


@column_function("rowwise")
def coalesce(x: Expression, *others: Expression) -> ColumnResult:
    """Take the first value that is not missing in each row.

    A factor gains a constant replacement as a new level.

    Parameters
    ----------
    {dataframes.column}
    *others : expression, array-like or scalar
        The replacements, in order of preference.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    replace_na, na_if

    Examples
    --------
    >>> tibble(a=[1, None, None], b=[7, 8, None]) >> mutate(c=coalesce(_.a, _.b, 0))
         a    b    c
    0  1.0  7.0  1.0
    1  NaN  8.0  8.0
    2  NaN  NaN  0.0
    """
    result = recycle_value(x, get_common_size([x, *others]))
    for other in others:
        result = replace_where(result, result.isna().to_numpy(), other)
    return standardize_dtype(result) if result.dtype.kind == "b" else result


@column_function("rowwise")
def na_if(x: Expression, y: Expression) -> ColumnResult:
    """Replace a value with a missing value.

    Use it for a code that stands for a missing value, such as -99 or an empty string.

    Parameters
    ----------
    {dataframes.column}
    y : expression, array-like or scalar
        The value to replace, or a column to compare row by row.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    coalesce, replace_na

    Examples
    --------
    >>> na_if([3, -99, 5], -99).tolist()
    [3.0, nan, 5.0]
    """
    column = as_series(x)
    equal = get_condition_masks(apply_operator("eq", [column, y]), len(column))[0]
    return take_series(column, np.where(equal, -1, np.arange(len(column))), fill=True)


@verb(*FRAME_TYPES, pd.Series, ready=lambda args, kwargs: len(args) + len(kwargs) == 2)
def replace_na(data: Expression | Frame, replace: Expression | Mapping[Any, Expression]) -> FrameResult:
    """Fill the missing values of a column, or of several columns of a frame.

    To fill them with a value learned from training rows, use an imputation step.

    Parameters
    ----------
    data : DataFrame, expression or array-like
        A frame, or one column.
    replace : dict or scalar
        For a frame, a dict of values by column name or selector. For a column, the value.

    Returns
    -------
    DataFrame or Series
        `data` with the values filled in. An expression gives an expression.

    See Also
    --------
    coalesce, drop_na, step_impute_mean

    Examples
    --------
    >>> tibble(x=[1, None], g=[None, "b"]) >> replace_na({"x": 0, "g": "unknown"})
         x        g
    0  1.0  unknown
    1  0.0        b
    """
    if not isinstance(data, FRAME_TYPES):
        return coalesce(data, replace)
    if not isinstance(replace, Mapping):
        raise make_argument_error("replace", "a dict of values by column", replace)
    verb_context = VerbContext(data)
    for selector, value in replace.items():
        verb_context.update_columns(
            {name: coalesce(verb_context[name], value) for name in verb_context.select_columns(selector)}
        )
    verb_context.set_group_keys(verb_context.group_keys)
    return verb_context.build_aligned_result()
