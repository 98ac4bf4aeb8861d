"""Steps that add ratio columns or a constant column."""

from collections.abc import Callable, Mapping, Sequence, Set
from itertools import product
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import allow_none, check_number, check_string
from tidymod.data.column import Column
from tidymod.data.factor_levels import make_syntactic_name
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState

RatioOperands = Mapping[str, tuple[str, str]]  # the numerator and denominator of each new column


def denom_vars(*columns: Selection) -> Selector:
    """Select the denominators of `step_ratio`.

    It combines several selections into one value for `denom`, as R code does. A list is equivalent.

    Parameters
    ----------
    *columns : str, selector or list
        The columns, as names, `_.name` or selectors.

    Returns
    -------
    Selector
        A selector of all those columns.

    See Also
    --------
    step_ratio

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt + cyl", load_data("mtcars"))
    >>> juice(prep(rec >> step_ratio(_.hp, denom=denom_vars(_.wt, _.cyl)))).head(3)
          hp     wt  cyl   mpg    hp_o_wt   hp_o_cyl
    0  110.0  2.620  6.0  21.0  41.984733  18.333333
    1  110.0  2.875  6.0  21.0  38.260870  18.333333
    2   93.0  2.320  4.0  22.8  40.086207  23.250000
    """
    return as_selector(columns)


class Ratio(Step):
    denom: Any = None
    naming: Callable[[str, str], str] | None = None
    keep_original_cols: bool = True
    action = "Ratios from"
    accepts = ("numeric",)
    checks = {
        "naming": allow_none(check_callable),
        "denom": lambda name, value: denom_vars(() if value is None else value),
    }

    def validate(self) -> None:
        if self.denom == denom_vars():
            raise ArgumentError('`denom` must choose the denominators, as in denom="area".')

    def learn(self, table: Table, columns: Sequence[str]) -> RatioOperands:
        denominators = self.select_columns(table, self.denom, type(self).accepts)
        check_size(len(table), len(columns) * len(denominators), "The ratios")
        ratios = {}
        for denominator, numerator in product(denominators, columns):
            if numerator == denominator:
                continue
            name = (
                make_syntactic_name(f"{numerator}_o_{denominator}")
                if self.naming is None
                else str(self.naming(numerator, denominator))
            )
            if name in ratios:
                raise DataError(
                    f"Two ratios would be called {name!r}. Pass a `naming` that returns unique names."
                )
            ratios[name] = (numerator, denominator)
        return ratios

    def apply(self, table: Table, columns: Sequence[str], learned: RatioOperands) -> Table:
        new_columns = {
            name: Column(table[numerator].numbers / table[denominator].numbers, "double", self.new_roles)
            for name, (numerator, denominator) in learned.items()
            if numerator in table and denominator in table
        }
        input_names = (name for pair in learned.values() for name in pair)
        return table.add(new_columns).drop(() if self.keep_original_cols else input_names)

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        ratios = state.learned or {}
        return {source for name in required_columns for source in ratios.get(name, [name])}

    def tidy(self, columns: Sequence[str], learned: RatioOperands) -> Mapping[str, Any]:
        return _tidy_ratio_pairs(list(learned.values()))

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        denominators = self.replace(column_selector=self.denom).format_terms()
        return _tidy_ratio_pairs(list(product(terms, denominators)))


def _tidy_ratio_pairs(pairs: list[tuple[str, str]]) -> dict[str, list[str]]:
    pairs.sort()
    return {
        "terms": [numerator for numerator, _ in pairs],
        "denom": [denominator for _, denominator in pairs],
    }


@step(Ratio)
def step_ratio(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    denom: Selection | None = None,
    naming: Callable[[str, str], str] | None = None,
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Divide each selected column by each of the `denom` columns.

    The step adds one column for each pair, except that no column is divided by itself. A zero denominator
    gives infinity or NaN.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    denom : str, selector or list, default None
        The numeric columns to divide by. It is required.
    naming : callable, default None
        A function of the numerator's and the denominator's names that returns the new name. None gives names
        like "a_o_b".
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    denom_vars, step_interact

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `denom` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp + wt", load_data("mtcars")) >> step_ratio(_.hp, denom=_.wt)
    >>> juice(prep(rec)).head(3)
          hp     wt   mpg    hp_o_wt
    0  110.0  2.620  21.0  41.984733
    1  110.0  2.875  21.0  38.260870
    2   93.0  2.320  22.8  40.086207
    """


class Intercept(Step):
    name: str = "intercept"
    value: float = 1
    action = "Adding intercept named"
    row_wise = True
    has_selectors = False

    def validate(self) -> None:
        check_string("name", self.name)
        check_number("value", self.value)

    def apply(self, table: Table, columns: Sequence[str], learned: None) -> Table:
        constant = Column.from_array(np.full(len(table), self.value), self.new_roles)
        return table.add({self.name: constant}).select([self.name, *table.columns])

    def may_read(self, name: str, column: Column) -> bool:
        return False

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return required_columns - {self.name}

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"value": [self.name]}

    def get_display_columns(self, state: StepState | None) -> Sequence[str]:
        return [self.name]


@step(Intercept)
def step_intercept(
    recipe: Recipe,
    *,
    role: str | None = "predictor",
    name: str = "intercept",
    value: MaybeTune[float] = 1,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add a constant as the first column.

    Use it for a model or a matrix that has no intercept of its own. Add it after steps such as
    `step_normalize` and `step_zv`, which would otherwise change or remove it.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.role}
    name : str, default "intercept"
        The name of the new column.
    value : float, default 1
        The constant.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `value` (the name of the new column) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_intercept()
    >>> juice(prep(rec)).head(3)
       intercept     hp   mpg
    0          1  110.0  21.0
    1          1  110.0  21.0
    2          1   93.0  22.8
    """
