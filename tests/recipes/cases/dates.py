"""Parity cases for date, time and holiday steps."""

from tests.recipes.parity import Case
from tidymod import *

DATA = {
    "year_end": """halves(tibble(
      day = with_gaps(as.Date("2024-11-20") + 0:59, 17),
      moment = with_gaps(as.POSIXct("2024-12-30", tz = "UTC") + 0:59 * 10800 + c(0, 61.25, 3599.5), 19),
      y = 1:60
    )[c(seq(1, 60, 2), seq(2, 60, 2)), ], 10)"""
}
DATE_FEATURES = ["year", "doy", "mday", "week", "decimal", "semester", "quarter", "dow", "month"]
TIME_FEATURES = ["am", "hour", "hour12", "minute", "second", "decimal_day"]


def format_r_vector(strings):
    return f"c({', '.join(map(repr, strings))})"


CASES = [
    Case("step_date(day)", lambda: step_date("day")),
    *(
        Case(
            f"step_date(moment, day, features = {format_r_vector(DATE_FEATURES)}, label = FALSE)",
            lambda: step_date("moment", "day", features=DATE_FEATURES, label=False),
            data,
            tolerance=1e-11,
        )
        for data in ("mixed", "year_end")
    ),
    Case(
        "step_date(day, abbr = FALSE, ordinal = TRUE, keep_original_cols = FALSE)",
        lambda: step_date("day", abbr=False, ordinal=True, keep_original_cols=False),
    ),
    Case("step_time(moment)", lambda: step_time("moment")),
    Case(
        f"step_time(moment, features = {format_r_vector(TIME_FEATURES)}, keep_original_cols = FALSE)",
        lambda: step_time("moment", features=TIME_FEATURES, keep_original_cols=False),
        "year_end",
    ),
    Case("step_holiday(day)", lambda: step_holiday("day")),
    Case(
        "step_holiday(day, moment, holidays = timeDate::listHolidays('Year|Thanks|^Advent'))",
        lambda: step_holiday("day", "moment", holidays=list_holidays("Year|Thanks|^Advent")),
        "year_end",
    ),
]
