"""Lowers a tailor's adjustments and its calibrators."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any

import numpy as np

from tidymod.interop.sql import functions
from tidymod.interop.sql.bases import lower_piecewise_polynomial
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.engines import PredictionTerms
from tidymod.interop.sql.terms import (
    Term,
    add_terms,
    choose,
    combine_linearly,
    compare,
    make_condition,
    search_edges,
    select_case,
)
from tidymod.solvers.bases import PiecewisePolynomial
from tidymod.solvers.calibration import (
    AdditiveMultinomialCalibrator,
    BetaCalibrator,
    IsotonicCalibrator,
    MultinomialCalibrator,
    PerClassCalibrator,
    RegressionCalibrator,
)
from tidymod.solvers.smoothing import SmoothCurve
from tidymod.workflows.adjustments import (
    EquivocalZone,
    NumericCalibration,
    NumericRange,
    ProbabilityCalibration,
    Threshold,
)


@singledispatch
def lower_calibrator(calibrator: Any, x: Any) -> Any:
    """Map one term to one term, or the probabilities of all classes to new ones."""
    raise NotLowerableError


def _lower_smooth_curve(curve: SmoothCurve, x: Term) -> Term:
    """Between two knots, the weighted sum of cubed distances to all knots is one cubic."""
    weights = curve.loadings @ curve.coefficients[2:]
    moments = np.array([-(curve.knots**3), 3 * curve.knots**2, -3 * curve.knots, curve.knots**0]) * weights
    below = np.column_stack([np.zeros(4), moments.cumsum(axis=1)])
    cubics = 2 * below - below[:, -1:]
    cubics[:2] += curve.coefficients[:2, None]
    basis = PiecewisePolynomial(curve.knots, np.zeros(cubics.shape[1]), cubics[:, :, None])
    (link,) = lower_piecewise_polynomial(basis, (x - curve.center) / curve.spread)
    return link


@lower_calibrator.register
def _lower_regression(calibrator: RegressionCalibrator, x: Term) -> Term:
    link = _lower_smooth_curve(calibrator.curve, x)
    return functions.inverse_logit(link) if calibrator.binary else link


@lower_calibrator.register
def _lower_isotonic(calibrator: IsotonicCalibrator, x: Term) -> Term:
    return search_edges(x, "<", calibrator.edges[1:], calibrator.heights.tolist())


@lower_calibrator.register
def _lower_beta(calibrator: BetaCalibrator, x: Term) -> Term:
    clipped = functions.clip(x, functions.EPSILON, 1 - functions.EPSILON)
    intercept, first, second = calibrator.coefficients
    return functions.inverse_logit(
        intercept + first * functions.log(clipped) - second * functions.log(1 - clipped)
    )


@lower_calibrator.register
def _lower_per_class(calibrator: PerClassCalibrator, x: Sequence[Term]) -> list[Term]:
    mapped = list(map(lower_calibrator, calibrator.maps, x[: len(calibrator.maps)], strict=True))
    if len(mapped) == 1:
        return [mapped[0], 1 - mapped[0]]
    total = add_terms(mapped)
    return [
        select_case([(make_condition(total, ">", 0), new / total)], old)
        for new, old in zip(mapped, x, strict=True)
    ]


@lower_calibrator.register
def _lower_multinomial(calibrator: MultinomialCalibrator, x: Sequence[Term]) -> list[Term]:
    links = [combine_linearly(x[:-1], row[1:], row[0]) for row in calibrator.coefficients]
    return functions.softmax([x[0] * 0, *links])  # the product is missing where `x` is


@lower_calibrator.register
def _lower_additive_multinomial(calibrator: AdditiveMultinomialCalibrator, x: Sequence[Term]) -> list[Term]:
    links = [
        add_terms(list(map(_lower_smooth_curve, curves, x[:-1], strict=True))) for curves in calibrator.curves
    ]
    return functions.softmax([x[0] * 0, *links])


@singledispatch
def lower_adjustment(adjustment: Any, predictions: PredictionTerms, event: int) -> PredictionTerms:
    raise NotLowerableError


@lower_adjustment.register
def _lower_range(adjustment: NumericRange, predictions: PredictionTerms, event: int) -> PredictionTerms:
    return PredictionTerms(
        [functions.clip(predictions.values[0], adjustment.lower_limit, adjustment.upper_limit)]
    )


@lower_adjustment.register
def _lower_numeric_calibration(
    adjustment: NumericCalibration, predictions: PredictionTerms, event: int
) -> PredictionTerms:
    if adjustment.learned is None:
        return predictions
    return PredictionTerms([lower_calibrator(adjustment.learned, predictions.values[0])])


@lower_adjustment.register
def _lower_probability_calibration(
    adjustment: ProbabilityCalibration, predictions: PredictionTerms, event: int
) -> PredictionTerms:
    if adjustment.learned is None:
        return predictions
    return PredictionTerms(lower_calibrator(adjustment.learned, predictions.values))


def _classify_by_threshold(probability: Term, threshold: float, event: int) -> Term:
    return choose(compare(probability, ">=", threshold), event, 1 - event)


@lower_adjustment.register
def _lower_threshold(adjustment: Threshold, predictions: PredictionTerms, event: int) -> PredictionTerms:
    return predictions._replace(
        code=_classify_by_threshold(predictions.values[event], adjustment.threshold, event)
    )


@lower_adjustment.register
def _lower_equivocal_zone(
    adjustment: EquivocalZone, predictions: PredictionTerms, event: int
) -> PredictionTerms:
    probability, threshold = predictions.values[event], adjustment.threshold
    is_equivocal = compare(probability, ">=", threshold - adjustment.value) * compare(
        probability, "<=", threshold + adjustment.value
    )
    return predictions._replace(
        code=choose(is_equivocal, 2, _classify_by_threshold(probability, threshold, event))
    )
