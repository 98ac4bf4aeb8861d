"""The sampler, and each density against a direct computation."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from scipy.linalg import block_diag

from tidymod import (
    TidymodError,
    TidymodWarning,
    binomial,
    cauchy,
    decov,
    exponential,
    gaussian,
    normal,
    poisson,
    set_seed,
    student_t,
)
from tidymod.solvers.posterior.balanced_gaussian import BalancedGaussianDensity
from tidymod.solvers.posterior.gaussian import GaussianDensity
from tidymod.solvers.posterior.regression import RegressionPriors, RegressionProblem, StandardizedRegression
from tidymod.solvers.posterior.sampling import SamplingOptions, sample_posterior
from tidymod.solvers.posterior.variance_components import RandomEffectTerm, VarianceComponents

RNG, ROW_COUNT = np.random.default_rng(3), 24
X, WEIGHTS = RNG.normal(5, 2, (ROW_COUNT, 2)), RNG.integers(1, 4, ROW_COUNT).astype(float)
Y, ONES = 10 + X[:, 0] + RNG.normal(size=ROW_COUNT), np.ones((ROW_COUNT, 1))
DUMMIES = np.eye(3)[np.arange(ROW_COUNT) % 3][:, 1:]
BLOCKS, PAIRS = (
    RandomEffectTerm("id", np.arange(ROW_COUNT) // 3, 8, ONES),
    RandomEffectTerm("pair", np.arange(ROW_COUNT) // 6, 4, ONES),
)
SLOPES = RandomEffectTerm(
    "g", RNG.integers(0, 5, ROW_COUNT), 5, np.column_stack([ONES, RNG.normal(size=(ROW_COUNT, 2))])
)
TWO_EFFECT_TERM = RandomEffectTerm("h", RNG.integers(0, 3, ROW_COUNT), 3, SLOPES.columns[:, :2])
HEAVY_TAILED_PRIORS = RegressionPriors(student_t(3, 1, 2), cauchy(), cauchy(0, 2), decov(2, 1.5, 2, 0.5))
GAUSSIAN_CASES = {
    "plain": (RegressionProblem(X, Y), RegressionPriors(), BalancedGaussianDensity),
    "no intercept": (
        RegressionProblem(X, Y, intercept=False),
        RegressionPriors(normal([1, 2], 3), prior_aux=None),
        BalancedGaussianDensity,
    ),
    "nested": (
        RegressionProblem(DUMMIES, Y, terms=[BLOCKS, PAIRS]),
        RegressionPriors(prior_intercept=cauchy()),
        BalancedGaussianDensity,
    ),
    "heavy": (RegressionProblem(X, Y, offset=X[:, 1]), HEAVY_TAILED_PRIORS, GaussianDensity),
    "unbalanced": (RegressionProblem(X, Y, terms=[BLOCKS]), RegressionPriors(), GaussianDensity),
    "slopes": (
        RegressionProblem(X, Y, terms=[TWO_EFFECT_TERM, SLOPES, BLOCKS]),
        HEAVY_TAILED_PRIORS,
        GaussianDensity,
    ),
}
COUNTS = np.round(Y / 5)
OTHER_CASES = {
    "logit": (
        RegressionProblem(X, Y > 15, binomial(), weights=WEIGHTS, terms=[SLOPES, BLOCKS]),
        HEAVY_TAILED_PRIORS,
    ),
    "cloglog": (RegressionProblem(X, Y > 15, binomial("cloglog")), RegressionPriors()),
    "poisson": (
        RegressionProblem(X, COUNTS, poisson(), offset=X[:, 1] / 9, terms=[TWO_EFFECT_TERM]),
        RegressionPriors(),
    ),
    "weighted": (
        RegressionProblem(X, Y, gaussian(), weights=WEIGHTS, terms=[TWO_EFFECT_TERM]),
        RegressionPriors(),
    ),
}


def compute_normal_density(point):
    return -point @ point / 2, -point


def get_identity_quantities(points, rng):
    return {"x": points}


@pytest.mark.parametrize("name", [*GAUSSIAN_CASES, *OTHER_CASES])
def test_gradients_match_finite_differences(name):
    model = StandardizedRegression(*(GAUSSIAN_CASES | OTHER_CASES)[name][:2]).model
    point = model.start + np.random.default_rng(1).normal(0, 0.3, len(model.start))
    differences = [(model(point + h)[0] - model(point - h)[0]) / 2e-5 for h in 1e-5 * np.eye(len(point))]
    np.testing.assert_allclose(model(point)[1], differences, rtol=1e-5, atol=1e-5)


def compute_joint_normal(problem, priors, components, point):
    """Return the prior mean and covariance, the design, and the outcome's residual and covariance."""
    unit, intercept_count = problem.y.std(ddof=1), int(problem.intercept)
    slopes = priors.prior.broadcast_to("", problem.x.shape[1], unit / problem.x.std(axis=0, ddof=1))
    mean, scale = slopes.location, slopes.scale.copy()
    if intercept_count:
        intercept_prior = priors.prior_intercept
        mean = np.append(
            problem.y.mean() if intercept_prior.location is None else intercept_prior.location, mean
        )
        scale = np.append(intercept_prior.scale * (unit if intercept_prior.autoscale else 1), scale)
    scale[components.heavy_tailed_indices] *= np.exp(point[components.scale_factor_span])
    variance = (np.exp(point[0]) * unit) ** 2
    blocks = [
        np.kron(np.eye(t.level_count), variance * c[0])
        for t, c in zip(problem.terms, components.compute_covariances(point[None]), strict=True)
    ]
    prior = block_diag(np.diag(scale**2), *blocks)
    centred = problem.x - intercept_count * problem.x.mean(axis=0)
    columns = np.hstack(
        [ONES[:, :intercept_count], centred, *(term.to_sparse().toarray() for term in problem.terms)]
    )
    mean = np.pad(mean, (0, len(prior) - len(mean)))
    residual = problem.y - columns @ mean - (0 if problem.offset is None else problem.offset)
    return mean, prior, columns, residual, columns @ prior @ columns.T + variance * np.eye(ROW_COUNT)


