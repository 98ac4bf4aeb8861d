"""Reads the vectors and matrices that users pass, with the names that error messages give them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count
from tidymod.core.validation import describe_value
from tidymod.data.durations import is_duration, to_days
from tidymod.data.pandas_interop import infer_column_type
from tidymod.data.polars_interop import from_polars
from tidymod.dsl.aliases import Vector
from tidymod.dsl.siuba_adapter import Symbolic

# A vector, or inside a data verb an expression that gives one.
type VectorInput = Vector | Symbolic

NUMERIC_TYPES = ("double", "integer")
_TYPE_DESCRIPTIONS = {
    "double": "numbers",
    "integer": "numbers",
    "string": "text",
    "factor": "categories",
    "ordered": "categories",
    "logical": "True and False",
}


class NamedVector(NamedTuple):
    values: Any  # a NumPy or extension array
    argument: str
    name: Any = None

    def __str__(self) -> str:
        return f"`{self.argument}`" + ("" if self.name is None else f" (column {self.name!r})")

    def make_type_error(self, expected: str, hint: str) -> DataError:
        actual = _TYPE_DESCRIPTIONS.get(infer_column_type(self.values), f"{self.values.dtype} values")
        return DataError(f"{self} must hold {expected}, but it holds {actual}. {hint}")


def read_vector(values: Any, argument: str) -> NamedVector:
    """Convert a Series, a 1-D array or a list to a `NamedVector`."""
    values = from_polars(values)
    if isinstance(values, pd.Series):
        return NamedVector(values.values, argument, values.name)
    if isinstance(values, list | tuple | range | pd.Index):
        values = pd.Series(values).values
    if not isinstance(values, np.ndarray | pd.api.extensions.ExtensionArray) or values.ndim != 1:
        shape = f" with shape {values.shape}" if hasattr(values, "shape") else ""
        raise UsageError(
            f"`{argument}` must be a Series, a list or a 1-D array, not {describe_value(values)}{shape}."
        )
    return NamedVector(values, argument)


def read_matrix(values: Any, argument: str) -> list[NamedVector]:
    """Return the columns of a frame, a matrix or a list of rows. A vector is one column."""
    if isinstance(values, pd.DataFrame):
        return [read_vector(column, argument) for _, column in values.items()]
    if isinstance(values, list | tuple) and values and np.ndim(values[0]) == 1:
        return [NamedVector(column.values, argument) for _, column in pd.DataFrame(values).items()]
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return [NamedVector(column, argument) for column in values.T]
    return [read_vector(values, argument)]


def to_float_array(column: NamedVector, hint: str = "Convert it with pd.to_numeric().") -> np.ndarray:
    values = column.values
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiu":
        return values.astype(float, copy=False)
    if is_duration(values):
        return to_days(values)
    if infer_column_type(values) not in NUMERIC_TYPES and not pd.isna(values).all():
        raise column.make_type_error("numbers", hint)
    return pd.Series(values).to_numpy(dtype=float, na_value=np.nan)


def check_lengths(truth: NamedVector, others: Sequence[NamedVector]) -> None:
    row_count = len(truth.values)
    for column in others:
        if len(column.values) != row_count:
            raise DataError(
                f"{truth} has {format_count(row_count, 'value')}, but {column} has {len(column.values):,}. "
                "They must have the same length."
            )
