"""The `cal_validate_*` functions, which measure the effect of a calibration by resampling."""

from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.dsl.pipe import verb
from tidymod.resampling.resample_set import ResampleSet
from tidymod.solvers.calibration import BetaForm
from tidymod.tuning.metric_validation import Metrics
from tidymod.tuning.results import TuneResults
from tidymod.uncertainty.calibration_model import CalibrationMethod
from tidymod.uncertainty.calibration_results import CalibrationResults, validate_calibration


@verb(ResampleSet, TuneResults)
def cal_validate_logistic(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
    *,
    smooth: bool = True,
) -> CalibrationResults:
    """Measure the effect of logistic calibration by resampling.

    `cal_estimate_logistic` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}
    {calibration.smooth}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_logistic

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_example"), v=3)
    >>> results = folds >> cal_validate_logistic("truth", estimate=["Class1", "Class2"])
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.106
    1  brier_class    calibrated  0.102

    """
    method = CalibrationMethod("logistic", smooth=smooth)
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_multinomial(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
    *,
    smooth: bool = True,
) -> CalibrationResults:
    """Measure the effect of multinomial calibration by resampling.

    `cal_estimate_multinomial` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}
    {calibration.smooth}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_multinomial

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("hpc_cv").iloc[::10], v=3)
    >>> results = folds >> cal_validate_multinomial("obs", ["VF", "F", "M", "L"], smooth=False)
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.205
    1  brier_class    calibrated  0.213

    """
    method = CalibrationMethod("multinomial", smooth=smooth)
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_linear(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
    *,
    smooth: bool = True,
) -> CalibrationResults:
    """Measure the effect of linear calibration by resampling.

    `cal_estimate_linear` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}
    {calibration.smooth}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_linear

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("mtcars") >> mutate(guess=100 / _.wt), v=3)
    >>> results = folds >> cal_validate_linear("mpg", "guess")
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
      .metric         .type    mean
    0    rmse  uncalibrated  15.589
    1    rmse    calibrated   2.964

    """
    method = CalibrationMethod("linear", smooth=smooth)
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_beta(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
    *,
    shape_params: int = 2,
    location_params: int = 1,
) -> CalibrationResults:
    """Measure the effect of beta calibration by resampling.

    `cal_estimate_beta` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}
    {calibration.beta_form}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_beta

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_example"), v=3)
    >>> results = folds >> cal_validate_beta("truth", estimate=["Class1", "Class2"])
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.106
    1  brier_class    calibrated  0.103

    """
    method = CalibrationMethod("beta", beta_form=BetaForm.from_counts(shape_params, location_params))
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_isotonic(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
) -> CalibrationResults:
    """Measure the effect of isotonic calibration by resampling.

    `cal_estimate_isotonic` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_isotonic

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_example"), v=3)
    >>> results = folds >> cal_validate_isotonic("truth", estimate=["Class1", "Class2"])
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.106
    1  brier_class    calibrated  0.104

    """
    method = CalibrationMethod("isotonic")
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_isotonic_boot(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
    *,
    times: int = 10,
) -> CalibrationResults:
    """Measure the effect of bootstrapped isotonic calibration by resampling.

    `cal_estimate_isotonic_boot` is fitted to each analysis set. Each assessment set is
    scored before and after calibration, which shows whether calibration helps on new rows.

    Parameters
    ----------
    {calibration.validation}
    {calibration.times}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_isotonic_boot

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_example"), v=3)
    >>> results = folds >> cal_validate_isotonic_boot("truth", estimate=["Class1", "Class2"])
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.106
    1  brier_class    calibrated  0.105

    """
    method = CalibrationMethod("isotonic_boot", times=times)
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)


@verb(ResampleSet, TuneResults)
def cal_validate_none(
    data: ResampleSet | TuneResults,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    metrics: Metrics | None = None,
    save_pred: bool = False,
) -> CalibrationResults:
    """Resample the metrics of predictions without calibrating them.

    Both sets of metrics are equal. Use it as the baseline where code compares several methods.

    Parameters
    ----------
    {calibration.validation}

    {calibration.returns_validation}

    See Also
    --------
    cal_estimate_none

    Examples
    --------
    >>> set_seed(1)
    >>> folds = vfold_cv(load_data("two_class_example"), v=3)
    >>> results = folds >> cal_validate_none("truth", estimate=["Class1", "Class2"])
    >>> collect_metrics(results)[[".metric", ".type", "mean"]].round(3)
           .metric         .type   mean
    0  brier_class  uncalibrated  0.106
    1  brier_class    calibrated  0.106

    """
    method = CalibrationMethod("none")
    return validate_calibration(method, data, truth, estimate, metrics, save_pred)
