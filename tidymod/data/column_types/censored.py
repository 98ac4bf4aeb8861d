"""The column type of `Surv()`."""

from typing import Any

import numpy as np

from tidymod.data.column import Column
from tidymod.data.column_types.base import ColumnType
from tidymod.data.surv_array import SurvArray, SurvDtype


class SurvType(ColumnType):
    """`Column.values` are complex numbers, whose two parts are the bounds of the event time."""

    name, description, glimpse_label = "surv", "Surv() times", "Surv"
    selector_types, r_classes = ("surv",), ("Surv",)
    template_dtype = SurvDtype()

    def matches(self, array: Any) -> bool:
        return isinstance(array.dtype, SurvDtype)

    def read_array(self, array: Any) -> Column:
        return Column(array.to_complex(), self.name, dtype=array.dtype.name)

    def to_standard_array(self, column: Column) -> SurvArray:
        return SurvArray.from_complex(column.values, SurvDtype.construct_from_string(column.dtype or "Surv"))

    def to_array(self, column: Column) -> SurvArray:
        return self.to_standard_array(column)

    def find_missing(self, column: Column) -> np.ndarray:
        return np.isnan(column.values.real)
