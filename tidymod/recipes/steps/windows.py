"""Steps that depend on row order (lags and moving windows), and the step that builds a profile grid."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from datetime import timedelta
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from tidymod.core.errors import ArgumentError, DataError, format_count
from tidymod.core.validation import (
    allow_none,
    check_bool,
    check_choice,
    check_integer,
    check_number,
    check_numbers,
    check_string,
    make_options_check,
)
from tidymod.data.column import Column, cast_to_training_type, describe_column_type
from tidymod.data.factor_levels import find_level, format_level
from tidymod.data.pandas_interop import make_object_array
from tidymod.data.row_groups import RowGroups
from tidymod.data.storage import MAX_EXACT_INTEGER
from tidymod.data.table import Table
from tidymod.dataframes.verb_context import check_unique_names
from tidymod.dsl.aliases import ColumnName, MaybeTune, Scalar, Selection
from tidymod.dsl.selector_nodes import select_single_name
from tidymod.grids import catalog
from tidymod.plan.nodes import ROW_WISE, RowDependence
from tidymod.recipes.argument_checks import (
    check_columns,
    check_fraction,
    check_positive_integer,
    check_window_size,
)
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.grouping import GROUP_CHECKS, GroupedState, GroupedStep, find_row_groups, map_groups
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.recipes.steps.imputation import compute_row_medians
from tidymod.solvers.quantiles import compute_sorted_quantiles

_WINDOW_CHUNK_VALUES = 1 << 20
_MAX_PROFILE_LENGTH = 10_000_000


def _check_lags(name: str, value: Any) -> tuple[int, ...]:
    return tuple(dict.fromkeys(check_integer(name, lag, low=0) for lag in check_numbers(name, value)))


def _get_large_integers(column: Column) -> np.ndarray | None:
    """Return an integer column's exact values if float64 would round any of them."""
    values = column.values
    if values.dtype.kind == "f" or not len(values):
        return column.exact
    return values if max(int(values.max()), -int(values.min())) >= MAX_EXACT_INTEGER else None


class Lag(GroupedStep, ExpandingStep):
    keep_original_cols: bool = False  # fields come from the first base class only
    lag: Any = 1
    prefix: str = "lag_"
    default: Any = None
    action = "Lagging"
    checks = {**GROUP_CHECKS, "lag": _check_lags, "prefix": check_string}

    @property
    def row_dependence(self) -> RowDependence:
        return RowDependence("lookback", max(self.lag)) if any(self.lag) else ROW_WISE

    def get_lagged_columns(self, state: StepState) -> Mapping[str, tuple[str, int]]:
        return {
            output: (name, lag)
            for name in state.columns
            for output, lag in zip(self.output_names(name, None), self.lag, strict=True)
        }

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [f"{self.prefix}{lag}_{name}" for lag in self.lag]

    def pad_column(self, name: str, column: Column, pad_count: int) -> Column:
        """Return `column` with `pad_count` rows of `default` prepended."""
        has_default = not pd.isna(self.default)
        if column.is_nominal:
            levels = column.levels
            code = find_level(self.default, levels) if has_default else -1
            if has_default and code < 0:
                levels, code = (*levels, format_level(self.default)), len(levels)
            return column.replace(
                values=np.append(np.full(pad_count, code, np.int32), column.values), levels=levels
            )
        if column.is_temporal:
            values = pd.DatetimeIndex(column.values).insert(0, self.default if has_default else pd.NaT)
            if not isinstance(values, pd.DatetimeIndex):
                raise ArgumentError(f"`default` must be a date like those of {name!r}, not {self.default!r}.")
            return column.holding(values.array.take(np.arange(1 - pad_count, len(values)).clip(0)))
        if column.kind == "other":
            return column.holding(np.append(make_object_array([self.default] * pad_count), column.values))
        if column.is_opaque:
            default = Column.from_array(pd.Series([self.default] * pad_count))
            return column.type.concat_columns(cast_to_training_type(name, default, column), column)
        if column.is_duration and (not has_default or isinstance(self.default, timedelta | np.timedelta64)):
            padding = pd.TimedeltaIndex([self.default if has_default else pd.NaT] * pad_count)
            return Column.from_array(
                padding.append(pd.TimedeltaIndex(column.to_series())).array, column.roles
            )
        fill_value = np.nan
        if has_default:
            fill_value = (
                float(self.default)
                if isinstance(self.default, bool)
                else check_number("default", self.default)
            )
        keeps_type = not has_default or (
            fill_value in (0, 1) if column.kind == "logical" else fill_value.is_integer()
        )
        numbers = np.concatenate([np.full(pad_count, fill_value), column.values], dtype=np.float64)
        padded = column.holding(numbers, column.kind if keeps_type else "double")
        if padded.kind == "integer" and (integers := _get_large_integers(column)) is not None:
            padded.exact = np.append(
                np.full(pad_count, int(fill_value) if has_default else 0, integers.dtype), integers
            )
        return padded

    def apply_groups(self, table: Table, columns: Sequence[str], learned: GroupedState) -> Table:
        groups = find_row_groups(table, learned)
        return self.apply(table, columns, {name: (groups, learned.overall[name][1]) for name in columns})

    def apply_column(self, name: str, column: Column, learned: RowGroups | None) -> Iterator[Column]:
        if learned is not None:
            padded = self.pad_column(name, column, 1).replace(origin="derived")
            yield from (padded.take(learned.find_earlier_rows(lag) + 1, {}) for lag in self.lag)
            return
        row_count = len(column.values)
        max_lag = min(max(self.lag), row_count)
        padded = self.pad_column(name, column, max_lag)
        for start in (max(max_lag - lag, 0) for lag in self.lag):
            if padded.is_opaque:  # its values need not be sliceable
                yield padded.take(np.arange(start, start + row_count), {}).replace(origin="derived")
            else:
                rows = slice(start, start + row_count)
                exact = None if padded.exact is None else padded.exact[rows]
                yield padded.replace(values=padded.values[rows], exact=exact, origin="derived")


