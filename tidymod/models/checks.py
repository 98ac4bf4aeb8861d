"""The checks of single arguments that model types and engines share."""

from functools import partial
from typing import Any

from tidymod.core.validation import (
    ArgumentCheck,
    check_bool,
    check_choice,
    check_integer,
    check_max_length,
    check_number,
)

_MAX_LAYERS = 100

check_finite_number = partial(check_number, low=-1e300, high=1e300)
check_non_negative = partial(check_number, low=0, high=1e300)
check_non_negative_float32 = partial(check_number, low=0, high=1e30)
check_non_negative_int32 = partial(check_integer, low=0, high=2**31 - 1)
check_positive = partial(check_number, low=0, inclusive=False)
check_fraction = partial(check_number, low=0, high=1)
check_open_fraction = partial(check_fraction, inclusive=False)
check_count = partial(check_integer, low=1, high=10**9)
check_iteration_limit = partial(check_integer, low=1, high=100_000)


def make_choice_check(*choices: object) -> ArgumentCheck:
    return partial(check_choice, choices=choices)


def make_per_layer_check(check: ArgumentCheck) -> ArgumentCheck:
    """Return a check of one value, or of a sequence with a value for each hidden layer of a network."""

    def check_per_layer(name: str, value: Any) -> Any:
        if not isinstance(value, list | tuple) or not value:
            return check(name, value)
        return tuple(check(name, item) for item in check_max_length(name, value, _MAX_LAYERS))

    return check_per_layer


def check_bool_or_integer(name: str, value: Any) -> bool:
    """Accept a bool or a non-negative integer, as R's engines accept `trace = 0` for `trace = FALSE`."""
    return check_bool(name, value) if isinstance(value, bool) else check_integer(name, value, 0) > 0
