"""The decorators of numba kernels."""

import ast
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from types import FunctionType
from typing import Any

from numba import njit

from tidymod.core.cache_directories import copy_read_only_cache, redirect_numba_cache
from tidymod.core.compile_events import listener

_ROOT = Path(__file__).parents[2]


@cache
def _read_module(module_name: str) -> tuple[bytes, list[str]]:
    """Return a module's source and the names that it imports from `tidymod.solvers`."""
    try:
        source = _ROOT.joinpath(*module_name.split(".")).with_suffix(".py").read_bytes()
    except OSError:  # a package, or a name inside a module
        return b"", []
    imported_names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            imported_names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            imported_names += [statement.module, *(f"{statement.module}.{a.name}" for a in statement.names)]
    return source, [name for name in imported_names if name.startswith("tidymod.solvers.")]


@cache
def _hash_sources(module_name: str) -> str:
    """Hash a module and the solver modules that it imports, directly or indirectly."""
    hasher, module_names = sha256(), [module_name]
    for name in module_names:
        source, imported_names = _read_module(name)
        hasher.update(source)
        module_names += [imported for imported in imported_names if imported not in module_names]
    return hasher.hexdigest()[:16]


def compile_inner(**options: Any) -> Callable[[Any], Any]:
    """Return `numba.njit(**options)` for a function that only kernels call.

    It has no wrapper, so a call from Python crashes the process. It is cached as part of each caller.
    """
    return njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)


def compile_cached(**options: Any) -> Callable[[Any], Any]:
    """Return `numba.njit(cache=True, **options)`, with a cache that also depends on the callees' source.

    Callees and constants of other modules must be in `tidymod.solvers` and imported at module level.
    """
    options = {"no_cfunc_wrapper": True} | options  # no kernel is called through a C function pointer

    def decorate(function: Any) -> Any:
        # numba checks only the kernel's own file, but names the cache files after `__qualname__`.
        kernel = FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
        )
        kernel.__qualname__ = f"{function.__qualname__}_{_hash_sources(function.__module__)}"
        try:
            dispatcher = njit(cache=True, **options)(kernel)
        except RuntimeError:  # none of numba's cache directories is writable
            redirect_numba_cache()
            try:
                dispatcher = njit(cache=True, **options)(kernel)
            except RuntimeError:
                return njit(**options)(kernel)
        source_directory = Path(function.__code__.co_filename).parent
        copy_read_only_cache(kernel.__qualname__, source_directory, Path(dispatcher.stats.cache_path))
        listener.kernels.add(dispatcher)
        return dispatcher

    return decorate
