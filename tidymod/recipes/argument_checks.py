"""Argument checks and random defaults that several steps share."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import (
    ArgumentCheck,
    check_integer,
    check_number,
    check_options,
    make_argument_error,
)
from tidymod.dsl.selector_nodes import Selector, as_selector
from tidymod.rng.stream import MAX_SEED, sample_int

check_fraction = partial(check_number, low=0, high=1)
check_positive_number = partial(check_number, low=0, inclusive=False)
check_non_negative_number = partial(check_number, low=0)
check_positive_integer = partial(check_integer, low=1)
check_non_negative_integer = partial(check_integer, low=0)


def make_seed_default(max_seed: int, draw_count: int = 1) -> Mapping[str, Any]:
    """Return `random_defaults` for a step's seed. For some steps R draws `draw_count` values and uses the
    first.
    """
    return {"seed": lambda: int(sample_int(max_seed, draw_count)[0]) + 1}


def check_seed(name: str, value: Any) -> int:
    first = value[0] if isinstance(value, list | tuple) and value else value
    return check_integer(name, first, -MAX_SEED, MAX_SEED)


def check_columns(name: str, value: Any) -> Selector:
    """Convert a required column argument to a selector."""
    if value is None:
        raise make_argument_error(name, "a column's name or a selector", value)
    return as_selector(value)


def check_window_size(name: str, value: Any) -> int:
    size = check_integer(name, value, 3)
    if size % 2 == 0:
        raise ArgumentError(f"`{name}` must be odd, so that a window has a centre row, not {size}.")
    return size


def make_defaults_check(**specs: tuple[Any, ArgumentCheck]) -> ArgumentCheck:
    """Return a check that completes a dict of options, given the default and the check for each key."""

    def complete_options(name: str, value: Any) -> dict[str, Any]:
        options = check_options(name, value, specs)
        return {key: check(key, options.get(key, default)) for key, (default, check) in specs.items()}

    return complete_options
