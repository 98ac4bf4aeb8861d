"""Sparse least squares that first eliminates the largest set of indicators, as for fixed effects.

Those columns share no row, so their products are a diagonal. Only the others need a dense matrix.
"""

from typing import Any, NamedTuple

import numpy as np

from tidymod.solvers.sparse import Sparse, build_shifted_terms, compute_weighted_products

_SINGULAR_TOLERANCE = 1e-11  # a direction of unit columns with a smaller squared length may be an exact alias
_MAX_REFINED_CONDITION = 1e15  # the largest condition number at which one refinement step restores precision


class FixedEffectsSolution(NamedTuple):
    """The unscaled covariance of the kept terms is `factor @ factor.T + diag(diagonal_variances)`."""

    coefficients: np.ndarray
    factor: np.ndarray
    diagonal_variances: np.ndarray
    residual_squares: float


def find_longest_disjoint_run(x: Sparse) -> np.ndarray:
    """Return the longest run of adjacent columns that have at most one nonzero per row."""
    x = x.tocsr()
    x.sort_indices()
    follows = np.ones(x.nnz + 1, dtype=bool)
    follows[x.indptr] = False
    index = np.flatnonzero(follows)
    starts = np.zeros(x.shape[1], dtype=x.indices.dtype)
    np.maximum.at(starts, x.indices[index], x.indices[index - 1] + 1)
    starts = np.maximum.accumulate(starts)
    last = int(np.argmax(np.arange(x.shape[1]) - starts))
    return np.arange(starts[last], last + 1) if last > starts[last] else np.arange(0)


