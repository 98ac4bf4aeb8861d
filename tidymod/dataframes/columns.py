"""Verbs that create, select, rename and reorder columns. They preserve the rows and the index."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_choice, make_argument_error
from tidymod.data.clean_names import make_clean_names
from tidymod.data.pandas_interop import check_frame
from tidymod.dataframes.assignments import Across, assign_columns
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import VerbContext, check_unique_names, frame_verb
from tidymod.dsl.aliases import ColumnName, Expression, Frame, FrameResult, Selection
from tidymod.dsl.selector_nodes import Selector, pull_column


@resolve_options()
@frame_verb
def mutate(
    data: Frame,
    /,
    *args: Expression | Selector | Across | Mapping[str, Expression],
    _by: Selection | None = None,
    _keep: str = "all",
    _before: Selection | None = None,
    _after: Selection | None = None,
    **columns: Expression,
) -> FrameResult:
    """Add, replace or drop columns.

    The columns are computed in order, so each may use those before it. In a grouped frame, summaries and
    window functions work within each group.

    Parameters
    ----------
    {dataframes.data}
    *args : across, dict or expression
        Unnamed definitions: `across(...)`, a dict of definitions by name, or an expression that gives a
        frame.
    {dataframes.underscore_by}
    _keep : {"all", "used", "unused", "none"}, default "all"
        Which existing columns to keep: all, those that the definitions read, the others, or none. Assigned
        and grouping columns are always kept.
    _before, _after : selection, optional
        Where to put the new columns. Give at most one. By default they go at the end.
    **columns : expression
        The definitions by name. Each is an expression, a constant, a vector (matched by position, not by
        index) or a function of the frame. A string is a constant, and None drops the column.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    transmute, across, step_mutate

    Examples
    --------
    >>> data = tibble(g=["a", "a", "b"], x=[1, 3, 8])
    >>> data >> mutate(centered=_.x - _.x.mean(), is_high=_.centered > 0, _by=_.g)
       g  x  centered  is_high
    0  a  1      -1.0    False
    1  a  3       1.0     True
    2  b  8       0.0    False
    """
    check_choice("_keep", _keep, ("all", "used", "unused", "none"))
    verb_context = VerbContext(data, _by)
    original_names = set(verb_context)
    assigned_names, used_names = assign_columns(verb_context, args, columns, "mutate")
    if _keep == "all" and _before is None and _after is None:
        return verb_context.build_aligned_result()
    names = list(verb_context)
    if _before is not None or _after is not None:
        names = _reorder_names(
            verb_context, [name for name in assigned_names if name not in original_names], _before, _after
        )
    kept_names = {
        "all": original_names,
        "used": used_names,
        "unused": original_names - used_names,
        "none": set(),
    }[_keep]
    kept_names = kept_names.union(assigned_names, verb_context.group_keys)
    verb_context.keep_columns(name for name in names if name in kept_names)
    return verb_context.build_aligned_result()


@resolve_options()
@frame_verb
def transmute(
    data: Frame, /, *args: Expression | Selector | Across | Mapping[str, Expression], **columns: Expression
) -> FrameResult:
    """Compute columns and drop the others.

    It keeps only the grouping columns and the assigned columns, in the order given.

    Parameters
    ----------
    {dataframes.data}
    *args : selection, across, dict or expression
        Columns to keep, and unnamed definitions as in `mutate`.
    **columns : expression
        The definitions by name, as in `mutate`.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    mutate, select

    Examples
    --------
    >>> tibble(a=[1, 2], b=[4, 8]) >> transmute(_.a, ratio=_.a / _.b)
       a  ratio
    0  1   0.25
    1  2   0.25
    """
    verb_context = VerbContext(data)
    assigned_names, _used = assign_columns(verb_context, args, columns, "transmute")
    verb_context.keep_columns(verb_context.prepend_group_keys(assigned_names))
    return verb_context.build_aligned_result()


def _resolve_renames(verb_context: VerbContext, renames: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Return (old name, new name) pairs. A new name that selects several columns gets numeric suffixes."""
    pairs = []
    for new, selector in renames.items():
        old_names = verb_context.select_columns(selector)
        pairs += [
            (old, new if len(old_names) == 1 else f"{new}{i}") for i, old in enumerate(old_names, start=1)
        ]
    return pairs


