"""The randomForest engine: Breiman's forest of votes, on the solver of the ranger engine."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_integer, check_numbers
from tidymod.formulas.design import Design
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.engines.estimator_base import EstimatorEngine, check_class_values, order_by_class
from tidymod.models.engines.forests import check_forest_size
from tidymod.models.engines.tree_arguments import cap_argument, check_length
from tidymod.rng.stream import draw_seed

_check_sizes = partial(check_numbers, low=1, high=10**9)


def _check_sample_sizes(name: str, value: Any) -> tuple[int, ...]:
    return tuple(check_integer(name, size) for size in _check_sizes(name, value))


def _to_sample_fraction(design: Design, sampsize: tuple[int, ...] | None, replace: bool) -> Any:
    """Return the solver's fraction of all rows for `sampsize`, which is one size or one for each class."""
    row_count = len(design)
    sizes = np.array(sampsize or [row_count if replace else math.ceil(0.632 * row_count)])
    if len(sizes) > 1:
        check_length("sampsize", sizes, design.n_classes, "class")
    limits = np.bincount(design.y) if len(sizes) > 1 else np.array([row_count])
    if (sizes > limits).any():
        raise ArgumentError(f"`sampsize` is {sizes.tolist()}, but the row counts are {limits.tolist()}.")
    fractions = ((sizes + 0.5) / row_count).tolist()  # the solver rounds the product down
    return tuple(fractions) if len(sizes) > 1 else fractions[0]


@register_engine
class RandomForest(EstimatorEngine):
    model, name = "rand_forest", "randomForest"
    call = "tidymod.solvers.trees.forest"
    indicators, missing = "none", "error"
    formula_omits_missing = uses_rng = True
    checks = {
        "sampsize": _check_sample_sizes,
        "classwt": check_class_values,
        **dict.fromkeys(["replace", "importance"], check_bool),
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if mode == "regression" and ("classwt" in arguments or len(arguments.get("sampsize", ())) > 1):
            raise ArgumentError("`classwt` and a `sampsize` by class are for classification.")

    def fit(
        self,
        design: Design,
        mtry: int | None = None,
        trees: int = 500,
        min_n: int | None = None,
        replace: bool = True,
        sampsize: tuple[int, ...] | None = None,
        classwt: Any = None,
        importance: bool = False,
    ) -> Any:
        from tidymod.solvers.trees.forest import ForestClassifier, ForestRegressor

        check_forest_size(trees, len(design))
        column_count = len(design.columns)
        default_mtry = math.isqrt(column_count) if design.n_classes else max(column_count // 3, 1)
        priors = order_by_class("classwt", classwt, design)
        fraction = _to_sample_fraction(design, sampsize, replace)
        min_n = min_n and cap_argument("min_n", min_n, len(design), "rows")
        if min_n and min_n > 1 and design.n_classes and replace:
            # In classification, randomForest counts a node's distinct rows, and the solver counts copies too.
            mean_draws = float(np.sum(fraction))
            min_n = round(min_n * mean_draws / -math.expm1(-mean_draws))
        forest = (ForestClassifier if design.n_classes else ForestRegressor)(
            trees,
            cap_argument("mtry", mtry or default_mtry, column_count, "predictors"),
            min_n,
            replace=replace,
            sample_fraction=fraction,
            importance="permutation" if importance else "impurity",
            scale_permutation_importance=True,
            probability=False,
            class_weights=priors and np.divide(priors, np.bincount(design.y)) * len(design) / sum(priors),
            respect_unordered_factors="order",
            n_levels=design.level_counts,
            random_state=draw_seed(),
        )
        return forest.fit(design.x, design.y)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return the impurity decrease or, with `importance=True`, the scaled permutation importance."""
        return model.label_predictors(model.state.feature_importances_)

    def format_fit(self, model: TrainedModel) -> str:
        forest, error = model.state, model.state.prediction_error_
        fields = {
            "Type of random forest": "classification" if model.outcome.levels else "regression",
            "Number of trees": forest.num_trees,
            "No. of variables tried at each split": forest.mtry_,
        }
        if model.outcome.levels:
            fields["OOB estimate of error rate"] = f"{error:.2%}"
        else:
            # ranger's R squared divides the outcome's variance by one row fewer.
            unexplained = (1 - forest.r_squared_) * forest.n_samples_ / max(forest.n_samples_ - 1, 1)
            fields["Mean of squared residuals"] = f"{error:.7g}"
            fields["% Var explained"] = f"{100 * (1 - unexplained):.2f}"
        return "\n".join(f"{name:>36}: {value}" for name, value in fields.items())
