"""The model specification: a type, a mode, an engine and their arguments. Building one computes nothing."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, cast

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, TidymodError, UsageError, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.missing_names import get_engine_advice
from tidymod.core.tune_marker import Tunable, TuneMarker
from tidymod.core.validation import (
    ArgumentCheck,
    check_bool,
    check_choice,
    check_string,
    describe_value,
    drop_none_values,
    get_signature,
)
from tidymod.dsl.aliases import Vector
from tidymod.dsl.generics import update
from tidymod.dsl.pipe import implements, verb
from tidymod.grids import catalog
from tidymod.grids.parameter import Parameter
from tidymod.models.engine import Engine, get_registered_engines, suggest_engines
from tidymod.targets.modes import UNKNOWN_MODE, Mode, get_mode


class ModelType(NamedTuple):
    name: str
    title: str
    modes: tuple[str, ...]
    arguments: tuple[str, ...]
    checks: Mapping[str, ArgumentCheck]
    tuning_parameters: Mapping[str, Parameter] = {}


MODEL_TYPES: dict[str, ModelType] = {}


class ModelSpec(NotCallable, Frozen):
    """A model type with its mode, its engine and their arguments."""

    model: str
    mode: str
    engine: str
    args: Mapping[str, Any] = {}  # only the main arguments that the user set
    engine_args: Mapping[str, Any] = {}
    mode_args: Mapping[str, Any] = {}  # the arguments of `set_mode`
    noun: ClassVar[str] = "a model specification"

    @property
    def model_type_definition(self) -> ModelType:
        return MODEL_TYPES[self.model]

    @property
    def has_mode(self) -> bool:
        return self.mode != UNKNOWN_MODE

    @property
    def mode_definition(self) -> Mode:
        return get_mode(self.mode)

    @property
    def engine_definition(self) -> Engine:
        engines = get_registered_engines().get(self.model, {})
        if self.engine not in engines:
            message = f"{self.model}() has no engine {self.engine!r}. Choose from {format_list(engines)}."
            advice = get_engine_advice(self.model, self.engine)
            raise ArgumentError(f"{message} {advice}" if advice else message)
        return engines[self.engine].get_mode_engine(self.mode)

    @property
    def arguments(self) -> dict[str, Any]:
        return {**self.args, **self.engine_args, **self.mode_args}

    def get_tunables(self) -> list[Tunable]:
        return [
            Tunable(
                name, value.id or name, "model_spec", self.model, component, self._get_tuning_parameter(name)
            )
            for component, arguments in (("main", self.args), ("engine", self.engine_args))
            for name, value in arguments.items()
            if isinstance(value, TuneMarker)
        ]

    def _get_tuning_parameter(self, name: str) -> Parameter | None:
        # The boosting engines read `mtry` as a count or as a fraction, depending on `counts`.
        if name == "mtry" and isinstance(is_count := self.engine_args.get("counts"), bool):
            return catalog.mtry() if is_count else catalog.mtry_prop()
        engine_parameters = self.engine_definition.get_tuning_parameters(self.mode)
        return engine_parameters.get(name) or self.model_type_definition.tuning_parameters.get(name)

    def substitute_parameters(self, values: Mapping[str, Any]) -> ModelSpec:
        """Return a copy with each `tune()` marker replaced by the entry for its id in `values`."""

        def substitute_values(arguments: Mapping[str, Any]) -> dict[str, Any]:
            return {
                name: values.get(value.id or name, value) if isinstance(value, TuneMarker) else value
                for name, value in arguments.items()
            }

        return self.replace(
            args=substitute_values(self.args), engine_args=substitute_values(self.engine_args)
        ).validate_arguments()

    def validate_arguments(self) -> ModelSpec:
        """Return a copy with each argument validated and normalised."""
        definition, engine = self.model_type_definition, self.engine_definition
        try:
            check_choice(
                "mode",
                self.mode,
                (*definition.modes, UNKNOWN_MODE) if len(definition.modes) > 1 else definition.modes,
            )
            if self.has_mode and self.mode not in engine.modes and not self._defers_mode_check():
                raise ArgumentError(f"The {self.engine} engine has the modes {format_list(engine.modes)}.")
            _check_names(self.args, definition.arguments, "There is no argument")
            parameters = engine.get_parameters()
            engine_args = self.engine_args
            if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
                engine_argument_names = [name for name in parameters if name not in definition.arguments]
                if main_names := self.engine_args.keys() & set(definition.arguments):
                    raise ArgumentError(
                        f"`{min(main_names)}` is a main argument, so give it to {self.model}()."
                    )
                _check_names(
                    self.engine_args, engine_argument_names, f"The {self.engine} engine has no argument"
                )
                # None selects the default
                engine_args = drop_none_values(engine_args)
            main_args = {
                name: self.args[name] for name in definition.arguments if self.args.get(name) is not None
            }
            args = _apply_checks(_apply_checks(main_args, definition.checks), engine.checks)
            return self.replace(args=args, engine_args=_apply_checks(engine_args, engine.checks))
        except TidymodError as error:
            error.args = (f"{self.model}(): {error}",)
            raise

    def _defers_mode_check(self) -> bool:
        """Return whether the engine and the mode may conflict until the fit.

        Only `set_mode` can set a mode that has arguments, and it may precede or follow `set_engine`.
        """
        modes = self.engine_definition.modes
        return bool(self.mode_definition.argument_checks) or all(
            get_mode(mode).argument_checks for mode in modes
        )

    def _check_mode(self) -> None:
        engine = self.engine_definition
        if not self.has_mode:
            choices = " or ".join(map(_format_mode_call, engine.modes))
            raise UsageError(f"{self.model}() needs a mode before it is fitted: add {choices}.")
        if self.mode not in engine.modes:
            engines = get_registered_engines()[self.model]
            names = format_list(name for name, other in engines.items() if self.mode in other.modes)
            raise ArgumentError(
                f"{self.model}(): the {self.engine} engine lacks the mode {self.mode!r}. Add "
                f"{' or '.join(map(_format_mode_call, engine.modes))}, or use set_engine() with {names}."
            )
        if missing_names := self.mode_definition.argument_checks.keys() - self.mode_args.keys():
            raise ArgumentError(
                f"{self.model}() needs `{min(missing_names)}`. Add {_format_mode_call(self.mode)}."
            )

    def check_fittable(self) -> None:
        """Raise if the specification cannot be fitted to any data."""
        self._check_mode()
        engine = self.engine_definition
        if unsupported_names := self.args.keys() - engine.get_parameters().keys():
            name = min(unsupported_names)
            hint = suggest_engines(self.model, lambda other: name in other.get_parameters())
            raise ArgumentError(f"{self.model}(): the {self.engine} engine does not support `{name}`. {hint}")
        if not self.get_tunables():
            engine.validate(self.arguments, self.mode)

    def format_cell(self) -> str:
        return "<spec>"

    def __repr__(self) -> str:
        mode = self.mode if self.has_mode else "unknown mode"
        lines = [f"{self.model_type_definition.title} Model Specification ({mode})", ""]
        for heading, arguments in (
            ("Main Arguments:", self.args),
            ("Engine-Specific Arguments:", self.engine_args),
        ):
            if arguments:
                lines += [
                    heading,
                    *(f"  {name} = {_format_argument(value)}" for name, value in arguments.items()),
                    "",
                ]
        lines.append(f"Computational engine: {self.engine}")
        for name, values in self.mode_args.items():
            texts = map(_format_argument, np.atleast_1d(values).tolist())
            lines += ["", f"{name.replace('_', ' ').capitalize()}: {', '.join(texts)}."]
        return "\n".join(lines)


def _format_mode_call(mode: str) -> str:
    arguments = "".join(f", {name}=..." for name in get_mode(mode).argument_checks)
    return f'set_mode("{mode}"{arguments})'


def _format_argument(value: Any) -> str:
    return f"{value:.15g}" if isinstance(value, float) else repr(value)


def _check_names(arguments: Mapping[str, Any], valid_names: Any, message_prefix: str) -> None:
    for name in arguments:
        if name not in valid_names:
            hint = f"Valid arguments are {format_list(valid_names, 60)}." if valid_names else "It takes none."
            raise ArgumentError(f"{message_prefix} `{name}`. {hint}")


def _apply_checks(arguments: Mapping[str, Any], checks: Mapping[str, ArgumentCheck]) -> dict[str, Any]:
    checked = {}
    for name, value in arguments.items():
        value = value.item() if isinstance(value, np.generic) else value
        skip_check = name not in checks or value is None or isinstance(value, TuneMarker)
        checked[name] = value if skip_check else checks[name](name, value)
    return checked


def model_type[F: Callable[..., Any]](
    title: str,
    modes: tuple[str, ...],
    tuning_parameters: Mapping[str, Parameter] = {},
    **checks: ArgumentCheck,
) -> Callable[[F], F]:
    """Declare a new model type, as a decorator of its constructor.

    The decorated function needs only a signature and a docstring. The signature has `mode`, `engine` and
    the main arguments, with their defaults. Register at least one engine for the type before you call the
    constructor.

    Parameters
    ----------
    title : str
        The name that a specification prints, such as "Random Forest".
    modes : tuple of str
        The modes that the type supports.
    tuning_parameters : mapping of str to parameter, default {default}
        The default tuning parameter of each argument for which it is not the built-in parameter of the same
        name.
    **checks
        A validator for each main argument. It takes the argument's name and value, and returns the value or
        raises.

    Returns
    -------
    callable
        A decorator that turns the function into a constructor of `ModelSpec`.

    See Also
    --------
    Engine, register_engine

    Examples
    --------
    >>> import numpy as np
    >>> @model_type("Constant", ("regression",))
    ... def constant_reg(mode="regression", engine="median"):
    ...     "Predict one value for every row."
    >>> @register_engine
    ... class Median(Engine):
    ...     model, name, modes = "constant_reg", "median", ("regression",)
    ...
    ...     def fit(self, design):
    ...         return np.median(design.y)
    ...
    ...     def predict_numeric(self, state, design):
    ...         return np.full(len(design), state)
    >>> cars = load_data("mtcars")
    >>> constant_reg() >> fit("mpg ~ wt", cars) >> predict(cars.head(2))
       .pred
    0   19.2
    1   19.2
    """

    def decorate(declaration: F) -> F:
        name, code = declaration.__name__, declaration.__code__
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        arguments = tuple(parameter for parameter in parameters if parameter not in ("mode", "engine"))
        MODEL_TYPES[name] = ModelType(name, title, modes, arguments, checks, tuning_parameters)
        get_cached_signature = functools.cache(lambda: get_signature(declaration))

        @functools.wraps(declaration)
        def constructor(*args: Any, **kwargs: Any) -> ModelSpec:
            _check_names(kwargs, parameters, f"{name}() has no argument")
            bound = get_cached_signature().bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = dict(bound.arguments)
            return ModelSpec(
                name, arguments.pop("mode"), arguments.pop("engine"), arguments
            ).validate_arguments()

        return cast(F, constructor)

    return decorate


def _normalize_argument_names(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name.replace(".", "_"): value for name, value in arguments.items()}


@verb(ModelSpec)
def set_engine(object: ModelSpec, engine: str, **arguments: Any) -> ModelSpec:
    """Choose a model's engine, and set the arguments that only that engine has.

    An engine has R's name and fits R's model with R's defaults. The help of each model type lists its
    engines and their arguments. A name that has a dot in R has an underscore here.

    Parameters
    ----------
    {models.spec}
    engine : str
        The name of the engine, such as "glmnet".
    **arguments
        The engine's arguments, which may be `tune()`. They replace all earlier engine arguments. An unknown
        name is an error.

    Returns
    -------
    {models.returns_changed_spec}

    See Also
    --------
    show_engines, set_args, translate

    Examples
    --------
    >>> rand_forest("regression", trees=200) >> set_engine("ranger", importance="impurity")
    Random Forest Model Specification (regression)
    <BLANKLINE>
    Main Arguments:
      trees = 200
    <BLANKLINE>
    Engine-Specific Arguments:
      importance = 'impurity'
    <BLANKLINE>
    Computational engine: ranger
    """
    return object.replace(
        engine=check_string("engine", engine), engine_args=_normalize_argument_names(arguments)
    ).validate_arguments()


@verb(ModelSpec)
def set_mode(
    object: ModelSpec, mode: str, quantile_levels: float | Vector | None = None, **arguments: Any
) -> ModelSpec:
    """Set the kind of outcome that a model predicts.

    A model type that supports several modes needs one before it is fitted.

    Parameters
    ----------
    {models.spec}
    mode : str
        "regression", "classification", "censored regression", "quantile regression" or a registered mode.
        The model type and its engine must support it.
    quantile_levels : float or sequence of float, optional
        For quantile regression, which requires them, the probabilities of the quantiles to predict. They
        must be increasing, above 0 and below 1.
    **arguments
        The arguments of a registered mode.

    Returns
    -------
    {models.returns_changed_spec}

    See Also
    --------
    set_engine, show_engines

    Examples
    --------
    >>> decision_tree() >> set_mode("classification")
    Decision Tree Model Specification (classification)
    <BLANKLINE>
    Computational engine: rpart
    """
    spec = object.replace(mode=mode).validate_arguments()
    checks = spec.mode_definition.argument_checks if spec.has_mode else {}
    if quantile_levels is not None:
        arguments["quantile_levels"] = quantile_levels
    _check_names(arguments, checks, f"The mode {mode!r} has no argument")
    return spec.replace(mode_args={name: check(name, arguments.get(name)) for name, check in checks.items()})


@verb(ModelSpec)
def set_args(object: ModelSpec, **arguments: Any) -> ModelSpec:
    """Change some of a model's arguments, and keep the others.

    A name is a main argument if the model type has it, and otherwise an engine argument.

    Parameters
    ----------
    {models.spec}
    **arguments
        The new values, which may be `tune()`. None restores the default, except that it makes a prior of
        the stan engines flat.

    Returns
    -------
    {models.returns_changed_spec}

    See Also
    --------
    set_engine, update

    Examples
    --------
    >>> rand_forest("regression", trees=200) >> set_args(mtry=3, importance="impurity")
    Random Forest Model Specification (regression)
    <BLANKLINE>
    Main Arguments:
      mtry = 3
      trees = 200
    <BLANKLINE>
    Engine-Specific Arguments:
      importance = 'impurity'
    <BLANKLINE>
    Computational engine: ranger
    """
    engine_args = _normalize_argument_names(arguments)
    main_args = {
        name: engine_args.pop(name) for name in object.model_type_definition.arguments if name in engine_args
    }
    return object.replace(
        args={**object.args, **main_args}, engine_args={**object.engine_args, **engine_args}
    ).validate_arguments()


type ParameterValues = pd.DataFrame | pd.Series | Mapping[str, Any]


def to_parameter_dict(parameters: Any) -> dict[str, Any]:
    """Return a candidate's parameter values as a dict, from a one-row frame or a mapping."""
    if isinstance(parameters, pd.DataFrame):
        if len(parameters) != 1:
            raise ArgumentError(
                f"`parameters` must have one row, as from select_best(), not {len(parameters)}."
            )
        return parameters.to_dict("records")[0]
    if not isinstance(parameters, Mapping | pd.Series):
        raise UsageError(
            f"`parameters` must be a frame of one row or a dict, not {describe_value(parameters)}."
        )
    return dict(parameters.items())


