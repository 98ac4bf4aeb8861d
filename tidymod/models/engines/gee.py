"""The gee engines: marginal models of clustered rows, by generalised estimating equations."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, FormulaError, warn
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_full_rank_matrix, expand_aliased_terms
from tidymod.models.checks import check_count, check_iteration_limit, check_positive, make_choice_check
from tidymod.models.engine import CLASSIFICATION, TrainedModel, register_engine
from tidymod.models.engines.glm import check_logistic_family
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.solvers.estimating_equations import STRUCTURES, fit_gee, is_positive_definite
from tidymod.solvers.families import LINKS, Family, binomial, check_family, gaussian, poisson
from tidymod.solvers.glm import GlmProblem
from tidymod.targets.predictions import to_two_class_probabilities


class GeeFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray  # the sandwich estimate
    naive_covariance: np.ndarray  # valid only if the working correlation is right
    scale: float
    working_correlation: np.ndarray  # a number for "independence" and "exchangeable", or else a matrix
    corstr: str
    family: Family
    row_count: int
    cluster_count: int
    max_cluster_size: int


@register_engine
class Gee(LikelihoodEngine):
    model, name = "linear_reg", "gee"
    call = "tidymod.solvers.estimating_equations.fit_gee"
    specials = ("offset", "clusters")
    case_weights = False
    checks = {
        "family": check_family,
        "corstr": make_choice_check(*STRUCTURES),
        "Mv": check_count,
        "tol": check_positive,
        "maxiter": check_iteration_limit,
    }
    default_family = gaussian()

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if arguments.get("Mv", 1) != 1 and arguments.get("corstr") not in ("AR-M", "stat_M_dep"):
            raise ArgumentError('`Mv` applies only to corstr="AR-M" and corstr="stat_M_dep".')

    def fit(
        self,
        design: Design,
        family: Family | None = None,
        corstr: str = "independence",
        Mv: int = 1,
        tol: float = 0.001,
        maxiter: int = 25,
    ) -> GeeFit:
        if design.clusters is None:
            raise FormulaError(
                'The gee engine needs the clusters, as in "y ~ x + id_var(subject)". In a workflow, give '
                "that formula to add_model()."
            )
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])
        problem = GlmProblem(
            x, design.y, family or self.default_family, design.row_weights, design.offset_or_zero
        )
        fit = fit_gee(problem, design.clusters, corstr, Mv, tol, maxiter)
        self.warn_if_not_converged(fit.converged)
        sizes = np.bincount(design.clusters)
        if not is_positive_definite(fit.correlation, int(sizes.max())):
            warn(
                "The working correlation is not positive definite, so the estimates are unreliable. "
                "Use a simpler `corstr`."
            )
        return GeeFit(
            expand_aliased_terms(fit.coefficients, kept),
            expand_aliased_terms(fit.robust_covariance, kept),
            expand_aliased_terms(fit.naive_covariance, kept),
            fit.dispersion,
            fit.correlation,
            corstr,
            problem.family,
            len(design),
            int(np.count_nonzero(sizes)),
            int(sizes.max()),
        )

    def predict_numeric(self, state: GeeFit, design: Design) -> np.ndarray:
        return LINKS[state.family.link].inverse(self.predict_raw(state, design)[".pred_link"])

    def predict_raw(self, state: GeeFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred_link": design.compute_linear_predictor(np.nan_to_num(state.coefficients))}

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

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        """Estimating equations have no likelihood, so its value is NaN, as for the quasi families."""
        return math.nan, int(np.isfinite(model.state.coefficients).sum()), model.state.row_count

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: GeeFit = model.state
        row = {
            "df.residual": state.row_count - self.log_likelihood(model)[1],
            "n.clusters": state.cluster_count,
            "max.cluster.size": state.max_cluster_size,
            "scale": state.scale,
            "nobs": state.row_count,
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: GeeFit = model.state
        correlation = "" if state.working_correlation.ndim else f", {state.working_correlation:.4g}"
        return [
            f"Family: {state.family!r}",
            f"Working correlation: {state.corstr}{correlation}",
            f"Estimated scale parameter: {state.scale:.5g}",
            f"Number of obs: {state.row_count}, clusters: {state.cluster_count}",
        ]


@register_engine
class PoissonGee(Gee):
    model = "poisson_reg"
    default_family = poisson()


@register_engine
class LogisticGee(Gee):
    model, modes, max_classes = "logistic_reg", CLASSIFICATION, 2
    default_family = binomial()

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        super().validate(arguments, mode)
        check_logistic_family(arguments.get("family", self.default_family))

    def predict_prob(self, state: GeeFit, design: Design) -> np.ndarray:
        return to_two_class_probabilities(self.predict_numeric(state, design))
