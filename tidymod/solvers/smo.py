"""The dual of a support vector machine, by sequential minimal optimization (Fan, Chen and Lin 2005).

A fit stops before the optimum, so it depends on the iterates. These are LIBSVM's, as kernlab's are: the same
pairs, tie order, shrinking schedule and single-precision kernel. Each pass over the variables is vectorized.
"""

from collections.abc import Callable

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.jit import compile_cached, compile_inner
from tidymod.solvers.interior_point import DualProblem

_MAX_CACHED_VALUES = 50_000_000  # 200 MB
_MIN_CURVATURE = 1e-12
_SHRINKING_INTERVAL = 1000
_MIN_KEY = np.int64(-(2**63) + 1)
_RUNNING, _CONVERGED = -1, -2  # any other status is the index of a kernel row that is not cached

# The rows of `DualSolver.variables`. A score is the objective's negative slope along a signed coefficient.
_DUAL, _LOW, _HIGH, _SCORE, _INITIAL_SCORE, _DIAGONAL = range(6)


class KernelCache:
    """A kernel matrix in single precision. If it is large, only the most recently used rows are stored."""

    def __init__(
        self, compute_rows: Callable[[slice | np.ndarray], np.ndarray], diagonal: np.ndarray
    ) -> None:
        size = len(diagonal)
        capacity = min(size, max(2, _MAX_CACHED_VALUES // size))
        self.compute_rows, self.diagonal = compute_rows, diagonal
        self.values, self.last_use = np.empty((capacity, size), np.float32), np.zeros(capacity, np.int64)
        self.slots, self.stored_rows = np.full(size, -1), np.full(capacity, -1)
        self.clock, self.block_size = np.zeros(1, np.int64), max(32, 2**16 // size)
        if capacity == size:
            self.slots[:] = self.stored_rows[:] = np.arange(size)
            for start in range(0, size, self.block_size):
                block = slice(start, start + self.block_size)
                self.values[block] = compute_rows(block)
            np.fill_diagonal(self.values, diagonal)  # rounding error here would break ties between pairs

    def compute_submatrix(self, rows: np.ndarray) -> np.ndarray:
        """Return the kernel among `rows`, in double precision."""
        matrix = np.empty((len(rows), len(rows)))
        for start in range(0, len(rows), self.block_size):
            block = slice(start, start + self.block_size)
            matrix[block] = self.compute_rows(rows[block]).take(rows, axis=1)
        np.fill_diagonal(matrix, self.diagonal[rows])
        return matrix

    def load_row(self, row: int) -> np.ndarray:
        """Return a row. If it is not stored, it replaces the least recently used."""
        if (slot := self.slots[row]) < 0:
            slot = self.last_use.argmin()
            if self.stored_rows[slot] >= 0:
                self.slots[self.stored_rows[slot]] = -1
            self.clock[0] += 1
            self.slots[row], self.stored_rows[slot], self.last_use[slot] = slot, row, self.clock[0]
            self.values[slot] = self.compute_rows(slice(row, row + 1))[0]
            self.values[slot, row] = self.diagonal[row]
        return self.values[slot]


class DualSolver:
    """Solves `problem`, whose cases are the rows `kernel_rows` of `kernel`.

    Shrinking moves variables that are likely to stay at a bound behind the first `active_count`.
    """

    def __init__(
        self, kernel: KernelCache, kernel_rows: np.ndarray, problem: DualProblem, tol: float, shrinking: bool
    ) -> None:
        self.kernel, self.tol, self.shrinking = kernel, float(tol), shrinking
        self.cases = np.tile(np.arange(len(kernel_rows)), len(problem.signs))
        self.rows = kernel_rows[self.cases].astype(np.uint32)
        bounds, scores = (problem.signs * problem.upper).ravel(), -(problem.signs * problem.linear).ravel()
        self.variables = np.stack([
            np.zeros(len(bounds)), np.minimum(bounds, 0), np.maximum(bounds, 0), scores, scores,
            kernel.diagonal[self.rows],
        ])  # fmt: skip
        self.bound_sums = np.zeros(len(kernel.diagonal))  # decision values of the variables at the cost
        self.buffers = np.empty(len(bounds), np.int64), *np.empty((2, len(bounds)), np.float32)
        self.active_count, self.step_count, self.has_restored = len(bounds), 0, False
        self.interval = self.steps_to_shrinking = min(len(bounds), _SHRINKING_INTERVAL)

    def solve(self, max_steps: float = np.inf) -> tuple[np.ndarray, float] | None:
        """Return each case's coefficient and the intercept, or None at `max_steps`. Calling again resumes."""
        while self.step_count < max_steps:
            if not self.steps_to_shrinking:
                self.steps_to_shrinking = self.interval
                self._shrink_active_set()
            if self._take_steps(int(min(self.steps_to_shrinking, max_steps - self.step_count))):
                self._restore_variables()
                if self._take_steps(1):
                    return self._get_solution()
                self.steps_to_shrinking = 0
        return None

    def _take_steps(self, count: int) -> bool:
        """Take at most `count` steps, and return whether the active variables are optimal."""
        kernel = self.kernel
        while True:
            status, taken_count = _optimize_pairs(
                kernel.values, kernel.slots, kernel.last_use, kernel.clock, self.rows[: self.active_count],
                self.variables, self.bound_sums, *self.buffers, self.tol, count,
            )  # fmt: skip
            count -= taken_count
            self.step_count += taken_count
            self.steps_to_shrinking -= taken_count
            if status < 0:
                break
            kernel.load_row(status)
        if not np.isfinite(self.variables[_SCORE].sum()):
            raise DataError("The kernel's values overflow. Put the predictors on a smaller scale.")
        return status == _CONVERGED

    def _get_score_range(self) -> tuple[float, float]:
        """Return the smallest score of an active variable that can fall, and the largest that can rise."""
        duals, low, high, scores = self.variables[: _SCORE + 1, : self.active_count]
        return np.where(duals > low, scores, np.inf).min(), np.where(duals < high, scores, -np.inf).max()

    def _shrink_active_set(self) -> None:
        if not self.shrinking:
            return
        bottom, top = self._get_score_range()
        if not self.has_restored and top - bottom <= 10 * self.tol:
            self.has_restored = True
            self._restore_variables()
        duals, low, high, scores = self.variables[: _SCORE + 1, : self.active_count]
        is_shrunk = ((duals >= high) & (scores > top)) | ((duals <= low) & (scores < bottom))
        count = self.active_count - int(np.count_nonzero(is_shrunk))
        if count in (0, self.active_count):  # with 0 they are optimal, as the next step reports
            return
        self.active_count = count
        leaving, entering = (
            np.flatnonzero(is_shrunk[:count]),
            count + np.flatnonzero(~is_shrunk[count:])[::-1],
        )
        for array in (self.variables.T, self.rows, self.cases):
            array[leaving], array[entering] = array[entering], array[leaving]

    def _restore_variables(self) -> None:
        """Make every variable active, and recompute the scores of those that were not."""
        duals, low, high = self.variables[: _HIGH + 1]
        rows, scores = self.rows[self.active_count :], self.variables[_SCORE, self.active_count :]
        if len(rows):
            scores[:] = self.variables[_INITIAL_SCORE, self.active_count :] - self.bound_sums[rows]
            is_free = (low < duals) & (duals < high)
            for row, dual in zip(self.rows[is_free].tolist(), duals[is_free].tolist(), strict=True):
                _subtract_row(scores, rows, self.kernel.load_row(row), dual)
        self.active_count = len(self.rows)

    def _get_solution(self) -> tuple[np.ndarray, float]:
        duals, low, high, scores = self.variables[: _SCORE + 1]
        is_free = (low < duals) & (duals < high)
        intercept = scores[is_free].mean() if is_free.any() else sum(self._get_score_range()) / 2
        return np.bincount(self.cases, duals), float(intercept)


@compile_cached(nogil=True)
def _subtract_row(scores: np.ndarray, rows: np.ndarray, kernel_row: np.ndarray, dual: float) -> None:
    for t in range(len(rows)):
        scores[t] -= dual * kernel_row[rows[t]]


@compile_inner()
def _to_sort_key(value: float) -> np.int64:
    """Return an integer that sorts as `value` does. A maximum vectorizes only for integers."""
    bits = np.float64(value + 0.0).view(np.int64)
    return bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF)


@compile_cached(nogil=True, error_model="numpy")
def _optimize_pairs(
    kernel: np.ndarray, slots: np.ndarray, last_use: np.ndarray, clock: np.ndarray, rows: np.ndarray,
    variables: np.ndarray, bound_sums: np.ndarray, keys: np.ndarray, kernel_i: np.ndarray,
    kernel_j: np.ndarray, tol: float, max_steps: int,
) -> tuple[int | np.int64, int]:  # fmt: skip
    """Raise one coefficient and lower another at each step. Return the status and the number of steps."""
    duals, low, high = variables[_DUAL], variables[_LOW], variables[_HIGH]
    scores, diagonal, count = variables[_SCORE], variables[_DIAGONAL], len(rows)
    for step in range(max_steps):
        # Variable i has the largest score of those that can rise. Ties go to the last.
        best_key = _MIN_KEY
        for t in range(count):
            key = _to_sort_key(scores[t])
            key = key if duals[t] < high[t] else _MIN_KEY
            keys[t], best_key = key, max(best_key, key)
        if best_key == _MIN_KEY:
            return _CONVERGED, step
        i = count - 1
        while keys[np.uint64(i)] != best_key:
            i -= 1
        slot_i = slots[rows[i]]
        if slot_i < 0:
            return np.int64(rows[i]), step
        clock[0] += 1
        last_use[slot_i] = clock[0]
        for t in range(count):
            kernel_i[t] = kernel[slot_i, rows[t]]

        # Variable j gives the largest decrease of the objective, were there no bounds.
        top, diagonal_i, best_key, violation_count = scores[i], diagonal[i], _MIN_KEY, 0
        for t in range(count):
            slope, curvature = top - scores[t], diagonal_i + diagonal[t] - 2.0 * kernel_i[t]
            key = _to_sort_key(slope * slope / (curvature if curvature > 0 else _MIN_CURVATURE))
            can_fall = duals[t] > low[t]
            key = key if can_fall & (slope > 0) else _MIN_KEY
            keys[t], best_key = key, max(best_key, key)
            violation_count += can_fall & (slope >= tol)
        if not violation_count:
            return _CONVERGED, step
        j = count - 1
        while keys[np.uint64(j)] != best_key:
            j -= 1
        slot_j = slots[rows[j]]
        if slot_j < 0:
            return np.int64(rows[j]), step
        last_use[slot_j] = clock[0]
        for t in range(count):
            kernel_j[t] = kernel[slot_j, rows[t]]

        curvature = diagonal_i + diagonal[j] - 2.0 * kernel_i[j]
        change = (top - scores[j]) / (curvature if curvature > 0 else _MIN_CURVATURE)
        dual_i, dual_j, total = duals[i] + change, duals[j] - change, duals[i] + duals[j]
        if total > high[i] + low[j]:
            if dual_i > high[i]:
                dual_i, dual_j = high[i], total - high[i]
        elif dual_j < low[j]:
            dual_i, dual_j = total - low[j], low[j]
        change_i, change_j = dual_i - duals[i], dual_j - duals[j]
        for t in range(count):
            scores[t] -= kernel_i[t] * change_i + kernel_j[t] * change_j
        for index, slot, dual in ((i, slot_i, dual_i), (j, slot_j, dual_j)):
            cost = low[index] + high[index]  # with the coefficient's sign
            if (abs(dual) >= abs(cost)) != (abs(duals[index]) >= abs(cost)):
                weight = cost if abs(dual) >= abs(cost) else -cost
                for t in range(len(bound_sums)):
                    bound_sums[t] += weight * kernel[slot, t]
            duals[index] = dual
    return _RUNNING, max_steps
