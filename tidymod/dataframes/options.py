"""Separates R's dotted options, such as `.by`, from the column names that a verb takes as keywords."""

import functools
import inspect
from collections.abc import Callable, Collection, Iterable
from typing import Any, cast

from tidymod.core.errors import ArgumentError

# Options of dplyr, tidyr, tibble and recipes. Common column names, such as `.id`, are excluded.
_R_OPTIONS = frozenset({
    "add", "after", "before", "by", "by_group", "cols", "drop", "fns", "groups", "keep", "keep_all",
    "name_repair", "names", "names_sep", "pkgs", "preserve", "unpack", "vary",
})  # fmt: skip
_PREFIXES = ("_", ".")


def reject_options(keywords: Iterable[str], context: str = "", extra_options: Collection[str] = ()) -> None:
    """Raise if a keyword that would become a column is an R option, spelled `_name` or `.name`."""
    for keyword in keywords:
        option = keyword[1:]
        if keyword.startswith(_PREFIXES) and (option in _R_OPTIONS or option in extra_options):
            reason = ": a group with no rows is always dropped" if option in ("drop", "preserve") else ""
            raise ArgumentError(
                f"{context}R's option `{keyword}` is not supported{reason}. Remove it, or, if it is a column "
                f"name, pass it in a dict: {{{keyword!r}: ...}}."
            )


def resolve_options[F: Callable[..., Any]](
    *bare_names: str, unsupported: Collection[str] = ()
) -> Callable[[F], F]:
    """Map each keyword `.name` to the function's parameter `_name`, and reject the R options that it lacks.

    `bare_names` may also be given with no prefix. `unsupported` adds this function's other R options.
    """

    def decorate_function(function: F) -> F:
        @functools.wraps(function)
        def call_with_options(*args: Any, **kwargs: Any) -> Any:
            if not any(key.startswith(_PREFIXES) or key in bare_names for key in kwargs):
                return function(*args, **kwargs)
            code = inspect.unwrap(function).__code__
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            resolved: dict[str, Any] = {}
            for key, value in kwargs.items():
                name = f"_{key.removeprefix('.')}"
                name = name if key in bare_names or (key.startswith(".") and name in parameters) else key
                if name in resolved:
                    raise ArgumentError(f"{function.__name__}() was given `{name}` twice.")
                resolved[name] = value
            unknown_keywords = (key for key in resolved if key not in parameters)
            reject_options(unknown_keywords, f"{function.__name__}(): ", unsupported)
            return function(*args, **resolved)

        # A pending verb holds the inner function, which pickle finds by this name.
        function.__qualname__ += ".__wrapped__"
        return cast(F, call_with_options)

    return decorate_function
