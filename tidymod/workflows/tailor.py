"""The tailor: a sequence of adjustments to a model's predictions."""

import math
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.tune_marker import Tunable
from tidymod.core.validation import check_integer
from tidymod.dsl.aliases import Expression, MaybeTune
from tidymod.dsl.evaluation import as_expression
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.grids.defaults import register_parameter_extractors
from tidymod.targets.modes import CLASSIFICATION_MODE, MODES, REGRESSION_MODE, Mode
from tidymod.workflows.adjustments import (
    Adjustment,
    Calibration,
    EquivocalZone,
    NumericCalibration,
    NumericRange,
    PredictionArrays,
    ProbabilityCalibration,
    Target,
    Threshold,
)
from tidymod.workflows.custom_adjustment import CustomAdjustment


@register_parameter_extractors
class Tailor(NotCallable, Frozen):
    adjustments: tuple[Adjustment, ...] = ()
    target: Target | None = None  # once it is fitted
    noun: ClassVar[str] = "a tailor"

    @property
    def input_type(self) -> str | None:
        return self.leading_adjustment.input_type if self.adjustments else None

    @property
    def leading_adjustment(self) -> Adjustment:
        """The adjustment that decides `input_type`: the first one, with generic ones counted last."""
        return min(self.adjustments, key=lambda adjustment: adjustment.is_generic)

    @property
    def custom_adjustments(self) -> list[CustomAdjustment]:
        return [adjustment for adjustment in self.adjustments if isinstance(adjustment, CustomAdjustment)]

    @property
    def calibration(self) -> Calibration | None:
        """The one adjustment that learns from data, which always comes first."""
        return next(
            (adjustment for adjustment in self.adjustments if isinstance(adjustment, Calibration)), None
        )

    @property
    def has_equivocal_zone(self) -> bool:
        return any(isinstance(adjustment, EquivocalZone) for adjustment in self.adjustments)

    def get_output_types(self) -> set[str]:
        return {output_type for adjustment in self.adjustments for output_type in adjustment.output_types}

    def get_tunables(self) -> list[Tunable]:
        return [tunable for adjustment in self.adjustments for tunable in adjustment.get_tunables()]

    def substitute_parameters(self, values: Mapping[str, Any]) -> Tailor:
        return Tailor(tuple(adjustment.substitute_parameters(values) for adjustment in self.adjustments))

    def check_mode(self, mode: Mode) -> None:
        if self.input_type and self.input_type not in mode.default_prediction_types:
            if self.leading_adjustment.is_generic:
                raise UsageError(
                    f"In a workflow, adjust_{self.leading_adjustment.name}() can change only '.pred' for "
                    "regression, or '.pred_class' and the probabilities for classification. This is "
                    f"{mode.name}."
                )
            required_mode = next(
                other for other in MODES.values() if self.input_type in other.default_prediction_types
            )
            raise UsageError(
                f"adjust_{self.leading_adjustment.name}() is for {required_mode.name}, but this is "
                f"{mode.name}."
            )

    def bind_target(self, target: Target, calibration: Calibration | None) -> Tailor:
        """Return the fitted tailor. `calibration` is the fitted copy of `self.calibration`."""
        if self.adjustments and not self.leading_adjustment.is_generic:
            self.check_mode(CLASSIFICATION_MODE if target.levels else REGRESSION_MODE)
        adjustments: list[Adjustment] = []
        threshold = 0.5
        for adjustment in self.adjustments:
            if isinstance(adjustment, Threshold | EquivocalZone):
                if len(target.levels) != 2:
                    raise DataError(
                        f"adjust_{adjustment.name}() needs two classes, but the outcome has "
                        f"{format_list(target.levels)}. For more, see make_class_pred()."
                    )
                threshold = threshold if adjustment.threshold is None else adjustment.threshold
                adjustment = adjustment.replace(threshold=threshold)
            if isinstance(adjustment, CustomAdjustment):
                adjustment = adjustment.replace(target=target, allows_equivocal=self.has_equivocal_zone)
            adjustments.append(
                calibration if adjustment.requires_training and calibration is not None else adjustment
            )
        return Tailor(tuple(adjustments), target)

    def apply(self, predictions: PredictionArrays) -> PredictionArrays:
        """Adjust `predictions`, which are keyed by type, unless they lack `input_type`."""
        assert self.target is not None
        if self.input_type not in predictions:
            return predictions
        with np.errstate(all="ignore"):
            for adjustment in self.adjustments:
                predictions = predictions | adjustment.apply(predictions, self.target.event)
        return predictions

    def format_lines(self) -> list[str]:
        kind = {"numeric": "regression ", "prob": "binary ", None: ""}[self.input_type]
        if self.adjustments and self.leading_adjustment.is_generic:
            kind = ""
        if self.target is not None:
            kind = {0: "regression ", 2: "binary "}.get(len(self.target.levels), "multiclass ")
        count = len(self.adjustments)
        heading = f"A {kind}postprocessor with {format_count(count, 'adjustment')}{':' if count else '.'}"
        state = "" if self.target is None else " [trained]"
        items = [f"• {adjustment.format_description()}{state}" for adjustment in self.adjustments]
        return [heading, "", *items] if items else [heading]

    def format_cell(self) -> str:
        return "<tailor>"

    def __repr__(self) -> str:
        return "\n".join(["── tailor ".ljust(80, "─"), *self.format_lines()])


