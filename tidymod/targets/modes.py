"""`Mode` and the registry of modes."""

from collections.abc import Mapping

from tidymod.core.errors import ArgumentError, format_list
from tidymod.core.frozen import Frozen
from tidymod.core.validation import ArgumentCheck, make_argument_error
from tidymod.targets.outcomes import ClassOutcome, NumericOutcome, Outcome
from tidymod.targets.quantiles import QuantileOutcome, check_fitted_levels
from tidymod.targets.survival import SurvivalOutcome

UNKNOWN_MODE = "unknown"  # R's name for a mode that is not set yet


class Mode(Frozen):
    """A kind of modelling problem, which `set_mode` and `Engine.modes` refer to by name.

    Attributes
    ----------
    name : str
        The name, such as "regression".
    outcome_type : type
        The subclass of `Outcome` that validates and encodes the outcome.
    default_prediction_types : tuple of str
        The types that `augment` adds. The first is the default of `predict`.
    default_metric_names : tuple of str
        The metrics of resampling and tuning when `metrics` is None. See `register_metric`.
    sklearn_estimator_type : {"regressor", "classifier", None}
        The estimator that `as_sklearn` returns. With None, it raises.
    argument_checks : mapping of str to callable
        A validator for each argument that `set_mode` requires. The values are passed to the engine's `fit`,
        and become fields of the outcome.
    """

    name: str
    outcome_type: type[Outcome]
    default_prediction_types: tuple[str, ...]
    default_metric_names: tuple[str, ...] = ()
    sklearn_estimator_type: str | None = None
    argument_checks: Mapping[str, ArgumentCheck] = {}


MODES: dict[str, Mode] = {}


def register_mode(mode: Mode) -> Mode:
    """Make a mode available to model types and engines under its name.

    Parameters
    ----------
    mode : Mode
        The mode. It replaces any mode of the same name.

    Returns
    -------
    Mode
        `mode`.

    Examples
    --------
    >>> from tidymod import extend
    >>> mode = extend.Mode("robust regression", extend.NumericOutcome, ("numeric",), ("mae",))
    >>> extend.register_mode(mode).default_metric_names
    ('mae',)
    """
    if not isinstance(mode, Mode):
        raise make_argument_error("mode", "a Mode", mode)
    MODES[mode.name] = mode
    return mode


def get_mode(name: str) -> Mode:
    if name not in MODES:
        raise ArgumentError(
            f"The mode {name!r} is not registered; the modes are {format_list(MODES)}. Call register_mode(), "
            "or import the module that does."
        )
    return MODES[name]


REGRESSION_MODE = register_mode(
    Mode("regression", NumericOutcome, ("numeric",), ("rmse", "rsq"), "regressor")
)
register_mode(
    Mode(
        "quantile regression",
        QuantileOutcome,
        ("quantile",),
        ("weighted_interval_score",),
        argument_checks={"quantile_levels": check_fitted_levels},
    )
)
CLASSIFICATION_MODE = register_mode(
    Mode(
        "classification",
        ClassOutcome,
        ("class", "prob"),
        ("roc_auc", "accuracy", "brier_class"),
        "classifier",
    )
)
register_mode(Mode("censored regression", SurvivalOutcome, ("time",), ("brier_survival",)))
