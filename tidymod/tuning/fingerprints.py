"""Hashes a value together with the user code and the module globals that it can reach.

A digest is equal in every process: it holds no address, file name, line number or hash order.
"""

import copyreg
import io
import logging
import os
import sys
import threading
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from importlib import import_module
from importlib.util import resolve_name
from types import (
    CodeType,
    FunctionType,
    GetSetDescriptorType,
    MappingProxyType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.frozen import Frozen
from tidymod.tuning.user_code import is_user_module, summarize_code

type Binding = tuple[str, str]  # a module's name, and the name of one of its globals

_SCALAR_TYPES = {type(None), bool, int, float, complex, str, bytes}
_DICT_VIEW_TYPES: tuple[type, ...] = (type({}.keys()), type({}.values()), type({}.items()))
# These hold synchronization state, caches or handles, none of which is an input of the work.
_STATELESS_TYPES = (
    threading.Lock, type(threading.RLock()), threading.Condition, threading.Thread, logging.Logger,
    weakref.ref, weakref.WeakKeyDictionary, weakref.WeakValueDictionary, weakref.WeakSet,
    type(os.environ), GetSetDescriptorType, MemberDescriptorType,
)  # fmt: skip
# Source positions, and caches that Python fills on first use.
_CLASS_METADATA = {
    "__doc__", "__firstlineno__", "__static_attributes__", "__slotnames__", "_abc_impl", "__dict__",
    "__weakref__", "__annotations__", "__annotations_cache__", "__annotate_func__", "__annotate__",
    "__classdictcell__", "__classcell__",
}  # fmt: skip
_DYNAMIC_LOOKUPS = {"getattr", "vars", "attrgetter", "getmembers", "__dict__"}


def _get_bound_value(module_name: Any, name: str) -> Any:
    return getattr(sys.modules.get(module_name), "__dict__", {}).get(name)


def _get_public_names(namespace: Mapping[str, Any]) -> list[str]:
    return [name for name in namespace if not name.startswith("__")]


class Fingerprint:
    """The digest of `value`, and what it depends on.

    Workers receive an importable module's functions and classes by name. Each of those, and each global
    that they read, has a digest of its own in `bindings`, which a worker can compare with its own module.
    """

    def __init__(self, value: Any, module_names: Iterable[str] = ()) -> None:
        self.bindings: dict[Binding, bytes] = {}
        self.libraries: set[str] = set()  # the library modules that define a reachable object
        self.classes: dict[bytes, type] = {}  # the user's classes that are pickled by value
        self.opaque_types: set[str] = set()  # the types of objects whose state cannot be read
        self._pending: set[Binding] = set()
        self._modules: set[str] = set()
        self._attributes: set[str] = set()
        self._hash_root([import_module(name) for name in module_names], in_module=False)
        value_digest = self._hash_root(value, in_module=False)
        while pending := self._find_pending_bindings():
            for binding in pending:
                self.bindings[binding] = self.hash_binding(binding)
        self.digest = self._hash_root([value_digest, sorted(self.bindings.items())], in_module=False)

    def hash_binding(self, binding: Binding) -> bytes:
        """Return the digest of a module global, which does not depend on what else was hashed."""
        return self._hash_root(_get_bound_value(*binding), in_module=True)

    def _find_pending_bindings(self) -> list[Binding]:
        read_all = not _DYNAMIC_LOOKUPS.isdisjoint(self._attributes)
        for module_name in self._modules:
            names = _get_public_names(vars(sys.modules[module_name]))
            self._pending.update(
                (module_name, name) for name in names if read_all or name in self._attributes
            )
        return sorted(self._pending - self.bindings.keys())

    def _hash_root(self, value: Any, in_module: bool) -> bytes:
        self._root, self._in_module = value, in_module
        self._memo: dict[int, tuple[Any, bytes]] = {}  # holds each object, so that no id is reused
        self._depths: dict[int, int] = {}
        return self._hash_item(value)

    def _hash_item(self, item: Any) -> bytes:
        if type(item) in _SCALAR_TYPES:
            return sha256(item if type(item) is bytes else b"\0" + ascii(item).encode()).digest()
        if id(item) in self._memo:
            return self._memo[id(item)][1]
        if id(item) in self._depths:
            return f"cycle {len(self._depths) - self._depths[id(item)]}".encode()
        self._depths[id(item)] = len(self._depths)
        try:
            hasher = sha256(type(item).__name__.encode())
            if type(item) in (list, tuple) and set(map(type, item)) <= _SCALAR_TYPES:
                hasher.update(ascii(item).encode())
            elif type(item) is np.ndarray and not item.dtype.hasobject:
                hasher.update(f"{item.dtype}{item.shape}".encode() + item.tobytes())
            else:
                for part in self._decompose_item(item):
                    hasher.update(self._hash_item(part))
        except Exception:  # it cannot be pickled, or is nested too deeply
            self.opaque_types.add(type(item).__qualname__)
        finally:
            del self._depths[id(item)]
        digest = hasher.digest()
        self._memo[id(item)] = (item, digest)
        if issubclass(type(item), type) and not self._in_module and is_user_module(item.__module__):
            self.classes[digest] = item
        return digest

    def _decompose_item(self, item: Any) -> Iterable[Any]:
        """Return the parts of `item` that determine its digest."""
        item_type = type(item)  # `isinstance` would read `__class__`, which proxies and expressions intercept
        if item_type in (list, tuple, *_DICT_VIEW_TYPES):
            return item
        if item_type in (dict, MappingProxyType):
            return [list(item), list(item.values())]
        if item_type in (set, frozenset):
            return sorted(map(self._hash_item, item))
        if item_type is FunctionType:
            return self._decompose_function(item)
        if item_type is CodeType:
            return summarize_code(item).instructions
        if issubclass(item_type, type):
            return self._decompose_class(item)
        if issubclass(item_type, ModuleType):
            return self._decompose_module(item)
        if issubclass(item_type, Frozen):
            ignored_fields = {"id", "source_location"}.intersection(item.compare_excluded_fields)
            return [
                item_type,
                *(getattr(item, name) for name in item_type.fields if name not in ignored_fields),
            ]
        if item_type is MethodType:
            return [item.__func__, item.__self__]
        if item_type in (staticmethod, classmethod):
            return [item.__func__]
        if issubclass(item_type, property):
            return [item.fget, item.fset, item.fdel]
        if item_type is cached_property:
            return [item.func]
        if issubclass(item_type, _STATELESS_TYPES) or (
            issubclass(item_type, io.IOBase) and not item.readable()
        ):
            return []
        if item is getattr(np.random.rand, "__self__", None):  # every SciPy distribution holds this generator
            return []
        # The pickle of a numba function has a random id.
        if item_type.__module__.startswith("numba.") and hasattr(item, "py_func"):
            return [item.py_func, item.targetoptions]
        return self._decompose_data(item) or self._decompose_object(item)

    def _decompose_data(self, item: Any) -> list[Any]:
        """Return an array's or frame's values, since equal data may pickle with different layouts."""
        item_type = type(item)
        if item_type is np.ndarray:
            return [str(item.dtype), item.shape, item.ravel().tolist()]
        if item_type is pd.DataFrame:
            return [item.index, item.columns, *(column.array for _, column in item.items())]
        if item_type is pd.Series:
            return [item.index, item.name, item.array]
        if item_type is pd.Categorical:
            return [item.codes, item.categories, item.ordered]
        if item_type in (pd.arrays.DatetimeArray, pd.arrays.TimedeltaArray):
            return [str(item.dtype), item.asi8]
        if issubclass(item_type, pd.api.extensions.ExtensionArray):
            return [str(item.dtype), np.asarray(item, dtype=None if item.dtype.kind == "f" else object)]
        return []

    def _decompose_object(self, item: Any) -> list[Any]:
        item_type: Any = type(item)
        reducer = copyreg.dispatch_table.get(item_type)
        reduced = reducer(item) if reducer else item_type.__reduce_ex__(item, 4)
        if isinstance(reduced, str):  # pickled by name, as a function under `lru_cache` is
            module_name = getattr(item, "__module__", None)
            self._add_binding(module_name, reduced)
            return [item_type, module_name, reduced, getattr(item, "__wrapped__", None)]
        constructor, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if type(state) is dict and all(type(name) is str for name in state):
            state = [(name, state[name]) for name in sorted(state)]
        if issubclass(item_type, set | frozenset):
            arguments = set(item)
        return [item_type, constructor, arguments, state, list(items or ()), list(pairs or ())]

    def _add_binding(self, module_name: Any, qualified_name: str) -> bool:
        """Record a global of an importable user module, and return whether there is one."""
        name = qualified_name.partition(".")[0]
        if module_name == "__main__" or "<" in qualified_name or _get_bound_value(module_name, name) is None:
            return False
        if is_user := is_user_module(module_name):
            self._pending.add((module_name, name))
        return is_user

    def _is_reference(self, item: Any) -> bool:
        """Whether `item` is hashed under its own binding, so that its name is enough here."""
        return (
            self._add_binding(item.__module__, item.__qualname__)
            and _get_bound_value(item.__module__, item.__qualname__) is item
            and not (self._in_module and item is self._root)
        )

    def _decompose_class(self, item: type) -> list[Any]:
        name = [item.__module__, item.__qualname__]
        if not is_user_module(item.__module__):
            self.libraries.add(item.__module__)
            # A class made by `make_dataclass` or `new_class` has no definition in the module that it names.
            if item.__module__ not in ("types", "abc") or _get_bound_value(*name) is not None:
                return name
        if self._is_reference(item):
            return name
        members = sorted((key, value) for key, value in vars(item).items() if key not in _CLASS_METADATA)
        return [name, type(item), item.__bases__, members]

    def _decompose_module(self, module: ModuleType) -> list[Any]:
        name = module.__name__
        if not is_user_module(name):
            self.libraries.add(name)
            return [name]
        if sys.modules.get(name) is not module:
            return [name, {key: vars(module)[key] for key in _get_public_names(vars(module))}]
        self._modules.add(name)
        return [name]

    def _decompose_function(self, function: FunctionType) -> list[Any]:
        name = [function.__module__, function.__qualname__]
        if self._is_reference(function):
            return name
        code, namespace = function.__code__, function.__globals__
        summary, module_name = summarize_code(code), namespace.get("__name__", "__main__")

        def is_read(variable: str, value: Any) -> bool:
            is_used = variable in summary.appended and type(value) not in (list, set)
            return is_used or variable in summary.variables

        closure = {}
        for variable, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with suppress(ValueError):  # the cell is empty
                if is_read(variable, cell.cell_contents):
                    closure[variable] = cell.cell_contents
        if not is_user_module(module_name):
            self.libraries.add(module_name)
            # The closure of a library's own decorated function holds only caches, such as a dispatch table.
            is_exported = not is_user_module(function.__module__) and any(
                _get_bound_value(owner, function.__name__) is function
                for owner in (function.__module__, module_name.partition(".")[0])
            )
            if is_exported or "<" not in code.co_qualname:
                return [name, code]
            # A decorator's wrapper, or a function made by a factory, may hold the user's values.
            wrapped = vars(function).get("__wrapped__")
            return [name, code, function.__defaults__, function.__kwdefaults__, closure, wrapped]
        self._attributes |= summary.attributes | (summary.variables & _DYNAMIC_LOOKUPS)
        self._add_imports(summary.imports, namespace.get("__package__"))
        read_all = not summary.variables.isdisjoint(("globals", "eval", "exec"))
        names = _get_public_names(namespace) if read_all else summary.variables | summary.appended
        values = {
            variable: namespace[variable]
            for variable in sorted(names)
            if variable in namespace and (read_all or is_read(variable, namespace[variable]))
        }
        is_imported = (
            module_name != "__main__" and getattr(sys.modules.get(module_name), "__dict__", None) is namespace
        )
        if self._in_module and is_imported:
            self._pending.update((module_name, variable) for variable in values)
            values = dict.fromkeys(values)
        return [name, code, function.__defaults__, function.__kwdefaults__, vars(function), closure, values]

    def _add_imports(self, imports: Iterable[tuple[str, int]], package: str | None) -> None:
        """Record the modules that a function imports when it is called."""
        for name, level in sorted(imports):
            with suppress(Exception):  # not a module, or the function itself will report the error
                name = resolve_name("." * level + name, package)
                if not is_user_module(name):
                    self.libraries.add(name.partition(".")[0])
                    continue
                import_module(name)
                while name:
                    self._modules.add(name)
                    name = name.rpartition(".")[0]
