"""Converts a design to the predictors, labels and case weights that a scikit-learn estimator takes."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.formulas.design import Design
from tidymod.solvers.sklearn_seeds import is_estimator
from tidymod.targets.outcomes import to_class_factor

# The errors that NumPy idioms such as `X[:, 0]`, `X[0]` and `X.ravel()` raise on a DataFrame.
_ARRAY_IDIOM_ERRORS = (pd.errors.InvalidIndexError, KeyError, AttributeError, TypeError)
_BOOSTER_RESERVED_CHARACTERS = re.compile(r'[\[\]{}<":,]')


def get_nested_estimators(estimator: Any) -> list[Any]:
    return [value for value in estimator.get_params().values() if is_estimator(value)]


def _get_libraries(estimator: Any) -> set[str]:
    members = (estimator, *get_nested_estimators(estimator))
    return {base.__module__.partition(".")[0] for member in members for base in type(member).__mro__}


def accepts_column_names(estimator: Any, names: Sequence[str]) -> bool:
    """xgboost's and lightgbm's estimators reject some characters in feature names."""
    has_reserved = _BOOSTER_RESERVED_CHARACTERS.search("".join(names))
    return not has_reserved or _get_libraries(estimator).isdisjoint({"xgboost", "lightgbm"})


def only_checks_names(fitted: Any) -> bool:
    """Whether `fitted` is scikit-learn's own estimator, with no member that could read column names."""
    attributes = vars(fitted)
    return (
        type(fitted).__module__.startswith("sklearn.")
        and "feature_names_in_" in attributes
        and not any(hasattr(value, "feature_names_in_") for value in attributes.values())
        and not get_nested_estimators(fitted)
    )


def call_with_predictors[T](function: Callable[[Any], T], x: np.ndarray, names: Sequence[str] | None) -> T:
    """Call `function` on a copy of `x`: a DataFrame, or an array if it indexes its input as one."""
    if names is None:
        return function(x.copy())
    try:
        return function(pd.DataFrame(x, columns=names, copy=True))
    except _ARRAY_IDIOM_ERRORS as frame_error:
        try:
            return function(x.copy())
        except Exception as array_error:
            raise frame_error from array_error


def get_class_labels(estimator: Any, design: Design) -> np.ndarray:
    """Return the label for each class code in `design.y`."""
    outcome = to_class_factor(design.layout.outcomes[0], design.outcomes[0])
    present = np.flatnonzero(outcome.count_levels())
    labels = np.asarray(outcome.holding(present).to_array())
    if labels.dtype.hasobject and pd.api.types.infer_dtype(labels) in ("integer", "boolean"):
        labels = np.array(labels.tolist())
    # scikit-learn rejects fractions, intervals and mixed types as classes.
    if not (labels.dtype.kind in "biu" or (labels.dtype.kind == "f" and not (labels % 1).any())):
        labels = np.array([outcome.levels[code] for code in present])
    codes = np.arange(len(labels))
    if "xgboost" in _get_libraries(estimator) and set(labels.tolist()) != set(codes.tolist()):
        return codes  # XGBClassifier takes only the labels 0 to n - 1
    return labels


def get_weight_keywords(estimator: Any, is_frequency: bool) -> Iterator[str]:
    """Yield the keywords of `estimator.fit` that take the case weights.

    As in a recipe, a pipeline's transformers receive frequency weights but not importance weights.
    """
    from sklearn import get_config
    from sklearn.pipeline import Pipeline
    from sklearn.utils.validation import has_fit_parameter

    if has_fit_parameter(estimator, "sample_weight"):
        yield "sample_weight"
    elif not get_nested_estimators(estimator):
        raise UsageError(f"{type(estimator).__name__} cannot use case weights. Remove them.")
    elif get_config()["enable_metadata_routing"]:
        yield "sample_weight"
    elif isinstance(estimator, Pipeline):
        *transformers, (final_name, final_estimator) = estimator.steps
        for name, transformer in transformers:
            if is_frequency and is_estimator(transformer) and has_fit_parameter(transformer, "sample_weight"):
                yield f"{name}__sample_weight"
        for keyword in get_weight_keywords(final_estimator, is_frequency):
            yield f"{final_name}__{keyword}"
    else:  # searches, selectors and TransformedTargetRegressor forward their keywords
        inner = getattr(estimator, "estimator", getattr(estimator, "regressor", None))
        yield from ["sample_weight"] if inner is None else get_weight_keywords(inner, is_frequency)
