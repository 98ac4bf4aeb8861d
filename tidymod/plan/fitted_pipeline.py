"""A sequence of fitted stages. Applying it resolves no selectors and parses no formulas."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from itertools import compress
from operator import is_not
from typing import Any, NamedTuple, NoReturn

import numpy as np
import pandas as pd

from tidymod.core.errors import ColumnError, DataError, TidymodError, UsageError, format_count, format_list
from tidymod.data.column import FREE_TEXT, Column
from tidymod.data.pandas_interop import get_column_indices
from tidymod.data.table import Table
from tidymod.plan.history import History, extend_history, starts_with_first_rows, transform_with_history
from tidymod.plan.nodes import Node, SourceNode, Transformer


class FittedStage(NamedTuple):
    """A node with its fitted state."""

    node: Any  # a `Transformer`, unless it is a pipeline's estimator or postprocessor
    state: Any
    written_columns: frozenset[str] = frozenset()  # the columns that it added or modified in training
    removed_columns: frozenset[str] = frozenset()
    history: History | None = None  # of a lookback node that applies to new data

    @property
    def uses_history(self) -> bool:
        return bool(self.written_columns and self.node.row_dependence.lookback and not self.node.skip)

    @classmethod
    def from_tables(
        cls, node: Transformer, state: Any, input_table: Table, output_table: Table
    ) -> FittedStage:
        """Build a stage by comparing the node's input and output tables in training."""
        input_columns, output_columns = input_table.columns, output_table.columns
        if node.changes_rows:
            written = frozenset(output_columns.keys() - input_columns.keys())
        else:
            is_written = map(
                is_not, map(input_columns.get, output_columns), output_columns.values(), strict=True
            )
            written = frozenset(compress(output_columns, is_written))
        return cls(node, state, written, frozenset(input_columns.keys() - output_columns.keys()))


