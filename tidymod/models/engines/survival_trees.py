"""The censored regression mode of the rpart and ranger engines."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, format_count
from tidymod.core.validation import check_number, make_options_check
from tidymod.data.table import check_size
from tidymod.formulas.design import Design
from tidymod.models.aliasing import drop_zero_weight_rows
from tidymod.models.checks import make_choice_check
from tidymod.models.engine import CENSORED, TrainedModel, register_mode_engine
from tidymod.models.engines.cart import BaggedRpart, Rpart, RpartEngine
from tidymod.models.engines.forests import Ranger, check_forest_size, format_forest_fields
from tidymod.models.engines.tree_arguments import TreeEngine, cap_argument
from tidymod.models.engines.tree_text import RpartFit
from tidymod.models.risk_sets import read_event_times
from tidymod.rng.stream import draw_seed

_RPART_CHECKS = {
    **RpartEngine.checks,
    "parms": make_options_check(shrink=partial(check_number, low=0, high=1e6)),
    "method": make_choice_check("exp"),
}


class _SurvivalRpartEngine(RpartEngine):
    modes, supported_types = CENSORED, ("time", "survival")

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        for name in ("class_cost", "xval"):
            if arguments.get(name):
                raise ArgumentError(f"`{name}` is not supported for censored regression. Remove it.")

    def get_shared_arguments(self, arguments: Mapping[str, Any]) -> tuple[str, ...]:
        return ()  # each tree tabulates the training rows of its own leaves

    def fit_estimator(self, design: Design, **settings: Any) -> Any:
        from tidymod.solvers.trees.survival_tree import CartSurvival

        design = drop_zero_weight_rows(design)
        return CartSurvival(**settings).fit_times(design.x, *read_event_times(design), design.case_weights)

    def predict_time(self, state: RpartFit, design: Design) -> np.ndarray:
        return state.estimator.predict_median(design.x)

    def predict_survival(self, state: RpartFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        check_size(len(design), len(eval_time), "The survival predictions")
        return state.estimator.predict_survival(design.x, eval_time)


@register_mode_engine(Rpart)
class SurvivalRpart(_SurvivalRpartEngine, Rpart):
    checks = {**Rpart.checks, **_RPART_CHECKS}


@register_mode_engine(BaggedRpart)
class BaggedSurvivalRpart(_SurvivalRpartEngine, BaggedRpart):
    checks = {**BaggedRpart.checks, **_RPART_CHECKS}

    def fit(  # type: ignore[override]
        self,
        design: Design,
        cost_complexity: float = 0,
        tree_depth: int = 30,
        min_n: int = 2,
        times: int = 25,
        **options: Any,
    ) -> RpartFit:
        return super().fit(design, cost_complexity, tree_depth, min_n, times=times, **options)

    def format_fit(self, model: TrainedModel) -> str:
        tree_count = len(model.state.estimator.trees_)
        return f"Bagging survival trees with {format_count(tree_count, 'bootstrap replication')}"


class SurvivalForestFit(NamedTuple):
    forest: Any  # a SurvivalForest
    fields: Mapping[str, Any]  # the settings that the fit prints


@register_mode_engine(Ranger)
class SurvivalRanger(TreeEngine):
    model, name, modes = "rand_forest", "ranger", CENSORED
    call = "tidymod.solvers.trees.survival_forest.fit_survival_forest"
    missing = "omit"
    checks = {
        **{
            name: Ranger.checks[name]
            for name in ("min_bucket", "max_depth", "replace", "seed", "num_threads")
        },
        "sample_fraction": partial(check_number, low=1e-9, high=1),
        "importance": make_choice_check("none", "impurity"),
        "splitrule": make_choice_check("logrank"),
    }

    def fit(
        self,
        design: Design,
        mtry: int | None = None,
        trees: int = 500,
        min_n: int = 3,
        min_bucket: int = 3,
        max_depth: int | None = None,
        replace: bool = True,
        sample_fraction: float | None = None,
        importance: str = "none",
        splitrule: str = "logrank",
        num_threads: int | None = None,
        seed: int | None = None,
    ) -> SurvivalForestFit:
        from tidymod.solvers.trees.logrank_growth import LogRankControl
        from tidymod.solvers.trees.survival_forest import fit_survival_forest

        design = drop_zero_weight_rows(design)
        check_forest_size(trees, len(design))
        column_count = len(design.columns)
        mtry = cap_argument("mtry", mtry or int(column_count**0.5), column_count, "predictors")
        forest = fit_survival_forest(
            design.x,
            *read_event_times(design),
            design.case_weights,
            LogRankControl(mtry, min_n, min_bucket, max_depth or len(design)),
            tree_count=trees,
            sample_fraction=sample_fraction or (1 if replace else 0.632),
            replace=replace,
            seed=seed or draw_seed(),
            max_thread_count=num_threads,
        )
        fields = {
            "Type": "Survival",
            "Number of trees": trees,
            "Sample size": len(design),
            "Number of independent variables": column_count,
            "Mtry": mtry,
            "Target node size": min_n,
            "Variable importance mode": importance,
            "Splitrule": splitrule,
            "Number of unique death times": len(forest.times),
        }
        return SurvivalForestFit(forest, fields)

    def predict_time(self, state: SurvivalForestFit, design: Design) -> np.ndarray:
        return state.forest.predict_median(design.x)

    def predict_survival(self, state: SurvivalForestFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        check_size(len(design), len(eval_time), "The survival predictions")
        return state.forest.predict_survival(design.x, eval_time)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return each column's sum of log-rank statistics, averaged over the trees."""
        return model.label_predictors(model.state.forest.importances)

    def extract(self, model: TrainedModel) -> Any:
        return model.state.forest

    def format_fit(self, model: TrainedModel) -> str:
        return format_forest_fields(model.state.fields)