@pytest.mark.parametrize("name", GAUSSIAN_CASES)
def test_marginal_density_matches_multivariate_normal(name):
    problem, priors, expected_class = GAUSSIAN_CASES[name]
    standardized = StandardizedRegression(problem, priors)
    model, differences = standardized.model, []
    assert isinstance(model, expected_class)
    for point in model.start + np.random.default_rng(2).normal(0, 0.5, (3, len(model.start))):
        mean, prior, columns, residual, covariance = compute_joint_normal(
            problem, priors, model.components, point
        )
        log_prior = model.components.compute_log_prior(point)[0] + sum(
            factor[1] for factor in model.components.compute_factors(point)
        )
        differences.append(
            model(point)[0] - log_prior - stats.multivariate_normal.logpdf(residual, cov=covariance)
        )
    assert np.ptp(differences) < 1e-7

    gain = prior @ columns.T @ np.linalg.inv(covariance)
    deviations = np.sqrt((prior - gain @ columns @ prior).diagonal())
    quantities = standardized.compute_quantities(np.tile(point, (1500, 1)), np.random.default_rng(3))
    if problem.intercept:
        quantities["coefficients"][:, 0] += quantities["coefficients"][:, 1:] @ problem.x.mean(axis=0)
    draws = np.hstack(
        [quantities["coefficients"], *(quantities[f"b[{t.name}]"].reshape(1500, -1) for t in problem.terms)]
    )
    assert (np.abs(draws.mean(axis=0) - mean - gain @ residual) < 4 * deviations / np.sqrt(1500)).all()
    np.testing.assert_allclose(draws.std(axis=0), deviations, rtol=0.08)


def test_covariance_prior_is_gamma_dirichlet_and_lkj():
    components = VarianceComponents([SLOPES], decov(2, 1.5, 3, 0.5))

    def compute_density(point):
        ((_, value, pullback),) = components.compute_factors(point)
        return value, pullback(np.zeros((3, 3)))

    posterior = sample_posterior(
        compute_density,
        components.start,
        lambda points, rng: {"S": components.compute_covariances(points)[0]},
        SamplingOptions(2, seed=1),
    )
    draws = posterior.pool_chains("S")[::2]
    trace = np.trace(draws, axis1=1, axis2=2)
    correlation = draws[:, 2, 1] / np.sqrt(draws[:, 1, 1] * draws[:, 2, 2])
    assert stats.kstest(np.sqrt(trace / 3), stats.gamma(3, scale=0.5).cdf).statistic < 0.07
    assert stats.kstest(draws[:, 0, 0] / trace, stats.beta(1.5, 3).cdf).statistic < 0.07
    assert stats.kstest((correlation + 1) / 2, stats.beta(2.5, 2.5).cdf).statistic < 0.07


