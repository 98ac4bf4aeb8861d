"""`skim`, which summarizes each column with statistics that suit its type."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.validation import check_cell_count
from tidymod.data.factor_levels import format_level
from tidymod.data.pandas_interop import infer_column_type
from tidymod.dataframes.concatenation import concatenate_frames
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.verb_context import VerbContext, check_unique_names, frame_verb
from tidymod.dsl.aliases import Frame, Selection
from tidymod.dsl.evaluation_operators import as_series, take_series

# Maps a column without missing values, and its groups, to statistics with one value for each group.
type Skimmer = Callable[[pd.Series, GroupIndex], dict[str, Any]]

_BARS = np.array(list("▁▂▃▅▆▇"))
_BIN_COUNT = 5
_TOP_LEVEL_COUNT = 4


class SkimFrame(pd.DataFrame):
    """The result of `skim`. It prints one table for each column type."""

    def __repr__(self) -> str:
        frame = pd.DataFrame(self)
        if frame.empty or "skim_type" not in frame:
            return repr(frame)
        tables = []
        for skim_type, rows in frame.groupby("skim_type", sort=False):
            other_prefixes = tuple(f"{name}." for name in _SKIMMERS if name != skim_type)
            names = [
                name for name in frame if name != "skim_type" and not str(name).startswith(other_prefixes)
            ]
            table = rows[names].rename(columns=lambda name: str(name).removeprefix(f"{skim_type}."))  # noqa: B023
            text = table.to_string(index=False, float_format=_format_number)
            tables.append(f"Variable type: {skim_type}\n{text}")
        return "\n\n".join(tables)

    def _repr_html_(self) -> None:
        """Make notebooks show the text tables instead of one wide table."""


def _format_number(value: float) -> str:
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e15 else f"{value:.3g}"


def _draw_histograms(values: pd.Series, groups: GroupIndex) -> list[str]:
    """Return a bar for each of five equal intervals, which are closed on the right, in each group."""
    finite_rows = np.flatnonzero(np.isfinite(values))
    values, groups = take_series(values, finite_rows), groups.take(finite_rows)
    grouped = groups.group_column(values)
    low, high = grouped.min().to_numpy()[groups.codes], grouped.max().to_numpy()[groups.codes]
    bins = sum(
        values.to_numpy() > low + index * ((high - low) / _BIN_COUNT) for index in range(1, _BIN_COUNT)
    )
    cells = groups.codes * _BIN_COUNT + np.where(low == high, _BIN_COUNT // 2, bins)
    counts = np.bincount(cells, minlength=groups.count * _BIN_COUNT).reshape(-1, _BIN_COUNT)
    heights = np.ceil(len(_BARS) * counts / np.maximum(counts.max(axis=1, keepdims=True), 1)).astype(int)
    return ["".join(_BARS[np.maximum(row - 1, 0)]) if row.any() else " " for row in heights]


def _format_top_counts(values: pd.Series, groups: GroupIndex) -> list[str]:
    """Return the most frequent levels of each group, as in "set: 50, ver: 50"."""
    labels = [format_level(level)[:3] for level in values.cat.categories]
    check_cell_count(groups.count * len(labels), "skim()")
    cells = groups.codes * len(labels) + values.cat.codes.to_numpy()
    counts = np.bincount(cells, minlength=groups.count * len(labels)).reshape(groups.count, len(labels))
    top_codes = np.argsort(-counts, axis=1, kind="stable")[:, :_TOP_LEVEL_COUNT]
    return [
        ", ".join(f"{labels[code]}: {row[code]}" for code in codes)
        for row, codes in zip(counts, top_codes, strict=True)
    ]


def _skim_numbers(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    values = values.astype(float)
    grouped = groups.group_column(values)
    quartiles = {f"p{percent}": grouped.quantile(percent / 100) for percent in (25, 50, 75)}
    moments = {"mean": grouped.mean(), "sd": grouped.std()}
    return moments | {
        "p0": grouped.min(),
        **quartiles,
        "p100": grouped.max(),
        "hist": _draw_histograms(values, groups),
    }


def _skim_text(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    values = values.astype("str")
    lengths = values.str.len()
    return {
        "min": groups.group_column(lengths).min(),
        "max": groups.group_column(lengths).max(),
        "empty": groups.group_column(lengths == 0).sum(),
        "n_unique": groups.group_column(values).nunique(),
        "whitespace": groups.group_column(values.str.isspace()).sum(),
    }


def _skim_factor(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    values = values.astype("category")
    return {
        "ordered": np.full(groups.count, values.cat.ordered),
        "n_unique": groups.group_column(values).nunique(),
        "top_counts": _format_top_counts(values, groups),
    }


def _skim_logical(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    values = values.astype(bool)
    return {
        "mean": groups.group_column(values).mean(),
        "count": _format_top_counts(values.astype("category"), groups),
    }


def _skim_times(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    grouped = groups.group_column(values)
    return {
        "min": grouped.min(),
        "max": grouped.max(),
        "median": grouped.median(),
        "n_unique": grouped.nunique(),
    }


def _skim_cells(values: pd.Series, groups: GroupIndex) -> dict[str, Any]:
    lengths = pd.Series([len(cell) if hasattr(cell, "__len__") else 1 for cell in values], dtype=int)
    return {
        "min_length": groups.group_column(lengths).min(),
        "max_length": groups.group_column(lengths).max(),
    }


_SKIMMERS: dict[str, Skimmer] = {
    "character": _skim_text,
    "Date": _skim_times,
    "difftime": _skim_times,
    "factor": _skim_factor,
    "list": _skim_cells,
    "logical": _skim_logical,
    "numeric": _skim_numbers,
    "POSIXct": _skim_times,
}
_SKIM_TYPE_BY_COLUMN_TYPE = {
    "string": "character", "duration": "difftime", "factor": "factor", "ordered": "factor",
    "logical": "logical", "double": "numeric", "integer": "numeric",
}  # fmt: skip


def _classify_column(column: pd.Series) -> tuple[str, pd.Series]:
    """Return skimr's name for the type of `column`, and the column in a dtype that its skimmer accepts."""
    column_type = infer_column_type(column)
    if column_type not in ("date", "datetime"):
        return _SKIM_TYPE_BY_COLUMN_TYPE.get(column_type, "list"), column
    times = pd.Series(pd.DatetimeIndex(column))
    is_date = times.dt.tz is None and times.dt.normalize().equals(times)
    return "Date" if is_date else "POSIXct", times


