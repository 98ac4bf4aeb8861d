"""GCV, UBRE and REML as functions of the log smoothing parameters, with exact derivatives (Wood, 2011).

The link is canonical, and each penalty is diagonal on columns of its own.
"""

from typing import NamedTuple

import numpy as np

from tidymod.solvers.families import LINKS, Family

_MAX_STEPS, _MAX_HALVINGS = 200, 30


class Derivatives(NamedTuple):
    value: float
    gradient: np.ndarray
    hessian: np.ndarray


class PenalizedFit(NamedTuple):
    """The coefficients at fixed smoothing parameters."""

    penalties: np.ndarray  # the diagonal of each penalty times its smoothing parameter, one row for each
    coefficients: np.ndarray
    deviance: float
    information: np.ndarray  # X'WX
    inverse: np.ndarray  # of the information plus the penalties
    means: np.ndarray
    weights: np.ndarray

    @property
    def coefficient_slopes(self) -> np.ndarray:
        """The derivatives of the coefficients, with one row for each log smoothing parameter."""
        return -(self.penalties * self.coefficients) @ self.inverse


def _invert_scaled(matrix: np.ndarray) -> np.ndarray:
    scale = np.sqrt(np.outer(matrix.diagonal(), matrix.diagonal()))
    return np.linalg.inv(matrix / scale) / scale


