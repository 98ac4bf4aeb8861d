"""One candidate's predictions on one split, and the assessment rows that its metrics omit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import format_list
from tidymod.scoring.metric import Metric
from tidymod.targets.requests import PredictionRequest

EQUIVOCAL_CAUSE = "equivocal prediction"


class HoldoutPredictions(NamedTuple):
    """The arrays that metrics are computed from, aligned by row."""

    rows: np.ndarray  # indices into the resampled data
    truth: np.ndarray  # from `Outcome.encode`
    estimates: Mapping[PredictionRequest, np.ndarray]
    weights: np.ndarray | None
    groups: Mapping[str, np.ndarray]  # the `by` columns of group-wise metrics
    levels: tuple[str, ...]
    event: int
    importance_weighted: bool = False

    def take(self, indices: np.ndarray) -> HoldoutPredictions:
        return self._replace(
            rows=self.rows[indices],
            truth=self.truth[indices],
            estimates={request: values[indices] for request, values in self.estimates.items()},
            weights=None if self.weights is None else self.weights[indices],
            groups={name: values[indices] for name, values in self.groups.items()},
        )

    def compute_metric(self, metric: Metric) -> tuple[str, float]:
        """Return the `.estimator` label and the value."""
        return metric.score(
            self.truth,
            self.estimates[metric.request],
            len(self.levels),
            self.weights,
            self.event,
            levels=self.levels,
            groups=None if metric.by is None else self.groups[metric.by],
            importance_weighted=self.importance_weighted,
        )


class UnscoredRows(NamedTuple):
    """The assessment rows of one split that the metrics of one request omit."""

    rows: np.ndarray  # sorted indices into the resampled data
    added_rows: np.ndarray  # sorted indices of the copies that a step added, -1 for a synthetic row
    causes: tuple[str, ...]
    columns: tuple[str, ...] = ()  # the predictors with missing values, where predictions are missing


# It is empty where every row was scored.
type UnscoredByRequest = Mapping[PredictionRequest, UnscoredRows]


def get_row_key(entry: UnscoredRows | None) -> tuple[bytes, bytes]:
    """Return a key that is equal for candidates that were scored on the same rows."""
    return (b"", b"") if entry is None else (entry.rows.tobytes(), entry.added_rows.tobytes())


def have_different_rows(candidates: Sequence[UnscoredByRequest]) -> bool:
    requests = {request for unscored in candidates for request in unscored}
    return any(
        len({get_row_key(unscored.get(request)) for unscored in candidates}) > 1 for request in requests
    )


def get_largest_unscored(unscored: UnscoredByRequest) -> UnscoredRows:
    """Return the entry of the request that omits the most rows."""
    return max(unscored.values(), key=lambda entry: len(entry.rows))


def describe_unscored_entries(entries: Sequence[UnscoredRows], assessment_count: int) -> str:
    """Describe the entries of one candidate on several splits, with their distinct causes."""
    causes = list(dict.fromkeys(cause for entry in entries for cause in entry.causes))
    if columns := dict.fromkeys(column for entry in entries for column in entry.columns):
        causes.append(f"missing values or new levels in {format_list(columns, 4)}")
    row_count = sum(len(entry.rows) for entry in entries)
    return f"{row_count:,} of {assessment_count:,} assessment rows unscored ({'; '.join(causes)})"
