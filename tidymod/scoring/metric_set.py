"""Several metrics computed together."""

from collections.abc import Iterator
from inspect import signature
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.core.validation import check_choice, describe_value
from tidymod.data.pandas_interop import check_frame, infer_column_type
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements
from tidymod.scoring.class_inputs import encode_binary
from tidymod.scoring.class_metrics import accuracy, kap
from tidymod.scoring.frame_verbs import FrameOrGroupBy, MetricFrameReader, make_scoring_verb
from tidymod.scoring.metric import AVERAGING_ESTIMATORS, Metric, build_grouped_metric_frame, get_output_order
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.numeric_metrics import mae, rmse, rsq
from tidymod.scoring.probability_metrics import mn_log_loss, roc_auc
from tidymod.scoring.survival_metric import SurvivalMetric, compute_survival_metrics
from tidymod.scoring.vectors import NUMERIC_TYPES
from tidymod.targets.survival import SurvivalOutcome


def resolve_metric_options(metric: Metric, na_rm: bool, estimator: str | None) -> dict[str, Any]:
    options: dict[str, Any] = {"na_rm": na_rm}
    if "estimator" in metric.defaults and estimator in ("binary", *metric.estimators):
        options["estimator"] = estimator
    return options | dict(metric.fixed)


def _compute_metrics(
    members: tuple[Metric, ...],
    data: FrameOrGroupBy,
    truth: Any,
    estimates: dict[str, Any],
    na_rm: bool,
    case_weights: Any = None,
    estimator: str | None = None,
    event_level: str | None = None,
) -> pd.DataFrame:
    reader = MetricFrameReader(data)
    ordered = [members[index] for index in get_output_order(members)]
    # Metrics with the same inputs share one object, and so its cached confusion matrix.
    inputs_cache: dict[tuple[Any, ...], tuple[MetricInputs, list[MetricInputs]]] = {}
    scores = []
    for metric in ordered:
        event = metric.fixed.get("event_level", event_level)
        key = (metric.kind, event, metric.by)
        if key not in inputs_cache:
            inputs = reader.read_inputs(metric.kind, truth, estimates[metric.kind], case_weights, event)
            inputs_cache[key] = inputs, metric.split_by_group(reader, inputs)
        inputs, groups = inputs_cache[key]
        options = resolve_metric_options(metric, na_rm, estimator)
        metric.check_columns(inputs, options.get("estimator"))
        scores.append([metric.evaluate(group, options) for group in groups])
    return build_grouped_metric_frame(reader, ordered, scores)


def _resolve_class_estimates(kinds: set[str], columns: tuple[Any, ...], estimate: Any) -> dict[str, Any]:
    """Return the class and probability selectors. A set of one kind accepts either argument."""
    if kinds == {"class"} and estimate is None and len(columns) == 1:
        return {"class": columns[0]}
    if kinds == {"prob"} and not columns and estimate is not None:
        return {"prob": (estimate,)}
    if "class" in kinds and estimate is None:
        raise UsageError("Class metrics need the predicted classes, by name: estimate='.pred_class'.")
    return {"class": estimate, "prob": columns}


