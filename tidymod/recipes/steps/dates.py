"""Steps that extract features from dates and datetimes, in each column's time zone."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, suggest_closest_match
from tidymod.core.validation import ArgumentCheck, check_bool, make_argument_error
from tidymod.data.column import Column
from tidymod.data.sparse_column import check_sparse, store_columns
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.holidays import HOLIDAYS
from tidymod.recipes.recipe import Recipe, step

_MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_ENGLISH_LOCALE: dict[str, tuple[str, ...]] = {"month": _MONTHS, "weekday": _WEEKDAYS}
_ENGLISH_LOCALE |= {
    f"{key}_abbrev": tuple(name[:3] for name in names) for key, names in _ENGLISH_LOCALE.items()
}

_DATE_FEATURES: dict[str, Callable[[pd.DatetimeIndex], Any]] = {
    "year": lambda days: days.year,
    "doy": lambda days: days.day_of_year,
    "mday": lambda days: days.day,
    "week": lambda days: (days.day_of_year - 1) // 7 + 1,
    "semester": lambda days: (days.month - 1) // 6 + 1,
    "quarter": lambda days: days.quarter,
    "dow": lambda days: (days.day_of_week + 1) % 7 + 1,
    "month": lambda days: days.month,
}
_LOCALE_KEY_BY_FEATURE = {"dow": "weekday", "month": "month"}

# Maps each feature to (column type, function of the seconds since midnight).
_TIME_FEATURES: dict[str, tuple[Any, Callable[[np.ndarray], np.ndarray]]] = {
    "am": ("logical", lambda seconds: np.heaviside(43200 - seconds, 0)),
    "hour": ("integer", lambda seconds: np.floor(seconds / 3600)),
    "hour12": ("integer", lambda seconds: (np.floor(seconds / 3600) + 11) % 12 + 1),
    "minute": ("integer", lambda seconds: np.floor(seconds / 60) - 60 * np.floor(seconds / 3600)),
    "second": ("double", lambda seconds: seconds - 60 * np.floor(seconds / 60)),
    "decimal_day": ("double", lambda seconds: seconds / 3600),
}


def _make_subset_check(choices: Collection[str]) -> ArgumentCheck:
    def check_subset(name: str, value: Any) -> tuple[str, ...]:
        selected = tuple(value) if pd.api.types.is_list_like(value) else (value,)
        for item in selected:
            if not isinstance(item, str) or item not in choices:
                raise ArgumentError(
                    f"`{name}` cannot include {item!r}. {suggest_closest_match(item, choices)}"
                )
        return tuple(dict.fromkeys(selected))

    return check_subset


def _check_locale(name: str, value: Any) -> dict[str, tuple[str, ...]]:
    if isinstance(value, str) and value == "en":
        return _ENGLISH_LOCALE
    if not (isinstance(value, Mapping) and value.keys() <= _ENGLISH_LOCALE.keys()):
        raise make_argument_error(
            name, f'"en" or a dict of names with keys among {format_list(_ENGLISH_LOCALE)}', value
        )
    labels = _ENGLISH_LOCALE | {key: tuple(map(str, names)) for key, names in value.items()}
    for key, names in labels.items():
        if not len(names) == len(set(names)) == len(_ENGLISH_LOCALE[key]):
            raise ArgumentError(f"`{name}` needs {len(_ENGLISH_LOCALE[key])} distinct names for {key!r}.")
    return labels


def _to_local_times(column: Column) -> np.ndarray:
    return column.values.tz_localize(None).to_numpy()


def factorize_days(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's index into the distinct days (-1 if missing), and the distinct days."""
    times = _to_local_times(column)
    # Integer division is several times faster than NumPy's conversion of time units.
    ticks_per_day = np.timedelta64(1, "D") // np.timedelta64(1, column.values.unit)
    days = (times.view(np.int64) // ticks_per_day).view("datetime64[D]")
    days[np.isnat(times)] = np.datetime64("NaT", "D")
    # Without the hint, the hash table has an entry for each row and exceeds the processor's cache.
    day_indices, distinct_days = pd.factorize(days, size_hint=1024)
    return day_indices, distinct_days.astype("datetime64[s]")


def expand_days_to_rows(by_day: np.ndarray, day_indices: np.ndarray) -> np.ndarray:
    """Expand the last axis of `by_day` from distinct days to rows. Index -1 gives NaN."""
    if len(day_indices) and day_indices.min() < 0:
        by_day = np.concatenate([by_day, np.full((*by_day.shape[:-1], 1), np.nan)], axis=-1)
    return by_day.take(day_indices, axis=-1)


def _compute_decimal_year(column: Column, day_indices: np.ndarray, days: np.ndarray) -> np.ndarray:
    def to_epoch_seconds(times: Any) -> np.ndarray:
        return np.asarray((times - pd.Timestamp(0, unit="s", tz=times.tz and "UTC")) / np.timedelta64(1, "s"))

    def compute_year_start(years: np.ndarray) -> np.ndarray:
        midnights = pd.DatetimeIndex(years.astype("datetime64[s]"))
        local = midnights.tz_localize(column.values.tz, np.ones(len(years), bool), "shift_forward")
        return expand_days_to_rows(to_epoch_seconds(local), day_indices)

    years = days.astype("datetime64[Y]")
    year_start = compute_year_start(years)
    next_year_start = compute_year_start(years + np.timedelta64(1, "Y"))
    return expand_days_to_rows(years.astype(np.int64) + 1970, day_indices) + (
        to_epoch_seconds(column.values) - year_start
    ) / (next_year_start - year_start)


class _DateTimeFeatureStep(ExpandingStep):
    """Base class of steps that add a column named `<column>_<feature>` for each of `features`."""

    features: tuple[str, ...] = ()
    accepts = ("date", "datetime")  # datetimes that are all at midnight are inferred as dates
    row_wise = True

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{name}_{feature}" for feature in self.features]

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        repeated = [term for term in sorted(terms) for _ in self.features]
        return {"terms": repeated, "value": sorted(self.features) * len(terms)}


class Date(_DateTimeFeatureStep):
    abbr: bool = True
    label: bool = True
    ordinal: bool = False
    locale: Any = "en"
    action = "Date features from"
    checks = {
        "features": _make_subset_check([*_DATE_FEATURES, "decimal"]),
        "locale": _check_locale,
        **dict.fromkeys(("abbr", "label", "ordinal"), check_bool),
    }

    def apply_column(self, name: str, column: Column, learned: None) -> Iterator[Column]:
        day_indices, days = factorize_days(column)
        calendar = pd.DatetimeIndex(days)
        for feature in self.features:
            if feature == "decimal":
                yield Column(_compute_decimal_year(column, day_indices, days))
                continue
            by_day = np.asarray(_DATE_FEATURES[feature](calendar), dtype=np.int32)
            if self.label and feature in _LOCALE_KEY_BY_FEATURE:
                key = _LOCALE_KEY_BY_FEATURE[feature]
                levels = self.locale[f"{key}_abbrev" if self.abbr else key]
                codes = np.append(by_day - 1, np.int32(-1)).take(day_indices)
                yield Column(codes, "ordered" if self.ordinal else "factor", levels=levels)
            else:
                yield Column(expand_days_to_rows(by_day.astype(np.int64), day_indices), "integer")

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {**super().tidy_untrained(terms), "ordinal": self.ordinal}


@step(Date)
def step_date(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    features: str | Sequence[str] = ("dow", "month", "year"),
    abbr: bool = True,
    label: bool = True,
    ordinal: bool = False,
    locale: str | Mapping[str, Sequence[str]] = "en",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add calendar features of dates, such as the month and the day of the week.

    Each feature gives one column, named like `date_month`. Datetimes are read in their own time zone. Convert
    text with `pd.to_datetime` first.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The date or datetime columns.
        {recipes.selectors}
    {recipes.role}
    features : str or list of str, default ("dow", "month", "year")
        Any of "dow" (day of the week, from Sunday), "month", "year", "doy" (day of the year), "mday" (day of
        the month), "week" (seven-day periods from 1 January), "quarter", "semester" and "decimal" (the year
        with its elapsed fraction).
    abbr : bool, default True
        Whether the names of days and months are abbreviated, as in "Sun" and "Jan".
    label : bool, default True
        Whether "dow" and "month" are factors of names. If False, they are integers from 1.
    ordinal : bool, default False
        Whether those factors are ordered.
    locale : str or dict, default "en"
        "en", or a dict of other names under any of the keys "weekday", "weekday_abbrev", "month" and
        "month_abbrev".
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_time, step_holiday, step_harmonic

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the feature), `ordinal` and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.DataFrame({"day": pd.to_datetime(["2024-02-29", "2024-12-25"])})
    >>> juice(prep(recipe(days) >> step_date("day")))
             day day_dow day_month  day_year
    0 2024-02-29     Thu       Feb      2024
    1 2024-12-25     Wed       Dec      2024
    """


class Time(_DateTimeFeatureStep):
    action = "Time features from"
    checks = {"features": _make_subset_check(_TIME_FEATURES)}

    def apply_column(self, name: str, column: Column, learned: None) -> Iterator[Column]:
        times = _to_local_times(column)
        seconds = (times - times.astype("datetime64[D]")) / np.timedelta64(1, "s")
        for feature in self.features:
            kind, compute = _TIME_FEATURES[feature]
            values = compute(seconds)
            is_complete_logical = kind == "logical" and not np.isnan(values).any()
            yield Column(values.astype(bool) if is_complete_logical else values, kind)


@step(Time)
def step_time(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    features: str | Sequence[str] = ("hour", "minute", "second"),
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add features of the time of day, such as the hour.

    Each feature gives one column, named like `start_hour`. The clock is read in the column's own time zone.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The datetime or date columns.
        {recipes.selectors}
    {recipes.role}
    features : str or list of str, default ("hour", "minute", "second")
        Any of "hour" (0 to 23), "hour12" (1 to 12), "am" (True before noon), "minute", "second" (with its
        fraction) and "decimal_day" (the hours since midnight, with their fraction).
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_date, step_harmonic

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the feature) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> trips = pd.DataFrame({"start": pd.to_datetime(["2024-05-01 08:30", "2024-05-01 17:45"])})
    >>> juice(prep(recipe(trips) >> step_time(_.start, features=["hour", "decimal_day"])))
                    start  start_hour  start_decimal_day
    0 2024-05-01 08:30:00           8               8.50
    1 2024-05-01 17:45:00          17              17.75
    """


class Holiday(_DateTimeFeatureStep):
    sparse: str = "auto"
    action = "Holiday features from"
    checks = {
        "features": lambda name, value: _make_subset_check(HOLIDAYS)("holidays", value),
        "sparse": check_sparse,
    }

    def apply_column(self, name: str, column: Column, learned: None) -> list[Column]:
        day_indices, days = factorize_days(column)
        years = np.unique(days.astype("datetime64[Y]").astype(np.int64)) + 1970
        day_numbers = pd.Index(days.astype("datetime64[D]").astype(np.int64))
        indicators = np.zeros((len(self.features), len(days)), dtype=bool)
        for indicator, holiday in zip(indicators, self.features, strict=True):
            indices = day_numbers.get_indexer(pd.Index(HOLIDAYS[holiday].compute_days(years)))
            indicator[indices[indices >= 0]] = True
        columns = (Column(values, "integer") for values in expand_days_to_rows(indicators, day_indices))
        return store_columns(columns, self.sparse)

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {
            "terms": [term for term in terms for _ in self.features],
            "holiday": self.features * len(terms),
        }


@step(Holiday, holidays="features")
def step_holiday(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    holidays: str | Sequence[str] = ("LaborDay", "NewYearsDay", "ChristmasDay"),
    sparse: str = "auto",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add a 0/1 column for each of several holidays.

    The holidays have the names and dates of R's timeDate package. A column, named like `date_Easter`, marks
    the day itself and not a weekday that is given off instead. "LaborDay" is the first of May; the American
    one is "USLaborDay".

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The date or datetime columns.
        {recipes.selectors}
    {recipes.role}
    holidays : str or list of str, default ("LaborDay", "NewYearsDay", "ChristmasDay")
        Names from `list_holidays`.
    {sparse.sparse}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    list_holidays, step_date

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `holiday` and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> days = pd.DataFrame({"day": pd.to_datetime(["2024-03-31", "2024-12-25"])})
    >>> juice(prep(recipe(days) >> step_holiday("day", holidays=["Easter", "ChristmasDay"])))
             day  day_Easter  day_ChristmasDay
    0 2024-03-31           1                 0
    1 2024-12-25           0                 1
    """
