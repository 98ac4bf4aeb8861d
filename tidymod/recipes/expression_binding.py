"""Binding, training and inverting the user expressions inside steps."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import make_argument_error
from tidymod.data.column import Column
from tidymod.data.table import Table, partition_by_type
from tidymod.dataframes.factors import freeze_levels
from tidymod.dsl.evaluation import add_expression_context, compute_node, evaluate_expression, resolve_names
from tidymod.dsl.evaluation_operators import concatenate_series, take_series
from tidymod.dsl.expressions import (
    ColumnReference,
    Expr,
    FunctionCall,
    LiteralValue,
    MethodCall,
    Operator,
)
from tidymod.dsl.pandas_functions import freeze_pandas_options
from tidymod.dsl.row_dependence import find_dependences, freeze_summaries
from tidymod.dsl.siuba_adapter import is_symbolic, to_expression
from tidymod.recipes.user_functions import (
    freeze_reductions,
    get_input_names,
    has_unknown_function,
    learn_row_function,
    reads_whole_frame,
    restrict_frame,
)

_TRAINING_ONLY_ROLES = frozenset({"outcome", "case_weights"})

_FACTOR_MODULES = ("tidymod.dataframes.factors", "tidymod.dataframes.level_merging")
_WINDOW_METHODS = ("rolling", "expanding", "ewm")
# The step to suggest for each function or method that depends on other rows.
_SUGGESTED_STEPS = {
    "step_lag()": ("shift", "diff", "pct_change", "lag", "lead"),
    "step_window()": _WINDOW_METHODS,
    "step_percentile()": ("rank", "min_rank", "dense_rank", "percent_rank", "cume_dist", "ntile", "argsort"),
    "step_integer()": ("codes", "factorize"),
    "step_dummy()": ("get_dummies",),
    "step_impute_roll()": ("ffill", "bfill", "interpolate"),
    "step_shuffle()": ("sample",),
    "step_other()": ("fct_lump", "fct_lump_n", "fct_lump_prop", "fct_lump_min"),
    "step_lencode_glm()": ("groupby", "transform"),
}


class ExpressionScope(Mapping[str, pd.Series]):
    """Columns as Series. Text columns stay strings, so that no result inherits levels from other rows."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns

    def __getitem__(self, name: str) -> pd.Series:
        column = self.columns[name]
        return (column.replace(kind="string") if column.has_inferred_levels else column).to_series()

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


class BoundExpression(NamedTuple):
    """An expression whose names are resolved against the training columns."""

    expr: Expr
    required_columns: tuple[str, ...]
    reads_outcome: bool


def check_function(name: str, value: Any) -> Any:
    """Validate a function of one column, a method name, or an expression in which `_` is the column."""
    if is_symbolic(value):
        return to_expression(value)
    if not (isinstance(value, str | Expr) or callable(value)):
        raise make_argument_error(name, "a function, a method's name or an expression in `_`", value)
    return value


def check_callable(name: str, value: Any) -> Any:
    if is_symbolic(value) or not callable(value):
        raise make_argument_error(name, "a function", value)
    return value


def may_read_column(expr: Expr, name: str) -> bool:
    """Return whether `expr` may read the column `name`. `_.x.size` may resolve to column x."""
    return reads_whole_frame(expr) or any(
        name in (column_name, column_name.rpartition(".")[0]) for column_name in expr.get_column_names()
    )


def is_row_wise(expr: Expr) -> bool:
    """Return whether each row's value, and the levels of a factor result, are independent of other rows."""

    def may_infer_levels(node: Expr) -> bool:
        if isinstance(node, LiteralValue):
            return isinstance(node.value, pd.CategoricalDtype)
        return isinstance(node, FunctionCall) and getattr(node.function, "__module__", "") in _FACTOR_MODULES

    return not find_dependences(expr) and not any(map(may_infer_levels, expr.iter_nodes()))


