"""Metrics of predicted classes. Each is a function of the confusion matrix."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from tidymod.core.errors import format_list, warn
from tidymod.core.validation import check_choice, check_number
from tidymod.scoring.metric import AVERAGING_ESTIMATORS, Metric, define_builtin_metric
from tidymod.scoring.metric_inputs import MetricInputs, average_defined_values


class _OneVsRestCounts:
    """One-vs-rest counts per level: only the event's for "binary", and their sums for "micro"."""

    def __init__(self, inputs: MetricInputs, estimator: str, metric_name: str) -> None:
        table = inputs.get_confusion_counts()
        true_positives, predicted, actual = table.diagonal(), table.sum(axis=1), table.sum(axis=0)
        # Summed this way, a count that should be zero is exactly zero with fractional weights too.
        remainder = actual - table
        np.fill_diagonal(remainder, 0)
        true_negatives = remainder.sum(axis=1)
        counts = np.array(
            [true_positives, predicted, actual, true_negatives + (predicted - true_positives), true_negatives]
        )
        if estimator == "binary":
            counts = counts[:, inputs.event]
        elif estimator == "micro":
            counts = counts.sum(axis=1)
        self.true_positives, self.predicted_positives, self.positives, self.negatives, self.true_negatives = (
            counts
        )
        self.inputs, self.estimator, self.metric_name = inputs, estimator, metric_name

    def _compute_rate(self, numerator: Any, denominator: Any, cause: str) -> Any:
        if not denominator.all():
            if self.estimator == "binary":
                undefined: Any = [self.inputs.event]
            else:
                undefined = np.flatnonzero(np.broadcast_to(denominator == 0, len(self.inputs.levels)))
            levels = format_list(map(self.inputs.get_level_name, undefined))
            warn(f"{self.metric_name}() is undefined for {levels}, which {cause}.")
            return np.where(denominator == 0, np.nan, numerator / denominator)
        return numerator / denominator

    def compute_sensitivity(self) -> Any:
        return self._compute_rate(self.true_positives, self.positives, "is absent from `truth`")

    def compute_specificity(self) -> Any:
        return self._compute_rate(self.true_negatives, self.negatives, "is the only level in `truth`")

    def compute_precision(self) -> Any:
        return self._compute_rate(self.true_positives, self.predicted_positives, "is absent from `estimate`")

    def compute_predictive_value(self, correct: Any, incorrect: Any, cause: str) -> Any:
        """Return the fraction correct. A macro average warns of the levels that it omits."""
        if self.estimator in ("binary", "micro"):
            return correct / (correct + incorrect)
        return self._compute_rate(correct, correct + incorrect, cause)

    def resolve_prevalence(self, prevalence: float | None) -> Any:
        if prevalence is None:
            return self.positives / (self.positives + self.negatives)
        return check_number("prevalence", prevalence, 0, 1)


def _define_one_vs_rest_metric(measure: Callable[..., Any]) -> Metric:
    """Declare a metric by its value for each level, which `estimator` selects from or averages."""

    @functools.wraps(measure)
    def compute_average(inputs: MetricInputs, estimator: str, **options: Any) -> float:
        counts = _OneVsRestCounts(inputs, estimator, measure.__name__)
        values = measure(counts, **options)
        if estimator in ("binary", "micro"):
            return values
        weights = counts.positives if estimator == "macro_weighted" else np.ones(len(values))
        return average_defined_values(values, weights)

    return define_builtin_metric("class", "maximize", AVERAGING_ESTIMATORS)(compute_average)


@define_builtin_metric("class", "maximize")
def accuracy(cases: MetricInputs) -> float:
    """Accuracy, the fraction of rows whose class is predicted correctly.

    It ranges from 0 to 1, and larger values are better. With unequal class sizes, always predicting the
    largest class already scores highly.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    bal_accuracy, kap, conf_mat

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> accuracy(_.truth, _.predicted)
        .metric .estimator  .estimate
    0  accuracy     binary      0.838
    >>> round(accuracy_vec(scored["truth"], scored["predicted"]), 3)
    0.838
    """
    correct = cases.truth == cases.estimate
    if cases.weights is None:
        return np.float64(np.count_nonzero(correct)) / len(correct)
    return cases.compute_mean(correct)


@define_builtin_metric("class", "maximize")
def kap(cases: MetricInputs, weighting: str = "none") -> float:
    """Cohen's kappa, the accuracy relative to the agreement that is expected by chance.

    It is one minus the observed disagreement over the disagreement that is expected from the class
    frequencies. It ranges from -1 to 1, and larger values are better. Chance agreement scores 0.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    weighting : {"none", "linear", "quadratic"}, default "none"
        How an error counts: as 1, as the distance between the two levels in level order, or as the square of
        that distance.
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    accuracy, mcc

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> kap(_.truth, _.predicted)
      .metric .estimator  .estimate
    0     kap     binary   0.674876
    >>> round(kap_vec(scored["truth"], scored["predicted"]), 3)
    0.675
    """
    powers = {"none": 0, "linear": 1, "quadratic": 2}
    power = powers[check_choice("weighting", weighting, powers)]
    table = cases.get_confusion_counts()
    indices = np.arange(len(table))
    distances = np.abs(indices[:, None] - indices)
    penalties = distances**power * (distances > 0)
    expected_disagreement = table.sum(axis=1) @ penalties @ table.sum(axis=0) / table.sum()
    return 1 - (penalties * table).sum() / expected_disagreement


