"""Cox's proportional hazards model, fitted by Newton's method on the partial likelihood."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tidymod.solvers.hazards import EventTerms
from tidymod.solvers.newton import invert_positive, solve_positive

_ALIASING_TOLERANCE = 1e-11  # of a standardised column's information, for each unit of event weight
_MAX_HALVINGS = 60


class CoxSolution(NamedTuple):
    """The arrays have an entry for each column where `kept` is True."""

    kept: np.ndarray  # False for an aliased column
    coefficients: np.ndarray
    covariance: np.ndarray  # the inverse of the information
    robust_covariance: np.ndarray | None
    log_likelihood: float
    null_log_likelihood: float
    score_statistic: float
    robust_score_statistic: float
    converged: bool
    is_diverging: np.ndarray  # the likelihood has no maximum in this coefficient


class _Evaluation(NamedTuple):
    log_likelihood: float
    gradient: np.ndarray
    information: np.ndarray


class _PartialLikelihood:
    """`columns` has shape (column_count, row_count). It and `offset` are in the risk sets' row order."""

    def __init__(self, terms: EventTerms, columns: np.ndarray, offset: np.ndarray | float) -> None:
        self.terms, self.risk_sets, self.columns, self.offset = terms, terms.risk_sets, columns, offset
        self.event_weights = self.risk_sets.weights * self.risk_sets.is_event

    def _compute_moments(self, coefficients: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the rows' log risks and weighted risks, and the terms' total risks and column means."""
        log_risks = coefficients @ self.columns + self.offset
        log_risks -= log_risks.max()
        risks = self.risk_sets.weights * np.exp(log_risks)
        totals = self.terms.sum_at_risk(risks)
        return log_risks, risks, totals, self.terms.sum_at_risk(self.columns * risks) / totals

    def evaluate(self, coefficients: np.ndarray) -> _Evaluation:
        log_risks, risks, totals, means = self._compute_moments(coefficients)
        columns, term_weights = self.columns, self.terms.weights
        expected_events = risks * self.terms.sum_by_row(term_weights / totals)
        return _Evaluation(
            float(self.event_weights @ log_risks - term_weights @ np.log(totals)),
            columns @ (self.event_weights - expected_events),
            (columns * expected_events) @ columns.T - (means * term_weights) @ means.T,
        )

    def compute_score_covariance(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the sum of squares of the weighted score residuals, for Lin and Wei's robust variance."""
        _log_risks, risks, totals, means = self._compute_moments(coefficients)
        terms, increments = self.terms, self.terms.weights / totals
        residuals = self.columns * (self.event_weights - risks * self.terms.sum_by_row(increments))
        tie_counts = np.maximum(terms.sum_by_group(np.ones(len(totals))), 1)
        for residual, mean in zip(residuals, means, strict=True):
            residual += risks * self.terms.sum_by_row(increments * mean)
            residual -= self.event_weights * (terms.sum_by_group(mean) / tie_counts)[self.risk_sets.groups]
        return residuals @ residuals.T


def _find_estimable_columns(information: np.ndarray, tolerance: float) -> np.ndarray:
    """Return the mask of the columns that add information to the columns before them."""
    kept = np.ones(len(information), dtype=bool)
    with suppress(np.linalg.LinAlgError):
        if (np.linalg.cholesky(information).diagonal() ** 2 > tolerance).all():
            return kept
    remainder = information.copy()
    for index in range(len(kept)):
        block = remainder[index:, index:]
        kept[index] = block[0, 0] > tolerance
        if kept[index]:
            block -= np.outer(block[0], block[0] / block[0, 0])
    return kept


def _maximize_likelihood(
    likelihood: _PartialLikelihood, current: _Evaluation, tolerance: float, max_steps: int
) -> tuple[np.ndarray, _Evaluation, bool]:
    """Start at zero, and stop at a small relative change, which also ends a coefficient that diverges."""
    point = np.zeros(len(current.gradient))
    for _ in range(max_steps):
        step = solve_positive(current.information, current.gradient)
        for halving_count in range(_MAX_HALVINGS):
            trial = likelihood.evaluate(point + step)
            gain = trial.log_likelihood - current.log_likelihood
            if np.isfinite(gain + trial.information.sum()):
                if abs(gain) <= tolerance * abs(trial.log_likelihood) and not halving_count:
                    return point + step, trial, True
                if gain >= 0:
                    break
            step = step / 2
        else:
            break
        point, current = point + step, trial
    return point, current, False


def fit_cox(
    x: np.ndarray,
    terms: EventTerms,
    offset: np.ndarray | None = None,
    *,
    is_robust: bool = False,
    tolerance: float = 1e-9,
    max_steps: int = 20,
) -> CoxSolution:
    """Fit the columns of `x`, which has no intercept, to the times, weights and strata of `terms`."""
    order = terms.risk_sets.order
    columns = x.T.take(order, axis=1)
    columns -= columns.mean(axis=1, keepdims=True)
    scales = np.sqrt(np.einsum("ij,ij->i", columns, columns) / len(order))
    columns /= np.where(scales > 0, scales, 1)[:, None]
    likelihood = _PartialLikelihood(terms, columns, 0.0 if offset is None else offset[order])
    with np.errstate(all="ignore"):  # a step that overflows is halved
        null = likelihood.evaluate(np.zeros(len(columns)))
        kept = _find_estimable_columns(null.information, _ALIASING_TOLERANCE * terms.weights.sum())
        if not kept.all():
            likelihood.columns, scales = columns[kept], scales[kept]
            null = null._replace(
                gradient=null.gradient[kept], information=null.information[np.ix_(kept, kept)]
            )
        point, final, converged = _maximize_likelihood(likelihood, null, tolerance, max_steps)
    covariance, scale_products = invert_positive(final.information), np.outer(scales, scales)
    robust_covariance, robust_score = None, np.nan
    if is_robust:
        robust_covariance = (
            covariance @ likelihood.compute_score_covariance(point) @ covariance / scale_products
        )
        robust_score = null.gradient @ solve_positive(
            likelihood.compute_score_covariance(0 * point), null.gradient
        )
    remaining_step = np.abs(covariance @ final.gradient)
    return CoxSolution(
        kept,
        point / scales,
        covariance / scale_products,
        robust_covariance,
        final.log_likelihood,
        null.log_likelihood,
        float(null.gradient @ solve_positive(null.information, null.gradient)),
        float(robust_score),
        converged,
        remaining_step > tolerance**0.5 * np.maximum(np.abs(point), 1),
    )
