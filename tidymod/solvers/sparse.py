"""Cross-products and centring of mostly-zero columns, neither of which fills in their zeros."""

from typing import Any

import numpy as np

Sparse = Any  # a SciPy sparse array, which cannot be named without loading SciPy


def build_shifted_terms(x: Sparse, shift: np.ndarray, ones: bool = True) -> tuple[Sparse, np.ndarray]:
    """Return one row for each column of [1, x], and the part of `shift` subtracted from each.

    Only a column with no zeros is shifted. Any other already has a small mean relative to its spread.
    """
    from scipy import sparse

    terms = sparse.vstack([sparse.csr_array(np.ones((int(ones), x.shape[0]))), x.T.tocsr()], format="csr")
    counts = np.diff(terms.indptr)
    applied_shift = np.append(np.zeros(int(ones)), shift) * (counts == x.shape[0])
    terms.data -= np.repeat(applied_shift, counts)
    return terms, applied_shift


def compute_weighted_products(terms: Sparse, weights: np.ndarray | None) -> np.ndarray:
    """Return the weighted cross-products of the rows of `terms`. Dense rows are multiplied as arrays."""
    counts = np.diff(terms.indptr)
    is_dense = counts > terms.shape[1] / 8
    dense_terms = terms[np.flatnonzero(is_dense)].toarray()
    weighted_dense = dense_terms if weights is None else dense_terms * weights
    # `terms` with its dense rows empty.
    is_kept, starts = np.repeat(~is_dense, counts), np.append(0, np.cumsum(counts * ~is_dense))
    parts = terms.data[is_kept], terms.indices[is_kept], starts.astype(terms.indptr.dtype)
    sparse_terms = type(terms)(parts, terms.shape)
    weighted_sparse = sparse_terms.copy()
    if weights is not None:
        weighted_sparse.data *= weights[sparse_terms.indices]
    products = (weighted_sparse @ sparse_terms.T).toarray()
    dense_products = sparse_terms @ weighted_dense.T
    dense_products[is_dense] = dense_terms @ weighted_dense.T
    products[:, is_dense], products[is_dense] = dense_products, dense_products.T
    return products


def build_effect_matrix(codes: np.ndarray, level_count: int, columns: np.ndarray) -> Sparse:
    """Return the design matrix of random effects: `columns` for each level in turn, zero in other rows."""
    from scipy.sparse import csr_array

    row_count, width = columns.shape
    column_indices = (codes[:, None] * width + np.arange(width)).ravel()
    starts = np.arange(0, columns.size + 1, width)
    return csr_array((columns.ravel(), column_indices, starts), (row_count, level_count * width))
