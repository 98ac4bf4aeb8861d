"""R's `rnorm`, `runif`, `rbinom` and `sample`."""

import math
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_cell_count, check_integer, make_argument_error
from tidymod.dsl.aliases import ColumnResult, PolarsData, Vector
from tidymod.dsl.siuba_adapter import Symbolic, accept_expressions
from tidymod.rng import stream
from tidymod.rng.binomial import draw_binomial

type Count = int | Symbolic
type Numbers = float | Vector | Symbolic

_MAX_TRIAL_COUNT = 2**31 - 2  # R changes its algorithm above this


def _check_count(name: str, value: Any) -> int:
    count = check_integer(name, value, 0)
    check_cell_count(count, f"`{name}`")
    return count


def _recycle_parameter(
    name: str, value: Any, count: int, low: float = -math.inf, high: float = math.inf
) -> Any:
    """Validate the numbers `value`, and repeat them to length `count`. One number becomes a float."""
    if isinstance(value, int | float) and math.isfinite(value) and low <= value <= high:
        return float(value)
    numbers = np.atleast_1d(np.asarray(value))
    if numbers.ndim > 1 or numbers.dtype.kind not in "biuf" or (count and not numbers.size):
        raise make_argument_error(name, "a number or a sequence of numbers", value)
    is_valid = np.isfinite(numbers) & (numbers >= low) & (numbers <= high)
    if not is_valid.all():
        raise make_argument_error(name, f"finite, from {low:,} to {high:,}", numbers[is_valid.argmin()])
    return float(numbers[0]) if numbers.size == 1 else np.resize(numbers, count).astype(float)


def _has_any(condition: bool | np.ndarray) -> bool:
    """Return `np.any(condition)`, which for a bool takes as long as a thousand uniform draws."""
    return condition if isinstance(condition, bool) else bool(condition.any())


def _draw_scaled(
    draw: Callable[[int], np.ndarray], count: int, location: float | np.ndarray, scale: float | np.ndarray
) -> np.ndarray:
    """Return `location + scale * draw(count)`. As in R, an element with zero `scale` consumes no draw."""
    if _has_any(scale == 0):
        values, is_random = np.zeros(count), np.broadcast_to(scale != 0, count)
        values[is_random] = draw(int(np.count_nonzero(is_random)))
    else:
        values = draw(count)
    if _has_any(scale != 1):
        values *= scale
    if _has_any(location != 0):
        values += location
    return values


@accept_expressions
def rnorm(n: Count, mean: Numbers = 0, sd: Numbers = 1) -> ColumnResult:
    """Draw from a normal distribution.

    {simulation.stream}

    Parameters
    ----------
    {simulation.n}
    mean : float or sequence of float, default 0
        The means, which are recycled to length `n`.
    sd : float or sequence of float, default 1
        The standard deviations, which are recycled and must not be negative.

    Returns
    -------
    ndarray
        The draws, or an expression if an argument is one.

    See Also
    --------
    set_seed, runif, rbinom

    Examples
    --------
    >>> set_seed(1)
    >>> rnorm(3, mean=10).round(3)
    array([ 9.374, 10.184,  9.164])

    """
    count = _check_count("n", n)
    return _draw_scaled(
        stream.rnorm, count, _recycle_parameter("mean", mean, count), _recycle_parameter("sd", sd, count, 0)
    )


@accept_expressions
def runif(n: Count, min: Numbers = 0, max: Numbers = 1) -> ColumnResult:
    """Draw from a uniform distribution.

    {simulation.stream}

    Parameters
    ----------
    {simulation.n}
    min : float or sequence of float, default 0
        The lower limits, which are recycled to length `n`.
    max : float or sequence of float, default 1
        The upper limits, which are recycled and must not be below `min`.

    Returns
    -------
    ndarray
        The draws, or an expression if an argument is one.

    See Also
    --------
    set_seed, rnorm, sample

    Examples
    --------
    >>> set_seed(1)
    >>> runif(3).round(3)
    array([0.266, 0.372, 0.573])

    """
    count = _check_count("n", n)
    low, high = _recycle_parameter("min", min, count), _recycle_parameter("max", max, count)
    if _has_any(high < low):
        raise ArgumentError("`max` must not be below `min`.")
    return _draw_scaled(stream.draw_uniforms, count, low, high - low)


@accept_expressions
def rbinom(n: Count, size: Numbers, prob: Numbers) -> ColumnResult:
    """Draw from a binomial distribution.

    {simulation.stream}

    Parameters
    ----------
    {simulation.n}
    size : int or sequence of int
        The numbers of trials, which are recycled to length `n`. The limit is 2**31 - 2.
    prob : float or sequence of float
        The probabilities of success in one trial, which are recycled.

    Returns
    -------
    ndarray
        The numbers of successes, or an expression if an argument is one.

    See Also
    --------
    set_seed, rnorm, sample

    Examples
    --------
    >>> set_seed(1)
    >>> rbinom(5, size=10, prob=0.3)
    array([2, 2, 3, 5, 2])

    """
    count = _check_count("n", n)
    sizes, probs = (
        _recycle_parameter("size", size, count, 0, _MAX_TRIAL_COUNT),
        _recycle_parameter("prob", prob, count, 0, 1),
    )
    if _has_any(is_fractional := sizes % 1 != 0):
        raise make_argument_error("size", "whole numbers", np.extract(is_fractional, sizes)[0])
    return draw_binomial(count, sizes, probs)


def _to_population(x: Any) -> Any:
    """Return `x` as a `range` or as an array that keeps its values' types."""
    if isinstance(x, Real):
        return range(1, check_integer("x", x, 1, stream.MAX_SEED) + 1)
    if isinstance(x, range):
        return x
    x = x.to_pandas() if isinstance(x, PolarsData) else x
    is_vector = isinstance(x, Sequence | pd.Series | pd.Index | np.ndarray | pd.api.extensions.ExtensionArray)
    if not is_vector or isinstance(x, str) or getattr(x, "ndim", 1) != 1:
        raise make_argument_error("x", "a count or a vector; use slice_sample() for the rows of a frame", x)
    return x if isinstance(x, np.ndarray) else pd.Series(x).values


@accept_expressions
def sample(
    x: Count | Vector, size: Count | None = None, replace: bool = False, prob: Numbers | None = None
) -> ColumnResult:
    """Draw a random sample or a permutation of values.

    {simulation.stream}

    Parameters
    ----------
    x : sequence or int
        The values. An integer means the numbers from 1 to `x`, as in R, so pass `range(x)` to draw indices.
        A sequence of one number is only that number.
    size : int, optional
        The number of draws. The default is the number of values.
    replace : bool, default False
        Whether a value can be drawn again.
    prob : sequence of float, optional
        A weight for each value. The weights need not sum to 1.

    Returns
    -------
    array
        The drawn values, or an expression if an argument is one. A factor keeps its levels.

    See Also
    --------
    set_seed, slice_sample

    Examples
    --------
    >>> set_seed(123)
    >>> sample(10, 5)
    array([ 3, 10,  2,  8,  6])

    """
    values = _to_population(x)
    count = _check_count("size", len(values) if size is None else size)
    indices = stream.sample_int(len(values), count, check_bool("replace", replace), prob)
    return values.start + values.step * indices if isinstance(values, range) else values[indices]
