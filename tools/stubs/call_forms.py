"""The forms in which an export can be called. Each becomes one overload in the stub."""

import inspect
import typing
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from inspect import Parameter
from os import PathLike
from typing import Any, Literal, NoReturn

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.dsl.aliases import ColumnResult, FrameResult
from tidymod.recipes.recipe import STEPS, Recipe
from tidymod.scoring import curves
from tidymod.scoring.confusion import ConfusionMatrix
from tidymod.scoring.metric import Metric

FrameT = typing.TypeVar("FrameT", bound=pd.DataFrame)
ItemT = typing.TypeVar("ItemT")
# The exports whose result depends on the value of one parameter: its name, and the result for each type.
RESULTS_BY_VALUE = {
    "load_data": ("source", {Literal["stations"]: list[str], str | PathLike[str] | None: pd.DataFrame}),
    "bake": ("composition", {Literal["tibble", "data.frame"]: pd.DataFrame, str: Any}),
    "juice": ("composition", {Literal["tibble", "data.frame"]: pd.DataFrame, str: Any}),
}
# The exports whose result is more precise than their annotation, because a factory or a decorator makes it.
RESULTS = {
    "roc_curve": curves.RocCurve,
    "pr_curve": curves.PrCurve,
    "gain_curve": curves.GainCurve,
    "lift_curve": curves.LiftCurve,
    "step": "_StepDecorator",
    "model_type": "_ModelTypeDecorator",
}
PLACEHOLDER_PARAMETERS = ("data", "new_data", "y")


@dataclass(frozen=True)
class Union:
    """A union whose members may be the names of types that only the stub defines."""

    members: tuple[Any, ...]


@dataclass(frozen=True)
class CallForm:
    parameters: tuple[Parameter, ...]
    result: Any
    type_parameters: tuple[Any, ...] = ()

    @property
    def input_type(self) -> Any:
        return self.parameters[0].annotation

    def with_input_type(self, annotation: Any) -> CallForm:
        first, *others = self.parameters
        return replace(self, parameters=(first.replace(annotation=annotation), *others))


@dataclass(frozen=True)
class Pending:
    """The result of a pending call, which `>>` completes as one of `forms`."""

    forms: tuple[CallForm, ...]


def list_call_forms(name: str, function: Any) -> list[CallForm]:
    """Return the forms of the export `name`, in the order in which a type checker must try them."""
    form = read_call_form(function)
    if name in RESULTS:
        form = CallForm(form.parameters, RESULTS[name])
    variants = _specialize_result(form, *RESULTS_BY_VALUE[name]) if name in RESULTS_BY_VALUE else [form]
    return [each for variant in variants for each in _list_forms(name, function, variant)]


def _specialize_result(form: CallForm, parameter_name: str, results: dict[Any, Any]) -> Iterator[CallForm]:
    for annotation, result in results.items():
        parameters = tuple(
            _narrow_parameter(parameter, annotation) if parameter.name == parameter_name else parameter
            for parameter in form.parameters
        )
        yield CallForm(parameters, result)


def _narrow_parameter(parameter: Parameter, annotation: Any) -> Parameter:
    """Return `parameter` with `annotation`. It is required if that excludes its default."""
    is_literal = typing.get_origin(annotation) is Literal
    excludes_default = is_literal and parameter.default not in typing.get_args(annotation)
    default = parameter.empty if excludes_default else parameter.default
    return parameter.replace(annotation=annotation, default=default)


def _list_forms(name: str, function: Any, form: CallForm) -> list[CallForm]:
    dispatcher = vars(function._verb if isinstance(function, Metric) else function).get("pipe_rules")
    if name in STEPS:
        return _list_verb_forms([form.with_input_type(Recipe)])
    if dispatcher is None:
        return _list_deferred_forms(form) if _defers_expressions(function) else [form]
    if dispatcher.methods:
        return _list_verb_forms(_list_method_forms(form, dispatcher.methods))
    if dispatcher.ready is not None:
        return _list_irregular_forms(name, form, dispatcher.input_types)
    forms = _list_verb_forms(_specialize_input(form, dispatcher.input_types))
    return [*forms, *_list_count_table_forms(function, form)]


