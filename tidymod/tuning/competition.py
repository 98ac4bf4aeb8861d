"""Compares candidates on the splits and assessment rows that all of them predicted."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError, format_count, redirect_warnings
from tidymod.resampling.split import Split
from tidymod.scoring.metric import Metric
from tidymod.tuning.holdout import HoldoutPredictions, UnscoredRows, describe_unscored_entries, get_row_key

_MAX_DESCRIBED_CANDIDATES = 3
_IMPUTATION_HINT = (
    "Make every candidate predict every row, as with step_impute_mean() or step_novel(), or remove "
    "those rows before resampling"
)


class CandidateComparison(NamedTuple):
    """The metric values of the competitors: the candidates that are eligible to rank first."""

    competitors: np.ndarray  # the indices of the candidates that failed on the fewest splits
    splits: np.ndarray  # the indices of the splits on which every competitor has a value
    values: np.ndarray  # shape (competitor_count, split_count)
    is_restricted: bool  # whether a competitor was scored on rows that `values` exclude


class ScoreTable(NamedTuple):
    """One metric's values, each computed on the rows that its own candidate predicted."""

    metric: Metric
    names: Sequence[str]
    splits: Sequence[Split]
    values: np.ndarray  # shape (candidate_count, split_count), NaN where there is no value
    unscored: Mapping[tuple[int, int], UnscoredRows]  # by candidate index and split index
    load_predictions: Callable[[int, int], HoldoutPredictions | None]

    def compare_on_common_rows(self) -> CandidateComparison:
        """Score the competitors on their common rows. The result has no splits if there are no such rows."""
        has_value = ~np.isnan(self.values)
        is_completed = has_value.copy()

        @cache
        def get_scored_keys(split: int) -> set[tuple[bytes, bytes]]:
            candidates = np.flatnonzero(has_value[:, split]).tolist()
            return {get_row_key(self.unscored.get((candidate, split))) for candidate in candidates}

        # A missing value does not count as a failure if the candidate omits other rows than the scored ones.
        for (candidate, split), entry in self.unscored.items():
            if not has_value[candidate, split] and (keys := get_scored_keys(split)):
                is_completed[candidate, split] = get_row_key(entry) not in keys
        counts = is_completed.sum(axis=1) * has_value.any(axis=1)
        return self.compare_candidates(np.flatnonzero(counts == counts.max()))

    def compare_candidates(self, competitors: np.ndarray) -> CandidateComparison:
        values = self.values[competitors]
        has_value = ~np.isnan(values)
        is_common = has_value.all(axis=0)
        is_restricted = bool(has_value[:, ~is_common].any())
        for split in sorted({split for _, split in self.unscored if is_common[split]}):
            entries = [self.unscored.get((candidate, split)) for candidate in competitors.tolist()]
            if len(set(map(get_row_key, entries))) > 1:
                values[:, split] = self._rescore_split(competitors, split, entries)
                is_restricted = True
        splits = np.flatnonzero(~np.isnan(values).any(axis=0))
        return CandidateComparison(competitors, splits, values[:, splits], is_restricted)

    def _rescore_split(
        self, competitors: np.ndarray, split: int, entries: Sequence[UnscoredRows | None]
    ) -> list[float]:
        distinct = {get_row_key(entry): entry.rows for entry in entries if entry is not None}
        excluded, values = np.unique(np.concatenate(list(distinct.values()))), []
        for candidate, entry in zip(competitors.tolist(), entries, strict=True):
            has_added_rows = entry is not None and len(entry.added_rows) > 0
            if not has_added_rows and len(excluded) == (0 if entry is None else len(entry.rows)):
                values.append(self.values[candidate, split])
                continue
            if (holdout := self.load_predictions(candidate, split)) is None:
                raise DataError(
                    f"The candidates' {self.metric.name} values are from different rows: "
                    f"{self.describe_differences(competitors)}. Rerun with save_pred=True in the control, "
                    f"so that they can be compared on their common rows. Or: {_IMPUTATION_HINT}."
                )
            indices = np.flatnonzero(~np.isin(holdout.rows, excluded) & (holdout.rows >= 0))
            if has_added_rows:
                indices = indices[np.unique(holdout.rows[indices], return_index=True)[1]]
            # The metric's warnings were reported when it was first computed.
            with redirect_warnings(lambda message: None):
                values.append(
                    holdout.take(indices).compute_metric(self.metric)[1] if len(indices) else np.nan
                )
        return values

    def count_unscored_rows(self) -> np.ndarray:
        counts = np.zeros(len(self.names), dtype=np.int64)
        for (candidate, _), entry in self.unscored.items():
            counts[candidate] += len(entry.rows)
        return counts

    def describe_differences(self, competitors: np.ndarray) -> str:
        """Name the competitors that omit the most rows and splits, with the counts and causes."""
        entries: dict[int, dict[int, UnscoredRows]] = defaultdict(dict)
        for (candidate, split), entry in self.unscored.items():
            entries[candidate][split] = entry
        is_missing = np.isnan(self.values) & ~np.isnan(self.values[competitors]).all(axis=0)
        order = np.lexsort([-self.count_unscored_rows()[competitors], -is_missing[competitors].sum(axis=1)])
        assessment_count = sum(len(split.out_id) for split in self.splits)
        descriptions = []
        for candidate in competitors[order].tolist():
            problems = []
            if entries[candidate]:
                problems.append(
                    describe_unscored_entries(list(entries[candidate].values()), assessment_count)
                )
            if failures := set(np.flatnonzero(is_missing[candidate]).tolist()) - entries[candidate].keys():
                problems.append(
                    f"no value on {format_count(len(failures), 'resample')} (see collect_notes())"
                )
            if problems:
                descriptions.append(f"{self.names[candidate]!r} has {' and '.join(problems)}")
        if (other_count := len(descriptions) - _MAX_DESCRIBED_CANDIDATES) > 0:
            descriptions[_MAX_DESCRIBED_CANDIDATES:] = [f"and {format_count(other_count, 'other candidate')}"]
        return "; ".join(descriptions)

    def check_common_rows(self, comparison: CandidateComparison) -> None:
        if not len(comparison.splits):
            raise DataError(
                f"No resample has a value of {self.metric.name!r} on rows that every candidate predicted: "
                f"{self.describe_differences(comparison.competitors)}. {_IMPUTATION_HINT}, or remove the "
                "candidates that fail."
            )

    def describe_restriction(self, comparison: CandidateComparison) -> str:
        return (
            f"The candidates are compared by {self.metric.name} on the rows that all of them predicted, in "
            f"{format_count(len(comparison.splits), 'resample')}, so the values differ from "
            f"collect_metrics(): {self.describe_differences(comparison.competitors)}."
        )
