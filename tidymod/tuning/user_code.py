"""Distinguishes the user's modules from installed libraries, and finds the names that a code object reads."""

import dis
import inspect
import json
import re
import sys
import sysconfig
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

_SAME_NAME_LIBRARIES = (
    "numpy", "pandas", "scipy", "siuba", "statsmodels", "numba", "pynndescent",
    "arviz", "catboost", "cubist", "jax", "keras", "lightgbm", "pymc", "pytensor",
)  # fmt: skip
# The libraries that compute results: the import name, and the distributions that provide it.
ENGINE_LIBRARIES = {
    **{name: (name,) for name in _SAME_NAME_LIBRARIES},
    "sklearn": ("scikit-learn",),
    "umap": ("umap-learn",),
    "xgboost": ("xgboost", "xgboost-cpu"),
}  # fmt: skip

# The flags of a code object that change how it is called. The others describe where it was defined.
_CALLING_FLAGS = (
    inspect.CO_VARARGS | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
)  # fmt: skip


def is_user_module(module_name: Any) -> bool:
    """Whether a module is outside tidymod, the standard library and the packages installed from an index."""
    package = str(module_name).partition(".")[0]
    if package == "tidymod" or package in ENGINE_LIBRARIES:
        return False
    if package == "__main__":
        return True
    try:
        spec = find_spec(package)
    except ImportError, ValueError:
        spec = None
    if spec is None or spec.origin in ("built-in", "frozen"):
        return package not in sys.stdlib_module_names
    return _is_user_path(package, spec.origin or next(iter(spec.submodule_search_locations or ()), ""))


@lru_cache(maxsize=1024)
def _is_user_path(package: str, path: str) -> bool:
    if {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts):
        in_stdlib = any(
            Path(path).is_relative_to(sysconfig.get_path(key)) for key in ("stdlib", "platstdlib")
        )
        return not (in_stdlib or (package in sys.stdlib_module_names and Path(path).suffix == ".pyd"))
    from importlib.metadata import PackageNotFoundError, distribution

    try:
        installed = distribution(package)
    except PackageNotFoundError:
        return False
    # `pip install .` records the source directory. So does a conda build, which is not the user's.
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    return "dir_info" in origin and (installed.read_text("INSTALLER") or "").strip() != "conda"


class CodeSummary(NamedTuple):
    instructions: list[Any]  # without file names and line numbers
    variables: set[str]  # the global and closure variables that it reads
    appended: set[str]  # those on which it calls `append`, `extend` or `add`, which reads nothing
    attributes: set[str]  # attribute names, and strings that may be passed to `getattr`
    imports: set[tuple[str, int]]  # module name and relative level


@lru_cache(maxsize=4096)
def summarize_code(code: CodeType) -> CodeSummary:
    """Summarize a code object together with the functions and classes that are defined inside it."""
    summary = CodeSummary([], set(), set(), set(), set())
    instructions, variables, appended, attributes, imports = summary
    instructions += [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount]
    instructions += [code.co_flags & _CALLING_FLAGS, code.co_varnames, code.co_exceptiontable]
    bytecode = [
        instruction for instruction in dis.get_instructions(code) if instruction.opname != "EXTENDED_ARG"
    ]
    for index, instruction in enumerate(bytecode):
        argument, next_instruction = instruction.argval, bytecode[min(index + 1, len(bytecode) - 1)]
        if next_instruction.opname == "STORE_NAME" and next_instruction.argval == "__firstlineno__":
            continue
        if isinstance(argument, CodeType):
            inner = summarize_code(argument)
            argument = inner.instructions
            variables |= inner.variables
            appended |= inner.appended
            attributes |= inner.attributes
            imports |= inner.imports
        elif instruction.opname.startswith("LOAD_") and instruction.opname.endswith(
            ("GLOBAL", "GLOBALS", "NAME", "DEREF")
        ):
            is_append = next_instruction.opname == "LOAD_ATTR" and next_instruction.argval in (
                "append",
                "extend",
                "add",
            )
            (appended if is_append else variables).add(argument)
        elif instruction.opname in ("LOAD_ATTR", "IMPORT_FROM"):
            attributes.add(argument)
        elif instruction.opname == "IMPORT_NAME":
            level, members = bytecode[index - 2].argval, bytecode[index - 1].argval
            imports.add((argument, level))
            if isinstance(members, tuple):  # each may be a submodule
                imports.update((f"{argument}.{member}".lstrip("."), level) for member in members)
        elif instruction.opname == "LOAD_CONST" and isinstance(argument, str):
            attributes.add(argument)
            variables.update(re.findall(r"@(\w+)", argument))  # as in `DataFrame.query("x > @LIMIT")`
            if {"import_module", "__import__"} & {*code.co_names} and re.fullmatch(r"\w[\w.]*", argument):
                imports.add((argument, 0))
        instructions.append((instruction.opname, argument))
    return summary
