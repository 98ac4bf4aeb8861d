"""Linear quantile regression by the simplex method, with the long steps of Barrodale and Roberts (1973).

A vertex fits one row exactly for each column. Those rows are the basis. A pivot releases one of them, and
follows that edge through as many residual sign changes as lower the loss.
"""

import numpy as np

from tidymod.core.jit import compile_cached
from tidymod.solvers.trees.jit import compile_inner_kernel

_PIVOTS_PER_COLUMN = 100
_SLOPE_TOLERANCE = 1e-9
_PERTURBATION = 1e-11  # of an outcome with unit scale; it breaks the ties that could make pivots cycle
_MIN_PIVOT = 1e-9  # a smaller change in a row's fit is rounding error


def _find_independent_rows(columns: np.ndarray) -> list[int]:
    """Return the indices of the first rows that span all rows. `columns` is overwritten."""
    min_squares, indices = 1e-12 * np.einsum("ji,ji->i", columns, columns) + 1e-24, []
    for _ in range(len(columns)):
        indices.append(int((np.einsum("ji,ji->i", columns, columns) > min_squares).argmax()))
        direction = columns[:, indices[-1]] / np.linalg.norm(columns[:, indices[-1]])
        columns -= np.outer(direction, direction @ columns)
    return indices


def select_basis(columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Return the linearly independent rows with the smallest absolute `residuals`."""
    distances = np.abs(residuals)
    rows = np.argpartition(distances, len(columns) - 1)[: len(columns)]
    if np.linalg.matrix_rank(columns[:, rows], tol=1e-8) == len(columns):
        return rows
    order = np.argsort(distances)
    return order[_find_independent_rows(columns[:, order])]


@compile_inner_kernel
def _choose_edge(inverse: np.ndarray, gradient: np.ndarray, level: float) -> tuple[int, float, float]:
    """Return the steepest descending edge's index in the basis (or -1), its sign and its rate of descent."""
    best, best_index, best_sign, best_descent = 0.0, -1, 0.0, 0.0
    for index in range(len(inverse)):
        dual, squares = level - 0.5, 0.0
        for column in range(len(inverse)):
            dual += inverse[index, column] * gradient[column]
            squares += inverse[index, column] ** 2
        descent = abs(dual) - 0.5
        if descent > _SLOPE_TOLERANCE and descent**2 > best * squares:
            best, best_index, best_sign, best_descent = descent**2 / squares, index, np.sign(dual), descent
    return best_index, best_sign, best_descent


@compile_inner_kernel
def _find_entering_row(
    changes: np.ndarray, residuals: np.ndarray, descent: float, rows: np.ndarray, lengths: np.ndarray
) -> int:
    """Return the row at whose sign change an edge stops descending, or -1, by a weighted quickselect."""
    count = 0
    for row in range(len(changes)):
        rows[count], lengths[count] = row, residuals[row] / changes[row]
        count += (0 < lengths[count] < np.inf) & (abs(changes[row]) > _MIN_PIVOT)
    while count:
        pivot_row, pivot = rows[count // 2], lengths[count // 2]
        nearer_slope = tied_slope = 0.0
        for index in range(count):
            nearer_slope += abs(changes[rows[index]]) * (lengths[index] < pivot)
            tied_slope += abs(changes[rows[index]]) * (lengths[index] == pivot)
        is_nearer = nearer_slope >= descent
        if not is_nearer:
            descent -= nearer_slope + tied_slope
            if descent <= 0:
                return pivot_row
        kept_count = 0
        for index in range(count):
            length = lengths[index]
            rows[kept_count], lengths[kept_count] = rows[index], length
            kept_count += length < pivot if is_nearer else length > pivot
        count = kept_count
    return -1


@compile_inner_kernel
def _replace_basis_row(inverse: np.ndarray, index: int, values: np.ndarray) -> None:
    """Update `inverse` for a row with the predictors `values`, which enters the basis at `index`."""
    for offset in range(len(inverse)):
        other, coordinate = (index + offset) % len(inverse), 0.0
        for column in range(len(inverse)):
            coordinate += inverse[other, column] * values[column]
        for column in range(len(inverse)):
            if other == index:
                inverse[index, column] /= coordinate
            else:
                inverse[other, column] -= coordinate * inverse[index, column]


@compile_cached(nogil=True, error_model="numpy")
def _run_pivots(
    columns: np.ndarray, residuals: np.ndarray, level: float, basis: np.ndarray, inverse: np.ndarray
) -> bool:
    """Update `basis` in place, and return whether it is optimal. Its rows have infinite `residuals`."""
    column_count, row_count = columns.shape
    slopes, gradient = np.zeros(row_count), np.zeros(column_count)
    changes, lengths, rows = np.zeros(row_count), np.zeros(row_count), np.zeros(row_count, np.int64)
    for _ in range(_PIVOTS_PER_COLUMN * column_count):
        for row in range(row_count):
            slope = 0.0 if residuals[row] == np.inf else level - (residuals[row] < 0)
            if slope != slopes[row]:
                for column in range(column_count):
                    gradient[column] += (slope - slopes[row]) * columns[column, row]
            slopes[row], changes[row] = slope, 0.0
        index, sign, descent = _choose_edge(inverse, gradient, level)
        if index < 0:
            return True
        for column in range(column_count):
            direction = sign * inverse[index, column]
            for row in range(row_count):
                changes[row] += direction * columns[column, row]
        entering = _find_entering_row(changes, residuals, descent - _SLOPE_TOLERANCE / 2, rows, lengths)
        if entering < 0:
            return False
        length = residuals[entering] / changes[entering]
        for row in range(row_count):
            residuals[row] -= length * changes[row]
        residuals[basis[index]], residuals[entering], basis[index] = -sign * length, np.inf, entering
        _replace_basis_row(inverse, index, columns[:, entering])
    return False


def solve_simplex(columns: np.ndarray, y: np.ndarray, level: float) -> np.ndarray | None:
    """Return optimal coefficients, or None if the pivots do not reach them.

    `columns` has the shape (column_count, row_count). The pivots are fewest if it is orthonormal, and `y`
    holds least-squares residuals.
    """
    rank = int(level * len(y))
    basis = select_basis(columns, y - np.partition(y, rank)[rank])
    inverse = np.linalg.inv(columns[:, basis])  # row j is the edge that changes only basis row j's fit
    perturbed = y + _PERTURBATION * np.sin(np.arange(len(y)) ** 2)
    residuals = perturbed - perturbed[basis] @ inverse @ columns
    residuals[basis] = np.inf
    if not _run_pivots(columns, residuals, level, basis, inverse):
        return None
    return np.linalg.solve(columns[:, basis].T, y[basis])
