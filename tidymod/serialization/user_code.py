"""Codecs for user-defined functions and classes. Loading any of them needs `trust=True`."""

import builtins
import dis
import functools
import marshal
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import pandas as pd

from tidymod.serialization.allowlist import find_non_data_objects
from tidymod.serialization.errors import LoadError, SaveError
from tidymod.serialization.registry import (
    BinaryPart,
    Codec,
    build_record,
    get_qualified_name,
    get_record_fields,
    register_codec,
)
from tidymod.serialization.schemas.steps import BASE_STEP_SCHEMA, STEP_SCHEMAS

_PYTHON_TAG = sys.implementation.cache_tag  # such as "cpython-311"


def _find_import_path(target: Any) -> str | None:
    """Return the "module:name" that imports `target`, or None. An export is stored by its public name."""
    if isinstance(target, ModuleType):
        return f"{target.__name__}:"
    for public_module in ("tidymod", "tidymod.extend"):
        for name, exported in vars(import_module(public_module)).items():
            if exported is target:
                return f"{public_module}:{name}"
    module, name = getattr(target, "__module__", None) or "builtins", getattr(target, "__qualname__", "")
    resolved = functools.reduce(
        lambda parent, part: getattr(parent, part, None), name.split("."), sys.modules.get(module)
    )
    return f"{module}:{name}" if resolved is target else None


def _pack_reference(target: Any) -> str:
    if (import_path := _find_import_path(target)) is None:
        raise SaveError(
            f"`{getattr(target, '__qualname__', type(target).__name__)}` cannot be saved, because it is not "
            "importable by that name. Define a class at module level, and wrap a bound method in a function."
        )
    return import_path


def _unpack_reference(import_path: str) -> Any:
    module, _, name = import_path.partition(":")
    try:
        return functools.reduce(getattr, filter(None, name.split(".")), import_module(module))
    except (ImportError, AttributeError) as error:
        raise LoadError(
            f"it uses {import_path}, which is stored only by name ({error}). Define or install that first."
        ) from error


def _find_global_names(code: CodeType) -> Iterator[str]:
    yield from (
        instruction.argval
        for instruction in dis.get_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    )
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _find_global_names(constant)


def _pack_function(function: FunctionType) -> dict[str, Any]:
    """Return the bytecode of `function`, with the globals, closure and defaults that it references."""
    code, scope = function.__code__, function.__globals__
    referenced_globals = {name: scope[name] for name in _find_global_names(code) if name in scope}
    closure_values = dict(
        zip(code.co_freevars, (cell.cell_contents for cell in function.__closure__ or ()), strict=True)
    )
    defaults = {"a default": function.__defaults__, **(function.__kwdefaults__ or {})}
    for name, value in (referenced_globals | closure_values | defaults).items():
        if any(isinstance(item, pd.DataFrame) for item in find_non_data_objects(value)):
            raise SaveError(
                f"The function `{code.co_name}` uses a whole frame ({name}), whose rows would be "
                "saved. Compute the values that it needs outside the function."
            )
    return {
        "name": code.co_name,
        "python": _PYTHON_TAG,
        "code": BinaryPart(marshal.dumps(code), "bytecode"),
        "globals": referenced_globals,
        "closure": list(closure_values.values()),
        "defaults": function.__defaults__,
        "keywords": function.__kwdefaults__,
    }


def _unpack_function(fields: Mapping[str, Any]) -> FunctionType:
    if fields["python"] != _PYTHON_TAG:
        raise LoadError(
            f"it contains the function `{fields['name']}` as compiled for {fields['python']}, but this is "
            f"{_PYTHON_TAG}. Load it in that Python, or save it with an expression in `_` or an importable "
            "function."
        )
    scope = {"__builtins__": builtins, "__name__": "__main__", **fields["globals"]}
    closure = tuple(map(CellType, fields["closure"]))
    function = FunctionType(marshal.loads(fields["code"].data), scope, None, fields["defaults"], closure)
    function.__kwdefaults__ = fields["keywords"]
    return function


REFERENCE_CODEC = register_codec(
    "reference",
    _pack_reference,
    _unpack_reference,
    find_untrusted=lambda import_path: [import_path.rstrip(":")],
)
_BYTECODE_CODEC = register_codec(
    "own_function",
    _pack_function,
    _unpack_function,
    find_untrusted=lambda fields: [f"the function {fields['name']}"],
)


def _get_inherited_attributes(record_type: Any) -> dict[str, str]:
    """Return the attribute names, by stored name, that `record_type` inherits from a built-in step."""
    base_names = set(map(get_qualified_name, record_type.__mro__))
    schemas = (schema for schema in (BASE_STEP_SCHEMA, *STEP_SCHEMAS) if schema.qualified_name in base_names)
    attributes = {name: attribute for schema in schemas for name, attribute in schema.attributes.items()}
    # If a user's argument has such a stored name, both it and the inherited attribute keep their own names.
    own_fields = set(getattr(record_type, "fields", ())) - set(attributes.values())
    return {name: attribute for name, attribute in attributes.items() if name not in own_fields}


def _pack_record(record: Any) -> list[Any]:
    stored_names = {attribute: name for name, attribute in _get_inherited_attributes(type(record)).items()}
    values = {stored_names.get(name, name): value for name, value in get_record_fields(record).items()}
    return [_pack_reference(type(record)), values]


def _unpack_record(value: list[Any]) -> Any:
    record_type = _unpack_reference(value[0])
    attributes = _get_inherited_attributes(record_type)
    return build_record(record_type, {attributes.get(name, name): item for name, item in value[1].items()})


RECORD_CODEC = register_codec(
    "own_record", _pack_record, _unpack_record, find_untrusted=lambda value: [str(value[0])]
)


def find_user_code_codec(target: Any) -> Codec:
    """Return the reference codec, or the bytecode codec if another process could not import `target`."""
    if isinstance(target, FunctionType) and (
        target.__module__ == "__main__" or _find_import_path(target) is None
    ):
        return _BYTECODE_CODEC
    return REFERENCE_CODEC
