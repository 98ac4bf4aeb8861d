"""The syntax tree of an expression such as `_.a / _.b`. It is hashable, picklable and printable."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.frozen import Frozen

ACCESSORS = ("str", "dt", "cat")

OPERATOR_SYMBOLS = {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "floordiv": "//", "mod": "%", "pow": "**",
    "matmul": "@", "and": "&", "or": "|", "xor": "^", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
    "eq": "==", "ne": "!=", "neg": "-", "pos": "+", "invert": "~",
}  # fmt: skip


class Expr(Frozen):
    """A node of an expression."""

    def get_children(self) -> tuple[Expr, ...]:
        return ()

    def map_children(self, rewrite: Callable[[Expr], Expr]) -> Expr:
        """Return this node with `rewrite` applied to each direct child."""
        return self

    def has_trait(self, trait: str) -> bool:
        """Whether this is a call of a function that has `trait`. See `column_function`."""
        return isinstance(self, FunctionCall) and getattr(self.function, trait, False)

    def iter_nodes(self) -> Iterator[Expr]:
        yield self
        for child in self.get_children():
            yield from child.iter_nodes()

    def get_column_names(self) -> tuple[str, ...]:
        """Return the names of the referenced columns, in order of first use."""
        return tuple(
            dict.fromkeys(node.name for node in self.iter_nodes() if isinstance(node, ColumnReference))
        )


class WholeFrame(Expr):
    """A bare `_`. In a trained step, `names` restricts it to the columns that the expression reads."""

    names: tuple[str, ...] | None = None

    def __repr__(self) -> str:
        return "_"


class ColumnReference(Expr):
    name: str

    def __repr__(self) -> str:
        return f"_.{self.name}" if self.name.isidentifier() else f"_[{self.name!r}]"


class LiteralValue(Expr):
    value: Any

    @classmethod
    def from_value(cls, value: Any) -> LiteralValue:
        """Return a literal with a copy of a mutable `value`. A Series loses its index."""
        if isinstance(value, pd.Series):
            return cls(value.reset_index(drop=True))
        return cls(value.copy() if isinstance(value, np.ndarray | list | dict | set) else value)

    def __repr__(self) -> str:
        if isinstance(self.value, pd.Series | np.ndarray):
            return f"<{self.value.size} values>"
        return repr(self.value)


class Operator(Expr):
    """One of Python's operators, by its name in the `operator` module; also "slice" and "tuple"."""

    name: str
    args: tuple[Expr, ...]

    def get_children(self) -> tuple[Expr, ...]:
        return self.args

    def map_children(self, rewrite: Callable[[Expr], Expr]) -> Expr:
        return self.replace(args=tuple(map(rewrite, self.args)))

    def __repr__(self) -> str:
        if self.name == "getitem":
            return f"{_format_operand(self.args[0])}[{self.args[1]!r}]"
        if self.name not in OPERATOR_SYMBOLS:
            return f"{self.name}({_format_arguments(self.args, {})})"
        symbol, operands = OPERATOR_SYMBOLS[self.name], [_format_operand(arg) for arg in self.args]
        return symbol + operands[0] if len(operands) == 1 else f" {symbol} ".join(operands)


class Attribute(Expr):
    """An uncalled attribute of a column, such as `.dt.year`."""

    owner: Expr
    path: tuple[str, ...]

    def get_children(self) -> tuple[Expr, ...]:
        return (self.owner,)

    def map_children(self, rewrite: Callable[[Expr], Expr]) -> Expr:
        return self.replace(owner=rewrite(self.owner))

    def __repr__(self) -> str:
        return ".".join([_format_operand(self.owner), *self.path])


class MethodCall(Expr):
    """A called method of a column, such as `.mean()` or `.str.upper()`."""

    owner: Expr
    path: tuple[str, ...]
    args: tuple[Expr, ...]
    kwargs: Mapping[str, Expr]

    def get_children(self) -> tuple[Expr, ...]:
        return (self.owner, *self.args, *self.kwargs.values())

    def map_children(self, rewrite: Callable[[Expr], Expr]) -> Expr:
        return self.replace(owner=rewrite(self.owner), **_map_arguments(self, rewrite))

    def __repr__(self) -> str:
        return f"{Attribute(self.owner, self.path)!r}({_format_arguments(self.args, self.kwargs)})"


class FunctionCall(Expr):
    """A call of a NumPy, tidymod or user-defined function on expressions."""

    function: Callable[..., Any]
    args: tuple[Expr, ...]
    kwargs: Mapping[str, Expr]

    def get_children(self) -> tuple[Expr, ...]:
        return (*self.args, *self.kwargs.values())

    def map_children(self, rewrite: Callable[[Expr], Expr]) -> Expr:
        return self.replace(**_map_arguments(self, rewrite))

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return f"{name}({_format_arguments(self.args, self.kwargs)})"


def _map_arguments(call: MethodCall | FunctionCall, rewrite: Callable[[Expr], Expr]) -> dict[str, Any]:
    kwargs = {name: rewrite(value) for name, value in call.kwargs.items()}
    return {"args": tuple(map(rewrite, call.args)), "kwargs": kwargs}


def _format_operand(node: Expr) -> str:
    return f"({node!r})" if isinstance(node, Operator) and node.name in OPERATOR_SYMBOLS else repr(node)


def _format_arguments(args: tuple[Expr, ...], kwargs: Mapping[str, Expr]) -> str:
    return ", ".join([*map(repr, args), *(f"{name}={value!r}" for name, value in kwargs.items())])
