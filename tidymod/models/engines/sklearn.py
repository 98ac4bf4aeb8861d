"""Any scikit-learn estimator as a model."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list
from tidymod.core.tune_marker import TuneMarker
from tidymod.core.validation import describe_value
from tidymod.formulas.design import Design
from tidymod.models.engine import CLASSIFICATION, REGRESSION, Engine, TrainedModel, register_engine
from tidymod.models.engines.sklearn_inputs import (
    accepts_column_names,
    call_with_predictors,
    get_class_labels,
    get_nested_estimators,
    get_weight_keywords,
    only_checks_names,
)
from tidymod.models.spec import MODEL_TYPES, ModelSpec, ModelType
from tidymod.solvers.sklearn_seeds import seed_estimator

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

type SklearnEstimator = BaseEstimator

MODEL_TYPES["sklearn_model"] = ModelType("sklearn_model", "scikit-learn", REGRESSION + CLASSIFICATION, (), {})


def sklearn_model(estimator: SklearnEstimator, **parameters: Any) -> ModelSpec:
    """Wrap a scikit-learn regressor or classifier as a model specification.

    A workflow also takes the estimator itself, so the wrapper is needed only for `fit` with a formula and
    for `fit_xy`. A pipeline or another meta-estimator works too.

    The estimator is fitted on the outcome's own labels and on a frame of named columns, with one indicator
    for each factor level. Case weights become `sample_weight`. A `random_state` left as None follows
    `set_seed`.

    Parameters
    ----------
    estimator : scikit-learn estimator
        A regressor or a classifier, which sets the mode. It is cloned, and its parameters may be `tune()`.
    **parameters
        Values that replace parameters of `estimator`, as `set_params` does. They may be `tune()`.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    workflow, step_sklearn, as_sklearn

    Notes
    -----
    {models.sklearn_model_engines}

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> cars = load_data("mtcars")
    >>> fitted = sklearn_model(Ridge(), alpha=2) >> fit("mpg ~ wt + hp", cars)
    >>> predict(fitted, cars.head(2)).round(2)
       .pred
    0  23.47
    1  22.58
    """
    from sklearn.base import clone, is_classifier, is_regressor

    if not (hasattr(estimator, "get_params") and (is_classifier(estimator) or is_regressor(estimator))):
        raise UsageError(
            f"sklearn_model() needs a regressor or a classifier, not {describe_value(estimator)}."
        )
    estimator_parameters = estimator.get_params()
    if unknown_names := parameters.keys() - estimator_parameters.keys():
        raise ArgumentError(
            f"{type(estimator).__name__} has no parameter `{min(unknown_names)}`. "
            f"It has {format_list(estimator_parameters, 60)}."
        )
    tuned_parameters = {
        name: value for name, value in estimator_parameters.items() if isinstance(value, TuneMarker)
    }
    mode = "classification" if is_classifier(estimator) else "regression"
    return ModelSpec(
        "sklearn_model",
        mode,
        "sklearn",
        {},
        {"estimator": clone(estimator), **tuned_parameters, **parameters},
    )


class SklearnFit(NamedTuple):
    estimator: Any
    labels: np.ndarray | None = None  # the estimator's label for each class code; None if they are equal
    has_column_names: bool = False  # whether it was fitted on a DataFrame
    only_checks_names: bool = False  # if so it can predict from an array, which is several times faster


def _get_fit(state: Any) -> SklearnFit:
    """Older saved models hold a bare estimator, fitted on an array and on class codes."""
    return state if isinstance(state, SklearnFit) else SklearnFit(state)


def _encode_labels(fit: SklearnFit, labels: Any) -> np.ndarray:
    labels = np.ravel(labels)
    if fit.labels is None:
        return labels.astype(np.intp)
    codes = np.full(len(labels), -1)
    for code, label in enumerate(fit.labels.tolist()):
        codes[labels == label] = code
    if (codes < 0).any():
        raise DataError(
            f"{type(fit.estimator).__name__} returned the class {labels[codes < 0].tolist()[0]!r}, but was "
            f"fitted on {format_list(fit.labels.tolist())}. A classifier must return the labels in `y`."
        )
    return codes


def _predict_incomplete_rows(
    predict: Callable[[np.ndarray], np.ndarray], x: np.ndarray, rows: np.ndarray, result: np.ndarray
) -> None:
    """Fill `result` at those of `rows` whose missing values `predict` accepts.

    A pipeline may impute only some columns. Trying each pattern of missing columns separately keeps a row's
    prediction independent of its batch.
    """

    def try_predict(indices: np.ndarray) -> bool:
        try:
            result[indices] = predict(x[indices])
        except ValueError as error:
            if not any(word in str(error).lower() for word in ("nan", "missing")):
                raise
            return False
        return True

    if try_predict(rows):
        return
    patterns, pattern_indices = np.unique(np.isnan(x[rows]), axis=0, return_inverse=True)
    rejected = patterns[:0]
    for index in np.argsort(patterns.sum(axis=1)):
        includes_rejected = (rejected <= patterns[index]).all(axis=1).any()
        if not includes_rejected and not try_predict(rows[pattern_indices == index]):
            rejected = np.vstack([rejected, patterns[index]])


def _predict_rows(
    fit: SklearnFit, method: str, design: Design, convert: Callable[[Any], np.ndarray], result: np.ndarray
) -> np.ndarray:
    """Fill `result` with `convert` of the estimator's output, except at rows that it cannot predict."""
    estimator, names = fit.estimator, design.names if fit.has_column_names else None
    if fit.only_checks_names:
        estimator, names = copy.copy(estimator), None
        del estimator.feature_names_in_  # otherwise an array causes a warning

    def predict(x: np.ndarray) -> np.ndarray:
        return convert(call_with_predictors(getattr(estimator, method), x, names))

    is_incomplete = np.isnan(design.x).any(axis=1)
    if not is_incomplete.any():
        result[:] = predict(design.x)
        return result
    from sklearn.utils import get_tags

    if not is_incomplete.all():
        result[~is_incomplete] = predict(design.x[~is_incomplete])
    # The tags of a meta-estimator do not say what its members accept.
    if get_tags(fit.estimator).input_tags.allow_nan or get_nested_estimators(fit.estimator):
        _predict_incomplete_rows(predict, design.x, np.flatnonzero(is_incomplete), result)
    return result


