"""A curve through one predictor: a line, or mgcv's default thin-plate spline with its choice of penalty."""

from typing import NamedTuple

import numpy as np

from tidymod.solvers.newton import ObjectiveEvaluation, invert_positive, minimize_newton
from tidymod.solvers.thin_plate import ThinPlateKernel, sum_cubed_distances

SPLINE_RANK = 10  # mgcv's basis size, and so the fewest distinct values that a spline needs
_MAX_KNOTS = 2000
_INITIAL_DF = 1  # approximate nonlinear degrees of freedom at which the penalty search starts
_MIN_NONLINEAR_DF = 0.005  # below it the risk is monotonic in the penalty
_LINE_LOG_PENALTY = 12  # added to the log penalty from there, which leaves a straight line
_LOG_PENALTY_STEP, _MAX_STEPS = 0.7, 30  # in the log of the penalty


class SmoothCurve(NamedTuple):
    """The columns are 1, x, and for each column of `loadings` a weighted sum of |x - knot|^3."""

    center: float
    spread: float
    knots: np.ndarray
    loadings: np.ndarray
    coefficients: np.ndarray = np.empty(0)
    covariance: np.ndarray = np.empty((0, 0))

    def build_design(self, x: np.ndarray) -> np.ndarray:
        z = (x - self.center) / self.spread
        return np.column_stack([np.ones(len(z)), z, sum_cubed_distances(z, self.knots, self.loadings)])

    def evaluate(self, x: np.ndarray) -> np.ndarray:
        """Return the linear predictor at `x`."""
        z, weights = (x - self.center) / self.spread, self.loadings @ self.coefficients[2:, None]
        return (
            self.coefficients[0]
            + self.coefficients[1] * z
            + sum_cubed_distances(z, self.knots, weights)[:, 0]
        )

    def compute_std_error(self, x: np.ndarray) -> np.ndarray:
        design = self.build_design(x)
        return np.sqrt((design @ self.covariance * design).sum(axis=1))


def _compute_softplus(values: np.ndarray) -> np.ndarray:
    """Return `log(1 + exp(values))` without overflow. `np.logaddexp` takes several times as long."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def inverse_logit(values: np.ndarray) -> np.ndarray:
    return np.exp(-_compute_softplus(-values))


def _compute_spline_loadings(knots: np.ndarray) -> np.ndarray:
    """Return the knot kernel's leading eigenvectors, less the linear part, with unit roughness."""
    values, subspace = ThinPlateKernel(knots[:, None], 2).find_leading_eigenpairs(SPLINE_RANK)
    null_space = np.linalg.qr(subspace.T @ np.vander(knots, 2), mode="complete")[0][:, 2:]
    roughness, rotation = np.linalg.eigh(null_space.T * values @ null_space)
    kept = roughness > 1e-12 * roughness[-1]
    return subspace @ null_space @ rotation[:, kept] / np.sqrt(roughness[kept])


def fit_logistic_coefficients(
    design: np.ndarray, y: np.ndarray, ridge: np.ndarray | None = None, start: np.ndarray | None = None
) -> np.ndarray:
    """Logistic regression of 0 and 1, with a `ridge` penalty for each column."""
    penalty = np.zeros(design.shape[1]) if ridge is None else ridge
    penalty_matrix = np.diag(penalty)

    def evaluate_objective(point: np.ndarray) -> ObjectiveEvaluation:
        link = design @ point
        logs = _compute_softplus(link)
        mean = np.exp(link - logs)
        value = logs.sum() - link @ y + penalty @ point**2 / 2
        gradient = (mean - y) @ design + penalty * point
        return value, gradient, lambda: design.T * (mean * (1 - mean)) @ design + penalty_matrix

    return minimize_newton(
        evaluate_objective, np.zeros(design.shape[1]) if start is None else start, 1e-12, 25
    ).point


