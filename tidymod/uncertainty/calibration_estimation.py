"""The `cal_estimate_*` functions, which fit a calibration to existing predictions."""

from tidymod.dsl.aliases import ColumnName, Selection
from tidymod.models.spec import ParameterValues
from tidymod.scoring.frame_verbs import FrameOrGroupBy, make_scoring_verb
from tidymod.solvers.calibration import BetaForm
from tidymod.uncertainty.calibration_model import CalibrationMethod, CalibrationModel, estimate_calibration


@make_scoring_verb
def cal_estimate_logistic(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    smooth: bool = True,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate the probabilities of two classes by logistic regression.

    The outcome is regressed on the predicted probability, with a penalized spline or a line. It suits a
    smooth distortion, and needs fewer rows than isotonic regression.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.smooth}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_logistic

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> scores >> cal_estimate_logistic("truth", estimate=["Class1", "Class2"])
    Probability calibration
      method: logistic
      rows: 500
      truth: truth
      estimate: Class1, Class2

    """
    method = CalibrationMethod("logistic", smooth=smooth)
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_multinomial(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    smooth: bool = True,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate the probabilities of several classes.

    With `smooth=True` and three to six classes, one multinomial additive model is fitted, as in R: the
    log-odds of each class is a sum of splines of the probabilities, and REML chooses their penalties. With
    more classes, or fewer rows than that model has coefficients (38, 84, 148 or 230), each class gets a
    logistic spline, and the results are scaled to sum to one. With `smooth=False`, one multinomial
    regression is fitted to the probabilities, of at most 30 classes.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.smooth}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_multinomial

    Examples
    --------
    >>> scores = load_data("hpc_cv").iloc[::10]
    >>> scores >> cal_estimate_multinomial("obs", ["VF", "F", "M", "L"], smooth=False)
    Probability calibration
      method: multinomial
      rows: 347
      truth: obs
      estimate: VF, F, M, L

    """
    method = CalibrationMethod("multinomial", smooth=smooth)
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_linear(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    smooth: bool = True,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate numeric predictions by regression.

    The outcome is regressed on the prediction, with a penalized spline or a line. It removes a systematic
    trend, such as the underprediction of large values.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.smooth}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_linear

    Examples
    --------
    >>> scores = load_data("mtcars") >> mutate(guess=100 / _.wt)
    >>> scores >> cal_estimate_linear("mpg", "guess")
    Regression calibration
      method: linear
      rows: 32
      truth: mpg
      estimate: guess

    """
    method = CalibrationMethod("linear", smooth=smooth)
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_beta(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    shape_params: int = 2,
    location_params: int = 1,
    estimate: Selection | None = None,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate probabilities by beta calibration.

    The outcome is regressed on log(p) and log(1 - p) by logistic regression, so the map can be the
    identity, a sigmoid or an inverse sigmoid. With more than two classes, each gets its own map, and the
    results are scaled to sum to one.

    Parameters
    ----------
    {calibration.data}
    {calibration.beta_form}
    {calibration.estimate}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_beta

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> scores >> cal_estimate_beta("truth", estimate=["Class1", "Class2"])
    Probability calibration
      method: beta
      rows: 500
      truth: truth
      estimate: Class1, Class2

    """
    method = CalibrationMethod("beta", beta_form=BetaForm.from_counts(shape_params, location_params))
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_isotonic(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate probabilities or numeric predictions by isotonic regression.

    The map is the non-decreasing step function with the least squared error. It assumes no shape, so it
    needs many rows, and it gives few distinct values. With more than two classes, each gets its own map,
    and the results are scaled to sum to one.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_isotonic

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> scores >> cal_estimate_isotonic("truth", estimate=["Class1", "Class2"])
    Probability calibration
      method: isotonic
      rows: 500
      truth: truth
      estimate: Class1, Class2

    """
    method = CalibrationMethod("isotonic")
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_isotonic_boot(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    times: int = 10,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Calibrate predictions by the mean of bootstrapped isotonic regressions.

    Averaging gives a smoother map, with more distinct values, than `cal_estimate_isotonic`. The samples come
    from a fixed random stream, so `set_seed` does not change the result.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.times}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_isotonic_boot

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> scores >> cal_estimate_isotonic_boot("truth", estimate=["Class1", "Class2"])
    Probability calibration
      method: isotonic_boot
      rows: 500
      truth: truth
      estimate: Class1, Class2

    """
    method = CalibrationMethod("isotonic_boot", times=times)
    return estimate_calibration(method, data, truth, estimate, parameters, _by)


@make_scoring_verb
def cal_estimate_none(
    data: FrameOrGroupBy,
    truth: ColumnName | None = None,
    estimate: Selection | None = None,
    parameters: ParameterValues | None = None,
    *,
    _by: Selection | None = None,
) -> CalibrationModel:
    """Create a calibration that leaves predictions unchanged.

    Use it as the baseline where code compares several methods.

    Parameters
    ----------
    {calibration.data}
    {calibration.estimate}
    {calibration.groups}

    {calibration.returns_model}

    See Also
    --------
    cal_apply, cal_validate_none

    Examples
    --------
    >>> scores = load_data("two_class_example")
    >>> scores >> cal_estimate_none("truth", estimate=["Class1", "Class2"])
    Probability calibration
      method: none
      rows: 500
      truth: truth
      estimate: Class1, Class2

    """
    method = CalibrationMethod("none")
    return estimate_calibration(method, data, truth, estimate, parameters, _by)
