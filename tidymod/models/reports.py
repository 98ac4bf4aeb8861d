"""Reports on a fitted model, such as `tidy` and `coef`, which dispatch to its engine."""

import copy
import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_list
from tidymod.core.validation import describe_value, get_signature
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.generics import augment, glance, summary, tidy
from tidymod.dsl.pipe import generic, implements
from tidymod.formulas.design import Design
from tidymod.models.coefficients import FitSummary
from tidymod.models.diagnostics import build_model_frame
from tidymod.models.engine import TrainedModel
from tidymod.models.linear_summary import LinearSummary
from tidymod.models.model_fit import ModelFit
from tidymod.models.spec import ModelSpec


@generic
def extract_fit_engine(x: Any) -> Any:
    """Return the engine's own fitted object.

    Use it for details that `tidy` and `glance` lack. Predict with the fit and not with this object, which
    knows nothing of the formula or the recipe.

    Parameters
    ----------
    x : ModelFit, Workflow or TuneResults
        A fit, a fitted workflow, or the result of `last_fit`.

    Returns
    -------
    object
        For lm and glm it is a statsmodels result, which is built from the training rows on request. For
        glmnet it is the path of penalties, for xgboost and lightgbm the booster, and for the stan engines
        the posterior in ArviZ's format. For the other engines it is the fitted estimator or its estimates.

    See Also
    --------
    extract_fit_parsnip, tidy, glance

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> print(f"{extract_fit_engine(fitted).rsquared:.3f}")
    0.753
    """


@generic
def extract_spec_parsnip(x: Any) -> ModelSpec:
    """Return the model specification of a fit, a workflow or a result.

    Use it to fit the same model again, or to change its arguments.

    Parameters
    ----------
    x : ModelFit, Workflow, TuneResults or WorkflowSet
        The object that holds the specification. A workflow set also needs the workflow's `id`, as the next
        argument.

    Returns
    -------
    ModelSpec
        The specification, without fitted values.

    See Also
    --------
    extract_fit_parsnip, update_model

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> extract_spec_parsnip(fitted)
    Linear Regression Model Specification (regression)
    <BLANKLINE>
    Computational engine: lm
    """


@generic
def coef(object: Any) -> pd.Series:
    """Return a fit's coefficients.

    `tidy` gives them with their standard errors and tests. For lmer they are the fixed effects. The
    `summary` of an lm, glm, lmer, glmer or nls fit gives a frame, with R's columns and a row for each
    estimated term.

    Parameters
    ----------
    {models.fit}

    Returns
    -------
    Series
        The estimates, indexed by term, or by class and term for multiclass glmnet and LiblineaR. An aliased
        term is NaN.

    See Also
    --------
    tidy, vcov

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> coef(fitted).round(3)
    (Intercept)    37.285
    wt             -5.344
    Name: estimate, dtype: float64
    """


@generic
def vcov(object: Any) -> pd.DataFrame:
    """Return the covariance matrix of a fit's coefficients.

    The square roots of its diagonal are the standard errors. The engines that have a likelihood support it,
    and the stan engines give the posterior covariance.

    Parameters
    ----------
    {models.fit}

    Returns
    -------
    DataFrame
        A square matrix whose index and columns are the terms. The entries of an aliased term are NaN.

    See Also
    --------
    coef, tidy

    Notes
    -----
    {models.likelihood_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> vcov(fitted).round(3)
                 (Intercept)     wt
    (Intercept)        3.525 -1.006
    wt                -1.006  0.313
    """


@generic
def logLik(object: Any) -> float:
    """Return a fit's log-likelihood.

    For an lmer fit with `REML=True`, it is the restricted log-likelihood.

    Parameters
    ----------
    {models.fit}

    Returns
    -------
    float
        The log-likelihood at the estimates.

    See Also
    --------
    AIC, BIC, glance

    Notes
    -----
    {models.likelihood_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> round(logLik(fitted), 3)
    -80.015
    """


