"""The families and links of generalised linear models."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_choice

__all__ = ["Gamma", "binomial", "gaussian", "inverse_gaussian", "poisson", "quasibinomial", "quasipoisson"]

_EPSILON = float(np.finfo(float).eps)
Function = Callable[[np.ndarray], np.ndarray]


class Link(NamedTuple):
    forward: Function
    inverse: Function
    slope: Callable[[np.ndarray, np.ndarray], np.ndarray]  # of the mean, given the predictor and the mean


def _wrap_special_function(name: str) -> Function:
    def call_function(x: np.ndarray) -> np.ndarray:
        from scipy import special

        return getattr(special, name)(x)

    return call_function


def _clip_probability(mean: np.ndarray) -> np.ndarray:
    return mean.clip(_EPSILON, 1 - _EPSILON)  # several times faster than np.maximum with a scalar


LINKS = {
    "identity": Link(lambda mu: mu, lambda eta: eta, lambda eta, mu: np.ones_like(eta)),
    "log": Link(np.log, lambda eta: np.exp(eta).clip(_EPSILON, np.inf), lambda eta, mu: mu),
    "sqrt": Link(np.sqrt, np.square, lambda eta, mu: 2 * eta),
    "inverse": Link(np.reciprocal, np.reciprocal, lambda eta, mu: -mu * mu),
    "1/mu^2": Link(lambda mu: mu**-2, lambda eta: eta**-0.5, lambda eta, mu: -(mu**3) / 2),
    "logit": Link(
        lambda mu: np.log(mu / (1 - mu)),
        lambda eta: _clip_probability(1 / (1 + np.exp(-eta))),
        lambda eta, mu: mu * (1 - mu),
    ),
    "probit": Link(
        _wrap_special_function("ndtri"),
        lambda eta: _clip_probability(_wrap_special_function("ndtr")(eta)),
        lambda eta, mu: np.maximum(np.exp(-eta * eta / 2) / math.sqrt(2 * math.pi), _EPSILON),
    ),
    "cloglog": Link(
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _clip_probability(-np.expm1(-np.exp(eta))),
        lambda eta, mu: np.maximum(np.exp(eta - np.exp(np.minimum(eta, 700))), _EPSILON),
    ),
    "cauchit": Link(
        lambda mu: np.tan(math.pi * (mu - 0.5)),
        lambda eta: _clip_probability(0.5 + np.arctan(eta) / math.pi),
        lambda eta, mu: np.maximum(1 / (math.pi * (1 + eta * eta)), _EPSILON),
    ),
}
_LINKS_BY_FAMILY = {
    "gaussian": ("identity", "log", "inverse"),
    "binomial": ("logit", "probit", "cloglog", "cauchit", "log"),
    "poisson": ("log", "identity", "sqrt"),
    "Gamma": ("inverse", "log", "identity"),
    "inverse_gaussian": ("1/mu^2", "inverse", "log", "identity"),
}
_VARIANCE_POWERS = {"gaussian": 0, "poisson": 1, "Gamma": 2, "inverse_gaussian": 3}


def softmax(scores: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return probabilities from log scores whose classes are along `axis`."""
    by_class = np.array(scores.swapaxes(axis, 0), order="C")  # reducing a few long rows is much faster
    by_class -= by_class.max(axis=0)
    np.exp(by_class, out=by_class)
    by_class /= by_class.sum(axis=0)
    return by_class.swapaxes(axis, 0)


def _multiply_by_log(y: np.ndarray, ratio: np.ndarray) -> np.ndarray:
    return y * np.log(np.where(y > 0, ratio, 1))


