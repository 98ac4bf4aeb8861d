"""Converts the text of a file's column to the type that readr guesses, or to a given one."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from tidymod.core.errors import format_count, format_list, warn
from tidymod.core.validation import check_choice, make_argument_error
from tidymod.dsl.evaluation_operators import standardize_dtype, take_series

type ColumnType = str | Sequence[str]  # a letter, or a factor's levels
type ColumnTypes = str | Mapping[str, ColumnType]

_LOGICAL = "T|F|t|f|TRUE|FALSE|True|False|true|false"
# A value such as "007" is an identifier, so its column stays text.
_NUMBER = (
    r"(?:(?:[+-][0-9]+|0|[1-9][0-9]*|[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]*)?|[+-]?\.[0-9]+)"
    r"(?:[eE][+-]?[0-9]+)?|[+-]?[Ii]nf|NaN"
)
_DATE = "[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}"
_TIME = r"[0-9]{1,2}:[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?"
_DATETIME = rf"{_DATE}(?:[T ]{_TIME}(?:Z|[+-][0-9]{{2}}(?::?[0-9]{{2}})?)?)?"


def _parse_times(texts: pd.Series) -> pd.Series:
    return pd.to_timedelta(texts.where(texts.str.count(":") == 2, texts + ":00"))


# The first pattern that matches every value of a column determines its type.
_PARSER_BY_PATTERN: dict[str, Callable[[pd.Series], pd.Series]] = {
    _LOGICAL: lambda texts: texts.str.startswith(("T", "t")),
    _NUMBER: lambda texts: texts.str.replace(",", "").astype(float),
    _TIME: _parse_times,
    _DATE: lambda texts: pd.to_datetime(texts.str.replace("/", "-"), format="ISO8601"),
    _DATETIME: lambda texts: pd.to_datetime(texts.str.replace("/", "-"), format="ISO8601", utc=True),
}
# The values that each type letter accepts, and their parser. "007" is a number once the type is given.
_PARSER_BY_LETTER: dict[str, tuple[str, Callable[[pd.Series], pd.Series]]] = {
    "d": (
        r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[Ii]nf)|NaN",
        lambda texts: texts.astype(float),
    ),
    "i": ("[+-]?[0-9]{1,10}", lambda texts: texts.astype(np.int64)),
    "l": (f"{_LOGICAL}|0|1", lambda texts: texts.str.startswith(("T", "t", "1"))),
    "D": (_DATE, _PARSER_BY_PATTERN[_DATE]),
    "T": (_DATETIME, _PARSER_BY_PATTERN[_DATETIME]),
}
_FREAD_PARSERS = [
    ("TRUE|FALSE|True|False|true|false", _PARSER_BY_PATTERN[_LOGICAL]),
    *(_PARSER_BY_LETTER[letter] for letter in "dDT"),
]
_LETTERS = (*_PARSER_BY_LETTER, "c", "f", "?", "_")


def resolve_column_types(col_types: ColumnTypes | None, names: Sequence[str]) -> list[ColumnType]:
    """Return the type of each of the columns `names`."""
    types: list[ColumnType]
    if isinstance(col_types, str) and len(col_types) == len(names):
        types = list(col_types)
    elif isinstance(col_types, Mapping | None):
        type_by_name = col_types or {}
        if unknown_names := [name for name in type_by_name if name not in (*names, ".default")]:
            warn(f"load_data(): `col_types` names {format_list(unknown_names)}, which the file lacks.")
        types = [type_by_name.get(name, type_by_name.get(".default", "?")) for name in names]
    else:
        raise make_argument_error(
            "col_types", f"a dict, or one letter for each of {len(names)} columns", col_types
        )
    return [
        list(item) if pd.api.types.is_list_like(item) else check_choice("col_types", item, _LETTERS)
        for item in types
    ]


def _guess_values(texts: pd.Series, reader: str) -> pd.Series:
    for pattern, parse in _FREAD_PARSERS if reader == "fread" else _PARSER_BY_PATTERN.items():
        # The first few values usually rule a type out.
        if all(part.str.fullmatch(f"(?:{pattern})").all() for part in (texts.head(20), texts)):
            with suppress(ValueError):  # an impossible date leaves the column as text
                return parse(texts)
    return texts


def _expand_values(values: pd.Series, is_parsed: np.ndarray) -> pd.Series:
    """Return `values` in the rows `is_parsed`, and missing values in the others."""
    return standardize_dtype(
        take_series(values, np.where(is_parsed, np.cumsum(is_parsed) - 1, -1), fill=True)
    )


def _warn_about_invalid_values(texts: pd.Series) -> None:
    if len(texts):
        warn(
            f"load_data(): column {texts.name!r} has {format_count(len(texts), 'value')} that its "
            f"`col_types` entry does not allow, such as {texts.iloc[0]!r}. They are read as missing."
        )


def parse_column(
    cells: pd.Series, missing_texts: list[str], column_type: ColumnType, decimal_mark: str, reader: str
) -> pd.Series:
    texts = cells.str.strip(" \t").reset_index(drop=True)
    texts = texts.mask(texts.isin(missing_texts))
    if column_type == "c":
        return texts
    if column_type == "f" or not isinstance(column_type, str):
        levels = texts.dropna().unique() if column_type == "f" else column_type
        _warn_about_invalid_values(texts[texts.notna() & ~texts.isin(levels)])
        return pd.Series(pd.Categorical(texts.where(texts.isin(levels)), levels))
    # An empty cell does not determine the type, and is missing unless the column is text.
    is_informative = (texts.notna() & (texts != "")).to_numpy()
    fields = texts.str.translate(str.maketrans(",.", ".,")) if decimal_mark == "," else texts
    if column_type == "?":
        values = _guess_values(fields[is_informative], reader)
        return texts if values.dtype == texts.dtype or texts.empty else _expand_values(values, is_informative)
    pattern, parse = _PARSER_BY_LETTER[column_type]
    is_valid = is_informative & fields.str.fullmatch(f"(?:{pattern})").to_numpy(dtype=bool)
    if column_type in ("D", "T"):  # the pattern also matches an impossible date
        times = pd.to_datetime(fields.str.replace("/", "-"), format="ISO8601", errors="coerce", utc=True)
        is_valid &= times.notna().to_numpy()
    _warn_about_invalid_values(texts[is_informative & ~is_valid])
    return _expand_values(parse(fields[is_valid]), is_valid)
