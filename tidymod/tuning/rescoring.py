"""Ranks the candidates of one or more results by metrics from the same assessment rows."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list, warn
from tidymod.scoring.metric import Metric
from tidymod.tuning.collecting import collect_split_metrics, summarize_groups
from tidymod.tuning.competition import CandidateComparison, ScoreTable
from tidymod.tuning.holdout import HoldoutPredictions
from tidymod.tuning.metric_keys import match_metric
from tidymod.tuning.results import TuneResults
from tidymod.tuning.saved_predictions import read_saved_predictions

# By workflow id. The id of a result that is not in a workflow set is "".
type NamedResults = Mapping[str, TuneResults]


def to_losses(metric: Metric, values: object) -> np.ndarray:
    """Convert `values` of `metric` to losses, for which smaller is better."""
    numbers = np.asarray(values, dtype=float)
    return {"minimize": numbers, "maximize": -numbers, "zero": np.abs(numbers)}[metric.direction]


def read_score_table(results: NamedResults, metric: Metric, candidates: pd.DataFrame) -> ScoreTable:
    """Build the table for the `.config` and optional `wflow_id` of each row of `candidates`.

    The results must have the same resamples.
    """
    workflow_ids = candidates["wflow_id"].tolist() if "wflow_id" in candidates else [""] * len(candidates)
    keys = list(zip(workflow_ids, candidates[".config"].tolist(), strict=True))
    candidate_indices = {key: index for index, key in enumerate(keys)}
    splits = {workflow_id: result.get_scored_splits() for workflow_id, result in results.items()}
    labels = {workflow_id: list(by_label) for workflow_id, by_label in splits.items()}
    first_splits = list(next(iter(splits.values())).values())
    values, unscored = np.full((len(keys), len(first_splits)), np.nan), {}
    for workflow_id in dict.fromkeys(workflow_ids):
        result = results[workflow_id]
        split_indices = {label: index for index, label in enumerate(labels[workflow_id])}
        table = collect_split_metrics(result)
        table = table[match_metric(table, metric)]
        columns = (table[name].tolist() for name in (".config", ".estimate", *result.id_columns))
        for config, estimate, *label in zip(*columns, strict=True):
            candidate, split = candidate_indices.get((workflow_id, config)), split_indices.get(tuple(label))
            if candidate is not None and split is not None:
                values[candidate, split] = estimate
                if entry := result.metadata.unscored.get((tuple(label), config), {}).get(metric.request):
                    unscored[candidate, split] = entry

    @cache
    def read_split(workflow_id: str, split: int) -> dict[str, HoldoutPredictions]:
        result = results[workflow_id]
        holdouts: dict[Any, Any] = {}
        for index, label in enumerate(result.get_split_labels()):
            if label == labels[workflow_id][split] and ".predictions" in result.columns:
                holdouts |= read_saved_predictions(result, index, [metric])
        return holdouts

    def load_predictions(candidate: int, split: int) -> HoldoutPredictions | None:
        workflow_id, config = keys[candidate]
        retained = results[workflow_id].metadata.retained.get((labels[workflow_id][split], config))
        return retained or read_split(workflow_id, split).get(config)

    names = [
        f"{workflow_id} {config}".strip()
        if results[workflow_id].metadata.parameter_ids or not workflow_id
        else workflow_id
        for workflow_id, config in keys
    ]
    return ScoreTable(metric, names, first_splits, values, unscored, load_predictions)


def _replace_summaries(
    means: pd.DataFrame, row_indices: np.ndarray, comparison: CandidateComparison
) -> pd.DataFrame:
    """Return `means` with the summaries of `comparison`, whose candidates are at `row_indices`."""
    groups = np.arange(len(comparison.competitors)).repeat(len(comparison.splits))
    columns = {}
    for name, summary in summarize_groups(comparison.values.ravel(), groups).items():
        columns[name] = means[name].to_numpy(copy=True)
        columns[name][row_indices[comparison.competitors]] = summary
    return means.assign(**columns)


def _needs_rescoring(split_counts: pd.Series, results: NamedResults) -> bool:
    """Whether any row is unscored, or no candidate has a value on every split."""
    split_count = len(next(iter(results.values())).get_scored_splits())
    return split_counts.max() < split_count or any(result.metadata.unscored for result in results.values())


def rank_means(means: pd.DataFrame, results: NamedResults, metric: Metric) -> tuple[pd.DataFrame, int]:
    """Sort the rows of `means` for `metric`, best first, and count the leading rows that are comparable.

    The summaries of those rows are from the assessment rows that all of their candidates predicted. The
    candidates that failed on more resamples follow.
    """
    for result in results.values():
        if result.metadata.conflicting_scales:
            raise DataError(
                f"The candidates cannot be ranked, because they put the outcome on different scales: "
                f"{format_list(result.metadata.conflicting_scales)}. "
                'Rerun with control_grid(scale="original").'
            )
    means = means[match_metric(means, metric) & (means["n"] > 0)]
    if means.empty:
        raise DataError(f"No candidate has a value of {metric.name!r}. See collect_notes().")
    is_competitor = (means["n"] == means["n"].max()).to_numpy()
    unscored_counts = np.zeros(len(means), dtype=np.int64)
    if _needs_rescoring(means["n"], results):
        table = read_score_table(results, metric, means)
        comparison = table.compare_on_common_rows()
        table.check_common_rows(comparison)
        is_competitor = np.isin(np.arange(len(means)), comparison.competitors)
        unscored_counts = table.count_unscored_rows()
        if comparison.is_restricted:
            warn(table.describe_restriction(comparison))
            means = _replace_summaries(means, np.arange(len(means)), comparison)
    # Among equal values, as with equivocal zones of different widths, fewer unscored rows are better.
    order = np.lexsort([unscored_counts, to_losses(metric, means["mean"]), -means["n"], ~is_competitor])
    return means.take(order).reset_index(drop=True), int(is_competitor.sum())


def restrict_means(means: pd.DataFrame, results: NamedResults, metrics: tuple[Metric, ...]) -> pd.DataFrame:
    """Return `means` with each metric summarized on the competitors' common rows, where that is possible."""
    for metric in metrics:
        row_indices = np.flatnonzero(match_metric(means, metric) & (means["n"] > 0))
        if len(row_indices) > 1 and _needs_rescoring(means["n"].iloc[row_indices], results):
            # `rank_means` raises this error for the metric that decides the ranking.
            with suppress(DataError):
                comparison = read_score_table(
                    results, metric, means.take(row_indices)
                ).compare_on_common_rows()
                if comparison.is_restricted and len(comparison.splits):
                    means = _replace_summaries(means, row_indices, comparison)
    return means