def read_call_form(function: Any) -> CallForm:
    signature = inspect.signature(function)
    type_parameters = getattr(inspect.unwrap(function), "__type_params__", ())
    result = pd.DataFrame if isinstance(function, Metric) else signature.return_annotation
    return CallForm(tuple(signature.parameters.values()), result, type_parameters)


def _is_unspecified(annotation: Any) -> bool:
    return annotation is Any or annotation is Parameter.empty


def _get_input_union(input_types: Iterable[type]) -> Union:
    members = tuple(input_types)
    return Union((*members, "_PolarsFrame") if pd.DataFrame in members else members)


def _specialize_input(form: CallForm, input_types: Iterable[type]) -> list[CallForm]:
    """Annotate the input with the types on which the verb dispatches."""
    input_union = _get_input_union(input_types)
    if form.type_parameters:
        return [form]
    if form.result == ConfusionMatrix | pd.DataFrame:  # a grouped frame gives a frame of matrices
        ungrouped_form = replace(
            form.with_input_type(_get_input_union([pd.DataFrame])), result=ConfusionMatrix
        )
        return [ungrouped_form, replace(form.with_input_type(DataFrameGroupBy), result=pd.DataFrame)]
    if form.result is not FrameResult:
        return [form.with_input_type(input_union)]
    # A frame keeps its class, so that filtered tuning results are still tuning results.
    other_inputs = Union(tuple(member for member in input_union.members if member is not pd.DataFrame))
    return [
        replace(form.with_input_type(FrameT), result=FrameT, type_parameters=(FrameT,)),
        replace(form.with_input_type(other_inputs), result=Any),
    ]


def _list_method_forms(declaration: CallForm, methods: dict[type, Any]) -> list[CallForm]:
    """Return a form for each method of a generic. The declaration supplies the annotations that it lacks."""
    declared_types = {parameter.name: parameter.annotation for parameter in declaration.parameters}
    forms = []
    for input_type in sorted(
        methods, key=lambda each: (-len(each.__mro__), each.__name__)
    ):  # subclasses first
        form = read_call_form(methods[input_type].function)
        if form.result is NoReturn:  # the method only explains why its input is invalid
            continue
        parameters = [
            parameter.replace(annotation=declared_types.get(parameter.name, Any))
            if _is_unspecified(parameter.annotation)
            else parameter
            for parameter in form.parameters
        ]
        parameters[0] = parameters[0].replace(name=declaration.parameters[0].name)
        result = declaration.result if _is_unspecified(form.result) else form.result
        forms += _specialize_input(CallForm(tuple(parameters), result, form.type_parameters), [input_type])
    return forms


def _list_verb_forms(input_forms: list[CallForm]) -> list[CallForm]:
    """Return the direct forms, then the pending forms, and then those with `_` in place of a frame."""
    result = Pending(tuple(input_forms))
    direct_forms = [variant for form in input_forms for variant in _list_truth_variants(form)]
    pending_forms = [CallForm(form.parameters[1:], result) for form in direct_forms]
    return [*direct_forms, *pending_forms, *_list_placeholder_forms(direct_forms)]


def _list_truth_variants(form: CallForm) -> Iterator[CallForm]:
    """Yield `form`, and its variant in which `truth=` follows the positional columns, as metrics allow."""
    yield form
    match form.parameters:
        case (data, truth, columns, *options) if (
            truth.name == "truth" and columns.kind is columns.VAR_POSITIONAL
        ):
            yield replace(form, parameters=(data, columns, truth.replace(kind=truth.KEYWORD_ONLY), *options))


