"""Evaluation of expressions within groups: vectorized over all groups if possible, else group by group."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from tidymod.core.errors import DataError
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dsl.evaluation import SeriesByName, apply_node, compute_node, is_row_count_call
from tidymod.dsl.evaluation_operators import (
    as_series,
    concatenate_series,
    get_condition_masks,
    recycle_value,
    reset_series_index,
    standardize_dtype,
    take_series,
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
)
from tidymod.dsl.row_dependence import get_lookup_tables, get_node_dependence, is_vector, makes_levels

_AGGREGATION_METHODS = {
    "mean", "median", "std", "var", "sem", "sum", "prod", "min", "max", "quantile", "count", "nunique",
    "skew", "any", "all",
}  # fmt: skip
_WINDOW_METHODS = {"rank", "shift", "diff", "cumsum", "cumprod", "cummin", "cummax", "ffill", "bfill"}
_METHOD_OPTIONS = {
    "q",
    "ddof",
    "interpolation",
    "periods",
    "fill_value",
    "method",
    "ascending",
    "na_option",
    "pct",
}
_NUMPY_METHODS: dict[Any, tuple[str, dict[str, Any]]] = {
    **{getattr(np, name): (name, {}) for name in ("mean", "sum", "min", "max", "any", "all", "cumsum")},
    **{getattr(np, f"nan{name}"): (name, {}) for name in ("mean", "sum", "min", "max", "median")},
    np.std: ("std", {"ddof": LiteralValue(0)}),
    np.var: ("var", {"ddof": LiteralValue(0)}),
    np.median: ("median", {}),
}

# Set while a tidymod column function is evaluated for all groups in one call.
active_groups: ContextVar[GroupIndex | None] = ContextVar("active_groups", default=None)


class PerGroupValues(NamedTuple):
    """A column with one value for each group."""

    values: pd.Series


class NotVectorizableError(Exception):
    """The expression has a node that must be evaluated separately for each group."""


class GroupView(Mapping[str, pd.Series]):
    """A lazy view of one group's rows of `columns`."""

    def __init__(self, columns: SeriesByName, rows: np.ndarray, summaries: SeriesByName, group: int) -> None:
        self.columns, self.rows, self.summaries, self.group = columns, rows, summaries, group

    def __getitem__(self, name: str) -> Any:
        if name in self.summaries:
            return take_series(self.summaries[name], np.array([self.group]))
        return take_series(self.columns[name], self.rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


class GroupedEvaluator:
    """Columns and their groups. `summaries` are earlier results, which shadow columns of the same name."""

    def __init__(self, columns: SeriesByName, groups: GroupIndex) -> None:
        self.columns, self.groups = columns, groups
        self.summaries: dict[str, pd.Series] = {}
        self.row_count = len(groups.codes)
        self.visible_columns: SeriesByName = ChainMap(self.summaries, cast(Any, columns))

    def evaluate_per_row(self, expr: Expr) -> pd.Series | pd.DataFrame:
        """Evaluate `expr` to one value per row."""
        try:
            return recycle_value(self._broadcast_to_rows(self.evaluate_node(expr)), self.row_count)
        except NotVectorizableError:
            stacked = _concatenate_results(self._evaluate_groups_separately(expr), self.groups.sizes)
        return self.groups.restore_row_order(stacked)

    def evaluate_per_group(self, expr: Expr) -> pd.Series | pd.DataFrame:
        """Evaluate `expr` to one value per group."""
        if self.groups.count > 1:
            with suppress(NotVectorizableError):
                value = self.evaluate_node(expr)
                if isinstance(value, PerGroupValues):
                    return value.values
                if is_scalar(value):
                    return recycle_value(value, self.groups.count)
        results = self._evaluate_groups_separately(expr)
        try:
            return _concatenate_results(results, np.ones(self.groups.count, dtype=int))
        except DataError as error:
            raise DataError(f"{error} A summary gives one value for each group.") from None

    def _evaluate_groups_separately(self, expr: Expr) -> list[Any]:
        if self.groups.count == 1:
            return [compute_node(expr, self.visible_columns, self.row_count)]
        columns = dict(self.columns)
        return [
            compute_node(expr, GroupView(columns, rows, self.summaries, group), len(rows))
            for group, rows in enumerate(self.groups.get_rows_by_group())
        ]

    def _broadcast_to_rows(self, value: Any) -> Any:
        return take_series(value.values, self.groups.codes) if isinstance(value, PerGroupValues) else value

    def evaluate_node(self, node: Expr) -> Any:
        if isinstance(node, ColumnReference):
            return (
                PerGroupValues(self.summaries[node.name])
                if node.name in self.summaries
                else self.columns[node.name]
            )
        if isinstance(node, LiteralValue):
            if isinstance(node.value, pd.DataFrame) or (
                is_vector(node) and len(node.value) != self.row_count
            ):
                raise NotVectorizableError
            return as_series(node.value) if is_vector(node) else node.value
        if is_row_count_call(node):
            return self._call_group_aware_function(node, [pd.DataFrame(index=pd.RangeIndex(self.row_count))])
        if node.has_trait("knows_groups"):
            column, *options = node.get_children()
            return self._call_group_aware_function(
                node, [self._evaluate_column(column), *self._evaluate_options(options)]
            )
        if get_node_dependence(node) == "rowwise" or makes_levels(node) or node.has_trait("ignores_groups"):
            return self._evaluate_rowwise(node)
        return self._evaluate_with_pandas(node)

    def _evaluate_options(self, nodes: Sequence[Expr]) -> list[Any]:
        return [
            node.value if isinstance(node, LiteralValue) else self._evaluate_column(node) for node in nodes
        ]

    def _evaluate_column(self, node: Expr) -> pd.Series:
        value = self.evaluate_node(node)
        if not isinstance(value, pd.Series):
            raise NotVectorizableError
        return value

    def _evaluate_rowwise(self, node: Expr) -> Any:
        children, tables = node.get_children(), get_lookup_tables(node)
        if not all(isinstance(table, LiteralValue) for table in tables):
            raise NotVectorizableError
        values = [self.evaluate_node(child) for child in children[: len(children) - len(tables)]]
        constants = self._evaluate_options(tables)
        if any(isinstance(value, pd.Series) for value in values):
            return _require_column(apply_node(node, [*map(self._broadcast_to_rows, values), *constants]))
        if not any(isinstance(value, PerGroupValues) for value in values):
            return apply_node(node, values + constants)
        values = [value.values if isinstance(value, PerGroupValues) else value for value in values]
        return PerGroupValues(_require_column(apply_node(node, values + constants)))

    def _call_group_aware_function(self, node: Expr, values: list[Any]) -> Any:
        with active_groups.set(self.groups):
            result = apply_node(node, values)
        return PerGroupValues(result) if get_node_dependence(node) == "summary" else result

    def _evaluate_with_pandas(self, node: Expr) -> Any:
        match node:
            case Attribute(owner=owner, path=("size",)):
                self._evaluate_column(owner)
                return PerGroupValues(pd.Series(self.groups.sizes))
            case Operator(
                name="getitem",
                args=(Attribute(owner=owner, path=("iloc",)), LiteralValue(value=0 | -1 as position)),
            ):
                positions = self.groups.starts + (self.groups.sizes - 1 if position else 0)
                return PerGroupValues(take_series(self._evaluate_column(owner), self.groups.order[positions]))
            case FunctionCall(function=function, args=(owner,), kwargs=kwargs) if function in _NUMPY_METHODS:
                name, defaults = _NUMPY_METHODS[function]
                if function is np.median and self._evaluate_column(owner).hasnans:
                    raise NotVectorizableError
                return self._evaluate_method(owner, name, (), {**defaults, **kwargs})
            case MethodCall(owner=owner, path=(name,), args=args, kwargs=kwargs):
                return self._evaluate_method(owner, name, args, kwargs)
        raise NotVectorizableError

    def _evaluate_method(
        self, owner: Expr, name: str, args: tuple[Expr, ...], kwargs: Mapping[str, Expr]
    ) -> Any:
        has_scalar_arguments = all(
            isinstance(arg, LiteralValue) and is_scalar(arg.value) for arg in (*args, *kwargs.values())
        )
        has_valid_positionals = not args or name in ("quantile", "shift", "diff")
        if not (
            name in _AGGREGATION_METHODS | _WINDOW_METHODS
            and has_scalar_arguments
            and has_valid_positionals
            and kwargs.keys() <= _METHOD_OPTIONS
        ):
            raise NotVectorizableError
        groups = self.groups
        if name in _AGGREGATION_METHODS and isinstance(owner, Operator) and owner.name == "getitem":
            # `_.x[condition].mean()`
            column, condition = map(self._evaluate_column, owner.args)
            if condition.dtype.kind != "b":
                raise NotVectorizableError
            rows = np.flatnonzero(get_condition_masks(condition, self.row_count)[0])
            column, groups = take_series(column, rows), groups.take(rows)
        else:
            column = self._evaluate_column(owner)
        options = {key: vars(literal)["value"] for key, literal in kwargs.items()}
        result = _call_grouped_method(column, groups, name, self._evaluate_options(args), options)
        return PerGroupValues(result) if name in _AGGREGATION_METHODS else result


def _require_column(result: Any) -> pd.Series:
    if not isinstance(result, pd.Series | np.ndarray) or result.ndim != 1:
        raise NotVectorizableError
    return as_series(result)


def _call_grouped_method(
    column: pd.Series, groups: GroupIndex, name: str, args: list[Any], options: Any
) -> pd.Series:
    if name in ("mean", "sum", "std", "var", "median", "quantile", "cumsum"):
        column = to_numeric_operand(column)
    if name in ("mean", "sum") and column.dtype == np.dtype(float):
        totals = np.bincount(groups.codes, column.to_numpy(), groups.count)
        if not np.isnan(totals).any():
            return pd.Series(totals / groups.sizes if name == "mean" else totals)
    if name in ("any", "all"):
        column = standardize_dtype(column)
    return reset_series_index(getattr(groups.group_column(column), name)(*args, **options))


def _concatenate_results(results: list[Any], sizes: np.ndarray) -> pd.Series | pd.DataFrame:
    """Recycle each group's result to its size in `sizes`, and concatenate the results."""
    if not results:
        return pd.Series([], dtype=float)
    if all(isinstance(result, pd.DataFrame) for result in results):
        names = dict.fromkeys(name for result in results for name in result.columns)
        return pd.DataFrame(
            {name: _concatenate_results([result.get(name) for result in results], sizes) for name in names}
        )
    if all(map(is_scalar, results)):
        return take_series(as_series(results), np.repeat(np.arange(len(results)), sizes))
    return concatenate_series(
        [recycle_value(result, size) for result, size in zip(results, sizes, strict=True)]
    )
