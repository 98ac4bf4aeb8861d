"""Decides whether positional arguments are valid for a pending call, from the parameters' annotations.

`predict(new_data)` is a pending call, whereas `predict(results, new_data)` has an unsupported input.
"""

import inspect
import os
import typing
from annotationlib import Format, call_evaluate_function
from collections.abc import Callable, Collection, Sequence
from numbers import Real
from types import UnionType
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.core.validation import describe_value

_FRAME_TYPES = (pd.DataFrame, DataFrameGroupBy)
_NUMBER_TYPES = (Real, np.bool_)
_PLAIN_TYPES = (*_NUMBER_TYPES, str, list, tuple, dict, set, np.ndarray, pd.Series)

_ENGINE_HINT = "If it is the result of extract_fit_engine(), pass the fit itself."
# Conversion hints, keyed by the type of the argument and the type that the verb requires.
_CONVERSION_HINTS = {
    (
        "TuneResults",
        "Workflow",
    ): "Use extract_workflow() on the result of last_fit(), or fit_best() on tuning results.",
    ("TuneResults", "Recipe"): "Use extract_recipe().",
    ("WorkflowSet", "TuneResults"): "Use extract_workflow_set_result().",
    ("WorkflowSet", "Workflow"): "Use extract_workflow() with an `id`, or fit_best().",
    ("Workflow", "Recipe"): "Use extract_recipe(), or extract_preprocessor() before fitting.",
    ("Workflow", "TuneResults"): "Results come from fit_resamples(), tune_grid() or last_fit().",
    ("Workflow", "ModelSpec"): "Use extract_spec_parsnip(), and then update_model().",
    ("Workflow", "ModelFit"): "Use extract_fit_parsnip().",
    ("ModelFit", "TuneResults"): "Results come from fit_resamples(), tune_grid() or last_fit().",
    ("ModelFit", "ModelSpec"): "Use extract_spec_parsnip().",
    ("PenaltyPath", "ModelFit"): _ENGINE_HINT,
    ("ModelSpec", "ModelFit"): "Call fit() first.",
    ("ModelSpec", "Workflow"): "Use workflow(preprocessor, spec).",
    ("Recipe", "Workflow"): "Use workflow(recipe, spec) for a model, or prep() and bake() for the data.",
    ("Recipe", "DataFrame"): "Use prep() and bake().",
    ("Split", "ResampleSet"): "Use vfold_cv(training(split)), or last_fit().",
    ("Split", "DataFrame"): "Use training() or testing().",
    ("ThreeWaySplit", "DataFrame"): "Use training(), validation() or testing().",
    ("DataFrame", "Recipe"): "Start with recipe(formula, data).",
    ("DataFrame", "Split"): "Use initial_split().",
    ("DataFrame", "SpecifiedFrame"): "Call specify() first.",
    ("ndarray", "DataFrame"): "Use pd.DataFrame().",
    ("dict", "DataFrame"): "Use pd.DataFrame().",
    ("Series", "DataFrame"): "Use its to_frame().",
}


@runtime_checkable
class Estimator(Protocol):
    """A scikit-learn estimator or transformer."""

    def fit(self, *args: Any, **kwargs: Any) -> Any: ...


def is_named_object(value: Any) -> bool:
    """Whether `value` is a recipe, a fit, a result or another object that has a `noun` for messages."""
    return hasattr(type(value), "noun")


def describe_argument(value: Any) -> str:
    """Return a phrase that names the type of `value`."""
    return f"{value.noun} ({type(value).__name__})" if is_named_object(value) else describe_value(value)


def get_conversion_hint(value: Any, required_types: Collection[type]) -> str:
    """Return the call that converts `value` to one of `required_types`, or an empty string."""
    required_names = {required_type.__name__ for required_type in required_types}
    for value_type in type(value).__mro__:
        for (source_name, target_name), hint in _CONVERSION_HINTS.items():
            if source_name == value_type.__name__ and target_name in required_names:
                return hint
    is_estimator = _is_pipeable_object(value) and not (
        is_named_object(value) or isinstance(value, _FRAME_TYPES)
    )
    return _ENGINE_HINT if is_estimator and "ModelFit" in required_names else ""


