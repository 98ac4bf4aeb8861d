"""The BFGS minimiser of Nash (1990, Compact Numerical Methods, algorithm 21), which R's nnet uses.

Network training stops long before convergence, so the fit depends on the iterates, and SciPy's differ.
"""

import numpy as np

from tidymod.core.jit import compile_cached, compile_inner
from tidymod.solvers.network_loss import (
    KERNEL_OPTIONS,
    NetworkLoss,
    WeightViews,
    compute_network_gradient,
    compute_network_loss,
    propagate_forward,
)

_SUFFICIENT_DECREASE = 1e-4  # minimum ratio of the actual to the predicted decrease
_BACKTRACK_FACTOR = 0.2


def minimize_bfgs(
    loss: NetworkLoss, start: np.ndarray, maxit: int, abstol: float, reltol: float
) -> tuple[np.ndarray, float, list[float], bool]:
    """Iterate until the loss is below `abstol` or its relative decrease is below `reltol`.

    Return the last point, its loss, the loss at each iteration, and whether it converged.
    """
    trial, slopes = WeightViews.from_vector(start, loss.layers), WeightViews.from_vector(start, loss.layers)
    point, size = trial.flat.copy(), len(start)
    buffers = np.empty((size, size)), *np.empty((3, size))
    value, history, converged = _run_iterations(loss, point, trial, slopes, *buffers, maxit, abstol, reltol)
    return point, value, history, converged


@compile_inner(inline="always")
def _search_line(
    loss: NetworkLoss,
    point: np.ndarray,
    trial: WeightViews,
    best_loss: float,
    direction: np.ndarray,
    slope: float,
) -> tuple[float, float]:
    """Put the first acceptable point along `direction` in `trial`. Return its loss and step length, or 0."""
    step_length = 1.0
    while step_length > 0:
        moved = False
        for index in range(len(point)):
            trial.flat[index] = point[index] + step_length * direction[index]
            # Adding 10 rounds away a negligible change, which is how Nash tests for one.
            moved |= 10 + trial.flat[index] != 10 + point[index]
        if not moved:
            break
        propagate_forward(loss.layers, trial)
        trial_loss = compute_network_loss(loss, trial)
        if trial_loss <= best_loss + slope * step_length * _SUFFICIENT_DECREASE:
            return trial_loss, step_length
        step_length *= _BACKTRACK_FACTOR
    return best_loss, 0.0


@compile_inner(**KERNEL_OPTIONS)
def _multiply_symmetric(lower: np.ndarray, vector: np.ndarray, product: np.ndarray) -> None:
    """Multiply `vector` by the symmetric matrix whose lower triangle is `lower`."""
    for row in range(len(vector)):
        total, element = lower[row, row] * vector[row], vector[row]
        for column in range(row):
            total += lower[row, column] * vector[column]
            product[column] += lower[row, column] * element
        product[row] = total


@compile_inner(**KERNEL_OPTIONS)
def _update_inverse_hessian(
    lower: np.ndarray, step: np.ndarray, gradient_change: np.ndarray, correction: np.ndarray, curvature: float
) -> None:
    """Apply the update, given `correction`, the product of the matrix and `gradient_change`."""
    step_scale = (1 + np.dot(correction, gradient_change) / curvature) / 2
    for row in range(len(step)):
        correction[row] = (step_scale * step[row] - correction[row]) / curvature
        step_value, correction_value = step[row], correction[row]
        for column in range(row + 1):
            lower[row, column] += step_value * correction[column] + correction_value * step[column]


@compile_cached(nogil=True, error_model="numpy")
def _run_iterations(
    loss: NetworkLoss, point: np.ndarray, trial: WeightViews, slopes: WeightViews,
    inverse_hessian: np.ndarray, direction: np.ndarray, gradient_change: np.ndarray, correction: np.ndarray,
    maxit: int, abstol: float, reltol: float,
) -> tuple[float, list[float], bool]:  # fmt: skip
    """Move `point`, which `trial` equals at first. The other arrays are buffers."""
    propagate_forward(loss.layers, trial)
    best_loss, size, gradient = compute_network_loss(loss, trial), len(point), slopes.flat
    compute_network_gradient(loss, trial, slopes)
    history, restart_iteration = [best_loss], 1
    while len(history) < maxit:
        if restart_iteration == len(history):
            for row in range(size):
                for column in range(row + 1):
                    inverse_hessian[row, column] = 1.0 if row == column else 0.0
        _multiply_symmetric(inverse_hessian, gradient, direction)
        for index in range(size):
            direction[index] = -direction[index]
        slope, improved, step_length = np.dot(direction, gradient), False, 0.0
        if slope < 0:
            trial_loss, step_length = _search_line(loss, point, trial, best_loss, direction, slope)
            if step_length > 0:
                for index in range(size):
                    point[index], gradient_change[index] = trial.flat[index], gradient[index]
                improved = trial_loss > abstol and abs(trial_loss - best_loss) > reltol * (
                    abs(best_loss) + reltol
                )
            best_loss = trial_loss
        if improved:
            compute_network_gradient(loss, trial, slopes)
            history.append(best_loss)
            for index in range(size):
                direction[index] *= step_length
                gradient_change[index] = gradient[index] - gradient_change[index]
            curvature = np.dot(direction, gradient_change)
            if curvature > 0:
                _multiply_symmetric(inverse_hessian, gradient_change, correction)
                _update_inverse_hessian(inverse_hessian, direction, gradient_change, correction, curvature)
            if curvature <= 0 or len(history) - restart_iteration > 2 * size:
                restart_iteration = len(history)
        elif restart_iteration == len(history):
            return best_loss, history, True
        else:
            restart_iteration = len(history)
    return best_loss, history, False
