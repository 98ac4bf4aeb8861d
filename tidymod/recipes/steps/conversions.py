"""Steps that convert columns between factor, string and numeric types."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count
from tidymod.core.validation import allow_none, check_bool, make_argument_error
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import sort_levels
from tidymod.data.pandas_interop import make_object_array
from tidymod.data.table import Table
from tidymod.dataframes.assignments import apply_to_column
from tidymod.dsl.aliases import ColumnFunction, Selection
from tidymod.dsl.evaluation import evaluate_expression
from tidymod.dsl.expressions import ColumnReference, Expr
from tidymod.formulas.contrasts import encode_known_levels
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.expression_binding import check_function, learn_expression
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.levels import check_level, make_factor_column


def _check_levels(name: str, value: Any) -> tuple[str, ...]:
    if not pd.api.types.is_list_like(value) or isinstance(value, set | Mapping):
        raise make_argument_error(name, "a list of levels", value)
    levels = tuple(check_level(name, level) for level in value)
    if not levels or len(set(levels)) < len(levels):
        raise ArgumentError(f"`{name}` must list at least one level, without duplicates.")
    return levels


def _evaluate_to_numbers(function: Any, argument: str, name: str, column: Column) -> np.ndarray:
    """Apply the user's `function` to `column` and return the result as numbers."""
    result = Column.from_array(
        evaluate_expression(
            apply_to_column(function, ColumnReference(name)), {name: column.to_series()}, len(column.values)
        )
    )
    if result.is_nominal and result.labels is not None:  # pandas' `map` keeps a categorical
        result = Column.from_array(result.to_series().astype(object))
    if not result.is_numeric_or_logical and len(column.values):
        raise DataError(
            f"`{argument}` must return numbers, but for {name!r} it returned {describe_column_type(result)}."
        )
    return result.numbers


class OrdinalScore(ColumnStep):
    convert: Any = None
    action = "Scoring for"
    accepts = ("ordered",)
    checks = {"convert": allow_none(check_function)}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[tuple[str, ...], np.ndarray]:
        """Return the levels and their scores."""
        codes = np.arange(len(column.levels), dtype=np.int32)
        if self.convert is None:
            return column.levels, codes + 1.0
        return column.levels, _evaluate_to_numbers(self.convert, "convert", name, column.holding(codes))

    def apply_column(self, name: str, column: Column, learned: tuple[tuple[str, ...], np.ndarray]) -> Column:
        levels, scores = learned
        values = np.append(scores, np.nan).take(
            encode_known_levels(name, column, levels, self.describe_location())
        )
        return column.holding(values, "double" if (scores % 1).any() else "integer")


