"""A metric: one computation on arrays, offered as a frame verb, a `_vec` function and a method for tuning."""

import functools
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from inspect import Parameter, Signature, get_annotations, signature
from typing import Any, Self

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, suggest_closest_match
from tidymod.core.frozen import make_hash_key
from tidymod.core.validation import check_bool, check_choice, make_argument_error
from tidymod.dsl.aliases import ColumnName, Frame, Selection
from tidymod.dsl.siuba_adapter import accept_expressions
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.events import SYMMETRIC_METRICS, warn_ambiguous_event
from tidymod.scoring.frame_verbs import (
    MetricFrameReader,
    add_error_context,
    build_metric_frame,
    get_probability_selectors,
    make_scoring_verb,
)
from tidymod.scoring.input_validation import (
    check_single_probability_column,
    is_count_table,
    read_count_table,
    read_metric_inputs,
)
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.vectors import VectorInput, read_matrix, read_vector
from tidymod.targets.outcomes import ClassOutcome
from tidymod.targets.requests import CLASS, PROB, PredictionRequest, make_request
from tidymod.targets.survival import EVAL_TIME_KEY

MetricKernel = Callable[..., float]
DIRECTIONS = ("maximize", "minimize", "zero")
AVERAGING_ESTIMATORS = ("macro", "macro_weighted", "micro")
METRICS: dict[str, Metric] = {}  # by name, for `Mode.default_metric_names`

# The annotations of the arguments that all metrics share, in the frame form and in the vector form.
_OPTION_TYPES = {"na_rm": bool, "estimator": str | None, "event_level": str | None}
_FRAME_TYPES = {"data": Frame, "truth": ColumnName, "estimate": ColumnName, "case_weights": ColumnName | None}
_VECTOR_TYPES = {"truth": VectorInput, "estimate": VectorInput, "case_weights": VectorInput | None}


