"""The fixed set of operators and functions that a formula may call."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import (
    DataError,
    format_list,
    warn,
)
from tidymod.core.validation import check_integer
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import find_level, format_level
from tidymod.data.table import MAX_NEW_COLUMNS
from tidymod.formulas.parser import SyntaxNode
from tidymod.solvers.bases import MAX_BASIS_SIZE, OrthogonalPolynomials, learn_b_spline, learn_natural_spline
from tidymod.solvers.quantiles import format_bin_edges


class BasisMatrix(NamedTuple):
    """A variable with several columns."""

    matrix: np.ndarray


def as_numbers(value: Any) -> Any:
    """Convert `value` to floats. As in R, dates are days and datetimes are seconds since 1970."""
    if isinstance(value, (np.ndarray, float)):
        return np.asarray(value, dtype=float)
    if type(value) is Column and value.kind == "double":  # an nls fit converts its columns at every step
        return value.numbers
    if isinstance(value, str | BasisMatrix) or (
        isinstance(value, Column) and not (value.is_numeric_or_logical or value.is_temporal)
    ):
        description = describe_column_type(value) if isinstance(value, Column) else "text or a basis"
        raise DataError(f"expected numbers, but found {description}")
    if not isinstance(value, Column):
        return np.asarray(value, dtype=float)
    if not value.is_temporal:
        return value.numbers
    timestamps = value.values if value.values.tz is None else value.values.tz_convert(None)
    return (timestamps.to_numpy() - np.datetime64(0, "D")) / np.timedelta64(
        1, "D" if value.kind == "date" else "s"
    )


def _make_logical_column(truth: Any, missing: Any) -> Column:
    return Column(np.where(missing, np.nan, truth), "logical")


def _make_comparison(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Column]:
    def apply_comparison(left: Any, right: Any) -> Column:
        if isinstance(left, Column) and left.is_nominal and not isinstance(right, Column):
            code = find_level(right, left.levels)
            if compare in (operator.eq, operator.ne) or (left.kind == "ordered" and code >= 0):
                return _make_logical_column(compare(left.values, code), left.missing)
        x, y = as_numbers(left), as_numbers(right)
        return _make_logical_column(compare(x, y), np.isnan(x) | np.isnan(y))

    return apply_comparison


def _make_logical_operator(dominant_value: int) -> Callable[[Any, Any], Column]:
    def apply_operator(left: Any, right: Any) -> Column:
        x, y = np.sign(abs(as_numbers(left))), np.sign(abs(as_numbers(right)))
        has_dominant_value = (x == dominant_value) | (y == dominant_value)
        return _make_logical_column(
            has_dominant_value == dominant_value, ~has_dominant_value & np.isnan(x + y)
        )

    return apply_operator


def _is_member(x: Column, table: Any) -> Column:
    factor = x.as_factor()
    texts = [format_level(item) for item in np.atleast_1d(table).tolist()]
    return Column(factor.recode(tuple(dict.fromkeys(texts))) >= 0, "logical")


def _wrap_numeric(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: function(*map(as_numbers, args))


def _wrap_unary(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: function(as_numbers(x))


def _make_factor(x: Column, levels: Any = None, labels: Any = None, ordered: bool = False) -> Column:
    factor = x.as_factor()
    if levels is not None:
        texts = tuple(format_level(level) for level in levels)
        factor = factor.replace(values=factor.recode(texts), levels=texts)
    if labels is not None:
        if len(set(labels)) != len(labels) or len(labels) != len(factor.levels):
            raise DataError(f"it needs {len(factor.levels)} different labels")
        factor = factor.replace(levels=tuple(map(format_level, labels)))
    return factor.replace(kind="ordered") if ordered else factor


def _make_interaction(*columns: Column, sep: str = ".") -> Column:
    factors = [column.as_factor() for column in columns]
    sizes = [len(factor.levels) for factor in factors]
    check_integer("the number of combinations", math.prod(sizes), 0, MAX_NEW_COLUMNS)
    codes = np.ravel_multi_index([factor.values for factor in factors], sizes, "clip", "F")
    levels = tuple(sep.join(cell[::-1]) for cell in product(*(factor.levels for factor in factors[::-1])))
    missing = np.logical_or.reduce([factor.missing for factor in factors])
    return Column(np.where(missing, -1, codes), "factor", levels=levels)


def _as_text(x: Column) -> Column:
    factor = x.as_factor()
    return Column.from_array(np.array([*factor.levels, None], dtype=object)[factor.values])


def _as_numeric(x: Column) -> np.ndarray:
    """As R's `as.numeric`: parse text as numbers, and convert a factor to its one-based codes."""
    if not x.is_nominal:
        return as_numbers(x)
    if not x.has_inferred_levels:
        return np.where(x.missing, np.nan, x.values + 1)
    numbers = np.asarray(pd.to_numeric([level.strip() for level in x.levels], errors="coerce"), dtype=float)
    if unparsed_levels := [
        x.levels[code] for code in np.flatnonzero(np.isnan(numbers) & (x.count_levels() > 0))
    ]:
        warn(f"as.numeric() cannot read {format_list(unparsed_levels)} as numbers, so they become missing.")
    return np.append(numbers, np.nan)[x.values]


