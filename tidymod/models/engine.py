"""The `Engine` base class and the engine registry."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

from tidymod.core.errors import format_list
from tidymod.core.frozen import Frozen
from tidymod.core.validation import ArgumentCheck, get_signature
from tidymod.formulas.design import Design
from tidymod.formulas.model_matrix import IndicatorMode
from tidymod.grids.parameter import Parameter
from tidymod.models import engines
from tidymod.targets.modes import MODES, Mode, get_mode
from tidymod.targets.outcomes import Outcome
from tidymod.targets.requests import get_prediction_type

if TYPE_CHECKING:
    from tidymod.formulas.design_encoder import DesignInfo


REGRESSION, CLASSIFICATION, CENSORED = ("regression",), ("classification",), ("censored regression",)
QUANTILE = ("quantile regression",)

MAX_GRAM_COLUMNS = 10_000  # for engines that allocate several square matrices of this order, 800 MB each


class TrainedModel(NamedTuple):
    """The argument of `tidy`, `glance` and an engine's other reports.

    Attributes
    ----------
    state : object
        The return value of `Engine.fit`.
    arguments : mapping
        The keyword arguments of `Engine.fit`.
    outcome : Outcome
        What the fit learned about its outcome.
    training : Design or None
        The training rows, if the engine has `keeps_training_data`. A saved model lacks them.
    predictor_names, coefficient_names : sequence of str
        The names of the design's columns. The second starts with any "(Intercept)".
    class_names : list of str
        The labels of the class codes in `design.y`.
    """

    state: Any
    arguments: Mapping[str, Any]
    layout: DesignInfo
    outcome: Outcome
    training: Design | None = None

    @property
    def predictor_names(self) -> tuple[str, ...]:
        return self.layout.parts[0].names

    @property
    def coefficient_names(self) -> list[str]:
        return self.layout.parts[0].coefficient_names

    @property
    def intercept_count(self) -> int:
        return int(self.layout.parts[0].intercept)

    @property
    def class_names(self) -> list[str]:
        """The labels of the classes that the engine numbers from 0."""
        return [self.outcome.levels[code] for code in self.outcome.observed_codes]

    def label_predictors(self, values: Iterable[float]) -> dict[str, float]:
        return dict(zip(self.predictor_names, map(float, values), strict=True))


class Engine(Frozen):
    """The base class of an implementation of a model type.

    A subclass has class attributes, `fit`, and one `predict_<type>` for each prediction type.

    `fit(design, **arguments)` returns the fitted state as plain data. Its keywords declare the engine's
    arguments and defaults: those of the model type are main arguments, and the rest belong to `set_engine`.

    `predict_numeric(state, design)` returns a vector, and `predict_prob` an array of shape (row_count,
    class_count). The predicted class is the most probable, unless `predict_class` returns class codes.
    `predict_conf_int` and `predict_pred_int` take `level` and return an `Interval`. A registered type returns
    what its `PredictionType` reads, and any other type a dict of columns. Rows that the engine cannot use are
    removed before the call.

    The optional reports `tidy`, `glance`, `summary`, `vcov`, `log_likelihood` (value, parameter count and row
    count) and `importance` (a dict by column) take a `TrainedModel` and their own keywords.

    Attributes
    ----------
    model, name : str
        The model type, such as "linear_reg", and the name that `set_engine` takes.
    modes : tuple of str
        The supported modes. The default is regression and classification.
    indicators : {"traditional", "one_hot", "none"}
        How factors arrive: as contrasts (the default), as one indicator for each level, or as codes.
    missing : {"omit", "error", "handles"}
        What happens to a training row with a missing predictor. By default it is omitted.
    case_weights : bool
        Whether `fit` reads `design.case_weights`. If not, case weights are an error.
    specials : tuple of str
        Which of the formula parts "offset", "strata", "second" and "groups" the engine reads.
    checks : mapping of str to callable
        A validator for each argument. The method `validate` checks their combination.
    tuning_parameters : mapping of str to parameter
        The default parameter for `tune()` of each argument.
    serves : str or None
        The argument for which one fit predicts at many values, through `fit_many` and `predict_many`. To
        share a search's work over several arguments, override `get_shared_arguments`, `fit_shared` and
        `extract_submodel`.

    See Also
    --------
    register_engine, model_type

    Examples
    --------
    >>> from sklearn.linear_model import HuberRegressor
    >>> @register_engine
    ... class Huber(Engine):
    ...     model, name, modes = "linear_reg", "huber", ("regression",)
    ...
    ...     def fit(self, design, penalty=0.0, epsilon=1.35):
    ...         return HuberRegressor(alpha=penalty, epsilon=epsilon).fit(design.x, design.y)
    ...
    ...     def predict_numeric(self, state, design):
    ...         return state.predict(design.x)
    >>> cars = load_data("mtcars")
    >>> fitted = linear_reg() >> set_engine("huber", epsilon=2) >> fit("mpg ~ wt", cars)
    >>> predict(fitted, cars.head(2)).round(1)
       .pred
    0   23.1
    1   21.8
    """

    model: ClassVar[str]
    name: ClassVar[str]
    modes: ClassVar[tuple[str, ...]] = REGRESSION + CLASSIFICATION
    call: ClassVar[str] = ""  # the qualified name of the underlying solver, which `translate` shows
    # Validators by argument name, applied after the model type's.
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {}
    # default tuning parameters by argument name; they override the model type's
    tuning_parameters: ClassVar[Mapping[str, Parameter]] = {}
    indicators: ClassVar[IndicatorMode] = "traditional"
    formula_indicators: ClassVar[IndicatorMode | None] = None  # overrides it for a workflow's formula
    uses_lm_term_naming: ClassVar[bool] = False  # drops unused levels, and quotes non-syntactic names
    missing: ClassVar[str] = "omit"  # training rows with a missing predictor: "omit", "error" or "handles"
    formula_omits_missing: ClassVar[bool] = False  # as in R, a model formula drops incomplete rows
    case_weights: ClassVar[bool] = False
    specials: ClassVar[tuple[str, ...]] = ()  # of "offset", "strata", "second" and "groups"; see `Design`
    max_classes: ClassVar[int | None] = None
    max_columns: ClassVar[int | None] = None
    needs_predictors: ClassVar[bool] = True
    uses_rng: ClassVar[bool] = False  # takes its seed from `draw_seed`
    keeps_training_data: ClassVar[bool] = False  # its reports read the training rows
    serves: ClassVar[str | None] = None  # the submodel argument: one fit predicts for many of its values
    supported_types: ClassVar[tuple[str, ...]] = ()  # if given, other `predict_<type>` methods are not used
    fit: ClassVar[Callable[..., Any]]

    def get_mode_engine(self, mode: str) -> Engine:
        """Return the engine that implements `mode`. See `register_mode_engine`."""
        return _MODE_ENGINES.get((type(self), mode), self)

    @property
    def is_mode_engine(self) -> bool:
        return any(type(engine) is type(self) for engine in _MODE_ENGINES.values())

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        """Check `arguments` for conflicts with each other and with `mode`, before any fit."""

    def get_tuning_parameters(self, mode: str) -> Mapping[str, Parameter]:
        """Return `tuning_parameters`. Override this if a parameter's values depend on `mode`."""
        return self.tuning_parameters

    def supports_submodels(self, arguments: Mapping[str, Any]) -> bool:
        """Return whether submodels of a shared fit predict exactly as separate fits would."""
        return True

    def fit_many(self, design: Design, values: Sequence[Any], **arguments: Any) -> Any:
        """Return one fitted state from which `predict_many` can predict at each of `values`."""
        return self.fit(design, **arguments, **{self.serves or "": max(values)})

    def predict_many(self, state: Any, design: Design, type: str, values: Sequence[Any]) -> Sequence[Any]:
        """Return what `predict_<type>` would for each of `values`, for a default type of the mode."""
        raise NotImplementedError

    def get_shared_arguments(self, arguments: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the main arguments in which the candidates of one `fit_shared` may differ."""
        return ()

    def fit_shared(self, design: Design, candidates: Sequence[Mapping[str, Any]], **arguments: Any) -> Any:
        """Return one state for all `candidates`, each of which holds its values of the shared arguments."""
        raise NotImplementedError

    def extract_submodel(self, state: Any, candidate: Mapping[str, Any], design: Design) -> Any:
        """Return a state that predicts `design` as a separate fit of `candidate` would."""
        raise NotImplementedError

    def strip_training_data(self, state: Any) -> Any:
        """Return the state to save, without training rows that only reports or other submodels need."""
        return state

    def cache_reports(self, model: TrainedModel) -> Any:
        """Return the state with the reports that need `model.training` precomputed, before it is saved."""
        return model.state

    def extract(self, model: TrainedModel) -> Any:
        """Return the result of `extract_fit_engine`."""
        return model.state

    def format_fit(self, model: TrainedModel) -> str:
        """Return the text that a fit prints."""
        return f"{self.model}() fitted by {self.name} on {len(model.predictor_names)} columns"

    @classmethod
    @cache
    def get_parameters(cls) -> Mapping[str, inspect.Parameter]:
        """Return the keywords of `fit`, except those that `set_mode` supplies."""
        mode_names = {name for mode in cls.modes if mode in MODES for name in MODES[mode].argument_checks}
        parameters = list(get_signature(cls.fit).parameters.items())[2:]
        return {name: parameter for name, parameter in parameters if name not in mode_names}

    @classmethod
    @cache
    def get_prediction_options(cls, type: str) -> tuple[str, ...]:
        """Return the keywords of `predict_<type>`."""
        method = getattr(cls, f"predict_{type}", None)
        return tuple(get_signature(method).parameters)[3:] if method else ()

    def get_prediction_types(self, mode: str) -> list[str]:
        """Return the types that the engine predicts in `mode`, starting with the mode's defaults."""
        return _list_prediction_types(cast(type, type(self.get_mode_engine(mode))), get_mode(mode))


@cache
def _list_prediction_types(engine_class: Any, mode: Mode) -> list[str]:
    implemented_names = engine_class.supported_types or [
        name.removeprefix("predict_")
        for name in dir(engine_class)
        if name.startswith("predict_") and name != "predict_many"
    ]
    prediction_types = map(
        get_prediction_type, dict.fromkeys([*mode.default_prediction_types, *implemented_names])
    )
    return [
        prediction_type.name
        for prediction_type in prediction_types
        if issubclass(mode.outcome_type, prediction_type.outcome_type)
        and (prediction_type.name in implemented_names or prediction_type.derived_from in implemented_names)
    ]


_ENGINES: dict[str, dict[str, Engine]] = {}
_MODE_ENGINES: dict[tuple[type[Engine], str], Engine] = {}


@cache
def get_registered_engines() -> dict[str, dict[str, Engine]]:
    """Return the engines by model type and name. Built-in engines load here, so importing tidymod is fast."""
    for module in iter_modules(engines.__path__, f"{engines.__name__}."):
        import_module(module.name)
    return _ENGINES


def register_engine[E: type[Engine]](engine: E) -> E:
    """Make a subclass of `Engine` available to `set_engine`, as a class decorator.

    The engine then works in fits, workflows and tuning. It replaces any engine of the same model type and
    name.

    Parameters
    ----------
    engine : type
        A subclass of `Engine` that sets `model` and `name`.

    Returns
    -------
    type
        `engine`, unchanged.

    See Also
    --------
    Engine, model_type, show_engines

    Examples
    --------
    >>> import numpy as np
    >>> @register_engine
    ... class Median(Engine):
    ...     model, name, modes = "linear_reg", "median", ("regression",)
    ...
    ...     def fit(self, design):
    ...         return np.median(design.y)
    ...
    ...     def predict_numeric(self, state, design):
    ...         return np.full(len(design), state)
    >>> cars = load_data("mtcars")
    >>> linear_reg(engine="median") >> fit("mpg ~ wt", cars) >> predict(cars.head(2))
       .pred
    0   19.2
    1   19.2
    """
    if not engine.__module__.startswith(f"{engines.__name__}."):
        get_registered_engines()  # load the built-in engines first, so that a user's engine can override one
    _ENGINES.setdefault(engine.model, {})[engine.name] = engine()
    return engine


def register_mode_engine[E: type[Engine]](primary: type[Engine]) -> Callable[[E], E]:
    """Return a class decorator for an engine that implements some of the modes that `primary` lists.

    In R, one engine name can mean another algorithm in each mode. `primary` validates the arguments until the
    mode is set.
    """

    def decorate(engine: E) -> E:
        _MODE_ENGINES.update({(primary, mode): engine() for mode in engine.modes})
        return engine

    return decorate


def suggest_engines(model: str, is_capable: Callable[[Engine], bool]) -> str:
    """Return the hint for a feature that an engine lacks, with the engines of `model` that have it."""
    names = [name for name, engine in get_registered_engines().get(model, {}).items() if is_capable(engine)]
    return f"Remove it, or use set_engine() with {format_list(names)}." if names else "Remove it."
