"""Reads input columns as terms, and converts terms between kinds."""

import math
import unicodedata
from collections.abc import Sequence

from tidymod.data.column import Column
from tidymod.interop.sql.dialects import READ_SECONDS, READ_TEXT
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.functions import absolute
from tidymod.interop.sql.terms import (
    Term,
    apply_template,
    choose,
    look_up,
    make_condition,
    select_case,
    to_logical,
)

SECONDS_PER_DAY = 86400
TEMPORAL_KINDS = ("date", "datetime", "zoned")
_NUMBER_AS_TEXT = (
    "CASE WHEN {0} = FLOOR({0}) AND ABS({0}) < 1e15 THEN CAST(CAST({0} AS BIGINT) AS TEXT) "
    "ELSE CAST({0} AS TEXT) END"
)


def read_column(source: Term, trained: Column) -> Term:
    """Cast the table's column `source` to the type that it had in training."""
    labels = () if trained.labels is None else trained.labels
    if trained.kind == "logical" or (len(labels) and all(isinstance(label, bool) for label in labels)):
        flag = to_logical(source)
        return to_text(flag) if trained.is_nominal else flag
    if trained.is_temporal:
        is_utc = trained.values.tz is None or str(trained.values.tz) == "UTC"
        return apply_template(READ_SECONDS, source, kind=trained.kind if is_utc else "zoned")
    if trained.is_nominal and not len(labels):
        return _merge_spellings(apply_template(READ_TEXT, source, kind="text"), trained.levels)
    is_numeric = trained.is_numeric or (
        len(labels) and all(isinstance(label, int | float) for label in labels)
    )
    if trained.is_duration or not is_numeric:
        raise NotLowerableError(f"its type ({trained.type.description})")
    number = Term("CAST({0} AS DOUBLE PRECISION)", (source,), may_be_nan=True)
    return to_text(number, trained.levels) if trained.is_nominal else number


def _merge_spellings(text: Term, levels: Sequence[str]) -> Term:
    """Replace the composed and decomposed Unicode forms of each level by the level."""
    spellings = {unicodedata.normalize(form, level): level for level in levels for form in ("NFC", "NFD")}
    other_spellings = sorted(spellings.keys() - set(levels))
    return select_case(((make_condition(text, "=", key), spellings[key]) for key in other_spellings), text)


def to_number(x: Term) -> Term:
    """As in R, dates and durations are days, and datetimes are seconds."""
    if x.kind == "text":
        raise NotLowerableError("the use of levels as numbers or in an order")
    return x / SECONDS_PER_DAY if x.kind in ("date", "duration") else x


def to_text(x: Term, levels: Sequence[str] = ()) -> Term:
    """Return the level of each row. A number has the one of `levels` that it equals to 15 digits."""
    if x.kind == "text":
        return x
    if x.kind == "logical":
        return choose(x, "TRUE", "FALSE")
    if x.kind != "number" or not levels:
        raise NotLowerableError(f"the conversion of the type {x.kind} to text")
    novel = apply_template(_NUMBER_AS_TEXT, x, kind="text")
    return select_case(((_match_digits(x, float(level)), level) for level in levels), novel)


def _match_digits(x: Term, number: float) -> Term:
    if not 0 < abs(number) < 1e15:
        return make_condition(x, "=", number)
    return make_condition(absolute(x - number), "<=", 10.0 ** (math.floor(math.log10(abs(number))) - 14) / 2)


def restrict_levels(
    text: Term, levels: Sequence[str], novel: str | None = None, missing: str | None = None
) -> Term:
    """Keep `levels`, and replace other levels by `novel` and NULL by `missing`."""
    return look_up(text, levels, levels, novel, missing)