def accepts_arguments(signature: inspect.Signature, args: Sequence[Any], is_user_defined: bool) -> bool:
    """Whether `args` can follow the piped input in a call.

    The first must match its annotation. The verb validates the others, unless they are frames or objects
    that an annotation excludes.
    """
    parameters = [p for p in signature.parameters.values() if p.kind not in (p.KEYWORD_ONLY, p.VAR_KEYWORD)]
    is_variadic = bool(parameters) and parameters[-1].kind is inspect.Parameter.VAR_POSITIONAL
    if len(args) >= len(parameters) and not is_variadic:
        return False
    for index, value in enumerate(args):
        parameter = parameters[min(index + 1, len(parameters) - 1)]
        annotation = parameter.annotation
        if index and (parameter.kind is parameter.VAR_POSITIONAL or not _is_pipeable_object(value)):
            continue
        if index == 0 and not is_user_defined and _takes_no_vector(parameter) and _is_data_array(value):
            return False
        if annotation in (Any, inspect.Parameter.empty):
            if index == 0 and not is_user_defined and _is_pipeable_object(value):
                return False
        elif not _matches_annotation(value, annotation):
            return False
    return True


def _takes_no_vector(parameter: inspect.Parameter) -> bool:
    """Whether `parameter` takes selectors or metrics, or is the unannotated option of a method."""
    return (
        parameter.name in ("columns", "statistics", "metrics")
        or parameter.annotation is inspect.Parameter.empty
    )


def _is_data_array(value: Any) -> bool:
    """Whether `value` is an array of numbers that cannot be column names."""
    return isinstance(value, np.ndarray | pd.Series) and (value.dtype.kind == "f" or value.ndim > 1)


def _is_pipeable_object(value: Any) -> bool:
    """Whether `value` is a frame, a model or a result. A parameter takes one only by naming its type."""
    value_type = type(value)
    # The result classes of statsmodels forward their methods, so the class itself has no `predict`.
    is_wrapper = value_type.__name__.endswith("ResultsWrapper")
    is_model = is_wrapper or hasattr(value_type, "fit") or hasattr(value_type, "predict")
    return is_model or is_named_object(value) or isinstance(value, _FRAME_TYPES)


def _list_member_types(annotation: Any) -> list[Any]:
    """Return the members of a union, with aliases expanded and without type arguments."""
    origin, arguments = typing.get_origin(annotation) or annotation, typing.get_args(annotation)
    if isinstance(origin, typing.TypeAliasType):
        substitutions = dict(zip(origin.__type_params__, arguments, strict=False))
        value = call_evaluate_function(origin.evaluate_value, Format.FORWARDREF)
        arguments = tuple(substitutions.get(member, member) for member in _list_member_types(value))
    elif origin is Literal:
        return [type(argument) for argument in arguments]
    elif origin is not UnionType:
        return [origin]
    return [member for argument in arguments for member in _list_member_types(argument)]


def _matches_annotation(value: Any, annotation: Any) -> bool:
    if not (_is_pipeable_object(value) or isinstance(value, _PLAIN_TYPES)):
        return True  # None, expressions, selectors, functions and tune() are checked when the verb runs
    return any(_matches_type(value, member) for member in _list_member_types(annotation))


def _matches_type(value: Any, expected_type: Any) -> bool:
    if expected_type is Any or not isinstance(expected_type, type):
        return True
    if expected_type in _FRAME_TYPES:
        return isinstance(value, _FRAME_TYPES) and not is_named_object(value)
    if expected_type is Callable:
        return False  # a fit defines __call__ only to explain a rebound name
    if expected_type in (int, float, bool):
        return isinstance(value, _NUMBER_TYPES)
    return isinstance(value, str if expected_type is os.PathLike else expected_type)
