"""Risk sets of right-censored times, and the step functions that are estimated from them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# Relative to the mean time. As in R, 0.1 + 0.2 and 0.3 are a tie.
_TIE_TOLERANCE = float(np.finfo(float).eps) ** 0.5
_MAX_LOG_RISK = 600.0  # so that exp() is finite
_CHEBYSHEV_DEGREE = 17


def evaluate_step_function(
    times: np.ndarray, values: np.ndarray, points: np.ndarray, initial_value: float
) -> np.ndarray:
    """Evaluate right-continuous step functions, whose last axis matches the sorted `times`, at `points`."""
    padded = np.concatenate([np.full((*values.shape[:-1], 1), initial_value), values], axis=-1)
    return padded[..., np.searchsorted(times, points, side="right")]


def compute_restricted_mean(times: np.ndarray, survival: np.ndarray, end_time: float) -> np.ndarray:
    """Return the area from 0 to `end_time` under survival curves, whose last axis matches `times`."""
    widths = np.diff(np.minimum(times, end_time), prepend=0, append=end_time)
    return widths[0] + survival @ widths[1:]


def merge_close_times(sorted_times: np.ndarray) -> np.ndarray:
    """Replace each run of times that differ only by rounding error with its first value."""
    gaps = np.diff(sorted_times)
    if not len(distinct := sorted_times[1:][gaps > 0]):
        return sorted_times
    tolerance = _TIE_TOLERANCE * (np.abs(distinct).sum() + abs(sorted_times[0])) / (len(distinct) + 1)
    is_first = np.concatenate([[True], gaps > tolerance])
    return sorted_times[is_first][np.cumsum(is_first) - 1]


class RiskSets:
    """Rows grouped by stratum and distinct time. A group's risk set is it and its stratum's later groups.

    Arrays with a value for each row are sorted by `order`. `strata` are codes below `stratum_count`.
    """

    def __init__(
        self,
        time: np.ndarray,
        is_event: np.ndarray,
        weights: np.ndarray | None = None,
        strata: np.ndarray | None = None,
        stratum_count: int = 1,
    ) -> None:
        order = np.argsort(time)
        time, codes = merge_close_times(time[order]), np.zeros(len(time), dtype=np.intp)
        if strata is not None:
            by_stratum = np.argsort(strata[order], kind="stable")
            order, time = order[by_stratum], time[by_stratum]
            codes = strata[order]
        is_first = np.concatenate([[True], (time[1:] != time[:-1]) | (codes[1:] != codes[:-1])])
        self.order, self.is_event = order, is_event[order]
        self.weights = np.ones(len(time)) if weights is None else weights[order]
        self.groups, self.first_rows = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        self.times = time[self.first_rows]
        # Stratum `i` has the groups from `stratum_starts[i]` up to `stratum_starts[i + 1]`.
        self.stratum_starts = np.searchsorted(codes[self.first_rows], np.arange(stratum_count + 1))

    def sum_by_group(self, row_values: np.ndarray) -> np.ndarray:
        """Sum along the last axis."""
        if len(self.times) == len(self.order):
            return row_values
        return np.add.reduceat(row_values, self.first_rows, axis=-1)

    def accumulate(self, group_values: np.ndarray, operation: np.ufunc = np.add, step: int = 1) -> np.ndarray:
        """Accumulate the last axis within each stratum: forward in time, or backward if `step` is -1."""
        result = np.empty(group_values.shape)
        for start, stop in pairwise(self.stratum_starts.tolist()):
            source, target = group_values[..., start:stop], result[..., start:stop]
            operation.accumulate(source[..., ::step], axis=-1, out=target[..., ::step])
        return result

    def sum_at_risk(self, row_values: np.ndarray) -> np.ndarray:
        """Return the sum over each group's risk set, along the last axis."""
        return self.accumulate(self.sum_by_group(row_values), step=-1)

    def count_events(self) -> np.ndarray:
        return self.sum_by_group(self.weights * self.is_event)

    def compute_kaplan_meier(self) -> np.ndarray:
        """Return the survival probability at each of `times`."""
        return self.accumulate(1 - self.count_events() / self.sum_at_risk(self.weights), np.multiply)


