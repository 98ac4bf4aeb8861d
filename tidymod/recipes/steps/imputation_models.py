"""Steps that predict a column's missing values from other columns."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_choice, check_integer, check_number, check_options
from tidymod.data.column import Column
from tidymod.data.table import Table, check_size
from tidymod.dsl.aliases import MaybeTune, Selection
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.formulas.contrasts import check_expandable
from tidymod.grids import catalog
from tidymod.recipes.argument_checks import (
    check_positive_integer,
    check_positive_number,
    check_seed,
    make_defaults_check,
    make_seed_default,
)
from tidymod.recipes.recipe import Recipe, step
from tidymod.recipes.step import tidy_by_term
from tidymod.recipes.steps.model_imputer import (
    ALL_PREDICTORS,
    GroupedModelImputer,
    ImputationState,
    Schema,
    encode_columns,
    get_other_indices,
)
from tidymod.rng.stream import sample_int, using_seed

_TREE_CONTROLS = ("cp", "minsplit", "minbucket", "maxdepth", "maxsurrogate", "usesurrogate", "surrogatestyle")
_MIN_BAG_GROUP_ROW_COUNT = 20  # by default, rpart does not split fewer rows


def imp_vars(*columns: Selection) -> Selector:
    """Select the predictors of an imputation step.

    It combines several selections into one value for `impute_with`, as R code does. A list is equivalent.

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
    step_impute_linear, step_impute_knn, step_impute_bag

    Examples
    --------
    >>> rec = recipe("Status ~ .", load_data("credit_data"))
    >>> rec = rec >> step_impute_knn(_.Income, impute_with=imp_vars(_.Age, _.Job), id="knn")
    >>> tidy(prep(rec), 1)
        terms predictors  neighbors   id
    0  Income        Age          5  knn
    1  Income        Job          5  knn
    """
    return as_selector(columns)


def _build_imputation_design(x: np.ndarray, inputs: Schema) -> np.ndarray:
    """Return the design matrix: numeric columns, and an indicator for each level after the first."""
    widths = [max(len(column.levels) - 1, 0) if column.is_nominal else 1 for column in inputs.values()]
    check_size(len(x), sum(widths), "The `impute_with` columns")
    design = np.empty((len(x), sum(widths)), order="F")
    for values, column, end, width in zip(x.T, inputs.values(), np.cumsum(widths), widths, strict=True):
        nominal = column.is_nominal
        design.T[end - width : end] = values == np.arange(1, width + 1)[:, None] if nominal else values
    return design


class LinearImputationModel(NamedTuple):
    intercept: float
    slopes: np.ndarray
    observed_codes: dict[int, np.ndarray]  # maps an input's index to the level codes of the fitted rows


class ImputeLinear(GroupedModelImputer):
    action = "Linear regression imputation for"
    accepts = ("numeric",)

    def get_model_weights(self, table: Table) -> np.ndarray:
        weights = table.get_case_weights(supervised=False)
        return np.ones(len(table)) if weights is None else weights

    def check_predictor(self, name: str, column: Column) -> None:
        if column.is_nominal:
            check_expandable(name, column)

    def has_enough_rows(self, x: np.ndarray, inputs: Schema) -> bool:
        x = x[~np.isnan(x).any(axis=1)]
        slope_counts = (
            len(np.unique(values)[1:]) if column.is_nominal else 1
            for values, column in zip(x.T, inputs.values(), strict=True)
        )
        return len(x) > 1 + sum(slope_counts)

    def fit_column_model(
        self, name: str, x: np.ndarray, y: np.ndarray, learned: ImputationState, weights: np.ndarray
    ) -> LinearImputationModel:
        inputs = self.get_predictor_schema(name, learned)
        x = x[:, get_other_indices(name, learned.predictors)]
        complete = ~np.isnan(x.sum(axis=1) + y) & (weights > 0)
        if not complete.any():
            raise DataError(
                f"No row has both {name!r} and all the `impute_with` columns. Select fewer columns."
            )
        x = x[complete]
        y = y[complete]
        weights = weights[complete]
        observed_codes = {}
        for index, column in enumerate(inputs.values()):
            if column.is_nominal:
                observed_codes[index] = np.flatnonzero(np.bincount(x[:, index].astype(np.intp)))
        design = _build_imputation_design(x, inputs)
        center = weights @ design / weights.sum()
        y_mean = np.average(y, weights=weights)
        sqrt_weights = np.sqrt(weights)
        design -= center
        design *= sqrt_weights[:, None]
        norms = np.sqrt(np.einsum("ij,ij->j", design, design))
        norms[norms <= 1e-12 * np.abs(center) * np.sqrt(weights.sum())] = np.inf  # a constant column
        design /= norms
        slopes = np.linalg.lstsq(design, (y - y_mean) * sqrt_weights, rcond=1e-7)[0] / norms
        return LinearImputationModel(float(y_mean - center @ slopes), slopes, observed_codes)

    def predict_column(self, name: str, x: np.ndarray, learned: ImputationState) -> np.ndarray:
        model: LinearImputationModel = learned.models[name]
        values = (
            _build_imputation_design(x, self.get_predictor_schema(name, learned)) @ model.slopes
            + model.intercept
        )
        for index, codes in model.observed_codes.items():
            values[~np.isin(x[:, index], codes)] = np.nan
        return values

    def get_tidy_model(self, name: str, learned: ImputationState) -> dict[str, float]:
        model: LinearImputationModel = learned.models[name]
        terms = ["(Intercept)"]
        for predictor_name, column in self.get_predictor_schema(name, learned).items():
            terms += (
                [predictor_name + level for level in column.levels[1:]]
                if column.is_nominal
                else [predictor_name]
            )
        return dict(zip(terms, [model.intercept, *model.slopes.tolist()], strict=True))


@step(ImputeLinear)
def step_impute_linear(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    impute_with: Selection = ALL_PREDICTORS,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing numbers by the predictions of a linear regression.

    Each column gets its own least squares model, fitted to the complete training rows, with frequency weights
    if there are any. A row with a missing predictor or a new level stays missing, with a warning. Integer
    columns get rounded values.

    Parameters
    ----------
    {recipes.recipe}
    {recipes.numeric_columns}
    {recipes.unused_role}
    {recipes.impute_with}
    {recipes.skip}
    {recipes.id}
    {extensions.model_by}
        A group needs more complete rows than its model has coefficients. The overall model also predicts a
        row with a level that its group did not have.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_knn, step_impute_bag, imp_vars

    Notes
    -----
    {recipes.not_tunable}

    `tidy` returns the columns `terms` (the selected columns), `model` (a dict of coefficients) and `id`.

    Examples
    --------
    >>> rec = recipe("Status ~ Income + Age + Seniority", load_data("credit_data"))
    >>> juice(prep(rec >> step_impute_linear(_.Income))).iloc[28:31]
            Income  Age  Seniority Status
    28   85.000000   23          3    bad
    29  136.600783   37          0    bad
    30  150.000000   29          4   good
    """


