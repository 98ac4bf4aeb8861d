"""Classifies the rows that each expression node depends on, and replaces summaries by learned values."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from tidymod.dsl.evaluation import SeriesByName, add_expression_context, compute_node, resolve_names
from tidymod.dsl.evaluation_operators import VECTOR_TYPES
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

# rowwise: depends on one row.  summary: one value computed from the whole column.
# batch: depends on other rows or on their order.  opaque: unknown, as for a user-defined function.
Dependence = Literal["rowwise", "summary", "batch", "opaque"]

_METHODS_BY_DEPENDENCE: dict[Dependence, tuple[str, ...]] = {
    "rowwise": (
        "abs", "add", "sub", "mul", "div", "truediv", "floordiv", "mod", "pow", "radd", "rsub", "rmul",
        "rdiv", "rtruediv", "rpow", "lt", "le", "gt", "ge", "eq", "ne", "between", "clip", "round", "isna",
        "isnull", "notna", "notnull", "fillna", "where", "mask", "combine_first", "astype", "copy",
        "to_numpy", "values", "isin", "map", "replace",
    ),
    "summary": (
        "mean", "median", "std", "var", "sem", "sum", "prod", "min", "max", "quantile", "count", "nunique",
        "skew", "kurt", "kurtosis", "any", "all", "corr", "cov", "mode", "unique", "value_counts", "size",
        "shape",
    ),
    "batch": (
        "rank", "shift", "diff", "pct_change", "cumsum", "cumprod", "cummin", "cummax", "ffill", "bfill",
        "interpolate", "rolling", "expanding", "ewm", "duplicated", "drop_duplicates", "dropna",
        "sort_values", "sort_index", "argsort", "factorize", "sample", "head", "tail", "iloc", "loc", "iat",
        "index", "idxmin", "idxmax", "argmin", "argmax", "groupby", "transform", "nlargest", "nsmallest",
    ),
}  # fmt: skip
FUNCTIONS_BY_DEPENDENCE: dict[Dependence, tuple[str, ...]] = {
    "rowwise": (
        "where", "clip", "round", "around", "nan_to_num", "isclose", "sinc", "isin", "digitize", "interp",
    ),
    "summary": (
        "mean", "median", "std", "var", "sum", "prod", "min", "max", "amin", "amax", "ptp", "quantile",
        "percentile", "average", "any", "all", "size", "count_nonzero", "unique", "nanmean", "nanmedian",
        "nanstd", "nanvar", "nansum", "nanmin", "nanmax", "nanquantile", "nanpercentile",
    ),
    "batch": (
        "cumsum", "cumprod", "nancumsum", "nancumprod", "diff", "gradient", "roll", "sort", "argsort",
        "argmin", "argmax", "flip",
    ),
}  # fmt: skip
_DEPENDENCE_BY_METHOD = {name: kind for kind, names in _METHODS_BY_DEPENDENCE.items() for name in names}
_DEPENDENCE_BY_FUNCTION = {
    getattr(np, name): kind for kind, names in FUNCTIONS_BY_DEPENDENCE.items() for name in names
}


def get_node_dependence(node: Expr) -> Dependence:
    """Return the row dependence of `node` itself, ignoring that of its children."""
    if isinstance(node, WholeFrame) or makes_levels(node):
        return "opaque"
    kind = _get_declared_dependence(node)
    if kind != "rowwise":
        return kind
    tables = get_lookup_tables(node)
    if any(isinstance(table, LiteralValue) and callable(table.value) for table in tables):
        return "opaque"
    if not all(map(_is_constant, tables)):
        return "batch"
    operands = node.get_children()[: len(node.get_children()) - len(tables)]
    return "batch" if any(map(is_vector, operands)) else "rowwise"


def find_dependences(expr: Expr) -> dict[Dependence, Expr]:
    """Map each dependence other than "rowwise" in `expr` to its outermost node.

    The result is empty for a row-wise expression. The arguments of a summary are not reported.
    """
    node_by_dependence: dict[Dependence, Expr] = {"batch": expr} if is_vector(expr) else {}
    for kind, node in _iter_dependences(expr):
        if kind != "rowwise":
            node_by_dependence.setdefault(kind, node)
    return node_by_dependence


def freeze_summaries(expr: Expr, columns: SeriesByName, size: int) -> Expr:
    """Return `expr` with each whole-column summary replaced by its value on `columns`."""

    def freeze_node(node: Expr) -> Expr:
        if _is_learned(node):
            return LiteralValue(compute_node(node, columns, size))
        return node.map_children(freeze_node)

    with add_expression_context(expr):
        return freeze_node(resolve_names(expr, columns))


def is_vector(node: Expr) -> bool:
    """Whether `node` is a literal with one value for each row."""
    if not isinstance(node, LiteralValue) or isinstance(node.value, tuple):
        return False
    return isinstance(node.value, VECTOR_TYPES) and np.shape(node.value)[:1] > (1,)


def makes_levels(node: Expr) -> bool:
    """Whether `node` keeps each row's value, but takes its factor levels from all the rows."""
    if isinstance(node, MethodCall):
        return node.path == ("astype",) and LiteralValue("category") in node.get_children()
    infers_levels = isinstance(node, FunctionCall) and len(node.args) == 1 and "levels" not in node.kwargs
    return infers_levels and node.has_trait("makes_levels")


