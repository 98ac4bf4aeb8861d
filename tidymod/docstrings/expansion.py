"""Expands the placeholders in the docstrings of the exports.

A line that holds only `{area.key}` becomes `FRAGMENTS[key]` of the module `area`, at the line's indentation.
`{default}` becomes the default of the parameter that starts its line. An unknown placeholder is left as it
is, for `tests/docstrings` to report.
"""

import functools
import importlib
import inspect
import pkgutil
import re
from collections.abc import Iterable, Mapping
from typing import Any

from tidymod import docstrings

IMPORT_LINE = ">>> from tidymod import *"


def _load_fragments() -> dict[str, str]:
    """Return the `FRAGMENTS` of every module of this package, by `module.key`."""
    fragments: dict[str, str] = {}
    for _finder, area, _is_package in pkgutil.iter_modules(docstrings.__path__):
        module = importlib.import_module(f"{docstrings.__name__}.{area}")
        fragments |= {f"{area}.{key}": text for key, text in getattr(module, "FRAGMENTS", {}).items()}
    return fragments


FRAGMENTS = _load_fragments()

# Each pattern starts with a literal character, which makes the search several times faster than `^` does.
_FRAGMENT_PATTERN = re.compile(r"\{(\w+\.\w+)\}$", re.MULTILINE)
_DEFAULT_PATTERN = re.compile(r"\{default\}")


def expand_docstrings(namespace: Mapping[str, Any], names: Iterable[str]) -> None:
    """Expand the docstring of each function, class and callable object in `names`, in place."""
    for name in names:
        export = namespace[name]
        if name != "_" and callable(export) and export.__doc__:  # `python -OO` removes docstrings
            export.__doc__ = expand_docstring(export.__doc__, export)


def expand_docstring(docstring: str, function: Any) -> str:
    """Return `docstring` with its fragments, the defaults of `function`, and the import of its examples."""
    docstring = _expand_fragments(docstring)
    if "{default}" in docstring:
        docstring = _DEFAULT_PATTERN.sub(
            functools.partial(_get_default_text, _get_defaults(function)), docstring
        )
    return _insert_import(docstring)


def format_default(value: Any) -> str:
    """Return the default `value` as a user would write it."""
    if isinstance(value, str | tuple | list):
        return repr(value).replace("'", '"')
    return value.__name__ if callable(value) and inspect.isroutine(value) else repr(value)


def _get_line_prefix(text: str, index: int) -> str:
    return text[text.rfind("\n", 0, index) + 1 : index]


def _expand_fragments(text: str) -> str:
    return _FRAGMENT_PATTERN.sub(_get_fragment_text, text)


def _get_fragment_text(match: re.Match[str]) -> str:
    indentation = _get_line_prefix(match.string, match.start())
    if indentation.strip() or match[1] not in FRAGMENTS:
        return match[0]
    return _indent_fragment(match[1], indentation)


@functools.cache
def _indent_fragment(key: str, indentation: str) -> str:
    text = FRAGMENTS[key]
    if text.startswith("\n"):  # the whole block may be indented in the source
        margin = text[: len(text) - len(text.lstrip())]
        text = text.replace(margin, "\n").lstrip()
    return _expand_fragments(text.rstrip()).replace("\n", f"\n{indentation}")


def _get_default_text(defaults: Mapping[str, Any], match: re.Match[str]) -> str:
    name = _get_line_prefix(match.string, match.start()).partition(":")[0].partition(",")[0].strip()
    return format_default(defaults[name]) if name in defaults else match[0]


def _get_defaults(function: Any) -> dict[str, Any]:
    """Return the defaults by parameter name. `inspect.signature` would evaluate the annotations, slowly."""
    while hasattr(function, "__wrapped__") and not hasattr(function, "__signature__"):
        function = function.__wrapped__
    if hasattr(function, "__signature__") or not inspect.isfunction(function):
        parameters = inspect.signature(function).parameters.items()
        return {name: p.default for name, p in parameters if p.default is not p.empty}
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    positional_defaults = zip(reversed(names), reversed(function.__defaults__ or ()), strict=False)
    return dict(positional_defaults) | (function.__kwdefaults__ or {})


def _insert_import(docstring: str) -> str:
    section_index = docstring.rfind("Examples\n")
    prompt_index = docstring.find(">>> ", section_index) if section_index >= 0 else -1
    if prompt_index < 0 or docstring.startswith(IMPORT_LINE, prompt_index):
        return docstring
    indentation = _get_line_prefix(docstring, prompt_index)
    return f"{docstring[:prompt_index]}{IMPORT_LINE}\n{indentation}{docstring[prompt_index:]}"
