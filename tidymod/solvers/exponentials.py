"""An exponential in plain arithmetic, which the compiler can vectorize, unlike calls to libm.

The network kernels need this for speed: `expm1` takes a third of the time of `math.expm1` in a compiled loop.
"""

import math

from numba import njit

_TAYLOR_COEFFICIENTS = tuple(1 / math.factorial(power) for power in range(13, 0, -1))


@njit(inline="always")
def expm1(z: float) -> float:
    """exp(z) - 1 to about 1e-14 of 1 + exp(z), from -40 to 40."""
    small, excess = z / 128, 0.0
    for coefficient in _TAYLOR_COEFFICIENTS:
        excess = (excess + coefficient) * small
    for _ in range(7):
        excess *= excess + 2
    return excess
