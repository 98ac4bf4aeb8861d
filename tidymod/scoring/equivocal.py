"""Class predictions that may be too uncertain to report. They are categoricals with the category "[EQ]"."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, format_list
from tidymod.core.validation import check_bool, check_number, make_argument_error
from tidymod.dsl.aliases import Vector
from tidymod.dsl.siuba_adapter import accept_expressions
from tidymod.scoring.class_inputs import encode_classes
from tidymod.scoring.vectors import NamedVector, VectorInput, read_matrix, read_vector, to_float_array
from tidymod.targets.outcomes import EQUIVOCAL


def classify_by_threshold(probability: np.ndarray, threshold: float, event: int = 0) -> np.ndarray:
    """Return `event` where `probability` >= `threshold`, else the other level's code; -1 if missing."""
    return np.where(np.isnan(probability), -1, np.where(probability >= threshold, event, 1 - event))


def is_in_equivocal_zone(probability: np.ndarray, threshold: float, below: float, above: float) -> np.ndarray:
    return (probability >= threshold - below) & (probability <= threshold + above)


def find_most_probable_codes(probabilities: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(probabilities).any(axis=1), -1, probabilities.argmax(axis=1))


def make_equivocal_categorical(
    codes: np.ndarray, equivocal: Any, levels: Sequence[Any], ordered: bool
) -> pd.Categorical:
    """Return a categorical with "[EQ]" where `equivocal`. As in R, "[EQ]" is the first category."""
    shifted = np.where(equivocal, 0, np.where(codes < 0, -1, codes + 1))
    return pd.Categorical.from_codes(shifted, pd.Index([EQUIVOCAL, *levels]), check_bool("ordered", ordered))


def _to_series_like(template: Any, values: Any) -> pd.Series:
    return pd.Series(values, template.index if isinstance(template, pd.Series | pd.DataFrame) else None)


def _check_levels(levels: Any, expected_count: int) -> list[Any]:
    if isinstance(levels, str) or not np.iterable(levels):
        raise make_argument_error("levels", "a list of the classes", levels)
    level_list = list(levels)
    if not len(set(level_list)) == len(level_list) == expected_count or EQUIVOCAL in level_list:
        raise ArgumentError(
            f"`levels` must name {expected_count} different classes, not {format_list(level_list) or 'none'}."
        )
    return level_list


def read_probability_vector(column: NamedVector) -> np.ndarray:
    values = to_float_array(column, "Give probabilities, such as '.pred_yes', and not the predicted class.")
    if (outside := (values < -1e-9) | (values > 1 + 1e-9)).any():
        raise DataError(f"{column} must hold probabilities, from 0 to 1, but it has {values[outside][0]:g}.")
    return values


@accept_expressions
def make_two_class_pred(
    estimate: VectorInput,
    levels: Sequence[Any],
    threshold: float = 0.5,
    ordered: bool = False,
    buffer: float | Sequence[float] | None = None,
) -> pd.Series:
    """Convert the probabilities of the first of two classes to class predictions.

    A probability at or above `threshold` gives the first level, and one below it gives the second. A
    probability within `buffer` of the threshold gives the equivocal prediction "[EQ]", which metrics and
    `conf_mat` omit.

    Parameters
    ----------
    estimate : array-like of float or column expression
        The probabilities of the first level.
    levels : sequence
        The two classes.
    threshold : float, default 0.5
        The smallest probability that predicts the first level.
    {scoring.ordered}
    buffer : float or pair of float, optional
        The width of the equivocal zone on each side of `threshold`, or its widths below and above. By default
        no prediction is equivocal.

    Returns
    -------
    {scoring.class_pred}

    See Also
    --------
    make_class_pred, reportable_rate, adjust_equivocal_zone

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> predicted.tolist()
    ['yes', '[EQ]', 'no', 'no']
    """
    values = read_probability_vector(read_vector(estimate, "estimate"))
    cutoff = check_number("threshold", threshold, 0, 1)
    equivocal: Any = False
    if buffer is not None:
        widths = list(buffer) if isinstance(buffer, list | tuple | np.ndarray) else [buffer]
        if len(widths) not in (1, 2):
            raise ArgumentError(f"`buffer` takes one or two numbers, not {len(widths)}.")
        equivocal = is_in_equivocal_zone(
            values, cutoff, *(check_number("buffer", widths[index], 0, 1) for index in (0, -1))
        )
    codes = classify_by_threshold(values, cutoff)
    return _to_series_like(
        estimate, make_equivocal_categorical(codes, equivocal, _check_levels(levels, 2), ordered)
    )