def _count_usable_rows(x: np.ndarray) -> int:
    """Return the number of rows in which at least one predictor is observed."""
    return int(np.count_nonzero(~np.isnan(x).all(axis=1)))


def _compute_row_modes(codes: np.ndarray) -> np.ndarray:
    """Return each row's most frequent code, ignoring NaN. Ties go to the first occurrence."""
    votes = sum(codes == column[:, None] for column in codes.T)
    return codes[np.arange(len(codes)), np.argmax(votes, axis=1)]


class ImputeKnn(GroupedModelImputer):
    neighbors: int = 5
    options: Any = None
    action = "K-nearest neighbor imputation for"
    checks = {
        **GroupedModelImputer.checks,
        "neighbors": check_positive_integer,
        "options": make_defaults_check(
            nthread=(1, partial(check_integer, low=1, high=1024)), eps=(1e-8, check_positive_number)
        ),
    }

    def learn(self, table: Table, columns: Sequence[str]) -> ImputationState:
        learned = super().learn(table, columns)
        return learned._replace(reference=encode_columns(table, learned.predictors))

    def has_enough_rows(self, x: np.ndarray, inputs: Schema) -> bool:
        return _count_usable_rows(x) >= self.neighbors

    def fit_column_model(
        self, name: str, x: np.ndarray, y: np.ndarray, learned: ImputationState, weights: np.ndarray
    ) -> Any:
        return y

    def predict_column(self, name: str, x: np.ndarray, learned: Any) -> np.ndarray:
        from tidymod.solvers.gower import (
            GOWER_BOOLEAN,
            GOWER_CATEGORICAL,
            GOWER_NUMERIC,
            find_gower_neighbors,
        )

        observed_rows = np.flatnonzero(~np.isnan(learned.models[name]))
        reference = learned.reference.T[np.ix_(get_other_indices(name, learned.predictors), observed_rows)].T
        gower_types = np.array(
            [
                GOWER_CATEGORICAL
                if column.is_nominal
                else GOWER_BOOLEAN
                if column.type.is_logical
                else GOWER_NUMERIC
                for column in self.get_predictor_schema(name, learned).values()
            ]
        )
        neighbor_count = min(self.neighbors, len(observed_rows))
        eps = self.options["eps"]
        thread_count = self.options["nthread"]
        nearest = find_gower_neighbors(reference, x, gower_types, neighbor_count, eps, thread_count)
        values = np.append(learned.models[name][observed_rows], np.nan)[nearest]
        if learned.targets[name].is_nominal_or_logical:
            return _compute_row_modes(values)
        return np.nansum(values, axis=1) / np.count_nonzero(nearest >= 0, axis=1)

    def tidy(self, columns: Sequence[str], learned: ImputationState) -> Mapping[str, Any]:
        predictors = {name: self.get_predictor_schema(name, learned) for name in columns}
        tidy_columns = tidy_by_term("predictors", predictors)
        return {**tidy_columns, "neighbors": np.full(len(tidy_columns["terms"]), self.neighbors)}

    def tidy_untrained(self, terms: Sequence[str]) -> Mapping[str, Any]:
        return {"terms": terms, "predictors": None, "neighbors": self.neighbors}


