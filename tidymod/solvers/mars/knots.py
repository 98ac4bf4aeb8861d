"""The search for the best knot under one parent term.

A candidate is the column `parent * max(x - knot, 0)`. Its inner products with the model's orthonormal
basis are folded into running totals as each basis column arrives, so no step revisits an old column.
Each predictor's last candidate has its knot below all the parent's rows, and so stands for the linear term.
"""

import math
from typing import NamedTuple

import numpy as np

from tidymod.core.jit import compile_cached

_ALIAS_TOLERANCE = 1e-10  # minimum fraction of a column's squared length outside the model's span
# earth adds one hinge, not a pair, if the linear term adds less squared length than this.
_MIN_LINEAR_SQUARE = 0.01
TIE_FACTOR = 1 + 1e-10  # gains within this factor are tied, and the earlier candidate is chosen

# The columns of a table of candidates. The products with the residuals follow, one for each response.
_CENTERED_SQUARE, _RESIDUAL_SQUARE, _LINEAR_PRODUCT, _RESIDUAL_PRODUCT = range(4)


class SortedColumns(NamedTuple):
    """Each predictor's values from largest to smallest, and the rows they come from."""

    values: np.ndarray
    rows: np.ndarray

    @classmethod
    def from_columns(cls, columns: np.ndarray) -> SortedColumns:
        rows = np.argsort(columns, axis=1, kind="stable")[:, ::-1]
        return cls(np.take_along_axis(columns, rows, axis=1).copy(), rows.astype(np.uint32, order="C"))


class KnotSpans(NamedTuple):
    """The minimum numbers of rows between knots, and beyond the outer knots."""

    minspan: int
    endspan: int
    count_top: bool  # whether rows tied at the largest value count; in earth they do only with weights


