"""`Surv`, and the functions that read its times and statuses."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_choice, make_argument_error
from tidymod.data.column import Column
from tidymod.data.polars_interop import from_polars
from tidymod.data.surv_array import (
    SURV_FORMS,
    SURV_VECTOR_COUNTS,
    SurvArray,
    SurvDtype,
    detect_status_offset,
    encode_surv_bounds,
    read_surv_vectors,
)
from tidymod.dsl.aliases import ColumnResult, Vector
from tidymod.dsl.siuba_adapter import Symbolic, accept_expressions


def _restore_index(values: Any, source: Any) -> Any:
    return pd.Series(values, source.index) if isinstance(source, pd.Series) else values


@accept_expressions
def Surv(
    time: Symbolic | Vector,
    time2: Symbolic | Vector | None = None,
    event: Symbolic | Vector | None = None,
    type: str = "right",
) -> ColumnResult:
    """Combine times and event statuses into one column, the outcome of censored regression.

    A time is censored if the event is only known to be after it, before it or within an interval. The
    column is a recipe's or a formula's outcome, and the `truth` of the survival metrics. A model's formula
    can also call `Surv()` on its left. The vectors are matched by position.

    Parameters
    ----------
    time : array-like or column expression
        The times, or the starts of the intervals. Timedeltas count as days.
    time2 : array-like or column expression, optional
        The ends of the intervals. If there are only two vectors and `type` is not "interval2", it is `event`.
    event : array-like or column expression, optional
        The status. An event is 1 or True, and a censored time is 0 or False. If any value is 2, then 2 is an
        event and 1 is censored. With "interval", 0 is right-censored, 1 an event, 2 left-censored and 3
        an interval. By default every time is an event.
    type : {"right", "left", "interval", "interval2"}, default {default}
        The kind of censoring. "interval2" has no status, and a missing value is an open bound.

    Returns
    -------
    Series or array
        The column, or an expression if an argument is one. A right-censored time prints with "+".

    See Also
    --------
    extract_surv_time, extract_surv_status, proportional_hazards, survfit

    Examples
    --------
    >>> tibble(days=[5, 8], died=[True, False]) >> mutate(outcome=Surv(_.days, _.died))
       days   died outcome
    0     5   True       5
    1     8  False      8+

    """
    censoring = check_choice("type", type, SURV_VECTOR_COUNTS)
    arguments = {"time": time, "time2": time2, "event": event}
    if event is None and censoring != "interval2":
        arguments = {"time": time, "event": time2}
    columns = {
        name: Column.from_array(pd.Series(from_polars(vector)))
        for name, vector in arguments.items()
        if vector is not None
    }
    if len(columns) not in SURV_VECTOR_COUNTS[censoring]:
        raise ArgumentError(f"Surv() does not take these arguments. Write {SURV_FORMS}.")
    names = list(columns)
    vectors = read_surv_vectors(columns, names)
    if len(lengths := set(map(len, vectors))) > 1:
        raise DataError(f"The vectors in Surv() must have the same length, not {sorted(lengths)}.")
    bounds = encode_surv_bounds(vectors, names, censoring, detect_status_offset(vectors, censoring))
    if censoring != "interval2" and np.isinf(vectors[0]).any():
        raise DataError(
            "The times in Surv() must be finite. Give the last observed time, with a status of 0."
        )
    return _restore_index(SurvArray(bounds, SurvDtype(censoring)), time)


def _read_surv_array(surv: Any) -> SurvArray:
    array = surv.array if isinstance(surv, pd.Series) else surv
    if not isinstance(array, SurvArray):
        raise make_argument_error("surv", "a column from Surv()", surv)
    return array


@accept_expressions
def extract_surv_time(surv: Symbolic | Vector) -> ColumnResult:
    """Return the times of a `Surv` column.

    Parameters
    ----------
    surv : array-like or column expression
        A column from `Surv`.

    Returns
    -------
    Series, array or DataFrame
        The times as floats. Interval censoring gives a frame with `time1` and `time2`, the second of which
        is NaN unless the row is an interval.

    See Also
    --------
    Surv, extract_surv_status

    Examples
    --------
    >>> extract_surv_time(Surv([5, 8], [1, 0]))
    array([5., 8.])

    """
    array = _read_surv_array(surv)
    lower, upper = array.rows.T
    time = np.where(np.isinf(lower), upper, lower)
    if array.dtype.censoring != "interval":
        return _restore_index(time, surv)
    time2 = np.where(np.isfinite(upper) & (upper > time), upper, np.nan)
    return pd.DataFrame({"time1": time, "time2": time2}, getattr(surv, "index", None))


@accept_expressions
def extract_surv_status(surv: Symbolic | Vector) -> ColumnResult:
    """Return the statuses of a `Surv` column.

    Parameters
    ----------
    surv : array-like or column expression
        A column from `Surv`.

    Returns
    -------
    Series or array
        Floats, with 1 for an event and 0 for a censored time. Interval censoring has 0 for a right-censored
        time, 2 for a left-censored time and 3 for an interval.

    See Also
    --------
    Surv, extract_surv_time

    Examples
    --------
    >>> extract_surv_status(Surv([5, 8], [True, False]))
    array([1., 0.])

    """
    array = _read_surv_array(surv)
    lower, upper = array.rows.T
    left_code = 2 if array.dtype.censoring == "interval" else 0
    cases = [np.isnan(lower), lower == upper, np.isinf(upper), np.isinf(lower)]
    return _restore_index(np.select(cases, [np.nan, 1, 0, left_code], 3), surv)
