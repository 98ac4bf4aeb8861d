"""Numbering of the calendar periods that contain timestamps, as in the R package warp."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.validation import check_choice, make_argument_error

# Each period as a NumPy datetime unit and an integer multiple of it.
_FIXED_PERIODS = {
    "year": ("Y", 1), "quarter": ("M", 3), "month": ("M", 1), "week": ("D", 7), "day": ("D", 1),
    "hour": ("s", 3600), "minute": ("s", 60), "second": ("s", 1), "millisecond": ("ms", 1),
}  # fmt: skip
# Periods whose numbering restarts each year or month: that unit, and the period's length in days.
_RESTARTING_PERIODS = {"yweek": ("Y", 7), "mweek": ("M", 7), "yday": ("Y", 1), "mday": ("M", 1)}


def _parse_origin(origin: Any, zone: Any) -> pd.Timestamp:
    try:
        timestamp = pd.Timestamp("1970-01-01" if origin is None else origin)
    except TypeError, ValueError:
        raise make_argument_error("origin", "a date or a time", origin) from None
    if timestamp.tz is not None:
        return timestamp.tz_convert(zone)
    return timestamp.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")


def compute_period_numbers(timestamps: pd.DatetimeIndex, period: str, every: int, origin: Any) -> np.ndarray:
    """Return, for each of the ascending `timestamps`, a number that increases every `every` periods."""
    check_choice("period", period, [*_FIXED_PERIODS, *_RESTARTING_PERIODS])
    start = _parse_origin(origin, timestamps.tz)
    unit, length = (_FIXED_PERIODS | _RESTARTING_PERIODS)[period]
    # Periods up to an hour measure elapsed time; longer ones follow the local calendar.
    is_elapsed_time = unit in ("s", "ms")
    times = (
        timestamps.tz_convert(None) if is_elapsed_time and timestamps.tz else timestamps.tz_localize(None)
    ).to_numpy()
    origin_time = (start if is_elapsed_time else start.tz_localize(None)).to_datetime64()
    length *= every
    if period in _RESTARTING_PERIODS:
        return _number_restarting_periods(times.astype("M8[D]"), origin_time.astype("M8[D]"), unit, length)
    return (times.astype(f"M8[{unit}]") - origin_time.astype(f"M8[{unit}]")).astype(np.int64) // length


def _number_restarting_periods(days: np.ndarray, origin_time: Any, unit: str, length: int) -> np.ndarray:
    first, last = days[[0, -1]].astype(f"M8[{unit}]").astype(np.int64)
    spans = np.arange(first - 1, last + 1).astype(f"M8[{unit}]")
    if unit == "Y":  # a year starts on the origin's month and day
        month = origin_time.astype("M8[M]")
        starts = (spans.astype("M8[M]") + (month - origin_time.astype("M8[Y]"))).astype("M8[D]") + (
            origin_time - month
        )
    else:
        starts = spans.astype("M8[D]")
    period_offsets = np.concatenate([[0], np.cumsum(-(-np.diff(starts).astype(np.int64) // length))])
    span = np.searchsorted(starts, days, side="right") - 1
    return period_offsets[span] + (days - starts[span]).astype(np.int64) // length
