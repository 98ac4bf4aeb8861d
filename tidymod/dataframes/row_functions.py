"""`by_row`, which computes a column one row at a time."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.data.pandas_interop import make_object_array
from tidymod.dsl.evaluation_operators import as_series, concatenate_series


def _apply_by_row(f: Callable[[pd.DataFrame], Any], as_list: bool, rows: pd.DataFrame) -> pd.Series:
    results = [f(rows.iloc[index : index + 1].reset_index(drop=True)) for index in range(len(rows))]
    if as_list:
        return pd.Series(make_object_array(results))
    values = list(map(as_series, results))
    for index, value in enumerate(values):
        if len(value) != 1:
            raise DataError(
                f"by_row(): expected one value, but the row at index {index} gave {len(value)}. To keep "
                "them in a list column, pass as_list=True."
            )
    return concatenate_series(values or [pd.Series(dtype=float)])


def by_row(f: Callable[[pd.DataFrame], Any], as_list: bool = False) -> Callable[[pd.DataFrame], pd.Series]:
    """Compute a column or a condition one row at a time, as R's verbs do after `rowwise`.

    It calls `f` once for each row, so prefer an expression on whole columns where one exists.

    Parameters
    ----------
    f : callable
        A function of a frame that has one row.
    as_list : bool, default False
        Whether to keep each result as an item of a list column. Otherwise each must be one value.

    Returns
    -------
    callable
        A function of a frame, for `mutate` or `filter`.

    See Also
    --------
    map_list

    Examples
    --------
    >>> tibble(a=[1, 5], b=[3, 2]) >> mutate(largest=by_row(lambda row: row.max(axis=1)))
       a  b  largest
    0  1  3        3
    1  5  2        5

    """
    if not callable(f):
        raise make_argument_error("f", "a function of a frame with one row", f)
    return partial(_apply_by_row, f, check_bool("as_list", as_list))