def tailor() -> Tailor:
    """Create a postprocessor, which adjusts a model's predictions.

    Pipe it through `adjust_*` verbs and add it to a workflow with `add_tailor`. A calibration must come
    first, a threshold precedes an equivocal zone, and only a custom adjustment may repeat. Outside a
    workflow, `fit(x, data, outcome, estimate, probabilities)` fits it to a frame of predictions, and
    `predict` adjusts such a frame.

    Returns
    -------
    Tailor
        A tailor without adjustments.

    See Also
    --------
    adjust_probability_calibration, adjust_probability_threshold, adjust_equivocal_zone
    adjust_numeric_calibration, adjust_numeric_range, adjust_predictions_custom

    Examples
    --------
    >>> tailor() >> adjust_probability_threshold(0.3) >> adjust_equivocal_zone(0.05)
    ── tailor ──────────────────────────────────────────────────────────────────────
    A binary postprocessor with 2 adjustments:
    <BLANKLINE>
    • Adjust probability threshold to 0.3.
    • Add equivocal zone of size 0.05.
    """
    return Tailor()


def _append_adjustment(x: Tailor, new_adjustment: Adjustment) -> Tailor:
    for adjustment in x.adjustments:
        if new_adjustment.is_generic or (adjustment.is_generic and not new_adjustment.requires_training):
            continue
        if not adjustment.is_generic and adjustment.input_type != new_adjustment.input_type:
            raise UsageError(
                f"adjust_{new_adjustment.name}() cannot be combined with adjust_{adjustment.name}(): "
                "one is for numbers and the other for probabilities."
            )
        if adjustment.name == new_adjustment.name:
            raise UsageError(
                f"The tailor already has adjust_{adjustment.name}(), which can be used only once."
            )
        if adjustment.rank > new_adjustment.rank:
            raise UsageError(f"adjust_{new_adjustment.name}() must come before adjust_{adjustment.name}().")
    if x.target is not None:
        raise UsageError("This tailor is fitted. Add adjustments to the tailor from before fit().")
    return Tailor((*x.adjustments, new_adjustment.validate_arguments()))


