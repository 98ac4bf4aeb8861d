"""Steps that expand a column into polynomial, harmonic or hinge basis functions."""

import datetime
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import (
    ArgumentCheck,
    check_bool,
    check_integer,
    check_limits,
    check_number,
    check_numbers,
    check_string,
    make_options_check,
)
from tidymod.data.column import Column
from tidymod.data.factor_levels import format_level, make_numbered_labels
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import MaybeTune, Scalar, Selection
from tidymod.grids import catalog
from tidymod.plan.nodes import NonFiniteError
from tidymod.recipes.column_steps import ExpandingStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.solvers.bases import MAX_BASIS_SIZE, OrthogonalPolynomials, compute_quantile_knots


def to_numeric_values(column: Column) -> np.ndarray:
    """Convert as R's `as.numeric` does: dates to days since 1970, and datetimes to seconds."""
    if not column.is_temporal:
        return column.numbers
    elapsed = column.values.to_numpy(f"datetime64[{column.values.unit}]") - np.datetime64(0, "s")
    return elapsed / np.timedelta64(1, "D" if column.kind == "date" else "s")


def get_finite_values(name: str, column: Column) -> np.ndarray:
    """Return the non-missing values of `column`. Raise NonFiniteError if any is infinite."""
    x = to_numeric_values(column)
    if np.isfinite(x).all():
        return x
    if np.isinf(x).any():
        raise NonFiniteError(f"Column {name!r} has infinite values.")
    return x[~np.isnan(x)]


class PolynomialStep(ExpandingStep):
    degree: int = 2
    options: Any = None
    accepts = ("numeric",)
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {
        "degree": partial(check_integer, low=1, high=MAX_BASIS_SIZE)
    }

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        check_size(len(table), len(columns) * self.degree, "The polynomials")
        return super().learn(table, columns)


class Poly(PolynomialStep):
    action = "Polynomial expansion on"
    checks = {**PolynomialStep.checks, "options": make_options_check(raw=check_bool)}
    tuning_parameters = {"degree": catalog.degree_int()}
    tidy_arguments = ("degree",)

    def learn_column(self, name: str, column: Column, table: Table) -> OrthogonalPolynomials | None:
        return (
            None
            if self.options.get("raw")
            else OrthogonalPolynomials.learn(get_finite_values(name, column), self.degree)
        )

    def output_names(self, name: str, learned: Any) -> Sequence[str]:
        return [f"{name}_poly_{power}" for power in range(1, self.degree + 1)]

    def apply_column(self, name: str, column: Column, learned: OrthogonalPolynomials | None) -> np.ndarray:
        if learned is None:
            return np.cumprod(np.broadcast_to(column.numbers, (self.degree, len(column.values))), axis=0)
        return learned(column.numbers).T


