"""Prior distributions, named and parameterised as in rstanarm."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_bool, check_number, make_argument_error

DEFAULT_PRIOR_SCALE = 2.5

# One value for all coefficients, or one for each.
type PriorValues = float | Sequence[float] | np.ndarray


class Prior(Frozen):
    """Student's t, which with infinite `df` is the normal, or the exponential. Fields may be vectors."""

    name: str
    location: Any = 0.0
    scale: Any = DEFAULT_PRIOR_SCALE
    df: Any = math.inf
    autoscale: bool = False

    def compute_log_density(self, x: Any) -> tuple[float, Any]:
        """Return the log density summed over `x`, up to a constant, and its gradient."""
        z = (x - self.location) / self.scale
        if self.name == "exponential":
            return -np.sum(z), 0 * z - 1 / self.scale
        if self.name == "normal":
            return -np.sum(z * z) / 2, -z / self.scale
        value = -np.sum((self.df + 1) * np.log1p(z * z / self.df)) / 2
        return value, -(self.df + 1) * z / (self.df + z * z) / self.scale

    def broadcast_to(self, argument: str, size: int, units: Any = 1.0) -> Prior:
        """Return the prior with each field broadcast to `size`, and `autoscale` applied in `units`."""
        fields = {name: np.asarray(getattr(self, name), dtype=float) for name in ("location", "scale", "df")}
        for name, values in fields.items():
            if values.size not in (1, size):
                raise ArgumentError(
                    f"`{argument}` has {values.size} values of `{name}`, but is the prior of "
                    f"{size}. Give one value, or one for each."
                )
        location, scale, df = (np.broadcast_to(values, size) for values in fields.values())
        return Prior(self.name, location, scale * units if self.autoscale else scale, df)

    def __repr__(self) -> str:
        fields = {"df": self.df} if self.name == "student_t" else {}
        fields |= {"location": self.location, "scale": self.scale}
        if self.name == "exponential":
            fields = {"rate": 1 / self.scale}
        texts = [f"{name}={np.asarray(value).tolist()}" for name, value in fields.items()]
        if self.autoscale:
            texts.append("autoscale=True")
        return f"{self.name}({', '.join(texts)})"


class Decov(Frozen):
    regularization: float = 1.0
    concentration: float = 1.0
    shape: float = 1.0
    scale: float = 1.0


def _check_numbers(name: str, value: Any, low: float = -math.inf) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return np.array([check_number(name, element, low, inclusive=False) for element in value])
    return check_number(name, value, low, inclusive=False)


def _make_location_scale_prior(name: str, location: Any, scale: Any, df: Any, autoscale: Any) -> Prior:
    scale = DEFAULT_PRIOR_SCALE if scale is None else _check_numbers("scale", scale, 0)
    return Prior(name, _check_numbers("location", location), scale, df, check_bool("autoscale", autoscale))


def normal(location: PriorValues = 0, scale: PriorValues | None = None, autoscale: bool = False) -> Prior:
    """Specify a normal prior.

    It shrinks coefficients towards `location`, and `scale` is its standard deviation. The default prior of
    each slope is `normal(autoscale=True)`, which is weakly informative in any units.

    Parameters
    ----------
    {solvers.prior_parameters}

    {solvers.prior_returns}

    See Also
    --------
    student_t : A prior with heavier tails.

    Examples
    --------
    >>> spec = linear_reg() >> set_engine("stan", prior=normal(0, 5))
    >>> normal([0, 1], autoscale=True)
    normal(location=[0.0, 1.0], scale=2.5, autoscale=True)
    """
    return _make_location_scale_prior("normal", location, scale, math.inf, autoscale)


def student_t(
    df: PriorValues = 1, location: PriorValues = 0, scale: PriorValues | None = None, autoscale: bool = False
) -> Prior:
    """Specify a Student's t prior.

    Its tails are heavier than the normal's, so it shrinks small coefficients but gives way where the data
    support a large one.

    Parameters
    ----------
    df : float or list of float, default 1
        The positive degrees of freedom. 1 gives the Cauchy distribution, and large values approach the
        normal.
    {solvers.prior_parameters}

    {solvers.prior_returns}

    See Also
    --------
    normal, cauchy

    Examples
    --------
    >>> spec = logistic_reg() >> set_engine("stan", prior=student_t(df=7))
    >>> student_t(df=7)
    student_t(df=7.0, location=0.0, scale=2.5)
    """
    return _make_location_scale_prior("student_t", location, scale, _check_numbers("df", df, 0), autoscale)


