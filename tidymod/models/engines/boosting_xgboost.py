"""The xgboost engine."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import make_argument_error
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import make_choice_check
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.engines.boosting import (
    BoosterFit,
    BoostingEngine,
    check_no_positive_weight,
    convert_library_errors,
    get_column_fraction,
    is_first_level_event,
    split_validation_rows,
)
from tidymod.models.engines.tree_arguments import cap_argument
from tidymod.models.engines.xgboost_data import (
    build_xgboost_matrix,
    convert_to_dense_splits,
    find_omitted_values,
    find_sparse_indicator_columns,
    predict_contributions,
    predict_linear,
    predict_rounds,
)
from tidymod.models.engines.xgboost_parameters import XGBOOST_ALIASES, XGBOOST_CHECKS, convert_options
from tidymod.rng.stream import draw_seed

_MATRIX_SETTINGS = (
    "nthread",
    "tree_method",
    "max_bin",
    "booster",
    "updater",
    "device",
    "sparse_threshold",
    "multi_strategy",
    "feature_weights",
)
# From this width, each node's histogram takes tens of megabytes, so only a few are cached.
_MIN_WIDE_COLUMNS, _WIDE_HISTOGRAM_CACHE_SIZE = 20_000, 4
_TREE_ARGUMENTS = ("mtry", "min_n", "tree_depth", "loss_reduction", "sample_size", "colsample_bytree")


@register_engine
class Xgboost(BoostingEngine):
    name, call = "xgboost", "xgboost.train"
    indicators = "one_hot"
    checks = {**BoostingEngine.checks, "verbose": make_choice_check(False, True, 0, 1, 2), **XGBOOST_CHECKS}
    tuning_parameters = {
        "sample_size": catalog.sample_prop((0.5, 1)),
        "learn_rate": catalog.learn_rate((-3, -0.5)),
        "alpha": catalog.penalty_L1(),
        "lambda": catalog.penalty_L2(),
        "lambda_": catalog.penalty_L2(),
        "scale_pos_weight": catalog.scale_pos_weight(),
    }

    def has_submodels(self, arguments: Mapping[str, Any]) -> bool:
        # From xgboost 3.5, these parameters turn dropout on without `booster="dart"`.
        has_dropout = arguments.get("rate_drop") or arguments.get("one_drop")
        return not has_dropout and arguments.get("booster") != "gblinear"

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        super().validate(arguments, mode)
        for canonical_name, aliases in XGBOOST_ALIASES.items():
            if len(present_names := [name for name in (canonical_name, *aliases) if name in arguments]) > 1:
                raise ArgumentError(f"{format_list(present_names)} are the same argument. Give one of them.")
        if arguments.get("booster") == "gblinear" and (
            present_names := [name for name in _TREE_ARGUMENTS if name in arguments]
        ):
            raise ArgumentError(
                f"The booster 'gblinear' grows no trees, so it cannot use {format_list(present_names)}."
            )
        objective = arguments.get("objective")
        if mode == "classification" and objective not in (
            None,
            "binary:logistic",
            "reg:logistic",
            "multi:softprob",
        ):
            raise make_argument_error(
                "objective", "'binary:logistic' or 'multi:softprob' for classes", objective
            )
        if arguments.get("num_target", 1) != 1:
            raise make_argument_error(
                "num_target", "1, since a model has one outcome", arguments["num_target"]
            )

    def fit(
        self,
        design: Design,
        mtry: float | None = None,
        trees: int = 15,
        min_n: float = 1,
        tree_depth: int = 6,
        learn_rate: float = 0.3,
        loss_reduction: float = 0,
        sample_size: float = 1,
        stop_iter: int | None = None,
        validation: float = 0,
        counts: bool = True,
        event_level: str | None = None,
        nthread: int = 1,
        verbose: int = 0,
        **options: Any,
    ) -> BoosterFit:
        import xgboost

        options = convert_options(options, design.names)
        class_count = design.n_classes
        is_linear = options.get("booster") == "gblinear"
        default_objective = (
            "multi:softprob" if class_count > 2 else "binary:logistic" if class_count else "reg:squarederror"
        )
        settings = {
            "objective": default_objective,
            "eta": learn_rate,
            "nthread": nthread,
        }
        if not is_linear:
            columns_per_tree = options.pop("colsample_bytree", None)
            settings |= {
                "max_depth": tree_depth,
                "gamma": loss_reduction,
                "colsample_bytree": get_column_fraction("colsample_bytree", columns_per_tree, counts, design),
                "colsample_bynode": get_column_fraction("mtry", mtry, counts, design),
                "min_child_weight": cap_argument("min_n", min_n, len(design), "rows"),
                "subsample": sample_size,
            }
            if len(design.columns) >= _MIN_WIDE_COLUMNS and design.is_too_large_for_dense:
                settings["max_cached_hist_node"] = _WIDE_HISTOGRAM_CACHE_SIZE
        settings |= options
        is_multiclass = settings["objective"] == "multi:softprob" and class_count > 0
        if class_count > 2 and not is_multiclass:
            raise ArgumentError(
                f"The objective {settings['objective']!r} takes 2 classes, but there are {class_count}."
            )
        if options.get("num_class", class_count) != class_count or (
            "num_class" in options and not is_multiclass
        ):
            raise ArgumentError("`num_class` is set from the outcome and the objective. Remove it.")
        if is_multiclass:
            check_no_positive_weight(options, str(settings["objective"]))
            settings["num_class"] = class_count
        first_is_event = is_first_level_event(design, event_level, class_count == 2 and not is_multiclass)
        if stop_iter is not None and stop_iter >= trees > 1:
            warn(f"`stop_iter` is not below `trees`, so it is lowered to {trees - 1}.")
            stop_iter = trees - 1
        with convert_library_errors(xgboost.core.XGBoostError):
            training, evaluation = self._build_matrices(design, first_is_event, validation, settings)
            settings.pop("feature_weights", None)  # the matrix holds them
            if "seed" not in settings:
                settings["seed"] = draw_seed()
            if stop_iter is None and not verbose:
                # `train` would end by copying the whole model, which can take as long as a small fit.
                booster = xgboost.Booster(settings, [training])
                for iteration in range(trees):
                    booster.update(training, iteration)
            else:
                booster = xgboost.train(
                    settings,
                    training,
                    trees,
                    evals=[(evaluation, "validation" if validation else "training")],
                    early_stopping_rounds=stop_iter,
                    verbose_eval=bool(verbose),
                )
        if (indicator_mask := find_sparse_indicator_columns(design, settings)) is not None:
            booster = convert_to_dense_splits(booster, indicator_mask)
        rounds = booster.best_iteration + 1 if stop_iter else trees
        return BoosterFit(
            booster,
            rounds,
            first_is_event,
            bool(stop_iter),
            self.has_submodels(settings),
            is_linear,
            find_omitted_values(design, settings),
        )

    def _build_matrices(
        self, design: Design, first_is_event: bool, validation: float, settings: Mapping[str, Any]
    ) -> tuple[Any, Any]:
        """Return the training and evaluation matrices."""
        if validation:
            training_rows, validation_rows = split_validation_rows(design, validation)
            training = build_xgboost_matrix(design, training_rows, first_is_event, settings)
            return training, build_xgboost_matrix(
                design, validation_rows, first_is_event, settings, reference=training
            )
        # A matrix caches its histogram bins, so it is shared only between equal binning settings.
        omits_zeros = find_sparse_indicator_columns(design, settings) is not None
        omits_fill_values = find_omitted_values(design, settings) is not None
        key = (
            "xgboost",
            first_is_event,
            omits_zeros,
            omits_fill_values,
            *map(settings.get, _MATRIX_SETTINGS),
        )
        if key not in design.cache:
            design.cache[key] = build_xgboost_matrix(design, slice(None), first_is_event, settings)
        return design.cache[key], design.cache[key]

    def compute_scores(self, state: BoosterFit, design: Design, rounds: int) -> np.ndarray:
        if state.is_linear:
            return predict_linear(state.booster, design)
        return predict_rounds(state.booster, design, rounds, state.fill_values)

    def compute_contributions(self, state: BoosterFit, design: Design) -> np.ndarray:
        """Return each row's Shapley values: for each output, one for each column and then the baseline."""
        if state.is_linear:
            raise UsageError("The booster 'gblinear' has no trees. Use predict_parts().")
        return predict_contributions(state.booster, design, state.rounds, state.fill_values)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return each column's fraction of the total gain."""
        if model.state.is_linear:
            raise UsageError("The booster 'gblinear' has no gain to report. Use model_parts().")
        gains = np.zeros(len(model.predictor_names))
        for name, gain in model.state.booster.get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        return self._compute_gain_fractions(model, gains)
