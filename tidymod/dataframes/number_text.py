"""Formats a column of numbers as base R's `format` does."""

import math
import re

import pandas as pd

from tidymod.core.validation import check_bool, check_integer, make_argument_error
from tidymod.data.number_formatting import format_numbers
from tidymod.dataframes.functions import column_function
from tidymod.dataframes.text_conversion import as_character
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.evaluation_operators import as_series

_MAX_DIGITS = 20
_THOUSANDS_BOUNDARY = re.compile(r"(?<=\d)(?=(?:\d{3})+\Z)")


def _insert_big_mark(text: str, big_mark: str) -> str:
    whole, point, fraction = text.partition(".")
    return big_mark.join(_THOUSANDS_BOUNDARY.split(whole)) + point + fraction


@column_function("batch", "takes_options")
def format_number(
    x: Expression,
    digits: int = 7,
    nsmall: int = 0,
    big_mark: str = "",
    scientific: bool | None = None,
    trim: bool = False,
) -> ColumnResult:
    """Format numbers as text with a common number of decimals, as R's `format` does.

    The decimals are the fewest that show every number to `digits` significant digits. A missing value
    becomes "NA". A column of another type is converted by `as_character`, and padded on the right.

    Parameters
    ----------
    {dataframes.column}
    digits : int, default 7
        The number of significant digits.
    nsmall : int, default 0
        The minimum number of decimals in fixed notation.
    big_mark : str, default ""
        The separator of thousands.
    scientific : bool, optional
        Whether to use scientific notation. By default it is used if it is shorter.
    trim : bool, default False
        Whether to omit the spaces that give the numbers a common width.

    Returns
    -------
    Series
        The text. An expression gives an expression.

    See Also
    --------
    as_character, round_decimal

    Examples
    --------
    >>> format_number([1234.5, 20], big_mark=",").tolist()
    ['1,234.5', '   20.0']
    """
    digits, nsmall = (
        check_integer("digits", digits, 1, _MAX_DIGITS),
        check_integer("nsmall", nsmall, 0, _MAX_DIGITS),
    )
    if not isinstance(big_mark, str):
        raise make_argument_error("big_mark", "a string", big_mark)
    column, is_trimmed = as_series(x), check_bool("trim", trim)
    if column.dtype.kind not in "iuf":
        labels = pd.Series(as_character(column, "NA"))
        return labels.str.ljust(max(map(len, labels), default=0))
    if scientific is not None:
        check_bool("scientific", scientific)
    numbers = column.to_numpy(float, na_value=math.nan)
    texts = [
        _insert_big_mark(text.strip(), big_mark).replace("NaN", "NA")
        for text in format_numbers(numbers, digits, nsmall, scientific)
    ]
    width = 0 if is_trimmed else max(map(len, texts), default=0)
    return pd.Series([text.rjust(width) for text in texts], dtype="str")
