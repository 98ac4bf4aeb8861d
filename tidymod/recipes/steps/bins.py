"""Steps that bin numeric columns into factors."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import (
    allow_none,
    check_bool,
    check_integer,
    check_numbers,
    check_string,
    make_argument_error,
    make_options_check,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import format_level, make_numbered_labels, make_syntactic_name
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_positive_integer
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.basis_expansions import get_finite_values
from tidymod.recipes.steps.levels import make_factor_column
from tidymod.solvers.quantiles import compute_sorted_quantiles, format_bin_edges, format_interval_names


class BinningState(NamedTuple):
    edges: np.ndarray  # empty if the column stays numeric
    levels: tuple[str, ...] = ()
    is_open_ended: bool = False
    has_missing_level: bool = False  # True if the first level represents missing values


class BinningStep(ColumnStep):
    accepts = ("numeric",)
    tidy_placeholders = {"value": np.nan}

    def apply_column(self, name: str, column: Column, learned: BinningState) -> Column:
        if not learned.levels:
            return column
        x = column.numbers
        edges = learned.edges
        if len(edges) <= 16:  # for few edges, comparisons are faster than binary search
            codes = sum((x > edge for edge in edges[1:-1]), np.zeros(len(x), dtype=np.int8)).astype(np.int32)
        else:
            codes = edges[1:-1].searchsorted(x).astype(np.int32)
        codes[np.isnan(x)] = -1
        codes += learned.has_missing_level
        if not learned.is_open_ended:
            codes[(x < edges[0]) | (x > edges[-1])] = -1
        return make_factor_column(column, codes, learned.levels)

    def tidy(self, columns: Sequence[str], learned: Mapping[str, BinningState]) -> Mapping[str, Any]:
        edges = [learned[name].edges for name in columns]
        return {"terms": np.repeat(columns, list(map(len, edges))), "value": np.concatenate(edges)}


def _check_labels(name: str, value: Any) -> tuple[str, ...]:
    if np.ndim(value) != 1 or len(set(value)) < len(value):
        raise make_argument_error(name, "a list of distinct labels", value)
    return tuple(map(format_level, value))


class Discretize(BinningStep):
    num_breaks: int = 4
    min_unique: int = 10
    options: Any = None
    action = "Discretize numeric variables from"
    checks = {
        "num_breaks": partial(check_integer, low=2),
        "min_unique": check_positive_integer,
        "options": make_options_check(
            cuts=partial(check_integer, low=2),
            min_unique=check_positive_integer,
            prefix=allow_none(check_string),
            labels=allow_none(_check_labels),
            keep_na=check_bool,
            infs=check_bool,
            na_rm=check_bool,
        ),
    }

    def learn_column(self, name: str, column: Column, table: Table) -> BinningState:
        get_option = self.options.get
        values = np.sort(get_finite_values(name, column))
        bin_count = get_option("cuts", self.num_breaks)
        keep_na = get_option("keep_na", True)
        has_missing = len(values) < len(table)
        if has_missing and not (keep_na or get_option("na_rm")):
            raise DataError(f"Column {name!r} has missing values. Set `keep_na` or `na_rm` in `options`.")
        distinct_count = np.count_nonzero(np.diff(values)) + 1 + has_missing
        if distinct_count < max(get_option("min_unique", self.min_unique) * (bin_count + 1), 2 + has_missing):
            self.emit_warning(
                f"Column {name!r} has too few distinct values for {bin_count} bins, so it stays numeric. "
                "Lower `min_unique`."
            )
            return BinningState(np.empty(0))
        edges = np.unique(compute_sorted_quantiles(values, np.linspace(0, 1, bin_count + 1)))
        if len(edges) <= bin_count:
            self.emit_warning(
                f"Column {name!r} has tied quantiles, so it gets {len(edges) - 1} bins, not {bin_count}."
            )
        if get_option("infs", True):
            edges[[0, -1]] = -np.inf, np.inf
        labels = get_option("labels") or make_numbered_labels("", len(edges) - 1)
        prefix = get_option("prefix", "bin")
        if len(labels) != len(edges) - 1:
            raise DataError(f"Column {name!r} gets {len(edges) - 1} bins, but `labels` names {len(labels)}.")
        if prefix is None:
            levels = ["[missing]", *(get_option("labels") or format_interval_names(format_bin_edges(edges)))]
        else:
            levels = [
                (prefix if get_option("labels") else make_syntactic_name(prefix)) + label
                for label in ("_missing", *labels)
            ]
        has_missing_level = has_missing and keep_na
        return BinningState(edges, tuple(levels[0 if has_missing_level else 1 :]), False, has_missing_level)


@step(Discretize)
def step_discretize(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    num_breaks: MaybeTune[int] = 4,
    min_unique: MaybeTune[int] = 10,
    options: Mapping[str, Any] | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Cut numeric columns into bins with about equal numbers of training rows.

    The edges are quantiles of the training values, and each column becomes a factor with levels such as
    "bin1". Tied quantiles give fewer bins, with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    num_breaks : int, default 4
        The number of bins, at least 2.
    min_unique : int, default 10
        A column with fewer than `min_unique * (num_breaks + 1)` distinct values stays numeric, with a
        warning.
    options : dict, default None
        `prefix` starts each level ("bin"; None names the intervals), and `labels` replaces the bin numbers.
        `infs` (True) extends the outer bins to infinity. `keep_na` (True) adds a level for missing values if
        the training rows have any; without it, they need `na_rm=True`. `cuts` and `min_unique` override
        `num_breaks` and `min_unique`.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_cut, step_percentile

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_breaks` (2 to 10) and `min_unique` (5 to 15).

    `tidy` returns the columns `terms` (the selected columns), `value` (one row for each edge) and `id`.

    Examples
    --------
    >>> rec = recipe("price ~ sqft", load_data("Sacramento")) >> step_discretize(_.sqft, num_breaks=3)
    >>> juice(prep(rec)) >> count(_.sqft)
       sqft    n
    0  bin1  312
    1  bin2  309
    2  bin3  311
    """


