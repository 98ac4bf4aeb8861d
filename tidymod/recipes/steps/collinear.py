"""Steps that remove correlated or linearly dependent columns."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import check_choice
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import check_fraction, check_positive_integer
from tidymod.recipes.extraction import get_finite_matrix
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.steps.filters import ColumnFilter
from tidymod.recipes.steps.scaling import compute_column_limits
from tidymod.solvers.least_squares import solve_least_squares

_MAX_CORRELATION_COLUMNS = 20_000  # the correlation matrix of this many columns takes 3.2 GB

_USE_CHOICES = ("all.obs", "complete.obs", "pairwise.complete.obs", "everything", "na.or.complete")


def _compute_pearson_matrix(x: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Return Pearson correlations over pairwise complete rows. `x` is overwritten."""
    x -= compute_column_limits(x)[0]  # makes a constant column exactly 0
    missing = np.isnan(x)
    if not missing.any():
        x -= x.mean(axis=0) if weights is None else weights @ x / weights.sum()
        if weights is not None:
            x *= np.sqrt(weights)[:, None]
        x /= np.sqrt(np.einsum("ij,ij->j", x, x))
        return x.T @ x
    x[missing] = 0
    incomplete_columns = np.flatnonzero(missing.any(axis=0))
    present = (~missing[:, incomplete_columns]).astype(float)

    def sum_pairwise(values: np.ndarray) -> np.ndarray:
        """Return a matrix whose entry (i, j) sums column i over the rows where column j is present."""
        result = np.repeat(values.sum(axis=0, dtype=float)[:, None], x.shape[1], axis=1)
        result[:, incomplete_columns] = values.T @ present
        return result

    counts = sum_pairwise(~missing)
    sums = sum_pairwise(x)
    squares = sum_pairwise(x * x)
    centered_squares = squares - sums**2 / counts
    centered_squares[centered_squares <= 1e-13 * squares] = np.nan
    return (x.T @ x - sums * sums.T / counts) / np.sqrt(centered_squares * centered_squares.T)


class Correlation(ColumnFilter):
    threshold: float = 0.9
    use: str = "pairwise.complete.obs"
    method: str = "pearson"
    action = "Correlation filter on"
    accepts = ("numeric",)
    checks = {
        "threshold": check_fraction,
        "use": partial(check_choice, choices=_USE_CHOICES),
        "method": partial(check_choice, choices=("pearson", "kendall", "spearman")),
    }
    tuning_parameters = {"threshold": catalog.threshold().replace(simpler="lower")}

    def compute_correlations(self, table: Table, columns: Sequence[str]) -> np.ndarray:
        x = table.to_matrix(columns)
        weights = table.get_case_weights(supervised=False)
        if weights is not None and self.method != "pearson":
            raise DataError('Frequency weights need method="pearson".')
        if self.use == "all.obs":
            get_finite_matrix(table, columns, 'Impute them, or set use="pairwise.complete.obs".')
        if weights is not None or self.use in ("complete.obs", "na.or.complete"):
            complete = ~np.isnan(x).any(axis=1)
            if self.use == "complete.obs" and not complete.any():
                raise DataError('No row is complete. Impute first, or set use="pairwise.complete.obs".')
            x = x[complete]
            weights = None if weights is None else weights[complete]
        has_missing = np.isnan(x).any(axis=0)
        if self.method == "kendall" or (self.method == "spearman" and has_missing.any()):
            matrix = pd.DataFrame(x).corr(self.method).to_numpy(copy=True)
        else:
            matrix = _compute_pearson_matrix(
                x if self.method == "pearson" else pd.DataFrame(x).rank().to_numpy(copy=True), weights
            )
        if self.use == "everything":
            matrix[has_missing] = np.nan
            matrix[:, has_missing] = np.nan
        return matrix

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        if len(columns) < 2:
            return ()
        check_size(len(columns), len(columns), "The correlation matrix", _MAX_CORRELATION_COLUMNS)
        magnitudes = np.minimum(np.abs(self.compute_correlations(table, columns)), 1)
        np.fill_diagonal(magnitudes, 1)
        if (undefined := np.isnan(magnitudes)).any():
            counts = undefined.sum(axis=0)
            self.emit_warning(
                f"Some correlations of {format_list(compress(columns, counts == counts.max()))} "
                "are undefined, and count as 0. step_zv() removes constant columns."
            )
            magnitudes[undefined] = 0
        mean_magnitudes = magnitudes.mean(axis=0)
        later, earlier = np.nonzero(np.tril(magnitudes > self.threshold, -1))
        # The tolerance makes duplicate columns tie despite rounding.
        drops_later = mean_magnitudes[later] > mean_magnitudes[earlier] + 1e-14
        return tuple(
            columns[index] for index in pd.unique(np.concatenate([later[drops_later], earlier[~drops_later]]))
        )


