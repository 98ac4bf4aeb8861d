"""Evaluates an expression on columns. Rows are aligned by position, never by index label."""

import functools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, TidymodError, make_missing_column_error
from tidymod.dsl.evaluation_operators import (
    COMPARISON_OPERATORS,
    align_operands,
    apply_operator,
    choose_by_condition,
    copy_into_frame,
    is_in,
    make_logical_series,
    recycle_value,
    standardize_dtype,
    to_numeric_operand,
)
from tidymod.dsl.expressions import (
    Attribute,
    ColumnReference,
    Expr,
    FunctionCall,
    LiteralValue,
    MethodCall,
    Operator,
    WholeFrame,
)
from tidymod.dsl.matching import align_values
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression

SeriesByName = Mapping[str, pd.Series]

_UFUNC_OPERATORS = {
    np.less: "lt", np.less_equal: "le", np.greater: "gt", np.greater_equal: "ge", np.equal: "eq",
    np.not_equal: "ne", np.bitwise_and: "and", np.bitwise_or: "or", np.bitwise_xor: "xor", np.power: "pow",
}  # fmt: skip
_UFUNC_LOGICAL_OPERATORS = {np.logical_and: "and", np.logical_or: "or", np.logical_not: "invert"}
_INTERVAL_OPERATORS = {
    "both": ("ge", "le"),
    "left": ("ge", "lt"),
    "right": ("gt", "le"),
    "neither": ("gt", "lt"),
}


def as_expression(value: Any) -> Expr:
    """Convert a column definition, which is an expression, a constant or a function of the frame."""
    is_plain_callable = not is_symbolic(value) and callable(value) and not hasattr(value, "__rrshift__")
    if is_plain_callable and (hasattr(value, "__name__") or isinstance(value, functools.partial)):
        return FunctionCall(value, (WholeFrame(),), {})
    return to_expression(value)


def evaluate_expression(expr: Expr, columns: SeriesByName, size: int) -> pd.Series:
    """Return the value of `expr` for each of `size` rows, reading only the columns that it references."""
    with add_expression_context(expr):
        return recycle_value(compute_node(resolve_names(expr, columns), columns, size), size)


@contextmanager
def add_expression_context(expr: Expr, context: str = "") -> Iterator[None]:
    """Re-raise errors in the block as tidymod errors whose message includes `expr`."""
    try:
        with np.errstate(all="ignore"):
            yield
    except TidymodError as error:
        error.args = (f"{context}Cannot compute `{expr!r}`. {error}",)
        raise
    except (TypeError, ValueError, AttributeError, LookupError, ArithmeticError) as error:
        raise DataError(f"{context}Cannot compute `{expr!r}`. {type(error).__name__}: {error}") from error


def resolve_names(node: Expr, names: Any) -> Expr:
    """Check each column against `names`. `_.x.size` is an attribute of x unless "x.size" is a column."""
    if not isinstance(node, ColumnReference):
        return node.map_children(lambda child: resolve_names(child, names))
    if node.name in names:
        return node
    column, _dot, attribute = node.name.rpartition(".")
    if column in names and hasattr(pd.Series, attribute):
        if attribute not in ("iloc", "loc", "iat") and callable(getattr(pd.Series, attribute)):
            raise DataError(f"`{attribute}` is a method. Call it: _.{node.name}().")
        return Attribute(ColumnReference(column), (attribute,))
    if node.name == "shape":
        return Attribute(WholeFrame(), ("shape",))
    raise make_missing_column_error(node.name, names)


def is_row_count_call(node: Expr) -> bool:
    """Whether `node` is `n()` or `row_number()`, which need the number of rows and no column."""
    return node.has_trait("counts_rows") and isinstance(node.get_children()[0], WholeFrame)


def compute_node(node: Expr, columns: SeriesByName, size: int) -> Any:
    """Return the value of `node` without recycling: a column, a scalar, a frame or any other object."""
    if isinstance(node, ColumnReference):
        return columns[node.name]
    if isinstance(node, LiteralValue):
        return node.value
    if isinstance(node, WholeFrame):
        names = columns if node.names is None else node.names
        return copy_into_frame({name: columns[name] for name in names}, pd.RangeIndex(size))
    if is_row_count_call(node):
        return apply_node(node, [pd.DataFrame(index=pd.RangeIndex(size))])
    return apply_node(node, [compute_node(child, columns, size) for child in node.get_children()])


