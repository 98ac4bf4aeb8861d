"""The survival engine of `proportional_hazards`."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import format_list, warn
from tidymod.core.validation import check_bool, check_choice
from tidymod.data.table import check_size
from tidymod.formulas.design import Design
from tidymod.models.aliasing import drop_zero_weight_rows, expand_aliased_terms, report_aliased
from tidymod.models.checks import check_iteration_limit, check_positive
from tidymod.models.engine import CENSORED, TrainedModel, register_engine
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.models.risk_sets import build_risk_sets, compute_tie_preserving_predictor
from tidymod.solvers.concordance import ComparablePairs
from tidymod.solvers.cox import fit_cox
from tidymod.solvers.hazards import BaselineHazard, EventTerms
from tidymod.solvers.newton import solve_positive


class CoxFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    naive_covariance: np.ndarray | None  # the inverse of the information, if `covariance` is robust
    baseline: BaselineHazard
    mean_offset: float  # R subtracts it from the linear predictor
    log_likelihood: float
    null_log_likelihood: float
    score_statistic: float
    robust_score_statistic: float
    rows: int
    event_count: int
    concordance: np.ndarray | None = None  # with its standard error; `cache_reports` computes them


def _compute_log_risks(coefficients: np.ndarray, design: Design) -> np.ndarray:
    """The baseline hazard replaces the intercept, so `coefficients` has none."""
    return compute_tie_preserving_predictor(design, np.nan_to_num(coefficients))


@register_engine
class Coxph(LikelihoodEngine):
    model, name, modes = "proportional_hazards", "survival", CENSORED
    call = "tidymod.solvers.cox.fit_cox"
    specials = ("offset", "strata")
    keeps_training_data = True
    checks = {
        "ties": partial(check_choice, choices=("efron", "breslow")),
        "robust": check_bool,
        "eps": check_positive,
        "iter_max": check_iteration_limit,
    }

    def fit(
        self,
        design: Design,
        ties: str = "efron",
        robust: bool | None = None,
        eps: float = 1e-9,
        iter_max: int = 20,
    ) -> CoxFit:
        design = drop_zero_weight_rows(design)
        terms, part = EventTerms(build_risk_sets(design), ties), design.layout.parts[0]
        is_robust = bool((design.row_weights % 1).any()) if robust is None else robust
        fit = fit_cox(design.x, terms, design.offset, is_robust=is_robust, tolerance=eps, max_steps=iter_max)
        report_aliased(design, part._replace(intercept=False), fit.kept)
        self.warn_if_not_converged(fit.converged)
        if fit.converged and fit.is_diverging.any():
            names = np.array(part.names, dtype=object)[fit.kept][fit.is_diverging]
            warn(
                f"The coefficients of {format_list(names)} may be infinite, as when a group has no events. "
                "Their standard errors and tests are not valid."
            )
        coefficients = expand_aliased_terms(fit.coefficients, fit.kept)
        covariance, naive_covariance = expand_aliased_terms(fit.covariance, fit.kept), None
        if fit.robust_covariance is not None:
            covariance, naive_covariance = expand_aliased_terms(fit.robust_covariance, fit.kept), covariance
        return CoxFit(
            coefficients,
            covariance,
            naive_covariance,
            terms.estimate_baseline(_compute_log_risks(coefficients, design)),
            float(np.mean(design.offset_or_zero)),
            fit.log_likelihood,
            fit.null_log_likelihood,
            fit.score_statistic,
            fit.robust_score_statistic,
            len(design),
            len(terms.groups),
        )

    def predict_time(self, state: CoxFit, design: Design) -> np.ndarray:
        return state.baseline.compute_mean_time(_compute_log_risks(state.coefficients, design), design.strata)

    def predict_survival(self, state: CoxFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        check_size(len(design), len(eval_time), "The survival predictions")
        log_risks = _compute_log_risks(state.coefficients, design)
        return state.baseline.compute_survival(log_risks, design.strata, eval_time)

    def predict_linear_pred(self, state: CoxFit, design: Design, increasing: bool = True) -> np.ndarray:
        log_risks = _compute_log_risks(state.coefficients, design) - state.mean_offset
        return -log_risks if check_bool("increasing", increasing) else log_risks

    def cache_reports(self, model: TrainedModel) -> CoxFit:
        state: CoxFit = model.state
        if model.training is None:
            return state
        design = drop_zero_weight_rows(model.training)
        pairs = ComparablePairs(build_risk_sets(design), -_compute_log_risks(state.coefficients, design))
        return state._replace(
            concordance=np.array([pairs.compute_concordance(), pairs.compute_standard_error()])
        )

    def get_term_names(self, model: TrainedModel) -> list[str]:
        return list(model.predictor_names)

    def tidy(
        self,
        model: TrainedModel,
        exponentiate: bool = False,
        conf_int: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        table = self.tabulate_coefficients(
            model, exponentiate=exponentiate, conf_int=conf_int, conf_level=conf_level
        )
        if model.state.naive_covariance is not None:
            table = table.rename(columns={"std.error": "robust.se"})
            table.insert(2, "std.error", np.sqrt(model.state.naive_covariance.diagonal()))
        return table

    def importance(self, model: TrainedModel) -> dict[str, float]:
        table = self.tabulate_coefficients(model).dropna(subset="estimate")
        return dict(zip(table["term"], table["statistic"], strict=True))

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: CoxFit = model.state
        return state.log_likelihood, int(np.isfinite(state.coefficients).sum()), state.event_count

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        from scipy.special import chdtrc

        state = self.cache_reports(model)
        kept = np.isfinite(state.coefficients)
        estimates, covariance = state.coefficients[kept], state.covariance[np.ix_(kept, kept)]
        statistics = {
            "log": 2 * (state.log_likelihood - state.null_log_likelihood),
            "sc": state.score_statistic,
            "wald": estimates @ solve_positive(covariance, estimates),
            "robust": state.robust_score_statistic,
        }
        row: dict[str, float] = {"n": state.rows, "nevent": state.event_count}
        for name, statistic in statistics.items():
            p_value = chdtrc(len(estimates), statistic) if len(estimates) else math.nan
            row |= {f"statistic.{name}": statistic, f"p.value.{name}": p_value}
        row["r.squared"] = -math.expm1(-statistics["log"] / state.rows)
        row["r.squared.max"] = -math.expm1(2 * state.null_log_likelihood / state.rows)
        concordance = (math.nan, math.nan) if state.concordance is None else state.concordance
        row["concordance"], row["std.error.concordance"] = concordance
        return pd.DataFrame([row | self.compute_information_criteria(model) | {"nobs": state.event_count}])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: CoxFit = model.state
        statistic = 2 * (state.log_likelihood - state.null_log_likelihood)
        return [
            f"Likelihood ratio test= {statistic:.2f} on {self.log_likelihood(model)[1]} df",
            f"n= {state.rows}, number of events= {state.event_count}",
        ]
