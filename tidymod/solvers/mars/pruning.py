"""The pruning pass: the best subset of terms of each size (Miller 2002, Subset Selection in Regression).

Everything works on the small triangular factor from the forward pass, never on the rows.
The intercept is term 0, and is in every subset.
"""

import numpy as np
from scipy.linalg.lapack import dgeqrf, dtrtri

from tidymod.core.errors import ArgumentError
from tidymod.core.jit import compile_cached

MAX_EXHAUSTIVE_TERMS = 45


class BestSubsets:
    """The best subset found so far of each size, and the current order of the terms."""

    def __init__(self, factor: np.ndarray, term_count: int) -> None:
        self.factor, self.term_count, self.order = factor, term_count, np.arange(term_count)
        self.members = [self.order[: size + 1] for size in range(term_count)]
        self.rss, self.upper = self.compute_prefix_rss(), np.triu(np.ones(factor.shape))

    def compute_prefix_rss(self) -> np.ndarray:
        squares = np.square(self.factor[:, self.term_count :]).sum(axis=1)
        return np.cumsum(squares[::-1])[::-1][1 : self.term_count + 1]

    def move_position(self, source: int, target: int, recorded_index: int | None = None) -> None:
        """Move the term at `source` to `target`, and record each prefix that is the best of its size."""
        positions = list(range(self.factor.shape[1]))
        positions.insert(target, positions.pop(source))
        permutation = np.array(positions)
        self.order, self.factor = (
            self.order[permutation[: self.term_count]],
            self.factor.take(permutation, axis=1),
        )
        low, high = min(source, target), max(source, target) + 1
        self.factor[low:high, low:] = dgeqrf(self.factor[low:high, low:])[0] * self.upper[low:high, low:]
        rss = self.compute_prefix_rss()
        for last in (
            np.flatnonzero(rss < self.rss * (1 - 1e-12)) if recorded_index is None else [recorded_index]
        ):
            self.rss[last], self.members[last] = rss[last], np.sort(self.order[: last + 1])

    def move_term(self, term: int, target: int) -> None:
        self.move_position(self.order.tolist().index(term), target)

    def invert_prefix(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the inverse factor of the first `size` terms, and their coefficients."""
        inverse = dtrtri(self.factor[:size, :size])[0]
        return inverse, inverse @ self.factor[:size, self.term_count :]

    def find_worst_term(self, size: int) -> int:
        inverse, coefficients = self.invert_prefix(size)
        return 1 + int(
            np.argmin(np.square(coefficients[1:]).sum(axis=1) / np.square(inverse[1:]).sum(axis=1))
        )

    def find_best_term(self, position: int) -> int:
        """Return the index, from `position` on, of the term that most reduces the RSS."""
        terms, responses = np.hsplit(self.factor[position:, position:], [self.term_count - position])
        gains = np.square(terms.T @ responses).sum(axis=1) / np.square(terms).sum(axis=0)
        gains[0] *= 1 + 1e-10
        return position + int(np.argmax(gains))


def search_backward(subsets: BestSubsets) -> None:
    # With several responses earth records only the nested subsets, even if it finds better ones.
    nested = subsets.factor.shape[1] > subsets.term_count + 1
    for size in range(subsets.term_count, 2, -1):
        subsets.move_position(subsets.find_worst_term(size), size - 1, size - 2 if nested else None)


def search_forward(subsets: BestSubsets) -> None:
    for position in range(1, subsets.term_count - 1):
        subsets.move_position(subsets.find_best_term(position), position)


def search_by_replacement(subsets: BestSubsets) -> None:
    """Add the best term, then make the best exchange while one reduces the RSS."""
    for last in range(1, subsets.term_count - 1):
        subsets.move_position(subsets.find_best_term(last), last)
        for _ in range(
            subsets.term_count
        ):  # bounded, because an exact fit leaves only rounding error to compare
            if not (exchange := _find_best_exchange(subsets, last)):
                break
            for term in exchange:
                subsets.move_term(term, last)


def _find_best_exchange(subsets: BestSubsets, last: int) -> tuple[int, ...]:
    """Return the term to remove from those up to `last` and the term to add, or ()."""
    min_rss, exchange = subsets.compute_prefix_rss()[last] * (1 - 1e-10), []
    for leaving in subsets.order[1 : last + 1].tolist():
        subsets.move_term(leaving, last)
        subsets.move_position(subsets.find_best_term(last), last)
        rss, entering = subsets.compute_prefix_rss()[last], int(subsets.order[last])
        if rss < min_rss and entering != leaving:
            min_rss, exchange = rss, [leaving, entering]
        subsets.move_term(leaving, last)
    return tuple(exchange)


def search_exhaustively(subsets: BestSubsets) -> None:
    if subsets.term_count > MAX_EXHAUSTIVE_TERMS:
        raise ArgumentError(
            f"An exhaustive search takes at most {MAX_EXHAUSTIVE_TERMS} terms, and the forward pass made "
            f'{subsets.term_count}. Lower `nk`, or prune with "backward".'
        )
    search_backward(subsets)  # good bounds, and an order with the most useful terms first
    inverse, coefficients = subsets.invert_prefix(subsets.term_count)
    kept = np.zeros((subsets.term_count, subsets.term_count), dtype=bool)
    _run_branch_and_bound(inverse @ inverse.T, coefficients, subsets.rss, kept)
    for last in np.flatnonzero(kept[:, 0]):
        subsets.members[last] = np.sort(subsets.order[kept[last]])


@compile_cached()
def _run_branch_and_bound(
    covariance: np.ndarray, coefficients: np.ndarray, best_rss: np.ndarray, kept: np.ndarray
) -> None:
    """Drop terms in ascending order, pruning any branch that cannot improve on `best_rss`."""
    term_count, response_count = coefficients.shape
    covariances, estimates = (
        np.empty((term_count, term_count, term_count)),
        np.empty((term_count, term_count, response_count)),
    )
    covariances[0], estimates[0] = covariance, coefficients
    rss, dropped, next_term = (
        np.full(term_count, best_rss[-1]),
        np.zeros(term_count, np.int64),
        np.full(term_count, term_count - 1),
    )
    depth = 0
    while depth >= 0:
        term = next_term[depth]
        if term <= dropped[depth]:
            depth -= 1
            continue
        next_term[depth] -= 1
        parent, estimate = covariances[depth], estimates[depth]
        loss = rss[depth] + np.sum(estimate[term] ** 2) / parent[term, term]
        if loss < best_rss[term_count - depth - 2] * (1 - 1e-10):
            best_rss[term_count - depth - 2] = loss
            for i in range(term_count):
                kept[term_count - depth - 2, i] = i != term and not np.any(dropped[1 : depth + 1] == i)
        if term == term_count - 1 or loss >= best_rss[term - depth - 1]:
            continue
        depth += 1
        rss[depth], dropped[depth], next_term[depth] = loss, term, term_count - 1
        for i in range(term + 1, term_count):
            ratio = parent[i, term] / parent[term, term]
            for j in range(term + 1, term_count):
                covariances[depth, i, j] = parent[i, j] - ratio * parent[term, j]
            for r in range(response_count):
                estimates[depth, i, r] = estimate[i, r] - ratio * estimate[term, r]


PRUNING_METHODS = {
    "backward": search_backward,
    "none": search_backward,  # its subsets still give the importances
    "exhaustive": search_exhaustively,
    "forward": search_forward,
    "seqrep": search_by_replacement,
    "cv": search_backward,
}
