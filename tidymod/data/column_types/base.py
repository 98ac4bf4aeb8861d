"""`ColumnType`, the operations that depend on what a column holds."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.data.column import Column
from tidymod.data.storage import restore_dtype
from tidymod.data.type_registry import COLUMN_TYPES


class ColumnType:
    """How columns of one type are recognised, stored and converted. Pass it to `register_column_type`.

    By default `Column.values` is a pandas array. To store another object, which must support `len` and
    `copy`, override `read_array`, `to_standard_array` and `take_values`. The other methods use those three.

    Attributes
    ----------
    name : str
        The value of `Column.kind`. Saved files store it.
    description : str
        The plural noun in "Column 'x' holds ...".
    selector_types : tuple of str
        The names that `has_type` and a step's `accepts` match.
    template_dtype : dtype or str
        The dtype of an empty array that `matches`. A loaded recipe has such arrays in place of its data.
    dtype_kinds : str
        The `dtype.kind` characters for which the default `matches` is True.
    inferred_dtypes : tuple of str
        The results of `pandas.api.types.infer_dtype` that select this type, if no type `matches`.
    glimpse_label : str
        The abbreviation that `glimpse` prints.
    r_classes : tuple of str
        The classes that `check_class` compares.
    """

    name: ClassVar[str]
    description: ClassVar[str]
    selector_types: ClassVar[tuple[str, ...]]
    template_dtype: ClassVar[Any]
    dtype_kinds: ClassVar[str] = ""
    inferred_dtypes: ClassVar[tuple[str, ...]] = ()
    glimpse_label: ClassVar[str] = "list"
    r_classes: ClassVar[tuple[str, ...]] = ("list",)
    # Each flag promises the storage that steps and models read. See `Column`.
    is_numeric: ClassVar[bool] = False
    is_logical: ClassVar[bool] = False
    is_nominal: ClassVar[bool] = False
    is_temporal: ClassVar[bool] = False

    @property
    def is_opaque(self) -> bool:
        """Whether a step must convert the values before a model can use them."""
        return not (self.is_numeric or self.is_logical or self.is_nominal or self.is_temporal)

    def matches(self, array: Any) -> bool:
        """Return whether a Series, a NumPy array or a pandas array has this type."""
        return array.dtype.kind in self.dtype_kinds

    def read_array(self, array: Any) -> Column:
        """Return a new column for a NumPy or pandas array of this type."""
        return Column(pd.array(array, copy=False), self.name)

    def to_standard_array(self, column: Column) -> Any:
        """Return the values as an array that pandas accepts."""
        return column.values

    def to_array(self, column: Column) -> Any:
        """Return the values for an output frame: in the training dtype, if it represents them exactly."""
        return restore_dtype(self.to_standard_array(column), column.dtype)

    def to_series(self, column: Column) -> pd.Series:
        """Return the values for an expression."""
        return pd.Series(self.to_standard_array(column))

    def to_factor(self, column: Column) -> Column:
        """Return a factor with a level for each distinct value."""
        return read_factor(self.to_standard_array(column), column)

    def find_missing(self, column: Column) -> np.ndarray:
        """Return a boolean mask of the missing values."""
        return np.asarray(pd.isna(self.to_standard_array(column)))

    def take_values(self, values: Any, rows: np.ndarray) -> Any:
        """Return `values` at the indices `rows`."""
        return values.take(rows)

    def make_missing(self, template: Column, row_count: int) -> Column:
        """Return `row_count` missing values with the metadata of `template`."""
        array = pd.array(self.to_standard_array(template)).take(np.full(row_count, -1), allow_fill=True)
        return template.holding(self.read_array(array).values)

    def concat_columns(self, first: Column, second: Column) -> Column:
        """Return the values of both columns with the metadata of `second`, which has this type."""
        return concat_as_series(first, second)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        """Return new data `column` with the metadata of `trained`, which has this type; None if it cannot."""
        if column.type is not self:
            return None
        result = trained.holding(column.values)
        result.exact = column.exact
        return result

    def describe_column(self, column: Column) -> str:
        """Return what `column` holds, for an error message."""
        return self.description

    def format_cell(self, value: Any) -> str:
        """Return a non-missing value of a frame as `glimpse` prints it."""
        return " ".join(str(value).split())


def read_factor(array: Any, source: Column) -> Column:
    """Return `array` as a factor with the roles and origin of `source`."""
    return COLUMN_TYPES["factor"].read_array(array).replace(roles=source.roles, origin=source.origin)


def concat_as_series(first: Column, second: Column) -> Column:
    joined = Column.from_array(pd.concat([first.to_series(), second.to_series()]))
    return second.replace(values=joined.values, exact=joined.exact)