class Metric:
    """A measure of how well predictions match the truth. Call it on a frame, or pipe a frame into it.

    `kernel(inputs, **options)` computes it. `defaults` lists the arguments that follow the columns, in order.
    `estimators` are those for more than two classes, the default first. `request` is the prediction that it
    scores, and `kind` is that request's type.
    """

    # The result columns that identify the metric besides `.metric`, and their values.
    keys: Mapping[str, Any] = {}
    vector_result_type: type = float
    base: Metric | None = None  # the metric whose `bind_eval_time` returned this one

    def __init__(
        self,
        name: str,
        request: PredictionRequest,
        direction: str,
        kernel: MetricKernel,
        defaults: Mapping[str, Any],
        estimators: tuple[str, ...],
        doc: str,
        origin: str | tuple[Callable[..., Any], tuple[Any, ...]],
    ) -> None:
        self.name = name
        self.direction = check_choice("direction", direction, DIRECTIONS)
        self.request = request
        self.kind = request.type
        self.has_classes = has_classes(request)
        self.has_one_column = request.prediction_type.has_one_column
        self.kernel = kernel
        self.defaults = defaults
        self.estimators = estimators
        # The name of a built-in metric, or else the (function, arguments) that recreate it.
        self.origin = origin
        # Options set by metric_tweak(), which a metric set does not override.
        self.fixed: Mapping[str, Any] = {}
        self.__name__ = self.__qualname__ = name
        self.__doc__ = doc
        self.__signature__ = self._build_signature(frame=True)

        def call_metric(*args: Any, **kwargs: Any) -> pd.DataFrame:
            return self._evaluate_frame(**self.__signature__.bind(*args, **kwargs).arguments)

        self._verb = make_scoring_verb(self._set_metadata(call_metric, name, self.__signature__))

    @property
    def by(self) -> str | None:
        """The column whose groups a group-wise metric compares."""
        return self.keys.get(".by")

    @property
    def eval_time(self) -> float | None:
        """The time of a metric that has a value for each evaluation time."""
        return self.keys.get(EVAL_TIME_KEY)

    @property
    def output_rank(self) -> int:
        """Results list lower ranks first: in R, class metrics precede probability metrics."""
        return int(not self.has_one_column)

    def bind_eval_time(self, eval_time: Sequence[float]) -> tuple[Metric, ...]:
        """Return the metrics that score this one's predictions at the times `eval_time`."""
        return (self,)

    def _build_signature(self, frame: bool) -> Signature:
        types = get_annotations(self.kernel) | _OPTION_TYPES | (_FRAME_TYPES if frame else _VECTOR_TYPES)
        kind: Any = Parameter.POSITIONAL_OR_KEYWORD
        required_names = ("data", "truth") if frame else ("truth",)
        parameters = [Parameter(name, kind, annotation=types[name]) for name in required_names]
        defaults = {"estimate": Parameter.empty, **self.defaults}
        if not self.has_one_column and frame:
            parameters.append(Parameter("columns", Parameter.VAR_POSITIONAL, annotation=Selection))
            kind, defaults["estimate"], types["estimate"] = Parameter.KEYWORD_ONLY, None, Selection | None
        elif not self.has_one_column:
            types["estimate"] = VectorInput | pd.DataFrame
        for name, default in defaults.items():
            parameters.append(Parameter(name, kind, default=default, annotation=types.get(name, Any)))
        return Signature(parameters, return_annotation=pd.DataFrame if frame else self.vector_result_type)

    def _set_metadata(self, function: Any, name: str, call_signature: Signature) -> Callable[..., Any]:
        """Give `function` the name and the signature that help() and error messages show."""
        function.__name__ = function.__qualname__ = name
        function.__module__ = self.__module__
        function.__signature__ = call_signature
        return function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.kind == CLASS.type and len(args) == 1 and "truth" not in kwargs and is_count_table(args[0]):
            check_option_names(self.name, kwargs, self.defaults.keys() - {"case_weights"})
            with np.errstate(all="ignore"):
                inputs = read_count_table(args[0], {**self.defaults, **kwargs}.get("event_level"))
                return build_metric_frame([self.name], [self.evaluate(inputs, kwargs)])
        return self._verb(*args, **kwargs)

    def resolve_estimator(self, inputs: MetricInputs, estimator: str | None) -> str:
        """Return the `.estimator` label, which also selects how the kernel averages over classes."""
        if not self.has_classes:
            return "standard"
        level_count = len(inputs.levels)
        if estimator is None:
            estimator = "binary" if level_count == 2 else self.estimators[0]
            if estimator == "hand_till" and inputs.weights is not None and inputs.get_frequencies() is None:
                return "macro"
            return estimator
        check_choice("estimator", estimator, ("binary", *self.estimators))
        if estimator == "binary" and level_count != 2:
            raise ArgumentError(f"The 'binary' estimator needs two levels, but `truth` has {level_count}.")
        return estimator

    def evaluate(self, inputs: MetricInputs, options: Mapping[str, Any]) -> tuple[str, float]:
        """Return (estimator, value). `options` override the defaults; the event is `inputs.event`."""
        settings = {**self.defaults, **options}
        na_rm = settings.pop("na_rm")
        del settings["case_weights"]
        settings.pop("event_level", None)
        estimator = self.resolve_estimator(inputs, settings.get("estimator"))
        if "estimator" in settings:
            settings["estimator"] = estimator
        if inputs.ambiguous_event and estimator == "binary" and self.uses_default_event():
            warn_ambiguous_event(inputs.levels)
        inputs = inputs.drop_zero_weights()
        complete = inputs.drop_missing()
        if na_rm is not True and not check_bool("na_rm", na_rm) and complete is not inputs:
            return estimator, math.nan
        return estimator, float(self.kernel(complete, **settings))

    def score(
        self,
        truth: np.ndarray,
        estimate: np.ndarray,
        n_levels: int = 0,
        weights: np.ndarray | None = None,
        event: int = 0,
        *,
        levels: Sequence[Any] | None = None,
        groups: np.ndarray | None = None,
        importance_weighted: bool = False,
    ) -> tuple[str, float]:
        """Return (estimator, value) from already validated arrays. Rows with missing values are dropped.

        Classes are level codes (-1 where missing), probabilities a matrix in level order, and `event` is the
        event's index. A metric that reads the levels' names needs `levels`, and one whose `by` is set
        needs that column's values as `groups`. With `importance_weighted`, whole `weights` are not counts.
        """
        levels = range(n_levels) if levels is None else levels
        inputs = MetricInputs(truth, estimate, weights, levels, self.resolve_event(event), groups)
        inputs.importance_weighted = importance_weighted
        with np.errstate(all="ignore"):
            return self.evaluate(inputs, {})

    def resolve_event(self, default: int) -> int:
        """Return the event index that metric_tweak() fixed, or else `default`."""
        return resolve_event_index(self.fixed.get("event_level"), default)

    def uses_default_event(self) -> bool:
        """Return whether the value for two classes can depend on which level is the default event."""
        if "event_level" not in self.defaults or self.fixed.get("event_level") is not None:
            return False
        return self.origin not in SYMMETRIC_METRICS

    def check_columns(self, inputs: MetricInputs, estimator: str | None) -> None:
        always_averages = self.estimators[0] in AVERAGING_ESTIMATORS and "estimator" not in self.defaults
        if estimator in (None, "binary") and not always_averages:
            check_single_probability_column(inputs)

    def split_by_group(self, reader: MetricFrameReader, inputs: MetricInputs) -> list[MetricInputs]:
        """Return each group's inputs, including the `by` column of a group-wise metric."""
        if self.by is not None:
            if reader.keys is not None and self.by in reader.keys.columns:
                raise UsageError(f"{self.name}() compares the groups of {self.by!r}, so do not group by it.")
            inputs.groups = reader.read_column(self.by, "by").values
        return reader.split_by_group(inputs)

    def _evaluate_frame(
        self, data: Any, truth: Any, estimate: Any = None, columns: Sequence[Any] = (), **options: Any
    ) -> pd.DataFrame:
        reader, settings = MetricFrameReader(data), {**self.defaults, **options}
        estimate = estimate if self.has_one_column else get_probability_selectors(columns, estimate)
        inputs = reader.read_inputs(
            self.kind, truth, estimate, settings["case_weights"], settings.get("event_level")
        )
        self.check_columns(inputs, settings.get("estimator"))
        groups = self.split_by_group(reader, inputs)
        return build_grouped_metric_frame(
            reader, [self], [[self.evaluate(group, options) for group in groups]]
        )

    def _evaluate_vectors(self, truth: Any, estimate: Any, **options: Any) -> float:
        settings = {**self.defaults, **options}
        weights = settings["case_weights"]
        inputs = read_metric_inputs(
            self.kind,
            read_vector(truth, "truth"),
            [read_vector(estimate, "estimate")] if self.has_one_column else read_matrix(estimate, "estimate"),
            None if weights is None else read_vector(weights, "case_weights"),
            settings.get("event_level"),
        )
        self.check_columns(inputs, settings.get("estimator"))
        return self.evaluate(inputs, options)[1]

    @functools.cached_property
    def vec(self) -> Callable[..., Any]:
        """This metric as a function of vectors that returns a number."""
        call_signature, name = self._build_signature(frame=False), f"{self.name}_vec"

        def compute_metric(*args: Any, **kwargs: Any) -> float:
            if len(args) == 2 and kwargs.keys() <= self.defaults.keys():
                return self._evaluate_vectors(*args, **kwargs)
            check_option_names(name, kwargs, call_signature.parameters)
            try:
                arguments = call_signature.bind(*args, **kwargs).arguments
            except TypeError as error:
                raise UsageError(f"{error}.") from None
            return self._evaluate_vectors(**arguments)

        # Each docstring fragment that describes the frame form has a counterpart for vectors.
        compute_metric.__doc__ = (self.__doc__ or "").replace("_frame}", "_vector}")
        function = self._set_metadata(compute_metric, name, call_signature)
        return accept_expressions(add_error_context(function))

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        # Defining __get__ makes help() treat a metric as a function and show its signature.
        return self

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.origin

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Metric) and make_hash_key(self.origin) == make_hash_key(other.origin)

    def __hash__(self) -> int:
        return hash((self.name, self.kind, self.direction))

    def format_properties(self) -> str:
        return f"direction: {self.direction}" + ("" if self.by is None else f", group-wise on: {self.by}")

    def format_class(self) -> str:
        """Return the name of R's class for this metric."""
        return f"{self.kind}_metric"

    def format_kind(self) -> str:
        return "probability" if self.request == PROB else self.kind

    def __repr__(self) -> str:
        return f"A {self.format_kind()} metric | {self.format_properties()}"


