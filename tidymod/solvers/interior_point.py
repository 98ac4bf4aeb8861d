"""The dual of a support vector machine, by Mehrotra's interior point method.

It takes a few dozen Cholesky factorisations whatever the cost, where pairwise steps can number millions.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

_MAX_STEPS = 100

type LinearSolver = Callable[[np.ndarray], np.ndarray]


class DualProblem(NamedTuple):
    """Minimise d'Kd / 2 + sum(linear * a) over 0 <= a <= upper, where d = (signs * a).sum(axis=0) sums to 0.

    The arrays have a column for each case, and one row to classify or two for regression.
    """

    signs: np.ndarray
    linear: np.ndarray
    upper: np.ndarray


def _factor_cholesky(matrix: np.ndarray) -> LinearSolver:
    """Return a function that solves systems with the symmetric `matrix`, which is overwritten."""
    factor, status = lapack.dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
    if status:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return lambda right_side: lapack.dpotrs(factor, right_side, lower=True)[0]


def _factor_dense(gram: np.ndarray, diagonal: np.ndarray) -> LinearSolver:
    """Return the solver for `gram` plus `diagonal`."""
    system = gram.copy()
    system.flat[:: len(gram) + 1] += diagonal
    return _factor_cholesky(system)


def _factor_low_rank(features: np.ndarray, diagonal: np.ndarray) -> LinearSolver:
    """Return the solver for `features @ features.T` plus `diagonal`, by the Woodbury identity."""
    scaled = features / np.sqrt(diagonal)[:, None]
    solve_inner = _factor_dense(scaled.T @ scaled, np.ones(features.shape[1]))

    def solve(right_side: np.ndarray) -> np.ndarray:
        solution, residual = np.zeros(len(right_side)), right_side
        for _ in range(3):  # iterative refinement recovers the digits that a small `diagonal` cancels
            solution += (residual - features @ solve_inner((residual / diagonal) @ features)) / diagonal
            residual = right_side - diagonal * solution - features @ (solution @ features)
        return solution

    return solve


def _find_low_rank_features(gram: np.ndarray) -> np.ndarray | None:
    """Return `features` with `gram = features @ features.T`, or None if the rank is too high."""
    factor, pivots, rank, _ = lapack.dpstrf(gram.T, lower=True)
    if not 0 < rank < len(gram) / 3:
        return None
    features = np.empty((len(gram), rank))
    features[pivots - 1] = np.tril(factor[:, :rank])
    # The factorisation also stops early if `gram` is indefinite, and then it misses the diagonal.
    errors = np.abs(np.einsum("ij,ij->i", features, features) - gram.diagonal())
    return features if errors.max() < 1e-10 * gram.diagonal().max() else None


class _NewtonSystem:
    """The Newton system at one point. `slacks` are distances to both bounds, with their `multipliers`."""

    def __init__(
        self,
        factor: Callable[[np.ndarray], LinearSolver],
        signs: np.ndarray,
        slacks: np.ndarray,
        multipliers: np.ndarray,
    ) -> None:
        self.signs, self.slacks, self.multipliers = signs, slacks, multipliers
        self.inverse_barrier = 1 / (multipliers / slacks).sum(axis=0)
        self.barrier_diagonal = 1 / self.inverse_barrier.sum(axis=0)
        self.solve = factor(self.barrier_diagonal)
        self.ones_solution = self.solve(np.ones(signs.shape[1]))

    def compute_step(
        self, residual: np.ndarray, target: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float, float]:
        """Return changes to the slacks, multipliers and intercept toward `target`, and a feasible length."""
        multiplier_steps = target / self.slacks - self.multipliers
        right_side = multiplier_steps[0] - multiplier_steps[1] - residual
        reduced_right_side = (self.signs * self.inverse_barrier * right_side).sum(
            axis=0
        ) * self.barrier_diagonal
        duals = self.solve(reduced_right_side)
        intercept = (duals.sum() + (self.signs * self.slacks[0]).sum()) / self.ones_solution.sum()
        duals -= intercept * self.ones_solution
        change = self.inverse_barrier * self.barrier_diagonal * self.signs * duals
        if len(change) == 2:  # a case's two variables can also move together, which leaves its d as it is
            change += self.inverse_barrier.prod(axis=0) * self.barrier_diagonal * right_side.sum(axis=0)
        slacks = np.stack([change, -change])
        multipliers = multiplier_steps - self.multipliers * slacks / self.slacks
        return (
            slacks,
            multipliers,
            intercept,
            1 / max(1, (-slacks / self.slacks).max(), (-multipliers / self.multipliers).max()),
        )


def solve_dual(gram: np.ndarray, dual: DualProblem, tolerance: float) -> tuple[np.ndarray, float] | None:
    """Return the coefficients d and the intercept, or None if the kernel is indefinite or badly scaled."""
    features = _find_low_rank_features(gram)
    if features is not None and (
        solution := _follow_path(gram, partial(_factor_low_rank, features), dual, tolerance)
    ):
        return solution
    return _follow_path(gram, partial(_factor_dense, gram), dual, tolerance)


def _follow_path(
    gram: np.ndarray, factor: Callable[[np.ndarray], LinearSolver], dual: DualProblem, tolerance: float
) -> tuple[np.ndarray, float] | None:
    signs, intercept = dual.signs, 0.0
    ridge = 1e-13 * gram.diagonal()  # rows may repeat
    slacks = np.stack([np.broadcast_to(dual.upper / 2, signs.shape)] * 2)
    multipliers = np.ones_like(slacks)
    # Bounds the change in any decision value per unit of each coefficient.
    sensitivity = np.sqrt(np.abs(gram.diagonal()) * np.abs(gram.diagonal()).max())
    for _ in range(_MAX_STEPS):
        duals = (signs * slacks[0]).sum(axis=0)
        residual = signs * (gram @ duals + intercept) + dual.linear - multipliers[0] + multipliers[1]
        violation = np.minimum(slacks * sensitivity * len(gram), multipliers).max()
        if max(violation, np.abs(residual).max(), abs(duals.sum()) / dual.upper.max()) < tolerance / 10:
            return np.where(np.abs(duals) * sensitivity * len(gram) < tolerance / 10, 0, duals), intercept
        try:
            newton = _NewtonSystem(lambda diagonal: factor(diagonal + ridge), signs, slacks, multipliers)
        except np.linalg.LinAlgError:
            return None
        duality_gap = (slacks * multipliers).mean()
        slack_step, multiplier_step, _, length = newton.compute_step(residual, np.zeros_like(slacks))
        predicted_gap = ((slacks + length * slack_step) * (multipliers + length * multiplier_step)).mean()
        target = duality_gap * (predicted_gap / duality_gap) ** 3 - length**2 * slack_step * multiplier_step
        slack_step, multiplier_step, intercept_step, length = newton.compute_step(residual, target)
        length *= 0.99
        slacks, multipliers = slacks + length * slack_step, multipliers + length * multiplier_step
        intercept += length * intercept_step
    return None
