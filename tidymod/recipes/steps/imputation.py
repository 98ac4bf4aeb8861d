"""Steps that impute a column's missing values from that column alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_number, make_argument_error
from tidymod.data.column import Column
from tidymod.data.row_groups import RowGroups
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.plan.nodes import RowDependence
from tidymod.recipes.argument_checks import check_window_size
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.grouping import (
    GROUP_CHECKS,
    GroupedState,
    GroupedStep,
    GroupEstimatingStep,
    find_row_groups,
    map_groups,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.rng.stream import runif, sample_int


def fill_rows(column: Column, rows: np.ndarray, values: Any) -> Column:
    """Return `column` with `values` at `rows`, always as a new Column so that the plan detects the write."""
    if not len(rows):
        return column.holding(column.values)
    new_values = column.values.astype(np.int32 if column.is_nominal else np.float64)
    new_values[rows] = values
    result = column.holding(new_values)
    if column.kind == "integer" and column.exact is not None:  # float64 rounds the other rows
        result.exact = column.exact.copy()
        result.exact[rows] = np.nan_to_num(new_values[rows]).astype(np.int64)
    return result


def fill_factor_rows(column: Column, rows: np.ndarray, levels: Sequence[str], codes: Any) -> Column:
    """Call `fill_rows` with `codes` into the training `levels`, which `column` may not all have."""
    if column.levels == levels:
        return fill_rows(column, rows, codes)
    merged = (*levels, *column.find_novel_levels(levels))
    return fill_rows(column.replace(values=column.recode(merged), levels=merged), rows, codes)


class Imputer(Step):
    """Base class of imputation steps. They keep a column's scale, so `invert` is the identity."""

    def invert_column(self, state: StepState, name: str, column: Column) -> Column:
        return column


class ValueImputer(Imputer, ColumnStep):
    """Base class of steps that learn one imputation value per column."""

    accepts = ("numeric",)
    tidy_placeholders = {"value": np.nan}

    def estimate_value(self, values: np.ndarray, weights: np.ndarray | None) -> float:
        raise NotImplementedError

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        learned = {}
        all_weights = table.get_case_weights(supervised=False)
        for name in columns:
            values = table[name].numbers
            weights = all_weights
            is_observed = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
            if not is_observed.all():
                values = values[is_observed]
                weights = None if weights is None else weights[is_observed]
            if not len(values):
                self.emit_warning(f"Column {name!r} has no values to learn from, so it stays missing.")
            value = self.estimate_value(values, weights) if len(values) else np.nan
            learned[name] = float(np.rint(value) if table[name].kind == "integer" else value)
        return learned

    def apply_column(self, name: str, column: Column, learned: Any) -> Column:
        return fill_rows(column, np.isnan(column.values).nonzero()[0], learned)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": [learned[name] for name in columns]}


class GroupedValueImputer(GroupEstimatingStep, ValueImputer):
    def estimate_groups(self, table: Table, state: StepState, groups: RowGroups) -> dict[str, np.ndarray]:
        by_group, weights, group_rows = {}, table.get_case_weights(supervised=False), groups.split_rows()
        for name in state.columns:
            values = table[name].numbers
            is_observed = ~np.isnan(values) if weights is None else ~np.isnan(values) & (weights > 0)
            estimates = np.full(len(group_rows) + 1, state.learned[name])
            for index, rows in enumerate(rows[is_observed[rows]] for rows in group_rows):
                if len(rows):
                    estimates[index] = self.estimate_value(
                        values[rows], None if weights is None else weights[rows]
                    )
            by_group[name] = np.rint(estimates) if table[name].kind == "integer" else estimates
        return by_group

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        values = {name: by_group[name][groups[table[name].missing]] for name in columns if name in table}
        return self.apply(table, columns, values)


