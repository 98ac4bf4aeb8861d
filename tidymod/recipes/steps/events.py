"""Steps that relate dates to recurring events: whether one falls on an event, and how far away it is."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import takewhile
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, suggest_closest_match
from tidymod.core.validation import ArgumentCheck, check_choice, check_string, make_argument_error
from tidymod.data.column import Column
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.holidays import HOLIDAYS
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.steps.dates import expand_days_to_rows, factorize_days

type EventRules = Mapping[str, Any]
type DayTransform = str | Callable[[np.ndarray], Any]

_FIRST_YEAR, _END_YEAR = 1900, 2100
_MAX_OCCURRENCES = 100_000  # a daily rule has 73,000
_TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "identity": lambda days: days,
    "inverse": lambda days: 1 / (days + 0.5),
    "exp": np.exp,
    "log": lambda days: np.log(days + 0.5),
}


def _list_event_dates(name: str, rule: Any) -> list[date]:
    """Return the dates of a `dateutil` rule or of a sequence of dates."""
    from dateutil.rrule import rrule, rruleset

    if isinstance(rule, rrule | rruleset):
        dates: list[date] = []
        for occurrence in takewhile(lambda time: time.year < _END_YEAR, rule):
            dates.append(occurrence.date())
            if len(dates) > _MAX_OCCURRENCES:
                raise ArgumentError(f"`{name}` occurs over {_MAX_OCCURRENCES:,} times. Use a daily rule.")
        return dates
    expected = "a holiday's name, a list of dates or a dateutil rule"
    if not pd.api.types.is_list_like(rule) or not all(
        isinstance(item, str | date | np.datetime64) for item in rule
    ):
        raise make_argument_error(name, expected, rule)
    try:
        times: list[datetime] = [pd.Timestamp(item) for item in rule]
    except ValueError:
        raise make_argument_error(name, expected, rule) from None
    return [time.date() for time in times if not pd.isna(time)]


def _expand_rule(name: str, rule: Any) -> bytes:
    """Return the sorted day numbers of an event, as little-endian int32 bytes that hash and save quickly."""
    if isinstance(rule, bytes):
        return rule
    if not isinstance(rule, str):
        days = np.array(_list_event_dates(name, rule), dtype="datetime64[D]")
    elif rule in HOLIDAYS:
        days = HOLIDAYS[rule].compute_days(np.arange(_FIRST_YEAR, _END_YEAR))
    else:
        raise ArgumentError(f"`{name}` is {rule!r}, not a holiday. {suggest_closest_match(rule, HOLIDAYS)}")
    if not len(days):
        raise ArgumentError(f"`{name}` has no date before {_END_YEAR}.")
    return np.unique(days.astype("<i4")).tobytes()


def _check_rules(name: str, value: Any) -> dict[str, bytes]:
    if not isinstance(value, Mapping) or not value:
        raise make_argument_error(name, "a dict with at least one event", value)
    return {check_string(name, key): _expand_rule(f"{name}[{key!r}]", rule) for key, rule in value.items()}


def _check_transform(name: str, value: Any) -> Any:
    return value if callable(value) else check_choice(name, value, _TRANSFORMS)


def _count_days_until(days: np.ndarray, event_days: np.ndarray) -> np.ndarray:
    """Return the days from each of `days` to the next event on or after it, or NaN if there is none."""
    return np.append(event_days, np.nan)[event_days.searchsorted(days)] - days


def _count_days_since(days: np.ndarray, event_days: np.ndarray) -> np.ndarray:
    return days - np.append(np.nan, event_days)[event_days.searchsorted(days, "right")]


class TimeEvent(ExpandingStep):
    rules: Any = None
    infix: ClassVar[str] = ""
    action = "Time events from"
    accepts = ("date", "datetime")
    row_wise = True
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {"rules": _check_rules}

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{name}_{self.infix}{event}" for event in self.rules]

    def compute_feature(self, days: np.ndarray, event_days: np.ndarray) -> tuple[np.ndarray, str]:
        """Return the value for each of the distinct `days`, and its column type."""
        return _count_days_until(days, event_days) == 0, "integer"

    def apply_column(self, name: str, column: Column, learned: None) -> Iterator[Column]:
        day_indices, days = factorize_days(column)
        day_numbers = days.astype("datetime64[D]").astype(np.int64)
        for event_days in self.rules.values():
            values, kind = self.compute_feature(day_numbers, np.frombuffer(event_days, "<i4"))
            yield Column(expand_days_to_rows(values, day_indices), kind)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return self.tidy_untrained(columns)

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return tidy_by_term("rules", dict.fromkeys(terms, self.rules))


class DateBefore(TimeEvent):
    transform: Any = "identity"
    infix = "before_"
    action = "Time before events from"
    checks = {**TimeEvent.checks, "transform": _check_transform}

    def count_days(self, days: np.ndarray, event_days: np.ndarray) -> np.ndarray:
        return _count_days_until(days, event_days)

    def compute_feature(self, days: np.ndarray, event_days: np.ndarray) -> tuple[np.ndarray, str]:
        transform = self.transform if callable(self.transform) else _TRANSFORMS[self.transform]
        with np.errstate(over="ignore"):
            values = np.asarray(transform(self.count_days(days, event_days)), dtype=np.float64)
        if values.shape != days.shape:
            raise DataError(f"`transform` must return {len(days):,} numbers, not the shape {values.shape}.")
        return values, "integer" if self.transform == "identity" else "double"


class DateAfter(DateBefore):
    infix = "after_"
    action = "Time after events from"

    def count_days(self, days: np.ndarray, event_days: np.ndarray) -> np.ndarray:
        return _count_days_since(days, event_days)


class DateNearest(DateBefore):
    infix = "nearest_"
    action = "Time to nearest events from"

    def count_days(self, days: np.ndarray, event_days: np.ndarray) -> np.ndarray:
        return np.fmin(_count_days_until(days, event_days), _count_days_since(days, event_days))


@step(TimeEvent)
def step_time_event(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    rules: EventRules,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add a 0/1 column for each of several recurring events.

    It extends `step_holiday` to any schedule, such as paydays or school terms. The new columns are named like
    `date_payday`, and a missing date gives missing results.

    Parameters
    ----------
    {extensions.event_columns}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_holiday, step_date_before, step_date_after, step_date_nearest

    Notes
    -----
    {extensions.event_notes}

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"day": pd.to_datetime(["2024-12-24", "2024-12-25", "2024-12-27"])})
    >>> rules = {"christmas": "ChristmasDay", "sale": ["2024-11-29", "2024-12-27"]}
    >>> juice(prep(recipe("~ day", data) >> step_time_event(_.day, rules=rules)))
       day_christmas  day_sale
    0              0         0
    1              1         0
    2              0         1

    """


