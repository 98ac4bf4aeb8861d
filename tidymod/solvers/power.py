"""Box-Cox and Yeo-Johnson transformations, with the powers of many columns estimated together."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

# A power this close to 0 means a logarithm, and an estimate this close to a limit is discarded.
POWER_TOLERANCE = 0.001
_GOLDEN_SECTION = (3 - 5**0.5) / 2
_CHUNK_VALUES = 32_768  # the work arrays of a chunk of columns stay in the CPU cache


def minimize_brent_batch(
    objective: Callable[[np.ndarray, np.ndarray], np.ndarray],
    function_count: int,
    low: float,
    high: float,
    tolerance: float,
) -> np.ndarray:
    """Run Brent's method on several functions at once, with the stopping rule of R's `optimize`.

    `objective(points, indices)` evaluates the functions at `indices`, each at its own point.
    """
    minimizers, indices = np.empty(function_count), np.arange(function_count)
    left, right = np.full(function_count, low), np.full(function_count, high)
    # the best, second-best and previous second-best points
    points = np.full((3, function_count), low + _GOLDEN_SECTION * (high - low))
    values = np.tile(objective(points[0], indices), (3, 1))
    step, previous_step = np.zeros(function_count), np.zeros(function_count)
    while True:
        min_step = np.finfo(float).eps ** 0.5 * np.abs(points[0]) + tolerance / 3
        middle = (left + right) / 2
        unconverged = np.abs(points[0] - middle) > 2 * min_step - (right - left) / 2
        minimizers[indices] = points[0]
        if not unconverged.any():
            return minimizers
        if not unconverged.all():
            state: Any = (indices, left, right, points, values, step, previous_step, min_step, middle)
            indices, left, right, points, values, step, previous_step, min_step, middle = (
                array[..., unconverged] for array in state
            )
        best = points[0]
        shift, use_parabola = _compute_parabolic_step(points, values, previous_step, left, right)
        use_parabola &= np.abs(previous_step) > min_step
        near_bound = (best + shift - left < 2 * min_step) | (right - (best + shift) < 2 * min_step)
        shift = np.where(near_bound, np.where(best < middle, min_step, -min_step), shift)
        previous_step = np.where(use_parabola, step, np.where(best < middle, right, left) - best)
        step = np.where(use_parabola, shift, _GOLDEN_SECTION * previous_step)
        trial = best + np.where(np.abs(step) >= min_step, step, np.where(step > 0, min_step, -min_step))
        value = objective(trial, indices)

        is_best = value <= values[0]
        is_second = is_best | (value <= values[1]) | (points[1] == best)
        is_third = (value <= values[2]) | (points[2] == best) | (points[2] == points[1])
        worse_point = np.where(is_best, best, trial)
        raises_left = (trial < best) != is_best
        left, right = np.where(raises_left, worse_point, left), np.where(raises_left, right, worse_point)
        for ranked, new in ((points, trial), (values, value)):
            ranked[2] = np.where(is_second, ranked[1], np.where(is_third, new, ranked[2]))
            ranked[1] = np.where(is_best, ranked[0], np.where(is_second, new, ranked[1]))
            ranked[0] = np.where(is_best, new, ranked[0])


def _compute_parabolic_step(
    points: np.ndarray, values: np.ndarray, previous_step: np.ndarray, left: np.ndarray, right: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the step to the vertex through three points, and whether it is short and within bounds."""
    to_second, to_third = points[0] - points[1:]
    r, q = to_second * (values[0] - values[2]), to_third * (values[0] - values[1])
    shift = (to_second * r - to_third * q) / (2 * (q - r))
    is_short = np.abs(shift) < np.abs(previous_step) / 2
    return shift, is_short & (shift > left - points[0]) & (shift < right - points[0])


class LogColumns(NamedTuple):
    """Columns-by-rows logarithms, from which a power of the values costs one exponential."""

    logs: np.ndarray  # for Yeo-Johnson, with the sign of the value
    power_offsets: np.ndarray | None = None  # 2 where Yeo-Johnson mirrors the curve, and otherwise 0

    @classmethod
    def for_box_cox(cls, x: np.ndarray) -> LogColumns:
        return cls(np.log(x.T))

    @classmethod
    def for_yeo_johnson(cls, x: np.ndarray) -> LogColumns:
        logs, negative = np.log1p(np.abs(x.T)), x.T < 0
        return cls(np.copysign(logs, x.T, out=logs), 2.0 * negative) if negative.any() else cls(logs)

    def take(self, columns: np.ndarray | slice) -> LogColumns:
        offsets = None if self.power_offsets is None else self.power_offsets[columns]
        return LogColumns(self.logs[columns], offsets)

    def transform(self, lambdas: np.ndarray) -> np.ndarray:
        power = lambdas[:, None] if self.power_offsets is None else lambdas[:, None] - self.power_offsets
        result = power * self.logs
        np.exp(result, out=result)
        result -= 1
        result /= power
        for column in np.flatnonzero(np.abs(np.abs(lambdas - 1) - 1) < POWER_TOLERANCE):
            np.copyto(result[column], self.logs[column], where=np.abs(power[column]) < POWER_TOLERANCE)
        return result

    def estimate_powers(self, low: float, high: float) -> np.ndarray:
        """Return each column's maximum-likelihood power, or NaN if at a limit. Missing values are ignored."""
        present = ~np.isnan(self.logs)
        counts, has_missing = present.sum(axis=1), not present.all()
        filled = self._replace(logs=np.where(present, self.logs, 0)) if has_missing else self
        jacobian, chunk_size = filled.logs.sum(axis=1), max(_CHUNK_VALUES // max(self.logs.shape[1], 1), 1)

        def compute_variances(lambdas: np.ndarray, indices: np.ndarray) -> np.ndarray:
            is_contiguous = indices[-1] - indices[0] < len(indices)
            columns = (
                slice(indices[0], indices[-1] + 1) if is_contiguous else indices
            )  # a slice is not copied
            row_counts = counts[indices]
            z = filled.take(columns).transform(lambdas)
            mean = z.sum(axis=1) / row_counts
            z -= mean[:, None]
            if has_missing:
                z *= present[columns]
            # A strongly negative power leaves few digits. Then it matters that R's mean is correctly rounded.
            mean_error = z.sum(axis=1) / row_counts
            return np.vecdot(z, z) / row_counts - mean_error**2 + (mean + mean_error - mean - mean_error) ** 2

        def compute_negative_log_likelihood(lambdas: np.ndarray, indices: np.ndarray) -> np.ndarray:
            chunks = (slice(start, start + chunk_size) for start in range(0, len(indices), chunk_size))
            variances = np.concatenate(
                [compute_variances(lambdas[chunk], indices[chunk]) for chunk in chunks]
            )
            value = counts[indices] / 2 * np.log(variances) - (lambdas - 1) * jacobian[indices]
            return np.where(np.isfinite(value), value, np.finfo(float).max)

        lambdas = minimize_brent_batch(compute_negative_log_likelihood, len(counts), low, high, 1e-4)
        return np.where(
            (lambdas - low <= POWER_TOLERANCE) | (high - lambdas <= POWER_TOLERANCE), np.nan, lambdas
        )


def invert_power(z: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Return the logarithms that `LogColumns.transform` maps to `z`, or NaN if there are none."""
    return np.where(np.abs(power) < POWER_TOLERANCE, z, np.log1p(power * z) / power)
