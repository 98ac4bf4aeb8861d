"""The survival engine: parametric models of the time to an event."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.data.table import check_size
from tidymod.formulas.design import Design
from tidymod.formulas.design_encoder import DesignInfo
from tidymod.models.aliasing import build_full_rank_matrix, drop_zero_weight_rows, expand_aliased_terms
from tidymod.models.checks import check_iteration_limit, check_non_negative
from tidymod.models.engine import CENSORED, TrainedModel, register_engine
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.models.risk_sets import compute_tie_preserving_predictor
from tidymod.solvers.distributions import StudentDistribution
from tidymod.solvers.survival import DISTRIBUTIONS, TimeDistribution, fit_survival
from tidymod.targets.survival import SurvivalOutcome


class SurvregFit(NamedTuple):
    coefficients: np.ndarray  # followed by the log scales, unless the scale is fixed
    covariance: np.ndarray
    scales: np.ndarray  # one per stratum
    dist: str
    parms: float | None
    log_likelihood: float
    null_log_likelihood: float
    rows: int
    steps: int


def _build_distribution(dist: str, parms: float | None, scale: float = 0) -> TimeDistribution:
    distribution = DISTRIBUTIONS[dist]
    error = distribution.error if parms is None else StudentDistribution(parms)
    return distribution._replace(error=error, fixed_scale=scale or distribution.fixed_scale)


def _format_strata_names(design_info: DesignInfo) -> list[str]:
    """R names a stratum by its level where the variable is a factor, and otherwise as in "rx=1"."""
    prefixes = [
        "" if variable.kind == "name" and design_info.schema[variable.value].is_nominal else f"{variable}="
        for variable in design_info.strata
    ]
    cells = (cell.split(":", len(prefixes) - 1) for cell in design_info.strata_levels)
    return [", ".join(map(str.__add__, prefixes, cell, strict=True)) for cell in cells]


@register_engine
class Survreg(LikelihoodEngine):
    model, name, modes = "survival_reg", "survival", CENSORED
    call = "tidymod.solvers.survival.fit_survival"
    specials = ("offset", "strata")
    checks = {
        "dist": partial(check_choice, choices=DISTRIBUTIONS),
        "scale": check_non_negative,
        "parms": partial(check_number, low=2, inclusive=False),
        "maxiter": check_iteration_limit,
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        dist = arguments.get("dist", "weibull")
        if "parms" in arguments and dist != "t":
            raise ArgumentError(
                f"`parms` is the degrees of freedom of dist='t', so it does not apply to {dist!r}."
            )
        if arguments.get("scale") and DISTRIBUTIONS[dist].fixed_scale:
            raise ArgumentError(f"The {dist} distribution fixes its own scale. Remove `scale`.")

    def fit(
        self,
        design: Design,
        dist: str = "weibull",
        scale: float = 0,
        parms: float | None = None,
        maxiter: int = 200,
    ) -> SurvregFit:
        design = drop_zero_weight_rows(design)
        distribution = _build_distribution(dist, parms, scale)
        lower, upper = design.y[:, 0].copy(), design.y[:, 1].copy()
        finite_bounds = np.where(np.isinf(upper), lower, upper)
        if distribution.is_log_scale and (
            finite_bounds.min() <= 0 or lower[np.isfinite(lower)].min(initial=0) < 0
        ):
            name = SurvivalOutcome.from_response(design.layout.outcomes, design.layout.response).column_names[
                0
            ]
            raise DataError(f"The {dist} distribution needs times above zero, but {name!r} has a time <= 0.")
        if np.isinf(upper).all() or np.isinf(lower).all():
            raise DataError(
                "Every time is censored, so there is nothing to estimate. Check the status in Surv()."
            )
        strata, is_stratum_present = None, np.ones(1, dtype=bool)
        if design.strata is not None:
            if distribution.fixed_scale:
                raise ArgumentError(
                    "strata() gives each stratum its own scale, but this model's scale is fixed."
                )
            is_stratum_present = np.bincount(design.strata, minlength=len(design.layout.strata_levels)) > 0
            check_size(len(design), len(is_stratum_present), "strata()")
            strata = (np.cumsum(is_stratum_present) - 1)[design.strata]
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])

        fit = fit_survival(
            x,
            lower,
            upper,
            distribution,
            strata=strata,
            weights=design.case_weights,
            offset=design.offset_or_zero,
            max_steps=maxiter,
        )
        self.warn_if_not_converged(fit.converged)
        estimates = fit.coefficients
        if not distribution.fixed_scale:
            estimates = np.append(estimates, np.log(fit.scales))
            kept = np.append(kept, is_stratum_present)
        values = (
            expand_aliased_terms(estimates, kept),
            expand_aliased_terms(fit.covariance, kept),
            expand_aliased_terms(fit.scales, is_stratum_present),
        )
        return SurvregFit(
            *values, dist, parms, fit.log_likelihood, fit.null_log_likelihood, len(x), fit.steps
        )

    def compute_location(self, state: SurvregFit, design: Design) -> np.ndarray:
        coefficients = np.nan_to_num(state.coefficients[: design.intercept + len(design.columns)])
        intercept, slopes = np.split(coefficients, [int(design.intercept)])
        return compute_tie_preserving_predictor(design, slopes) + intercept.sum()

    def predict_time(self, state: SurvregFit, design: Design) -> np.ndarray:
        return DISTRIBUTIONS[state.dist].inverse_transform(self.compute_location(state, design))

    def predict_linear_pred(self, state: SurvregFit, design: Design, increasing: bool = True) -> np.ndarray:
        return (1 if check_bool("increasing", increasing) else -1) * self.compute_location(state, design)

    def _evaluate_curves(
        self, state: SurvregFit, design: Design, function_name: str, points: np.ndarray
    ) -> np.ndarray:
        """Return the distribution's function `function_name` at `points`, with one row for each row."""
        check_size(len(design), len(points), f"The {function_name} predictions")
        scales = state.scales[np.zeros(len(design), dtype=int) if design.strata is None else design.strata]
        function = getattr(_build_distribution(state.dist, state.parms), f"compute_{function_name}")
        return function(self.compute_location(state, design), scales, points)

    def predict_survival(self, state: SurvregFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        return self._evaluate_curves(state, design, "survival", eval_time)

    def predict_hazard(self, state: SurvregFit, design: Design, eval_time: np.ndarray) -> np.ndarray:
        return self._evaluate_curves(state, design, "hazard", eval_time)

    def predict_quantile(self, state: SurvregFit, design: Design, quantile_levels: np.ndarray) -> np.ndarray:
        return self._evaluate_curves(state, design, "quantile", quantile_levels)

    def get_term_names(self, model: TrainedModel) -> list[str]:

        scales = _format_strata_names(model.layout) if len(model.state.scales) > 1 else ["Log(scale)"]
        return [*model.coefficient_names, *scales][: len(model.state.coefficients)]

    def coef(self, model: TrainedModel) -> pd.Series:
        return super().coef(model).iloc[: len(model.coefficient_names)]

    def tidy(self, model: TrainedModel, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        table = self.tabulate_coefficients(model, conf_int=conf_int, conf_level=conf_level)
        if conf_int:  # R reports no interval for the scales
            table.loc[len(model.coefficient_names) :, ["conf.low", "conf.high"]] = np.nan
        return table

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: SurvregFit = model.state
        return state.log_likelihood, int(np.isfinite(state.coefficients).sum()), state.rows

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        from scipy.special import chdtrc

        log_likelihood, parameter_count, _row_count = self.log_likelihood(model)
        statistic = 2 * (log_likelihood - model.state.null_log_likelihood)
        df = self.coef(model).count() - 1
        row = {"iter": model.state.steps, "df": parameter_count, "statistic": statistic}
        row |= self.compute_fit_statistics(model)
        # A fit that is no better than the null model has the p-value 1, even without degrees of freedom.
        if statistic <= 1e-10 * abs(log_likelihood):
            return pd.DataFrame([row | {"p.value": 1.0}])
        return pd.DataFrame([row | {"p.value": chdtrc(df, statistic) if df > 0 else np.nan}])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: SurvregFit = model.state

        names = [f"{name}: " for name in _format_strata_names(model.layout)] or [""]
        scales = ", ".join(f"{name}{scale:.7g}" for name, scale in zip(names, state.scales, strict=True))
        return [
            f"{DISTRIBUTIONS[state.dist].title} distribution, with scale {scales}",
            f"Loglik(model)= {state.log_likelihood:.1f}   "
            f"Loglik(intercept only)= {state.null_log_likelihood:.1f}",
            f"n= {state.rows}",
        ]