@step(OrdinalScore)
def step_ordinalscore(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    convert: ColumnFunction | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace ordered factors by numeric scores.

    By default the levels get the scores 1, 2, 3 and so on, which treats them as equally spaced and needs one
    column instead of several contrasts. A missing value stays missing, and a new level becomes missing with a
    warning.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The ordered factor columns.
        {recipes.selectors}
    {recipes.unused_role}
    convert : callable or expression, default None
        A function that returns other scores. It receives an ordered categorical Series that holds each level
        once.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_unorder, step_integer

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> import pandas as pd
    >>> shirts = pd.DataFrame({"fit": pd.Categorical(["S", "L", "M"], ["S", "M", "L"], ordered=True)})
    >>> juice(prep(recipe(shirts) >> step_ordinalscore("fit")))
       fit
    0    1
    1    3
    2    2
    """


class Integer(ColumnStep):
    strict: bool = True
    zero_based: bool = False
    action = "Integer encoding for"
    accepts = ("nominal", "numeric", "logical", "date", "datetime")
    learns_categories = True
    checks = {"strict": check_bool, "zero_based": check_bool}
    tidy_placeholders = {"value": None}

    def learn_column(self, name: str, column: Column, table: Table) -> Any:
        """Return the levels, or the sorted distinct training values."""
        if column.is_nominal:
            return (column.drop_unused_levels() if column.kind == "string" else column).levels
        known_values = np.unique(_to_comparable_array(_get_exact_values(column)[~column.missing]))
        return known_values.astype(bool) if column.kind == "logical" else known_values

    def apply_column(self, name: str, column: Column, learned: Any) -> Column:
        value_count = len(learned)
        if column.is_nominal:
            codes = column.recode(learned, novel=value_count)
        else:
            indices = pd.Index(_to_comparable_array(learned)).get_indexer(
                pd.Index(_to_comparable_array(_get_exact_values(column)))
            )
            codes = np.where(column.missing, -1, np.where(indices < 0, value_count, indices))
        integers = (
            np.arange(value_count + 1.0) if self.zero_based else np.append(np.arange(1.0, value_count + 1), 0)
        )
        return column.holding(np.append(integers, np.nan).take(codes), "integer" if self.strict else "double")

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        lookup_tables = [
            pd.DataFrame(
                {"value": list(known_values), "integer": np.arange(len(known_values)) + (not self.zero_based)}
            )
            for known_values in (learned[name] for name in columns)
        ]
        return {"terms": columns, "value": make_object_array(lookup_tables)}


def _get_exact_values(column: Column) -> Any:
    return column.exact if column.kind == "integer" and column.exact is not None else column.values


def _to_comparable_array(values: Any) -> np.ndarray:
    """Return `values` as a NumPy array, with bools as 0 and 1 and datetimes in UTC."""
    if not isinstance(values, np.ndarray):
        return values.to_numpy(dtype="datetime64[us]")
    return values.astype(float) if values.dtype == bool else values


@step(Integer)
def step_integer(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    strict: bool = True,
    zero_based: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Encode each column's distinct values as consecutive integers.

    The codes follow the order of a factor's levels, or of the sorted training values, and start at 1. A new
    value gets 0, and a missing value stays missing. The encoding suits trees and embeddings; a linear model
    would read the codes as quantities.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The nominal, numeric, logical or date columns.
        {recipes.selectors}
    {recipes.unused_role}
    strict : bool, default True
        Whether the result is an integer column. If False, it holds doubles.
    zero_based : bool, default False
        Whether the codes start at 0. A new value then gets the code after the last.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_dummy, step_ordinalscore

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (a frame of each `value` and its
    `integer`) and `id`.

    Examples
    --------
    >>> rec = recipe("body_mass_g ~ island", load_data("penguins")) >> step_integer(_.island)
    >>> juice(prep(rec)) >> count(_.island)
       island    n
    0       1  168
    1       2  124
    2       3   52
    """


def _to_string_column(column: Column) -> Column:
    """Return `column` as a string column whose levels are its sorted values."""
    levels = tuple(sort_levels(column.drop_unused_levels().levels))
    return Column(column.recode(levels), "string", column.roles, levels, None, True, column.origin)


class _ToFactorStep(ColumnStep):
    levels: Any = None
    ordered: bool = False
    tidy_arguments = ("ordered",)


def _check_levels_by_column(name: str, value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(column): _check_levels(name, levels) for column, levels in value.items()}
    return _check_levels(name, value)


class String2Factor(_ToFactorStep):
    action = "Factor variables from"
    accepts = ("nominal",)
    checks = {"levels": allow_none(_check_levels_by_column), "ordered": check_bool}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[str, ...] | None:
        """Return the levels, or None if the column is already a factor."""
        if not column.has_inferred_levels:
            return None
        if self.levels is None:
            return (_to_string_column(column) if column.kind == "string" else column).levels
        if isinstance(self.levels, Mapping) and name not in self.levels:
            raise ArgumentError(f"`levels` has no entry for column {name!r}.")
        return self.levels[name] if isinstance(self.levels, Mapping) else self.levels

    def apply_column(self, name: str, column: Column, learned: tuple[str, ...] | None) -> Column:
        if learned is None:
            return column.replace(text_type="") if column.text_type else column
        return make_factor_column(
            column,
            encode_known_levels(name, column, learned, self.describe_location()),
            learned,
            self.ordered,
        )


@step(String2Factor)
def step_string2factor(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    levels: Sequence[str] | Mapping[str, Sequence[str]] | None = None,
    ordered: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert strings to factors with fixed levels.

    The levels are the sorted training values, or `levels`, and any other value becomes missing with a
    warning. Categorical columns are unchanged. The step also declares that text which looks like numbers or
    dates holds category codes.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.nominal_columns}
    {recipes.unused_role}
    levels : list of str or dict, default None
        The levels in order, for all columns, or as a dict of lists by column name.
    ordered : bool, default False
        Whether the factors are ordered.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_factor2string, step_num2factor

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `ordered` and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"fit": ["S", "L"]})) >> step_string2factor("fit", levels=["S", "M", "L"])
    >>> juice(prep(rec))["fit"].cat.categories.tolist()
    ['S', 'M', 'L']
    """


class Factor2String(ColumnStep):
    action = "Character variables from"
    accepts = ("factor",)
    row_wise = True

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        return _to_string_column(column)


@step(Factor2String)
def step_factor2string(
    recipe: Recipe, *columns: Selection, role: str | None = None, skip: bool = False, id: str | None = None
) -> Recipe:
    """Convert factors to strings.

    Each value becomes the text of its level, and the order of the levels is discarded. Use it when the baked
    data need plain text columns.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The factor columns.
        {recipes.selectors}
    {recipes.unused_role}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_string2factor

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("body_mass_g ~ island", load_data("penguins")) >> step_factor2string(_.island)
    >>> juice(prep(rec))["island"].head(3)
    0    Torgersen
    1    Torgersen
    2    Torgersen
    Name: island, dtype: str
    """


class Num2Factor(_ToFactorStep):
    transform: Any = None
    action = "Factor variables from"
    accepts = ("numeric",)
    row_wise = True
    checks = {"transform": allow_none(check_function), "levels": _check_levels, "ordered": check_bool}

    @property
    def is_stateless(self) -> bool:
        return self.transform is None and super().is_stateless

    def learn_column(self, name: str, column: Column, table: Table) -> Expr | None:
        if self.transform is None:
            return None
        expr = apply_to_column(self.transform, ColumnReference(name))
        return learn_expression(expr, {name: column}, len(table), self.skip)[0].expr

    def apply_column(self, name: str, column: Column, learned: Expr | None) -> Column:
        function = self.transform if learned is None else learned
        numbers = (
            column.numbers if function is None else _evaluate_to_numbers(function, "transform", name, column)
        )
        valid = (numbers >= 1) & (numbers < len(self.levels) + 1)
        if invalid_count := int(np.count_nonzero(~valid & ~np.isnan(numbers))):
            self.emit_warning(
                f"Column {name!r} is outside 1 to {len(self.levels)} in "
                f"{format_count(invalid_count, 'row')}, which become missing. Levels count from 1; shift "
                "the values with `transform`."
            )
        return make_factor_column(column, np.where(valid, numbers - 1, -1), self.levels, self.ordered)


@step(Num2Factor)
def step_num2factor(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    transform: ColumnFunction | None = None,
    levels: Sequence[str],
    ordered: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert numeric codes to factors.

    The numbers 1, 2, 3 and so on become the corresponding entries of `levels`, after any fractional part is
    dropped. A number outside that range becomes missing, with a warning.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    transform : callable or expression, default None
        A function, or an expression in which `_` is the column, that first converts the values to codes from
        1. Its summaries are learned, as in `step_mutate`.
    levels : list of str
        The levels, in the order of their codes.
    ordered : bool, default False
        Whether the factors are ordered.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_bin2factor, step_cut

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `ordered` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ gear", load_data("mtcars"))
    >>> rec = rec >> step_num2factor(_.gear, transform=_ - 2, levels=["three", "four", "five"])
    >>> juice(prep(rec)) >> count(_.gear)
        gear   n
    0  three  15
    1   four  12
    2   five   5
    """


