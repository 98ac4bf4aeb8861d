"""LIBLINEAR's squared-loss objectives for a sparse matrix whose columns are shifted implicitly.

LIBLINEAR penalises the bias, so a shift changes its solution, and it would need the shifted columns densely.
"""

import numpy as np

from tidymod.solvers.sparse import Sparse

MAX_ITERATIONS = 1000


def fit_squared_loss_svm(
    x: Sparse,
    shift: np.ndarray,
    bias: float,
    lower: np.ndarray,
    upper: np.ndarray,
    costs: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, int]:
    """Return the weights of the columns of `x + shift` and of the constant `bias`, and the iteration count.

    They minimise half their squared norm, plus `costs` times the squared distance of each row's score from
    the interval from `lower` to `upper`. The solve ends when the gradient has shrunk by `tolerance`.
    """
    from scipy.optimize import minimize

    constants = np.append(shift, bias)
    curvature_by_point: dict[bytes, np.ndarray] = {}

    def multiply(weights: np.ndarray) -> np.ndarray:
        return x @ weights[:-1] + constants @ weights

    def multiply_transposed(values: np.ndarray) -> np.ndarray:
        return np.append(values @ x, 0) + constants * values.sum()

    def compute_errors(weights: np.ndarray) -> np.ndarray:
        scores = multiply(weights)
        return scores - np.clip(scores, lower, upper)

    def evaluate_objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
        errors = compute_errors(weights)
        return weights @ weights / 2 + costs @ errors**2, weights + 2 * multiply_transposed(costs * errors)

    def multiply_hessian(weights: np.ndarray, direction: np.ndarray) -> np.ndarray:
        if (key := weights.tobytes()) not in curvature_by_point:
            curvature_by_point.clear()
            curvature_by_point[key] = 2 * costs * (compute_errors(weights) != 0)
        return direction + multiply_transposed(curvature_by_point[key] * multiply(direction))

    start = np.zeros(len(constants))
    options = {
        "gtol": max(tolerance * np.linalg.norm(evaluate_objective(start)[1]), 1e-300),
        "maxiter": MAX_ITERATIONS,
    }
    result = minimize(
        evaluate_objective, start, method="trust-ncg", jac=True, hessp=multiply_hessian, options=options
    )
    return result.x, result.nit
