"""A calibration that is fitted to a frame of predictions, and `cal_apply`."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import make_argument_error
from tidymod.data.factor_levels import format_level
from tidymod.dataframes.aggregation import group_by
from tidymod.dataframes.verb_context import VerbContext, get_group_keys
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.selector_nodes import NameSelector, as_selector, select_names
from tidymod.models.spec import ParameterValues
from tidymod.scoring.class_inputs import sort_columns_by_level
from tidymod.scoring.equivocal import find_most_probable_codes, read_probability_vector
from tidymod.scoring.frame_verbs import FrameOrGroupBy, MetricFrameReader, make_scoring_verb
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import to_float_array
from tidymod.solvers.calibration import BetaForm, Calibrator
from tidymod.targets.prediction_types import CLASS_COLUMN, NUMERIC_COLUMN, PREDICTION_PREFIX
from tidymod.tuning.collecting import collect_result_predictions
from tidymod.tuning.results import TuneResults
from tidymod.workflows.adjustments import NumericCalibration, ProbabilityCalibration

type GroupKey = tuple[str | None, ...]  # the formatted values of the grouping columns; None if missing

# The prediction type of each method that supports only one.
_TYPE_BY_METHOD = {"linear": "numeric", "logistic": "prob", "multinomial": "prob", "beta": "prob"}


class CalibrationColumns(Frozen):
    """The columns of a frame that hold the outcomes and the predictions."""

    truth: str
    estimates: tuple[str, ...]  # in level order
    levels: tuple[Any, ...] = ()
    event: int = 0  # for two classes with one column, the level whose probability it holds

    def read_predictions(self, reader: MetricFrameReader) -> np.ndarray:
        """Return the numeric predictions, or the probabilities with one column for each level."""
        columns = [reader.read_column(name, "estimate") for name in self.estimates]
        if not self.levels:
            return to_float_array(columns[0])
        vectors = list(map(read_probability_vector, columns))
        if len(vectors) == 1:
            vectors.insert(1 - self.event, 1 - vectors[0])
        return np.column_stack(vectors)

    def split_predictions(self, predictions: np.ndarray) -> dict[str, np.ndarray]:
        """Invert `read_predictions`: return the values by column name."""
        if len(self.estimates) == 1:
            return {self.estimates[0]: predictions[:, self.event] if self.levels else predictions}
        return dict(zip(self.estimates, predictions.T, strict=True))


class CalibrationMethod(Frozen):
    """A method with its options. It fits the same calibrators as a tailor."""

    name: str
    smooth: bool = True
    times: int = 10
    beta_form: BetaForm = BetaForm()

    def fit(self, predicted: np.ndarray, truth: np.ndarray) -> Calibrator | None:
        adjustment_type = NumericCalibration if predicted.ndim == 1 else ProbabilityCalibration
        adjustment = adjustment_type(self.name, self.smooth, self.times).validate_arguments()
        return adjustment.fit(predicted, truth, self.beta_form).learned

    def read_inputs(
        self, reader: MetricFrameReader, truth: Any, estimate: Any
    ) -> tuple[CalibrationColumns, MetricInputs]:
        """Select and validate the columns. The inputs' estimate is that of `read_predictions`."""
        if truth is None:
            raise UsageError("Name the column of outcomes as `truth`.")
        outcomes = reader.read_column(truth, "truth")
        names = self._select_estimates(reader, estimate)
        is_numeric = (
            len(names) == 1
            and outcomes.values.dtype.kind in "fiu"
            and not names[0].startswith(f"{PREDICTION_PREFIX}_")
        )
        kind = _TYPE_BY_METHOD.get(self.name, "numeric" if is_numeric else "prob")
        if kind == "numeric" and len(names) > 1:
            raise ArgumentError(f"`estimate` must select one column of numbers, not {format_list(names)}.")
        inputs = reader.read_inputs(kind, truth, names if kind == "prob" else names[0], None, None)
        if self.name == "logistic" and len(inputs.levels) > 2:
            raise DataError(
                f"Logistic calibration needs two classes, but `truth` has {format_list(inputs.levels)}. Use "
                "multinomial calibration."
            )
        if len(names) > 1:
            vectors = [reader.read_column(name, "estimate") for name in names]
            names = [vector.name for vector in sort_columns_by_level(vectors, list(inputs.levels))]
        columns = CalibrationColumns(outcomes.name, tuple(names), tuple(inputs.levels), inputs.event)
        predicted = columns.read_predictions(reader)
        return columns, MetricInputs(inputs.truth, predicted, None, inputs.levels, inputs.event)

    def _select_estimates(self, reader: MetricFrameReader, estimate: Any) -> list[str]:
        if estimate is not None:
            names = select_names(reader.schema, [estimate])
        elif NUMERIC_COLUMN in reader.schema and _TYPE_BY_METHOD.get(self.name) != "prob":
            names = [NUMERIC_COLUMN]
        else:
            is_probability_method = _TYPE_BY_METHOD.get(self.name) != "numeric"
            prefix = f"{PREDICTION_PREFIX}_"
            names = [name for name in reader.schema if is_probability_method and name.startswith(prefix)]
        if not (names := [name for name in names if name != CLASS_COLUMN]):
            raise UsageError(
                f"No column of predictions was found for {self.name} calibration. Name them as `estimate`."
            )
        return names