@step(ImputeKnn)
def step_impute_knn(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    neighbors: MaybeTune[int] = 5,
    impute_with: Selection = ALL_PREDICTORS,
    options: Mapping[str, Any] | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing values by the mean or the mode of the nearest training rows.

    Rows are compared by Gower's distance, which combines numeric and nominal predictors and skips their
    missing values. Numbers get the neighbours' mean, rounded in an integer column, and other columns get
    their most frequent value. The trained step keeps the training rows.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric, nominal or logical columns.
        {recipes.selectors}
    {recipes.unused_role}
    neighbors : int, default 5
        The number of training rows to combine.
    {recipes.impute_with}
    options : dict, default None
        `nthread` (1) is the number of threads, and `eps` (1e-8) is the range below which a predictor is
        excluded as constant.
    {recipes.skip}
    {recipes.id}
    {extensions.model_by}
        A group needs at least `neighbors` usable training rows.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_bag, step_impute_linear, imp_vars

    Notes
    -----
    The tunable argument, with its default range, is `neighbors` (1 to 10).

    `tidy` returns the columns `terms` (the selected columns), `predictors`, `neighbors` and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ sex + island + body_mass_g", load_data("penguins")) >> step_impute_knn(_.sex)
    >>> juice(prep(rec)) >> count(_.sex)
          sex    n
    0  female  173
    1    male  171
    """


def _check_bag_options(name: str, value: Any) -> dict[str, Any]:
    options = check_options(name, value, ("control", "ns", "keepX"))
    check_choice("keepX", options.pop("keepX", False), [False])
    control = check_options("control", options.get("control"), _TREE_CONTROLS)
    for key, setting in control.items():
        control[key] = check_number(key, setting, 0) if key == "cp" else check_integer(key, setting, 0)
    check_integer("maxdepth", control.get("maxdepth", 30), 1, 30)
    check_integer("ns", options.get("ns", 1), 1)
    return options | ({"control": control} if control else {})


class ImputeBag(GroupedModelImputer):
    seed: Any = None
    trees: int = 25
    options: Any = None
    action = "Bagged tree imputation for"
    random_defaults = make_seed_default(10**4)
    checks = {
        **GroupedModelImputer.checks,
        "trees": partial(check_integer, low=1, high=10_000),
        "options": _check_bag_options,
        "seed": check_seed,
    }
    tuning_parameters = {"trees": catalog.trees((5, 25))}

    def has_enough_rows(self, x: np.ndarray, inputs: Schema) -> bool:
        return _count_usable_rows(x) >= _MIN_BAG_GROUP_ROW_COUNT

    def fit_column_model(
        self, name: str, x: np.ndarray, y: np.ndarray, learned: ImputationState, weights: np.ndarray
    ) -> Any:
        from tidymod.solvers.trees.cart import CartClassifier, CartRegressor

        inputs = self.get_predictor_schema(name, learned).values()
        sample_size = min(self.options.get("ns", len(y)), len(y))
        x = x[:, get_other_indices(name, learned.predictors)]
        usable = np.flatnonzero(~np.isnan(y) & ~np.isnan(x).all(axis=1))
        if not len(usable):
            raise DataError(f"No row has both {name!r} and any of the `impute_with` columns.")
        is_classification = learned.targets[name].is_nominal_or_logical
        make_tree = partial(
            CartClassifier if is_classification else CartRegressor,
            n_levels=[0 if column.kind == "ordered" else len(column.levels) for column in inputs],
            ordered=[index for index, column in enumerate(inputs) if column.kind == "ordered"],
            **(self.options.get("control") or ({"minsplit": 2, "cp": 0} if is_classification else {})),
        )
        # As in ipred: a bootstrap sample, or with `ns` a subsample without replacement.
        replace = sample_size == len(y)
        sample_indices = partial(
            sample_int, len(usable), sample_size if replace else min(sample_size, len(usable)), replace
        )
        with using_seed(self.seed):
            samples = (usable if self.trees == 1 else usable[sample_indices()] for _ in range(self.trees))
            return tuple(make_tree().fit(x[rows], y[rows]) for rows in samples)

    def predict_column(self, name: str, x: np.ndarray, learned: ImputationState) -> np.ndarray:
        for index, column in enumerate(self.get_predictor_schema(name, learned).values()):
            if column.is_nominal:
                x[x[:, index] >= len(column.levels), index] = np.nan
        values = np.column_stack([tree.predict(x) for tree in learned.models[name]])
        is_classification = learned.targets[name].is_nominal_or_logical
        return _compute_row_modes(values) if is_classification else values.mean(axis=1)


@step(ImputeBag, seed_val="seed")
def step_impute_bag(
    recipe: Recipe,
    *columns: Selection,
    role: str | None = None,
    impute_with: Selection = ALL_PREDICTORS,
    trees: MaybeTune[int] = 25,
    options: Mapping[str, Any] | None = None,
    seed_val: int | None = None,
    skip: bool = False,
    id: str | None = None,
    by: Selection | None = None,
) -> Recipe:
    """Replace missing values by the predictions of bagged trees.

    Each column gets its own trees, fitted to bootstrap samples of the training rows. Numbers get their mean
    prediction, rounded in an integer column, and other columns get their majority vote. The trees accept
    missing values among the predictors, and capture nonlinear relations.

    Parameters
    ----------
    {recipes.recipe}
    *columns : str, selector or list
        The numeric, nominal or logical columns.
        {recipes.selectors}
    {recipes.unused_role}
    {recipes.impute_with}
    trees : int, default 25
        The number of trees for each column.
    options : dict, default None
        `ns` is the number of rows in each sample, which is drawn without replacement if it is below the row
        count. `control` is a dict of the `rpart.control` arguments `cp`, `minsplit`, `minbucket`, `maxdepth`,
        `maxsurrogate`, `usesurrogate` and `surrogatestyle`. `keepX` can only be False.
    seed_val : int or None, default None
        The seed of the samples. None draws one from the stream that `set_seed` starts.
    {recipes.skip}
    {recipes.id}
    {extensions.model_by}
        A group needs at least 20 usable training rows.

    Returns
    -------
    {recipes.returns}

    See Also
    --------
    step_impute_knn, step_impute_linear, imp_vars

    Notes
    -----
    The tunable argument, with its default range, is `trees` (5 to 25).

    `tidy` returns the columns `terms` (the selected columns), `model` (the fitted trees) and `id`.

    Examples
    --------
    >>> rec = recipe("species ~ sex + island + body_mass_g", load_data("penguins"))
    >>> juice(prep(rec >> step_impute_bag(_.sex, trees=5, seed_val=1))) >> count(_.sex)
          sex    n
    0  female  173
    1    male  171
    """