def cauchy(location: PriorValues = 0, scale: PriorValues | None = None, autoscale: bool = False) -> Prior:
    """Specify a Cauchy prior, which is Student's t with one degree of freedom.

    Its very heavy tails allow large coefficients. It still keeps the estimates of a logistic regression
    finite when a predictor separates the classes.

    Parameters
    ----------
    {solvers.prior_parameters}

    {solvers.prior_returns}

    See Also
    --------
    student_t : Takes any degrees of freedom.

    Examples
    --------
    >>> spec = logistic_reg() >> set_engine("stan", prior_intercept=cauchy(0, 10))
    >>> cauchy(0, 10)
    cauchy(location=0.0, scale=10.0)
    """
    return _make_location_scale_prior("cauchy", location, scale, 1.0, autoscale)


def exponential(rate: float = 1, autoscale: bool = False) -> Prior:
    """Specify an exponential prior for the residual standard deviation.

    It has only positive values, so it cannot be the prior of a coefficient. The default `prior_aux` is
    `exponential(autoscale=True)`.

    Parameters
    ----------
    rate : float, default 1
        The positive rate. The prior mean is `1 / rate`.
    autoscale : bool, default False
        Whether to divide `rate` by the outcome's standard deviation.

    Returns
    -------
    Prior
        The value for `prior_aux` in the "stan" and "stan_glmer" engines and in `perf_mod`.

    Examples
    --------
    >>> spec = linear_reg() >> set_engine("stan", prior_aux=exponential(0.5))
    >>> exponential(0.5)
    exponential(rate=0.5)
    """
    scale = 1 / check_number("rate", rate, 0, inclusive=False)
    return Prior("exponential", 0.0, scale, math.inf, check_bool("autoscale", autoscale))


def decov(regularization: float = 1, concentration: float = 1, shape: float = 1, scale: float = 1) -> Decov:
    """Specify the prior of the covariance matrix of random effects.

    The matrix of each term, such as `(x | group)`, is decomposed into correlations, each effect's fraction of
    the total variance, and a typical standard deviation. Each part has its own prior. A term with one effect
    uses only `shape` and `scale`. Every argument must be positive.

    Parameters
    ----------
    regularization : float, default 1
        The parameter of the LKJ prior of the correlations. 1 is uniform, and more favours correlations near
        0.
    concentration : float, default 1
        The parameter of the Dirichlet prior of the fractions. 1 is uniform, and more favours equal variances.
    shape : float, default 1
        The shape of the gamma prior of the typical standard deviation. In a Gaussian model, that deviation is
        relative to the residual one.
    scale : float, default 1
        The scale of that gamma prior.

    Returns
    -------
    Decov
        The value for `prior_covariance` in the "stan_glmer" engine and in `perf_mod`.

    Examples
    --------
    >>> spec = linear_reg() >> set_engine("stan_glmer", prior_covariance=decov(regularization=2))
    >>> decov(regularization=2)
    Decov(regularization=2.0, concentration=1.0, shape=1.0, scale=1.0)
    """
    arguments = zip(Decov.fields, (regularization, concentration, shape, scale), strict=True)
    return Decov(*(check_number(name, value, 0, inclusive=False) for name, value in arguments))


def check_prior(name: str, value: Any, positive: bool = False) -> Prior | None:
    """Validate a prior for a coefficient, or for a `positive` parameter. None means a flat prior."""
    if value is None or (isinstance(value, Prior) and (positive or value.name != "exponential")):
        return value
    expected = "normal(), student_t(), cauchy() or None"
    if positive:
        expected = f"exponential(), {expected}"
    if isinstance(value, Prior):
        raise ArgumentError(
            f"`{name}` must allow negative values, as exponential() does not. Use {expected}."
        )
    raise make_argument_error(name, expected, value)


def check_decov(name: str, value: Any) -> Decov:
    if not isinstance(value, Decov):
        raise make_argument_error(name, "made by decov()", value)
    return value
