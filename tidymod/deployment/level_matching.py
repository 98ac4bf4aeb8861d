"""Matches numbers and logical values in a model's input to the levels of a nominal field.

JSON distinguishes a number from text, so the number 1 matches the level "01" and text stays as it is. Every
value in a CSV file is text, so only the spellings that CSV writers give a level are converted.
"""

from typing import Any

import pandas as pd

from tidymod.data.factor_levels import format_level, index_numeric_levels
from tidymod.deployment.prototype import InputField


def accepts_numbers(field: InputField) -> bool:
    """Whether a nominal field has levels such as "1" or "TRUE", which JSON may hold unquoted."""
    return any(level in ("TRUE", "FALSE") or level.lstrip("-")[:1].isdigit() for level in field.levels)


def match_json_levels(field: InputField, values: list[Any]) -> list[str | None]:
    """Convert each value by itself, so that text and numbers can be mixed in one request."""
    if all(value is None or isinstance(value, str) for value in values):
        return values
    levels = {number: field.levels[index] for number, index in index_numeric_levels(field.levels).items()}
    return [
        value if value is None or isinstance(value, str) else levels.get(text := format_level(value), text)
        for value in values
    ]


def match_csv_levels(field: InputField, values: pd.Series) -> pd.Series:
    """Convert "1.0" and "True", as CSV writers format a factor's values, to the levels "1" and "TRUE"."""
    is_new = values.notna() & ~values.isin(field.levels)
    if not is_new.any():
        return values
    if set(field.levels) <= {"FALSE", "TRUE"}:
        normalized = values.str.upper()
    else:
        normalized = values.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
    return values.mask(is_new & normalized.isin(field.levels), normalized)
