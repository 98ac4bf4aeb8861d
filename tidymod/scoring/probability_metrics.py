"""Metrics of predicted class probabilities."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.data.factor_levels import format_level
from tidymod.scoring.metric import define_builtin_metric
from tidymod.scoring.metric_inputs import MetricInputs, average_defined_values
from tidymod.scoring.ranking import (
    ThresholdCounts,
    compute_hand_till,
    describe_undefined_roc,
    rank_by_probability,
)
from tidymod.scoring.vectors import read_vector, to_float_array

_MACRO_ESTIMATORS = ("macro", "macro_weighted")
_EPSILON = np.finfo(float).eps


def _average_over_levels(
    inputs: MetricInputs, estimator: str, measure: Callable[[MetricInputs, int], float]
) -> float:
    """Return `measure` for the event, or its one-vs-rest average over the levels where it is defined."""
    if estimator == "binary":
        return measure(inputs, inputs.event)
    weights = inputs.compute_class_sizes() if estimator == "macro_weighted" else np.ones(len(inputs.levels))
    levels = np.flatnonzero(weights)
    values = np.array([measure(inputs, level) for level in levels.tolist()])
    return average_defined_values(values, weights[levels])


def _compute_roc_area(
    inputs: MetricInputs, level: int, consequence: str = "the area under its curve is missing"
) -> float:
    ranking = rank_by_probability(inputs, level)
    if cause := describe_undefined_roc(inputs, level, ranking):
        warn(f"{cause}, so {consequence}.")
        return math.nan
    return ranking.compute_roc_area()


def _compute_gain_fraction(inputs: MetricInputs, level: int) -> float:
    return 2 * _compute_roc_area(inputs, level, "its gain is undefined") - 1


def _rank_for_recall(inputs: MetricInputs, level: int) -> ThresholdCounts:
    ranking = rank_by_probability(inputs, level)
    if ranking.events[-1] == 0:
        warn(f"{describe_undefined_roc(inputs, level, ranking)}, so its recall is undefined.")
    return ranking


def compute_pr_points(inputs: MetricInputs, level: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ranking = _rank_for_recall(inputs, level)
    return ranking.thresholds, *ranking.compute_recall_and_precision()


def _compute_pr_area(inputs: MetricInputs, level: int) -> float:
    return _rank_for_recall(inputs, level).compute_pr_area() if len(inputs.truth) else math.nan


def _compute_average_precision(inputs: MetricInputs, level: int) -> float:
    _, recall, precision = compute_pr_points(inputs, level)
    return (recall[1:] - recall[:-1]).dot(precision[1:]) if len(inputs.truth) else math.nan


@define_builtin_metric("prob", "maximize", ("hand_till", *_MACRO_ESTIMATORS))
def roc_auc(cases: MetricInputs, estimator: str) -> float:
    """Area under the receiver operating characteristic (ROC) curve.

    It is the probability that a random event has a higher predicted probability than a random non-event,
    where a tie counts as half. It ranges from 0 to 1, and larger values are better. A random ranking scores
    0.5.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    estimator : {"binary", "hand_till", "macro", "macro_weighted"}, optional
        How the classes are combined. "binary" is the default for two classes. "hand_till", the default for
        more, averages the areas of all pairs of classes. "macro" averages the area of each class against the
        rest, and is the default with fractional or importance weights. "macro_weighted" weights that average
        by the classes' sizes. A class without rows is omitted.
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    roc_curve, pr_auc, brier_class

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> roc_auc(_.truth, _.Class1)
       .metric .estimator  .estimate
    0  roc_auc     binary   0.939314
    >>> round(roc_auc_vec(scored["truth"], scored["Class1"]), 3)
    0.939
    """
    return (
        compute_hand_till(cases)
        if estimator == "hand_till"
        else _average_over_levels(cases, estimator, _compute_roc_area)
    )


@define_builtin_metric("prob", "maximize", ("macro",))
def roc_aunu(cases: MetricInputs) -> float:
    """Area under the ROC curve of each class against the rest, averaged evenly.

    It equals `roc_auc` with `estimator="macro"`. It ranges from 0 to 1, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    roc_aunp, roc_auc

    Examples
    --------
    >>> jobs = load_data("hpc_cv")
    >>> jobs >> roc_aunu(_.obs, _["VF":"L"])
        .metric .estimator  .estimate
    0  roc_aunu      macro   0.869264
    >>> round(roc_aunu_vec(jobs["obs"], jobs[["VF", "F", "M", "L"]]), 3)
    0.869
    """
    return _average_over_levels(cases, "macro", _compute_roc_area)


@define_builtin_metric("prob", "maximize", ("macro",))  # yardstick's label, although the average is weighted
def roc_aunp(cases: MetricInputs) -> float:
    """Area under the ROC curve of each class against the rest, averaged by the classes' sizes.

    It equals `roc_auc` with `estimator="macro_weighted"`, although `.estimator` is "macro", as in R. It
    ranges from 0 to 1, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    roc_aunu, roc_auc

    Examples
    --------
    >>> jobs = load_data("hpc_cv")
    >>> jobs >> roc_aunp(_.obs, _["VF":"L"])
        .metric .estimator  .estimate
    0  roc_aunp      macro   0.868318
    >>> round(roc_aunp_vec(jobs["obs"], jobs[["VF", "F", "M", "L"]]), 3)
    0.868
    """
    return _average_over_levels(cases, "macro_weighted", _compute_roc_area)


@define_builtin_metric("prob", "maximize", _MACRO_ESTIMATORS)
def pr_auc(cases: MetricInputs, estimator: str) -> float:
    """Area under the precision-recall curve.

    It suits rare events, because it ignores true negatives. The area is a sum of trapezoids, except that
    events and non-events with the same probability are treated as evenly mixed. It ranges from 0 to 1, and
    larger values are better. A constant prediction scores the fraction of events.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.prob_estimator}
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    pr_curve, average_precision

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> pr_auc(_.truth, _.Class1)
      .metric .estimator  .estimate
    0  pr_auc     binary   0.946447
    >>> round(pr_auc_vec(scored["truth"], scored["Class1"]), 3)
    0.946
    """
    return _average_over_levels(cases, estimator, _compute_pr_area)


@define_builtin_metric("prob", "maximize", _MACRO_ESTIMATORS)
def average_precision(cases: MetricInputs, estimator: str) -> float:
    """Average precision, a summary of the precision-recall curve.

    It is the sum, over the thresholds, of the precision times the increase in recall. It ranges from 0 to 1,
    and larger values are better. A constant prediction scores the fraction of events.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.prob_estimator}
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    pr_auc, pr_curve

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> average_precision(_.truth, _.Class1)
                 .metric .estimator  .estimate
    0  average_precision     binary   0.946557
    >>> round(average_precision_vec(scored["truth"], scored["Class1"]), 3)
    0.947
    """
    return _average_over_levels(cases, estimator, _compute_average_precision)


@define_builtin_metric("prob", "maximize", _MACRO_ESTIMATORS)
def gain_capture(cases: MetricInputs, estimator: str) -> float:
    """Gain capture, the area between the gain curve and the diagonal relative to a perfect model's.

    It equals `2 * roc_auc - 1`, and is also called the accuracy ratio or Gini coefficient. It ranges from -1
    to 1, and larger values are better. A random ranking scores 0.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.prob_estimator}
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    gain_curve, roc_auc

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> gain_capture(_.truth, _.Class1)
            .metric .estimator  .estimate
    0  gain_capture     binary   0.878628
    >>> round(gain_capture_vec(scored["truth"], scored["Class1"]), 3)
    0.879
    """
    return _average_over_levels(cases, estimator, _compute_gain_fraction)


@define_builtin_metric("prob", "minimize")
def mn_log_loss(cases: MetricInputs, sum: bool = False) -> float:
    """Mean log loss, which is also called cross-entropy.

    It is the mean negative logarithm of the probability that is predicted for the true class, so it penalizes
    confident errors heavily. Probabilities are clipped to machine precision, which keeps it finite. It is at
    least 0, and smaller values are better.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.na_rm}
    sum : bool, default False
        Whether to return the sum over the rows instead of the mean.
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    brier_class

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> mn_log_loss(_.truth, _.Class1)
           .metric .estimator  .estimate
    0  mn_log_loss     binary    0.32831
    >>> round(mn_log_loss_vec(scored["truth"], scored["Class1"]), 3)
    0.328
    """
    if len(cases.levels) == 2:
        probabilities = (cases.truth != cases.event) - cases.get_probability(cases.event)
        np.abs(probabilities, out=probabilities)
    else:
        probabilities = cases.estimate[np.arange(len(cases.truth)), cases.truth]
    logs = np.log(probabilities.clip(_EPSILON, 1 - _EPSILON, out=probabilities), out=probabilities)
    return -(cases.compute_sum(logs) if check_bool("sum", sum) else cases.compute_mean(logs))


@define_builtin_metric("prob", "minimize")
def brier_class(cases: MetricInputs) -> float:
    """Brier score, the mean squared error of class probabilities.

    It is half the mean, over the rows, of the summed squared differences between each class's probability and
    its 0/1 indicator. It ranges from 0 to 1, and smaller values are better. Unlike `roc_auc`, it also
    measures calibration.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mn_log_loss, roc_auc

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> brier_class(_.truth, _.Class1)
           .metric .estimator  .estimate
    0  brier_class     binary   0.105619
    >>> round(brier_class_vec(scored["truth"], scored["Class1"]), 3)
    0.106
    """
    levels = cases.get_scored_levels()
    total = 0.0
    for level in levels:
        errors = cases.get_probability(level) - (cases.truth == level)
        total += cases.compute_mean_product(errors, errors)
    return total if len(levels) == 1 else total / 2


def _build_cost_matrix(costs: pd.DataFrame | None, inputs: MetricInputs) -> np.ndarray:
    """Return the cost of each prediction (rows) for each truth (columns)."""
    level_count = len(inputs.levels)
    if costs is None:
        return 1 - np.eye(level_count)
    if not isinstance(costs, pd.DataFrame) or set(costs.columns) != {"truth", "estimate", "cost"}:
        raise make_argument_error(
            "costs", "a frame with just the columns 'truth', 'estimate' and 'cost'", costs
        )
    code_by_name = {inputs.get_level_name(level): level for level in range(level_count)}
    indices = []
    for column in ("estimate", "truth"):
        names = [format_level(level) for level in costs[column].tolist()]
        if unknown := [name for name in dict.fromkeys(names) if name not in code_by_name]:
            raise ArgumentError(
                f"`costs` has the {column} {format_list(unknown)}, but the levels are "
                f"{format_list(code_by_name)}."
            )
        indices.append([code_by_name[name] for name in names])
    if len(set(zip(*indices, strict=True))) < len(costs):
        raise ArgumentError("`costs` gives some pair of 'truth' and 'estimate' twice. Keep one row for each.")
    matrix = np.zeros((level_count, level_count))
    matrix[indices[0], indices[1]] = to_float_array(read_vector(costs["cost"], "costs"))
    return matrix


@define_builtin_metric("prob", "minimize")
def classification_cost(cases: MetricInputs, costs: pd.DataFrame | None = None) -> float:
    """Mean expected cost of the predictions.

    A row's cost is the sum, over the classes, of the predicted probability times the cost of predicting that
    class for the row's true class. Its range is that of the costs, and smaller values are better.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.prob_frame}
    costs : DataFrame, optional
        The columns `truth`, `estimate` and `cost`, with a row for each pair of classes that has a cost. Other
        pairs cost 0. By default every misclassification costs 1.
    {scoring.na_rm}
    {scoring.event_level}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mn_log_loss

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> classification_cost(_.truth, _.Class1)
                   .metric .estimator  .estimate
    0  classification_cost     binary   0.182678
    >>> round(classification_cost_vec(scored["truth"], scored["Class1"]), 3)
    0.183
    """
    truth = cases.truth.astype(np.intp, copy=False)
    rows = enumerate(_build_cost_matrix(costs, cases))
    return math.fsum(
        cases.compute_mean_product(cases.get_probability(level), row[truth]) for level, row in rows
    )


roc_auc_vec = roc_auc.vec
roc_aunu_vec = roc_aunu.vec
roc_aunp_vec = roc_aunp.vec
pr_auc_vec = pr_auc.vec
average_precision_vec = average_precision.vec
gain_capture_vec = gain_capture.vec
mn_log_loss_vec = mn_log_loss.vec
brier_class_vec = brier_class.vec
classification_cost_vec = classification_cost.vec
