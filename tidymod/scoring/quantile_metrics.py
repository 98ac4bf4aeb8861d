"""Metrics of predicted quantiles."""

import math

import numpy as np

from tidymod.core.errors import DataError
from tidymod.data.quantile_array import QuantileArray
from tidymod.dsl.aliases import Vector
from tidymod.scoring.metric import define_builtin_metric
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.quantile_predictions import convert_levels
from tidymod.targets.quantiles import check_quantile_levels


def _compute_pinball_loss(inputs: MetricInputs, quantile_levels: float | Vector | None) -> float:
    if inputs.truth.ndim != 1:
        raise DataError("Quantile metrics need a numeric outcome, and cannot score censored times.")
    if not len(inputs.truth):
        return math.nan
    levels, matrix = inputs.estimate[0, 0], inputs.estimate[:, 1]  # see `pair_with_levels`
    if quantile_levels is not None:
        predicted = QuantileArray(matrix, levels)
        levels = check_quantile_levels("quantile_levels", quantile_levels)
        matrix = convert_levels(predicted, levels)
    total, residuals = 0.0, np.empty(len(matrix))
    for level, quantiles in zip(levels, matrix.T, strict=True):
        # The loss is level * residual - min(residual, 0).
        total += level * inputs.compute_mean(np.subtract(inputs.truth, quantiles, out=residuals))
        total -= inputs.compute_mean(np.minimum(residuals, 0, out=residuals))
    return total / len(levels)


@define_builtin_metric("quantile", "minimize")
def pinball_loss(cases: MetricInputs, quantile_levels: float | Vector | None = None) -> float:
    """Mean pinball loss of predicted quantiles.

    At the level `tau`, an outcome above the predicted quantile costs `tau` times the difference, and one
    below it costs `1 - tau` times the difference. The metric averages this over levels and rows. It is the
    loss that quantile regression minimizes, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {quantiles.inputs_frame}
    {quantiles.levels}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    weighted_interval_score, quantile_pred

    Examples
    --------
    >>> data = tibble(y=[3, 7], quantiles=quantile_pred([[1, 2, 4], [3, 5, 6]], [0.1, 0.5, 0.9]))
    >>> data >> pinball_loss(_.y, _.quantiles)
            .metric .estimator  .estimate
    0  pinball_loss   standard   0.516667
    >>> round(pinball_loss_vec(data["y"], data["quantiles"], quantile_levels=0.9), 3)
    0.5

    """
    return _compute_pinball_loss(cases, quantile_levels)


@define_builtin_metric("quantile", "minimize")
def weighted_interval_score(cases: MetricInputs, quantile_levels: float | Vector | None = None) -> float:
    """Weighted interval score of predicted quantiles.

    It is twice the mean pinball loss (Bracher et al., 2021), and rewards intervals that are narrow and
    contain the outcome. For the median alone it is the mean absolute error. Smaller values are better. It is
    the default metric of quantile regression.

    {scoring.usage_frame}

    Parameters
    ----------
    {quantiles.inputs_frame}
    {quantiles.levels}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    pinball_loss, quantile_pred

    Examples
    --------
    >>> data = tibble(y=[3, 7], quantiles=quantile_pred([[1, 2, 4], [3, 5, 6]], [0.1, 0.5, 0.9]))
    >>> data >> weighted_interval_score(_.y, _.quantiles)
                       .metric .estimator  .estimate
    0  weighted_interval_score   standard   1.033333
    >>> round(weighted_interval_score_vec(data["y"], data["quantiles"], quantile_levels=0.5), 3)
    1.5

    """
    return 2 * _compute_pinball_loss(cases, quantile_levels)


pinball_loss_vec = pinball_loss.vec
weighted_interval_score_vec = weighted_interval_score.vec
