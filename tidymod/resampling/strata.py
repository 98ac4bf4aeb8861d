"""Stratification by class, with rare classes pooled, or by quantile bins of a numeric column."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, warn
from tidymod.core.validation import check_integer, check_number, make_argument_error
from tidymod.data.durations import is_duration, to_days
from tidymod.data.factor_levels import factorize, format_level, make_collation_key
from tidymod.data.pandas_interop import get_column_kind, infer_column_type
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dsl.selector_nodes import pull_column
from tidymod.rng.stream import sample_int
from tidymod.solvers.quantiles import compute_sorted_quantiles, format_bin_edges, format_interval_names

_DEFAULT_POOL = 0.1
_MIN_CLASS_SIZE = 5  # If classes are not pooled at random, those with fewer rows share one stratum.
_UNSTRATIFIED_WARNING = "Too little data to stratify, so resampling is unstratified."

# Each row's stratum code (-1 if it is assigned at random), and the stratum names.
StrataEncoding = tuple[np.ndarray, list[str]]


def group_rows_by_code(codes: np.ndarray, count: int) -> list[np.ndarray]:
    """Return the ascending row indices for each code from 0 to `count` - 1."""
    if count <= 5:
        return [np.flatnonzero(codes == code) for code in range(count)]
    # NumPy sorts 16-bit integers by radix.
    order = np.argsort(codes.astype(np.uint16) if count <= 2**16 else codes, kind="stable")
    ends = np.bincount(codes, minlength=count).cumsum().tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends])]


class Strata:
    """A column's strata. Missing and pooled rows are assigned to a random stratum on each draw, as in R."""

    def __init__(
        self, values: pd.Series, breaks: int = 4, pool: float | None = None, nunique: int = 5, depth: int = 20
    ) -> None:
        self.breaks = breaks = check_integer("breaks", breaks, 1)
        self.pool = None if pool is None else check_number("pool", pool, 0, 1)
        self.keeps_rare_classes = False  # True if R's default `pool` would leave at most one stratum
        column_type = get_column_kind(values)
        if COLUMN_TYPES[column_type].is_opaque:
            hint = " Stratify by a column from extract_surv_status()." if column_type == "surv" else ""
            raise DataError(
                f"`strata` must hold numbers, text or categories, but {values.name!r} is "
                f"{values.dtype}.{hint}"
            )
        numbers = _as_numbers(values) if column_type in ("double", "integer", "date", "datetime") else None
        if numbers is not None and _has_more_values_than(numbers, nunique):
            encoding = _encode_quantile_bins(numbers, breaks, depth)
        else:
            encoding = self._encode_classes(values)
        if encoding is None:
            warn(_UNSTRATIFIED_WARNING)
        self.codes, self.names = encoding or (np.zeros(len(values), dtype=np.int8), ["strata1"])
        self.unassigned_rows = np.flatnonzero(self.codes < 0)

    def _encode_classes(self, values: pd.Series) -> StrataEncoding | None:
        codes, levels = factorize(values)
        counts = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
        pool = _DEFAULT_POOL if self.pool is None else self.pool
        is_present = counts > 0
        is_common = counts / max(len(codes), 1) >= pool
        if self.pool is None and np.count_nonzero(is_common) < 2 <= np.count_nonzero(is_present):
            is_kept = counts >= _MIN_CLASS_SIZE
            self.keeps_rare_classes = bool(is_kept.any())
            return _recode_levels(codes, levels, is_kept, is_present & ~is_kept)
        self.pool = pool
        return _recode_levels(codes, levels, is_present & is_common, np.zeros_like(is_common))

    def stratify_remainder(self, values: pd.Series, fraction: float) -> Strata:
        """Return the strata of `values`, a `fraction` of the rows. As in R, `pool` refers to all rows."""
        return Strata(values, self.breaks, None if self.pool is None else min(self.pool / fraction, 1))

    def draw_codes(self) -> np.ndarray:
        codes = self.codes.copy()
        codes[self.unassigned_rows] = sample_int(len(self.names), len(self.unassigned_rows), replace=True)
        return codes

    def draw_rows(self) -> list[np.ndarray]:
        """Return the row indices of each non-empty stratum."""
        return [rows for rows in group_rows_by_code(self.draw_codes(), len(self.names)) if len(rows)]


def get_strata_column(data: pd.DataFrame, strata: Any) -> pd.Series | None:
    """Return the column that `strata` selects, or None if `strata` is None."""
    if isinstance(strata, pd.Series | np.ndarray):
        raise make_argument_error("strata", 'the name of a column, such as "class" or `_.price`', strata)
    return None if strata is None else pull_column(data, strata, "strata")


