"""Nonlinear least squares by Gauss-Newton steps, with the stopping rule of R's `nls`."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError

_RELATIVE_STEP = float(np.sqrt(np.finfo(float).eps))
_START_HINT = "Try other values in `start`."


class LeastSquaresProblem(NamedTuple):
    """The outcome and the model's values are both multiplied by the roots of the weights."""

    outcome: np.ndarray
    compute_fitted: Callable[[np.ndarray], np.ndarray]  # of the parameters

    def compute_residuals(self, parameters: np.ndarray) -> np.ndarray:
        return self.outcome - self.compute_fitted(parameters)

    def evaluate(self, parameters: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the model's values and the residual sum of squares."""
        residuals = self.outcome - (fitted := self.compute_fitted(parameters))
        return fitted, float(residuals @ residuals)


class NonlinearControl(NamedTuple):
    maxiter: int = 50
    tol: float = 1e-5
    minFactor: float = 1 / 1024
    warnOnly: bool = False
    scaleOffset: float = 0.0


class NonlinearSolution(NamedTuple):
    parameters: np.ndarray
    residual_squares: float
    factor: np.ndarray  # the triangular factor of the Jacobian
    iteration_count: int
    tolerance: float  # the relative offset that was reached, or NaN for a bounded fit
    failure: str = ""  # why it did not converge


@cache
def _get_upper_mask(size: int) -> np.ndarray:
    return np.triu(np.ones((size, size)))


def _factor_jacobian(problem: LeastSquaresProblem, parameters: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Return the triangular factor of the model's Jacobian, with the residuals as its last column."""
    from scipy.linalg.lapack import dgeqrf  # `np.linalg.qr` takes five times as long for a small fit

    columns = np.empty((len(parameters) + 1, len(problem.outcome)))
    columns[-1] = problem.outcome - fitted
    for index, value in enumerate(parameters.tolist()):
        shifted, step = parameters.copy(), _RELATIVE_STEP * (abs(value) or 1)
        shifted[index] += step
        # A difference of residuals would lose digits where the outcome is much larger than the model.
        columns[index] = (problem.compute_fitted(shifted) - fitted) / step
    if not np.isfinite(columns).all():
        raise DataError(
            f"The model is missing or infinite at the parameters {parameters.tolist()}. {_START_HINT}"
        )
    factor = dgeqrf(columns.T, overwrite_a=True)[0][: len(columns)] * _get_upper_mask(len(columns))
    if np.count_nonzero((factor.diagonal() ** 2 <= 1e-14 * np.vecdot(factor.T, factor.T))[:-1]):
        raise DataError(
            f"The gradient is singular at the parameters {parameters.tolist()}, so the data cannot determine "
            f"all of them. {_START_HINT}"
        )
    return factor


def solve_gauss_newton(
    problem: LeastSquaresProblem, start: np.ndarray, control: NonlinearControl
) -> NonlinearSolution:
    from scipy.linalg.lapack import dtrtrs

    parameters, step_factor = start, 1.0
    fitted, squares = problem.evaluate(start)
    # Without this floor, data that the model fits exactly would never converge.
    min_squares = 1e-20 * squares
    for iteration_count in range(control.maxiter + 1):
        factor = _factor_jacobian(problem, parameters, fitted)
        explained = factor[:-1, -1]
        remainder = factor[-1, -1] ** 2 + control.scaleOffset**2 * (len(fitted) - len(start))
        offset = float(np.sqrt(explained @ explained / remainder)) if squares else 0.0
        solution = NonlinearSolution(parameters, squares, factor[:-1, :-1], iteration_count, offset)
        if offset <= control.tol or squares <= min_squares:
            return solution
        step = dtrtrs(solution.factor, explained)[0]
        while not (trial := problem.evaluate(parameters + step_factor * step))[1] <= squares:
            step_factor /= 2
            if step_factor < control.minFactor:
                return solution._replace(
                    failure=f"the step factor fell below `minFactor`, {control.minFactor:g}"
                )
        parameters, step_factor = parameters + step_factor * step, min(2 * step_factor, 1)
        fitted, squares = trial
    return solution._replace(failure=f"it reached `maxiter`, {control.maxiter}")


def solve_bounded(
    problem: LeastSquaresProblem,
    start: np.ndarray,
    bounds: tuple[np.ndarray, np.ndarray],
    control: NonlinearControl,
) -> NonlinearSolution:
    from scipy.optimize import least_squares

    if not np.isfinite(problem.compute_residuals(start)).all():
        raise DataError(f"The model is missing or infinite at the parameters {start.tolist()}. {_START_HINT}")
    result = least_squares(
        problem.compute_residuals,
        start,
        bounds=bounds,
        x_scale="jac",
        ftol=1e-14,
        xtol=1e-12,
        gtol=None,
        max_nfev=4 * control.maxiter,
    )
    parameters = np.select([result.active_mask < 0, result.active_mask > 0], bounds, result.x)
    factor = _factor_jacobian(problem, parameters, problem.compute_fitted(parameters))[:-1, :-1]
    failure = "" if result.success else f"it reached `maxiter`, {control.maxiter}"
    return NonlinearSolution(parameters, 2 * result.cost, factor, result.njev, np.nan, failure)


def find_profile_bound(
    problem: LeastSquaresProblem,
    estimates: np.ndarray,
    index: int,
    direction: np.ndarray,
    max_squares: float,
) -> float:
    """Return the value of parameter `index` at which the least residual sum of squares is `max_squares`.

    `direction` is the change in `estimates` that reaches it under a linear approximation. The result is NaN
    if the profile stays below `max_squares`, or cannot be computed.
    """
    from scipy.optimize import brentq, least_squares

    inside = estimates  # the latest point of the profile that is below `max_squares`

    def compute_squares(point: np.ndarray) -> float:
        return float(np.nan_to_num(np.square(problem.compute_residuals(point)).sum(), nan=np.inf))

    def compute_excess(distance: float) -> float:
        nonlocal inside
        point = estimates + distance * direction
        if len(point) == 1:
            return np.square(problem.compute_residuals(point)).sum() - max_squares
        # On a curved profile, the linear approximation is a start from which the solver misses the minimum.
        start = min(point, np.where(np.arange(len(point)) == index, point, inside), key=compute_squares)
        result = least_squares(
            lambda others: problem.compute_residuals(np.insert(others, index, point[index])),
            np.delete(start, index),
            x_scale="jac",
            ftol=1e-12,
            gtol=None,
        )
        if 2 * result.cost <= max_squares:
            inside = np.insert(result.x, index, point[index])
        return 2 * result.cost - max_squares

    inner = 0.0
    try:
        for outer in 0.5 * 1.5 ** np.arange(12):
            if compute_excess(outer) > 0:
                distance = brentq(compute_excess, inner, outer, xtol=1e-8)
                # A solver that misses the minimum makes a discontinuity, which is not a bound.
                is_root = abs(compute_excess(distance)) <= 1e-6 * max_squares
                return estimates[index] + distance * direction[index] if is_root else np.nan
            inner = outer
    except ValueError:  # the model is not finite at a trial point
        pass
    return np.nan
