"""The time-dependent ROC curve."""

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool
from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.scoring.curves import RocCurve
from tidymod.scoring.frame_verbs import (
    FrameOrGroupBy,
    MetricFrameReader,
    get_probability_selectors,
    make_scoring_verb,
)
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.survival_metric import read_survival_columns
from tidymod.targets.survival import EVAL_TIME_KEY


def _compute_curve_points(inputs: MetricInputs, time_index: int, eval_time: float) -> np.ndarray:
    """Return the rows of one curve: the threshold, the specificity, the sensitivity and the time."""
    survival, weights = inputs.estimate[:, :, time_index].T
    weights = weights if inputs.weights is None else weights * inputs.weights
    thresholds, groups = np.unique(survival, return_inverse=True)
    is_survivor = inputs.truth[:, 0] > eval_time
    survivors, events = (np.bincount(groups, weights * mask).cumsum() for mask in (is_survivor, ~is_survivor))
    points = np.full((4, len(thresholds) + 2), eval_time, dtype=float)
    points[:3, 1:-1] = thresholds, 1 - survivors / survivors[-1:], events / events[-1:]
    points[:3, 0], points[:3, -1] = (-np.inf, 1, 0), (np.inf, 0, 1)
    return points


@make_scoring_verb
def roc_curve_survival(
    data: FrameOrGroupBy,
    truth: ColumnName,
    *columns: Selection,
    estimate: Selection | None = None,
    na_rm: bool = True,
    case_weights: ColumnName | None = None,
) -> RocCurve:
    """Compute a ROC curve at each evaluation time of predicted survival curves.

    A row counts as a predicted event if its survival probability is at most the threshold. The sensitivity
    is among the rows with an event by the evaluation time, and the specificity among those that outlive it,
    both with censoring weights. `autoplot` draws a curve for each time.

    Parameters
    ----------
    {survival.curve_columns}
    na_rm : bool, default True
        Whether to drop the rows with a missing value. With False, such a row is an error.
    case_weights : str or column expression, optional
        The column of case weights.

    Returns
    -------
    DataFrame
        Any grouping columns, and `.threshold`, `specificity`, `sensitivity` and `.eval_time`. A rate is NaN
        at a time when it has no rows.

    See Also
    --------
    roc_auc_survival

    Examples
    --------
    >>> lung = load_data("lung") >> mutate(surv=Surv(_.time, _.status))
    >>> fitted = proportional_hazards() >> fit("surv ~ age + sex", lung)
    >>> predictions = augment(fitted, lung, eval_time=[180, 365])
    >>> curves = roc_curve_survival(predictions, "surv", ".pred")
    >>> curves.head(3).round(3)
    # ROC curve
       .threshold  specificity  sensitivity  .eval_time
    0        -inf          1.0        0.000       180.0
    1       0.581          1.0        0.016       180.0
    2       0.586          1.0        0.032       180.0

    >>> plot = autoplot(curves)

    """
    reader, selectors = MetricFrameReader(data), get_probability_selectors(columns, estimate)
    groups, times = read_survival_columns(reader, "survival", truth, selectors, case_weights)
    curves, group_indices = [np.empty((4, 0))], [np.empty(0, dtype=np.intp)]
    for group_index, group in enumerate(groups):
        complete = group.drop_missing()
        if not check_bool("na_rm", na_rm) and complete is not group:
            raise DataError("A curve cannot be drawn through missing values. Drop them with na_rm=True.")
        for time_index, eval_time in enumerate(times):
            curves.append(_compute_curve_points(complete, time_index, eval_time))
            group_indices.append(np.full(curves[-1].shape[1], group_index))
    frame = pd.DataFrame(np.hstack(curves).T, columns=[*RocCurve.key_columns, EVAL_TIME_KEY], copy=False)
    keys = (*(() if reader.keys is None else reader.keys), EVAL_TIME_KEY)
    return RocCurve.build(reader.prepend_group_keys(frame, np.concatenate(group_indices)), keys)
