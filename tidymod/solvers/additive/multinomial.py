"""A multinomial additive model, with penalties chosen by the Laplace approximation of REML.

The method is that of Wood, Pya and Saefken (2016). All classes after the first share one design.
"""

from itertools import combinations_with_replacement

import numpy as np

from tidymod.solvers.additive.criterion import Evaluation, PenalizedFit
from tidymod.solvers.additive.search import search_newton
from tidymod.solvers.newton import ObjectiveEvaluation, minimize_newton

_MIN_RIDGE = 1e-7  # keeps the estimates finite if a class is absent or separable
_TOLERANCE_SCALE = 10.0  # the gradient is in degrees of freedom, whose size does not grow with the rows
_MAX_STEPS = 25  # of the search, which finds no minimum if the classes are separable
_INITIAL_DF = 1  # approximate nonlinear degrees of freedom of each smooth at the start of the search


def compute_log_probabilities(links: np.ndarray) -> np.ndarray:
    """Return the log probabilities of all classes, given a row of `links` for each class after the first."""
    shifted = np.vstack([np.zeros(links.shape[1]), links])
    shifted -= shifted.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


class MultinomialCriterion:
    """A function of the log smoothing parameters: one for each smooth of each class after the first."""

    name = "REML"

    def __init__(self, x: np.ndarray, codes: np.ndarray, class_count: int, masks: np.ndarray) -> None:
        self.columns, self.link_count = np.ascontiguousarray(x.T), class_count - 1
        self.indicators = (codes == np.arange(class_count)[:, None]).astype(float)
        self.penalties = np.kron(np.eye(self.link_count), masks)
        self.coefficients = np.zeros(self.penalties.shape[1])  # the start of the next solve

    def _compute_log_probabilities(self, coefficients: np.ndarray) -> np.ndarray:
        return compute_log_probabilities(coefficients.reshape(self.link_count, -1) @ self.columns)

    def _compute_information(self, means: np.ndarray) -> np.ndarray:
        """Return the Hessian of the negative log-likelihood, given the probabilities of the later classes."""
        blocks = np.empty((self.link_count, len(self.columns)) * 2)
        for i, j in combinations_with_replacement(range(self.link_count), 2):
            block = self.columns * (means[i] * ((i == j) - means[j])) @ self.columns.T
            blocks[i, :, j] = blocks[j, :, i] = block
        return blocks.reshape(len(self.coefficients), -1)

    def solve(self, penalties: np.ndarray) -> PenalizedFit:
        ridge = penalties.sum(axis=0) + _MIN_RIDGE

        def evaluate_objective(point: np.ndarray) -> ObjectiveEvaluation:
            logs = self._compute_log_probabilities(point)
            means = np.exp(logs[1:])
            value = ridge @ point**2 / 2 - np.vdot(self.indicators, logs)
            gradient = ((means - self.indicators[1:]) @ self.columns.T).ravel() + ridge * point
            return value, gradient, lambda: self._compute_information(means) + np.diag(ridge)

        self.coefficients = minimize_newton(evaluate_objective, self.coefficients, 1e-12, 50).point
        logs = self._compute_log_probabilities(self.coefficients)
        means, deviance = np.exp(logs[1:]), -2 * np.vdot(self.indicators, logs)
        information = self._compute_information(means)
        inverse = np.linalg.inv(information + np.diag(ridge))
        return PenalizedFit(penalties, self.coefficients, deviance, information, inverse, means, np.empty(0))

    def _differentiate_log_determinant(self, fit: PenalizedFit) -> np.ndarray:
        """Return the gradient in the coefficients of the penalised information's log determinant."""
        blocks, means = fit.inverse.reshape((self.link_count, len(self.columns)) * 2), fit.means
        covariances = np.empty((self.link_count, *means.shape))  # of each row's links
        for i, j in combinations_with_replacement(range(self.link_count), 2):
            products = np.einsum("kn,kn->n", blocks[i, :, j] @ self.columns, self.columns)
            covariances[i, j] = covariances[j, i] = products
        mean_slopes = np.einsum("iin->in", covariances) - 2 * np.einsum("ijn,jn->in", covariances, means)
        link_slopes = means * (mean_slopes - (means * mean_slopes).sum(axis=0))
        return (link_slopes @ self.columns.T).ravel()

    def evaluate(self, point: np.ndarray) -> Evaluation:
        """Return the criterion. Its Hessian omits the change in the weights, which only slows the search."""
        fit = self.solve(np.exp(point[:, None]) * self.penalties)
        ridge, ranks = fit.penalties.sum(axis=0) + _MIN_RIDGE, self.penalties.sum(axis=1)
        scores, slopes = fit.penalties * fit.coefficients, fit.coefficient_slopes
        log_determinant = np.linalg.slogdet(fit.information + np.diag(ridge))[1]
        value = fit.deviance + ridge @ fit.coefficients**2 + log_determinant - ranks @ point
        direct_slopes = scores @ fit.coefficients + fit.penalties @ fit.inverse.diagonal()
        gradient = direct_slopes - ranks + slopes @ self._differentiate_log_determinant(fit)
        hessian = np.diag(gradient + ranks) + 2 * scores @ slopes.T
        hessian -= fit.penalties @ fit.inverse**2 @ fit.penalties.T
        return Evaluation(value / 2, gradient / 2, hessian / 2, point, fit)

    def get_scale(self, evaluation: Evaluation) -> float:
        """Return the size to which tolerances are relative."""
        return _TOLERANCE_SCALE


def _choose_start(x: np.ndarray, masks: np.ndarray, class_count: int) -> np.ndarray:
    """Return the log parameters at which each smooth of one class has about `_INITIAL_DF` degrees."""
    linear = x[:, ~masks.any(axis=0)]
    residuals = x - linear @ np.linalg.lstsq(linear, x)[0]
    weight = (class_count - 1) / class_count**2  # the variance of an indicator, for equally likely classes
    spectra = (np.linalg.svdvals(residuals[:, mask]) ** 2 for mask in masks)
    sizes = [values[min(_INITIAL_DF, len(values) - 1)] for values in spectra]
    return np.log(weight * np.array(sizes) + _MIN_RIDGE)


def fit_additive_multinomial(
    x: np.ndarray, codes: np.ndarray, class_count: int, masks: np.ndarray
) -> np.ndarray:
    """Return a row of coefficients of `x` for each class after the first.

    `masks` has a boolean row for each smooth, which marks the columns of `x` that its ridge penalty shrinks.
    """
    criterion = MultinomialCriterion(x, codes, class_count, masks)
    start = criterion.evaluate(np.tile(_choose_start(x, masks, class_count), class_count - 1))
    return search_newton(criterion, start, _MAX_STEPS).fit.coefficients.reshape(class_count - 1, -1)
