"""Resampling schemes for ordered rows: fit on a window and evaluate on the rows that follow it."""

import datetime
import math
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count
from tidymod.core.validation import check_bool, check_integer, check_number, make_argument_error
from tidymod.data.factor_levels import make_numbered_labels
from tidymod.data.pandas_interop import infer_column_type, snapshot_frame
from tidymod.dsl.aliases import ColumnName
from tidymod.dsl.selector_nodes import pull_column
from tidymod.resampling.local_times import add_calendar_offset
from tidymod.resampling.periods import compute_period_numbers
from tidymod.resampling.resample_set import (
    ResampleSet,
    ResamplingScheme,
    build_resample_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.split import Split

type Distance = float | datetime.timedelta | np.timedelta64 | pd.offsets.BaseOffset  # along an index


def _build_slice_set(data: pd.DataFrame, bounds: list[np.ndarray], scheme: ResamplingScheme) -> ResampleSet:
    """Build a resample set from `bounds`: the analysis starts and stops, then the assessment starts and
    stops.
    """
    check_resample_count(len(bounds[0]))
    splits = [Split(data, range(*row[:2]), range(*row[2:])) for row in np.column_stack(bounds).tolist()]
    return build_resample_set(splits, scheme, make_numbered_labels("Slice", len(splits)))


@scheme_verb
def rolling_origin(
    data: pd.DataFrame,
    initial: int = 5,
    assess: int = 1,
    cumulative: bool = True,
    skip: int = 0,
    lag: int = 0,
) -> ResampleSet:
    """Create forecasting resamples from ordered rows.

    The first resample fits on the first `initial` rows and assesses the next `assess`. Each later one
    advances by `skip` + 1 rows.

    Parameters
    ----------
    {resampling.data}
    initial : int, default 5
        The number of analysis rows in the first resample.
    assess : int, default 1
        The number of assessment rows.
    cumulative : bool, default True
        Whether the analysis set grows. Otherwise it slides, and keeps `initial` rows.
    skip : int, default 0
        The number of origins omitted between two resamples.
    {resampling.lag}

    {resampling.returns_set}

    See Also
    --------
    sliding_window, sliding_index, sliding_period

    Examples
    --------
    >>> rolling_origin(tibble(day=range(10)), initial=6, assess=2)
    # Rolling origin forecast resampling
              splits      id
    0  <split [6/2]>  Slice1
    1  <split [7/2]>  Slice2
    2  <split [8/2]>  Slice3
    """
    data = snapshot_frame(data)
    initial, assess = check_integer("initial", initial, 1), check_integer("assess", assess, 1)
    skip, lag = check_integer("skip", skip, 0), check_integer("lag", lag, 0, initial)
    if initial + assess > len(data):
        raise ArgumentError(
            f"`initial` and `assess` need {initial + assess:,} rows, but the data have {len(data):,}."
        )
    stops = np.arange(initial, len(data) - assess + 1, skip + 1)
    starts = np.zeros_like(stops) if check_bool("cumulative", cumulative) else stops - initial
    scheme = ResamplingScheme("rolling_origin", "Rolling origin forecast resampling")
    return _build_slice_set(data, [starts, stops, stops - lag, stops + assess], scheme)


def _build_sliding_set(
    data: pd.DataFrame,
    scheme_type: str,
    keys: Any,
    anchors: Any,
    distances: list[Any],
    complete: bool,
    step: int,
    skip: int,
) -> ResampleSet:
    """Build one resample for each of `anchors` whose windows lie within the ascending `keys`.

    `distances` is `[lookback, assess_start, assess_stop]`, in the units of `keys`.
    """
    complete, step = check_bool("complete", complete), check_integer("step", step, 1)
    lookback, assess_start, assess_stop = distances
    analysis_starts = _shift_anchors(anchors, lookback, -1, keys)
    assessment_starts = _shift_anchors(anchors, assess_start, 1, keys)
    assessment_ends = _shift_anchors(anchors, assess_stop, 1, keys)
    if (assessment_starts <= anchors).any():
        raise ArgumentError("`assess_start` must be above zero, so that assessment follows analysis.")
    if not _is_infinite(assess_stop) and (assessment_starts > assessment_ends).any():
        raise ArgumentError("`assess_start` must not be greater than `assess_stop`.")
    if (analysis_starts > anchors).any():
        raise ArgumentError("`lookback` must not be negative.")
    bounds = [
        keys.searchsorted(analysis_starts),
        keys.searchsorted(anchors, "right"),
        keys.searchsorted(assessment_starts),
        keys.searchsorted(assessment_ends, "right"),
    ]
    is_usable = (assessment_ends <= keys[-1]) & ((analysis_starts >= keys[0]) | (not complete))
    selected = np.flatnonzero(is_usable)[check_integer("skip", skip, 0) :: step]
    if not (len(selected) and len(data)):
        raise ArgumentError(
            f"No window fits in {format_count(len(data), 'row')}. Lower `lookback`, `assess_stop` or `skip`."
        )
    scheme = ResamplingScheme(f"sliding_{scheme_type}", f"Sliding {scheme_type} resampling")
    return _build_slice_set(data, [bound[selected] for bound in bounds], scheme)


def _is_infinite(distance: Any) -> bool:
    return isinstance(distance, float) and distance == math.inf


def _shift_anchors(anchors: Any, distance: Any, sign: int, keys: Any) -> Any:
    if _is_infinite(distance):
        return keys[np.full(len(anchors), -1 if sign > 0 else 0)]
    is_calendar = isinstance(distance, pd.offsets.BaseOffset) and not isinstance(distance, pd.offsets.Tick)
    if is_calendar and anchors.tz is not None:
        return add_calendar_offset(anchors, distance if sign > 0 else -distance)
    return anchors + distance if sign > 0 else anchors - distance


def _check_integer_distances(lookback: Any, assess_start: Any, assess_stop: Any) -> list[Any]:
    return [
        lookback if _is_infinite(lookback) else check_integer("lookback", lookback, 0),
        check_integer("assess_start", assess_start, 1),
        assess_stop if _is_infinite(assess_stop) else check_integer("assess_stop", assess_stop, 1),
    ]


def _read_sorted_index(
    data: pd.DataFrame, index: Any, allowed_types: tuple[str, ...], expected: str
) -> tuple[Any, str]:
    column = pull_column(data, index, "index")
    index_type, name = infer_column_type(column), column.name
    if index_type not in allowed_types:
        raise DataError(
            f"`index` must hold {expected}, but {name!r} is {column.dtype}. See pd.to_datetime()."
        )
    if column.isna().any() or not len(column):
        raise DataError(f"`index` must have a value in every row, but {name!r} does not. Drop those rows.")
    if index_type in ("date", "datetime"):
        keys = pd.DatetimeIndex(column)
    else:
        keys = pd.Index(column.to_numpy(dtype=np.int64 if index_type == "integer" else float))
    if not keys.is_monotonic_increasing:
        raise DataError(f"`index` must be in ascending order. Sort the rows first: arrange({name!r}).")
    return keys, index_type


def _check_distance(name: str, value: Any, index_type: str) -> Any:
    """Validate a distance along an index: a number, or for dates and times also a duration or calendar
    offset.
    """
    if index_type in ("double", "integer"):
        number = check_number(name, value, 0)
        return int(number) if number.is_integer() else number
    if isinstance(value, datetime.timedelta | np.timedelta64 | pd.offsets.BaseOffset) or _is_infinite(value):
        return value
    if isinstance(value, Real):
        return pd.Timedelta(check_number(name, value, 0), unit="D" if index_type == "date" else "s")
    raise make_argument_error(name, "a number, a pd.Timedelta or a pd.DateOffset", value)


@scheme_verb
def sliding_window(
    data: pd.DataFrame,
    *,
    lookback: float = 0,
    assess_start: int = 1,
    assess_stop: float = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
) -> ResampleSet:
    """Create resamples from a window that slides over ordered rows.

    Each row in turn is the current row. A model is fitted on it and the rows before it, and evaluated on
    later rows. Use it for regular series; `sliding_index` and `sliding_period` handle gaps.

    Parameters
    ----------
    {resampling.data}
    lookback : int or float, default 0
        The number of earlier rows in the analysis set. `math.inf` makes the window grow.
    assess_start : int, default 1
        How many rows after the current row the assessment set starts.
    assess_stop : int or float, default 1
        How many rows after the current row it ends, inclusive. `math.inf` means the last row.
    {resampling.window_options}

    {resampling.returns_set}

    Examples
    --------
    >>> sliding_window(tibble(day=range(10)), lookback=3, assess_stop=2, step=2)
    # Sliding window resampling
              splits      id
    0  <split [4/2]>  Slice1
    1  <split [4/2]>  Slice2
    2  <split [4/2]>  Slice3
    """
    data, distances = snapshot_frame(data), _check_integer_distances(lookback, assess_start, assess_stop)
    rows = np.arange(max(len(data), 1))
    return _build_sliding_set(data, "window", rows, rows, distances, complete, step, skip)


@scheme_verb
def sliding_index(
    data: pd.DataFrame,
    index: ColumnName,
    *,
    lookback: Distance = 0,
    assess_start: Distance = 1,
    assess_stop: Distance = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
) -> ResampleSet:
    """Create resamples from a window that slides along an index column.

    It is `sliding_window` with distances measured on `index`, so a window covers a fixed span even where the
    series has gaps. A number counts days on dates and seconds on times. A `pd.Timedelta` is elapsed time,
    and a `pd.DateOffset` follows the local clock across changes of daylight saving time.

    Parameters
    ----------
    {resampling.data}
    index : column
        An ascending column of numbers, dates or times, without missing values.
    lookback : float, Timedelta or DateOffset, default 0
        How far before the current value the analysis set starts. `math.inf` makes the window grow.
    assess_start : float, Timedelta or DateOffset, default 1
        How far after the current value the assessment set starts. It must be above zero.
    assess_stop : float, Timedelta or DateOffset, default 1
        How far after the current value it ends, inclusive. `math.inf` means the last row.
    {resampling.window_options}

    {resampling.returns_set}

    Examples
    --------
    >>> sliding_index(tibble(day=[1, 2, 3, 5, 6, 7]), _.day, lookback=2, assess_stop=2)
    # Sliding index resampling
              splits      id
    0  <split [3/1]>  Slice1
    1  <split [2/2]>  Slice2
    """
    data = snapshot_frame(data)
    keys, index_type = _read_sorted_index(
        data, index, ("double", "integer", "date", "datetime"), "numbers or dates"
    )
    raw_distances = {"lookback": lookback, "assess_start": assess_start, "assess_stop": assess_stop}
    distances = [_check_distance(name, value, index_type) for name, value in raw_distances.items()]
    if _is_infinite(distances[1]):
        raise make_argument_error("assess_start", "finite", assess_start)
    return _build_sliding_set(data, "index", keys, keys, distances, complete, step, skip)


@scheme_verb
def sliding_period(
    data: pd.DataFrame,
    index: ColumnName,
    period: str,
    *,
    lookback: float = 0,
    assess_start: int = 1,
    assess_stop: float = 1,
    complete: bool = True,
    step: int = 1,
    skip: int = 0,
    every: int = 1,
    origin: str | datetime.date | np.datetime64 | None = None,
) -> ResampleSet:
    """Create resamples from a window that slides over calendar periods.

    It is `sliding_window` with distances counted in periods, as in fitting on twelve months and assessing
    the next.

    Parameters
    ----------
    {resampling.data}
    index : column
        An ascending column of dates or times, without missing values.
    period : str
        "year", "quarter", "month", "week", "day", "hour", "minute", "second" or "millisecond". The weeks and
        days of "yweek" and "yday" restart each year, and those of "mweek" and "mday" each month.
    lookback : int or float, default 0
        The number of earlier periods in the analysis set. `math.inf` makes the window grow.
    assess_start : int, default 1
        How many periods after the current one the assessment set starts.
    assess_stop : int or float, default 1
        How many periods after the current one it ends, inclusive. `math.inf` means the last period.
    {resampling.window_options}
    every : int, default 1
        The number of calendar periods that count as one.
    origin : date, time or str, optional
        The point from which periods are counted. The default is 1970-01-01, so weeks start on Thursday.

    {resampling.returns_set}

    Examples
    --------
    >>> import pandas as pd
    >>> days = tibble(date=pd.date_range("2024-01-01", "2024-04-30"))
    >>> sliding_period(days, _.date, "month", lookback=1)
    # Sliding period resampling
                splits      id
    0  <split [60/31]>  Slice1
    1  <split [60/30]>  Slice2
    """
    data, distances = snapshot_frame(data), _check_integer_distances(lookback, assess_start, assess_stop)
    timestamps, _ = _read_sorted_index(data, index, ("date", "datetime"), "dates or times")
    keys = compute_period_numbers(timestamps, period, check_integer("every", every, 1), origin)
    return _build_sliding_set(data, "period", keys, pd.unique(keys), distances, complete, step, skip)
