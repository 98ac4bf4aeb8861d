"""Minimises a quadratic plus an elastic-net penalty by coordinate descent on sparse columns.

The Hessian is never formed. Sparse columns are nearly orthogonal, so a few sweeps with Anderson
extrapolation (Bertrand and Massias, 2021) replace a factorization of cubic cost. The rows of `terms` are
each coefficient's lasso weight, ridge weight, lower limit and upper limit.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from tidymod.core.jit import compile_cached
from tidymod.solvers.elastic_net.active_set import ActiveSetSolver
from tidymod.solvers.elastic_net.sparse_columns import SparseColumns

# A sweep's progress is its squared length in the Hessian's diagonal, comparable with a change of objective.
_MAX_REDUCTION = 1e-2  # of the progress in one solve; the next Newton step continues
_FINAL_REDUCTION = 1e-6  # a solve that starts this close to `tolerance` goes all the way
_HISTORY_LENGTH = 5
_MIN_SWEEP_LIMIT = 50
# A factorization of more than `SMALL_FALLBACK_SIZE` coefficients at each Newton step is slow. A tall problem
# takes few steps, whereas a wide one nearly interpolates or separates the classes, and takes many.
SMALL_FALLBACK_SIZE, _MAX_FALLBACK_SIZE, _MIN_ROWS_PER_COEFFICIENT = 700, 5000, 5

# Reassociation is off, because the vector gathers that it allows are slower than scalar loads.
_compile_kernel = compile_cached(fastmath={"contract"}, error_model="numpy", nogil=True)


class CoordinateSolver:
    """Has the interface of `ActiveSetSolver`, and falls back to one if the columns are too collinear.

    `covariances` holds the loss's second derivatives, with shape (class_count, class_count, row_count).
    Coefficient `j` belongs to row `column_indices[j]` of `columns`, and `class_indices` is sorted.
    `must_be_exact` allows the fallback for a wide problem too.
    """

    def __init__(
        self,
        columns: SparseColumns,
        covariances: np.ndarray,
        column_indices: np.ndarray,
        class_indices: np.ndarray,
        build_hessian: Callable[[], np.ndarray],
        must_be_exact: bool,
    ) -> None:
        self.covariances, self.build_hessian = covariances, build_hessian
        matrix = columns.terms
        self.matrix_parts = matrix.indptr, matrix.indices, matrix.data, columns.centre, column_indices
        self.class_starts = np.searchsorted(class_indices, np.arange(len(covariances) + 1))
        self.moments = np.empty((2, len(column_indices)))
        for k, (start, stop) in enumerate(zip(self.class_starts, self.class_starts[1:], strict=False)):
            _compute_moments(*self.matrix_parts, start, stop, covariances[k, k], self.moments)
        tall_size = max(covariances.shape[-1] // _MIN_ROWS_PER_COEFFICIENT, SMALL_FALLBACK_SIZE)
        max_size = _MAX_FALLBACK_SIZE if must_be_exact else min(tall_size, _MAX_FALLBACK_SIZE)
        self.can_fall_back = len(column_indices) <= max_size
        sweep_cost = 5 * matrix.nnz + 100_000
        factor_cost = len(column_indices) ** 3 / 3 if self.can_fall_back else 0
        self.max_sweep_count = max(factor_cost / sweep_cost, _MIN_SWEEP_LIMIT)
        self.fallback_solver: ActiveSetSolver | None = None
        self.tolerance = 0.0  # the progress at which the caller has converged
        self.is_final = False  # whether the quadratic is the objective itself
        self.is_converged = False  # whether the last solve reached `tolerance`
        self.sweep_count = 0  # of the last solve

    def minimize(
        self, start: np.ndarray, gradient: np.ndarray, terms: np.ndarray
    ) -> tuple[np.ndarray, float]:
        if self.fallback_solver is None:
            result = self._run_sweeps(start, gradient, terms)
            if self.sweep_count < self.max_sweep_count or not self.can_fall_back:
                return result
            self.fallback_solver = ActiveSetSolver(self.build_hessian())
        return self.fallback_solver.minimize(start, gradient, terms)

    def _run_sweeps(
        self, start: np.ndarray, gradient: np.ndarray, terms: np.ndarray
    ) -> tuple[np.ndarray, float]:
        # A state is the coefficients, then each class's change of the linear predictor.
        state = np.concatenate([start, np.zeros(self.covariances[0].size)])
        history: list[np.ndarray] = []
        for self.sweep_count in count(1):
            progress = self._sweep_classes(state, gradient, terms)
            if self.sweep_count == 1:
                is_final = self.is_final or progress * _FINAL_REDUCTION <= self.tolerance
                reduction = 0 if is_final else min(_MAX_REDUCTION, 10 * progress**0.5)
                target_progress = max(progress * reduction, self.tolerance)
            if not progress > target_progress or self.sweep_count >= self.max_sweep_count:
                break
            history.append(state.copy())
            if len(history) > _HISTORY_LENGTH:
                state = self._extrapolate_state(np.array(history), gradient, terms)
                history = [state.copy()]
        self.is_converged = progress <= self.tolerance
        point = state[: len(start)]
        return point, max(self._measure_change(state) + terms[1] @ (point - start) ** 2, progress)

    def _sweep_classes(self, state: np.ndarray, gradient: np.ndarray, terms: np.ndarray) -> float:
        point, changes = state[: len(gradient)], state[len(gradient) :].reshape(len(self.covariances), -1)
        progress = 0.0
        for k, covariances in enumerate(self.covariances):
            slopes = np.einsum("li,li->i", covariances, changes)
            start, stop = self.class_starts[k : k + 2]
            progress += _sweep_class(
                *self.matrix_parts, start, stop, covariances[k], self.moments, gradient, terms, point,
                changes[k], slopes,
            )  # fmt: skip
        return progress

    def _measure_change(self, state: np.ndarray) -> float:
        """Return the squared length of the step to `state`, in the Hessian's metric."""
        changes = state[self.moments.shape[1] :].reshape(len(self.covariances), -1)
        return float(np.vdot(np.einsum("kli,li->ki", self.covariances, changes), changes))

    def _extrapolate_state(self, history: np.ndarray, gradient: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return the affine combination of `history` with the least change, unless the last is better."""
        steps = np.diff(history[:, : len(gradient)], axis=0)
        products = (steps * self.moments[1]) @ steps.T
        products[np.diag_indices(len(steps))] += 1e-12 * products.trace() + 1e-300
        weights = np.linalg.solve(products, np.ones(len(steps)))
        last = history[-1]
        candidate = last + weights / weights.sum() @ (history[1:] - last)
        old, new = last[: len(gradient)], candidate[: len(gradient)]
        # Each part is a difference, since the objectives themselves are equal to rounding error.
        increase = (
            (gradient + terms[1] * (new + old) / 2) @ (new - old)
            + terms[0] @ (np.abs(new) - np.abs(old))
            + (self._measure_change(candidate) - self._measure_change(last)) / 2
        )
        is_feasible = ((new >= terms[2]) & (new <= terms[3])).all()
        return candidate if increase < 0 and is_feasible else last


@_compile_kernel
def _compute_moments(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, centres: np.ndarray, columns: np.ndarray,
    start: int, stop: int, weights: np.ndarray, moments: np.ndarray,
) -> None:  # fmt: skip
    """Set each coefficient's weighted sum of stored values, and its diagonal element of the Hessian."""
    total_weight = weights.sum()
    for j in range(start, stop):
        column, total, squares = columns[j], 0.0, 0.0
        # Unsigned indices spare numba a sign check at each access.
        for entry in range(np.uint64(starts[column]), np.uint64(starts[column + 1])):
            weighted = weights[np.uint32(rows[entry])] * values[entry]
            total += weighted
            squares += weighted * values[entry]
        moments[0, j] = total
        moments[1, j] = max(squares - centres[column] * (2 * total - centres[column] * total_weight), 0.0)


@_compile_kernel
def _sweep_class(
    starts: np.ndarray, rows: np.ndarray, values: np.ndarray, centres: np.ndarray, columns: np.ndarray,
    start: int, stop: int, weights: np.ndarray, moments: np.ndarray, gradient: np.ndarray, terms: np.ndarray,
    point: np.ndarray, changes: np.ndarray, slopes: np.ndarray,
) -> float:  # fmt: skip
    """Update one class's coefficients in `point` and its linear predictor's `changes`; return the progress.

    `slopes` is the change of the loss's derivative in each row. Centring shifts every row equally, so the
    shift is accumulated as one number. `changes` is derived from `slopes` at the end, which halves the
    scattered writes; it is unused in a row whose weight is 0.
    """
    initial_slopes = slopes.copy()
    total_weight, slope_sum, shift, progress = weights.sum(), slopes.sum(), 0.0, 0.0
    for j in range(start, stop):
        column, curvature = columns[j], moments[1, j] + terms[1, j]
        if curvature <= 0:
            continue
        first, last, centre = np.uint64(starts[column]), np.uint64(starts[column + 1]), centres[column]
        slope = 0.0
        for entry in range(first, last):
            slope += slopes[np.uint32(rows[entry])] * values[entry]
        slope += gradient[j] - shift * moments[0, j] - centre * slope_sum
        partial_residual = moments[1, j] * point[j] - slope
        value = np.sign(partial_residual) * max(abs(partial_residual) - terms[0, j], 0.0) / curvature
        value = min(max(value, terms[2, j]), terms[3, j]) + 0.0  # never -0.0
        step = value - point[j]
        if step != 0:
            for entry in range(first, last):
                row = np.uint32(rows[entry])
                slopes[row] += step * values[entry] * weights[row]
            point[j] = value
            shift += step * centre
            slope_sum += step * (moments[0, j] - centre * total_weight)
            progress += curvature * step * step
    for index in range(len(changes)):
        if weights[index] > 0:
            changes[index] += (slopes[index] - initial_slopes[index]) / weights[index] - shift
    return progress
