"""Minimises a quadratic plus an elastic-net penalty within limits, exactly.

Coordinate descent alone converges slowly on collinear columns. Here a sweep only selects the free
coefficients, and an incrementally updated Cholesky factor moves them to their joint optimum.
"""

import numpy as np

from tidymod.core.jit import compile_cached, compile_inner

_JITTER = 1e-11  # keeps the factor of a singular matrix finite; the next round removes its effect
ROUNDING_TOLERANCE = 1e-14  # relative magnitude below which a gradient is rounding error
_MAX_ROUNDS, _MAX_SKIPPING_ROUNDS = 500, 20
_MAX_APPENDED = 300  # with more new coefficients than this, LAPACK computes the whole factor faster
_FACTOR_CELLS_PER_SWEEP = 200_000  # one sweep precedes a factorization for each this many cells

_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_compile_inner = compile_inner(**_OPTIONS)


class ActiveSetSolver:
    """A quadratic's Hessian, with the upper Cholesky factor of its free block cached between solves."""

    def __init__(self, hessian: np.ndarray) -> None:
        self.hessian = np.ascontiguousarray(hessian)
        self.factor = np.empty_like(self.hessian)
        self.order = np.empty(len(hessian), dtype=np.int64)  # the coefficient of each row of `factor`
        self.size = 0
        self.ridge = np.zeros(len(hessian))
        self.work = np.empty((3, len(hessian)))

    def reindex(self, old_indices: np.ndarray, new_rows: np.ndarray) -> ActiveSetSolver:
        """Return a solver for other coefficients, which reuses this one's Hessian and factor.

        `old_indices` has each coefficient's index in this solver, or -1 if its row is in `new_rows`.
        """
        is_new = old_indices < 0
        hessian = self.hessian.take(old_indices, axis=0).take(old_indices, axis=1)
        hessian[:, is_new] = new_rows.T
        hessian[is_new] = new_rows
        solver = ActiveSetSolver(hessian)
        new_indices = np.full(len(self.hessian), -1)
        new_indices[old_indices[~is_new]] = np.flatnonzero(~is_new)
        size, order = self.size, new_indices[self.order[: self.size]]
        if (order >= 0).all():
            solver.size, solver.order[:size], solver.ridge = size, order, self.ridge[old_indices]
            solver.factor[:size, :size] = self.factor[:size, :size]
        return solver

    def minimize(
        self,
        start: np.ndarray,
        gradient: np.ndarray,
        terms: np.ndarray,
        tolerance: float = ROUNDING_TOLERANCE,
    ) -> tuple[np.ndarray, float]:
        """Return the minimizer, and the step's squared length in the quadratic's metric.

        `gradient` is evaluated at `start`. The rows of `terms` are each coefficient's lasso weight, ridge
        weight, lower limit and upper limit. `tolerance` bounds the relative error of the gradient.
        """
        point, slope, can_refactorize = start.copy(), gradient.copy(), True
        while True:
            self.size, squared_length = _minimize_quadratic(
                self.hessian, start, gradient, terms, tolerance, point, slope,
                self.factor, self.order, self.size, self.ridge, self.work, can_refactorize,
            )  # fmt: skip
            if self.size >= 0:
                return point, squared_length
            is_free = (point != 0) & (terms[2] < point) & (point < terms[3])
            self._update_factorization(np.flatnonzero(is_free))
            can_refactorize = False

    def _update_factorization(self, free_indices: np.ndarray) -> None:
        """Compute the factor of `free_indices`, or leave it empty if their block is not positive definite."""
        size = len(free_indices)
        block = self.hessian.take(free_indices, axis=0).take(free_indices, axis=1)
        block.flat[:: size + 1] += _JITTER * block.diagonal() + self.ridge[free_indices]
        try:
            self.factor[:size, :size] = np.linalg.cholesky(block.T).T
            self.order[:size], self.size = free_indices, size
        except np.linalg.LinAlgError:
            self.size = 0


# The loops over a row use unsigned indices, because a check for negative ones prevents vectorization.


@_compile_inner
def _add_row(target: np.ndarray, matrix: np.ndarray, row: int, multiple: float) -> None:
    for i in range(len(target)):
        target[i] += multiple * matrix[row, i]