def _make_sequence(first: float, last: float) -> list[float]:
    count = check_integer("the length of a sequence", abs(last - first) // 1 + 1, 1, MAX_NEW_COLUMNS)
    return list(first + np.arange(count) * (1 if last >= first else -1))


def _relevel_factor(x: Column, ref: Any) -> Column:
    factor, first = x.as_factor(), format_level(ref)
    return _make_factor(factor, [first, *(level for level in factor.levels if format_level(level) != first)])


def _evaluate_ifelse(test: Any, yes: Any, no: Any) -> np.ndarray | Column:
    condition = as_numbers(test)
    if isinstance(yes, str) and isinstance(no, str):
        return Column.from_array(np.array([no, yes, None])[np.where(np.isnan(condition), 2, condition != 0)])
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, as_numbers(yes), as_numbers(no)))


OPERATORS: dict[str, Callable[..., Any]] = {
    "+": _wrap_numeric(np.add),
    "-": _wrap_numeric(np.subtract),
    "*": _wrap_numeric(np.multiply),
    "/": _wrap_numeric(np.divide),
    "^": _wrap_numeric(np.power),
    "%%": _wrap_numeric(np.mod),
    "%/%": _wrap_numeric(np.floor_divide),
    "%in%": _is_member,
    "<": _make_comparison(operator.lt),
    "<=": _make_comparison(operator.le),
    ">": _make_comparison(operator.gt),
    ">=": _make_comparison(operator.ge),
    "==": _make_comparison(operator.eq),
    "!=": _make_comparison(operator.ne),
    "&": _make_logical_operator(0),
    "|": _make_logical_operator(1),
    "||": _make_logical_operator(1),
    ":": _make_sequence,
}
PREFIX_OPERATORS: dict[str, Callable[..., Any]] = {
    "-": _wrap_unary(np.negative),
    "+": as_numbers,
    "!": lambda x: OPERATORS["=="](x, 0),
}
_NUMPY_NAMES = (
    "log10",
    "log2",
    "log1p",
    "exp",
    "expm1",
    "sqrt",
    "abs",
    "sin",
    "cos",
    "tan",
    "tanh",
    "floor",
    "sign",
)
STATELESS_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _wrap_unary(getattr(np, name)) for name in _NUMPY_NAMES},
    "I": lambda x: x,
    "c": lambda *items: [item.item() if isinstance(item, np.generic) else item for item in items],
    "log": lambda x, base=math.e: np.log(as_numbers(x)) / np.log(as_numbers(base)),
    "ceiling": _wrap_unary(np.ceil),
    "round": lambda x, digits=0: np.round(as_numbers(x), int(digits)),
    "pmin": _wrap_numeric(lambda *args: reduce(np.minimum, args)),
    "pmax": _wrap_numeric(lambda *args: reduce(np.maximum, args)),
    "ifelse": _evaluate_ifelse,
    "is_na": lambda x: Column(x.missing, "logical"),
    "as_numeric": _as_numeric,
    "as_integer": lambda x: np.trunc(_as_numeric(x)),
    "as_character": _as_text,
    "interaction": _make_interaction,
    "factor": _make_factor,
    "as_factor": _make_factor,
    "ordered": lambda x, levels=None: _make_factor(x, levels, ordered=True),
    "relevel": _relevel_factor,
}