def check_batch_independent(expr: Expr) -> None:
    """Raise if the value of `expr` for a row depends on the other rows in the batch."""
    # The mean of a moving window is classified as a summary, but has one value per row.
    windows = (
        child
        for child in expr.iter_nodes()
        if isinstance(child, MethodCall) and child.path[0] in _WINDOW_METHODS
    )
    node = find_dependences(expr).get("batch") or next(windows, None)
    if node is None:
        return
    called_names = {name for child in node.iter_nodes() for name in getattr(child, "path", ())}
    called_names.add(getattr(getattr(node, "function", None), "__name__", ""))
    suggested_steps = [step for step, names in _SUGGESTED_STEPS.items() if not called_names.isdisjoint(names)]
    hint = f"Use {suggested_steps[0]}, or compute" if suggested_steps else "Compute"
    raise ArgumentError(
        f"`{node!r}` depends on the other rows of a batch, so new data would be treated unlike the training "
        f"rows. {hint} it with mutate() before the recipe."
    )


def is_absent_from_new_data(column: Column) -> bool:
    return "predictor" not in column.roles and not _TRAINING_ONLY_ROLES.isdisjoint(column.roles)


def bind_expression(
    expr: Expr, columns: Mapping[str, Column], row_count: int, learn: bool = True
) -> BoundExpression:
    """Resolve the names in `expr`. If `learn`, replace its summaries by their values on `columns`."""
    scope = ExpressionScope(columns)
    if learn:
        expr = freeze_reductions(freeze_summaries(expr, scope, row_count), scope, row_count)
        expr = freeze_pandas_options(expr, scope, row_count)
        expr = freeze_levels(expr, scope, row_count)
    else:
        expr = resolve_names(expr, columns)
    if reads_whole_frame(expr):
        expr = restrict_frame(expr, scope, row_count, _list_frame_candidates(columns))
    input_columns = get_input_names(expr)
    return BoundExpression(
        expr, input_columns, any(is_absent_from_new_data(columns[name]) for name in input_columns)
    )


def learn_expression(
    expr: Expr, columns: Mapping[str, Column], row_count: int, skip: bool = False
) -> tuple[BoundExpression, pd.Series]:
    """Train `expr` so that each row's value depends only on that row. Also return the training values.

    Raise if `expr` reads other rows and cannot be learned. If `skip`, a user function may read other rows,
    because the step does not run on new data.
    """
    scope = ExpressionScope(columns)
    check_batch_independent(expr)
    bound = bind_expression(expr, columns, row_count)
    check_batch_independent(bound.expr)  # a summary such as `unique` may have returned several values
    table = Table(dict(columns), np.arange(row_count))
    values = _evaluate_table(bound.expr, table)
    learned = learn_row_function(bound.expr, scope, values)
    if learned is None and not skip:
        raise ArgumentError(
            f"`{expr!r}` depends on the other rows of a batch, so new data would be treated unlike the "
            "training rows. Write each summary with `_`, as in `_.x - _.x.mean()`, so that it is learned; "
            "use a step that learns, such as step_normalize(), step_percentile(), step_discretize(), "
            "step_impute_median() or step_lag(); or compute it with mutate() before the recipe."
        )
    if learned is None or learned is bound.expr:
        return bound, values
    return bind_expression(learned, columns, row_count, learn=False), _evaluate_table(learned, table)


def evaluate_rows(
    expr: Expr, input_columns: Sequence[str], columns: Mapping[str, Column], row_count: int, skip: bool
) -> pd.Series:
    """Evaluate a trained `expr`. A fractional or missing value in one row changes no other row's type."""
    if skip:  # the expression of a skipped step may read other rows, so evaluate all rows together
        return evaluate_expression(expr, ExpressionScope(columns), row_count)
    rows = np.arange(row_count)
    if row_count > 1:
        table = Table({name: columns[name] for name in input_columns if name in columns}, rows)
        # A function may fail on an all-missing partition, but work on the whole batch.
        with suppress(DataError):
            tables = partition_by_type(table.columns) or [table]
            return _evaluate_partitions(
                [pair for part in tables for pair in _partition_by_missing(expr, part)]
            )
    return _evaluate_table(expr, Table(dict(columns), rows))


def _evaluate_partitions(partitions: list[tuple[Expr, Table]]) -> pd.Series:
    parts = [_evaluate_table(expr, table) for expr, table in partitions]
    if len(parts) == 1:
        return parts[0]
    if any(part.hasnans for part in parts):  # floats would round large integers
        parts = [part.astype("Int64") if part.dtype == np.int64 else part for part in parts]
    row_indices = np.concatenate([table.row_indices for _expr, table in partitions])
    return take_series(concatenate_series(parts), np.argsort(row_indices))


