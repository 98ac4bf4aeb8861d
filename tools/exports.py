"""The public names, with the module that defines each. The reference, the stubs and the tests read them."""

import ast
import functools
import importlib
import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Export:
    name: str
    public_module: str
    defining_module: str

    @property
    def package(self) -> str:
        return self.defining_module.split(".")[1]

    @property
    def value(self) -> Any:
        return getattr(importlib.import_module(self.public_module), self.name)

    @property
    def is_constant(self) -> bool:
        return self.name == "_" or not callable(self.value)

    @property
    def docstring(self) -> str:
        """The expanded docstring, or for a constant the string that follows its assignment."""
        if not self.is_constant:
            return self.value.__doc__ or ""
        for statement, following in itertools.pairwise(parse_module(self.defining_module).body):
            match statement, following:
                case (
                    ast.Assign(targets=[ast.Name(name)]) | ast.AnnAssign(target=ast.Name(name)),
                    ast.Expr(ast.Constant(str(text))),
                ) if name == self.name:
                    return text
        return ""


@functools.cache
def parse_module(module_name: str) -> ast.Module:
    return ast.parse(Path(str(importlib.import_module(module_name).__file__)).read_text("utf-8"))


def list_exports(module_name: str = "tidymod") -> list[Export]:
    """Return the names in the module's `__all__`, in the order of its imports."""
    public_names = importlib.import_module(module_name).__all__
    return [
        Export(alias.name, module_name, str(node.module))
        for node in parse_module(module_name).body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.name in public_names
    ]


def list_all_exports() -> list[Export]:
    """Return the exports of `tidymod`, and then those that only `tidymod.extend` has."""
    exports = list_exports()
    names = {export.name for export in exports}
    return exports + [export for export in list_exports("tidymod.extend") if export.name not in names]
