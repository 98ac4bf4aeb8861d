"""User-defined metrics: from a function, or by fixing another metric's arguments."""

from collections.abc import Callable, Mapping
from inspect import Parameter, cleandoc
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.validation import check_string, describe_value, get_signature, make_argument_error
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.scoring.frame_verbs import FrameOrGroupBy
from tidymod.scoring.metric import (
    AVERAGING_ESTIMATORS,
    Metric,
    build_argument_defaults,
    check_option_names,
    has_classes,
)
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.targets.prediction_types import get_probability_name
from tidymod.targets.requests import CLASS, PROB, make_request


def _make_read_only(values: np.ndarray) -> np.ndarray:
    """Return a read-only view, as `values` may be the user's column or shared between metrics."""
    view = values.view()
    view.flags.writeable = False
    return view


def _get_user_vectors(kind: str, inputs: MetricInputs) -> tuple[Any, Any]:
    if not len(inputs.levels):
        return _make_read_only(inputs.truth), _make_read_only(inputs.estimate)
    truth = pd.Categorical.from_codes(inputs.truth.copy(), list(inputs.levels))
    if kind == CLASS.type:
        return truth, pd.Categorical.from_codes(inputs.estimate.copy(), dtype=truth.dtype)
    is_binary_probability = kind == PROB.type and len(inputs.levels) == 2
    return truth, _make_read_only(
        inputs.get_probability(inputs.event) if is_binary_probability else inputs.estimate
    )


def check_scalar_result(value: Any, function_label: str) -> float:
    if isinstance(value, np.ndarray | pd.Series) and value.size == 1:
        value = value.item()
    if not isinstance(value, Real):
        raise UsageError(f"{function_label} must return one number, not {describe_value(value)}.")
    return float(value)


def _call_with_frame(
    fn: Callable[..., Any], kind: str, inputs: MetricInputs, settings: dict[str, Any]
) -> Any:
    """Call a function written as in R, which takes a frame and its columns' names."""
    truth, estimate = _get_user_vectors(kind, inputs)
    columns = {"estimate": estimate}
    if estimate.ndim == 2:
        labels = map(inputs.get_level_name if kind == PROB.type else str, range(estimate.shape[1]))
        columns = dict(zip(map(get_probability_name, labels), estimate.T, strict=True))
    data = pd.DataFrame({"truth": truth, **columns})
    if inputs.weights is not None:
        data["case_weights"], settings["case_weights"] = inputs.weights, "case_weights"
    result = fn(data, "truth", *columns, **settings)
    return result[".estimate"] if isinstance(result, pd.DataFrame) and ".estimate" in result else result


