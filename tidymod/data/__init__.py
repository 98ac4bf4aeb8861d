"""Columns, tables, factor levels and case weights, and their conversion from pandas and Polars."""

from tidymod.data.column_types import BUILT_IN_TYPES
from tidymod.data.type_registry import COLUMN_TYPES

# The types build `Column` objects, so the registry that `Column` reads cannot import them.
COLUMN_TYPES.update((column_type.name, column_type()) for column_type in BUILT_IN_TYPES)
