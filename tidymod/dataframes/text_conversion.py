"""Converts any column to text as R does."""

import datetime
from typing import Any

import pandas as pd

from tidymod.data.factor_levels import format_level
from tidymod.dataframes.functions import column_function
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.evaluation_operators import as_series


def _format_value(value: Any) -> str:
    if isinstance(value, datetime.datetime):
        return str(value.replace(tzinfo=None)).removesuffix(" 00:00:00")
    text = value if isinstance(value, str) else format_level(value)
    return text.replace("inf", "Inf") if isinstance(value, float) else text


@column_function("rowwise")
def as_character(x: Expression, missing: str | None = None) -> ColumnResult:
    """Convert a column or a single value to text.

    Unlike `astype(str)`, it writes 4.0 as "4" and True as "TRUE", as R does. Numbers keep 15 significant
    digits, a factor gives its labels, and a time at midnight gives its date.

    Parameters
    ----------
    {dataframes.column}
    missing : str, optional
        The text for a missing value. By default it stays missing.

    Returns
    -------
    Series or str
        The text. A single value gives a string, and an expression gives an expression.

    See Also
    --------
    factor, unite

    Examples
    --------
    >>> as_character([4.0, 0.25, None], missing="NA").tolist()
    ['4', '0.25', 'NA']
    """
    codes, values = pd.factorize(as_series(x))
    texts = pd.array([*map(_format_value, values), missing], dtype="str")[codes]
    return texts[0] if pd.api.types.is_scalar(x) else pd.Series(texts)
