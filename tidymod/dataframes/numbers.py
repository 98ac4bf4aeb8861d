"""Column functions that convert any column to numbers."""

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list, warn
from tidymod.dataframes.functions import column_function
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.evaluation_operators import as_series, standardize_dtype

_MAX_INTEGER = 2**31 - 1
_SECONDS_PER_DAY = 86_400


def _parse_numbers(texts: pd.Series, function_name: str) -> pd.Series:
    texts = texts.astype("str").str.strip()
    numbers = pd.to_numeric(texts, errors="coerce").astype(float)
    is_invalid = numbers.isna() & texts.notna() & ~texts.isin(["", "NA", "NaN"])
    if is_invalid.any():
        invalid_texts = format_list(texts[is_invalid].unique().tolist())
        warn(f"{function_name}() cannot read {invalid_texts} as numbers, so they become missing.")
    return numbers


def _convert_to_days(durations: pd.Series, function_name: str) -> pd.Series:
    """R's unit for other durations, and its zone for times, depend on the values and on the session."""
    days = durations.dt.total_seconds() / _SECONDS_PER_DAY
    if (days % 1 > 0).any():
        raise DataError(
            f"{function_name}() takes only dates, times with a zone, and durations of whole days. Set a "
            "time's zone with `.dt.tz_localize`, or divide a duration by its unit, such as "
            "`pd.Timedelta(hours=1)`."
        )
    return days


def _convert_to_floats(x: Expression, function_name: str) -> pd.Series:
    column = standardize_dtype(as_series(x))
    if isinstance(column.dtype, pd.CategoricalDtype):
        return (column.cat.codes.astype(float) + 1).where(column.notna())
    if column.dtype.kind == "M":
        durations = column - pd.Timestamp(0, tz=column.dt.tz)
        return durations.dt.total_seconds() if column.dt.tz else _convert_to_days(durations, function_name)
    if column.dtype.kind == "m":
        return _convert_to_days(column, function_name)
    if column.dtype.kind in "biuf":
        return pd.Series(column.to_numpy(dtype=float, na_value=np.nan))
    return _parse_numbers(column, function_name)


@column_function("rowwise")
def as_numeric(x: Expression) -> ColumnResult:
    """Convert a column of any type to floating-point numbers.

    Text is parsed, and text that is not a number becomes missing with a warning. A factor gives the positions
    of its levels, from 1; use `as_numeric(_.x.astype("str"))` to parse the labels instead. Logical values
    give 0 and 1. A date gives the days since 1970, a time with a zone gives the seconds since then, and a
    duration of whole days gives days. Other times and durations raise an error, since their unit is unclear.

    Parameters
    ----------
    {dataframes.column}

    Returns
    -------
    Series or expression
        The numbers, or an expression if `x` is one.

    See Also
    --------
    as_integer, factor

    Examples
    --------
    >>> tibble(text=["10", "2.5"]) >> mutate(number=as_numeric(_.text), code=as_numeric(factor(_.text)))
      text  number  code
    0   10    10.0   1.0
    1  2.5     2.5   2.0

    """
    return _convert_to_floats(x, "as_numeric")


@column_function("rowwise")
def as_integer(x: Expression) -> ColumnResult:
    """Convert a column of any type to whole numbers.

    The values are those of `as_numeric`, truncated towards zero. As in R, a value beyond the range of a
    32-bit integer becomes missing with a warning.

    Parameters
    ----------
    {dataframes.column}

    Returns
    -------
    Series or expression
        The numbers, which are int64, or float64 if any is missing. An expression if `x` is one.

    See Also
    --------
    as_numeric

    Examples
    --------
    >>> as_integer(["7", "-2.9"]).tolist()
    [7, -2]

    """
    numbers = _convert_to_floats(x, "as_integer").transform(np.trunc)
    if (is_too_large := numbers.abs() > _MAX_INTEGER).any():
        warn(f"as_integer(): values beyond {_MAX_INTEGER} in size become missing.")
        numbers = numbers.mask(is_too_large)
    return numbers if numbers.hasnans else numbers.astype(np.int64)
