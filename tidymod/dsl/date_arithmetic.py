"""Gives a plain number R's unit when it is combined with a date, a time or a duration."""

from typing import Any

import numpy as np
import pandas as pd

_DATE_OPERATORS = ("add", "sub")
_DURATION_OPERATORS = ("add", "sub", "lt", "le", "gt", "ge", "eq", "ne")


def _get_dtype_kind(value: Any) -> str:
    if isinstance(value, pd.Series):
        return value.dtype.kind
    if isinstance(value, pd.Timestamp | pd.Timedelta):
        return "M" if isinstance(value, pd.Timestamp) else "m"
    return "f" if isinstance(value, int | float | np.integer | np.floating) else "O"


def _infer_unit(value: Any) -> str | None:
    """Return "s" for times with a zone, "D" for dates and whole days, and None if the unit is ambiguous."""
    times = pd.Series(value).dropna()
    if isinstance(times.dtype, pd.DatetimeTZDtype):
        return "s"
    return "D" if (times == times.dt.floor("D")).all() else None


def convert_numbers_to_durations(operator_name: str, operands: list[Any]) -> list[Any]:
    """Return `operands` with a number as a duration, if the other operand decides its unit."""
    if operator_name not in _DURATION_OPERATORS:
        return operands
    kinds = list(map(_get_dtype_kind, operands))
    for time_index, number_index in ((0, 1), (1, 0)):
        has_unit = kinds[time_index] == "m" or (kinds[time_index] == "M" and operator_name in _DATE_OPERATORS)
        if has_unit and kinds[number_index] in "iuf" and (unit := _infer_unit(operands[time_index])):
            duration = pd.to_timedelta(operands[number_index], unit=unit)
            return [duration if index == number_index else value for index, value in enumerate(operands)]
    return operands
