"""Argument validation. Each `check_*` function raises for an invalid value, and returns a valid one."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from numbers import Real
from types import ModuleType
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, MissingExtraError, format_list

MAX_FRAME_CELLS = 500_000_000  # 4 GB of doubles
MAX_LIST_LENGTH = 1_000_000  # the maximum length of a list argument
_MAX_SHOWN_ITEMS = 10


def describe_value(value: object) -> str:
    """Return a short description of `value` for an error message."""
    if value is None or isinstance(value, str | Real | np.bool_):
        return repr(value.item() if isinstance(value, np.generic) else value)[:80]
    if inspect.isfunction(value) and (value.__module__ or "").startswith("tidymod."):
        return f"the function `{value.__name__}` itself (add the brackets: `{value.__name__}()`)"
    return f"a value of type {type(value).__name__}"


def make_argument_error(name: str, expected: str, value: Any) -> ArgumentError:
    """Return the standard error for argument `name`, whose `value` is not as `expected`."""
    actual = describe_value(value)
    # A list is often of the right type, so its items show what is invalid.
    is_short_list = isinstance(value, list | tuple) and len(value) <= _MAX_SHOWN_ITEMS
    if is_short_list and all(isinstance(item, str | Real) for item in value):
        actual = f"[{', '.join(map(describe_value, value))}]"
    return ArgumentError(f"`{name}` must be {expected}, not {actual}.")


def check_choice[T](name: str, value: T, choices: Collection[Any]) -> T:
    for choice in choices:
        if isinstance(value, type(choice)) and value == choice:
            return value
    raise make_argument_error(name, f"one of {format_list(choices, limit=40)}", value)


def check_abbreviated_choice(name: str, value: Any, choices: Collection[str]) -> str:
    """Return the one of `choices` that `value` names or abbreviates."""
    matches = [choice for choice in choices if isinstance(value, str) and choice.startswith(value)]
    return matches[0] if len(matches) == 1 else check_choice(name, value, choices)


def check_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise make_argument_error(name, "True or False", value)
    return bool(value)


def check_string(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise make_argument_error(name, "a string", value)
    return value


def check_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, inclusive: bool = True
) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (low <= value <= high if inclusive else low < value < high)):
        raise make_argument_error(name, f"a number{_describe_bounds(low, high, inclusive)}", value)
    return float(value)


def check_integer(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high and float(value).is_integer()):
        raise make_argument_error(name, f"a whole number{_describe_bounds(low, high, True)}", value)
    return int(value)


def check_max_length[T](name: str, values: T, max_length: int) -> T:
    """Raise if `values` is longer than `max_length`, before a large `range` is materialized."""
    if isinstance(values, range | list | tuple) and len(values) > max_length:
        raise ArgumentError(f"`{name}` has {len(values):,} values; the limit is {max_length:,}.")
    return values


def check_cell_count(cell_count: int, cause: str) -> None:
    """Raise if `cell_count` exceeds `MAX_FRAME_CELLS`. `cause` names the operation in the message."""
    if cell_count > MAX_FRAME_CELLS:
        raise DataError(f"{cause} would make {cell_count:,} cells; the limit is {MAX_FRAME_CELLS:,}.")


def _describe_bounds(low: float, high: float, inclusive: bool) -> str:
    lower_phrase, upper_phrase = ("at least", "at most") if inclusive else ("above", "below")
    limits = [
        f"{phrase} {limit:,}"
        for phrase, limit in ((lower_phrase, low), (upper_phrase, high))
        if math.isfinite(limit)
    ]
    return f" that is {' and '.join(limits)}" if limits else ""


def get_signature(function: Any) -> inspect.Signature:
    """Return the signature of `function`, whose annotations may contain unresolvable names."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or raise `MissingExtraError` with the installation command."""
    try:
        return import_module(module)
    except RuntimeError as error:
        if "cannot cache function" not in str(error):  # numba's message, which importing umap can raise
            raise
        from tidymod.core.cache_directories import redirect_numba_cache

        redirect_numba_cache()
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs the package {module}, which could not be imported ({error}). "
            f'Install it with: pip install "tidymod[{extra}]"'
        ) from error


# Takes an argument's name and value, and returns the validated value.
ArgumentCheck = Callable[[str, Any], Any]


def allow_none(check: ArgumentCheck) -> ArgumentCheck:
    """Return a version of `check` that also accepts None."""
    return lambda name, value: None if value is None else check(name, value)


def check_numbers(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, inclusive: bool = True
) -> tuple[float, ...]:
    """Validate a number or a sequence of numbers, and return a tuple."""
    check_max_length(name, value, MAX_LIST_LENGTH)
    items = value if np.ndim(value) else [value]
    return tuple(check_number(name, item, low, high, inclusive=inclusive) for item in items)


def check_limits(name: str, value: Any) -> tuple[float, ...]:
    limits = tuple(sorted(check_numbers(name, value)))
    if len(limits) != 2 or not -math.inf < limits[0] < limits[1] < math.inf:
        raise make_argument_error(name, "two different finite numbers", value)
    return limits


def drop_none_values(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def check_options(name: str, value: Any, known: Collection[str]) -> dict[str, Any]:
    """Validate a dict of options against the `known` keys. Dots in its keys, as in R, become underscores."""
    if not isinstance(value, Mapping | None):
        raise make_argument_error(name, "a dict", value)
    return {
        check_choice(name, str(key).replace(".", "_"), known): item for key, item in (value or {}).items()
    }


def make_options_check(**check_by_key: ArgumentCheck) -> ArgumentCheck:
    """Return a check for a dict of options, given the check for each key."""
    return lambda name, value: {
        key: check_by_key[key](key, item) for key, item in check_options(name, value, check_by_key).items()
    }
