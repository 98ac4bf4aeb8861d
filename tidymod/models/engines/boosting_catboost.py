"""The catboost engine."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_bool, check_integer, check_string, import_extra
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import (
    check_count,
    check_non_negative_float32,
    check_non_negative_int32,
    make_choice_check,
)
from tidymod.models.engine import CLASSIFICATION, REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.boosting import (
    BoosterFit,
    BoostingEngine,
    convert_library_errors,
    get_column_fraction,
    split_validation_rows,
)
from tidymod.rng.stream import draw_seed

# catboost changes the defaults of these parameters for fewer than 200 trees, so fits on opposite sides of
# that limit do not share their first trees: `leaf_estimation_iterations` and `max_ctr_complexity`.
_FEW_TREES_LIMIT = 200
# catboost's prediction type for each loss function that has a link.
_PREDICTION_TYPES = {
    **dict.fromkeys(["Logloss", "MultiClass"], "Probability"),
    **dict.fromkeys(["Poisson", "Tweedie"], "Exponent"),
}


def _build_pool(design: Design, y: np.ndarray | None = None) -> Any:
    """Return the predictors as a catboost Pool. A factor is passed as its codes, with -1 for missing."""
    catboost, columns = import_extra("catboost", "catboost"), list(design.columns.values())
    factor_indices = [index for index, column in enumerate(columns) if column.levels]
    x: Any = design.sparse_or_dense
    if factor_indices:
        x = pd.DataFrame(x)
        x[factor_indices] = x[factor_indices].fillna(-1).astype(np.int32)
    weights = None if y is None else design.case_weights
    return catboost.Pool(x, y, cat_features=factor_indices, weight=weights, thread_count=1)


@register_engine
class Catboost(BoostingEngine):
    name, call, modes = "catboost", "catboost.CatBoost", REGRESSION + CLASSIFICATION
    default_counts = False
    checks = {
        **{name: BoostingEngine.checks[name] for name in ("sample_size", "counts", "validation")},
        "tree_depth": partial(check_integer, low=1, high=16),
        "grow_policy": make_choice_check("SymmetricTree", "Depthwise", "Lossguide"),
        "bootstrap_type": make_choice_check("Bayesian", "Bernoulli", "MVS", "No"),
        "auto_class_weights": make_choice_check("Balanced", "SqrtBalanced"),
        "quiet": check_bool,
        **dict.fromkeys(["loss_function", "eval_metric"], check_string),
        **dict.fromkeys(
            ["l2_leaf_reg", "random_strength", "bagging_temperature"], check_non_negative_float32
        ),
        **dict.fromkeys(["random_seed", "one_hot_max_size"], check_non_negative_int32),
        **dict.fromkeys(
            ["thread_count", "border_count", "max_leaves", "leaf_estimation_iterations"], check_count
        ),
    }
    tuning_parameters = {
        "mtry": catalog.mtry_prop(),
        "sample_size": catalog.sample_prop((0.5, 1)),
        "learn_rate": catalog.learn_rate((-3, -0.5)),
        "l2_leaf_reg": catalog.penalty((-4, 1)),
        "max_leaves": catalog.num_leaves(),
    }

    def has_submodels(self, arguments: Mapping[str, Any]) -> bool:
        return True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        super().validate(arguments, mode)
        if "loss_function" in arguments and mode != "regression":
            raise ArgumentError("`loss_function` is for regression. Remove it.")

    def fit(
        self,
        design: Design,
        mtry: float | None = None,
        trees: int = 1000,
        min_n: int | None = None,
        tree_depth: int = 6,
        learn_rate: float = 0.03,
        sample_size: float | None = None,
        stop_iter: int | None = None,
        validation: float = 0,
        counts: bool = default_counts,
        l2_leaf_reg: float = 3,
        thread_count: int = 1,
        quiet: bool = True,
        **options: Any,
    ) -> BoosterFit:
        catboost, class_count = import_extra("catboost", "catboost"), design.n_classes
        settings = {
            "loss_function": "MultiClass" if class_count > 2 else "Logloss" if class_count else "RMSE",
            "iterations": trees,
            "depth": tree_depth,
            "learning_rate": learn_rate,
            "rsm": get_column_fraction("mtry", mtry, counts, design),
            "l2_leaf_reg": l2_leaf_reg,
            "thread_count": thread_count,
            "allow_writing_files": False,
            "use_best_model": False,
            "logging_level": "Silent" if quiet else "Verbose",
        }
        if min_n is not None:
            settings["min_data_in_leaf"] = min_n
        if sample_size is not None:
            # The default bootstrap for three classes or more weights rows instead of sampling them.
            settings |= {
                "subsample": sample_size,
                "bootstrap_type": "Bernoulli" if class_count > 2 else "MVS",
            }
        settings |= options
        if "random_seed" not in settings:
            settings["random_seed"] = draw_seed(10**5)
        with convert_library_errors(catboost.CatBoostError):
            training = evaluation = _build_pool(design, design.y)
            if validation:
                training, evaluation = map(training.slice, split_validation_rows(design, validation))
            booster = catboost.CatBoost(settings).fit(
                training, eval_set=evaluation if stop_iter else None, early_stopping_rounds=stop_iter
            )
        rounds = booster.get_best_iteration() + 1 if stop_iter else trees
        return BoosterFit(booster, rounds, stops_early=bool(stop_iter))

    def fit_many(self, design: Design, values: Sequence[int], **arguments: Any) -> Any:
        """Return a fit for the `values` below the limit at which defaults change, and one for the rest."""
        if "random_seed" not in arguments:
            arguments["random_seed"] = draw_seed(10**5)
        sizes = {value < _FEW_TREES_LIMIT: value for value in sorted(values)}
        return [self.fit(design, trees=size, **arguments) for size in sizes.values()]

    def supports_submodels(self, arguments: Mapping[str, Any]) -> bool:
        return super().supports_submodels(arguments) and not arguments.get("validation")

    def predict_many(self, state: Any, design: Design, type: str, values: Sequence[int]) -> list[np.ndarray]:
        if isinstance(state, BoosterFit):
            return super().predict_many(state, design, type, values)
        fits = [state[0] if value < _FEW_TREES_LIMIT else state[-1] for value in values]
        return [
            self._predict_at_round(fit, design, type, value) for fit, value in zip(fits, values, strict=True)
        ]

    def compute_scores(self, state: BoosterFit, design: Design, rounds: int) -> np.ndarray:
        if "catboost" not in design.cache:
            design.cache["catboost"] = _build_pool(design)
        loss_name = state.booster.get_all_params()["loss_function"].split(":")[0]
        prediction_type = _PREDICTION_TYPES.get(loss_name, "RawFormulaVal")
        return state.booster.predict(design.cache["catboost"], prediction_type, 0, rounds, thread_count=1)

    def compute_contributions(self, state: BoosterFit, design: Design) -> np.ndarray:
        """Return each row's Shapley values: for each output, one for each column and then the baseline."""
        booster = state.booster
        if state.rounds < booster.tree_count_:  # Shapley values take no range of rounds
            booster = booster.copy()
            booster.shrink(state.rounds)
        return booster.get_feature_importance(_build_pool(design), type="ShapValues", thread_count=1)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return each column's fraction of the change in predictions at its splits."""
        return self._compute_gain_fractions(model, model.state.booster.get_feature_importance(thread_count=1))
