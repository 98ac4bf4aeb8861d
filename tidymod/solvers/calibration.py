"""Calibrators, which map a model's predictions to values that agree better with observed outcomes."""

from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.core.validation import check_integer
from tidymod.solvers.additive.multinomial import compute_log_probabilities, fit_additive_multinomial
from tidymod.solvers.newton import RowTerms, maximize_likelihood, split_into_spans
from tidymod.solvers.smoothing import (
    SPLINE_RANK,
    SmoothCurve,
    fit_curve,
    fit_logistic_coefficients,
    inverse_logit,
    learn_curve_basis,
)

MAX_MULTINOMIAL_CLASSES = 30  # the coefficient count is the square of the class count
_MAX_ADDITIVE_CLASSES = 6  # the time of a joint smooth fit grows as the fourth power of the class count
_EPSILON = np.finfo(float).eps


class RegressionCalibrator(NamedTuple):
    curve: SmoothCurve
    binary: bool

    def apply(self, x: np.ndarray) -> np.ndarray:
        return inverse_logit(self.curve.evaluate(x)) if self.binary else self.curve.evaluate(x)


class IsotonicCalibrator(NamedTuple):
    """A non-decreasing step function. The first height also applies below the first edge."""

    edges: np.ndarray
    heights: np.ndarray

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(x), np.nan, self.heights[self.edges[1:].searchsorted(x, side="right")])


class BetaCalibrator(NamedTuple):
    """The beta calibration of Kull, Silva Filho and Flach (2017)."""

    coefficients: np.ndarray

    def apply(self, x: np.ndarray) -> np.ndarray:
        return inverse_logit(_build_beta_design(x) @ self.coefficients)


class BetaForm(NamedTuple):
    """The free parameters of a beta calibration."""

    has_two_shapes: bool = True
    has_location: bool = True

    @classmethod
    def from_counts(cls, shape_params: int, location_params: int) -> BetaForm:
        return cls(
            check_integer("shape_params", shape_params, 1, 2) == 2,
            check_integer("location_params", location_params, 0, 1) == 1,
        )


class PerClassCalibrator(NamedTuple):
    """One map for each class, whose results are scaled to sum to one. Two classes need only the first."""

    maps: tuple[RegressionCalibrator | IsotonicCalibrator | BetaCalibrator, ...]

    def apply(self, x: np.ndarray) -> np.ndarray:
        columns = [class_map.apply(x[:, level]) for level, class_map in enumerate(self.maps)]
        if len(columns) == 1:
            return np.column_stack([columns[0], 1 - columns[0]])
        mapped = np.column_stack(columns)
        totals = mapped.sum(axis=1, keepdims=True)
        return np.divide(mapped, totals, out=x.copy(), where=totals > 0)


class MultinomialCalibrator(NamedTuple):
    coefficients: np.ndarray  # for each class after the first

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.exp(compute_log_probabilities(self.coefficients @ _build_multinomial_design(x).T)).T


class AdditiveMultinomialCalibrator(NamedTuple):
    """The log-odds of each class after the first is a sum of curves, one for each input but the last."""

    curves: tuple[tuple[SmoothCurve, ...], ...]

    def apply(self, x: np.ndarray) -> np.ndarray:
        links = [sum(curve.evaluate(x[:, i]) for i, curve in enumerate(curves)) for curves in self.curves]
        return np.exp(compute_log_probabilities(np.array(links))).T


Calibrator = (
    RegressionCalibrator
    | IsotonicCalibrator
    | BetaCalibrator
    | PerClassCalibrator
    | MultinomialCalibrator
    | AdditiveMultinomialCalibrator
)


def _fit_isotonic(x: np.ndarray, y: np.ndarray) -> IsotonicCalibrator:
    from scipy.optimize import isotonic_regression

    distinct, inverse, counts = np.unique(x, return_inverse=True, return_counts=True)
    result = isotonic_regression(np.bincount(inverse, y) / counts, weights=counts)
    return IsotonicCalibrator(distinct[result.blocks[:-1]], result.x[result.blocks[:-1]])


def _fit_bagged_isotonic(x: np.ndarray, y: np.ndarray, times: int) -> IsotonicCalibrator:
    # A local generator makes the result independent of the worker and of execution order.
    rng = np.random.default_rng(len(x))
    samples = (rng.integers(len(x), size=len(x)) for _ in range(times))
    fits = [_fit_isotonic(x[rows], y[rows]) for rows in samples]
    edges = np.unique(np.concatenate([fit.edges for fit in fits]))
    return IsotonicCalibrator(edges, np.mean([fit.apply(edges) for fit in fits], axis=0))


def _build_beta_design(x: np.ndarray) -> np.ndarray:
    clipped = x.clip(_EPSILON, 1 - _EPSILON)
    return np.column_stack([np.ones(len(x)), np.log(clipped), -np.log1p(-clipped)])


