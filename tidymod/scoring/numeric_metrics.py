"""Regression metrics."""

import math

import numpy as np

from tidymod.core.errors import warn
from tidymod.core.validation import check_bool, check_integer, check_number
from tidymod.scoring.metric import define_builtin_metric
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.solvers.quantiles import compute_sorted_quantiles


def _compute_mean_square(inputs: MetricInputs, values: np.ndarray) -> float:
    return inputs.compute_mean_product(values, values)


def _compute_absolute_errors(inputs: MetricInputs) -> np.ndarray:
    errors = inputs.truth - inputs.estimate
    return np.abs(errors, out=errors)


def _center_values(inputs: MetricInputs, values: np.ndarray) -> np.ndarray:
    """Return the deviations from the mean, which are exactly zero for constant `values`."""
    deviations = values - values[:1]
    deviations -= inputs.compute_mean(deviations)
    return deviations


def _compute_moments(inputs: MetricInputs) -> tuple[float, float, float]:
    """Return the variances of truth and estimate and their covariance, without bias correction."""
    truth, estimate = _center_values(inputs, inputs.truth), _center_values(inputs, inputs.estimate)
    return (
        _compute_mean_square(inputs, truth),
        _compute_mean_square(inputs, estimate),
        inputs.compute_mean_product(truth, estimate),
    )


def _compute_bias_correction(inputs: MetricInputs) -> float:
    weights = inputs.weights
    if weights is not None and inputs.get_frequencies() is None:
        return 1 / (1 - weights.dot(weights) / weights.sum() ** 2)
    row_count = np.float64(len(inputs.truth)) if weights is None else weights.sum()
    return row_count / (row_count - 1)


def _compute_correlation(inputs: MetricInputs, metric_name: str) -> float:
    truth_variance, estimate_variance, covariance = _compute_moments(inputs)
    if len(inputs.truth) < 2:
        cause = "there are fewer than two rows"
    elif truth_variance == 0 or estimate_variance == 0:
        cause = f"`{'truth' if truth_variance == 0 else 'estimate'}` is constant"
    else:
        return covariance / np.sqrt(truth_variance) / np.sqrt(estimate_variance)
    warn(f"{metric_name}() needs a correlation, but {cause}, so the result is missing.")
    return math.nan


@define_builtin_metric("numeric", "minimize")
def mse(cases: MetricInputs) -> float:
    """Mean squared error.

    It is `mean((truth - estimate) ** 2)`, in the squared units of the outcome. It is at least 0, and smaller
    values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rmse, mae

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> mse(_.y, _.fitted)
      .metric .estimator  .estimate
    0     mse   standard      1.375
    >>> round(mse_vec(data["y"], data["fitted"]), 3)
    1.375
    """
    return _compute_mean_square(cases, cases.truth - cases.estimate)


@define_builtin_metric("numeric", "minimize")
def rmse(cases: MetricInputs) -> float:
    """Root mean squared error.

    It is `sqrt(mean((truth - estimate) ** 2))`, in the units of the outcome, and it weights large errors more
    than `mae` does. It is at least 0, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mse, mae, rsq

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rmse(_.y, _.fitted)
      .metric .estimator  .estimate
    0    rmse   standard   1.172604
    >>> round(rmse_vec(data["y"], data["fitted"]), 3)
    1.173
    """
    return np.sqrt(mse.kernel(cases))


@define_builtin_metric("numeric", "minimize")
def rmsle(cases: MetricInputs) -> float:
    """Root mean squared logarithmic error.

    It is `sqrt(mean((log1p(truth) - log1p(estimate)) ** 2))`, which measures relative errors and needs values
    above -1. It is at least 0, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rmse

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rmsle(_.y, _.fitted)
      .metric .estimator  .estimate
    0   rmsle   standard   0.121025
    >>> round(rmsle_vec(data["y"], data["fitted"]), 3)
    0.121
    """
    errors = np.log1p(cases.truth)
    errors -= np.log1p(cases.estimate)
    value = np.sqrt(_compute_mean_square(cases, errors))
    if len(errors) and not np.isfinite(value) and min(cases.truth.min(), cases.estimate.min()) <= -1:
        warn("rmsle() takes log(1 + x), which needs values above -1, so the result is not finite.")
    return value


@define_builtin_metric("numeric", "minimize")
def mae(cases: MetricInputs) -> float:
    """Mean absolute error.

    It is `mean(abs(truth - estimate))`, in the units of the outcome, and outliers affect it less than `rmse`.
    It is at least 0, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rmse, mape, huber_loss

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> mae(_.y, _.fitted)
      .metric .estimator  .estimate
    0     mae   standard        1.0
    >>> round(mae_vec(data["y"], data["fitted"]), 3)
    1.0
    """
    return cases.compute_mean(_compute_absolute_errors(cases))


