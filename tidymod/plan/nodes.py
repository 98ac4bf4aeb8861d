"""The node types of a pipeline. Nodes are immutable and compare by value; `fit_table` returns their state."""

from collections.abc import Hashable, Mapping, Sequence, Set
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.frozen import Frozen
from tidymod.data.column import Column, cast_to_training_type
from tidymod.data.table import Table
from tidymod.targets.requests import PredictionRequest, Predictions


class NonFiniteError(DataError):
    """A node's input contains Inf or NaN. The executor appends the step that first produced it."""


class RowDependence(NamedTuple):
    """Which rows of a batch, besides its own, an output row depends on."""

    kind: Literal["row_wise", "lookback", "whole_batch"]
    lookback: int = 0  # the maximum number of earlier rows
    lookahead: int = 0  # the number of later rows in a centred window


ROW_WISE = RowDependence("row_wise")
WHOLE_BATCH = RowDependence("whole_batch")


class Node(Frozen):
    """A pipeline operation that is fitted to training rows."""

    @property
    def uses_rng(self) -> bool:
        """Whether fitting draws from the random number stream."""
        return False

    def format_label(self) -> str:
        """Return the node's name in a printed plan."""
        return type(self).__name__

    def describe_location(self) -> str:
        """Return the phrase that identifies the node in an error message."""
        return self.format_label()

    def fit_table(self, table: Table) -> Any:
        """Return the state learned from the training rows in `table`."""
        raise NotImplementedError

    def get_shared_fit_key(self) -> Hashable | None:
        """Return a key that is equal for nodes that can share one fit, or None to fit this node separately.

        For example, models that differ only in `penalty` are submodels of one regularization path.
        """
        return None

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        """Return the node from whose fit each of `members`, which have equal shared fit keys, is derived."""
        raise NotImplementedError


class Transformer(Node):
    """A node that maps an input table to an output table."""

    skip: bool = False  # applied to the training rows only
    changes_rows: ClassVar[bool] = False  # drops, adds or reorders rows
    is_validation_only: ClassVar[bool] = False  # runs even if no output depends on it, as check_*() does
    uses_levels: ClassVar[bool] = True  # False if the result does not depend on the level set of its inputs
    consumes_text: ClassVar[bool] = False  # reads the columns that it replaces or removes as free text

    @property
    def is_stateless(self) -> bool:
        """Whether an output row depends only on its input row and on column names, types and roles."""
        return False

    def should_hoist(self, table: Table) -> bool:
        """Whether to run before the split, although `is_stateless` is False, given all rows in `table`.

        It may be True only if the node learns nothing from the rows of a table with these columns.
        """
        return False

    @property
    def row_dependence(self) -> RowDependence:
        """The rows that `transform_table` reads. A lookback node receives a `History` of preceding rows."""
        return WHOLE_BATCH if self.changes_rows else ROW_WISE

    def get_group_columns(self, state: Any) -> tuple[str, ...]:
        """Return the columns that define the groups within which a lookback node reads earlier rows."""
        return ()

    def get_lagged_columns(self, state: Any) -> Mapping[str, tuple[str, int]]:
        """Map each output column that is a shifted input column to that input's name and the lag."""
        return {}

    def transform_table(self, state: Any, table: Table) -> Table:
        raise NotImplementedError

    def transform_training(self, state: Any, table: Table) -> Table:
        """Transform the training rows. Override this if they are treated differently from new data."""
        return self.transform_table(state, table)

    def derive_submodel_state(self, shared_state: Any) -> Any:
        """Return this node's state, given the state of the node from `merge_for_shared_fit`."""
        raise NotImplementedError

    def may_read(self, name: str, column: Column) -> bool:
        """Return False only if the node never reads this column's values. `column.values` is None."""
        return True

    def always_drops_column(self, name: str, column: Column) -> bool:
        """Return True only if the node drops this column for any data. `column.values` is None."""
        return False

    def get_required_columns(self, state: Any, outputs: Set[str]) -> Set[str]:
        """Return the input columns that are required to compute the columns in `outputs`."""
        raise NotImplementedError

    def get_previous_name(self, state: Any, name: str) -> str | None:
        """Return the input name of column `name` if this node only renamed it, and otherwise None."""
        return None

    def invert_column(self, state: Any, name: str, column: Column) -> Column | None:
        """Apply the inverse transformation to `column`. Return None if there is no inverse."""
        return None


