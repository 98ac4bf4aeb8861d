"""`PredictionType`, which defines the options, scale and output columns of one `type` of `predict`."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, check_number
from tidymod.data.column import Column
from tidymod.data.pandas_interop import build_frame_from_blocks
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome, Outcome, OutcomeColumns, to_class_factor
from tidymod.targets.predictions import Interval, map_prediction_arrays, to_metric_array

PREDICTION_PREFIX = NUMERIC_COLUMN = ".pred"
CLASS_COLUMN, LOWER_COLUMN, UPPER_COLUMN = ".pred_class", ".pred_lower", ".pred_upper"
_SCALE_MESSAGE = 'scale="original" applies to numeric predictions and interval bounds only.'

type Options = Mapping[str, Any]
type Inverse = Callable[[np.ndarray], np.ndarray]


class PredictionType(Frozen):
    """One `type` of `predict`, whose values come from an engine's method `predict_<name>`.

    The values are an array with a row for each row of data, an `Interval`, or a dict of such arrays. A
    subclass implements `to_columns`, and overrides the other methods as needed.

    Attributes
    ----------
    name : str
        The value of `type`.
    outcome_type : type
        The `Outcome` class that the predictions apply to.
    option_names : tuple of str
        The options that `predict` accepts even if the engine's method lacks them.
    """

    name: str
    outcome_type: ClassVar[type[Outcome]] = Outcome
    option_names: ClassVar[tuple[str, ...]] = ()
    derived_from: ClassVar[str | None] = None  # the input of `derive`, for an engine that lacks this type
    has_one_column: ClassVar[bool] = False  # so its metrics take one `estimate` column
    is_explainable: ClassVar[bool] = False  # one number per row, or per row and class
    is_scored_from_columns: ClassVar[bool] = True  # else `save_pred` also retains the metrics' arrays
    median_columns: ClassVar[tuple[str, ...]] = ()  # summarized across resamples by the median, not the mean

    def validate_options(self, options: Options) -> Options:
        """Return `options`, validated and with their defaults."""
        return options

    def derive(self, values: Any) -> Any:
        """Compute these predictions from those of the type `derived_from`."""
        raise NotImplementedError

    def recode_levels(self, values: Any, codes: Sequence[int], level_count: int) -> Any:
        """Move class `i` of `values` to `codes[i]` of `level_count` classes. Other classes get zero."""

        def recode_array(array: np.ndarray) -> np.ndarray:
            if array.ndim == 1:
                return array
            recoded = np.zeros((len(array), level_count))
            recoded[:, codes] = array
            return recoded

        return map_prediction_arrays(recode_array, values)

    def apply_options(self, values: Any, options: Options) -> Any:
        """Apply the options that engines do not implement to an engine's `values`."""
        return values

    def invert_scale(self, values: Any, inverse: Inverse) -> Any:
        """Return `values` on the outcome's original scale. `inverse` converts one vector."""
        raise DataError(_SCALE_MESSAGE)

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        """Return the output columns, whose names start with ".pred". By default, the engine names them."""
        return values

    def to_frame(self, values: Any, outcome: Outcome, options: Options, index: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self.to_columns(values, outcome, options), index)

    def to_estimate(self, values: Any, outcome: Outcome, options: Options) -> np.ndarray:
        """Return the one array that metrics read."""
        return to_metric_array(values)

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        """Invert `to_columns`, so that metrics can be computed from saved predictions."""
        raise UsageError(
            f"Saved predictions of the type {self.name!r} cannot be scored again, because its "
            "PredictionType does not implement from_columns()."
        )

    def prepare_for_metrics(self, values: Any, outcome: Outcome, truth: np.ndarray, options: Options) -> Any:
        """Return the values that resampling scores and saves, given the encoded outcome of the same rows."""
        return values

    def add_outcome_columns(
        self, columns: dict[str, Any], outcome: Outcome, outcome_columns: OutcomeColumns
    ) -> dict[str, Any]:
        """Return the prediction `columns` of `augment` with `eval_time`, for data that have the outcome."""
        return columns

    def compute_residuals(self, columns: Mapping[str, Any], truth: Any) -> dict[str, Any]:
        """Return the residual columns that `augment` adds to `columns`, for a numeric `truth`."""
        return {}


