import numpy as np
import pandas as pd
import pytest

import tidymod as tm

ZONE, HOUR = "America/New_York", pd.Timedelta(hours=1)


def make_hourly_frame(start, zone=ZONE):
    return pd.DataFrame({"time": pd.date_range(start, periods=120, freq="h", tz=zone)})


@pytest.mark.parametrize("day", [pd.DateOffset(days=1), pd.offsets.Day()])
@pytest.mark.parametrize(
    ("start", "end", "expected_start"),
    [
        ("2024-03-08", "2024-03-10 12:00-04:00", "2024-03-09 12:00-05:00"),
        ("2024-03-08", "2024-03-11 02:00-04:00", "2024-03-10 03:00-04:00"),  # 02:00 is nonexistent
        ("2024-11-01", "2024-11-04 01:00-05:00", "2024-11-03 01:00-05:00"),  # 01:00 is ambiguous
    ],
)
def test_lookback_follows_the_local_clock(start, end, expected_start, day):
    windows = tm.sliding_index(
        make_hourly_frame(start), "time", lookback=day, assess_start=HOUR, assess_stop=HOUR
    )
    times = [tm.analysis(split)["time"] for split in windows["splits"]]
    assert [x.min() for x in times if x.max() == pd.Timestamp(end)] == [pd.Timestamp(expected_start)]


@pytest.mark.parametrize("offset", [pd.DateOffset(days=1), pd.DateOffset(hours=1)])
@pytest.mark.parametrize("start", ["2024-03-08", "2024-11-01"])
def test_assessment_follows_analysis_at_a_transition(start, offset):
    windows = tm.sliding_index(make_hourly_frame(start), "time", assess_start=offset, assess_stop=offset)
    assert len(windows) >= 95
    assert all(len(split.out_id) == 1 and split.out_id[0] > split.in_id[-1] for split in windows["splits"])


@pytest.mark.parametrize(
    ("start", "origin", "hour_count"),
    [("2024-03-08", "2024-03-10 02:30", 23), ("2024-11-01", "2024-11-03 01:30", 25)],
)
def test_sliding_period_takes_an_origin_at_a_transition(start, origin, hour_count):
    data = make_hourly_frame(start)
    days = tm.sliding_period(data, "time", "day", origin=origin)
    assert [len(split.in_id) for split in days["splits"]][:4] == [24, 24, hour_count, 24]
    hours = tm.sliding_period(data, "time", "hour", origin=origin)
    assert np.concatenate([split.out_id for split in hours["splits"]]).tolist() == list(range(1, 120))
