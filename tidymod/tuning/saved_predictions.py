"""Computes metrics from the saved predictions of resampling, tuning and `last_fit` results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError, deduplicate_warnings, format_list, redirect_warnings, warn
from tidymod.core.threads import get_thread_count, map_in_threads
from tidymod.core.validation import check_bool
from tidymod.data.case_weights import is_importance_weights
from tidymod.data.column import Column
from tidymod.dsl.pipe import verb
from tidymod.resampling.random_indices import sample_rows
from tidymod.resampling.schemes import check_times
from tidymod.resampling.split import to_row_indices
from tidymod.resampling.strata import Strata, group_rows_by_code
from tidymod.scoring.class_inputs import resolve_event_index
from tidymod.scoring.metric import Metric, build_key_columns
from tidymod.scoring.metric_set import MetricSet
from tidymod.targets.modes import get_mode
from tidymod.tuning.collecting import collect_metrics, collect_result_predictions, concat_cells
from tidymod.tuning.holdout import HoldoutPredictions
from tidymod.tuning.metric_keys import get_metric_key, select_eval_times
from tidymod.tuning.metric_validation import Metrics, check_metrics, get_eval_time, read_groups
from tidymod.tuning.results import ScoredCandidates, TuneResults, build_metric_cells
from tidymod.tuning.scorer import CandidateScores

_MIN_THREADED_ROWS = 50_000  # below this, a metric holds the GIL for most of its time


def _read_predictions(
    x: TuneResults,
    table: pd.DataFrame,
    data: pd.DataFrame,
    metrics: Sequence[Metric],
    event_level: str | None,
) -> HoldoutPredictions:
    """Convert a frame of saved predictions, whose `.row` indexes `data`, to arrays."""
    outcome, rows, weights = x.metadata.outcome, table[".row"].to_numpy(), table.get(".case_weights")
    assert outcome is not None
    return HoldoutPredictions(
        rows,
        outcome.encode({name: Column.from_array(table[name]) for name in outcome.column_names}),
        {
            request: request.prediction_type.from_columns(table, outcome, request.options)
            for request in {metric.request for metric in metrics}
        },
        None if weights is None else weights.to_numpy(float, na_value=np.nan),
        {name: values[rows] for name, values in read_groups(data, metrics).items()},
        outcome.levels,
        resolve_event_index(x.metadata.event_level if event_level is None else event_level, outcome.event),
        is_importance_weights(weights),
    )


def read_saved_predictions(
    x: TuneResults, row_index: int, metrics: Sequence[Metric], event_level: str | None = None
) -> dict[str, HoldoutPredictions]:
    """Return the predictions in one row of `x`, by `.config`."""
    table = x[".predictions"].iloc[row_index]
    if table is None:
        return {}
    if not all(metric.request.prediction_type.is_scored_from_columns for metric in metrics):
        label = x.get_split_labels()[row_index]
        return {config: x.metadata.retained[label, config] for config in table[".config"].unique()}
    holdout = _read_predictions(x, table, x["splits"].iloc[row_index].data, metrics, event_level)
    groups = table.groupby(".config", sort=False).indices
    return {config: holdout.take(indices) for config, indices in groups.items()}


def _check_saved_types(x: TuneResults, metrics: Any, function_name: str) -> tuple[Metric, ...]:
    if ".predictions" not in x.columns or x.metadata.outcome is None:
        raise UsageError(
            f"{function_name}() needs saved predictions. Rerun with control=control_grid(save_pred=True)."
        )
    mode, saved_requests = get_mode(x.metadata.mode), {metric.request for metric in x.metadata.metrics}
    saved_types = {request.type for request in saved_requests}
    supported_types = sorted({*mode.default_prediction_types, *saved_types})
    validated_metrics = check_metrics(
        metrics, mode, supported_types, get_eval_time(x.metadata.metrics, metrics)
    )
    if unsupported := [metric.name for metric in validated_metrics if metric.request not in saved_requests]:
        raise UsageError(
            f"The metrics {format_list(unsupported)} need a type of prediction that was not saved; these "
            f"results have only {format_list(sorted(saved_types))}. Rerun with one of those metrics in "
            "`metrics`."
        )
    cells = zip(x[".metrics"], x[".predictions"], strict=True)
    unsaved = {config for scored, saved in cells if saved is None for config in scored[".config"]}
    if unsaved:
        warn(
            f"{function_name}() omits {format_list(sorted(unsaved))}, which have no saved predictions. Run "
            "the `initial` search with save_pred=True."
        )
    return validated_metrics


@verb(TuneResults)
def compute_metrics(
    x: TuneResults, metrics: Metrics, *, summarize: bool = True, event_level: str | None = None
) -> pd.DataFrame:
    """Compute metrics from saved predictions, without refitting.

    Use it to add a metric after a long search, or to score the other class as the event.

    Parameters
    ----------
    x : TuneResults
        The result of `last_fit`, or of resampling or tuning with `save_pred=True`.
    metrics : MetricSet or Metric
        The metrics. The original metrics must have included their prediction types (class or probability).
    summarize : bool, default True
        Whether to average over the resamples.
    event_level : {"first", "second"}, optional
        The level that is the event. The default is the event level that `x` was scored with.

    Returns
    -------
    DataFrame
        The frame that `collect_metrics` would return had `x` been scored with `metrics`.

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars"), v=3)
    >>> results = fit_resamples(linear_reg(), "mpg ~ wt", folds, control=control_resamples(save_pred=True))
    >>> compute_metrics(results, metric_set(mae, mape)).round(2)
      .metric .estimator   mean  n  std_err          .config
    0     mae   standard   2.58  3     0.56  pre0_mod0_post0
    1    mape   standard  13.85  3     2.69  pre0_mod0_post0
    """
    validated_metrics = _check_saved_types(x, metrics, "compute_metrics")
    candidates = concat_cells(x, ".metrics").drop_duplicates(".config")[
        [*x.metadata.parameter_ids, ".config"]
    ]
    candidate_indices = {config: index for index, config in enumerate(candidates[".config"])}
    rows: list[ScoredCandidates] = []
    with deduplicate_warnings():
        for row_index in range(len(x)):
            rows.append([])
            for config, holdout in read_saved_predictions(
                x, row_index, validated_metrics, event_level
            ).items():
                estimators, values = zip(*map(holdout.compute_metric, validated_metrics), strict=True)
                rows[-1].append((candidate_indices[config], CandidateScores(values, estimators, (), np.nan)))
    rescored = x.assign(**{".metrics": build_metric_cells(rows, candidates, validated_metrics)})
    rescored.metadata = x.metadata._replace(metrics=validated_metrics)
    return collect_metrics(rescored, summarize=summarize)


def bootstrap_metrics(
    x: TuneResults,
    metrics: Any,
    times: int,
    parameters: Any,
    allow_par: bool,
    event_level: str | None,
    eval_time: Any = None,
) -> tuple[pd.DataFrame, np.ndarray]:
    """Compute metrics on bootstrap samples of the saved predictions, averaged for each data row.

    Returns a frame with a row for each metric and candidate, and the values with shape (len(frame), times).
    """
    metrics = MetricSet(x.metadata.metrics) if metrics is None else metrics
    validated_metrics = sorted(
        select_eval_times(_check_saved_types(x, metrics, "int_pctl"), eval_time),
        key=lambda metric: (metric.name, metric.eval_time or 0, get_metric_key(metric)),
    )
    table = collect_result_predictions(x, summarize=True, parameters=parameters)
    holdout = _read_predictions(x, table, x["splits"].iloc[0].data, validated_metrics, event_level)
    config_codes = pd.factorize(table[".config"], sort=".iter" not in table)[0]
    first_rows = np.unique(config_codes, return_index=True)[1]
    # R draws from the rows of all candidates at once, sorted by outcome, data row and candidate.
    truth_order = np.where(holdout.truth < 0, np.nan, holdout.truth) if holdout.levels else holdout.truth
    order = np.lexsort([config_codes, holdout.rows, *np.atleast_2d(truth_order.T)])
    messages: list[str] = []

    def score_sample(sample: np.ndarray) -> np.ndarray:
        indices, values = order[sample], np.full((len(validated_metrics), len(first_rows)), np.nan)
        with redirect_warnings(messages.append):
            for code, rows in enumerate(group_rows_by_code(config_codes[indices], len(first_rows))):
                if len(rows):
                    sampled = holdout.take(indices[rows])
                    values[:, code] = [sampled.compute_metric(metric)[1] for metric in validated_metrics]
        return values.ravel()

    is_threaded = check_bool("allow_par", allow_par) and len(table) >= _MIN_THREADED_ROWS
    strata = None
    if len(first_rows) > 1:
        # Like R, draw without strata where each candidate has less than a tenth of the rows.
        with redirect_warnings(lambda message: None):
            strata = Strata(table[".config"].take(order), pool=0.1)
    samples = map(to_row_indices, sample_rows(len(table), strata, 1, check_times(times), replace=True))
    replicates = list(map_in_threads(score_sample, samples, get_thread_count() if is_threaded else 1))
    for message in list(dict.fromkeys(messages))[:3]:
        warn(f"In some bootstrap samples: {message}")

    candidates = table.take(np.tile(first_rows, len(validated_metrics))).reset_index(drop=True)
    row_metrics = [metric for metric in validated_metrics for _ in first_rows]
    labels: dict[str, Any] = {".metric": [metric.name for metric in row_metrics], ".estimator": "bootstrap"}
    labels |= build_key_columns(row_metrics)
    trailing = {name: candidates[name] for name in (".config", ".iter") if name in candidates}
    return candidates[list(x.metadata.parameter_ids)].assign(**labels, **trailing), np.transpose(replicates)
