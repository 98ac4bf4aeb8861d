"""The only module that imports siuba. It exports `_` and converts siuba's expressions to `Expr` trees."""

import functools
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn, cast

import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.dsl.expressions import (
    ACCESSORS,
    Attribute,
    ColumnReference,
    Expr,
    FunctionCall,
    LiteralValue,
    MethodCall,
    Operator,
    WholeFrame,
)


def _compute_cartesian_product(arrays: list[Any]) -> list[pd.Index]:
    product = pd.MultiIndex.from_product(arrays)
    return [product.get_level_values(level) for level in range(product.nlevels)]


# siuba imports one name from a module that pandas 3 removed.
_REMOVED_MODULE = "pandas.core.reshape.util"
sys.modules[_REMOVED_MODULE] = ModuleType(_REMOVED_MODULE)
vars(sys.modules[_REMOVED_MODULE])["cartesian_product"] = _compute_cartesian_product

from siuba import siu  # noqa: E402
from siuba.dply import verbs as _siuba_verbs  # noqa: E402
from siuba.siu import calls, symbolic  # noqa: E402

Symbolic = symbolic.Symbolic

_: Any = siu._
"""The placeholder for a verb's data, from which column references and expressions are built.

`_.price` and `_["unit price"]` are columns. An expression may use operators, Series methods, NumPy
functions and tidymod's column functions, and is evaluated by the verb or step that receives it. Combine
conditions with `&`, `|` and `~`, and bracket each comparison. A bare `_` marks the argument that a pipe
fills, as in `x >> bind_cols(a, _)`.

`for _ in ...` overwrites the name. Restore it with `from tidymod import _`.

Examples
--------
>>> tibble(x=[1, 2, 6]) >> mutate(centered=_.x - _.x.mean()) >> filter((_.x > 1) & (_.centered < 0))
   x  centered
1  2      -1.0
"""


def _find_pandas_caller() -> str | None:
    """Return the outermost pandas function among the frames that lead directly to the caller."""
    frame, name = sys._getframe(2), None
    while frame.f_globals.get("__name__", "").startswith("pandas.") and frame.f_back is not None:
        frame, name = frame.f_back, frame.f_code.co_qualname.removesuffix(".__init__")
    return name


def _raise_truth_value_error(self: object) -> NoReturn:
    if name := _find_pandas_caller():
        raise UsageError(
            f"pandas' {name}() cannot take an expression with `_`. Use a method of the column, such as "
            "`_.a.isna()`, or write `lambda rows: f(rows['a'])`."
        )
    raise UsageError(
        "An expression with `_` has no single truth value, so it cannot be used with `and`, `or`, `not`, "
        "`if`, `in` or a chained comparison. Use `&`, `|`, `~` and `.isin()`, and bracket each comparison: "
        "(_.a > 1) & (_.b < 2). To use a function that does not support `_`, "
        "write `lambda rows: f(rows['a'])`."
    )


def _restore(call: Any = None, ready_to_call: bool = False) -> Any:
    return _ if call is None else Symbolic(call, ready_to_call)


def _reduce_symbolic(self: Any) -> tuple[Any, ...]:
    return _restore, () if self is _ else (
        symbolic.strip_symbolic(self),
        vars(self)["_Symbolic__ready_to_call"],
    )


Symbolic.__bool__ = _raise_truth_value_error
Symbolic.__round__ = lambda self, digits=0: self.round(digits)
# A user's function that references `_` is pickled with it for worker processes.
Symbolic.__reduce__ = _reduce_symbolic


def is_symbolic(value: object) -> bool:
    """Whether `value` was built from `_`."""
    return isinstance(value, (Symbolic, calls.Call))


