"""ROC, precision-recall, gain and lift curves."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.scoring.events import warn_ambiguous_event
from tidymod.scoring.frame_verbs import (
    FrameOrGroupBy,
    MetricFrameReader,
    get_probability_selectors,
    make_scoring_verb,
)
from tidymod.scoring.input_validation import check_single_probability_column
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.probability_metrics import compute_pr_points
from tidymod.scoring.ranking import describe_undefined_roc, rank_by_probability

CurvePoints = tuple[np.ndarray, ...]


class Curve(KeyedFrame):
    """The points of one or more curves. `metadata` lists the grouping columns."""

    title: ClassVar[str]

    @staticmethod
    def compute_points(inputs: MetricInputs, level: int) -> CurvePoints:
        """Return the values of `key_columns`, with `level` as the event."""
        raise NotImplementedError

    def format_heading(self) -> str:
        return f"# {self.title}"


class RocCurve(Curve):
    title = "ROC curve"
    key_columns = (".threshold", "specificity", "sensitivity")

    @staticmethod
    def compute_points(inputs: MetricInputs, level: int) -> CurvePoints:
        ranking = rank_by_probability(inputs, level)
        cause = describe_undefined_roc(inputs, level, ranking)
        if cause and np.count_nonzero(inputs.truth == level) in (0, len(inputs.truth)):
            raise DataError(f"{cause}, but a ROC curve needs both events and other rows.")
        thresholds, events, non_events = (values[::-1] for values in ranking)
        specificity = np.append(0, 1 - non_events / non_events[0])
        sensitivity = np.append(1, events / events[0])
        specificity[-1], sensitivity[-1] = 1, 0
        return np.append(-np.inf, thresholds), specificity, sensitivity


class PrCurve(Curve):
    title = "Precision-recall curve"
    key_columns = (".threshold", "recall", "precision")
    compute_points = staticmethod(compute_pr_points)


class GainCurve(Curve):
    title = "Gain curve"
    key_columns = (".n", ".n_events", ".percent_tested", ".percent_found")

    @staticmethod
    def compute_points(inputs: MetricInputs, level: int) -> CurvePoints:
        _, events, non_events = rank_by_probability(inputs, level)
        tested = events + non_events
        percent_tested, percent_found = tested / tested[-1] * 100, events / events[-1] * 100
        percent_tested[0] = percent_found[0] = 0
        return tested, events, percent_tested, percent_found


class LiftCurve(Curve):
    title = "Lift curve"
    key_columns = (".n", ".n_events", ".percent_tested", ".lift")

    @staticmethod
    def compute_points(inputs: MetricInputs, level: int) -> CurvePoints:
        tested, events, percent_tested, percent_found = GainCurve.compute_points(inputs, level)
        return tested, events, percent_tested, percent_found / percent_tested


def _build_curve(curve_class: type[Curve], reader: MetricFrameReader, inputs: MetricInputs) -> Curve:
    levels = inputs.get_scored_levels()
    groups = [group.drop_zero_weights().drop_missing() for group in reader.split_by_group(inputs)]
    curves = [curve_class.compute_points(group, level) for group in groups for level in levels]
    curve_indices = np.repeat(np.arange(len(curves)), [len(points[0]) for points in curves])
    columns: dict[str, Any] = {}
    if len(levels) > 1:
        level_names = pd.array([inputs.get_level_name(level) for level in levels], dtype="str")
        columns[".level"] = level_names.take(curve_indices % len(levels))
    for index, name in enumerate(curve_class.key_columns):
        columns[name] = np.concatenate([np.empty(0), *(points[index] for points in curves)])
    frame = reader.prepend_group_keys(pd.DataFrame(columns, copy=False), curve_indices // len(levels))
    return curve_class.build(frame, () if reader.keys is None else tuple(reader.keys))


def _make_curve_verb(name: str, curve_class: type[Curve], doc: str) -> Callable[..., Any]:
    def compute_curve(
        data: FrameOrGroupBy,
        truth: ColumnName,
        *columns: Selection,
        estimate: Selection | None = None,
        na_rm: bool = True,
        event_level: str | None = None,
        case_weights: ColumnName | None = None,
    ) -> Curve:
        reader = MetricFrameReader(data)
        inputs = reader.read_inputs(
            "prob", truth, get_probability_selectors(columns, estimate), case_weights, event_level
        )
        check_single_probability_column(inputs)
        if (
            not check_bool("na_rm", na_rm)
            and (weighted := inputs.drop_zero_weights()).drop_missing() is not weighted
        ):
            raise DataError("A curve cannot be drawn through missing values. Drop them with na_rm=True.")
        if inputs.ambiguous_event:
            warn_ambiguous_event(inputs.levels)
        return _build_curve(curve_class, reader, inputs)

    compute_curve.__name__ = compute_curve.__qualname__ = name
    compute_curve.__doc__ = cleandoc(doc)
    return make_scoring_verb(compute_curve)


roc_curve = _make_curve_verb(
    "roc_curve",
    RocCurve,
    """Compute the receiver operating characteristic (ROC) curve.

    It gives the specificity and the sensitivity of predicting the event at or above each distinct
    probability. The truth must have both events and other rows.

    {scoring.curve}

    Returns
    -------
    DataFrame
        The columns `.threshold`, `specificity` and `sensitivity`, with thresholds from -inf to inf.
        {scoring.curve_keys}

    See Also
    --------
    roc_auc, pr_curve, threshold_perf

    Examples
    --------
    >>> scored = tibble(truth=[1, 0, 1, 0], probability=[0.9, 0.7, 0.6, 0.2])
    >>> scored >> roc_curve(_.truth, _.probability)
    # ROC curve
       .threshold  specificity  sensitivity
    0        -inf          0.0          1.0
    1         0.2          0.0          1.0
    2         0.6          0.5          1.0
    3         0.7          0.5          0.5
    4         0.9          1.0          0.5
    5         inf          1.0          0.0
    """,
)
pr_curve = _make_curve_verb(
    "pr_curve",
    PrCurve,
    """Compute the precision-recall curve.

    It gives the recall and the precision of predicting the event at or above each distinct probability. It is
    more informative than the ROC curve where events are rare.

    {scoring.curve}

    Returns
    -------
    DataFrame
        The columns `.threshold`, `recall` and `precision`, with thresholds that descend from inf.
        {scoring.curve_keys}

    See Also
    --------
    pr_auc, average_precision, roc_curve

    Examples
    --------
    >>> scored = tibble(truth=[1, 0, 1, 0], probability=[0.9, 0.7, 0.6, 0.2])
    >>> scored >> pr_curve(_.truth, _.probability)
    # Precision-recall curve
       .threshold  recall  precision
    0         inf     0.0   1.000000
    1         0.9     0.5   1.000000
    2         0.7     0.5   0.500000
    3         0.6     1.0   0.666667
    4         0.2     1.0   0.500000
    """,
)
gain_curve = _make_curve_verb(
    "gain_curve",
    GainCurve,
    """Compute the cumulative gain curve.

    The rows are sorted by decreasing probability of the event. The curve gives the percentage of all events
    that are found in each percentage of the rows.

    {scoring.curve}

    Returns
    -------
    DataFrame
        The number of rows `.n`, the number of events among them `.n_events`, `.percent_tested` and
        `.percent_found`.
        {scoring.curve_keys}

    See Also
    --------
    gain_capture, lift_curve

    Examples
    --------
    >>> scored = tibble(truth=[1, 0, 1, 0], probability=[0.9, 0.7, 0.6, 0.2])
    >>> scored >> gain_curve(_.truth, _.probability)
    # Gain curve
        .n  .n_events  .percent_tested  .percent_found
    0  0.0        0.0              0.0             0.0
    1  1.0        1.0             25.0            50.0
    2  2.0        1.0             50.0            50.0
    3  3.0        2.0             75.0           100.0
    4  4.0        2.0            100.0           100.0
    """,
)
lift_curve = _make_curve_verb(
    "lift_curve",
    LiftCurve,
    """Compute the lift curve.

    The rows are sorted by decreasing probability of the event. The lift is the percentage of events found
    divided by the percentage of rows tested, so a random ranking has a lift of 1.

    {scoring.curve}

    Returns
    -------
    DataFrame
        The number of rows `.n`, the number of events among them `.n_events`, `.percent_tested` and `.lift`,
        which is NaN in the first row.
        {scoring.curve_keys}

    See Also
    --------
    gain_curve

    Examples
    --------
    >>> scored = tibble(truth=[1, 0, 1, 0], probability=[0.9, 0.7, 0.6, 0.2])
    >>> scored >> lift_curve(_.truth, _.probability)
    # Lift curve
        .n  .n_events  .percent_tested     .lift
    0  0.0        0.0              0.0       NaN
    1  1.0        1.0             25.0  2.000000
    2  2.0        1.0             50.0  1.000000
    3  3.0        2.0             75.0  1.333333
    4  4.0        2.0            100.0  1.000000
    """,
)
