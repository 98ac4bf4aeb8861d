"""The rpart engine, for a single tree and for bagged trees."""

import copy
import math
from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import (
    check_bool,
    check_numbers,
    make_argument_error,
    make_options_check,
)
from tidymod.data.table import Table
from tidymod.formulas.design import Design
from tidymod.models.checks import check_non_negative, check_non_negative_int32, make_choice_check
from tidymod.models.engine import CENSORED, CLASSIFICATION, REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.bagging import check_member_count, draw_bagging_seed, format_bagged_fit
from tidymod.models.engines.rpart_control import (
    SPLIT_CHECKS,
    check_control,
    check_control_conflicts,
    check_tree_depth,
    convert_control,
)
from tidymod.models.engines.tree_arguments import (
    TreeEngine,
    cap_argument,
    check_length,
    get_ordered_column_indices,
    sort_positive_scores,
)
from tidymod.models.engines.tree_text import RpartFit, format_tree_lines
from tidymod.rng.stream import sample_int


def _check_prior(name: str, value: Any) -> tuple[float, ...]:
    prior = check_numbers(name, value, 0, 1)
    if not math.isclose(sum(prior), 1):
        raise make_argument_error(name, "probabilities that sum to 1", value)
    return prior


def _check_loss(name: str, value: Any) -> tuple[tuple[float, ...], ...]:
    rows = tuple(check_numbers(name, row, 0, 1e30) for row in (value if np.iterable(value) else [value]))
    if any(len(row) != len(rows) or row[index] or not any(row) for index, row in enumerate(rows)):
        raise make_argument_error(
            name, "a square matrix with zeros on its diagonal and a loss in each row", value
        )
    return rows


def _resolve_minsplit(design: Design, min_n: int | None, options: Mapping[str, Any]) -> int:
    return (
        cap_argument("min_n", min_n, len(design), "rows") if min_n else 3 * options.get("minbucket", 0) or 20
    )


def _get_column_levels(design: Design) -> tuple[tuple[str, ...], ...]:
    return tuple(column.levels for column in design.columns.values())


def _make_estimator(design: Design, settings: Mapping[str, Any]) -> Any:
    from tidymod.solvers.trees.cart import CartClassifier, CartRegressor

    return (CartClassifier if design.n_classes else CartRegressor)(**settings)


class _SharedRpartFit(NamedTuple):
    grid: Any  # a CartGrid
    levels: tuple[tuple[str, ...], ...]
    parameters: dict[Hashable, dict[str, Any]]  # the estimator's, by the items of a candidate


