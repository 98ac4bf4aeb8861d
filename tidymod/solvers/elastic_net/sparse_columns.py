"""Standardised columns that stay sparse, because centring is applied after each product."""

from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from tidymod.solvers.elastic_net.losses import DevianceLoss
from tidymod.solvers.sparse import Sparse, build_shifted_terms, compute_weighted_products

_SMALL_GRAM_SIZE = 100_000


def is_gram_small(column_count: int, nonzero_count: int) -> bool:
    """Return whether the dense Gram matrix is small enough to use instead of the sparse columns."""
    return column_count**2 <= max(2 * nonzero_count, _SMALL_GRAM_SIZE)


class SparseColumns:
    """Represents `terms - centre[:, None]`, one row per term, in matrix products."""

    __array_ufunc__ = None  # so that NumPy leaves `array @ self` to this class

    def __init__(self, terms: Sparse, centre: np.ndarray) -> None:
        self.terms, self.centre = terms, centre

    @cached_property
    def _transposed_terms(self) -> Sparse:
        return self.terms.T

    @classmethod
    def from_matrix(cls, x: Sparse, means: np.ndarray) -> SparseColumns:
        """Return the intercept and the columns of `x` centred on `means`."""
        terms, applied_shift = build_shifted_terms(x, means)
        if max(terms.nnz, *terms.shape) < 2**31:  # one index type, so that the kernels compile once
            terms.indices, terms.indptr = (
                terms.indices.astype(np.int32, copy=False),
                terms.indptr.astype(np.int32, copy=False),
            )
        return cls(terms, np.append(0, means) - applied_shift)

    def __len__(self) -> int:
        return len(self.centre)

    def __getitem__(self, indices: np.ndarray) -> SparseColumns:
        return SparseColumns(self.terms[indices], self.centre[indices])

    def __rmatmul__(self, coefficients: np.ndarray) -> np.ndarray:
        return (
            np.ascontiguousarray((self._transposed_terms @ coefficients.T).T)
            - (coefficients @ self.centre)[:, None]
        )

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        return self.terms @ values - np.multiply.outer(self.centre, values.sum(axis=0))

    def divide_by(self, scale: np.ndarray) -> SparseColumns:
        values = self.terms.data / np.repeat(scale, np.diff(self.terms.indptr))
        terms = type(self.terms)((values, self.terms.indices, self.terms.indptr), self.terms.shape)
        return SparseColumns(terms, self.centre / scale)

    def compute_variances(self, weights: np.ndarray) -> np.ndarray:
        """Return the variances of columns that are centred under `weights`, which sum to 1."""
        return np.maximum(self.terms.power(2) @ weights - self.centre**2, 0)

    def compute_products(self, weights: np.ndarray) -> np.ndarray:
        products = compute_weighted_products(self.terms, weights)
        sums = self.terms @ weights - self.centre * (weights.sum() / 2)
        left, right = np.column_stack([sums, self.centre]), np.vstack([self.centre, sums])
        for start in range(0, len(self), 64):  # in blocks, to avoid allocating a second square matrix
            products[start : start + 64] -= left[start : start + 64] @ right
        return products

    def compute_hessian(
        self, loss: DevianceLoss, eta: np.ndarray, column_indices: np.ndarray, class_indices: np.ndarray
    ) -> np.ndarray:
        """Return the Hessian in the coefficients at `column_indices` and `class_indices`."""
        if loss.class_count == 1:
            return self.compute_products(loss.compute_variance(eta).ravel())
        hessian, covariances = np.empty((len(class_indices),) * 2), loss.compute_variance(eta)
        for first, second in combinations_with_replacement(np.unique(class_indices).tolist(), 2):
            rows, columns = np.flatnonzero(class_indices == first), np.flatnonzero(class_indices == second)
            used, inverse = np.unique(column_indices[np.r_[rows, columns]], return_inverse=True)
            products = self[used].compute_products(covariances[first, second])
            block = products[np.ix_(inverse[: len(rows)], inverse[len(rows) :])]
            hessian[np.ix_(rows, columns)], hessian[np.ix_(columns, rows)] = block, block.T
        return hessian