def get_lookup_tables(node: Expr) -> tuple[Expr, ...]:
    """Return the trailing children that a row-wise node uses as a whole, such as the list in `isin`."""
    if isinstance(node, FunctionCall):
        has_tables = node.function in (np.isin, np.digitize, np.interp) or node.has_trait("takes_options")
    else:
        has_tables = isinstance(node, MethodCall) and node.path[0] in ("isin", "map", "replace", "cat")
    return node.get_children()[1:] if has_tables else ()


def _get_declared_dependence(node: Expr) -> Dependence:
    if isinstance(node, Operator):
        if node.name == "getitem":
            return (
                "rowwise"
                if isinstance(node.args[0], Attribute) and node.args[0].path == ("str",)
                else "batch"
            )
        return "batch" if node.name == "matmul" else "rowwise"
    if isinstance(node, Attribute | MethodCall):
        if isinstance(node.owner, WholeFrame):
            return "opaque"
        if isinstance(node.owner, MethodCall) and node.owner.path[0] in ("rolling", "expanding", "ewm"):
            return "batch"  # a window's mean is not a summary of the whole column
        if node.path[0] == "cat":
            return (
                "batch" if node.path[-1] in ("codes", "categories", "remove_unused_categories") else "rowwise"
            )
        if node.path[0] in ("str", "dt"):
            return "batch" if node.path[-1] in ("cat", "get_dummies") else "rowwise"
        return _DEPENDENCE_BY_METHOD.get(node.path[0], "opaque")
    if isinstance(node, FunctionCall):
        if isinstance(node.function, np.ufunc):
            return "rowwise" if node.function.signature is None else "batch"
        if node.has_trait("takes_breaks"):  # a count of bins spans the range of the batch
            breaks = node.get_children()[1 if len(node.args) > 1 else 1 + list(node.kwargs).index("breaks")]
            return "rowwise" if is_vector(breaks) else "batch"
        return getattr(node.function, "dependence", None) or _DEPENDENCE_BY_FUNCTION.get(
            node.function, "opaque"
        )
    return "rowwise"


def _is_constant(node: Expr) -> bool:
    if isinstance(node, ColumnReference | WholeFrame):
        return False
    return _get_declared_dependence(node) == "summary" or all(map(_is_constant, node.get_children()))


def _is_learned(node: Expr) -> bool:
    """Whether `node` is a summary, or is computed only from summaries and literals."""
    return _is_constant(node) and any(
        _get_declared_dependence(part) == "summary" for part in node.iter_nodes()
    )


def _iter_dependences(node: Expr) -> Iterator[tuple[Dependence, Expr]]:
    if _is_learned(node):
        yield "summary", node
        return
    yield get_node_dependence(node), node
    for child in node.get_children():
        yield from _iter_dependences(child)