class CalibrationModel(NotCallable, Frozen):
    method: str
    columns: CalibrationColumns
    group_names: tuple[str, ...]
    calibrators: Mapping[GroupKey, Calibrator | None]  # None leaves the predictions unchanged
    row_count: int
    noun: ClassVar[str] = "a result of cal_estimate_*()"

    def calibrate(self, reader: MetricFrameReader) -> np.ndarray:
        predicted = self.columns.read_predictions(reader)
        calibrated = np.full(predicted.shape, np.nan)
        for key, rows in _find_group_rows(reader.frame, self.group_names).items():
            if key not in self.calibrators:
                raise DataError(
                    f"No calibration was estimated for the group {format_list(key)} of "
                    f"{format_list(self.group_names)}."
                )
            calibrated[rows] = apply_calibrator(self.calibrators[key], predicted[rows])
        return calibrated

    def format_cell(self) -> str:
        return "<calibration>"

    def __repr__(self) -> str:
        lines = [
            "Probability calibration" if self.columns.levels else "Regression calibration",
            f"method: {self.method}",
            f"rows: {self.row_count:,}",
            f"truth: {self.columns.truth}",
            f"estimate: {', '.join(self.columns.estimates)}",
        ]
        if self.group_names:
            lines.append(f"groups: {len(self.calibrators):,}, by {', '.join(self.group_names)}")
        return "\n  ".join(lines)


