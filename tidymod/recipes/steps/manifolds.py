"""Steps that compute nonlinear embeddings of numeric columns: kernel PCA, Isomap and UMAP."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.validation import (
    ArgumentCheck,
    allow_none,
    check_choice,
    check_integer,
    check_number,
    check_options,
    check_string,
    import_extra,
)
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import (
    check_columns,
    check_fraction,
    check_non_negative_integer,
    check_non_negative_number,
    check_positive_integer,
    check_positive_number,
    check_seed,
    make_seed_default,
)
from tidymod.recipes.extraction import (
    ComponentStep,
    NestedComponentStep,
    check_training_row_count,
    get_finite_matrix,
    select_single_column,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.solvers.embeddings import (
    KERNELS,
    Embedding,
    apply_in_blocks,
    compute_geodesics,
    compute_kernel_matrix,
    compute_query_geodesics,
    fit_embedding,
)

MAX_PAIRWISE_ROWS = 20_000  # the pairwise matrix of this many rows takes 3.2 GB

_KERNEL_CHECKS: dict[str, ArgumentCheck] = {
    "sigma": check_positive_number,
    "degree": partial(check_integer, low=1, high=100),
    "scale": check_non_negative_number,
    "offset": check_number,
}


class KernelComponents(NestedComponentStep):
    def get_kernel(self) -> tuple[str, dict[str, Any]]:
        raise NotImplementedError

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> Embedding:
        check_training_row_count(len(x), max_rows=MAX_PAIRWISE_ROWS)
        return fit_embedding(
            x, compute_kernel_matrix(x, x, *self.get_kernel()), self.num_comp, np.sqrt(len(x))
        )

    def compute_outputs(self, x: np.ndarray, learned: Embedding) -> np.ndarray:
        loadings = learned.loadings[:, : self.num_comp]
        offsets = learned.offsets[: self.num_comp]
        project_rows = lambda rows: compute_kernel_matrix(rows, learned.rows, *self.get_kernel()) @ loadings  # noqa: E731
        return apply_in_blocks(project_rows, x, len(learned.rows)) - offsets


def _check_kernel(name: str, value: Any) -> dict[str, Any]:
    options = check_options(name, {"kpar": {"sigma": 0.2}} if value is None else value, ("kernel", "kpar"))
    kernel = check_choice("kernel", options.get("kernel", "rbfdot"), KERNELS)
    defaults = KERNELS[kernel]
    kpar = check_options(
        "kpar", options.get("kpar", {"sigma": 0.1} if "sigma" in defaults else {}), list(defaults)
    )
    return {
        "kernel": kernel,
        "kpar": {key: _KERNEL_CHECKS[key](key, setting) for key, setting in (defaults | kpar).items()},
    }


class Kpca(KernelComponents):
    options: Any = None
    action = "Kernel PCA extraction with"
    checks = {**ComponentStep.checks, "options": _check_kernel}

    def get_kernel(self) -> tuple[str, dict[str, Any]]:
        return self.options["kernel"], self.options["kpar"]


@step(Kpca)
def step_kpca(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    options: Mapping[str, Any] | None = None,
    prefix: str = "kPC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by kernel principal components.

    Kernel PCA finds principal components in the feature space that a kernel defines, so the components are
    nonlinear functions of the columns.
    {recipes.kernel_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    options : dict, default None
        `kernel` is "rbfdot", "polydot", "vanilladot", "tanhdot", "laplacedot" or "anovadot", and `kpar` holds
        the arguments that it has in R's kernlab. None means `{"kernel": "rbfdot", "kpar": {"sigma": 0.2}}`.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_kpca_rbf, step_kpca_poly, step_pca

    Notes
    -----
    The tunable argument, with its default range, is `num_comp` (1 to 4).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> rec = rec >> step_kpca(all_predictors(), num_comp=2, options={"kernel": "laplacedot"})
    >>> juice(prep(rec)).head(3).round(3)
        mpg   kPC1   kPC2
    0  21.0  0.650  1.633
    1  21.0  0.634  1.502
    2  22.8  2.302 -0.322
    """