def check_option_names(function_name: str, options: Mapping[str, Any], valid_names: Collection[str]) -> None:
    if unknown_names := [name for name in options if name not in valid_names]:
        hint = suggest_closest_match(unknown_names[0], sorted(valid_names))
        raise UsageError(f"{function_name}() has no argument `{unknown_names[0]}`. {hint}")


def has_classes(request: PredictionRequest) -> bool:
    return issubclass(request.prediction_type.outcome_type, ClassOutcome)


def register_metric(metric: Metric) -> Metric:
    """Make a metric available to `Mode.default_metric_names` under its name.

    Parameters
    ----------
    metric : Metric
        The metric. It replaces any registered metric of the same name.

    Returns
    -------
    Metric
        `metric`.

    Examples
    --------
    >>> from tidymod.extend import register_metric
    >>> register_metric(metric_tweak("f2", f_meas, beta=2))
    A class metric | direction: maximize
    """
    if not isinstance(metric, Metric):
        raise make_argument_error("metric", "a metric, as from new_metric()", metric)
    METRICS[metric.name] = metric
    return metric


def get_output_order(metrics: Sequence[Metric]) -> list[int]:
    """Return the indices of `metrics` in R's output order, in which each one's evaluation times ascend."""
    names = [metric.name for metric in metrics]

    def get_sort_key(index: int) -> tuple[float, ...]:
        metric = metrics[index]
        position = (index,) if metric.eval_time is None else (names.index(metric.name), metric.eval_time)
        return metric.output_rank, *position

    return sorted(range(len(metrics)), key=get_sort_key)


