"""Class metrics as a function of the probability threshold."""

from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_bool, check_numbers, make_argument_error
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.aliases import ColumnName, Vector
from tidymod.scoring.class_metrics import j_index, sensitivity, specificity
from tidymod.scoring.events import warn_ambiguous_event
from tidymod.scoring.frame_verbs import (
    FrameOrGroupBy,
    MetricFrameReader,
    build_metric_frame,
    make_scoring_verb,
)
from tidymod.scoring.input_validation import check_single_probability_column
from tidymod.scoring.metric import Metric
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.metric_set import MetricSet, metric_set


class ThresholdMetrics(KeyedFrame):
    """A frame that `autoplot` supports. It prints as a plain frame."""

    noun: ClassVar[str] = "a result of threshold_perf()"
    key_columns = (".threshold", ".metric", ".estimate")
    metadata: tuple[str, ...]  # the grouping columns

    def _has_heading(self) -> bool:
        return False


def _tabulate_thresholds(inputs: MetricInputs, thresholds: np.ndarray) -> list[MetricInputs]:
    """Return the confusion matrix at each of the ascending `thresholds`, as four weighted rows."""
    cells = 2 * thresholds.searchsorted(inputs.get_probability(inputs.event), side="right") + inputs.truth
    counts = np.bincount(cells, inputs.weights, 2 * len(thresholds) + 2).reshape(-1, 2).astype(float)
    below = counts.cumsum(axis=0)[:-1]
    at_or_above = counts[::-1].cumsum(axis=0)[-2::-1]
    truth = np.array([0, 1, 0, 1])
    estimate = np.repeat([inputs.event, 1 - inputs.event], 2)
    return [
        MetricInputs(truth, estimate, row, inputs.levels, inputs.event)
        for row in np.hstack([at_or_above, below])
    ]


def _check_class_metrics(metrics: Any) -> list[Metric]:
    if metrics is None:
        return [sensitivity, specificity, j_index]
    if not isinstance(metrics, Metric | MetricSet):
        raise make_argument_error("metrics", "a metric_set()", metrics)
    selected = list(metric_set(metrics))
    if invalid_names := [
        metric.name for metric in selected if metric.kind != "class" or metric.by is not None
    ]:
        raise ArgumentError(
            f"`metrics` must be class metrics without `by`, not {format_list(invalid_names)}."
        )
    return selected


@make_scoring_verb
def threshold_perf(
    data: FrameOrGroupBy,
    truth: ColumnName,
    estimate: ColumnName,
    thresholds: float | Vector | None = None,
    metrics: Metric | MetricSet | None = None,
    na_rm: bool = True,
    event_level: str | None = None,
    case_weights: ColumnName | None = None,
) -> ThresholdMetrics:
    """Compute class metrics at each of several probability thresholds.

    At each threshold, the event is predicted where `estimate` is at least that value. Use it to see the
    trade between sensitivity and specificity before choosing a threshold.

    Parameters
    ----------
    data : DataFrame
        The predictions, which may be grouped.
    truth : column
        The true classes, with two levels.
    estimate : column
        The probability of the event.
    thresholds : float or list of float, optional
        The thresholds. The default is 0.5 to 1 in steps of 0.025.
    metrics : Metric or MetricSet, optional
        Class metrics. The default is `sensitivity`, `specificity` and `j_index`. Where the first two are
        present, "distance" is added: the squared distance from the ROC curve's best corner.
    na_rm : bool, default True
        Whether to omit rows with a missing value. Otherwise they make the metrics NaN.
    {analysis.event_level}
    case_weights : column, optional
        The weight of each row.

    Returns
    -------
    DataFrame
        Any group keys, then `.threshold`, `.metric`, `.estimator` and `.estimate`. `autoplot` draws it.

    See Also
    --------
    adjust_probability_threshold, roc_curve

    Examples
    --------
    >>> load_data("two_class_example") >> threshold_perf(_.truth, _.Class1, [0.3, 0.7], metrics=j_index)
       .threshold  .metric .estimator  .estimate
    0         0.3  j_index     binary   0.649497
    1         0.7  j_index     binary   0.722532

    """
    requested = np.linspace(0.5, 1, 21) if thresholds is None else thresholds
    cutoffs = np.unique(check_numbers("thresholds", requested, 0, 1))
    if not len(cutoffs):
        raise ArgumentError("`thresholds` must have at least one number.")
    selected = _check_class_metrics(metrics)
    reader = MetricFrameReader(data)
    na_rm = check_bool("na_rm", na_rm)
    inputs = reader.read_inputs("prob", truth, [estimate], case_weights, event_level)
    check_single_probability_column(inputs)
    if len(inputs.levels) != 2:
        raise DataError(f"A threshold requires two levels, but `truth` has {format_list(inputs.levels)}.")
    if inputs.ambiguous_event:
        warn_ambiguous_event(inputs.levels)
    groups = [group.drop_zero_weights() for group in reader.split_by_group(inputs)]
    scores: dict[str, list[tuple[str, float]]] = {metric.name: [] for metric in selected}
    for group in groups:
        complete = group.drop_missing()
        tables = _tabulate_thresholds(complete, cutoffs)
        for metric in selected:
            metric_scores = [
                metric.evaluate(table.with_event(metric.resolve_event(table.event)), {}) for table in tables
            ]
            if not na_rm and complete is not group:
                metric_scores = [(estimator, np.nan) for estimator, _ in metric_scores]
            scores[metric.name] += metric_scores
    sensitivities = scores.get("sensitivity", scores.get("sens"))
    specificities = scores.get("specificity", scores.get("spec"))
    if sensitivities and specificities:
        pairs = zip(sensitivities, specificities, strict=True)
        scores["distance"] = [("binary", (1 - sens) ** 2 + (1 - spec) ** 2) for (_, sens), (_, spec) in pairs]
    names = [name for name, metric_scores in scores.items() for _ in metric_scores]
    result = build_metric_frame(
        names, [score for metric_scores in scores.values() for score in metric_scores]
    )
    result.insert(0, ".threshold", np.tile(cutoffs, len(groups) * len(scores)))
    table = reader.prepend_group_keys(
        result, np.tile(np.arange(len(groups)).repeat(len(cutoffs)), len(scores))
    )
    return ThresholdMetrics.build(table, () if reader.keys is None else tuple(reader.keys.columns))
