"""Base R's `cut` for columns, with the bins that it has in a formula."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, make_argument_error
from tidymod.dataframes.functions import column_function
from tidymod.dsl.aliases import ColumnResult, Expression
from tidymod.dsl.evaluation_operators import as_series
from tidymod.formulas.functions import learn_bins


@column_function("batch", "takes_options", "takes_breaks")
def cut(
    x: Expression,
    /,
    breaks: Expression,
    labels: Sequence[str | float] | np.ndarray | pd.Series | Literal[False] | None = None,
    include_lowest: bool = False,
    right: bool = True,
    *,
    ordered_result: bool = False,
) -> ColumnResult:
    """Divide numbers into intervals, with R's boundaries and labels.

    Unlike `pd.cut`, it gives levels that are text, such as "(0,10]", and its `breaks` may be an expression.

    Parameters
    ----------
    {dataframes.column}
    breaks : int, sequence of float or expression
        The boundaries, or the number of intervals of equal width. Those span the range of `x`, widened at
        each end by a thousandth.
    labels : sequence of str or False, optional
        A label for each interval. False gives each interval's number, from 1, instead of a factor.
    include_lowest : bool, default False
        Whether the outermost open boundary belongs to its interval.
    right : bool, default True
        Whether an interval includes its upper boundary, and not its lower one.
    ordered_result : bool, default False
        Whether the factor is ordered.

    Returns
    -------
    Series or expression
        Each number's interval, which is missing for a number outside the boundaries.

    See Also
    --------
    ntile, step_cut, step_discretize

    Examples
    --------
    >>> cut([1, 5, 12], [0, 5, 20]).tolist()
    ['(0,5]', '(0,5]', '(5,20]']
    """
    column = as_series(x)
    if column.dtype.kind not in "iuf":
        raise DataError(f"cut() needs numbers, but `x` has the dtype {column.dtype}.")
    numbers, edges = column.to_numpy(float, na_value=np.nan), np.asarray(breaks, dtype=float).ravel()
    if np.isnan(edges).any() or not len(edges) or len(np.unique(edges)) < len(edges):
        raise make_argument_error("breaks", "distinct numbers", edges.tolist())
    if len(edges) == 1 and not 0 < pd.Series(numbers).max() - pd.Series(numbers).min() < np.inf:
        raise DataError("cut() with a number of `breaks` needs finite values of `x` that are not all equal.")
    flags = check_bool("include_lowest", include_lowest), check_bool("right", right)
    binner = learn_bins(numbers, edges if len(edges) > 1 else int(edges[0]), None, *flags)
    names = list(binner.levels if labels is None or labels is False else labels)
    if len(names) != len(binner.levels):
        raise make_argument_error("labels", f"{len(binner.levels)} labels, one for each interval", names)
    codes = binner(numbers).values
    if labels is False:
        return pd.Series(codes + 1).where(codes >= 0)
    label_codes, levels = pd.factorize(pd.Series(names))
    is_ordered = check_bool("ordered_result", ordered_result)
    return pd.Series(pd.Categorical.from_codes(np.append(label_codes, -1)[codes], levels, is_ordered))