@cache
def _get_numeric_column_index() -> pd.Index:
    return pd.Index([NUMERIC_COLUMN])


class NumericType(PredictionType):
    outcome_type = NumericOutcome
    has_one_column = is_explainable = True

    def invert_scale(self, values: Any, inverse: Inverse) -> Any:
        return inverse(values)

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        return {NUMERIC_COLUMN: values}

    def to_frame(self, values: Any, outcome: Outcome, options: Options, index: pd.Index) -> pd.DataFrame:
        return build_frame_from_blocks([(values[None], np.arange(1))], index, _get_numeric_column_index())

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        return frame[NUMERIC_COLUMN].to_numpy(float, na_value=np.nan)

    def compute_residuals(self, columns: Mapping[str, Any], truth: Any) -> dict[str, Any]:
        return {".resid": truth - columns[NUMERIC_COLUMN]}


class ClassType(PredictionType):
    """Level codes. A missing class is -1, and an equivocal class is the level count."""

    outcome_type = ClassOutcome
    derived_from = "prob"
    has_one_column = True

    def derive(self, values: Any) -> Any:
        return np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))

    def recode_levels(self, values: Any, codes: Sequence[int], level_count: int) -> Any:
        return np.array([*codes, level_count, -1])[values]

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        assert isinstance(outcome, ClassOutcome)
        return {CLASS_COLUMN: outcome.classes.holding(values).to_array()}

    def to_frame(self, values: Any, outcome: Outcome, options: Options, index: pd.Index) -> pd.DataFrame:
        classes = self.to_columns(values, outcome, options)[CLASS_COLUMN]
        return build_frame_from_blocks([(classes, np.arange(1))], index, [CLASS_COLUMN])

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        return to_class_factor(CLASS_COLUMN, Column.from_array(frame[CLASS_COLUMN])).recode(outcome.levels)


def get_probability_name(level: str) -> str:
    return f".pred_{level}"


class ProbabilityType(PredictionType):
    """An array of shape (row_count, level_count)."""

    outcome_type = ClassOutcome
    is_explainable = True

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        if "class" in outcome.levels:
            raise DataError(
                f"The outcome {outcome.name!r} has the level 'class', whose probability column would "
                "conflict with the column `.pred_class`. Rename that level."
            )
        return dict(zip(map(get_probability_name, outcome.levels), values.T, strict=True))

    def to_frame(self, values: Any, outcome: Outcome, options: Options, index: pd.Index) -> pd.DataFrame:
        names = list(self.to_columns(values, outcome, options))
        return build_frame_from_blocks([(np.array(values.T, order="C"), np.arange(len(names)))], index, names)

    def from_columns(self, frame: pd.DataFrame, outcome: Outcome, options: Options) -> Any:
        names = list(map(get_probability_name, outcome.levels))
        return frame.reindex(columns=names, fill_value=0.0).to_numpy(float)


class IntervalType(PredictionType):
    """An `Interval`."""

    option_names = ("level", "std_error")

    def validate_options(self, options: Options) -> Options:
        return {
            **options,
            "std_error": check_bool("std_error", options.get("std_error", False)),
            "level": check_number("level", options.get("level", 0.95), 0, 1, inclusive=False),
        }

    def apply_options(self, values: Any, options: Options) -> Any:
        return values if options["std_error"] else values._replace(std_error=None)

    def invert_scale(self, values: Any, inverse: Inverse) -> Any:
        if values.std_error is not None:
            raise DataError(_SCALE_MESSAGE)
        bounds = inverse(values.lower), inverse(values.upper)
        return Interval(np.minimum(*bounds), np.maximum(*bounds))

    def to_columns(self, values: Any, outcome: Outcome, options: Options) -> dict[str, Any]:
        if values.lower.ndim == 1:
            columns = {LOWER_COLUMN: values.lower, UPPER_COLUMN: values.upper}
        else:
            columns = {}
            for index, level in enumerate(outcome.levels):
                columns[f"{LOWER_COLUMN}_{level}"] = values.lower[:, index]
                columns[f"{UPPER_COLUMN}_{level}"] = values.upper[:, index]
        return columns if values.std_error is None else columns | {".std_error": values.std_error}
