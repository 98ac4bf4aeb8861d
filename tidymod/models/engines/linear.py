"""The lm engine, and the base class that it shares with glm."""

import math
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.validation import check_bool, check_choice
from tidymod.dsl.aliases import Frame
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_intercept_matrix, report_aliased, solve_design
from tidymod.models.checks import check_fraction
from tidymod.models.coefficients import build_coefficient_table, compute_critical_value
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.fitting import CaseWeights, fit_formula
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.models.linear_summary import LinearSummary, format_lm_statistics, format_residuals
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import get_training_design
from tidymod.models.spec import ModelSpec
from tidymod.solvers.families import LINKS, Family, Link, gaussian
from tidymod.solvers.least_squares import LeastSquaresSolution, iterate_row_blocks, solve_least_squares
from tidymod.targets.predictions import Interval


class LinearFit(NamedTuple):
    solution: LeastSquaresSolution
    filled_coefficients: np.ndarray  # the coefficients, with zero where aliased
    row_count: int  # the number of rows with a positive weight
    dispersion: float
    deviance: float
    null_deviance: float
    log_likelihood: float | None  # None if it must be computed from the training rows
    family: Family = gaussian()
    iteration_count: int = 1
    zero_weight_row_count: int = 0  # R counts these rows in the BIC of a glm, but not of an lm

    @property
    def coefficients(self) -> np.ndarray:
        return self.solution.coefficients

    @property
    def covariance(self) -> np.ndarray:
        return self.solution.compute_covariance() * self.dispersion

    @property
    def link(self) -> Link:
        return LINKS[self.family.link]

    @property
    def residual_df(self) -> int:
        return self.row_count - self.solution.rank