class FittedPipeline:
    """Fitted stages in execution order: the source, transformers, then any estimator and postprocessor.

    `prune_to_outputs` selects the transformers to apply to new data.
    """

    def __init__(self, stages: Iterable[FittedStage], inputs: Sequence[str] | None = None) -> None:
        self.stages = tuple(stages)
        self.inputs = inputs  # the required input columns, set by `prune_to_outputs`

    def find_stage(self, node_type: type[Node]) -> FittedStage | None:
        """Return the last stage whose node is a `node_type`, or None."""
        return next((stage for stage in reversed(self.stages) if isinstance(stage.node, node_type)), None)

    def prune_to_outputs(self, outputs: Iterable[str], include_skipped: bool = False) -> FittedPipeline:
        """Return a pipeline with only the stages and input columns that `outputs` depend on in new data.

        `include_skipped` keeps stages with `skip=True`, to transform an outcome to the scale of the model.
        """
        required_columns: Set[str] = set(outputs)
        required_stages = []
        for stage in reversed(self.stages):
            node = stage.node
            if not isinstance(node, Transformer):
                continue
            is_required = not (
                required_columns.isdisjoint(stage.written_columns)
                and required_columns.isdisjoint(stage.removed_columns)
            )
            if include_skipped:
                is_required = is_required and not node.changes_rows
            else:
                is_required = not node.skip and (is_required or node.changes_rows or node.is_validation_only)
            if is_required:
                required_stages.append(stage)
                required_columns = node.get_required_columns(stage.state, required_columns)
        return FittedPipeline(_mark_free_text(required_stages[::-1]), sorted(required_columns))

    def transform_table(self, table: Table, follows_training: bool = False) -> Table:
        """Apply the stages. With `follows_training`, lookback stages continue from the training rows."""
        input_rows = table.row_indices
        with np.errstate(all="ignore"):
            for stage_index, stage in enumerate(self.stages):
                try:
                    if follows_training and stage.uses_history:
                        history = _get_history(stage, table, input_rows)
                        table = transform_with_history(stage.node, stage.state, table, history)
                    else:
                        table = stage.node.transform_table(stage.state, table)
                except Exception as error:
                    raise_with_node_context(error, stage.node, self.stages[:stage_index])
        return table

    def transform_frame(self, frame: pd.DataFrame, follows_training: bool = False) -> Table:
        """Apply a pipeline from `prune_to_outputs` to `frame`."""
        return self.transform_table(Table.from_new_data(frame, self.inputs or ()), follows_training)

    def get_required_inputs(self, frame: pd.DataFrame, outputs: Iterable[str]) -> list[str]:
        """Return the `inputs` to read from a frame that follows the training rows.

        An absent column is not required if the histories hold every value of it that `outputs` depend on.
        """
        absent = set(self.inputs or ()).difference(get_column_indices(frame))
        if absent:
            for lag, names in sorted(trace_lags(self.stages, outputs).items()):
                if 0 < lag < len(frame) and absent & names:
                    raise DataError(
                        f"`new_data` has {len(frame):,} rows and lacks "
                        f"{format_list(sorted(absent & names))}, whose shortest lag is {lag}. Add the known "
                        f"values, or predict at most {format_count(lag, 'row')}."
                    )
                if lag <= 0:
                    absent -= names
            absent.difference_update(self.prune_to_outputs(()).inputs or ())
        return [name for name in self.inputs or () if name not in absent]

    def transform_following_frame(self, frame: pd.DataFrame, outputs: Iterable[str]) -> Table:
        """Apply a pipeline from `prune_to_outputs(outputs)` to rows that follow the training rows."""
        return self.transform_table(
            Table.from_new_data(frame, self.get_required_inputs(frame, outputs)), follows_training=True
        )

    def advance_history(self, frame: pd.DataFrame, follows: bool) -> FittedPipeline:
        """Return a full pipeline whose histories end with `frame`, if that `follows` the training rows."""
        stages = list(self.stages)
        last_index = max((i for i, stage in enumerate(stages) if stage.history is not None), default=-1)
        if last_index < 0:
            return self
        table = Table.from_frame(
            frame, [name for name, column in stages[0].state.items() if column.values is not None]
        )
        table = table.set({name: column for name, column in stages[0].state.items() if name not in table})
        input_rows = table.row_indices
        with np.errstate(all="ignore"):
            for index, stage in enumerate(stages[: last_index + 1]):
                if stage.history is not None:
                    table, history = continue_stage(stage, table, input_rows, follows)
                    stages[index] = stage._replace(history=history)
                elif not stage.node.skip:
                    table = stage.node.transform_table(stage.state, table)
        return FittedPipeline(stages)

    def _trace_column(self, name: str) -> tuple[list[tuple[FittedStage, str]], str]:
        """Return the (stage, name) pairs that modify column `name`, last first, and its original name."""
        changes = []
        for stage in self.stages[:0:-1]:
            if name in stage.written_columns:
                previous_name = stage.node.get_previous_name(stage.state, name)
                if previous_name is None:
                    changes.append((stage, name))
                else:
                    name = previous_name
        return changes, name

    def get_stages_modifying(self, name: str) -> list[FittedStage]:
        """Return the stages that modify column `name`, under this name or a previous one."""
        return [stage for stage, _ in reversed(self._trace_column(name)[0])]

    def get_original_name(self, name: str) -> str:
        """Return the name of column `name` before any stage renamed it."""
        return self._trace_column(name)[1]

    def invert_column(self, name: str, column: Column) -> Column:
        """Apply the inverse of every transformation of column `name`."""
        for stage, name_at_stage in self._trace_column(name)[0]:
            with np.errstate(all="ignore"):
                inverted = stage.node.invert_column(stage.state, name_at_stage, column)
            if inverted is None:
                raise DataError(
                    f'scale="original" cannot undo what {stage.node.describe_location()} does to '
                    f"{name_at_stage!r}. Use a step that has an inverse, such as step_log(), or transform "
                    "the predictions yourself."
                )
            column = inverted
        return column


def find_free_text_columns(stages: Sequence[FittedStage]) -> set[str]:
    """Return the input columns that are tokenized before any stage needs their training levels."""
    if not any(stage.node.consumes_text for stage in stages) or not isinstance(stages[0].node, SourceNode):
        return set()
    source, *steps = stages
    text_columns, level_columns, read_columns = set[str](), set[str](), set[str]()
    for stage in steps:
        changed_columns = stage.written_columns | stage.removed_columns
        if stage.node.consumes_text:
            for name in (changed_columns & source.state.keys()) - level_columns:
                column = source.state[name]
                # An expression can read the declared levels of a categorical, and numbers can match labels.
                if column.has_inferred_levels or (name not in read_columns and column.labels is None):
                    text_columns.add(name)
        else:
            input_columns = stage.node.get_required_columns(stage.state, changed_columns)
            read_columns |= input_columns
            if stage.node.uses_levels:
                level_columns |= input_columns
    return text_columns