def new_metric(
    type: str,
    fn: Callable[..., Any],
    direction: str,
    name: str | None = None,
    prediction_options: Mapping[str, Any] | None = None,
    keys: Mapping[str, Any] | None = None,
) -> Metric:
    """Make a metric of any prediction type.

    Parameters
    ----------
    type : str
        The name of the prediction type that the metric scores.
    fn : callable
        `fn(truth, estimate)` receives the result of `Outcome.encode` and the predictions, as arrays without
        missing values. The parts of an `Interval` or a dict are the columns of `estimate`.
    direction : {"minimize", "maximize", "zero"}
        Which values are best.
    name : str, optional
        The value of `.metric`. The default is the name of `fn`.
    prediction_options : mapping, optional
        The options of the prediction, such as `level`.
    keys : mapping, optional
        Result columns and their values, such as `{".level": 0.8}`, which distinguish metrics of one name.

    Returns
    -------
    Metric
        A verb that takes a frame, its `truth` column and its prediction columns, and can join a `metric_set`.

    Examples
    --------
    >>> from tidymod.extend import new_metric
    >>> def compute_coverage(truth, bounds):
    ...     return ((bounds[:, 0] <= truth) & (truth <= bounds[:, 1])).mean()
    >>> coverage = new_metric("pred_int", compute_coverage, "maximize", "coverage", {"level": 0.8})
    >>> tibble(y=[1, 5], low=[0, 1], high=[2, 3]) >> coverage(_.y, _.low, _.high)
        .metric .estimator  .estimate
    0  coverage   standard        0.5
    """
    if not callable(fn) or isinstance(fn, Metric):
        raise make_argument_error("fn", "a function of the vectors `truth` and `estimate`", fn)
    label = (
        getattr(fn, "__name__", "<lambda>").removesuffix("_vec")
        if name is None
        else check_string("name", name)
    )
    if label == "<lambda>":
        raise ArgumentError("This function has no name to show in `.metric`. Give it one with `name=`.")
    parameters = list(get_signature(fn).parameters.values())
    takes_frame = len(parameters) > 2 and parameters[1].name == "truth"
    named_defaults = {
        parameter.name: parameter.default
        for parameter in parameters[3 if takes_frame else 2 :]
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }
    options = {
        key: value
        for key, value in named_defaults.items()
        if key not in ("case_weights", "event_level", "na_rm")
    }
    if len(parameters) < 2 or any(value is Parameter.empty for value in options.values()):
        raise ArgumentError(
            f"The function for {label!r} must take the vectors `truth` and `estimate`, with a default for "
            f"each further argument, but it takes ({', '.join(parameter.name for parameter in parameters)})."
        )

    def compute_metric(inputs: MetricInputs, **settings: Any) -> float:
        if inputs.weights is not None and "case_weights" not in named_defaults:
            raise ArgumentError(f"{label}() cannot use case weights: its function lacks `case_weights`.")
        weights = None if inputs.weights is None else _make_read_only(inputs.weights)
        supplied = {"case_weights": weights, "event_level": ("first", "second")[inputs.event], "na_rm": True}
        settings |= {key: value for key, value in supplied.items() if key in named_defaults}
        value = (
            _call_with_frame(fn, type, inputs, settings)
            if takes_frame
            else fn(*_get_user_vectors(type, inputs), **settings)
        )
        return check_scalar_result(value, f"The function for {label!r}")

    request = make_request(check_string("type", type), prediction_options)
    defaults = build_argument_defaults(request, options, has_classes(request))
    estimators = AVERAGING_ESTIMATORS if "estimator" in options else ("multiclass",)
    origin = (new_metric, (type, fn, direction, name, dict(request.options), keys))
    metric = Metric(
        label, request, direction, compute_metric, defaults, estimators, fn.__doc__ or label, origin
    )
    metric.keys = dict(keys or {})
    return metric


def new_numeric_metric(fn: Callable[..., float], direction: str, name: str | None = None) -> Metric:
    """Create a metric of numeric predictions from a function.

    {scoring.custom_notes}

    Parameters
    ----------
    fn : callable
        The function `fn(truth, estimate)`, which receives two float arrays without missing values and returns
        one number. It also receives `case_weights`, an array or None, if it has that argument.
    {scoring.custom}

    Returns
    -------
    Metric
        A verb that is called like `rmse`. Its attribute `vec` is the function of vectors.

    See Also
    --------
    new_class_metric, new_prob_metric, metric_tweak

    Examples
    --------
    >>> max_error = new_numeric_metric(lambda y, fitted: abs(y - fitted).max(), "minimize", "max_error")
    >>> tibble(y=[1, 2, 3], fitted=[1.5, 2, 5]) >> max_error(_.y, _.fitted)
         .metric .estimator  .estimate
    0  max_error   standard        2.0
    """
    return new_metric("numeric", fn, direction, name)


def new_class_metric(fn: Callable[..., float], direction: str, name: str | None = None) -> Metric:
    """Create a metric of predicted classes from a function.

    {scoring.custom_notes}

    Parameters
    ----------
    fn : callable
        The function `fn(truth, estimate)`, which receives two Categoricals without missing values and returns
        one number. It also receives those of `case_weights`, `estimator` and `event_level` that it has as
        arguments.
    {scoring.custom}

    Returns
    -------
    Metric
        A verb that is called like `accuracy`. Its attribute `vec` is the function of vectors.

    See Also
    --------
    new_numeric_metric, new_prob_metric, metric_tweak

    Examples
    --------
    >>> error_count = new_class_metric(lambda y, fitted: (y != fitted).sum(), "minimize", "error_count")
    >>> load_data("two_class_example") >> error_count(_.truth, _.predicted)
           .metric .estimator  .estimate
    0  error_count     binary       81.0
    """
    return new_metric("class", fn, direction, name)


def new_prob_metric(fn: Callable[..., float], direction: str, name: str | None = None) -> Metric:
    """Create a metric of class probabilities from a function.

    {scoring.custom_notes}

    Parameters
    ----------
    fn : callable
        The function `fn(truth, estimate)`, which receives a Categorical and the probabilities and returns one
        number. The probabilities are the event's for two levels, and otherwise a matrix in level order. It
        also receives those of `case_weights`, `estimator` and `event_level` that it has as arguments.
    {scoring.custom}

    Returns
    -------
    Metric
        A verb that is called like `roc_auc`. Its attribute `vec` is the function of vectors.

    See Also
    --------
    new_numeric_metric, new_class_metric, metric_tweak

    Examples
    --------
    >>> spread = new_prob_metric(lambda y, probability: probability.std(), "maximize", "spread")
    >>> load_data("two_class_example") >> spread(_.truth, _.Class1)
      .metric .estimator  .estimate
    0  spread     binary   0.413448
    """
    return new_metric("prob", fn, direction, name)