@generic
def AIC(object: Any, k: float = 2) -> float:
    """Return Akaike's information criterion of a fit.

    It is `-2 * logLik + k * parameter_count`. Among models of the same rows and outcome, a lower value is
    better.

    Parameters
    ----------
    {models.fit}
    k : float, default {default}
        The cost of each parameter.

    Returns
    -------
    float
        The criterion.

    See Also
    --------
    BIC, logLik, glance

    Notes
    -----
    {models.likelihood_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> round(AIC(fitted), 3)
    166.029
    """


@generic
def BIC(object: Any) -> float:
    """Return the Bayesian information criterion of a fit.

    It is `AIC` with the logarithm of the row count as the cost of each parameter, so it favours smaller
    models. A lower value is better.

    Parameters
    ----------
    {models.fit}

    Returns
    -------
    float
        The criterion.

    See Also
    --------
    AIC, logLik, glance

    Notes
    -----
    {models.likelihood_engines}

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = lm("mpg ~ wt", cars)
    >>> round(BIC(fitted), 3)
    170.427
    """


def _check_report_options(method: Any, options: dict[str, Any], description: str) -> None:
    parameters = list(get_signature(method).parameters.values())[1:]
    if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        names = [parameter.name for parameter in parameters]
        if unknown_names := options.keys() - set(names):
            hint = f"It takes {format_list(names)}." if names else "It takes none."
            raise UsageError(f"{description} has no argument `{min(unknown_names)}`. {hint}")


def call_engine_report(fitted: ModelFit, name: str, **options: Any) -> Any:
    """Call the optional report method `name` of the fit's engine with `options`."""
    method = getattr(fitted.node.engine, name, None)
    if method is None:
        raise UsageError(
            f"A fit of {fitted.node.describe_location()} has no {name}. See extract_fit_engine()."
        )
    options = {key.replace(".", "_"): value for key, value in options.items()}
    if options:
        _check_report_options(method, options, f"The {name} of {fitted.node.describe_location()}")
    return method(fitted.model, **options)


def _summarize_fit(fitted: ModelFit, **options: Any) -> Any:
    result = call_engine_report(fitted, "summary", **options)
    if isinstance(result, LinearSummary):
        return result.attach_fit(fitted.encoder, fitted.outcome.name, fitted.omitted_row_count)
    return result


def _build_coefficient_table(object: LinearSummary | FitSummary) -> pd.DataFrame:
    if not (name := object.statistic_name):
        raise UsageError("coef() cannot read the summary of this engine. Use tidy() on the fit.")
    labels = {
        "estimate": "Estimate",
        "std.error": "Std. Error",
        "statistic": f"{name} value",
        "p.value": f"Pr(>|{name}|)",
    }
    table = object.coefficients.dropna(subset="estimate").set_index("term").rename_axis(None)
    return table[[column for column in labels if column in table]].rename(columns=labels)


def _extract_engine_object(fitted: ModelFit) -> Any:
    """Return the engine's object. For a likelihood model, attach `fitted` so that it supports reports."""
    extracted = call_engine_report(fitted, "extract")
    if hasattr(fitted.node.engine, "vcov") and hasattr(extracted, "__dict__"):
        if extracted is fitted.model.state:  # the state is saved, so it must not gain an attribute
            extracted = copy.copy(extracted)
        vars(extracted)["_tidymod_fit"] = fitted
        object_type: type = type(extracted)
        _register_engine_object_reports(object_type)
    return extracted


@cache
def _register_engine_object_reports(object_type: type) -> None:
    register_reports(object_type, unwrap_model_fit)

    @implements(augment, object_type)
    def augment_engine_fit(x: Any, data: pd.DataFrame | None = None, **options: Any) -> pd.DataFrame:
        return augment_with_diagnostics(unwrap_model_fit(x), data, **options)