def _mark_free_text(stages: list[FittedStage]) -> list[FittedStage]:
    """Return `stages` with a source that does not match new documents against all the training documents."""
    if not (text_columns := find_free_text_columns(stages)):
        return stages
    source, *steps = stages
    changes = {name: source.state[name].replace(levels=(), text_type=FREE_TEXT) for name in text_columns}
    return [source._replace(state={**source.state, **changes}), *steps]


def continue_stage(
    stage: FittedStage, table: Table, input_rows: np.ndarray, follows: bool
) -> tuple[Table, History]:
    """Return a lookback stage's output and next history. Only adjacent rows are joined to its history."""
    node, history, lookback = stage.node, stage.history, stage.node.row_dependence.lookback
    assert history is not None
    if not (follows and starts_with_first_rows(table, input_rows, lookback)):
        return node.transform_table(stage.state, table), history._replace(complete=False)
    output = transform_with_history(node, stage.state, table, history)
    return output, extend_history(history, table, input_rows, lookback)


def format_error(error: Exception) -> str:
    """Return an error's message, after its type unless tidymod raised it."""
    return str(error) if isinstance(error, TidymodError) else f"{type(error).__name__}: {error}"


def raise_with_node_context(
    error: Exception, node: Node, previous_stages: Sequence[FittedStage], note: str = ""
) -> NoReturn:
    """Re-raise `error` with the location of `node` and, for a missing column, the step that removed it."""
    message = format_error(error)
    if isinstance(error, ColumnError):
        for stage in previous_stages:
            if error.column in stage.removed_columns:
                message = (
                    f"Column {error.column!r} is not in the data any more: {stage.node.describe_location()} "
                    "removed it. Reorder the steps, or select the columns that replaced it, as with "
                    "starts_with()."
                )
    message = f"In {node.describe_location()}: {message}{note}"
    if not isinstance(error, TidymodError):
        raise DataError(message) from error
    error.args = (message,)
    raise error


def trace_lags(stages: Sequence[FittedStage], outputs: Iterable[str]) -> dict[int, Set[str]]:
    """Return the input columns from which `stages` compute `outputs`, grouped by lag.

    The lag is the distance to the latest row that is read: 0 for the same row, and negative for a later one.
    """
    by_lag: dict[int, Set[str]] = {0: set(outputs)}
    for stage in reversed(stages):
        node, state = stage.node, stage.state
        if node.changes_rows:
            continue
        lagged, lookahead = node.get_lagged_columns(state), node.row_dependence.lookahead
        inputs_by_lag: dict[int, set[str]] = defaultdict(set)
        for lag, names in by_lag.items():
            written = names & stage.written_columns
            inputs_by_lag[lag] |= names - written
            for source, shift in (lagged[name] for name in written & lagged.keys()):
                inputs_by_lag[lag + shift].add(source)
            if computed := written - lagged.keys():
                inputs_by_lag[lag - lookahead] |= node.get_required_columns(state, computed)
        by_lag = {lag: names for lag, names in inputs_by_lag.items() if names}
    return by_lag


def _get_history(stage: FittedStage, table: Table, input_rows: np.ndarray) -> History:
    """Return a lookback stage's history, or raise if `table` cannot be joined to it."""
    if stage.history is None:
        raise UsageError(
            "follows_training=True needs the last training rows, which a file saved by an earlier release "
            "does not hold. Fit the model again, or put those rows at the start of `new_data`."
        )
    if not stage.history.complete:
        reason = "the last training rows were dropped or reordered"
    elif not starts_with_first_rows(table, input_rows, stage.node.row_dependence.lookback):
        reason = "the first rows of `new_data` were dropped or reordered"
    else:
        return stage.history
    raise DataError(
        f"follows_training=True cannot join `new_data` to the training rows, because {reason} before this "
        "step. Move the step before any that filters, samples or sorts rows, and sort the data beforehand."
    )
