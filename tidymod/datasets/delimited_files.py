"""Reads delimited text, with the column types and names that readr or base R gives."""

import io
import lzma
import math
import zipfile
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from tidymod.core.errors import DataError, warn
from tidymod.core.validation import check_choice, check_integer, check_string, make_argument_error
from tidymod.datasets.base_reader import BASE_READER_OPTIONS, build_base_frame
from tidymod.datasets.column_parsing import ColumnTypes, parse_column, resolve_column_types
from tidymod.datasets.sources import get_suffixes, read_bytes

_COMPRESSION_BY_SUFFIX = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zip": "zip"}
_DELIMITER_BY_SUFFIX = {".csv": ",", ".tsv": "\t"}


def infer_delimiter(location: str) -> str | None:
    """Return the delimiter that the file name implies, or None."""
    suffixes = [suffix for suffix in get_suffixes(location) if suffix not in _COMPRESSION_BY_SUFFIX]
    return _DELIMITER_BY_SUFFIX.get(suffixes[-1]) if suffixes else None


def _repair_names(names: list[str]) -> list[str]:
    """Give each empty or repeated name its column number as a suffix, as in "x...3"."""
    counts = Counter(names)
    return [
        name if name and counts[name] == 1 else f"{name}...{number}" for number, name in enumerate(names, 1)
    ]


def _read_cells(location: str, **options: Any) -> pd.DataFrame:
    """Return every field as text, including the header."""
    content = read_bytes(location)
    compression = _COMPRESSION_BY_SUFFIX.get("".join(get_suffixes(location)[-1:]))
    options |= {"header": None, "dtype": "str", "na_filter": False, "compression": compression}
    try:
        try:
            return pd.read_csv(io.BytesIO(content), **options)
        except UnicodeDecodeError:
            warn(f"load_data(): {location!r} is not UTF-8 text, so it was read as Windows-1252.")
            return pd.read_csv(io.BytesIO(content), encoding="cp1252", encoding_errors="replace", **options)
    except pd.errors.EmptyDataError:
        return pd.DataFrame()
    except (ValueError, OSError, EOFError, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise DataError(
            f"load_data() cannot read {location!r} as delimited text: {str(error).strip()}"
        ) from None


def _guess_delimiter(location: str, skip: int) -> str:
    def count_fields(delim: str) -> int:
        return _read_cells(location, sep=delim, skiprows=skip, nrows=1).shape[1]

    return max(",\t;|", key=count_fields)


def _read_base_cells(location: str, options: dict[str, Any]) -> pd.DataFrame:
    """Also accept a header that is one field shorter than the rows, as `write.table` writes it."""
    try:
        return _read_cells(location, **options)
    except DataError:
        field_count = _read_cells(location, **options | {"nrows": 1}).shape[1]
        return _read_cells(location, **options, names=range(field_count + 1))


def _check_strings(name: str, value: Any) -> list[str]:
    strings = list(value) if pd.api.types.is_list_like(value) else [value]
    return [check_string(name, string) for string in strings]


def read_delimited_file(
    location: str,
    delim: str,
    col_names: bool | Sequence[str],
    na: str | Sequence[str],
    skip: int,
    n_max: int | None,
    reader: str,
    col_types: ColumnTypes | None = None,
    decimal_mark: str = ".",
) -> pd.DataFrame:
    if delim == "guess":
        delim = _guess_delimiter(location, check_integer("skip", skip, 0))
    if not (isinstance(delim, str) and len(delim) == 1 and delim.isascii()):
        raise make_argument_error("delim", 'one ASCII character or "guess"', delim)
    check_choice("decimal_mark", decimal_mark, (".", ","))
    missing_texts, header_row_count = _check_strings("na", na), int(col_names is True)
    names = [] if isinstance(col_names, bool) else _check_strings("col_names", col_names)
    max_row_count = None if n_max in (None, math.inf) else check_integer("n_max", n_max, 0)
    options: dict[str, Any] = {
        "sep": delim,
        "skiprows": check_integer("skip", skip, 0),
        "nrows": None if max_row_count is None else max(max_row_count + header_row_count, 1),
    }
    if reader in BASE_READER_OPTIONS:
        options |= BASE_READER_OPTIONS[reader] | {"sep": r"\s+" if delim == " " else delim}
        cells = _read_base_cells(location, options)
        if header_row_count and len(cells):
            names = _read_cells(location, **options | {"nrows": 1}).iloc[0].tolist()
        rows = cells.iloc[header_row_count:].iloc[:max_row_count]
        return build_base_frame(rows, names, missing_texts, decimal_mark)
    cells = _read_cells(location, skipinitialspace=delim != " ", **options)
    column_count = cells.shape[1]
    if header_row_count and column_count:
        names = [name.strip(" \t") for name in cells.iloc[0]]
    if reader == "fread":
        names += [""] * (column_count - len(names))
        names = [name or f"V{number}" for number, name in enumerate(names, 1)]
    names = [*names[:column_count], *(f"X{index + 1}" for index in range(len(names), column_count))]
    rows = cells.iloc[header_row_count:].iloc[:max_row_count]
    names = _repair_names(names)
    types = resolve_column_types(col_types, names)
    return pd.DataFrame(
        {
            name: parse_column(rows[index].rename(name), missing_texts, types[index], decimal_mark, reader)
            for index, name in enumerate(names)
            if types[index] != "_"
        }
    )
