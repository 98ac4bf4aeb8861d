"""The quantile regression mode of the ranger, xgboost and lightgbm engines."""

import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, format_list
from tidymod.formulas.design import Design
from tidymod.models.engine import QUANTILE, REGRESSION, Engine, TrainedModel, register_mode_engine
from tidymod.models.engines.boosting import BoosterFit
from tidymod.models.engines.boosting_lightgbm import Lightgbm
from tidymod.models.engines.boosting_xgboost import Xgboost
from tidymod.models.engines.forests import Ranger


class _QuantileEngine(Engine):
    """A base class to list before `regression_engine`, whose arguments it takes and whose `fit` it wraps."""

    modes: ClassVar[tuple[str, ...]] = QUANTILE
    supported_types = ("quantile",)
    regression_engine: ClassVar[type[Engine]]
    reserved_names: ClassVar[tuple[str, ...]] = ()  # the engine arguments that the mode sets

    @classmethod
    @cache
    def get_parameters(cls) -> Mapping[str, inspect.Parameter]:
        return cls.regression_engine.get_parameters()

    def get_tuning_parameters(self, mode: str) -> Mapping[str, Any]:
        return super().get_tuning_parameters(*REGRESSION)

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if names := [name for name in self.reserved_names if name in arguments]:
            raise ArgumentError(f"Quantile regression sets {format_list(names)} from `quantile_levels`.")
        super().validate(arguments, *REGRESSION)


class QuantileForestFit(NamedTuple):
    forest: Any  # a ForestRegressor whose leaves hold training outcomes
    levels: tuple[float, ...]


@register_mode_engine(Ranger)
class QuantileRanger(_QuantileEngine, Ranger):
    regression_engine = Ranger

    def fit(self, design: Design, quantile_levels: tuple[float, ...], **arguments: Any) -> Any:  # type: ignore[override]
        forest = Ranger.fit(self, design, **arguments)
        forest.sample_leaf_outcomes(design.x, design.y, design.case_weights)
        return QuantileForestFit(forest, quantile_levels)

    def predict_quantile(self, state: QuantileForestFit, design: Design) -> np.ndarray:
        return state.forest.predict_quantiles(design.x, state.levels)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        return super().importance(model._replace(state=model.state.forest))

    def extract(self, model: TrainedModel) -> Any:
        return model.state.forest

    def format_fit(self, model: TrainedModel) -> str:
        return super().format_fit(model._replace(state=model.state.forest))


@register_mode_engine(Xgboost)
class QuantileXgboost(_QuantileEngine, Xgboost):
    """One booster has an output for each level."""

    regression_engine, reserved_names = Xgboost, ("objective", "quantile_alpha")

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if arguments.get("booster") == "gblinear":
            raise ArgumentError("For a linear quantile regression, use linear_reg(engine='quantreg').")
        super().validate(arguments, mode)

    def fit(self, design: Design, quantile_levels: tuple[float, ...], **arguments: Any) -> BoosterFit:  # type: ignore[override]
        return Xgboost.fit(
            self, design, objective="reg:quantileerror", quantile_alpha=np.array(quantile_levels), **arguments
        )

    def predict_quantile(self, state: BoosterFit, design: Design) -> np.ndarray:
        return self.predict_many(state, design, "quantile", [state.rounds])[0]

    def predict_many(self, state: BoosterFit, design: Design, type: str, values: Sequence[int]) -> list[Any]:
        # Sorting removes crossings, and never increases the pinball loss (Chernozhukov et al., 2010).
        results = super().predict_many(state, design, "numeric", values)
        return [np.sort(scores.reshape(len(design), -1), axis=1) for scores in results]


@register_mode_engine(Lightgbm)
class QuantileLightgbm(_QuantileEngine, Lightgbm):
    """The state is a tuple with one `BoosterFit` for each level."""

    regression_engine, reserved_names = Lightgbm, ("objective", "alpha")

    def fit(self, design: Design, quantile_levels: tuple[float, ...], **arguments: Any) -> Any:  # type: ignore[override]
        return tuple(
            Lightgbm.fit(self, design, objective="quantile", alpha=level, **arguments)
            for level in quantile_levels
        )

    def predict_quantile(self, state: tuple[BoosterFit, ...], design: Design) -> np.ndarray:
        return np.sort(np.column_stack([self.predict_numeric(member, design) for member in state]), axis=1)

    def predict_many(self, state: Any, design: Design, type: str, values: Sequence[int]) -> list[Any]:
        by_level = [Lightgbm.predict_many(self, member, design, "numeric", values) for member in state]
        return list(np.sort(np.stack(by_level, axis=-1), axis=-1))

    def importance(self, model: TrainedModel) -> dict[str, float]:
        gains = np.sum([member.booster.feature_importance("gain") for member in model.state], axis=0)
        return self._compute_gain_fractions(model, gains)

    def extract(self, model: TrainedModel) -> Any:
        """Return the boosters by level."""
        boosters = (member.booster for member in model.state)
        return dict(zip(model.arguments["quantile_levels"], boosters, strict=True))

    def format_fit(self, model: TrainedModel) -> str:
        return "\n\n".join(
            f"Level {level:g}: {Lightgbm.format_fit(self, model._replace(state=member))}"
            for level, member in zip(model.arguments["quantile_levels"], model.state, strict=True)
        )
