"""Rank-normalized R-hat and effective sample sizes (Vehtari and others, 2021), equal to ArviZ's.

Importing ArviZ takes longer than sampling a small model. Each `chains` array has one row for each chain.
"""

import numpy as np


def _split_chains(chains: np.ndarray) -> np.ndarray:
    half = chains.shape[1] // 2
    return np.concatenate([chains[:, :half], chains[:, -half:]])


def _to_normal_scores(chains: np.ndarray) -> np.ndarray:
    """Replace each draw by the normal quantile of its rank. Ties get their average rank."""
    from scipy.special import ndtri

    _, codes, counts = np.unique(chains, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2
    return ndtri((ranks - 3 / 8) / (chains.size + 1 / 4))[codes]


def _compute_variances(chains: np.ndarray) -> tuple[float, float]:
    """Return the mean within-chain variance, and the estimate of the posterior variance."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(ddof=1)


def _compute_ess(chains: np.ndarray) -> float:
    """Return the effective sample size, by Geyer's initial monotone sequence of autocorrelations."""
    if not np.ptp(chains):
        return chains.size
    draw_count = chains.shape[1]
    within, total = _compute_variances(chains)
    spectra = np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * draw_count)
    autocovariances = np.fft.irfft(np.square(np.abs(spectra)).mean(axis=0))[:draw_count] / draw_count
    correlations = 1 - (within - autocovariances) / total
    correlations[0] = 1
    pairs = correlations[: (draw_count - 1) // 2 * 2].reshape(-1, 2)
    pair_sums = pairs.sum(axis=1)
    stop = np.append(pair_sums[:-1] > 0, False).argmin()
    last_term = pairs[stop, 0] if pair_sums[stop] >= 0 else max(pairs[stop, 0], 0)
    autocorrelation_time = 2 * np.minimum.accumulate(pair_sums[:stop]).sum() + last_term - 1
    return chains.size / max(autocorrelation_time, 1 / np.log10(chains.size))


def compute_r_hat(chains: np.ndarray) -> float:
    """Return the larger of the split R-hat of the draws and that of their distances from the median."""
    halves = _split_chains(chains)
    variances = [_compute_variances(_to_normal_scores(x)) for x in (halves, abs(halves - np.median(halves)))]
    return max(np.sqrt(total / within) for within, total in variances)


def compute_bulk_ess(chains: np.ndarray) -> float:
    return _compute_ess(_to_normal_scores(_split_chains(chains)))


def compute_tail_ess(chains: np.ndarray) -> float:
    """Return the smaller effective sample size of the 5% and 95% quantiles."""
    halves = _split_chains(chains)
    return min(_compute_ess((halves <= bound).astype(float)) for bound in np.quantile(chains, [0.05, 0.95]))
