"""A translated expression: its Python syntax tree, and what is known of its value."""

import ast
import copy
import keyword
import math
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from tidymod.core.errors import TranslationError

type Shape = Literal[
    "scalar",  # a Python number, string or bool
    "list",
    "range",
    "dict",  # a named vector or list
    "array",  # a NumPy vector
    "matrix",  # a NumPy array with two dimensions
    "series",
    "expression",  # an expression in `_`, which a verb evaluates later
    "frame",
    "plot",
    "formula",
    "function",
    "object",  # any other object, such as a recipe or a selector
    "null",  # None, or a result that R does not print
    "unknown",
]
type Element = Literal["number", "text", "logical", "factor", "date", "unknown"]

VECTOR_SHAPES = ("list", "range", "dict", "array", "series")
_MERGED_FACTS = (
    "shape", "element", "origin", "python_type", "parameters", "masked_parameters", "export_name",
    "is_tibble",
)  # fmt: skip


@dataclass(frozen=True)
class Value:
    code: ast.expr
    shape: Shape = "unknown"
    element: Element = "unknown"
    item: Value | None = None  # an item of a list of objects, or the result of a function
    columns: frozenset[str] | None = None  # a superset of a frame's column names, if one is known
    group_count: int = 0  # the number of a frame's grouping columns
    is_tibble: bool | None = None  # whether R's frame is a tibble, if that is known
    is_negative: bool = False  # whether the numbers are negative, so that as an index they exclude
    minimum: int | None = None  # a lower bound of a whole number, such as a loop's counter
    origin: str | None = None  # the code of the frame whose index a Series has
    python_type: type | None = None  # the class of a tidymod object
    parameters: tuple[str, ...] | None = None  # the R names of the parameters of a user's function
    masked_parameters: frozenset[str] = frozenset()  # those that it reads with `{{ }}`
    export_name: str | None = None  # the export whose arguments a function takes, as a metric set does
    literal: ast.expr | None = None  # the literal that a variable was assigned
    is_invisible: bool = False  # whether R leaves it unprinted at the top level

    @property
    def text(self) -> str:
        return self.code.id if isinstance(self.code, ast.Name) else ast.unparse(self.code)

    @property
    def constant(self) -> Any:
        """The value of a literal, or None."""
        if isinstance(self.code, ast.Name | ast.Attribute | ast.Subscript | ast.BinOp):
            return None
        try:
            return ast.literal_eval(self.code)
        except ValueError, TypeError:
            return None

    def __replace__(self, /, **changes: Any) -> Value:
        """Copy the fields directly, since `dataclasses.replace` takes a tenth of a translation's time."""
        value = object.__new__(Value)
        vars(value).update(vars(self), **changes)
        return value

    def with_code(self, code: ast.expr) -> Value:
        return copy.replace(self, code=code)


class ComposedPlot:
    """The `python_type` of several plots that are arranged in one figure."""


class RowwiseFrame(pd.DataFrame):
    """The `python_type` of a frame that is row-wise in R."""


class RuleMismatchError(TranslationError):
    """A rule does not apply to a call, though another rule for the same function may."""


class SignatureMismatchError(RuleMismatchError):
    """A call's arguments do not fit a rule's signature."""


def make_constant(value: Any) -> Value:
    """Return a literal. R's whole numbers become integers, which sizes and positions need."""
    if value is None:
        return Value(ast.Constant(None), "null")
    if isinstance(value, str | bool):
        return Value(ast.Constant(value), "scalar", "text" if isinstance(value, str) else "logical")
    if math.isnan(value):
        return Value(ast.parse("np.nan", mode="eval").body, "scalar", "number")
    if math.isinf(value):
        return Value(ast.parse("np.inf" if value > 0 else "-np.inf", mode="eval").body, "scalar", "number")
    number = int(value) if abs(value) < 1e15 and value == int(value) else value
    code = ast.UnaryOp(ast.USub(), ast.Constant(-number)) if number < 0 else ast.Constant(number)
    return Value(code, "scalar", "number", is_negative=number < 0)


def make_list(items: Iterable[Value]) -> ast.expr:
    return ast.List([item.code for item in items])


def make_dict(items: Iterable[tuple[str, Value]]) -> ast.expr:
    pairs = list(items)
    return ast.Dict([ast.Constant(key) for key, _item in pairs], [item.code for _key, item in pairs])


def is_identifier(name: str) -> bool:
    """Whether Python reads `name` unchanged as a name. It normalizes identifiers, but not strings."""
    return name.isidentifier() and not keyword.iskeyword(name) and unicodedata.is_normalized("NFKC", name)


def make_keyword(name: str, code: ast.expr) -> ast.keyword:
    if is_identifier(name) and name != "__debug__":
        return ast.keyword(name, code)
    return ast.keyword(None, ast.Dict([ast.Constant(name)], [code]))


def make_call(function: str, /, *args: Value, **keywords: Value) -> ast.Call:
    named = [make_keyword(name, value.code) for name, value in keywords.items()]
    return ast.Call(ast.Name(function), [arg.code for arg in args], named)


def merge_values(first: Value, *others: Value) -> Value:
    """Return `first` with only the facts that hold for all the values."""
    values = (first, *others)
    column_sets = [value.columns for value in values if value.columns is not None]
    facts: dict[str, Any] = {
        name: getattr(first, name)
        for name in _MERGED_FACTS
        if all(getattr(value, name) == getattr(first, name) for value in others)
    }
    if facts.get("shape") == "plot" and any(value.python_type is ComposedPlot for value in values):
        facts["python_type"] = ComposedPlot  # the code that shows a composition also shows a single plot
    if len(column_sets) == len(values):
        facts["columns"] = frozenset().union(*column_sets)
    if items := [value.item for value in values if value.item is not None]:
        facts["item"] = merge_values(*items)
    return Value(first.code, group_count=max(value.group_count for value in values), **facts)
