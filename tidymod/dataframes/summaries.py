"""`summary` of a column or a frame."""

import shutil
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_integer
from tidymod.data.pandas_interop import check_frame, get_column_indices, infer_column_type
from tidymod.dataframes.verb_context import FRAME_TYPES
from tidymod.dsl.aliases import Frame
from tidymod.dsl.generics import summary
from tidymod.dsl.pipe import implements

_COLUMN_GAP = 3


class FrameSummary(dict[str, pd.Series]):
    """The `summary` of each column of a frame, by column name. It prints as R's table."""

    def __repr__(self) -> str:
        max_width = shutil.get_terminal_size().columns
        bands: list[list[list[str]]] = []
        used_width = max_width
        for name, statistics in self.items():
            lines = _format_statistics(name, statistics)
            width = len(lines[0]) + _COLUMN_GAP
            if used_width + width > max_width:
                bands.append([])
                used_width = 0
            bands[-1].append(lines)
            used_width += width
        return "\n\n".join(map(_format_band, bands))


def _format_band(columns: list[list[str]]) -> str:
    widths = [len(lines[0]) + _COLUMN_GAP for lines in columns]
    rows = zip_longest(*columns, fillvalue="")
    return "\n".join("".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows)


def _format_statistics(name: str, statistics: pd.Series) -> list[str]:
    """Return the heading and one line for each statistic, all of the same width."""
    labels, values = list(map(str, statistics.index)), list(map(_format_value, statistics))
    label_width, value_width = max(map(len, labels), default=0), max(map(len, values), default=0)
    lines = [
        f"{label:<{label_width}}: {value:>{value_width}}" for label, value in zip(labels, values, strict=True)
    ]
    width = max(map(len, [name, *lines]))
    return [name.center(width), *(line.ljust(width) for line in lines)]


def _format_value(value: Any) -> str:
    if pd.isna(value):
        return "NA"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M:%S}".removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.5g}"
    return str(value)


def _compute_quartiles(values: pd.Series) -> dict[str, Any]:
    lower, median, upper = values.quantile([0.25, 0.5, 0.75])
    quartiles = {"Min.": values.min(), "1st Qu.": lower, "Median": median, "Mean": values.mean()}
    return quartiles | {"3rd Qu.": upper, "Max.": values.max()}


def _count_levels(values: pd.Series, max_count: int) -> dict[str, int]:
    counts = values.value_counts(sort=False).rename(str)
    if len(counts) <= max_count:
        return counts.to_dict()
    counts = counts.sort_values(ascending=False, kind="stable")
    return counts.iloc[: max_count - 1].to_dict() | {"(Other)": counts.iloc[max_count - 1 :].sum()}


@implements(summary, np.ndarray, pd.Series)
def summarize_column(object: np.ndarray | pd.Series, *, maxsum: int = 100) -> pd.Series:
    """Return the range, quartiles and mean of numbers or times, or up to `maxsum` counts of levels."""
    if object.ndim != 1:
        raise DataError(f"summary() takes one column or a frame, not an array with {object.ndim} dimensions.")
    values, maxsum = pd.Series(object), check_integer("maxsum", maxsum, 2)
    kind, missing_count = infer_column_type(values), int(values.isna().sum())
    if values.dtype.kind in "mM":
        statistics = _compute_quartiles(values)
    elif kind in ("date", "datetime"):
        statistics = _compute_quartiles(pd.to_datetime(values))
    elif kind in ("double", "integer"):
        statistics = _compute_quartiles(pd.Series(values.to_numpy(dtype=float, na_value=np.nan)))
    elif kind in ("factor", "ordered"):
        statistics = _count_levels(values, max(maxsum - (missing_count > 0), 2))
    elif kind == "logical":
        true_count = int(values.sum())
        statistics = {"FALSE": len(values) - missing_count - true_count, "TRUE": true_count}
    else:
        statistics = {"Length": len(values), "Class": "character" if kind == "string" else "list"}
    if missing_count:
        statistics["NA's"] = missing_count
    return pd.Series(statistics, name=values.name)


@implements(summary, *FRAME_TYPES)
def summarize_frame(object: Frame, *, maxsum: int = 7) -> FrameSummary:
    """Return the summary of each column, with up to `maxsum` lines for a factor."""
    frame = check_frame(object)
    indices = get_column_indices(frame)
    return FrameSummary(
        {name: summarize_column(frame.iloc[:, i], maxsum=maxsum) for name, i in indices.items()}
    )