class KpcaPoly(KernelComponents):
    degree: int = 2
    scale_factor: float = 1
    offset: float = 1
    action = "Polynomial kernel PCA extraction with"
    checks = {
        **ComponentStep.checks,
        "degree": _KERNEL_CHECKS["degree"],
        "scale_factor": _KERNEL_CHECKS["scale"],
        "offset": check_number,
    }
    tuning_parameters = {**ComponentStep.tuning_parameters, "offset": catalog.kernel_offset()}

    def get_kernel(self) -> tuple[str, dict[str, Any]]:
        return "polydot", {"degree": self.degree, "scale": self.scale_factor, "offset": self.offset}


@step(KpcaPoly)
def step_kpca_poly(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    degree: MaybeTune[int] = 2,
    scale_factor: MaybeTune[float] = 1,
    offset: MaybeTune[float] = 1,
    prefix: str = "kPC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by the principal components of a polynomial kernel.

    The kernel of rows x and y is `(scale_factor * x @ y + offset) ** degree`, so the components combine
    powers and products of the columns.
    {recipes.kernel_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    degree : int, default 2
        The exponent of the kernel, from 1 to 100.
    scale_factor : float, default 1
        The non-negative multiplier of the inner product.
    offset : float, default 1
        The constant that is added before the power, which gives weight to terms of lower degree.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_kpca, step_kpca_rbf

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 4), `degree` (1 to 3),
    `scale_factor` (1e-10 to 0.1, on a log scale) and `offset` (0 to 2).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_kpca_poly(all_predictors(), num_comp=2))).head(3).round(2)
        mpg   kPC1   kPC2
    0  21.0   6.96 -25.56
    1  21.0   6.11 -26.08
    2  22.8 -14.78  10.93
    """


class KpcaRbf(KernelComponents):
    sigma: float = 0.2
    action = "RBF kernel PCA extraction with"
    checks = {**ComponentStep.checks, "sigma": check_positive_number}
    tuning_parameters = {**ComponentStep.tuning_parameters, "sigma": catalog.rbf_sigma()}

    def get_kernel(self) -> tuple[str, dict[str, Any]]:
        return "rbfdot", {"sigma": self.sigma}


@step(KpcaRbf)
def step_kpca_rbf(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_comp: MaybeTune[int] = 5,
    sigma: MaybeTune[float] = 0.2,
    prefix: str = "kPC",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by the principal components of a radial basis kernel.

    The kernel of two rows is `exp(-sigma * distance ** 2)`, so the components describe which training rows a
    row is close to.
    {recipes.kernel_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    {recipes.num_comp}
    sigma : float, default 0.2
        The positive inverse width of the kernel. A larger value makes it more local.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_kpca, step_kpca_poly

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 4) and `sigma` (1e-10 to 1, on a
    log scale).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_kpca_rbf(all_predictors(), num_comp=2))).head(3).round(3)
        mpg   kPC1   kPC2
    0  21.0 -1.093 -2.098
    1  21.0 -1.095 -2.073
    2  22.8 -3.478  2.533
    """


class IsomapState(NamedTuple):
    embedding: Embedding
    geodesic_distances: np.ndarray  # pairwise geodesic distances of the training rows


