"""Token columns, whose values are `TokenLists`. Only steps create them."""

from typing import Any

import numpy as np

from tidymod.data.column import Column
from tidymod.data.column_types.base import ColumnType
from tidymod.data.token_lists import TokenLists


class TokenType(ColumnType):
    name, description = "tokenlist", "tokens"
    selector_types = ("tokenlist",)
    r_classes = ("textrecipes_tokenlist",)
    template_dtype = object

    def read_array(self, array: Any) -> Column:
        return Column(TokenLists.from_lists([None] if row is None else row for row in array), self.name)

    def to_standard_array(self, column: Column) -> np.ndarray:
        """Return a list of strings for each row, and None for a missing row."""
        rows = np.fromiter(column.values.to_lists(), object, len(column.values))
        rows[column.missing] = None
        return rows

    def find_missing(self, column: Column) -> np.ndarray:
        return column.values.find_missing_rows()

    def make_missing(self, template: Column, row_count: int) -> Column:
        return template.holding(TokenLists.from_lists([[None]] * row_count))

    def concat_columns(self, first: Column, second: Column) -> Column:
        return second.holding(TokenLists.from_lists([*first.values.to_lists(), *second.values.to_lists()]))

    def describe_column(self, column: Column) -> str:
        return "tokens (step_tf() and step_tfidf() convert them to numbers)"
