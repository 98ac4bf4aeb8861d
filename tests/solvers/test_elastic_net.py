import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from tidymod.solvers.elastic_net.losses import (
    BinomialLoss,
    GaussianLoss,
    MultinomialLoss,
    PoissonLoss,
    softmax,
)
from tidymod.solvers.elastic_net.problem import ElasticNetProblem
from tidymod.solvers.elastic_net.screening import GradientScreen
from tidymod.solvers.sparse import compute_weighted_products


def make_collinear_data(seed, row_count, column_count, family):
    """Return correlated columns on different scales, including a duplicate and a sum of others."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, column_count)) + rng.choice([0, 10]) * rng.normal(size=(row_count, 1))
    signal = x[:, 0] - x[:, 1] + rng.normal(size=row_count)
    x[:, -1], x[:, -2] = x[:, 0], x[:, 0] + x[:, 1]
    x = (x + 3) * 10.0 ** rng.integers(-3, 4, column_count)
    ranks = signal.argsort().argsort()
    y = {
        GaussianLoss: signal,
        BinomialLoss: 1.0 * (ranks > row_count / 3),
        PoissonLoss: 1.0 * rng.poisson(np.exp(signal / 2)),
        MultinomialLoss: ranks * (3 + seed % 2) // row_count,
    }[family]
    return x, y, rng.uniform(0.1, 2, row_count)


def compute_kkt_violation(x, y, weights, family, mixture, penalty, coefficients, positive):
    """Return the largest violation of the KKT conditions."""
    normalized_weights = weights / weights.sum()
    eta = x @ coefficients[:, 1:].T + coefficients[:, 0]
    if family is MultinomialLoss:
        errors = softmax(eta, axis=1) - np.eye(len(coefficients))[y]
    else:
        mean = {
            GaussianLoss: lambda: eta,
            PoissonLoss: lambda: np.exp(eta),
            BinomialLoss: lambda: (1 + np.tanh(eta / 2)) / 2,
        }
        errors = mean[family]() - y[:, None]
    centred = x - normalized_weights @ x
    scale = np.sqrt(normalized_weights @ centred**2)
    y_scale = np.sqrt(normalized_weights @ (y - normalized_weights @ y) ** 2) if family is GaussianLoss else 1
    slopes = coefficients[:, 1:] * scale
    gradient = (errors.T * normalized_weights) @ centred / scale + penalty * (1 - mixture) * slopes / y_scale
    at_zero = (-gradient if positive else abs(gradient)) - penalty * mixture
    violations = np.where(slopes != 0, abs(gradient + penalty * mixture * np.sign(slopes)), at_zero)
    return max(violations.max(), abs(normalized_weights @ errors).max())


@settings(derandomize=True, deadline=None, max_examples=120)
@given(
    seed=st.integers(0, 10_000),
    shape=st.sampled_from([(60, 5), (150, 60), (12, 30), (20, 130)]),
    family=st.sampled_from([GaussianLoss, BinomialLoss, PoissonLoss, MultinomialLoss]),
    mixture=st.sampled_from([0, 0.01, 0.5, 1]),
    penalty=st.sampled_from([1e-10, 1e-5, 1e-3, 0.05, 3]),
    positive=st.booleans(),
)
def test_solutions_satisfy_kkt_conditions(seed, shape, family, mixture, penalty, positive):
    x, y, weights = make_collinear_data(seed, *shape, family)
    problem = ElasticNetProblem(
        x, y, family, mixture, weights=weights, lower_limits=0 if positive else -np.inf
    )
    coefficients = problem.solve([penalty]).coefficients[0]
    assert compute_kkt_violation(x, y, weights, family, mixture, penalty, coefficients, positive) < 1e-7
    assert not positive or (coefficients[:, 1:] >= 0).all()


@pytest.mark.parametrize("family", [GaussianLoss, BinomialLoss, PoissonLoss, MultinomialLoss])
def test_solution_is_independent_of_other_penalties(family):
    x, y, _ = make_collinear_data(1, 200, 60, family)
    problem = ElasticNetProblem(x / x.std(axis=0), y, family, 0.5)
    penalties = np.random.default_rng(0).permutation(np.geomspace(0.3, 0.003, 25))
    path_coefficients = problem.solve(penalties).coefficients
    single_coefficients = [problem.solve([penalty]).coefficients[0] for penalty in penalties[:4]]
    np.testing.assert_allclose(path_coefficients[:4], single_coefficients, atol=1e-6)


def test_gaussian_problem_on_tall_data_stores_no_rows():
    x, y, weights = make_collinear_data(3, 5000, 5, GaussianLoss)
    assert len(pickle.dumps(ElasticNetProblem(x, y, weights=weights))) < 3000


@pytest.mark.parametrize("family", [GaussianLoss, BinomialLoss, MultinomialLoss])
@pytest.mark.parametrize("mixture", [0.05, 1])
def test_wide_path_satisfies_kkt_conditions(family, mixture):
    x, y, weights = make_collinear_data(4, 40, 1000, family)
    penalties = np.geomspace(1, 0.002, 20)
    path = ElasticNetProblem(x, y, family, mixture, weights=weights).solve(penalties)
    for penalty, coefficients in zip(penalties, path.coefficients, strict=True):
        assert compute_kkt_violation(x, y, weights, family, mixture, penalty, coefficients, False) < 1e-7


@pytest.mark.parametrize("row_count", [450, 1500])
def test_large_active_set_satisfies_kkt_conditions(row_count):
    x, y, weights = make_collinear_data(1, row_count, 420, GaussianLoss)
    coefficients = ElasticNetProblem(x, y, mixture=0.5, weights=weights).solve([1e-4]).coefficients[0]
    assert np.count_nonzero(coefficients) > 350
    assert compute_kkt_violation(x, y, weights, GaussianLoss, 0.5, 1e-4, coefficients, False) < 1e-10


@pytest.mark.parametrize("class_count", [1, 3])
def test_gradient_screen_is_exact_above_thresholds(class_count):
    rng = np.random.default_rng(0)
    columns, slope = rng.normal(size=(501, 30)), rng.normal(size=(class_count, 30))
    screen, known_indices = GradientScreen(columns, class_count), np.arange(5)
    for _ in range(30):
        slope = 0.9 * slope * (1 + 0.05 * rng.normal(size=slope.shape))
        expected = (slope @ columns.T).ravel()
        thresholds = np.full(len(expected), np.quantile(abs(expected), 0.97))
        gradient = screen.update(slope, thresholds, known_indices, expected[known_indices])
        is_large = abs(expected) >= thresholds
        np.testing.assert_allclose(gradient[is_large], expected[is_large])
        assert (abs(gradient - expected) <= screen.errors.ravel() + 1e-12).all()
    assert screen.errors.any()


@pytest.mark.parametrize("family", [BinomialLoss, MultinomialLoss])
def test_hessian_rows_equal_rows_of_hessian(family):
    x, y, weights = make_collinear_data(2, 30, 9, family)
    loss, indices = family(y, weights / weights.sum()), np.array([0, 4, 8])
    eta = np.random.default_rng(0).normal(size=(loss.class_count, 30))
    arguments = eta, x.T, np.arange(9) * loss.class_count // 9
    expected = loss.compute_hessian(*arguments)[indices]
    np.testing.assert_allclose(loss.compute_hessian_rows(*arguments, indices), expected)


@pytest.mark.parametrize("densities", [(0.02, 0.05), (0.5, 1), (0.02, 1)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_sparse_products_equal_dense_products(densities, is_weighted):
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(12, 300)) * (rng.random((12, 300)) < np.resize(densities, (12, 1)))
    weights = rng.normal(size=300) if is_weighted else None
    expected = (terms * weights if is_weighted else terms) @ terms.T
    np.testing.assert_allclose(compute_weighted_products(csr_array(terms), weights), expected, atol=1e-12)
