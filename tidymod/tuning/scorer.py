"""The last node of a resampled pipeline, which scores one candidate's predictions on one split."""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError, warn
from tidymod.data.column import Column
from tidymod.formulas.design import Design
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import (
    get_outcome_transforms,
    get_preprocessing,
    invert_outcome_transforms,
    read_partition_outcome,
    to_original_scale,
)
from tidymod.plan.execution_state import ASSESSMENT, ExecutionState, PipelineOutput
from tidymod.plan.nodes import Scorer
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.metric import Metric
from tidymod.scoring.metric_inputs import find_missing_rows
from tidymod.targets.modes import Mode, register_mode
from tidymod.targets.outcomes import ClassOutcome, Outcome, to_class_factor
from tidymod.targets.prediction_types import PredictionType
from tidymod.targets.requests import (
    CLASS,
    PredictionRequest,
    Predictions,
    recode_predictions,
    register_prediction_type,
)
from tidymod.tuning.holdout import EQUIVOCAL_CAUSE, HoldoutPredictions, UnscoredByRequest, UnscoredRows
from tidymod.workflows.workflow import Workflow

_NO_ROWS = np.empty(0, dtype=np.intp)


class HoldoutOutcome(NamedTuple):
    """A split's assessment outcomes, on the scale that is scored."""

    outcome: Outcome  # includes levels that occur only in the assessment rows
    columns: Mapping[str, Column]
    values: np.ndarray  # from `Outcome.encode`
    rows: np.ndarray
    weights: np.ndarray | None
    scale: tuple[str, ...]  # the steps that transform it
    importance_weighted: bool = False


class CandidateScores(NamedTuple):
    """The metric values of one candidate on one split, with the outputs that the control saves."""

    values: tuple[float, ...]
    estimators: tuple[str, ...]
    scale: tuple[str, ...]
    truth_mean: float  # detects whether two results' outcomes are on the same scale
    truth: HoldoutOutcome | None = None
    predictions: Predictions | None = None
    extract: Any = None
    unscored: UnscoredByRequest = {}
    holdout: HoldoutPredictions | None = None  # with `save_pred` or `retains_predictions`


