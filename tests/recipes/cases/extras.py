"""Parity cases for the steps of extrasteps, and contract cases for `by`, which R does not have."""

from datetime import datetime

from dateutil.rrule import MO, MONTHLY, WEEKLY, rrule

from tests.recipes.parity import Case
from tidymod import *

PACKAGES = ["extrasteps", "almanac"]
START = datetime(2015, 1, 1)
RULES = {
    "monday": rrule(WEEKLY, START, byweekday=MO),
    "payday": rrule(MONTHLY, START, bymonthday=-1),
    "easter": "Easter",
    "sale": ["2019-01-05", "2020-06-01", "2023-03-01"],
}
R_RULES = (
    "rules = list(monday = recur_on_day_of_week(weekly(), 'Mon'), "
    "payday = recur_on_day_of_month(monthly(), -1), "
    "easter = hol_easter(), sale = rcustom(as.Date(c('2019-01-05', '2020-06-01', '2023-03-01'))))"
)
DATA = {
    "days": "halves(tibble(day = as.Date('2020-03-20') + c(0:11 * 3, 300 - 0:69 * 4, 0:13 * 2 + 3), "
    "y = 1:96), 80)"
}
RULE_LISTING = dict.fromkeys(
    ("tidy", "tidy_untrained"), "`rules` holds each event's name, not R's rule object"
)


def make_event_case(step_function, r_transform="", **keywords):
    return Case(
        f"{step_function.__name__}(day, {R_RULES}{r_transform})",
        lambda: step_function("day", rules=RULES, **keywords),
        "days",
        differs=RULE_LISTING,
    )


CASES = [
    make_event_case(step_time_event),
    make_event_case(step_date_before),
    make_event_case(step_date_before, ", transform = 'inverse'", transform="inverse"),
    make_event_case(step_date_after),
    make_event_case(
        step_date_after,
        ", transform = 'log', keep_original_cols = TRUE",
        transform="log",
        keep_original_cols=True,
    ),
    make_event_case(step_date_nearest),
    make_event_case(
        step_date_nearest, ", transform = function(x) pmin(x, 7)", transform=lambda days: days.clip(max=7)
    ),
    Case(None, lambda: step_date_nearest("day", "moment", rules=RULES)),
    Case(
        "step_encoding_frequency(shop, colour)",
        lambda: step_encoding_frequency("shop", "colour"),
        note="levels are matched by name, where R matches their positions",
    ),
    Case(
        "step_encoding_binary(shop, colour, size)",
        lambda: step_encoding_binary("shop", "colour", "size"),
        note="the new columns are predictors, and a new level gives zeros instead of an error",
    ),
    Case(
        "step_encoding_binary(colour, keep_original_cols = TRUE)",
        lambda: step_encoding_binary("colour", keep_original_cols=True),
    ),
    Case(
        "step_maxabs(x2, gappy, count)",
        lambda: step_maxabs("x2", "gappy", "count"),
        note="it divides by the largest absolute value, where R ignores negative values",
    ),
    Case(None, lambda: step_maxabs("x1", "gappy", by="colour")),
    Case(
        "step_robust(x1, gappy, count)",
        lambda: step_robust("x1", "gappy", "count"),
        note="a column without spread is only centred, where R divides by 0",
    ),
    Case("step_robust(pos, range = c(0.1, 0.8))", lambda: step_robust("pos", range=(0.1, 0.8))),
    Case(None, lambda: step_robust("x1", "gappy", by=["shop", "flag"])),
]
