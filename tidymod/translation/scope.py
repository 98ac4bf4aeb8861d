"""The variables of a script or a function, and their Python names."""

import ast
import builtins
import copy
import functools
import keyword
import re
import unicodedata
from collections.abc import Iterable, Iterator

from tidymod.core.errors import TranslationError
from tidymod.translation.imports import is_imported_name
from tidymod.translation.values import Value


class OuterAssignmentError(TranslationError):
    """A function assigns a variable that it has read from an outer scope, which Python does not allow."""

    def __init__(self, scope: Scope, name: str) -> None:
        super().__init__(f"a function reads the outer variable `{name}` and then assigns it")
        self.scope, self.name = scope, name


class Scope:
    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.variables: dict[str, Value] = {}
        self.outer_reads: set[str] = set()
        self.local_names: dict[str, str] = {}  # the Python names of the copies of outer variables
        # A document has one mapping, so that an R name is spelt alike in all its functions.
        self.python_names: dict[str, str] = parent.python_names if parent else {}
        self.used_names: set[str] = parent.used_names if parent else set()
        self.statement_names: set[str] = parent.statement_names if parent else set()
        self.mutable_names: set[str] = set()  # the variables that a function may assign with `<<-`

    def find_variable(self, name: str) -> Value | None:
        if name in self.variables or self.parent is None:
            return self.variables.get(name)
        return self.parent.find_variable(name)

    def iter_outer_scopes(self) -> Iterator[Scope]:
        if self.parent is not None:
            yield self.parent
            yield from self.parent.iter_outer_scopes()

    def read_variable(self, name: str) -> Value | None:
        value = self.find_variable(name)
        if value is not None and name not in self.variables:
            self.outer_reads.add(name)
        return value

    def define_variable(self, name: str, value: Value) -> Value:
        """Record that `name` holds `value`, and return a reference to the variable."""
        if name in self.outer_reads:
            raise OuterAssignmentError(self, name)
        if name in self.mutable_names:
            value = Value(ast.Name(name), value.shape, value.element, group_count=value.group_count)
        literal = None if value.constant is None else value.code
        code = ast.Name(self.local_names.get(name) or self.get_python_name(name))
        self.variables[name] = copy.replace(value, code=code, literal=literal)
        return self.variables[name]

    def mark_mutable(self, name: str) -> None:
        """Keep only the shape and the element type of `name`, which any later call may assign."""
        self.mutable_names.add(name)
        if name in self.variables:
            self.define_variable(name, self.variables[name])

    def copy_outer_variable(self, name: str) -> str:
        """Define a local variable with the value of the outer `name`, and return the code of that value."""
        outer = self.find_variable(name) or Value(ast.Name(self.get_python_name(name)))
        self.local_names[name] = self.reserve_name(name)
        self.define_variable(name, outer)
        return outer.text

    def get_python_name(self, name: str) -> str:
        if name not in self.python_names:
            self.python_names[name] = self.reserve_name(name)
        return self.python_names[name]

    def get_generated_name(self, name: str) -> str:
        """Return an identifier for a parameter that the translator adds, which hides no variable in use."""
        while name in self.statement_names or _is_reserved(name):
            name += "_"
        return name

    def start_statement(self, r_names: Iterable[str]) -> None:
        self.statement_names.clear()
        self.statement_names.update(self.python_names.get(name, _make_identifier(name)) for name in r_names)

    def reserve_name(self, name: str) -> str:
        """Return an unused identifier like `name`, with a suffix if it would hide a function."""
        identifier = _make_identifier(name)
        while identifier in self.used_names or _is_reserved(identifier):
            identifier += "_"
        self.used_names.add(identifier)
        return identifier

    def check_shared_name(self, name: str) -> None:
        """Reject a variable that other files, which are translated separately, would spell differently."""
        if self.get_python_name(name) != make_python_name(name):
            raise TranslationError(f"`{name}` and another variable would have one name in Python; rename one")


def make_python_name(name: str) -> str:
    """Return the identifier for the R name `name`, if no other variable has taken it."""
    identifier = _make_identifier(name)
    return f"{identifier}_" if _is_reserved(identifier) else identifier


@functools.lru_cache(maxsize=4096)
def _make_identifier(name: str) -> str:
    characters = (item if f"_{item}".isidentifier() else "_" for item in unicodedata.normalize("NFKC", name))
    identifier = unicodedata.normalize("NFKC", re.sub("^__+", "_", "".join(characters)))
    return identifier if identifier.isidentifier() else f"_{identifier}"


def _is_reserved(name: str) -> bool:
    return keyword.iskeyword(name) or hasattr(builtins, name) or is_imported_name(name)
