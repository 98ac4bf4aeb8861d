"""The data that the executor passes from each node to the next: fitted stages and named partitions."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tidymod.data.table import Table
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage
from tidymod.plan.nodes import PipelineSpec
from tidymod.targets.requests import Predictions

# The partition names, in the order in which their rows may follow each other in time.
TRAINING = "training"  # transformers and the estimator are fitted to these rows
CALIBRATION = "calibration"  # the postprocessor is fitted to the predictions for these rows
ASSESSMENT = "assessment"  # nothing is fitted to these rows; the scorer reads their predictions


class PartitionRows(NamedTuple):
    """The rows of the data that form one partition."""

    indices: np.ndarray
    follows_previous: bool = False  # they directly follow the previous partition, so lookback nodes read it


# By partition name, in the order above.
type SplitRows = Mapping[str, PartitionRows]


class Partition(NamedTuple):
    """One partition's data at a position in a pipeline."""

    rows: PartitionRows  # before any node dropped or reordered rows
    initial_table: Table  # the input of the first node after the split
    table: Table  # the output of the latest transformer

    @classmethod
    def from_table(cls, table: Table, follows_previous: bool = False) -> Partition:
        return cls(PartitionRows(table.row_indices, follows_previous), table, table)


class Presplit(NamedTuple):
    """What remains of the stages that ran before the partitions were created."""

    stage_count: int = 0
    table: Table | None = None  # their output for all rows; no node after the split may be fitted to it
    non_finite_origin: str = ""  # a message that names the stage that produced Inf, if any


class Note(NamedTuple):
    """A warning or error that was captured during resampling."""

    location: str
    type: str  # "warning" or "error"
    note: str


class ExecutionState(NamedTuple):
    """The result of the nodes on the path from the root of a plan to one vertex."""

    stages: tuple[FittedStage, ...]
    partitions: Mapping[str, Partition]  # by name; outside resampling there is only TRAINING
    presplit: Presplit = Presplit()
    notes: tuple[Note, ...] = ()
    preprocessed: Table | None = None  # the training input of the last transformer before the estimator
    predictions: Mapping[str, Predictions] = {}  # by partition name, after the estimator

    @classmethod
    def from_table(cls, table: Table) -> ExecutionState:
        """Return the state before any node, in which all rows of `table` are training rows."""
        return cls((), {TRAINING: Partition.from_table(table)})

    @property
    def training(self) -> Table:
        return self.partitions[TRAINING].table

    @property
    def initial_training(self) -> Table:
        return self.partitions[TRAINING].initial_table

    def split_rows(self, split: SplitRows) -> ExecutionState:
        """Return the state in which the rows of the training table are divided into partitions."""
        partitions = {
            name: Partition.from_table(self.training.take_and_drop_unused_levels(indices), follows_previous)
            for name, (indices, follows_previous) in split.items()
        }
        return self._replace(partitions=partitions)


class PipelineOutput(NamedTuple):
    """One pipeline and the state after its last node."""

    pipeline: PipelineSpec
    execution_state: ExecutionState

    @property
    def model(self) -> Any:
        """The estimator's fitted state."""
        return self.execution_state.stages[len(self.pipeline.steps) + 1].state

    def build_fitted_pipeline(self) -> FittedPipeline:
        """Return the fitted stages with this pipeline's own nodes.

        A shared vertex holds an equal node, which may have another id and source location.
        """
        stages_and_nodes = zip(self.execution_state.stages, self.pipeline.nodes, strict=True)
        return FittedPipeline(stage._replace(node=node) for stage, node in stages_and_nodes)
