"""Steps that compute only the leading principal components, with dense or sparse loadings."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.validation import check_options
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import (
    check_fraction,
    check_positive_integer,
    check_positive_number,
    make_defaults_check,
)
from tidymod.recipes.extraction import ComponentStep
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import StepState
from tidymod.recipes.steps.decomposition import (
    LinearComponents,
    LinearProjection,
    Pca,
    tidy_loadings_by_component,
)
from tidymod.solvers.partial_svd import compute_leading_axes, compute_sparse_axes


class TruncatedPca(Pca):
    action = "Truncated PCA extraction with"
    checks = {**ComponentStep.checks, "options": partial(check_options, known=("center", "scale", "scale_"))}

    def compute_axes(self, x: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        if weights is None:
            return compute_leading_axes(x, self.num_comp)
        variances, axes = super().compute_axes(x, weights)
        return variances[: self.num_comp], axes[:, : self.num_comp]

    def derive_submodel_state(self, shared_state: StepState) -> StepState:
        if (projection := shared_state.learned) is None:
            return shared_state
        loadings, variances = projection.loadings[:, : self.num_comp], projection.variances[: self.num_comp]
        return shared_state._replace(learned=projection._replace(loadings=loadings, variances=variances))


@step(TruncatedPca)
def step_pca_truncated(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    options: Mapping[str, Any] | None = None,
    prefix: str = "PC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by their leading principal components, computing only those.

    The components equal those of `step_pca` up to sign, and are faster to compute when there are hundreds of
    columns. Normalize the columns first. Frequency weights are used.
    {recipes.component_rules}

    Parameters
    ----------
    {extensions.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    options : dict, default None
        `center` and `scale` are True, False (the default) or one number for each column.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_pca, step_pca_sparse

    Notes
    -----
    The tunable argument, with its default range, is `num_comp` (1 to 4). One fit serves all its values.

    `tidy` returns the columns `terms`, `value` (the loading), `component` and `id`. With `type="variance"`,
    it returns the variances, and their percentages of the computed components' total.

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_pca_truncated(all_predictors(), num_comp=2))).head(3)
        mpg       PC1       PC2
    0  21.0 -0.622179  1.712476
    1  21.0 -0.595498  1.529864
    2  22.8 -2.757428 -0.120701

    """


class SparsePca(LinearComponents):
    predictor_prop: float = 1
    options: Any = None
    action = "Sparse PCA extraction with"
    checks = {
        **ComponentStep.checks,
        "predictor_prop": check_fraction,
        "options": make_defaults_check(
            tol=(1e-3, check_positive_number), maxit=(500, check_positive_integer)
        ),
    }
    tuning_parameters = {"num_comp": catalog.num_comp((1, 10))}

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> LinearProjection:
        nonzero_count = max(1, int(np.ceil(self.predictor_prop * x.shape[1])))
        count, options = min(self.num_comp, *x.shape), self.options
        return LinearProjection(
            compute_sparse_axes(x, count, nonzero_count, options["tol"], options["maxit"])
        )

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        if learned is None:
            return self.tidy_untrained(columns)
        return tidy_loadings_by_component(columns, self.output_names(learned), learned.loadings)


@step(SparsePca)
def step_pca_sparse(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    predictor_prop: MaybeTune[float] = 1,
    options: Mapping[str, Any] | None = None,
    prefix: str = "PC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by principal components that each use few of them.

    Small loadings are shrunk to zero by Shen and Huang's regularized singular value decomposition, which
    makes the components easier to interpret but no longer uncorrelated. Normalize the columns first.
    {recipes.component_rules}

    Parameters
    ----------
    {extensions.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    predictor_prop : float, default 1
        The fraction of the columns, rounded up, that can have a nonzero loading in each component.
    options : dict, default None
        `tol` is the convergence tolerance (0.001), and `maxit` the maximum number of iterations (500).
    {recipes.prefix}
    {recipes.keep_original_cols}
    {extensions.closing}

    See Also
    --------
    step_pca, step_pca_truncated, step_pls

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 10) and `predictor_prop` (0 to 1).

    `tidy` returns the columns `terms`, `value` (the loading), `component` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ cyl + disp + wt + qsec", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> rec = rec >> step_pca_sparse(all_predictors(), num_comp=1, predictor_prop=0.5, id="sparse")
    >>> tidy(prep(rec), 2).round(2)
      terms  value component      id
    0   cyl   0.71       PC1  sparse
    1  disp   0.71       PC1  sparse
    2    wt   0.00       PC1  sparse
    3  qsec   0.00       PC1  sparse

    """