def _select_and_rename(verb_context: VerbContext, pairs: list[tuple[str, str]], verb_name: str) -> Any:
    old_names, new_names = [old for old, _new in pairs], [new for _old, new in pairs]
    check_unique_names(new_names, verb_name)
    verb_context.keep_columns(old_names)
    if old_names != new_names:
        verb_context.frame = verb_context.frame.set_axis(new_names, axis=1)
        verb_context.result_keys = [dict(pairs)[key] for key in verb_context.group_keys]
    return verb_context.build_aligned_result()


def _collect_renames(args: tuple[Any, ...], named: Mapping[str, Any]) -> dict[str, Any]:
    renames = {str(new): old for arg in args if isinstance(arg, dict) for new, old in arg.items()}
    return {**renames, **named}


def _resolve_selection(
    verb_context: VerbContext, args: tuple[Any, ...], named: Mapping[str, Any]
) -> list[tuple[str, str]]:
    selectors = [list(arg.values()) if isinstance(arg, dict) else arg for arg in args]
    pairs = [(name, name) for name in verb_context.select_columns(selectors)]
    for old, new in _resolve_renames(verb_context, _collect_renames(args, named)):
        if (old, old) in pairs:
            pairs[pairs.index((old, old))] = (old, new)
        else:
            pairs.append((old, new))
    return pairs


@resolve_options()
@frame_verb
def select(
    data: Frame, /, *columns: Selection | Mapping[str, Selection], **renamed: Selection
) -> FrameResult:
    """Keep, drop, reorder or rename columns.

    The columns come in the order selected. Grouping columns are always kept.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection or dict
        Names, `_.name`, selectors, lists, or ranges such as `_["a":"c"]` and `range(3)`. A leading minus
        removes columns. A bare integer is a name, not an index. A dict maps new names to columns.
    **renamed : selection
        Columns to keep under a new name, as `new=_.old`. Several columns get the suffixes 1, 2 and so on.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    rename, relocate, pull, starts_with, where

    Examples
    --------
    >>> load_data("mtcars") >> select(_["mpg":"wt"], -starts_with("d"), gears=_.gear) >> head(2)
        mpg  cyl     hp     wt  gears
    0  21.0  6.0  110.0  2.620    4.0
    1  21.0  6.0  110.0  2.875    4.0
    """
    verb_context = VerbContext(data)
    pairs = _resolve_selection(verb_context, columns, renamed)
    return _select_and_rename(
        verb_context,
        [(key, key) for key in verb_context.group_keys if key not in dict(pairs)] + pairs,
        "select",
    )


@resolve_options()
@frame_verb
def rename(data: Frame, /, *mappings: Mapping[str, Any], **names: Selection) -> FrameResult:
    """Rename columns, without changing their order.

    Parameters
    ----------
    {dataframes.data}
    *mappings : dict
        Dicts from new names to columns, for names that are not Python identifiers.
    **names : selection
        The columns by new name, as `new=_.old` or `new="old"`.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    rename_with, select

    Examples
    --------
    >>> tibble(a=[1], b=[2]) >> rename({"first value": "a"}, second=_.b)
       first value  second
    0            1       2
    """
    verb_context = VerbContext(data)
    if not all(isinstance(mapping, dict) for mapping in mappings):
        raise ArgumentError("rename() needs a new name for each column, as in rename(new=_.old).")
    new_names = dict(_resolve_renames(verb_context, _collect_renames(mappings, names)))
    return _select_and_rename(
        verb_context, [(name, new_names.get(name, name)) for name in verb_context], "rename"
    )


@resolve_options("fn", "cols")
@frame_verb
def rename_with(data: Frame, /, _fn: Callable[[str], str], _cols: Selection | None = None) -> FrameResult:
    """Rename columns with a function.

    Parameters
    ----------
    {dataframes.data}
    _fn : callable
        A function that takes one name and returns the new name, such as `str.lower`.
    _cols : selection, optional
        The columns to rename. The default is all of them.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    rename

    Examples
    --------
    >>> tibble(id=[1], x1=[2], x2=[3]) >> rename_with(str.upper, starts_with("x"))
       id  X1  X2
    0   1   2   3
    """
    if not callable(_fn):
        raise make_argument_error("_fn", "a function of one name", _fn)
    verb_context = VerbContext(data)
    selected_names = set(verb_context if _cols is None else verb_context.select_columns(_cols))
    return _select_and_rename(
        verb_context,
        [(name, _fn(name) if name in selected_names else name) for name in verb_context],
        "rename_with",
    )


