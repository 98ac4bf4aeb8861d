"""Lowers the expressions of `step_mutate`."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.factor_levels import format_level
from tidymod.dataframes import functions as column_functions
from tidymod.dsl.expressions import (
    Attribute,
    ColumnReference,
    Expr,
    FunctionCall,
    LiteralValue,
    MethodCall,
    Operator,
)
from tidymod.interop.sql import functions
from tidymod.interop.sql.conversions import SECONDS_PER_DAY, TEMPORAL_KINDS
from tidymod.interop.sql.dates import ATTRIBUTES, Calendar
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.functions import NUMPY_FUNCTIONS
from tidymod.interop.sql.terms import (
    LITERAL,
    Columns,
    Term,
    choose,
    coalesce,
    compare,
    is_null,
    look_up,
    make_condition,
    make_membership_condition,
    select_case,
    to_logical,
    to_term,
)

_COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=", "ne": "<>"}
_NUMPY_NAMES = {
    "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide", "mod": "remainder",
    "pow": "power", "neg": "negative", "pos": "positive", "abs": "absolute", "and": "logical_and",
    "or": "logical_or", "xor": "logical_xor", "invert": "logical_not", "bitwise_and": "logical_and",
    "bitwise_or": "logical_or", "div": "divide",
}  # fmt: skip
_UFUNC_COMPARISONS = {
    "less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge",
    "equal": "eq", "not_equal": "ne",
}  # fmt: skip
_NUMBER_KINDS = {"number", "logical"}


def _lower_value(value: Any) -> Term:
    """Return a constant as a term."""
    if isinstance(value, Term):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return to_term(None)
    if isinstance(value, datetime.date | np.datetime64):
        return Term(LITERAL, kind="datetime", value=pd.Timestamp(value).timestamp())
    if not isinstance(value, str | int | float | np.integer | np.floating | np.bool_):
        raise NotLowerableError(f"a constant of type {type(value).__name__}")
    return to_term(value)  # type: ignore[arg-type]


def _lower_comparable_values(values: Sequence[Any]) -> list[Term]:
    """Return `values` as terms of one type. A constant may name a time or a level."""
    terms = list(map(_lower_value, values))
    if any(term.kind in ("date", "datetime") for term in terms):
        terms = [_lower_value(pd.Timestamp(value) if isinstance(value, str) else value) for value in values]
    elif any(isinstance(value, Term) and value.kind == "text" for value in values):
        terms = [
            term if term is value or is_null(term) else to_term(format_level(value))
            for term, value in zip(terms, values, strict=True)
        ]
    kinds = {term.kind for term in terms if not is_null(term)}
    if len(kinds) > 1 and not (kinds <= _NUMBER_KINDS or kinds <= set(TEMPORAL_KINDS)):
        raise NotLowerableError(f"a mixture of the types {' and '.join(sorted(kinds))}")
    if kinds & set(TEMPORAL_KINDS):
        kind = "zoned" if "zoned" in kinds else "datetime"
        return [Term("{0}", (term,), kind) for term in terms]
    return [Term(LITERAL, kind="text") if is_null(term) and "text" in kinds else term for term in terms]


def _lower_operator(name: str, *values: Any) -> Term:
    if name in _COMPARISONS:
        left, right = _lower_comparable_values(values)
        if left.kind == "text" and name not in ("eq", "ne"):
            raise NotLowerableError("the order of text")
        return compare(left, _COMPARISONS[name], right)
    if (function := NUMPY_FUNCTIONS.get(_NUMPY_NAMES.get(name, name))) is None:
        raise NotLowerableError(f"the function {name}")
    terms = list(map(_lower_value, values))
    kinds = {term.kind for term in terms}
    if name == "sub" and kinds <= set(TEMPORAL_KINDS):
        return Term("({0} - {1})", tuple(terms), "duration")
    if not kinds <= _NUMBER_KINDS:
        raise NotLowerableError(f"arithmetic on the type {min(kinds - _NUMBER_KINDS)}")
    return function(*terms)


def _lower_if_else(condition: Any, true: Any, false: Any, missing: Any = None) -> Term:
    return choose(_lower_value(condition), *_lower_comparable_values([true, false, missing]))


def _lower_case_when(*cases: Any, default: Any) -> Term:
    *values, fallback = _lower_comparable_values([*cases[1::2], default])
    conditions = (make_condition(_lower_value(flag), "<>", 0) for flag in cases[::2])
    return select_case(zip(conditions, values, strict=True), fallback)


def _lower_between(x: Any, left: Any, right: Any, inclusive: str = "both") -> Term:
    is_above = _lower_operator("ge" if inclusive in ("both", "left") else "gt", x, left)
    is_below = _lower_operator("le" if inclusive in ("both", "right") else "lt", x, right)
    return _lower_operator("and", is_above, is_below)


def _lower_isin(x: Term, values: Any) -> Term:
    if isinstance(values, Term):
        raise NotLowerableError("isin() of a column")
    x, *candidates = _lower_comparable_values([x, *([values] if np.isscalar(values) else values)])
    present = [term for term in candidates if not is_null(term)]
    return coalesce(to_logical(make_membership_condition(x, present)), len(present) < len(candidates))


def _lower_map(x: Term, mapping: Any) -> Term:
    if type(mapping) is not dict:
        raise NotLowerableError("map() of anything but a dict")
    x, *keys = _lower_comparable_values([x, *mapping])
    values = _lower_comparable_values(list(mapping.values()))
    missing = next((value for key, value in zip(keys, values, strict=True) if is_null(key)), None)
    return look_up(x, keys, values, missing=missing)


def _lower_clip(x: Term, lower: Any = None, upper: Any = None) -> Term:
    """As in pandas, a missing bound is no bound."""
    x, lower, upper = _lower_comparable_values([x, lower, upper])
    return select_case([(make_condition(x, "<", lower), lower), (make_condition(x, ">", upper), upper)], x)


def _lower_astype(x: Term, dtype: Any) -> Term:
    if x.kind in _NUMBER_KINDS and dtype in (float, "float", "float64"):
        return x * 1
    if x.kind in _NUMBER_KINDS and dtype in (int, "int", "int64"):
        return functions.truncate(x)
    if dtype == "category" or (x.kind == "text" and dtype in (str, "str", "string")):
        return x
    raise NotLowerableError(f"the conversion of the type {x.kind} to {dtype!r}")


def _lower_coalesce(*values: Any) -> Term:
    return coalesce(*_lower_comparable_values(values))


def _lower_round(x: Term, decimals: int = 0) -> Term:
    return functions.round_half_even(x, decimals)


_METHODS: dict[str, Callable[..., Term]] = {
    **dict.fromkeys(("isna", "isnull"), functions.is_missing),
    **dict.fromkeys(("notna", "notnull"), lambda x: functions.negate(functions.is_missing(x))),
    "fillna": lambda x, value: _lower_coalesce(x, value),
    "where": lambda x, cond, other=None: _lower_if_else(cond, x, other, other),
    "mask": lambda x, cond, other=None: _lower_if_else(cond, other, x, x),
    "between": _lower_between,
    "isin": _lower_isin,
    "map": _lower_map,
    "clip": _lower_clip,
    "astype": _lower_astype,
    "round": _lower_round,
}
_FUNCTIONS: dict[Any, Callable[..., Term]] = {
    column_functions.if_else: _lower_if_else,
    column_functions._case_when: _lower_case_when,
    column_functions.between: _lower_between,
    column_functions.coalesce: _lower_coalesce,
    column_functions.na_if: lambda x, y: _lower_if_else(_lower_operator("eq", x, y), None, x, x),
    np.where: _lower_if_else,
    np.isin: _lower_isin,
    np.clip: _lower_clip,
    np.round: _lower_round,
}


def lower_expression(node: Expr, columns: Columns) -> Term:
    try:
        return _lower_value(_lower_node(node, columns))
    except NotLowerableError as error:
        raise NotLowerableError(f"{error} in `{node!r}`") from None


@singledispatch
def _lower_node(node: Expr, columns: Columns) -> Any:
    """Return a term, or the Python value of a constant."""
    raise NotLowerableError("a function of the whole frame")


_lower_node.register(ColumnReference, lambda node, columns: columns[node.name])
_lower_node.register(LiteralValue, lambda node, columns: node.value)


@_lower_node.register
def _lower_operator_node(node: Operator, columns: Columns) -> Any:
    values = [_lower_node(arg, columns) for arg in node.args]
    return tuple(values) if node.name == "tuple" else _lower_operator(node.name, *values)


@_lower_node.register
def _lower_attribute(node: Attribute, columns: Columns) -> Term:
    owner = _lower_value(_lower_node(node.owner, columns))
    if node.path == ("dt", "days") and owner.kind == "duration":
        return functions.floor(owner / SECONDS_PER_DAY)
    if node.path[0] != "dt" or node.path[-1] not in ATTRIBUTES:
        raise NotLowerableError(f".{'.'.join(node.path)}")
    return ATTRIBUTES[node.path[-1]](Calendar(owner))


def _call_with_terms(
    function: Callable[..., Term], args: Sequence[Expr], kwargs: Mapping[str, Expr], columns: Columns
) -> Term:
    values = [_lower_node(arg, columns) for arg in args]
    options = {name: _lower_node(arg, columns) for name, arg in kwargs.items()}
    try:
        return function(*values, **options)
    except TypeError:  # the library's function has more parameters than its lowering
        raise NotLowerableError("an argument") from None


@_lower_node.register
def _lower_method_call(node: MethodCall, columns: Columns) -> Term:
    name = ".".join(node.path)
    if name in _METHODS:
        return _call_with_terms(_METHODS[name], (node.owner, *node.args), node.kwargs, columns)
    if node.kwargs or name not in (*_COMPARISONS, "add", "sub", "mul", "div", "truediv", "pow", "abs"):
        raise NotLowerableError(f".{name}()")
    return _lower_operator(name, *(_lower_node(arg, columns) for arg in node.get_children()))


@_lower_node.register
def _lower_function_call(node: FunctionCall, columns: Columns) -> Term:
    name = getattr(node.function, "__name__", "a function")
    for function, lowering in _FUNCTIONS.items():
        if node.function in (function, getattr(function, "__wrapped__", function)):
            return _call_with_terms(lowering, node.args, node.kwargs, columns)
    if node.kwargs or getattr(np, name, None) is not node.function:
        raise NotLowerableError(f"{name}()")
    return _lower_operator(
        _UFUNC_COMPARISONS.get(name, name), *(_lower_node(arg, columns) for arg in node.args)
    )
