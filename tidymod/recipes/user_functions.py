"""Training for the opaque parts of an expression: user functions and unclassified methods."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import TidymodError
from tidymod.dsl.batch_dependence import (
    BatchFunction,
    are_results_equal,
    depends_on_batch,
    is_random,
    isolate_side_effects,
    make_synthetic_batches,
    sample_rows,
    try_function,
)
from tidymod.dsl.evaluation import (
    SeriesByName,
    add_expression_context,
    compute_node,
    evaluate_expression,
    is_row_count_call,
    resolve_names,
)
from tidymod.dsl.expressions import ColumnReference, Expr, FunctionCall, LiteralValue, WholeFrame
from tidymod.dsl.row_dependence import find_dependences, freeze_summaries, get_node_dependence
from tidymod.dsl.siuba_adapter import _, is_symbolic, to_expression

_REDUCTION_ROW_COUNT = 32


def reads_whole_frame(expr: Expr) -> bool:
    if isinstance(expr, WholeFrame):
        return True
    return not is_row_count_call(expr) and any(map(reads_whole_frame, expr.get_children()))


def get_input_names(expr: Expr) -> tuple[str, ...]:
    """Return the columns that an expression reads, by name or through a restricted frame."""
    frame_names = (
        name for node in expr.iter_nodes() if isinstance(node, WholeFrame) for name in node.names or ()
    )
    return tuple(dict.fromkeys([*expr.get_column_names(), *frame_names]))


def _is_unknown_function(node: Expr) -> bool:
    declares_dependence = isinstance(node, FunctionCall) and hasattr(node.function, "dependence")
    return not (declares_dependence or isinstance(node, WholeFrame)) and get_node_dependence(node) == "opaque"


def has_unknown_function(expr: Expr) -> bool:
    return any(map(_is_unknown_function, expr.iter_nodes()))


def _build_frame(columns: SeriesByName, names: Sequence[str], row_count: int) -> pd.DataFrame:
    return pd.DataFrame({name: columns[name] for name in names}, index=pd.RangeIndex(row_count), copy=False)


def _to_function(expr: Expr) -> BatchFunction:
    return lambda frame: evaluate_expression(expr, frame, len(frame))


def _replace_frames(node: Expr, replacement: Expr) -> Expr:
    if isinstance(node, WholeFrame):
        return replacement
    return (
        node
        if is_row_count_call(node)
        else node.map_children(lambda child: _replace_frames(child, replacement))
    )


def freeze_reductions(expr: Expr, columns: SeriesByName, row_count: int) -> Expr:
    """Replace each unknown function that returns a scalar, such as `np.linalg.norm(_.x)`, by its value."""
    sample_size = min(row_count, _REDUCTION_ROW_COUNT)

    def returns_scalar(node: Expr) -> bool:
        with isolate_side_effects(), suppress(Exception):
            names = columns if reads_whole_frame(node) else node.get_column_names()
            sample = {name: columns[name].iloc[:sample_size] for name in names}
            return _is_scalar(compute_node(node, sample, sample_size))
        return False

    def freeze_node(node: Expr) -> Expr:
        if _is_unknown_function(node) and returns_scalar(node):
            with add_expression_context(expr):
                value = compute_node(node, columns, row_count)
            if _is_scalar(value):
                return LiteralValue(value[()] if isinstance(value, np.ndarray) else value)
        return node.map_children(freeze_node)

    return freeze_node(expr) if row_count > 1 and has_unknown_function(expr) else expr


def _is_scalar(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return value is not None and pd.api.types.is_scalar(value)


class _RecordingFrame:
    """A frame proxy that allows column access only by name, and records the accessed names."""

    def __init__(self, columns: SeriesByName, row_count: int) -> None:
        self._columns = columns
        self._row_count = row_count
        self._accessed_names: set[str] = set()
        self._is_complete = True

    def __len__(self) -> int:
        return self._row_count

    def __getitem__(self, key: Any) -> Any:
        names = key if isinstance(key, list) else [key]
        if not all(isinstance(name, str) and name in self._columns for name in names):
            self._is_complete = False
            raise TypeError("Only column names are recorded.")
        self._accessed_names.update(names)
        return (
            _build_frame(self._columns, key, self._row_count) if isinstance(key, list) else self._columns[key]
        )

    def __getattr__(self, name: str) -> Any:
        if name == "index":
            return pd.RangeIndex(self._row_count)
        if hasattr(pd.DataFrame, name) or name not in self._columns:
            self._is_complete = False
            raise AttributeError(name)
        return self[name]


def _record_column_names(expr: Expr, columns: SeriesByName, row_count: int) -> tuple[str, ...] | None:
    """Return the columns that `expr` takes from the frame by name, or None if it uses the frame otherwise."""
    frame = _RecordingFrame(columns, row_count)
    with isolate_side_effects(), suppress(Exception):
        result = compute_node(_replace_frames(expr, LiteralValue(frame)), columns, row_count)
        if frame._is_complete and isinstance(result, pd.Series | np.ndarray | list | pd.Categorical):
            return tuple(name for name in columns if name in frame._accessed_names)
    return None


def restrict_frame(
    expr: Expr, columns: SeriesByName, row_count: int, candidates: Sequence[tuple[str, ...]]
) -> Expr:
    """Restrict the frame in `expr` to the columns that it reads.

    These are the columns that it takes by name, or else the first of `candidates` that gives the same result
    as the last, which holds every column.
    """
    names = _record_column_names(expr, columns, row_count)
    if names is not None:
        return _replace_frames(expr, WholeFrame(names))
    *restricted, unrestricted = (_replace_frames(expr, WholeFrame(names)) for names in candidates)
    if not restricted:
        return unrestricted
    frame = _build_frame(columns, list(columns), row_count)
    with isolate_side_effects():
        expected = try_function(_to_function(unrestricted), frame)
        for candidate in restricted:
            actual = try_function(_to_function(candidate), frame)
            if actual is not None and (
                expected is None
                or are_results_equal(expected, actual)
                or is_random(_to_function(candidate), sample_rows(frame)[0])
            ):
                return candidate
    return unrestricted


def _trace_functions(node: Expr) -> Expr:
    """Trace each function of one column or of the frame by calling it with `_`."""
    if (
        isinstance(node, FunctionCall)
        and _is_unknown_function(node)
        and len(node.args) == 1
        and not node.kwargs
    ):
        argument = node.args[0]
        if isinstance(argument, ColumnReference | WholeFrame):
            traced = node.function(_[argument.name] if isinstance(argument, ColumnReference) else _)
            return to_expression(traced) if is_symbolic(traced) else node
    return node.map_children(_trace_functions)


def _learn_traced(expr: Expr, frame: pd.DataFrame) -> Expr | None:
    """Return `expr` with the summaries inside its functions learned, if that preserves its results."""
    columns = {str(name): column for name, column in frame.items()}
    with isolate_side_effects():
        try:
            traced = resolve_names(_trace_functions(expr), columns)
        except Exception:
            return None
        if traced == expr or any(isinstance(node, WholeFrame) for node in traced.iter_nodes()):
            return None
        try:
            learned = freeze_reductions(freeze_summaries(traced, columns, len(frame)), columns, len(frame))
        except TidymodError:
            return None
        if "batch" in find_dependences(learned):
            return None
        # Expressions treat missing values as R does, so they may differ from the same code in pandas.
        comparisons = [
            (frame, learned),
            *((batch, traced) for batch, _index in make_synthetic_batches(frame)),
        ]
        for batch, candidate in comparisons:
            expected, actual = (try_function(_to_function(version), batch) for version in (expr, candidate))
            if expected is not None and (actual is None or not are_results_equal(expected, actual)):
                return None
    return None if depends_on_batch(_to_function(learned), frame) else learned


def learn_row_function(expr: Expr, columns: SeriesByName, values: pd.Series) -> Expr | None:
    """Return an equivalent of `expr` that treats each row independently, or None if there is none.

    `values` is the result of `expr` on `columns`.
    """
    if not has_unknown_function(expr):
        return expr
    frame = _build_frame(columns, get_input_names(expr), len(values))
    return _learn_traced(expr, frame) if depends_on_batch(_to_function(expr), frame, values) else expr
