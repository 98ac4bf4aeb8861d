"""Metrics that compare another metric across groups, such as those of fairness."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.validation import check_choice, check_string, make_argument_error
from tidymod.data.factor_levels import factorize
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.selector_nodes import NameSelector, as_selector
from tidymod.scoring.class_metrics import detection_prevalence, sens, spec
from tidymod.scoring.custom import check_scalar_result
from tidymod.scoring.frame_verbs import build_metric_frame
from tidymod.scoring.metric import DIRECTIONS, Metric, build_argument_defaults
from tidymod.scoring.metric_inputs import MetricInputs, sort_rows_by_group
from tidymod.scoring.metric_set import MetricSet, metric_set, resolve_metric_options

AggregateFunction = Callable[[pd.DataFrame], float]


def _make_groupwise_metric(
    inner: MetricSet, name: str, aggregate: AggregateFunction | None, direction: str, by: Any
) -> Metric:
    """Build a group-wise metric. If `aggregate` is None, its value is the largest range of any metric."""
    by = _resolve_by_column(by)

    def compute_metric(inputs: MetricInputs, estimator: str | None = None) -> float:
        if inputs.groups is None:
            raise UsageError(f"{name}() needs the column {by!r} in the prediction data.")
        codes, levels = factorize(inputs.groups)
        # As in dplyr, the rows whose group is missing form a last group.
        order, slices = sort_rows_by_group(np.where(codes < 0, len(levels), codes))
        ordered = replace(inputs, groups=None, ambiguous_event=False).take(order)
        groups = [ordered.take(rows) for rows in slices]
        if not groups:
            return np.nan
        scores = [
            metric.evaluate(
                group.with_event(metric.resolve_event(inputs.event)),
                resolve_metric_options(metric, True, estimator),
            )
            for metric in inner
            for group in groups
        ]
        if aggregate is None:
            return np.ptp(np.reshape([value for _, value in scores], (-1, len(groups))), axis=1).max()
        result = build_metric_frame([metric.name for metric in inner for _ in groups], scores)
        keys = inputs.groups.take(order[[rows.start for rows in slices] * len(inner.metrics)])
        result.insert(0, by, keys)
        return check_scalar_result(aggregate(result), "`aggregate`")

    first_metric = inner.metrics[0]
    averaged_metrics = [metric for metric in inner if "estimator" in metric.defaults]
    options = {"estimator": None} if averaged_metrics else {}
    defaults = build_argument_defaults(first_metric.request, options, first_metric.has_classes)
    estimators = (averaged_metrics or inner.metrics)[0].estimators
    doc = f"{name}: {' and '.join(metric.name for metric in inner)}, compared across the groups of {by!r}."
    origin = (_make_groupwise_metric, (inner, name, aggregate, direction, by))
    metric = Metric(name, first_metric.request, direction, compute_metric, defaults, estimators, doc, origin)
    metric.keys = {**first_metric.keys, ".by": by}
    return metric


def _resolve_by_column(by: Any) -> str:
    selector = as_selector(by)
    if not (isinstance(selector, NameSelector) and len(selector.names) == 1):
        raise make_argument_error("by", "the name of one column", by)
    return selector.names[0]


def new_groupwise_metric(
    fn: Metric | MetricSet, name: str, aggregate: AggregateFunction, direction: str = "minimize"
) -> Callable[[ColumnName], Metric]:
    """Define a metric that compares another metric across groups.

    The result is a factory, like `demographic_parity`. Call it with the column that defines the groups to get
    a metric, which computes `fn` for each group and reduces the results with `aggregate`.

    Parameters
    ----------
    fn : Metric or MetricSet
        The metrics to compute for each group. They must be of one kind, and not group-wise themselves.
    name : str
        The value of `.metric`.
    aggregate : callable
        A function that returns one number from a frame with the group column, `.metric`, `.estimator` and
        `.estimate`.
    direction : {"minimize", "maximize", "zero"}, default "minimize"
        Which values are best.

    Returns
    -------
    callable
        A function of the column `by` that returns the metric. The metric's result has the additional column
        `.by`.

    See Also
    --------
    demographic_parity, equal_opportunity, equalized_odds

    Examples
    --------
    >>> lowest = new_groupwise_metric(accuracy, "lowest", lambda rows: rows[".estimate"].min(), "maximize")
    >>> load_data("hpc_cv") >> lowest(_.Resample)(_.obs, _.pred)
      .metric       .by  .estimator  .estimate
    0  lowest  Resample  multiclass    0.67341
    """
    inner = metric_set(fn)
    if len({metric.request for metric in inner}) > 1 or any(metric.by is not None for metric in inner):
        raise ArgumentError(
            "`fn` must hold metrics of one kind (numeric, class or probability), none group-wise."
        )
    if not callable(aggregate):
        raise make_argument_error("aggregate", "a function of a frame of metrics", aggregate)
    check_string("name", name)
    check_choice("direction", direction, DIRECTIONS)

    def make_metric(by: ColumnName) -> Metric:
        return _make_groupwise_metric(inner, name, aggregate, direction, by)

    make_metric.__name__ = name
    return make_metric


def demographic_parity(by: ColumnName) -> Metric:
    """Create a fairness metric that compares how often groups are predicted as events.

    Its value is the largest minus the smallest `detection_prevalence` of the groups. It ranges from 0 to 1,
    and 0 means that the groups are equal.

    {scoring.fairness}

    See Also
    --------
    new_groupwise_metric

    Examples
    --------
    >>> decisions = tibble(
    ...     site=list("AAAABBBB"), truth=[1, 1, 0, 0, 1, 1, 0, 0], predicted=[1, 1, 1, 1, 1, 0, 0, 0]
    ... )
    >>> decisions >> demographic_parity(_.site)(_.truth, _.predicted)
                  .metric   .by .estimator  .estimate
    0  demographic_parity  site     binary       0.75
    """
    return _make_groupwise_metric(
        metric_set(detection_prevalence), "demographic_parity", None, "minimize", by
    )


def equal_opportunity(by: ColumnName) -> Metric:
    """Create a fairness metric that compares the sensitivity of groups.

    Its value is the largest minus the smallest `sens` of the groups. It ranges from 0 to 1, and 0 means that
    the groups are equal.

    {scoring.fairness}

    See Also
    --------
    new_groupwise_metric

    Examples
    --------
    >>> decisions = tibble(
    ...     site=list("AAAABBBB"), truth=[1, 1, 0, 0, 1, 1, 0, 0], predicted=[1, 1, 1, 1, 1, 0, 0, 0]
    ... )
    >>> decisions >> equal_opportunity(_.site)(_.truth, _.predicted)
                 .metric   .by .estimator  .estimate
    0  equal_opportunity  site     binary        0.5
    """
    return _make_groupwise_metric(metric_set(sens), "equal_opportunity", None, "minimize", by)


def equalized_odds(by: ColumnName) -> Metric:
    """Create a fairness metric that compares both the sensitivity and the specificity of groups.

    Its value is the larger of two ranges over the groups: that of `sens` and that of `spec`. It ranges from 0
    to 1, and 0 means that the groups are equal.

    {scoring.fairness}

    See Also
    --------
    new_groupwise_metric

    Examples
    --------
    >>> decisions = tibble(
    ...     site=list("AAAABBBB"), truth=[1, 1, 0, 0, 1, 1, 0, 0], predicted=[1, 1, 1, 1, 1, 0, 0, 0]
    ... )
    >>> decisions >> equalized_odds(_.site)(_.truth, _.predicted)
              .metric   .by .estimator  .estimate
    0  equalized_odds  site     binary        1.0
    """
    return _make_groupwise_metric(metric_set(sens, spec), "equalized_odds", None, "minimize", by)