def _skim_column(verb_context: VerbContext, name: str, skim_type: str, column: pd.Series) -> pd.DataFrame:
    groups = verb_context.groups
    rows = np.flatnonzero(column.notna())
    present_groups = groups.take(rows)
    statistics = _SKIMMERS[skim_type](take_series(column, rows), present_groups)
    columns = [
        ("skim_type", [skim_type] * groups.count),
        ("skim_variable", [name] * groups.count),
        *verb_context.take_columns(verb_context.group_keys, groups.first_rows).items(),
        ("n_missing", groups.sizes - present_groups.sizes),
        ("complete_rate", pd.Series(present_groups.sizes) / groups.sizes),
        *((f"{skim_type}.{label}", values) for label, values in statistics.items()),
    ]
    check_unique_names([label for label, _values in columns], "skim")
    return pd.DataFrame({label: as_series(values) for label, values in columns})


@frame_verb
def skim(data: Frame, /, *columns: Selection) -> pd.DataFrame:
    """Summarize each column with statistics that suit its type.

    Use it for a first look at data. Missing values are counted and then skipped. A grouped frame is
    summarized within each group.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to summarize. The default is all but the grouping columns.

    Returns
    -------
    DataFrame
        One row for each column and group, sorted by type, which prints as one table for each type. It has
        `skim_type`, `skim_variable`, the grouping columns, `n_missing`, `complete_rate` and statistics that
        are prefixed with their type, as in `numeric.mean`:

        - numeric: `mean`, `sd`, the quantiles `p0`, `p25`, `p50`, `p75` and `p100`, and `hist`.
        - character: the lengths `min` and `max`, and the counts `empty`, `n_unique` and `whitespace`.
        - factor: `ordered`, `n_unique` and `top_counts`.
        - logical: `mean` and `count`.
        - Date, POSIXct and difftime: `min`, `max`, `median` and `n_unique`.
        - list, for any other column: `min_length` and `max_length`.

    See Also
    --------
    glimpse, summary

    Examples
    --------
    >>> load_data("iris") >> skim(_.Sepal.Length, _.Species)
    Variable type: factor
    skim_variable  n_missing  complete_rate  ordered  n_unique                top_counts
          Species          0              1    False         3 set: 50, ver: 50, vir: 50
    <BLANKLINE>
    Variable type: numeric
    skim_variable  n_missing  complete_rate  mean    sd  p0  p25  p50  p75  p100  hist
     Sepal.Length          0              1  5.84 0.828 4.3  5.1  5.8  6.4   7.9 ▆▇▇▅▂

    """
    verb_context = VerbContext(data)
    names = verb_context.select_columns(columns) if columns else list(verb_context)
    typed_columns = [
        (name, *_classify_column(verb_context[name])) for name in names if name not in verb_context.group_keys
    ]
    typed_columns.sort(key=lambda typed_column: typed_column[1].lower())
    return SkimFrame(
        concatenate_frames([_skim_column(verb_context, *typed) for typed in typed_columns], "skim")
    )
