"""Steps that project numeric columns onto linear components: PCA, PLS, ICA and non-negative factorization."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import (
    allow_none,
    check_bool,
    check_choice,
    check_number,
    check_options,
)
from tidymod.data.factor_levels import make_collation_key, make_numbered_labels
from tidymod.data.table import Table
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import (
    check_columns,
    check_fraction,
    check_non_negative_number,
    check_positive_integer,
    check_seed,
    make_defaults_check,
    make_seed_default,
)
from tidymod.recipes.extraction import ComponentStep, NestedComponentStep, get_class_codes, get_finite_matrix
from tidymod.recipes.recipe import Recipe, step
from tidymod.rng.stream import rnorm, runif, using_seed
from tidymod.solvers.projections import (
    compute_ica_directions,
    compute_pls_directions,
    compute_principal_axes,
    compute_weighted_axes,
)


class LinearProjection(NamedTuple):
    loadings: np.ndarray  # shape (column_count, component_count)
    center: np.ndarray | None = None
    scale: np.ndarray | None = None
    variances: np.ndarray | None = None


class LinearComponents(ComponentStep):
    tidy_placeholders = {"value": np.nan, "component": None}

    def compute_outputs(self, x: np.ndarray, learned: LinearProjection) -> np.ndarray:
        loadings = learned.loadings[:, : self.count_components(learned)]
        if learned.center is not None:
            x -= learned.center
        if learned.scale is not None:
            loadings = loadings / learned.scale[:, None]
        return (loadings.T @ x.T).T


def _tidy_loadings_by_term(
    columns: Sequence[str], components: Sequence[str], loadings: np.ndarray
) -> dict[str, Any]:
    """Return `loadings` in long format, with the component varying fastest."""
    return {
        "terms": np.repeat(columns, len(components)),
        "value": loadings[:, : len(components)].ravel(),
        "component": list(components) * len(columns),
    }


def tidy_loadings_by_component(
    columns: Sequence[str], components: Sequence[str], loadings: np.ndarray
) -> dict[str, Any]:
    """Return `loadings` in long format, with the term varying fastest."""
    return {
        "terms": list(columns) * len(components),
        "value": loadings.ravel("F"),
        "component": np.repeat(components, len(columns)),
    }


def _resolve_prcomp_option(name: str, option: Any, estimate: Any, column_count: int) -> np.ndarray | None:
    """Resolve a `prcomp` option: None for False, `estimate()` for True, or else one number per column."""
    if isinstance(option, bool | np.bool_):
        return estimate() if option else None
    values = np.array(option, dtype=np.float64, ndmin=1)
    if values.shape != (column_count,) or not np.isfinite(values).all():
        raise DataError(
            f"The option {name!r} must be True, False or {column_count} numbers, one for each column."
        )
    return values


class Pca(LinearComponents, NestedComponentStep):
    threshold: float | None = None
    options: Any = None
    action = "PCA extraction with"
    checks = {
        **ComponentStep.checks,
        "threshold": allow_none(check_fraction),
        "options": partial(check_options, known=("center", "scale", "scale_", "tol", "rank", "rank_")),
    }
    tuning_parameters = {
        **ComponentStep.tuning_parameters,
        "threshold": catalog.threshold().replace(simpler="lower"),
    }

    def get_shared_fit_key(self) -> Hashable | None:
        return self.replace(num_comp=1, threshold=None) if self.num_comp else None

    def compute_axes(self, x: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return the variances and the axes of the components of `x`, which is centred and scaled."""
        return compute_principal_axes(x) if weights is None else compute_weighted_axes(x, weights)

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> LinearProjection:
        options = {name.rstrip("_"): value for name, value in self.options.items()}
        weights = table.get_case_weights(supervised=False)
        total_weight = len(x) if weights is None else weights.sum()
        compute_mean = partial(np.average, axis=0, weights=weights)
        center = _resolve_prcomp_option(
            "center", options.get("center", False), lambda: compute_mean(x), x.shape[1]
        )
        if center is not None:
            x -= center
        compute_scale = lambda: np.sqrt(compute_mean(x * x) * total_weight / (total_weight - 1))  # noqa: E731
        scale = _resolve_prcomp_option("scale", options.get("scale", False), compute_scale, x.shape[1])
        if scale is not None:
            is_constant = scale <= 1e-14 * np.abs(0 if center is None else center)
            if is_constant.any():
                names = format_list(compress(columns, is_constant))
                raise DataError(f"Constant columns cannot be scaled: {names}. Remove them with step_zv().")
            x /= scale
        variances, axes = self.compute_axes(x, weights)
        if options.get("tol") is not None:
            min_variance = check_number("tol", options["tol"], 0, 1, inclusive=False) ** 2 * variances[0]
            axes = axes[:, : np.count_nonzero(variances > min_variance)]
        if options.get("rank") is not None:
            axes = axes[:, : int(check_number("rank.", options["rank"], 1))]
        return LinearProjection(axes, center, scale, variances)

    def count_components(self, learned: Any) -> int:
        component_count = self.num_comp
        if self.threshold is not None:
            cumulative_variances = learned.variances.cumsum()
            component_count = 1 + int(
                np.argmax(cumulative_variances >= self.threshold * cumulative_variances[-1])
            )
        return min(component_count, learned.loadings.shape[1])

    def tidy(self, columns: Sequence[str], learned: Any, type: str = "coef") -> Mapping[str, Any]:
        if learned is None:
            return self.tidy_untrained(columns, type)
        if check_choice("type", type, ("coef", "variance")) == "coef":
            return tidy_loadings_by_component(
                columns, [f"PC{k + 1}" for k in range(learned.loadings.shape[1])], learned.loadings
            )
        variances = np.concatenate([learned.variances, learned.variances.cumsum()])
        statistic_names = [
            "variance",
            "cumulative variance",
            "percent variance",
            "cumulative percent variance",
        ]
        return {
            "terms": np.repeat(statistic_names, len(learned.variances)),
            "value": np.concatenate([variances, variances / variances[-1] * 100]),
            "component": np.tile(np.arange(1, len(learned.variances) + 1), 4),
        }

    def tidy_untrained(self, terms: Sequence[str], type: str = "coef") -> Mapping[str, Any]:
        check_choice("type", type, ("coef", "variance"))
        return super().tidy_untrained(terms)


