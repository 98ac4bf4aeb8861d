"""Loss functions for `model_parts`. Each takes the observed and the predicted values, and lower is better.

For one class's probability, `observed` is 1 at that class and else 0. For all classes, it holds level
indices, and `predicted` has a column for each level. For censored times, `observed` has two columns: the
lower and the upper bound of each event time.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_number, make_argument_error
from tidymod.scoring.metric import Metric
from tidymod.scoring.probability_metrics import roc_auc
from tidymod.scoring.survival_metric import SurvivalMetric

LossFunction = Callable[[np.ndarray, np.ndarray], float]


def _check_uncensored(observed: Any) -> None:
    if np.shape(observed)[1:] == (2,):
        raise ArgumentError("This loss is not for censored times. Use concordance_survival.")


def _compute_residuals(observed: Any, predicted: Any) -> np.ndarray:
    _check_uncensored(observed)
    if np.ndim(predicted) != 1:
        raise ArgumentError("This loss needs one prediction a row. For many classes, use loss_cross_entropy.")
    return np.asarray(observed, dtype=float) - np.asarray(predicted, dtype=float)


def _read_class_inputs(observed: Any, predicted: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return level codes and the probability matrix, without rows that have a missing value."""
    _check_uncensored(observed)
    truth = np.asarray(observed, dtype=float)
    probabilities = np.asarray(predicted, dtype=float)
    probabilities = (
        np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities
    )
    is_complete = ~np.isnan(truth + probabilities.sum(axis=1))
    truth, probabilities = truth[is_complete], probabilities[is_complete]
    if not np.isin(truth, range(probabilities.shape[1])).all():
        raise ArgumentError("This loss is for classes. For numbers, use loss_root_mean_square.")
    return truth.astype(np.intp), probabilities


def loss_root_mean_square(observed: ArrayLike, predicted: ArrayLike) -> float:
    """Return the root of the mean squared error.

    It is the default loss of `model_parts` for regression. Rows with a missing value are omitted.

    Parameters
    ----------
    {analysis.numeric_loss}

    Returns
    -------
    float
        The loss, in the units of the outcome.

    See Also
    --------
    model_parts, loss_sum_of_squares

    Examples
    --------
    >>> loss_root_mean_square([1, 2], [1.5, 2.5])
    0.5

    """
    return float(np.sqrt(np.nanmean(np.square(_compute_residuals(observed, predicted)))))


def loss_sum_of_squares(observed: ArrayLike, predicted: ArrayLike) -> float:
    """Return the sum of the squared errors.

    It is a loss of `model_parts` for regression. Rows with a missing value are omitted.

    Parameters
    ----------
    {analysis.numeric_loss}

    Returns
    -------
    float
        The loss, which grows with the number of rows.

    See Also
    --------
    model_parts, loss_root_mean_square

    Examples
    --------
    >>> loss_sum_of_squares([1, 2], [1.5, 3])
    1.25

    """
    return float(np.nansum(np.square(_compute_residuals(observed, predicted))))


def loss_one_minus_auc(observed: ArrayLike, predicted: ArrayLike) -> float:
    """Return one minus the area under the ROC curve.

    It is the default loss of `model_parts` for the probability of one class.

    Parameters
    ----------
    {analysis.class_loss}

    Returns
    -------
    float
        The loss: 0 for a perfect ranking, and about 0.5 for a random one.

    See Also
    --------
    model_parts, roc_auc

    Examples
    --------
    >>> loss_one_minus_auc([0, 0, 1, 1], [0.1, 0.6, 0.4, 0.9])
    0.25

    """
    return 1 - _evaluate_metric(roc_auc, observed, predicted)


def loss_one_minus_accuracy(observed: ArrayLike, predicted: ArrayLike, cutoff: float = 0.5) -> float:
    """Return the fraction of rows that are misclassified.

    It is a loss of `model_parts` for classification. With a column for each class, the most probable one is
    predicted.

    Parameters
    ----------
    {analysis.class_loss}
    cutoff : float, default 0.5
        A single probability predicts its class when it is above this value.

    Returns
    -------
    float
        The loss, from 0 to 1.

    See Also
    --------
    model_parts, accuracy

    Examples
    --------
    >>> loss_one_minus_accuracy([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.9])
    0.25

    """
    truth, probabilities = _read_class_inputs(observed, predicted)
    is_binary = np.ndim(predicted) == 1
    return float(
        np.mean(truth != (probabilities[:, 1] > cutoff if is_binary else probabilities.argmax(axis=1)))
    )


def loss_cross_entropy(observed: ArrayLike, predicted: ArrayLike, p_min: float = 1e-4) -> float:
    """Return the summed negative log probability of the true classes.

    It is the default loss of `model_parts` where several classes are explained.

    Parameters
    ----------
    {analysis.class_loss}
    p_min : float, default 0.0001
        Smaller probabilities are raised to this value, which keeps the loss finite.

    Returns
    -------
    float
        The loss, which grows with the number of rows.

    See Also
    --------
    model_parts, mn_log_loss

    Examples
    --------
    >>> round(loss_cross_entropy([0, 2], [[0.7, 0.2, 0.1], [0.2, 0.3, 0.5]]), 3)
    1.05

    """
    truth, probabilities = _read_class_inputs(observed, predicted)
    return float(-np.log(np.maximum(probabilities[np.arange(len(truth)), truth], p_min)).sum())


def _evaluate_metric(metric: Metric, observed: Any, predicted: Any) -> float:
    if isinstance(metric, SurvivalMetric):
        if not metric.has_one_column or np.ndim(observed) != 2:
            raise ArgumentError(
                f"The loss cannot be {metric.name}. A survival metric must score predicted times, as "
                "concordance_survival does, and `y` must be a Surv() column."
            )
        return metric.score(observed, predicted)[1]
    if not metric.has_classes:
        _compute_residuals(observed, predicted)
        return metric.score(np.asarray(observed, dtype=float), np.asarray(predicted, dtype=float))[1]
    truth, probabilities = _read_class_inputs(observed, predicted)
    estimate = probabilities.argmax(axis=1) if metric.has_one_column else probabilities
    return metric.score(truth, estimate, probabilities.shape[1], event=int(np.ndim(predicted) == 1))[1]


def loss_yardstick(loss: Metric, reverse: bool = False, reference: float = 1) -> LossFunction:
    """Convert a metric to a loss function for `model_parts`.

    A loss must be lower for better predictions, so set `reverse` for a metric that is maximized.

    Parameters
    ----------
    loss : Metric
        A metric without groups, such as `mae`.
    reverse : bool, default False
        Whether the loss is `reference` minus the metric.
    reference : float, default 1
        The value from which a reversed metric is subtracted.

    Returns
    -------
    callable
        A function of the observed and the predicted values.

    See Also
    --------
    model_parts

    Examples
    --------
    >>> import numpy as np
    >>> loss_yardstick(mae)(np.array([1, 2]), np.array([1.5, 3]))
    0.75

    """
    if not isinstance(loss, Metric) or loss.by is not None:
        raise make_argument_error("loss", "a metric without groups, such as mae", loss)
    reverse = check_bool("reverse", reverse)
    reference = check_number("reference", reference)

    def compute_loss(observed: np.ndarray, predicted: np.ndarray) -> float:
        value = _evaluate_metric(loss, observed, predicted)
        return reference - value if reverse else value

    compute_loss.__name__ = f"{reference:g} - {loss.name}" if reverse else loss.name
    return compute_loss