class KnotCandidates:
    """The candidate knots of one parent term, with the statistics that score them."""

    def __init__(
        self,
        columns: SortedColumns,
        parent: np.ndarray,
        allowed: np.ndarray,
        spans: KnotSpans,
        response_count: int,
    ) -> None:
        self.columns, self.parent, self.basis_size = columns, parent, 0
        (minspan, endspan, _), (p, n) = spans, columns.values.shape
        remainder = max(0, n - 2 * endspan) % minspan  # split between the two ends
        first = endspan + (remainder or minspan) // 2
        self.starts = np.zeros(p + 1, dtype=np.int64)
        knot_ranks = np.empty(p * (np.count_nonzero(parent > 0) // minspan + 2), dtype=np.uint32)
        _select_knots(*columns, parent, allowed, first, *spans, self.starts, knot_ranks)
        self.knot_ranks = knot_ranks[: self.starts[-1]].copy()
        self.table = np.zeros((len(self.knot_ranks), _RESIDUAL_PRODUCT + response_count))
        _initialize_table(*columns, parent, self.starts, self.knot_ranks, self.table)

    def update_table(self, basis: np.ndarray, loadings: np.ndarray, responses: np.ndarray) -> None:
        """Update the table with the new rows of `basis`, on which the centred `responses` have `loadings`."""
        if not self.basis_size:
            self.table[:, _RESIDUAL_PRODUCT:] = self._compute_products(responses).T
        products = self._compute_products(basis[self.basis_size :])
        _deflate_table(products, loadings[self.basis_size :], self.basis_size == 0, self.starts, self.table)
        self.basis_size = len(basis)

    def _compute_products(self, vectors: np.ndarray) -> np.ndarray:
        products = np.empty((len(vectors), len(self.knot_ranks)))
        _project_vectors(*self.columns, vectors * self.parent, self.starts, self.knot_ranks, products)
        return products

    def find_best_knot(
        self, discounts: np.ndarray, tolerance: float, max_gain: float
    ) -> tuple[float, int, float | None, bool]:
        """Return the largest RSS decrease, its predictor, its knot (None if linear) and `is_pair`."""
        gain, predictor, knot, is_pair = _find_best_candidate(
            self.starts, self.table, discounts, tolerance, max_gain
        )
        cut = None if knot < 0 else float(self.columns.values[predictor, self.knot_ranks[knot]])
        return gain, predictor, cut, is_pair


def compute_default_minspan(predictor_count: int, row_count: int) -> int:
    """Friedman's equation 43, with alpha = 0.05."""
    return max(1, int(-math.log2(-math.log(0.95) / (predictor_count * max(row_count, 1))) / 2.5))


def compute_default_endspan(predictor_count: int) -> int:
    """Friedman's equation 45, with alpha = 0.05."""
    return int(3 - math.log2(0.05 / predictor_count))


@compile_cached()
def _select_knots(
    values: np.ndarray, rows: np.ndarray, parent: np.ndarray, allowed: np.ndarray,
    first: int, minspan: int, endspan: int, count_top: bool, starts: np.ndarray, knot_ranks: np.ndarray,
) -> None:  # fmt: skip
    """Fill `knot_ranks` with the number of rows above each knot, excluding rows tied with it."""
    count, n = 0, values.shape[1]
    for j in range(len(values)):
        if allowed[j]:
            countdown, top, lowest, rank = first, -1, 0, 0
            for i in range(n):
                if i and values[j, i] < values[j, i - 1]:
                    rank = i
                if (count_top or 0 <= top < rank) and 0 < i < n - endspan and parent[rows[j, i - 1]] > 0:
                    countdown -= 1
                    if countdown == 0:
                        countdown = minspan
                        if count == starts[j] or knot_ranks[count - 1] != rank:
                            knot_ranks[count] = lowest = rank
                            count += 1
                if parent[rows[j, i]] != 0:
                    lowest = rank
                    top = i if top < 0 else top
            knot_ranks[count] = lowest
            count += 1
        starts[j + 1] = count


@compile_cached()
def _initialize_table(
    values: np.ndarray,
    rows: np.ndarray,
    parent: np.ndarray,
    starts: np.ndarray,
    knot_ranks: np.ndarray,
    table: np.ndarray,
) -> None:
    for j in range(len(values)):
        weight_sum = moment = square = 0.0
        previous_rank, previous_cut = 0, values[j, 0]
        for k in range(starts[j], starts[j + 1]):
            cut = values[j, knot_ranks[k]]
            shift = previous_cut - cut
            square += shift * (2 * moment + shift * weight_sum)
            moment += shift * weight_sum
            for i in range(previous_rank, knot_ranks[k]):
                weight, height = parent[rows[j, i]] * parent[rows[j, i]], values[j, i] - cut
                weight_sum += weight
                moment += weight * height
                square += weight * height * height
            previous_rank, previous_cut = knot_ranks[k], cut
            table[k, _RESIDUAL_SQUARE] = square
            table[k, _LINEAR_PRODUCT] = square + (cut - values[j, knot_ranks[starts[j + 1] - 1]]) * moment


@compile_cached()
def _project_vectors(
    values: np.ndarray,
    rows: np.ndarray,
    vectors: np.ndarray,
    starts: np.ndarray,
    knot_ranks: np.ndarray,
    out: np.ndarray,
) -> None:
    for v in range(len(vectors)):
        for j in range(len(values)):
            weight_sum = moment = 0.0
            previous_rank, previous_cut = np.uint32(0), values[j, 0]
            for k in range(starts[j], starts[j + 1]):
                cut = values[j, knot_ranks[k]]
                moment += (previous_cut - cut) * weight_sum
                for i in range(previous_rank, knot_ranks[k]):
                    weight = vectors[v, rows[j, i]]
                    weight_sum += weight
                    moment += weight * (values[j, i] - cut)
                previous_rank, previous_cut = knot_ranks[k], cut
                out[v, k] = moment


@compile_cached()
def _deflate_table(
    products: np.ndarray, loadings: np.ndarray, intercept: bool, starts: np.ndarray, table: np.ndarray
) -> None:
    for j in range(len(starts) - 1):
        for k in range(starts[j], starts[j + 1]):
            for v in range(len(products)):
                product = products[v, k]
                table[k, _RESIDUAL_SQUARE] -= product * product
                table[k, _LINEAR_PRODUCT] -= product * products[v, starts[j + 1] - 1]
                for r in range(loadings.shape[1]):
                    table[k, _RESIDUAL_PRODUCT + r] -= product * loadings[v, r]
                if intercept and v == 0:
                    table[k, _CENTERED_SQUARE] = (
                        table[k, _RESIDUAL_SQUARE] + _ALIAS_TOLERANCE * product * product
                    )


@compile_cached()
def _find_best_candidate(
    starts: np.ndarray, table: np.ndarray, discounts: np.ndarray, tolerance: float, max_gain: float
) -> tuple[float, int, int, bool]:
    best_gain, predictor, knot, best_is_pair = 0.0, 0, -1, False
    for j in range(len(starts) - 1):
        if starts[j] == starts[j + 1]:
            continue
        linear_index = starts[j + 1] - 1
        is_pair = table[linear_index, _RESIDUAL_SQUARE] > max(
            _MIN_LINEAR_SQUARE, _ALIAS_TOLERANCE * table[linear_index, _CENTERED_SQUARE]
        )
        inverse = 1 / table[linear_index, _RESIDUAL_SQUARE] if is_pair else 0.0
        linear_gain = 0.0
        for r in range(_RESIDUAL_PRODUCT, table.shape[1]):
            linear_gain += table[linear_index, r] * table[linear_index, r] * inverse
        if linear_gain * discounts[j] > best_gain * TIE_FACTOR:
            best_gain, predictor, knot, best_is_pair = linear_gain * discounts[j], j, -1, False
        for k in range(starts[j], linear_index):
            slope = table[k, _LINEAR_PRODUCT] * inverse
            residual_square = table[k, _RESIDUAL_SQUARE] - slope * table[k, _LINEAR_PRODUCT]
            if residual_square > tolerance * table[k, _CENTERED_SQUARE] > 0:
                explained = 0.0
                for r in range(_RESIDUAL_PRODUCT, table.shape[1]):
                    product = table[k, r] - slope * table[linear_index, r]
                    explained += product * product
                gain = (linear_gain + explained / residual_square) * discounts[j]
                if best_gain * TIE_FACTOR < gain < max_gain:
                    best_gain, predictor, knot, best_is_pair = gain, j, k, is_pair
    return best_gain, predictor, knot, best_is_pair
