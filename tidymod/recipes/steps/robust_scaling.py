"""Steps that scale numeric columns by their largest absolute value or by their quantiles."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.core.validation import check_numbers, make_argument_error
from tidymod.data.column import Column
from tidymod.data.sparse_block import SparseBlock
from tidymod.data.table import Table
from tidymod.dsl.aliases import Selection
from tidymod.recipes.column_steps import Statistics
from tidymod.recipes.grouping import GROUP_CHECKS
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.scaling import GroupedScaling, compute_column_limits
from tidymod.solvers.quantiles import compute_sorted_quantiles

_MIN_TALL_ROW_COUNT = 10_000


class DividingStep(GroupedScaling):
    """Base class of steps that subtract a centre and divide by a spread, unless that is 0."""

    tidy_placeholders = {"statistic": None, "value": np.nan}

    def get_center_and_spread(self, statistics: Statistics) -> tuple[Any, np.ndarray]:
        raise NotImplementedError

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        center, spread = self.get_center_and_spread(statistics)
        x -= center
        return np.divide(x, np.where(spread == 0, 1, spread), out=x)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        center, spread = self.get_center_and_spread(statistics)
        return x * np.where(spread == 0, 1, spread) + center

    def tidy(self, columns: Sequence[str], learned: Statistics) -> Mapping[str, Any]:
        return {
            "terms": np.repeat(columns, len(learned)),
            "statistic": list(learned) * len(columns),
            "value": np.column_stack(list(learned.values())).ravel(),
        }


class MaxAbs(DividingStep):
    action = "Max Abs scaling on"
    keeps_sparse = True
    needs_spread = False

    def learn_block(self, x: np.ndarray | SparseBlock, weights: np.ndarray | None) -> Statistics:
        return {"max": np.abs(compute_column_limits(x)).max(axis=0)}

    def get_center_and_spread(self, statistics: Statistics) -> tuple[Any, np.ndarray]:
        return 0, statistics["max"]

    # Copying tall columns into one matrix would take as long as the arithmetic, so they are read in place.
    def _learn_dense(self, table: Table, names: Sequence[str], weights: np.ndarray | None) -> Statistics:
        if len(table) < _MIN_TALL_ROW_COUNT:
            return super()._learn_dense(table, names, weights)
        maxima = [self.learn_block(table[name].numbers, weights)["max"] for name in names]
        return {"max": np.array(maxima, np.float64)}

    def _apply_dense(self, table: Table, names: Sequence[str], statistics: Statistics) -> dict[str, Column]:
        divisors = np.where(statistics["max"] == 0, 1, statistics["max"])
        return {
            name: table[name].holding(table[name].numbers / divisor, "double")
            for name, divisor in zip(names, divisors, strict=True)
        }


@step(MaxAbs)
def step_maxabs(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Divide each column by its largest absolute training value.

    The training values then lie between -1 and 1. Zeros stay zero, which suits sparse counts. Missing values
    and case weights are ignored, and a column of zeros is unchanged.

    Parameters
    ----------
    {extensions.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}
    {extensions.by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_range, step_robust, step_scale

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `statistic` ("max"), `value` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_maxabs(all_predictors())
    >>> juice(prep(rec)).head(3)
             hp        wt   mpg
    0  0.328358  0.483038  21.0
    1  0.328358  0.530052  21.0
    2  0.277612  0.427729  22.8

    """


def _check_quantile_range(name: str, value: Any) -> tuple[float, ...]:
    probabilities = check_numbers(name, value, 0, 1)
    if len(probabilities) != 2 or probabilities[0] >= probabilities[1]:
        raise make_argument_error(name, "two increasing probabilities", value)
    return probabilities


class Robust(DividingStep):
    range: Any = (0.25, 0.75)
    action = "Robust scaling on"
    checks = {**GROUP_CHECKS, "range": _check_quantile_range}

    def learn_block(self, x: np.ndarray, weights: np.ndarray | None) -> Statistics:
        probabilities = np.array([self.range[0], 0.5, self.range[1]])
        quantiles = np.full((3, x.shape[1]), np.nan)
        x.sort(axis=0)  # missing values sort last
        for index, count in enumerate(np.count_nonzero(~np.isnan(x), axis=0)):
            if count:
                quantiles[:, index] = compute_sorted_quantiles(x[:count, index], probabilities)
        return dict(zip(("lower", "median", "higher"), quantiles, strict=True))

    def get_center_and_spread(self, statistics: Statistics) -> tuple[Any, np.ndarray]:
        return statistics["median"], statistics["higher"] - statistics["lower"]


@step(Robust)
def step_robust(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    range: Sequence[float] = (0.25, 0.75),
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Subtract each column's training median, and divide by its interquartile range.

    Unlike the mean and standard deviation of `step_normalize`, these are hardly affected by outliers. Missing
    values and case weights are ignored. A column whose two quantiles are equal is only centred.

    Parameters
    ----------
    {extensions.numeric_columns}
    {recipes.unused_role}
    range : pair of float, default (0.25, 0.75)
        The probabilities of the two quantiles whose difference is the divisor.
    {recipes.skip}
    {recipes.id}
    {extensions.spread_by}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_normalize, step_maxabs

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms`, `statistic` ("lower", "median" or "higher"), `value` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_robust(_.hp, id="robust")
    >>> tidy(prep(rec), 1)
      terms statistic  value      id
    0    hp     lower   96.5  robust
    1    hp    median  123.0  robust
    2    hp    higher  180.0  robust

    """
