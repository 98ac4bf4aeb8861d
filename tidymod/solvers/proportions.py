"""The confidence interval of a proportion."""

import numpy as np


def compute_wilson_bound(
    proportion: np.ndarray, n: np.ndarray, z: float, correction: float | np.ndarray
) -> np.ndarray:
    """Return a bound of the Wilson score interval: the upper one if `z` is positive, else the lower.

    `n` is the number of trials, and `correction` the continuity correction as a number of events.
    """
    limit = float(z > 0)
    corrected = np.clip(proportion + np.sign(z) * correction / n, 0, 1)
    spread = np.sqrt(corrected * (1 - corrected) / n + (z / (2 * n)) ** 2)
    bound = (corrected + z * z / (2 * n) + z * spread) / (1 + z * z / n)
    return np.where(np.isinf(z) | (corrected == limit), limit, np.clip(bound, 0, 1))
