"""Recognises a column that holds the index of a frame that was saved to a file, or reset."""

import re
from functools import lru_cache

import numpy as np

# What pandas, Arrow, Polars and readr call an index or a first column that has no header.
_INDEX_NAME = re.compile(r"Unnamed: 0(?:_level_\d+)?(?:\.\d+)*|__index_level_\d+__|\.\.\.1|")
# These names are also given to real variables, so their values decide.
_AMBIGUOUS_NAME = re.compile(r"index|level_0|Unnamed: \d+")
_MIN_ROW_COUNT = 10
_MAX_SPAN_PER_ROW = 10  # an index keeps its numbers when rows are filtered or split


@lru_cache(maxsize=65536)  # each resample checks the same names
def is_index_name(name: str) -> bool:
    """Whether only a saved index has this name."""
    return _INDEX_NAME.fullmatch(name) is not None


@lru_cache(maxsize=65536)
def is_ambiguous_index_name(name: str) -> bool:
    """Whether a column of this name is an index if it holds row numbers."""
    return _AMBIGUOUS_NAME.fullmatch(name) is not None


def are_row_numbers(values: np.ndarray) -> bool:
    """Whether `values` are distinct, non-negative integers that are dense enough to number rows."""
    if values.dtype.kind not in "iu" or len(values) < _MIN_ROW_COUNT:
        return False
    is_dense = values.min() >= 0 and values.max() < _MAX_SPAN_PER_ROW * len(values)
    return bool(is_dense) and len(np.unique(values)) == len(values)