def _evaluate_table(expr: Expr, table: Table) -> pd.Series:
    """Evaluate `expr`, with NaN for missing integers if it fails on pandas' NA, as `np.where` does."""
    try:
        return evaluate_expression(expr, ExpressionScope(table.columns), len(table))
    except DataError:
        float_columns = {
            name: column.holding(column.numbers, "double")
            for name, column in table.columns.items()
            if column.kind == "integer" and not (column.is_unread or column.is_finite())
        }
        if not float_columns:
            raise
    return evaluate_expression(expr, ExpressionScope(table.set(float_columns).columns), len(table))


def _partition_by_missing(expr: Expr, table: Table) -> list[tuple[Expr, Table]]:
    """Separate the rows whose missing values would make pandas convert the others' integers to floats.

    Each table comes with the expression to evaluate on it. If the rows stay together, that expression holds
    the operands of `astype` as literals, so that they are computed only once.
    """
    is_incomplete = np.zeros(len(table), dtype=bool)
    if has_unknown_function(expr):
        for column in table.columns.values():
            if column.kind != "double":
                is_incomplete |= column.missing

    def compute_cast_operands(node: Expr) -> Expr:
        node = node.map_children(compute_cast_operands)
        # Only a conversion can tell the integer 1 from the float 1.0.
        if not (isinstance(node, MethodCall) and node.path[-1] == "astype"):
            return node
        owner = node.owner
        with suppress(DataError), add_expression_context(owner):
            owner = LiteralValue(compute_node(owner, ExpressionScope(table.columns), len(table)))
        is_incomplete[_evaluate_table(owner, table).isna().to_numpy()] = True
        return node.replace(owner=owner)

    precomputed_expr = compute_cast_operands(expr)
    if is_incomplete.all() or not is_incomplete.any():
        return [(precomputed_expr, table)]
    return [(expr, table.take(np.flatnonzero(mask))) for mask in (~is_incomplete, is_incomplete)]


def _list_frame_candidates(columns: Mapping[str, Column]) -> list[tuple[str, ...]]:
    """List the column sets to try for a function of the frame, from the new-data columns to all columns."""
    added_roles: list[set[str]] = [set(), {"case_weights"}, {"outcome"}, set(_TRAINING_ONLY_ROLES)]
    candidates = (
        tuple(
            name
            for name, column in columns.items()
            if not is_absent_from_new_data(column) or not roles.isdisjoint(column.roles)
        )
        for roles in added_roles
    )
    return list(dict.fromkeys(candidates))


_INVERSE_FUNCTIONS: dict[Any, Callable[[np.ndarray], np.ndarray]] = {
    np.log: np.exp, np.log10: lambda y: 10**y, np.log2: np.exp2, np.log1p: np.expm1, np.exp: np.log,
    np.expm1: np.log1p, np.sqrt: np.square, np.cbrt: lambda y: y**3, np.arcsinh: np.sinh,
}  # fmt: skip
# For each operator, the functions that solve y = x op c and y = c op x for x.
_INVERSE_OPERATORS: dict[Any, tuple[Any, Any]] = {
    "add": (np.subtract, np.subtract),
    "sub": (np.add, lambda y, c: c - y),
    "mul": (np.divide, np.divide),
    "truediv": (np.multiply, lambda y, c: c / y),
}
_OPERATOR_NAMES: dict[Any, Any] = {
    np.add: "add",
    np.subtract: "sub",
    np.multiply: "mul",
    np.divide: "truediv",
}


def invert_expression(expr: Expr, name: str, values: np.ndarray) -> np.ndarray | None:
    """Recover the column `name` from the `values` of `expr`, or return None if `expr` is not invertible."""
    if isinstance(expr, ColumnReference):
        return values if expr.name == name else None
    if not isinstance(expr, FunctionCall | Operator):
        return None
    operation = expr.name if isinstance(expr, Operator) else _OPERATOR_NAMES.get(expr.function, expr.function)
    operands = expr.get_children()
    if len(operands) == 1:
        inverse = np.negative if operation == "neg" else _INVERSE_FUNCTIONS.get(operation)
        return None if inverse is None else invert_expression(operands[0], name, inverse(values))
    if operation in _INVERSE_OPERATORS:
        for side, (inner, constant) in enumerate([operands, operands[::-1]]):
            if isinstance(constant, LiteralValue) and isinstance(constant.value, int | float | np.number):
                return invert_expression(
                    inner, name, _INVERSE_OPERATORS[operation][side](values, constant.value)
                )
    return None