class PenalizedProblem:
    """Penalised iteratively reweighted least squares. Each solve starts from the previous solution."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray | float, family: Family
    ) -> None:
        self.row_count, self.family, self.is_linear = len(y), family, family.name == "gaussian"
        self.log_weight_sum = np.log(weights).sum()
        self.outcome_variance = weights @ np.square(y - np.average(y, weights=weights)) / len(y)
        self.coefficients = np.zeros(x.shape[1])
        if self.is_linear:  # the triangular factor has the same sums of squares as all the rows
            factor = np.linalg.qr(np.column_stack([x, y - offset]) * np.sqrt(weights)[:, None], mode="r")
            x, y, weights, offset = factor[:, :-1], factor[:, -1], np.ones(len(factor)), 0.0
        self.x, self.y, self.prior_weights, self.offset = x, y, weights, offset
        means = family.compute_initial_means(y, weights)
        working_weights = weights * family.compute_variance(means)
        self.initial_information = self.compute_products(working_weights)
        self.initial_moments = (working_weights * (LINKS[family.link].forward(means) - offset)) @ x

    def compute_products(self, weights: np.ndarray) -> np.ndarray:
        return self.x.T * weights @ self.x

    def _evaluate_coefficients(
        self, coefficients: np.ndarray, ridge: np.ndarray
    ) -> tuple[np.ndarray, float, float]:
        """Return the means, the deviance and the penalised deviance."""
        means = LINKS[self.family.link].inverse(self.x @ coefficients + self.offset)
        deviance = float(self.prior_weights @ self.family.compute_deviances(self.y, means))
        return means, deviance, deviance + ridge @ coefficients**2

    def solve(self, penalties: np.ndarray) -> PenalizedFit:
        ridge, information, coefficients = penalties.sum(axis=0), self.initial_information, self.coefficients
        weights = self.prior_weights
        if self.is_linear or not coefficients.any():
            inverse = _invert_scaled(information + np.diag(ridge))
            coefficients = inverse @ self.initial_moments
        means, deviance, objective = self._evaluate_coefficients(coefficients, ridge)
        for _ in range(0 if self.is_linear else _MAX_STEPS):
            weights = self.prior_weights * self.family.compute_variance(means)
            weighted = self.x * np.sqrt(weights)[:, None]
            information = weighted.T @ weighted
            inverse = _invert_scaled(information + np.diag(ridge))
            score = (self.prior_weights * (self.y - means)) @ self.x - ridge * coefficients
            step = inverse @ score
            decrease = step @ score
            for _ in range(_MAX_HALVINGS):
                trial = self._evaluate_coefficients(coefficients + step, ridge)
                if trial[2] <= objective + 1e-12 * abs(objective):
                    break
                step = step / 2
            else:
                break
            coefficients, (means, deviance, objective) = coefficients + step, trial
            if decrease < 1e-17 * (1 + objective):
                break
        self.coefficients = coefficients
        return PenalizedFit(penalties, coefficients, deviance, information, inverse, means, weights)


class _Sensitivity:
    """The derivatives of a fit's deviance, degrees of freedom and determinant."""

    def __init__(self, problem: PenalizedProblem, fit: PenalizedFit) -> None:
        self.problem, self.fit, self.ridge = problem, fit, fit.penalties.sum(axis=0)
        self.slopes = fit.coefficient_slopes
        # The inverse of the penalised information times its derivative, for each parameter.
        self.products = fit.inverse * fit.penalties[:, None, :]
        if problem.is_linear:
            return
        self.link_slopes = self.slopes @ problem.x.T
        # The first two derivatives of the working weights in the linear predictor.
        self.weight_slopes = self.weight_curvatures = fit.weights
        if problem.family.kind == "binomial":
            self.weight_slopes = fit.weights * (1 - 2 * fit.means)
            self.weight_curvatures = fit.weights * (1 - 6 * fit.means * (1 - fit.means))
        for product, link_slope in zip(self.products, self.link_slopes, strict=True):
            product += fit.inverse @ problem.compute_products(self.weight_slopes * link_slope)

    def _contract_coefficient_curvatures(self, vector: np.ndarray) -> np.ndarray:
        """Return `vector` times the coefficients' second derivative, for each pair of parameters."""
        solved = self.fit.inverse @ vector
        cross = (self.fit.penalties * solved) @ self.slopes.T
        result = np.diag(self.slopes @ vector) - cross - cross.T
        if not self.problem.is_linear:
            result -= self.link_slopes * (self.weight_slopes * (self.problem.x @ solved)) @ self.link_slopes.T
        return result

    def _trace_information_curvatures(self, matrix: np.ndarray) -> np.ndarray:
        """Return the trace of `matrix` times the penalised information's second derivative, for each pair."""
        result = np.diag(self.fit.penalties @ matrix.diagonal())
        if not self.problem.is_linear:
            x = self.problem.x
            leverages = np.einsum("ij,ij->i", x @ matrix, x)
            result += self.link_slopes * (self.weight_curvatures * leverages) @ self.link_slopes.T
            result += self._contract_coefficient_curvatures((self.weight_slopes * leverages) @ x)
        return result

    def _trace_pairs(self, others: np.ndarray) -> np.ndarray:
        """Return the trace of each of `products` times each of `others`."""
        return np.tensordot(self.products, others, ((1, 2), (2, 1)))

    def differentiate_deviance(self) -> Derivatives:
        score = self.ridge * self.fit.coefficients
        hessian = self.slopes @ self.fit.information @ self.slopes.T
        hessian -= self._contract_coefficient_curvatures(score)
        return Derivatives(self.fit.deviance, -2 * self.slopes @ score, 2 * hessian)

    def differentiate_penalized_deviance(self) -> Derivatives:
        scores = self.fit.penalties * self.fit.coefficients
        gradient = scores @ self.fit.coefficients
        hessian = np.diag(gradient) + 2 * scores @ self.slopes.T
        return Derivatives(self.fit.deviance + gradient.sum(), gradient, hessian)

    def differentiate_degrees_of_freedom(self) -> Derivatives:
        fit = self.fit
        shrinkage, own_traces = fit.inverse * self.ridge, fit.penalties @ fit.inverse.diagonal()
        shrunk_products = self.products @ shrinkage
        cross = np.einsum("kij,ji->ki", self.products, fit.inverse) @ fit.penalties.T
        cross -= self._trace_pairs(shrunk_products)
        return Derivatives(
            len(self.ridge) - own_traces.sum(),
            np.einsum("kii->k", shrunk_products) - own_traces,
            cross
            + cross.T
            + self._trace_information_curvatures(shrinkage @ fit.inverse)
            - np.diag(own_traces),
        )

    def differentiate_log_determinant(self) -> Derivatives:
        """Return the log determinant of the penalised information, less that of the penalties."""
        fit = self.fit
        return Derivatives(
            np.linalg.slogdet(fit.information + np.diag(self.ridge))[1]
            - np.log(self.ridge[self.ridge > 0]).sum(),
            np.einsum("kii->k", self.products) - np.count_nonzero(fit.penalties, axis=1),
            self._trace_information_curvatures(fit.inverse) - self._trace_pairs(self.products),
        )


