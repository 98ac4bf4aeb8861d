"""The exception and warning classes of tidymod, and helpers that format their messages."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any

_INTERNAL_PATH_PREFIXES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, contextlib.__file__)


class TidymodError(Exception):
    """The base of every error that tidymod raises.

    Each subclass also derives from the matching builtin: ValueError, TypeError or ImportError. The
    subclasses are in `tidymod.extend`.

    Examples
    --------
    >>> try:
    ...     load_data("mtcars") >> select("mgp")
    ... except TidymodError as error:
    ...     print(error)
    Column 'mgp' is not in the data. Did you mean 'mpg'?
    """


class ArgumentError(TidymodError, ValueError):
    """An argument has a value that the function cannot use."""


class UsageError(TidymodError, TypeError):
    """A function or an object was used in a way that it does not support."""


class DataError(TidymodError, ValueError):
    """The data have a type or a value that the operation cannot use."""


class ColumnError(DataError):
    """A requested column is not in the data."""

    def __init__(self, message: str, column: str | None = None) -> None:
        super().__init__(message)
        self.column = column


class FormulaError(TidymodError, ValueError):
    """A formula is invalid."""


class RSyntaxError(TidymodError, ValueError):
    """R source is invalid, or exceeds a limit. `line` and `column` start at 1."""

    def __init__(self, problem: str, line: int = 1, column: int = 1) -> None:
        super().__init__(problem, line, column)
        self.problem, self.line, self.column = problem, line, column

    def __str__(self) -> str:
        return f"Cannot read the R code at line {self.line}, column {self.column}: {self.problem}."


class TranslationError(TidymodError, ValueError):
    """R code has no certain translation to Python."""


class MissingExtraError(TidymodError, ImportError):
    """An optional dependency is not installed."""


class TidymodWarning(UserWarning):
    """The category of every warning that tidymod issues.

    Pass it to Python's warning filters to silence those warnings, or to turn them into errors.

    Examples
    --------
    >>> import warnings
    >>> keys = tibble(id=[1, 1])
    >>> with warnings.catch_warnings(action="ignore", category=TidymodWarning):
    ...     len(inner_join(keys, keys))
    4
    """


_warning_sink: ContextVar[Callable[[str], None] | None] = ContextVar("warning_sink", default=None)


def _find_caller_frame() -> tuple[FrameType, int]:
    frame, depth = sys._getframe(1), 1
    while frame.f_back is not None and frame.f_code.co_filename.startswith(_INTERNAL_PATH_PREFIXES):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def get_ipython_shell() -> Any:
    """Return the running IPython shell or None, without importing IPython."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def get_caller_location() -> str:
    """Return the file name or notebook cell, and the line number, of the innermost caller outside tidymod."""
    frame, _ = _find_caller_frame()
    path, shell = frame.f_code.co_filename, get_ipython_shell()
    # A cell's file name is a hash. IPython maps it to a label such as ("Cell", "In[3]").
    cell_label = shell and shell.compile.format_code_name(path)
    return f"{' '.join(cell_label) if cell_label else os.path.basename(path)}, line {frame.f_lineno}"


def warn(message: str) -> None:
    """Issue a `TidymodWarning` that is attributed to the innermost caller outside tidymod."""
    sink = _warning_sink.get()
    if sink is None:
        warnings.warn(message, TidymodWarning, stacklevel=_find_caller_frame()[1])
    else:
        sink(message)


@contextmanager
def redirect_warnings(sink: Callable[[str], None]) -> Iterator[None]:
    """Pass the messages of `warn` to `sink` instead of issuing them."""
    with _warning_sink.set(sink):
        yield


@contextmanager
def deduplicate_warnings() -> Iterator[None]:
    """Issue each distinct message of `warn` once, when the block ends."""
    messages: list[str] = []
    with redirect_warnings(messages.append):
        yield
    for message in dict.fromkeys(messages):
        warn(message)


def format_list(items: Iterable[object], limit: int = 8) -> str:
    """Return the reprs of `items`, separated by commas and truncated after `limit` items."""
    items = list(items)
    text = ", ".join(repr(item) for item in items[:limit])
    return text if len(items) <= limit else f"{text} and {len(items) - limit} more"


def format_count(count: int, noun: str) -> str:
    """Return `count` followed by `noun` in singular or plural: "1 row", "2,930 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest_closest_match(name: object, options: Iterable[object]) -> str:
    """Return a sentence that suggests the option closest to `name`, or lists `options` if none is close."""
    from difflib import get_close_matches

    option_by_lowercase = {str(option).lower(): option for option in options}
    if close_matches := get_close_matches(str(name).lower(), option_by_lowercase, n=1, cutoff=0.5):
        return f"Did you mean {option_by_lowercase[close_matches[0]]!r}?"
    return (
        f"Choose from {format_list(option_by_lowercase.values())}."
        if option_by_lowercase
        else "There are none to choose from."
    )


def make_missing_column_error(name: str, available: Iterable[str]) -> ColumnError:
    """Return the error for a column `name` that is not in `available`."""
    return ColumnError(f"Column {name!r} is not in the data. {suggest_closest_match(name, available)}", name)
