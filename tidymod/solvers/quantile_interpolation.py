"""Estimates quantiles at new levels from those at known levels, for many distributions at once."""

import numpy as np
from scipy.interpolate import CubicHermiteSpline, make_interp_spline
from scipy.special import logit


def _compute_spline_slopes(levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the slopes of the spline of Forsythe, Malcolm and Moler, for `values` with a row per level.

    At each end, its third derivative is that of the polynomial through the four nearest points.
    """
    if len(levels) <= 4:
        return make_interp_spline(levels, values, len(levels) - 1)(levels, nu=1)
    end_conditions = tuple(
        [(3, make_interp_spline(levels[points], values[points], 3)(levels[points][0], nu=3))]
        for points in (slice(4), slice(-4, None))
    )
    return make_interp_spline(levels, values, 3, bc_type=end_conditions)(levels, nu=1)


def _interpolate_quantiles(
    levels: np.ndarray, values: np.ndarray, targets: np.ndarray, is_cubic: bool
) -> np.ndarray:
    """Interpolate by Hyman's (1983) monotone cubic, or linearly where the quantiles cross."""
    result = make_interp_spline(levels, values, 1)(targets)
    secants = np.diff(values, axis=0) / np.diff(levels)[:, None]
    if is_cubic and (is_monotone := (secants >= 0).all(axis=0)).any():
        values, secants = values[:, is_monotone], np.pad(secants[:, is_monotone], ((1, 1), (0, 0)), "edge")
        slopes = np.clip(_compute_spline_slopes(levels, values), 0, 3 * np.minimum(secants[:-1], secants[1:]))
        result[:, is_monotone] = CubicHermiteSpline(levels, values, slopes)(targets)
    return result


def _extrapolate_quantiles(levels: np.ndarray, values: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Extend the line through two points, on the logit scale of the levels."""
    first, second = logit(levels)
    return values[0] + np.outer((logit(targets) - first) / (second - first), values[1] - values[0])


def interpolate_quantiles(
    levels: np.ndarray, matrix: np.ndarray, targets: np.ndarray, is_cubic: bool = True
) -> np.ndarray:
    """Return the quantiles at the increasing `targets`, for a finite `matrix` with two or more columns."""
    is_below, is_above = targets < levels[0], targets > levels[-1]
    knots = np.union1d(levels, targets[~is_below & ~is_above])
    values = _interpolate_quantiles(levels, matrix.T, knots, is_cubic)
    values[np.searchsorted(knots, levels)] = matrix.T
    parts = (
        _extrapolate_quantiles(knots[:2], values[:2], targets[is_below]),
        values[np.isin(knots, targets)],
        _extrapolate_quantiles(knots[-2:], values[-2:], targets[is_above]),
    )
    return np.concatenate(parts).T
