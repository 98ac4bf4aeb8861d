"""Thread-safe replacements for `warnings.catch_warnings`.

Overlapping `catch_warnings` blocks restore each other's state. Here all active blocks share one
`showwarning` hook and two filters, which read context variables and so affect only the calling thread.
"""

import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import Any

from tidymod.core.errors import redirect_warnings

_collector: ContextVar[Callable[..., None] | None] = ContextVar("warning_collector", default=None)
_suppressed: ContextVar[tuple[type[Warning], ...]] = ContextVar("suppressed_warnings", default=())
_holds_hook: ContextVar[bool] = ContextVar("holds_warning_hook", default=False)
_lock = threading.RLock()
_active_count = 0


class _ContextCategory(type):
    def __subclasscheck__(cls, category: type) -> bool:
        if cls is _Suppressed:
            return issubclass(category, _suppressed.get())
        return _collector.get() is not None


class _Suppressed(Warning, metaclass=_ContextCategory):
    """Matches the categories that the calling thread suppresses."""


class _Collected(Warning, metaclass=_ContextCategory):
    """Matches every category while the calling thread collects warnings."""


class _Hook:
    """A `showwarning` that holds the state to restore when the last block ends."""

    def __init__(self) -> None:
        current = warnings.showwarning
        self.showwarning: Any = current.showwarning if isinstance(current, _Hook) else current
        self.filters = warnings.filters
        self.applied_filters: Sequence[Any] = ()

    def __call__(self, *details: Any, **options: Any) -> None:
        (_collector.get() or self.showwarning)(*details, **options)


@contextmanager
def _install_hook() -> Iterator[None]:
    global _active_count
    with warnings.catch_warnings() if sys.flags.context_aware_warnings else nullcontext():
        with _lock:
            # Another thread's `catch_warnings` may have removed the hook.
            if not (_active_count and isinstance(warnings.showwarning, _Hook)):
                warnings.showwarning = _Hook()
                warnings.filters = list(warnings.filters)
            _active_count += 1
            warnings.simplefilter("ignore", _Suppressed)
            # The default action would drop a warning that another thread has just issued.
            warnings.simplefilter("always", _Collected, append=True)
        try:
            with _holds_hook.set(True):
                yield
        finally:
            with _lock:
                _active_count -= 1
                if not _active_count and isinstance(hook := warnings.showwarning, _Hook):
                    warnings.showwarning, warnings.filters = hook.showwarning, hook.filters


def hold_warning_hook() -> AbstractContextManager[None]:
    """Return a context with the hook installed. Around many short blocks, it installs the hook only once."""
    is_installed = _holds_hook.get() and isinstance(warnings.showwarning, _Hook)
    return nullcontext() if is_installed else _install_hook()


@contextmanager
def collect_warnings(sink: Callable[[str], None]) -> Iterator[None]:
    """Pass the calling thread's warnings to `sink`: tidymod's, and each distinct warning of a library."""
    seen: set[tuple[Any, ...]] = set()

    def collect(message: Any, *details: Any, **options: Any) -> None:
        if (key := (str(message), *details[:3])) not in seen:
            seen.add(key)
            sink(str(message))

    with redirect_warnings(sink), _collector.set(collect), hold_warning_hook():
        yield


@contextmanager
def suppress_warnings(category: type[Warning]) -> Iterator[None]:
    """Ignore the calling thread's warnings of `category`."""
    with _suppressed.set((*_suppressed.get(), category)), _install_hook():
        yield


class _NamedCategory(type):
    """Matches a category by its qualified name, so that a worker need not import the category's library."""

    def __subclasscheck__(cls, category: type) -> bool:
        return any(_get_category_name(base) == cls.__name__ for base in category.__mro__)


def _get_category_name(category: Any) -> str:
    if isinstance(category, _NamedCategory):
        return category.__name__
    return f"{category.__module__}.{category.__qualname__}"


@cache
def _make_category(name: str) -> Any:
    return _NamedCategory(name, (Warning,), {})


def _get_pattern(matcher: Any) -> str:
    return rf"{re.escape(matcher)}\Z" if isinstance(matcher, str) else getattr(matcher, "pattern", "")


def get_warning_filters() -> list[tuple[str, str, str, str, int]]:
    """Return this process's warning filters as plain values, for `using_warning_filters`."""
    return [
        (action, _get_pattern(message), _get_category_name(category), _get_pattern(module), line_number)
        for action, message, category, module, line_number in list(warnings.filters)
        if not isinstance(category, _ContextCategory)
    ]


@contextmanager
def using_warning_filters(filters: Sequence[Any]) -> Iterator[None]:
    """Put another process's warning filters before this process's own."""
    with _install_hook():
        with _lock:
            hook = warnings.showwarning
            if sys.flags.context_aware_warnings or getattr(hook, "applied_filters", None) != filters:
                for action, message, name, module, line_number in reversed(filters):
                    if action not in ("ignore", "error"):
                        action = "always"
                    warnings.filterwarnings(action, message, _make_category(name), module, line_number)
                warnings.simplefilter("ignore", _Suppressed)
                if isinstance(hook, _Hook):
                    hook.applied_filters = filters
        yield
