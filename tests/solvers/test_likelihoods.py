"""The mixed, survival and zero-inflated solvers against their likelihoods, written out in full."""

import numpy as np
import pytest
from scipy import linalg, stats
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from tidymod.solvers.mixed import Grouping, estimate_pooled_log_odds, fit_mixed
from tidymod.solvers.survival import DISTRIBUTIONS, fit_survival
from tidymod.solvers.zero_inflated import fit_zero_inflated


def assert_is_maximum(compute_log_likelihood, point, value, covariance):
    assert compute_log_likelihood(point) == pytest.approx(value, abs=1e-7)
    assert abs(covariance @ approx_fprime(point, compute_log_likelihood, centered=True)).max() < 1e-6
    np.testing.assert_allclose(
        np.linalg.inv(-approx_hess(point, compute_log_likelihood)), covariance, 1e-3, 1e-6
    )


@pytest.mark.parametrize(("levels", "reml"), [((15, 4), True), ((15, 4), False), ((170, 100), True)])
def test_mixed_estimates_match_marginal_model(levels, reml):
    rng = np.random.default_rng(levels[0])
    row_count = levels[0] * 4
    x = np.column_stack([np.ones(row_count), rng.normal(1, 1, row_count)])
    groupings = [Grouping(rng.permutation(row_count) % count, [x]) for count in levels]
    designs = [
        np.eye(n)[g.codes].repeat(2, axis=1) * np.tile(x, n) for n, g in zip(levels, groupings, strict=True)
    ]
    z, weights = np.hstack(designs), rng.uniform(0.5, 2, row_count)
    y = x @ [5, 2] + z @ rng.normal(size=z.shape[1]) + rng.normal(size=row_count)
    fit = fit_mixed(x, y, groupings, weights, reml)

    def evaluate_marginal_model(variances):
        prior = linalg.block_diag(*(np.kron(np.eye(n), v) for n, v in zip(levels, variances, strict=True)))
        precision = np.linalg.inv(z @ prior @ z.T + np.diag(fit.sigma**2 / weights))
        information = x.T @ precision @ x
        errors = y - x @ np.linalg.solve(information, x.T @ precision @ y)
        logs = reml * np.linalg.slogdet(information)[1] - np.linalg.slogdet(precision)[1]
        criterion = logs + errors @ precision @ errors + (row_count - 2 * reml) * np.log(2 * np.pi)
        return criterion, information, prior @ z.T @ precision @ errors

    criterion, information, modes = evaluate_marginal_model(fit.variances)
    assert fit.converged
    assert fit.criterion == pytest.approx(criterion, abs=1e-7)
    np.testing.assert_allclose(fit.covariance, np.linalg.inv(information), atol=1e-9)
    np.testing.assert_allclose(np.concatenate(fit.effects).ravel(), modes, atol=1e-7)
    for change in (0.99, 1.01):
        assert evaluate_marginal_model([fit.variances[0], fit.variances[1] * change])[0] > criterion


@pytest.mark.parametrize("spread", [0, 1e-2, 1, 1e3])
def test_balanced_mixed_model_matches_anova(spread):
    rng = np.random.default_rng(4)
    y = 1e6 + spread * rng.normal(size=(30, 1)) + rng.normal(size=(30, 5))
    ones = np.ones((150, 1))
    fit = fit_mixed(ones, y.ravel(), [Grouping(np.arange(150) // 5, [ones])])
    between = max(y.mean(axis=1).var(ddof=1) - y.var(axis=1, ddof=1).mean() / 5, 0)
    assert fit.variances[0].item() == pytest.approx(between, rel=1e-5, abs=1e-9)
    assert fit.singular == (between == 0)


def test_pooled_log_odds_are_finite_for_pure_levels_and_equal_for_equal_rates():
    trials = np.array([1.0, 5, 40, 400, 3000])
    assert np.isfinite(estimate_pooled_log_odds(trials * [0, 1, 0, 1, 0], trials)).all()
    np.testing.assert_allclose(estimate_pooled_log_odds(trials / 4, trials), np.log(1 / 3), atol=1e-8)


ERROR_DISTRIBUTIONS = {
    "extreme": stats.gumbel_l,
    "logistic": stats.logistic,
    "gaussian": stats.norm,
    "t": stats.t(4),
}


@pytest.mark.parametrize("name", ERROR_DISTRIBUTIONS)
def test_survival_fit_maximizes_likelihood_for_all_censoring_types(name):
    rng, error, row_count = (
        np.random.default_rng(5),
        ERROR_DISTRIBUTIONS[name],
        9000 if name == "extreme" else 200,
    )
    x = np.column_stack([np.ones(row_count), rng.normal(size=row_count)])
    time, censoring_type, strata = (
        x @ [1, 2] + rng.normal(size=row_count),
        np.arange(row_count) % 4,
        rng.integers(0, 2, row_count),
    )
    lower, upper = (
        np.where(censoring_type == 1, -np.inf, time),
        time + np.array([0, 0, np.inf, 0.7])[censoring_type],
    )

    def compute_log_likelihood(point):
        scale = np.exp(point[2:])[strata]
        low, high = (lower - x @ point[:2]) / scale, (upper - x @ point[:2]) / scale
        return np.log(
            np.where(censoring_type == 0, error.pdf(low) / scale, error.sf(low) - error.sf(high))
        ).sum()

    fit = fit_survival(x, lower, upper, DISTRIBUTIONS[name], strata=strata)
    point = np.append(fit.coefficients, np.log(fit.scales))
    assert_is_maximum(compute_log_likelihood, point, fit.log_likelihood, fit.covariance)


@pytest.mark.parametrize("dist", ["poisson", "negbin"])
@pytest.mark.parametrize(
    ("link", "name"), [("logit", "logistic"), ("probit", "gaussian"), ("cloglog", "extreme")]
)
def test_zero_inflated_fit_maximizes_likelihood(dist, link, name):
    rng = np.random.default_rng(6)
    x = np.column_stack([np.ones(500), rng.normal(size=500)])
    y = 1.0 * rng.poisson(np.exp(x @ [1, 0.5]) * rng.gamma(3, 1 / 3, 500)) * (rng.random(500) > 0.3)

    def compute_log_likelihood(point):
        mean, zero, size = (
            np.exp(x @ point[:2]),
            ERROR_DISTRIBUTIONS[name].cdf(x @ point[2:4]),
            np.exp(point[-1]),
        )
        count = (
            stats.poisson.pmf(y, mean)
            if dist == "poisson"
            else stats.nbinom.pmf(y, size, size / (size + mean))
        )
        return np.log(zero * (y == 0) + (1 - zero) * count).sum()

    fit = fit_zero_inflated(x, x, y, dist, link)
    point = np.concatenate([fit.coefficients, np.log([fit.theta] if fit.theta else [])])
    assert_is_maximum(compute_log_likelihood, point, fit.log_likelihood, fit.covariance)
