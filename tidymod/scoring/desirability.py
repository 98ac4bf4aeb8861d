"""Derringer and Suich's desirability functions, which map quantities to a common scale from 0 to 1."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_number, make_argument_error
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.siuba_adapter import accept_expressions

_ESTIMATORS: dict[str, Any] = {"low": np.min, "target": np.median, "high": np.max}


def _read_numbers(x: Any) -> np.ndarray:
    values = pd.Series(x if pd.api.types.is_list_like(x) else [x]).infer_objects()
    if not (pd.api.types.is_numeric_dtype(values) or values.isna().all()):
        raise make_argument_error("x", "numbers", x)
    return values.to_numpy(dtype=np.float64, na_value=np.nan)


def _check_limits(limits: dict[str, Any]) -> None:
    """Raise unless the values of `limits` that are not None are finite and increase."""
    given = {name: check_number(name, value) for name, value in limits.items() if value is not None}
    if not np.isfinite(list(given.values())).all() or (np.diff(list(given.values())) <= 0).any():
        raise ArgumentError(f"The limits must be finite and increasing, not {given}.")


def _check_scale(name: str, value: Any) -> float:
    return check_number(name, value, 0, inclusive=False)


def _resolve_limits(values: np.ndarray, use_data: bool, **limits: float | None) -> list[float]:
    _check_limits(limits)
    finite = values[np.isfinite(values)]
    resolved = []
    for name, limit in limits.items():
        if limit is None and not check_bool("use_data", use_data):
            raise ArgumentError(f"`{name}` is required, unless use_data=True takes it from the values.")
        resolved.append(float(_ESTIMATORS[name](finite if len(finite) else 0) if limit is None else limit))
    return resolved


def _compute_ramp(values: np.ndarray, start: float, end: float, scale: float) -> np.ndarray:
    """Return 0 up to `start`, rising to 1 at `end`. If there is no interval, `end` itself gets one half."""
    if start >= end:
        return np.select([values < end, values > start], [0, 1], 0.5)
    return np.clip((values - start) / (end - start), 0, 1) ** scale


def _build_result(x: Any, values: np.ndarray, desirabilities: np.ndarray, missing: float | None) -> pd.Series:
    fill_value = np.nan if pd.isna(missing) else check_number("missing", missing, 0, 1)
    index = x.index if isinstance(x, pd.Series) else None
    return pd.Series(np.where(np.isnan(values), fill_value, desirabilities), index=index, dtype=np.float64)


@accept_expressions
def d_max(
    x: Expression,
    low: float | None = None,
    high: float | None = None,
    scale: float = 1,
    missing: float | None = None,
    use_data: bool = False,
) -> ColumnResult:
    """Return desirabilities that rise with the values.

    Between the limits, the result is `((x - low) / (high - low)) ** scale`.

    Parameters
    ----------
    {extensions.desirability_x}
    {extensions.rising}
    {extensions.desirability_result}

    Examples
    --------
    >>> d_max([0.4, 0.75, 1.0], low=0.5, high=1).tolist()
    [0.0, 0.5, 1.0]

    """
    values = _read_numbers(x)
    low, high = _resolve_limits(values, use_data, low=low, high=high)
    return _build_result(x, values, _compute_ramp(values, low, high, _check_scale("scale", scale)), missing)


@accept_expressions
def d_min(
    x: Expression,
    low: float | None = None,
    high: float | None = None,
    scale: float = 1,
    missing: float | None = None,
    use_data: bool = False,
) -> ColumnResult:
    """Return desirabilities that fall as the values rise.

    Between the limits, the result is `((high - x) / (high - low)) ** scale`.

    Parameters
    ----------
    {extensions.desirability_x}
    {extensions.falling}
    {extensions.desirability_result}

    Examples
    --------
    >>> d_min([1, 2, 5], use_data=True).tolist()
    [1.0, 0.75, 0.0]

    """
    values = _read_numbers(x)
    low, high = _resolve_limits(values, use_data, low=low, high=high)
    return _build_result(
        x, values, _compute_ramp(-values, -high, -low, _check_scale("scale", scale)), missing
    )


@accept_expressions
def d_target(
    x: Expression,
    low: float | None = None,
    target: float | None = None,
    high: float | None = None,
    scale_low: float = 1,
    scale_high: float = 1,
    missing: float | None = None,
    use_data: bool = False,
) -> ColumnResult:
    """Return desirabilities that peak at a target value.

    The result rises as `d_max` does from `low` to `target`, and falls as `d_min` does from there to `high`.

    Parameters
    ----------
    {extensions.desirability_x}
    {extensions.peaked}
    {extensions.desirability_result}

    Examples
    --------
    >>> d_target([1, 2, 5, 7], low=0, target=2, high=6).tolist()
    [0.5, 1.0, 0.25, 0.0]

    """
    values = _read_numbers(x)
    low, target, high = _resolve_limits(values, use_data, low=low, target=target, high=high)
    rising = _compute_ramp(values, low, target, _check_scale("scale_low", scale_low))
    falling = _compute_ramp(-values, -high, -target, _check_scale("scale_high", scale_high))
    return _build_result(
        x, values, np.select([values < target, values > target], [rising, falling], 1), missing
    )


@accept_expressions
def d_box(
    x: Expression,
    low: float | None = None,
    high: float | None = None,
    missing: float | None = None,
    use_data: bool = False,
) -> ColumnResult:
    """Return a desirability of 1 inside an interval, and 0 outside it.

    It expresses a constraint, because one desirability of 0 makes the overall desirability 0.

    Parameters
    ----------
    {extensions.desirability_x}
    {extensions.box}
    {extensions.desirability_result}

    Examples
    --------
    >>> d_box([1, 2, 5], low=2, high=4).tolist()
    [0.0, 1.0, 0.0]

    """
    values = _read_numbers(x)
    low, high = _resolve_limits(values, use_data, low=low, high=high)
    return _build_result(x, values, (low <= values) & (values <= high), missing)


@accept_expressions
def d_overall(
    *values: Expression | pd.DataFrame, geometric: bool = True, tolerance: float = 0
) -> ColumnResult:
    """Combine several desirabilities into one for each row.

    The geometric mean is 0 if any desirability is, so that no goal can be given up for the others. Missing
    values are left out of the mean.

    Parameters
    ----------
    *values : array-like, DataFrame or expression
        Desirabilities from 0 to 1, of equal length. A frame supplies each of its columns.
    geometric : bool, default True
        Whether to use the geometric mean instead of the arithmetic mean.
    tolerance : float, default 0
        The value to which smaller desirabilities are raised.

    Returns
    -------
    Series
        The overall desirabilities, or an expression if an argument is one.

    See Also
    --------
    d_max, d_min, d_target, d_box

    Examples
    --------
    >>> cars = load_data("mtcars").head(3)
    >>> cars = cars >> mutate(economy=d_max(_.mpg, 10, 30), weight=d_min(_.wt, 2, 4))
    >>> cars >> mutate(overall=d_overall(_.economy, _.weight)) >> select(_.economy, _.weight, _.overall)
       economy  weight   overall
    0     0.55  0.6900  0.616036
    1     0.55  0.5625  0.556215
    2     0.64  0.8400  0.733212

    """
    columns: list[Any] = []
    for value in values:
        columns += [column for _, column in value.items()] if isinstance(value, pd.DataFrame) else [value]
    arrays = list(map(_read_numbers, columns))
    if len(set(map(len, arrays))) != 1:
        raise ArgumentError(f"`values` must have one common length, not {list(map(len, arrays))}.")
    matrix = np.column_stack(arrays)
    if ((matrix < 0) | (matrix > 1)).any():
        raise ArgumentError("`values` must be desirabilities from 0 to 1, as d_max() returns.")
    matrix = np.maximum(matrix, check_number("tolerance", tolerance, 0, 1))
    counts = np.count_nonzero(~np.isnan(matrix), axis=1)
    counts = np.where(counts == 0, np.nan, counts)
    if check_bool("geometric", geometric):
        return _build_result(columns[0], counts, np.nanprod(matrix, axis=1) ** (1 / counts), None)
    return _build_result(columns[0], counts, np.nansum(matrix, axis=1) / counts, None)
