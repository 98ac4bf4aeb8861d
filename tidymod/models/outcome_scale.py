"""The transformations that a pipeline applies to the outcome, and their inverse."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile

import numpy as np

from tidymod.data.column import Column
from tidymod.formulas.design import Design
from tidymod.formulas.design_encoder import DesignEncoder
from tidymod.formulas.response import ResponseNode
from tidymod.plan.execution_state import ExecutionState
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage
from tidymod.targets.requests import Predictions


def get_preprocessing(stages: Sequence[FittedStage]) -> FittedPipeline:
    """Return the stages before the design encoder."""
    return FittedPipeline(takewhile(lambda stage: not isinstance(stage.node, DesignEncoder), stages))


def read_partition_outcome(state: ExecutionState, partition_name: str, name: str) -> Column:
    """Return the outcome `name` on the model's scale, for each row of a partition's design."""
    partition = state.partitions[partition_name]
    pipeline = get_preprocessing(state.stages)
    design, initial_table = partition.table, partition.initial_table
    assert isinstance(design, Design)
    if not any(
        stage.node.skip
        for outcome_name in get_outcome_names(pipeline, name)
        for stage in pipeline.get_stages_modifying(outcome_name)
    ):
        return design.outcomes[design.layout.outcomes.index(name)]
    # The model was trained on the output of a skipped step, so apply that step to this partition too.
    pipeline = FittedPipeline(pipeline.stages[state.presplit.stage_count :])
    pipeline = pipeline.prune_to_outputs([name], include_skipped=True)
    order = np.argsort(initial_table.row_indices)
    indices = order[initial_table.row_indices.searchsorted(design.row_indices, sorter=order)]
    return pipeline.transform_table(initial_table.select(pipeline.inputs or ()).take(indices))[name]


def get_outcome_names(pipeline: FittedPipeline, name: str) -> list[str]:
    """Return `name`, followed by its source column if a formula computes the outcome."""
    for stage in pipeline.stages:
        if isinstance(stage.node, ResponseNode) and str(stage.node.variable) == name:
            return [name, *stage.node.variable.get_column_names()[:1]]
    return [name]


def get_outcome_transforms(pipeline: FittedPipeline, name: str) -> tuple[str, ...]:
    """Return the labels of the steps that transform the outcome `name`, in order."""
    return tuple(
        stage.node.format_label()
        for column_name in get_outcome_names(pipeline, name)[::-1]
        for stage in pipeline.get_stages_modifying(column_name)
    )


def invert_outcome_transforms(pipeline: FittedPipeline, name: str, values: np.ndarray) -> np.ndarray:
    column = Column(values)
    for column_name in get_outcome_names(pipeline, name):
        column = pipeline.invert_column(column_name, column)
    return column.numbers


def to_original_scale(pipeline: FittedPipeline, name: str, predictions: Predictions) -> Predictions:
    """Invert any transformations of the outcome `name` in `predictions`."""
    if not get_outcome_transforms(pipeline, name):
        return predictions
    inverse = partial(invert_outcome_transforms, pipeline, name)
    return {
        request: request.prediction_type.invert_scale(values, inverse)
        for request, values in predictions.items()
    }