def augment_with_diagnostics(
    fitted: ModelFit, data: pd.DataFrame | None = None, *, newdata: pd.DataFrame | None = None, **options: Any
) -> pd.DataFrame:
    """Return broom's `augment`: the training rows with their diagnostics, or `newdata` with `.fitted`."""
    if not hasattr(fitted.node.engine, "augment"):
        raise UsageError(f"augment() needs `new_data` for a fit of {fitted.node.describe_location()}.")
    if newdata is not None:
        frame = check_frame(newdata, "newdata")
        design, truth = fitted.build_design(frame), fitted.compute_truth(frame)
        if truth is not None and not fitted.outcome.levels:
            design.y = truth.numbers[design.row_indices]
    else:
        design = get_training_design(fitted.model, "augment() without new data")
        frame = build_model_frame(design) if data is None else check_frame(data)
        if data is not None and len(frame) not in (fitted.training_row_count, len(design)):
            raise DataError(
                f"`data` must be the {fitted.training_row_count:,} training rows, but it has {len(frame):,} "
                "rows. Pass other rows as `newdata`."
            )
    with np.errstate(all="ignore"):
        columns = call_engine_report(fitted, "augment", design=design, **options)
    frame = pd.DataFrame(frame)
    return (frame if len(frame) == len(design) else frame.iloc[design.row_indices]).assign(**columns)


def unwrap_model_fit(extracted: Any) -> ModelFit:
    """Return the `ModelFit` for `extracted`, which is a fit or its `extract_fit_engine` result."""
    fitted = getattr(extracted, "__dict__", {}).get("_tidymod_fit", extracted)
    if not isinstance(fitted, ModelFit):
        raise UsageError(f"This needs a fit, or its extract_fit_engine(), not {describe_value(extracted)}.")
    return fitted


def get_training_design(model: TrainedModel, purpose: str) -> Design:
    if model.training is None:
        raise UsageError(
            f"{purpose} needs the training rows, which a saved model does not hold. Fit it again."
        )
    return model.training


def register_reports(object_type: type, get_fit: Callable[[Any], ModelFit]) -> None:
    """Register every report for `object_type`. `get_fit` returns the `ModelFit` of an instance."""

    def compute_criterion(object: Any, k: float | None) -> float:
        log_likelihood, parameter_count, row_count = call_engine_report(get_fit(object), "log_likelihood")
        return float(-2 * log_likelihood + parameter_count * (math.log(row_count) if k is None else k))

    def get_coefficients(object: Any) -> pd.Series:
        fitted = get_fit(object)
        if hasattr(fitted.node.engine, "coef"):
            return call_engine_report(fitted, "coef")
        table = call_engine_report(fitted, "tidy")
        if not {"term", "estimate"} <= set(table.columns):
            raise UsageError(f"A fit of {fitted.node.describe_location()} has no coefficients. See tidy().")
        keys = [name for name in ("class", "term") if name in table]
        return table.set_index(keys)["estimate"].rename_axis([None] * len(keys))

    reports: list[tuple[Any, Callable[..., Any]]] = [
        (tidy, lambda x, **options: call_engine_report(get_fit(x), "tidy", **options)),
        (glance, lambda x, **options: call_engine_report(get_fit(x), "glance", **options)),
        (summary, lambda object, **options: _summarize_fit(get_fit(object), **options)),
        (extract_fit_engine, lambda x: _extract_engine_object(get_fit(x))),
        (coef, get_coefficients),
        (vcov, lambda object: call_engine_report(get_fit(object), "vcov")),
        (logLik, lambda object: float(call_engine_report(get_fit(object), "log_likelihood")[0])),
        (AIC, lambda object, k=2: compute_criterion(object, k)),
        (BIC, lambda object: compute_criterion(object, None)),
    ]
    for verb, function in reports:
        implements(verb, object_type)(function)


register_reports(ModelFit, lambda fitted: fitted)
implements(coef, LinearSummary, FitSummary)(_build_coefficient_table)
implements(extract_spec_parsnip, ModelFit)(lambda x: x.spec)
