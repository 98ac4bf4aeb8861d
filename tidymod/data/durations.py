"""Timedeltas as numbers. The unit is always days, whatever the batch and the storage resolution."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.pandas_interop import infer_column_type


def is_duration(array: Any) -> bool:
    """Whether an array or Series holds timedeltas, in a NumPy, Arrow or object dtype."""
    return infer_column_type(array) == "duration"


def to_days(array: Any) -> np.ndarray:
    """Return timedeltas as float64 days, with NaN for NaT."""
    durations = pd.TimedeltaIndex(array)
    ticks_per_day = np.timedelta64(1, "D") // np.timedelta64(1, durations.unit)
    # Both parts convert to float64 exactly, so every resolution gives the same result.
    whole_days, ticks = np.divmod(np.abs(durations.asi8), ticks_per_day)
    return np.where(durations.isna(), np.nan, np.sign(durations.asi8) * (whole_days + ticks / ticks_per_day))


def from_days(days: np.ndarray) -> np.ndarray:
    """Return float64 days as timedeltas, rounded to microseconds. A non-finite value becomes NaT."""
    return np.where(np.isfinite(days), np.rint(days * 86_400e6), np.nan).astype("timedelta64[us]")
