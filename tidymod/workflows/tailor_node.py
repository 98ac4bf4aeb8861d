"""The plan node that fits a tailor and applies it to a model's predictions."""

from collections.abc import Hashable, Sequence
from typing import Self

from tidymod.core.errors import UsageError, format_list
from tidymod.models.engine import TrainedModel
from tidymod.models.outcome_scale import read_partition_outcome
from tidymod.plan.execution_state import CALIBRATION, ExecutionState
from tidymod.plan.nodes import CalibrationData, PostprocessorNode
from tidymod.targets.outcomes import ClassOutcome, EquivocalOutcome, Outcome
from tidymod.targets.prediction_types import CLASS_COLUMN, NUMERIC_COLUMN, get_probability_name
from tidymod.targets.requests import CLASS, NUMERIC, PROB, PredictionRequest, Predictions, make_request
from tidymod.workflows.adjustments import Calibration, Target
from tidymod.workflows.tailor import Tailor

_ADJUSTABLE_REQUESTS = (NUMERIC, CLASS, PROB)


class TailorNode(PostprocessorNode):
    """A postprocessor whose state is the fitted tailor. The equivocal class code is `len(levels)`."""

    tailor: Tailor

    def format_label(self) -> str:
        return " > ".join(adjustment.name for adjustment in self.tailor.adjustments) or "tailor"

    def describe_location(self) -> str:
        return "the tailor"

    def get_shared_fit_key(self) -> Hashable:
        # Only a calibration learns, so tailors that differ in the values of later adjustments share a fit.
        return (self.tailor.calibration, self.format_label())

    def merge_for_shared_fit(self, members: Sequence[Self]) -> Self:
        return self

    def get_requests(self) -> tuple[PredictionRequest, ...]:
        if self.tailor.custom_adjustments and self.tailor.input_type == PROB.type:
            return (PROB, CLASS)  # an expression may read both
        return () if self.tailor.input_type is None else (make_request(self.tailor.input_type),)

    def extend_requests(
        self, requests: Sequence[PredictionRequest], for_submodels: bool
    ) -> Sequence[PredictionRequest]:
        tailor, types = self.tailor, {request.type for request in requests}
        other_types = types - {request.type for request in _ADJUSTABLE_REQUESTS}
        if (other_types and tailor.get_output_types() - {CLASS.type}) or (
            for_submodels and tailor.calibration
        ):
            description = (
                f"predictions of type {format_list(sorted(other_types))}"
                if other_types
                else "other values of a parameter"
            )
            raise UsageError(
                f"The workflow's tailor cannot adjust {description}. The model's own predictions come from "
                "extract_fit_parsnip(), and adjusted intervals from int_conformal_split()."
            )
        if tailor.get_output_types().isdisjoint(types):
            return requests
        return list(dict.fromkeys([*requests, *self.get_requests()]))

    def read_calibration_data(self, execution_state: ExecutionState) -> CalibrationData:
        outcome = execution_state.stages[-1].state.outcome
        columns = {
            name: read_partition_outcome(execution_state, CALIBRATION, name) for name in outcome.column_names
        }
        return CalibrationData(execution_state.predictions[CALIBRATION], outcome.encode(columns))

    def fit_calibration(self, data: CalibrationData) -> Calibration | None:
        calibration = self.tailor.calibration
        return calibration and calibration.fit(
            data.predictions[make_request(calibration.input_type)], data.truth
        )

    def build_state(self, model: TrainedModel, calibration: Calibration | None) -> Tailor:
        fitted = self.tailor.bind_target(_build_tailor_target(model.outcome), calibration)
        for adjustment in fitted.custom_adjustments:
            adjustment.check_workflow_columns()
        return fitted

    def adjust_predictions(self, state: Tailor, predictions: Predictions) -> Predictions:
        adjusted = state.apply(
            {request.type: predictions[request] for request in _ADJUSTABLE_REQUESTS if request in predictions}
        )
        return predictions | {make_request(name): values for name, values in adjusted.items()}

    def adjust_outcome(self, state: Tailor, outcome: Outcome) -> Outcome:
        return EquivocalOutcome.from_outcome(outcome) if state.has_equivocal_zone else outcome


def _build_tailor_target(outcome: Outcome) -> Target:
    if not isinstance(outcome, ClassOutcome):
        return Target(NUMERIC_COLUMN)
    levels = outcome.levels if outcome.classes.labels is None else tuple(outcome.classes.labels)
    return Target(CLASS_COLUMN, tuple(map(get_probability_name, outcome.levels)), levels, outcome.event)
