"""Steps that centre and scale numeric columns."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_number
from tidymod.data.column import Column
from tidymod.data.row_groups import RowGroups
from tidymod.data.sparse_block import SparseBlock
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_positive_number
from tidymod.recipes.column_steps import NumericStep, Statistics
from tidymod.recipes.grouping import GROUP_CHECKS, GroupEstimatingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import StepState


def _compute_sparse_moments(
    block: SparseBlock, weights: np.ndarray, na_rm: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and standard deviations of a block. A fill value has the weight of its rows."""

    def sum_columns(entry_values: np.ndarray) -> np.ndarray:
        return block.reduce_by_column(np.add, entry_values, 0)

    has_fill = block.entry_counts < block.shape[0]
    entries, fill_values = block.matrix.data, np.where(has_fill, block.fill_values, 0)
    entry_weights = weights[block.matrix.indices]
    fill_weights = has_fill * (weights.sum() - sum_columns(entry_weights))
    squared_fill_weights = has_fill * (weights @ weights - sum_columns(entry_weights**2))
    if na_rm and block.has_missing.any():
        entry_weights[np.isnan(entries)] = 0
        fill_weights[np.isnan(fill_values)] = squared_fill_weights[np.isnan(fill_values)] = 0
        entries, fill_values = (np.where(np.isnan(values), 0, values) for values in (entries, fill_values))
    total_weight = sum_columns(entry_weights) + fill_weights

    def average_powers(centres: np.ndarray, power: int) -> np.ndarray:
        entry_sums = sum_columns(entry_weights * (entries - block.repeat_for_entries(centres)) ** power)
        return (entry_sums + fill_weights * (fill_values - centres) ** power) / total_weight

    mean = average_powers(np.zeros(block.shape[1]), 1)
    mean += average_powers(mean, 1)  # corrects the rounding error
    squared_weight_sum = sum_columns(entry_weights**2) + squared_fill_weights
    sd = np.sqrt(average_powers(mean, 2) / (1 - squared_weight_sum / total_weight**2))
    return mean, np.where(sd <= 1e-15 * np.abs(mean), 0, sd)


