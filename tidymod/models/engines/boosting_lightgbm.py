"""The lightgbm engine."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tidymod.core.validation import check_bool, check_integer, import_extra, make_argument_error
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import (
    check_count,
    check_fraction,
    check_non_negative_float32,
    check_non_negative_int32,
    make_choice_check,
)
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.engines.boosting import (
    BoosterFit,
    BoostingEngine,
    check_metrics,
    check_no_positive_weight,
    convert_library_errors,
    get_column_fraction,
    is_first_level_event,
    split_validation_rows,
)
from tidymod.models.engines.tree_arguments import check_length
from tidymod.rng.stream import sample_int


def _to_lightgbm_matrix(design: Design, fill_values: np.ndarray | None) -> Any:
    """Return the predictors minus any `fill_values`. lightgbm reads unstored entries as zero, and rejects
    `csr_array`.
    """
    from scipy.sparse import csr_matrix

    if fill_values is not None:
        return csr_matrix(design.compress(fill_values).subtract_fill_values())
    return design.x if design.sparse is None else csr_matrix(design.sparse)


@register_engine
class Lightgbm(BoostingEngine):
    name, call = "lightgbm", "lightgbm.train"
    checks = {
        **BoostingEngine.checks,
        "num_leaves": partial(check_integer, low=2, high=131072),
        "boosting": make_choice_check("gbdt", "dart"),
        "metric": check_metrics,
        "verbose": partial(check_integer, low=-1, high=2**31 - 1),
        **dict.fromkeys(["num_threads", "bagging_freq"], check_non_negative_int32),
        **dict.fromkeys(
            ["min_data_in_bin", "min_data_per_group", "max_cat_threshold", "max_cat_to_onehot"], check_count
        ),
        **dict.fromkeys(["feature_fraction", "drop_rate", "skip_drop"], check_fraction),
        **dict.fromkeys(
            [
                "lambda_l1",
                "lambda_l2",
                "min_sum_hessian_in_leaf",
                "path_smooth",
                "alpha",
                "cat_smooth",
                "cat_l2",
            ],
            check_non_negative_float32,
        ),
        **dict.fromkeys(
            ["deterministic", "extra_trees", "is_enable_sparse", "is_unbalance", "linear_tree"], check_bool
        ),
    }
    tuning_parameters = {
        "sample_size": catalog.sample_prop((0.5, 1)),
        "learn_rate": catalog.learn_rate((-3, -0.5)),
        "num_leaves": catalog.num_leaves(),
    }

    def has_submodels(self, arguments: Mapping[str, Any]) -> bool:
        return arguments.get("boosting") != "dart"

    def fit(
        self,
        design: Design,
        mtry: float | None = None,
        trees: int = 100,
        min_n: int = 20,
        tree_depth: int | None = None,
        learn_rate: float = 0.1,
        loss_reduction: float = 0,
        sample_size: float = 1,
        stop_iter: int | None = None,
        validation: float = 0,
        counts: bool = True,
        event_level: str | None = None,
        **options: Any,
    ) -> BoosterFit:
        lightgbm = import_extra("lightgbm", "lightgbm")
        check_length(
            "monotone_constraints", options.get("monotone_constraints"), len(design.columns), "column"
        )
        class_count = design.n_classes
        settings = {
            "objective": "multiclass" if class_count > 2 else "binary" if class_count else "regression",
            "max_depth": tree_depth or -1,
            "learning_rate": learn_rate,
            "feature_fraction_bynode": get_column_fraction("mtry", mtry, counts, design),
            "min_data_in_leaf": min_n,
            "min_gain_to_split": loss_reduction,
            "bagging_fraction": sample_size,
            "bagging_freq": int(sample_size < 1),
            "num_threads": 1,
            "verbose": -1,
            "deterministic": True,
            "force_col_wise": True,  # otherwise a timing test selects the layout, which changes rounding
            **options,
        }
        if class_count and settings["objective"].startswith("multiclass"):
            settings["num_class"] = class_count
        elif class_count and (class_count > 2 or settings["objective"] not in ("binary", "cross_entropy")):
            raise make_argument_error(
                "objective", f"an objective that returns {class_count} probabilities", settings["objective"]
            )
        if settings["objective"] not in ("binary", "multiclassova", "multiclass_ova"):
            check_no_positive_weight(options, settings["objective"])
        first_is_event = is_first_level_event(
            design, event_level, class_count == 2 and "num_class" not in settings
        )
        y = 1 - design.y if first_is_event else design.y
        if "seed" not in settings:
            # bonsai draws a seed twice, and uses the second.
            settings["seed"] = int(sample_int(10**5, 2, replace=True)[1]) + 1
        factor_indices = [index for index, column in enumerate(design.columns.values()) if column.levels]

        fill_values = design.fill_values if design.is_too_large_for_dense and design.sparse is None else None

        def build_dataset(rows: Any, reference: Any = None) -> Any:
            weights = None if design.case_weights is None else design.case_weights[rows]
            return lightgbm.Dataset(
                _to_lightgbm_matrix(design, fill_values)[rows],
                y[rows],
                reference,
                weights,
                categorical_feature=factor_indices,
            )

        training_rows, validation_rows = (
            split_validation_rows(design, validation) if validation else (slice(None), slice(None))
        )
        training, stopping_options = build_dataset(training_rows), {}
        if stop_iter is not None:
            callback = lightgbm.early_stopping(stop_iter, verbose=False)
            stopping_options = {
                "valid_sets": [build_dataset(validation_rows, training)],
                "callbacks": [callback],
            }
        with convert_library_errors(lightgbm.basic.LightGBMError):
            booster = lightgbm.train(settings, training, trees, **stopping_options)
        rounds = booster.best_iteration or trees
        return BoosterFit(
            booster,
            rounds,
            first_is_event,
            stop_iter is not None,
            self.has_submodels(settings),
            fill_values=fill_values,
        )

    def compute_scores(self, state: BoosterFit, design: Design, rounds: int) -> np.ndarray:
        thread_count = state.booster.params.get("num_threads", 1)
        scores = state.booster.predict(
            _to_lightgbm_matrix(design, state.fill_values), num_iteration=rounds, num_threads=thread_count
        )
        # The one-versus-all objective gives independent probabilities, which do not sum to 1.
        return scores / scores.sum(axis=1, keepdims=True) if scores.ndim == 2 else scores

    def compute_contributions(self, state: BoosterFit, design: Design) -> np.ndarray:
        """Return each row's Shapley values: for each output, one for each column and then the baseline."""
        from lightgbm.basic import LightGBMError

        x = (
            design.x
            if state.fill_values is None
            else _to_lightgbm_matrix(design, state.fill_values).toarray()
        )
        thread_count = state.booster.params.get("num_threads", 1)
        with convert_library_errors(LightGBMError):
            return state.booster.predict(x, 0, state.rounds, pred_contrib=True, num_threads=thread_count)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return each column's fraction of the total gain."""
        return self._compute_gain_fractions(model, model.state.booster.feature_importance("gain"))
