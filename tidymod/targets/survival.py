"""The outcome and the prediction types of censored regression."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, FormulaError, UsageError, warn
from tidymod.core.validation import check_choice, check_numbers
from tidymod.data.column import describe_column_type
from tidymod.data.curve_array import CurveArray
from tidymod.data.surv_array import (
    SURV_FORMS,
    SURV_VECTOR_COUNTS,
    detect_status_offset,
    encode_surv_bounds,
    find_missing_surv_values,
    read_surv_vectors,
)
from tidymod.targets.censoring import CensoringCurve
from tidymod.targets.outcomes import SURV_FUNCTIONS, Outcome, OutcomeColumns
from tidymod.targets.prediction_types import PREDICTION_PREFIX, Options, PredictionType

EVAL_TIME_KEY = ".eval_time"
SCORED_CURVE_COLUMNS = (".pred_survival", ".weight_censored")
_SURV_ARGUMENT_NAMES = ("time", "time2", "event")


class SurvivalOutcome(Outcome):
    """A `Surv` column or response, encoded as the bounds of each event time: shape (row_count, 2)."""

    censoring: str = "right"  # the `type` of Surv() in a formula
    variables: tuple[str, ...] = ()  # its `time`, `time2` and status; empty for a Surv column
    status_offset: int = 0  # 1 where the status is coded as 1 and 2
    censoring_curve: CensoringCurve | None = None  # for right-censored times

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.variables or (self.name,)

    @classmethod
    def from_response(cls, column_names: Sequence[str], response: Any = None) -> Self:
        if response is None or not response.is_call_to(*SURV_FUNCTIONS):
            return super().from_response(column_names, response)
        positional_keys = (key for key in (*_SURV_ARGUMENT_NAMES, "type") if key not in response.keywords)
        keys = [key or next(positional_keys, "") for key in response.keywords]
        arguments = dict(zip(keys, response.args, strict=True))
        censoring = (
            check_choice("type", arguments["type"].value, SURV_VECTOR_COUNTS) if "type" in keys else "right"
        )
        variable_keys = [key for key, argument in arguments.items() if argument.kind != "constant"]
        names_by_key = dict(zip(variable_keys, column_names, strict=False))
        variables = tuple(names_by_key[key] for key in _SURV_ARGUMENT_NAMES if key in names_by_key)
        if (
            len(variables) + ("type" in keys) != len(keys)
            or len(variables) not in SURV_VECTOR_COUNTS[censoring]
        ):
            raise FormulaError(f"`{response}` is not a form that models take. Write {SURV_FORMS}.")
        return cls(str(response), censoring, variables)

    def find_missing_rows(self, columns: OutcomeColumns) -> dict[str, np.ndarray]:
        if not self.variables:
            return super().find_missing_rows(columns)
        masks = find_missing_surv_values(read_surv_vectors(columns, self.variables), self.censoring)
        return dict(zip(self.variables, masks, strict=True))

    def learn(self, columns: OutcomeColumns) -> Self:
        if self.status_offset or not self.variables:
            return self
        vectors = read_surv_vectors(columns, self.variables)
        return self.replace(status_offset=detect_status_offset(vectors, self.censoring))

    def learn_from_all_rows(self, columns: OutcomeColumns, case_weights: np.ndarray | None) -> Self:
        outcome = self.learn(columns)
        lower, upper = outcome.encode(columns).T
        is_used = ~np.isnan(lower) if case_weights is None else ~np.isnan(lower) & (case_weights > 0)
        lower, upper = lower[is_used], upper[is_used]
        if not ((lower == upper) | np.isposinf(upper)).all():
            return outcome
        weights = None if case_weights is None else case_weights[is_used]
        return outcome.replace(censoring_curve=CensoringCurve.estimate(lower, lower == upper, weights))

    def get_encoding(self) -> Self:
        return self.replace(censoring_curve=None)

    def encode(self, columns: OutcomeColumns) -> np.ndarray:
        if self.variables:
            vectors = read_surv_vectors(columns, self.variables)
            return encode_surv_bounds(vectors, self.variables, self.censoring, self.status_offset)
        if (column := columns[self.name]).kind != "surv":
            raise DataError(
                f"Censored regression needs an outcome from Surv(), but {self.name!r} holds "
                f"{describe_column_type(column)}. Write Surv(time, status) in the formula, or create the "
                "column with mutate(y=Surv(_.time, _.status))."
            )
        return column.to_array().rows


def split_right_censored(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the times and the mask of the events, given the `bounds` of `SurvivalOutcome.encode`."""
    time, upper = bounds.T
    is_event = time == upper
    if not (is_event | ~np.isfinite(upper)).all():
        raise DataError("The times must be right-censored, but some are left-censored or interval-censored.")
    if (time < 0).any():
        raise DataError(f"The times in Surv() must be at least 0, but the smallest is {np.nanmin(time):g}.")
    return time, is_event


