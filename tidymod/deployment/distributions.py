"""Summaries of input columns, from which drift is measured without the training rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.column import Column, describe_column_type
from tidymod.data.table import Table
from tidymod.deployment.prototype import InputField

_DECILES = np.arange(1, 10) / 10


class InputDistribution(NamedTuple):
    """The training rows' count in each bin of a column. The last two bins are new levels and missing."""

    field: InputField
    edges: np.ndarray  # the distinct deciles; empty for a nominal column
    counts: np.ndarray


def _get_numbers(field: InputField, column: Column) -> np.ndarray:
    if column.missing.all():
        return np.full(len(column.missing), np.nan)
    if field.is_temporal and column.is_temporal:
        return np.where(column.missing, np.nan, column.values.as_unit("s").asi8)
    if field.is_temporal or not column.is_numeric_or_logical:
        raise DataError(
            f"Column {field.name!r} had the type {field.type} in training, but now holds "
            f"{describe_column_type(column)}. Convert it to its training type."
        )
    return column.numbers


def count_bins(field: InputField, edges: np.ndarray, column: Column) -> np.ndarray:
    """Return the row count of each level or interval, then of new levels, and then of missing values."""
    if field.is_nominal:
        bin_count = len(field.levels)
        bins = column.as_factor().recode(field.levels, novel=bin_count)
    else:
        # Each edge has a bin of its own, so a shift away from a heavily tied value shows in either direction.
        numbers, bin_count = _get_numbers(field, column), 2 * len(edges) + 1
        bins = np.searchsorted(edges, numbers, "left") + np.searchsorted(edges, numbers, "right")
    return np.bincount(np.where(column.missing, bin_count + 1, bins), minlength=bin_count + 2)


def _compute_edges(numbers: np.ndarray) -> np.ndarray:
    """Return the distinct deciles. One that is not tied lies between two values, so that its bin is empty."""
    numbers = numbers[np.isfinite(numbers)]
    if not len(numbers):
        return np.empty(0)
    return np.unique(np.quantile(numbers, _DECILES, method="midpoint"))


def summarize_inputs(fields: Sequence[InputField], frame: pd.DataFrame) -> tuple[InputDistribution, ...]:
    """Return the distribution of each field in `frame`, except for free text and custom column types."""
    table, distributions = Table.from_frame(frame, [field.name for field in fields]), []
    for field in fields:
        column = table[field.name]
        if field.levels or not (field.is_nominal or column.is_opaque):
            edges = np.empty(0) if field.is_nominal else _compute_edges(_get_numbers(field, column))
            distributions.append(InputDistribution(field, edges, count_bins(field, edges, column)))
    return tuple(distributions)
