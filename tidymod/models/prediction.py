"""`predict` and `multi_predict` of a fitted model."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.core.validation import check_choice
from tidymod.data.curve_array import CurveArray
from tidymod.data.pandas_interop import check_frame
from tidymod.data.sparse_interop import convert_sparse_matrix, is_scipy_sparse
from tidymod.data.table import check_size
from tidymod.dsl.aliases import SparseMatrix
from tidymod.dsl.generics import predict
from tidymod.dsl.pipe import generic, implements
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import to_original_scale
from tidymod.models.partitions import accept_dask_frames
from tidymod.targets.prediction_types import LOWER_COLUMN, NUMERIC_COLUMN, PREDICTION_PREFIX, UPPER_COLUMN
from tidymod.targets.predictions import map_prediction_arrays, split_into_nested_frames
from tidymod.targets.requests import NUMERIC, PredictionRequest, get_prediction_type, make_request

_INTERVAL_TYPES = {"none": None, "confidence": "conf_int", "prediction": "pred_int"}


def check_prediction_type(fitted: ModelFit, prediction_type: str | None) -> str:
    supported_types = fitted.node.engine.get_prediction_types(fitted.spec.mode)
    if prediction_type is not None and prediction_type not in supported_types:
        raise ArgumentError(
            f"For {fitted.spec.mode}, {fitted.node.describe_location()} predicts the types "
            f"{format_list(supported_types)}, not {prediction_type!r}."
        )
    return prediction_type or supported_types[0]


def _read_new_data(fitted: ModelFit, new_data: Any) -> pd.DataFrame:
    """Return `new_data` as a frame. A sparse matrix has the training predictors as its columns, in order."""
    if not is_scipy_sparse(new_data):
        return check_frame(new_data, "new_data")
    roles = fitted.pipeline.stages[0].node.roles
    return convert_sparse_matrix(new_data, [name for name in roles if "predictor" in roles[name]])


def _check_submodel_values(fitted: ModelFit, prediction_type: str, options: dict[str, Any]) -> list[Any]:
    name, mode = fitted.node.engine.serves or "", fitted.spec.mode_definition
    has_submodels = (
        prediction_type in mode.default_prediction_types
        or get_prediction_type(prediction_type).outcome_type is mode.outcome_type
    )
    other_names = options.keys() - {name, *fitted.node.engine.get_prediction_options(prediction_type)}
    if name not in options or other_names or not has_submodels:
        supported_usage = (
            f"many values of `{name}` alone, as numbers, classes or probabilities"
            if name
            else "one value only"
        )
        raise ArgumentError(
            f"A fit of {fitted.node.describe_location()} predicts for {supported_usage}; it was given "
            f"{format_list(options)}."
        )
    return [
        fitted.spec.model_type_definition.checks[name](name, value)
        for value in np.atleast_1d(options[name]).tolist()
    ]


def _make_submodel_request(
    fitted: ModelFit, prediction_type: str, options: dict[str, Any]
) -> PredictionRequest:
    other_options = {name: value for name, value in options.items() if name != fitted.node.engine.serves}
    return make_request(prediction_type, other_options)


def is_original_scale(fitted: ModelFit, scale: str) -> bool:
    """Return whether predictions must be inverted to the outcome's original scale."""
    is_requested = check_choice("scale", scale, ("transformed", "original")) == "original"
    return is_requested and fitted.outcome.has_scale


def _check_interval(fitted: ModelFit, interval: str, prediction_type: str | None) -> str | None:
    """Return the prediction type for `interval`, which is named as in R's `predict.lm`."""
    interval_type = _INTERVAL_TYPES[check_choice("interval", interval, tuple(_INTERVAL_TYPES))]
    if interval_type and not (fitted.outcome.has_scale and prediction_type in (None, NUMERIC.type, "raw")):
        raise ArgumentError(
            f"interval={interval!r} applies to the numeric predictions of a regression. "
            f"Use type={interval_type!r} without `interval`."
        )
    return interval_type