class Bin2Factor(ColumnStep):
    levels: tuple[str, ...] = ("yes", "no")
    ref_first: bool = True
    action = "Dummy variable to factor conversion for"
    accepts = ("numeric", "logical")
    row_wise = True
    checks = {"levels": _check_levels, "ref_first": check_bool}

    def validate(self) -> None:
        if len(self.levels) != 2:
            raise ArgumentError(f"`levels` must list two levels, not {len(self.levels)}.")

    def apply_column(self, name: str, column: Column, learned: None) -> Column:
        codes = np.where(column.missing, -1, (column.values == 1) != self.ref_first)
        return make_factor_column(column, codes, self.levels if self.ref_first else self.levels[::-1])


@step(Bin2Factor)
def step_bin2factor(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    levels: Sequence[str] = ("yes", "no"),
    ref_first: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Convert 0/1 or logical columns to factors with two levels.

    The value 1, or True, becomes the first entry of `levels`, and any other number becomes the second.
    Missing values stay missing.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric or logical columns.
        {recipes.selectors}
    {recipes.unused_role}
    levels : list of str, default ("yes", "no")
        The level for 1, then the level for the other values.
    ref_first : bool, default True
        Whether the level for 1 is the factor's first level. False reverses the order of the levels.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_num2factor

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ am", load_data("mtcars")) >> step_bin2factor(_.am, levels=["manual", "automatic"])
    >>> juice(prep(rec)) >> count(_.am)
              am   n
    0     manual  13
    1  automatic  19
    """
