"""Lowers an engine's predictions, given the columns of its design matrix."""

import math
from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

from tidymod.interop.sql import functions
from tidymod.interop.sql.boosters import lower_lightgbm, lower_xgboost
from tidymod.interop.sql.dispatch import NotLowerableError
from tidymod.interop.sql.functions import EPSILON
from tidymod.interop.sql.terms import Term, add_terms, combine_linearly, compare, to_term
from tidymod.interop.sql.trees import lower_cart, lower_forest
from tidymod.models.engines.boosting import BoosterFit
from tidymod.models.engines.boosting_lightgbm import Lightgbm
from tidymod.models.engines.boosting_xgboost import Xgboost
from tidymod.models.engines.cart import RpartEngine
from tidymod.models.engines.forests import Ranger
from tidymod.models.engines.glm import Glm, LogisticGlm
from tidymod.models.engines.glmnet import Glmnet, GlmnetFit, LogisticGlmnet, MultinomialGlmnet
from tidymod.models.engines.linear import LinearFit, Lm
from tidymod.models.engines.mars import Earth, FlexibleEarth
from tidymod.models.engines.null import Null
from tidymod.solvers.mars.terms import Hinge


class DesignTerms(NamedTuple):
    x: Sequence[Term]
    offsets: Sequence[Term]
    intercept: bool
    class_count: int  # of the classes in the training rows; 0 for a regression


class PredictionTerms(NamedTuple):
    values: Sequence[Term]  # the numeric prediction, or the probability of each class
    code: Term | None = None  # the predicted class, or None if it is the most probable one

    def get_code(self) -> Term:
        return self.code or functions.find_most_probable(self.values)


def _clip_probability(probability: Term) -> Term:
    return functions.clip(probability, EPSILON, 1 - EPSILON)


_INVERSE_LINKS: dict[str, Callable[[Term], Term]] = {
    "identity": lambda eta: eta,
    "log": lambda eta: functions.maximum(functions.exp(eta), EPSILON),
    "sqrt": lambda eta: eta * eta,
    "inverse": lambda eta: 1 / eta,
    "1/mu^2": lambda eta: functions.power(eta, -0.5),
    "logit": lambda eta: _clip_probability(functions.inverse_logit(eta)),
    "probit": lambda eta: _clip_probability(functions.normal_cdf(eta)),
    "cloglog": lambda eta: _clip_probability(1 - functions.exp(-functions.exp(eta))),
    "cauchit": lambda eta: _clip_probability(0.5 + functions.arctan(eta) / math.pi),
}


def convert_to_probabilities(scores: Sequence[Term]) -> list[Term]:
    """Return the probability of each class. A single score is the log odds of the second of two classes."""
    if len(scores) > 1:
        return functions.softmax(scores)
    return [functions.inverse_logit(-scores[0]), functions.inverse_logit(scores[0])]


def _lower_linear_predictor(design: DesignTerms, coefficients: np.ndarray, has_intercept: bool) -> Term:
    intercept = coefficients[0] if has_intercept else 0
    return add_terms(
        [combine_linearly(design.x, coefficients[int(has_intercept) :], intercept), *design.offsets]
    )


@singledispatch
def lower_engine(engine: Any, state: Any, design: DesignTerms) -> PredictionTerms:
    raise NotLowerableError


@lower_engine.register(Lm | Glm | LogisticGlm)
def _lower_glm(engine: Any, state: LinearFit, design: DesignTerms) -> PredictionTerms:
    eta = _lower_linear_predictor(design, state.filled_coefficients, design.intercept)
    mean = _INVERSE_LINKS[state.family.link](eta)
    return (
        PredictionTerms([1 - mean, mean], compare(mean, ">=", 0.5))
        if design.class_count
        else PredictionTerms([mean])
    )


@lower_engine.register(Glmnet | LogisticGlmnet | MultinomialGlmnet)
def _lower_glmnet(engine: Any, state: GlmnetFit, design: DesignTerms) -> PredictionTerms:
    scores = [_lower_linear_predictor(design, row, True) for row in state.coefficients[0]]
    if design.class_count and state.link in ("logit", "identity"):
        return PredictionTerms(convert_to_probabilities(scores))
    mean = _INVERSE_LINKS[state.link](scores[0])
    return PredictionTerms([1 - mean, mean] if design.class_count else [mean])


@lower_engine.register
def _lower_null(engine: Null, state: np.ndarray, design: DesignTerms) -> PredictionTerms:
    return PredictionTerms(list(map(to_term, state)))


def _lower_hinge(hinge: Hinge, x: Term) -> Term:
    return functions.maximum(x - hinge.cut if hinge.side > 0 else hinge.cut - x, 0) if hinge.side else x


def _lower_mars_responses(state: Any, design: DesignTerms) -> list[Term]:
    products = [
        math.prod(
            (_lower_hinge(hinge, design.x[hinge.predictor]) for hinge in state.terms_[index]),
            start=to_term(1),
        )
        for index in state.selected_
    ]
    return [combine_linearly(products, column) for column in state.coef_.T]


@lower_engine.register
def _lower_mars(engine: Earth, state: Any, design: DesignTerms) -> PredictionTerms:
    responses = _lower_mars_responses(state, design)
    if design.class_count > 2:
        return PredictionTerms(functions.divide_by_sum(list(map(functions.inverse_logit, responses))))
    return PredictionTerms(convert_to_probabilities(responses) if design.class_count else responses)


@lower_engine.register
def _lower_flexible_discriminant(engine: FlexibleEarth, state: Any, design: DesignTerms) -> PredictionTerms:
    weights, intercepts = state.compute_discriminants()
    responses = _lower_mars_responses(state, design)
    scores = [combine_linearly(responses, *pair) for pair in zip(weights.T, intercepts, strict=True)]
    return PredictionTerms(functions.softmax(scores))


@lower_engine.register
def _lower_rpart(engine: RpartEngine, state: Any, design: DesignTerms) -> PredictionTerms:
    estimator = state.estimator
    values = lower_cart(estimator, design.x, estimator.compute_node_estimates)
    if not design.class_count or estimator.times is not None:
        return PredictionTerms(values)
    # One tree predicts the class of least expected loss.
    return PredictionTerms(
        values, lower_cart(estimator, design.x, lambda tree: tree.nodes["value"][:, None])[0]
    )


@lower_engine.register
def _lower_ranger(engine: Ranger, state: Any, design: DesignTerms) -> PredictionTerms:
    values = lower_forest(state, design.x)
    return PredictionTerms([1 - values[0], values[0]] if design.class_count == 2 else values)


@lower_engine.register(Xgboost | Lightgbm)
def _lower_booster(engine: Any, state: BoosterFit, design: DesignTerms) -> PredictionTerms:
    values = (lower_xgboost if isinstance(engine, Xgboost) else lower_lightgbm)(state, design.x)
    if design.class_count and len(values) == 1:
        values = [values[0], 1 - values[0]] if state.first_is_event else [1 - values[0], values[0]]
    return PredictionTerms(values)
