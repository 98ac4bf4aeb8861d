"""The types whose values are one NumPy array, with NaN where missing."""

from typing import Any

import numpy as np
import pandas as pd

from tidymod.data.column import WEIGHT_DTYPE_NAMES, Column
from tidymod.data.column_types.base import ColumnType, concat_as_series, read_factor
from tidymod.data.durations import from_days, to_days
from tidymod.data.nested_frames import NestedFrameArray
from tidymod.data.storage import (
    are_whole_numbers,
    build_integers,
    convert_time_unit,
    get_dtype_name,
    is_nullable,
    read_numbers,
    restore_objects,
)

_INTEGER_AS_FLOAT_DTYPE = "float64"  # the `dtype` of integers that expressions receive as floats


class NumpyType(ColumnType):
    has_rounded_values = False  # whether `values` may be floats that round large integers or times

    def read_array(self, array: Any) -> Column:
        column = Column(array, self.name)
        column.dtype = get_dtype_name(array.dtype)
        if not isinstance(array, np.ndarray) or array.dtype.hasobject:
            column.values, column.exact = read_numbers(array, self.name)
            if column.dtype in WEIGHT_DTYPE_NAMES:
                column.weighting, column.dtype = column.dtype, None
        return column

    def to_standard_array(self, column: Column) -> Any:
        return pd.array(column.numbers, dtype=column.weighting) if column.weighting else column.numbers

    def to_factor(self, column: Column) -> Column:
        return read_factor(column.values, column)

    def find_missing(self, column: Column) -> np.ndarray:
        return np.asarray(pd.isna(column.values))

    def make_missing(self, template: Column, row_count: int) -> Column:
        return template.holding(np.full(row_count, np.nan))

    def concat_columns(self, first: Column, second: Column) -> Column:
        if self.has_rounded_values and first.type is self:
            return concat_as_series(first, second)
        values = np.concatenate([first.values, second.values])
        return second.holding(values, "double" if first.kind == "double" != second.kind else None)


def _cast_numbers(column: Column, trained: Column) -> Column:
    result = trained.holding(column.numbers if column.kind == "logical" else column.values)
    result.weighting = None
    return result


class DoubleType(NumpyType):
    name, description, glimpse_label = "double", "numbers", "dbl"
    selector_types, r_classes = ("double", "numeric"), ("numeric",)
    dtype_kinds, inferred_dtypes = "f", ("floating", "mixed-integer-float", "decimal")
    template_dtype = float
    is_numeric = True

    def to_array(self, column: Column) -> Any:
        if column.dtype == "object":
            return restore_objects(self.to_standard_array(column), column.exact)
        return super().to_array(column)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if column.kind in ("integer", "logical"):
            return _cast_numbers(column, trained)
        return super().cast_column(name, column, trained)

    def format_cell(self, value: Any) -> str:
        return f"{value:.7g}"


class IntegerType(NumpyType):
    name, description, glimpse_label = "integer", "integers", "int"
    selector_types, r_classes = ("integer", "numeric"), ("integer",)
    dtype_kinds, inferred_dtypes = "iu", ("integer",)
    template_dtype = int
    is_numeric = has_rounded_values = True

    def _holds_integers(self, column: Column) -> bool:
        # A step may have put fractions in a column of integers.
        return column.values.dtype.kind != "f" or column.exact is not None or are_whole_numbers(column.values)

    def to_standard_array(self, column: Column) -> Any:
        if column.weighting is None and self._holds_integers(column):
            return build_integers(column.values, column.exact, is_nullable(column.dtype))
        return super().to_standard_array(column)

    def to_array(self, column: Column) -> Any:
        if column.dtype not in (None, _INTEGER_AS_FLOAT_DTYPE):
            return super().to_array(column)
        if column.exact is None and column.missing.any():
            return column.numbers  # computed by a step, like its other numeric results
        return self.to_standard_array(column.replace(dtype=None))

    def to_series(self, column: Column) -> pd.Series:
        if column.dtype == _INTEGER_AS_FLOAT_DTYPE:
            return pd.Series(column.numbers)
        return super().to_series(column)

    def to_factor(self, column: Column) -> Column:
        if self._holds_integers(column):
            return read_factor(build_integers(column.values, column.exact, False), column)
        return super().to_factor(column)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if trained.dtype is None and trained.values.dtype.kind == "f":
            # A saved model without `dtype` was trained on floats if an integer was missing.
            trained = trained.replace(dtype=_INTEGER_AS_FLOAT_DTYPE)
        if column.kind not in ("double", "logical") or column.is_duration:
            return super().cast_column(name, column, trained)
        if column.kind == "logical" or are_whole_numbers(column.values):
            return _cast_numbers(column, trained)
        result = trained.holding(column.values, "double")
        result.dtype = "int64"  # see `partition_by_type`
        return result


class LogicalType(NumpyType):
    name, description, glimpse_label = "logical", "True and False", "lgl"
    selector_types = r_classes = ("logical",)
    dtype_kinds, inferred_dtypes = "b", ("boolean", "empty")
    template_dtype = bool
    is_logical = True

    def to_standard_array(self, column: Column) -> Any:
        missing = column.missing
        if missing.any() or is_nullable(column.dtype):
            return pd.arrays.BooleanArray(column.values == 1, missing)
        return column.values.astype(bool, copy=False)

    def to_factor(self, column: Column) -> Column:
        codes = np.where(column.missing, -1, column.values).astype(np.int32)
        return Column(codes, "factor", column.roles, ("FALSE", "TRUE"), [False, True], origin=column.origin)

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if not column.is_duration and column.is_binary():
            return trained.holding(column.numbers)
        return super().cast_column(name, column, trained)


class DurationType(NumpyType):
    """Timedeltas, as days. Steps treat them as doubles, so a column has that `kind` and `is_duration` set."""

    name, description = "duration", "timedeltas"
    selector_types, r_classes = DoubleType.selector_types, DoubleType.r_classes
    dtype_kinds, inferred_dtypes = "m", ("timedelta",)
    template_dtype = "timedelta64[us]"
    is_numeric = has_rounded_values = True

    def read_array(self, array: Any) -> Column:
        exact = pd.TimedeltaIndex(array).to_numpy(copy=True)
        return Column(to_days(exact), dtype=get_dtype_name(array.dtype), exact=exact, is_duration=True)

    def to_standard_array(self, column: Column) -> Any:
        return pd.array(from_days(column.values) if column.exact is None else column.exact)

    def to_series(self, column: Column) -> pd.Series:
        return pd.Series(convert_time_unit(self.to_standard_array(column), column.dtype))


class OtherType(NumpyType):
    """Objects that no other type matches."""

    name, description = "other", "objects of mixed or unknown type"
    selector_types = ("other",)
    template_dtype = "complex128"

    def matches(self, array: Any) -> bool:
        # Inferring the type from the values would build every nested frame.
        return array.dtype.kind == "c" or array.dtype.type is pd.DataFrame

    def read_array(self, array: Any) -> Column:
        cells = array.to_numpy() if isinstance(array, NestedFrameArray) else np.asarray(array, dtype=object)
        return Column(cells, self.name)

    def to_standard_array(self, column: Column) -> Any:
        series = pd.Series(column.values)  # pandas has types for periods and intervals
        return column.values if series.dtype == object else series.array

    def cast_column(self, name: str, column: Column, trained: Column) -> Column | None:
        if column.type is not self and (column.is_duration or column.is_opaque):
            # The model was trained before these values had a type of their own.
            return trained.holding(np.asarray(column.to_series(), dtype=object))
        return super().cast_column(name, column, trained)
