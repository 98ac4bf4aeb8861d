"""Steps that add one column per class, with each row's distance to that class or depth within it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import (
    ArgumentCheck,
    allow_none,
    check_bool,
    check_choice,
    check_integer,
)
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import ColumnName, MaybeTune, Selection
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import (
    check_columns,
    check_fraction,
    check_non_negative_integer,
    check_positive_number,
    make_defaults_check,
)
from tidymod.recipes.expression_binding import check_callable
from tidymod.recipes.extraction import (
    JointStep,
    check_training_row_count,
    get_class_codes,
    get_finite_matrix,
    select_single_column,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.solvers.depths import (
    compute_depth,
    compute_mahalanobis,
    compute_whitening_matrix,
    fit_depth_reference,
)


class PerClassState(NamedTuple):
    class_column: str  # name of the class column
    levels: tuple[str, ...]
    class_states: Any


class PerClassStep(JointStep):
    class_: Any = None
    checks: ClassVar[Mapping[str, ArgumentCheck]] = {**JointStep.checks, "class_": check_columns}

    def learn_classes(self, x: np.ndarray, codes: np.ndarray, levels: Sequence[str], table: Table) -> Any:
        raise NotImplementedError

    def encode_classes(self, table: Table, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
        return get_class_codes(table, name)

    def learn(self, table: Table, columns: Sequence[str]) -> PerClassState:
        check_training_row_count(len(table))
        class_column = select_single_column(self, table, "class_", ("nominal", "logical", "numeric"))
        codes, levels = self.encode_classes(table, class_column)
        return PerClassState(
            class_column, levels, self.learn_classes(get_finite_matrix(table, columns), codes, levels, table)
        )

    def output_names(self, learned: PerClassState) -> Sequence[str]:
        return [self.prefix + level for level in learned.levels]


def _learn_per_class(
    learn_class: Callable[[np.ndarray], Any], codes: np.ndarray, levels: Sequence[str]
) -> tuple[Any, ...]:
    """Call `learn_class` with the row indices of each class, and return the results."""
    class_states = []
    for code, level in enumerate(levels):
        try:
            class_states.append(learn_class(np.flatnonzero(codes == code)))
        except DataError as error:
            raise DataError(f"In class {level!r}, {error}") from None
    return tuple(class_states)


def _check_function(name: str, value: Any) -> Any:
    return None if value is np.mean or value is np.cov else check_callable(name, value)


class ClassDistance(PerClassStep):
    mean_func: Any = None
    cov_func: Any = None
    pool: bool = False
    log: bool = True
    action = "Distances to classes for"
    checks = {
        **PerClassStep.checks,
        "mean_func": allow_none(_check_function),
        "cov_func": allow_none(_check_function),
        "pool": check_bool,
        "log": check_bool,
    }
    tidy_placeholders = {"value": np.nan, "class": None}

    def _compute_whitening_matrix(self, x: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        column_count = x.shape[1]
        if self.cov_func is not None:
            return compute_whitening_matrix(
                np.asarray(self.cov_func(x), dtype=np.float64).reshape(column_count, column_count)
            )
        has_enough_rows = (len(x) if weights is None else np.count_nonzero(weights)) > column_count
        return compute_whitening_matrix(
            np.atleast_2d(np.cov(x.T, aweights=weights)) if has_enough_rows else np.zeros((1, 1))
        )

    def learn_classes(self, x: np.ndarray, codes: np.ndarray, levels: Sequence[str], table: Table) -> Any:
        weights = table.get_case_weights()
        if weights is not None and (self.mean_func or self.cov_func):
            raise ArgumentError("`mean_func` and `cov_func` cannot be used with case weights.")
        check_size(x.shape[1] * (1 if self.pool else len(levels)), x.shape[1], "The covariance matrices")
        pooled_whitener = self._compute_whitening_matrix(x, weights) if self.pool else None

        def learn_class(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            class_x = x.T.take(rows, axis=1).T
            class_weights = None if weights is None else weights[rows]
            whitener = (
                self._compute_whitening_matrix(class_x, class_weights)
                if pooled_whitener is None
                else pooled_whitener
            )
            if self.mean_func is not None:
                return np.array([self.mean_func(column) for column in class_x.T], dtype=np.float64), whitener
            return np.average(class_x, axis=0, weights=class_weights), whitener

        return _learn_per_class(learn_class, codes, levels)

    def compute_outputs(self, x: np.ndarray, learned: PerClassState) -> np.ndarray:
        distances = np.array([compute_mahalanobis(x, *class_state) for class_state in learned.class_states]).T
        return np.log(distances) if self.log else distances

    def tidy(self, columns: Sequence[str], learned: PerClassState) -> Mapping[str, Any]:
        return {
            "terms": list(columns) * len(learned.levels),
            "value": np.concatenate([center for center, _ in learned.class_states]),
            "class": np.repeat(learned.levels, len(columns)),
        }


@step(ClassDistance)
def step_classdist(
    recipe: Recipe,
    *columns: Selection,
    class_: ColumnName | None = None,
    role: str | None = "predictor",
    mean_func: Callable[[np.ndarray], float] | None = None,
    cov_func: Callable[[np.ndarray], np.ndarray] | None = None,
    pool: bool = False,
    log: bool = True,
    prefix: str = "classdist_",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add each row's distance to the centre of each class.

    The distance is the squared Mahalanobis distance, which accounts for the variances and correlations within
    the class. Each class gives one column, and needs more training rows than there are selected columns,
    unless `pool`. Case weights give weighted means and covariances.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.class_}
    {recipes.role}
    mean_func : callable, default None
        A function of one column's values that returns their centre. None uses the mean.
    cov_func : callable, default None
        A function of a rows-by-columns array that returns a covariance matrix. None uses the sample
        covariance. Neither function can be combined with case weights.
    pool : bool, default False
        Whether to use one covariance matrix, that of all the rows, for every class.
    {recipes.log}
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_classdist_shrunken, step_depth

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `value` (the centre), `class` and `id`.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris")) >> step_classdist(all_predictors(), class_="Species")
    >>> juice(prep(rec), starts_with("classdist")).head(3)
       classdist_setosa  classdist_versicolor  classdist_virginica
    0         -0.800479              4.743231             5.209136
    1          0.732894              4.422633             5.036790
    2          0.250241              4.553039             5.078257
    """


