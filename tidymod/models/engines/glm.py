"""The glm engines."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, warn
from tidymod.core.validation import check_bool, check_choice, check_integer, check_number, make_options_check
from tidymod.dsl.aliases import Frame
from tidymod.formulas.design import Design
from tidymod.formulas.response import is_binomial_response
from tidymod.formulas.terms import Formula
from tidymod.models.aliasing import report_aliased
from tidymod.models.coefficients import compute_critical_value
from tidymod.models.engine import CLASSIFICATION, TrainedModel, register_engine
from tidymod.models.engines.linear import LinearEngine, LinearFit
from tidymod.models.fitting import CaseWeights, fit_formula
from tidymod.models.linear_summary import LinearSummary, format_glm_statistics
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import get_training_design
from tidymod.models.spec import ModelSpec
from tidymod.solvers.families import LINKS, Family, binomial, check_family, gaussian, poisson
from tidymod.solvers.glm import GlmProblem
from tidymod.targets.predictions import Interval, to_two_class_interval, to_two_class_probabilities

_GLM_CHECKS: dict[str, Any] = {
    "epsilon": partial(check_number, low=0),
    "maxit": partial(check_integer, low=1),
}


@register_engine
class Glm(LinearEngine):
    model, name = "linear_reg", "glm"
    call = "tidymod.solvers.glm.GlmProblem"
    specials = ("offset", "trials")
    checks = {
        "family": check_family,
        "singular_ok": check_bool,
        "control": make_options_check(**_GLM_CHECKS),
        **_GLM_CHECKS,
    }
    default_family = gaussian()

    def build_problem(
        self,
        design: Design,
        family: Family | None = None,
        control: Any = None,
        singular_ok: bool = True,
        **limits: Any,
    ) -> GlmProblem:
        limits = {"epsilon": 1e-8, "maxit": 25, **limits, **(control or {})}
        return GlmProblem(
            design.sparse_or_dense,
            design.y,
            family or self.default_family,
            design.row_weights,
            design.offset_or_zero,
            design.intercept,
            limits["epsilon"],
            limits["maxit"],
        )

    def fit(
        self,
        design: Design,
        family: Family | None = None,
        epsilon: float = 1e-8,
        maxit: int = 25,
        control: Mapping[str, Any] | None = None,
        singular_ok: bool = True,
    ) -> LinearFit:
        problem = self.build_problem(design, family, control, epsilon=epsilon, maxit=maxit)
        fit, family = problem.solve(), problem.family
        report_aliased(design, design.layout.parts[0], fit.solution.kept, singular_ok)
        mu = LINKS[family.link].inverse(fit.eta)
        row_count = int(np.count_nonzero(problem.weights))
        if family.kind == "binomial" and (
            min(mu.min(), 1 - mu.max()) < 1e-14 or fit.deviance < 1e-6 * row_count
        ):
            warn(
                "Fitted probabilities of 0 or 1 occurred. If the predictors separate the classes, the "
                'coefficients have no finite estimate. To add a penalty, use set_engine("glmnet").'
            )
        if not fit.converged:
            warn(
                f"The glm fit did not converge in {fit.steps} steps. Raise `maxit`, or use fewer predictors."
            )
        dispersion = 1.0
        if not family.fixed_dispersion:
            df = row_count - fit.solution.rank
            dispersion = fit.pearson / df if df else math.nan
        return LinearFit(
            fit.solution,
            np.where(fit.solution.kept, fit.solution.coefficients, 0),
            row_count,
            dispersion,
            fit.deviance,
            problem.compute_null_deviance(),
            None,
            family,
            fit.steps,
            len(design) - row_count,
        )

    def predict_raw(self, state: LinearFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred_link": design.compute_linear_predictor(state.filled_coefficients)}

    def augment(
        self,
        model: TrainedModel,
        design: Design,
        type_predict: str = "link",
        type_residuals: str = "deviance",
        se_fit: bool = False,
    ) -> dict[str, np.ndarray]:
        state: LinearFit = model.state
        check_choice("type_residuals", type_residuals, ("deviance", "pearson"))
        on_link_scale = check_choice("type_predict", type_predict, ("link", "response")) == "link"
        eta = design.compute_linear_predictor(state.filled_coefficients)
        mu = state.link.inverse(eta)
        columns = {".fitted": eta if on_link_scale else mu}
        if check_bool("se_fit", se_fit):
            scale = 1 if on_link_scale else np.abs(state.link.slope(eta, mu))
            columns[".se.fit"] = self.compute_standard_errors(state, design) * scale
        if design is not model.training:
            return columns
        weights, residuals = design.row_weights, design.y - mu
        deviance = np.sign(residuals) * np.sqrt(
            np.maximum(weights * state.family.compute_deviances(design.y, mu), 0)
        )
        pearson = residuals * np.sqrt(weights / state.family.compute_variance(mu))
        # The state does not store the working weights, so solve again to get them.
        working_weights = self.build_problem(design, **model.arguments).solve().working_weights

        columns[".resid"] = deviance if type_residuals == "deviance" else pearson
        columns |= self.compute_influence(state, design, working_weights, deviance, pearson)
        if type_residuals == "pearson":
            columns[".std.resid"] *= np.divide(pearson, deviance, out=np.ones(len(mu)), where=deviance != 0)
        return columns

    def tidy(
        self,
        model: TrainedModel,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        bounds = self._compute_profile_intervals(model, conf_level) if conf_int else None
        return self.tabulate_coefficients(model, conf_int=conf_int, exponentiate=exponentiate, bounds=bounds)

    def _compute_profile_intervals(self, model: TrainedModel, level: float) -> np.ndarray:
        state: LinearFit = model.state
        problem = self.build_problem(get_training_design(model, "A profile interval"), **model.arguments)
        cutoff = compute_critical_value(level)
        search_limit = compute_critical_value(
            1 - (1 - level) / 4, None if state.family.fixed_dispersion else state.residual_df
        )
        bounds = np.full((len(state.filled_coefficients), 2), np.nan)
        with np.errstate(all="ignore"):
            for index in np.flatnonzero(state.solution.kept).tolist():
                bounds[index] = problem.compute_profile_interval(
                    state.solution, index, state.dispersion, cutoff, search_limit
                )
        return bounds

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: LinearFit = model.state
        null_statistics = {
            "null.deviance": state.null_deviance,
            "df.null": state.row_count - model.intercept_count,
        }
        return pd.DataFrame([null_statistics | self.compute_fit_statistics(model)])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: LinearFit = model.state
        null_df = state.row_count - model.intercept_count
        return [
            f"Family: {state.family!r}",
            f"Null deviance: {state.null_deviance:.5g} on {null_df} degrees of freedom",
            f"Residual deviance: {state.deviance:.5g} on {state.residual_df} degrees of freedom",
        ]

    def summary(self, model: TrainedModel) -> LinearSummary:
        state: LinearFit = model.state
        family, name = state.family, state.family.name.replace("_", ".")
        has_default_link = family == check_family("family", family.name)
        iteration_count = state.iteration_count if state.solution.rank else 0  # nothing to estimate
        return LinearSummary(
            self.tabulate_coefficients(model),
            "z" if family.fixed_dispersion else "t",
            [],
            *format_glm_statistics(self.glance(model).iloc[0], name, state.dispersion, iteration_count),
            family=name if has_default_link else f'{name}(link = "{family.link}")',
        )

    def extract(self, model: TrainedModel) -> Any:
        from statsmodels.genmod import families
        from statsmodels.genmod.generalized_linear_model import GLM

        state: LinearFit = model.state
        design, x = self.build_statsmodels_inputs(model)
        link = getattr(
            families.links, _STATSMODELS_LINK_NAMES.get(state.family.link, state.family.link.title())
        )()
        family = getattr(families, state.family.kind.title().replace("_", ""))(link, check_link=False)
        y = pd.Series(design.y, name=model.outcome.name, dtype=float)
        return GLM(y, x, family, offset=design.offset, var_weights=design.case_weights).fit(
            start_params=state.filled_coefficients[state.solution.kept],
            scale=None if state.family.fixed_dispersion else "X2",
            use_t=not state.family.fixed_dispersion,
        )


_STATSMODELS_LINK_NAMES = {
    "cloglog": "CLogLog",
    "cauchit": "Cauchy",
    "inverse": "InversePower",
    "1/mu^2": "InverseSquared",
}


@register_engine
class PoissonGlm(Glm):
    model = "poisson_reg"
    default_family = poisson()


def check_logistic_family(family: Family) -> None:
    if family.kind != "binomial":
        raise ArgumentError("logistic_reg() takes the family binomial() or quasibinomial().")


@register_engine
class LogisticGlm(Glm):
    model, modes, max_classes = "logistic_reg", CLASSIFICATION, 2
    default_family = binomial()

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        check_logistic_family(arguments.get("family", self.default_family))

    def predict_prob(self, state: LinearFit, design: Design) -> np.ndarray:
        return to_two_class_probabilities(self.predict_numeric(state, design))

    def predict_class(self, state: LinearFit, design: Design) -> np.ndarray:
        return (self.predict_numeric(state, design) >= 0.5).astype(np.int32)

    def predict_conf_int(self, state: LinearFit, design: Design, level: float) -> Interval:
        return to_two_class_interval(*super().predict_conf_int(state, design, level))


def glm(
    formula: str,
    family: Family | str | Callable[[], Family] = "gaussian",
    data: Frame | None = None,
    weights: CaseWeights = None,
    **arguments: Any,
) -> ModelFit:
    """Fit a generalised linear model.

    The link function of the expected outcome is a weighted sum of the predictors, and the family sets the
    variance. The fit is a `logistic_reg` for the binomial families, a `poisson_reg` for the Poisson
    families, and otherwise a `linear_reg`.

    With a binomial family, the outcome may be `cbind(successes, failures)`. That fit is a `linear_reg` of
    the proportion of successes, weighted by the number of trials, so `.pred` is a probability.

    Parameters
    ----------
    {models.formula_data}
    family : Family, str or callable, default {default}
        The family, such as `binomial`, "poisson" or `Gamma(link="log")`.
    data : DataFrame, default {default}
        The training rows. It is required, and has a default only because it follows `family`, as in R.
    {models.weights}
    **arguments
        The arguments of the glm engine: `epsilon=1e-8` and `maxit=25`, which end the iterations and may
        also be keys of the dict `control`, and `singular_ok=True`, which allows aliased terms.

    Returns
    -------
    ModelFit
        The fitted model, for `summary`, `tidy`, `glance`, `augment`, `predict` and `anova`.

    See Also
    --------
    lm, logistic_reg, poisson_reg, binomial

    Examples
    --------
    >>> cars = load_data("mtcars")
    >>> fitted = glm("am ~ wt", binomial, cars)
    >>> coef(fitted).round(3)
    (Intercept)    12.040
    wt             -4.024
    Name: estimate, dtype: float64
    """
    checked_family = check_family("family", family)
    model = {"binomial": "logistic_reg", "poisson": "poisson_reg"}.get(checked_family.kind, "linear_reg")
    if is_binomial_response(Formula.from_text(formula).response):
        model = "linear_reg"
    mode = "classification" if model == "logistic_reg" else "regression"
    spec = ModelSpec(model, mode, "glm", {}, {"family": checked_family, **arguments})
    return fit_formula(spec.validate_arguments(), formula, data, weights)
