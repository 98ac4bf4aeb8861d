"""`reframe`, and the evaluation of expressions that give any number of rows for each group."""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.dataframes.assignments import Across, format_error_prefix, iter_assignments, to_named_columns
from tidymod.dataframes.concatenation import concatenate_frames
from tidymod.dataframes.group_quantiles import compute_group_quantiles
from tidymod.dataframes.grouped_evaluation import (
    GroupedEvaluator,
    GroupView,
    NotVectorizableError,
    PerGroupValues,
)
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import VerbContext, build_frame_without_copy, frame_verb
from tidymod.dsl.aliases import Expression, Frame, Selection
from tidymod.dsl.evaluation import add_expression_context, compute_node, resolve_names
from tidymod.dsl.evaluation_operators import (
    as_series,
    concatenate_series,
    take_array,
    take_series,
    wrap_array,
)
from tidymod.dsl.expressions import Expr, LiteralValue, MethodCall
from tidymod.dsl.row_dependence import get_lookup_tables, is_vector
from tidymod.dsl.selector_nodes import Selector


class RaggedColumn(NamedTuple):
    """The values of all groups, with each group's offset into them and its number of values."""

    values: pd.Series
    starts: np.ndarray
    sizes: np.ndarray

    def get_group(self, group: int) -> pd.Series:
        return as_series(self.values.iloc[self.starts[group] : self.starts[group] + self.sizes[group]])

    def get_indices(self, sizes: np.ndarray) -> np.ndarray:
        """Return `sizes` indices into `values` for each group, repeating the index of a single value."""
        if (sizes == self.sizes).all():
            return concatenate_ranges(self.starts, sizes)
        offsets = concatenate_ranges(np.zeros_like(sizes), sizes) * np.repeat(self.sizes > 1, sizes)
        return np.repeat(self.starts, sizes) + offsets

    def recycle(self, sizes: np.ndarray) -> pd.Series:
        """Return `sizes` values for each group, repeating a single value."""
        if len(sizes) == 1 and sizes[0] == self.sizes[0] == len(self.values):
            return self.values
        return take_series(self.values, self.get_indices(sizes))


def _has_vector_operand(node: Expr) -> bool:
    """Whether `node` uses a literal vector other than as a lookup table, such as the list in `isin`."""
    children = node.get_children()
    operands = children[: len(children) - len(get_lookup_tables(node))]
    return is_vector(node) or any(map(_has_vector_operand, operands))


def _split_quantile_call(expr: Expr) -> tuple[Expr, np.ndarray | None]:
    """Return `x` and the probabilities of `x.quantile([...])`, or else `expr` and None."""
    match expr:
        case MethodCall(owner=owner, path=("quantile",), args=args, kwargs=kwargs) if kwargs.keys() <= {"q"}:
            match (*args, *kwargs.values()):
                case (LiteralValue(value=list() | tuple() | np.ndarray() as q),) if np.ndim(q) == 1:
                    if all(isinstance(p, int | float) and 0 <= p <= 1 for p in q):
                        return owner, np.array(q, dtype=float)
    return expr, None


def _require_floats(value: Any) -> np.ndarray:
    """Return a column of plain numbers as float64, unless that could round them."""
    if isinstance(value, pd.Series) and value.dtype in (np.float64, np.int64):
        floats = value.to_numpy(dtype=float)
        if value.dtype == np.float64 or np.abs(floats).max(initial=0) < 2**52:
            return floats
    raise NotVectorizableError


