"""Non-negative matrix factors by alternating least squares (DeBruine, Melcher and Triche, 2021)."""

import numpy as np

from tidymod.core.jit import compile_cached

_EPSILON = 1e-15


def compute_nonnegative_factors(
    x: np.ndarray, start: np.ndarray, penalty: float, tol: float, maxit: int
) -> np.ndarray:
    """Return weights (columns by factors) that sum to 1 in each factor, the largest factor first."""
    weights = start
    for _ in range(maxit):
        scores, _ = _update_factor(weights, x.T, penalty)
        previous, (weights, sizes) = weights, _update_factor(scores, x, penalty)
        if weights.size == 1 or 1 - np.corrcoef(weights.ravel(), previous.ravel())[0, 1] < tol:
            break
    return weights[np.argsort(-sizes, kind="stable")].T


def _update_factor(fixed: np.ndarray, x: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Solve for one factor given `fixed`. Return it with rows scaled to sum to 1, and the row sums."""
    gram = fixed @ fixed.T + _EPSILON * np.eye(len(fixed))
    targets = fixed @ x
    targets -= penalty
    solution = np.linalg.pinv(gram, rcond=1e-17, hermitian=True) @ targets
    _make_nonnegative(gram, targets, solution)
    sizes = solution.sum(axis=1) + _EPSILON
    solution /= sizes[:, None]
    return solution, sizes


@compile_cached(error_model="numpy")
def _make_nonnegative(gram: np.ndarray, targets: np.ndarray, solution: np.ndarray) -> None:
    """Coordinate descent from each unconstrained solution that has a negative entry."""
    factor_count = len(gram)
    point = np.empty(factor_count)
    for column in range(solution.shape[1]):
        change = 0.0
        for k in range(factor_count):
            point[k] = solution[k, column]
            change = np.inf if point[k] < 0 else change
        sweeps = 0
        while change > 1e-8 * factor_count and sweeps < 100:
            change, sweeps = 0.0, sweeps + 1
            for k in range(factor_count):
                residual = targets[k, column]
                for other in range(factor_count):
                    residual -= gram[k, other] * point[other]
                updated = max(point[k] + residual / gram[k, k], 0.0)
                change += abs(updated - point[k]) / (updated + _EPSILON)
                point[k] = solution[k, column] = updated