@implements(update, ModelSpec)
def _update_spec(
    object: ModelSpec, parameters: ParameterValues | None = None, fresh: bool = False, **changes: Any
) -> ModelSpec:
    values = {} if parameters is None else to_parameter_dict(parameters)
    values.pop(".config", None)
    if check_bool("fresh", fresh):
        object = object.replace(args={})
    return set_args(object, **(changes | values))


class Translation(NamedTuple):
    spec: ModelSpec
    call: str

    def __repr__(self) -> str:
        return f"{self.spec!r}\n\nModel fit template:\n{self.call}"


@verb(ModelSpec)
def translate(x: ModelSpec, engine: str | None = None) -> Translation:
    """Show the call that fits a specification, with the defaults filled in.

    Use it to see which solver runs and which values it receives. The specification needs a mode.

    Parameters
    ----------
    x : ModelSpec
        A model specification.
    engine : str or None, default {default}
        Another engine to show, in place of that of `x` and its engine arguments.

    Returns
    -------
    Translation
        An object that prints the specification and the call, and holds them in `spec` and `call`.

    See Also
    --------
    set_engine, show_engines

    Examples
    --------
    >>> linear_reg() >> translate()
    Linear Regression Model Specification (regression)
    <BLANKLINE>
    Computational engine: lm
    <BLANKLINE>
    Model fit template:
    tidymod.solvers.least_squares.solve_least_squares(x, y, weights, singular_ok=True, tol=1e-07)
    """
    x = x if engine in (None, x.engine) else set_engine(x, engine)
    x.check_fittable()
    definition = x.engine_definition
    defaults = {
        name: parameter.default
        for name, parameter in definition.get_parameters().items()
        if parameter.default not in (None, parameter.empty)
    }
    formatted_arguments = [
        f"{name}={_format_argument(value)}" for name, value in (defaults | x.arguments).items()
    ]
    call = definition.call or f"{type(definition).__module__}.{type(definition).__name__}.fit"
    data_arguments = ["x", "y", "weights"] if definition.case_weights else ["x", "y"]
    return Translation(x, f"{call}({', '.join([*data_arguments, *formatted_arguments])})")


def show_engines(x: str) -> pd.DataFrame:
    """List the engines of a model type and their modes.

    The list includes the engines that `register_engine` has added.

    Parameters
    ----------
    x : str
        The name of a model type, such as "linear_reg".

    Returns
    -------
    DataFrame
        The columns `engine` and `mode`, with one row for each combination.

    See Also
    --------
    set_engine, register_engine

    Examples
    --------
    >>> show_engines("decision_tree")
      engine                 mode
    0  rpart           regression
    1  rpart       classification
    2  rpart  censored regression
    """
    engines = get_registered_engines().get(check_choice("x", x, MODEL_TYPES), {})
    rows = [(name, mode) for name, engine in engines.items() for mode in engine.modes]
    return pd.DataFrame(rows, columns=["engine", "mode"])