class RaggedEvaluator:
    """Evaluates expressions within groups. `results` shadow the columns of the same name."""

    def __init__(self, verb_context: VerbContext, verb_name: str) -> None:
        self.verb_context, self.groups, self.verb_name = verb_context, verb_context.groups, verb_name
        self.results: dict[str, RaggedColumn] = {}

    def evaluate(self, name: str | None, expr: Expr) -> dict[str, RaggedColumn]:
        """Return the columns that one assignment produces."""
        with add_expression_context(expr, format_error_prefix(self.verb_name, name)):
            expr = resolve_names(expr, {*self.verb_context, *self.results})
            if isinstance(expr, LiteralValue):
                values = expr.value if isinstance(expr.value, pd.DataFrame) else as_series(expr.value)
                sizes = np.full(self.groups.count, len(values))
                starts = np.zeros_like(sizes)
            else:
                values, sizes = self._evaluate_all_groups(expr)
                starts = np.cumsum(sizes) - sizes
            columns = to_named_columns(name, expr, values)
        return {label: RaggedColumn(as_series(column), starts, sizes) for label, column in columns.items()}

    def _evaluate_all_groups(self, expr: Expr) -> tuple[pd.Series | pd.DataFrame, np.ndarray]:
        with suppress(NotVectorizableError):
            return self._evaluate_vectorized(expr)
        results = list(self._evaluate_groups_separately(expr))
        if results and all(isinstance(result, pd.DataFrame) for result in results):
            return concatenate_frames(results, self.verb_name), np.array(list(map(len, results)))
        parts = list(map(as_series, results))
        values = parts[0] if len(parts) == 1 else concatenate_series(parts or [pd.Series(dtype=float)])
        return values, np.array(list(map(len, parts)), int)

    def _evaluate_vectorized(self, expr: Expr) -> tuple[pd.Series, np.ndarray]:
        used_results = {name: self.results[name] for name in expr.get_column_names() if name in self.results}
        has_ragged_input = any((result.sizes != 1).any() for result in used_results.values())
        operand, probabilities = _split_quantile_call(expr)
        if self.groups.count == 1 or has_ragged_input or _has_vector_operand(operand):
            raise NotVectorizableError
        ones = np.ones(self.groups.count, dtype=int)
        evaluator = GroupedEvaluator(self.verb_context, self.groups)
        evaluator.summaries |= {name: result.recycle(ones) for name, result in used_results.items()}
        value = evaluator.evaluate_node(operand)
        if probabilities is not None:
            quantiles = compute_group_quantiles(_require_floats(value), self.groups, probabilities)
            return wrap_array(quantiles.ravel()), ones * len(probabilities)
        if isinstance(value, PerGroupValues):
            return value.values, ones
        if not isinstance(value, pd.Series):
            raise NotVectorizableError
        return take_series(value, self.groups.order), self.groups.sizes

    def _evaluate_groups_separately(self, expr: Expr) -> Iterator[Any]:
        if self.groups.count == 1:
            results = {name: result.get_group(0) for name, result in self.results.items()}
            yield compute_node(expr, ChainMap(results, cast(Any, self.verb_context)), len(self.groups.codes))
            return
        columns = dict(self.verb_context)
        for group, rows in enumerate(self.groups.get_rows_by_group()):
            results = {name: result.get_group(group) for name, result in self.results.items()}
            scope = ChainMap(results, cast(Any, GroupView(columns, rows, {}, group)))
            yield compute_node(expr, scope, len(rows))


def _get_common_sizes(results: Mapping[str, RaggedColumn], group_count: int) -> np.ndarray:
    sizes = np.ones(group_count, dtype=int)
    for name, result in results.items():
        sizes = np.where(sizes == 1, result.sizes, sizes)
        if len(invalid_groups := np.flatnonzero((result.sizes != sizes) & (result.sizes != 1))):
            group = invalid_groups[0]
            raise DataError(
                f"reframe(), column {name!r}: expected {sizes[group]:,} values or a single one, but found "
                f"{result.sizes[group]:,} in the group at index {group}."
            )
    return sizes


@resolve_options()
@frame_verb
def reframe(
    data: Frame,
    /,
    *args: Expression | Selector | Across | Mapping[str, Expression],
    _by: Selection | None = None,
    **columns: Expression,
) -> pd.DataFrame:
    """Reduce or expand each group to any number of rows.

    It is `summarize` for results with several values, such as quantiles. Within a group, the results must
    have equal lengths or length one, and each may use those before it.

    Parameters
    ----------
    {dataframes.data}
    *args : across, dict or expression
        Unnamed results: `across(...)`, a dict of results by name, or an expression that gives a frame.
    {dataframes.underscore_by}
    **columns : expression
        The results by name. A function receives each group's rows as a frame.

    Returns
    -------
    DataFrame
        An ungrouped frame of the grouping columns and the results, indexed from 0.

    See Also
    --------
    summarize

    Examples
    --------
    >>> load_data("mtcars") >> reframe(p=[0.25, 0.75], hp=_.hp.quantile([0.25, 0.75]), _by=_.am)
        am     p     hp
    0  1.0  0.25   66.0
    1  1.0  0.75  113.0
    2  0.0  0.25  116.5
    3  0.0  0.75  192.5

    """
    verb_context = VerbContext(data, _by)
    evaluator, groups = RaggedEvaluator(verb_context, "reframe"), verb_context.groups
    for batch in iter_assignments(verb_context, args, columns):
        results: dict[str, RaggedColumn] = {}
        for name, expr in batch:
            if name in verb_context.group_keys:
                raise ArgumentError(f"reframe() cannot replace {name!r}, a grouping column. Use a new name.")
            if not (isinstance(expr, LiteralValue) and expr.value is None):
                results |= evaluator.evaluate(name, expr)
        evaluator.results |= {name: results[name] for name in results if name not in verb_context.group_keys}
    sizes = _get_common_sizes(evaluator.results, groups.count)
    keys = verb_context.take_arrays(verb_context.group_keys, np.repeat(groups.first_rows, sizes))
    values = {
        name: take_array(result.values, result.get_indices(sizes))
        for name, result in evaluator.results.items()
    }
    return verb_context.build_result(build_frame_without_copy(keys | values, sizes.sum()), [])
