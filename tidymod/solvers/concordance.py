"""Harrell's concordance of right-censored times and predictions, in O(n log n)."""

import math

import numpy as np

from tidymod.solvers.hazards import RiskSets


def _compare_in_ranges(
    ranks: np.ndarray, weights: np.ndarray, bounds: np.ndarray, query_ranks: np.ndarray
) -> np.ndarray:
    """For each query, sum the weights of smaller `ranks` in its range, plus half those of equal ranks.

    The two rows of `bounds` hold the starts and the stops. Each pass partitions the rows by one bit of their
    rank, as a wavelet matrix does, and narrows each range to the rows that share the query's bit.
    """
    sums = np.zeros(len(query_ranks))
    zero_counts, zero_weights = np.zeros(len(ranks) + 1, dtype=np.intp), np.zeros(len(ranks) + 1)
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_zero, is_query_one = ranks & (1 << bit) == 0, query_ranks & (1 << bit) != 0
        np.cumsum(is_zero, out=zero_counts[1:])
        np.cumsum(weights * is_zero, out=zero_weights[1:])
        sums += is_query_one * (zero_weights.take(bounds[1]) - zero_weights.take(bounds[0]))
        zero_bounds = zero_counts.take(bounds)
        bounds = np.where(is_query_one, zero_counts[-1] + bounds - zero_bounds, zero_bounds)
        order = np.argsort(~is_zero, kind="stable")
        ranks, weights = ranks.take(order), weights.take(order)
    return sums + _sum_in_ranges(weights, bounds) / 2


def _sum_in_ranges(weights: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    totals = np.concatenate([[0], np.cumsum(weights)])
    return totals[bounds[1]] - totals[bounds[0]]


class ComparablePairs:
    """The pairs of rows in one stratum in which one row's event is known to precede the other's.

    `predictions` are in the original row order, and should increase with the time.
    """

    def __init__(self, risk_sets: RiskSets, predictions: np.ndarray) -> None:
        # At a tied time, the events precede the censored rows.
        blocks = 2 * risk_sets.groups + ~risk_sets.is_event
        order = np.argsort(blocks, kind="stable")
        blocks, self.is_event, self.weights = (
            blocks[order],
            risk_sets.is_event[order],
            risk_sets.weights[order],
        )
        self.ranks = np.unique(predictions[risk_sets.order[order]], return_inverse=True)[1]
        block_edges = np.concatenate([[0], np.cumsum(np.bincount(blocks))])
        stratum_edges = np.append(risk_sets.first_rows, len(order))[risk_sets.stratum_starts]
        strata = np.repeat(np.arange(len(stratum_edges) - 1), np.diff(stratum_edges))
        self.earlier_bounds = np.array([stratum_edges[strata], block_edges[blocks]])
        later_bounds = np.array([block_edges[blocks + 1], stratum_edges[strata + 1]])
        later_bounds = later_bounds.compress(self.is_event, axis=1)
        # For each event, the weight of the later rows, and the part of it that is concordant.
        self.later_totals = _sum_in_ranges(self.weights, later_bounds)
        self.later_concordant = self.later_totals - _compare_in_ranges(
            self.ranks, self.weights, later_bounds, self.ranks[self.is_event]
        )
        self.total = float(self.weights[self.is_event] @ self.later_totals)

    def compute_concordance(self) -> float:
        """Return the weighted fraction of concordant pairs, or NaN if there are no pairs."""
        if not self.total:
            return math.nan
        return float(self.weights[self.is_event] @ self.later_concordant) / self.total

    def compute_standard_error(self) -> float:
        """Return the infinitesimal jackknife estimate, from each row's influence on the concordance."""
        concordance, event_weights = self.compute_concordance(), self.weights * self.is_event
        influence = _compare_in_ranges(self.ranks, event_weights, self.earlier_bounds, self.ranks)
        influence -= concordance * _sum_in_ranges(event_weights, self.earlier_bounds)
        influence[self.is_event] += self.later_concordant - concordance * self.later_totals
        return float(np.linalg.norm(self.weights * influence)) / self.total if self.total else math.nan
