"""The frame that resampling and tuning return: one row for each split, with its metrics and notes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_count, format_list, warn
from tidymod.data.case_weights import ImportanceArray
from tidymod.data.pandas_interop import make_object_array
from tidymod.grids.parameters import ParameterSet
from tidymod.plan.execution_state import Note
from tidymod.resampling.resample_set import SplitFrame, SplitLabel
from tidymod.resampling.split import Split
from tidymod.scoring.metric import Metric, build_key_columns, get_output_order
from tidymod.targets.outcomes import Outcome, merge_outcomes
from tidymod.targets.predictions import concat_predictions
from tidymod.targets.requests import build_prediction_columns
from tidymod.targets.survival import EVAL_TIME_KEY
from tidymod.tuning.holdout import (
    EQUIVOCAL_CAUSE,
    HoldoutPredictions,
    UnscoredByRequest,
    UnscoredRows,
    describe_unscored_entries,
    get_largest_unscored,
)
from tidymod.tuning.scorer import CandidateScores
from tidymod.tuning.search import Search
from tidymod.workflows.workflow import Workflow

ScoredCandidates = list[tuple[int, CandidateScores]]  # the (candidate index, scores) pairs of one result row


class TuneMetadata(NamedTuple):
    """The metadata of a `TuneResults` frame."""

    kind: str  # "resamples", "last_fit", "grid", "race", "bayes", "anneal" or "nested"
    description: str  # of the resamples
    metrics: tuple[Metric, ...]
    parameter_ids: tuple[str, ...]  # of the tuned parameters
    parameters: ParameterSet | None
    mode: str
    workflow: Workflow | None  # with `save_workflow`
    event_level: str | None
    outcome: Outcome | None  # of the saved predictions, with the levels of all splits
    scale: tuple[str, ...]  # the steps that transformed the outcome
    truth_means: dict[int, float]  # by split, to compare scales
    has_adjusted_predictions: bool = (
        False  # a tailor assigned the classes, so they may not be the most probable ones
    )
    is_stopped: bool = False  # by Ctrl-C or a lost worker
    # two outcome scales that differ between candidates, if a step on the outcome is tuned
    conflicting_scales: tuple[str, ...] = ()
    scheme: str = ""  # the function that made the resamples
    # By split label and `.config`. Predictions are retained only where competitors omit different rows, or
    # where the saved columns do not hold all that the metrics read.
    unscored: Mapping[tuple[SplitLabel, str], UnscoredByRequest] = {}
    retained: Mapping[tuple[SplitLabel, str], HoldoutPredictions] = {}


class TuneResults(SplitFrame):
    noun: ClassVar[str] = "resampling or tuning results"
    key_columns = ("splits", "id", ".metrics", ".notes")
    metadata: TuneMetadata

    def get_scored_splits(self) -> dict[SplitLabel, Split]:
        """Return the distinct splits in label order. The apparent split counts only if it is the only one."""
        splits = dict(zip(self.get_split_labels(), self["splits"].tolist(), strict=True))
        return {
            label: splits[label] for label in sorted(splits) if label[0] != "Apparent" or len(splits) == 1
        }

    def describe_unscored_rows(self) -> str:
        """Describe the candidate with the most unscored rows. The text is empty if every row was scored."""
        splits = self.get_scored_splits() if self.metadata.unscored else {}
        entries: dict[str, list[UnscoredRows]] = {}
        for (label, config), unscored in self.metadata.unscored.items():
            if label in splits:
                entries.setdefault(config, []).append(get_largest_unscored(unscored))
        if not entries:
            return ""
        config = max(entries, key=lambda config: sum(len(entry.rows) for entry in entries[config]))
        text = describe_unscored_entries(entries[config], sum(len(split.out_id) for split in splits.values()))
        if not self.metadata.parameter_ids:
            return text
        return f"{text} for {config!r}, the most of {format_count(len(entries), 'affected candidate')}"

    def format_heading(self) -> str:
        title = "Tuning results" if self.metadata.parameter_ids else "Resampling results"
        lines = [title, *self.metadata.description.splitlines()]
        if self.metadata.scale:
            lines.append(f"Metrics are on the scale of the outcome after {', '.join(self.metadata.scale)}")
        if unscored := self.describe_unscored_rows():
            lines.append(unscored)
        if count := sum(map(len, self[".notes"])):
            lines.append(f"{format_count(count, 'note')}; see collect_notes()")
        return "\n".join(f"# {line}" for line in lines)


def build_tune_results(search: Search, kind: str) -> TuneResults:
    """Build the result frame from the evaluated candidates of `search`.

    It has a row for each split, or for each split and `.iter` if `kind` is "bayes" or "anneal".
    """
    is_iterative = kind in ("bayes", "anneal")
    rows: dict[tuple[int, int], tuple[ScoredCandidates, dict[Note, None]]] = {}
    for (split, candidate), result in sorted(search.evaluated.items()):
        iteration = search.iterations[candidate] if is_iterative else 0
        scored, notes = rows.setdefault((iteration, split), ([], {}))
        notes.update(dict.fromkeys(result.notes))
        if result.value is not None:
            scored.append((candidate, result.value))
    keys = sorted(rows)
    scores, note_lists = [rows[key][0] for key in keys], [list(rows[key][1]) for key in keys]
    _report_notes(search, [note for notes in note_lists for note in notes])
    if search.has_unscored_rows:
        for (_, split), scored, split_notes in zip(keys, scores, note_lists, strict=True):
            split_notes.extend(_build_unscored_notes(search, split, scored))
    labels = search.resamples[["splits", *search.resamples.id_columns]].take([split for _, split in keys])
    columns: dict[str, Any] = {name: labels[name].array for name in labels.columns}
    candidates = pd.DataFrame(
        {id: [values[id] for values in search.candidates] for id in search.parameter_ids}
        | {".config": search.configs}
    )
    columns[".metrics"] = build_metric_cells(scores, candidates, search.metrics)
    empty_notes = pd.DataFrame({name: pd.array([], dtype="str") for name in Note._fields})
    columns[".notes"] = make_object_array(
        [pd.DataFrame(notes) if notes else empty_notes.copy(deep=False) for notes in note_lists]
    )
    if search.control.save_pred:
        columns[".predictions"] = make_object_array(
            [_build_prediction_cell(scored, candidates) for scored in scores]
        )
    if search.control.extract is not None:
        columns[".extracts"] = make_object_array(
            [_build_extract_cell(scored, candidates) for scored in scores]
        )
    if is_iterative:
        columns[".iter"] = [iteration for iteration, _ in keys]
    split_scores = [
        (split, *pair) for (_, split), scored in zip(keys, scores, strict=True) for pair in scored
    ]
    results = TuneResults.build(columns, _build_metadata(search, kind, split_scores))
    # An equivocal zone omits rows by design, so it warns only in ranking.
    entries = (entry for by_type in results.metadata.unscored.values() for entry in by_type.values())
    if search.retains_predictions and any(set(entry.causes) - {EQUIVOCAL_CAUSE} for entry in entries):
        warn(
            f"The candidates were scored on different rows: {results.describe_unscored_rows()}. "
            "collect_metrics() gives each candidate's metrics on its own rows. Ranking uses the rows that "
            "every candidate predicted."
        )
    return results


def _build_metadata(
    search: Search, kind: str, scores: list[tuple[int, int, CandidateScores]]
) -> TuneMetadata:
    """Build the metadata from the split index, candidate index and scores of each successful fit."""
    labels, unscored, retained = search.resamples.get_split_labels(), {}, {}
    first_scores: dict[int, CandidateScores] = {}
    conflicting_scales: tuple[str, ...] = ()
    retains_predictions = search.retains_predictions or not all(
        metric.request.prediction_type.is_scored_from_columns for metric in search.metrics
    )
    for split, candidate, score in scores:
        first = first_scores.setdefault(split, score)
        if score.scale != first.scale and not np.isclose(score.truth_mean, first.truth_mean, rtol=1e-9):
            conflicting_scales = conflicting_scales or (", ".join(first.scale), ", ".join(score.scale))
        key = labels[split], search.configs[candidate]
        if score.unscored:
            unscored[key] = score.unscored
        if score.holdout and retains_predictions:
            retained[key] = score.holdout
    return TuneMetadata(
        kind,
        search.resamples.description,
        search.metrics,
        tuple(search.parameter_ids),
        search.parameter_set,
        search.workflow.model.mode,
        search.workflow if search.control.save_workflow else None,
        search.control.event_level,
        merge_outcomes([score.truth.outcome for _, _, score in scores if score.truth]),
        scores[0][2].scale,
        {split: score.truth_mean for split, score in first_scores.items()},
        bool(search.workflow.postprocessor and search.workflow.postprocessor.get_output_types()),
        search.is_stopped,
        conflicting_scales,
        search.resamples.metadata.name,
        unscored,
        retained,
    )


def _build_unscored_notes(search: Search, split: int, scored: ScoredCandidates) -> list[Note]:
    assessment_count = len(search.splits[split].out_id)
    configs: dict[str, list[str]] = {}
    for candidate, score in scored:
        if score.unscored:
            text = describe_unscored_entries([get_largest_unscored(score.unscored)], assessment_count)
            configs.setdefault(text, []).append(search.configs[candidate])
    return [
        Note(
            "assessment",
            "warning",
            f"{text} for {format_list(names, 3)}." if search.parameter_ids else f"{text}.",
        )
        for text, names in configs.items()
    ]


def _report_notes(search: Search, notes: Sequence[Note]) -> None:
    """Report the errors and warnings in one warning. Raise if no candidate was scored."""
    errors = [note for note in notes if note.type == "error"]
    if not any(result.value is not None for result in search.evaluated.values()):
        if search.runner.stop_reason == "was interrupted":
            raise KeyboardInterrupt
        cause = errors[0].note if errors else f"The work {search.runner.stop_reason}."
        raise DataError(cause if len(search.evaluated) == 1 else f"Every fit failed. {cause}")
    if search.is_stopped:
        hint = (
            "To make a search resumable, pass `checkpoint` to its control function."
            if search.control.checkpoint is None
            else "Run it again with the same seed to resume from the checkpoint."
        )
        warn(f"The search {search.runner.stop_reason}, so the results have only the finished fits. {hint}")
    if notes:
        # Notes that differ only in their numbers, such as row counts, share one line.
        groups: dict[tuple[str, str], list[Note]] = {}
        for note in sorted(notes, key=lambda note: note.type != "error"):
            groups.setdefault((note.type, re.sub(r"\b\d[\d,]*\b", "#", note.note)), []).append(note)
        lines = [f"  {group[0].type} (x{len(group)}): {group[0].note}" for group in list(groups.values())[:4]]
        totals = (
            f"{format_count(len(errors), 'error')} and {format_count(len(notes) - len(errors), 'warning')}"
        )
        warn("\n".join([f"Fitting gave {totals}; collect_notes() has them all.", *lines]))


def _build_candidate_frame(
    candidates: pd.DataFrame,
    candidate_indices: np.ndarray,
    leading_columns: dict[str, Any],
    trailing_columns: dict[str, Any],
) -> pd.DataFrame:
    """Return a frame of `leading_columns`, the candidates' parameters, `trailing_columns` and `.config`."""
    parameter_columns = {name: column.array.take(candidate_indices) for name, column in candidates.items()}
    config = parameter_columns.pop(".config")
    return pd.DataFrame(
        {**leading_columns, **parameter_columns, **trailing_columns, ".config": config}, copy=False
    )