@step(Pca)
def step_pca(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    threshold: MaybeTune[float] | None = None,
    options: Mapping[str, Any] | None = None,
    prefix: str = "PC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by their leading principal components.

    The components are uncorrelated linear combinations of the columns, in descending order of variance, so a
    few can summarize many correlated predictors. As in R, the columns are not centred or scaled by default:
    use `step_normalize` first. Frequency weights are used.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    threshold : float or None, default None
        A fraction of the total variance. If given, the step keeps the fewest components that reach it,
        instead of `num_comp`.
    options : dict, default None
        The arguments of R's `prcomp`. `center` and `scale.` are True, False or one number for each column.
        `rank.` limits the number of components, and `tol` drops those whose standard deviation is at most
        that fraction of the first's.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_pls, step_ica, step_kpca, plot_top_loadings

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 4) and `threshold` (0 to 1).

    `tidy` returns the columns `terms` (the selected columns), `value` (the loading), `component` and `id`.
    With `type="variance"` instead of `type="coef"`, `terms` names the variance, the cumulative variance and
    their percentages.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_pca(all_predictors(), num_comp=2))).head(3).round(3)
      Species    PC1    PC2
    0  setosa -2.257 -0.478
    1  setosa -2.074  0.672
    2  setosa -2.356  0.341
    """


def _standardize_in_place(x: np.ndarray, scale: bool) -> tuple[np.ndarray, np.ndarray]:
    """Centre `x` in place, and scale it if `scale` is true. Return the centres and the divisors."""
    center = x.mean(axis=0)
    x -= center
    divisors = np.sqrt(np.einsum("ij,ij->j", x, x) / (len(x) - 1))
    is_constant = divisors <= 1e-14 * np.abs(center)
    x[:, is_constant] = 0
    divisors[is_constant | (not scale)] = 1
    x /= divisors
    return center, divisors


class Pls(LinearComponents, NestedComponentStep):
    predictor_prop: float = 1
    outcome: Any = None
    options: Any = None
    action = "PLS feature extraction with"
    checks = {
        **ComponentStep.checks,
        "predictor_prop": check_fraction,
        "outcome": check_columns,
        "options": make_defaults_check(
            scale=(True, check_bool),
            tol=(1e-6, check_non_negative_number),
            max_iter=(100, check_positive_integer),
        ),
    }

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> LinearProjection:
        outcomes = self.select_columns(table, self.outcome, ("numeric", "nominal", "logical"))
        if not outcomes or not set(outcomes).isdisjoint(columns):
            raise DataError("`outcome` must select a column, and none of those that are to be replaced.")
        if len(outcomes) == 1 and table[outcomes[0]].is_nominal:
            codes, levels = get_class_codes(table, outcomes[0])
            y = (np.arange(len(levels))[:, None] == codes).T.astype(np.float64)
        else:
            y = get_finite_matrix(table, self.select_columns(table, self.outcome, ("numeric", "logical")))
        center, scale = _standardize_in_place(x, self.options["scale"])
        _standardize_in_place(y, self.options["scale"])
        component_count = min(self.num_comp, *x.shape)
        nonzero_count = max(1, int(np.ceil(self.predictor_prop * x.shape[1])))
        loadings = compute_pls_directions(
            x, y, component_count, nonzero_count, self.options["tol"], self.options["max_iter"]
        )
        if not loadings.size:
            raise DataError(f"No column varies with {format_list(outcomes)}, so there are no components.")
        return LinearProjection(loadings, center, scale)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        if learned is None:
            return self.tidy_untrained(columns)
        return _tidy_loadings_by_term(
            columns, [f"PLS{k + 1}" for k in range(self.count_components(learned))], learned.loadings
        )


@step(Pls)
def step_pls(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 2,
    predictor_prop: MaybeTune[float] = 1,
    outcome: Selection | None = None,
    options: Mapping[str, Any] | None = None,
    prefix: str = "PLS",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by partial least squares components.

    Unlike principal components, these are the linear combinations that covary most with `outcome`, so a few
    of them often predict better. New data may omit the outcome.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    predictor_prop : float, default 1
        The fraction of columns that may have a nonzero loading in each component. A value below 1 gives
        sparse components.
    outcome : str, selector or list, default None
        One class column, or any number of numeric columns. It is required.
    options : dict, default None
        `scale` (True) standardizes the columns and the outcome, which are otherwise only centred. `tol`
        (1e-6) and `max.iter` (100) stop the iterations.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_pca, plot_top_loadings

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 4) and `predictor_prop` (0 to 1).

    `tidy` returns the columns `terms` (the selected columns), `value` (the loading), `component` and `id`.

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_pls(all_predictors(), outcome="mpg")
    >>> juice(prep(rec)).head(3).round(3)
        mpg   PLS1   PLS2
    0  21.0 -0.693 -0.895
    1  21.0 -0.650 -0.654
    2  22.8 -2.775 -0.378
    """


