import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from tidymod import *
from tidymod.solvers.interior_point import DualProblem, solve_dual


def make_kernel_problem(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(80, 3))
    x[:5] = x[5:10]
    gram = (x @ x.T + 1) ** (1 + seed % 3)
    return gram, x[:, 0] * x[:, 1] + x[:, 2] + rng.normal(size=80), 10 ** rng.uniform(-1, 1)


@pytest.mark.parametrize("seed", range(6))
def test_regression_solution_matches_libsvm(seed):
    gram, y, cost = make_kernel_problem(seed)
    signs = np.outer([1.0, -1.0], np.ones(len(y)))
    duals, intercept = solve_dual(gram, DualProblem(signs, 0.1 - signs * y, np.full(len(y), cost)), 1e-3)
    reference = SVR(kernel="precomputed", C=cost, tol=1e-7).fit(gram, y)
    np.testing.assert_allclose(gram @ duals + intercept, reference.predict(gram), atol=2e-3)
    assert (duals == 0).any()


@pytest.mark.parametrize("seed", range(6))
def test_weighted_classification_solution_matches_libsvm(seed):
    gram, y, cost = make_kernel_problem(seed)
    dual = DualProblem(np.sign(y)[None], -np.ones(len(y)), cost * np.where(y > 0, 2, 1))
    duals, intercept = solve_dual(gram, dual, 1e-3)
    reference = SVC(kernel="precomputed", C=cost, tol=1e-7, class_weight={0: 1, 1: 2}).fit(gram, 1 * (y > 0))
    np.testing.assert_allclose(
        gram @ duals + intercept, reference.decision_function(gram), rtol=1e-3, atol=2e-3
    )


def test_solve_dual_returns_none_for_indefinite_kernel():
    signs = np.array([[1.0, -1.0, 1.0]])
    assert solve_dual(-100 * np.eye(3), DualProblem(signs, -np.ones(3), np.ones(3)), 1e-3) is None


@pytest.mark.parametrize(
    ("data", "formula", "mode"),
    [
        ("concrete", "compressive_strength ~ .", "regression"),
        ("two_class_dat", "Class ~ .", "classification"),
    ],
)
def test_interior_point_fallback_matches_libsvm_decisions(data, formula, mode, monkeypatch):
    from tidymod.solvers import support_vectors

    data, calls = load_data(data).iloc[::4], []

    def compute_decisions(solver):
        monkeypatch.setattr(support_vectors, "solve_dual", lambda *dual: calls.append(1) or solver(*dual))
        fitted = fit(svm_poly(mode, cost=32, degree=3 if mode == "classification" else 1), formula, data)
        return extract_fit_engine(fitted).compute_decision_values(data.iloc[:, :-1].to_numpy(float))

    actual = compute_decisions(solve_dual)
    assert calls
    np.testing.assert_allclose(actual, compute_decisions(lambda *dual: None), rtol=0.02, atol=0.02)


@pytest.mark.parametrize("degree", [1, 3])
def test_low_rank_factorisation_matches_dense(degree, monkeypatch):
    from tidymod.solvers import interior_point

    rng = np.random.default_rng(1)
    x, signs = rng.normal(size=(120, 3)), rng.choice([-1.0, 1.0], (1, 120))
    gram, problem = (x @ x.T + 1) ** degree, DualProblem(signs, -np.ones(120), np.full(120, 20.0))
    with monkeypatch.context() as patch:
        patch.setattr(interior_point, "_find_low_rank_features", lambda gram: None)
        expected_duals, expected_intercept = solve_dual(gram, problem, 1e-3)
    factored_sizes, factor_cholesky = [], interior_point._factor_cholesky
    monkeypatch.setattr(
        interior_point,
        "_factor_cholesky",
        lambda matrix: factored_sizes.append(len(matrix)) or factor_cholesky(matrix),
    )
    duals, intercept = solve_dual(gram, problem, 1e-3)
    assert max(factored_sizes) < 40
    np.testing.assert_allclose(
        gram @ duals + intercept, gram @ expected_duals + expected_intercept, atol=1e-6
    )