def _wrap_rshift(siuba_rshift: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: siuba_rshift(left, right) if is_symbolic(right) else NotImplemented


# siuba raises instead of returning NotImplemented, so a tidymod verb could not follow a siuba verb.
calls.Call.__rshift__ = _wrap_rshift(calls.Call.__rshift__)
Symbolic.__rshift__ = _wrap_rshift(Symbolic.__rshift__)


def register_with_siuba(name: str, input_type: type, implementation: Callable[..., Any]) -> None:
    """Make siuba's verb `name` run `implementation` for inputs of `input_type`."""
    getattr(_siuba_verbs, name).register(input_type, implementation)


# Implementations that replace those in `siuba.dply.vector` when the user imports it.
_vector_overrides: list[tuple[str, type, Callable[..., Any]]] = []


def register_siuba_vector_function(name: str, input_type: type, implementation: Callable[..., Any]) -> None:
    """Make `name` in `siuba.dply.vector` run `implementation` for inputs of `input_type`."""
    _vector_overrides.append((name, input_type, implementation))


class _SiubaLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if self.name == _VECTOR_MODULE:
            super().exec_module(module)
            for name, input_type, implementation in _vector_overrides:
                getattr(module, name).register(input_type, implementation)
            return
        # This module imports `take_1d`, which pandas 3 removed.
        namespace = vars(sys.modules["pandas.core.algorithms"])
        namespace["take_1d"] = functools.partial(pd.api.extensions.take, allow_fill=True)
        try:
            super().exec_module(module)
        finally:
            del namespace["take_1d"]


class _SiubaFinder:
    """Adapts two optional siuba modules on first import. Importing them here would cost every user 40 ms."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in (_VECTOR_MODULE, _GROUPBY_MODULE):
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = _SiubaLoader(name, spec.origin)
        return spec


_VECTOR_MODULE, _GROUPBY_MODULE = "siuba.dply.vector", "siuba.experimental.pd_groups.groupby"
sys.meta_path.insert(0, _SiubaFinder())


def get_siuba_frame_verb(name: str) -> Callable[..., Any]:
    """Return the implementation of siuba's verb `name` for an ungrouped frame."""
    return getattr(_siuba_verbs, name).dispatch(pd.DataFrame)


def as_function(expression: Any) -> Callable[[Any], Any]:
    """Return `expression` as a function of `_`, evaluated with plain Python semantics."""
    return functools.partial(symbolic.strip_symbolic(expression))


def defer_call(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Return a symbolic call of `function`, which a verb evaluates on its columns."""
    return symbolic.create_sym_call(calls.FuncArg(function), *args, **kwargs)


def accept_expressions[F: Callable[..., Any]](function: F) -> F:
    """Decorate a function of vectors so that a call with an expression, such as `_.name`, is deferred."""

    @functools.wraps(function)
    def call_or_defer(*args: Any, **kwargs: Any) -> Any:
        if any(map(is_symbolic, (*args, *kwargs.values()))):
            return defer_call(call_or_defer, *args, **kwargs)
        return function(*args, **kwargs)

    return cast(F, call_or_defer)


def to_expression(value: Any) -> Expr:
    """Convert a siuba expression or a constant to an `Expr` tree."""
    node = symbolic.strip_symbolic(value)
    if isinstance(node, Expr):
        return node
    if isinstance(node, list | tuple) and any(map(is_symbolic, node)):
        return Operator("tuple", tuple(map(to_expression, node)))
    if not isinstance(node, calls.Call):
        return LiteralValue.from_value(node)
    if isinstance(node, calls.MetaArg):
        return WholeFrame()
    if isinstance(node, calls.PipeCall) or any(isinstance(arg, calls.Lazy) for arg in node.args):
        # A siuba function that takes unevaluated arguments, such as its `across`.
        return FunctionCall(functools.partial(node), (WholeFrame(),), {})
    if node.func == "__call__":
        return _convert_call(node)
    if node.func == "__getattr__":
        owner, path = _split_attribute_path(node)
        return Attribute(owner, path) if path else owner
    if node.func == "__getitem__":
        owner, key = to_expression(node.args[0]), _convert_subscript(node.args[1])
        if (
            isinstance(owner, WholeFrame)
            and isinstance(key, LiteralValue)
            and isinstance(key.value, str | int)
        ):
            return ColumnReference(str(key.value))
        return Operator("getitem", (owner, key))
    name, operands = node.func.strip("_"), tuple(map(to_expression, node.args))
    if isinstance(node, calls.BinaryRightOp):
        return Operator(name[1:], operands[::-1])
    return Operator(name, operands)


def _convert_subscript(node: Any) -> Expr:
    keys = tuple(
        Operator("slice", tuple(map(to_expression, (key.start, key.stop, key.step))))
        if isinstance(key, slice)
        else to_expression(key)
        for key in node.args
    )
    return keys[0] if len(keys) == 1 else Operator("tuple", keys)


def _split_attribute_path(node: Any) -> tuple[Expr, tuple[str, ...]]:
    """Split `_.Sepal.Length.str.x` into its column and the attributes read from that column."""
    path: list[str] = []
    while isinstance(node, calls.Call) and node.func == "__getattr__":
        node, name = node.args
        path.insert(0, name)
    owner = to_expression(node)
    if not isinstance(owner, WholeFrame) or not path:
        return owner, tuple(path)
    end = next((i for i in range(1, len(path)) if path[i] in ACCESSORS), len(path))
    return ColumnReference(".".join(path[:end])), tuple(path[end:])


def _convert_call(node: Any) -> Expr:
    callee, *args = node.args
    kwargs = node.kwargs
    if isinstance(callee, calls.Call) and callee.func == "__getattr__":
        owner, path = _split_attribute_path(callee.args[0])
        if callee.args[1] in ("map", "replace"):
            # This Series is a lookup table, so its index must be preserved.
            args = [arg.to_dict() if isinstance(arg, pd.Series) else arg for arg in args]
        return MethodCall(owner, (*path, callee.args[1]), *_convert_arguments(args, kwargs))
    function = callee.args[0] if isinstance(callee, calls.FuncArg) else callee
    if function is symbolic.array_ufunc:
        _, ufunc, method, *args = args
        function = ufunc if method == "__call__" else getattr(ufunc, method)
    elif function is symbolic.array_function:
        _, function, _, *args = args
    return FunctionCall(function, *_convert_arguments(args, kwargs))


def _convert_arguments(args: Any, kwargs: dict[str, Any]) -> tuple[tuple[Expr, ...], dict[str, Expr]]:
    return tuple(map(to_expression, args)), {name: to_expression(value) for name, value in kwargs.items()}