def _check_ica_options(name: str, value: Any) -> dict[str, Any]:
    return make_defaults_check(
        method=("C" if value is None else "R", partial(check_choice, choices=("C", "R"))),
        alg_typ=("parallel", partial(check_choice, choices=("parallel", "deflation"))),
        fun=("logcosh", partial(check_choice, choices=("logcosh", "exp"))),
        alpha=(1, partial(check_number, low=1, high=2)),
        row_norm=(False, check_bool),
        maxit=(200, check_positive_integer),
        tol=(1e-4, check_non_negative_number),
        w_init=(None, allow_none(lambda name, value: np.array(value, dtype=np.float64))),
    )(name, value)


class Ica(LinearComponents):
    seed: Any = None
    options: Any = None
    action = "ICA extraction with"
    random_defaults = make_seed_default(10_000, 5)
    checks = {**ComponentStep.checks, "options": _check_ica_options, "seed": check_seed}

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> LinearProjection:
        component_count = min(self.num_comp, *x.shape)
        options = self.options
        with using_seed(self.seed):
            initial_unmixing = (
                rnorm(component_count**2).reshape(component_count, component_count).T
                if options["w_init"] is None
                else options["w_init"]
            )
        if initial_unmixing.shape != (component_count, component_count):
            raise ArgumentError(
                f"The option `w.init` must be a {component_count} by {component_count} matrix."
            )
        center, scale = _standardize_in_place(x, options["row_norm"])
        deflation = options["alg_typ"] == "deflation"
        max_iterations = options["maxit"] - 1
        # The C code reads the initial matrix by rows, orthogonalizes it and counts iterations differently.
        if options["method"] == "C":
            left, _, right = np.linalg.svd(initial_unmixing.T)
            initial_unmixing = left @ right
            max_iterations = max(1, max_iterations + deflation)
        settings = (options["fun"], options["alpha"], options["tol"], max_iterations)
        loadings = compute_ica_directions(x, initial_unmixing, deflation, *settings)
        return LinearProjection(loadings / scale[:, None], center)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        order = sorted(range(len(columns)), key=columns.__getitem__)
        terms = [columns[index] for index in order]
        if learned is None:
            return {"terms": terms, "component": None, "value": np.nan}
        rows = _tidy_loadings_by_term(terms, self.output_names(learned), learned.loadings[order])
        return {name: rows[name] for name in ("terms", "component", "value")}

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        components: list[Any] = (
            make_numbered_labels(self.prefix, self.num_comp) if isinstance(self.num_comp, int) else []
        )
        names = np.repeat(sorted(terms), len(components) or 1)
        return {"terms": names, "component": (components or [None]) * len(terms), "value": np.nan}


