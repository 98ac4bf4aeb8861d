"""Calendar arithmetic on times with a time zone, whose clock can skip or repeat an interval."""

import numpy as np
import pandas as pd


def add_calendar_offset(times: pd.DatetimeIndex, offset: pd.offsets.BaseOffset) -> pd.DatetimeIndex:
    """Add `offset` to the local clock time.

    A nonexistent result moves to the end of the skipped interval. An ambiguous one keeps the UTC offset of
    the time that it started from.
    """
    local = times.tz_localize(None)
    shifted = local + offset
    daylight, standard = (
        shifted.tz_localize(times.tz, ambiguous=np.full(len(times), is_dst), nonexistent="shift_forward")
        for is_dst in (True, False)
    )
    return standard.where(standard == times + (shifted - local), daylight)
