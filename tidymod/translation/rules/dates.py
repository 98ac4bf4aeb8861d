"""Rules for lubridate and for base R's dates."""

import copy
import functools
import re

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, add_note
from tidymod.translation.conversions import (
    convert_to_series,
    fill_template,
    register_conversion,
    require_eager,
)
from tidymod.translation.expressions import MONTH_NAMES
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.plot_options import NULL
from tidymod.translation.values import RuleMismatchError, Value, make_constant

_COMPONENTS = {
    "year": "year", "quarter": "quarter", "month": "month", "day": "day", "mday": "day",
    "yday": "day_of_year", "hour": "hour", "minute": "minute", "second": "second",
    "days_in_month": "days_in_month",
}  # fmt: skip
_PARSERS = {"ymd": ", yearfirst=True", "mdy": "", "dmy": ", dayfirst=True"}
_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y", "hour": "h"}
_DURATION_UNITS = {"second": "secs", "minute": "mins", "hour": "hours", "day": "days", "week": "weeks"}
_WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"]


@register_conversion("DATES")
def get_date_accessor(value: Value) -> Value:
    """Return what has a date's attributes: a Timestamp, or a column's `.dt`."""
    if value.shape == "scalar":
        return (
            value if value.element == "date" else value.with_code(fill_template("pd.Timestamp(x)", x=value))
        )
    column = convert_to_series(value)
    return column.with_code(fill_template("x.dt", x=column))


@register_rule("as.POSIXct(x, tz = '', format = NULL)", "strptime(x, format, tz = '')")
def translate_time_parser(context: Context, x: SyntaxNode, tz: SyntaxNode, format: SyntaxNode) -> Value:
    if context.translate(tz).constant not in ("", "UTC", "GMT"):
        raise RuleMismatchError("has a translation only for UTC as `tz`")
    if tz.value == "":
        add_note(context, "the time is in UTC, where R uses the time zone of the session")
    parser = "as_datetime(x)" if format == NULL else "parse_datetime(x, format)"
    return rewrite_call(parser, context, x=x, format=format)