class _ReducedSystem:
    """Unit-length terms, with the cross-products of `rest` after projecting out the columns in `run`."""

    def __init__(self, terms: Sparse, run: np.ndarray, kept: np.ndarray) -> None:
        self.terms, self.size = terms, len(kept)
        self.run, self.rest = np.flatnonzero(kept & run), np.flatnonzero(kept & ~run)
        rest = terms[self.rest]
        # Numeric covariates are full columns, for which a product of two sparse matrices is slow.
        is_dense = rest.nnz > np.prod(rest.shape) / 2
        run_terms = terms[self.run]
        self.cross = run_terms @ rest.toarray().T if is_dense else (run_terms @ rest.T).toarray()
        self.products = compute_weighted_products(rest, None) - self.cross.T @ self.cross

    def extend_directions(self, directions: np.ndarray) -> np.ndarray:
        """Residualize `directions`, combinations of `rest`, on `run`; return combinations of all terms."""
        combinations = np.zeros((self.size, directions.shape[1]))
        combinations[self.rest], combinations[self.run] = directions, -self.cross @ directions
        return combinations

    def _invert_factor(self, upper: np.ndarray, max_condition: float) -> np.ndarray | None:
        from scipy.linalg.lapack import dtrtri

        inverse, singular = dtrtri(upper) if len(upper) else (upper, False)
        root = self.extend_directions(inverse)
        return root if not singular and np.einsum("ij,ij->", root, root) < max_condition else None

    def compute_cholesky_root(self, max_condition: float) -> np.ndarray | None:
        """Return R such that R R' inverts the products, or None if Cholesky would be imprecise."""
        try:
            return self._invert_factor(np.linalg.cholesky(self.products).T, max_condition)
        except np.linalg.LinAlgError:
            return None

    def compute_qr_root(self) -> np.ndarray | None:
        """Return the same factor by QR of the other columns' residuals on `run`."""
        run, rest, width = self.terms[self.run].T.tocsr(), self.terms[self.rest].T.tocsr(), len(self.rest)
        upper: Any = np.zeros((width, width))
        block_size = max(400_000 // width, 4 * width)
        for start in range(0, rest.shape[0], block_size):
            residuals = (
                rest[start : start + block_size].toarray() - run[start : start + block_size] @ self.cross
            )
            upper = np.linalg.qr(np.vstack([upper, residuals]), mode="r")
        return self._invert_factor(upper, _MAX_REFINED_CONDITION)

    def find_aliases(self) -> tuple[list[int], np.ndarray]:
        """Return the terms that appear to depend on earlier ones, and a null vector for each."""
        squares, vectors = np.linalg.eigh(self.products)
        null = squares < _SINGULAR_TOLERANCE
        basis = np.linalg.qr(self.extend_directions(vectors[:, null]))[0].T.copy()
        others = self.extend_directions(vectors[:, ~null] / np.sqrt(squares[~null]))
        for row in basis:  # rounding mixes in nearly aliased directions; remove them using the data rows
            row -= others @ (self.terms @ (row @ self.terms) @ others)
        aliased = []
        for index in range(len(basis)):
            last = int(np.flatnonzero(np.abs(basis[index:]).max(axis=0) > 1e-8)[-1])
            pivot = index + int(np.abs(basis[index:, last]).argmax())
            basis[[index, pivot]] = basis[[pivot, index]]
            row = basis[index] / basis[index, last]
            row[last + 1 :] = 0
            basis -= np.outer(basis[:, last], row)
            basis[index] = row
            aliased.append(last)
        return aliased, basis


def solve_fixed_effects(
    x: Sparse,
    y: np.ndarray,
    weights: np.ndarray | None,
    intercept: bool,
    tolerance: float,
    max_condition: float,
    usable: np.ndarray | bool,
) -> FixedEffectsSolution | None:
    """Solve least squares, or return None if a column is too nearly aliased for cross-products."""
    first_column, root_weights = int(intercept), np.ones(len(y)) if weights is None else np.sqrt(weights)
    terms, shift = build_shifted_terms(x, x.sum(axis=0) / len(y) * intercept, intercept)
    terms.data *= root_weights[terms.indices]
    squares = terms.power(2) @ np.ones(len(y))
    unshifted = squares + shift * (2 * (terms @ root_weights) + shift * (root_weights @ root_weights))
    kept = (squares > tolerance**2 * unshifted) & usable
    lengths = np.sqrt(np.where(kept, squares, 1))
    terms.data /= np.repeat(lengths, np.diff(terms.indptr))
    run = np.zeros(len(kept), dtype=bool)
    run[find_longest_disjoint_run(x) + first_column] = True
    run &= shift == 0
    # The test of aliasing is on a column's length before it was shifted.
    min_lengths = tolerance * np.sqrt(np.maximum(unshifted, 0)) / lengths

    reduction = _ReducedSystem(terms, run, kept)
    if (root := reduction.compute_cholesky_root(max_condition)) is None:
        for index, combination in zip(*reduction.find_aliases(), strict=True):
            kept[index] = np.linalg.norm(combination @ terms) > min_lengths[index]
        reduction = _ReducedSystem(terms, run, kept)
        if (root := reduction.compute_cholesky_root(max_condition)) is None and (
            root := reduction.compute_qr_root()
        ) is None:
            return None
    diagonal = (run & kept).astype(float)
    # A term's residual on all other columns is no longer than on the earlier ones, so this is conservative.
    if ((np.einsum("ij,ij->i", root, root) + diagonal) * min_lengths**2 >= 1)[kept].any():
        return None

    centre = y.mean() * intercept
    coefficients, residuals = np.zeros(len(kept)), (y - centre) * root_weights
    for _ in range(2):  # the second pass is iterative refinement
        products = terms @ residuals
        step = root @ (products @ root) + diagonal * products
        coefficients, residuals = coefficients + step, residuals - step @ terms
    coefficients /= lengths
    root /= lengths[:, None]
    if intercept:
        coefficients[0] += centre - shift @ coefficients
        root[0] -= shift @ root
    coefficients[~kept] = np.nan
    return FixedEffectsSolution(
        coefficients, root[kept], (diagonal / lengths**2)[kept], float(residuals @ residuals)
    )