class Centroids(NamedTuple):
    overall: np.ndarray
    scales: np.ndarray
    by_class: np.ndarray  # shape (class_count, column_count)
    shrunken: np.ndarray  # same shape; standardized offsets from `overall`


class ShrunkenDistance(PerClassStep):
    threshold: float = 0.5
    sd_offset: float = 0.5
    log: bool = True
    action = "Distance to shrunken centroids with"
    checks = {
        **PerClassStep.checks,
        "threshold": check_fraction,
        "sd_offset": check_fraction,
        "log": check_bool,
    }
    tuning_parameters = {"threshold": catalog.threshold((0, 0.1)).replace(simpler="higher")}
    tidy_placeholders = {"value": np.nan, "class": None, "type": None, "threshold": np.nan}

    def encode_classes(self, table: Table, name: str) -> tuple[np.ndarray, tuple[str, ...]]:
        """Return codes and levels in order of first appearance, which is R's column order."""
        codes, levels = get_class_codes(table, name)
        order = pd.unique(codes)
        return order.argsort()[codes], tuple(levels[code] for code in order)

    def learn_classes(
        self, x: np.ndarray, codes: np.ndarray, levels: Sequence[str], table: Table
    ) -> Centroids:
        weights = np.ones(len(x)) if (case_weights := table.get_case_weights()) is None else case_weights
        membership_weights = (codes == np.arange(len(levels))[:, None]) * weights
        class_weights = membership_weights.sum(axis=1)
        total_weight = weights.sum()
        if len(levels) < 2 or total_weight <= len(levels) or not class_weights.all():
            raise DataError(
                "The step needs two classes or more, each with positive weight, and more rows than classes."
            )
        overall = weights @ x / total_weight
        by_class = membership_weights @ x / class_weights[:, None]
        x -= by_class.T.take(codes, axis=1).T
        scales = np.sqrt(weights @ np.square(x, out=x) / (total_weight - len(levels)))
        scales += np.quantile(scales, self.sd_offset)
        if not scales.all():
            raise DataError(
                "Some columns do not vary within the classes. Remove them, or increase `sd_offset`."
            )
        standard_errors = np.sqrt(1 / class_weights - 1 / total_weight)[:, None]
        scores = (by_class - overall) / scales / standard_errors
        shrunken = (
            np.sign(scores) * np.maximum(np.abs(scores) - self.threshold * scores.max(), 0) * standard_errors
        )
        return Centroids(overall, scales, by_class, shrunken)

    def compute_outputs(self, x: np.ndarray, learned: PerClassState) -> np.ndarray:
        centroids: Centroids = learned.class_states
        x -= centroids.overall
        x /= centroids.scales
        differences = (x - centroid for centroid in centroids.shrunken)
        distances = np.array([np.einsum("ij,ij->i", difference, difference) for difference in differences]).T
        return np.log(distances) if self.log else distances

    def tidy(self, columns: Sequence[str], learned: PerClassState) -> Mapping[str, Any]:
        overall, _, by_class, shrunken = learned.class_states
        return {
            "terms": np.repeat(columns, 3 * len(by_class)),
            "value": np.array(np.broadcast_arrays(overall, by_class, shrunken)).ravel("F"),
            "class": np.tile(np.repeat(learned.levels, 3), len(columns)),
            "type": ["global", "by_class", "shrunken"] * by_class.size,
            "threshold": self.threshold,
        }


