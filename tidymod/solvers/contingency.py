"""Tests of independence for a table of counts without empty rows or columns. Each returns log(p)."""

import numpy as np

_MAX_PARTIAL_TABLES = 2_000_000

# The row totals and the log weights of the ways to fill some columns of a table.
type PartialTables = tuple[np.ndarray, np.ndarray]


class _TableTooLargeError(Exception):
    pass


def compute_chi_squared_log_p(counts: np.ndarray) -> float:
    """Pearson's test, with Yates' correction for two rows and two columns, as R's `chisq.test`."""
    from scipy.special import chdtrc

    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    deviations = np.abs(counts - expected)
    if counts.shape == (2, 2):
        deviations -= min(0.5, deviations.min())
    degrees = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    with np.errstate(divide="ignore"):
        return float(np.log(chdtrc(degrees, (deviations**2 / expected).sum())))


def _check_table_count(count: int) -> None:
    if count > _MAX_PARTIAL_TABLES:
        raise _TableTooLargeError


def _enumerate_columns(total: int, row_totals: np.ndarray) -> np.ndarray:
    """Return every column of counts that sums to `total` and does not exceed `row_totals`."""
    cells = np.empty((1, 0), dtype=np.int32)
    for row_total in row_totals[:-1]:
        choice_counts = np.minimum(total - cells.sum(axis=1), row_total) + 1
        _check_table_count(int(choice_counts.sum()))
        starts = np.repeat(choice_counts.cumsum() - choice_counts, choice_counts)
        cells = np.column_stack([cells.repeat(choice_counts, axis=0), np.arange(len(starts)) - starts])
    cells = np.column_stack([cells, total - cells.sum(axis=1)])
    return cells[cells[:, -1] <= row_totals[-1]]


def _enumerate_tables(column_totals: np.ndarray, row_totals: np.ndarray) -> PartialTables:
    from scipy.special import gammaln

    sums, log_weights = np.zeros((1, len(row_totals)), dtype=np.int64), np.zeros(1)
    for total in column_totals:
        cells = _enumerate_columns(total, row_totals)
        _check_table_count(len(sums) * len(cells))
        sums = (sums[:, None] + cells).reshape(-1, len(row_totals))
        log_weights = (log_weights[:, None] - gammaln(cells + 1).sum(axis=1)).ravel()
        is_valid = (sums <= row_totals).all(axis=1)
        sums, log_weights = sums[is_valid], log_weights[is_valid]
    return sums, log_weights


def _group_log_weights(sums: np.ndarray, log_weights: np.ndarray) -> list[np.ndarray]:
    """Return the sorted `log_weights` for each distinct row of `sums`, in lexicographic order."""
    order = np.lexsort([log_weights, *sums.T[::-1]])
    return np.split(log_weights[order], np.flatnonzero(np.diff(sums[order], axis=0).any(axis=1)) + 1)


def compute_fisher_log_p(counts: np.ndarray) -> float:
    """Fisher's exact test, or the chi-squared test if there are too many tables to enumerate.

    The two halves of the columns are enumerated separately, and joined where their row totals complement.
    """
    from scipy.special import gammaln

    counts = counts if counts.shape[0] <= counts.shape[1] else counts.T
    row_totals, column_totals = counts.sum(axis=1), np.sort(counts.sum(axis=0))
    try:
        left_sums, left_weights = _enumerate_tables(column_totals[::2], row_totals)
        right_sums, right_weights = _enumerate_tables(column_totals[1::2], row_totals)
    except _TableTooLargeError:
        return compute_chi_squared_log_p(counts)
    limit = 1e-7 - gammaln(counts + 1).sum()
    left_groups = _group_log_weights(left_sums, left_weights)
    right_groups = _group_log_weights(row_totals - right_sums, right_weights)
    log_total = -np.inf
    for left, right in zip(left_groups, right_groups, strict=True):
        cumulative = np.append(-np.inf, np.logaddexp.accumulate(right))
        terms = left + cumulative[right.searchsorted(limit - left, "right")]
        log_total = np.logaddexp(log_total, np.logaddexp.reduce(terms))
    log_margins = gammaln(row_totals + 1).sum() + gammaln(column_totals + 1).sum() - gammaln(counts.sum() + 1)
    return min(float(log_total + log_margins), 0)
