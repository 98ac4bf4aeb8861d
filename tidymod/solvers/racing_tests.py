"""The tests that decide which candidates stay in a race.

Scores are candidates by resamples, and higher wins. `repeats` and `folds` are the resamples' "id" and "id2";
without repeats, both are "id".
"""

import math
from typing import NamedTuple

import numpy as np


class RaceTestResult(NamedTuple):
    """Each candidate's estimated difference from the best (rarely positive), and its upper bound."""

    estimate: np.ndarray
    upper: np.ndarray

    @property
    def is_retained(self) -> np.ndarray:
        return (self.upper > 0) | (self.estimate == 0)


def run_anova_test(
    scores: np.ndarray, alpha: float, repeats: np.ndarray, folds: np.ndarray
) -> RaceTestResult:
    """Wald intervals from `score ~ candidate + (1 | resample)`, fitted by REML.

    Once every repeat has two folds, finetune nests the resamples within their fold labels, and so does this.
    """
    candidate_count, resample_count = scores.shape
    means = scores.mean(axis=1)
    centred = scores - means[:, None]
    shifts = centred.mean(axis=0)
    # Sums of squares and their degrees of freedom, from the innermost stratum outwards.
    strata = [(np.square(centred - shifts).sum(), (candidate_count - 1) * (resample_count - 1))]
    if len(set(repeats)) > 1 and np.unique(repeats, return_counts=True)[1].min() > 1:
        _, fold, sizes = np.unique(folds, return_inverse=True, return_counts=True)
        within = shifts - (np.bincount(fold, shifts) / sizes)[fold]
        strata.append(
            (strata[0][0] + candidate_count * within @ within, strata[0][1] + resample_count - len(sizes))
        )
    strata.append((np.square(centred).sum(), candidate_count * (resample_count - 1)))
    # A variance that would come out negative is zero, and its stratum joins the residual.
    residual = min(squares / df for squares, df in strata)
    estimate = means - means.max()
    from statistics import NormalDist

    return RaceTestResult(
        estimate, estimate + NormalDist().inv_cdf(1 - alpha / 2) * math.sqrt(2 * residual / resample_count)
    )


def run_win_loss_test(
    scores: np.ndarray, alpha: float, repeats: np.ndarray, folds: np.ndarray
) -> RaceTestResult:
    """Compute intervals for the abilities in a Bradley-Terry model of pairwise wins. A tie is half a win.

    As in finetune, all the folds of one repeat are compared. A candidate with no wins is eliminated without
    a test, and so is one with a constant score, unless it is the best.
    """
    means = scores.mean(axis=1)
    active = np.flatnonzero((np.ptp(scores, axis=1) > 0) | (means == means.max()))
    wins = np.zeros((len(active), len(active)))
    for resample, other_resample in zip(*np.nonzero(repeats[:, None] == repeats), strict=True):
        wins += (np.sign(scores[active, resample, None] - scores[active, other_resample]) + 1) / 2
    np.fill_diagonal(wins, 0)
    if len(active) > 1:
        has_wins = wins.any(axis=1)
        active, wins = active[has_wins], wins[np.ix_(has_wins, has_wins)]
    ability, variance = _fit_bradley_terry(wins, int(wins.sum(axis=1).argmax()))
    estimate, upper = np.full((2, len(scores)), -np.inf)
    estimate[active] = ability
    # finetune's multiplier: the t distribution's quantile on one degree of freedom.
    upper[active] = ability + math.tan(math.pi * (0.5 - alpha)) * np.sqrt(variance)
    return RaceTestResult(estimate, upper)


def _fit_bradley_terry(wins: np.ndarray, reference: int) -> tuple[np.ndarray, np.ndarray]:
    """Return abilities relative to `reference`, and their variances, with Firth's correction."""
    comparisons, ability = wins + wins.T, np.zeros(len(wins))
    free = np.flatnonzero(np.arange(len(wins)) != reference)
    covariance = np.zeros_like(wins)
    for _ in range(500):
        win_probability = (1 + np.tanh((ability[:, None] - ability) / 2)) / 2
        weights = comparisons * win_probability * win_probability.T
        information = np.diag(weights.sum(axis=1)) - weights
        covariance[np.ix_(free, free)] = np.linalg.inv(information[np.ix_(free, free)])
        variance = covariance.diagonal()
        leverage = weights * (variance[:, None] + variance - 2 * covariance)
        step = covariance @ (wins - comparisons * win_probability + leverage * (0.5 - win_probability)).sum(
            axis=1
        )
        ability += step
        if np.abs(step).max() < 1e-9:
            break
    return ability, covariance.diagonal()
