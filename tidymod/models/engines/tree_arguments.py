"""The base class of the tree engines, their argument checks, and data-dependent limits."""

import inspect
import math
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from tidymod.core.errors import ArgumentError, warn
from tidymod.formulas.design import Design
from tidymod.formulas.model_matrix import IndicatorMode
from tidymod.models.engine import Engine


class OptionsEngine(Engine):
    """An engine whose `fit` accepts every other key of `checks` through `**options`."""

    @classmethod
    @cache
    def get_parameters(cls) -> Mapping[str, inspect.Parameter]:
        parameters = {
            name: parameter
            for name, parameter in super().get_parameters().items()
            if parameter.kind is not parameter.VAR_KEYWORD
        }
        option = inspect.Parameter("option", inspect.Parameter.KEYWORD_ONLY)
        return parameters | {name: option for name in cls.checks if name not in parameters}


class TreeEngine(OptionsEngine):
    indicators: ClassVar[IndicatorMode] = "none"
    missing = "handles"
    formula_omits_missing = case_weights = uses_rng = True


def cap_argument[N: (int, float)](name: str, value: N, limit: int, plural_noun: str) -> N:
    """Return `value` capped at `limit`, the row or predictor count, with a warning as in R."""
    if limit < value < math.inf:  # infinity asks for the limit
        warn(f"`{name}` is {value:g}, but the number of {plural_noun} is {limit:,}, so {limit:,} is used.")
    return min(value, limit)


def check_length(name: str, values: Any, expected_length: int, item_noun: str) -> None:
    if values is not None and (actual_length := len(values)) != expected_length:
        raise ArgumentError(
            f"`{name}` needs {expected_length} values, one for each {item_noun}, but it has {actual_length}."
        )


def get_ordered_column_indices(design: Design) -> tuple[int, ...]:
    return tuple(index for index, column in enumerate(design.columns.values()) if column.kind == "ordered")


def sort_positive_scores(scores: Mapping[str, float]) -> dict[str, float]:
    """Return the positive `scores` in descending order, as in R."""
    return {name: scores[name] for name in sorted(scores, key=lambda name: -scores[name]) if scores[name] > 0}