def compute_column_moments(
    x: np.ndarray | SparseBlock, weights: np.ndarray | None, na_rm: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation, with frequency weights. `x` is overwritten."""
    weights = np.ones(x.shape[0]) if weights is None else weights
    if isinstance(x, SparseBlock):
        return _compute_sparse_moments(x, weights, na_rm)
    total_weight = np.full(x.shape[1], weights.sum())
    missing = None
    squared_weight_sum = weights @ weights
    sums = weights @ x
    if na_rm and np.isnan(sums).any():
        missing = np.isnan(x)
        x[missing] = 0
        sums = weights @ x
        total_weight = total_weight - weights @ missing
        squared_weight_sum = squared_weight_sum - weights**2 @ missing
    mean = sums / total_weight
    x -= mean
    if missing is not None:
        x[missing] = 0
    # A second pass corrects the mean's rounding error, so that a constant column has exactly zero variance.
    correction = weights @ x / total_weight
    x *= x
    sd = np.sqrt(
        np.maximum(weights @ x - total_weight * correction**2, 0)
        / (total_weight - squared_weight_sum / total_weight)
    )
    return mean + correction, np.where(sd <= 1e-15 * np.abs(mean), 0, sd)


def _get_scale_divisor(mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return `sd`, with 1 for a constant column, which would otherwise become NaN."""
    return np.where((sd == 0) | (np.isnan(sd) & ~np.isnan(mean)), 1, sd)


def compute_column_limits(x: np.ndarray | SparseBlock) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's minimum and maximum, or NaN if all its values are missing."""
    if isinstance(x, SparseBlock):
        return x.compute_limits()
    return np.fmin.reduce(x, axis=0, initial=np.nan), np.fmax.reduce(x, axis=0, initial=np.nan)


class GroupedScaling(GroupEstimatingStep, NumericStep):
    """Base class of scaling steps with `by`. Each statistic gets a row for each group."""

    needs_spread: ClassVar[bool] = True  # if True, a group with constant values uses the overall statistics

    def estimate_groups(self, table: Table, state: StepState, groups: RowGroups) -> Statistics:
        x, weights = table.to_matrix(state.columns), table.get_case_weights(supervised=False)
        by_group = {
            name: np.tile(values, (len(groups.sizes) + 1, 1)) for name, values in state.learned.items()
        }
        for index, rows in enumerate(groups.split_rows()):
            block = x[rows]
            is_usable = np.less(*compute_column_limits(block)) | (not self.needs_spread)
            with np.errstate(divide="ignore", invalid="ignore"):
                statistics = self.learn_block(block, None if weights is None else weights[rows])
            for name, values in statistics.items():
                np.copyto(by_group[name][index], values, where=is_usable & ~np.isnan(values))
        return by_group

    def apply_estimates(
        self, table: Table, columns: Sequence[str], by_group: Any, groups: np.ndarray
    ) -> Table:
        new_columns = {}
        for index, name in enumerate(columns):
            if name in table:
                statistics = {key: values[groups, index : index + 1] for key, values in by_group.items()}
                block = self.apply_block(table.to_matrix([name]), **statistics)
                new_columns[name] = table[name].holding(block[:, 0], "double")
        return table.set(new_columns)

    def invert_column(self, state: StepState, name: str, column: Column) -> Column | None:
        return super().invert_column(state, name, column) if self.by is None else None


class StatisticStep(NumericStep):
    """Base class of steps whose `tidy()` has a column for each learned statistic."""

    tidy_placeholders = {"value": np.nan}

    def tidy(self, columns: Sequence[str], learned: Statistics) -> Mapping[str, Any]:
        return {"terms": columns, **learned}


class Center(GroupedScaling, StatisticStep):
    na_rm: bool = True
    action = "Centering for"
    keeps_sparse = True
    needs_spread = False
    checks = {**GROUP_CHECKS, "na_rm": check_bool}

    def learn_block(self, x: np.ndarray | SparseBlock, weights: np.ndarray | None) -> Statistics:
        return {"value": compute_column_moments(x, weights, self.na_rm)[0]}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return np.subtract(x, statistics["value"], out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return x + statistics["value"]


@step(Center)
def step_center(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Subtract each column's training mean.

    The means are estimated by `prep` and reused for new data, so only the training rows are certain to have a
    mean of 0 afterwards. Frequency weights give weighted means.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.na_rm}
    {recipes.skip}
    {recipes.id}
    {extensions.by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_scale, step_normalize

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the mean) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_center(all_predictors(), id="center")
    >>> tidy(prep(rec), 1)
      terms      value      id
    0    hp  146.68750  center
    1    wt    3.21725  center
    """


class Scale(GroupedScaling, StatisticStep):
    factor: float = 1
    na_rm: bool = True
    action = "Scaling for"
    keeps_sparse = True
    checks = {**GROUP_CHECKS, "factor": check_positive_number, "na_rm": check_bool}

    def learn_block(self, x: np.ndarray | SparseBlock, weights: np.ndarray | None) -> Statistics:
        return {"value": self.factor * _get_scale_divisor(*compute_column_moments(x, weights, self.na_rm))}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return np.divide(x, statistics["value"], out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return x * statistics["value"]


@step(Scale)
def step_scale(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    factor: MaybeTune[float] = 1,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Divide each column by a multiple of its training standard deviation.

    The columns get a common spread but keep their signs and zeros. A constant column is divided by `factor`
    alone. Frequency weights give weighted standard deviations.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    factor : float, default 1
        The positive multiple of the standard deviation to divide by. With 2, a coefficient is comparable to
        that of a balanced 0/1 column.
    {recipes.na_rm}
    {recipes.skip}
    {recipes.id}
    {extensions.spread_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_center, step_normalize

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the divisor) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_scale(all_predictors(), id="scale")
    >>> tidy(prep(rec), 1)
      terms      value     id
    0    hp  68.562868  scale
    1    wt   0.978457  scale
    """


class Range(GroupedScaling, StatisticStep):
    min: float = 0
    max: float = 1
    clipping: bool = True
    action = "Range scaling for"
    keeps_sparse = True
    checks = {**GROUP_CHECKS, "min": check_number, "max": check_number, "clipping": check_bool}
    tidy_placeholders = {"min": np.nan, "max": np.nan}

    def validate(self) -> None:
        if not -np.inf < self.min < self.max < np.inf:
            raise ArgumentError(f"`min` must be below `max`, and both finite, not {self.min} and {self.max}.")

    def learn_block(self, x: np.ndarray | SparseBlock, weights: np.ndarray | None) -> Statistics:
        return dict(zip(("min", "max"), compute_column_limits(x), strict=True))

    def _compute_divisor(self, statistics: Statistics) -> np.ndarray:
        width = statistics["max"] - statistics["min"]
        return np.where(width == 0, 1, width) / (self.max - self.min)

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        x -= statistics["min"]
        x /= self._compute_divisor(statistics)
        x += self.min
        return np.clip(x, self.min, self.max, out=x) if self.clipping else x

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return (x - self.min) * self._compute_divisor(statistics) + statistics["min"]


@step(Range)
def step_range(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    min: MaybeTune[float] = 0,
    max: MaybeTune[float] = 1,
    clipping: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Map each column's training range onto the interval from `min` to `max`.

    The map is linear: the smallest training value becomes `min` and the largest becomes `max`. A constant
    column becomes `min`. Missing values are ignored when the range is estimated.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    min : float, default 0
        The lower end of the new interval.
    max : float, default 1
        The upper end of the new interval, which must be above `min`.
    clipping : bool, default True
        Whether new values outside the training range are clipped to the interval.
    {recipes.skip}
    {recipes.id}
    {extensions.spread_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_normalize, step_percentile

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `min` and `max` (the training limits) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_range(all_predictors())
    >>> juice(prep(rec)).head(3)
             hp        wt   mpg
    0  0.204947  0.283048  21.0
    1  0.204947  0.348249  21.0
    2  0.144876  0.206341  22.8
    """


class Normalize(GroupedScaling):
    na_rm: bool = True
    action = "Centering and scaling for"
    keeps_sparse = True
    checks = {**GROUP_CHECKS, "na_rm": check_bool}
    tidy_placeholders = {"statistic": None, "value": np.nan}

    def learn_block(self, x: np.ndarray | SparseBlock, weights: np.ndarray | None) -> Statistics:
        mean, sd = compute_column_moments(x, weights, self.na_rm)
        return {"mean": mean, "sd": _get_scale_divisor(mean, sd)}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        x -= statistics["mean"]
        x /= statistics["sd"]
        return x

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        return x * statistics["sd"] + statistics["mean"]

    def tidy(self, columns: Sequence[str], learned: Statistics) -> Mapping[str, Any]:
        return {
            "terms": [*columns, *columns],
            "statistic": np.repeat(["mean", "sd"], len(columns)),
            "value": np.concatenate([learned["mean"], learned["sd"]]),
        }


@step(Normalize)
def step_normalize(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Give numeric columns a mean of 0 and a standard deviation of 1.

    The step subtracts the training mean and divides by the training standard deviation. Use it before a
    method that is sensitive to units, such as nearest neighbours or principal components. A constant column
    becomes zeros. Frequency weights give weighted statistics.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.na_rm}
    {recipes.skip}
    {recipes.id}
    {extensions.spread_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_center, step_scale, step_range

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `statistic` ("mean" or "sd"), `value` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_normalize(all_numeric_predictors())
    >>> juice(prep(rec)).head(3)
             hp        wt   mpg
    0 -0.535093 -0.610400  21.0
    1 -0.535093 -0.349785  21.0
    2 -0.783040 -0.917005  22.8
    """
