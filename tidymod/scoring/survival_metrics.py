"""The metrics of censored regression."""

import math

import numpy as np

from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.ranking import rank_by_probability
from tidymod.scoring.survival_metric import DynamicMetric, IntegratedMetric, StaticMetric
from tidymod.solvers.concordance import ComparablePairs
from tidymod.solvers.hazards import RiskSets
from tidymod.targets.survival import split_right_censored


def _compute_brier_scores(inputs: MetricInputs, eval_time: np.ndarray | float) -> np.ndarray:
    """Return the score at each time. Rows that are censored by then have weight 0, but are counted."""
    survival, censoring_weights = inputs.estimate[:, 0].T, inputs.estimate[:, 1].T
    errors = (np.less.outer(eval_time, inputs.truth[:, 0]) - survival) ** 2 * censoring_weights
    if inputs.weights is None:
        return errors.sum(axis=-1) / len(survival.T)
    return errors @ inputs.weights / inputs.weights.sum()


@DynamicMetric.define("minimize")
def brier_survival(inputs: MetricInputs, eval_time: float) -> float:
    """Compute the time-dependent Brier score.

    At each evaluation time, it is the mean squared difference between the predicted probability of survival
    and whether the row survived. Rows that were censored by then add nothing, and the others are weighted
    by the inverse probability of being uncensored (Graf and others, 1999). Smaller is better, and a constant
    prediction of 0.5 scores about 0.25.

    {survival.dynamic_usage_frame}

    Parameters
    ----------
    {survival.curves_frame}

    Returns
    -------
    {survival.dynamic_result_frame}

    See Also
    --------
    brier_survival_integrated, roc_auc_survival, concordance_survival

    Examples
    --------
    >>> lung = load_data("lung") >> mutate(surv=Surv(_.time, _.status))
    >>> fitted = proportional_hazards() >> fit("surv ~ age + sex", lung)
    >>> predictions = augment(fitted, lung, eval_time=[180, 365])
    >>> brier_survival(predictions, "surv", ".pred").round(3)
              .metric .estimator  .eval_time  .estimate
    0  brier_survival   standard       180.0      0.192
    1  brier_survival   standard       365.0      0.236

    >>> brier_survival_vec(predictions["surv"], predictions[".pred"]).round(3)
       .eval_time  .estimate
    0       180.0      0.192
    1       365.0      0.236

    """
    return float(_compute_brier_scores(inputs, eval_time))


@IntegratedMetric.define("minimize")
def brier_survival_integrated(inputs: MetricInputs, eval_time: np.ndarray) -> float:
    """Compute the integrated Brier score.

    It is the area under `brier_survival` across two or more evaluation times, by the trapezoidal rule,
    divided by the last of those times. Smaller is better.

    {scoring.usage_frame}

    Parameters
    ----------
    {survival.curves_frame}

    Returns
    -------
    {survival.result_frame}

    See Also
    --------
    brier_survival

    Examples
    --------
    >>> lung = load_data("lung") >> mutate(surv=Surv(_.time, _.status))
    >>> fitted = proportional_hazards() >> fit("surv ~ age + sex", lung)
    >>> predictions = augment(fitted, lung, eval_time=[180, 365])
    >>> brier_survival_integrated(predictions, "surv", ".pred").round(3)
                         .metric .estimator  .estimate
    0  brier_survival_integrated   standard      0.108

    >>> round(brier_survival_integrated_vec(predictions["surv"], predictions[".pred"]), 3)
    0.108

    """
    order = np.argsort(eval_time)
    return np.trapezoid(_compute_brier_scores(inputs, eval_time)[order], eval_time[order]) / eval_time.max()


@DynamicMetric.define("maximize")
def roc_auc_survival(inputs: MetricInputs, eval_time: float) -> float:
    """Compute the area under the time-dependent ROC curve.

    At each evaluation time, it is the probability that a row with an event by then has a lower predicted
    survival than a row without one. Rows have the censoring weights of `brier_survival`. Larger is better.
    A time at which either group is empty gives 0.5, as in R.

    {survival.dynamic_usage_frame}

    Parameters
    ----------
    {survival.curves_frame}

    Returns
    -------
    {survival.dynamic_result_frame}

    See Also
    --------
    roc_curve_survival, brier_survival, concordance_survival

    Examples
    --------
    >>> lung = load_data("lung") >> mutate(surv=Surv(_.time, _.status))
    >>> fitted = proportional_hazards() >> fit("surv ~ age + sex", lung)
    >>> predictions = augment(fitted, lung, eval_time=[180, 365])
    >>> roc_auc_survival(predictions, "surv", ".pred").round(3)
                .metric .estimator  .eval_time  .estimate
    0  roc_auc_survival   standard       180.0      0.641
    1  roc_auc_survival   standard       365.0      0.599

    >>> roc_auc_survival_vec(predictions["surv"], predictions[".pred"]).round(3)
       .eval_time  .estimate
    0       180.0      0.641
    1       365.0      0.599

    """
    if not len(inputs.truth):
        return math.nan
    survival, weights = inputs.estimate.T
    weights = weights if inputs.weights is None else weights * inputs.weights
    # The predictions are the probabilities of class 0: the rows that outlive `eval_time`.
    ranking = rank_by_probability(MetricInputs(inputs.truth[:, 0] <= eval_time, survival, weights), 0)
    return ranking.compute_roc_area() if ranking.events[-1] and ranking.non_events[-1] else 0.5


@StaticMetric.define("maximize")
def concordance_survival(inputs: MetricInputs) -> float:
    """Compute Harrell's concordance index.

    Among the pairs of rows in which one event is known to precede the other, it is the fraction whose
    predicted times have the same order. Tied predictions count as half. Larger is better, 0.5 is chance, and
    the result is NaN if there is no such pair.

    {scoring.usage_frame}

    Parameters
    ----------
    {survival.times_frame}

    Returns
    -------
    {survival.result_frame}

    See Also
    --------
    brier_survival, roc_auc_survival

    Examples
    --------
    >>> data = tibble(surv=Surv([2, 4, 5, 9], [1, 1, 0, 1]), predicted=[3, 2, 6, 8])
    >>> concordance_survival(data, "surv", "predicted")
                    .metric .estimator  .estimate
    0  concordance_survival   standard        0.8

    >>> concordance_survival_vec(data["surv"], data["predicted"])
    0.8

    """
    if not len(inputs.truth):
        return math.nan
    risk_sets = RiskSets(*split_right_censored(inputs.truth), inputs.weights)
    return ComparablePairs(risk_sets, inputs.estimate).compute_concordance()


brier_survival_vec = brier_survival.vec
brier_survival_integrated_vec = brier_survival_integrated.vec
roc_auc_survival_vec = roc_auc_survival.vec
concordance_survival_vec = concordance_survival.vec