def _list_placeholder_forms(direct_forms: list[CallForm]) -> Iterator[CallForm]:
    """Yield the forms of calls such as `frame >> fit(workflow, _)`."""
    for form in direct_forms:
        for index, parameter in enumerate(form.parameters[1:], start=1):
            if parameter.name in PLACEHOLDER_PARAMETERS:
                required = (*form.parameters[:index], parameter.replace(annotation="_Placeholder"))
                required = tuple(each.replace(default=each.empty) for each in required)
                parameters = (*required, *form.parameters[index + 1 :])
                pending = Pending((CallForm((parameter,), form.result),))
                yield CallForm(parameters, pending, form.type_parameters)


def _list_irregular_forms(name: str, form: CallForm, input_types: tuple[type, ...]) -> list[CallForm]:
    """Return the forms of a verb that has its own test for whether a call is pending."""
    first = form.parameters[0]
    keywords = tuple(parameter for parameter in form.parameters if parameter.kind is parameter.KEYWORD_ONLY)
    result = Pending((CallForm((first.replace(annotation=Any),), form.result),))
    if name == "filter":  # it also runs as the builtin
        predicate = _make_positional("function", Callable[[ItemT], object] | None)
        arguments = (predicate, _make_positional("iterable", Iterable[ItemT]))
        direct_forms = _specialize_input(form, input_types)
        pending_form = CallForm(form.parameters[1:], Pending(tuple(direct_forms)))
        return [*direct_forms, CallForm(arguments, Iterator[ItemT], (ItemT,)), pending_form]
    if name == "recipe":  # a formula alone is pending
        pending_form = CallForm((_make_positional("x", str), *keywords), result)
        return [pending_form, form, *_list_placeholder_forms([form])]
    if name in ("bind_rows", "bind_cols"):
        return [*_list_binding_forms(name, keywords, result), form]
    if form.result is ColumnResult:  # map_dbl and its relatives
        deferred_form = replace(form.with_input_type("_Expression"), result="_Expression")
        return [deferred_form, *_list_verb_forms([replace(form, result=pd.Series)])]
    if first.kind is first.VAR_POSITIONAL:
        return [CallForm(keywords, result), form]
    if (DataFrameGroupBy in input_types and pd.Series not in input_types) or _is_unspecified(
        first.annotation
    ):
        return _list_verb_forms(_specialize_input(form, input_types))
    return _list_verb_forms([form])


def _list_binding_forms(name: str, keywords: tuple[Parameter, ...], result: Pending) -> Iterator[CallForm]:
    """Yield the forms with one frame, with a frame and `_`, and with frames that keep their common class."""
    frame = _make_positional("x", pd.DataFrame | pd.Series)
    yield CallForm((frame, *keywords), result)
    yield CallForm((frame, _make_positional("y", "_Placeholder"), *keywords), result)
    if name == "bind_rows":
        frames = Parameter("frames", Parameter.VAR_POSITIONAL, annotation=FrameT)
        yield CallForm((frames, *keywords), FrameT, (FrameT,))


def _make_positional(name: str, annotation: Any) -> Parameter:
    return Parameter(name, Parameter.POSITIONAL_ONLY, annotation=annotation)


def _list_count_table_forms(function: Any, form: CallForm) -> list[CallForm]:
    """Return the form in which a class metric takes a confusion matrix, or no form for another function."""
    if not (isinstance(function, Metric) and function.kind == "class"):
        return []
    table = _make_positional("table", ConfusionMatrix | pd.DataFrame | np.ndarray)
    options = [
        each.replace(kind=each.KEYWORD_ONLY) for each in form.parameters if each.default is not each.empty
    ]
    return [CallForm((table, *options), pd.DataFrame)]


def _defers_expressions(function: Any) -> bool:
    """Whether `function` returns an expression when an argument is one, as `if_else` and `rmse_vec` do."""
    return "defer_call" in function.__code__.co_names


def _list_deferred_forms(form: CallForm) -> list[CallForm]:
    widened_parameters = tuple(
        parameter.replace(annotation=Union((parameter.annotation, "_Expression")))
        for parameter in form.parameters
    )
    deferred_form = replace(form, parameters=widened_parameters, result="_Expression")
    if not form.parameters:
        return [deferred_form]
    return [deferred_form.with_input_type("_Expression"), form, deferred_form]
