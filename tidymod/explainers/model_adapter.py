"""A common prediction interface to a model fit, a workflow or a stack, for explainers."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import UsageError
from tidymod.data.table import Table
from tidymod.ensembles.model_stack import ModelStack
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import get_outcome_transforms, invert_outcome_transforms
from tidymod.models.partitions import compute_batch_size, find_batch_dependent_node
from tidymod.targets.outcomes import Outcome
from tidymod.targets.requests import PredictionRequest, Predictor, get_prediction_type, make_request
from tidymod.workflows.fitting import get_model_fit


class ModelAdapter(NamedTuple):
    name: str
    outcome: Outcome
    inputs: list[str]  # The columns that can affect a prediction.
    predict: Callable[[Table], np.ndarray]
    batch_size: int  # 0 if a row's prediction depends on other rows.
    # A fit whose steps transform the outcome to the prediction scale.
    outcome_transforming_fit: ModelFit | None
    auxiliary_columns: set[str]  # Ids, case weights and other columns that are neither predictor nor outcome.

    def to_original_scale(self, predicted: np.ndarray) -> np.ndarray:
        fit = self.outcome_transforming_fit
        return (
            predicted if fit is None else invert_outcome_transforms(fit.pipeline, fit.outcome.name, predicted)
        )


def make_model_adapter(model: Any) -> ModelAdapter:
    if isinstance(model, ModelStack):
        inputs = model.prediction_pipeline.inputs
        batch_size = _compute_batch_size(list(model.member_fits.values()))
        predict = partial(_predict_array, model, model.blended_request)
        return ModelAdapter(
            "stack",
            model.outcome,
            inputs,
            predict,
            batch_size,
            model.find_outcome_transforming_member(),
            _find_auxiliary_columns(model.member_fits.values()),
        )
    fit: ModelFit = get_model_fit(model)
    supported_types = fit.node.engine.get_prediction_types(fit.spec.mode)
    prediction_type = next(
        (
            name
            for name in fit.spec.mode_definition.default_prediction_types
            if name in supported_types and get_prediction_type(name).is_explainable
        ),
        None,
    )
    if prediction_type is None:
        raise UsageError(
            f"Explanations need class probabilities or one number per row, which "
            f"{fit.node.describe_location()} does not predict."
        )
    is_transformed = fit.outcome.has_scale and get_outcome_transforms(fit.pipeline, fit.outcome.name)
    return ModelAdapter(
        fit.spec.model,
        fit.outcome,
        list(fit.prediction_pipeline.inputs or ()),
        partial(_predict_array, fit, make_request(prediction_type)),
        _compute_batch_size([fit]),
        fit if is_transformed else None,
        _find_auxiliary_columns([fit]),
    )


def _find_auxiliary_columns(fits: Iterable[ModelFit]) -> set[str]:
    return {
        name
        for fit in fits
        for name, roles in fit.pipeline.stages[0].node.roles.items()
        if "predictor" not in roles and "outcome" not in roles
    }


def _predict_array(predictor: Predictor, request: PredictionRequest, table: Table) -> np.ndarray:
    return predictor.predict_arrays(table, [request])[request]


def _compute_batch_size(fits: list[ModelFit]) -> int:
    return compute_batch_size(fits) if find_batch_dependent_node(fits) is None else 0
