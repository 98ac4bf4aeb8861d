"""Calendar features, computed by arithmetic so that they are the same in every database."""

from collections.abc import Callable
from functools import cached_property

from tidymod.interop.sql.conversions import SECONDS_PER_DAY
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.functions import floor
from tidymod.interop.sql.terms import Term, compare

_MEAN_YEAR_DAYS = 365.2425
_DAYS_AFTER_FEBRUARY = 306
_EPOCH_DAYS = 719162  # from 1 January of the year 1 to 1 January 1970


def _compute_remainder(x: Term, divisor: int) -> Term:
    return x - floor(x / divisor) * divisor


def _compute_year_start(year: Term) -> Term:
    """Return 1 January of `year` as days since 1970."""
    past = year - 1
    return past * 365 + floor(past / 4) - floor(past / 100) + floor(past / 400) - _EPOCH_DAYS


class Calendar:
    """The parts of a date or a datetime, in the Gregorian calendar."""

    def __init__(self, seconds: Term) -> None:
        if seconds.kind not in ("date", "datetime"):
            raise NotLowerableError("a time zone other than UTC" if seconds.kind == "zoned" else "a duration")
        self.seconds = seconds
        self.days = floor(seconds / SECONDS_PER_DAY)
        self.second_of_day = seconds - self.days * SECONDS_PER_DAY
        self.hour = floor(self.second_of_day / 3600)
        self.weekday = _compute_remainder(self.days + 3, 7)  # Monday is 0

    @cached_property
    def year(self) -> Term:
        upper_bound = floor((self.days + 3) / _MEAN_YEAR_DAYS) + 1970
        return upper_bound - compare(self.days, "<", _compute_year_start(upper_bound))

    @cached_property
    def day_of_year(self) -> Term:
        return self.days - _compute_year_start(self.year) + 1

    @cached_property
    def year_length(self) -> Term:
        return _compute_year_start(self.year + 1) - _compute_year_start(self.year)

    @cached_property
    def _padded_day(self) -> Term:
        """The day of the year from 0, as if February had 30 days. Months then start every 367 / 12 days."""
        is_after_february = compare(self.day_of_year, ">", self.year_length - _DAYS_AFTER_FEBRUARY)
        return self.day_of_year - 1 + is_after_february * (367 - self.year_length)

    @cached_property
    def month(self) -> Term:
        return floor((self._padded_day * 12 + 373) / 367)

    @cached_property
    def day(self) -> Term:
        return self._padded_day - floor((self.month * 367 - 362) / 12) + 1


# The features of `step_date` and `step_time`.
FEATURES: dict[str, Callable[[Calendar], Term]] = {
    "year": lambda date: date.year,
    "doy": lambda date: date.day_of_year,
    "mday": lambda date: date.day,
    "week": lambda date: floor((date.day_of_year - 1) / 7) + 1,
    "semester": lambda date: floor((date.month - 1) / 6) + 1,
    "quarter": lambda date: floor((date.month - 1) / 3) + 1,
    "dow": lambda date: _compute_remainder(date.weekday + 1, 7) + 1,
    "month": lambda date: date.month,
    "decimal": lambda date: (
        date.year + (date.day_of_year - 1 + date.second_of_day / SECONDS_PER_DAY) / date.year_length
    ),
    "am": lambda date: compare(date.hour, "<", 12),
    "hour": lambda date: date.hour,
    "hour12": lambda date: _compute_remainder(date.hour + 11, 12) + 1,
    "minute": lambda date: floor(date.second_of_day / 60) - date.hour * 60,
    "second": lambda date: _compute_remainder(date.second_of_day, 60),
    "decimal_day": lambda date: date.second_of_day / 3600,
}
# The attributes of pandas' `dt` accessor.
ATTRIBUTES: dict[str, Callable[[Calendar], Term]] = {
    **{name: FEATURES[name] for name in ("year", "quarter", "month", "hour", "minute")},
    **dict.fromkeys(("dayofyear", "day_of_year"), FEATURES["doy"]),
    **dict.fromkeys(("dayofweek", "day_of_week", "weekday"), lambda date: date.weekday),
    "day": FEATURES["mday"],
    "second": lambda date: floor(FEATURES["second"](date)),
}