def _make_summarizer(kind: str, doc: str) -> Callable[..., pd.DataFrame]:
    def summarize_metric(
        name: str,
        fn: Callable[..., float],
        data: FrameOrGroupBy,
        truth: ColumnName,
        *estimate: Selection,
        fn_options: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        provided = {key: value for key, value in options.items() if value is not None}
        return new_metric(kind, fn, "minimize", name)(
            data, truth, *estimate, **provided, **(fn_options or {})
        )

    summarize_metric.__name__ = summarize_metric.__qualname__ = f"{kind}_metric_summarizer"
    summarize_metric.__doc__ = cleandoc(doc)
    return summarize_metric


numeric_metric_summarizer = _make_summarizer(
    "numeric",
    """Apply a vector metric of numeric predictions to the columns of a frame.

    {scoring.summarizer}

    See Also
    --------
    new_numeric_metric : Create a metric from the vector function alone.

    Examples
    --------
    >>> data = tibble(y=[1, 2, 3], fitted=[1.5, 2, 5])
    >>> numeric_metric_summarizer("error", mae_vec, data, "y", "fitted")
      .metric .estimator  .estimate
    0   error   standard   0.833333
    """,
)
class_metric_summarizer = _make_summarizer(
    "class",
    """Apply a vector metric of predicted classes to the columns of a frame.

    {scoring.summarizer}

    See Also
    --------
    new_class_metric : Create a metric from the vector function alone.

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> class_metric_summarizer("agreement", accuracy_vec, scored, "truth", "predicted")
         .metric .estimator  .estimate
    0  agreement     binary      0.838
    """,
)
prob_metric_summarizer = _make_summarizer(
    "prob",
    """Apply a vector metric of class probabilities to the columns of a frame.

    {scoring.summarizer}

    See Also
    --------
    new_prob_metric : Create a metric from the vector function alone.

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> prob_metric_summarizer("area", roc_auc_vec, scored, "truth", "Class1")
      .metric .estimator  .estimate
    0    area     binary   0.939314
    """,
)


def _tweak_metric(name: str, base: Metric, options: Mapping[str, Any]) -> Metric:
    defaults, origin = {**base.defaults, **options}, (_tweak_metric, (name, base, options))
    doc = f"{base.name}() with {', '.join(f'`{key}`' for key in options) or 'nothing'} set.\n\n{base.__doc__}"
    metric = type(base)(
        name, base.request, base.direction, base.kernel, defaults, base.estimators, doc, origin
    )
    metric.fixed, metric.keys = {**base.fixed, **options}, base.keys
    return metric


def metric_tweak(_name: str, _fn: Metric, **options: Any) -> Metric:
    """Return a copy of a metric with a new name and new defaults.

    A `metric_set` and the tuning functions call each metric with its defaults, so use this to set an option
    such as `beta` there. The set's own `estimator`, `event_level` and `na_rm` do not override a value that is
    set here.

    Parameters
    ----------
    _name : str
        The value of `.metric`.
    _fn : Metric
        The metric to copy.
    **options
        The new defaults. The data and its columns, including `case_weights`, cannot be set.

    Returns
    -------
    Metric
        A verb with the same arguments as `_fn`.

    Examples
    --------
    >>> f2 = metric_tweak("f2", f_meas, beta=2)
    >>> load_data("two_class_example") >> metric_set(f_meas, f2)(_.truth, _.predicted)
      .metric .estimator  .estimate
    0  f_meas     binary   0.848598
    1      f2     binary   0.867074
    """
    if not isinstance(_fn, Metric):
        raise make_argument_error("_fn", "a metric, such as f_meas", _fn)
    if columns := sorted(options.keys() & {"data", "truth", "estimate", "case_weights"}):
        raise ArgumentError(f"metric_tweak() cannot fix `{columns[0]}`. Give it when you call the metric.")
    check_option_names(_fn.name, options, _fn.defaults)
    copies = {
        key: value.copy() if isinstance(value, pd.DataFrame) else value for key, value in options.items()
    }
    return _tweak_metric(check_string("_name", _name), _fn, copies)
