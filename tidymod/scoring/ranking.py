"""Cumulative event and non-event counts by probability threshold, used by all curves and their areas."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import format_list, warn
from tidymod.scoring.metric_inputs import MetricInputs, sort_rows_by_group


class ThresholdCounts(NamedTuple):
    """The event and non-event counts at or above each distinct probability, descending from infinity."""

    thresholds: np.ndarray
    events: np.ndarray
    non_events: np.ndarray

    def compute_roc_area(self) -> float:
        """Return the area under the ROC curve."""
        doubled = (self.non_events[1:] - self.non_events[:-1]).dot(self.events[1:] + self.events[:-1])
        return doubled / (2 * self.events[-1] * self.non_events[-1])

    def compute_recall_and_precision(self) -> tuple[np.ndarray, np.ndarray]:
        recall, precision = self.events / self.events[-1], self.events / (self.events + self.non_events)
        # Rows tied at the highest probability have one precision, from recall 0 on.
        recall[0], precision[0] = 0, precision[1] if len(precision) > 1 and self.events[1] else 1
        return recall, precision

    def compute_pr_area(self) -> float:
        """Return the area under the precision-recall curve.

        Precision is not linear in recall across a tie of events and other rows, where a trapezoid would
        reward ties. Those segments integrate the interpolation of Davis and Goadrich (2006).
        """
        recall, precision = self.compute_recall_and_precision()
        mean_precision = (precision[1:] + precision[:-1]) / 2
        events, non_events = self.events, self.non_events
        ties = np.flatnonzero((events[2:] > events[1:-1]) & (non_events[2:] > non_events[1:-1])) + 1
        if len(ties):
            rows_before = events[ties] + non_events[ties]
            tied_events = events[ties + 1] - events[ties]
            tied_rows = tied_events + (non_events[ties + 1] - non_events[ties])
            tie_precision, growth = tied_events / tied_rows, tied_rows / rows_before
            mean_precision[ties] = (
                tie_precision + (precision[ties] - tie_precision) * np.log1p(growth) / growth
            )
        return (recall[1:] - recall[:-1]).dot(mean_precision)


def rank_by_probability(inputs: MetricInputs, level: int) -> ThresholdCounts:
    """Rank the rows by their probability of `level`."""
    inputs = inputs.drop_zero_weights()
    scores, weights, is_event = inputs.get_probability(level), inputs.weights, inputs.truth == level
    if weights is None and len(scores) and scores.min() >= 0:
        # Non-negative doubles sort like their bit patterns. Dropping the sign bit frees the lowest bit for
        # the class, so one sort orders both, several times faster than argsort.
        keys = np.left_shift(scores.astype(float, copy=False).view(np.uint64), 1)
        keys |= is_event
        keys.sort()
        keys = keys[::-1]
        is_event, scores = (keys & 1).view(np.int64), (keys >> 1).view(float)
    else:
        order = np.argsort(scores)[::-1]
        is_event, scores = is_event[order], scores[order]
        weights = None if weights is None else weights[order]
    counts = np.empty((3, len(scores) + 1))
    counts[:, 0] = np.inf, 0, 0
    counts[0, 1:] = scores
    if weights is None:
        counts[1, 1:] = is_event.cumsum()
        np.subtract(np.arange(len(scores) + 1.0), counts[1], out=counts[2])
    else:
        event_weights = weights * is_event
        event_weights.cumsum(out=counts[1, 1:])
        (weights - event_weights).cumsum(out=counts[2, 1:])
    ends_tie = np.ones(len(scores) + 1, dtype=bool)
    np.not_equal(scores[:-1], scores[1:], out=ends_tie[1:-1])
    return ThresholdCounts(*(counts if ends_tie.all() else counts.compress(ends_tie, axis=1)))


def describe_undefined_roc(inputs: MetricInputs, level: int, ranking: ThresholdCounts) -> str | None:
    """Return the reason why `level` has no ROC curve, or None if it has one."""
    if ranking.events[-1] == 0:
        return f"`truth` has no rows of the event level {inputs.get_level_name(level)!r}"
    if ranking.non_events[-1] == 0:
        return f"`truth` has only rows of the event level {inputs.get_level_name(level)!r}"
    return None


def compute_hand_till(inputs: MetricInputs) -> float:
    """Return the mean ROC AUC over ordered pairs of classes (Hand and Till, 2001)."""
    sizes = inputs.compute_class_sizes()
    if not sizes.all():
        absent = format_list(map(inputs.get_level_name, np.flatnonzero(sizes == 0).tolist()))
        warn(f"`truth` has no rows of {absent}, so roc_auc() compares only the other levels.")
    levels = np.flatnonzero(sizes).tolist()
    if len(levels) < 2:
        return math.nan
    if inputs.weights is not None:
        # With each class's weights scaled to sum to 1, the area against the rest is the mean pairwise area.
        balanced = replace(inputs, weights=inputs.weights / sizes[inputs.truth])
        areas = [rank_by_probability(balanced, level).compute_roc_area() for level in levels]
        return math.fsum(areas) / len(areas)
    order, slices = sort_rows_by_group(inputs.truth.astype(np.intp))
    row_weights = np.repeat(1 / sizes[levels], sizes[levels])
    total = 0.0
    for level, class_rows in zip(levels, slices, strict=True):
        scores = inputs.get_probability(level)[order]
        for rows in slices:
            scores[rows].sort()  # Sorted queries make searchsorted() cache-friendly.
        class_scores = scores[class_rows]
        below = class_scores.searchsorted(scores, "left")
        tied = np.flatnonzero(class_scores.take(below, mode="clip") == scores)
        losses = (
            below.dot(row_weights)
            + (class_scores.searchsorted(scores[tied], "right") - below[tied]).dot(row_weights[tied]) / 2
        )
        # The 0.5 removes the comparison of the class with itself, whose AUC is 0.5.
        total += len(levels) - 0.5 - losses / len(class_scores)
    return total / (len(levels) * (len(levels) - 1))
