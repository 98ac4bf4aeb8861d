"""Reads numeric columns as one matrix, for the functions that take no formula or recipe."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.data.column import describe_column_type
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.data.table import FLOAT64, Table

type MatrixInput = pd.DataFrame | pd.Series | np.ndarray | Sequence[Any]


def to_numeric_frame(x: Any, argument: str) -> pd.DataFrame:
    """Return a frame, a vector or a matrix as a frame."""
    if isinstance(x, pd.Series | np.ndarray | list | tuple):
        try:
            return pd.DataFrame(x)
        except ValueError as error:
            raise DataError(f"`{argument}` must be a frame, a matrix or a vector. {error}") from None
    return check_frame(x, argument)


def _convert_columns(frame: pd.DataFrame, argument: str, names: Sequence[str]) -> np.ndarray:
    table = Table.from_frame(frame, names)
    for name in names:
        if not table[name].is_numeric_or_logical:
            raise DataError(
                f"`{argument}` must be numeric, but column {name!r} holds "
                f"{describe_column_type(table[name])}. Select the numeric columns."
            )
    return table.to_matrix(names)


def read_numeric_matrix(
    frame: pd.DataFrame, argument: str, names: Sequence[str] | None = None, allow_missing: bool = False
) -> np.ndarray:
    """Return the columns `names` of `frame`, by default all, as a new matrix of finite numbers."""
    reads_all = names is None
    names = list(get_column_indices(frame) if names is None else names)
    if not names or not (len(frame) or allow_missing):
        raise DataError(f"`{argument}` needs at least one row and one column.")
    if reads_all and all(dtype is FLOAT64 for dtype in frame.dtypes.values):
        matrix = np.array(frame.to_numpy(), order="F")
    else:
        matrix = _convert_columns(frame, argument, names)
    is_invalid = np.isinf(matrix) if allow_missing else ~np.isfinite(matrix)
    if np.count_nonzero(is_invalid):
        invalid_names = list(compress(names, is_invalid.any(axis=0)))
        problem = "infinite" if allow_missing else "missing or infinite"
        raise DataError(
            f"`{argument}` has {problem} values in {format_list(invalid_names)}. Drop those rows."
        )
    return matrix
