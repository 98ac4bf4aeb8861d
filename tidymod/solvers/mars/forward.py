"""The forward pass, which adds the pair of hinges that most lowers the RSS until a rule stops it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tidymod.solvers.mars.knots import (
    TIE_FACTOR,
    KnotCandidates,
    KnotSpans,
    SortedColumns,
    compute_default_endspan,
    compute_default_minspan,
)
from tidymod.solvers.mars.terms import Hinge, MarsTerm, compute_gcv

_ALIAS_TOLERANCE = 1e-14  # the fraction of a column's squared length below which lm treats it as aliased


class ForwardPassOptions(NamedTuple):
    """earth's arguments of these names, with their defaults resolved."""

    degree: int
    nk: int
    penalty: float
    thresh: float
    minspan: int
    endspan: int
    newvar_penalty: float
    fast_k: int
    fast_beta: float


class ForwardPassResult(NamedTuple):
    """The terms, and the triangular factor of their columns followed by the responses."""

    terms: list[MarsTerm]
    factor: np.ndarray
    termination: str


@dataclass
class _QueueEntry:
    slot: int
    step: int
    gain: float = np.inf


class _ForwardSearch:
    """Forward pass state. Each step uses two slots; the second is empty for a single or linear term."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, root_weights: np.ndarray, options: ForwardPassOptions
    ) -> None:
        self.options, self.x = options, np.ascontiguousarray(x.T)
        self.sorted_columns = SortedColumns.from_columns(self.x)
        self.slots: dict[int, tuple[MarsTerm, np.ndarray]] = {}
        self.candidates: dict[int, KnotCandidates] = {}
        self.queue = [_QueueEntry(0, 1)]
        self.terms: list[MarsTerm] = []
        self.weighted = bool(np.ptp(root_weights))
        self.discounts = np.full(len(self.x), 1 / (1 + options.newvar_penalty))
        capacity = min(options.nk, len(x)) + 2
        self.basis = np.empty((capacity, len(x)))
        self.factor, self.loadings = np.zeros((capacity, capacity)), np.zeros((capacity, y.shape[1]))
        self.residuals = np.ascontiguousarray(y.T * root_weights)
        self.add_term(0, (), root_weights)
        self.responses = self.residuals.copy()

    @property
    def rss(self) -> float:
        return float(np.vdot(self.residuals, self.residuals))

    def add_term(self, slot: int, term: MarsTerm, column: np.ndarray) -> None:
        self.slots[slot] = (term, column)
        for hinge in term:
            self.discounts[hinge.predictor] = 1
        size = len(self.terms)
        basis, residual, coordinates = self.basis[:size], column, np.zeros(size)
        for _ in range(2):  # twice keeps the basis orthogonal to rounding error
            projection = basis @ residual
            residual, coordinates = residual - projection @ basis, coordinates + projection
        squared_length = residual @ residual
        if squared_length > _ALIAS_TOLERANCE * (column @ column):
            self.terms.append(term)
            self.factor[:size, size], self.factor[size, size] = coordinates, np.sqrt(squared_length)
            self.basis[size] = residual / np.sqrt(squared_length)
            self.loadings[size] = self.residuals @ self.basis[size]
            self.residuals -= self.loadings[size][:, None] * self.basis[size]

    def select_parents(self, step: int) -> list[_QueueEntry]:
        """Fast MARS: return the parents with the best recent gains and those not evaluated recently."""
        by_gain = sorted(self.queue, key=lambda entry: (-entry.gain, entry.slot))
        priorities = [
            rank + self.options.fast_beta * (step - entry.step) for rank, entry in enumerate(by_gain)
        ]
        ranks = sorted(range(len(priorities)), key=priorities.__getitem__)
        chosen = [by_gain[rank] for rank in ranks[: self.options.fast_k or None]]
        return [
            entry
            for entry in chosen
            if entry.slot in self.slots and len(self.slots[entry.slot][0]) < self.options.degree
        ]

    def get_candidates(self, slot: int) -> KnotCandidates:
        if slot not in self.candidates:
            (term, column), (p, n) = self.slots[slot], self.x.shape
            allowed = np.ones(p, dtype=bool)
            allowed[[hinge.predictor for hinge in term]] = False
            minspan = self.options.minspan or compute_default_minspan(p, int(np.count_nonzero(column > 0)))
            # An interaction has fewer nonzero rows, so its knots stay further from the ends.
            endspan = (self.options.endspan or compute_default_endspan(p)) * (3 if term else 1)
            spans = KnotSpans(minspan, max(1, min(endspan, n // 2 - 1)), self.weighted)
            self.candidates[slot] = KnotCandidates(
                self.sorted_columns, column, allowed, spans, len(self.responses)
            )
        candidates, size = self.candidates[slot], len(self.terms)
        loadings = self.loadings[:size].copy()
        loadings[0] = 0  # the responses are centred already
        candidates.update_table(self.basis[:size], loadings, self.responses)
        return candidates

    def add_best_terms(self, step: int, max_gain: float) -> float:
        """Add the best terms in slots `step` and `step + 1`, and return the predicted decrease in RSS."""
        best, choice = 0.0, None
        # Without weights, earth rejects a sudden large gain, and a hinge nearly collinear with the model.
        tolerance, max_gain = (1e-9, np.inf) if self.weighted else (0.01 if step < 15 else 1e-5, max_gain)
        for entry in self.select_parents(step):
            candidates = self.get_candidates(entry.slot)
            gain, predictor, cut, is_pair = candidates.find_best_knot(self.discounts, tolerance, max_gain)
            entry.gain, entry.step = gain, step
            if gain > best * TIE_FACTOR:
                best, choice = gain, (entry.slot, predictor, cut, is_pair)
        if choice is not None:
            best /= self.discounts[choice[1]]
            self._add_hinges(step, *choice)
        return best

    def _add_hinges(self, step: int, slot: int, predictor: int, cut: float | None, is_pair: bool) -> None:
        (parent, column), x = self.slots[slot], self.x[predictor]
        if cut == 0 and np.all((x == 0) | (x == 1)):  # the hinge of an indicator is the indicator
            cut = None
        for offset, side in enumerate((0,) if cut is None else (1, -1) if is_pair else (1,)):
            hinge = Hinge(predictor, side, cut or 0.0)
            self.add_term(step + offset, (*parent, hinge), column * hinge.evaluate(x))
            # As in earth, the queue takes consecutive slots, so it lags the model after an unpaired term.
            self.queue.append(_QueueEntry(len(self.queue), step))

    def build_result(self, size: int, termination: str) -> ForwardPassResult:
        dropped = self.loadings[size : len(self.terms)]
        variances, directions = np.linalg.eigh(self.residuals @ self.residuals.T + dropped.T @ dropped)
        residual_factor = (
            directions * np.sqrt(np.maximum(variances, 0))
        ).T  # has the residuals' cross products
        responses = np.vstack([self.loadings[:size], residual_factor])
        columns = np.vstack([self.factor[:size, :size], np.zeros((len(residual_factor), size))])
        return ForwardPassResult(self.terms[:size], np.hstack([columns, responses]), termination)


def run_forward_pass(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, options: ForwardPassOptions
) -> ForwardPassResult:
    """Run the forward pass for the responses in the columns of `y`."""
    search, thresh = _ForwardSearch(x, y, np.sqrt(weights), options), options.thresh
    total_squares = rss = gain = search.rss
    if total_squares <= 1e-28 * np.sum(search.loadings[0] ** 2):
        return search.build_result(1, "The outcome is constant")
    null_gcv = compute_gcv(total_squares, 1, len(x), options.penalty)
    for step in range(1, options.nk - 1, 2):
        size = len(search.terms)
        gain = search.add_best_terms(step, max_gain=min(1.01 * rss, 10 * gain))
        previous_rss, rss = rss, search.rss
        if thresh and compute_gcv(rss, len(search.slots), len(x), options.penalty) > 11 * null_gcv:
            return search.build_result(size, f"GRSq -10 at {size} terms")
        if thresh and previous_rss - rss < thresh * total_squares:
            return search.build_result(size, f"RSq changed by less than {thresh:g} at {size} terms")
        if previous_rss - rss <= 1e-10 * total_squares:
            return search.build_result(size, f"No new term increases RSq at {size} terms")
        if rss <= thresh * total_squares:
            size = len(search.terms)
            return search.build_result(size, f"Reached maximum RSq {1 - thresh:.4f} at {size} terms")
    return search.build_result(len(search.terms), f"Reached nk {options.nk}")