class EventTerms:
    """The terms of Cox's partial likelihood, one for each event, with Efron's or Breslow's rule for ties."""

    def __init__(self, risk_sets: RiskSets, ties: str = "efron") -> None:
        self.risk_sets, self.groups = risk_sets, risk_sets.groups[risk_sets.is_event]
        tie_counts = np.bincount(self.groups, minlength=len(risk_sets.times))[self.groups]
        self.weights = risk_sets.count_events()[self.groups] / tie_counts
        # Efron's rule removes this fraction of the tied events from each term's risk set.
        ranks = np.arange(len(self.groups)) - np.searchsorted(self.groups, self.groups)
        self.fractions = ranks / tie_counts * (ties == "efron")

    def sum_at_risk(self, row_values: np.ndarray) -> np.ndarray:
        """Return the sum over each term's risk set, along the last axis."""
        sums = self.risk_sets.sum_at_risk(row_values).take(self.groups, axis=-1)
        if self.fractions.any():
            tied_sums = self.risk_sets.sum_by_group(row_values * self.risk_sets.is_event)
            sums -= self.fractions * tied_sums.take(self.groups, axis=-1)
        return sums

    def sum_by_group(self, term_values: np.ndarray) -> np.ndarray:
        return np.bincount(self.groups, term_values, len(self.risk_sets.times))

    def sum_by_row(self, term_values: np.ndarray) -> np.ndarray:
        """For each row, sum `term_values` over the risk sets that hold it, with Efron's fractions removed."""
        groups = self.risk_sets.groups
        sums = self.risk_sets.accumulate(self.sum_by_group(term_values))[groups]
        return sums - self.risk_sets.is_event * self.sum_by_group(term_values * self.fractions)[groups]

    def estimate_baseline(self, log_risks: np.ndarray) -> BaselineHazard:
        """Return the baseline hazard for the training rows' linear predictor, in their original order."""
        risk_sets, center = self.risk_sets, float(log_risks.max())
        risks = risk_sets.weights * _to_relative_risks(log_risks[risk_sets.order] - center)
        increments = self.sum_by_group(self.weights / self.sum_at_risk(risks))
        event_groups = np.flatnonzero(increments)
        return BaselineHazard(
            risk_sets.times[event_groups],
            risk_sets.accumulate(increments)[event_groups],
            np.searchsorted(event_groups, risk_sets.stratum_starts),
            center,
            float(risk_sets.times.max()),
        )


def _to_relative_risks(log_risks: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(log_risks, -_MAX_LOG_RISK, _MAX_LOG_RISK))


class BaselineHazard(NamedTuple):
    """Each stratum's cumulative hazard at its event times, for the linear predictor `center`."""

    times: np.ndarray
    cumulative_hazards: np.ndarray
    stratum_starts: np.ndarray
    center: float
    end_time: float  # the last training time, where the mean is restricted

    def _iter_strata(self, strata: np.ndarray | None) -> Iterator[tuple[np.ndarray | slice, slice]]:
        """Yield the rows of each stratum in `strata`, and its slice of `times`."""
        if strata is None:
            yield slice(None), slice(None)
            return
        order = np.argsort(strata, kind="stable")
        codes, first_rows = np.unique(strata[order], return_index=True)
        for code, rows in zip(codes.tolist(), np.split(order, first_rows[1:]), strict=True):
            yield rows, slice(*self.stratum_starts[code : code + 2])

    def compute_survival(
        self, log_risks: np.ndarray, strata: np.ndarray | None, eval_time: np.ndarray
    ) -> np.ndarray:
        """Return the survival probabilities, with shape (row_count, time_count)."""
        risks = _to_relative_risks(log_risks - self.center)
        exponents = np.empty((len(risks), len(eval_time)))
        for rows, span in self._iter_strata(strata):
            hazards = evaluate_step_function(self.times[span], self.cumulative_hazards[span], eval_time, 0)
            exponents[rows] = risks[rows, None] * -hazards
        return np.exp(exponents, out=exponents)

    def compute_mean_time(self, log_risks: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
        """Return the area under each row's survival curve up to `end_time`.

        The area is an analytic function of the linear predictor. Interpolating it on each unit interval is
        accurate to rounding error, and avoids a cost of the row count times the event count.
        """
        centered = np.clip(log_risks - self.center, -_MAX_LOG_RISK, _MAX_LOG_RISK)
        means = np.empty(len(centered))
        for rows, span in self._iter_strata(strata):
            midpoints, intervals = np.unique(np.round(centered[rows]), return_inverse=True)
            coefficients = np.array([self._fit_mean_polynomial(midpoint, span) for midpoint in midpoints])
            positions = 2 * (centered[rows] - midpoints[intervals])
            row_coefficients = coefficients.T.take(intervals, axis=1)
            means[rows] = np.polynomial.chebyshev.chebval(positions, row_coefficients, tensor=False)
        return means

    def _fit_mean_polynomial(self, midpoint: float, span: slice) -> np.ndarray:
        def compute_means(positions: np.ndarray) -> np.ndarray:
            survival = np.exp(-np.outer(np.exp(midpoint + positions / 2), self.cumulative_hazards[span]))
            return compute_restricted_mean(self.times[span], survival, self.end_time)

        return np.polynomial.chebyshev.chebinterpolate(compute_means, _CHEBYSHEV_DEGREE)
