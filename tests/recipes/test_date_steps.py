import numpy as np
import pandas as pd
import pytest

from tests.reference.frozen import load_r_results
from tidymod import *


def bake_times(times, steps, new=None):
    data = pd.DataFrame({"t": times})
    return bake(recipe("~ t", data) >> steps >> prep(), None if new is None else pd.DataFrame({"t": new}))


def test_holiday_dates_match_r():
    expected, days = load_r_results("holidays"), pd.date_range("1900-01-01", "2100-12-31")
    assert list_holidays() == list(expected)
    indicators = bake_times(days, step_holiday("t", holidays=list_holidays()))
    first_day = (days[0] - pd.Timestamp(0)).days
    for name, day_intervals in expected.items():
        assert (np.flatnonzero(indicators[f"t_{name}"]) + first_day).tolist() == np.cumsum(
            day_intervals
        ).tolist(), name


def test_features_use_training_time_zone():
    times = pd.to_datetime(["2020-12-31 23:30", "1969-12-25 18:00", None]).tz_localize("America/New_York")
    steps = (
        step_date("t", features=["year", "dow", "decimal"])
        >> step_time("t", features=["hour", "am"])
        >> step_holiday("t", holidays="ChristmasDay")
    )
    result = bake_times(times, steps, times.tz_convert("UTC"))
    assert result.iloc[2].isna().all()
    assert result.loc[0, "t_decimal"] == pytest.approx(2021 - 0.5 / 24 / 366, abs=1e-10)
    assert result.drop(columns=["t", "t_decimal"]).head(2).to_numpy().tolist() == [
        [2020, "Thu", 23, False, 0],
        [1969, "Thu", 18, False, 1],
    ]


@pytest.mark.parametrize("unit", ["s", "ms", "ns", "date"])
def test_step_date_accepts_any_datetime_resolution(unit):
    days = pd.to_datetime(["2024-02-29", "1960-01-01"])
    steps = step_date("t", features=["doy", "decimal"], keep_original_cols=False)
    result = bake_times(days.date if unit == "date" else days.as_unit(unit), steps)
    np.testing.assert_allclose(result, [[60, 2024 + 59 / 366], [1, 1960]], rtol=1e-13)


def test_step_time_accepts_training_times_all_at_midnight():
    result = bake_times(
        pd.to_datetime(["2020-01-01"]), step_time("t"), pd.to_datetime(["2020-01-01 05:06:07"])
    )
    assert result.iloc[0, 1:].tolist() == [5, 6, 7]


def test_step_date_uses_locale_names():
    locale = {"weekday_abbrev": ["So", "Mo", "Di", "Mi", "Do", "Fr", "Sa"]}
    assert bake_times(pd.to_datetime(["2024-02-29"]), step_date("t", locale=locale))["t_dow"].tolist() == [
        "Do"
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (step_holiday("t", holidays=["USLabourDay"]), "`holidays`.*Did you mean 'USLaborDay'"),
        (step_date("t", features="hour"), "`features` cannot include 'hour'"),
        (step_date("t", locale="fr"), "`locale`"),
        (step_date("t", locale={"month": ["a"]}), "12 distinct names"),
        (step_date("t"), "written as text.*needs date"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_date_steps_raise_for_invalid_arguments_or_column_type(step, message):
    with pytest.raises(TidymodError, match=message):
        bake_times(["2020-01-01"], step)
