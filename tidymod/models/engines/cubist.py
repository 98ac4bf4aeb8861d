"""The Cubist engine."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_bool, check_integer, check_number, check_numbers
from tidymod.data.pandas_interop import make_object_array
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import check_non_negative_int32
from tidymod.models.engine import REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.tree_arguments import TreeEngine, get_ordered_column_indices
from tidymod.rng.stream import draw_indices
from tidymod.solvers.cubist import CubistCondition, CubistModel, fit_cubist


class CubistFit(NamedTuple):
    cubist: CubistModel
    neighbors: int
    levels: tuple[tuple[str, ...], ...]


def _format_rule_condition(model: TrainedModel, condition: CubistCondition) -> str:
    name = model.predictor_names[condition.column]
    if isinstance(condition.value, str):
        return f"( {name} {condition.relation} {condition.value} )"
    levels = [model.state.levels[condition.column][code] for code in condition.value]
    return f"( {name} in {levels} )" if levels else f"( {name} is missing )"


@register_engine
class Cubist(TreeEngine):
    model, name, modes = "cubist_rules", "Cubist", REGRESSION
    call = "tidymod.solvers.cubist.fit_cubist"
    serves = "neighbors"
    checks = {
        "committees": partial(check_integer, low=1, high=100),
        "max_rules": partial(check_integer, low=1, high=10**6),
        "unbiased": check_bool,
        "extrapolation": partial(check_number, low=0, high=110),
        "sample": partial(check_number, low=0, high=99.9),
        "seed": check_non_negative_int32,
    }
    tuning_parameters = {"unbiased": catalog.unbiased_rules(), "extrapolation": catalog.extrapolation()}

    def fit(
        self,
        design: Design,
        committees: int = 1,
        neighbors: int = 0,
        max_rules: int = 100,
        unbiased: bool = False,
        extrapolation: float = 100,
        sample: float = 0,
        seed: int | None = None,
    ) -> CubistFit:
        if len(design) * (sample or 100) < 200:  # Cubist does not terminate on a single row
            raise DataError("Cubist needs at least 2 training rows. Add rows, or raise `sample`.")
        levels = tuple(column.levels for column in design.columns.values())
        cubist = fit_cubist(
            design.x,
            design.y,
            design.case_weights,
            [len(column_levels) for column_levels in levels],
            get_ordered_column_indices(design),
            committees=committees,
            rules=max_rules,
            unbiased=unbiased,
            extrapolation=extrapolation,
            sample=sample,
            seed=int(draw_indices(4096, 1)[0]) if seed is None else seed,  # the same draw as R's
        )
        return CubistFit(cubist, neighbors, levels)

    def get_shared_arguments(self, arguments: Mapping[str, Any]) -> tuple[str, ...]:
        return ("committees", "neighbors")

    def fit_shared(
        self, design: Design, candidates: Sequence[Mapping[str, Any]], **arguments: Any
    ) -> CubistFit:
        return self.fit(design, max(candidate.get("committees", 1) for candidate in candidates), **arguments)

    def extract_submodel(self, state: CubistFit, candidate: Mapping[str, Any], design: Design) -> CubistFit:
        cubist = state.cubist.keep_committees(candidate.get("committees", 1))
        return state._replace(cubist=cubist, neighbors=candidate.get("neighbors", 0))

    def strip_training_data(self, state: CubistFit) -> CubistFit:
        return state if state.neighbors else state._replace(cubist=state.cubist._replace(cases=None))

    def predict_numeric(self, state: CubistFit, design: Design) -> np.ndarray:
        return state.cubist.predict(design.x, state.neighbors)

    def predict_many(
        self, state: CubistFit, design: Design, type: str, values: Sequence[int]
    ) -> list[np.ndarray]:
        if max(values) and state.cubist.cases is None:
            raise ArgumentError(
                "This model was saved without the training rows that `neighbors` needs. Fit it again."
            )
        return [state.cubist.predict(design.x, value) for value in values]

    def tidy(self, model: TrainedModel, committee: Any = None) -> pd.DataFrame:
        """Return one row per rule, with its linear model and its statistics as nested frames."""
        names, rules = model.predictor_names, list(model.state.cubist.read_rules())
        if committee is not None:
            committees = check_numbers("committee", committee, 1, rules[-1].committee)
            rules = [rule for rule in rules if rule.committee in committees]
        estimates = [
            pd.DataFrame(
                {
                    "term": ["(Intercept)", *(names[column] for column in rule.slopes)],
                    "estimate": [rule.intercept, *rule.slopes.values()],
                }
            )
            for rule in rules
        ]
        return pd.DataFrame(
            {
                "committee": [rule.committee for rule in rules],
                "rule_num": [rule.number for rule in rules],
                "rule": [
                    " & ".join(_format_rule_condition(model, condition) for condition in rule.conditions)
                    or "<no conditions>"
                    for rule in rules
                ],
                "estimate": make_object_array(estimates),
                "statistic": make_object_array([pd.DataFrame([rule.statistics]) for rule in rules]),
            }
        )

    def importance(self, model: TrainedModel) -> dict[str, float]:
        usage = model.state.cubist.parse_column_usage()
        return model.label_predictors(usage.get(index, 0) for index in range(len(model.state.levels)))

    def extract(self, model: TrainedModel) -> CubistModel:
        return model.state.cubist

    def format_fit(self, model: TrainedModel) -> str:
        rule_counts = Counter(rule.committee for rule in model.state.cubist.read_rules())
        return (
            f"Number of samples: {model.state.cubist.rows}\n"
            f"Number of predictors: {len(model.state.levels)}\n\n"
            f"Number of committees: {len(rule_counts)}\n"
            f"Number of rules per committee: {', '.join(map(str, rule_counts.values()))}"
        )