register_templates(
    [
        ("ymd(x)", "pd.Timestamp(TEXT(IS_SCALAR(x)))", "scalar date"),
        *(
            (f"{name}(x)", f"DATES(x).{attribute}", "elementwise number")
            for name, attribute in _COMPONENTS.items()
        ),
        *(
            (
                f"{name}(x)",
                f"pd.to_datetime(as_character(NUMBERS(x)), format='mixed'{option})",
                "elementwise date",
            )
            for name, option in _PARSERS.items()
        ),
        *(
            (
                f"{name}_{time}(x)",
                f"pd.to_datetime(NUMBERS(x), format='mixed'{option}, utc=True)",
                "elementwise",
            )
            for name, option in _PARSERS.items()
            for time in ("hms", "hm")
        ),
        *(
            (f"{unit}(x = 1)", f"pd.DateOffset({unit}=INTEGER(IS_SCALAR(x)))", "scalar")
            for unit in ("days", "weeks", "years", "hours", "minutes")
        ),
        ("months(x)", "pd.DateOffset(months=INTEGER(IS_SCALAR(x)))", "scalar"),
        *(
            (f"{unit}(x)", f"pd.to_timedelta(SERIES(x), unit='{code}')", "elementwise")
            for unit, code in (("days", "D"), ("weeks", "W"), ("hours", "h"), ("minutes", "min"))
        ),
        (
            "parse_datetime(x, format)",
            "pd.to_datetime(NUMBERS(x), format=format, errors='coerce', utc=True)",
            "elementwise",
        ),
        *(
            (
                f"{name}(x, tz = 'UTC')",
                "pd.to_datetime(NUMBERS(x), format='ISO8601', utc=True)",
                "elementwise",
            )
            for name in ("as_datetime", "parse_datetime")
        ),
        (
            "wday(x, label = FALSE, week_start = 7)",
            "(DATES(x).day_of_week + 1) % 7 + 1",
            "elementwise number",
        ),
        ("wday(x, label = FALSE, week_start = 1)", "DATES(x).day_of_week + 1", "elementwise number"),
        ("month(x, label = FALSE)", "DATES(x).month", "elementwise number"),
        ("months(x)", "DATES(x).month_name()", "elementwise text"),
        ("isoweek(x)", "DATES(SERIES(x)).isocalendar()['week'].astype(float)", "elementwise number"),
        ("isoyear(x)", "DATES(SERIES(x)).isocalendar()['year'].astype(float)", "elementwise number"),
        ("semester(x)", "(DATES(x).quarter + 1) // 2", "elementwise number"),
        (
            "ym(x)",
            "pd.to_datetime(as_character(SERIES(x)).str.replace(r'\\D', '', regex=True), format='%Y%m')",
            "elementwise date",
        ),
        (
            "as.Date(x, format = NULL, origin)",
            "pd.to_datetime(NUMBERS(x), unit='D', origin=origin)",
            "elementwise date",
        ),
        ("week(x)", "(DATES(x).day_of_year - 1) // 7 + 1", "elementwise number"),
        ("weekdays(x)", "DATES(x).day_name()", "elementwise text"),
        ("as.Date(x)", "pd.Timestamp(as_character(IS_SCALAR(x))).normalize()", "scalar date"),
        (
            "as.Date(x)",
            "pd.to_datetime(as_character(SERIES(x)), format='ISO8601').dt.normalize()",
            "elementwise date",
        ),
        (
            "as.Date(x, format)",
            "pd.to_datetime(SERIES(x), format=format, errors='coerce', exact=False).dt.normalize()",
            "elementwise date",
        ),
        ("strftime(x, format)", "DATES(x).strftime(TEXT(format))", "elementwise text"),
        ("format(x, format)", "DATES(x).strftime(TEXT(format))", "elementwise text"),
        ("Sys.Date()", "pd.Timestamp.now().normalize()", "scalar date"),
        ("now()", "pd.Timestamp.now()", "scalar"),
        (
            "difftime(time1, time2, units)",
            "(TIMES(time1) - TIMES(time2)) / pd.Timedelta(DURATION(units))",
            "elementwise number",
        ),
    ]
)

register_rewrites([
    ("as_date(x, ...)", "as.Date(x, ...)"),
    ("date(x)", "as.Date(x)"),
    ("today()", "Sys.Date()"),
    ("make_date(year = 1970, month = 1, day = 1)", "as.Date(paste(year, month, day, sep = '-'), '%Y-%m-%d')"),
    ("leap_year(date)", "yday(make_date(year(date), 12, 31)) == 366"),
    ("epiweek(x)", "isoweek(x + days(1))"),
    # pandas also keeps a date within the shorter month. The brackets omit the note that `+ months(1)` gets.
    ("%m+%(e1, e2)", "e1 + (e2)"),
    ("%m-%(e1, e2)", "e1 - (e2)"),
])  # fmt: skip


@register_conversion("TIMES")
def convert_to_times(value: Value) -> Value:
    """Return times that can be subtracted. R also accepts them as text."""
    if value.element == "date" or value.shape == "expression":
        return value
    return value.with_code(fill_template("pd.to_datetime(x)", x=value))


@register_conversion("DURATION")
def convert_time_unit(value: Value) -> Value:
    durations = {"secs": "1s", "mins": "1min", "hours": "1h", "days": "1D", "weeks": "7D"}
    if not isinstance(value.constant, str) or value.constant not in durations:
        raise RuleMismatchError("has no translation for these `units`")
    return make_constant(durations[value.constant])


def _read_week_start(context: Context, node: SyntaxNode) -> int:
    day = context.translate(node).constant
    if not isinstance(day, int) or not 1 <= day <= 7:
        raise RuleMismatchError("has a translation only for a `week_start` from 1 to 7")
    return day


