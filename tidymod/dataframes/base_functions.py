"""Column functions of base R whose results differ from those of the nearest pandas function."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.validation import check_bool, check_integer
from tidymod.dataframes.factors import factor
from tidymod.dataframes.functions import column_function
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.grouped_evaluation import active_groups
from tidymod.dataframes.numbers import as_integer, as_numeric
from tidymod.dataframes.text_conversion import as_character
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.evaluation_operators import (
    as_series,
    choose_by_condition,
    get_condition_masks,
    standardize_dtype,
)
from tidymod.dsl.matching import is_factor

_MAX_SIGNIFICANT_DIGITS = 15
_MAX_EXPONENT = 308


def _is_text(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.StringDtype)


def _prepare_branch(value: Expression, row_count: int) -> pd.Series:
    """Return `value` as `row_count` plain values, or as one. R drops the class of a factor or a date."""
    column = standardize_dtype(as_series(value))
    if is_factor(column):
        column = as_integer(column)
    elif column.dtype.kind in "mM":
        column = as_numeric(column)
    return column if len(column) in (1, row_count) else column.take(np.arange(row_count) % len(column))


@column_function("rowwise")
def ifelse(test: Expression, yes: Expression, no: Expression) -> ColumnResult:
    """Choose between two values for each row, with the conversions of base R.

    Translated scripts use it. Prefer `if_else` in new code, because `ifelse` turns a factor into the
    positions of its levels and a date into a number, and turns numbers into text if the other value is text.

    Parameters
    ----------
    test : expression or array-like
        True, False or missing for each row. A number is true unless it is zero.
    yes, no : expression, array-like or scalar
        The values where `test` is true and where it is false. They are recycled to the length of `test`.

    Returns
    -------
    {dataframes.returns_column}

    See Also
    --------
    if_else, case_when

    Examples
    --------
    >>> ifelse([True, False], "many", 1).tolist()
    ['many', '1']
    """
    condition = standardize_dtype(as_series(test))
    if condition.dtype.kind in "iuf":
        condition = condition.ne(0).astype("boolean").mask(condition.isna())
    is_true, is_missing = get_condition_masks(condition, len(condition))
    if not len(condition):
        return condition.astype(bool)
    # A value that no row selects does not affect the type.
    branches = [
        _prepare_branch(value if is_selected.any() else None, len(condition))
        for value, is_selected in ((yes, is_true), (no, ~is_true & ~is_missing))
    ]
    if any(map(_is_text, branches)):
        branches = [branch if _is_text(branch) else as_character(branch) for branch in branches]
    return choose_by_condition(condition, *branches)


def _round_array(numbers: np.ndarray, digits: int) -> np.ndarray:
    """Choose the nearer of the two candidates, or the even one if they are equally near as floats."""
    sizes, scale = np.abs(numbers), 10.0**digits
    with np.errstate(all="ignore"):
        steps = np.floor(sizes * scale)
        lower, upper = steps / scale, np.ceil(sizes * scale) / scale
        is_lower = np.where(steps % 2 == 0, sizes - lower <= upper - sizes, sizes - lower < upper - sizes)
        is_exact = digits + np.log10(sizes) > _MAX_SIGNIFICANT_DIGITS
    return np.where(is_exact, numbers, np.copysign(np.where(is_lower, lower, upper), numbers))


@column_function("rowwise")
def round_decimal(x: Expression | pd.DataFrame, digits: int = 0) -> Any:
    """Round numbers to decimal places as R's `round` does.

    A float such as 0.15 is slightly below or above the decimal number. R rounds it to the nearer candidate,
    0.1, while NumPy first multiplies by 10 and so gives 0.2.

    Parameters
    ----------
    x : expression, array-like, DataFrame or number
        The numbers.
    digits : int, default 0
        The number of decimal places. A negative value rounds to a power of ten.

    Returns
    -------
    Series, ndarray, DataFrame, number or expression
        The rounded numbers, in the form of `x`. A list gives an array.

    Examples
    --------
    >>> round_decimal([0.15, 0.25, 0.45], 1).tolist()
    [0.1, 0.2, 0.4]
    """
    digits = check_integer("digits", digits, -_MAX_EXPONENT, _MAX_EXPONENT)
    if isinstance(x, pd.DataFrame):
        return x.apply(round_decimal, digits=digits)
    numbers = x if isinstance(x, pd.Series) else np.asarray(x)
    if numbers.dtype.kind in "iu" and digits >= 0:
        return x if isinstance(x, pd.Series) else numbers[()]
    if isinstance(x, pd.Series):
        return pd.Series(_round_array(x.to_numpy(dtype=float, na_value=np.nan), digits))
    return _round_array(np.where(pd.isna(numbers), np.nan, numbers).astype(float), digits)[()]


def _find_extreme(x: Expression, method: str, na_rm: bool) -> pd.Series:
    column = standardize_dtype(as_series(x))
    groups = active_groups.get() or GroupIndex.from_columns([], len(column))
    values = factor(column, ordered=True) if _is_text(column) else column
    result = values.groupby(groups.codes).agg(method).reindex(range(groups.count))
    if _is_text(column):
        result = result.astype("str")
    elif column.dtype.kind in "biuf" and result.hasnans:
        result = result.astype(float).fillna(np.inf if method == "min" else -np.inf)
    if not check_bool("na_rm", na_rm) and column.hasnans:
        result = result.mask(np.bincount(groups.codes[column.isna()], minlength=groups.count) > 0)
    return result


@column_function("summary", "knows_groups", "takes_options")
def min_value(x: Expression, na_rm: bool = False) -> ColumnResult:
    """Find the smallest value as R's `min` does.

    Unlike pandas' `min`, it keeps missing values by default, orders text as `factor` does, and gives
    infinity if there are no numbers.

    Parameters
    ----------
    {dataframes.named_column}
    na_rm : bool, default False
        Whether to skip missing values.

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    max_value

    Examples
    --------
    >>> min_value(["b", "C", None], na_rm=True)
    'b'
    """
    return _find_extreme(x, "min", na_rm)


@column_function("summary", "knows_groups", "takes_options")
def max_value(x: Expression, na_rm: bool = False) -> ColumnResult:
    """Find the largest value as R's `max` does.

    Unlike pandas' `max`, it keeps missing values by default, orders text as `factor` does, and gives
    negative infinity if there are no numbers.

    Parameters
    ----------
    {dataframes.named_column}
    na_rm : bool, default False
        Whether to skip missing values.

    Returns
    -------
    {dataframes.returns_summary}

    See Also
    --------
    min_value

    Examples
    --------
    >>> max_value(["b", "C", None], na_rm=True)
    'C'
    """
    return _find_extreme(x, "max", na_rm)
