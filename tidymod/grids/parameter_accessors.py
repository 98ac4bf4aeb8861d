"""Verbs that read and change one parameter's range and values."""

from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, UsageError
from tidymod.core.validation import check_bool, check_choice, check_integer
from tidymod.dsl.pipe import verb
from tidymod.grids.parameter import (
    Choices,
    Numbers,
    Parameter,
    Quantitative,
    Range,
    is_unknown,
    new_qual_param,
)

MAX_CANDIDATES = 10_000_000


def check_quantitative(object: Parameter, function_name: str) -> Quantitative:
    if not isinstance(object, Quantitative):
        raise UsageError(
            f"{function_name}() needs a quantitative parameter, but `{object.name}` is qualitative."
        )
    return object


@verb(Parameter)
def range_get(object: Parameter, original: bool = True) -> dict[str, Any]:
    """Return the bounds of a numeric parameter.

    A range is stored on the transformed scale, and by default is converted to the parameter's own units.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.original}

    Returns
    -------
    dict
        The keys "lower" and "upper". A bound that depends on the data is `unknown()`.

    See Also
    --------
    range_set

    Examples
    --------
    >>> range_get(cost())
    {'lower': 0.0009765625, 'upper': 32.0}
    >>> range_get(cost(), original=False)
    {'lower': -10.0, 'upper': 5.0}
    """
    parameter = check_quantitative(object, "range_get")
    should_invert = check_bool("original", original) and parameter.trans is not None
    return {
        name: float(parameter.invert_transform(bound)) if should_invert and not is_unknown(bound) else bound
        for name, bound in zip(("lower", "upper"), parameter.range, strict=True)
    }


@verb(Parameter)
def range_set(object: Parameter, range: Range) -> Quantitative:
    """Return a numeric parameter with another range.

    The transform and the inclusion of each bound stay the same. Values from `value_set` must lie in the new
    range.

    Parameters
    ----------
    {grids.numeric_parameter}
    range : pair of float
        The lower and upper bound, on the transformed scale. A bound may be `unknown()`.

    Returns
    -------
    Quantitative
        A copy with the new range.

    See Also
    --------
    range_get

    Examples
    --------
    >>> penalty() >> range_set([-3, 0])
    Amount of Regularization (quantitative)
    Transformer: log-10
    Range (transformed scale): [-3, 0]
    """
    updated = check_quantitative(object, "range_set").with_range(range)
    return updated if updated.values is None else updated.with_values(updated.values)


@verb(Parameter)
def value_set(object: Parameter, values: Numbers | Choices) -> Parameter:
    """Return a parameter that is restricted to the given values.

    Grids and searches then use only those values.

    Parameters
    ----------
    {grids.any_parameter}
    values : sequence
        The values. Numbers are on the transformed scale and must lie in the range.

    Returns
    -------
    Parameter
        A copy with the new values.

    See Also
    --------
    value_validate

    Examples
    --------
    >>> trees() >> value_set([100, 500, 1000]) >> value_seq(3)
    array([ 100,  500, 1000])
    """
    if isinstance(object, Quantitative):
        return object.with_values(values)
    return new_qual_param(object.type, values, {object.name: object.label}, object.finalize)


@verb(Parameter)
def value_validate(object: Parameter, values: Numbers | Choices) -> np.ndarray:
    """Return whether a parameter can take each of the given values.

    A number is valid if it lies in the range, in which an unknown bound excludes nothing. A string or a
    boolean is valid if it is one of the parameter's values.

    Parameters
    ----------
    {grids.any_parameter}
    values : scalar or sequence
        The values to test. Numbers are on the transformed scale.

    Returns
    -------
    ndarray of bool
        One element for each value.

    Examples
    --------
    >>> value_validate(mixture(), [0.5, 2])
    array([ True, False])
    """
    items = np.atleast_1d(np.asarray(values))
    if isinstance(object, Quantitative):
        return object.is_in_range(items)
    return np.array([value in (object.values or ()) for value in items.tolist()], dtype=bool)


