"""`ModelFit`, the fitted pipeline of one model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import format_count
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.html import render_card, render_text
from tidymod.core.validation import check_bool
from tidymod.data.column import Column
from tidymod.data.pandas_interop import get_column_indices
from tidymod.data.table import Table
from tidymod.formulas.design import Design
from tidymod.formulas.design_encoder import DesignEncoder
from tidymod.models.engine import TrainedModel
from tidymod.models.model_node import ModelNode
from tidymod.models.omission import format_omission
from tidymod.models.outcome_scale import get_preprocessing
from tidymod.models.spec import ModelSpec
from tidymod.models.training_data import TrainingData, copy_design
from tidymod.plan.execution_state import ASSESSMENT, PipelineOutput
from tidymod.plan.fitted_pipeline import FittedPipeline, FittedStage, raise_with_node_context
from tidymod.plan.nodes import PostprocessorNode
from tidymod.targets.outcomes import Outcome
from tidymod.targets.predictions import scatter_predictions, take_predictions
from tidymod.targets.requests import PredictionRequest, Predictions


class ModelFit(NotCallable, Frozen):
    """A fitted model, with accessors for the stages of its `pipeline`."""

    pipeline: FittedPipeline  # the source, the steps, the design encoder, the model and any postprocessor
    training_row_count: int  # before rows with missing values are omitted
    omitted_row_count: int = 0  # training rows with a missing value that the engine cannot use
    omitted_by_column: Mapping[str, int] = {}
    noun: ClassVar[str] = "a fitted model"

    @classmethod
    def from_pipeline_output(cls, output: PipelineOutput) -> ModelFit:
        state = output.execution_state
        node = output.pipeline.estimator
        model = output.model
        assert isinstance(node, ModelNode) and isinstance(state.training, Design)
        if model.training is not None:
            model = model._replace(training=copy_design(model.training))
        omission = node.select_training_rows(state.training)[2]
        fitted = cls(output.build_fitted_pipeline(), len(state.initial_training), *omission).replace_model(
            model
        )
        # Only in resampling is the table a copy of the rows, which the fit can keep.
        table = state.preprocessed if ASSESSMENT in state.partitions else None
        return fitted.retain_training_data(TrainingData(table, None) if table else None)

    @cached_property
    def preprocessing(self) -> FittedPipeline:
        """The stages before the design encoder."""
        return get_preprocessing(self.pipeline.stages)

    @cached_property
    def encoder(self) -> DesignEncoder:
        return self.pipeline.stages[len(self.preprocessing.stages)].node

    @cached_property
    def node(self) -> ModelNode:
        return self.pipeline.stages[len(self.preprocessing.stages) + 1].node

    @cached_property
    def model(self) -> TrainedModel:
        return self.pipeline.stages[len(self.preprocessing.stages) + 1].state

    @cached_property
    def postprocessor(self) -> FittedStage | None:
        return self.pipeline.find_stage(PostprocessorNode)

    def _replace_stages(self, start: int, stop: int, stages: Sequence[FittedStage]) -> Self:
        current = self.pipeline.stages
        return self.replace(pipeline=FittedPipeline([*current[:start], *stages, *current[stop:]]))

    def replace_preprocessing(self, preprocessing: FittedPipeline) -> Self:
        return self._replace_stages(0, len(self.preprocessing.stages), preprocessing.stages)

    def replace_model(self, model: TrainedModel) -> Self:
        """Return a copy with `model`, whose layout is also the state of the encoder."""
        start = len(self.preprocessing.stages)
        stages = [FittedStage(self.encoder, model.layout), FittedStage(self.node, model)]
        return self._replace_stages(start, start + 2, stages)

    def append_postprocessor(self, node: PostprocessorNode, state: Any) -> Self:
        return self.replace(pipeline=FittedPipeline([*self.pipeline.stages, FittedStage(node, state)]))

    def drop_postprocessor(self) -> Self:
        if self.postprocessor is None:
            return self
        return self.replace(pipeline=FittedPipeline(self.pipeline.stages[:-1]))

    @property
    def training_data(self) -> TrainingData | None:
        """The data that `extract_mold` reads. It is not a field, so it is never saved or pickled."""
        return vars(self).get("_training_data")

    def retain_training_data(self, training_data: TrainingData | None) -> Self:
        """Return a copy with `training_data`."""
        fitted = self.replace()
        vars(fitted)["_training_data"] = training_data
        return fitted

    @property
    def spec(self) -> ModelSpec:
        return self.node.spec

    @cached_property
    def outcome(self) -> Outcome:
        """The outcome as it is predicted, which for some postprocessors has an extra class."""
        stage = self.postprocessor
        return (
            self.model.outcome
            if stage is None
            else stage.node.adjust_outcome(stage.state, self.model.outcome)
        )

    @cached_property
    def prediction_pipeline(self) -> FittedPipeline:
        """The stages that the predictors depend on. Its `inputs` are the columns that new data need."""
        return self.pipeline.prune_to_outputs(self.model.layout.required_columns)

    def get_input_columns(self) -> dict[str, Column]:
        """Return the columns that new data need, in their training order. They have types but no rows."""
        required_names = set(self.prediction_pipeline.inputs or ())
        schema = self.pipeline.stages[0].state
        return {name: column for name, column in schema.items() if name in required_names}

    def build_design(self, frame: pd.DataFrame) -> Design:
        return self._encode_table(self.prediction_pipeline.transform_frame(frame))

    def _encode_table(self, table: Table) -> Design:
        try:
            with np.errstate(all="ignore"):
                return self.encoder.encode_predictors(self.model.layout, table)
        except Exception as error:
            raise_with_node_context(error, self.encoder, self.prediction_pipeline.stages)

    def predict_arrays(self, table: Table, requests: Sequence[PredictionRequest]) -> Predictions:
        """Return the values of each request, with one row for each row of the unprocessed `table`."""
        return self.predict_preprocessed(
            self.prediction_pipeline.transform_table(table), len(table), requests
        )[0]

    def predict_frame(
        self,
        frame: pd.DataFrame,
        requests: Sequence[PredictionRequest],
        values: Sequence[Any] | None = None,
        *,
        follows_training: bool = False,
    ) -> list[Predictions]:
        """Return the result of `ModelNode.predict`, with one row for each row of `frame`."""
        if follows_training is not False and check_bool("follows_training", follows_training):
            table = self.prediction_pipeline.transform_following_frame(
                frame, self.model.layout.required_columns
            )
        else:
            table = self.prediction_pipeline.transform_frame(frame)
        return self.predict_preprocessed(table, len(frame), requests, values)

    def predict_preprocessed(
        self,
        table: Table,
        row_count: int,
        requests: Sequence[PredictionRequest],
        values: Sequence[Any] | None = None,
    ) -> list[Predictions]:
        """Like `predict_frame`, for a `table` that `prediction_pipeline` built from `row_count` rows."""
        if (stage := self.postprocessor) is None:
            return self._predict_with_model(table, row_count, requests, values)
        model_requests = stage.node.extend_requests(requests, values is not None)
        results = self._predict_with_model(table, row_count, model_requests, values)
        adjusted = (stage.node.adjust_predictions(stage.state, result) for result in results)
        return [{request: result[request] for request in requests} for result in adjusted]

    def _predict_with_model(
        self,
        table: Table,
        row_count: int,
        requests: Sequence[PredictionRequest],
        values: Sequence[Any] | None,
    ) -> list[Predictions]:
        design = self._encode_table(table)
        with np.errstate(all="ignore"):
            results = self.node.predict(self.model, design, requests, values)
        if not any(stage.node.changes_rows for stage in self.prediction_pipeline.stages):
            return results
        # Synthetic rows have index -1, so they go to an extra last row. Dropped rows stay missing.
        row_indices = design.row_indices
        return [
            {
                request: take_predictions(
                    scatter_predictions(prediction, row_indices, row_count + 1), slice(-1)
                )
                for request, prediction in result.items()
            }
            for result in results
        ]

    def compute_truth(
        self, frame: pd.DataFrame, follows_training: bool = False, name: str | None = None
    ) -> Column | None:
        """Return the outcome, or its column `name`, on the model's scale; None if an input is absent."""
        name = name or self.outcome.name
        pipeline = self.pipeline.prune_to_outputs([name], include_skipped=True)
        if not get_column_indices(frame).keys() >= set(pipeline.inputs or ()):
            return None
        return pipeline.transform_frame(frame, follows_training)[name]

    def format_cell(self) -> str:
        return "<fit>"

    def format_model(self) -> str:
        """Return the engine's description of the model, and the count of any omitted training rows."""
        text = self.node.engine.format_fit(self.model)
        if not self.omitted_row_count:
            return text
        return f"{text}\n\n{format_omission(self.omitted_row_count, self.omitted_by_column)}"

    def _repr_html_(self) -> str:
        engine = self.node.engine
        subtitle = f"{engine.model}(), engine {engine.name}, {format_count(self.training_row_count, 'row')}"
        return render_card("Fitted model", subtitle, {"Model": render_text(self.format_model())})

    def __repr__(self) -> str:
        return f"parsnip model object\n\n{self.format_model()}"
