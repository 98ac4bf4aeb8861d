"""Evaluation of the column assignments in a verb's arguments, including `across`."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_string, make_argument_error
from tidymod.dataframes.grouped_evaluation import GroupedEvaluator
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import VerbContext, check_unique_names
from tidymod.dsl.aliases import ColumnFunctions, ColumnResult, Selection
from tidymod.dsl.evaluation import (
    add_expression_context,
    as_expression,
    compute_node,
    is_row_count_call,
    resolve_names,
)
from tidymod.dsl.evaluation_operators import apply_operator, copy_into_frame, recycle_value
from tidymod.dsl.expressions import (
    ACCESSORS,
    Attribute,
    ColumnReference,
    Expr,
    FunctionCall,
    LiteralValue,
    MethodCall,
    WholeFrame,
)
from tidymod.dsl.pipe import PendingCall
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.dsl.selectors import everything
from tidymod.dsl.siuba_adapter import _, defer_call, is_symbolic, to_expression

# A column name and its expression. The name is None for an unnamed argument, which may return a frame.
Assignment = tuple[str | None, Expr]


class Across(Frozen):
    columns: Selector
    functions: Mapping[str, Any]
    template: str

    def expand(self, names: list[str]) -> list[tuple[str, Expr]]:
        """Return an output name and an expression for each pair of a column in `names` and a function."""
        pairs = [
            (
                fill_template(self.template, col=name, fn=label),
                apply_to_column(function, ColumnReference(name)),
            )
            for name in names
            for label, function in self.functions.items()
        ]
        check_unique_names([name for name, _expr in pairs], "across")
        return pairs


def fill_template(template: str, /, **fields: str) -> str:
    """Fill `{.name}` and `{name}` in a template for column names."""

    def substitute_field(match: re.Match[str]) -> str:
        name = match[1] if match[1] in fields else match[1].removeprefix(".")
        if name not in fields:
            raise ArgumentError(f"The template {template!r} may use {', '.join(fields)}, but not {match[0]}.")
        return fields[name]

    return re.sub(r"\{([^{}]*)\}", substitute_field, template)


def apply_to_column(function: Any, column: ColumnReference) -> Expr:
    """Return the expression that applies `function` (a callable, method name or expression) to `column`."""
    function = to_expression(function) if is_symbolic(function) else function

    def substitute_column(node: Expr) -> Expr:
        if isinstance(node, WholeFrame):
            return column
        if is_row_count_call(node):
            return node
        if (
            isinstance(node, MethodCall)
            and isinstance(node.owner, ColumnReference)
            and node.owner.name in ACCESSORS
        ):
            return node.replace(owner=column, path=(node.owner.name, *node.path))
        if (
            isinstance(node, ColumnReference)
            and node.name.partition(".")[0] in ACCESSORS
            and "." in node.name
        ):
            return Attribute(column, tuple(node.name.split(".")))
        return node.map_children(substitute_column)

    if function is None:
        return column
    if isinstance(function, str):
        return MethodCall(column, (function,), (), {})
    return (
        substitute_column(function) if isinstance(function, Expr) else FunctionCall(function, (column,), {})
    )


@resolve_options("cols", "fns", "names")
def across(
    _cols: Selection | None = None,
    _fns: ColumnFunctions | None = None,
    _names: str | None = None,
) -> Across:
    """Apply the same functions to several columns.

    Pass it without a name to `mutate`, `transmute`, `summarize`, `group_by`, `arrange`, `count` or
    `distinct`. Grouping columns are never selected.

    Parameters
    ----------
    _cols : selection, optional
        The columns. The default is all of them.
    _fns : callable, str, expression, list or dict, optional
        A function of a column, the name of a Series method such as "mean", or an expression in which `_` is
        the column. A list or dict holds several. None leaves the columns unchanged.
    _names : str, optional
        A template for the new names, in which `{.col}` is the column and `{.fn}` is the function's dict key
        or its number from 1. The default is "{.col}", or "{.col}_{.fn}" for a list or dict.

    Returns
    -------
    Across
        An argument for a verb.

    See Also
    --------
    if_any, if_all

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> cars >> summarize(across([_.mpg, _.hp], {"min": "min", "range": _.max() - _.min()}))
       mpg_min  mpg_range  hp_min  hp_range
    0     10.4       23.5    52.0     283.0
    """
    has_multiple_functions = isinstance(_fns, dict | list | tuple)
    if isinstance(_fns, dict):
        functions_by_label = _fns
    else:
        function_list = _fns if isinstance(_fns, list | tuple) else [_fns]
        functions_by_label = {str(number): f for number, f in enumerate(function_list, start=1)}
    functions = {label: to_expression(f) if is_symbolic(f) else f for label, f in functions_by_label.items()}
    for function in functions.values():
        if not (function is None or isinstance(function, str | Expr) or callable(function)):
            raise make_argument_error("_fns", "a function, a method's name or an expression", function)
    template = (
        ("{.col}_{.fn}" if has_multiple_functions else "{.col}")
        if _names is None
        else check_string("_names", _names)
    )
    return Across(everything() if _cols is None else as_selector(_cols), functions, template)


def _combine_conditions(frame: pd.DataFrame, operator_name: str, conditions: Across) -> Any:
    verb_context = VerbContext(frame)
    result = operator_name == "and"
    for _name, expr in conditions.expand(verb_context.select_columns(conditions.columns)):
        result = apply_operator(
            operator_name, [result, compute_node(expr, verb_context, verb_context.row_count)]
        )
    return result


def if_any(
    _cols: Selection,
    _fns: ColumnFunctions | None = None,
) -> ColumnResult:
    """Test whether a condition holds in at least one of several columns.

    The results for the columns are combined with `|`. Use it in `filter` or `mutate`.

    Parameters
    ----------
    _cols : selection
        The columns to test.
    _fns : callable, str, expression, list or dict, optional
        The condition, in any form that `across` takes. None uses the columns' own True and False values.

    Returns
    -------
    expression
        A condition with one value for each row.

    See Also
    --------
    if_all, across

    Examples
    --------
    >>> tibble(a=[1, 5, 7], b=[2, 0, 9]) >> filter(if_any(everything(), _ > 4))
       a  b
    1  5  0
    2  7  9
    """
    return defer_call(_combine_conditions, _, "or", across(_cols, _fns))


def if_all(
    _cols: Selection,
    _fns: ColumnFunctions | None = None,
) -> ColumnResult:
    """Test whether a condition holds in every one of several columns.

    The results for the columns are combined with `&`. Use it in `filter` or `mutate`.

    Parameters
    ----------
    _cols : selection
        The columns to test.
    _fns : callable, str, expression, list or dict, optional
        The condition, in any form that `across` takes. None uses the columns' own True and False values.

    Returns
    -------
    expression
        A condition with one value for each row.

    See Also
    --------
    if_any, across

    Examples
    --------
    >>> tibble(a=[1, 5, 7], b=[2, 0, 9]) >> filter(if_all(everything(), _ > 4))
       a  b
    2  7  9
    """
    return defer_call(_combine_conditions, _, "and", across(_cols, _fns))


def _pick_columns(frame: pd.DataFrame, selector: Selector) -> pd.DataFrame:
    verb_context = VerbContext(frame)
    return verb_context.get_columns(verb_context.select_columns(selector))


def pick(*columns: Selection) -> ColumnResult:
    """Select columns inside a verb that takes expressions.

    Passed without a name to `group_by`, `count`, `arrange` or `distinct`, it stands for the columns
    themselves. Inside an expression it is a frame of the current group's rows. Grouping columns are never
    selected.

    Parameters
    ----------
    *columns : selection
        The columns. At least one selection is required.

    Returns
    -------
    expression
        A frame of the selected columns.

    See Also
    --------
    across, select

    Examples
    --------
    >>> tibble(id=[7, 8], q1=[1, 2], q2=[3, 5]) >> mutate(total=pick(starts_with("q")).sum(axis=1))
       id  q1  q2  total
    0   7   1   3      4
    1   8   2   5      7

    """
    if not columns:
        raise ArgumentError("pick() needs a selection, such as pick(everything()).")
    return defer_call(_pick_columns, _, as_selector(columns))


def get_picked_names(expr: Expr, verb_context: VerbContext) -> list[str] | None:
    """Return the columns that `expr` selects if it is a call of `pick`, and otherwise None."""
    match expr:
        case FunctionCall(function=function, args=(_, LiteralValue(value=selector))) if (
            function is _pick_columns
        ):
            return verb_context.select_columns(selector, without=verb_context.group_keys)
    return None


def resolve_picks(expr: Expr, verb_context: VerbContext) -> Expr:
    """Replace each call of `pick` in `expr` by a frame of the columns that it selects."""
    if not any(isinstance(node, WholeFrame) for node in expr.iter_nodes()):
        return expr
    if (names := get_picked_names(expr, verb_context)) is not None:
        return WholeFrame(tuple(names))
    resolved = expr.map_children(lambda child: resolve_picks(child, verb_context))
    if is_row_count_call(resolved) and not is_row_count_call(expr):
        raise ArgumentError("n() and row_number() do not take pick(). To rank rows, use min_rank(pick(...)).")
    return resolved


def _to_column_expression(value: Any) -> Expr:
    if isinstance(value, PendingCall):
        raise UsageError(f"A column cannot be made from {value!r}.")
    if isinstance(value, Selector | Across):
        raise UsageError("Give across(...) without a name, and put a selector inside it.")
    return as_expression(value)


def iter_assignments(
    verb_context: VerbContext,
    args: tuple[Any, ...],
    named: Mapping[str, Any],
    names_are_columns: bool = False,
) -> Iterator[list[Assignment]]:
    """Yield each argument's assignments as a batch. Those in a batch do not see each other's results."""
    for arg in args:
        if isinstance(arg, Across):
            yield [*arg.expand(verb_context.select_columns(arg.columns, without=verb_context.group_keys))]
        elif isinstance(arg, dict):
            yield from iter_assignments(verb_context, (), {str(name): value for name, value in arg.items()})
        elif isinstance(arg, Selector | str) or (names_are_columns and isinstance(arg, int | list | tuple)):
            yield [(name, ColumnReference(name)) for name in verb_context.select_columns(arg)]
        else:
            expr = _to_column_expression(arg)
            if (picked_names := get_picked_names(expr, verb_context)) is not None:
                yield [(name, ColumnReference(name)) for name in picked_names]
            else:
                column_name = expr.name if isinstance(expr, ColumnReference) else None
                yield [(column_name, resolve_picks(expr, verb_context))]
    for name, value in named.items():
        yield [(name, resolve_picks(_to_column_expression(value), verb_context))]


def format_error_prefix(verb_name: str, name: str | None) -> str:
    return f"{verb_name}(): " if name is None else f"{verb_name}(), column {name!r}: "


def evaluate_by_group(verb_context: VerbContext, expr: Expr, error_prefix: str) -> pd.Series | pd.DataFrame:
    """Evaluate `expr` within each group, and return one value per row."""
    with add_expression_context(expr, error_prefix):
        expr = resolve_names(expr, verb_context)
        if verb_context.group_keys and verb_context.row_count and not isinstance(expr, ColumnReference):
            return GroupedEvaluator(verb_context, verb_context.groups).evaluate_per_row(expr)
        value = compute_node(expr, verb_context, verb_context.row_count)
        if isinstance(value, pd.DataFrame):
            return copy_into_frame(
                {name: recycle_value(column, verb_context.row_count) for name, column in value.items()}
            )
        return recycle_value(value, verb_context.row_count)


def to_named_columns(name: str | None, expr: Expr, value: pd.Series | pd.DataFrame) -> dict[str, pd.Series]:
    """Return the columns that one assignment produces, by name."""
    if isinstance(value, pd.Series):
        return {repr(expr).replace("_.", "") if name is None else name: value}
    if name is None:
        return {str(label): column for label, column in value.items()}
    if value.shape[1] != 1:
        raise ArgumentError(
            f"Column {name!r} would hold a frame of {value.shape[1]} columns. Give the frame without a name "
            "to add its columns, or put it in a list to store it in a cell."
        )
    return {name: value.iloc[:, 0]}


def assign_columns(
    verb_context: VerbContext,
    args: tuple[Any, ...],
    named: Mapping[str, Any],
    verb_name: str,
    as_keys: bool = False,
) -> tuple[list[str], set[str]]:
    """Add the assigned columns to `verb_context`. Return their names and the names of the columns read."""
    assigned_names: dict[str, None] = {}
    used_names: set[str] = set()
    for batch in iter_assignments(verb_context, args, named, as_keys):
        results: dict[str, pd.Series] = {}
        for name, expr in batch:
            used_names.update(expr.get_column_names())
            if isinstance(expr, LiteralValue) and expr.value is None:
                if name in verb_context.group_keys:
                    raise ArgumentError(
                        f"{verb_name}() cannot drop {name!r}, a grouping column. Ungroup first."
                    )
                verb_context.frame = verb_context.frame.drop(columns=name, errors="ignore")
                assigned_names.pop(str(name), None)
            elif name is not None and name in verb_context and expr == ColumnReference(name):
                assigned_names[name] = None
            else:
                columns = to_named_columns(
                    name, expr, evaluate_by_group(verb_context, expr, format_error_prefix(verb_name, name))
                )
                results |= columns
                assigned_names |= dict.fromkeys(columns)
        verb_context.update_columns(results)
    if verb_context.result_keys and verb_context.has_stale_groups:
        verb_context.set_group_keys(verb_context.group_keys)
    return list(assigned_names), used_names


def evaluate_single_column(verb_context: VerbContext, expr: Expr, verb_name: str) -> pd.Series:
    value = evaluate_by_group(
        verb_context, resolve_picks(expr, verb_context), format_error_prefix(verb_name, None)
    )
    return to_named_columns("value", expr, value)["value"]


def evaluate_column_argument(verb_context: VerbContext, value: Any, verb_name: str) -> pd.Series:
    """Evaluate an argument such as `wt`, which is a column name, an expression or a vector."""
    return evaluate_single_column(
        verb_context,
        ColumnReference(value) if isinstance(value, str) else _to_column_expression(value),
        verb_name,
    )
