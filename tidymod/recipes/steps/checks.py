"""Steps that validate columns and leave the data unchanged."""

from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, format_list, make_missing_column_error
from tidymod.core.validation import allow_none, check_bool, check_choice, check_numbers
from tidymod.data.column import Column
from tidymod.data.table import Table
from tidymod.data.type_registry import COLUMN_TYPES
from tidymod.dsl.aliases import Selection
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import Step, StepState
from tidymod.recipes.steps.scaling import compute_column_limits


class ColumnCheck(Step):
    """Base class of checks. `learned` is (constraint by column, outcome names); outcomes may be absent."""

    is_validation_only = True

    def learn_constraint(self, column: Column) -> Any:
        return None

    def describe_violation(self, column: Column, constraint: Any) -> str | None:
        """Return how `column` violates `constraint`, as the text after "Column 'x'", or None if valid."""
        raise NotImplementedError

    def report_violation(self, message: str) -> None:
        raise DataError(message)

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[dict[str, Any], tuple[str, ...]]:
        return {name: self.learn_constraint(table[name]) for name in columns}, tuple(
            table.get_names_with_role("outcome")
        )

    def apply(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        violations = (
            (name, self.describe_violation(table[name], learned[0][name]))
            for name in columns
            if name in table
        )
        if messages := [f"Column {name!r} {violation}." for name, violation in violations if violation]:
            suffix = f" So do {len(messages) - 5} more." if len(messages) > 5 else ""
            self.report_violation(" ".join(messages[:5]) + suffix)
        return table

    def get_required_columns(self, state: StepState, required_columns: Set[str]) -> Set[str]:
        return (
            required_columns | set(state.columns).difference(state.learned[1])
            if state.columns
            else required_columns
        )


def _check_classes(name: str, value: Any) -> tuple[str, ...]:
    valid_classes = dict.fromkeys(
        class_name for column_type in COLUMN_TYPES.values() for class_name in column_type.r_classes
    )
    return tuple(check_choice(name, item, valid_classes) for item in (value if np.ndim(value) else [value]))


class ClassCheck(ColumnCheck):
    class_nm: Any = None
    allow_additional: bool = False
    action = "Checking the class(es) for"
    checks = {"class_nm": allow_none(_check_classes), "allow_additional": check_bool}
    tidy_placeholders = {"value": None}

    def learn_constraint(self, column: Column) -> tuple[str, ...]:
        return self.class_nm or column.type.r_classes

    def describe_violation(self, column: Column, constraint: tuple[str, ...]) -> str | None:
        actual_classes = column.type.r_classes
        is_valid = (
            set(constraint) <= set(actual_classes)
            if self.allow_additional
            else set(constraint) == set(actual_classes)
        )
        return (
            None
            if is_valid
            else f"should have the class {format_list(constraint)}, but has {format_list(actual_classes)}"
        )

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": ["-".join(learned[0][name]) for name in columns]}


@step(ClassCheck)
def check_class(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    class_nm: str | Sequence[str] | None = None,
    allow_additional: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Raise an error unless columns have the expected class.

    The classes have R's names: "numeric", "integer", "logical", "character", "factor", "ordered", "Date",
    "POSIXct" and "POSIXt". An ordered factor also has the class "factor", and a datetime has both of the last
    two.
    {recipes.check_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    class_nm : str or list of str, default None
        The classes that every selected column must have. None uses each column's classes in training.
    allow_additional : bool, default False
        Whether a column may have other classes besides the expected ones.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    check_cols, check_new_values

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the expected classes, joined by "-")
    and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ wt", load_data("mtcars")) >> check_class(_.wt, class_nm="numeric", id="class")
    >>> tidy(prep(rec), 1)
      terms    value     id
    0    wt  numeric  class
    """


class PresenceCheck(Step):
    action = "Check if the following columns are present"
    is_validation_only = True
    uses_levels = False

    def apply(self, table: Table, columns: Sequence[str], learned: None) -> Table:
        for name in columns:
            if name not in table:
                raise make_missing_column_error(name, table.columns)
        return table


@step(PresenceCheck)
def check_cols(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Raise an error unless new data have the selected columns.

    New data normally need only the columns that the requested results depend on. This check requires the
    selected ones even if nothing else does, and it leaves the data unchanged.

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
    check_missing, check_class

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> trained = prep(recipe("mpg ~ hp + wt", cars) >> check_cols(all_predictors()) >> step_rm(_.wt))
    >>> bake(trained, cars[["hp"]])
    Traceback (most recent call last):
        ...
    tidymod.core.errors.ColumnError: The new data lack 1 column that training used: 'wt'. ...
    """


class MissingCheck(ColumnCheck):
    action = "Check missing values for"
    uses_levels = False

    def describe_violation(self, column: Column, constraint: None) -> str | None:
        count = np.count_nonzero(column.missing)
        return f"has {format_count(int(count), 'missing value')}" if count else None


@step(MissingCheck)
def check_missing(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Raise an error if a selected column has a missing value.

    Use it where a missing value signals a broken input, and should not become a missing or imputed
    prediction.
    {recipes.check_rules}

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
    step_naomit, check_range

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> trained = prep(recipe("mpg ~ hp", cars) >> check_missing(all_predictors()))
    >>> bake(trained, cars.head(3).assign(hp=[110, None, 93]))
    Traceback (most recent call last):
        ...
    tidymod.core.errors.DataError: ... Column 'hp' has 1 missing value.
    """


def _get_distinct_values(column: Column) -> pd.Index:
    if column.is_nominal:
        return pd.Index(column.levels, dtype=object)[column.count_levels() > 0]
    if column.kind == "integer" and column.exact is not None:
        return pd.Index(pd.unique(column.exact[~column.missing]))
    return pd.Index(pd.unique(column.to_array() if column.is_opaque else column.values)).dropna()


class NewValueCheck(ColumnCheck):
    ignore_NA: bool = True
    action = "Checking no new_values for"
    checks = {"ignore_NA": check_bool}

    def learn_constraint(self, column: Column) -> tuple[np.ndarray, bool]:
        """Return the distinct training values and whether missing values are allowed."""
        return _get_distinct_values(column).to_numpy(), self.ignore_NA or bool(column.missing.any())

    def describe_violation(self, column: Column, constraint: tuple[np.ndarray, bool]) -> str | None:
        distinct_values = _get_distinct_values(column)
        novel_values = distinct_values[~distinct_values.isin(constraint[0])].tolist()
        if not constraint[1] and column.missing.any():
            novel_values.append(np.nan)
        return f"has values that were not in training: {format_list(novel_values)}" if novel_values else None

    def apply_training(self, table: Table, columns: Sequence[str], learned: Any) -> Table:
        return table


@step(NewValueCheck)
def check_new_values(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    ignore_NA: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Raise an error if a column has a value that it did not have in training.

    The step stores the distinct training values of each column, so it suits factors and codes. The error
    lists the new values.
    {recipes.check_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.any_columns}
    {recipes.unused_role}
    ignore_NA : bool, default True
        Whether missing values are always allowed. If False, they are allowed only in columns that had some in
        training.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_novel, check_range

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> trained = prep(recipe("mpg ~ cyl", cars) >> check_new_values(_.cyl))
    >>> bake(trained, cars.assign(cyl=5))
    Traceback (most recent call last):
        ...
    tidymod.core.errors.DataError: ... Column 'cyl' has values that were not in training: 5.
    """


class RangeCheck(ColumnCheck):
    slack_prop: Any = 0.05
    warn: bool = False
    action = "Checking range of"
    accepts = ("numeric",)
    id_prefix = "range_check_"
    checks = {"slack_prop": check_numbers, "warn": check_bool}

    def validate(self) -> None:
        if len(self.slack_prop) not in (1, 2):
            raise ArgumentError(f"`slack_prop` must be one number or two, not {len(self.slack_prop)}.")

    def learn_constraint(self, column: Column) -> tuple[float, float]:
        low, high = compute_column_limits(column.numbers)
        return low - (high - low) * self.slack_prop[0], high + (high - low) * self.slack_prop[-1]

    def describe_violation(self, column: Column, constraint: tuple[float, float]) -> str | None:
        low, high = compute_column_limits(column.numbers)
        if low < constraint[0] or high > constraint[1]:
            return f"runs from {low:g} to {high:g}, beyond the allowed {constraint[0]:g} to {constraint[1]:g}"
        return None

    def report_violation(self, message: str) -> None:
        (self.emit_warning if self.warn else super().report_violation)(message)


@step(RangeCheck)
def check_range(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    skip: bool = False,
    slack_prop: float | Sequence[float] = 0.05,
    warn: bool = False,
    id: str | None = None,
) -> Recipe:
    """Raise an error, or warn, for values far outside the training range.

    The allowed interval is the training range, extended on each side by a fraction of its width. The check
    detects new data for which a model would extrapolate. Missing values are ignored.
    {recipes.check_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.skip}
    slack_prop : float or list of float, default 0.05
        The fraction by which the range is extended. Two numbers set the lower and the upper extension.
    warn : bool, default False
        Whether to issue a warning instead of an error.
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    check_new_values, step_range

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_terms}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> trained = prep(recipe("mpg ~ hp", cars) >> check_range(_.hp, slack_prop=0.1))
    >>> bake(trained, cars.assign(hp=500))
    Traceback (most recent call last):
        ...
    tidymod.core.errors.DataError: ... Column 'hp' runs from 500 to 500, beyond the allowed ...
    """