def _fit_beta(x: np.ndarray, y: np.ndarray, form: BetaForm) -> BetaCalibrator:
    # Each column of `basis` maps one free parameter to the intercept and the two shape coefficients.
    basis, design = np.eye(3), _build_beta_design(x)
    if not form.has_location:  # the link is then 0 where x is 0.5
        basis[0] = 0, np.log(2), -np.log(2)
    if not form.has_two_shapes:
        basis = np.column_stack([basis[:, 0], basis[:, 1] + basis[:, 2]])
    coefficients = basis @ fit_logistic_coefficients(design @ basis, y)
    if form.has_two_shapes and (coefficients[1:] < 0).any():
        basis[:, 1 if coefficients[1] < 0 else 2] = 0  # drop the term that would make the map non-monotonic
        coefficients = basis @ fit_logistic_coefficients(design @ basis, y)
    return BetaCalibrator(coefficients)


def _build_multinomial_design(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x[:, :-1]])


def _fit_multinomial(x: np.ndarray, codes: np.ndarray) -> MultinomialCalibrator:
    if x.shape[1] > MAX_MULTINOMIAL_CLASSES:
        raise DataError(
            f"Multinomial calibration with smooth=False takes at most {MAX_MULTINOMIAL_CLASSES} classes, not "
            f"{x.shape[1]:,}. Use smooth=True or another method, which work one class at a time."
        )
    other_classes = range(1, x.shape[1])

    def compute_row_terms(rows: slice, *links: np.ndarray) -> RowTerms:
        log_probabilities, observed = compute_log_probabilities(np.array(links)), codes[rows]
        probabilities = np.exp(log_probabilities)
        second_derivatives = [
            [probabilities[i] * (probabilities[j] - (i == j)) for j in range(1, i + 1)] for i in other_classes
        ]
        return (
            log_probabilities[observed, np.arange(len(observed))],
            [(observed == i) - probabilities[i] for i in other_classes],
            second_derivatives,
        )

    start = np.zeros(len(other_classes) * x.shape[1])
    optimum = maximize_likelihood(
        compute_row_terms, [_build_multinomial_design(x)] * len(other_classes), start, None, 1e-12, 25
    )
    return MultinomialCalibrator(optimum.point.reshape(len(other_classes), -1))


def _can_fit_additive_multinomial(row_count: int, class_count: int) -> bool:
    coefficient_count = (class_count - 1) * (1 + (class_count - 1) * (SPLINE_RANK - 1))
    return 2 < class_count <= _MAX_ADDITIVE_CLASSES and row_count >= coefficient_count


def _fit_additive_multinomial(x: np.ndarray, codes: np.ndarray) -> AdditiveMultinomialCalibrator:
    bases = [learn_curve_basis(column) for column in x.T[:-1]]
    blocks = [basis.build_design(column)[:, 1:] for basis, column in zip(bases, x.T, strict=False)]
    design = np.column_stack([np.ones(len(x)), *blocks])
    spans = split_into_spans([1, *(block.shape[1] for block in blocks)])[1:]
    masks = np.zeros((len(spans), design.shape[1]), dtype=bool)
    for mask, span in zip(masks, spans, strict=True):
        mask[span.start + 1 : span.stop] = True  # a block's first column is linear, and has no penalty

    def split_into_curves(row: np.ndarray) -> tuple[SmoothCurve, ...]:
        intercept = row[0] / len(bases)
        pairs = zip(bases, spans, strict=True)
        return tuple(basis._replace(coefficients=np.append(intercept, row[span])) for basis, span in pairs)

    coefficients = fit_additive_multinomial(design, codes, x.shape[1], masks[masks.any(axis=1)])
    return AdditiveMultinomialCalibrator(tuple(map(split_into_curves, coefficients)))


def fit_calibrator(
    method: str,
    predicted: np.ndarray,
    truth: np.ndarray,
    smooth: bool = True,
    times: int = 10,
    beta_form: BetaForm | None = None,
) -> Calibrator:
    """Fit to complete rows: numeric `predicted` and `truth`, or a probability matrix and class codes."""

    def fit_column(
        x: np.ndarray, y: np.ndarray
    ) -> RegressionCalibrator | IsotonicCalibrator | BetaCalibrator:
        if method == "isotonic":
            return _fit_isotonic(x, y)
        if method == "isotonic_boot":
            return _fit_bagged_isotonic(x, y, times)
        binary = predicted.ndim == 2
        return (
            _fit_beta(x, y, beta_form or BetaForm())
            if method == "beta"
            else RegressionCalibrator(fit_curve(x, y, binary, smooth), binary)
        )

    if predicted.ndim == 1:
        return fit_column(predicted, truth)
    if method == "multinomial" and not smooth:
        return _fit_multinomial(predicted, truth)
    if method == "multinomial" and _can_fit_additive_multinomial(*predicted.shape):
        return _fit_additive_multinomial(predicted, truth)
    levels = range(1 if predicted.shape[1] == 2 else predicted.shape[1])
    return PerClassCalibrator(
        tuple(fit_column(predicted[:, level], (truth == level).astype(float)) for level in levels)
    )