@step(ShrunkenDistance)
def step_classdist_shrunken(
    recipe: Recipe,
    *columns: Selection,
    class_: ColumnName | None = None,
    role: str | None = None,
    threshold: MaybeTune[float] = 0.5,
    sd_offset: MaybeTune[float] = 0.5,
    log: bool = True,
    prefix: str = "classdist_",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add each row's distance to the shrunken centroid of each class.

    Each class's centroid is standardized and moved toward the overall centroid by soft thresholding, so
    columns that barely separate the classes stop distinguishing them. The distances are squared. As in R, the
    new columns have no role by default: pass `role="predictor"` to model with them. Case weights are used.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.class_}
    {recipes.role}
    threshold : float, default 0.5
        The amount of shrinkage, as a fraction of the largest standardized offset of a centroid.
    sd_offset : float, default 0.5
        The quantile of the columns' within-class standard deviations that is added to each of them, which
        stabilizes columns that vary little.
    {recipes.log}
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_classdist

    Notes
    -----
    The tunable argument, with its default range, is `threshold` (0 to 0.1).

    `tidy` returns the columns `terms` (the selected columns), `value`, `class`, `type` ("global", "by_class"
    or "shrunken"), `threshold` and `id`.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris"))
    >>> rec = rec >> step_classdist_shrunken(all_predictors(), class_="Species", role="predictor")
    >>> juice(prep(rec), starts_with("classdist")).head(3)
       classdist_setosa  classdist_versicolor  classdist_virginica
    0          1.342092              2.508915             3.043532
    1          1.355019              2.512958             3.045902
    2          1.553575              2.611082             3.116677
    """


# Maps each metric to {option name: (default, validator)}.
_DEPTH_OPTIONS: dict[str, dict[str, tuple[Any, ArgumentCheck]]] = {
    "halfspace": {"num_directions": (1000, partial(check_integer, low=2, high=100_000))},
    "Mahalanobis": {"mah_estimate": ("moment", partial(check_choice, choices=["moment"]))},
    "spatial": {"mah_estimate": ("moment", partial(check_choice, choices=["moment", "none"]))},
    "potential": {
        "pretransform": ("1Mom", allow_none(partial(check_choice, choices=["1Mom", "NMom"]))),
        "kernel": ("GKernel", partial(check_choice, choices=["GKernel", "EDKernel", "EKernel"])),
        "kernel_bandwidth": (None, allow_none(check_positive_number)),
    },
    "simplicialVolume": {
        "exact": (False, check_bool),
        "k": (0.05, check_positive_number),
    },
    "zonoid": {},
}


class Depth(PerClassStep):
    metric: str = "halfspace"
    options: Any = None
    action = "Data depth by class for"
    checks = {**PerClassStep.checks, "metric": partial(check_choice, choices=_DEPTH_OPTIONS)}
    tidy_placeholders = {"class": None}

    def resolve_options(self) -> dict[str, Any]:
        option_specs = _DEPTH_OPTIONS[self.metric]
        if self.metric in ("halfspace", "simplicialVolume"):
            option_specs = option_specs | {"seed": (0, check_non_negative_integer)}
        return make_defaults_check(**option_specs)("options", self.options)

    def validate(self) -> None:
        self.resolve_options()

    def learn_classes(self, x: np.ndarray, codes: np.ndarray, levels: Sequence[str], table: Table) -> Any:
        options = self.resolve_options()
        check_size(len(x), options.get("num_directions", 1), "The projections")
        rng = np.random.default_rng(options.get("seed", 0))
        return _learn_per_class(
            lambda rows: fit_depth_reference(x[rows], self.metric, options, rng), codes, levels
        )

    def compute_outputs(self, x: np.ndarray, learned: PerClassState) -> np.ndarray:
        return np.array(
            [
                compute_depth(x, reference_sample, self.metric, self.resolve_options())
                for reference_sample in learned.class_states
            ]
        ).T

    def tidy(self, columns: Sequence[str], learned: PerClassState) -> Mapping[str, Any]:
        return {"terms": columns, "class": learned.class_column}


@step(Depth)
def step_depth(
    recipe: Recipe,
    *columns: Selection,
    class_: ColumnName | None = None,
    role: str | None = "predictor",
    metric: str = "halfspace",
    options: Mapping[str, Any] | None = None,
    prefix: str = "depth_",
    keep_original_cols: bool = True,
    skip: bool = False,
    id: str | None = None,
) -> Recipe:
    """Add each row's data depth within each class.

    Depth measures how central a point is among the training rows of a class: it is highest in the middle and
    falls toward 0 outside. Each class gives one column, and needs more training rows than there are selected
    columns.
    {recipes.component_rules}

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.class_}
    {recipes.role}
    metric : str, default "halfspace"
        "halfspace" (approximated over random directions), "Mahalanobis", "spatial", "potential",
        "simplicialVolume" or "zonoid" (which solves a linear program for each row and class).
    options : dict, default None
        The options of R's ddalpha for `metric`. "halfspace" takes `num.directions` (1,000) and `seed`.
        "Mahalanobis" and "spatial" take `mah.estimate` ("moment", or for "spatial" also "none"). "potential"
        takes `pretransform` ("1Mom", "NMom" or None), `kernel` ("GKernel", "EKernel" or "EDKernel") and
        `kernel.bandwidth`. "simplicialVolume" takes `exact` (False), `k` (0.05, the fraction or count of
        simplices to sample) and `seed`.
    {recipes.prefix}
    {recipes.keep_original_cols}
    {recipes.skip}
    {recipes.id}

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_classdist

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `class` (the name of the class column) and
    `id`.

    Examples
    --------
    >>> rec = recipe("Species ~ .", load_data("iris"))
    >>> rec = rec >> step_depth(all_predictors(), class_="Species", metric="Mahalanobis")
    >>> juice(prep(rec), starts_with("depth")).head(3)
       depth_setosa  depth_versicolor  depth_virginica
    0      0.690077          0.008635         0.005437
    1      0.324560          0.011860         0.006453
    2      0.437764          0.010425         0.006192
    """
