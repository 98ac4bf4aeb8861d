"""Steps that remove columns."""

from collections.abc import Mapping, Sequence, Set
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import allow_none, check_number
from tidymod.data.column import Column
from tidymod.data.sparse_column import SparseColumn, group_by_block
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.dsl.selector_nodes import Selector
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import check_columns, check_fraction, check_non_negative_number
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.recipes.steps.renaming import RenamingStep, check_renamed_keywords, resolve_renames


class ColumnFilter(Step):
    """Base class of filters. `learn` returns the names of the columns to remove, which new data may omit."""

    is_read_only = True

    def apply(self, table: Table, columns: Sequence[str], learned: Sequence[str]) -> Table:
        return table.drop(learned)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns - set(state.learned or ())

    def tidy(self, columns: Sequence[str], learned: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": pd.Series(learned, dtype=str)}

    def get_display_columns(self, state: StepState | None) -> Sequence[str]:
        return self.format_terms() if state is None else state.learned or ()


class Remove(ColumnFilter):
    action = "Variables removed"
    row_wise = True
    uses_levels = False

    def learn(self, table: Table, columns: Sequence[str]) -> Sequence[str]:
        return columns

    def may_read(self, name: str, column: Column) -> bool:
        return self.column_selector.reads_values()

    def always_drops_column(self, name: str, column: Column) -> bool:
        return self.column_selector.matches_column(name, column) is True


@step(Remove)
def step_rm(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns.

    Use it for columns that earlier steps need but the model should not see. New data may omit a removed
    column unless another result is computed from it.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_select, update_role

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_removed}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_rm(_.wt)
    >>> juice(prep(rec)).head(3)
          hp   mpg
    0  110.0  21.0
    1  110.0  21.0
    2   93.0  22.8
    """


class Select(RenamingStep):
    names: Mapping[str, Selector] = {}
    action = "Variables selected"
    checks = {"names": check_renamed_keywords}
    uses_levels = False

    def fit_table(self, table: Table) -> StepState:
        selected_names = self.column_selector.resolve_names(table.columns)
        new_names = resolve_renames(self.names, table)
        columns = tuple(dict.fromkeys([*selected_names, *new_names]))
        return StepState(columns, self.check_new_names(new_names, columns))

    def apply(self, table: Table, columns: Sequence[str], learned: Mapping[str, str]) -> Table:
        return super().apply(table.select(name for name in columns if name in table), columns, learned)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return super().get_required_columns(state, required_columns) & set(state.columns)

    @property
    def is_stateless(self) -> bool:
        return not any(selector.reads_values() for selector in (self.column_selector, *self.names.values()))

    def format_terms(self) -> list[str]:
        return [*super().format_terms(), *self.names]

    def transform_training(self, state: StepState, table: Table) -> Table:
        if not state.columns:
            raise DataError("No columns were selected, so none would be left.")
        return super().transform_training(state, table)

    def may_read(self, name: str, column: Column) -> bool:
        return bool(self.names) or self.column_selector.reads_values()

    def always_drops_column(self, name: str, column: Column) -> bool:
        return self.column_selector.matches_column(name, column) is False


@step(Select)
def step_select(
    recipe: Recipe,
    /,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    **names: Selection,
) -> Recipe:
    """Keep only the selected columns, in the order of their selection.

    Every other column is dropped whatever its role, so select the outcomes too. To drop a few columns,
    `step_rm` is simpler.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.renamed_role}
    {recipes.skip}
    {recipes.id}
    **names : str or selector
        Columns to keep under a new name, as in `new=_.old`.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_rm, step_rename

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_select(all_outcomes(), _.hp, weight=_.wt)
    >>> juice(prep(rec)).head(3)
        mpg     hp  weight
    0  21.0  110.0   2.620
    1  21.0  110.0   2.875
    2  22.8   93.0   2.320
    """


def _factorize_column(column: Column) -> np.ndarray:
    """Return a zero-based code for each distinct value, and -1 for missing values."""
    if column.is_nominal:
        return column.values
    if column.kind == "tokenlist":  # lists are not hashable
        return pd.factorize(pd.Series(column.to_array()).map(tuple, na_action="ignore"))[0]
    return pd.factorize(column.to_array() if column.is_opaque else column.values)[0]


def _is_constant(column: Column) -> bool:
    if column.kind in ("double", "integer", "logical"):
        values = column.values
        if len(values) and (values[0] < values[-1] or values[0] > values[-1]):  # spares most columns a scan
            return False
        return not (len(values) and np.fmin.reduce(values) < np.fmax.reduce(values))
    return int(np.count_nonzero(np.bincount(_factorize_column(column) + 1)[1:])) < 2


def _find_constant(columns: Sequence[Column]) -> np.ndarray:
    is_constant = np.zeros(len(columns), dtype=bool)
    dense_positions, views = group_by_block(columns)
    is_constant[dense_positions] = [_is_constant(columns[position]) for position in dense_positions]
    for block, positions, indices in views:
        minimums, maximums = block.compute_limits()
        is_constant[positions] = ~(minimums < maximums)[indices]
    return is_constant


def _count_sparse_values(column: SparseColumn, weights: np.ndarray | None, total_weight: float) -> np.ndarray:
    """Return the row count, or the sum of `weights`, of each distinct value that is not missing."""
    block = column.block
    rows, values = block.get_entries(column.index)
    value_weights = np.ones(len(rows)) if weights is None else weights[rows]
    if len(rows) < block.shape[0]:
        values = np.append(values, block.fill_values[column.index])
        value_weights = np.append(value_weights, total_weight - value_weights.sum())
    is_present = ~np.isnan(values)
    return np.bincount(pd.factorize(values[is_present])[0], value_weights[is_present])


class ZeroVariance(ColumnFilter):
    group: Selector | None = None
    action = "Zero variance filter on"
    checks = {"group": allow_none(check_columns)}

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        group_columns = [] if self.group is None else self.select_columns(table, self.group)
        if not group_columns:
            return tuple(compress(columns, _find_constant(table.get_columns(columns))))
        codes = np.column_stack([_factorize_column(table[name]) for name in group_columns])
        rows = np.flatnonzero((codes >= 0).all(axis=1))
        rows = rows[np.lexsort(codes[rows].T)]
        group_starts = np.flatnonzero(np.diff(codes[rows], axis=0, prepend=-1).any(axis=1))

        def is_constant_in_any_group(column: Column) -> bool:
            values = np.where(column.missing, np.nan, _factorize_column(column))[rows]
            return not (np.fmin.reduceat(values, group_starts) < np.fmax.reduceat(values, group_starts)).all()

        return tuple(
            name for name in columns if name not in group_columns and is_constant_in_any_group(table[name])
        )


@step(ZeroVariance)
def step_zv(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    group: Selection | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns that hold a single value.

    A column that is constant in the training rows carries no information, and some models fail on it. Such
    columns often come from `step_dummy` when a level has no training rows. Missing values do not count as a
    value.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    group : str, selector or list, default None
        Columns that define groups of rows. A column is then removed if it is constant within any group, which
        suits models that estimate a variance for each class.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_nzv, step_corr, step_lincomb

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_removed}

    Examples
    --------
    >>> cars = load_data("mtcars").assign(wheels=4)
    >>> rec = recipe("mpg ~ hp + wheels", cars) >> step_zv(all_predictors())
    >>> juice(prep(rec)).head(3)
          hp   mpg
    0  110.0  21.0
    1  110.0  21.0
    2   93.0  22.8
    """