@define_builtin_metric("class", "maximize")
def mcc(cases: MetricInputs) -> float:
    """Matthews correlation coefficient.

    It is the correlation between the indicators of the true and the predicted classes. It ranges from -1 to
    1, and larger values are better. It is NaN if either column has only one class.
    {scoring.all_classes}

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    kap

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> mcc(_.truth, _.predicted)
      .metric .estimator  .estimate
    0     mcc     binary   0.676848
    >>> round(mcc_vec(scored["truth"], scored["predicted"]), 3)
    0.677
    """
    table = cases.get_confusion_counts()
    predicted, actual = table.sum(axis=1), table.sum(axis=0)
    variance_product = predicted.dot(predicted.sum() - predicted) * actual.dot(actual.sum() - actual)
    return (
        (table.trace() * actual.sum() - predicted.dot(actual)) / np.sqrt(variance_product)
        if variance_product
        else np.nan
    )


@_define_one_vs_rest_metric
def sens(counts: _OneVsRestCounts) -> Any:
    """Sensitivity, the fraction of events that are predicted as events.

    It is `TP / (TP + FN)`, the true positives divided by all events. It ranges from 0 to 1, and larger values
    are better. `sensitivity` and `recall` give the same value.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    spec, j_index

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> sens(_.truth, _.predicted)
      .metric .estimator  .estimate
    0    sens     binary   0.879845
    >>> round(sens_vec(scored["truth"], scored["predicted"]), 3)
    0.88
    """
    return counts.compute_sensitivity()


@_define_one_vs_rest_metric
def sensitivity(counts: _OneVsRestCounts) -> Any:
    """Sensitivity, the fraction of events that are predicted as events.

    It is `TP / (TP + FN)`, the true positives divided by all events. It ranges from 0 to 1, and larger values
    are better. It differs from `sens` only in its name.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    specificity, j_index

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> sensitivity(_.truth, _.predicted)
           .metric .estimator  .estimate
    0  sensitivity     binary   0.879845
    >>> round(sensitivity_vec(scored["truth"], scored["predicted"]), 3)
    0.88
    """
    return counts.compute_sensitivity()


@_define_one_vs_rest_metric
def recall(counts: _OneVsRestCounts) -> Any:
    """Recall, the fraction of events that are predicted as events.

    It is `TP / (TP + FN)`, the true positives divided by all events. It ranges from 0 to 1, and larger values
    are better. It differs from `sens` only in its name.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    precision, f_meas

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> recall(_.truth, _.predicted)
      .metric .estimator  .estimate
    0  recall     binary   0.879845
    >>> round(recall_vec(scored["truth"], scored["predicted"]), 3)
    0.88
    """
    return counts.compute_sensitivity()


@_define_one_vs_rest_metric
def spec(counts: _OneVsRestCounts) -> Any:
    """Specificity, the fraction of non-events that are predicted as non-events.

    It is `TN / (TN + FP)`, the true negatives divided by all non-events. It ranges from 0 to 1, and larger
    values are better. `specificity` gives the same value.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    sens, j_index

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> spec(_.truth, _.predicted)
      .metric .estimator  .estimate
    0    spec     binary   0.793388
    >>> round(spec_vec(scored["truth"], scored["predicted"]), 3)
    0.793
    """
    return counts.compute_specificity()


@_define_one_vs_rest_metric
def specificity(counts: _OneVsRestCounts) -> Any:
    """Specificity, the fraction of non-events that are predicted as non-events.

    It is `TN / (TN + FP)`, the true negatives divided by all non-events. It ranges from 0 to 1, and larger
    values are better. It differs from `spec` only in its name.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    sensitivity, j_index

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> specificity(_.truth, _.predicted)
           .metric .estimator  .estimate
    0  specificity     binary   0.793388
    >>> round(specificity_vec(scored["truth"], scored["predicted"]), 3)
    0.793
    """
    return counts.compute_specificity()


@_define_one_vs_rest_metric
def precision(counts: _OneVsRestCounts) -> Any:
    """Precision, the fraction of predicted events that are events.

    It is `TP / (TP + FP)`, the true positives divided by all predicted events. It ranges from 0 to 1, and
    larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    recall, f_meas, ppv

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> precision(_.truth, _.predicted)
         .metric .estimator  .estimate
    0  precision     binary   0.819495
    >>> round(precision_vec(scored["truth"], scored["predicted"]), 3)
    0.819
    """
    return counts.compute_precision()


