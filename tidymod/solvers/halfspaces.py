"""The compiled loop of halfspace depth."""

import numpy as np

from tidymod.core.jit import compile_cached


@compile_cached(nogil=True)
def update_min_halfspace_counts(
    projected: np.ndarray, projections: np.ndarray, min_counts: np.ndarray
) -> None:
    """Reduce `min_counts` to the fewest rows on one side of each point. Array rows are directions."""
    row_count = projections.shape[1]
    for direction in range(len(projected)):
        values, ordered = projected[direction], projections[direction]
        tolerance = 1e-12 * (ordered[-1] - ordered[0])  # a training row must count itself despite rounding
        for point in range(len(values)):
            # Few points are more extreme along a new direction than they were along every earlier one.
            count, low, high = min_counts[point], values[point] - tolerance, values[point] + tolerance
            if count and high < ordered[count - 1]:
                min_counts[point] = np.searchsorted(ordered[:count], high, side="right")
            elif count and low > ordered[row_count - count]:
                min_counts[point] = count - np.searchsorted(ordered[row_count - count :], low)