def build_key_columns(metrics: Sequence[Metric]) -> dict[str, Any]:
    """Return the key columns of result rows, given each row's metric. A key that it lacks is missing."""
    key_names = dict.fromkeys(name for metric in metrics for name in metric.keys)
    return {name: pd.Series([metric.keys.get(name) for metric in metrics]).array for name in key_names}


def build_grouped_metric_frame(
    reader: MetricFrameReader, metrics: Sequence[Metric], scores: Sequence[Sequence[tuple[str, float]]]
) -> pd.DataFrame:
    """Return one row per metric and group, from each metric's list of `scores`."""
    group_count = len(scores[0])
    names = [metric.name for metric in metrics for _ in range(group_count)]
    result = build_metric_frame(names, [score for row in scores for score in row])
    for name, values in build_key_columns(metrics).items():
        # As in R, a key follows `.metric` only where the first metric has it.
        result.insert(1 if name in metrics[0].keys else result.shape[1], name, values.repeat(group_count))
    return reader.prepend_group_keys(result, [*range(group_count)] * len(metrics))


def build_argument_defaults(
    request: PredictionRequest, options: Mapping[str, Any], has_event: bool
) -> dict[str, Any]:
    """Return the defaults of `options` and of the common arguments, in yardstick's order."""
    event = {"event_level": None} if has_event else {}
    weights = {"case_weights": None}
    leading = {name: value for name, value in options.items() if name != "sum"}
    return {**leading, "na_rm": True, **options, **(event | weights if request == PROB else weights | event)}


def define_builtin_metric(
    kind: str, direction: str, estimators: tuple[str, ...] = ("multiclass",)
) -> Callable[[MetricKernel], Metric]:
    """Declare a metric by its kernel, whose arguments after `inputs` become the metric's options.

    With several `estimators`, the metric has the option `estimator`, which the kernel receives resolved.
    """
    request = make_request(kind)

    def declare_metric(kernel: MetricKernel) -> Metric:
        options = {
            name: parameter.default for name, parameter in list(signature(kernel).parameters.items())[1:]
        }
        if has_estimator := len(estimators) > 1:
            options["estimator"] = None
        has_event = has_estimator or (request == PROB and estimators == ("multiclass",))
        defaults, name = build_argument_defaults(request, options, has_event), kernel.__name__
        metric = Metric(name, request, direction, kernel, defaults, estimators, kernel.__doc__ or "", name)
        metric.__module__ = kernel.__module__
        return register_metric(metric)

    return declare_metric
