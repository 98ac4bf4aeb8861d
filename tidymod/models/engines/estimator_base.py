"""Shared code for engines whose fitted state is a tidymod estimator with scikit-learn's API."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, format_list
from tidymod.core.validation import make_argument_error
from tidymod.formulas.design import Design
from tidymod.models.checks import check_positive
from tidymod.models.engine import Engine
from tidymod.targets.outcomes import to_class_factor


def check_class_values(name: str, value: Any) -> tuple[float, ...] | dict[str, float]:
    if isinstance(value, Mapping):
        return {str(level): check_positive(name, number) for level, number in value.items()}
    if np.ndim(value) != 1:
        raise make_argument_error(name, "a list or a dict with a number for each class", value)
    return tuple(check_positive(name, number) for number in value)


def get_training_classes(design: Design) -> list[str]:
    """Return the class labels, indexed by the codes in `design.y`."""
    outcome = to_class_factor(design.layout.outcomes[0], design.outcomes[0])
    return [outcome.levels[code] for code in np.flatnonzero(outcome.count_levels())]


def order_by_class(name: str, values: Any, design: Design) -> Sequence[float] | None:
    """Return `values`, a result of `check_class_values`, in class order."""
    if values is None:
        return None
    classes = get_training_classes(design)
    if values.keys() != set(classes) if isinstance(values, Mapping) else len(values) != len(classes):
        raise ArgumentError(
            f"`{name}` needs one number for each class in training ({format_list(classes)}), not {values}."
        )
    return [values[level] for level in classes] if isinstance(values, Mapping) else values


def get_or_compute_cached(design: Design, state: Any, key: Hashable, compute: Callable[[], Any]) -> Any:
    """Cache the latest result of `compute`, so that class and probability predictions of `state` share it."""
    entry = design.cache.get("shared")
    if entry is None or entry[0] is not state or entry[1] != key:
        entry = design.cache["shared"] = (state, key, compute())
    return entry[2]


class EstimatorEngine(Engine):
    def predict_numeric(self, state: Any, design: Design) -> np.ndarray:
        return state.predict(design.x)

    def predict_prob(self, state: Any, design: Design) -> np.ndarray:
        return state.predict_proba(design.x)


def check_classification_only(name: str, arguments: Mapping[str, Any], mode: str) -> None:
    if mode == "regression" and name in arguments:
        raise ArgumentError(f"`{name}` weights classes, so it does not apply to regression.")
