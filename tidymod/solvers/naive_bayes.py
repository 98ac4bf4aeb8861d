"""Naive Bayes as R's klaR: tables for factors, and kernel or normal densities for numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tidymod.solvers.classifier import (
    DegenerateClassError,
    ProbabilisticClassifier,
    compute_class_priors,
    validate_prediction_input,
)
from tidymod.solvers.families import softmax

_GRID_SIZE = 512
_ZERO_REPLACEMENT = 0.001  # klaR's replacement for a probability or a density of 0


def _estimate_kernel_densities(
    columns: np.ndarray, adjust: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return R's `density` of each row of `columns`: the grid's start, its step and the values."""
    ordered, present = np.sort(columns, axis=1), ~np.isnan(columns)
    counts, row_indices = present.sum(axis=1), np.arange(len(columns))

    def compute_quantile(probability: float) -> np.ndarray:
        position = probability * (counts - 1)
        below = ordered[row_indices, np.floor(position).astype(int)]
        above = ordered[row_indices, np.ceil(position).astype(int)]
        return below + position % 1 * (above - below)

    # Silverman's rule, with R's fallbacks where the values have no spread.
    low, high = compute_quantile(0), compute_quantile(1)
    deviation = np.where(high > low, np.nanstd(columns, axis=1, ddof=1), 0)
    spread = np.minimum(deviation, (compute_quantile(0.75) - compute_quantile(0.25)) / 1.34)
    for fallback in (deviation, np.abs(low), 1):
        spread = np.where(spread > 0, spread, fallback)
    bandwidth = (adjust * 0.9 * spread * counts**-0.2)[:, None]

    # Bin the values on a wider grid, convolve by FFT, and interpolate onto the final grid.
    origin, span = low[:, None] - 7 * bandwidth, (high - low)[:, None] + 14 * bandwidth
    bin_width = span / (_GRID_SIZE - 1)
    positions = ((columns - origin) / bin_width + 2 * _GRID_SIZE * row_indices[:, None])[present]
    bins, size = positions.astype(np.intp), 2 * _GRID_SIZE * len(columns)
    mass = np.bincount(bins, bins + 1 - positions, size) + np.bincount(bins + 1, positions - bins, size)
    lags = np.minimum(np.arange(2 * _GRID_SIZE), np.arange(2 * _GRID_SIZE, 0, -1))
    kernel = np.exp(-0.5 * np.square(lags * bin_width / bandwidth)) / (
        bandwidth * np.sqrt(2 * np.pi) * counts[:, None]
    )
    smooth = np.fft.irfft(np.fft.rfft(mass.reshape(len(columns), -1)) * np.fft.rfft(kernel))
    # Far from the data the density is rounding error, which must not be negative.
    smooth = np.maximum(smooth, 1e-16 * smooth.max(axis=1, keepdims=True))
    step = (span - 8 * bandwidth) / (_GRID_SIZE - 1)
    grid_positions = (4 * bandwidth + step * np.arange(_GRID_SIZE)) / bin_width
    left, right = (
        np.take_along_axis(smooth, grid_positions.astype(np.intp) + side, axis=1) for side in (0, 1)
    )
    return low - 3 * bandwidth[:, 0], step[:, 0], left + grid_positions % 1 * (right - left)


def _compute_safe_log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.where(probabilities > 0, probabilities, _ZERO_REPLACEMENT))


@dataclass(eq=False, repr=False)
class NaiveBayes(ProbabilisticClassifier):
    """`levels` gives each column's number of levels, or 0 for a number. A factor's column holds its codes.

    Missing values are left out, column by column. `interpolate` reads a kernel density between its grid's
    points, as the naivebayes package does; klaR takes the nearest. The other arguments are klaR's.
    """

    usekernel: bool = True
    adjust: float = 1.0
    fL: float = 0.0
    prior: Sequence[float] | None = None
    levels: np.ndarray | None = None
    interpolate: bool = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        x, codes = self._validate_training_data(X, y, ensure_all_finite="allow-nan")
        class_count = len(self.classes_)
        self.priors_ = compute_class_priors(self.prior, np.bincount(codes))
        levels = np.zeros(x.shape[1], dtype=int) if self.levels is None else np.asarray(self.levels)
        self.numeric_ = np.flatnonzero(levels == 0)
        self.tables_ = {
            j: self._estimate_level_probabilities(x[:, j], codes, levels[j]) for j in np.flatnonzero(levels)
        }
        numeric_columns = x.T[self.numeric_]
        self.densities_ = [
            self._estimate_density(numeric_columns.compress(codes == code, axis=1), code)
            for code in range(class_count)
        ]
        return self

    def _estimate_level_probabilities(
        self, column: np.ndarray, codes: np.ndarray, level_count: int
    ) -> np.ndarray:
        is_observed, class_count = ~np.isnan(column), len(self.classes_)
        cells = codes[is_observed] * level_count + column[is_observed].astype(np.intp)
        counts = (
            np.bincount(cells, minlength=class_count * level_count).reshape(class_count, level_count)
            + self.fL
        )
        return counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)

    def _estimate_density(self, columns: np.ndarray, code: int) -> tuple[np.ndarray, ...]:
        if not len(columns):
            return ()
        if len(undersized := np.flatnonzero(np.count_nonzero(~np.isnan(columns), axis=1) < 2)):
            raise DegenerateClassError(
                "A density needs at least two values in each class.", code, self.numeric_[undersized]
            )
        if self.usekernel:
            start, step, values = _estimate_kernel_densities(columns, self.adjust)
            return start, step, values if self.interpolate else np.log(values)
        if len(constant := np.flatnonzero(np.nanmin(columns, axis=1) == np.nanmax(columns, axis=1))):
            raise DegenerateClassError(
                "A normal density needs values that vary in each class.", code, self.numeric_[constant]
            )
        return np.nanmean(columns, axis=1), np.nanstd(columns, axis=1, ddof=1)

    def _compute_log_density(self, numbers: np.ndarray, density: tuple[np.ndarray, ...]) -> np.ndarray:
        positions = (numbers - density[0]) / density[1]
        if not self.usekernel:
            return _compute_safe_log(np.exp(-0.5 * positions * positions) / (density[1] * np.sqrt(2 * np.pi)))
        positions, starts = np.clip(positions, 0, _GRID_SIZE - 1), _GRID_SIZE * np.arange(numbers.shape[1])
        if not self.interpolate:
            return density[2].take(np.ceil(positions - 0.5).astype(np.intp) + starts)
        below = np.minimum(positions.astype(np.intp), _GRID_SIZE - 2)
        left, right = density[2].take(below + starts), density[2].take(below + starts + 1)
        return np.log(left + (positions - below) * (right - left))

    def predict_proba(self, X: Any) -> np.ndarray:
        x = validate_prediction_input(self, X, ensure_all_finite="allow-nan")
        scores = np.repeat(np.log(self.priors_)[:, None], len(x), axis=1)
        for j, table in self.tables_.items():
            padded = np.column_stack([_compute_safe_log(table), np.zeros(len(table))])
            scores += padded.take(np.nan_to_num(x[:, j], nan=-1).astype(np.intp), axis=1)
        # Blocks stay in the processor's cache.
        for start in range(0, len(x) if len(self.numeric_) else 0, 2048):
            numbers = x[start : start + 2048, self.numeric_]
            is_observed = ~np.isnan(numbers)
            numbers = np.where(is_observed, numbers, 0)
            for score, density in zip(scores, self.densities_, strict=True):
                score[start : start + 2048] += np.einsum(
                    "ij,ij->i", self._compute_log_density(numbers, density), is_observed
                )
        return softmax(scores.T)