@verb(Parameter)
def value_seq(object: Parameter, n: int, original: bool = True) -> np.ndarray:
    """Return evenly spaced values of a parameter.

    The values span the range on the transformed scale. A parameter with a list of values gives the first `n`
    of them.

    Parameters
    ----------
    {grids.any_parameter}
    n : int
        The number of values. Duplicates are dropped, so there can be fewer.
    {grids.original}

    Returns
    -------
    ndarray
        The values.

    See Also
    --------
    value_sample, grid_regular

    Examples
    --------
    >>> value_seq(cost([-1, 2]), 4)
    array([0.5, 1. , 2. , 4. ])
    """
    return object.make_sequence(check_integer("n", n, 1, MAX_CANDIDATES), check_bool("original", original))


@verb(Parameter)
def value_sample(object: Parameter, n: int, original: bool = True) -> np.ndarray:
    """Return random values of a parameter.

    The values are uniform on the transformed scale. A parameter with a list of values is sampled with
    replacement.

    Parameters
    ----------
    {grids.any_parameter}
    n : int
        The number of values.
    {grids.original}

    Returns
    -------
    ndarray
        The values.

    See Also
    --------
    value_seq, grid_random

    Examples
    --------
    >>> set_seed(1)
    >>> value_sample(trees(), 4)
    array([1017, 1860,  679,  129])
    """
    return object.sample_values(check_integer("n", n, 0, MAX_CANDIDATES), check_bool("original", original))


@verb(Parameter)
def value_transform(object: Parameter, values: Numbers) -> np.ndarray:
    """Convert values from a parameter's own units to its transformed scale.

    Use it to express a value on the scale that `range_set` and `value_set` take.

    Parameters
    ----------
    {grids.numeric_parameter}
    values : float or sequence of float
        Values in the parameter's own units.

    Returns
    -------
    ndarray
        The transformed values, which are the same if the parameter has no transform.

    See Also
    --------
    value_inverse

    Examples
    --------
    >>> value_transform(penalty(), [0.01, 1])
    array([-2.,  0.])
    """
    return check_quantitative(object, "value_transform").apply_transform(values)


@verb(Parameter)
def value_inverse(object: Parameter, values: Numbers) -> np.ndarray:
    """Convert values from a parameter's transformed scale to its own units.

    It is the inverse of `value_transform`.

    Parameters
    ----------
    {grids.numeric_parameter}
    values : float or sequence of float
        Values on the transformed scale.

    Returns
    -------
    ndarray
        The values in the parameter's own units.

    See Also
    --------
    value_transform

    Examples
    --------
    >>> value_inverse(penalty(), [-2, 0])
    array([0.01, 1.  ])
    """
    return check_quantitative(object, "value_inverse").invert_transform(values)


@verb(Parameter)
def encode_unit(x: Parameter, value: Numbers | Choices, direction: str, original: bool = True) -> np.ndarray:
    """Convert between a parameter's values and positions from 0 to 1.

    The lower bound has position 0 and the upper bound has position 1, which makes parameters with different
    ranges comparable. A list of strings or booleans is evenly spaced over the positions.

    Parameters
    ----------
    x : Parameter
        A parameter whose range is known and finite.
    value : sequence
        Values on the transformed scale for "forward", and positions for "backward".
    direction : {"forward", "backward"}
        "forward" converts values to positions, and "backward" converts positions to values.
    original : bool, default True
        Whether "backward" returns the parameter's own units. False leaves the values on the transformed
        scale.

    Returns
    -------
    ndarray
        The positions or the values.

    Examples
    --------
    >>> encode_unit(penalty(), [-10, -5, 0], "forward")
    array([0. , 0.5, 1. ])
    >>> encode_unit(neighbors(), [0, 1], "backward")
    array([ 1, 10])
    """
    if check_choice("direction", direction, ("forward", "backward")) == "forward":
        return x.replace(trans=None).to_unit(value)
    positions = np.asarray(value, dtype=float)
    if not np.all((positions >= 0) & (positions <= 1)):
        raise ArgumentError('With direction="backward", each `value` must lie between 0 and 1.')
    return x.from_unit(positions, check_bool("original", original))