@register_engine
class SklearnEngine(Engine):
    model, name = "sklearn_model", "sklearn"
    call = "estimator.fit"
    indicators = "one_hot"
    missing = "handles"  # an estimator that rejects missing values raises its own error
    case_weights = uses_rng = True

    def fit(self, design: Design, estimator: Any = None, **parameters: Any) -> SklearnFit:
        from sklearn.base import clone

        # `parameters` may hold the caller's estimators, which seeding and fitting would modify.
        template = clone(estimator).set_params(**clone(parameters, safe=False))
        labels = get_class_labels(template, design) if design.n_classes else None
        y = design.y if labels is None else labels[design.y]
        seed_estimator(template, y)
        weights = {}
        if design.case_weights is not None:
            keywords = get_weight_keywords(template, design.has_frequency_weights)
            weights = {keyword: design.case_weights.copy() for keyword in keywords}

        def fit_estimator(x: Any) -> SklearnFit:
            fitted = clone(template)
            fitted.fit(x, y.copy(), **weights)
            return SklearnFit(fitted, labels, not isinstance(x, np.ndarray), only_checks_names(fitted))

        names = design.names if accepts_column_names(template, design.names) else None
        try:
            return call_with_predictors(fit_estimator, design.x, names)
        except (TypeError, ValueError) as error:
            if not (weights and "sample_weight" in str(error).replace(" ", "_")):
                raise
            raise UsageError(
                f"{type(template).__name__} cannot use these case weights. Remove them, or route them with "
                f"scikit-learn's metadata routing. It reported: {error}"
            ) from error

    def predict_numeric(self, state: Any, design: Design) -> np.ndarray:
        return _predict_rows(_get_fit(state), "predict", design, np.ravel, np.full(len(design), np.nan))

    def predict_class(self, state: Any, design: Design) -> np.ndarray:
        fit, codes = _get_fit(state), np.full(len(design), -1)
        return _predict_rows(fit, "predict", design, lambda labels: _encode_labels(fit, labels), codes)

    def predict_prob(self, state: Any, design: Design) -> np.ndarray:
        fit = _get_fit(state)
        if not hasattr(fit.estimator, "predict_proba"):
            raise UsageError(
                f"{type(fit.estimator).__name__} gives no probabilities. Use class metrics alone."
            )
        classes = getattr(fit.estimator, "classes_", None)
        if classes is None and fit.labels is not None:
            classes = np.sort(fit.labels)
        if classes is None:
            classes = np.arange(np.shape(fit.estimator.predict_proba(np.nan_to_num(design.x[:1])))[1])
        order = np.argsort(_encode_labels(fit, classes))
        result = np.full((len(design), len(order)), np.nan)
        return _predict_rows(fit, "predict_proba", design, lambda p: np.asarray(p)[:, order], result)

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """A coefficient of a two-class model is for the second level."""
        fit = _get_fit(model.state)
        values: Any = getattr(fit.estimator, "feature_importances_", None)
        if values is None and (values := getattr(fit.estimator, "coef_", None)) is not None:
            is_reversed = fit.labels is not None and fit.labels[0] > fit.labels[1]
            values = -np.asarray(values) if is_reversed else values
        if values is None or np.size(values) != len(model.predictor_names):
            raise UsageError(
                f"{type(fit.estimator).__name__} has no importance of its own. Use model_parts()."
            )
        return model.label_predictors(np.ravel(values))

    def extract(self, model: TrainedModel) -> Any:
        return _get_fit(model.state).estimator

    def format_fit(self, model: TrainedModel) -> str:
        return repr(self.extract(model))


def to_model_spec(model: Any) -> ModelSpec:
    """Return `model` as a `ModelSpec`, wrapping it if it is a scikit-learn estimator."""
    if isinstance(model, ModelSpec):
        return model
    if hasattr(type(model), "get_params") and hasattr(type(model), "fit"):
        return sklearn_model(model)
    raise UsageError(f"A model is a specification, such as linear_reg(), not {describe_value(model)}.")
