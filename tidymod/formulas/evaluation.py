"""Evaluates a formula's variables, such as `log10(x)` or `ns(x, df = 3)`, on a table."""

import inspect
import math
from typing import Any

import numpy as np

from tidymod.core.errors import (
    DataError,
    FormulaError,
    format_count,
    suggest_closest_match,
)
from tidymod.core.validation import check_integer
from tidymod.data.column import Column
from tidymod.data.factor_levels import find_level, format_level
from tidymod.data.table import Table, check_size
from tidymod.formulas.contrasts import encode_known_levels
from tidymod.formulas.functions import (
    FACTOR_FUNCTIONS,
    OPERATORS,
    PREFIX_OPERATORS,
    STATEFUL_FUNCTIONS,
    STATELESS_FUNCTIONS,
    BasisMatrix,
    as_numbers,
    get_function_name,
)
from tidymod.formulas.parser import SyntaxNode
from tidymod.plan.nodes import NonFiniteError
from tidymod.solvers.bases import MAX_BASIS_SIZE


def evaluate_variable(node: SyntaxNode, table: Table, function_state: dict[str, Any]) -> Column | BasisMatrix:
    """Evaluate `node` on `table`. Learned state is stored in `function_state` and reused by later calls."""
    if node.kind == "name":
        return table[node.value]
    try:
        _check_time_units(node, table)
        value = evaluate_node(node, table, function_state)
        if isinstance(value, Column) and np.shape(value.values) != (len(table),):  # such as `!1`
            return value.holding(np.broadcast_to(value.values, len(table)))
        if isinstance(value, Column | BasisMatrix):
            return value
        return Column(np.broadcast_to(as_numbers(value), len(table)))
    except (TypeError, AttributeError, OverflowError, ValueError) as error:
        if isinstance(error, FormulaError) or getattr(error, "column", None):
            raise
        error_type = type(error) if isinstance(error, DataError) else FormulaError
        raise error_type(f"Cannot compute `{node}`: {error}") from None


def _check_time_units(node: SyntaxNode, table: Table) -> None:
    columns = {name: table[name] for name in node.get_column_names() if name in table}
    durations = [name for name, column in columns.items() if column.is_duration]
    if durations and (times := [name for name, column in columns.items() if column.kind == "datetime"]):
        raise DataError(
            f"the timedelta {durations[0]!r} counts days, but the datetime {times[0]!r} counts seconds. "
            "Combine them with mutate() or step_mutate()."
        )


def _check_reference(x: Column, ref: Any) -> None:
    levels = x.as_factor().levels
    if find_level(ref, levels) < 0:
        raise DataError(
            f"there is no level {format_level(ref)!r}. {suggest_closest_match(format_level(ref), levels)}"
        )


def _align_training_levels(node: SyntaxNode, x: Column, function_state: dict[str, Any]) -> Column:
    """Reorder levels as in training, so that codes do not depend on the batch. Novel levels are appended."""
    factor = x.as_factor()
    if str(node) not in function_state and node.is_call_to("factor", "ordered"):
        factor = factor.drop_unused_levels()
    known = tuple(function_state.setdefault(str(node), factor.levels))
    levels = known + tuple(factor.find_novel_levels(known))
    return factor.replace(values=factor.recode(levels), levels=levels)


def _makes_factor(node: SyntaxNode) -> bool:
    return node.kind == "call" and get_function_name(node) in FACTOR_FUNCTIONS


def _recode_to_training_levels(node: SyntaxNode, factor: Column, function_state: dict[str, Any]) -> Column:
    """Recode `factor` to the training levels, for conversion to numbers. A novel level becomes missing."""
    levels = tuple(function_state.setdefault(str(node), factor.levels))
    codes = encode_known_levels(str(node.args[0]), factor, levels, "the formula")
    return factor.replace(values=codes, levels=levels, has_inferred_levels=False)


def evaluate_node(node: SyntaxNode, table: Table | dict[str, Any], function_state: dict[str, Any]) -> Any:
    """Evaluate `node` without the checks of `evaluate_variable`. `table` may map names to numbers."""
    if node.kind == "name":
        return math.pi if node.value == "pi" and "pi" not in table else table[node.value]
    if node.kind == "constant":
        return node.value
    values = [evaluate_node(arg, table, function_state) for arg in node.args]
    if node.kind == "brackets":
        return values[0]
    if node.kind == "prefix":
        return PREFIX_OPERATORS[node.value](values[0])
    if node.kind == "chain":
        result = values[0]
        for symbol, operand in zip(node.value, values[1:], strict=True):
            result = OPERATORS[symbol](result, operand)
        return result
    name = get_function_name(node)
    if name == "poly" and sum(isinstance(value, Column) for value in values) > 1:
        raise FormulaError(
            f"`{node}` has several columns, but poly() takes one. Write poly(a, 2) * poly(b, 2)."
        )
    args = [value for key, value in zip(node.keywords, values, strict=True) if not key]
    kwargs = {key.replace(".", "_"): value for key, value in zip(node.keywords, values, strict=True) if key}
    if name in STATELESS_FUNCTIONS:
        if args and name not in ("c", "I") and isinstance(args[0], np.ndarray) and args[0].ndim:
            args[0] = Column(args[0])
        if name in FACTOR_FUNCTIONS and args and isinstance(args[0], Column):
            if name == "relevel" and str(node) not in function_state:
                _check_reference(*args, **kwargs)
            args[0] = _align_training_levels(node, args[0], function_state)
            if "labels" in kwargs and "levels" not in kwargs and len(args) == 1:
                kwargs["levels"] = function_state[str(node)]
        if name in ("as_numeric", "as_integer") and node.args and _makes_factor(node.args[0]):
            args[0] = _recode_to_training_levels(node, args[0], function_state)
        return STATELESS_FUNCTIONS[name](*args, **kwargs)
    if name not in STATEFUL_FUNCTIONS:
        known = [known.replace("_", ".") for known in (*STATELESS_FUNCTIONS, *STATEFUL_FUNCTIONS)]
        raise FormulaError(
            f"A formula has no function {node.value}(). {suggest_closest_match(node.value, known)} "
            "Otherwise compute the column first, with mutate() or a recipe."
        )
    return _apply_stateful_function(node, STATEFUL_FUNCTIONS[name], args, kwargs, function_state)


def _apply_stateful_function(
    node: SyntaxNode, learn: Any, args: list[Any], kwargs: dict[str, Any], function_state: dict[str, Any]
) -> Any:
    """Apply the function that `learn` returns for the training rows, which the first call receives."""
    arguments = inspect.signature(learn).bind(*args, **kwargs).arguments
    x = as_numbers(arguments.pop("x"))
    if str(node) not in function_state:
        for argument_name in ("df", "degree"):
            check_size(
                len(x), check_integer(argument_name, arguments.get(argument_name, 1), 1, MAX_BASIS_SIZE), "it"
            )
        if np.size(arguments.get("breaks", 0)) == 1 and (count := int(np.isinf(x).sum())):
            raise NonFiniteError(f"`{node.args[0]}` is infinite in {format_count(count, 'row')}.")
        check_size(len(x), np.size(arguments.get("knots", ())), "it", MAX_BASIS_SIZE)
        function_state[str(node)] = learn(x, **arguments)
    learned = function_state[str(node)]
    result = learned(x) if callable(learned) else learned
    return BasisMatrix(result) if getattr(result, "ndim", 0) == 2 else result