@step(Poly)
def step_poly(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    degree: MaybeTune[int] = 2,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by polynomials.

    Each column gives `degree` columns, named like `x_poly_1`, with which a linear model can fit a curve. By
    default they are orthogonal on the training rows, which avoids the strong correlation between raw powers.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    degree : int, default 2
        The highest power, from 1 to 1,000.
    options : dict, default None
        `{"raw": True}` gives the plain powers of each column instead.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_poly_bernstein, step_spline_natural

    Notes
    -----
    The tunable argument, with its default range, is `degree` (1 to 3).

    `tidy` returns the columns `terms` (the selected columns), `degree` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_poly(_.hp, degree=2)
    >>> juice(prep(rec)).head(3)
        mpg  hp_poly_1  hp_poly_2
    0  21.0  -0.096106  -0.042318
    1  21.0  -0.096106  -0.042318
    2  22.8  -0.140638   0.034775
    """


class Bernstein(PolynomialStep):
    degree: int = 10
    complete_set: bool = False
    action = "Bernstein polynomial expansion"
    checks = {
        **PolynomialStep.checks,
        "complete_set": check_bool,
        "options": make_options_check(Boundary_knots=check_limits),
    }
    tuning_parameters = {"degree": catalog.degree_int((1, 15))}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[float, float]:
        return compute_quantile_knots(get_finite_values(name, column), 0, self.options.get("Boundary_knots"))[
            1
        ]

    def output_names(self, name: str, learned: Any) -> Sequence[str]:
        return make_numbered_labels(f"{name}_", self.degree + self.complete_set)

    def apply_column(self, name: str, column: Column, learned: tuple[float, float]) -> np.ndarray:
        low, high = learned
        scaled = (column.numbers - low) / (high - low)
        if ((scaled < 0) | (scaled > 1)).any():
            self.emit_warning(
                f"Column {name!r} has values outside {low:g} to {high:g}, where the polynomials diverge. "
                "Pass wider `Boundary_knots` in `options`."
            )
        basis = np.ones((self.degree + 1, len(scaled)))
        complement = 1 - scaled
        complement_power = np.ones(len(scaled))
        for k in range(self.degree):
            np.multiply(basis[k], scaled, out=basis[k + 1])
        for k in range(self.degree, -1, -1):
            basis[k] *= complement_power * float(math.comb(self.degree, k))
            complement_power *= complement
        return basis[0 if self.complete_set else 1 :]


@step(Bernstein)
def step_poly_bernstein(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    degree: MaybeTune[int] = 10,
    complete_set: bool = False,
    options: Mapping[str, Any] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by Bernstein polynomials.

    A column is scaled to run from 0 to 1 over its training range, and basis function k is the binomial
    probability of k successes in `degree` trials at that value. The functions are non-negative and peak at
    evenly spaced points. They diverge outside the range, where the step warns.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    degree : int, default 10
        The degree of the polynomials, from 1 to 1,000.
    complete_set : bool, default False
        Whether to keep the first function, which gives `degree + 1` columns that sum to 1. Without it there
        are `degree` columns, which suits a model with an intercept.
    options : dict, default None
        `Boundary_knots` gives two limits to use instead of the training range.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_poly, step_spline_b

    Notes
    -----
    The tunable argument, with its default range, is `degree` (1 to 15).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_poly_bernstein(_.hp, degree=3)
    >>> juice(prep(rec)).head(3)
        mpg      hp_1      hp_2      hp_3
    0  21.0  0.388647  0.100184  0.008608
    1  21.0  0.388647  0.100184  0.008608
    2  22.8  0.317817  0.053845  0.003041
    """


class Relu(ExpandingStep):
    shift: float = 0
    reverse: bool = False
    smooth: bool = False
    prefix: str = "right_relu_"
    keep_original_cols: bool = True
    action = "Adding relu transform for"
    accepts = ("numeric",)
    row_wise = True
    checks = {"shift": check_number, "reverse": check_bool, "smooth": check_bool, "prefix": check_string}
    tidy_arguments = ("shift", "reverse")

    def output_names(self, name: str, learned: None) -> Sequence[str]:
        return [("left_relu_" if self.reverse and self.prefix == "right_relu_" else self.prefix) + name]

    def apply_column(self, name: str, column: Column, learned: None) -> list[np.ndarray]:
        excess = self.shift - column.numbers if self.reverse else column.numbers - self.shift
        return [np.logaddexp(excess, 0) if self.smooth else np.maximum(excess, 0, out=excess)]


@step(Relu)
def step_relu(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    shift: MaybeTune[float] = 0,
    reverse: bool = False,
    smooth: bool = False,
    prefix: str = "right_relu_",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add a hinge function of each numeric column.

    The new column is `max(x - shift, 0)`. Together with the original column, which is kept, it lets a linear
    model change its slope at `shift`.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    shift : float, default 0
        The value at which the hinge bends.
    reverse : bool, default False
        Whether to use `shift - x`, so that the hinge is positive below `shift`.
    smooth : bool, default False
        Whether to round the corner with the softplus function, `log(1 + exp(x - shift))`.
    prefix : str, default "right_relu_"
        The text before each column's name. With `reverse`, the default becomes "left_relu_".
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_spline_b

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `shift`, `reverse` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_relu(_.hp, shift=100)
    >>> juice(prep(rec)).head(3)
          hp   mpg  right_relu_hp
    0  110.0  21.0           10.0
    1  110.0  21.0           10.0
    2   93.0  22.8            0.0
    """


def _check_starting_values(name: str, value: Any) -> tuple[Any, ...]:
    return tuple(
        pd.Timestamp(item) if isinstance(item, datetime.date | np.datetime64) else check_number(name, item)
        for item in (value if np.ndim(value) else [0 if value is None else value])
    )


class Harmonic(ExpandingStep):
    frequency: Any = None
    cycle_size: Any = None
    starting_val: Any = None
    action = "Harmonic numeric variables for"
    accepts = ("numeric", "date", "datetime")
    checks = {
        "frequency": lambda name, value: tuple(sorted(set(check_numbers(name, value)))),
        "cycle_size": check_numbers,
        "starting_val": _check_starting_values,
    }
    tuning_parameters = {"frequency": catalog.harmonic_frequency()}
    tidy_placeholders = {"starting_val": np.nan, "cycle_size": np.nan, "frequency": np.nan, "key": None}

    def validate(self) -> None:
        if not (self.frequency and all(self.cycle_size)):
            raise ArgumentError("`frequency` needs at least one value, and `cycle_size` cannot be 0.")

    def learn(self, table: Table, columns: Sequence[str]) -> dict[str, Any]:
        check_size(len(table), 2 * len(columns) * len(self.frequency), "The harmonics")
        for argument in ("cycle_size", "starting_val"):
            if len(getattr(self, argument)) not in (1, len(columns)):
                raise ArgumentError(
                    f"`{argument}` needs one value, or one for each of {len(columns)} columns."
                )
        learned = super().learn(table, columns)
        for position, name in enumerate(columns):
            start, cycle_size = (
                values[position % len(values)] for values in (self.starting_val, self.cycle_size)
            )
            learned[name] = (_convert_starting_value(name, table[name], start), cycle_size), learned[name][1]
        return learned

    def output_names(self, name: str, learned: Any) -> Sequence[str]:
        return [
            f"{name}_{function_name}_{k + 1}"
            for function_name in ("sin", "cos")
            for k in range(len(self.frequency))
        ]

    def apply_column(self, name: str, column: Column, learned: tuple[float, float]) -> list[np.ndarray]:
        start, cycle_size = learned
        angles = np.outer(self.frequency, 2 * np.pi * ((to_numeric_values(column) - start) / cycle_size))
        return [*np.sin(angles), *np.cos(angles)]

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        rows = [
            (name, *learned[name][0], frequency, f"{name}_{function_name}_{format_level(frequency)}")
            for name in columns
            for function_name in ("sin", "cos")
            for frequency in self.frequency
        ]
        return dict(zip(self.tidy_untrained(()), zip(*rows, strict=True), strict=True))


def _convert_starting_value(name: str, column: Column, start: Any) -> float:
    if not isinstance(start, pd.Timestamp):
        return start
    if not column.is_temporal:
        raise DataError(f"Column {name!r} holds numbers, so `starting_val` must be a number, not a date.")
    start = start.tz_localize(column.values.tz) if start.tz is None else start
    return float(to_numeric_values(column.holding(pd.DatetimeIndex([start]).array))[0])


@step(Harmonic)
def step_harmonic(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    frequency: MaybeTune[float | Sequence[float]] | None = None,
    cycle_size: float | Sequence[float] | None = None,
    starting_val: Scalar | Sequence[Scalar] | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace columns by sine and cosine waves.

    For each frequency the step computes the sine and the cosine of
    `2 * pi * frequency * (x - starting_val) / cycle_size`. A linear model can combine the pair into a
    periodic effect of any amplitude and phase. The names are like `x_sin_1` and `x_cos_1`, numbered by
    ascending frequency.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric, date or datetime columns.
        {recipes.selectors}
    {recipes.role}
    frequency : float or list of float, default None
        The number of waves in each cycle. It is required.
    cycle_size : float or list of float, default None
        The length of a cycle, for all columns or for each. It is in days for dates and in seconds for
        datetimes. It is required.
    starting_val : float, date or list, default None
        The value at which the phase is 0, for all columns or for each. None means 0, which for dates is
        1970-01-01.
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_date, step_time

    Notes
    -----
    The tunable argument, with its default range, is `frequency` (0.01 to 1).

    `tidy` returns the columns `terms` (the selected columns), `starting_val`, `cycle_size`, `frequency`,
    `key` (a label for each wave) and `id`.

    Examples
    --------
    >>> import pandas as pd
    >>> rec = recipe(pd.DataFrame({"hour": [1, 4, 20]})) >> step_harmonic(_.hour, frequency=1, cycle_size=24)
    >>> juice(prep(rec))
       hour_sin_1  hour_cos_1
    0    0.258819    0.965926
    1    0.866025    0.500000
    2   -0.866025    0.500000
    """
