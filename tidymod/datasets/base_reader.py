"""Converts the fields of a text file to a frame by the rules of R's `read.csv` and `read.table`."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.factor_levels import make_syntactic_name
from tidymod.dsl.evaluation_operators import standardize_dtype

BASE_READER_OPTIONS: dict[str, dict[str, Any]] = {"read.csv": {}, "read.table": {"comment": "#"}}

_LOGICAL = "T|F|TRUE|FALSE|True|False|true|false"
_INTEGER = "[+-]?[0-9]{1,9}"
_NUMBER = r"[+-]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|(?i:inf|infinity|nan))"


def _parse_column(cells: pd.Series, missing_texts: list[str], decimal_mark: str) -> pd.Series:
    """A blank field is missing unless the column is text."""
    cells = cells.mask(cells.isin(missing_texts))
    texts = cells.str.strip(" \t")
    texts = texts.mask(texts == "")
    if decimal_mark == ",":
        texts = texts.str.translate(str.maketrans(",.", ".,"))
    present_texts = texts.dropna()
    if cells[texts.notna()].str.fullmatch(_LOGICAL).all():
        return standardize_dtype(texts.str.startswith(("T", "t")).astype("boolean").mask(texts.isna()))
    if not all(part.str.fullmatch(_NUMBER).all() for part in (present_texts.head(20), present_texts)):
        return cells
    is_integer = not texts.hasnans and texts.str.fullmatch(_INTEGER).all()
    return texts.astype(float).astype(np.int64 if is_integer else float)


def _make_unique_names(names: list[str]) -> list[str]:
    """Return R's `make.names(names, unique = TRUE)`, in which a name that was already valid has priority."""
    results = [make_syntactic_name(name) for name in names]
    reserved_names, used_names = set(results), set[str]()
    for index in sorted(range(len(names)), key=lambda index: results[index] != names[index]):
        stem, suffix = results[index], 0
        while results[index] in (reserved_names if suffix else used_names):
            suffix += 1
            results[index] = f"{stem}.{suffix}"
        used_names.add(results[index])
        reserved_names.add(results[index])
    return results


def build_base_frame(
    cells: pd.DataFrame, names: list[str], missing_texts: list[str], decimal_mark: str
) -> pd.DataFrame:
    """Return the typed frame. `names` is the header, or is empty if the file has none."""
    index = pd.RangeIndex(len(cells))
    if names and cells.shape[1] == len(names) + 1:
        index, cells = pd.Index(cells.iloc[:, 0]).rename(None), cells.iloc[:, 1:]
    names = [name.strip(" \t") for name in names[: cells.shape[1]]]
    names += [f"V{position + 1}" for position in range(len(names), cells.shape[1])]
    columns = (
        _parse_column(column, missing_texts, decimal_mark).set_axis(index) for _label, column in cells.items()
    )
    return pd.DataFrame(dict(zip(_make_unique_names(names), columns, strict=True)))