class MetricScorer(Scorer):
    """Computes the metrics from the predictions for the assessment rows."""

    metrics: tuple[Metric, ...]
    # These two are fields so that a user's definitions reach workers and checkpoint fingerprints.
    mode: Mode
    prediction_types: tuple[PredictionType, ...]
    event_level: str | None = None
    uses_original_scale: bool = False
    save_pred: bool = False
    groups: Mapping[str, np.ndarray] = {}  # the columns that group-wise metrics compare
    extract: Callable[[Workflow], Any] | None = None
    workflow: Workflow | None = None  # the candidate, for `extract`
    retains_predictions: bool = False  # for rescoring on the rows that every candidate predicted
    uses_importance_weights: bool = False

    @property
    def returns_fitted_model(self) -> bool:
        return self.extract is not None

    def register_definitions(self) -> None:
        """Register the mode and the prediction types in a worker process."""
        register_mode(self.mode)
        for prediction_type in self.prediction_types:
            register_prediction_type(prediction_type)

    def format_label(self) -> str:
        return ", ".join(metric.name for metric in self.metrics)

    @cached_property
    def _prediction_requests(self) -> tuple[PredictionRequest, ...]:
        requests = dict.fromkeys(metric.request for metric in self.metrics)
        return tuple(sorted(requests, key=lambda request: request.type))

    def get_requests(self) -> tuple[PredictionRequest, ...]:
        return self._prediction_requests

    def score(self, output: PipelineOutput) -> CandidateScores:
        state, trained_outcome = output.execution_state, output.model.outcome
        truth = _get_holdout_outcome(state, trained_outcome, self.uses_original_scale)
        if self.uses_importance_weights and truth.weights is None:
            weights = _get_assessment_design(state).case_weights
            truth = truth._replace(weights=weights, importance_weighted=weights is not None)
        if not len(truth.rows):
            raise DataError("The split has no assessment rows.")
        predictions = self._align_predictions(state, trained_outcome, truth)
        levels, event = truth.outcome.levels, resolve_event_index(self.event_level, trained_outcome.event)
        estimates = arrays = {
            request: request.prediction_type.to_estimate(values, truth.outcome, request.options)
            for request, values in predictions.items()
        }
        if (postprocessor := output.pipeline.postprocessor) is not None and CLASS in predictions:
            outcome = postprocessor.adjust_outcome(state.stages[-1].state, truth.outcome)
            if outcome is not truth.outcome:  # it has an equivocal class, which the metrics omit
                truth, codes = truth._replace(outcome=outcome), predictions[CLASS]
                estimates = arrays | {CLASS: np.where(codes == len(levels), -1, codes)}
        groups = {by: values[truth.rows] for by, values in self.groups.items()}
        holdout = HoldoutPredictions(
            truth.rows,
            truth.values,
            estimates,
            truth.weights,
            groups,
            levels,
            event,
            truth.importance_weighted,
        )
        estimators, values = zip(*map(holdout.compute_metric, self.metrics), strict=True)
        scores = CandidateScores(
            values,
            estimators,
            truth.scale,
            _compute_truth_mean(truth.values) if trained_outcome.has_scale else 0.0,
            extract=self._run_extract(output),
            unscored=_find_unscored_rows(state, holdout, arrays, self.uses_original_scale),
            holdout=holdout if self.save_pred or self.retains_predictions else None,
        )
        return scores._replace(truth=truth, predictions=predictions) if self.save_pred else scores

    def _align_predictions(
        self, state: ExecutionState, trained_outcome: Outcome, truth: HoldoutOutcome
    ) -> Predictions:
        """Return the metrics' predictions, with the levels or on the scale that is scored."""
        predictions = {
            request: request.prediction_type.prepare_for_metrics(
                state.predictions[ASSESSMENT][request], trained_outcome, truth.values, request.options
            )
            for request in self._prediction_requests
        }
        if (levels := truth.outcome.levels) != trained_outcome.levels:
            return recode_predictions(
                predictions, list(map(levels.index, trained_outcome.levels)), len(levels)
            )
        if self.uses_original_scale and trained_outcome.has_scale:
            return to_original_scale(get_preprocessing(state.stages), trained_outcome.name, predictions)
        return predictions

    def _run_extract(self, output: PipelineOutput) -> Any:
        if self.extract is None or self.workflow is None:
            return None
        try:
            return self.extract(self.workflow.replace(fitted=ModelFit.from_pipeline_output(output)))
        except Exception as error:
            warn(f"`extract` failed, so its cell holds the error. {type(error).__name__}: {error}")
            return error


def _compute_truth_mean(values: np.ndarray) -> float:
    """Return the mean with missing values as 0. `np.nansum` alone takes as long as a small metric."""
    total = float(np.add.reduce(values, axis=None))
    return (float(np.nansum(values)) if math.isnan(total) else total) / len(values)


def _find_unscored_rows(
    state: ExecutionState,
    holdout: HoldoutPredictions,
    predictions: Predictions,
    uses_original_scale: bool,
) -> UnscoredByRequest:
    """Find the assessment rows that each request's metrics omit.

    `predictions` differs from `holdout.estimates` in that an equivocal class is not missing.
    """
    design, unscored = _get_assessment_design(state), {}
    key = ("unscored", uses_original_scale, holdout.levels, holdout.importance_weighted)
    if key not in design.cache:
        design.cache[key] = _find_unscorable_rows(state, holdout)
    unscorable = design.cache[key]
    for request, estimate in holdout.estimates.items():
        if (is_omitted := find_missing_rows(estimate)) is None:
            if unscorable is not None:
                unscored[request] = unscorable
            continue
        is_missing = find_missing_rows(predictions[request])
        # Candidates that share a design usually omit the same rows, and then share one entry.
        entry_key = (*key, is_omitted.tobytes(), is_missing is not None and is_missing.tobytes())
        if entry_key not in design.cache:
            causes = [] if is_missing is None else ["missing prediction"]
            columns = () if is_missing is None else tuple(design.find_invalid_rows(allow_missing=False))
            if is_missing is None or (is_omitted & ~is_missing).any():
                causes.append(EQUIVOCAL_CAUSE)
            base = unscorable or UnscoredRows(_NO_ROWS, _NO_ROWS, ())
            rows = np.union1d(base.rows, holdout.rows[is_omitted & (holdout.rows >= 0)])
            design.cache[entry_key] = UnscoredRows(rows, base.added_rows, (*causes, *base.causes), columns)
        unscored[request] = design.cache[entry_key]
    return unscored


