"""The quantreg engine: linear quantile regression."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_bool, check_choice
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_full_rank_matrix, build_intercept_matrix, drop_zero_weight_rows
from tidymod.models.checks import make_choice_check
from tidymod.models.coefficients import build_coefficient_table
from tidymod.models.engine import QUANTILE, Engine, TrainedModel, register_engine
from tidymod.models.reports import get_training_design


class QuantregFit(NamedTuple):
    levels: tuple[float, ...]
    coefficients: np.ndarray  # shape (level_count, term_count); NaN where aliased
    losses: np.ndarray  # the minimised objective of each level
    row_count: int


def _weight_rows(design: Design, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `x` and the outcome times the case weights, which is equivalent to weighting the loss."""
    weights = design.case_weights
    return (x, design.y) if weights is None else (x * weights[:, None], design.y * weights)


@register_engine
class Quantreg(Engine):
    model, name, modes = "linear_reg", "quantreg", QUANTILE
    call = "tidymod.solvers.quantile_regression.fit_quantile_regression"
    uses_lm_term_naming = case_weights = keeps_training_data = True
    max_columns = 5000
    needs_predictors = False
    checks = {"method": make_choice_check("br", "fn")}

    def fit(self, design: Design, method: str = "br", *, quantile_levels: tuple[float, ...]) -> QuantregFit:
        from tidymod.solvers.quantile_regression import compute_pinball_losses, fit_quantile_regression

        design, levels = drop_zero_weight_rows(design), np.array(quantile_levels)
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])
        x, y = _weight_rows(design, x)
        coefficients = np.full((len(levels), len(kept)), np.nan)
        coefficients[:, kept] = fit_quantile_regression(x, y, levels, finds_vertex=method == "br")
        losses = compute_pinball_losses(y - coefficients[:, kept] @ x.T, levels[:, None]).sum(axis=1)
        return QuantregFit(quantile_levels, coefficients, losses, len(design))

    def predict_quantile(self, state: QuantregFit, design: Design) -> np.ndarray:
        coefficients, intercept_count = np.nan_to_num(state.coefficients.T), int(design.intercept)
        return design.x @ coefficients[intercept_count:] + coefficients[:intercept_count].sum(axis=0)

    def tidy(
        self,
        model: TrainedModel,
        se_type: str | None = None,
        conf_int: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        """Return the coefficients of each level. `se_type="nid"` or `conf_int` adds Wald inference."""
        state: QuantregFit = model.state
        terms, estimates = model.coefficient_names * len(state.levels), state.coefficients.ravel()
        if se_type is None and not check_bool("conf_int", conf_int):
            table = pd.DataFrame({"term": terms, "estimate": estimates})
        else:
            check_choice("se_type", se_type or "nid", ("nid",))
            errors = _compute_standard_errors(model).ravel()
            table = build_coefficient_table(
                terms, estimates, errors, _count_residual_df(state), conf_int, conf_level
            )
        return table.assign(tau=np.repeat(state.levels, len(model.coefficient_names)))

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        """Return a row for each level, with the likelihood of the asymmetric Laplace distribution."""
        state: QuantregFit = model.state
        levels, row_count, residual_df = np.array(state.levels), state.row_count, _count_residual_df(state)
        with np.errstate(divide="ignore"):
            log_likelihood = row_count * (np.log(levels * (1 - levels) * row_count / state.losses) - 1)
        columns = {"tau": levels, "logLik": log_likelihood}
        for name, penalty in (("AIC", 2), ("BIC", np.log(row_count))):
            columns[name] = penalty * (row_count - residual_df) - 2 * log_likelihood
        return pd.DataFrame(columns | {"df.residual": residual_df})

    def format_fit(self, model: TrainedModel) -> str:
        state: QuantregFit = model.state
        headings = [f"tau= {level:g}" for level in state.levels]
        table = pd.DataFrame(state.coefficients.T, model.coefficient_names, headings)
        return (
            f"Coefficients:\n{table.to_string(float_format='{:.7g}'.format)}\n\n"
            f"Degrees of freedom: {state.row_count} total; {_count_residual_df(state)} residual"
        )


def _count_residual_df(state: QuantregFit) -> int:
    return state.row_count - int(np.count_nonzero(~np.isnan(state.coefficients[0])))


def _compute_standard_errors(model: TrainedModel) -> np.ndarray:
    from tidymod.solvers.quantile_regression import compute_sandwich_errors

    design = drop_zero_weight_rows(get_training_design(model, "A standard error"))
    kept = ~np.isnan(model.state.coefficients[0])
    x, y = _weight_rows(design, build_intercept_matrix(design)[:, kept])
    errors = np.full(model.state.coefficients.shape, np.nan)
    try:
        errors[:, kept] = [compute_sandwich_errors(x, y, level) for level in model.state.levels]
    except np.linalg.LinAlgError:
        raise DataError(
            "The outcome's density cannot be estimated, because there are too few rows or too many ties. "
            "Use bootstraps() for standard errors."
        ) from None
    return errors