class SourceNode(Transformer):
    """The first node of a pipeline. It assigns column roles and casts new data to the training types."""

    roles: Mapping[str, tuple[str, ...]] = {}
    strings_as_factors: bool = True
    required_roles: tuple[str, ...] = ()  # new data need these columns even if no result depends on them

    @property
    def is_stateless(self) -> bool:
        return True

    def format_label(self) -> str:
        return "data"

    def describe_location(self) -> str:
        return "the data"

    def assign_roles(self, name: str, column: Column) -> Column:
        roles = self.roles[name]
        column = column.with_roles(roles)
        if (
            column.kind == "string"
            and self.strings_as_factors
            and ("predictor" in roles or "outcome" in roles)
        ):
            column.kind = "factor"
        return column

    def fit_table(self, table: Table) -> dict[str, Column]:
        schema, result = table.get_schema(), {}
        shared_columns: dict[Hashable, Column] = {}  # as in `schema`, columns of one type share an object
        for name, roles in self.roles.items():
            column = schema.get(name) or table[name]  # which raises
            if (key := (column, roles)) not in shared_columns:
                shared_columns[key] = self.assign_roles(name, column)
            result[name] = shared_columns[key]
        return result

    def transform_training(self, state: Any, table: Table) -> Table:
        return Table({name: self.assign_roles(name, table[name]) for name in self.roles}, table.row_indices)

    def transform_table(self, state: dict[str, Column], table: Table) -> Table:
        columns = {
            name: state[name]
            if state[name].values is None
            else cast_to_training_type(name, column, state[name])
            for name, column in table.columns.items()
            if name in state
        }
        return Table(columns, table.row_indices)

    def get_required_columns(self, state: dict[str, Column], outputs: Set[str]) -> Set[str]:
        required_roles = set(self.required_roles)
        if not required_roles:
            return outputs & state.keys()
        return {name for name in state if name in outputs or not required_roles.isdisjoint(self.roles[name])}


class EstimatorNode(Node):
    """The node that fits a model to the output of a pipeline's transformers."""

    def check_stages(self, stages: Sequence[Any]) -> None:
        """Raise if the model must not be fitted to the output of these `FittedStage` objects."""

    def predict_submodels(
        self, state: Any, members: Sequence[Self], table: Table, requests: Sequence[PredictionRequest]
    ) -> list[Predictions]:
        """Return the predictions for each of `members`, the submodels that share the fitted `state`."""
        raise NotImplementedError


class CalibrationData(NamedTuple):
    """The estimator's predictions for the calibration rows, and the outcomes of those rows."""

    predictions: Predictions
    truth: np.ndarray  # on the scale of the predictions


class PostprocessorNode(Node):
    """The node after the estimator. It adjusts predictions, and may learn from the calibration rows."""

    def get_requests(self) -> tuple[PredictionRequest, ...]:
        """Return the predictions that the node reads."""
        raise NotImplementedError

    def extend_requests(
        self, requests: Sequence[PredictionRequest], for_submodels: bool
    ) -> Sequence[PredictionRequest]:
        """Return what the estimator must predict, or raise if `requests` cannot be adjusted."""
        raise NotImplementedError

    def read_calibration_data(self, execution_state: Any) -> CalibrationData:
        """Return the calibration partition of the `ExecutionState` that follows the estimator."""
        raise NotImplementedError

    def fit_calibration(self, data: CalibrationData) -> Any:
        """Return what is learned from `data`. Nodes with equal shared fit keys share it."""
        raise NotImplementedError

    def build_state(self, model: Any, calibration: Any) -> Any:
        """Return the state, given the estimator's state and the result of `fit_calibration` or None."""
        raise NotImplementedError

    def adjust_predictions(self, state: Any, predictions: Predictions) -> Predictions:
        raise NotImplementedError

    def adjust_outcome(self, state: Any, outcome: Any) -> Any:
        """Return the description of the adjusted predictions, given `outcome`, which is the estimator's."""
        return outcome


class Scorer(Frozen):
    """Reduces a pipeline's output on one split to the value that is returned, such as its metrics."""

    @property
    def returns_fitted_model(self) -> bool:
        """Whether the value from `score` exposes the fitted pipeline to the user."""
        return False

    def format_label(self) -> str:
        return type(self).__name__

    def get_requests(self) -> tuple[PredictionRequest, ...]:
        return ()

    def score(self, output: Any) -> Any:
        """Return the value to store for `output`, an `execution_state.PipelineOutput`."""
        raise NotImplementedError


class PipelineSpec(Frozen):
    """An unfitted pipeline: a recipe, or a workflow with one candidate's parameter values."""

    source: SourceNode
    steps: tuple[Transformer, ...] = ()
    estimator: EstimatorNode | None = None
    postprocessor: PostprocessorNode | None = None
    scorer: Scorer | None = None

    @property
    def nodes(self) -> list[Node]:
        """The nodes in execution order."""
        nodes = (self.source, *self.steps, self.estimator, self.postprocessor)
        return [node for node in nodes if node is not None]
