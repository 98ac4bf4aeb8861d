"""Analysis of variance and of deviance: between nested fits, or sequentially over one fit's terms."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_list, warn
from tidymod.core.validation import check_choice
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.models.aliasing import build_intercept_matrix
from tidymod.models.engines.glm import Glm
from tidymod.models.engines.linear import LinearFit, compute_sequential_effects
from tidymod.models.engines.mixed import LmerFit
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import call_engine_report, get_training_design, unwrap_model_fit
from tidymod.workflows.fitting import extract_fit_parsnip
from tidymod.workflows.workflow import Workflow

_BROOM_COLUMN_NAMES = {
    "Res.Df": "df.residual", "Resid. Df": "df.residual", "RSS": "rss", "Resid. Dev": "residual.deviance",
    "Df": "df", "Sum of Sq": "sumsq", "Sum Sq": "sumsq", "Mean Sq": "meansq", "Deviance": "deviance",
    "F": "statistic", "F value": "statistic", "Chisq": "statistic", "-2*log(L)": "minus2logL",
    "Pr(>F)": "p.value", "Pr(>Chi)": "p.value", "Pr(>Chisq)": "p.value",
}  # fmt: skip


class AnovaTable(KeyedFrame):
    """R's anova table, with one row per model or term. `tidy` returns it with broom's column names."""

    noun: ClassVar[str] = "an anova table"

    def format_heading(self) -> str:
        return f"Analysis of {self.metadata} Table\n"


def _build_anova_table(analysis_type: str, labels: Sequence[str], columns: dict[str, Any]) -> AnovaTable:
    return AnovaTable.build(pd.DataFrame(columns, list(labels)), analysis_type)


@implements(tidy, AnovaTable)
def _tidy_table(x: AnovaTable) -> pd.DataFrame:
    return pd.DataFrame(x).rename(columns=_BROOM_COLUMN_NAMES).reset_index(names="term")


def _format_model_label(fitted: ModelFit) -> str:
    formula, part = fitted.encoder.formula, fitted.model.layout.parts[0]
    if formula is not None and "." not in formula.names:
        return repr(formula)
    return (
        f"{fitted.outcome.name} ~ {' + '.join(part.get_term_ranges()) or 1}{'' if part.intercept else ' - 1'}"
    )


def _compute_decreases(values: Any) -> np.ndarray:
    return np.append(np.nan, -np.diff(values))


def _compute_test_columns(
    deviance: np.ndarray, df: np.ndarray, largest: LinearFit, test: Any
) -> dict[str, np.ndarray]:
    """Return the test columns for each decrease in `deviance`, scaled by the dispersion of `largest`."""
    from scipy.special import chdtrc, fdtrc

    if test is False:
        return {}
    has_fixed_dispersion = largest.family.fixed_dispersion
    test = check_choice("test", test or ("Chisq" if has_fixed_dispersion else "F"), ("F", "Chisq", "LRT"))
    scaled = deviance * np.sign(df) / largest.dispersion
    scaled = np.where((df == 0) | (scaled < 0), np.nan, scaled)
    df = np.abs(df)
    if test != "F":
        return {"Pr(>Chi)": chdtrc(df, scaled)}
    statistic = scaled / df
    if has_fixed_dispersion:
        warn(f'The {largest.family.name} family has no dispersion to estimate, so use test="LRT", not "F".')
        return {"F": statistic, "Pr(>F)": chdtrc(df, scaled)}
    return {"F": statistic, "Pr(>F)": fdtrc(df, largest.residual_df, statistic)}


def _is_nested(small: ModelFit, large: ModelFit) -> bool:
    """Return whether `small` is nested in `large`. Without training data, compare coefficient names."""
    inner, outer = small.model.training, large.model.training
    if inner is None or outer is None:
        parts = zip(small.model.layout.parts, large.model.layout.parts, strict=False)
        return all(set(a.coefficient_names) <= set(b.coefficient_names) for a, b in parts)
    offsets = [np.zeros(len(design)) if design.offset is None else design.offset for design in (inner, outer)]
    columns = np.column_stack([build_intercept_matrix(inner), offsets[0] - offsets[1]])
    span = build_intercept_matrix(outer)
    span = span / np.maximum(np.linalg.norm(span, axis=0), np.finfo(float).tiny)
    residuals = columns - span @ np.linalg.lstsq(span, columns)[0]
    return bool((np.linalg.norm(residuals, axis=0) <= 1e-6 * np.linalg.norm(columns, axis=0)).all())


def _check_comparable(fits: list[ModelFit]) -> None:
    states = [fitted.model.state for fitted in fits]
    properties: dict[str, list[Any]] = {
        "engines": [type(fitted.node.engine).fit.__qualname__.split(".")[0].lower() for fitted in fits],
        "families": [repr(state.family) for state in states if isinstance(state, LinearFit)],
        "outcomes": [fitted.outcome.name for fitted in fits],
        "numbers of rows (as when a predictor has missing values)": [
            state.row_count if isinstance(state, LinearFit) else state.rows for state in states
        ],
    }
    for name, values in properties.items():
        if len(set(values)) > 1:
            raise DataError(
                f"These fits cannot be compared: they have different {name}: {format_list(values)}."
            )
    for fitted, next_fitted in pairwise(fits):
        first, second = fitted.model.training, next_fitted.model.training
        if first is not None and second is not None:
            for name in ("y", "case_weights"):
                if not np.array_equal(getattr(first, name), getattr(second, name)):
                    raise DataError(
                        "These fits cannot be compared: their rows or weights differ. Use one frame."
                    )
        if not (_is_nested(fitted, next_fitted) or _is_nested(next_fitted, fitted)):
            warn(
                f"{_format_model_label(fitted)!r} and {_format_model_label(next_fitted)!r} are not nested, "
                "so the test is invalid. Compare their AIC()."
            )


def _compare_linear_fits(fits: list[ModelFit], test: Any) -> AnovaTable:
    states: list[LinearFit] = [fitted.model.state for fitted in fits]
    df = [state.residual_df for state in states]
    deviance = [state.deviance for state in states]
    is_glm = isinstance(fits[0].node.engine, Glm)
    names = ("Resid. Df", "Resid. Dev", "Df", "Deviance") if is_glm else ("Res.Df", "RSS", "Df", "Sum of Sq")
    df_decreases = _compute_decreases(df)
    deviance_decreases = _compute_decreases(deviance)
    columns = dict(zip(names, (df, deviance, df_decreases, deviance_decreases), strict=True))
    columns |= _compute_test_columns(deviance_decreases, df_decreases, states[np.argmin(df)], test)
    return _build_anova_table(
        "Deviance" if is_glm else "Variance", [_format_model_label(fitted) for fitted in fits], columns
    )


def _refit_by_maximum_likelihood(fitted: ModelFit) -> ModelFit:
    """Refit a REML fit by maximum likelihood. REML criteria are comparable only for equal fixed effects."""
    model = fitted.model
    if not (isinstance(model.state, LmerFit) and model.state.reml):
        return fitted
    design = get_training_design(model, "Comparing REML fits (which REML=False avoids)")
    state = fitted.node.engine.fit(design, **{**model.arguments, "REML": False})
    return fitted.replace_model(model._replace(state=state))


def _compare_likelihoods(fits: list[ModelFit], test: Any) -> AnovaTable:
    from scipy.special import chdtrc

    check_choice("test", "LRT" if test is None else test, ("Chisq", "LRT"))
    likelihoods = np.array(
        [call_engine_report(_refit_by_maximum_likelihood(fitted), "log_likelihood") for fitted in fits]
    )
    order = np.argsort(likelihoods[:, 1], kind="stable")
    log_likelihood, parameter_count, row_count = likelihoods[order].T
    chi_squared = np.maximum(_compute_decreases(-2 * log_likelihood), 0)
    df = -_compute_decreases(parameter_count)
    columns = {
        "npar": parameter_count.astype(int),
        "AIC": 2 * (parameter_count - log_likelihood),
        "BIC": np.log(row_count) * parameter_count - 2 * log_likelihood,
        "logLik": log_likelihood,
        "-2*log(L)": -2 * log_likelihood,
        "Chisq": chi_squared,
        "Df": df,
        "Pr(>Chisq)": np.where(df > 0, chdtrc(df, chi_squared), np.nan),
    }
    return _build_anova_table("Deviance", [_format_model_label(fits[index]) for index in order], columns)


def _compute_term_sums_of_squares(
    fitted: ModelFit, is_estimable: np.ndarray, effects: np.ndarray
) -> tuple[list[str], Any, Any]:
    """Return the labels, degrees of freedom and sums of squared `effects` of the terms with a coefficient."""
    part, squares = fitted.model.layout.parts[0], np.zeros(len(is_estimable))
    squares[is_estimable] = np.square(effects)
    spans = {
        label: np.array(span, dtype=int) + part.intercept for label, span in part.get_term_ranges().items()
    }
    spans = {label: span for label, span in spans.items() if is_estimable[span].any()}
    df, totals = (
        np.array([values[span].sum() for span in spans.values()]) for values in (is_estimable, squares)
    )
    return list(spans), df, totals


def _test_lm_terms(fitted: ModelFit) -> AnovaTable:
    state: LinearFit = fitted.model.state
    labels, df, squares = _compute_term_sums_of_squares(
        fitted, state.solution.kept, compute_sequential_effects(fitted.model)
    )
    statistic, p_value = (
        np.append(column, np.nan) for column in _compute_test_columns(squares, df, state, "F").values()
    )
    df = np.append(df, state.residual_df).astype(int)
    squares = np.append(squares, state.deviance)
    columns = {"Df": df, "Sum Sq": squares, "Mean Sq": squares / df, "F value": statistic, "Pr(>F)": p_value}
    return _build_anova_table("Variance", [*labels, "Residuals"], columns)


def _test_lmer_terms(fitted: ModelFit) -> AnovaTable:
    state: LmerFit = fitted.model.state
    is_estimable = np.isfinite(state.coefficients)
    root = np.linalg.cholesky(np.linalg.inv(state.covariance[np.ix_(is_estimable, is_estimable)])).T
    labels, df, squares = _compute_term_sums_of_squares(
        fitted, is_estimable, state.sigma * root @ state.coefficients[is_estimable]
    )
    columns = {
        "npar": df,
        "Sum Sq": squares,
        "Mean Sq": squares / df,
        "F value": squares / df / state.sigma**2,
    }
    return _build_anova_table("Variance", labels, columns)


def _test_glm_terms(fitted: ModelFit, engine: Glm, test: Any) -> AnovaTable:
    model, spans = fitted.model, fitted.model.layout.parts[0].get_term_ranges()
    problem = engine.build_problem(get_training_design(model, "A table of terms"), **model.arguments)
    submodels = [problem._replace(x=problem.x[:, : span.stop]).solve() for span in spans.values()]
    deviance = [model.state.null_deviance, *(submodel.deviance for submodel in submodels)]
    df = model.state.row_count - np.array(
        [problem.intercept, *(submodel.solution.rank for submodel in submodels)], dtype=int
    )
    columns = {
        "Df": _compute_decreases(df),
        "Deviance": np.maximum(_compute_decreases(deviance), 0),
        "Resid. Df": df,
        "Resid. Dev": deviance,
    }
    return _build_anova_table(
        "Deviance",
        ["NULL", *spans],
        columns | _compute_test_columns(columns["Deviance"], _compute_decreases(df), model.state, test),
    )


@verb(ModelFit, ready=lambda args, kwargs: bool(args))
@np.errstate(all="ignore")
def anova(*fits: object, test: str | bool | None = None) -> AnovaTable:
    """Test nested fits against each other, or one fit's terms in sequence.

    With several fits, each is tested against the previous one. They need the same outcome, rows, weights
    and family. REML fits are first refitted by maximum likelihood. With one lm, glm or lmer fit, each term
    is tested after the terms before it.

    Parameters
    ----------
    *fits : ModelFit or Workflow
        Fits that have a likelihood, fitted workflows, or their `extract_fit_engine`.
    test : {"F", "LRT", "Chisq", False}, optional
        The test; "Chisq" is the same as "LRT", and False omits the test of lm fits that are compared and of
        glm fits. The default is "F" for lm and for a glm with an estimated dispersion, and otherwise "LRT".
        The terms of an lmer fit get F values without p-values.

    Returns
    -------
    DataFrame
        R's table, with one row for each fit or term. `tidy` gives it broom's column names, such as `term`,
        `df`, `statistic` and `p.value`.

    See Also
    --------
    perf_mod

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> anova(lm("mpg ~ wt", cars), lm("mpg ~ wt + hp", cars))
    Analysis of Variance Table
    <BLANKLINE>
                   Res.Df         RSS   Df  Sum of Sq          F    Pr(>F)
    mpg ~ wt           30  278.321938  NaN        NaN        NaN       NaN
    mpg ~ wt + hp      29  195.047755  1.0  83.274183  12.381334  0.001451

    """
    models = [
        extract_fit_parsnip(fitted) if isinstance(fitted, Workflow) else unwrap_model_fit(fitted)
        for fitted in fits
    ]
    for fitted in models:
        if not hasattr(fitted.node.engine, "log_likelihood"):
            raise UsageError(
                f"anova() needs a likelihood, which {fitted.node.describe_location()} lacks. Use perf_mod()."
            )
    first, state = models[0], models[0].model.state
    if len(models) > 1:
        _check_comparable(models)
        return (_compare_linear_fits if isinstance(state, LinearFit) else _compare_likelihoods)(models, test)
    if isinstance(first.node.engine, Glm):
        return _test_glm_terms(first, first.node.engine, test)
    if not isinstance(state, LinearFit | LmerFit):
        raise ArgumentError(
            f"For {first.node.describe_location()}, anova() compares fits. Also pass a nested fit."
        )
    check_choice("test", "F" if test is None else test, ("F",))
    return _test_lm_terms(first) if isinstance(state, LinearFit) else _test_lmer_terms(first)
