"""`augment` of a fitted model: predictions or diagnostics next to the data."""

from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.core.validation import drop_none_values
from tidymod.data.column import Column
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.dsl.aliases import Vector
from tidymod.dsl.generics import augment
from tidymod.dsl.pipe import implements
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import get_outcome_names, get_outcome_transforms, to_original_scale
from tidymod.models.partitions import accept_dask_frames
from tidymod.models.prediction import check_prediction_type, is_original_scale
from tidymod.models.reports import augment_with_diagnostics
from tidymod.targets.requests import Predictions, build_prediction_columns, make_request


def prepend_columns(columns: dict[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    """Return `columns` followed by those columns of `frame` that they do not replace."""
    retained_columns = frame.drop(columns=[name for name in columns if name in frame.columns])
    new_columns = pd.DataFrame(columns, pd.RangeIndex(len(frame)))
    return pd.concat([new_columns, pd.DataFrame(retained_columns).reset_index(drop=True)], axis=1).set_axis(
        frame.index
    )


def assign_column(frame: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    """Return `frame` with the column `name` set. `name` also matches a numeric column label."""
    positions, frame = get_column_indices(frame), frame.copy(deep=False)
    frame[frame.columns[positions[name]] if name in positions else name] = values
    return frame


def align_outcome_scale(
    fitted: ModelFit, frame: pd.DataFrame, use_original_scale: bool, follows_training: bool = False
) -> tuple[pd.DataFrame, Column | None]:
    """Return `frame` and its outcome column or None, on the original scale if `use_original_scale`, and
    otherwise on the model's scale.
    """
    outcome = fitted.outcome
    truth = fitted.compute_truth(frame, follows_training) if outcome.column_names == (outcome.name,) else None
    positions = get_column_indices(frame)
    if truth is not None and use_original_scale:
        input_name = fitted.pipeline.get_original_name(get_outcome_names(fitted.pipeline, outcome.name)[-1])
        truth = Column.from_array(frame.iloc[:, positions[input_name]])
    elif truth is not None and get_outcome_transforms(fitted.pipeline, outcome.name):
        frame = assign_column(frame, outcome.name, truth.to_array())
    return frame, truth


def add_prediction_columns(
    fitted: ModelFit,
    frame: pd.DataFrame,
    predictions: Predictions,
    scale: str,
    follows_training: bool = False,
) -> pd.DataFrame:
    """Return `frame` with `predictions` and with its outcome on the same scale."""
    outcome, use_original_scale = fitted.outcome, is_original_scale(fitted, scale)
    if use_original_scale:
        predictions = to_original_scale(fitted.pipeline, outcome.name, predictions)
    columns = build_prediction_columns(predictions, outcome)
    for request in (request for request in predictions if "eval_time" in request.options):
        truths = {name: fitted.compute_truth(frame, follows_training, name) for name in outcome.column_names}
        outcome_columns = drop_none_values(truths)
        if len(outcome_columns) == len(truths):
            columns = request.prediction_type.add_outcome_columns(columns, outcome, outcome_columns)
    frame, truth = align_outcome_scale(fitted, frame, use_original_scale, follows_training)
    if truth is not None and outcome.has_scale and truth.is_numeric_or_logical:
        for request in predictions:
            columns |= request.prediction_type.compute_residuals(columns, truth.numbers)
    return prepend_columns(columns, frame)


@implements(augment, ModelFit)
@accept_dask_frames(lambda fitted: [fitted])
def augment_fit(
    x: ModelFit,
    new_data: pd.DataFrame | None = None,
    type: str | None = None,
    *,
    scale: str = "transformed",
    follows_training: bool = False,
    eval_time: float | Vector | None = None,
    **diagnostic_options: Any,
) -> pd.DataFrame:
    if new_data is None:
        if type is not None or scale != "transformed" or follows_training or eval_time is not None:
            raise UsageError(
                "augment() takes `eval_time`, `type`, `scale` and `follows_training` only with `new_data`."
            )
        return augment_with_diagnostics(x, **diagnostic_options)
    if diagnostic_options:
        raise UsageError(
            f"augment() has no argument {format_list(diagnostic_options)} when `new_data` is given."
        )
    frame = check_frame(new_data, "new_data")
    supported_types = x.node.engine.get_prediction_types(x.spec.mode)
    prediction_types = [
        name for name in x.spec.mode_definition.default_prediction_types if name in supported_types
    ]
    prediction_types = prediction_types or supported_types[:1]
    if type is not None and check_prediction_type(x, type) not in prediction_types:
        raise ArgumentError(
            f"augment() adds the prediction types {format_list(prediction_types)}, not {type!r}. "
            f"Use predict(type={type!r})."
        )
    requests = list(map(make_request, prediction_types))
    if eval_time is not None:
        if "survival" not in supported_types:
            raise ArgumentError(
                f"`eval_time` needs survival predictions, which {x.node.describe_location()} lacks."
            )
        requests.insert(0, make_request("survival", {"eval_time": eval_time}))
    predictions = x.predict_frame(frame, requests, follows_training=follows_training)[0]
    return add_prediction_columns(x, frame, predictions, scale, follows_training)
