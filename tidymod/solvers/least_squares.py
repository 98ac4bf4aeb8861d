"""Weighted least squares that finds aliased columns as R does. Dense columns need NumPy alone."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from tidymod.solvers.fixed_effects import solve_fixed_effects
from tidymod.solvers.sparse import Sparse

# Yields the design without its intercept, in blocks of rows.
RowBlockSource = Callable[[], Iterable[tuple[slice, np.ndarray]]]

# The normal equations lose about this factor of precision, which leaves nine digits. Beyond it, QR is used.
_MAX_CONDITION = 1e7


class LeastSquaresSolution(NamedTuple):
    coefficients: np.ndarray  # the intercept first; NaN where aliased
    inverse_factor: np.ndarray  # its product with its transpose is the unscaled covariance of the others
    residual_squares: float
    # The outcome's component along each column in turn, aliased ones left out. A sparse solve has none.
    effects: np.ndarray | None
    diagonal_variances: np.ndarray | float = 0.0  # a sparse solve's addition to the covariance's diagonal

    @property
    def kept(self) -> np.ndarray:
        return ~np.isnan(self.coefficients)

    @property
    def rank(self) -> int:
        return len(self.inverse_factor)

    def compute_variances(self) -> np.ndarray:
        """Return the diagonal of the unscaled covariance, without computing the full matrix."""
        result = np.full(len(self.coefficients), np.nan)
        result[self.kept] = (
            np.einsum("ij,ij->i", self.inverse_factor, self.inverse_factor) + self.diagonal_variances
        )
        return result

    def compute_covariance(self) -> np.ndarray:
        """Return the unscaled covariance, with NaN in the rows and columns of aliased terms."""
        result = np.full((len(self.coefficients),) * 2, np.nan)
        result[np.ix_(self.kept, self.kept)] = self.inverse_factor @ self.inverse_factor.T
        result[self.kept, self.kept] += self.diagonal_variances
        return result


def solve_least_squares(
    x: RowBlockSource | Sparse,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    tolerance: float = 1e-7,
    usable: np.ndarray | bool = True,
) -> LeastSquaresSolution:
    """A column is aliased where less than `tolerance` of its length lies outside the columns before it.

    `usable` is an earlier solution's `kept`, which lets a sparse solve skip alias detection.
    """
    shift: np.ndarray | None = None
    blocks = x if callable(x) else lambda: iterate_row_blocks(x)

    def iterate_augmented_blocks() -> Iterator[np.ndarray]:
        """Yield blocks of [1, x, y]. Shifting x and y near zero avoids precision loss from the intercept."""
        nonlocal shift
        for rows, x in blocks():
            block = np.empty((len(x), x.shape[1] + intercept + 1), order="F")
            if shift is None:
                shift = _estimate_means(x, y[rows]) if intercept else np.zeros(x.shape[1] + 1)
            block[:, : int(intercept)] = 1
            np.subtract(x, shift[:-1], out=block[:, int(intercept) : -1])
            np.subtract(y[rows], shift[-1], out=block[:, -1])
            if weights is not None:
                block *= np.sqrt(weights[rows])[:, None]
            yield block

    if callable(x):
        products = reduce(np.add, (block.T @ block for block in iterate_augmented_blocks()))
        if solution := _solve_normal_equations(products, shift if intercept else None, tolerance):
            return solution
        del products
    elif absorbed := solve_fixed_effects(x, y, weights, intercept, tolerance, _MAX_CONDITION, usable):
        return LeastSquaresSolution(
            absorbed.coefficients,
            absorbed.factor,
            absorbed.residual_squares,
            None,
            absorbed.diagonal_variances,
        )
    factor = _compute_qr_factor(iterate_augmented_blocks())
    if intercept:
        factor[0, 1:] += factor[0, 0] * shift
    return _solve_from_factor(factor, tolerance)


def _estimate_means(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the means of the columns of `x` and then of `y`, in about 64 evenly spaced rows."""
    step = max(len(x) // 64, 1)
    sample = np.concatenate([x[::step], y[::step, None]], axis=1, dtype=float)
    return np.add.reduce(sample) / len(sample)


def iterate_row_blocks(x: np.ndarray | Sparse) -> Iterator[tuple[slice, np.ndarray]]:
    block_size = max(400_000 // max(x.shape[1], 1), 4 * x.shape[1])
    for start in range(0, x.shape[0], block_size):
        block = x[start : start + block_size]
        yield slice(start, start + block_size), block if isinstance(block, np.ndarray) else block.toarray()


def _solve_normal_equations(
    products: np.ndarray, shift: np.ndarray | None, tolerance: float
) -> LeastSquaresSolution | None:
    """Solve by Cholesky, or return None if that would be imprecise. Overwrites `products`."""
    squares = products.diagonal().copy()
    # An all-zero column is aliased. A unit diagonal keeps its index without affecting other columns.
    if empty := (squares == 0).nonzero()[0].tolist():
        products[empty, empty] = 1
    lengths = np.sqrt(products.diagonal())
    kept, outcome = squares[:-1] > 0, products[-1, :-1].copy()
    if shift is not None:
        squares[1:] += shift * (2 * products[0, 1:] + shift * squares[0])
    products /= lengths
    products /= lengths[:, None]
    try:
        inverse = invert_triangular(np.linalg.cholesky(products).T)
    except np.linalg.LinAlgError:
        return None
    if not np.vdot(inverse, inverse) < _MAX_CONDITION:
        return None
    inverse /= lengths[:, None]
    if np.count_nonzero((inverse.diagonal()[:-1] ** 2 * squares[:-1] * tolerance**2 >= 1) & kept):
        return None
    residual = 0.0 if len(kept) in empty else inverse[-1, -1] ** -2
    coefficients, effects = -inverse[:-1, -1] / inverse[-1, -1], outcome @ inverse[:-1, :-1]
    if shift is not None:
        effects[0] += shift[-1] * lengths[0]
        coefficients[0] += shift[-1] - shift[:-1] @ coefficients[1:]
        inverse[0, :-1] -= (shift[:-1] * kept[1:]) @ inverse[1:-1, :-1]
    if not empty:
        return LeastSquaresSolution(coefficients, inverse[:-1, :-1].copy(), float(residual), effects)
    coefficients[~kept] = np.nan
    factor = inverse[np.ix_(*[np.flatnonzero(kept)] * 2)]
    return LeastSquaresSolution(coefficients, factor, float(residual), effects[kept])


def _compute_qr_factor(blocks: Iterable[np.ndarray]) -> np.ndarray:
    factor: Any = None
    for block in blocks:
        factor = np.linalg.qr(block if factor is None else np.vstack([factor, block]), mode="r")
    return np.pad(factor, ((0, factor.shape[1] - len(factor)), (0, 0)))  # square even with few rows


def invert_triangular(upper: np.ndarray) -> np.ndarray:
    """Invert an upper triangular matrix by recursive blocks. SciPy's routine is too slow to import."""
    if len(upper) <= 48:
        return np.linalg.inv(upper)
    half, inverse = len(upper) // 2, np.zeros_like(upper)
    first, last = invert_triangular(upper[:half, :half]), invert_triangular(upper[half:, half:])
    inverse[:half, :half], inverse[half:, half:] = first, last
    inverse[:half, half:] = -first @ upper[:half, half:] @ last
    return inverse


def _solve_from_factor(factor: np.ndarray, tolerance: float) -> LeastSquaresSolution:
    term_count = len(factor) - 1
    min_lengths = tolerance * np.linalg.norm(factor[:, :term_count], axis=0)
    kept = np.abs(factor.diagonal()[:term_count]) > min_lengths
    ordered: Any = factor
    while not kept.all():
        # An aliased column adds a spurious direction, which can mask a later independent column.
        candidates, rank = np.flatnonzero(~kept), int(kept.sum())
        ordered = np.linalg.qr(factor[:, np.r_[np.flatnonzero(kept), candidates, term_count]], mode="r")
        is_independent = np.linalg.norm(ordered[rank:, rank:term_count], axis=0) > min_lengths[candidates]
        if not is_independent.any():
            break
        kept[candidates[is_independent.argmax()]], ordered = True, factor
    rank = int(kept.sum())
    inverse, effects = invert_triangular(ordered[:rank, :rank]), ordered[:rank, -1]
    coefficients = np.full(term_count, np.nan)
    coefficients[kept] = inverse @ effects
    return LeastSquaresSolution(
        coefficients, inverse, float(np.square(ordered[rank:, -1]).sum()), effects.copy()
    )