class Isomap(NestedComponentStep):
    num_terms: int = 5
    neighbors: int = 50
    count_argument = "num_terms"
    action = "Isomap approximation with"
    checks = {
        **ComponentStep.checks,
        "num_terms": check_non_negative_integer,
        "neighbors": check_positive_integer,
    }
    tuning_parameters = {"num_terms": catalog.num_terms((1, 4)), "neighbors": catalog.neighbors((20, 80))}

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> IsomapState:
        check_training_row_count(len(x), max_rows=MAX_PAIRWISE_ROWS)
        distances, component_count = compute_geodesics(x, self.neighbors)
        if component_count > 1:
            self.emit_warning(
                f"The graph has {component_count} connected components, which were joined. "
                "Increase `neighbors`."
            )
        return IsomapState(fit_embedding(x, -0.5 * distances**2, self.num_terms), distances)

    def count_components(self, learned: IsomapState) -> int:
        return super().count_components(learned.embedding)

    def _project_distances(self, distances: np.ndarray, embedding: Embedding) -> np.ndarray:
        return (
            -0.5 * distances**2 @ embedding.loadings[:, : self.num_terms]
            - embedding.offsets[: self.num_terms]
        )

    def compute_outputs(self, x: np.ndarray, learned: IsomapState) -> np.ndarray:
        rows = learned.embedding.rows
        if np.array_equal(x, rows):
            return apply_in_blocks(
                partial(self._project_distances, embedding=learned.embedding),
                learned.geodesic_distances,
                len(rows),
            )
        compute_distances = partial(
            compute_query_geodesics, x=rows, paths=learned.geodesic_distances, neighbors=self.neighbors
        )
        return apply_in_blocks(
            lambda block: self._project_distances(compute_distances(block), learned.embedding), x, len(rows)
        )