@implements(predict, ModelFit)
@accept_dask_frames(lambda fitted: [fitted])
def predict_fit(
    object: ModelFit,
    new_data: pd.DataFrame | SparseMatrix,
    type: str | None = None,
    *,
    scale: str = "transformed",
    interval: str | None = None,
    follows_training: bool = False,
    **options: Any,
) -> pd.DataFrame:
    if interval is not None and (interval_type := _check_interval(object, interval, type)):
        common_options: dict[str, Any] = {"scale": scale, "follows_training": follows_training}
        bounds = predict_fit(object, new_data, interval_type, **common_options, **options)
        bounds.insert(
            0, "fit", predict_fit(object, new_data, NUMERIC.type, **common_options)[NUMERIC_COLUMN].to_numpy()
        )
        return bounds.rename(columns={LOWER_COLUMN: "lwr", UPPER_COLUMN: "upr", ".std_error": "se.fit"})
    frame = _read_new_data(object, new_data)
    request, values = _build_request(object, check_prediction_type(object, type), options)
    predictions = object.predict_frame(frame, [request], values, follows_training=follows_training)[0]
    if is_original_scale(object, scale):
        predictions = to_original_scale(object.pipeline, object.outcome.name, predictions)
    return request.prediction_type.to_frame(
        predictions[request], object.outcome, request.options, frame.index
    )


def _build_request(
    fitted: ModelFit, prediction_type: str, options: dict[str, Any]
) -> tuple[PredictionRequest, list[Any] | None]:
    """Return the request for the `options` of `predict`, and the submodel value among them, if any."""
    engine = fitted.node.engine
    if engine.serves in options:
        values = _check_submodel_values(fitted, prediction_type, options)
        if len(values) != 1:
            raise ArgumentError(f"predict() takes one `{engine.serves}`. For several, use multi_predict().")
        return _make_submodel_request(fitted, prediction_type, options), values
    if options:
        valid_names = (
            engine.get_prediction_options(prediction_type) + get_prediction_type(prediction_type).option_names
        )
        if unknown_names := options.keys() - valid_names:
            raise UsageError(
                f"predict() has no argument `{min(unknown_names)}` for the type {prediction_type!r} "
                f"of {fitted.node.describe_location()}."
            )
    return make_request(prediction_type, options), None


@generic
def multi_predict(
    object: Any, new_data: pd.DataFrame, type: str | None = None, **values: Any
) -> pd.DataFrame:
    """Predict from one fit at many values of one argument.

    This is faster than one fit for each value. The argument is `penalty` for glmnet, `trees` for xgboost
    and lightgbm, `neighbors` for kknn and Cubist, `num_terms` for earth, and `num_comp` for mixOmics.

    Parameters
    ----------
    object : ModelFit or Workflow
        A fit or a fitted workflow.
    new_data : DataFrame
        The rows to predict.
    type : str or None, default {default}
        The kind of prediction: "numeric", "class" or "prob", or for censored regression "time", "survival"
        or "linear_pred". With None it is the default of `predict`.
    **values
        The argument and its values, as in `penalty=[0.01, 0.1]`. `follows_training`, `eval_time` and
        `increasing` are also accepted, as in `predict`.

    Returns
    -------
    DataFrame
        The column `.pred`, which holds a frame for each row of `new_data`. That frame has a row for each
        value in ascending order, with the argument's column and the prediction columns.

    See Also
    --------
    predict

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = linear_reg(penalty=0.1, engine="glmnet") >> fit("mpg ~ wt + hp", cars)
    >>> predictions = multi_predict(fitted, cars, penalty=[0.1, 1])
    >>> predictions[".pred"].iloc[0].round(2)
       penalty  .pred
    0      0.1  23.50
    1      1.0  22.87
    """


@implements(multi_predict, ModelFit)
def multi_predict_fit(
    object: ModelFit,
    new_data: pd.DataFrame | SparseMatrix,
    type: str | None = None,
    *,
    follows_training: bool = False,
    **values: Any,
) -> pd.DataFrame:
    frame = _read_new_data(object, new_data)
    prediction_type = check_prediction_type(object, type)
    submodel_values = sorted(_check_submodel_values(object, prediction_type, values))
    check_size(len(frame) * max(len(object.outcome.levels), 1), len(submodel_values), "multi_predict()")
    request = _make_submodel_request(object, prediction_type, values)
    results = object.predict_frame(frame, [request], submodel_values, follows_training=follows_training)
    interleaved = map_prediction_arrays(_interleave_rows, *(result[request] for result in results))
    columns = request.prediction_type.to_columns(interleaved, object.outcome, request.options)
    value_column = np.array(submodel_values)
    if isinstance(curves := columns.get(PREDICTION_PREFIX), CurveArray):
        columns, value_column = (
            dict(curves.to_long_frame().items()),
            value_column.repeat(len(curves.dtype.points)),
        )
    long_frame = pd.DataFrame({str(object.node.engine.serves): np.tile(value_column, len(frame)), **columns})
    return pd.DataFrame(
        {PREDICTION_PREFIX: split_into_nested_frames(long_frame, len(value_column))}, frame.index
    )


def _interleave_rows(*arrays: np.ndarray) -> np.ndarray:
    return np.stack(arrays, axis=1).reshape(-1, *arrays[0].shape[1:])
