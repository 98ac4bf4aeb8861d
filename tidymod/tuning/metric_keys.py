"""Identifies a metric in results by its name and its keys, such as `.by`."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_number, check_numbers
from tidymod.scoring.metric import Metric


def get_metric_key(metric: Metric) -> tuple[str, ...]:
    return metric.name, *map(str, metric.keys.values())


def get_metric_label(metric: Metric) -> str:
    """Return the name, followed by any key values: "demographic_parity(Gender)" or "brier_survival @5"."""
    if metric.eval_time is not None:
        return f"{metric.name} @{metric.eval_time:.15g}"
    name, *values = get_metric_key(metric)
    return f"{name}({', '.join(values)})" if values else name


def get_key_names(metrics: Sequence[Metric]) -> list[str]:
    return list(dict.fromkeys(name for metric in metrics for name in metric.keys))


def get_row_labels(table: pd.DataFrame, metrics: Sequence[Metric]) -> pd.Series:
    """Return each row's metric label, as `get_metric_label` writes it."""
    labels = table[".metric"]
    for metric in metrics:
        if metric.keys:
            labels = labels.mask(match_metric(table, metric), get_metric_label(metric))
    return labels


def match_metric(table: pd.DataFrame, metric: Metric) -> pd.Series:
    """Return the mask of the rows of `table` that hold `metric`."""
    is_match = table[".metric"] == metric.name
    for name, value in metric.keys.items():
        is_match &= table[name] == value
    return is_match


def select_eval_times(metrics: Sequence[Metric], eval_time: Any) -> tuple[Metric, ...]:
    """Drop the metrics at times other than `eval_time`, which is the first time if it is None."""
    times = list(dict.fromkeys(metric.eval_time for metric in metrics if metric.eval_time is not None))
    selected_times = times[:1] if eval_time is None else check_numbers("eval_time", eval_time, 0)
    if not times and eval_time is not None:
        warn("`eval_time` is ignored, because it applies only to metrics with a value at each time.")
    elif unknown_times := [time for time in selected_times if time not in times]:
        raise ArgumentError(
            f"`eval_time` must be among {format_list(times)}, not {format_list(unknown_times)}."
        )
    return tuple(metric for metric in metrics if metric.eval_time in (None, *selected_times))


def find_metrics(metrics: Sequence[Metric], name: Any) -> list[Metric]:
    """Return the metric that `name` identifies: once, or once for each evaluation time."""
    requested = get_metric_label(name) if isinstance(name, Metric) else name
    matches = [metric for metric in metrics if requested == get_metric_label(metric)]
    matches = matches or [metric for metric in metrics if requested == metric.name]
    if len(matches) == 1 or (matches and matches[0].eval_time is not None):
        return matches
    raise ArgumentError(f"`metric` must be one of {format_list(_list_metric_names(metrics))}, not {name!r}.")


def _list_metric_names(metrics: Sequence[Metric]) -> list[str]:
    names = (get_metric_label(metric) if metric.eval_time is None else metric.name for metric in metrics)
    return list(dict.fromkeys(names))


def resolve_metric(
    metrics: tuple[Metric, ...], name: Any, should_warn: bool = True, eval_time: Any = None
) -> Metric:
    """Return the metric that `name` and `eval_time` identify. None selects the first metric or time."""
    if name is None:
        name, *other_names = _list_metric_names(metrics)
        if should_warn and other_names:
            warn(f"No `metric` was given, so {name!r} is used.")
    matches = find_metrics(metrics, name)
    if eval_time is not None:
        return select_eval_times(matches, check_number("eval_time", eval_time, 0))[0]
    if should_warn and len(matches) > 1:
        warn(f"No `eval_time` was given, so the first, {matches[0].eval_time:g}, is used.")
    return matches[0]