@define_builtin_metric("numeric", "zero")
def msd(cases: MetricInputs) -> float:
    """Mean signed deviation.

    It is `mean(truth - estimate)`, which measures bias: a positive value means that the predictions are too
    low on average. It is unbounded, and zero is best.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mpe, mae

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> msd(_.y, _.fitted)
      .metric .estimator  .estimate
    0     msd   standard      -0.25
    >>> round(msd_vec(data["y"], data["fitted"]), 3)
    -0.25
    """
    return cases.compute_mean(cases.truth - cases.estimate)


def _compute_relative_errors(inputs: MetricInputs) -> np.ndarray:
    errors = inputs.truth - inputs.estimate
    errors /= inputs.truth
    return errors


@define_builtin_metric("numeric", "zero")
def mpe(cases: MetricInputs) -> float:
    """Mean percentage error.

    It is `100 * mean((truth - estimate) / truth)`, which measures relative bias. It is unbounded, and zero is
    best. A true value of 0 makes it infinite or NaN.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    msd, mape

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> mpe(_.y, _.fitted)
      .metric .estimator  .estimate
    0     mpe   standard      0.625
    >>> round(mpe_vec(data["y"], data["fitted"]), 3)
    0.625
    """
    return 100 * cases.compute_mean(_compute_relative_errors(cases))


@define_builtin_metric("numeric", "minimize")
def mape(cases: MetricInputs) -> float:
    """Mean absolute percentage error.

    It is `100 * mean(abs((truth - estimate) / truth))`. It is at least 0, and smaller values are better. A
    true value of 0 makes it infinite or NaN.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    smape, mase

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> mape(_.y, _.fitted)
      .metric .estimator  .estimate
    0    mape   standard  13.958333
    >>> round(mape_vec(data["y"], data["fitted"]), 3)
    13.958
    """
    errors = _compute_relative_errors(cases)
    return 100 * cases.compute_mean(np.abs(errors, out=errors))


@define_builtin_metric("numeric", "minimize")
def smape(cases: MetricInputs) -> float:
    """Symmetric mean absolute percentage error.

    It is `200 * mean(abs(truth - estimate) / (abs(truth) + abs(estimate)))`. It ranges from 0 to 200, and
    smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mape

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> smape(_.y, _.fitted)
      .metric .estimator  .estimate
    0   smape   standard  14.105894
    >>> round(smape_vec(data["y"], data["fitted"]), 3)
    14.106
    """
    errors, magnitudes = _compute_absolute_errors(cases), np.abs(cases.truth)
    magnitudes += np.abs(cases.estimate)
    errors /= magnitudes
    return 200 * cases.compute_mean(errors)


def _compute_naive_mae(truth: np.ndarray, frequencies: np.ndarray, lag: int) -> float:
    """Return the MAE at `lag` of the series that repeats each value, without building that series."""
    ends = frequencies.cumsum()
    row_count = frequencies.sum()
    if row_count <= lag:
        return math.nan
    # The error is constant between the indices at which the value or the lagged value changes.
    boundaries = np.unique(np.concatenate([[lag], ends, ends + lag]).clip(lag, row_count))
    current, lagged = (truth[ends.searchsorted(boundaries[:-1] - shift, "right")] for shift in (0, lag))
    return np.abs(current - lagged).dot(np.diff(boundaries)) / (row_count - lag)


@define_builtin_metric("numeric", "minimize")
def mase(cases: MetricInputs, m: int = 1, mae_train: float | None = None) -> float:
    """Mean absolute scaled error.

    It is the mean absolute error divided by that of a naive forecast, which predicts the true value `m` rows
    earlier, so the rows must be in time order. It is at least 0, and smaller values are better. A value below
    1 means that the predictions are better than the naive forecast.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    m : int, default 1
        The lag of the naive forecast, such as 12 for monthly data with a yearly cycle.
    mae_train : float, optional
        The mean absolute error of the naive forecast on the training data. By default it is computed from
        `truth`.
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    mae

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> mase(_.y, _.fitted)
      .metric .estimator  .estimate
    0    mase   standard   0.333333
    >>> round(mase_vec(data["y"], data["fitted"]), 3)
    0.333
    """
    m = check_integer("m", m, 0)
    if mae_train is not None:
        naive_mae = check_number("mae_train", mae_train, 0, inclusive=False)
    elif (frequencies := cases.get_frequencies()) is not None:
        naive_mae = _compute_naive_mae(cases.truth, frequencies, m)
    else:
        later = cases.truth[m:]
        naive_mae = mae.kernel(MetricInputs(later, cases.truth[: len(later)]))
    return mae.kernel(cases) / naive_mae


