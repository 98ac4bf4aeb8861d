"""The adjustments that a tailor makes to predictions. Each works on arrays, keyed by prediction type."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from tidymod.core.errors import ArgumentError, format_count, warn
from tidymod.core.frozen import Frozen
from tidymod.core.tune_marker import Tunable, TuneMarker
from tidymod.core.validation import check_bool, check_choice, check_integer, check_number
from tidymod.grids import catalog
from tidymod.grids.parameter import Parameter
from tidymod.scoring.equivocal import classify_by_threshold, find_most_probable_codes, is_in_equivocal_zone
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.solvers.calibration import BetaForm, Calibrator, fit_calibrator

PredictionArrays = dict[str, Any]


class Target(Frozen):
    """The names of the prediction columns that a fitted tailor adjusts, and the outcome's levels."""

    estimate: str
    probabilities: tuple[str, ...] = ()  # in level order
    levels: tuple[Any, ...] = ()
    event: int = 0


class Adjustment(Frozen):
    name: ClassVar[str]
    input_type: ClassVar[str] = "prob"
    output_types: ClassVar[tuple[str, ...]] = ("class",)
    rank: ClassVar[int] = 1  # a tailor's adjustments must be in ascending order of rank
    is_generic: ClassVar[bool] = False  # whether it suits any prediction type, and may repeat
    requires_training: ClassVar[bool] = False
    tunable_arguments: ClassVar[tuple[str, ...]] = ()
    tuning_parameters: ClassVar[Mapping[str, Parameter]] = {}  # as for a step

    def validate_arguments(self) -> Self:
        return self

    def format_description(self) -> str:
        raise NotImplementedError

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        """Return the adjusted arrays, for the prediction types in `output_types`."""
        raise NotImplementedError

    def get_tuning_ids(self) -> dict[str, str]:
        """Return the tuning id of each argument that is marked with `tune()`."""
        arguments = {name: getattr(self, name) for name in self.tunable_arguments}
        return {name: value.id or name for name, value in arguments.items() if isinstance(value, TuneMarker)}

    def get_tunables(self) -> list[Tunable]:
        return [
            Tunable(name, id, "tailor", self.name, self.name, self.tuning_parameters.get(name))
            for name, id in self.get_tuning_ids().items()
        ]

    def substitute_parameters(self, values: Mapping[str, Any]) -> Self:
        changes = {name: values[id] for name, id in self.get_tuning_ids().items() if id in values}
        return self.replace(**changes).validate_arguments() if changes else self

    def _check_number_arguments(self, minimum: float, maximum: float, *names: str) -> Self:
        fixed_names = (name for name in names if name not in self.get_tuning_ids())
        return self.replace(
            **{name: check_number(name, getattr(self, name), minimum, maximum) for name in fixed_names}
        )


def _format_argument(value: Any, placeholder: str) -> str:
    return placeholder if isinstance(value, TuneMarker) else f"{value:.3g}".replace("inf", "Inf")


class Threshold(Adjustment):
    threshold: Any
    name = "probability_threshold"
    tunable_arguments = ("threshold",)

    def validate_arguments(self) -> Self:
        return self._check_number_arguments(0, 1, "threshold")

    def format_description(self) -> str:
        return f"Adjust probability threshold to {_format_argument(self.threshold, 'optimized value')}."

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        return {"class": classify_by_threshold(predictions["prob"][:, event], self.threshold, event)}


class EquivocalZone(Adjustment):
    """An equivocal prediction has the code 2, which follows those of the two classes."""

    value: Any
    threshold: Any  # None means the preceding adjustment's threshold, which is resolved at fit time
    name = "equivocal_zone"
    rank = 2
    tunable_arguments = ("value", "threshold")
    tuning_parameters = {"value": catalog.buffer()}

    def validate_arguments(self) -> Self:
        zone = self._check_number_arguments(0, 0.5, "value")
        return zone if self.threshold is None else zone._check_number_arguments(0, 1, "threshold")

    def format_description(self) -> str:
        size = "optimized size" if isinstance(self.value, TuneMarker) else f"size {self.value:.3g}"
        return f"Add equivocal zone of {size}."

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        probabilities = predictions["prob"][:, event]
        is_equivocal = is_in_equivocal_zone(probabilities, self.threshold, self.value, self.value)
        return {
            "class": np.where(is_equivocal, 2, classify_by_threshold(probabilities, self.threshold, event))
        }


