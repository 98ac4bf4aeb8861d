"""The column types by name."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tidymod.data.column_types.base import ColumnType

COLUMN_TYPES: dict[str, ColumnType] = {}  # in the order in which they are matched against an array
