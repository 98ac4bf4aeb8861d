"""Column types and a step that are defined outside tidymod. Importing this module registers the types."""

import numpy as np
import pandas as pd

import tidymod as tm
from tidymod.extend import Column, ColumnType, Frozen, register_column_type


@register_column_type
class QuarterType(ColumnType):
    """Calendar quarters, in the default storage: a pandas array."""

    name, description, glimpse_label = "quarter", "calendar quarters", "qtr"
    selector_types = ("quarter",)
    template_dtype = pd.PeriodDtype("Q")

    def matches(self, array):
        return array.dtype == self.template_dtype


class Bounds(Frozen):
    """The values of a range column, which are not one array."""

    lower: np.ndarray
    upper: np.ndarray

    def __len__(self):
        return len(self.lower)

    def copy(self):
        return Bounds(self.lower.copy(), self.upper.copy())


@register_column_type
class RangeType(ColumnType):
    name, description = "range", "closed ranges"
    selector_types = ("range",)
    template_dtype = pd.IntervalDtype("float64", closed="both")

    def matches(self, array):
        return isinstance(array.dtype, pd.IntervalDtype) and array.dtype.closed == "both"

    def read_array(self, array):
        return Column(Bounds(array.left.to_numpy(), array.right.to_numpy()), self.name)

    def to_standard_array(self, column):
        return pd.arrays.IntervalArray.from_arrays(column.values.lower, column.values.upper, closed="both")

    def take_values(self, values, rows):
        return Bounds(values.lower[rows], values.upper[rows])


class QuarterIndex(tm.ColumnStep):
    action = "Quarter index of"
    accepts = ("quarter",)

    def apply_column(self, name, column, learned):
        index = 4.0 * (column.values.year - 2000) + column.values.quarter
        index[column.missing] = np.nan
        return column.holding(index, "double")


@tm.step(QuarterIndex)
def step_quarter_index(recipe, *columns, role=None, skip=False, id=None):
    """Replace each quarter by its index, which is 1 for the first quarter of 2000."""


class RangeWidth(tm.ColumnStep):
    action = "Width of"
    accepts = ("range",)

    def apply_column(self, name, column, learned):
        return column.holding(column.values.upper - column.values.lower, "double")


@tm.step(RangeWidth)
def step_range_width(recipe, *columns, role=None, skip=False, id=None):
    """Replace each range by its width."""
