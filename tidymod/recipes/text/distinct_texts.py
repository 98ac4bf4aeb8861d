"""The distinct texts of a column, and calls of a user's function on them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import describe_value
from tidymod.data.column import Column


def get_distinct_texts(column: Column) -> tuple[list[str], np.ndarray]:
    """Return the texts that a nominal column uses, and each row's index into them, or -1 where missing."""
    is_used = column.count_levels() > 0
    lookup = np.append(np.cumsum(is_used) - 1, -1)
    return [column.levels[code] for code in np.flatnonzero(is_used).tolist()], lookup[column.values]


def call_on_texts(name: str, function: Callable[[pd.Series], Any], texts: Sequence[str]) -> list[Any]:
    """Return the results of the user's `function`, the argument `name`, for a Series of `texts`."""
    if not len(texts):
        return []
    hint = f"`{name}` receives a Series of strings, and must return one result for each"
    try:
        results = function(pd.Series(texts, dtype="str"))
    except (AttributeError, TypeError) as error:
        raise ArgumentError(f"{hint}, but it raised {type(error).__name__}: {error}") from error
    if isinstance(results, str) or not np.iterable(results):
        raise ArgumentError(f"{hint}, but it returned {describe_value(results)}.")
    values = results.tolist() if isinstance(results, pd.Series | np.ndarray) else list(results)
    if len(values) != len(texts):
        raise ArgumentError(f"{hint}, but it returned {len(values):,} for {len(texts):,} strings.")
    return values
