"""Checks which zero coefficients must stay at zero, without reading most of their columns.

A column's gradient is its product with the loss's slope. If the slope is a multiple of the previous one plus
a remainder, the gradient is the same multiple of the previous gradient, to within the product of the lengths
of the column and the remainder. A column is read only once these errors could hide a violation.
"""

import numpy as np

from tidymod.core.jit import compile_cached


class GradientScreen:
    """An estimate of the gradient in every coefficient of dense `columns`, with a bound on its error."""

    def __init__(self, columns: np.ndarray, class_count: int) -> None:
        self.columns = np.ascontiguousarray(columns)
        self.lengths = np.sqrt(np.vecdot(columns, columns))
        self.slope = np.zeros((class_count, columns.shape[1]))
        self.gradient, self.errors = np.zeros((2, class_count, len(columns)))

    def update(
        self, slope: np.ndarray, thresholds: np.ndarray, known_indices: np.ndarray, known_values: np.ndarray
    ) -> np.ndarray:
        """Return the flat gradient at `slope`, exact wherever its magnitude may reach `thresholds`.

        `known_values` is the exact gradient at the flat `known_indices`.
        """
        multiple = np.vdot(slope, self.slope) / (np.vdot(self.slope, self.slope) or 1.0)
        remainder = slope - multiple * self.slope
        self.slope, self.gradient = np.ascontiguousarray(slope), multiple * self.gradient
        self.errors *= abs(multiple)
        self.errors += np.sqrt(np.vecdot(remainder, remainder))[:, None] * self.lengths
        is_certain = (np.abs(self.gradient) + self.errors).ravel() < thresholds  # False for NaN
        is_certain[known_indices] = True
        indices = (~is_certain.reshape(self.errors.shape).all(axis=0)).nonzero()[0]
        _recompute_gradient(self.columns, self.slope, indices, self.gradient, self.errors)
        self.gradient.put(known_indices, known_values)
        self.errors.put(known_indices, 0)
        return self.gradient.ravel()


@compile_cached(fastmath={"reassoc", "contract"}, error_model="numpy", nogil=True)
def _recompute_gradient(
    columns: np.ndarray, slope: np.ndarray, indices: np.ndarray, gradient: np.ndarray, errors: np.ndarray
) -> None:
    """Set `gradient` to its exact value in the columns `indices`, without copying them."""
    # Reading two columns at once overlaps their cache misses.
    for position in range((len(indices) + 1) // 2):
        first, second = indices[position], indices[len(indices) // 2 + position]
        for k in range(len(slope)):
            first_product, second_product = 0.0, 0.0
            for i in range(columns.shape[1]):
                first_product += columns[first, i] * slope[k, i]
                second_product += columns[second, i] * slope[k, i]
            gradient[k, first], gradient[k, second] = first_product, second_product
            errors[k, first] = errors[k, second] = 0.0