def apply_node(node: Expr, values: list[Any]) -> Any:
    """Return the value of `node`, given the `values` of its children."""
    if isinstance(node, Operator):
        return apply_operator(node.name, values)
    if isinstance(node, Attribute):
        return functools.reduce(getattr, node.path, _cast_for_accessor(values[0], node.path))
    assert isinstance(node, MethodCall | FunctionCall)
    positional_count = len(values) - len(node.kwargs)
    args, kwargs = values[:positional_count], dict(zip(node.kwargs, values[positional_count:], strict=True))
    if isinstance(node, MethodCall):
        return _call_method(args[0], node.path, args[1:], kwargs)
    return _call_function(node.function, args, kwargs)


def _cast_for_accessor(owner: Any, path: tuple[str, ...]) -> Any:
    """Convert `owner` to a dtype that supports the accessor in `path`."""
    if path[0] == "dt" and isinstance(owner, pd.Series) and owner.dtype == np.dtype(object):
        return pd.to_datetime(owner)
    return owner


def _call_method(owner: Any, path: tuple[str, ...], args: list[Any], kwargs: dict[str, Any]) -> Any:
    if isinstance(owner, pd.Series):
        if path[0] in COMPARISON_OPERATORS and len(args) == 1 and not kwargs:
            return apply_operator(path[0], [owner, *args])
        if path == ("isin",):
            return is_in(owner, *args, **kwargs)
        if path in (("map",), ("replace",)) and args and type(args[0]) is dict and not kwargs.get("regex"):
            owner, keys = align_values(owner, list(args[0]))
            args = [dict(zip(keys, args[0].values(), strict=True)), *args[1:]]
        if path == ("between",):
            return is_between(owner, *args, **kwargs)
        if path[0] in ("where", "mask") and args and isinstance(args[0], pd.Series):
            args = [args[0].fillna(False).astype(bool), *args[1:]]
        if path == ("astype",) and owner.dtype.kind == "M" and args and args[0] in (str, "str", "string"):
            return _format_times(owner).astype(args[0])
        if path == ("astype",) and owner.dtype == "boolean" and args and args[0] in (int, float):
            return to_numeric_operand(owner).astype(float if owner.hasnans else args[0])
    result = functools.reduce(getattr, path, _cast_for_accessor(owner, path))(*args, **kwargs)
    if path[0] == "str" and isinstance(result, pd.Series) and "na" not in kwargs:
        # For missing text, pandas returns False or NaN, depending on the dtype.
        standardized = standardize_dtype(result)
        if standardized.dtype.kind == "b":
            return make_logical_series(
                standardized.to_numpy(dtype=bool, na_value=False), owner.isna().to_numpy()
            )
    return result


def _format_times(times: pd.Series) -> pd.Series:
    """Format each time by itself, as R does. pandas chooses one format for the whole column."""
    return times.map(str, na_action="ignore").astype("str").str.removesuffix(" 00:00:00")


def is_between(x: Any, left: Any, right: Any, inclusive: str = "both") -> Any:
    lower_operator, upper_operator = _INTERVAL_OPERATORS[inclusive]
    return apply_operator(
        "and", [apply_operator(lower_operator, [x, left]), apply_operator(upper_operator, [x, right])]
    )


def _call_function(function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    if function is np.where and len(args) == 3:
        return choose_by_condition(*args)
    if (
        function is np.isin
        and len(args) == 2
        and isinstance(args[0], pd.Series)
        and kwargs.keys() <= {"invert"}
    ):
        return is_in(args[0], [args[1]] if np.isscalar(args[1]) else args[1]) ^ bool(kwargs.get("invert"))
    if not isinstance(function, np.ufunc):
        is_numpy_function = getattr(function, "__module__", None) == "numpy"
        return function(*(map(standardize_dtype, args) if is_numpy_function else args), **kwargs)
    # An operator with a NumPy value as its left operand is dispatched as a ufunc.
    if function in _UFUNC_OPERATORS and not kwargs:
        return apply_operator(_UFUNC_OPERATORS[function], args)
    if function in _UFUNC_LOGICAL_OPERATORS and not kwargs:
        return apply_operator(
            _UFUNC_LOGICAL_OPERATORS[function], [apply_operator("ne", [arg, 0]) for arg in args]
        )
    return function(*map(to_numeric_operand, align_operands(args)), **kwargs)
