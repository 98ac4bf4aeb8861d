"""The partial likelihood of Cox's model as a loss of the elastic net (Simon et al., 2011)."""

import numpy as np

from tidymod.solvers.elastic_net.losses import DevianceLoss, has_small_relative_gain
from tidymod.solvers.hazards import EventTerms


class CoxLoss(DevianceLoss):
    """The rows are in the order of the risk sets of `terms`, and `y` marks the events."""

    def __init__(self, terms: EventTerms, y: np.ndarray, weights: np.ndarray) -> None:
        super().__init__(y, weights)
        risk_sets = terms.risk_sets
        self.terms, self.event_weights = terms, weights * y
        self.term_weights = terms.weights / risk_sets.weights.sum()
        # In the saturated model, each risk set holds only its tied events.
        tied_weights = risk_sets.sum_by_group(self.event_weights)[terms.groups]
        self.saturated_loss = self.term_weights @ np.log(tied_weights * (1 - terms.fractions))

    def _compute_risks(self, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows' log risks, weighted risks and expected events, and the terms' total risks."""
        log_risks = eta[0] - eta.max()
        risks = self.weights * np.exp(log_risks)
        totals = self.terms.sum_at_risk(risks)
        return log_risks, risks, risks * self.terms.sum_by_row(self.term_weights / totals), totals

    def evaluate(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        log_risks, _, expected_events, totals = self._compute_risks(eta)
        loss = self.term_weights @ np.log(totals) - self.event_weights @ log_risks - self.saturated_loss
        return loss if np.isfinite(expected_events.sum()) else np.inf, (expected_events - self.event_weights)[
            None
        ]

    def compute_hessian(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        _, risks, expected_events, totals = self._compute_risks(eta)
        means = self.terms.sum_at_risk(columns * risks) * (np.sqrt(self.term_weights) / totals)
        weighted_columns = columns * np.sqrt(expected_events)
        return weighted_columns @ weighted_columns.T - means @ means.T

    def compute_hessian_rows(
        self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray, indices: np.ndarray
    ) -> np.ndarray:
        return self.compute_hessian(eta, columns, classes)[indices]

    def compute_hessian_root(self, eta: np.ndarray, columns: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The Hessian in `eta` is dense, but only problems with more columns than rows need its root."""
        values, vectors = np.linalg.eigh(self.compute_hessian(eta, np.eye(eta.size), classes))
        return columns @ (vectors * np.sqrt(np.maximum(values, 0)))

    def has_path_converged(self, explained: list[float]) -> bool:
        return has_small_relative_gain(explained, steps=4, gain=1e-3)