def _find_unscorable_rows(state: ExecutionState, holdout: HoldoutPredictions) -> UnscoredRows | None:
    """Find the rows that steps removed or added, and those without an outcome or a case weight."""
    expected, rows, added_rows, causes = state.partitions[ASSESSMENT].rows.indices, _NO_ROWS, _NO_ROWS, []
    if holdout.rows is not expected and not np.array_equal(holdout.rows, expected):
        nodes = (stage.node for stage in get_preprocessing(state.stages).stages)
        steps = ", ".join(node.format_label() for node in nodes if node.changes_rows and not node.skip)
        if len(rows := np.setdiff1d(expected, holdout.rows).astype(np.intp)):
            causes.append(f"removed by {steps}")
        if len(holdout.rows) > np.isin(expected, holdout.rows).sum():
            ordered = np.sort(holdout.rows).astype(np.intp)
            added_rows = ordered[(ordered < 0) | (np.diff(ordered, prepend=-1) == 0)]
            causes.append(f"other rows added by {steps}")
    for values, cause in ((holdout.truth, "missing outcome"), (holdout.weights, "missing case weight")):
        if values is not None and (is_missing := find_missing_rows(values)) is not None:
            rows = np.union1d(rows, holdout.rows[is_missing & (holdout.rows >= 0)])
            causes.append(cause)
    return UnscoredRows(rows, added_rows, tuple(causes)) if causes else None


def _get_assessment_design(state: ExecutionState) -> Design:
    design = state.partitions[ASSESSMENT].table
    assert isinstance(design, Design)
    return design


def _get_holdout_outcome(
    state: ExecutionState, trained_outcome: Outcome, uses_original_scale: bool
) -> HoldoutOutcome:
    """Return the assessment outcome, cached for all candidates that share the assessment design."""
    holdout = _get_assessment_design(state)
    key = ("truth", uses_original_scale, trained_outcome.levels or trained_outcome)
    if key in holdout.cache:
        return holdout.cache[key]
    pipeline = get_preprocessing(state.stages)
    outcome, name = trained_outcome, trained_outcome.name
    scale: tuple[str, ...] = ()
    columns = {name: read_partition_outcome(state, ASSESSMENT, name) for name in outcome.column_names}
    if isinstance(outcome, ClassOutcome):
        outcome, columns[name] = _add_assessment_levels(state, outcome, columns[name])
    elif outcome.has_scale and uses_original_scale:
        columns[name] = columns[name].holding(
            invert_outcome_transforms(pipeline, name, columns[name].numbers), "double"
        )
    elif outcome.has_scale:
        scale = get_outcome_transforms(pipeline, name)
    weights = holdout.case_weights if holdout.has_frequency_weights else None
    holdout.cache[key] = HoldoutOutcome(
        outcome, columns, outcome.encode_truth(columns, len(holdout)), holdout.row_indices, weights, scale
    )
    return holdout.cache[key]


def _add_assessment_levels(
    state: ExecutionState, outcome: ClassOutcome, column: Column
) -> tuple[ClassOutcome, Column]:
    """Return `outcome` and the assessment `column`, both with the levels that training lacked."""
    name, unsplit_table = outcome.name, state.presplit.table
    factor = to_class_factor(name, column)
    levels = list(factor.find_novel_levels(outcome.levels))
    if (
        column.has_inferred_levels
        and unsplit_table
        and name in unsplit_table
        and not get_preprocessing(state.stages).get_stages_modifying(name)
    ):
        levels += unsplit_table[name].levels  # so that every split is scored with the same levels
    outcome = outcome.add_levels(levels)
    return outcome, outcome.classes.holding(factor.recode(outcome.levels)) if column.is_nominal else column