@verb(Tailor)
def adjust_probability_threshold(x: Tailor, threshold: MaybeTune[float] = 0.5) -> Tailor:
    """Predict the event where its probability reaches a threshold.

    A lower threshold raises sensitivity and lowers specificity. The outcome must have two classes, and the
    event is the first level, or True or 1. The probabilities do not change.

    Parameters
    ----------
    {workflows.tailor}
    threshold : float, default 0.5
        The lowest probability at which the event is predicted, from 0 to 1. It is tunable.

    {workflows.returns_tailor}

    Examples
    --------
    >>> data = load_data("two_class_dat")
    >>> strict = tailor() >> adjust_probability_threshold(0.9)
    >>> fitted = workflow("Class ~ .", logistic_reg(), strict) >> fit(data)
    >>> predict(fitted, data) >> count(".pred_class")
      .pred_class    n
    0      Class1  172
    1      Class2  619
    """
    return _append_adjustment(x, Threshold(threshold))


@verb(Tailor)
def adjust_equivocal_zone(
    x: Tailor, value: MaybeTune[float] = 0.1, threshold: MaybeTune[float] | None = None
) -> Tailor:
    """Predict "[EQ]" where the event's probability is close to the threshold.

    Use it where no answer is better than an uncertain one. Class metrics omit the equivocal rows. The outcome
    must have two classes.

    Parameters
    ----------
    {workflows.tailor}
    value : float, default 0.1
        The half-width of the zone around `threshold`, from 0 to 0.5. It is tunable.
    threshold : float, optional
        The centre of the zone. The default is the threshold of `adjust_probability_threshold`, or else 0.5.
        It is tunable.

    {workflows.returns_tailor}

    Examples
    --------
    >>> data = load_data("two_class_dat")
    >>> fitted = workflow("Class ~ .", logistic_reg(), tailor() >> adjust_equivocal_zone(0.1)) >> fit(data)
    >>> predict(fitted, data) >> count(".pred_class")
      .pred_class    n
    0      Class1  399
    1      Class2  297
    2        [EQ]   95
    """
    return _append_adjustment(x, EquivocalZone(value, threshold))


@verb(Tailor)
def adjust_probability_calibration(
    x: Tailor, method: MaybeTune[str] | None = None, *, smooth: bool = True, times: int = 10
) -> Tailor:
    """Calibrate predicted probabilities to the observed class frequencies.

    A second model, fitted to rows that the first has not seen, maps each probability to the rate at which
    the class occurs. The predicted class becomes the most probable one after calibration.

    Parameters
    ----------
    {workflows.tailor}
    method : str, optional
        "logistic" (the default for two classes), "multinomial" (the default for more), "logistic_spline",
        "beta", "isotonic", "isotonic_boot" or "none". It is tunable.
    smooth : bool, default True
        Whether "logistic" and "multinomial" use splines.
    {workflows.times}

    {workflows.returns_tailor}

    Examples
    --------
    >>> tailor() >> adjust_probability_calibration("isotonic")
    ── tailor ──────────────────────────────────────────────────────────────────────
    A binary postprocessor with 1 adjustment:
    <BLANKLINE>
    • Re-calibrate classification probabilities using isotonic method.
    """
    return _append_adjustment(x, ProbabilityCalibration(method, smooth, times))


@verb(Tailor)
def adjust_numeric_calibration(
    x: Tailor, method: MaybeTune[str] | None = None, *, smooth: bool = True, times: int = 10
) -> Tailor:
    """Remove a systematic trend from numeric predictions.

    A second model, fitted to rows that the first has not seen, regresses the outcome on the prediction. Use
    it where a model, for example, underpredicts large values.

    Parameters
    ----------
    {workflows.tailor}
    method : str, optional
        "linear" (the default), "linear_spline", "isotonic", "isotonic_boot" or "none". It is tunable.
    smooth : bool, default True
        Whether "linear" uses a spline.
    {workflows.times}

    {workflows.returns_tailor}

    Examples
    --------
    >>> data = tibble(y=[2.0, 4.1, 5.9, 8.0], estimate=[1.0, 2.0, 3.0, 4.0])
    >>> fitted = tailor() >> adjust_numeric_calibration(smooth=False) >> fit(data, _.y, _.estimate)
    >>> predict(fitted, data).round(2)
         y  estimate
    0  2.0      2.03
    1  4.1      4.01
    2  5.9      5.99
    3  8.0      7.97
    """
    return _append_adjustment(x, NumericCalibration(method, smooth, times))