FACTOR_FUNCTIONS = ("factor", "as_factor", "ordered", "relevel")


def _learn_poly(x: np.ndarray, degree: int = 1, raw: bool = False) -> Any:
    degree = check_integer("degree", degree, 1, MAX_BASIS_SIZE)
    return RawPolynomial(degree) if raw else OrthogonalPolynomials.learn(x, degree)


class RawPolynomial(NamedTuple):
    degree: int

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return x[:, None] ** np.arange(1, self.degree + 1)


class Standardizer(NamedTuple):
    centre: float
    scale: float

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.scale


def _learn_scale(x: np.ndarray, center: Any = True, scale: Any = True) -> Standardizer:
    present = x[~np.isnan(x)]
    centre = present.mean() if center is True else float(center)
    standard_deviation = np.sqrt(((present - centre) ** 2).sum() / (len(present) - 1))
    return Standardizer(centre, standard_deviation if scale is True else float(scale) or 1.0)


class Binner(NamedTuple):
    edges: np.ndarray
    levels: tuple[str, ...]
    right: bool
    closed: bool  # whether the outermost open endpoint is included

    def __call__(self, x: np.ndarray) -> Column:
        codes = self.edges.searchsorted(x, "left" if self.right else "right") - 1
        if self.closed:
            codes[x == self.edges[0 if self.right else -1]] = 0 if self.right else len(self.levels) - 1
        return Column(np.where(codes < len(self.levels), codes, -1), "factor", levels=self.levels)


def learn_bins(
    x: np.ndarray, breaks: Any, labels: Any = None, include_lowest: bool = False, right: bool = True
) -> Binner:
    if np.size(breaks) > 1:
        edges = np.unique(np.asarray(breaks, dtype=float))
    else:
        edges = np.linspace(
            np.nanmin(x), np.nanmax(x), check_integer("breaks", breaks, 2, MAX_BASIS_SIZE) + 1
        )
        edges[[0, -1]] += np.array([-1, 1]) * (edges[-1] - edges[0]) / 1000
    texts = format_bin_edges(edges)
    names = [f"({low},{high}]" if right else f"[{low},{high})" for low, high in pairwise(texts)]
    if include_lowest:
        end = 0 if right else -1
        names[end] = f"[{names[end][1:-1]}]"
    levels = _make_factor(Column(np.arange(0), "factor", levels=tuple(names)), labels=labels).levels
    return Binner(edges, levels, right, include_lowest)


def _wrap_summary(function: Callable[..., Any]) -> Callable[..., float]:
    return lambda x, na_rm=False: float(function(x[~np.isnan(x)] if na_rm else x))


# Each is fitted to the training rows, and returns a number or a function to apply to any rows.
STATEFUL_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "ns": learn_natural_spline,
    "bs": learn_b_spline,
    "poly": _learn_poly,
    "scale": _learn_scale,
    "cut": learn_bins,
    "mean": _wrap_summary(np.mean),
    "median": _wrap_summary(np.median),
    "min": _wrap_summary(np.min),
    "max": _wrap_summary(np.max),
    "sd": _wrap_summary(lambda x: np.std(x, ddof=1)),
}

INVERSE_FUNCTIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.exp, "log10": lambda x: 10**x, "log2": np.exp2, "log1p": np.expm1, "sqrt": np.square,
    "exp": np.log,
}  # fmt: skip


def get_function_name(node: SyntaxNode) -> str:
    return node.value.rpartition("::")[2].replace(".", "_")


def is_supported_call(node: SyntaxNode) -> bool:
    """Whether `evaluate_node` has the function that `node` calls."""
    return get_function_name(node) in (*STATELESS_FUNCTIONS, *STATEFUL_FUNCTIONS)


def is_stateful_variable(node: SyntaxNode) -> bool:
    """Whether a variable's value in one row depends on other rows, including through a factor's levels."""
    level_functions = (*FACTOR_FUNCTIONS, "as_numeric", "as_integer", "interaction")
    return any(
        part.kind == "call" and get_function_name(part) in (*STATEFUL_FUNCTIONS, *level_functions)
        for part in node.iter_nodes()
    )
