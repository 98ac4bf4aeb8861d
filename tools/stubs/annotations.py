"""Formats run-time annotations as source text, and collects the imports and aliases that the text needs."""

import ast
import inspect
import sys
import typing
from collections.abc import Callable
from types import NoneType, UnionType
from typing import Any, Literal

from tidymod.docstrings.expansion import format_default
from tidymod.dsl.pipe import PendingCall
from tidymod.dsl.siuba_adapter import Symbolic
from tools.exports import parse_module

SPECIAL_NAMES = {
    id(None): "None",
    id(NoneType): "None",
    id(...): "...",
    id(Symbolic): "_Expression",
    id(PendingCall): "_PendingBase",
}
LIBRARY_ALIASES = {"numpy": "np", "pandas": "pd"}
# The modules that export a library's classes. A class's own `__module__` may be private.
PUBLIC_MODULES = ("pandas", "pandas.api.typing", "pandas.api.extensions", "numpy", "plotnine", "pathlib")


def run_type_checking_imports() -> None:
    """Run the `if TYPE_CHECKING:` blocks of tidymod's modules, so that every annotation can be evaluated."""
    for name in [name for name in sys.modules if name.startswith("tidymod.")]:
        for statement in parse_module(name).body:
            if isinstance(statement, ast.If) and ast.unparse(statement.test).endswith("TYPE_CHECKING"):
                exec(compile(ast.Module(statement.body, []), name, "exec"), vars(sys.modules[name]))


def format_default_value(value: Any) -> str:
    """Return the source of a literal default, and `...` for any other."""
    text = format_default(value)
    try:
        ast.literal_eval(text)
    except ValueError, SyntaxError:
        return "..."
    return "..." if isinstance(value, set) else text  # the order of a set differs between processes


def _find_public_module(definition: Any) -> str:
    library = definition.__module__.partition(".")[0]
    for module in PUBLIC_MODULES:
        if (
            module.startswith(library)
            and getattr(sys.modules[module], definition.__name__, None) is definition
        ):
            return module
    return definition.__module__


class AnnotationFormatter:
    def __init__(self, reserved_names: dict[str, Any]) -> None:
        self.objects_by_name = dict(reserved_names)
        self.imports: set[str] = set()
        self.alias_definitions: dict[str, str] = {}

    def format(self, annotation: Any) -> str:
        origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
        if origin is UnionType:
            return self.format_union(*arguments)
        if origin is Literal:
            return f"{self.format(Literal)}[{', '.join(map(format_default, arguments))}]"
        if origin is not None:
            return f"{self.format(origin)}[{', '.join(map(self.format, arguments)) or '()'}]"
        if isinstance(annotation, list):  # the parameters of a Callable
            return f"[{', '.join(map(self.format, annotation))}]"
        if isinstance(annotation, str):  # the name of a type that only the stub defines
            return annotation
        if isinstance(annotation, typing.TypeVar | typing.ParamSpec):
            return annotation.__name__
        if isinstance(annotation, typing.TypeAliasType):
            return self._define_alias(annotation)
        if id(annotation) in SPECIAL_NAMES:
            return SPECIAL_NAMES[id(annotation)]
        return self._import_type(Any if annotation is inspect.Parameter.empty else annotation)

    def format_union(self, *members: Any) -> str:
        return " | ".join(dict.fromkeys(map(self.format, members)))

    def format_type_parameters(self, parameters: tuple[Any, ...]) -> str:
        def format_parameter(parameter: typing.TypeVar) -> str:
            if parameter.__constraints__:
                return f"{parameter.__name__}: ({', '.join(map(self.format, parameter.__constraints__))})"
            return parameter.__name__ + (
                f": {self.format(parameter.__bound__)}" if parameter.__bound__ else ""
            )

        return f"[{', '.join(map(format_parameter, parameters))}]" if parameters else ""

    def _reserve_name(self, definition: Any) -> str:
        """Return the name of a class or an alias, prefixed by its module if another object has that name."""
        name = definition.__name__
        if self.objects_by_name.setdefault(name, definition) is definition:
            return name
        return "".join(part.title() for part in definition.__module__.split(".")[1:]) + name

    def _define_alias(self, alias: typing.TypeAliasType) -> str:
        """Repeat the definition of `alias` in the stub, where siuba's untyped class is replaced."""
        name = self._reserve_name(alias)
        if name not in self.alias_definitions:
            self.alias_definitions[name] = ""  # an alias may be recursive
            parameters = self.format_type_parameters(alias.__type_params__)
            self.alias_definitions[name] = f"type {name}{parameters} = {self.format(alias.__value__)}"
        return name

    def _import_type(self, annotation: Callable[..., Any]) -> str:
        name = annotation.__name__
        if annotation.__module__ == "builtins":
            return name
        module = _find_public_module(annotation)
        library, dot, submodule = module.partition(".")
        if library in LIBRARY_ALIASES:
            self.imports.add(f"import {library} as {LIBRARY_ALIASES[library]}")
            return f"{LIBRARY_ALIASES[library]}{dot}{submodule}.{name}"
        local_name = self._reserve_name(annotation)
        self.imports.add(f"from {module} import {name}" + ("" if local_name == name else f" as {local_name}"))
        return local_name