class Cut(BinningStep):
    breaks: Any = None
    include_outside_range: bool = False
    action = "Cut numeric for"
    checks = {"breaks": check_numbers, "include_outside_range": check_bool}

    def validate(self) -> None:
        if not self.breaks or len(set(self.breaks)) < len(self.breaks):
            raise ArgumentError(f"`breaks` must be one or more distinct numbers, not {list(self.breaks)}.")

    def learn_column(self, name: str, column: Column, table: Table) -> BinningState:
        low = np.fmin.reduce(column.numbers, initial=min(self.breaks))
        high = np.fmax.reduce(column.numbers, initial=max(self.breaks))
        edges = np.unique([low, *self.breaks, high])
        if len(edges) < 2:
            raise DataError(
                f"Column {name!r} has no value other than the break {low:g}, so it cannot be cut."
            )
        edge_labels = format_bin_edges(edges)
        if self.include_outside_range:
            edge_labels[0] = "min"
            edge_labels[-1] = "max"
        return BinningState(edges, tuple(format_interval_names(edge_labels)), self.include_outside_range)


@step(Cut)
def step_cut(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    breaks: float | Sequence[float],
    include_outside_range: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Cut numeric columns into bins at given values.

    The edges are `breaks` and the limits of the training range. Each column becomes a factor whose levels
    name the intervals. An interval includes its upper edge, and the first also includes its lower edge.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    breaks : float or list of float
        The distinct values at which to cut.
    include_outside_range : bool, default False
        Whether new values beyond the outer edges go to the outermost bins. If False, they become missing.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_discretize

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (one row for each edge) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_cut(_.hp, breaks=[100, 200])
    >>> juice(prep(rec)) >> count(_.hp)
              hp   n
    0   [52,100]   9
    1  (100,200]  16
    2  (200,335]   7
    """