@frame_verb
def clean_names(dat: Frame) -> FrameResult:
    """Convert the column names to distinct ASCII names in snake case.

    Words are joined with "_", accents are removed, "%" becomes "percent" and "#" becomes "number". A name
    that starts with a digit gets the prefix "x", and a repeated name gets "_2", "_3" and so on.

    Parameters
    ----------
    dat : DataFrame
        A pandas or Polars frame, or the result of `group_by`. Its names need not be distinct.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    rename_with, step_clean_names

    Examples
    --------
    >>> list(tibble({"Sale Price": [1], "lotArea": [2], "% sold": [3]}) >> clean_names())
    ['sale_price', 'lot_area', 'percent_sold']

    """
    frame = check_frame(dat, "dat")
    old_names = list(map(str, frame.columns))
    new_names = make_clean_names(old_names)
    if len(set(old_names)) < len(old_names):
        return frame.set_axis(new_names, axis=1)
    return _select_and_rename(VerbContext(dat), list(zip(old_names, new_names, strict=True)), "clean_names")


def _reorder_names(verb_context: VerbContext, moved_names: list[str], before: Any, after: Any) -> list[str]:
    if before is not None and after is not None:
        raise ArgumentError("Give `_before` or `_after`, not both.")
    names, insert_index = list(verb_context), 0
    if before is not None:
        insert_index = min(map(names.index, verb_context.select_columns(before)), default=0)
    elif after is not None:
        insert_index = max(map(names.index, verb_context.select_columns(after)), default=len(names) - 1) + 1
    left, right = (
        [name for name in side if name not in moved_names]
        for side in (names[:insert_index], names[insert_index:])
    )
    return [*left, *moved_names, *right]


@resolve_options("before", "after")
@frame_verb
def relocate(
    data: Frame,
    /,
    *columns: Selection | Mapping[str, Selection],
    _before: Selection | None = None,
    _after: Selection | None = None,
    **renamed: Selection,
) -> FrameResult:
    """Move columns to the front, or next to other columns.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to move, in their new order.
    _before, _after : selection, optional
        The destination. Give at most one. By default the columns go to the front.
    **renamed : selection
        Columns to move and rename, as `new=_.old`.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    select

    Examples
    --------
    >>> tibble(a=[1], b=[2], c=[3]) >> relocate(_.a, _after=last_col())
       b  c  a
    0  2  3  1
    """
    verb_context = VerbContext(data)
    new_names = dict(_resolve_selection(verb_context, columns, renamed))
    order = _reorder_names(verb_context, list(new_names), _before, _after)
    return _select_and_rename(verb_context, [(name, new_names.get(name, name)) for name in order], "relocate")


@frame_verb
def pull(data: Frame, /, var: ColumnName = -1, name: ColumnName | None = None) -> pd.Series:
    """Extract one column as a Series.

    It is `data[name]` in a form that can end a pipe.

    Parameters
    ----------
    {dataframes.data}
    var : column or int, default -1
        The column. An integer that is not a column's name is an index from 0, and a negative one counts from
        the end.
    name : column, optional
        A column whose values become the index. The default keeps the frame's index.

    Returns
    -------
    Series
        A copy of the column.

    See Also
    --------
    select

    Examples
    --------
    >>> tibble(key=["a", "b"], value=[1, 2]) >> pull(_.value, name=_.key)
    key
    a    1
    b    2
    Name: value, dtype: int64
    """
    verb_context = VerbContext(data)
    if isinstance(var, int) and str(var) not in verb_context:
        if not -len(verb_context) <= var < len(verb_context):
            raise make_argument_error("var", f"a position among {len(verb_context)} columns", var)
        var = list(verb_context)[var]
    index = (
        verb_context.source.index if name is None else pd.Index(pull_column(verb_context.frame, name, "name"))
    )
    return pull_column(verb_context.frame, var, "var").copy().set_axis(index)