def apply_calibrator(calibrator: Calibrator | None, predicted: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return predicted if calibrator is None or not len(predicted) else calibrator.apply(predicted)


def _find_group_rows(frame: pd.DataFrame, names: tuple[str, ...]) -> dict[GroupKey, Any]:
    """Return the row indices of each group. Keys are text, so that they match across dtypes."""
    if not names:
        return {(): slice(None)}
    reader = MetricFrameReader(group_by(frame, list(names)))
    assert reader.keys is not None
    row_indices = np.arange(len(frame))
    groups = reader.split_by_group(MetricInputs(row_indices, row_indices))
    keys = reader.keys.itertuples(index=False)
    return {
        tuple(None if pd.isna(value) else format_level(value) for value in key): group.truth
        for key, group in zip(keys, groups, strict=True)
    }


def _get_prediction_frame(data: Any, parameters: Any) -> Any:
    """Return `data`, or the saved predictions of results, averaged for each data row."""
    if isinstance(data, TuneResults):
        return collect_result_predictions(data, summarize=True, parameters=parameters)
    if parameters is not None:
        raise ArgumentError("`parameters` applies only to tuning results. Filter the frame instead.")
    return data


def estimate_calibration(
    method: CalibrationMethod, data: Any, truth: Any, estimate: Any, parameters: Any, by: Any
) -> CalibrationModel:
    frame = _get_prediction_frame(data, parameters)
    reader = MetricFrameReader(frame)
    group_names = get_group_keys(frame) + ([] if by is None else select_names(reader.schema, [by]))
    if isinstance(data, TuneResults):
        truth = data.metadata.outcome.name if truth is None and data.metadata.outcome else truth
        group_names += [".config"] if frame[".config"].nunique() > 1 else []
    columns, inputs = method.read_inputs(reader, truth, estimate)
    if not (row_count := len(inputs.drop_missing().truth)):
        raise DataError("No row has both an outcome and a prediction.")
    names = tuple(dict.fromkeys(group_names))
    calibrators = {
        key: method.fit(inputs.estimate[rows], inputs.truth[rows])
        for key, rows in _find_group_rows(reader.frame, names).items()
    }
    return CalibrationModel(method.name, columns, names, calibrators, row_count)


def _resolve_class_column(reader: MetricFrameReader, pred_class: Any) -> tuple[str, bool]:
    """Return the name of the column `pred_class`, which may be new, and whether it is ordered."""
    selector = as_selector(pred_class)
    names = selector.names if isinstance(selector, NameSelector) else ()
    if len(names) == 1 and names[0] not in reader.schema:
        return names[0], False
    classes = reader.read_column(pred_class, "pred_class")
    return classes.name, getattr(classes.values, "ordered", False)


@make_scoring_verb
def cal_apply(
    data: FrameOrGroupBy,
    object: CalibrationModel,
    pred_class: ColumnName | None = None,
    parameters: ParameterValues | None = None,
) -> pd.DataFrame:
    """Replace predictions by their calibrated values.

    The columns are those that the calibration was estimated from. The outcomes are not needed, and the rows
    keep their order.

    Parameters
    ----------
    data : DataFrame or TuneResults
        The predictions, or results with `save_pred=True`, whose predictions are averaged for each row.
    object : CalibrationModel
        The result of a `cal_estimate_*` function.
    pred_class : column, optional
        A new or existing column, which is set to the most probable class after calibration and placed last.
        For results the default is `.pred_class`, and for a frame no class is changed.
    parameters : DataFrame or dict, optional
        For results, the candidates to keep.

    Returns
    -------
    DataFrame
        `data`, or its predictions, with the calibrated columns.

    See Also
    --------
    cal_estimate_logistic, cal_estimate_linear, adjust_probability_calibration

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> calibration = cal_estimate_beta(scores[:400], "truth", estimate=["Class1", "Class2"])
    >>> cal_apply(scores[400:403], calibration, pred_class="predicted").round(3)
          truth  Class1  Class2 predicted
    400  Class1   0.995   0.005    Class1
    401  Class1   0.957   0.043    Class1
    402  Class1   0.992   0.008    Class1

    """
    if not isinstance(object, CalibrationModel):
        raise make_argument_error("object", CalibrationModel.noun, object)
    frame = _get_prediction_frame(data, parameters)
    reader = MetricFrameReader(frame)
    calibrated = object.calibrate(reader)
    columns: dict[str, Any] = object.columns.split_predictions(calibrated)
    if pred_class is None and isinstance(data, TuneResults) and CLASS_COLUMN in reader.schema:
        pred_class = CLASS_COLUMN
    verb_context = VerbContext(frame)
    names = list(verb_context)
    if pred_class is not None:
        if not object.columns.levels:
            raise ArgumentError("`pred_class` applies only to the calibration of probabilities.")
        class_name, is_ordered = _resolve_class_column(reader, pred_class)
        columns[class_name] = pd.Categorical.from_codes(
            find_most_probable_codes(calibrated), pd.Index(object.columns.levels), is_ordered
        )
        names = [*verb_context.get_other_columns([class_name]), class_name]
    verb_context.update_columns({name: pd.Series(values) for name, values in columns.items()})
    verb_context.keep_columns(names)
    return verb_context.build_aligned_result()