def test_draws_are_reproducible_from_seed_argument_or_set_seed():
    def sample_draws(**options):
        return sample_posterior(
            compute_normal_density, [1, 1], get_identity_quantities, SamplingOptions(1, 800, **options)
        ).pool_chains("x")

    assert np.array_equal(sample_draws(seed=4), sample_draws(seed=4))
    set_seed(1)
    first, second = sample_draws(), sample_draws()
    set_seed(1)
    assert np.array_equal(first, sample_draws())
    assert not np.array_equal(first, second)


def test_sampler_applies_warmup_thin_and_refresh(capsys):
    posterior = sample_posterior(
        compute_normal_density,
        [0, 0],
        get_identity_quantities,
        SamplingOptions(1, 1000, warmup=100, thin=3, seed=1, refresh=500),
    )
    assert posterior.draws["x"].shape == (1, 300, 2)
    assert capsys.readouterr().out.splitlines()[-1] == "Chain 1: iteration 1000 of 1000"
    assert posterior.to_arviz()["sample_stats"]["diverging"].shape == (1, 300)


def test_failed_run_is_retried_with_safer_settings():
    def compute_steep_density(point):
        return -np.cosh(3 * point).sum() / 9, -np.sinh(3 * point) / 3

    diagnostics = sample_posterior(
        compute_steep_density,
        [0, 0],
        get_identity_quantities,
        SamplingOptions(2, 600, seed=1, adapt_delta=0.2),
    ).diagnostics
    assert diagnostics.attempts == 2
    assert not diagnostics.problems


def test_sampler_warns_for_failed_diagnostics():
    def compute_truncated_density(point):
        return (-np.inf, 0 * point) if point[0] > 0.5 else compute_normal_density(point)

    with pytest.warns(TidymodWarning, match="cannot be trusted: .*diverged.*even with safer settings"):
        sample_posterior(
            compute_truncated_density, [0], get_identity_quantities, SamplingOptions(1, 100, seed=1)
        )
    with pytest.warns(TidymodWarning, match="cannot be trusted: .*effective sample size.*Raise `iter`"):
        sample_posterior(compute_normal_density, [0], get_identity_quantities, SamplingOptions(2, 60, seed=1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SamplingOptions(iter=100, warmup=100).validate_options(), "includes the warm-up"),
        (lambda: SamplingOptions(chains=0).validate_options(), "`chains`"),
        (lambda: SamplingOptions(iter=10**9).validate_options(), "may hold"),
        (lambda: normal(scale=0), "`scale`"),
        (lambda: student_t(df=-1), "`df`"),
        (lambda: exponential("1"), "`rate`"),
        (
            lambda: StandardizedRegression(RegressionProblem(X, Y), RegressionPriors(normal([1, 2, 3]))),
            "3 values of `location`",
        ),
        (
            lambda: StandardizedRegression(RegressionProblem(X, X[:, 0] * 2), RegressionPriors()),
            "fits every value exactly",
        ),
        (lambda: StandardizedRegression(RegressionProblem(X, 0 * Y), RegressionPriors()), "no spread"),
        (
            lambda: StandardizedRegression(RegressionProblem(X, Y, poisson()), RegressionPriors()),
            "whole counts",
        ),
        (
            lambda: StandardizedRegression(RegressionProblem(X, Y, gaussian("log")), RegressionPriors()),
            "families and links",
        ),
    ],
)
def test_invalid_sampling_options_priors_and_data_raise(call, message):
    with pytest.raises(TidymodError, match=message):
        call()


def test_sampling_requires_no_compiler(tmp_path):
    """`PATH` is an empty directory, so no compiler can be found."""
    script = (
        "from tidymod.solvers.posterior.sampling import SamplingOptions, sample_posterior;"
        "p = sample_posterior(lambda q: (-q @ q / 2, -q), [0, 0], lambda q, rng: {'x': q}, "
        "SamplingOptions(1, 800, seed=1));"
        "print(p.diagnostics.message)"
    )
    environment = os.environ | {"PATH": str(tmp_path), "PYTENSOR_FLAGS": f"base_compiledir={tmp_path}"}
    process = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "checks passed" in process.stdout, process.stderr
    assert not list(tmp_path.rglob("*.so"))