@step(DateBefore)
def step_date_before(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    rules: EventRules,
    transform: DayTransform = "identity",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add the number of days until each of several recurring events.

    The count is 0 on the day of an event, and missing after its last occurrence. The new columns are named
    like `date_before_payday`.

    Parameters
    ----------
    {extensions.event_columns}
    {extensions.transform}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_holiday, step_time_event, step_date_after, step_date_nearest

    Notes
    -----
    {extensions.event_notes}

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"day": pd.to_datetime(["2024-12-24", "2024-12-25", "2024-12-27"])})
    >>> rules = {"christmas": "ChristmasDay", "sale": ["2024-11-29", "2024-12-27"]}
    >>> juice(prep(recipe("~ day", data) >> step_date_before(_.day, rules=rules)))
       day_before_christmas  day_before_sale
    0                     1                3
    1                     0                2
    2                   363                0

    """


@step(DateAfter)
def step_date_after(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    rules: EventRules,
    transform: DayTransform = "identity",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add the number of days since each of several recurring events.

    The count is 0 on the day of an event, and missing before its first occurrence. The new columns are named
    like `date_after_payday`.

    Parameters
    ----------
    {extensions.event_columns}
    {extensions.transform}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_holiday, step_time_event, step_date_before, step_date_nearest

    Notes
    -----
    {extensions.event_notes}

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"day": pd.to_datetime(["2024-12-24", "2024-12-25", "2024-12-27"])})
    >>> rules = {"christmas": "ChristmasDay", "sale": ["2024-11-29", "2024-12-27"]}
    >>> juice(prep(recipe("~ day", data) >> step_date_after(_.day, rules=rules)))
       day_after_christmas  day_after_sale
    0                  365              25
    1                    0              26
    2                    2               0

    """


@step(DateNearest)
def step_date_nearest(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    rules: EventRules,
    transform: DayTransform = "identity",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add the number of days to the nearest occurrence of each of several events.

    The count is 0 on the day of an event, and grows in both directions. The new columns are named like
    `date_nearest_payday`.

    Parameters
    ----------
    {extensions.event_columns}
    {extensions.transform}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_holiday, step_time_event, step_date_before, step_date_after

    Notes
    -----
    {extensions.event_notes}

    Examples
    --------
    >>> import pandas as pd
    >>> data = pd.DataFrame({"day": pd.to_datetime(["2024-12-24", "2024-12-25", "2024-12-27"])})
    >>> rules = {"christmas": "ChristmasDay", "sale": ["2024-11-29", "2024-12-27"]}
    >>> juice(prep(recipe("~ day", data) >> step_date_nearest(_.day, rules=rules)))
       day_nearest_christmas  day_nearest_sale
    0                      1                 3
    1                      0                 2
    2                      2                 0

    """