def build_metric_cells(
    rows: Sequence[ScoredCandidates], candidates: pd.DataFrame, metrics: Sequence[Metric]
) -> np.ndarray:
    """Return the `.metrics` cells as slices of one frame, which is much faster than a frame per split."""
    order = get_output_order(metrics)
    ordered_metrics = [metrics[index] for index in order]
    scored = [pair for row in rows for pair in row]
    metric_columns: dict[str, Any] = {
        ".metric": [metric.name for metric in ordered_metrics] * len(scored),
        ".estimator": [scores.estimators[index] for _, scores in scored for index in order],
        ".estimate": np.array([scores.values[index] for _, scores in scored for index in order], float),
    }
    for name, values in build_key_columns(ordered_metrics).items():
        key_column = {name: values.take(np.tile(np.arange(len(order)), len(scored)))}
        if name in ordered_metrics[0].keys:  # as in R, any other key is the last column
            preceding_names = [".metric", ".estimator"] if name == EVAL_TIME_KEY else [".metric"]
            metric_columns = dict.fromkeys(preceding_names) | key_column | metric_columns
        else:
            metric_columns |= key_column
    candidate_indices = np.array([index for index, _ in scored], dtype=np.intp).repeat(len(order))
    table, cells, start = _build_candidate_frame(candidates, candidate_indices, {}, metric_columns), [], 0
    for row in rows:
        cell = table.iloc[start : start + len(row) * len(order)]
        cell.index = pd.RangeIndex(len(cell))
        cells.append(cell)
        start += len(cell)
    return make_object_array(cells)


