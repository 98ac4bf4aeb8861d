"""Finds the step that first produced Inf or NaN, for the error of a later node that cannot use it."""

from collections.abc import Iterable, Sequence

import numpy as np

from tidymod.core.errors import format_count, redirect_warnings
from tidymod.data.table import Table
from tidymod.plan.execution_state import ExecutionState
from tidymod.plan.fitted_pipeline import FittedStage
from tidymod.plan.nodes import Transformer
from tidymod.rng.stream import using_seed


def find_non_finite_origin(state: ExecutionState) -> str:
    """Return a message that names the step that first produced Inf or NaN, or an empty string."""
    return state.presplit.non_finite_origin or _replay_stages(
        state.stages[state.presplit.stage_count :], state.initial_training
    )


def diagnose_hoisted_stage(stage: FittedStage, input_table: Table, output_table: Table) -> str:
    """Diagnose Inf in a hoisted stage's output now, because its input is freed before an error can occur."""
    if any(output_table[name].has_infinite() for name in stage.written_columns):
        return _replay_stages([stage], input_table)
    return ""


def _replay_stages(stages: Sequence[FittedStage], table: Table) -> str:
    transformer_stages = [stage for stage in stages if isinstance(stage.node, Transformer)]
    with redirect_warnings(lambda message: None), using_seed(0):
        return _describe_first_non_finite(transformer_stages, table)


def _describe_first_non_finite(stages: Sequence[FittedStage], table: Table) -> str:
    """Reapply `stages` to `table`, and return a message that names the first to produce Inf or NaN, or ""."""

    def find_invalid_rows(source: Table, names: Iterable[str]) -> np.ndarray:
        is_invalid = np.zeros(len(source), dtype=bool)
        for column in (source[name] for name in names if name in source):
            if column.values is not None:
                is_invalid |= ~np.isfinite(column.values) if column.is_numeric else column.missing
        return is_invalid

    message = ""
    for stage in stages:
        output_table = stage.node.transform_training(stage.state, table)
        for name in () if stage.node.changes_rows else sorted(stage.written_columns):
            if (
                output_table[name].is_numeric
                and not (output_table[name].is_unread or output_table[name].is_finite())
                and (is_invalid := find_invalid_rows(output_table, [name])).any()
            ):
                is_newly_invalid = is_invalid & ~find_invalid_rows(
                    table, stage.node.get_required_columns(stage.state, {name})
                )
                has_infinite = np.isinf(output_table[name].numbers[is_newly_invalid]).any()
                if is_newly_invalid.any() and (has_infinite or not message):
                    message = (
                        f" {stage.node.describe_location()} first made {'Inf' if has_infinite else 'NaN'}, "
                        f"in column {name!r} ({format_count(int(is_newly_invalid.sum()), 'row')}). Correct "
                        "that step, as with an `offset` for a log."
                    )
                    if has_infinite:
                        return message
        table = output_table
    return message