@accept_expressions
def make_class_pred(
    *columns: VectorInput | pd.DataFrame,
    levels: Sequence[Any],
    ordered: bool = False,
    min_prob: float | None = None,
) -> pd.Series:
    """Convert the probabilities of several classes to class predictions.

    Each row gets its most probable class. If that class's probability is below `min_prob`, the row gets the
    equivocal prediction "[EQ]", which metrics and `conf_mat` omit.

    Parameters
    ----------
    *columns : array-like of float, DataFrame or column expression
        The probabilities, with one vector or column for each of `levels`, in that order.
    levels : sequence
        The classes.
    {scoring.ordered}
    min_prob : float, optional
        The smallest probability at which a class is reported. By default no prediction is equivocal.

    Returns
    -------
    {scoring.class_pred}

    See Also
    --------
    make_two_class_pred, reportable_rate

    Examples
    --------
    >>> make_class_pred([0.8, 0.4], [0.1, 0.3], [0.1, 0.3], levels=["a", "b", "c"], min_prob=0.5).tolist()
    ['a', '[EQ]']
    """
    arrays = [
        read_probability_vector(column) for argument in columns for column in read_matrix(argument, "columns")
    ]
    if len(arrays) < 2 or len({len(column) for column in arrays}) > 1:
        raise ArgumentError(
            "make_class_pred() takes a column of probabilities for each level, all of one length; "
            f"it was given {format_count(len(arrays), 'column')} ({format_list(map(len, arrays))} long)."
        )
    values = np.column_stack(arrays)
    equivocal = min_prob is not None and values.max(axis=1) < check_number("min_prob", min_prob, 0, 1)
    result = make_equivocal_categorical(
        find_most_probable_codes(values), equivocal, _check_levels(levels, len(arrays)), ordered
    )
    return _to_series_like(columns[0], result)


@accept_expressions
def class_pred(x: VectorInput, which: int | Vector = ()) -> pd.Series:
    """Mark some class predictions as equivocal.

    An equivocal prediction is too uncertain to report. It has the value "[EQ]", which metrics and `conf_mat`
    omit.

    Parameters
    ----------
    x : array-like or column expression
        The predicted classes. Those that are already equivocal stay so.
    which : sequence of int or of bool, default ()
        The 0-based indices of the equivocal predictions, or a boolean mask.

    Returns
    -------
    {scoring.class_pred}

    See Also
    --------
    make_two_class_pred, make_class_pred

    Examples
    --------
    >>> class_pred(["yes", "no", "yes"], which=[2]).tolist()
    ['yes', 'no', '[EQ]']
    """
    column = read_vector(x, "x")
    encoded = encode_classes(column)
    selection = np.atleast_1d(np.asarray(which))
    equivocal = _get_equivocal_mask(x).copy()
    row_count = len(equivocal)
    is_mask = selection.dtype.kind == "b" and selection.shape == (row_count,)
    if selection.size:
        if not (
            is_mask or (selection.dtype.kind in "iu" and selection.min() >= 0 and selection.max() < row_count)
        ):
            raise make_argument_error(
                "which", f"positions from 0 to {row_count - 1}, or True or False for each", which
            )
        equivocal[selection] = True
    return _to_series_like(
        x,
        make_equivocal_categorical(
            encoded.codes, equivocal, encoded.levels, getattr(column.values, "ordered", False)
        ),
    )


def is_class_pred(x: object) -> bool:
    """Return whether a vector holds class predictions that can be equivocal.

    That is a categorical with the category "[EQ]", whether or not any row has it.

    Parameters
    ----------
    x : object
        The value to test.

    Returns
    -------
    bool
        True for a result of `class_pred`, `make_class_pred` or `make_two_class_pred`.

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> is_class_pred(predicted), is_class_pred(factor(["yes", "no"]))
    (True, False)
    """
    dtype = getattr(x, "dtype", None)
    return isinstance(dtype, pd.CategoricalDtype) and EQUIVOCAL in dtype.categories


def _get_equivocal_mask(x: Any) -> np.ndarray:
    return pd.Series(read_vector(x, "x").values).isin([EQUIVOCAL]).to_numpy()


@accept_expressions
def is_equivocal(x: VectorInput) -> pd.Series:
    """Return whether each class prediction is equivocal.

    Use it inside `filter` to select or drop the rows that are too uncertain to report.

    Parameters
    ----------
    {scoring.class_predictions}

    Returns
    -------
    Series of bool
        True where the prediction is "[EQ]".

    See Also
    --------
    which_equivocal, any_equivocal

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> is_equivocal(predicted).tolist()
    [False, True, False, False]
    """
    return _to_series_like(x, _get_equivocal_mask(x))


def which_equivocal(x: Vector) -> np.ndarray:
    """Return the indices of the equivocal class predictions.

    They are positions that start at 0, whatever the index of `x`.

    Parameters
    ----------
    {scoring.class_predictions}

    Returns
    -------
    ndarray of int
        The indices of the predictions that are "[EQ]".

    See Also
    --------
    is_equivocal

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> which_equivocal(predicted)
    array([1])
    """
    return np.flatnonzero(_get_equivocal_mask(x))


@accept_expressions
def any_equivocal(x: VectorInput) -> bool:
    """Return whether any class prediction is equivocal.

    Inside `summarize`, it gives one value for each group.

    Parameters
    ----------
    {scoring.class_predictions}

    Returns
    -------
    bool
        True if any prediction is "[EQ]".

    See Also
    --------
    reportable_rate

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> any_equivocal(predicted)
    True
    """
    return bool(_get_equivocal_mask(x).any())


@accept_expressions
def reportable_rate(x: VectorInput) -> float:
    """Return the fraction of class predictions that are not equivocal.

    A wider equivocal zone usually improves the metrics and reduces this rate, so report both.

    Parameters
    ----------
    {scoring.class_predictions}

    Returns
    -------
    float
        The fraction, which is NaN if `x` is empty.

    See Also
    --------
    make_two_class_pred

    Examples
    --------
    >>> predicted = make_two_class_pred([0.9, 0.55, 0.2, 0.1], ["yes", "no"], buffer=0.1)
    >>> reportable_rate(predicted)
    0.75
    """
    equivocal = _get_equivocal_mask(x)
    return float(1 - equivocal.mean()) if len(equivocal) else np.nan