@define_builtin_metric("numeric", "minimize")
def huber_loss(cases: MetricInputs, delta: float = 1) -> float:
    """Huber loss, which is quadratic for small errors and linear for large ones.

    An absolute error `e` costs `e ** 2 / 2` up to `delta`, and `delta * (e - delta / 2)` beyond it, so
    outliers affect the mean less than they affect `mse`. It is at least 0, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    delta : float, default 1
        The absolute error at which the loss becomes linear.
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    huber_loss_pseudo

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> huber_loss(_.y, _.fitted)
          .metric .estimator  .estimate
    0  huber_loss   standard     0.5625
    >>> round(huber_loss_vec(data["y"], data["fitted"]), 3)
    0.562
    """
    errors = _compute_absolute_errors(cases)
    capped = np.minimum(errors, check_number("delta", delta, 0))
    errors *= 2
    errors -= capped
    return cases.compute_mean_product(capped, errors) / 2


@define_builtin_metric("numeric", "minimize")
def huber_loss_pseudo(cases: MetricInputs, delta: float = 1) -> float:
    """Pseudo-Huber loss, a smooth approximation of the Huber loss.

    It is `mean(delta ** 2 * (sqrt(1 + (e / delta) ** 2) - 1))`, where `e` is the error. It is at least 0, and
    smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    delta : float, default 1
        The absolute error near which the loss changes from quadratic to linear.
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    huber_loss

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> huber_loss_pseudo(_.y, _.fitted)
                 .metric .estimator  .estimate
    0  huber_loss_pseudo   standard   0.471587
    >>> round(huber_loss_pseudo_vec(data["y"], data["fitted"]), 3)
    0.472
    """
    delta = check_number("delta", delta, 0)
    loss = cases.truth - cases.estimate
    loss /= delta
    loss *= loss
    loss += 1
    np.sqrt(loss, out=loss)
    loss -= 1
    return delta**2 * cases.compute_mean(loss)


@define_builtin_metric("numeric", "minimize")
def poisson_log_loss(cases: MetricInputs) -> float:
    """Mean negative log likelihood of counts under Poisson distributions.

    It is `mean(log(truth!) + estimate - truth * log(estimate))`, where `estimate` is the predicted mean and
    `truth` is truncated to an integer. It is at least 0, and smaller values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> poisson_log_loss(_.y, _.fitted)
                .metric .estimator  .estimate
    0  poisson_log_loss   standard   1.915622
    >>> round(poisson_log_loss_vec(data["y"], data["fitted"]), 3)
    1.916
    """
    from scipy.special import gammaln

    counts = np.trunc(cases.truth)
    if len(counts) and counts.min() >= 0 and counts.max() < len(counts):
        loss = gammaln(np.arange(1, counts.max() + 2))[counts.astype(np.intp)]
    else:
        loss = gammaln(counts + 1)
    logs = np.log(cases.estimate)
    if not np.isfinite(logs.sum()):
        logs[(counts == 0) & (cases.estimate == 0)] = 0
    logs *= counts
    loss -= logs
    loss += cases.estimate
    return cases.compute_mean(loss)


@define_builtin_metric("numeric", "maximize")
def rsq(cases: MetricInputs) -> float:
    """R squared, as the squared correlation between the truth and the estimate.

    It ranges from 0 to 1, and larger values are better. It ignores any shift or scaling of the estimates, so
    it does not measure accuracy. If either column is constant, it is NaN with a warning.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rsq_trad, ccc, rmse

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rsq(_.y, _.fitted)
      .metric .estimator  .estimate
    0     rsq   standard   0.956827
    >>> round(rsq_vec(data["y"], data["fitted"]), 3)
    0.957
    """
    return min(_compute_correlation(cases, "rsq") ** 2, 1.0)


@define_builtin_metric("numeric", "maximize")
def rsq_trad(cases: MetricInputs) -> float:
    """R squared, as one minus the residual sum of squares over the total sum of squares.

    It is at most 1, and larger values are better. It is negative if the predictions are worse than the mean
    of the truth.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rsq

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rsq_trad(_.y, _.fitted)
        .metric .estimator  .estimate
    0  rsq_trad   standard   0.880435
    >>> round(rsq_trad_vec(data["y"], data["fitted"]), 3)
    0.88
    """
    return 1 - mse.kernel(cases) / _compute_mean_square(cases, _center_values(cases, cases.truth))


