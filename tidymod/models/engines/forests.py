"""The ranger engine."""

from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from tidymod.core.errors import ArgumentError, UsageError, make_missing_column_error
from tidymod.core.validation import check_bool, check_choice, check_numbers, check_string, make_argument_error
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.grids.parameter import Parameter
from tidymod.models.checks import check_count, check_non_negative_int32, make_choice_check
from tidymod.models.coefficients import compute_critical_value
from tidymod.models.engine import (
    CENSORED,
    CLASSIFICATION,
    QUANTILE,
    REGRESSION,
    TrainedModel,
    register_engine,
)
from tidymod.models.engines.estimator_base import EstimatorEngine
from tidymod.models.engines.tree_arguments import TreeEngine, cap_argument, check_length
from tidymod.rng.stream import draw_seed
from tidymod.targets.predictions import Interval

MAX_FOREST_DRAWS = 2 * 10**9  # limit on trees times rows; a forest uses about 10 bytes for each
_TUNED_SPLIT_RULES = {"regression": ("variance", "extratrees"), "classification": ("gini", "extratrees")}


def _check_fractions(name: str, value: Any) -> float | tuple[float, ...]:
    fractions = check_numbers(name, value, 0, 1)
    if not any(fractions):
        raise make_argument_error(name, "above 0", value)
    return fractions[0] if len(fractions) == 1 else fractions


def _check_columns(name: str, value: Any) -> tuple[str, ...]:
    return tuple(check_string(name, item) for item in (value if np.ndim(value) else [value]))