class NumericRange(Adjustment):
    lower_limit: Any
    upper_limit: Any
    name = "numeric_range"
    input_type = "numeric"
    output_types = ("numeric",)
    tunable_arguments = ("lower_limit", "upper_limit")

    def validate_arguments(self) -> Self:
        checked = self._check_number_arguments(-np.inf, np.inf, *self.tunable_arguments)
        if not self.get_tuning_ids() and self.lower_limit > self.upper_limit:
            raise ArgumentError(
                f"`lower_limit` ({self.lower_limit:g}) must not be above `upper_limit` "
                f"({self.upper_limit:g})."
            )
        return checked

    def format_description(self) -> str:
        limits = ", ".join(_format_argument(limit, "?") for limit in (self.lower_limit, self.upper_limit))
        return f"Constrain numeric predictions to be between [{limits}]."

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        return {"numeric": predictions["numeric"].clip(self.lower_limit, self.upper_limit)}


class Calibration(Adjustment):
    method: Any
    smooth: bool = True
    times: int = 10
    learned: Calibrator | None = None
    compare_excluded_fields = ("learned",)
    rank = 0
    requires_training = True
    tunable_arguments = ("method",)
    input_description: ClassVar[str]
    methods: ClassVar[tuple[str, ...]]

    def validate_arguments(self) -> Self:
        if self.method is not None and not self.get_tuning_ids():
            check_choice("method", self.method, (*self.methods, "isotonic", "isotonic_boot", "none"))
        return self.replace(
            smooth=check_bool("smooth", self.smooth), times=check_integer("times", self.times, 1, 10_000)
        )

    def format_description(self) -> str:
        method_text = (
            "(method marked for optimization)"
            if self.get_tuning_ids()
            else f"using {self.method or 'default'} method"
        )
        return f"Re-calibrate {self.input_description} {method_text}."

    def fit(self, predicted: np.ndarray, truth: np.ndarray, beta_form: BetaForm | None = None) -> Self:
        """Fit the calibrator to `predicted` and `truth`, omitting rows with a missing value."""
        inputs = MetricInputs(truth, predicted).drop_missing()
        if predicted.ndim == 1:
            inputs = inputs.take(np.flatnonzero(np.isfinite(inputs.truth) & np.isfinite(inputs.estimate)))
        default_method = (
            "linear" if predicted.ndim == 1 else "logistic" if predicted.shape[1] == 2 else "multinomial"
        )
        method = self.method or default_method
        if method == "none":
            return self.replace(learned=None)
        if len(np.unique(inputs.truth)) < 2:
            warn(
                f"No calibration is applied: it needs two different outcomes, which the "
                f"{format_count(len(inputs.truth), 'complete calibration row')} lack. Use more rows."
            )
            return self.replace(learned=None)
        # With two classes the logistic and the multinomial are one model.
        method = default_method if method.startswith(("linear", "logistic", "multinomial")) else method
        smooth = self.smooth or str(self.method).endswith("_spline")
        learned = fit_calibrator(method, inputs.estimate, inputs.truth, smooth, self.times, beta_form)
        return self.replace(method=self.method or default_method, learned=learned)


class NumericCalibration(Calibration):
    name = "numeric_calibration"
    input_type = "numeric"
    output_types = ("numeric",)
    input_description = "numeric predictions"
    methods = ("linear", "linear_spline")
    tuning_parameters = {"method": catalog.cal_method_reg()}

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        return {} if self.learned is None else {"numeric": self.learned.apply(predictions["numeric"])}


class ProbabilityCalibration(Calibration):
    name = "probability_calibration"
    output_types = ("prob", "class")
    input_description = "classification probabilities"
    methods = ("logistic", "logistic_spline", "multinomial", "beta")
    tuning_parameters = {"method": catalog.cal_method_class()}

    def apply(self, predictions: PredictionArrays, event: int) -> PredictionArrays:
        if self.learned is None:
            return {}
        calibrated = self.learned.apply(predictions["prob"])
        return {"prob": calibrated, "class": find_most_probable_codes(calibrated)}
