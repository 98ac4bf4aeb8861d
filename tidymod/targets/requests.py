"""The registry of prediction types, `PredictionRequest` and the `Predictor` protocol."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, Protocol

from tidymod.core.errors import UsageError, format_list
from tidymod.core.frozen import Frozen
from tidymod.core.validation import make_argument_error
from tidymod.data.table import Table
from tidymod.targets.outcomes import Outcome
from tidymod.targets.prediction_types import (
    ClassType,
    IntervalType,
    NumericType,
    Options,
    PredictionType,
    ProbabilityType,
)
from tidymod.targets.quantiles import QuantileType
from tidymod.targets.survival import SURVIVAL_PREDICTION_TYPES

PREDICTION_TYPES: dict[str, PredictionType] = {
    prediction_type.name: prediction_type
    for prediction_type in (
        NumericType("numeric"),
        ClassType("class"),
        ProbabilityType("prob"),
        IntervalType("conf_int"),
        IntervalType("pred_int"),
        *SURVIVAL_PREDICTION_TYPES,
        QuantileType("quantile"),
    )
}


def register_prediction_type(prediction_type: PredictionType) -> PredictionType:
    """Make a prediction type available to `predict`, modes and metrics under its name.

    Parameters
    ----------
    prediction_type : PredictionType
        An instance of a subclass. It replaces any type of the same name.

    Returns
    -------
    PredictionType
        `prediction_type`.

    Examples
    --------
    >>> from tidymod import extend
    >>> class Limit(extend.PredictionType):
    ...     def to_columns(self, values, outcome, options):
    ...         return {".pred_limit": values}
    >>> extend.register_prediction_type(Limit("limit"))
    Limit(name='limit')
    """
    if not isinstance(prediction_type, PredictionType):
        raise make_argument_error("prediction_type", "an instance of PredictionType", prediction_type)
    PREDICTION_TYPES[prediction_type.name] = prediction_type
    _get_default_request.cache_clear()
    return prediction_type


def get_prediction_type(name: str) -> PredictionType:
    """Return the registered type, or else one whose engine returns a dict of columns, as for "raw"."""
    return PREDICTION_TYPES.get(name) or PredictionType(name)


class PredictionRequest(Frozen):
    """A prediction type and its options. Equal requests share one prediction.

    Attributes
    ----------
    type : str
        The name of the prediction type.
    options : mapping
        Its options, such as `level` or `eval_time`.
    """

    type: str
    options: Options = {}

    @property
    def prediction_type(self) -> PredictionType:
        return get_prediction_type(self.type)


type Predictions = dict[PredictionRequest, Any]


def make_request(type: str, options: Options | None = None) -> PredictionRequest:
    """Return the request with validated options and their defaults, so that equivalent requests are equal."""
    return _build_request(type, options) if options else _get_default_request(type)


def _build_request(type: str, options: Options) -> PredictionRequest:
    return PredictionRequest(type, dict(sorted(get_prediction_type(type).validate_options(options).items())))


@cache
def _get_default_request(type: str) -> PredictionRequest:
    return _build_request(type, {})


NUMERIC, CLASS, PROB = map(make_request, ("numeric", "class", "prob"))


class Predictor(Protocol):
    """A model fit, a post-processed fit or a stack."""

    @property
    def outcome(self) -> Outcome: ...

    def predict_arrays(self, table: Table, requests: Sequence[PredictionRequest]) -> Predictions:
        """Return the values of each request, with one row for each row of the unprocessed `table`."""


def build_prediction_columns(
    predictions: Mapping[PredictionRequest, Any], outcome: Outcome
) -> dict[str, Any]:
    """Return the output columns of all `predictions`."""
    columns: dict[str, Any] = {}
    for request, values in predictions.items():
        new_columns = request.prediction_type.to_columns(values, outcome, request.options)
        if duplicate_names := [name for name in new_columns if name in columns]:
            raise UsageError(
                f"The {request.type!r} predictions with the options {request.options} repeat the columns "
                f"{format_list(duplicate_names)}. Include the options in the names that to_columns() returns."
            )
        columns |= new_columns
    return columns


def recode_predictions(predictions: Predictions, codes: Sequence[int], level_count: int) -> Predictions:
    """Move class `i` of `predictions` to `codes[i]` of `level_count` classes."""
    return {
        request: request.prediction_type.recode_levels(values, codes, level_count)
        for request, values in predictions.items()
    }