def _check_factor_rule(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return "order" if value else "ignore"
    return check_choice(name, value, ("ignore", "order"))


def _resolve_forest_options(design: Design, options: dict[str, Any]) -> dict[str, Any]:
    """Check `options` against the columns and classes of `design`, and convert column names to indices."""
    names = design.names
    for name in ("regularization_factor", "split_select_weights"):
        if isinstance(options.get(name), tuple):
            check_length(name, options[name], len(names), "predictor")
    for name in ("class_weights", "sample_fraction"):
        if isinstance(options.get(name), tuple):
            check_length(name, options[name], design.n_classes, "class")
    always_split_names = options.get("always_split_variables", ())
    if missing_names := set(always_split_names).difference(names):
        raise make_missing_column_error(min(missing_names), names)
    if options.get("splitrule") == "extratrees":
        options = {"respect_unordered_factors": "order", **options}
    return options | {"always_split_variables": tuple(map(names.index, always_split_names))}


def check_forest_size(tree_count: int, row_count: int) -> None:
    if tree_count * row_count > MAX_FOREST_DRAWS:
        raise ArgumentError(
            f"{tree_count:,} trees on {row_count:,} rows would not fit in memory: their product may be "
            f"{MAX_FOREST_DRAWS:,} at most. Lower `trees`."
        )


def format_forest_fields(fields: Mapping[str, Any]) -> str:
    return "\n".join(["Ranger result", "", *(f"{name + ':':34}{value}" for name, value in fields.items())])


@register_engine
class Ranger(TreeEngine, EstimatorEngine):
    model, name = "rand_forest", "ranger"
    modes: ClassVar[tuple[str, ...]] = REGRESSION + CLASSIFICATION + CENSORED + QUANTILE
    checks = {
        "importance": make_choice_check("none", "impurity", "impurity_corrected", "permutation"),
        "splitrule": make_choice_check("variance", "gini", "extratrees", "logrank"),
        "respect_unordered_factors": _check_factor_rule,
        "always_split_variables": _check_columns,
        "class_weights": partial(check_numbers, low=1e-12, high=1e12),
        **dict.fromkeys(
            ["sample_fraction", "regularization_factor", "split_select_weights"], _check_fractions
        ),
        **dict.fromkeys(["min_bucket", "num_random_splits"], check_count),
        **dict.fromkeys(["max_depth", "seed", "num_threads"], check_non_negative_int32),
        **dict.fromkeys(["replace", "probability", "keep_inbag", "oob_error", "verbose"], check_bool),
        **dict.fromkeys(["scale_permutation_importance", "regularization_usedepth"], check_bool),
    }
    tuning_parameters = {
        "num_random_splits": catalog.num_random_splits(),
        "regularization_factor": catalog.regularization_factor(),
        "regularization_usedepth": catalog.regularize_depth(),
    }

    def get_tuning_parameters(self, mode: str) -> Mapping[str, Parameter]:
        # R offers every split rule in every mode, and the inapplicable ones fail.
        rules = _TUNED_SPLIT_RULES.get(mode, ("extratrees",))
        return {**self.tuning_parameters, "splitrule": catalog.splitting_rule(rules)}

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        default_rule = "variance" if mode == "regression" else "gini"
        check_choice("splitrule", arguments.get("splitrule", default_rule), (default_rule, "extratrees"))
        has_class_options = arguments.get("class_weights") or isinstance(
            arguments.get("sample_fraction"), tuple
        )
        if mode == "regression" and (has_class_options or arguments.get("probability")):
            raise ArgumentError(
                "`class_weights`, `probability` and a `sample_fraction` by class are for classification."
            )

    def fit(
        self,
        design: Design,
        mtry: int | None = None,
        trees: int = 500,
        min_n: int | None = None,
        num_threads: int | None = None,
        seed: int | None = None,
        verbose: bool = False,
        **options: Any,
    ) -> Any:
        from tidymod.solvers.trees.forest import ForestClassifier, ForestRegressor

        check_forest_size(trees, len(design))
        forest = (ForestClassifier if design.n_classes else ForestRegressor)(
            trees,
            mtry and cap_argument("mtry", mtry, len(design.columns), "predictors"),
            min_n and cap_argument("min_n", min_n, len(design), "rows"),
            num_threads=num_threads,
            n_levels=design.level_counts,
            random_state=seed or draw_seed(),  # as in ranger, 0 means a random seed
            verbose=verbose,
            **_resolve_forest_options(design, options),
        )
        return forest.fit(design.x, design.y, design.case_weights)

    def predict_conf_int(self, state: Any, design: Design, level: float) -> Interval:
        if not state.keep_inbag:
            raise UsageError('Intervals need a forest fitted with set_engine("ranger", keep_inbag=True).')
        standard_errors = state.compute_standard_errors(design.x)
        half_width = compute_critical_value(level) * standard_errors
        if not hasattr(state, "classes_"):
            estimate = self.predict_numeric(state, design)
            return Interval(estimate - half_width[:, 0], estimate + half_width[:, 0], standard_errors[:, 0])
        estimate = self.predict_prob(state, design)
        return Interval(
            (estimate - half_width).clip(0, 1), (estimate + half_width).clip(0, 1), standard_errors[:, 0]
        )

    def importance(self, model: TrainedModel) -> dict[str, float]:
        if model.state.importance == "none":
            raise UsageError(
                'This forest computed no importance. Fit it with set_engine("ranger", importance="impurity") '
                'or "permutation".'
            )
        return model.label_predictors(model.state.feature_importances_)

    def format_fit(self, model: TrainedModel) -> str:
        forest, error = model.state, model.state.prediction_error_
        if not model.outcome.levels:
            forest_type = "Regression"
            scores = {"OOB prediction error (MSE)": error, "R squared (OOB)": forest.r_squared_}
        elif forest.probability:
            forest_type = "Probability estimation"
            scores = {"OOB prediction error (Brier s.)": error}
        else:
            forest_type = "Classification"
            scores = {"OOB prediction error (%)": 100 * error}
        fields = {
            "Type": forest_type,
            "Number of trees": forest.num_trees,
            "Sample size": forest.n_samples_,
            "Number of independent variables": forest.n_features_in_,
            "Mtry": forest.mtry_,
            "Target node size": forest.min_node_size_,
            "Variable importance mode": forest.importance,
            "Splitrule": forest.splitrule or ("gini" if model.class_names else "variance"),
            **{name: f"{score:.7g}" for name, score in scores.items()},
        }
        return format_forest_fields(fields)
