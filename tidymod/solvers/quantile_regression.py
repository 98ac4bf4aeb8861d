"""Linear quantile regression, by the simplex method or the Frisch-Newton interior point method.

The second (Portnoy and Koenker, 1997) maximises y'a subject to X'a = (1 - level) X'1 and 0 <= a <= 1. The
multipliers of the equality constraints are the coefficients.
"""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpotrf, dpotrs

from tidymod.core.errors import warn
from tidymod.solvers.quantile_simplex import select_basis, solve_simplex

_MAX_STEPS = 500
_MAX_SIMPLEX_COLUMNS = 60  # with more, the simplex method needs so many pivots that it is slower
_STEP_FRACTION = 0.9995  # of the distance to the nearest bound
_GAP_TOLERANCE = 1e-10  # relative to the objective
_BOUND_SIGNS = np.array([[1.0], [-1.0]])  # the derivatives of the distances to the bounds 0 and 1


def compute_pinball_losses(residuals: np.ndarray, levels: np.ndarray | float) -> np.ndarray:
    """Return the loss of each residual, which is the outcome minus its predicted quantile."""
    return residuals * (levels - (residuals < 0))


class _Step(NamedTuple):
    coefficients: np.ndarray
    slacks: np.ndarray
    multipliers: np.ndarray
    slack_length: float
    multiplier_length: float


class _NewtonSystem:
    """The Newton system at one point. `slacks` are distances to both bounds, with their `multipliers`."""

    def __init__(self, columns: np.ndarray, slacks: np.ndarray, multipliers: np.ndarray) -> None:
        self.columns, self.slacks, self.multipliers = columns, slacks, multipliers
        self.ratios = multipliers / slacks
        self.row_weights = 1 / (self.ratios[0] + self.ratios[1])
        weighted_columns = columns * np.sqrt(self.row_weights)
        gram = weighted_columns @ weighted_columns.T
        gram.flat[:: len(gram) + 1] *= 1 + 1e-13  # it becomes singular where the optimum is not unique
        self.factor = dpotrf(gram, lower=True)[0]

    def compute_step(self, offsets: np.ndarray) -> _Step:
        """Return the step that changes the multipliers by `offsets`, besides the effect of the slacks."""
        right_side = self.row_weights * (offsets[0] - offsets[1])
        coefficients = dpotrs(self.factor, self.columns @ right_side, lower=True)[0]
        slacks = _BOUND_SIGNS * (right_side - self.row_weights * (coefficients @ self.columns))
        multipliers = offsets - self.ratios * slacks
        slack_length = _STEP_FRACTION / max(-(slacks / self.slacks).min(), _STEP_FRACTION)
        multiplier_length = _STEP_FRACTION / max(-(multipliers / self.multipliers).min(), _STEP_FRACTION)
        return _Step(coefficients, slacks, multipliers, slack_length, multiplier_length)


def _solve_interior(columns: np.ndarray, y: np.ndarray, level: float) -> np.ndarray:
    """Return optimal coefficients, for `columns` of shape (term_count, row_count) and `y` of unit scale."""
    coefficients = np.zeros(len(columns))
    slacks = np.repeat([[1 - level], [level]], len(y), axis=1)
    multipliers = np.maximum(-_BOUND_SIGNS * y, 0) + 0.25
    for _ in range(_MAX_STEPS):
        gap = np.vdot(slacks, multipliers)
        objective = (1 - level) * multipliers[0].sum() + level * multipliers[1].sum()
        if gap <= _GAP_TOLERANCE * objective + 1e-15 * len(y):
            return coefficients
        system = _NewtonSystem(columns, slacks, multipliers)
        step = system.compute_step(-multipliers)
        predicted_gap = np.vdot(
            slacks + step.slack_length * step.slacks, multipliers + step.multiplier_length * step.multipliers
        )
        barrier = (predicted_gap / gap) ** 3 * gap / slacks.size
        step = system.compute_step((barrier - step.slacks * step.multipliers) / slacks - multipliers)
        slacks += step.slack_length * step.slacks
        multipliers += step.multiplier_length * step.multipliers
        coefficients += step.multiplier_length * step.coefficients
    warn(f"The quantile regression at the level {level:g} did not converge in {_MAX_STEPS} steps.")
    return coefficients


def _move_to_vertex(columns: np.ndarray, y: np.ndarray, level: float, start: np.ndarray) -> np.ndarray:
    """Return the coefficients that fit the independent rows nearest to `start` exactly, if no worse."""
    residuals = y - start @ columns
    rows = select_basis(columns, residuals)
    vertex = np.linalg.lstsq(columns[:, rows].T, y[rows])[0]
    vertex_loss = compute_pinball_losses(y - vertex @ columns, level).sum()
    return vertex if vertex_loss <= compute_pinball_losses(residuals, level).sum() * (1 + 1e-12) else start


def _solve_vertex(columns: np.ndarray, y: np.ndarray, level: float) -> np.ndarray:
    if len(columns) <= _MAX_SIMPLEX_COLUMNS and (solution := solve_simplex(columns, y, level)) is not None:
        return solution
    return _move_to_vertex(columns, y, level, _solve_interior(columns, y, level))


def fit_quantile_regression(
    x: np.ndarray, y: np.ndarray, levels: np.ndarray, finds_vertex: bool = True
) -> np.ndarray:
    """Return coefficients with shape (level_count, column_count), for `x` of full column rank.

    For case weights, multiply the rows of `x` and `y` by them.
    """
    # Orthonormal columns and least-squares residuals make the tolerances independent of the data's units.
    basis, triangle = np.linalg.qr(x)
    columns = np.ascontiguousarray(basis.T)
    projection = columns @ y
    residuals = y - projection @ columns
    scale = np.abs(residuals).mean() or 1.0
    residuals /= scale
    solve = _solve_vertex if finds_vertex else _solve_interior
    solutions = [solve(columns, residuals, level) for level in levels.tolist()]
    return solve_triangular(triangle, (projection + scale * np.array(solutions)).T, check_finite=False).T


def compute_sandwich_errors(x: np.ndarray, y: np.ndarray, level: float) -> np.ndarray:
    """Return the standard errors of Hendricks and Koenker (1992), with the bandwidth of Hall and Sheather.

    Each row's density at the quantile is a difference quotient of the fits at two nearby levels.
    """
    normal = NormalDist()
    z = normal.inv_cdf(level)
    bandwidth = (normal.inv_cdf(0.975) ** 2 * 1.5 * normal.pdf(z) ** 2 / (2 * z**2 + 1) / len(y)) ** (1 / 3)
    while bandwidth >= min(level, 1 - level):
        bandwidth /= 2
    lower, upper = fit_quantile_regression(x, y, np.array([level - bandwidth, level + bandwidth]))
    spreads = x @ (upper - lower) - np.finfo(float).eps ** 0.5
    densities = np.divide(2 * bandwidth, spreads, out=np.zeros(len(y)), where=spreads > 0)
    influences = np.linalg.solve((x.T * densities) @ x, x.T)
    return np.sqrt(level * (1 - level) * np.einsum("ji,ji->j", influences, influences))