class _Smoother:
    """Fits at any penalty. The risk is GCV for a numeric outcome and UBRE for a binary one, as in mgcv."""

    def __init__(self, design: np.ndarray, y: np.ndarray, binary: bool) -> None:
        self.design, self.y, self.binary = np.asfortranarray(design), y, binary
        self.gram, self.moments = design.T @ design, y @ design
        self.coefficients, self.covariance = np.zeros(design.shape[1]), np.empty((0, 0))

    def fit_and_compute_risk(self, log_penalty: float) -> float:
        design, y, gram = self.design, self.y, self.gram
        ridge = np.exp(log_penalty) * (np.arange(design.shape[1]) > 1)
        if self.binary:
            self.coefficients = fit_logistic_coefficients(design, y, ridge, self.coefficients)
            link = design @ self.coefficients
            mean = inverse_logit(link)
            gram = design.T * (mean * (1 - mean)) @ design
        self.covariance = invert_positive(gram + np.diag(ridge))
        effective_df = (self.covariance * gram).sum()
        if self.binary:
            return _compute_softplus(link).sum() - link @ y + effective_df
        self.coefficients = self.covariance @ self.moments
        squares = np.square(y - design @ self.coefficients).sum()
        residual_df = max(len(y) - effective_df, 1e-8)
        self.covariance *= squares / residual_df
        return squares / residual_df**2

    def choose_penalty(self) -> None:
        from scipy.optimize import minimize_scalar

        # Like mgcv, search locally from a moderate penalty. The global minimum can overfit.
        curvature = self.gram[2:, 2:] - self.gram[2:, :2] @ np.linalg.solve(
            self.gram[:2, :2], self.gram[:2, 2:]
        )
        eigenvalues = np.linalg.eigvalsh(curvature * (0.19 if self.binary else 1))[::-1]
        log_penalty = np.log(eigenvalues[min(_INITIAL_DF, len(eigenvalues) - 1)])
        max_log_penalty = np.log(eigenvalues[0] / _MIN_NONLINEAR_DF)
        min_risk, step = self.fit_and_compute_risk(log_penalty), _LOG_PENALTY_STEP
        if (next_risk := self.fit_and_compute_risk(log_penalty + step)) >= min_risk:
            step = -step
            next_risk = self.fit_and_compute_risk(log_penalty + step)
        for _ in range(_MAX_STEPS):
            if not next_risk < min_risk * (1 - 1e-9):
                break
            log_penalty, min_risk = log_penalty + step, next_risk
            if log_penalty > max_log_penalty:  # the risk falls all the way to a straight line
                self.fit_and_compute_risk(log_penalty + _LINE_LOG_PENALTY)
                return
            next_risk = self.fit_and_compute_risk(log_penalty + step)
        bounds = (log_penalty - _LOG_PENALTY_STEP, log_penalty + _LOG_PENALTY_STEP)
        self.fit_and_compute_risk(
            minimize_scalar(
                self.fit_and_compute_risk, bounds=bounds, method="bounded", options={"xatol": 1e-3}
            ).x
        )


def learn_curve_basis(x: np.ndarray, smooth: bool = True) -> SmoothCurve:
    """Return a curve without coefficients. With too few distinct `x`, it is a line."""
    distinct = np.unique(x)
    center, spread = float(x.mean()), float(x.std()) if len(distinct) > 1 else np.inf
    if not smooth or len(distinct) < SPLINE_RANK:
        return SmoothCurve(center, spread, x[:0], np.empty((0, 0)))
    knot_indices = np.linspace(0, len(distinct) - 1, min(len(distinct), _MAX_KNOTS)).round().astype(int)
    knots = (distinct[knot_indices] - center) / spread
    return SmoothCurve(center, spread, knots, _compute_spline_loadings(knots))


def fit_curve(x: np.ndarray, y: np.ndarray, binary: bool, smooth: bool) -> SmoothCurve:
    """Regress numeric `y`, or binary `y` on the logit scale."""
    curve = learn_curve_basis(x, smooth)
    smoother = _Smoother(curve.build_design(x), y.astype(float), binary)
    if len(curve.knots):
        smoother.choose_penalty()
    else:
        smoother.fit_and_compute_risk(0)
    return curve._replace(coefficients=smoother.coefficients, covariance=smoother.covariance)
