"""The pairwise solver against LIBSVM, and shared fits of support vector machines against separate fits."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

import tidymod as tm
from tidymod.core.errors import DataError
from tidymod.solvers import smo, support_vectors
from tidymod.solvers.interior_point import DualProblem


def make_data(row_count=250):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(row_count, 4)).round(1)
    x[-20:] = x[:20]
    return x, np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(size=row_count) / 2


def create_solver(gram, problem, tol, shrinking=True):
    kernel = smo.KernelCache(gram.__getitem__, gram.diagonal().copy())
    return smo.DualSolver(kernel, np.arange(len(gram)), problem, tol, shrinking)


def make_regression_problem(y, cost):
    signs = np.outer([1.0, -1.0], np.ones(len(y)))
    return DualProblem(signs, 0.1 - signs * y, np.full(len(y), cost))


@pytest.mark.parametrize("shrinking", [True, False])
@pytest.mark.parametrize("cost", [0.001, 1.0, 30.0])
@pytest.mark.parametrize("is_regression", [True, False])
def test_solution_matches_libsvm(is_regression, cost, shrinking):
    x, y = make_data()
    gram, options = rbf_kernel(x), {"kernel": "precomputed", "C": cost, "tol": 1e-7}
    if is_regression:
        problem, expected = make_regression_problem(y, cost), SVR(**options).fit(gram, y).predict(gram)
    else:
        problem = DualProblem(np.sign(y)[None], -np.ones(len(y)), np.full(len(y), cost))
        expected = SVC(**options).fit(gram, y > 0).decision_function(gram)
    duals, intercept = create_solver(gram, problem, 1e-7, shrinking).solve()
    np.testing.assert_allclose(gram @ duals + intercept, expected, atol=1e-5)


def test_row_cache_and_resuming_do_not_change_the_solution(monkeypatch):
    x, y = make_data(120)
    gram, problem = rbf_kernel(x), make_regression_problem(y, 10.0)
    expected_duals, expected_intercept = create_solver(gram, problem, 1e-3).solve()
    monkeypatch.setattr(smo, "_MAX_CACHED_VALUES", 5 * len(y))
    solver = create_solver(gram, problem, 1e-3)
    assert len(solver.kernel.values) == 5
    assert solver.solve(max_steps=333) is None
    duals, intercept = solver.solve()
    np.testing.assert_array_equal(duals, expected_duals)
    assert intercept == expected_intercept


def test_kernel_overflow_raises():
    x, y = make_data()
    data = pd.DataFrame(x * 1e20).add_prefix("x").assign(y=y)
    with pytest.raises(DataError, match="overflow"):
        tm.svm_poly("regression", degree=3) >> tm.set_engine("kernlab", scaled=False) >> tm.fit("y ~ .", data)


def tune_model(spec, grid, metrics=None, **control):
    x, y = make_data(120)
    data = pd.DataFrame(x).add_prefix("x")
    data["y"] = y if spec.mode == "regression" else pd.qcut(y, 3, list("abc"))
    tm.set_seed(1)
    options = {"grid": grid, "metrics": metrics, "control": tm.control_grid(save_pred=True, **control)}
    return tm.collect_predictions(tm.tune_grid(tm.workflow("y ~ .", spec), tm.vfold_cv(data, v=2), **options))


@pytest.mark.parametrize("mode", ["regression", "classification"])
@pytest.mark.parametrize(
    ("model", "values"),
    [
        (tm.svm_rbf, {"rbf_sigma": [0.05, 0.5]}),
        (tm.svm_rbf, {}),
        (tm.svm_poly, {"degree": [1, 2]}),
        (tm.svm_linear, {"margin": [0.05, 0.2]}),
    ],
)
def test_shared_fit_equals_separate_fits(model, values, mode):
    values = values | {"cost": [0.25, 2]}
    spec, grid = model(mode, "kernlab", **dict.fromkeys(values, tm.tune())), tm.crossing(**values)
    # An `extract` function makes the plan fit each candidate separately.
    pd.testing.assert_frame_equal(
        tune_model(spec, grid), tune_model(spec, grid, extract=lambda fitted: None), check_exact=True
    )


@pytest.mark.parametrize(("metric", "expected_count"), [(tm.accuracy, 0), (tm.mn_log_loss, 12)])
def test_sigmoids_are_fitted_only_for_probability_metrics(metric, expected_count, monkeypatch):
    calls, fit_sigmoid = [], support_vectors.fit_sigmoid
    monkeypatch.setattr(support_vectors, "fit_sigmoid", lambda *data: calls.append(1) or fit_sigmoid(*data))
    tune_model(tm.svm_rbf("classification", cost=tm.tune()), tm.tibble(cost=[1, 2]), tm.metric_set(metric))
    assert len(calls) == expected_count