@_compile_inner
def _solve_transposed(factor: np.ndarray, values: np.ndarray, size: int) -> None:
    """Overwrite `values` with the solution of `factor.T @ solution = values`."""
    for row in range(0, size, 4):  # eliminating four rows at once saves loads and stores
        stop = row + 4 if row + 4 < size else size
        for k in range(row, stop):
            for earlier in range(row, k):
                values[k] -= values[earlier] * factor[earlier, k]
            values[k] /= factor[k, k]
        if stop < size:
            a, b, c, d = values[row], values[row + 1], values[row + 2], values[row + 3]
            for i in range(np.uint64(stop), np.uint64(size)):
                first_half = a * factor[row, i] + b * factor[row + 1, i]
                values[i] -= first_half + c * factor[row + 2, i] + d * factor[row + 3, i]


@_compile_inner
def _solve_upper(factor: np.ndarray, values: np.ndarray, size: int) -> None:
    """Overwrite `values` with the solution of `factor @ solution = values`."""
    for row in range(size - 1, -1, -1):
        total = 0.0
        for i in range(np.uint64(row + 1), np.uint64(size)):
            total += factor[row, i] * values[i]
        values[row] = (values[row] - total) / factor[row, row]


@_compile_inner
def _remove_from_factor(
    factor: np.ndarray, order: np.ndarray, size: int, position: int, carried: np.ndarray
) -> None:
    """Drop one row and column from the factor, by Givens rotations. `carried` is scratch space."""
    one = np.uint64(1)
    for row in range(position + 1):
        for i in range(np.uint64(position), np.uint64(size - 1)):
            carried[i] = factor[row, i + one]
        for i in range(np.uint64(position), np.uint64(size - 1)):
            factor[row, i] = carried[i]
    for row in range(position, size - 1):
        upper, lower = carried[row], factor[row + 1, row + 1]
        length = np.sqrt(upper * upper + lower * lower)
        cosine, sine = upper / length, lower / length
        for i in range(np.uint64(row), np.uint64(size - 1)):
            upper, lower = carried[i], factor[row + 1, i + one]
            factor[row, i], carried[i] = cosine * upper + sine * lower, cosine * lower - sine * upper
        order[row] = order[row + 1]


@_compile_inner
def _is_free(terms: np.ndarray, point: np.ndarray, j: int) -> bool:
    # With `and`, numba would count references to both arrays in every call.
    return (point[j] != 0) & (terms[2, j] < point[j]) & (point[j] < terms[3, j])


@_compile_inner
def _sweep_coordinates(
    hessian: np.ndarray, slope: np.ndarray, terms: np.ndarray, point: np.ndarray, tolerance: float,
    skips_free: bool,
) -> float:  # fmt: skip
    """One pass of coordinate descent. Returns the largest gradient that it found."""
    max_change = 0.0
    for j in range(len(point)):
        curvature = hessian[j, j] + terms[1, j]
        if curvature <= 0:
            continue
        partial_residual = hessian[j, j] * point[j] - slope[j]
        excess = abs(partial_residual) - terms[0, j]
        value = (excess if partial_residual > 0 else -excess) / curvature if excess > 0 else 0.0
        value = terms[2, j] if value < terms[2, j] else terms[3, j] if value > terms[3, j] else value
        change = abs(value - point[j]) * curvature
        if change > tolerance or (value == 0 and change > 0):
            max_change = change if change > max_change else max_change
            if not (skips_free and value != 0 and _is_free(terms, point, j)):
                _add_row(slope, hessian, j, value - point[j])
                point[j] = value
    return max_change


@_compile_inner
def _update_factor(
    hessian: np.ndarray, terms: np.ndarray, point: np.ndarray, factor: np.ndarray, order: np.ndarray,
    size: int, work: np.ndarray,
) -> int:  # fmt: skip
    """Update `factor` to cover exactly the free coefficients, and return its new size."""
    is_missing, column = work[0], work[1]
    for j in range(len(point)):
        is_missing[j] = _is_free(terms, point, j)
    for position in range(size - 1, -1, -1):
        if is_missing[order[position]]:
            is_missing[order[position]] = 0
        else:
            _remove_from_factor(factor, order, size, position, column)
            size -= 1
    for j in range(len(point)):
        if is_missing[j]:
            for k in range(size):
                column[k] = hessian[j, order[k]]
            _solve_transposed(factor, column, size)
            pivot = hessian[j, j] + terms[1, j]
            for k in range(size):
                factor[k, size] = column[k]
                pivot -= column[k] * column[k]
            factor[size, size] = np.sqrt(abs(pivot) + _JITTER * hessian[j, j] + 1e-300)
            order[size] = j
            size += 1
    return size


