"""The rules by which values of different types or spellings are equal, for `==`, `isin` and joins."""

import datetime
import functools
from collections.abc import Iterable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.factor_levels import format_level, normalize_text
from tidymod.data.pandas_interop import infer_column_type


def is_factor(value: Any) -> bool:
    return isinstance(getattr(value, "dtype", None), pd.CategoricalDtype)


def _normalize_value(value: Any) -> Any:
    return normalize_text(value) if isinstance(value, str) else value


def _map_distinct(column: pd.Series, convert: Any) -> pd.Series:
    """Convert each distinct value once. Return `column` itself if no value changes."""
    codes, distinct = pd.factorize(column)
    values = distinct.tolist()
    converted = [convert(value) for value in values]
    if converted == values:
        return column
    return pd.Series(pd.Series(converted).array.take(codes, allow_fill=True))


def normalize_column(column: pd.Series) -> pd.Series:
    """Return a text column in Unicode NFC. Any other column is returned as it is."""
    if isinstance(column.dtype, pd.StringDtype) and column.str.isascii().all():
        return column
    return _map_distinct(column, _normalize_value) if infer_column_type(column) == "string" else column


def _to_timestamp(value: Any, time_zone: Any) -> Any:
    if not isinstance(value, str | datetime.date | np.datetime64):
        return value
    try:
        timestamp = pd.Timestamp(value)
    except ValueError:
        return value
    # Text without a time zone is read in the column's, as pandas does for comparisons.
    return timestamp.tz_localize(time_zone) if isinstance(value, str) and timestamp.tz is None else timestamp


def _to_timedelta(value: Any) -> Any:
    try:
        return pd.Timedelta(value) if isinstance(value, str) else value
    except ValueError:
        return value


def match_levels_by_text(factor: pd.Series, values: Iterable[Any]) -> list[Any]:
    """Replace each value by the level with the same text. As in R, the level 4 is also the level "4"."""
    categories = factor.cat.categories
    levels = {format_level(level): level for level in categories}
    if isinstance(categories, pd.DatetimeIndex):
        values = (_to_timestamp(value, categories.tz) for value in values)
    return [levels.get(format_level(value), value) for value in values]


def align_values(column: pd.Series, values: list[Any]) -> tuple[pd.Series, list[Any]]:
    """Convert a column and scalars to types for which pandas' equality follows this module's rules."""
    if is_factor(column):
        texts = [format_level(level) for level in column.cat.categories]
        if len(set(texts)) == len(texts):
            return column, match_levels_by_text(column, values)
        return _map_distinct(column, format_level), [format_level(value) for value in values]
    if column.dtype.kind == "m":
        return column, [_to_timedelta(value) for value in values]
    if column.dtype.kind in "biuf" or not any(isinstance(value, str | datetime.date) for value in values):
        return column, values
    if infer_column_type(column) in ("date", "datetime"):
        timestamps = pd.DatetimeIndex(column)
        return pd.Series(timestamps), [_to_timestamp(value, timestamps.tz) for value in values]
    if any(isinstance(value, str) and not value.isascii() for value in values):
        return normalize_column(column), [_normalize_value(value) for value in values]
    return column, values


def format_numbers_for_text(column: pd.Series, values: list[Any]) -> list[Any]:
    """Return `values` with numbers as text if `column` holds text, so that "4" equals 4 as it does in R."""
    if not isinstance(column.dtype, pd.StringDtype):
        return values
    return [format_level(value) if isinstance(value, Real) else value for value in values]


def _to_label_texts(column: pd.Series) -> pd.Series:
    if not is_factor(column):
        return _map_distinct(column, format_level)
    texts = pd.array([format_level(level) for level in column.cat.categories], dtype="str")
    return pd.Series(texts.take(column.cat.codes.to_numpy(), allow_fill=True))


def _get_label_kind(column: pd.Series) -> str:
    kind = infer_column_type(column.cat.categories if is_factor(column) else column)
    return {"integer": "double", "date": "datetime"}.get(kind, kind)


def align_columns(left: pd.Series, right: pd.Series) -> tuple[pd.Series, pd.Series]:
    """As `align_values`, for two columns. A column that needs no conversion is returned as it is."""
    kinds = (_get_label_kind(left), _get_label_kind(right))
    if "string" not in kinds:
        return left, right
    if "datetime" in kinds:
        time_zone = pd.DatetimeIndex(left if kinds[0] == "datetime" else right).tz
        parse_date = functools.partial(_to_timestamp, time_zone=time_zone)
        return _map_distinct(left, parse_date), _map_distinct(right, parse_date)
    if kinds[0] != kinds[1]:
        has_factor = is_factor(left) or is_factor(right)
        return (_to_label_texts(left), _to_label_texts(right)) if has_factor else (left, right)
    return _normalize_labels(left), _normalize_labels(right)


def _normalize_labels(column: pd.Series) -> pd.Series:
    if not is_factor(column):
        return normalize_column(column)
    is_normalized = all(level == _normalize_value(level) for level in column.cat.categories)
    return column if is_normalized else _to_label_texts(column)
