"""Validates the `metrics` argument of resampling and tuning, and reads the columns that it names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_numbers, make_argument_error
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dsl.aliases import Vector
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.scoring.metric import METRICS, Metric
from tidymod.scoring.metric_set import MetricSet, metric_set
from tidymod.targets.modes import Mode
from tidymod.tuning.metric_keys import get_metric_key

type Metrics = Metric | MetricSet
type EvalTime = float | Vector


def check_metrics(
    metrics: Any, mode: Mode, prediction_types: Sequence[str], eval_time: Any = None
) -> tuple[Metric, ...]:
    """Validate `metrics` against a model's `prediction_types`. None selects the defaults of `mode`.

    A metric with a value at each time becomes one metric for each of `eval_time`.
    """
    if metrics is None:
        if not mode.default_metric_names or not METRICS.keys() >= set(mode.default_metric_names):
            raise ArgumentError(f"The mode {mode.name!r} has no registered default metrics. Pass `metrics`.")
        metrics = metric_set(*(METRICS[name] for name in mode.default_metric_names))
    if not isinstance(metrics, Metric | MetricSet):
        raise make_argument_error("metrics", "a metric_set()", metrics)
    members = tuple(metric_set(metrics))
    if unsupported_names := [metric.name for metric in members if metric.kind not in prediction_types]:
        raise ArgumentError(
            f"The metrics {format_list(unsupported_names)} do not apply to a {mode.name} model "
            f"that predicts {format_list(prediction_types)}."
        )
    members = _bind_eval_time(members, eval_time)
    if len(set(map(get_metric_key, members))) < len(members):
        raise ArgumentError("Each of `metrics` needs a unique name.")
    return members


def _bind_eval_time(metrics: tuple[Metric, ...], eval_time: Any) -> tuple[Metric, ...]:
    if eval_time is None:  # the metrics of earlier results keep their times
        return tuple(
            member
            for metric in metrics
            for member in ((metric,) if metric.request.options else metric.bind_eval_time(()))
        )
    times = tuple(dict.fromkeys(check_numbers("eval_time", eval_time, 0)))
    # The metrics of earlier results have a member for each time, and those share one base.
    bases = dict.fromkeys(metric.base or metric for metric in metrics)
    bound_metrics = tuple(member for base in bases for member in base.bind_eval_time(times))
    if not any("eval_time" in metric.request.options for metric in bound_metrics):
        warn("`eval_time` is ignored, because none of the metrics scores survival curves.")
    return bound_metrics


def get_eval_time(earlier_metrics: Sequence[Metric], metrics: Any) -> np.ndarray | None:
    """Return the evaluation times of `earlier_metrics`, if any of the new `metrics` needs them."""
    kinds = {metric.kind for metric in metric_set(metrics)} if isinstance(metrics, Metric | MetricSet) else ()
    times = (metric.request.options.get("eval_time") for metric in earlier_metrics if metric.kind in kinds)
    return next((eval_time for eval_time in times if eval_time is not None), None)


def read_groups(data: pd.DataFrame, metrics: Sequence[Metric]) -> dict[str, np.ndarray]:
    """Return the `by` columns of the group-wise metrics."""
    if not (names := [metric.by for metric in metrics if metric.by is not None]):
        return {}
    schema = get_frame_schema(data)
    return {name: schema[select_single_name(schema, name, "by")].to_series().to_numpy() for name in names}
