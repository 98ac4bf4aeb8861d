"""Resampled metrics of predictions before and after calibration."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError, deduplicate_warnings
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.data.case_weights import is_importance_weights
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.pipe import implements
from tidymod.resampling.resample_set import ResampleSet, SplitFrame
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.equivocal import find_most_probable_codes
from tidymod.scoring.frame_verbs import MetricFrameReader, build_metric_frame
from tidymod.scoring.metric import METRICS, Metric, build_key_columns, get_output_order
from tidymod.targets.modes import CLASSIFICATION_MODE, REGRESSION_MODE
from tidymod.targets.requests import CLASS, NUMERIC, PROB
from tidymod.tuning.collecting import (
    collect_metrics,
    collect_predictions,
    collect_result_predictions,
    summarize_groups,
)
from tidymod.tuning.holdout import HoldoutPredictions
from tidymod.tuning.metric_validation import check_metrics, read_groups
from tidymod.tuning.results import TuneResults
from tidymod.uncertainty.calibration_model import CalibrationColumns, CalibrationMethod, apply_calibrator

_METRIC_COLUMNS = {"uncalibrated": ".metrics", "calibrated": ".metrics_cal"}
_CONFIG = "config"  # R's label, as there is only one candidate


class ValidationMetadata(NamedTuple):
    method: str
    description: str  # of the resamples
    columns: CalibrationColumns


class CalibrationResults(SplitFrame):
    noun: ClassVar[str] = "a result of cal_validate_*()"
    key_columns = ("splits", "id", ".metrics", ".metrics_cal")
    metadata: ValidationMetadata

    def format_heading(self) -> str:
        lines = [f"Validation of {self.metadata.method} calibration", *self.metadata.description.splitlines()]
        return "\n".join(f"# {line}" for line in lines)

    def concat_cells(self, column: str, summarize: bool) -> pd.DataFrame:
        """Concatenate the frames in `column`, prefixed with the ids. A summary omits the apparent split."""
        rows = pd.DataFrame(self)[self.find_scored_rows()] if summarize else pd.DataFrame(self)
        labels = rows[self.id_columns].take(np.arange(len(rows)).repeat(list(map(len, rows[column]))))
        table = pd.concat(rows[column].tolist(), ignore_index=True)
        return pd.concat([labels.reset_index(drop=True), table], axis=1)


class _ValidationData(NamedTuple):
    """The predictions of all rows of one frame."""

    columns: CalibrationColumns
    holdout: HoldoutPredictions
    predicted: np.ndarray
    outcomes: pd.Series
    metrics: Sequence[Metric]

    def score_rows(self, rows: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
        estimates = {NUMERIC: predicted}
        if self.columns.levels:
            estimates = {PROB: predicted, CLASS: find_most_probable_codes(predicted)}
        holdout = self.holdout.take(rows)._replace(estimates=estimates)
        names = [metric.name for metric in self.metrics]
        table = build_metric_frame(names, list(map(holdout.compute_metric, self.metrics)))
        for name, values in build_key_columns(self.metrics).items():
            table.insert(table.columns.get_loc(".estimate"), name, values)
        return table

    def build_prediction_frame(self, rows: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
        outcomes = {self.columns.truth: self.outcomes.array.take(rows), ".row": rows}
        return pd.DataFrame(self.columns.split_predictions(predicted) | outcomes)


def _align_saved_predictions(results: TuneResults) -> pd.DataFrame:
    """Return the saved predictions with one row for each data row, which is missing if never assessed."""
    table = collect_result_predictions(results, summarize=True)
    if (candidate_count := table[".config"].nunique()) > 1:
        raise UsageError(
            f"Calibration is validated for one candidate, not {candidate_count}. Choose one with "
            "filter_parameters(results, parameters=select_best(results))."
        )
    return table.set_index(".row").reindex(np.arange(len(results["splits"].iloc[0].data)))


def _read_validation_data(
    method: CalibrationMethod, source: Any, data: pd.DataFrame, truth: Any, estimate: Any, metrics: Any
) -> _ValidationData:
    frame, weights, event_level = data, None, None
    if isinstance(source, TuneResults):
        frame, event_level = _align_saved_predictions(source), source.metadata.event_level
        truth = source.metadata.outcome.name if truth is None and source.metadata.outcome else truth
        weights = frame.get(".case_weights")
    reader = MetricFrameReader(frame)
    columns, inputs = method.read_inputs(reader, truth, estimate)
    mode, default_metric = (
        (CLASSIFICATION_MODE, "brier_class") if columns.levels else (REGRESSION_MODE, "rmse")
    )
    selected = check_metrics(
        METRICS[default_metric] if metrics is None else metrics, mode, mode.default_prediction_types
    )
    holdout = HoldoutPredictions(
        np.arange(len(data)),
        inputs.truth,
        {},
        None if weights is None else weights.to_numpy(float, na_value=np.nan),
        read_groups(data, selected),
        tuple(inputs.levels),
        resolve_event_index(event_level, inputs.event),
        is_importance_weights(weights),
    )
    outcomes = pd.Series(reader.read_column(truth, "truth").values)
    ordered = [selected[index] for index in get_output_order(selected)]
    return _ValidationData(columns, holdout, inputs.estimate, outcomes, ordered)


def validate_calibration(
    method: CalibrationMethod, data: Any, truth: Any, estimate: Any, metrics: Any, save_pred: bool
) -> CalibrationResults:
    """Fit `method` to each analysis set, and score each assessment set before and after calibration."""
    if not isinstance(data, ResampleSet | TuneResults) or not len(data):
        raise make_argument_error("data", "resamples, as from vfold_cv(), or resampling results", data)
    save_pred = check_bool("save_pred", save_pred)
    frames = {id(split.data): split.data for split in data["splits"]}
    sources = {
        key: _read_validation_data(method, data, frame, truth, estimate, metrics)
        for key, frame in frames.items()
    }
    cells: dict[str, list[pd.DataFrame]] = {".metrics": [], ".metrics_cal": []}
    with deduplicate_warnings():
        for split in data["splits"]:
            source, rows = sources[id(split.data)], split.out_id
            calibrator = method.fit(source.predicted[split.in_id], source.holdout.truth[split.in_id])
            calibrated = apply_calibrator(calibrator, source.predicted[rows])
            cells[".metrics"].append(source.score_rows(rows, source.predicted[rows]))
            cells[".metrics_cal"].append(source.score_rows(rows, calibrated))
            if save_pred:
                frame = source.build_prediction_frame(rows, calibrated)
                cells.setdefault(".predictions_cal", []).append(frame)
    columns = {name: data[name].array for name in ("splits", *data.id_columns)}
    return CalibrationResults.build(
        columns | {name: make_object_array(values) for name, values in cells.items()},
        ValidationMetadata(method.name, data.metadata.description, source.columns),
    )


def _summarize_metrics(table: pd.DataFrame) -> pd.DataFrame:
    """Average each metric over the splits. A key such as `.by` distinguishes metrics of one name."""
    labels = table.loc[:, ".metric":].drop(columns=".estimate")
    key_names = labels.columns.drop(".estimator").tolist()
    groups = labels.groupby(key_names, dropna=False).ngroup().to_numpy()
    labels = labels.take(np.unique(groups, return_index=True)[1])
    return labels.assign(**summarize_groups(table[".estimate"].to_numpy(), groups))


@implements(collect_metrics, CalibrationResults)
def _collect_calibration_metrics(x: CalibrationResults, *, summarize: bool = True) -> pd.DataFrame:
    summarize, tables = check_bool("summarize", summarize), []
    for type_name, column in _METRIC_COLUMNS.items():
        table = x.concat_cells(column, summarize)
        table = _summarize_metrics(table) if summarize else table
        table.insert(table.columns.get_loc(".estimator"), ".type", type_name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True).assign(**{".config": _CONFIG})


@implements(collect_predictions, CalibrationResults)
def _collect_calibrated_predictions(x: CalibrationResults, *, summarize: bool = True) -> pd.DataFrame:
    if ".predictions_cal" not in x.columns:
        raise UsageError("These results have no calibrated predictions. Rerun with save_pred=True.")
    table = x.concat_cells(".predictions_cal", check_bool("summarize", summarize))
    if summarize:
        names = list(x.metadata.columns.estimates)
        means = table.groupby(".row")[names].mean().to_numpy()
        table = (
            table.drop(columns=x.id_columns).drop_duplicates(".row").sort_values(".row", ignore_index=True)
        )
        table[names] = means
    return table.assign(**{".config": _CONFIG, ".type": "calibrated"})
