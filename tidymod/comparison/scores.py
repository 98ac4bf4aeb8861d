"""The input of `perf_mod`: a long frame with one row per resample and model."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list, warn
from tidymod.data.pandas_interop import get_column_indices
from tidymod.dataframes.rows import filter
from tidymod.scoring.metric import Metric
from tidymod.tuning.collecting import collect_metrics
from tidymod.tuning.metric_keys import match_metric, resolve_metric
from tidymod.tuning.rescoring import NamedResults, read_score_table
from tidymod.tuning.results import TuneResults, check_same_scale
from tidymod.tuning.selection import select_best
from tidymod.tuning.workflow_set_results import check_same_resamples, resolve_ranking_metric
from tidymod.tuning.workflow_sets import WorkflowSet


class ResampleScores(NamedTuple):
    long_frame: pd.DataFrame  # Columns: the ids, "model" and "statistic".
    description: str | None  # Description of the resamples.
    metric: Metric | None = None
    is_from_workflow_set: bool = False

    @property
    def id_columns(self) -> list[str]:
        return list(self.long_frame.columns[:-2])

    @property
    def model_names(self) -> list[str]:
        return self.long_frame["model"].unique().tolist()

    def drop_unusable_rows(self) -> ResampleScores:
        """Drop the apparent resample and missing values, and validate the remaining rows."""
        long = self.long_frame[~self.long_frame[self.id_columns].eq("Apparent").any(axis=1)]
        if long[self.id_columns].isna().any(axis=None):
            raise DataError(f"The resample labels in {format_list(self.id_columns)} have missing values.")
        if (is_duplicate := long.duplicated([*self.id_columns, "model"])).any():
            raise DataError(
                f"The resample {format_list(long[self.id_columns][is_duplicate].iloc[0].astype(str))} has "
                "more than one row. Give one row to each resample, and label repeats with `id` and `id2`."
            )
        if (is_missing := long["statistic"].isna()).any():
            warn(
                f"The models {format_list(long['model'][is_missing].unique())} have no value on some "
                "resamples. The comparison uses the non-missing values."
            )
        complete = self._replace(long_frame=long[~is_missing].reset_index(drop=True))
        if len(complete.model_names) < 2:
            raise DataError(
                f"A comparison needs two or more models with results, not {len(complete.model_names)}."
            )
        if (resample_count := len(complete.long_frame[self.id_columns].drop_duplicates())) < 2:
            raise DataError(
                f"A comparison needs two or more resamples, not {resample_count}. See vfold_cv()."
            )
        if not complete.long_frame.duplicated(self.id_columns).any():
            raise DataError("No two models have a value on the same resample. Score them on the same ones.")
        return complete


def read_frame_scores(frame: pd.DataFrame) -> ResampleScores:
    columns = {
        name: frame.iloc[:, index] for name, index in get_column_indices(frame).items() if name != "splits"
    }
    ids = sorted(name for name in columns if re.fullmatch(r"id\d?", name))
    if not ids:
        raise DataError(
            "perf_mod() needs a column `id` that labels the resamples, and a column for each model."
        )
    models = {name: column for name, column in columns.items() if name not in ids}
    if non_numeric_names := [name for name, column in models.items() if column.dtype.kind not in "fiu"]:
        raise DataError(
            f"Each non-id column must be a metric, but {format_list(non_numeric_names)} are not numeric. "
            "Drop them, or spread a long frame with pivot_wider()."
        )
    long = {name: np.tile(columns[name].to_numpy(dtype=object), len(models)) for name in ids}
    long["model"] = np.repeat(list(models), len(frame))
    long["statistic"] = np.ravel([column.to_numpy(float, na_value=np.nan) for column in models.values()])
    return ResampleScores(
        pd.DataFrame(long), getattr(frame, "description", None) if "splits" in frame else None
    )


def _collect_metric_rows(results: TuneResults, metric: Metric) -> pd.DataFrame:
    table = collect_metrics(results, summarize=False)
    if "id" not in table:
        raise DataError("A comparison needs two or more resamples, and last_fit() has one split.")
    return table[match_metric(table, metric)]


def _compare_candidates(results: NamedResults, metric: Metric, table: pd.DataFrame) -> pd.DataFrame:
    """Return the long frame of scores, from the rows that every candidate in `table` predicted.

    `table` has the per-resample metrics of those candidates, with "wflow_id" and "model" columns.
    """
    first_result = next(iter(results.values()))
    long = table[first_result.id_columns].assign(model=table["model"], statistic=table[".estimate"])
    candidates = table[table[".estimate"].notna()].drop_duplicates("model")
    if len(candidates) < 2:
        return long
    scores = read_score_table(results, metric, candidates)
    comparison = scores.compare_candidates(np.arange(len(candidates)))
    scores.check_common_rows(comparison)
    if not comparison.is_restricted:
        return long
    warn(scores.describe_restriction(comparison))
    values = np.full(scores.values.shape, np.nan)
    values[:, comparison.splits] = comparison.values
    split_labels = pd.MultiIndex.from_tuples(list(first_result.get_scored_splits()))
    rows = pd.Index(candidates["model"]).get_indexer(long["model"])
    columns = split_labels.get_indexer(pd.MultiIndex.from_frame(long[first_result.id_columns]))
    long = long.assign(statistic=np.where(rows < 0, np.nan, values[rows, columns]))
    return long[np.isin(columns, comparison.splits)]


def read_candidate_scores(results: TuneResults, metric_name: Any, condition: Any) -> ResampleScores:
    metric = resolve_metric(results.metadata.metrics, metric_name, should_warn=False)
    table = _collect_metric_rows(results, metric)
    table = table if condition is None else filter(table, condition)
    long = _compare_candidates({"": results}, metric, table.assign(wflow_id="", model=table[".config"]))
    return ResampleScores(long, results.metadata.description, metric)


def read_workflow_scores(workflows: WorkflowSet, metric_name: Any) -> ResampleScores:
    results = workflows.get_results()
    check_same_resamples(results, "perf_mod()")
    check_same_scale(results, "perf_mod()")
    metric, tables = resolve_ranking_metric(results, metric_name), []
    for workflow_id, result in results.items():
        table = _collect_metric_rows(result, metric)
        if table[".estimate"].notna().any():
            table = table[table[".config"] == select_best(result, metric)[".config"][0]]
        else:
            table = table.drop_duplicates(result.id_columns)
        tables.append(
            table[[*result.id_columns, ".config", ".estimate"]].assign(
                wflow_id=workflow_id, model=workflow_id
            )
        )
    long = _compare_candidates(results, metric, pd.concat(tables, ignore_index=True))
    return ResampleScores(long, result.metadata.description, metric, is_from_workflow_set=True)