@_compile_inner
def _solve_free_coefficients(
    hessian: np.ndarray, slope: np.ndarray, terms: np.ndarray, point: np.ndarray, factor: np.ndarray,
    order: np.ndarray, size: int, work: np.ndarray,
) -> int:  # fmt: skip
    """Move the free coefficients to their optimum, fixing each one that reaches zero or a limit."""
    step, negative_gradient, initial_point = work[0], work[1], work[2]
    for j in range(len(point)):
        initial_point[j] = point[j]
        negative_gradient[j] = (
            -slope[j] - terms[1, j] * point[j] - (terms[0, j] if point[j] > 0 else -terms[0, j])
        )
    while size:
        for k in range(size):
            step[k] = negative_gradient[order[k]]
        _solve_transposed(factor, step, size)
        _solve_upper(factor, step, size)
        fraction, blocking_index, blocking_bound = 1.0, size, 0.0
        for k in range(size):
            j = order[k]
            crosses = terms[0, j] > 0 and step[k] * point[j] < 0
            bound = 0.0 if crosses else terms[3, j] if step[k] > 0 else terms[2, j]
            if abs(bound - point[j]) < fraction * abs(step[k]):
                fraction, blocking_index, blocking_bound = abs((bound - point[j]) / step[k]), k, bound
        for k in range(size):
            j = order[k]
            point[j] = blocking_bound if k == blocking_index else point[j] + fraction * step[k]
            negative_gradient[j] *= 1 - fraction
        if blocking_index == size:
            break
        _remove_from_factor(factor, order, size, blocking_index, step)
        size -= 1
    for j in range(len(point)):
        if point[j] != initial_point[j]:
            _add_row(slope, hessian, j, point[j] - initial_point[j])
    return size


@compile_cached(nogil=True, **_OPTIONS)
def _minimize_quadratic(
    hessian: np.ndarray, start: np.ndarray, gradient: np.ndarray, terms: np.ndarray, tolerance: float,
    point: np.ndarray, slope: np.ndarray, factor: np.ndarray, order: np.ndarray, size: int, ridge: np.ndarray,
    work: np.ndarray, can_refactorize: bool,
) -> tuple[int, float]:  # fmt: skip
    """Update `point` and its gradient `slope`. Return the factor's size and the step's squared length.

    A size of -1 asks the caller to compute the factor and to call again.
    """
    count, max_magnitude = len(point), 0.0
    for j in range(count):
        magnitude = abs(gradient[j]) + hessian[j, j] * abs(start[j])
        max_magnitude = magnitude if magnitude > max_magnitude else max_magnitude
        if ridge[j] != terms[1, j]:
            ridge[j], size = terms[1, j], 0
    tolerance *= max_magnitude
    max_change, is_converging = np.inf, False
    for round_index in range(_MAX_ROUNDS):
        free_count = 0
        for j in range(count):
            free_count += _is_free(terms, point, j)
        needs_factor = free_count - size > _MAX_APPENDED
        # Before a large factorization, sweeps select its coefficients, or converge without it.
        min_sweep_count = free_count * free_count // _FACTOR_CELLS_PER_SWEEP
        uses_factor = not (needs_factor and (is_converging or round_index < min_sweep_count))
        if uses_factor:
            if needs_factor and can_refactorize:
                return -1, 0.0
            size = _update_factor(hessian, terms, point, factor, order, size, work)
            size = _solve_free_coefficients(hessian, slope, terms, point, factor, order, size, work)
        # The next solve moves the free coefficients anyway. Only a singular block needs sweeps for them.
        skips_free = uses_factor and round_index < _MAX_SKIPPING_ROUNDS
        change = _sweep_coordinates(hessian, slope, terms, point, tolerance, skips_free)
        max_change, is_converging = change, change < 0.6 * max_change
        if max_change <= tolerance:
            break
    squared_length = 0.0
    for j in range(count):
        step = point[j] - start[j]
        squared_length += step * (slope[j] - gradient[j] + terms[1, j] * step)
    return size, squared_length
