"""The scales on which a parameter's range is given and searched."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.frozen import Frozen
from tidymod.core.validation import check_number, check_string, make_argument_error

ElementwiseFunction = Callable[[Any], Any]


class Transform(Frozen):
    """A monotone function from a parameter's original scale to its search scale, and its inverse."""

    name: str
    forward: ElementwiseFunction
    inverse: ElementwiseFunction
    compare_excluded_fields = ("forward", "inverse")

    def __repr__(self) -> str:
        return f"Transformer: {self.name}"


def new_transform(name: str, transform: ElementwiseFunction, inverse: ElementwiseFunction) -> Transform:
    """Create a scale for a numeric parameter from a function and its inverse.

    The parameter's range is then given, and its values are spaced, on that scale.

    Parameters
    ----------
    name : str
        The name that is printed. Transforms with the same name compare equal.
    transform : callable
        A monotone function from an array in the parameter's own units to the new scale.
    inverse : callable
        The inverse of `transform`.

    {grids.transform}

    Examples
    --------
    >>> import numpy as np
    >>> cube_root = new_transform("cube root", np.cbrt, lambda x: x**3)
    >>> value_seq(cost([1, 3], cube_root), 3)
    array([ 1.,  8., 27.])
    """
    for argument, function in (("transform", transform), ("inverse", inverse)):
        if not callable(function):
            raise make_argument_error(argument, "a function", function)
    return Transform(check_string("name", name), transform, inverse)


def _compute_logarithm(base: float, x: Any) -> Any:
    exact_log = {10: np.log10, 2: np.log2}.get(base)  # type: ignore[call-overload]
    return exact_log(x) if exact_log else np.log(x) / math.log(base)


def _compute_logit(p: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(p) - np.log1p(np.negative(p))


def _compute_logistic(x: Any) -> Any:
    return 1 / (1 + np.exp(np.negative(x)))


def transform_log(base: float = math.e) -> Transform:
    """Return a logarithmic scale, on which evenly spaced values have a constant ratio.

    `log_trans` is another name for this function.

    Parameters
    ----------
    base : float, default {default}
        The base of the logarithm, which must be above 1. The default gives the natural logarithm.

    {grids.transform}

    Examples
    --------
    >>> value_seq(cost([0, 2], transform_log(3)), 3)
    array([1., 3., 9.])
    """
    base = check_number("base", base, 1, inclusive=False)
    return Transform(f"log-{base:.15g}", partial(_compute_logarithm, base), partial(np.float_power, base))


def transform_log10() -> Transform:
    """Return the base-10 logarithmic scale, on which a bound of -3 stands for 0.001.

    It suits a parameter that spans several orders of magnitude. `log10_trans` is another name for this
    function.

    {grids.transform}

    Examples
    --------
    >>> value_seq(trees([1, 3], transform_log10()), 3)
    array([  10,  100, 1000])
    """
    return transform_log(10)


def transform_log2() -> Transform:
    """Return the base-2 logarithmic scale, on which a bound of 3 stands for 8.

    It suits a parameter whose values should double. `log2_trans` is another name for this function.

    {grids.transform}

    Examples
    --------
    >>> value_seq(neighbors([1, 4], transform_log2()), 4)
    array([ 2,  4,  8, 16])
    """
    return transform_log(2)


def transform_log1p() -> Transform:
    """Return the scale `log(1 + x)`.

    Unlike a logarithmic scale, it can represent a value of 0.

    {grids.transform}

    Examples
    --------
    >>> value_seq(cost([0, 2], transform_log1p()), 3).round(3)
    array([0.   , 1.718, 6.389])
    """
    return Transform("log1p", np.log1p, np.expm1)


def transform_logit() -> Transform:
    """Return the log-odds scale, `log(p / (1 - p))`.

    It suits a proportion, and places more values near 0 and 1.

    {grids.transform}

    Examples
    --------
    >>> value_seq(mixture([-2, 2], transform_logit()), 3).round(3)
    array([0.119, 0.5  , 0.881])
    """
    return Transform("prob-logis", _compute_logit, _compute_logistic)


def transform_sqrt() -> Transform:
    """Return the square-root scale.

    It places more values near the lower bound, though less so than a logarithmic scale.

    {grids.transform}

    Examples
    --------
    >>> value_seq(neighbors([1, 4], transform_sqrt()), 4)
    array([ 1,  4,  9, 16])
    """
    return Transform("sqrt", np.sqrt, np.square)


def transform_reciprocal() -> Transform:
    """Return the scale `1 / x`.

    It is decreasing, so the lower bound of a range gives the largest value.

    {grids.transform}

    Examples
    --------
    >>> value_seq(cost([1, 4], transform_reciprocal()), 4).round(3)
    array([1.   , 0.5  , 0.333, 0.25 ])
    """
    reciprocal = partial(np.divide, 1.0)
    return Transform("reciprocal", reciprocal, reciprocal)


def transform_identity() -> Transform:
    """Return the scale that leaves values unchanged.

    It replaces a parameter's default transform, as `trans=None` does.

    {grids.transform}

    Examples
    --------
    >>> value_seq(cost([1, 3], transform_identity()), 3)
    array([1., 2., 3.])
    """
    return Transform("identity", np.asarray, np.asarray)


log_trans, log10_trans, log2_trans = transform_log, transform_log10, transform_log2
