"""Functions that create and read a column of predicted quantiles."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_choice, check_number, make_argument_error
from tidymod.data.quantile_array import QUANTILE_COLUMN, QuantileArray
from tidymod.dsl.aliases import Vector
from tidymod.targets.quantiles import check_quantile_levels

_LEVEL_DIGITS = 12  # so that 0.1 * 3 matches the level 0.3


def _read_quantile_array(x: Any) -> QuantileArray:
    if not isinstance(x, pd.Series | QuantileArray):
        raise make_argument_error("x", "a column of predicted quantiles, such as `.pred_quantile`", x)
    return QuantileArray.from_cells(x.array if isinstance(x, pd.Series) else x)


def convert_levels(quantiles: QuantileArray, levels: Sequence[float], is_cubic: bool = True) -> np.ndarray:
    """Return the matrix of quantiles at `levels`, which are interpolated where they were not predicted."""
    known, targets = np.round(quantiles.levels, _LEVEL_DIGITS), np.round(levels, _LEVEL_DIGITS)
    if np.isin(targets, known).all():
        return quantiles.matrix[:, (targets[:, None] == known).argmax(axis=1)]
    if len(known) < 2 or (np.diff(known) <= 0).any():
        raise DataError(
            f"Other levels cannot be estimated from the levels {format_list(quantiles.levels)}. Predict two "
            "or more, in increasing order."
        )
    from tidymod.solvers.quantile_interpolation import interpolate_quantiles

    result = np.full((len(quantiles), len(targets)), np.nan)
    if (is_complete := np.isfinite(quantiles.matrix).all(axis=1)).any():
        result[is_complete] = interpolate_quantiles(known, quantiles.matrix[is_complete], targets, is_cubic)
    return result


def quantile_pred(
    values: np.ndarray | pd.DataFrame | Sequence[Sequence[float]], quantile_levels: float | Vector
) -> pd.Series:
    """Create a column of predicted quantiles from a matrix.

    It has the type of `.pred_quantile`, so the quantile metrics can score predictions from any source. Each
    cell is a frame of `.quantile_levels` and `.pred_quantile`. `x.to_numpy(float)` gives the matrix back,
    and `as_tibble(x)` or `unnest` gives one row for each level.

    Parameters
    ----------
    values : 2-D array, DataFrame or list of lists
        The quantiles, with a row for each observation and a column for each level.
    quantile_levels : float or sequence of float
        The probabilities of the columns, in increasing order.

    Returns
    -------
    Series
        The quantiles, with the index of `values` if that is a frame.

    See Also
    --------
    extract_quantile_levels, impute_quantiles, weighted_interval_score

    Examples
    --------
    >>> quantiles = quantile_pred([[1, 2, 4], [3, 5, 6]], [0.1, 0.5, 0.9])
    >>> quantiles
    0    [1, 2, 4]
    1    [3, 5, 6]
    Name: .pred_quantile, dtype: quantiles(3)
    >>> as_tibble(quantiles).head(4)
       .pred_quantile  .quantile_levels  .row
    0             1.0               0.1     0
    1             2.0               0.5     0
    2             4.0               0.9     0
    3             3.0               0.1     1

    """
    levels = check_quantile_levels("quantile_levels", quantile_levels)
    try:
        matrix = np.array(values, dtype=float)
    except TypeError, ValueError:
        raise make_argument_error("values", "a matrix of numbers", values) from None
    if matrix.shape[1:] != (len(levels),):
        raise ArgumentError(
            f"`values` must have a column for each of the {len(levels)} levels, but its shape is "
            f"{matrix.shape}."
        )
    index = values.index if isinstance(values, pd.DataFrame) else None
    return pd.Series(QuantileArray(matrix, levels), index, name=QUANTILE_COLUMN)


def extract_quantile_levels(x: pd.Series) -> np.ndarray:
    """Return the levels of a column of predicted quantiles.

    Parameters
    ----------
    x : Series
        The column `.pred_quantile` of a prediction, or the result of `quantile_pred`.

    Returns
    -------
    ndarray
        The probabilities, one for each column of `x.to_numpy(float)`.

    See Also
    --------
    quantile_pred

    Examples
    --------
    >>> extract_quantile_levels(quantile_pred([[1, 2, 4]], [0.1, 0.5, 0.9]))
    array([0.1, 0.5, 0.9])

    """
    return np.array(_read_quantile_array(x).levels)


def impute_quantiles(
    x: pd.Series,
    probs: float | Vector,
    lower: float = -math.inf,
    upper: float = math.inf,
    middle: str = "cubic",
) -> pd.Series:
    """Estimate predicted quantiles at other levels.

    Between the predicted levels, the quantiles are interpolated. Beyond them, the two nearest quantiles are
    extended linearly in the logit of the level. A row with a missing quantile stays missing.

    Parameters
    ----------
    x : Series
        The column `.pred_quantile` of a prediction, or the result of `quantile_pred`.
    probs : float or sequence of float
        The new levels, in increasing order.
    lower : float, default -inf
        The minimum to which the results are clipped.
    upper : float, default inf
        The maximum to which the results are clipped.
    middle : {"cubic", "linear"}, default "cubic"
        The interpolation. The cubic spline is monotone. A row whose quantiles cross is interpolated linearly.

    Returns
    -------
    Series
        The quantiles at `probs`, with the index of `x`.

    See Also
    --------
    quantile_pred

    Examples
    --------
    >>> impute_quantiles(quantile_pred([[1, 2, 4]], [0.1, 0.5, 0.9]), [0.05, 0.25, 0.5])
    0    [0.8247, 1.258, 2]
    Name: .pred_quantile, dtype: quantiles(3)

    """
    levels, lower = check_quantile_levels("probs", probs), check_number("lower", lower)
    is_cubic = check_choice("middle", middle, ("cubic", "linear")) == "cubic"
    matrix = convert_levels(_read_quantile_array(x), levels, is_cubic)
    clipped = QuantileArray(matrix.clip(lower, check_number("upper", upper, lower)), levels)
    return pd.Series(clipped, getattr(x, "index", None), name=QUANTILE_COLUMN)
