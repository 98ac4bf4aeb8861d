"""Immutable records that compare by value."""

from annotationlib import Format, get_annotations
from collections.abc import Hashable, Mapping
from itertools import chain
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, Self, dataclass_transform

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError


def _has_only_text(mapping: Mapping[Any, Any]) -> bool:
    """Return whether `mapping` maps strings to tuples of strings, so that its items are their own keys."""
    if set(map(type, mapping.values())) != {tuple}:
        return False
    return set(map(type, chain(mapping, *mapping.values()))) == {str}


def make_hash_key(value: Any) -> Any:
    """Return a hashable key for `value`. Keys are equal only for interchangeable values, so 1 differs from
    1.0.
    """
    if value is None or isinstance(value, (str, Frozen)):
        return value
    if isinstance(value, (list, tuple)):
        return tuple(map(make_hash_key, value))
    if isinstance(value, bool | np.bool_):
        return (bool, bool(value))
    if isinstance(value, int | float | np.number):
        return (isinstance(value, int | np.integer), value) if value == value else (float, "nan")
    if isinstance(value, Mapping):
        if _has_only_text(value):  # such as the roles of thousands of columns
            return (Mapping, *value.items())
        return (Mapping, *zip(map(make_hash_key, value), map(make_hash_key, value.values()), strict=True))
    if isinstance(value, np.ndarray):
        content = make_hash_key(value.tolist()) if value.dtype.hasobject else value.tobytes()
        return (value.dtype.str, value.shape, content)
    if isinstance(value, pd.Series):
        return (value.dtype, make_hash_key(value.to_numpy()))
    return (type(value), value if isinstance(value, Hashable) else id(value))


@dataclass_transform(frozen_default=True)
class Frozen:
    """A record declared like a frozen dataclass, whose fields may hold lists, dicts and arrays.

    A dataclass takes a millisecond to define, which several hundred of them would add to every import.
    """

    fields: ClassVar[tuple[str, ...]] = ()  # read it from the class, since a field may have this name
    compare_excluded_fields: ClassVar[tuple[str, ...]] = ()  # fields that equality and hashing ignore
    _required_fields: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls) -> None:
        hints = get_annotations(cls, format=Format.FORWARDREF)
        declared_fields = [name for name, hint in hints.items() if "ClassVar" not in str(hint)]
        base: Any = super(cls, cls)
        cls.fields = tuple(dict.fromkeys([*base.fields, *declared_fields]))
        cls._required_fields = frozenset(name for name in cls.fields if not hasattr(cls, name))

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        values, fields = self.__dict__, type(self).fields
        values.update(zip(fields, args, strict=False), **kwargs)
        are_fields_valid = len(values) == len(args) + len(kwargs) and all(name in fields for name in kwargs)
        if not (are_fields_valid and self._required_fields <= values.keys()):
            raise TypeError(f"{type(self).__name__} has the fields {fields}; got {tuple(values)}.")

    def replace(self, /, **changes: Any) -> Self:
        """Return a copy with the fields in `changes` replaced."""
        return type(self)(**(self.__getstate__() | changes))

    __replace__ = replace  # for `copy.replace`, which also works if a field is named `replace`

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in type(self).fields}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} cannot be changed; verbs return a new value.")

    def _get_hash_and_key(self) -> tuple[int, Hashable]:
        identity = self.__dict__.get("_cached_identity")
        if identity is None:
            key = tuple(
                make_hash_key(getattr(self, name))
                for name in type(self).fields
                if name not in self.compare_excluded_fields
            )
            identity = self.__dict__["_cached_identity"] = (hash((type(self), key)), key)
        return identity

    def __hash__(self) -> int:
        return (self.__dict__.get("_cached_identity") or self._get_hash_and_key())[0]

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is type(self) and self._get_hash_and_key() == other._get_hash_and_key()
        )

    def __repr__(self) -> str:
        field_texts = (
            f"{name}={getattr(self, name)!r}"
            for name in type(self).fields
            if name not in self.compare_excluded_fields
        )
        return f"{type(self).__name__}({', '.join(field_texts)})"


class NotCallable:
    """A mixin with descriptive errors for `fit = fit(...)`, which shadows a verb, and for `x >> prep`."""

    if not TYPE_CHECKING:  # type checkers must use the pending call's `__rrshift__`

        def __rshift__(self, right: object) -> Any:
            if isinstance(right, FunctionType):
                name = right.__name__
                raise UsageError(f"`>> {name}` pipes into a function, not a call. Write `>> {name}()`.")
            return NotImplemented

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise UsageError(
            f"A {type(self).__name__} was called like a function. Its name was probably rebound, as in "
            "`fit = fit(...)`, which in Python hides the function. Give the result another name, or "
            "`import tidymod as tm` and call `tm.fit(...)`."
        )
