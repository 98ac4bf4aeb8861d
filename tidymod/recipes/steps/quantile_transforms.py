"""Steps that transform a number by its rank among the training values."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, check_choice, check_integer, check_numbers, make_options_check
from tidymod.data.column import Column
from tidymod.data.pandas_interop import make_object_array
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.recipes.argument_checks import check_non_negative_integer
from tidymod.recipes.column_steps import ColumnStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import StepState
from tidymod.recipes.steps.basis_expansions import get_finite_values
from tidymod.recipes.steps.elementwise import compute_inverse_logit, compute_logit
from tidymod.solvers.quantiles import compute_sorted_quantiles

# NumPy's names for R's quantile types 1 to 9.
_QUANTILE_TYPES = (
    "inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf", "hazen",
    "weibull", "linear", "median_unbiased", "normal_unbiased",
)  # fmt: skip


def _interpolate_values(
    x: np.ndarray, x_points: np.ndarray, y_points: np.ndarray, *fill_values: float | None
) -> np.ndarray:
    if len(x_points) < 4096:
        return np.where(np.isnan(x), np.nan, np.interp(x, x_points, y_points, *fill_values))
    # Sorted queries keep the searches of a long lookup table in the CPU cache.
    order = np.argsort(x)
    interpolated = np.empty(len(x))
    interpolated[order] = np.interp(x[order], x_points, y_points, *fill_values)
    return interpolated


class Percentile(ColumnStep):
    options: Any = None
    outside: str = "none"
    action = "Percentile transformation on"
    accepts = ("numeric",)
    checks = {
        "options": make_options_check(
            probs=partial(check_numbers, low=0, high=1),
            type=partial(check_integer, low=1, high=9),
            na_rm=check_bool,
        ),
        "outside": partial(check_choice, choices=("none", "both", "upper", "lower")),
    }
    tidy_placeholders = {"value": np.nan, "percentile": np.nan}

    def learn_column(self, name: str, column: Column, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct quantiles and the smallest probability of each."""
        x = get_finite_values(name, column)
        weights = table.get_case_weights(supervised=False)
        if len(x) == 0 or (len(x) < len(table) and not self.options.get("na_rm", True)):
            raise DataError(f"Column {name!r} has missing values, so its percentiles are unknown. Impute it.")
        probs = np.unique(self.options["probs"]) if "probs" in self.options else np.arange(101) / 100
        if weights is not None:
            order = np.argsort(x)
            cumulative_weights = np.cumsum(weights[~column.missing][order])
            quantiles = x[order][(cumulative_weights / cumulative_weights[-1]).searchsorted(probs)]
        elif self.options.get("type", 7) == 7:
            quantiles = compute_sorted_quantiles(np.sort(x), probs)
        else:
            method: Any = _QUANTILE_TYPES[self.options["type"] - 1]
            quantiles = np.quantile(x, probs, method=method)
        values, first_indices = np.unique(quantiles, return_index=True)
        return values, probs[first_indices]

    def apply_column(self, name: str, column: Column, learned: tuple[np.ndarray, np.ndarray]) -> Column:
        fill_values = (None if self.outside in ("both", side) else np.nan for side in ("lower", "upper"))
        return column.holding(_interpolate_values(column.numbers, *learned, *fill_values), "double")

    def invert_column(self, state: StepState, name: str, column: Column) -> Column:
        values, probs = state.learned[name]
        return column.holding(_interpolate_values(column.numbers, probs, values))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        values, probs = zip(*(learned[name] for name in columns), strict=True)
        return {
            "terms": np.repeat(columns, list(map(len, values))),
            "value": np.concatenate(values),
            "percentile": (100 * np.concatenate(probs)).round(12),
        }