@define_builtin_metric("numeric", "maximize")
def ccc(cases: MetricInputs, bias: bool = False) -> float:
    """Lin's concordance correlation coefficient.

    It is twice the covariance, divided by the sum of the two variances and the squared difference of the
    means, so it measures both correlation and agreement. It ranges from -1 to 1, and larger values are
    better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    bias : bool, default False
        Whether the variances and the covariance are divided by the number of rows, and not by one less.
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rsq, rmse

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> ccc(_.y, _.fitted)
      .metric .estimator  .estimate
    0     ccc   standard   0.953699
    >>> round(ccc_vec(data["y"], data["fitted"]), 3)
    0.954
    """
    correction = _compute_bias_correction(cases)
    if check_bool("bias", bias):
        correction *= 1 - 1 / np.float64(len(cases.truth) if cases.weights is None else cases.weights.sum())
    truth_variance, estimate_variance, covariance = _compute_moments(cases)
    return 2 * covariance / (truth_variance + estimate_variance + msd.kernel(cases) ** 2 / correction)


@define_builtin_metric("numeric", "maximize")
def iic(cases: MetricInputs) -> float:
    """Index of ideality of correlation.

    The mean absolute error is computed separately for the negative errors and for the others. The index is
    the correlation times the ratio of the smaller of those means to the larger. It ranges from -1 to 1, and
    larger values are better. It is NaN if all errors have the same sign.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rsq

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> iic(_.y, _.fitted)
      .metric .estimator  .estimate
    0     iic   standard   0.586905
    >>> round(iic_vec(data["y"], data["fitted"]), 3)
    0.587
    """
    errors = cases.truth - cases.estimate
    is_negative = errors < 0
    mean_errors = (
        -cases.compute_sum(np.minimum(errors, 0)) / cases.compute_sum(is_negative),
        cases.compute_sum(np.maximum(errors, 0, out=errors)) / cases.compute_sum(~is_negative),
    )
    return _compute_correlation(cases, "iic") * np.minimum(*mean_errors) / np.maximum(*mean_errors)


@define_builtin_metric("numeric", "maximize")
def rpd(cases: MetricInputs) -> float:
    """Ratio of performance to deviation.

    It is the standard deviation of the truth divided by the root mean squared error. It is at least 0, and
    larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rpiq, rmse

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rpd(_.y, _.fitted)
      .metric .estimator  .estimate
    0     rpd   standard   3.339388
    >>> round(rpd_vec(data["y"], data["fitted"]), 3)
    3.339
    """
    variance = _compute_mean_square(cases, _center_values(cases, cases.truth))
    return np.sqrt(variance * _compute_bias_correction(cases) / mse.kernel(cases))


@define_builtin_metric("numeric", "maximize")
def rpiq(cases: MetricInputs) -> float:
    """Ratio of performance to inter-quartile range.

    It is the inter-quartile range of the truth divided by the root mean squared error, which suits a skewed
    outcome better than `rpd`. It is at least 0, and larger values are better.

    {scoring.usage_frame}

    Parameters
    ----------
    {scoring.numeric_frame}
    {scoring.na_rm}
    {scoring.weights_frame}

    Returns
    -------
    {scoring.result_frame}

    See Also
    --------
    rpd, rmse

    Examples
    --------
    >>> data = tibble(y=[3, 5, 8, 12], fitted=[2.5, 5.5, 7, 14])
    >>> data >> rpiq(_.y, _.fitted)
      .metric .estimator  .estimate
    0    rpiq   standard   3.837613
    >>> round(rpiq_vec(data["y"], data["fitted"]), 3)
    3.838
    """
    if not len(cases.truth):
        return math.nan
    quartiles = np.array([0.25, 0.75])
    if cases.weights is None:
        low, high = compute_sorted_quantiles(np.sort(cases.truth), quartiles)
    else:
        order = np.argsort(cases.truth, kind="stable")
        ordered, cumulative_weights = cases.truth[order], cases.weights[order].cumsum()
        if cases.get_frequencies() is None:
            low, high = np.interp(quartiles, cumulative_weights / cumulative_weights[-1], ordered)
        else:
            indices = (cumulative_weights[-1] - 1) * quartiles
            below, above = ordered[
                cumulative_weights.searchsorted([np.floor(indices), np.ceil(indices)], "right")
            ]
            low, high = below + indices % 1 * (above - below)
    return (high - low) / rmse.kernel(cases)


mse_vec = mse.vec
rmse_vec = rmse.vec
rmsle_vec = rmsle.vec
mae_vec = mae.vec
msd_vec = msd.vec
mpe_vec = mpe.vec
mape_vec = mape.vec
smape_vec = smape.vec
mase_vec = mase.vec
huber_loss_vec = huber_loss.vec
huber_loss_pseudo_vec = huber_loss_pseudo.vec
poisson_log_loss_vec = poisson_log_loss.vec
rsq_vec = rsq.vec
rsq_trad_vec = rsq_trad.vec
ccc_vec = ccc.vec
iic_vec = iic.vec
rpd_vec = rpd.vec
rpiq_vec = rpiq.vec