def _count_values(column: Column, weights: np.ndarray | None, total_weight: float) -> np.ndarray:
    if isinstance(column, SparseColumn):
        return _count_sparse_values(column, weights, total_weight)
    if weights is None and column.kind in ("double", "integer"):
        return np.unique(column.values[~np.isnan(column.values)], return_counts=True)[1]
    codes = _factorize_column(column) + 1
    return np.bincount(codes, weights)[1:][np.bincount(codes)[1:] > 0]


class NearZeroVariance(ColumnFilter):
    freq_cut: float = 95 / 5
    unique_cut: float = 10
    action = "Sparse, unbalanced variable filter on"
    checks = {"freq_cut": check_non_negative_number, "unique_cut": partial(check_number, low=0, high=100)}

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        weights = table.get_case_weights(supervised=False)
        total_weight = len(table) if weights is None else weights.sum()
        return tuple(
            name
            for name in columns
            if self._has_near_zero_variance(_count_values(table[name], weights, total_weight), len(table))
        )

    def _has_near_zero_variance(self, counts: np.ndarray, row_count: int) -> bool:
        if len(counts) < 2:
            return True
        if 100 * len(counts) / row_count > self.unique_cut:
            return False
        second_count, largest_count = np.partition(counts, -2)[-2:]
        return largest_count / second_count > self.freq_cut


@step(NearZeroVariance)
def step_nzv(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    freq_cut: MaybeTune[float] = 95 / 5,
    unique_cut: MaybeTune[float] = 10,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns that are constant or nearly constant.

    A nearly constant column has one dominant value and few distinct values, so it can become constant in a
    resample. A column is removed if it is constant, or if it meets the conditions of both `freq_cut` and
    `unique_cut`. Frequency weights count toward the frequencies.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    freq_cut : float, default 19.0
        The most frequent value must be more than this many times as frequent as the second.
    unique_cut : float, default 10
        The number of distinct values must be at most this percentage of the number of rows.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_zv, step_other

    Notes
    -----
    The tunable arguments, with their default ranges, are `freq_cut` (5 to 25) and `unique_cut` (0 to 100).

    {recipes.tidy_removed}

    Examples
    --------
    >>> cars = load_data("mtcars").assign(turbo=[1] + [0] * 31)
    >>> rec = recipe("mpg ~ hp + turbo", cars) >> step_nzv(all_predictors(), id="rare")
    >>> tidy(prep(rec), 1)
       terms    id
    0  turbo  rare
    """


class FilterMissing(ColumnFilter):
    threshold: float = 0.1
    action = "Missing value column filter on"
    checks = {"threshold": check_fraction}
    tuning_parameters = {"threshold": catalog.threshold((0.05, 1)).replace(simpler="lower")}

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        weights = table.get_case_weights(supervised=False)
        count_weighted = np.count_nonzero if weights is None else weights.dot
        total_weight = np.float64(len(table) if weights is None else weights.sum())
        return tuple(
            name for name in columns if count_weighted(table[name].missing) / total_weight > self.threshold
        )


@step(FilterMissing)
def step_filter_missing(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    threshold: MaybeTune[float] = 0.1,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns that have too many missing values.

    The fraction of missing values is measured on the training rows, with frequency weights if there are any.
    Use it before imputation, to drop columns that would be mostly imputed.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    threshold : float, default 0.1
        A column is removed if its fraction of missing values is above this number.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_indicate_na, step_naomit

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0.05 to 1).

    {recipes.tidy_removed}

    Examples
    --------
    >>> rec = recipe("Status ~ .", load_data("credit_data"))
    >>> tidy(prep(rec >> step_filter_missing(all_predictors(), threshold=0.05, id="sparse")), 1)
        terms      id
    0  Income  sparse
    """
