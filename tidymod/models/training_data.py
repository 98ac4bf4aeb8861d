"""The training rows that a fit keeps for its reports and for `extract_mold`."""

from typing import NamedTuple

import pandas as pd

from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.formulas.design import Design


class TrainingData(NamedTuple):
    table: Table  # the training rows before encoding
    # A shallow copy of the frame that `table` views, so that pandas copies on write. None if it views none.
    frame: pd.DataFrame | None


def copy_design(design: Design) -> Design:
    """Return `design` without its caches, and with copies of the columns that view the user's frame."""
    copy = design.copy_without("cache", "x")
    copies: dict[int, Column] = {}

    def copy_column(column: Column) -> Column:
        if column.origin != "original" or column.is_unread:
            return column
        if id(column) not in copies:
            copies[id(column)] = column.copy()
        return copies[id(column)]

    def copy_columns(table: Table) -> dict[str, Column]:
        return {name: copy_column(column) for name, column in table.columns.items()}

    copy.columns = copy_columns(design)
    if design.source is not None:
        copy.source = design.source.set(copy_columns(design.source))
    copy.outcomes = tuple(map(copy_column, design.outcomes))
    if design.case_weights is not None:
        copy.case_weights = design.case_weights.copy()
    # `y` needs no copy, because `Outcome.encode_for_engine` has made one.
    return copy