class LinearEngine(LikelihoodEngine):
    keeps_training_data = True
    specials: ClassVar[tuple[str, ...]] = ("offset",)

    def compute_standard_errors(self, state: LinearFit, design: Design) -> np.ndarray:
        """Return the standard errors of the linear predictor."""
        solution = state.solution
        factor = np.zeros((len(solution.kept), solution.inverse_factor.shape[1]))
        factor[solution.kept] = solution.inverse_factor
        own_variances = np.zeros(len(factor))
        own_variances[solution.kept] = solution.diagonal_variances
        first_slope_index = int(design.intercept)
        constant = factor[0] if design.intercept else 0
        squares = [
            np.square(x @ factor[first_slope_index:] + constant).sum(axis=1)
            + (x * x) @ own_variances[first_slope_index:]
            for x in design.iter_sparse_or_dense_blocks(factor.shape[1])
        ]
        return np.sqrt(np.concatenate(squares) * state.dispersion)

    def predict_numeric(self, state: LinearFit, design: Design) -> np.ndarray:
        return state.link.inverse(design.compute_linear_predictor(state.filled_coefficients))

    def predict_conf_int(self, state: LinearFit, design: Design, level: float) -> Interval:
        return self._compute_interval(state, design, level, 0)

    def _compute_interval(
        self, state: LinearFit, design: Design, level: float, noise_variance: float
    ) -> Interval:
        eta = design.compute_linear_predictor(state.filled_coefficients)
        standard_errors = self.compute_standard_errors(state, design)
        half_width = compute_critical_value(level, state.residual_df) * np.sqrt(
            standard_errors**2 + noise_variance
        )
        bounds = state.link.inverse(eta - half_width), state.link.inverse(eta + half_width)
        return Interval(np.minimum(*bounds), np.maximum(*bounds), standard_errors)

    def compute_influence(
        self,
        state: LinearFit,
        design: Design,
        working_weights: np.ndarray,
        deviance_residuals: np.ndarray,
        pearson_residuals: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Return the columns `.hat`, `.sigma`, `.cooksd` and `.std.resid`, from residuals that are weighted.

        These closed forms take linear time, whereas statsmodels refits once for each row for `.sigma`.
        """
        weights = design.row_weights
        leverage = working_weights * self.compute_standard_errors(state._replace(dispersion=1.0), design) ** 2
        leverage = np.where(leverage > 1 - 1e-10, 1, leverage)
        is_interpolated = leverage == 1  # the residual of such a row is zero for any outcome
        complement = np.where(is_interpolated, np.nan, 1 - leverage)
        squares = np.square(deviance_residuals)
        remaining_squares = squares.sum() - np.where(is_interpolated, 0, squares / complement)
        remaining_df = state.residual_df - (weights > 0)
        return {
            ".hat": leverage,
            ".sigma": np.sqrt(
                np.maximum(remaining_squares, 0) / np.where(remaining_df > 0, remaining_df, np.nan)
            ),
            ".cooksd": np.square(pearson_residuals / complement)
            * leverage
            / (state.dispersion * state.solution.rank),
            ".std.resid": np.where(
                weights > 0, deviance_residuals / np.sqrt(state.dispersion * complement), np.nan
            ),
        }

    def tabulate_coefficients(self, model: TrainedModel, **options: Any) -> pd.DataFrame:
        state: LinearFit = model.state
        standard_errors = np.sqrt(state.solution.compute_variances() * state.dispersion)
        df = None if state.family.fixed_dispersion else state.residual_df
        return build_coefficient_table(
            model.coefficient_names, state.coefficients, standard_errors, df, **options
        )

    def cache_reports(self, model: TrainedModel) -> LinearFit:
        with np.errstate(all="ignore"):
            return model.state._replace(log_likelihood=float(self.log_likelihood(model)[0]))

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: LinearFit = model.state
        value = state.log_likelihood
        if value is None:
            design = get_training_design(model, "The log-likelihood")
            mu = self.predict_numeric(state, design)
            value = state.family.compute_log_likelihood(
                design.y, design.row_weights, mu, state.deviance, design.trials
            )
        return (
            value,
            state.solution.rank + (not state.family.fixed_dispersion),
            state.row_count + state.zero_weight_row_count,
        )

    def compute_fit_statistics(self, model: TrainedModel) -> dict[str, Any]:
        state: LinearFit = model.state
        return self.compute_information_criteria(model) | {
            "deviance": state.deviance,
            "df.residual": state.residual_df,
            "nobs": state.row_count,
        }

    def build_statsmodels_inputs(self, model: TrainedModel) -> tuple[Design, pd.DataFrame]:
        """Return the training design, and its model matrix as a frame without aliased columns."""
        design = get_training_design(model, "The statsmodels result")
        return design, pd.DataFrame(build_intercept_matrix(design), columns=model.coefficient_names).loc[
            :, model.state.solution.kept
        ]


def compute_sequential_effects(model: TrainedModel) -> np.ndarray:
    """Return an lm's `effects`. A sparse fit lacks them, so it is solved again as dense."""
    solution = model.state.solution
    if solution.effects is None:
        design = get_training_design(model, "The table of terms")
        columns = solution.kept[int(design.intercept) :]
        blocks = partial(iterate_row_blocks, design.sparse_or_dense[:, columns])
        solution = solve_least_squares(
            blocks, design.y_minus_offset, design.case_weights, design.intercept, 0
        )
    return solution.effects


@register_engine
class Lm(LinearEngine):
    model, name = "linear_reg", "lm"
    call = "tidymod.solvers.least_squares.solve_least_squares"
    checks = {"singular_ok": check_bool, "tol": check_fraction}

    def fit(self, design: Design, singular_ok: bool = True, tol: float = 1e-7) -> LinearFit:
        y, weights = design.y_minus_offset, design.case_weights
        solution = solve_design(design, y, weights, tol)
        report_aliased(design, design.layout.parts[0], solution.kept, singular_ok)
        row_count = len(y) if weights is None else np.count_nonzero(weights)
        residual_squares = solution.residual_squares
        if solution.effects is None:
            total_squares = design.row_weights @ np.square(
                y - np.average(y, weights=weights) * design.intercept
            )
        else:
            total_squares = residual_squares + np.square(solution.effects[int(design.intercept) :]).sum()
        log_weight_sum = 0 if weights is None else np.log(weights[weights > 0]).sum()
        log_likelihood = (
            log_weight_sum - row_count * (np.log(2 * math.pi * residual_squares / row_count) + 1)
        ) / 2
        dispersion = residual_squares / (row_count - solution.rank) if row_count > solution.rank else math.nan
        return LinearFit(
            solution,
            np.where(solution.kept, solution.coefficients, 0),
            int(row_count),
            dispersion,
            residual_squares,
            float(total_squares),
            float(log_likelihood),
        )

    def predict_raw(self, state: LinearFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred": self.predict_numeric(state, design)}

    def predict_pred_int(self, state: LinearFit, design: Design, level: float) -> Interval:
        return self._compute_interval(state, design, level, state.dispersion)

    def augment(
        self,
        model: TrainedModel,
        design: Design,
        se_fit: bool = False,
        interval: str = "none",
        conf_level: float = 0.95,
    ) -> dict[str, np.ndarray]:
        state: LinearFit = model.state
        columns = {".fitted": self.predict_numeric(state, design)}
        if check_choice("interval", interval, ("none", "confidence", "prediction")) != "none":
            noise_variance = state.dispersion if interval == "prediction" else 0
            columns[".lower"], columns[".upper"], _errors = self._compute_interval(
                state, design, conf_level, noise_variance
            )
        if check_bool("se_fit", se_fit):
            columns[".se.fit"] = self.compute_standard_errors(state, design)
        if hasattr(design, "y"):
            columns[".resid"] = design.y - columns[".fitted"]
        if design is model.training:
            residuals = columns[".resid"] * design.row_weights**0.5
            columns |= self.compute_influence(state, design, design.row_weights, residuals, residuals)
        return columns

    def tidy(
        self,
        model: TrainedModel,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        return self.tabulate_coefficients(
            model, conf_int=conf_int, conf_level=conf_level, exponentiate=exponentiate
        )

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        from scipy.special import fdtrc

        state: LinearFit = model.state

        df = state.solution.rank - model.intercept_count
        explained = np.float64(state.null_deviance - state.deviance)
        with np.errstate(all="ignore"):
            r_squared = explained / state.null_deviance
            statistic = explained / df / state.dispersion if df else math.nan
            adjusted_r_squared = (
                1 - (1 - r_squared) * (state.row_count - model.intercept_count) / state.residual_df
            )
        row = {
            "r.squared": r_squared,
            "adj.r.squared": adjusted_r_squared,
            "sigma": math.sqrt(state.dispersion),
            "statistic": statistic,
            "p.value": fdtrc(df, state.residual_df, statistic),
            "df": df or math.nan,
        }
        return pd.DataFrame([row | self.compute_fit_statistics(model)])

    def summary(self, model: TrainedModel) -> LinearSummary:
        residual_lines = []
        if (design := model.training) is not None:  # a saved model has no training rows
            residuals = design.y - self.predict_numeric(model.state, design)
            residual_lines = format_residuals(
                residuals, design.row_weights, design.row_indices, model.state.residual_df
            )
        statistics = format_lm_statistics(self.glance(model).iloc[0])
        return LinearSummary(self.tabulate_coefficients(model), "t", residual_lines, *statistics)

    def extract(self, model: TrainedModel) -> Any:
        from statsmodels.regression.linear_model import OLS, WLS

        design, x = self.build_statsmodels_inputs(model)
        y = pd.Series(design.y_minus_offset, name=model.outcome.name)
        if design.case_weights is None:
            return OLS(y, x).fit(method="qr")
        has_weight = design.case_weights > 0
        return WLS(y[has_weight], x[has_weight], design.case_weights[has_weight]).fit(method="qr")


def lm(formula: str, data: Frame, weights: CaseWeights = None) -> ModelFit:
    """Fit a linear model by least squares.

    It is short for `linear_reg() >> fit(formula, data)`. A column that earlier columns determine is
    aliased, and its coefficient is NaN. Rows with a missing value are omitted, with a warning.

    Parameters
    ----------
    {models.formula_data}
    data : DataFrame
        The training rows.
    {models.weights}

    Returns
    -------
    ModelFit
        The fitted model, for `summary`, `tidy`, `glance`, `augment`, `predict` and `anova`.

    See Also
    --------
    linear_reg, glm, summary

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> lm("mpg ~ wt + hp", cars)
    parsnip model object
    <BLANKLINE>
    Coefficients:
      (Intercept)           wt           hp
          37.2273     -3.87783   -0.0317729
    """
    return fit_formula(ModelSpec("linear_reg", "regression", "lm"), formula, data, weights)
