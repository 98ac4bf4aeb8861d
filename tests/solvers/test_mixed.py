"""Checks the mixed-model solver against the closed-form REML score of a one-way layout."""

import numpy as np
import pytest
from scipy.optimize import brentq

from tidymod.solvers.mixed import Grouping, fit_mixed


def compute_one_way_effects(y, groups):
    counts = np.bincount(groups)
    means = np.bincount(groups, y) / counts
    within_squares = np.square(y - means[groups]).sum()

    def compute_terms(variance_ratio):
        weights = counts / (1 + variance_ratio * counts)
        return weights, means - np.average(means, weights=weights)

    def compute_score(variance_ratio):
        weights, deviations = compute_terms(variance_ratio)
        squares = within_squares + weights @ deviations**2
        trace = weights.sum() - weights @ weights / weights.sum()
        return trace - (len(y) - 1) * (weights**2 @ deviations**2) / squares

    variance_ratio = brentq(compute_score, 0.01, 10, xtol=1e-15)
    weights, deviations = compute_terms(variance_ratio)
    return variance_ratio * weights * deviations


@pytest.mark.parametrize("seed", range(8))
def test_fit_mixed_converges_on_many_rows(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(100, size=20_000)
    y = 40 * rng.normal(size=100)[groups] + 50 * rng.normal(size=len(groups))
    ones = np.ones((len(y), 1))
    effects = fit_mixed(ones, y, [Grouping(groups, [ones])]).effects[0][:, 0]
    np.testing.assert_allclose(effects, compute_one_way_effects(y, groups), rtol=0, atol=1e-8)