@_define_one_vs_rest_metric
def f_meas(counts: _OneVsRestCounts, beta: float = 1) -> Any:
    """F measure, a weighted harmonic mean of precision and recall.

    It is `(1 + beta ** 2) * precision * recall / (beta ** 2 * precision + recall)`, or 0 if both are 0. It
    ranges from 0 to 1, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    beta : float, default 1
        The importance of recall relative to precision. The default gives the F1 score.
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    precision, recall

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> f_meas(_.truth, _.predicted)
      .metric .estimator  .estimate
    0  f_meas     binary   0.848598
    >>> round(f_meas_vec(scored["truth"], scored["predicted"]), 3)
    0.849
    """
    weight = check_number("beta", beta, 0) ** 2
    precisions, recalls = counts.compute_precision(), counts.compute_sensitivity()
    values = (1 + weight) * precisions * recalls / (weight * precisions + recalls)
    return np.where(precisions + recalls == 0, 0, values)


@_define_one_vs_rest_metric
def ppv(counts: _OneVsRestCounts, prevalence: float | None = None) -> Any:
    """Positive predictive value, the probability that a predicted event is an event.

    It is `sens * p / (sens * p + (1 - spec) * (1 - p))` at the prevalence `p`, which by default equals the
    precision. It ranges from 0 to 1, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.prevalence}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    npv, precision

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> ppv(_.truth, _.predicted)
      .metric .estimator  .estimate
    0     ppv     binary   0.819495
    >>> round(ppv_vec(scored["truth"], scored["predicted"]), 3)
    0.819
    """
    event_rate = counts.resolve_prevalence(prevalence)
    return counts.compute_predictive_value(
        correct=counts.compute_sensitivity() * event_rate,
        incorrect=(1 - counts.compute_specificity()) * (1 - event_rate),
        cause="is absent from `estimate`",
    )


@_define_one_vs_rest_metric
def npv(counts: _OneVsRestCounts, prevalence: float | None = None) -> Any:
    """Negative predictive value, the probability that a predicted non-event is a non-event.

    It is `spec * (1 - p) / (spec * (1 - p) + (1 - sens) * p)` at the prevalence `p`. It ranges from 0 to 1,
    and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.prevalence}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    ppv

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> npv(_.truth, _.predicted)
      .metric .estimator  .estimate
    0     npv     binary   0.860987
    >>> round(npv_vec(scored["truth"], scored["predicted"]), 3)
    0.861
    """
    event_rate = counts.resolve_prevalence(prevalence)
    return counts.compute_predictive_value(
        correct=counts.compute_specificity() * (1 - event_rate),
        incorrect=(1 - counts.compute_sensitivity()) * event_rate,
        cause="is the only level in `estimate`",
    )


@_define_one_vs_rest_metric
def j_index(counts: _OneVsRestCounts) -> Any:
    """Youden's J statistic.

    It is `sens + spec - 1`, and is often used to choose a probability threshold. It ranges from -1 to 1, and
    larger values are better. Predictions that are independent of the truth score 0.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    bal_accuracy, threshold_perf

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> j_index(_.truth, _.predicted)
       .metric .estimator  .estimate
    0  j_index     binary   0.673233
    >>> round(j_index_vec(scored["truth"], scored["predicted"]), 3)
    0.673
    """
    return counts.compute_sensitivity() + counts.compute_specificity() - 1


@_define_one_vs_rest_metric
def bal_accuracy(counts: _OneVsRestCounts) -> Any:
    """Balanced accuracy, the mean of sensitivity and specificity.

    It is `(sens + spec) / 2`, which gives the event and the other rows the same weight whatever their counts.
    It ranges from 0 to 1, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    accuracy, j_index

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> bal_accuracy(_.truth, _.predicted)
            .metric .estimator  .estimate
    0  bal_accuracy     binary   0.836617
    >>> round(bal_accuracy_vec(scored["truth"], scored["predicted"]), 3)
    0.837
    """
    return (counts.compute_sensitivity() + counts.compute_specificity()) / 2


@_define_one_vs_rest_metric
def detection_prevalence(counts: _OneVsRestCounts) -> Any:
    """Detection prevalence, the fraction of rows that are predicted as events.

    It is `(TP + FP) / n`, the predicted events divided by all rows, and does not measure correctness. It
    ranges from 0 to 1, and tuning treats larger values as better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.class_frame}
    {scoring.class_estimator}
    {scoring.na_rm}
    {scoring.weights_frame}
    {scoring.event_level}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    demographic_parity

    Examples
    --------
    >>> scored = load_data("two_class_example")
    >>> scored >> detection_prevalence(_.truth, _.predicted)
                    .metric .estimator  .estimate
    0  detection_prevalence     binary      0.554
    >>> round(detection_prevalence_vec(scored["truth"], scored["predicted"]), 3)
    0.554
    """
    return counts.predicted_positives / (counts.positives + counts.negatives)


accuracy_vec = accuracy.vec
kap_vec = kap.vec
mcc_vec = mcc.vec
sens_vec = sens.vec
sensitivity_vec = sensitivity.vec
recall_vec = recall.vec
spec_vec = spec.vec
specificity_vec = specificity.vec
precision_vec = precision.vec
f_meas_vec = f_meas.vec
ppv_vec = ppv.vec
npv_vec = npv.vec
j_index_vec = j_index.vec
bal_accuracy_vec = bal_accuracy.vec
detection_prevalence_vec = detection_prevalence.vec