def _compute_weighted_median(values: np.ndarray, weights: np.ndarray | None) -> float:
    if weights is None:
        sorted_values = np.sort(values)  # vectorized, so faster than np.partition
        return (sorted_values[(len(values) - 1) // 2] + sorted_values[len(values) // 2]) / 2
    order = values.argsort()
    return values[order[np.argmax(weights[order].cumsum() > weights.sum() / 2)]]


class ImputeMean(GroupedValueImputer):
    trim: float = 0
    action = "Mean imputation for"
    checks = {**GROUP_CHECKS, "trim": partial(check_number, low=0, high=0.5)}
    tuning_parameters = {"trim": catalog.trim_amount()}

    def estimate_value(self, values: np.ndarray, weights: np.ndarray | None) -> float:
        if self.trim == 0.5:
            return _compute_weighted_median(values, weights)
        if trim_count := int(len(values) * self.trim):
            kept = values.argsort()[trim_count:-trim_count]
            values = values[kept]
            weights = None if weights is None else weights[kept]
        return values.sum() / len(values) if weights is None else values @ weights / weights.sum()


@step(ImputeMean)
def step_impute_mean(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    trim: MaybeTune[float] = 0,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing numbers by the training mean.

    The mean of an integer column is rounded. Frequency weights give a weighted mean. A column without any
    training value stays missing, with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    trim : float, default 0
        The fraction of training values to leave out at each end, from 0 to 0.5. At 0.5 the result is the
        median.
    {recipes.skip}
    {recipes.id}
    {extensions.by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_median, step_impute_knn, step_indicate_na

    Notes
    -----
    The tunable argument, with its default range, is `trim` (0 to 0.5).

    `tidy` returns the columns `terms` (the selected columns), `value` (the mean) and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ bill_length_mm", load_data("penguins")) >> step_impute_mean(_.bill_length_mm)
    >>> juice(prep(rec)).head(4)
       bill_length_mm species
    0        39.10000  Adelie
    1        39.50000  Adelie
    2        40.30000  Adelie
    3        43.92193  Adelie
    """


class ImputeMedian(GroupedValueImputer):
    action = "Median imputation for"

    def estimate_value(self, values: np.ndarray, weights: np.ndarray | None) -> float:
        return _compute_weighted_median(values, weights)


@step(ImputeMedian)
def step_impute_median(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing numbers by the training median.

    The median is less affected by outliers and skew than the mean. That of an integer column is rounded, and
    frequency weights give a weighted median. A column without any training value stays missing, with a
    warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}
    {extensions.by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_mean, step_impute_mode, step_indicate_na

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the median) and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ bill_length_mm", load_data("penguins"))
    >>> juice(prep(rec >> step_impute_median(_.bill_length_mm))).head(4)
       bill_length_mm species
    0           39.10  Adelie
    1           39.50  Adelie
    2           40.30  Adelie
    3           44.45  Adelie
    """


class ImputeLower(GroupEstimatingStep, ValueImputer):
    action = "Lower bound imputation for"
    uses_rng = True

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        limits = {name: float(np.fmin.reduce(table[name].numbers, initial=np.nan)) for name in columns}
        for name, limit in limits.items():
            if limit < 0:
                raise DataError(
                    f"Column {name!r} has the minimum {limit}, but this step requires non-negative values."
                )
        return limits

    def estimate_groups(self, table: Table, state: StepState, groups: RowGroups) -> dict[str, np.ndarray]:
        by_group, group_rows = {}, groups.split_rows()
        for name, overall_limit in state.learned.items():
            values = table[name].numbers
            limits = np.array(
                [*(np.fmin.reduce(values[rows], initial=np.nan) for rows in group_rows), np.nan]
            )
            by_group[name] = np.where(np.isnan(limits), overall_limit, limits)
        return by_group

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        return self.apply(table, columns, {name: limits[groups] for name, limits in by_group.items()})

    def apply_column(self, name: str, column: Column, learned: float | np.ndarray) -> Column:
        """`learned` is the limit of the column, or of each row."""
        rows = np.flatnonzero(column.values <= learned)
        draws = np.broadcast_to(learned, len(column.values))[rows]
        draws[draws > 0] *= runif(int(np.count_nonzero(draws)))  # R draws nothing from an empty range
        return fill_rows(column.holding(column.values, "double"), rows, draws)


@step(ImputeLower)
def step_impute_lower(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace values at a lower limit of detection by random values below it.

    The training minimum of each column is taken as the limit, and must not be negative. A value at or below
    it becomes a uniform draw between 0 and the limit. Each `bake` draws anew from the stream that `set_seed`
    starts. Missing values stay missing.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}
    {extensions.by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_median

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the limit) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> set_seed(1)
    >>> rec = recipe(pd.DataFrame({"lead": [0.5, 0.5, 1.8, 2.4]})) >> step_impute_lower(_.lead)
    >>> juice(prep(rec))
           lead
    0  0.449195
    1  0.472338
    2  1.800000
    3  2.400000
    """


class ImputeMode(GroupEstimatingStep, Imputer, ColumnStep):
    action = "Mode imputation for"
    accepts = ("nominal",)
    uses_rng = True
    tidy_placeholders = {"value": None}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str, ...], int]:
        counts = column.count_levels(table.get_case_weights(supervised=False))
        if not counts.any():
            raise DataError(
                f"Column {name!r} has no values, so it has no mode. Remove it, as with step_zv()."
            )
        modes = np.flatnonzero(counts == counts.max())
        return column.levels, int(modes[sample_int(len(modes), 1)[0]])

    def apply_column(self, name: str, column: Column, learned: Any) -> Column:
        return fill_factor_rows(column, np.flatnonzero(column.missing), *learned)

    def estimate_groups(self, table: Table, state: StepState, groups: RowGroups) -> dict[str, Any]:
        weights, group_rows = table.get_case_weights(supervised=False), groups.split_rows()
        weights = np.ones(len(table)) if weights is None else weights
        by_group = {}
        for name in state.columns:
            codes, (levels, overall_mode) = table[name].values, state.learned[name]
            modes, overall_counts = (
                np.full(len(group_rows) + 1, overall_mode),
                table[name].count_levels(weights),
            )
            for index, rows in enumerate(
                rows[(codes[rows] >= 0) & (weights[rows] > 0)] for rows in group_rows
            ):
                if len(rows):
                    counts = np.bincount(codes[rows], weights[rows])
                    tied_codes = np.flatnonzero(counts == counts.max())
                    modes[index] = tied_codes[overall_counts[tied_codes].argmax()]
            by_group[name] = levels, modes
        return by_group

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        values = {
            name: (levels, modes[groups[table[name].missing]])
            for name, (levels, modes) in by_group.items()
            if name in table
        }
        return self.apply(table, columns, values)

    def get_group_state(self, by_group: Any, index: int) -> dict[str, Any]:
        return {name: (levels, modes[index]) for name, (levels, modes) in by_group.items()}

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": [levels[code] for levels, code in map(learned.get, columns)]}


@step(ImputeMode)
def step_impute_mode(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing levels by the most frequent training level.

    Ties are broken at random, once, during training. Frequency weights count toward the frequencies. A column
    without any training value raises an error.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}
    {extensions.by}
        A tie within a group goes to the level that is more frequent overall.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_unknown, step_impute_knn

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the level) and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ sex", load_data("penguins")) >> step_impute_mode(_.sex)
    >>> juice(prep(rec)) >> count(_.sex)
          sex    n
    0  female  165
    1    male  179
    """


def compute_row_medians(windows: np.ndarray) -> np.ndarray:
    """Return the median of the non-missing values in each row."""
    windows = np.sort(windows)  # NaN sorts last
    observed_counts = np.count_nonzero(~np.isnan(windows), axis=1)
    rows = np.arange(len(windows))
    return (windows[rows, (observed_counts - 1) // 2] + windows[rows, observed_counts // 2]) / 2


_ROW_STATISTICS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "median": compute_row_medians,
    "mean": lambda windows: np.nansum(windows, axis=1) / np.count_nonzero(~np.isnan(windows), axis=1),
    "min": partial(np.fmin.reduce, axis=1),
    "max": partial(np.fmax.reduce, axis=1),
}


def _check_statistic(name: str, value: Any) -> Any:
    for statistic_name in _ROW_STATISTICS:
        if value is getattr(np, statistic_name) or (isinstance(value, str) and value == statistic_name):
            return statistic_name
    if not callable(value):
        raise make_argument_error(name, 'a function of an array, or "median", "mean", "min" or "max"', value)
    return value


class ImputeRoll(GroupedStep, Imputer, ColumnStep):
    statistic: Any = "median"
    window: int = 5
    action = "Rolling imputation for"
    accepts = ("numeric",)
    checks = {**GROUP_CHECKS, "statistic": _check_statistic, "window": check_window_size}
    tuning_parameters = {
        "statistic": catalog.summary_stat(list(_ROW_STATISTICS)),
        "window": catalog.window_size(),
    }
    tidy_arguments = ("window",)

    @property
    def row_dependence(self) -> RowDependence:
        return RowDependence("lookback", self.window - 1, self.window // 2)

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        column, rows = column.holding(column.numbers, "double"), np.flatnonzero(column.missing)
        if not len(rows):
            return column
        width = min(self.window, len(column.values))
        starts = np.clip(rows - width // 2, 0, len(column.values) - width)
        windows = np.lib.stride_tricks.sliding_window_view(column.values, width)
        chunks = np.array_split(starts, 1 + len(starts) * width // 2**22)
        return fill_rows(
            column, rows, np.concatenate([self._summarize_windows(windows[chunk]) for chunk in chunks])
        )

    def apply_groups(self, table: Table, columns: Sequence[str], learned: GroupedState) -> Table:
        def impute_group(values: np.ndarray) -> np.ndarray:
            return self.apply_column("", Column(values), None).values

        groups = find_row_groups(table, learned)
        imputed = {name: map_groups(impute_group, table[name], groups) for name in columns if name in table}
        return table.set({name: table[name].holding(values, "double") for name, values in imputed.items()})

    def _summarize_windows(self, windows: np.ndarray) -> np.ndarray:
        if isinstance(self.statistic, str):
            return _ROW_STATISTICS[self.statistic](windows)
        observed_values = (window[~np.isnan(window)] for window in windows)
        return np.array(
            [self.statistic(values) if len(values) else np.nan for values in observed_values], dtype=float
        )


@step(ImputeRoll)
def step_impute_roll(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    statistic: MaybeTune[str | Callable[[np.ndarray], float]] = "median",
    window: MaybeTune[int] = 5,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace each missing number by a statistic of the rows around it.

    The window is centred on the missing value, and shifted at the ends so that it keeps its size. Nothing is
    learned: the values come from the data being baked, whose rows must be in order. New data continue the
    training rows as in `step_lag`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    statistic : str or callable, default "median"
        "median", "mean", "min", "max", or a function of an array of the window's non-missing values.
    window : int, default 5
        The number of rows in the window, which is odd and at least 3.
    {recipes.skip}
    {recipes.id}
    {extensions.lag_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_window, step_lag

    Notes
    -----
    The tunable arguments, with their default ranges, are `statistic` (its four names) and `window` (3 to 11).

    `tidy` returns the columns `terms` (the selected columns), `window` and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"level": [1.0, 2.0, None, 6.0]})) >> step_impute_roll(_.level, window=3)
    >>> juice(prep(rec))
       level
    0    1.0
    1    2.0
    2    4.0
    3    6.0
    """
