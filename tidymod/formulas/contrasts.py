"""Encodes a factor as numeric columns, for dummy steps and formulas."""

from collections.abc import Sequence

import numpy as np

from tidymod.core.errors import DataError, format_count, format_list, warn
from tidymod.data.column import Column
from tidymod.data.sparse_block import IndicatorBlock, make_indicator_matrix
from tidymod.data.sparse_column import SparseColumn
from tidymod.data.table import check_size

# Text with more levels than this, mostly unique, is an id or an unparsed number.
_MAX_TEXT_LEVELS = 1000
_MIN_LAZY_COLUMNS, _MIN_LAZY_CELLS = 100, 2_000_000


def encode_known_levels(name: str, column: Column, levels: Sequence[str], location: str) -> np.ndarray:
    """Return codes into the training `levels`. Any other level becomes missing, with one warning."""
    if novel_levels := column.find_novel_levels(levels):
        warn(
            f"In {location}: column {name!r} has {format_count(len(novel_levels), 'level')} not seen in "
            f"training ({format_list(novel_levels)}) in {format_count(sum(novel_levels.values()), 'row')}, "
            "which become missing. To encode new levels, add step_novel() to a recipe."
        )
    return column.recode(levels)


def check_expandable(name: str, column: Column) -> None:
    """Raise if `column` has too many levels for one indicator column per level."""
    level_count, row_count = len(column.levels), len(column.values)
    if column.has_inferred_levels and level_count > max(_MAX_TEXT_LEVELS, row_count // 2):
        raise DataError(
            f"Column {name!r} is text with {level_count:,} different values in {row_count:,} rows (such as "
            f"{column.levels[0]!r}), too many for indicator columns. If it holds numbers, convert it; if it "
            "is an id, leave it out or use update_role(); otherwise pool it with step_other()."
        )
    check_size(0, level_count, f"Column {name!r}")


def uses_lazy_indicators(row_count: int, column_count: int, sparse: str = "auto") -> bool:
    """Whether a factor's indicators are stored as an `IndicatorBlock`, which by default large ones are."""
    if sparse != "auto":
        return sparse == "yes"
    return column_count >= _MIN_LAZY_COLUMNS and row_count * column_count >= _MIN_LAZY_CELLS


def make_indicator_columns(codes: np.ndarray, first: int, count: int, sparse: str = "auto") -> list[Column]:
    """Return an indicator column for each code in `range(first, count)`."""
    if not uses_lazy_indicators(len(codes), count - first, sparse):
        return list(map(Column, make_indicator_matrix(codes, first, count)))
    # A level that had no training row has a code of `count` or more, and no column.
    block = IndicatorBlock(codes, max(count, codes.max(initial=0) + 1), is_explicit=sparse == "yes")
    return [SparseColumn(block, code) for code in range(first, count)]


def apply_contrasts(codes: np.ndarray, contrasts: np.ndarray) -> np.ndarray:
    """Return a row for each column of the levels-by-contrasts matrix, with NaN where a code is missing."""
    check_size(len(codes), contrasts.shape[1], "The contrasts")
    return np.vstack([contrasts, np.full(contrasts.shape[1], np.nan)]).T.take(codes, axis=1)