def _register_labels(name: str, method: str, labels: list[str], options: str = "") -> None:
    @register_rule(f"{name}(x, label, abbr = TRUE{options})")
    def translate_labels(
        context: Context,
        x: SyntaxNode,
        label: SyntaxNode,
        abbr: SyntaxNode,
        week_start: SyntaxNode | None = None,
    ) -> Value:
        is_abbreviated = context.translate(abbr).constant
        if context.translate(label).constant is not True or not isinstance(is_abbreviated, bool):
            raise RuleMismatchError("has a translation only for `label = TRUE`")
        dates = get_date_accessor(convert_to_series(context.translate(x)))
        levels = [text[:3] for text in labels] if is_abbreviated else labels
        offset = _read_week_start(context, week_start) % 7 if week_start else 0
        levels = levels[offset:] + levels[:offset]
        names = f"x.{method}(){'.str.slice(0, 3)' if is_abbreviated else ''}"
        return describe_result(
            fill_template(f"factor({names}, {levels}, ordered=True)", x=dates), "series factor", [dates]
        )


_register_labels("wday", "day_name", _WEEKDAYS, ", week_start = 7")
_register_labels("month", "month_name", MONTH_NAMES)


def _translate_rounding(
    shift: str, context: Context, x: SyntaxNode, unit: SyntaxNode, week_start: SyntaxNode
) -> Value:
    period = _PERIODS.get(str(unit.value).removesuffix("s")) if unit.kind == "constant" else None
    if period is None:
        raise RuleMismatchError("has no translation for this `unit`")
    if period == "W":  # pandas names a week by its last day
        period = f"W-{_WEEKDAYS[_read_week_start(context, week_start) - 1][:3].upper()}"
    dates = convert_to_series(context.translate(x))
    template = f"(x.dt.tz_localize(None).dt.to_period(y){shift}).dt.start_time"
    return copy.replace(dates, code=fill_template(template, x=dates, y=make_constant(period)), element="date")


register_rule("floor_date(x, unit, week_start = 7)")(functools.partial(_translate_rounding, ""))


@register_rule("ceiling_date(x, unit, week_start = 7)")
def translate_ceiling(context: Context, unit: SyntaxNode, **nodes: SyntaxNode) -> Value:
    """A date on the boundary moves to the next one, but a time does not, so short units are left out."""
    if str(unit.value).removesuffix("s") in ("day", "hour"):
        raise RuleMismatchError("has no translation for this `unit`")
    return _translate_rounding(" + 1", context, unit=unit, **nodes)


@register_rule("seq(from, to, by)", "seq.Date(from, to, by)")
def translate_date_sequence(context: Context, by: SyntaxNode, **nodes: SyntaxNode) -> Value:
    step = re.fullmatch(r"(\d+ )?(day|week|month|year)s?", str(by.value)) if by.kind == "constant" else None
    if step is None:
        raise RuleMismatchError("has no translation")
    start, end = (context.translate(nodes[name]) for name in ("from", "to"))
    if step[2] in ("month", "year") and not re.search(r"-([01]\d|2[0-8])'", start.text):
        raise RuleMismatchError("has a translation by months only from a literal date up to the 28th")
    template = f"pd.Series(pd.date_range(x, y, freq=pd.DateOffset({step[2]}s={int(step[1] or 1)})))"
    return Value(fill_template(template, x=require_eager(start), y=require_eager(end)), "series", "date")


@register_rule("time_length(x, unit = 'second')")
def translate_time_length(context: Context, x: SyntaxNode, unit: SyntaxNode) -> Value:
    """An interval's months and years depend on the calendar, so only units of a fixed length are accepted."""
    name = str(unit.value).removesuffix("s")
    if not x.is_call_to("interval") or len(x.args) != 2 or any(x.keywords) or name not in _DURATION_UNITS:
        raise RuleMismatchError("has a translation only for an interval(), in units of up to a week")
    units = SyntaxNode("constant", _DURATION_UNITS[name])
    return rewrite_call(
        "difftime(end, start, units = units)", context, start=x.args[0], end=x.args[1], units=units
    )