class Family(Frozen):
    name: str
    link: str

    @property
    def kind(self) -> str:
        return self.name.removeprefix("quasi")

    @property
    def fixed_dispersion(self) -> bool:
        return self.name in ("binomial", "poisson")

    def compute_variance(self, mu: np.ndarray) -> np.ndarray:
        return mu * (1 - mu) if self.kind == "binomial" else mu ** _VARIANCE_POWERS[self.kind]

    def compute_working_weights(self, slope: np.ndarray, mu: np.ndarray) -> np.ndarray:
        """Return the weights of reweighted least squares, given the link's `slope` at the means `mu`."""
        if (self.kind, self.link) in (("binomial", "logit"), ("poisson", "log")):
            return slope  # which is the variance
        return slope * slope / self.compute_variance(mu)

    def compute_initial_means(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the initial means. Raise `DataError` if `y` is outside the family's support."""
        low, high = y.min(), y.max()
        if self.kind == "binomial" and (low < 0 or high > 1):
            raise DataError(f"The binomial family needs outcomes from 0 to 1, not {low:g} to {high:g}.")
        if (self.kind == "poisson" and low < 0) or (_VARIANCE_POWERS.get(self.kind, 0) > 1 and low <= 0):
            raise DataError(f"The {self.name} family cannot have an outcome of {low:g}.")
        if self.kind == "binomial":
            return (weights * y + 0.5) / (weights + 1)
        return y + (0.1 if self.kind == "poisson" else 0.0)

    def compute_deviances(self, y: np.ndarray, mu: np.ndarray) -> np.ndarray:
        if self.kind == "binomial":
            if y.dtype.kind != "f":  # classes need one log, not two
                return -2 * np.log(np.abs(1 - y - mu))
            return 2 * (_multiply_by_log(y, y / mu) + _multiply_by_log(1 - y, (1 - y) / (1 - mu)))
        if self.kind == "poisson":
            return 2 * (_multiply_by_log(y, y / mu) - (y - mu))
        if self.kind == "Gamma":
            return 2 * ((y - mu) / mu - np.log(y / mu))
        return (y - mu) ** 2 if self.kind == "gaussian" else (y - mu) ** 2 / (y * mu * mu)

    def compute_log_likelihood(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        mu: np.ndarray,
        deviance: float,
        trials: np.ndarray | None = None,
    ) -> float:
        """Return the log-likelihood as R defines it, or NaN for a quasi family.

        Binomial `weights` are the numbers of trials, or case weights times `trials`.
        """
        from scipy.special import gammaln

        used, total = weights > 0, weights.sum()
        if self.name == "gaussian":
            row_count = used.sum()
            return (
                np.log(weights[used]).sum() - row_count * (np.log(2 * math.pi * deviance / row_count) + 1)
            ) / 2
        if self.name == "binomial":
            sizes = weights if trials is None else trials
            repeats = np.divide(weights, sizes, out=np.zeros(len(y)), where=used)
            trials, events = np.round(sizes), np.round(sizes * y)
            log_combinations = gammaln(trials + 1) - gammaln(events + 1) - gammaln(trials - events + 1)
            return repeats @ (log_combinations + events * np.log(mu) + (trials - events) * np.log1p(-mu))
        if self.name == "poisson":
            return weights @ (y * np.log(mu) - mu - gammaln(y + 1))
        if self.name == "Gamma":
            shape = total / deviance
            return weights @ (shape * np.log(shape * y / mu) - shape * y / mu - np.log(y) - gammaln(shape))
        if self.name == "inverse_gaussian":
            return -(total * (1 + np.log(2 * math.pi * deviance / total)) + 3 * weights @ np.log(y)) / 2
        return math.nan

    def __repr__(self) -> str:
        return f"{self.name}(link={self.link!r})"


def _make_family(name: str, link: str | None) -> Family:
    choices = _LINKS_BY_FAMILY[name.removeprefix("quasi")]
    return Family(name, choices[0] if link is None else check_choice("link", link, choices))


def check_family(argument: str, value: Any) -> Family:
    """Return the `Family` for `value`, which is a family, a family function or a name."""
    if isinstance(value, Family):
        return value
    name = getattr(value, "__name__", value)
    name = name.replace(".", "_") if isinstance(name, str) else name
    return _make_family(check_choice(argument, name, __all__), None)


def gaussian(link: str = "identity") -> Family:
    """Specify the normal family of a generalised linear model.

    The variance is constant, and is estimated from the residuals. With the identity link the fit is
    ordinary least squares. The log link models the log of the mean, which differs from the mean of the
    logs.

    Parameters
    ----------
    link : {"identity", "log", "inverse"}, default "identity"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    Gamma : For a spread that grows with the mean.

    Examples
    --------
    >>> model = glm("mpg ~ wt", gaussian(link="log"), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     3.905      0.076
    1           wt    -0.294      0.027
    """
    return _make_family("gaussian", link)


def binomial(link: str = "logit") -> Family:
    """Specify the binomial family, for two classes or for proportions.

    The variance is `mu * (1 - mu)` for a probability `mu`, and the dispersion is fixed at 1. With the logit
    link the coefficients are log odds ratios, and with the log link they are log risk ratios. For an outcome
    of proportions, give this family to the "glm" engine of `linear_reg`, with the numbers of trials as case
    weights.

    Parameters
    ----------
    link : {"logit", "probit", "cloglog", "cauchit", "log"}, default "logit"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    quasibinomial : Also estimates the dispersion.

    Examples
    --------
    >>> model = glm("am ~ wt", binomial(link="probit"), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     6.726      2.268
    1           wt    -2.258      0.720
    """
    return _make_family("binomial", link)


def poisson(link: str = "log") -> Family:
    """Specify the Poisson family, for counts.

    The variance equals the mean, so the dispersion is fixed at 1. The outcome must not be negative. With
    the log link the coefficients are log rate ratios, and an `offset()` term in the formula can hold the
    log of the exposure.

    Parameters
    ----------
    link : {"log", "identity", "sqrt"}, default "log"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    quasipoisson : For counts that vary more than their mean.

    Examples
    --------
    >>> model = glm("carb ~ wt", poisson(), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     0.239      0.375
    1           wt     0.239      0.104
    """
    return _make_family("poisson", link)


def Gamma(link: str = "inverse") -> Family:
    """Specify the gamma family, for positive and right-skewed outcomes.

    The standard deviation is proportional to the mean, as is common for costs and durations. Every outcome
    must be above zero. The default link is the canonical one, but the log link is easier to interpret and
    always gives a positive mean.

    Parameters
    ----------
    link : {"inverse", "log", "identity"}, default "inverse"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    inverse_gaussian : For a variance that grows faster.

    Examples
    --------
    >>> model = glm("mpg ~ wt", Gamma(link="log"), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     3.832      0.086
    1           wt    -0.269      0.026
    """
    return _make_family("Gamma", link)


def inverse_gaussian(link: str = "1/mu^2") -> Family:
    """Specify the inverse Gaussian family, for positive outcomes with a long right tail.

    The variance is proportional to the cube of the mean. Every outcome must be above zero. R's name is
    `inverse.gaussian`.

    Parameters
    ----------
    link : {"1/mu^2", "inverse", "log", "identity"}, default "1/mu^2"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    Gamma : For a variance proportional to the square of the mean.

    Examples
    --------
    >>> model = glm("mpg ~ wt", inverse_gaussian(link="log"), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     3.790      0.091
    1           wt    -0.256      0.025
    """
    return _make_family("inverse_gaussian", link)


def quasibinomial(link: str = "logit") -> Family:
    """Specify the binomial family with an estimated dispersion.

    The coefficients are those of `binomial`, but the dispersion is estimated from the Pearson residuals,
    and the standard errors are multiplied by its square root. Use it for proportions that vary more than
    binomial sampling explains. The model has no likelihood, so its log-likelihood and AIC are NaN.

    Parameters
    ----------
    link : {"logit", "probit", "cloglog", "cauchit", "log"}, default "logit"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    binomial : Fixes the dispersion at 1.

    Examples
    --------
    >>> model = glm("am ~ wt", quasibinomial(), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)    12.040      4.122
    1           wt    -4.024      1.313
    """
    return _make_family("quasibinomial", link)


def quasipoisson(link: str = "log") -> Family:
    """Specify the Poisson family with an estimated dispersion.

    The coefficients are those of `poisson`, but the dispersion is estimated from the Pearson residuals, and
    the standard errors are multiplied by its square root. Use it for counts whose variance is a multiple of
    their mean. The model has no likelihood, so its log-likelihood and AIC are NaN.

    Parameters
    ----------
    link : {"log", "identity", "sqrt"}, default "log"
        The function of the mean that is linear in the predictors.

    {solvers.family_returns}

    See Also
    --------
    poisson : Fixes the dispersion at 1.

    Examples
    --------
    >>> model = glm("carb ~ wt", quasipoisson(), load_data("mtcars"))
    >>> tidy(model)[["term", "estimate", "std.error"]].round(3)
              term  estimate  std.error
    0  (Intercept)     0.239      0.342
    1           wt     0.239      0.095
    """
    return _make_family("quasipoisson", link)