@step(Ica)
def step_ica(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    options: Mapping[str, Any] | None = None,
    seed: int | None = None,
    prefix: str = "IC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by independent components.

    The FastICA algorithm centres and whitens the columns, then rotates them so that the components are as far
    from normal as possible. Use it to separate signals that the columns mix linearly. The components have no
    natural order.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    options : dict, default None
        The arguments of R's fastICA: `alg.typ` ("parallel" or "deflation"), `fun` ("logcosh" or "exp"),
        `alpha` (1), `row.norm` (False), `maxit` (200), `tol` (1e-4), `w.init` (the initial unmixing matrix)
        and `method` ("C" without `options`, and otherwise "R").
    {recipes.seed}
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_pca

    Notes
    -----
    The tunable argument, with its default range, is `num_comp` (1 to 4).

    `tidy` returns the columns `terms` (the selected columns), `component`, `value` (the loading) and `id`.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris")) >> step_ica(all_predictors(), num_comp=2, seed=1)
    >>> juice(prep(rec)).columns.tolist()
    ['Species', 'IC1', 'IC2']
    """


class SparseFactors(LinearComponents):
    seed: Any = None
    penalty: float = 0.001
    options: Any = None
    action = "Non-negative matrix factorization for"
    random_defaults = make_seed_default(10**5)
    checks = {
        **ComponentStep.checks,
        "penalty": partial(check_number, low=0, high=1, inclusive=False),
        "options": make_defaults_check(
            tol=(1e-4, check_non_negative_number), maxit=(100, check_positive_integer)
        ),
        "seed": check_seed,
    }

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> LinearProjection:
        from tidymod.solvers.nonnegative import compute_nonnegative_factors

        component_count = min(self.num_comp, x.shape[1])
        with using_seed(self.seed):
            initial_factors = runif(component_count * x.shape[1]).reshape(component_count, -1)
        loadings = compute_nonnegative_factors(
            x, initial_factors, self.penalty if component_count > 2 else 0.0, **self.options
        )
        if not np.isfinite(loadings).all() or not loadings.any():
            raise DataError("No loadings are left. Lower `penalty`, or scale the columns to positive values.")
        return LinearProjection(loadings)

    def tidy(self, columns: Sequence[str], learned: Any) -> Mapping[str, Any]:
        if learned is None:
            return self.tidy_untrained(columns)
        names = self.output_names(learned)
        order = sorted(range(len(columns)), key=lambda index: make_collation_key(columns[index]))
        return tidy_loadings_by_component([columns[index] for index in order], names, learned.loadings[order])


@step(SparseFactors)
def step_nnmf_sparse(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 2,
    penalty: MaybeTune[float] = 0.001,
    options: Mapping[str, Any] | None = None,
    prefix: str = "NNMF",
    seed: int | None = None,
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace non-negative columns by combinations with non-negative loadings.

    Non-negative matrix factorization approximates the data by a sum of additive parts, which are often easier
    to interpret than principal components. It suits counts and intensities, so do not centre the columns
    first.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    penalty : float, default 0.001
        The L1 penalty, between 0 and 1. A larger value sets more loadings to zero. As in R, it applies only
        to three or more components.
    options : dict, default None
        `tol` (1e-4) and `maxit` (100) stop the iterations.
    {recipes.prefix}
    {recipes.seed}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_pca

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 4) and `penalty` (1e-10 to 1, on a
    log scale).

    `tidy` returns the columns `terms` (the selected columns), `value` (the loading), `component` and `id`.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris")) >> step_nnmf_sparse(all_predictors(), seed=1)
    >>> juice(prep(rec)).head(3).round(1)
      Species  NNMF1  NNMF2
    0  setosa    4.0    2.1
    1  setosa    3.7    2.1
    2  setosa    3.6    2.0
    """
