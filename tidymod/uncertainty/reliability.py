"""The tables of calibration plots: observed event rates against predicted probabilities."""

import numpy as np
import pandas as pd

from tidymod.solvers.proportions import compute_wilson_bound
from tidymod.solvers.smoothing import fit_curve, inverse_logit


def _compute_critical_value(level: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf((1 + level) / 2)


def _build_rate_table(
    midpoints: np.ndarray, events: np.ndarray, totals: np.ndarray, level: float
) -> pd.DataFrame:
    """Return event rates with continuity-corrected Wilson intervals, as in R's `prop.test`."""
    midpoints, events, totals = (values[totals > 0] for values in (midpoints, events, totals))
    z, rate = _compute_critical_value(level), events / totals
    correction = np.minimum(0.5, np.abs(events - totals / 2))
    return pd.DataFrame(
        {
            "predicted_midpoint": midpoints,
            "event_rate": rate,
            "events": events.astype(np.int64),
            "total": totals,
            "lower": compute_wilson_bound(rate, totals, -z, correction),
            "upper": compute_wilson_bound(rate, totals, z, correction),
        }
    )


def compute_rates_by_bin(
    probability: np.ndarray, is_event: np.ndarray, level: float, count: int
) -> pd.DataFrame:
    """Return event rates in `count` equal bins. A value on a boundary belongs to the lower bin."""
    bins = (np.arange(1, count) / count).searchsorted(probability)
    midpoints = (np.arange(count) + 0.5) / count
    return _build_rate_table(
        midpoints, np.bincount(bins, is_event, count), np.bincount(bins, minlength=count), level
    )


def compute_rates_by_window(
    probability: np.ndarray, is_event: np.ndarray, level: float, width: float, step: float
) -> pd.DataFrame:
    centers = np.arange(int(1 / step + 1e-9) + 1) * step
    lows, highs = ((centers + side * width / 2).clip(0, 1).round(12) for side in (-1, 1))
    events, totals = (
        values.searchsorted(highs, side="right") - values.searchsorted(lows)
        for values in (np.sort(probability[is_event]), np.sort(probability))
    )
    return _build_rate_table((lows + highs) / 2, events, totals, level)


def compute_rates_by_curve(
    probability: np.ndarray, is_event: np.ndarray, level: float, smooth: bool
) -> pd.DataFrame:
    curve = fit_curve(probability, is_event, True, smooth)
    grid = np.linspace(0, 1, 101)
    link = curve.evaluate(grid)
    margin = _compute_critical_value(level) * curve.compute_std_error(grid)
    bounds = {"lower": inverse_logit(link - margin), "upper": inverse_logit(link + margin)}
    return pd.DataFrame({"estimate": grid, "prob": inverse_logit(link), **bounds})