def _take_log(terms: Derivatives) -> Derivatives:
    gradient = terms.gradient / terms.value
    return Derivatives(
        np.log(terms.value), gradient, terms.hessian / terms.value - np.outer(gradient, gradient)
    )


def _sum_derivatives(constant: float, *weighted_terms: tuple[float, Derivatives]) -> Derivatives:
    """Return `constant` plus a weighted sum."""
    value, gradient, hessian = (
        sum(weight * terms[order] for weight, terms in weighted_terms) for order in range(3)
    )
    return Derivatives(constant + value, gradient, hessian)  # type: ignore[arg-type]


class Evaluation(NamedTuple):
    """The criterion, its derivatives and the fit at one point."""

    value: float
    gradient: np.ndarray
    hessian: np.ndarray
    point: np.ndarray
    fit: PenalizedFit


class SmoothnessCriterion(NamedTuple):
    """A function of the log smoothing parameters, followed for Gaussian REML by the log variance."""

    problem: PenalizedProblem
    penalties: np.ndarray  # the diagonal of each penalty, one row for each
    name: str  # "GCV", "UBRE" or "REML"
    gamma: float

    @property
    def has_variance(self) -> bool:
        return self.name == "REML" and self.problem.is_linear

    def get_scale(self, evaluation: Evaluation) -> float:
        """Return the size to which tolerances are relative."""
        return evaluation.value if self.name == "GCV" else 1 + abs(evaluation.value)

    def evaluate(self, point: np.ndarray) -> Evaluation:
        fit = self.problem.solve(np.exp(point[: len(self.penalties), None]) * self.penalties)
        terms = _Sensitivity(self.problem, fit)
        if self.name == "REML":
            return Evaluation(*self._compute_reml(terms, point), point, fit)
        return Evaluation(*self._compute_prediction_error(terms), point, fit)

    def _compute_prediction_error(self, terms: _Sensitivity) -> Derivatives:
        deviance, degrees = terms.differentiate_deviance(), terms.differentiate_degrees_of_freedom()
        row_count = self.problem.row_count
        if self.name == "UBRE":
            return _sum_derivatives(-1, (1 / row_count, deviance), (2 * self.gamma / row_count, degrees))
        residual_degrees = _sum_derivatives(row_count, (-self.gamma, degrees))
        log_score = _sum_derivatives(
            np.log(row_count), (1, _take_log(deviance)), (-2, _take_log(residual_degrees))
        )
        score, gradient = np.exp(log_score.value), log_score.gradient
        return Derivatives(
            score, score * gradient, score * (log_score.hessian + np.outer(gradient, gradient))
        )

    def _compute_reml(self, terms: _Sensitivity, point: np.ndarray) -> Derivatives:
        """For counts or classes, the result omits the saturated likelihood, which is constant."""
        deviance, determinant = (
            terms.differentiate_penalized_deviance(),
            terms.differentiate_log_determinant(),
        )
        null_count, log_variance = (~self.penalties.any(axis=0)).sum(), point[-1] if self.has_variance else 0
        precision = np.exp(-log_variance) / (2 * self.gamma)
        constant = -null_count * (np.log(2 * np.pi / self.gamma) + log_variance) / 2
        score = _sum_derivatives(constant, (precision, deviance), (0.5, determinant))
        if not self.has_variance:
            return score
        row_count = self.problem.row_count
        saturated = row_count * (np.log(2 * np.pi) + log_variance) - self.problem.log_weight_sum
        hessian = np.zeros((len(point), len(point)))
        hessian[:-1, :-1] = score.hessian
        hessian[-1] = hessian[:, -1] = precision * np.append(-deviance.gradient, deviance.value)
        variance_slope = (row_count / self.gamma - null_count) / 2 - precision * deviance.value
        return Derivatives(
            score.value + saturated / (2 * self.gamma), np.append(score.gradient, variance_slope), hessian
        )
