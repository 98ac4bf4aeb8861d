"""The mgcv engine: generalised additive models."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, FormulaError, UsageError
from tidymod.core.validation import check_bool
from tidymod.formulas.design import Design
from tidymod.models.aliasing import (
    build_full_rank_matrix,
    build_intercept_matrix,
    drop_zero_weight_rows,
    expand_aliased_terms,
)
from tidymod.models.checks import make_choice_check
from tidymod.models.coefficients import build_coefficient_table, compute_critical_value, format_coefficients
from tidymod.models.engine import CLASSIFICATION, REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.additive_terms import Smooth, build_smooth_blocks, evaluate_smooth
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.solvers.additive.criterion import PenalizedProblem
from tidymod.solvers.additive.inference import compute_shrinkage_test, compute_wald_test
from tidymod.solvers.additive.model import AdditiveDesign, AdditiveFit, fit_additive
from tidymod.solvers.families import LINKS, Family, binomial, check_family, gaussian, poisson
from tidymod.solvers.newton import split_into_spans
from tidymod.targets.predictions import Interval, to_two_class_interval, to_two_class_probabilities

_FAMILIES = (gaussian(), binomial(), poisson())
_BLOCK_CELLS = 400_000  # of the model matrix in prediction


class GamFit(NamedTuple):
    coefficients: np.ndarray  # the parametric ones, NaN where aliased, and then each smooth's
    covariance: np.ndarray
    smooths: tuple[Smooth, ...]
    smooth_tests: np.ndarray  # for each smooth: edf, ref.df, statistic and p.value
    family: Family
    is_classification: bool
    row_count: int
    degrees: float  # the effective degrees of freedom
    parameter_count: float  # for AIC and BIC
    dispersion: float
    deviance: float
    log_likelihood: float
    adjusted_r_squared: float
    criterion_name: str
    criterion: float

    @property
    def residual_df(self) -> float:
        return self.row_count - self.degrees

    @property
    def spans(self) -> list[slice]:
        """The coefficients of the parametric terms, and then those of each smooth."""
        sizes = [smooth.constraint.shape[1] for smooth in self.smooths]
        return split_into_spans([len(self.coefficients) - sum(sizes), *sizes])


def _compute_adjusted_r_squared(design: Design, means: np.ndarray, residual_df: float) -> float:
    roots, centered = np.sqrt(design.row_weights), design.y - np.average(design.y, weights=design.row_weights)
    return float(
        1 - np.var(roots * (design.y - means)) / np.var(roots * centered) * (len(design) - 1) / residual_df
    )


def _test_smooths(fit: AdditiveFit, additive_design: AdditiveDesign, residual_df: float | None) -> np.ndarray:
    rows = []
    for span, degrees, rank in zip(additive_design.spans, fit.degrees, fit.test_degrees, strict=True):
        estimates, covariance = fit.coefficients[span], fit.covariance[span, span]
        if not covariance.any():  # other terms determine all of the smooth
            rows.append((0.0, 0.0, np.nan, np.nan))
            continue
        if additive_design.is_fully_penalized(span):
            sampling = fit.covariance[span] @ fit.information @ fit.covariance[:, span] / fit.dispersion
            statistic, rank, p_value = compute_shrinkage_test(estimates, covariance, sampling, residual_df)
        else:
            information = fit.information[span, span]
            statistic, rank, p_value = compute_wald_test(
                estimates, covariance, information, rank, residual_df
            )
        rows.append((degrees, rank, statistic if residual_df is None else statistic / rank, p_value))
    return np.reshape(rows, (len(rows), 4))


@register_engine
class Mgcv(LikelihoodEngine):
    model, name, modes, max_classes = "gen_additive_mod", "mgcv", REGRESSION + CLASSIFICATION, 2
    call = "tidymod.solvers.additive.model.fit_additive"
    specials = ("offset", "smooths", "trials")
    checks = {"family": check_family, "method": make_choice_check("GCV.Cp", "REML")}
    default_family = None  # gaussian for regression, and binomial for classification

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        families = (binomial(),) if mode in CLASSIFICATION else _FAMILIES
        if (family := arguments.get("family", families[0])) not in families:
            raise ArgumentError(
                f"Here the mgcv engine takes the family {' or '.join(map(repr, families))}, not {family!r}."
            )

    def fit(
        self,
        design: Design,
        select_features: bool = False,
        adjust_deg_free: float = 1.0,
        method: str = "GCV.Cp",
        family: Family | None = None,
    ) -> GamFit:
        if design.layout.response is None:
            raise FormulaError(
                'The mgcv engine needs a formula that names the smooths, as in "y ~ s(x) + z". Give it to '
                "fit(), or in a workflow to add_model()."
            )
        family = family or (binomial() if design.n_classes else gaussian())
        smooths, kept, additive_design = self._build_additive_design(design, select_features)
        design = drop_zero_weight_rows(design)
        problem = PenalizedProblem(
            additive_design.x, design.y, design.row_weights, design.offset_or_zero, family
        )
        fit = fit_additive(additive_design, problem, method == "REML", adjust_deg_free)
        self.warn_if_not_converged(fit.converged)
        means = LINKS[family.link].inverse(fit.linear_predictor + design.offset_or_zero)
        deviance = float(design.row_weights @ family.compute_deviances(design.y, means))
        log_likelihood = float(
            family.compute_log_likelihood(design.y, design.row_weights, means, deviance, design.trials)
        )
        criterion, residual_df = fit.criterion, len(design) - fit.total_degrees
        if method == "REML" and family.fixed_dispersion:  # add the saturated likelihood
            criterion -= (log_likelihood + deviance / 2) / adjust_deg_free
        kept = np.pad(kept, (0, len(fit.coefficients) - kept.sum()), constant_values=True)
        return GamFit(
            expand_aliased_terms(fit.coefficients, kept),
            expand_aliased_terms(fit.covariance, kept),
            smooths,
            _test_smooths(fit, additive_design, None if family.fixed_dispersion else residual_df),
            family,
            bool(design.n_classes),
            len(design),
            fit.total_degrees,
            fit.information_degrees + (not family.fixed_dispersion),
            fit.dispersion,
            deviance,
            log_likelihood,
            _compute_adjusted_r_squared(design, means, residual_df),
            fit.criterion_name,
            criterion,
        )

    def _build_additive_design(
        self, design: Design, select: bool
    ) -> tuple[tuple[Smooth, ...], np.ndarray, AdditiveDesign]:
        """Return the smooths, the unaliased parametric columns' mask and the design, for all candidates."""
        if (key := ("additive_design", select)) not in design.cache:
            rows = drop_zero_weight_rows(design)
            if design.intercept or design.columns or not design.smooths:
                parametric, kept = build_full_rank_matrix(rows, design.layout.parts[0])
            else:
                parametric, kept = np.empty((len(rows), 0)), np.empty(0, dtype=bool)
            smooths, blocks = build_smooth_blocks(rows)
            design.cache[key] = smooths, kept, AdditiveDesign(parametric, blocks, select)
        return design.cache[key]

    def _compute_link(self, state: GamFit, design: Design) -> np.ndarray:
        parametric, *spans = state.spans
        link = design.compute_linear_predictor(np.nan_to_num(state.coefficients[parametric]))
        for smooth, span in zip(state.smooths, spans, strict=True):
            link += evaluate_smooth(smooth, design, state.coefficients[span, None])[:, 0]
        return link

    def _compute_standard_errors(self, state: GamFit, design: Design) -> np.ndarray:
        covariance, variances = np.nan_to_num(state.covariance), []
        for rows in np.array_split(np.arange(len(design)), len(design) * len(covariance) // _BLOCK_CELLS + 1):
            block = design.take(rows)
            smooths = (
                evaluate_smooth(smooth, block, np.eye(smooth.constraint.shape[1])) for smooth in state.smooths
            )
            x = np.hstack([build_intercept_matrix(block), *smooths])
            variances.append(np.einsum("ij,ij->i", x @ covariance, x))
        return np.sqrt(np.maximum(np.concatenate(variances), 0))

    def predict_numeric(self, state: GamFit, design: Design) -> np.ndarray:
        return LINKS[state.family.link].inverse(self._compute_link(state, design))

    def predict_prob(self, state: GamFit, design: Design) -> np.ndarray:
        return to_two_class_probabilities(self.predict_numeric(state, design))

    def predict_raw(self, state: GamFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred_link": self._compute_link(state, design)}

    def predict_conf_int(self, state: GamFit, design: Design, level: float) -> Interval:
        link = self._compute_link(state, design)
        standard_errors = self._compute_standard_errors(state, design)
        half_width = compute_critical_value(level, state.residual_df) * standard_errors
        lower, upper = map(LINKS[state.family.link].inverse, (link - half_width, link + half_width))
        return (to_two_class_interval if state.is_classification else Interval)(lower, upper, standard_errors)

    def get_term_names(self, model: TrainedModel) -> list[str]:
        return model.coefficient_names + [
            f"{smooth.label}.{index + 1}"
            for smooth in model.state.smooths
            for index in range(smooth.constraint.shape[1])
        ]

    def tabulate_coefficients(
        self, model: TrainedModel, conf_level: float = 0.95, **options: Any
    ) -> pd.DataFrame:
        state: GamFit = model.state
        estimates = state.coefficients[state.spans[0]]
        errors = np.sqrt(state.covariance.diagonal()[state.spans[0]])
        # As in broom, the interval is normal even where the test uses the t distribution.
        bounds = estimates[:, None] + np.outer(errors, [-1, 1]) * compute_critical_value(conf_level)
        df = None if state.family.fixed_dispersion else state.residual_df
        return build_coefficient_table(
            model.coefficient_names, estimates, errors, df, bounds=bounds, **options
        )

    def tidy(
        self,
        model: TrainedModel,
        parametric: bool = False,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        if check_bool("parametric", parametric):
            return self.tabulate_coefficients(model, conf_level, conf_int=conf_int, exponentiate=exponentiate)
        if conf_int or exponentiate:
            raise ArgumentError(
                "`conf_int` and `exponentiate` apply to coefficients, so they need parametric=True."
            )
        table = pd.DataFrame(model.state.smooth_tests, columns=["edf", "ref.df", "statistic", "p.value"])
        table.insert(0, "term", pd.array([smooth.label for smooth in model.state.smooths], dtype="str"))
        return table

    def importance(self, model: TrainedModel) -> dict[str, float]:
        raise UsageError("An additive model has no importance of its own. Use permutation importance.")

    def log_likelihood(self, model: TrainedModel) -> tuple[float, float, int]:
        return model.state.log_likelihood, model.state.parameter_count, model.state.row_count

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: GamFit = model.state
        row = {
            "df": state.degrees,
            **self.compute_information_criteria(model),
            "deviance": state.deviance,
            "df.residual": state.residual_df,
            "nobs": state.row_count,
            "adj.r.squared": state.adjusted_r_squared,
            "npar": len(state.coefficients),
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: GamFit = model.state
        table = self.tidy(model).set_index("term").rename_axis(None).to_string(float_format="{:.4g}".format)
        return [
            *(["Approximate significance of smooth terms:", table, ""] if state.smooths else []),
            f"Family: {state.family!r}",
            f"R-sq.(adj) = {state.adjusted_r_squared:.3f}, {state.criterion_name} = {state.criterion:.5g}, "
            f"Scale est. = {state.dispersion:.5g}, n = {state.row_count}",
        ]

    def format_fit(self, model: TrainedModel) -> str:
        state: GamFit = model.state
        labels = [*(smooth.label for smooth in state.smooths), "total"]
        degrees = np.append(state.smooth_tests[:, 0], state.degrees).round(2)
        lines = [
            f"Family: {state.family!r}",
            "",
            "Estimated degrees of freedom:",
            format_coefficients(labels, degrees),
        ]
        return "\n".join([*lines, "", f"{state.criterion_name} score: {state.criterion:.6g}"])