def build_strata(data: pd.DataFrame, strata: Any, breaks: int, pool: float | None) -> Strata | None:
    column = get_strata_column(data, strata)
    return None if column is None else Strata(column, breaks, pool)


def format_pooling_note(strata: Strata | None) -> str:
    """Return the line that a split prints if `strata` makes its rows differ from R's, or else ""."""
    if strata is None or not strata.keeps_rare_classes:
        return ""
    return f"\nStratified by a rare class that R would pool. Pass pool={_DEFAULT_POOL} for R's rows."


def add_stratification_suffix(description: str, strata: Any) -> str:
    return description if strata is None else f"{description} using stratification"


def _as_numbers(values: pd.Series) -> np.ndarray:
    if is_duration(values):
        return to_days(values)
    if infer_column_type(values) in ("date", "datetime"):
        timestamps = pd.DatetimeIndex(values)
        return np.where(timestamps.isna(), np.nan, timestamps.asi8)
    return values.to_numpy(dtype=float, na_value=np.nan)


def _has_more_values_than(numbers: np.ndarray, limit: int) -> bool:
    # The first 256 rows are usually sufficient.
    return any(np.count_nonzero(~np.isnan(pd.unique(part))) > limit for part in (numbers[:256], numbers))


def _encode_quantile_bins(numbers: np.ndarray, breaks: int, depth: int) -> StrataEncoding | None:
    if len(numbers) // breaks < depth:
        breaks = len(numbers) // depth
        if breaks >= 2:
            warn(f"Each quantile would hold fewer than {depth} rows, so stratification uses {breaks} breaks.")
    if breaks < 2:
        return None
    missing = np.isnan(numbers)
    ordered = np.sort(numbers)[: len(numbers) - np.count_nonzero(missing)]
    edges = np.unique(compute_sorted_quantiles(ordered, np.arange(breaks + 1) / breaks))
    codes = np.zeros(len(numbers), dtype=np.min_scalar_type(-len(edges)))
    for edge in edges[1:-1]:
        codes += numbers > edge
    codes[missing] = -1
    return codes, format_interval_names(format_bin_edges(edges))


def _recode_levels(
    codes: np.ndarray, levels: list[Any], is_kept: np.ndarray, is_merged: np.ndarray
) -> StrataEncoding | None:
    """Create one stratum for each level where `is_kept`, and one for all levels where `is_merged`."""
    if not is_kept.any():
        return None
    if is_merged.any():
        is_kept[is_merged.argmax()] = True
    # R orders strata by their text, even where a factor has another order.
    names = {level: format_level(levels[level]) for level in np.flatnonzero(is_kept).tolist()}
    order = sorted(names, key=lambda level: make_collation_key(names[level]))
    recoded = np.full(len(levels) + 1, -1, dtype=np.min_scalar_type(-len(order) - 1))
    recoded[order] = np.arange(len(order))
    if np.count_nonzero(is_merged) > 1:
        first = int(is_merged.argmax())
        recoded[:-1][is_merged] = recoded[first]
        names[first] += " and other rare classes"
    return recoded[codes], [names[level] for level in order]


def make_strata(
    x: Sequence[Any] | np.ndarray | pd.Series | pd.Categorical,
    breaks: int = 4,
    nunique: int = 5,
    pool: float | None = None,
    depth: int = 20,
) -> pd.Categorical:
    """Return the stratum of each value, as stratified resampling assigns it.

    Numbers are cut into quantile bins, and each class is a stratum. Missing values and rare classes join the
    other strata at random. With too little data there is one stratum, and a warning.

    Parameters
    ----------
    x : array-like
        Numbers, dates, text or categories.
    breaks : int, default 4
        The number of quantile bins.
    nunique : int, default 5
        Numbers with at most this many distinct values are treated as classes.
    {resampling.pool}
    depth : int, default 20
        The minimum average number of rows in a bin. `breaks` is lowered to reach it.

    Returns
    -------
    Categorical
        The stratum of each value of `x`.

    Examples
    --------
    >>> make_strata(range(100), breaks=2).value_counts()
    [0,49.5]     50
    (49.5,99]    50
    Name: count, dtype: int64
    """
    if np.ndim(x) != 1:
        raise make_argument_error("x", "a column or a list of values", x)
    nunique, depth = check_integer("nunique", nunique, 1), check_integer("depth", depth, 1)
    strata = Strata(pd.Series(x), breaks, pool, nunique, depth)
    return pd.Categorical.from_codes(strata.draw_codes(), strata.names)