def _build_prediction_cell(scored: ScoredCandidates, candidates: pd.DataFrame) -> pd.DataFrame | None:
    saved = [
        (candidate_index, scores.truth, scores.predictions)
        for candidate_index, scores in scored
        if scores.truth and scores.predictions
    ]
    if not saved:
        return None
    candidate_indices, truths, predictions = zip(*saved, strict=True)
    first = truths[0]
    columns = {
        name: column.holding(np.concatenate([truth.columns[name].values for truth in truths])).to_array()
        for name, column in first.columns.items()
    }
    joined = {
        request: concat_predictions([part[request] for part in predictions]) for request in predictions[0]
    }
    columns |= build_prediction_columns(joined, first.outcome)
    if first.weights is not None:
        weights = np.concatenate([truth.weights for truth in truths])
        is_marked = first.importance_weighted  # so that metrics of the saved predictions treat them alike
        columns[".case_weights"] = ImportanceArray(weights, np.isnan(weights)) if is_marked else weights
    columns[".row"] = np.concatenate([truth.rows for truth in truths])
    row_counts = [len(truth.rows) for truth in truths]
    return _build_candidate_frame(candidates, np.repeat(candidate_indices, row_counts), columns, {})


def _build_extract_cell(scored: ScoredCandidates, candidates: pd.DataFrame) -> pd.DataFrame:
    candidate_indices = np.array([candidate_index for candidate_index, _ in scored], dtype=np.intp)
    return _build_candidate_frame(
        candidates,
        candidate_indices,
        {},
        {".extracts": make_object_array([scores.extract for _, scores in scored])},
    )


def check_same_scale(results: dict[str, TuneResults], function_name: str) -> None:
    """Raise if the outcomes of `results` were transformed differently."""
    (name, first), *others = results.items()
    for other_name, other in others:
        first_means, other_means = first.metadata.truth_means, other.metadata.truth_means
        has_equal_means = all(
            np.isclose(first_means[split], other_means[split], rtol=1e-9)
            for split in first_means.keys() & other_means.keys()
        )
        if not has_equal_means and first.metadata.scale != other.metadata.scale:
            scales = [", ".join(result.metadata.scale) or "no transformation" for result in (first, other)]
            raise DataError(
                f"{function_name} cannot mix scales: the outcome of {name!r} had {scales[0]}, and that of "
                f'{other_name!r} had {scales[1]}. Rerun them with control_grid(scale="original").'
            )
