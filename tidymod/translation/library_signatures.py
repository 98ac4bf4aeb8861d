"""Reads how tidymod's exports take their arguments, from their own signatures."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import tidymod
from tidymod.core.missing_names import RENAMED_FUNCTIONS
from tidymod.core.validation import get_signature
from tidymod.translation.imports import get_tidymod_names

type ArgumentKind = Literal["expression", "selection", "column_function", "function", "value"]

# The first word of an annotation that is listed here decides how an R argument is read.
_KINDS_BY_ANNOTATION: dict[str, ArgumentKind] = {
    "Expression": "expression",
    "ColumnFunction": "column_function",
    "Selection": "selection",
    "ColumnName": "selection",
    "GoalQuantity": "selection",
    "ItemFunction": "function",
}
# The members of these aliases decide how an R argument is read.
_ALIAS_MEMBERS = {
    "ColumnFunctions": "ColumnFunction",
    "JoinKeys": "Selection | Mapping",
    "ItemCollection": "Symbolic | Vector | Mapping",
}
METRIC_SET_CALL = "metric_set()"  # the `export_name` of the function that `metric_set` returns
# The exports or replacements of these names take other arguments than R's functions.
_UNRELATED_NAMES = ("_", "gather", "spread", "step")


class Parameter(NamedTuple):
    name: str
    kind: ArgumentKind
    annotation: str

    def accepts(self, type_name: str) -> bool:
        return type_name in _list_words(self.annotation)


class Signature(NamedTuple):
    positional: dict[str, Parameter]
    positional_only: frozenset[str]
    variadic: Parameter | None
    keyword_only: dict[str, Parameter]
    variadic_keyword: Parameter | None
    result: Any  # the return annotation


class Export(NamedTuple):
    name: str
    function: Callable[..., Any]

    @property
    def pipe_rules(self) -> Any:
        """The dispatcher of a verb, or None."""
        return getattr(self.function, "pipe_rules", None)

    @property
    def is_verb(self) -> bool:
        """Whether `x >> function()` works. Steps, metrics and curves wrap their dispatcher."""
        first_parameter = next(iter(_read_signature(self.function).positional), None)
        is_metric = self.function.__module__.startswith("tidymod.scoring") and first_parameter == "data"
        return self.pipe_rules is not None or first_parameter == "recipe" or is_metric

    def list_signatures(self, input_type: type | None) -> list[Signature]:
        """Return the signatures that may apply. A generic has one for each type of input."""
        methods = self.pipe_rules.methods if self.pipe_rules else {}
        for base in input_type.__mro__ if input_type else ():
            if base in methods:
                return [_read_signature(methods[base].function)]
        functions = dict.fromkeys([method.function for method in methods.values()]) or [self.function]
        return list(map(_read_signature, functions))


def read_export(name: str) -> Export:
    if name == METRIC_SET_CALL:  # a set of class metrics takes every argument that another set does
        return Export("metrics", tidymod.metric_set(tidymod.accuracy))
    return Export(name, getattr(tidymod, name))


def find_export(r_name: str) -> Export | None:
    """Return the export for R's function `r_name`, which may be an old name, or None."""
    name = r_name.removeprefix(".").replace(".", "_")
    if name in _UNRELATED_NAMES:
        return None
    name = RENAMED_FUNCTIONS.get(name, name)
    if name not in get_tidymod_names():
        return None
    export = read_export(name)
    return export if callable(export.function) and not inspect.isclass(export.function) else None


@functools.cache
def _read_annotation(text: str) -> tuple[ArgumentKind, str]:
    annotation = re.sub(r"\w+", lambda word: _ALIAS_MEMBERS.get(word[0], word[0]), text)
    words = _list_words(annotation)
    return next((kind for word, kind in _KINDS_BY_ANNOTATION.items() if word in words), "value"), annotation


@functools.cache
def _list_words(annotation: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", annotation))


def _read_parameter(parameter: inspect.Parameter) -> Parameter:
    return Parameter(parameter.name, *_read_annotation(str(parameter.annotation)))


@functools.cache
def _read_signature(function: Callable[..., Any]) -> Signature:
    signature = get_signature(function)

    def read_parameters(*kinds: Any) -> dict[str, Parameter]:
        parameters = signature.parameters.values()
        return {item.name: _read_parameter(item) for item in parameters if item.kind in kinds}

    kind = inspect.Parameter
    return Signature(
        read_parameters(kind.POSITIONAL_ONLY, kind.POSITIONAL_OR_KEYWORD),
        frozenset(read_parameters(kind.POSITIONAL_ONLY)),
        next(iter(read_parameters(kind.VAR_POSITIONAL).values()), None),
        read_parameters(kind.KEYWORD_ONLY),
        next(iter(read_parameters(kind.VAR_KEYWORD).values()), None),
        signature.return_annotation,
    )
