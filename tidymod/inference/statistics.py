"""Statistics vectorized over replicates. Each array has one row per replicate, or one broadcast row."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError

MAX_CONTINGENCY_CELLS = 10_000_000


class StatisticInputs(NamedTuple):
    y: np.ndarray  # Numbers, a success indicator, or level codes for Chisq.
    x: Any = None  # Numbers, an indicator of the first of two groups, or level codes for Chisq and F.
    null: Any = None  # the point null's value
    level_counts: tuple[int, ...] = ()  # The level count of each variable.
    correct: bool = True
    trim: float = 0  # the fraction that a mean drops at each end
    var_equal: bool = False


class Moments(NamedTuple):
    count: Any
    mean: Any
    variance: Any


def _compute_row_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a @ b[0] if len(b) == 1 else b @ a[0] if len(a) == 1 else np.einsum("ij,ij->i", a, b)


def _center_rows(y: np.ndarray) -> np.ndarray:
    return y - y.mean(axis=1, keepdims=True)


def _compute_trimmed_mean(y: np.ndarray, member: np.ndarray, trim: float) -> np.ndarray:
    """Return R's `mean(trim=)` of the values where `member` is one. From 0.5 on, it is the median."""
    ordered = np.sort(np.where(member > 0, y, np.nan), axis=1)
    count = member.sum(axis=1, keepdims=True)
    dropped = np.minimum(np.floor(count * trim), np.maximum(count - 1, 0) // 2)
    ranks = np.arange(y.shape[1])
    kept = (ranks >= dropped) & (ranks < count - dropped)
    return np.where(kept, ordered, 0).sum(axis=1) / kept.sum(axis=1)


def _compute_mean(inputs: StatisticInputs) -> np.ndarray:
    return (
        _compute_trimmed_mean(inputs.y, np.ones((1, inputs.y.shape[1])), inputs.trim)
        if inputs.trim
        else inputs.y.mean(axis=1)
    )


def _compute_group_means(inputs: StatisticInputs) -> list[np.ndarray]:
    if inputs.trim:
        return [_compute_trimmed_mean(inputs.y, member, inputs.trim) for member in (inputs.x, 1 - inputs.x)]
    return [_compute_row_dots(inputs.y, member) / member.sum(axis=1) for member in (inputs.x, 1 - inputs.x)]


def compute_sample_moments(y: np.ndarray, member: np.ndarray | None = None) -> Moments:
    """Return the count, mean and variance of the values of `y` where `member` is one."""
    member = np.ones((1, y.shape[1])) if member is None else member
    count = member.sum(axis=1)
    mean = _compute_row_dots(y, member) / count
    return Moments(count, mean, _compute_row_dots(np.square(y - mean[:, None]), member) / (count - 1))


def compute_mean_standard_error(groups: list[Moments], pooled: bool = False) -> tuple[Any, Any]:
    """Return the standard error of one mean or of a difference of two, and its degrees of freedom."""
    if pooled:
        df = sum(group.count - 1 for group in groups)
        variance = sum(np.nan_to_num(group.variance) * (group.count - 1) for group in groups) / df
        return np.sqrt(variance * sum(1 / group.count for group in groups)), df
    variance = sum(group.variance / group.count for group in groups)
    if len(groups) == 1:
        return np.sqrt(variance), groups[0].count - 1
    welch_denominator = sum((group.variance / group.count) ** 2 / (group.count - 1) for group in groups)
    return np.sqrt(variance), variance**2 / welch_denominator


def compute_moments_by_group(inputs: StatisticInputs) -> list[Moments]:
    members = [None] if inputs.x is None else [inputs.x, 1 - inputs.x]
    return [compute_sample_moments(inputs.y, member) for member in members]


def _compute_t_statistic(inputs: StatisticInputs) -> np.ndarray:
    groups = compute_moments_by_group(inputs)
    estimate = groups[0].mean if inputs.x is None else groups[0].mean - groups[1].mean
    return (estimate - (inputs.null or 0)) / compute_mean_standard_error(groups, inputs.var_equal)[0]


def _compute_z_statistic(inputs: StatisticInputs) -> np.ndarray:
    proportion, n = inputs.y.mean(axis=1), inputs.y.shape[1]
    if inputs.x is None:
        return (proportion - inputs.null) / np.sqrt(inputs.null * (1 - inputs.null) / n)
    first_count = inputs.x.sum(axis=1)
    return _compute_mean_difference(inputs) / np.sqrt(
        proportion * (1 - proportion) * (1 / first_count + 1 / (n - first_count))
    )


def _compute_median(y: np.ndarray, member: np.ndarray) -> np.ndarray:
    if len(member) == 1 and member.any():
        return np.median(y[:, member[0] > 0], axis=1)
    return _compute_trimmed_mean(y, member, 0.5)


def _compute_mean_difference(inputs: StatisticInputs) -> np.ndarray:
    return np.subtract(*_compute_group_means(inputs))


def _compute_mean_ratio(inputs: StatisticInputs) -> np.ndarray:
    return np.divide(*_compute_group_means(inputs))


def _compute_odds_ratio(inputs: StatisticInputs) -> np.ndarray:
    first, second = _compute_group_means(inputs)
    return first * (1 - second) / (second * (1 - first))


def _compute_slope(inputs: StatisticInputs) -> np.ndarray:
    x = _center_rows(inputs.x)
    return _compute_row_dots(_center_rows(inputs.y), x) / _compute_row_dots(x, x)


def compute_correlation_statistic(inputs: StatisticInputs) -> np.ndarray:
    x, y = _center_rows(inputs.x), _center_rows(inputs.y)
    return np.clip(
        _compute_row_dots(x, y) / np.sqrt(_compute_row_dots(x, x) * _compute_row_dots(y, y)), -1, 1
    )


def count_codes_by_replicate(codes: np.ndarray, size: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Return each replicate's count, or sum of `weights`, for each code below `size`."""
    replicate_count = max(len(codes), 0 if weights is None else len(weights))
    bin_indices = codes + np.arange(0, replicate_count * size, size)[:, None]
    flat_weights = None if weights is None else np.broadcast_to(weights, bin_indices.shape).ravel()
    return np.bincount(bin_indices.ravel(), flat_weights, replicate_count * size).reshape(
        replicate_count, size
    )


def _compute_f_statistic(inputs: StatisticInputs) -> np.ndarray:
    y = _center_rows(inputs.y)
    counts = count_codes_by_replicate(inputs.x, inputs.level_counts[1])
    between_squares = np.nansum(
        np.square(count_codes_by_replicate(inputs.x, inputs.level_counts[1], y)) / counts, axis=1
    )
    group_count = np.count_nonzero(counts, axis=1)
    df = np.where((group_count > 1) & (group_count < y.shape[1]), y.shape[1] - group_count, np.nan)
    return (
        between_squares / (group_count - 1) / (np.maximum(_compute_row_dots(y, y) - between_squares, 0) / df)
    )


def build_cross_tables(y: np.ndarray, x: np.ndarray, levels: tuple[int, ...]) -> np.ndarray:
    if levels[0] * levels[1] > max(MAX_CONTINGENCY_CELLS // max(len(y), len(x)), 4 * y.shape[1]):
        raise DataError(f"A table of {levels[0]:,} by {levels[1]:,} levels is too large. Pool rare levels.")
    return count_codes_by_replicate(y * levels[1] + x, levels[0] * levels[1]).reshape(-1, *levels)


def compute_expected_counts(tables: np.ndarray) -> np.ndarray:
    rows = tables.sum(axis=-1, keepdims=True)
    columns = tables.sum(axis=-2, keepdims=True)
    return rows * (columns / rows.sum(axis=-2, keepdims=True))


def compute_pearson_statistic(
    observed: np.ndarray, expected: np.ndarray, correct: bool = False
) -> np.ndarray:
    """Return Pearson's chi-squared over the last two axes, skipping cells with 0 observed and 0 expected."""
    deviations = np.abs(observed - expected)
    if correct:
        deviations = deviations - np.minimum(deviations.min(axis=(-2, -1), keepdims=True), 0.5)
    return np.nansum(np.square(deviations) / expected, axis=(-2, -1))


def _compute_chi_squared(inputs: StatisticInputs) -> np.ndarray:
    if inputs.x is None:
        return compute_pearson_statistic(
            count_codes_by_replicate(inputs.y, inputs.level_counts[0])[:, None],
            inputs.null * inputs.y.shape[1],
        )
    tables = build_cross_tables(inputs.y, inputs.x, inputs.level_counts)
    return compute_pearson_statistic(
        tables, compute_expected_counts(tables), inputs.correct and inputs.level_counts == (2, 2)
    )


class StatisticDefinition(NamedTuple):
    compute: Callable[[StatisticInputs], np.ndarray]
    variable_types: tuple[tuple[str, ...], ...]  # The supported (response, explanatory) variable types.
    uses_level_codes: bool = False


_ONE_NUMERIC, _ONE_BINARY = (("numeric",),), (("binary",),)
_NUMERIC_BY_BINARY = (("numeric", "binary"),)
_BINARY_BY_BINARY = (("binary", "binary"),)
_NUMERIC_BY_NUMERIC = (("numeric", "numeric"),)
_FACTOR_TYPES = ("binary", "multinomial")
_CONTINGENCY_TYPES = tuple((y, *x) for y in _FACTOR_TYPES for x in ((), _FACTOR_TYPES[:1], _FACTOR_TYPES[1:]))

STATISTICS = {
    "mean": StatisticDefinition(_compute_mean, _ONE_NUMERIC),
    "median": StatisticDefinition(lambda inputs: np.median(inputs.y, axis=1), _ONE_NUMERIC),
    "sum": StatisticDefinition(lambda inputs: inputs.y.sum(axis=1), _ONE_NUMERIC),
    "sd": StatisticDefinition(
        lambda inputs: np.sqrt(compute_sample_moments(inputs.y).variance), _ONE_NUMERIC
    ),
    "prop": StatisticDefinition(_compute_mean, _ONE_BINARY),
    "count": StatisticDefinition(lambda inputs: inputs.y.sum(axis=1), _ONE_BINARY),
    "diff in means": StatisticDefinition(_compute_mean_difference, _NUMERIC_BY_BINARY),
    "diff in medians": StatisticDefinition(
        lambda inputs: _compute_median(inputs.y, inputs.x) - _compute_median(inputs.y, 1 - inputs.x),
        _NUMERIC_BY_BINARY,
    ),
    "diff in props": StatisticDefinition(_compute_mean_difference, _BINARY_BY_BINARY),
    "Chisq": StatisticDefinition(_compute_chi_squared, _CONTINGENCY_TYPES, uses_level_codes=True),
    "F": StatisticDefinition(
        _compute_f_statistic, (("numeric", "multinomial"), *_NUMERIC_BY_BINARY), uses_level_codes=True
    ),
    "slope": StatisticDefinition(_compute_slope, _NUMERIC_BY_NUMERIC),
    "correlation": StatisticDefinition(compute_correlation_statistic, _NUMERIC_BY_NUMERIC),
    "t": StatisticDefinition(_compute_t_statistic, _ONE_NUMERIC + _NUMERIC_BY_BINARY),
    "z": StatisticDefinition(_compute_z_statistic, _ONE_BINARY + _BINARY_BY_BINARY),
    "ratio of props": StatisticDefinition(_compute_mean_ratio, _BINARY_BY_BINARY),
    "ratio of means": StatisticDefinition(_compute_mean_ratio, _NUMERIC_BY_BINARY),
    "odds ratio": StatisticDefinition(_compute_odds_ratio, _BINARY_BY_BINARY),
}