@step(Lag)
def step_lag(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    lag: MaybeTune[int | Sequence[int]] = 1,
    prefix: str = "lag_",
    default: Scalar | None = None,
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Add each column's values from earlier rows.

    Rows are lagged in their order, so sort them by time first. New data continue the training rows in
    time-ordered resamples, and where `bake`, `predict` or `augment` is given `follows_training=True`.
    Otherwise each frame is lagged by itself.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.role}
    lag : int or list of int, default 1
        The non-negative numbers of rows to look back. Each gives one new column for each input.
    prefix : str, default "lag_"
        The start of the new names, which are like `lag_1_x`.
    default : scalar, default None
        The value of the first rows, which have no earlier row. None leaves them missing.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}
    {extensions.lag_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_window, step_naomit, step_arrange

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"sales": [10.0, 12.0, 15.0]})) >> step_lag(_.sales, lag=[1, 2])
    >>> juice(prep(rec))
       sales  lag_1_sales  lag_2_sales
    0   10.0          NaN          NaN
    1   12.0         10.0          NaN
    2   15.0         12.0         10.0
    """


_REDUCTIONS = {
    "sum": (np.add, 0),
    "prod": (np.multiply, 1),
    "min": (np.fmin, np.nan),
    "max": (np.fmax, np.nan),
}


def _compute_window_statistic(windows: np.ndarray, statistic: str, na_rm: bool) -> np.ndarray:
    """Return `statistic` for each column of `windows`."""
    missing = np.isnan(windows, order="C")
    missing_counts = missing.sum(axis=0)
    observed_counts = len(windows) - missing_counts

    def reduce_windows(values: np.ndarray, reduction: str) -> np.ndarray:
        operation, identity = _REDUCTIONS[reduction]
        return reduce(operation, np.where(missing, identity, values) if missing_counts.any() else values)

    if statistic in _REDUCTIONS:
        result = reduce_windows(windows, statistic)
    elif statistic == "median":
        result = compute_row_medians(windows.T)
    else:
        result = reduce_windows(windows, "sum") / observed_counts
        if statistic != "mean":
            result = reduce_windows(np.subtract(windows, result, order="C") ** 2, "sum") / np.maximum(
                observed_counts - 1, 0
            )
            result = np.sqrt(result) if statistic == "sd" else result
    return result if na_rm else np.where(missing_counts > 0, np.nan, result)


def _check_output_names(name: str, value: Any) -> tuple[str, ...]:
    names = tuple(
        check_string(name, item) for item in (value if pd.api.types.is_list_like(value) else [value])
    )
    check_unique_names(list(names), "step_window")
    return names


class Window(GroupedStep):
    size: int = 3
    na_rm: bool = True
    statistic: str = "mean"
    names: tuple[str, ...] | None = None
    keep_original_cols: bool = True
    action = "Moving window on"
    accepts = ("numeric",)
    checks = {
        **GROUP_CHECKS,
        "size": check_window_size,
        "statistic": partial(check_choice, choices=("mean", "median", "sd", "var", *_REDUCTIONS)),
        "names": allow_none(_check_output_names),
        "na_rm": check_bool,
    }
    tuning_parameters = {"statistic": catalog.summary_stat(), "size": catalog.window_size()}
    tidy_arguments = ("statistic", "size")

    @property
    def row_dependence(self) -> RowDependence:
        # The last row repeats the last full window, which starts `size - 1` rows before it.
        return RowDependence("lookback", self.size - 1, self.size // 2)

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        """Return the output name of each column."""
        if self.names is not None and len(self.names) != len(columns):
            raise ArgumentError(
                f"`names` must name {format_count(len(columns), 'column')}, not {len(self.names)}."
            )
        return self.names or tuple(columns)

    def compute_moving_statistic(self, values: np.ndarray) -> np.ndarray:
        if not len(values):
            return values
        if len(values) < self.size:
            raise DataError(f"A window of {self.size:,} does not fit in {format_count(len(values), 'row')}.")
        windows = sliding_window_view(values, self.size).T
        chunk_size = _WINDOW_CHUNK_VALUES // self.size + 1
        starts = range(0, windows.shape[1], chunk_size)
        statistics = np.concatenate(
            [
                _compute_window_statistic(windows[:, i : i + chunk_size], self.statistic, self.na_rm)
                for i in starts
            ]
        )
        return statistics.take(np.arange(len(values)) - self.size // 2, mode="clip")

    def apply_groups(self, table: Table, columns: Sequence[str], learned: GroupedState) -> Table:
        def compute_group(values: np.ndarray) -> np.ndarray:
            is_short = len(values) < self.size
            return np.full(len(values), np.nan) if is_short else self.compute_moving_statistic(values)

        compute = partial(map_groups, compute_group, groups=find_row_groups(table, learned))
        return self.write_results(table, columns, learned.overall, compute)

    def apply(self, table: Table, columns: Sequence[str], learned: Sequence[str]) -> Table:
        return self.write_results(
            table, columns, learned, lambda column: self.compute_moving_statistic(column.numbers)
        )

    def write_results(
        self,
        table: Table,
        columns: Sequence[str],
        output_names: Sequence[str],
        compute: Callable[[Column], np.ndarray],
    ) -> Table:
        pairs = zip(columns, output_names, strict=True)
        results = {output_name: compute(table[name]) for name, output_name in pairs if name in table}
        if self.names is None:
            return table.set(
                {name: table[name].holding(values, "double") for name, values in results.items()}
            )
        roles = self.new_roles or ("predictor",)
        table = table.add({name: Column(values, "double", roles) for name, values in results.items()})
        return table if self.keep_original_cols else table.drop(columns)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        pairs = zip(state.columns, self.names or state.columns, strict=False)
        inputs = {name for name, output_name in pairs if output_name in required_columns}
        return required_columns | inputs | set(self.get_group_columns(state) if inputs else ())


@step(Window)
def step_window(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    size: MaybeTune[int] = 3,
    na_rm: bool = True,
    statistic: MaybeTune[str] = "mean",
    names: str | Sequence[str] | None = None,
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace each value by a statistic of a moving window.

    The window is centred, so it reads later rows as well as earlier ones, and the rows at each end repeat the
    nearest full window. The rows must be in order, and at least `size` in number. New data continue the
    training rows as in `step_lag`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    role : str or None, default None
        The role of the columns that `names` creates. None means "predictor".
    size : int, default 3
        The number of rows in the window, which is odd and at least 3.
    na_rm : bool, default True
        Whether missing values are left out of a window. If False, they make its result missing.
    statistic : {"mean", "median", "sd", "var", "sum", "prod", "min", "max"}, default "mean"
        The summary of each window.
    names : str or list of str, default None
        One new column name for each selected column. None replaces the selected columns.
    keep_original_cols : bool, default True
        Whether the selected columns are kept when `names` is given.
    {recipes.skip}
    {recipes.id}
    {extensions.lag_by}
        A group with fewer than `size` rows gets missing results.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lag, step_impute_roll

    Notes
    -----
    The tunable arguments, with their default ranges, are `statistic` (its eight values) and `size` (3 to 11).

    `tidy` returns the columns `terms` (the selected columns), `statistic`, `size` and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"sales": [10.0, 12.0, 17.0, 13.0]})) >> step_window(_.sales, names="trend")
    >>> juice(prep(rec))
       sales  trend
    0   10.0   13.0
    1   12.0   13.0
    2   17.0   14.0
    3   13.0   14.0
    """


