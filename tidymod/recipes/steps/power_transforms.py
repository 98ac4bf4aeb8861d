"""Steps that make a column more symmetric by raising it to a learned power."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import check_bool, check_limits
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_non_negative_integer
from tidymod.recipes.column_steps import Statistics
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.scaling import StatisticStep
from tidymod.solvers.power import LogColumns, invert_power


def _count_distinct_by_column(x: np.ndarray) -> np.ndarray:
    sorted_values = np.sort(x, axis=0)
    return (sorted_values[1:] > sorted_values[:-1]).sum(axis=0) + 1


class PowerStep(StatisticStep):
    """Base class of power transforms. If estimation fails for a column, its `value` is NaN and it is
    unchanged.
    """

    limits: tuple[float, float] = (-5, 5)
    num_unique: int = 5
    checks = {"limits": check_limits, "num_unique": check_non_negative_integer}

    def compute_logs(self, x: np.ndarray) -> LogColumns:
        raise NotImplementedError

    def learn_block(self, x: np.ndarray, weights: np.ndarray | None) -> Statistics:
        min_distinct = max(self.num_unique, 2)
        usable = (
            _count_distinct_by_column(x[:64]) >= min_distinct
        )  # most columns qualify within the first rows
        usable[~usable] = _count_distinct_by_column(x[:, ~usable]) >= min_distinct
        logs = self.compute_logs(x)
        usable &= (np.isfinite(logs.logs) | np.isnan(x.T)).all(axis=1)
        lambdas = np.full(len(usable), np.nan)
        if usable.any():
            lambdas[usable] = (logs if usable.all() else logs.take(usable)).estimate_powers(*self.limits)
        return {"value": lambdas}

    def apply_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        result = self.compute_logs(x).transform(statistics["value"]).T
        unchanged = np.isnan(statistics["value"])
        result[:, unchanged] = x[:, unchanged]
        return result

    def tidy(self, columns: Sequence[str], learned: Statistics) -> dict[str, Any]:
        is_estimated = ~np.isnan(learned["value"])
        return {"terms": np.array(columns)[is_estimated], "value": learned["value"][is_estimated]}


class BoxCox(PowerStep):
    action = "Box-Cox transformation on"

    def compute_logs(self, x: np.ndarray) -> LogColumns:
        return LogColumns.for_box_cox(x)

    def learn(self, table: Table, columns: Sequence[str]) -> Statistics:
        learned = super().learn(table, columns)
        if failed_names := list(compress(columns, np.isnan(learned["value"]))):
            self.emit_warning(
                f"No power could be estimated for {format_list(failed_names)}, left unchanged. A column "
                f"needs {self.num_unique} distinct values, all positive, and an optimal power inside "
                "`limits`."
            )
        return learned

    def apply(self, table: Table, columns: Sequence[str], learned: Statistics) -> Table:
        transformed_names = compress(columns, ~np.isnan(learned["value"]))
        if nonpositive_names := [
            name for name in transformed_names if name in table and (table[name].values <= 0).any()
        ]:
            self.emit_warning(
                f"Values in {format_list(nonpositive_names)} are not positive. step_YeoJohnson() accepts "
                "them."
            )
        return super().apply(table, columns, learned)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        power = statistics["value"]
        return np.where(np.isnan(power), x, np.exp(invert_power(x, power)))


@step(BoxCox)
def step_BoxCox(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    limits: Sequence[float] = (-5, 5),
    num_unique: MaybeTune[int] = 5,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Make positive columns more symmetric with a Box-Cox power.

    Each value becomes `(x ** power - 1) / power`, or `log(x)` at a power of 0. A column's power maximizes the
    likelihood that its transformed training values are normal. A column stays unchanged, with a warning, if
    it has a value that is not positive, too few distinct values, or an optimal power at one of `limits`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.limits}
    {recipes.num_unique}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_YeoJohnson, step_orderNorm

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the power); unchanged columns have no
    row and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_BoxCox(all_predictors(), id="power")
    >>> tidy(prep(rec), 1).round(2)
      terms  value     id
    0    hp   0.09  power
    1    wt   0.47  power
    """


class YeoJohnson(PowerStep):
    na_rm: bool = True
    action = "Yeo-Johnson transformation on"
    checks = {**PowerStep.checks, "na_rm": check_bool}

    def compute_logs(self, x: np.ndarray) -> LogColumns:
        return LogColumns.for_yeo_johnson(x)

    def learn(self, table: Table, columns: Sequence[str]) -> Statistics:
        if not self.na_rm and (incomplete_names := [name for name in columns if table[name].missing.any()]):
            raise DataError(
                f"There are missing values in {format_list(incomplete_names)}. Impute them, or use "
                "na_rm=True."
            )
        return super().learn(table, columns)

    def invert_block(self, x: np.ndarray, **statistics: np.ndarray) -> np.ndarray:
        power = statistics["value"]
        magnitude = np.expm1(invert_power(np.abs(x), np.where(x < 0, 2 - power, power)))
        return np.where(np.isnan(power), x, np.copysign(magnitude, x))


@step(YeoJohnson)
def step_YeoJohnson(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    limits: Sequence[float] = (-5, 5),
    num_unique: MaybeTune[int] = 5,
    na_rm: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Make columns of any sign more symmetric with a Yeo-Johnson power.

    The transformation is the Box-Cox transformation of `x + 1` for non-negative values, and a mirrored one
    with the exponent `2 - power` for negative values. A column's power maximizes the likelihood that its
    transformed training values are normal. A column stays unchanged if it has too few distinct values, or an
    optimal power at one of `limits`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.limits}
    {recipes.num_unique}
    na_rm : bool, default True
        Whether missing values are ignored when the power is estimated. If False, they raise an error.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_BoxCox, step_orderNorm

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the power); unchanged columns have no
    row and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_YeoJohnson(all_predictors(), id="power")
    >>> tidy(prep(rec), 1).round(2)
      terms  value     id
    0    hp   0.09  power
    1    wt   0.31  power
    """