@step(Correlation)
def step_corr(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    threshold: MaybeTune[float] = 0.9,
    use: str = "pairwise.complete.obs",
    method: str = "pearson",
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns that are highly correlated with others.

    For each pair whose absolute correlation on the training rows is above `threshold`, the step removes the
    column with the higher mean absolute correlation. An undefined correlation counts as 0, with a warning.
    Frequency weights need the Pearson method, and use complete rows only.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    threshold : float, default 0.9
        The largest absolute correlation to allow, from 0 to 1.
    use : str, default "pairwise.complete.obs"
        The treatment of missing values. "pairwise.complete.obs" uses the rows that have both columns.
        "complete.obs" and "na.or.complete" use the rows that have all columns, and the first raises an error
        if there are none. "everything" leaves the correlations of incomplete columns undefined, and "all.obs"
        raises an error for them.
    method : {"pearson", "kendall", "spearman"}, default "pearson"
        The correlation coefficient.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_lincomb, step_pca

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0 to 1).

    {recipes.tidy_removed}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_corr(all_predictors(), threshold=0.85, id="corr")
    >>> tidy(prep(rec), 1)
      terms    id
    0   cyl  corr
    1  disp  corr
    """


def _find_dependent_columns(x: np.ndarray) -> np.ndarray:
    """Return the indices of columns that depend linearly on earlier ones, at the tolerance of R's `qr`."""
    row_count, column_count = x.shape
    kept = np.empty(0, dtype=np.intp)
    block_width = max(row_count, 1)
    # Process a wide matrix in square blocks, since its rank cannot exceed row_count.
    for start in range(0, column_count, block_width):
        if len(kept) < row_count:
            kept = np.append(kept, np.arange(start, min(start + block_width, column_count)))
            kept = kept[_find_independent_columns(x if len(kept) == column_count else x[:, kept])]
    return np.setdiff1d(np.arange(column_count), kept)


def _find_independent_columns(x: np.ndarray) -> np.ndarray:
    return solve_least_squares(lambda: [(slice(None), x)], np.zeros(len(x)), None, intercept=False).kept


class LinearCombination(ColumnFilter):
    max_steps: int = 5
    action = "Linear combination filter on"
    accepts = ("numeric",)
    checks = {"max_steps": check_positive_integer}

    def learn(self, table: Table, columns: Sequence[str]) -> tuple[str, ...]:
        x = get_finite_matrix(table, columns, "Impute them first, or exclude those columns.")
        # R makes one pass fewer than `max_steps`, and the first pass finds every combination.
        return tuple(columns[index] for index in _find_dependent_columns(x)) if self.max_steps > 1 else ()


@step(LinearCombination)
def step_lincomb(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    max_steps: MaybeTune[int] = 5,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Remove columns that are exact linear combinations of earlier ones.

    A linear model cannot estimate a coefficient for such a column. The step finds them by a matrix
    decomposition of the training rows, which must have no missing or infinite value in the selected columns.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    max_steps : int, default 5
        R's limit on the number of passes. One pass finds every combination here, so all values above 1 are
        equivalent. As in R, 1 removes nothing.
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_corr, step_zv

    Notes
    -----
    {recipes.not_tunable}

    {recipes.tidy_removed}

    Examples
    --------
    >>> cars = load_data("mtcars") >> mutate(total=_.hp + _.disp)
    >>> rec = recipe("mpg ~ hp + disp + total", cars) >> step_lincomb(all_predictors(), id="exact")
    >>> tidy(prep(rec), 1)
       terms     id
    0  total  exact
    """