def _compute_grid_values(name: str, column: Column, fractions: np.ndarray, use_quantiles: bool) -> Column:
    """Return the distinct values at `fractions` of the column's distribution, or else of its range."""
    observed = column.values[~column.missing]
    if not (column.is_numeric or column.is_temporal) or not len(observed):
        description = describe_column_type(column) if len(observed) else "only missing values"
        raise DataError(f"Column {name!r} holds {description}, so it has no quantiles. Deselect it.")
    if not column.is_numeric:
        times = pd.Series(observed if use_quantiles else observed[[observed.argmin(), observed.argmax()]])
        return column.holding(pd.DatetimeIndex(times.quantile(fractions)).unique().array)
    numbers = np.asarray(observed, dtype=float)
    values = (
        compute_sorted_quantiles(np.sort(numbers), fractions)
        if use_quantiles
        else np.linspace(numbers.min(), numbers.max(), len(fractions))
    )
    return column.holding(pd.unique(np.trunc(values) if column.kind == "integer" else values))


class Profile(Step):
    """`learned` maps names to output columns: one row for each fixed column, then the profiled column."""

    profile: Any = None
    pct: float = 0.5
    index: int = 1
    grid: Any = None
    action = "Profiling data set for"
    changes_rows = True
    checks = {
        "profile": check_columns,
        "pct": check_fraction,
        "index": check_positive_integer,
        "grid": make_options_check(
            pctl=check_bool, len=partial(check_integer, low=2, high=_MAX_PROFILE_LENGTH)
        ),
    }

    def compute_fixed_value(self, name: str, column: Column) -> Column:
        if column.is_nominal:
            return column.holding(np.array([min(self.index, len(column.levels)) - 1], dtype=np.int32))
        # Dates are fixed at their minimum, median or maximum.
        fraction = self.pct if column.is_numeric else np.ceil(2 * self.pct - 0.5) / 2
        return _compute_grid_values(name, column, np.array([fraction]), True)

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Column]:
        name = select_single_name(table.columns, self.profile, "profile")
        if name in columns:
            raise ArgumentError(
                f"Column {name!r} cannot be both fixed and profiled. Deselect it with -_.{name}."
            )
        column = table[name]
        fractions = np.linspace(0, 1, self.grid.get("len", 100))
        if column.is_nominal:
            profiled = column.holding(np.arange(len(column.levels), dtype=np.int32))
        else:
            profiled = _compute_grid_values(
                name, column, fractions, column.is_numeric and self.grid.get("pctl", True)
            )
        return {
            fixed_name: self.compute_fixed_value(fixed_name, table[fixed_name]) for fixed_name in columns
        } | {name: profiled}

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, Column]) -> Table:
        row_count = max(len(column.values) for column in learned.values())
        new_columns = {
            name: column.holding(column.values.repeat(row_count // len(column.values)))
            for name, column in learned.items()
        }
        return Table(new_columns, np.full(row_count, -1))

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return set() if state.columns else required_columns

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": list(learned), "type": ["fixed"] * len(columns) + ["profiled"]}

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        profiled = [repr(self.profile)] if terms else []
        return {"terms": [*terms, *profiled], "type": ["fixed"] * len(terms) + ["profiled"] * len(profiled)}


@step(Profile)
def step_profile(
    recipe: Recipe,
    *columns: Selection,
    profile: ColumnName,
    pct: MaybeTune[float] = 0.5,
    index: MaybeTune[int] = 1,
    grid: Mapping[str, Any] | None = None,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace the data by a grid along one column, with the selected columns held fixed.

    Predictions for the grid show a model's response to that column alone. The step returns the same rows for
    any input, and drops the columns that are neither selected nor profiled. A profiled factor takes each of
    its levels.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    profile : str or selector
        The one column to vary, which must not be among `columns`.
    pct : float, default 0.5
        The training quantile at which numbers are fixed. Dates are fixed at the nearest of their minimum,
        median and maximum.
    index : int, default 1
        The one-based position of the level at which factors are fixed.
    grid : dict, default None
        `len` (100) is the largest number of grid values. They are quantiles if `pctl` (True) and the column
        is numeric, and otherwise evenly spaced.
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `type` ("fixed" or "profiled") and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars"))
    >>> juice(prep(rec >> step_profile(_.wt, profile=_.hp, grid={"len": 3})))
          wt     hp
    0  3.325   52.0
    1  3.325  123.0
    2  3.325  335.0
    """