@step(Isomap)
def step_isomap(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    num_terms: MaybeTune[int] = 5,
    neighbors: MaybeTune[int] = 50,
    prefix: str = "Isomap",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by coordinates that preserve distances along a neighbour graph.

    Isomap joins each training row to its nearest neighbours, measures the shortest paths through that graph,
    and embeds those distances in a few dimensions. This unfolds data that lie on a curved surface.
    Disconnected parts of the graph are joined, with a warning.
    {recipes.kernel_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    num_terms : int, default 5
        The number of coordinates. A count above what the data allow is lowered, and 0 leaves the columns
        unchanged.
    neighbors : int, default 50
        The number of neighbours of each row in the graph.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_umap, step_kpca

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_terms` (1 to 4) and `neighbors` (20 to 80).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("mpg ~ .", load_data("mtcars")) >> step_normalize(all_predictors())
    >>> juice(prep(rec >> step_isomap(all_predictors(), num_terms=2, neighbors=8))).head(3).round(2)
        mpg  Isomap1  Isomap2
    0  21.0     3.64     3.06
    1  21.0     3.71     2.92
    2  22.8     4.23    -0.67
    """


_UMAP_INITIALIZATIONS = ("spectral", "random", "pca")
_UMAP_OPTIONS = (
    "verbose", "n_threads", "spread", "set_op_mix_ratio", "local_connectivity", "repulsion_strength",
    "negative_sample_rate", "target_n_neighbors", "a", "b",
)  # fmt: skip


class Umap(ComponentStep):
    seed: Any = None
    outcome: Any = None
    neighbors: int = 15
    min_dist: float = 0.01
    metric: str = "euclidean"
    learn_rate: float = 1
    epochs: int | None = None
    initial: str = "spectral"
    target_weight: float = 0.5
    options: Any = None
    action = "UMAP embedding for"
    random_defaults = make_seed_default(10**5, 2)
    checks = {
        **ComponentStep.checks,
        "outcome": allow_none(check_columns),
        "neighbors": partial(check_integer, low=2),
        "min_dist": check_non_negative_number,
        "metric": check_string,
        "learn_rate": check_positive_number,
        "epochs": allow_none(check_non_negative_integer),
        "initial": partial(check_choice, choices=_UMAP_INITIALIZATIONS),
        "target_weight": check_fraction,
        "options": partial(check_options, known=_UMAP_OPTIONS),
        "seed": check_seed,
    }
    tuning_parameters = {
        "num_comp": catalog.num_comp((1, 10)),
        "neighbors": catalog.neighbors((5, 200)),
        "min_dist": catalog.min_dist((-4, -0.69897)),
        "epochs": catalog.epochs((100, 700)),
        "initial": catalog.initial_umap(_UMAP_INITIALIZATIONS),
    }

    def _encode_target(self, table: Table) -> tuple[np.ndarray | None, str]:
        if self.outcome is None:
            return None, "categorical"
        name = select_single_column(self, table, "outcome", ("numeric", "nominal", "logical"))
        if table[name].is_nominal_or_logical:
            return table[name].as_factor().values.copy(), "categorical"  # -1 marks an unlabelled row
        return get_finite_matrix(table, [name])[:, 0], "l2"

    def learn_components(self, x: np.ndarray, table: Table, columns: Sequence[str]) -> Any:
        component_count = max(1, min(self.num_comp, x.shape[1] - 1))
        check_training_row_count(len(x), min_rows=component_count + 2)
        y, target_metric = self._encode_target(table)
        model = import_extra("umap", "umap").UMAP(
            n_neighbors=min(self.neighbors, len(x) - 1),
            n_components=component_count,
            metric=self.metric,
            n_epochs=self.epochs,
            learning_rate=self.learn_rate,
            init=self.initial,
            min_dist=self.min_dist,
            target_metric=target_metric,
            target_weight=self.target_weight,
            random_state=abs(self.seed),
            transform_seed=abs(self.seed),
            compatibility_layout=True,  # the published algorithm, which is also uwot's
            n_jobs=self.options.get("n_threads", 1),
            **{name: value for name, value in self.options.items() if name != "n_threads"},
        )
        model.fit(np.ascontiguousarray(x, dtype=np.float32), y)
        # Otherwise `transform` refines the positions by a random search that depends on the whole batch.
        return model.set_params(n_epochs=0)

    def count_components(self, learned: Any) -> int:
        return learned.n_components

    def compute_outputs(self, x: np.ndarray, learned: Any) -> np.ndarray:
        return learned.transform(np.ascontiguousarray(x, dtype=np.float32))


@step(Umap)
def step_umap(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = "predictor",
    outcome: ColumnName | None = None,
    neighbors: MaybeTune[int] = 15,
    num_comp: MaybeTune[int] = 2,
    min_dist: MaybeTune[float] = 0.01,
    metric: str = "euclidean",
    learn_rate: MaybeTune[float] = 1,
    epochs: MaybeTune[int] | None = None,
    initial: MaybeTune[str] = "spectral",
    target_weight: MaybeTune[float] = 0.5,
    options: Mapping[str, Any] | None = None,
    seed: int | None = None,
    prefix: str = "UMAP",
    keep_original_cols: bool = False,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Replace numeric columns by a UMAP embedding.

    UMAP arranges the training rows in a few dimensions so that near neighbours stay close. A new row's
    position is the weighted mean of the positions of its nearest training rows, which the step keeps. It
    needs the `umap` extra.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.role}
    outcome : str or selector, default None
        A numeric or class column that supervises the embedding. New data may omit it.
    neighbors : int, default 15
        The size of each row's neighbourhood, at least 2. A larger value preserves more global structure.
    {recipes.num_comp}
    min_dist : float, default 0.01
        The smallest distance that the embedding aims for between rows.
    metric : str, default "euclidean"
        The distance between rows, by its name in umap-learn.
    learn_rate : float, default 1
        The initial learning rate of the optimization.
    epochs : int or None, default None
        The number of optimization passes. None lets umap-learn choose from the number of rows.
    initial : {"spectral", "random", "pca"}, default "spectral"
        The starting layout.
    target_weight : float, default 0.5
        The weight of `outcome` relative to the columns, from 0 to 1.
    options : dict, default None
        `n_threads`, and these arguments of umap-learn: `verbose`, `spread`, `set_op_mix_ratio`,
        `local_connectivity`, `repulsion_strength`, `negative_sample_rate`, `target_n_neighbors`, `a` and `b`.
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
    step_isomap, step_pca

    Notes
    -----
    The tunable arguments, with their default ranges, are `num_comp` (1 to 10), `neighbors` (5 to 200),
    `min_dist` (1e-4 to 0.2, on a log scale), `learn_rate` (1e-10 to 0.1, on a log scale), `epochs` (100 to
    700), `initial` (its three values) and `target_weight` (0 to 1).

    {recipes.tidy_terms}

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris"))
    >>> tidy(rec >> step_umap(all_predictors(), outcome="Species", neighbors=10, id="umap"))
       number operation  type  trained   skip    id
    0       1      step  umap    False  False  umap
    """