@verb(Tailor)
def adjust_numeric_range(
    x: Tailor, lower_limit: MaybeTune[float] = -math.inf, upper_limit: MaybeTune[float] = math.inf
) -> Tailor:
    """Clip numeric predictions to a range.

    Use it where some values are impossible, such as negative counts. The limits are on the model's scale, so
    they follow any transformation of the outcome.

    Parameters
    ----------
    {workflows.tailor}
    lower_limit : float, default -inf
        The smallest prediction. It is tunable.
    upper_limit : float, default inf
        The largest prediction. It is tunable.

    {workflows.returns_tailor}

    Examples
    --------
    >>> data = tibble(y=[0.0, 2.0], estimate=[-0.5, 2.5])
    >>> tailor() >> adjust_numeric_range(lower_limit=0) >> fit(data, _.y, _.estimate) >> predict(data)
         y  estimate
    0  0.0       0.0
    1  2.0       2.5
    """
    return _append_adjustment(x, NumericRange(lower_limit, upper_limit))


@verb(Tailor)
def adjust_predictions_custom(
    x: Tailor, /, *, _pkgs: str | Sequence[str] = (), **expressions: Expression
) -> Tailor:
    """Change predictions with expressions, as `mutate` does.

    In a workflow, the expressions read and write `.pred`, or `.pred_class` and the probabilities. On a frame,
    they may also read any column and add new ones. Changing a probability does not change the class or the
    other probabilities. Summaries and lags are rejected, and a function must treat each row separately.

    Parameters
    ----------
    {workflows.tailor}
    _pkgs : str or sequence of str, default ()
        Modules that the expressions need. They are imported at once.
    **expressions : expression
        The value of each column, in order. Write a name with a dot as `**{".pred": _[".pred"] * 2}`.

    {workflows.returns_tailor}

    Examples
    --------
    >>> data = tibble(y=[1.0, 2.0], estimate=[0.8, 2.3])
    >>> rounding = tailor() >> adjust_predictions_custom(rounded=_.estimate.round())
    >>> rounding >> fit(data, _.y, _.estimate) >> predict(data)
         y  estimate  rounded
    0  1.0       0.8      1.0
    1  2.0       2.3      2.0

    """
    for module in [_pkgs] if isinstance(_pkgs, str) else _pkgs:
        import_module(module)
    assignments = tuple((name, as_expression(value)) for name, value in expressions.items())
    return _append_adjustment(x, CustomAdjustment(assignments))


@implements(tidy, Tailor)
def _tidy_tailor(x: Tailor, number: int | None = None) -> pd.DataFrame:
    output_types = ("numeric", "prob", "class", "all")
    flags = [*(f"output_{output_type}" for output_type in output_types), "trained", "requires_training"]
    dtypes = {"number": int, "name": "str", "input": "str"} | dict.fromkeys(flags, bool)
    rows = [
        (
            position,
            adjustment.name,
            "everything" if adjustment.is_generic else adjustment.input_type.replace("prob", "probability"),
            *(
                output_type == "all" if adjustment.is_generic else output_type in adjustment.output_types
                for output_type in output_types
            ),
            x.target is not None,
            adjustment.requires_training,
        )
        for position, adjustment in enumerate(x.adjustments, 1)
    ]
    table = pd.DataFrame(rows, columns=list(dtypes)).astype(dtypes)
    if number is None:
        return table
    return table.iloc[[check_integer("number", number, 1, len(table)) - 1]].reset_index(drop=True)