class MetricSet:
    """Metrics that are computed together. Call it on a frame, or pipe a frame into it."""

    def __init__(self, metrics: tuple[Metric, ...]) -> None:
        self.metrics = metrics

        def compute_numeric_metrics(
            data: FrameOrGroupBy,
            truth: ColumnName,
            estimate: Selection,
            na_rm: bool = True,
            case_weights: ColumnName | None = None,
        ) -> pd.DataFrame:
            if len({metric.request for metric in metrics}) > 1:
                raise UsageError(
                    "These metrics score different predictions, so call each with its own `estimate`."
                )
            selectors = estimate if metrics[0].has_one_column else (estimate,)
            return _compute_metrics(metrics, data, truth, {metrics[0].kind: selectors}, na_rm, case_weights)

        def compute_class_metrics(
            data: FrameOrGroupBy,
            truth: ColumnName,
            *columns: Selection,
            estimate: Selection | None = None,
            estimator: str | None = None,
            na_rm: bool = True,
            event_level: str | None = None,
            case_weights: ColumnName | None = None,
        ) -> pd.DataFrame:
            if estimator is not None:
                check_choice("estimator", estimator, ("binary", *AVERAGING_ESTIMATORS, "hand_till"))
            estimates = _resolve_class_estimates({metric.kind for metric in metrics}, columns, estimate)
            return _compute_metrics(
                metrics, data, truth, estimates, na_rm, case_weights, estimator, event_level
            )

        def compute_censored_metrics(
            data: FrameOrGroupBy,
            truth: ColumnName,
            *columns: Selection,
            estimate: Selection | None = None,
            na_rm: bool = True,
            case_weights: ColumnName | None = None,
        ) -> pd.DataFrame:
            estimates = () if estimate is None else (estimate,)
            # A set of one kind accepts either argument.
            selectors = {"survival": columns, "time": estimates}
            if len({metric.kind for metric in metrics}) == 1:
                selectors = {metrics[0].kind: selectors[metrics[0].kind] or (*columns, *estimates)}
            return compute_survival_metrics(metrics, data, truth, selectors, case_weights, {"na_rm": na_rm})

        function: Any = compute_class_metrics if metrics[0].has_classes else compute_numeric_metrics
        if all(isinstance(metric, SurvivalMetric) for metric in metrics):
            function = compute_censored_metrics
        function.__name__ = "metric_set"
        self._verb = make_scoring_verb(function)
        self.__signature__ = signature(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._verb(*args, **kwargs)

    def __iter__(self) -> Iterator[Metric]:
        return iter(self.metrics)

    def __reduce__(self) -> tuple[Any, ...]:
        return MetricSet, (self.metrics,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MetricSet) and self.metrics == other.metrics

    def __hash__(self) -> int:
        return hash(self.metrics)

    def __repr__(self) -> str:
        labels = [f"- `{metric.name}()`, a {metric.format_kind()} metric" for metric in self]
        width = max(map(len, labels))
        lines = [
            f"{label:{width}} | {metric.format_properties()}"
            for label, metric in zip(labels, self, strict=True)
        ]
        return "\n".join(["A metric set, consisting of:", *lines])


def metric_set(*metrics: Metric | MetricSet) -> MetricSet:
    """Combine several metrics into one function of a frame.

    Call the set on predictions, or pass it as `metrics` to a tuning function. A set holds either numeric
    metrics, or class and probability metrics.

    Parameters
    ----------
    *metrics : Metric or MetricSet
        The metrics, without quotes or brackets, as in `metric_set(rmse, rsq)`.

    Returns
    -------
    MetricSet
        A verb that returns one row for each metric and group, with class metrics before probability metrics.
        A numeric set takes `(data, truth, estimate, na_rm, case_weights)`. Any other takes
        `(data, truth, *columns)`, where `columns` are the probabilities, and the keywords `estimate` (the
        predicted classes), `estimator`, `na_rm`, `event_level` and `case_weights`.

    See Also
    --------
    metric_tweak : Change a metric's defaults before it joins a set.

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scores = metric_set(accuracy, sens, roc_auc)
    >>> scored >> scores(_.truth, _.Class1, estimate=_.predicted)
        .metric .estimator  .estimate
    0  accuracy     binary   0.838000
    1      sens     binary   0.879845
    2   roc_auc     binary   0.939314
    """
    members = tuple(
        member for item in metrics for member in (item if isinstance(item, MetricSet) else (item,))
    )
    if not members:
        raise ArgumentError("metric_set() needs at least one metric, as in metric_set(rmse, rsq).")
    for position, member in enumerate(members, 1):
        if not isinstance(member, Metric):
            raise ArgumentError(
                f"metric_set() takes metrics, like `rmse` with no quotes or brackets, but item {position} "
                f"is {describe_value(member)}. Make a metric of your own function with new_numeric_metric(), "
                "new_class_metric() or new_prob_metric(); call a fairness metric with its `by` column."
            )
    survival_names = [metric.name for metric in members if isinstance(metric, SurvivalMetric)]
    if survival_names and any(
        metric.request.prediction_type.outcome_type is not SurvivalOutcome for metric in members
    ):
        raise ArgumentError(
            f"metric_set() cannot mix survival metrics ({format_list(survival_names)}) with other kinds. "
            "Create a separate set for each."
        )
    numeric_names = [metric.name for metric in members if not metric.has_classes]
    other_names = [metric.name for metric in members if metric.has_classes]
    if numeric_names and other_names:
        raise ArgumentError(
            f"metric_set() cannot mix numeric metrics ({format_list(numeric_names)}) with class or "
            f"probability metrics ({format_list(other_names)}). Create a separate set for each."
        )
    return MetricSet(members)


@implements(tidy, MetricSet)
def _tidy_metric_set(x: MetricSet) -> pd.DataFrame:
    rows = [(metric.name, metric.format_class(), metric.direction) for metric in x]
    return pd.DataFrame(rows, columns=["metric", "class", "direction"])


@make_scoring_verb
def metrics(
    data: FrameOrGroupBy, truth: ColumnName, estimate: ColumnName, *columns: Selection, na_rm: bool = True
) -> pd.DataFrame:
    """Compute the default metrics for a set of predictions.

    These are `rmse`, `rsq` and `mae` for numbers, and `accuracy` and `kap` for classes. Probabilities add
    `mn_log_loss` and `roc_auc`. Columns that both hold only 0 and 1 are treated as classes.

    Parameters
    ----------
    data : DataFrame
        The true and the predicted values. Each group of a grouped frame is scored separately.
    truth : str or column expression
        The column of true values or classes.
    estimate : str or column expression
        The column of predicted values or classes.
    *columns : str, column expression or selector
        The probabilities: the event's column for two classes, and one column for each level for more.
    {scoring.na_rm}

    Returns
    -------
    {scoring.metric_rows}

    See Also
    --------
    metric_set : Choose the metrics.

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> metrics(_.truth, _.predicted, _.Class1)
           .metric .estimator  .estimate
    0     accuracy     binary   0.838000
    1          kap     binary   0.674876
    2  mn_log_loss     binary   0.328310
    3      roc_auc     binary   0.939314
    """
    reader = MetricFrameReader(check_frame(data))
    actual, predicted = reader.read_column(truth, "truth"), reader.read_column(estimate, "estimate")
    is_number = infer_column_type(actual.values) in NUMERIC_TYPES
    has_classes = encode_binary(actual) is not None and (
        infer_column_type(predicted.values) not in NUMERIC_TYPES or encode_binary(predicted) is not None
    )
    if is_number and not has_classes and not columns:
        return _compute_metrics((rmse, rsq, mae), data, truth, {"numeric": estimate}, na_rm)
    members = (accuracy, kap, mn_log_loss, roc_auc) if columns else (accuracy, kap)
    return _compute_metrics(members, data, truth, {"class": estimate, "prob": columns}, na_rm)