class RpartEngine(TreeEngine):
    name = "rpart"
    modes: ClassVar[tuple[str, ...]] = REGRESSION + CLASSIFICATION + CENSORED
    formula_omits_missing = False
    checks = {
        "tree_depth": check_tree_depth,
        "parms": make_options_check(
            split=make_choice_check("gini", "information"),
            prior=_check_prior,
            loss=_check_loss,
            shrink=check_non_negative,
        ),
        "cost": partial(check_numbers, low=1e-30, high=1e30),
        "method": make_choice_check("anova", "class", "exp"),
        **SPLIT_CHECKS,
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        for name in ("parms", "class_cost"):
            if mode == "regression" and arguments.get(name) not in (None, {}):
                raise ArgumentError(f"`{name}` is for classification. Remove it.")
        if "shrink" in arguments.get("parms", {}):
            raise ArgumentError("`shrink` is for censored regression. Remove it from `parms`.")
        expected_method = "anova" if mode == "regression" else "class"
        if arguments.get("method", expected_method) != expected_method:
            raise make_argument_error("method", f"{expected_method!r} for {mode}", arguments["method"])

    def fit_trees(self, design: Design, min_n: int | None, **options: Any) -> RpartFit:
        settings = self.resolve_options(design, **options)
        estimator = self.fit_estimator(design, minsplit=_resolve_minsplit(design, min_n, options), **settings)
        return RpartFit(estimator, _get_column_levels(design))

    def resolve_options(self, design: Design, parms: Any = None, **options: Any) -> dict[str, Any]:
        """Check `options` against `design`, and return the estimator's parameters other than `minsplit`."""
        from tidymod.solvers.trees.cart import MAX_MULTICLASS_LEVELS

        options |= parms or {}
        options.pop("method", None)  # `validate` has checked that it is the method of the mode
        check_length("cost", options.get("cost"), len(design.columns), "predictor")
        for name in ("prior", "loss"):
            check_length(name, options.get(name), design.n_classes, "class")
        for name, column in design.columns.items():
            if (
                design.n_classes > 2
                and column.kind == "factor"
                and (level_count := np.count_nonzero(column.count_levels())) > MAX_MULTICLASS_LEVELS
            ):
                raise DataError(
                    f"Column {name!r} has {level_count} levels. With three classes or more, a tree tries "
                    f"every subset of them, so the limit is {MAX_MULTICLASS_LEVELS}. Use step_other() or "
                    "step_dummy()."
                )
        return options | {"n_levels": design.level_counts, "ordered": get_ordered_column_indices(design)}

    def fit_estimator(self, design: Design, **settings: Any) -> Any:
        return _make_estimator(design, settings).fit(design.x, design.y, design.case_weights)

    def predict_numeric(self, state: RpartFit, design: Design) -> np.ndarray:
        return state.estimator.predict(design.x)

    predict_class = predict_numeric

    def predict_prob(self, state: RpartFit, design: Design) -> np.ndarray:
        return state.estimator.predict_proba(design.x)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return the impurity decrease at each column's splits, with partial credit for surrogate splits."""
        return sort_positive_scores(model.label_predictors(model.state.estimator.feature_importances_))

    def extract(self, model: TrainedModel) -> Any:
        return model.state.estimator


@register_engine
class Rpart(RpartEngine):
    model = "decision_tree"
    checks = {
        **RpartEngine.checks,
        "xval": check_non_negative_int32,
        "model": check_bool,
        "control": check_control,
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        super().validate(arguments, mode)
        check_control_conflicts(arguments)

    def fit(
        self,
        design: Design,
        cost_complexity: float = 0.01,
        tree_depth: int = 30,
        min_n: int | None = None,
        xval: int | None = None,
        model: bool = False,
        control: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> RpartFit:
        if control:
            main_values = {
                "cost_complexity": cost_complexity,
                "tree_depth": tree_depth,
                "min_n": min_n,
                "xval": xval,
            }
            parameters = self.get_parameters()
            options |= {
                name: value for name, value in main_values.items() if value != parameters[name].default
            }
            return self.fit(design, model=model, **convert_control(control) | options)
        if xval == 1:
            raise make_argument_error("xval", "0, or a number of folds that is at least 2", xval)
        folds = None
        if xval != 0:
            # R draws ten folds by default. Drawing them here keeps the RNG stream aligned with R's.
            is_all_missing = np.isnan(design.x).all(axis=1) & (design.case_weights is None)
            order = sample_int(int(np.count_nonzero(~is_all_missing)) or len(design))
            folds = order % xval if xval else None
        tree_fit = self.fit_trees(
            design, min_n, cp=cost_complexity, maxdepth=tree_depth, folds=folds, **options
        )
        if model:
            outcome = dict(zip(design.layout.outcomes, design.outcomes, strict=True))
            tree_fit.estimator.model_ = Table(outcome | design.columns, design.row_indices).to_frame()
        return tree_fit

    def get_shared_arguments(self, arguments: Mapping[str, Any]) -> tuple[str, ...]:
        needs_own_fit = arguments.keys() & {"control", "xval", "model"}
        return () if needs_own_fit else ("cost_complexity", "tree_depth", "min_n")

    def fit_shared(
        self, design: Design, candidates: Sequence[Mapping[str, Any]], **arguments: Any
    ) -> _SharedRpartFit:
        from tidymod.solvers.trees.cart_grid import CartGrid

        estimator = _make_estimator(design, self.resolve_options(design, **arguments))
        parameters: dict[Hashable, dict[str, Any]] = {
            tuple(candidate.items()): {
                "cp": candidate.get("cost_complexity", estimator.cp),
                "maxdepth": candidate.get("tree_depth", estimator.maxdepth),
                "minsplit": _resolve_minsplit(design, candidate.get("min_n"), arguments),
            }
            for candidate in candidates
        }
        grid = CartGrid(estimator, list(parameters.values()), design.x, design.y, design.case_weights)
        return _SharedRpartFit(grid, _get_column_levels(design), parameters)

    def extract_submodel(
        self, state: _SharedRpartFit, candidate: Mapping[str, Any], design: Design
    ) -> RpartFit:
        estimator = state.grid.build_predictor(state.parameters[tuple(candidate.items())], design.x)
        return RpartFit(estimator, state.levels)

    def strip_training_data(self, state: RpartFit) -> RpartFit:
        estimator = copy.copy(state.estimator)
        vars(estimator).pop("model_", None)
        return state._replace(estimator=estimator)

    def summary(self, model: TrainedModel) -> pd.DataFrame:
        """Return rpart's `cptable`, with the cross-validated error if `xval` was set."""
        return pd.DataFrame(model.state.estimator.cptable_)

    def format_fit(self, model: TrainedModel) -> str:
        return "\n".join(format_tree_lines(model))


@register_engine
class BaggedRpart(RpartEngine):
    model = "bag_tree"
    checks = {**RpartEngine.checks, "times": check_member_count}

    def fit(
        self,
        design: Design,
        cost_complexity: float = 0,
        tree_depth: int = 30,
        min_n: int = 2,
        class_cost: float | None = None,
        times: int = 11,
        **options: Any,
    ) -> RpartFit:
        if class_cost not in (None, 1):
            if design.n_classes != 2 or not class_cost or "loss" in options.get("parms", {}):
                raise ArgumentError(
                    "`class_cost` must be above 0, for two classes and without a `loss` matrix."
                )
            options["parms"] = {**options.get("parms", {}), "loss": ((0, class_cost), (1, 0))}
        return self.fit_trees(
            design,
            min_n,
            cp=cost_complexity,
            maxdepth=tree_depth,
            times=times,
            random_state=draw_bagging_seed(times),
            **options,
        )

    def format_fit(self, model: TrainedModel) -> str:
        return format_bagged_fit("CART", model, model.state.estimator.tree_importances_)