class VectorType(PredictionType):
    """One number per row, in the column `.pred_<name>`."""

    has_one_column = is_explainable = True

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        return values if isinstance(values, dict) else {f".pred_{self.name}": values}

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        return frame[f".pred_{self.name}"].to_numpy(float)


class CurveType(PredictionType):
    """An array of shape (row_count, point_count), which is output as one nested frame per row."""

    column: str = PREDICTION_PREFIX
    points_option: str = "eval_time"
    default_points: tuple[float, ...] | None = None
    max_point: float = 1e300

    def validate_options(self, options: Options) -> Options:
        name = self.points_option
        points = options.get(self.points_option, self.default_points)
        if points is None or not np.size(points):
            raise ArgumentError(f"This type of prediction needs `{name}`: one number or several.")
        distinct_points = list(dict.fromkeys(check_numbers(name, points, 0, self.max_point)))
        if len(distinct_points) < np.size(points):
            warn(f"`{name}` has duplicate values. Only the first occurrence of each is used.")
        return {**options, name: np.array(distinct_points)}

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        if isinstance(values, dict):
            return values
        points = {f".{self.points_option}": options[self.points_option]}
        return {self.column: CurveArray.from_columns(points | {f".pred_{self.name}": values})}


class SurvivalVectorType(VectorType):
    outcome_type = SurvivalOutcome


class TimeType(SurvivalVectorType):
    median_columns = (".pred_time",)  # as in R, since predicted times are skewed


class HazardType(CurveType):
    outcome_type = SurvivalOutcome


def read_scored_curves(curves: CurveArray) -> np.ndarray:
    """Return the estimates of survival metrics, as `SurvivalType.prepare_for_metrics` does."""
    survival, weights = map(curves.get_values, SCORED_CURVE_COLUMNS)
    return _stack_for_metrics(survival, weights.T)


def _stack_for_metrics(survival: np.ndarray, weights_by_time: np.ndarray) -> np.ndarray:
    stacked = np.empty((2, *weights_by_time.shape))  # the rows of one time are contiguous
    stacked[0] = survival.T
    np.fmax(weights_by_time, 0, out=stacked[1])  # NaN becomes 0
    return stacked.transpose(2, 0, 1)


class SurvivalType(CurveType):
    """Survival probabilities. If a metric's request has the option `censoring_weights`, its array has shape
    (row_count, 2, time_count), and the second layer holds those weights, with 0 for a row that has none.
    """

    outcome_type = SurvivalOutcome

    def prepare_for_metrics(self, values: Any, outcome: Outcome, truth: np.ndarray, options: Options) -> Any:
        if not options.get("censoring_weights"):
            return values
        assert isinstance(outcome, SurvivalOutcome)
        time, is_event = split_right_censored(truth)
        if outcome.censoring_curve is None:
            raise DataError("The survival metrics need a model that was fitted to right-censored times.")
        probabilities = outcome.censoring_curve.compute_probabilities(time, is_event, options["eval_time"])
        return _stack_for_metrics(values, 1 / probabilities)

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        if isinstance(values, dict) or values.ndim == 2:
            return super().to_columns(values, outcome, options)
        layers = values[:, 0], np.where(values[:, 1] > 0, values[:, 1], np.nan)
        columns = {
            EVAL_TIME_KEY: options["eval_time"],
            **dict(zip(SCORED_CURVE_COLUMNS, layers, strict=True)),
        }
        return {self.column: CurveArray.from_columns(columns)}

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        if not isinstance(curves := frame[self.column].array, CurveArray):
            raise UsageError(
                "The saved predictions have different evaluation times, so they cannot be scored."
            )
        return (
            read_scored_curves(curves)
            if options.get("censoring_weights")
            else curves.get_values(".pred_survival")
        )

    def add_outcome_columns(
        self, columns: dict[str, Any], outcome: Outcome, outcome_columns: OutcomeColumns
    ) -> dict[str, Any]:
        assert isinstance(outcome, SurvivalOutcome)
        if outcome.censoring_curve is None:
            return columns
        curves, (time, is_event) = columns[self.column], split_right_censored(outcome.encode(outcome_columns))
        eval_time = np.array(curves.dtype.points)
        probabilities = outcome.censoring_curve.compute_probabilities(time, is_event, eval_time).T
        is_known = is_event[:, None] | (time[:, None] > eval_time)
        weighted_curves = {
            EVAL_TIME_KEY: eval_time,
            ".pred_survival": curves.get_values(".pred_survival"),
            ".weight_time": np.where(is_known, np.minimum(time[:, None], eval_time), np.nan),
            ".pred_censored": probabilities,
            ".weight_censored": 1 / probabilities,
        }
        return columns | {self.column: CurveArray.from_columns(weighted_curves)}


SURVIVAL_PREDICTION_TYPES = (
    TimeType("time"),
    SurvivalVectorType("linear_pred"),
    SurvivalType("survival"),
    HazardType("hazard"),
)
