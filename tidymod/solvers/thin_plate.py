"""The radial kernel of thin-plate splines: its products and its leading eigenvectors."""

import math
from collections.abc import Callable

import numpy as np

_MAX_DENSE_KNOTS = 120  # with more knots, Lanczos iteration is faster than a full eigendecomposition
_MAX_STORED_KNOTS = 400  # of one variable; with more, running sums are faster than a stored kernel matrix
_BLOCK_CELLS = 50_000  # of the kernel matrix, so that a block stays in the CPU cache


def sum_cubed_distances(x: np.ndarray, knots: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`|x - knots|^3 @ weights`. Between two knots it is one cubic, so running sums give it in one pass."""
    squares = knots * knots
    factors = np.array([np.ones(len(knots)), -3 * knots, 3 * squares, -squares * knots])
    # The cubics, by descending power, piece and column. Knots below a piece add, and the others subtract.
    cubics = np.zeros((4, len(knots) + 1, weights.shape[1]))
    np.multiply(factors[:, :, None], 2 * weights, out=cubics[:, 1:])
    cubics.cumsum(axis=1, out=cubics)
    cubics -= cubics[:, -1:] / 2
    piece = knots.searchsorted(x)
    total = cubics[0].take(piece, axis=0)
    for coefficients in cubics[1:]:
        total *= x[:, None]
        total += coefficients.take(piece, axis=0)
    return total


def _run_lanczos(
    multiply: Callable[[np.ndarray], np.ndarray], size: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return eigenpairs of a symmetric matrix, which include the `count` of largest magnitude.

    The kernel's eigenvalues decay so fast that no restart is needed. ARPACK takes as few products, but its
    interface takes three times as long as they do for a few hundred knots.
    """
    from scipy.linalg import eigh_tridiagonal

    basis = np.empty((size, size))  # only the first rows are touched
    diagonal, lengths = np.zeros(size), np.zeros(size)  # of the tridiagonal matrix
    vector = np.sin(np.arange(1.0, size + 1) ** 2)  # fixed, and without the symmetries of regular knots
    length, next_check = math.sqrt(vector @ vector), 2 * count + 6
    for step in range(1, size + 1):
        basis[step - 1] = vector / length
        vector, known = multiply(basis[step - 1]), basis[:step]
        for _ in range(2):  # the second pass restores the orthogonality that rounding loses
            overlaps = known @ vector
            vector -= overlaps @ known
            diagonal[step - 1] += overlaps[-1]
        length = lengths[step - 1] = math.sqrt(vector @ vector)
        if step in (next_check, size):
            values, vectors = eigh_tridiagonal(diagonal[:step], lengths[: step - 1], check_finite=False)
            leading = np.argsort(-np.abs(values))[:count]
            if (np.abs(length * vectors[-1, leading]) <= 1e-10 * np.abs(values[leading])).all():
                break
            next_check += count // 2 + 2
    return values[leading], known.T @ vectors[:, leading]


class ThinPlateKernel:
    """The kernel up to a positive factor, which the smoothing parameter absorbs.

    `knots` are centred, with one row for each knot. `order` is that of the derivative that is penalised.
    """

    def __init__(self, knots: np.ndarray, order: int) -> None:
        self.knots, self.dimension = knots, knots.shape[1]
        self.power = (2 * order - self.dimension) // 2  # of the squared distance
        self.is_cubic = self.dimension == 1 and order == 2
        self.block_size = _BLOCK_CELLS // len(knots)
        self.knot_terms = np.vstack([-2 * knots.T, np.ones(len(knots)), self._compute_norms(knots)])

    def _compute_norms(self, x: np.ndarray) -> np.ndarray:
        """Return each row's squared length, with a margin that keeps rounded squared distances positive."""
        limits = np.finfo(float)
        return np.einsum("ij,ij->i", x, x) * (1 + 4 * (self.dimension + 2) * limits.eps) + limits.tiny

    def evaluate(self, x: np.ndarray, knot_count: int | None = None) -> np.ndarray:
        """Return the kernel between the rows of `x` and the first `knot_count` knots."""
        if not self.power:  # a square root alone would magnify the rounding error of a small square
            from scipy.spatial.distance import cdist

            return -cdist(x, self.knots[:knot_count])
        row_terms = np.column_stack([x, self._compute_norms(x), np.ones(len(x))])
        squares = row_terms @ self.knot_terms[:, :knot_count]
        kernel = np.sqrt(squares) if self.dimension % 2 else np.log(squares)
        for _ in range(self.power):
            kernel *= squares
        return kernel if self.power % 2 else np.negative(kernel, out=kernel)

    def multiply(self, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return `evaluate(x) @ weights`, without storing the kernel matrix."""
        if self.is_cubic:
            return sum_cubed_distances(x[:, 0], self.knots[:, 0], weights)
        blocks = (x[start : start + self.block_size] for start in range(0, len(x), self.block_size))
        return np.vstack([self.evaluate(block) @ weights for block in blocks])

    def _make_vector_product(self) -> Callable[[np.ndarray], np.ndarray]:
        """Return the function that multiplies the knots' kernel matrix by a vector."""
        from scipy.linalg.blas import dsymv

        knots = self.knots
        if self.is_cubic and len(knots) > _MAX_STORED_KNOTS:
            return lambda vector: self.multiply(knots, vector[:, None])[:, 0]
        # The product is bound by memory traffic, so only one triangle is computed and read.
        lower = np.empty((len(knots), len(knots)))
        for start in range(0, len(knots), self.block_size):
            stop = start + self.block_size
            lower[start:stop, :stop] = self.evaluate(knots[start:stop], stop)
        return lambda vector: dsymv(1.0, lower.T, vector)

    def find_leading_eigenpairs(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the `count` eigenpairs of largest magnitude, by descending eigenvalue."""
        knot_count = len(self.knots)
        if knot_count <= max(_MAX_DENSE_KNOTS, 4 * count):
            values, vectors = np.linalg.eigh(self.evaluate(self.knots))
        else:
            values, vectors = _run_lanczos(self._make_vector_product(), knot_count, count)
        leading = np.argsort(-np.abs(values))[:count]
        leading = leading[np.argsort(-values[leading])]
        return values[leading], vectors[:, leading]