@step(Percentile)
def step_percentile(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    options: Mapping[str, Any] | None = None,
    outside: str = "none",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numbers by the fraction of training values below them.

    The step stores quantiles of each training column and interpolates linearly between them, so the results
    run from 0 to 1 and are roughly uniform. Frequency weights give weighted quantiles.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    options : dict, default None
        `probs` lists the probabilities of the stored quantiles (0 to 1 in steps of 0.01), `type` is R's
        quantile type from 1 to 9 (7), and `na_rm=False` makes a missing training value an error.
    outside : {"none", "lower", "upper", "both"}, default "none"
        The sides on which a value beyond the stored quantiles gets the nearest fraction. On any other side it
        becomes missing.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_orderNorm, step_discretize

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (a quantile), `percentile` (from 0 to
    100) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_percentile(_.hp)
    >>> juice(prep(rec)).head(3)
             hp   mpg
    0  0.360000  21.0
    1  0.360000  21.0
    2  0.193548  22.8
    """


class NormalScores(NamedTuple):
    """The normal score of each training value, and a logistic curve for extrapolation."""

    values: np.ndarray
    scores: np.ndarray
    intercept: float
    slope: float

    def evaluate_curve(self, x: np.ndarray) -> np.ndarray:
        from scipy.special import ndtri

        return ndtri(compute_inverse_logit(self.intercept + self.slope * x))

    def compute_boundary_offsets(self) -> np.ndarray:
        """Return the curve's value minus the score at the minimum and maximum training values."""
        return self.evaluate_curve(self.values[[0, -1]]) - self.scores[[0, -1]]


def _compute_mid_ranks(sorted_values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the distinct values, their counts, and their mid-ranks as fractions of the row count."""
    starts = np.flatnonzero(np.diff(sorted_values, prepend=-np.inf))
    counts = np.diff(starts, append=len(sorted_values))
    return sorted_values[starts], counts, (starts + counts / 2) / len(sorted_values)


def _fit_logistic_curve(x: np.ndarray, counts: np.ndarray, fractions: np.ndarray) -> tuple[float, float]:
    """Return the intercept and slope of a binomial regression, initialized and stopped as in R's `glm`."""
    row_count = counts.sum()
    mu = (row_count * fractions + 0.5) / (row_count + 1)
    previous_deviance = np.inf
    eta = compute_logit(mu)
    observed_logits = compute_logit(fractions)
    saturated = np.log1p(-fractions) + fractions * observed_logits
    for _ in range(25):
        variance = mu * (1 - mu)
        weights = counts * variance
        working_response = eta + (fractions - mu) / variance
        x_mean = weights @ x / weights.sum()
        response_mean = weights @ working_response / weights.sum()
        offsets = x - x_mean
        slope = (weights * offsets) @ working_response / (weights @ offsets**2)
        eta = response_mean + slope * offsets
        mu = compute_inverse_logit(eta)
        deviance = (
            2 * row_count * counts @ (saturated - fractions * np.log(mu) - (1 - fractions) * np.log1p(-mu))
        )
        if abs(deviance - previous_deviance) < 1e-8 * (abs(deviance) + 0.1):
            break
        previous_deviance = deviance
    return float(response_mean - slope * x_mean), float(slope)


class OrderNorm(ColumnStep):
    transform_options: Any = None
    num_unique: int = 5
    action = "orderNorm transformation on"
    accepts = ("numeric",)
    checks = {
        "transform_options": make_options_check(n_logit_fit=partial(check_integer, low=2)),
        "num_unique": check_non_negative_integer,
    }
    tidy_placeholders = {"value": np.nan}

    def learn_column(self, name: str, column: Column, table: Table) -> NormalScores | None:
        from scipy.special import ndtri

        sorted_values = np.sort(get_finite_values(name, column))
        values, _, fractions = ranks = _compute_mid_ranks(sorted_values)
        if len(values) < max(self.num_unique, 2):
            return None
        if len(sorted_values) > (limit := self.transform_options.get("n_logit_fit", 10_000)):
            ranks = _compute_mid_ranks(
                sorted_values[np.linspace(1, len(sorted_values), limit).round().astype(np.intp) - 1]
            )
        return NormalScores(values, ndtri(fractions), *_fit_logistic_curve(*ranks))

    def apply_column(self, name: str, column: Column, learned: NormalScores | None) -> Column:
        if learned is None:
            return column
        x = column.numbers
        scores = _interpolate_values(x, learned.values, learned.scores)
        above = x > learned.values[-1]
        if (outside := above | (x < learned.values[0])).any():
            scores[outside] = (
                learned.evaluate_curve(x[outside])
                - learned.compute_boundary_offsets()[above[outside].astype(np.intp)]
            )
        return column.holding(scores, "double")

    def invert_column(self, state: StepState, name: str, column: Column) -> Column:
        from scipy.special import log_ndtr

        learned: NormalScores | None = state.learned[name]
        if learned is None:
            return column
        scores = column.numbers
        above = scores > learned.scores[-1]
        curve_scores = scores + learned.compute_boundary_offsets()[above.astype(np.intp)]
        extrapolated = (log_ndtr(curve_scores) - log_ndtr(-curve_scores) - learned.intercept) / learned.slope
        interpolated = _interpolate_values(scores, learned.scores, learned.values)
        return column.holding(np.where(above | (scores < learned.scores[0]), extrapolated, interpolated))

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        return {"terms": columns, "value": make_object_array([learned[name] for name in columns])}


@step(OrderNorm)
def step_orderNorm(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    transform_options: Mapping[str, Any] | None = None,
    num_unique: MaybeTune[int] = 5,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numbers by the normal quantiles of their training ranks.

    A training value gets the standard normal quantile of `(rank - 0.5) / n`, so the column is close to normal
    whatever its original shape. New values are interpolated between the training values. Beyond the training
    range they follow a logistic curve that is fitted to the ranks.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    transform_options : dict, default None
        `n_logit_fit` is the maximum number of rows to which the extrapolation curve is fitted (10,000).
    num_unique : int, default 5
        A column with fewer distinct training values than this stays unchanged.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_YeoJohnson, step_percentile

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (an object with the training values,
    their scores and the curve) and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ hp", load_data("mtcars")) >> step_orderNorm(_.hp)
    >>> juice(prep(rec)).head(3)
             hp   mpg
    0 -0.277690  21.0
    1 -0.277690  21.0
    2 -0.830511  22.8
    """
