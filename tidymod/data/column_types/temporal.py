"""Dates and datetimes, whose values are a pandas DatetimeArray."""

import datetime
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.column import Column
from tidymod.data.column_types.base import ColumnType, read_factor
from tidymod.data.storage import convert_time_unit, get_dtype_name, read_timestamps, restore_objects


class TemporalType(ColumnType):
    is_temporal = True

    def read_array(self, array: Any) -> Column:
        dtype_name = get_dtype_name(array.dtype)
        exact = np.array(array) if dtype_name == "object" else None
        return Column(read_timestamps(array), self.name, dtype=dtype_name, exact=exact)

    def to_array(self, column: Column) -> Any:
        if column.dtype == "object":
            return restore_objects(column.values, column.exact)
        return super().to_array(column)

    def to_series(self, column: Column) -> pd.Series:
        return pd.Series(convert_time_unit(column.values, column.dtype))

    def concat_columns(self, first: Column, second: Column) -> Column:
        return second.holding(pd.DatetimeIndex(first.values).append(pd.DatetimeIndex(second.values)).array)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if not column.is_temporal:
            return None
        result = trained.holding(_convert_time_zone(name, column.values, trained.values.tz))
        result.exact, result.dtype = column.exact, trained.dtype or get_dtype_name(trained.values.dtype)
        return result


class DateType(TemporalType):
    name, description, glimpse_label = "date", "dates", "date"
    selector_types, r_classes = ("date",), ("Date",)
    inferred_dtypes = ("date",)
    template_dtype = "datetime64[ns]"

    def matches(self, array: Any) -> bool:
        # pandas has no date dtype, so timestamps that are all at midnight are treated as dates.
        return array.dtype.kind == "M" and (
            array.dtype.type is datetime.date or _are_all_midnight(pd.DatetimeIndex(array, copy=False))
        )

    def to_factor(self, column: Column) -> Column:
        return read_factor(np.asarray(column.values.strftime("%Y-%m-%d"), dtype=object), column)

    def format_cell(self, value: Any) -> str:
        return f"{value:%Y-%m-%d}"


class DatetimeType(TemporalType):
    name, description, glimpse_label = "datetime", "dates with times", "dttm"
    selector_types, r_classes = ("datetime",), ("POSIXct", "POSIXt")
    dtype_kinds, inferred_dtypes = "M", ("datetime",)
    template_dtype = "datetime64[ns, UTC]"


def _convert_time_zone(name: str, values: Any, time_zone: Any) -> Any:
    if values.tz == time_zone:
        return values
    if values.tz is None or time_zone is None:
        raise DataError(
            f"Column {name!r} had time zone {time_zone} in training, but now has {values.tz}. "
            "Give both a time zone, or neither, with .dt.tz_localize()."
        )
    return values.tz_convert(time_zone)


def _are_all_midnight(timestamps: pd.DatetimeIndex) -> bool:
    if timestamps.tz is not None:
        return False
    ticks, ticks_per_day = timestamps.asi8, np.timedelta64(1, "D") // np.timedelta64(1, timestamps.unit)
    # The first rows reject most datetime columns. NumPy's `//` is five times faster than its `%`.
    return all(
        ((part // ticks_per_day * ticks_per_day == part) | (part == pd.NaT.value)).all()
        for part in (ticks[:64], ticks)
    )
