"""The glmer engines: logistic and Poisson models with random effects."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_full_rank_matrix, drop_zero_weight_rows, expand_aliased_terms
from tidymod.models.engine import CLASSIFICATION, TrainedModel, register_engine
from tidymod.models.engines.mixed import MixedEngine, RandomStructure, RandomTerm
from tidymod.solvers.families import LINKS, Family, binomial, check_family, poisson
from tidymod.solvers.glm import GlmProblem
from tidymod.solvers.mixed_glm import fit_mixed_glm
from tidymod.targets.predictions import to_two_class_probabilities


class GlmerFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    random: tuple[RandomTerm, ...]  # in the formula's order
    log_likelihood: float
    deviance: float
    rows: int
    singular: bool


class GlmerEngine(MixedEngine):
    name = "glmer"
    statistic_name = "z"
    call = "tidymod.solvers.mixed_glm.fit_mixed_glm"
    checks = {"family": check_family}
    default_family: ClassVar[Family]

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if (family := arguments.get("family", self.default_family)) != self.default_family:
            raise ArgumentError(
                f"The glmer engine of {self.model}() takes the family {self.default_family!r}, "
                f"not {family!r}."
            )

    def fit(self, design: Design, family: Family | None = None) -> GlmerFit:
        design = drop_zero_weight_rows(design)
        structure = RandomStructure(design, self.name, has_residual=False)
        if not np.ptp(design.y):
            raise DataError("The outcome is constant in training, so the random effects cannot be estimated.")
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])
        problem = GlmProblem(
            x, design.y, family or self.default_family, design.row_weights, design.offset_or_zero
        )
        fit = fit_mixed_glm(problem, list(structure.groupings.values()))
        self.warn_if_not_converged(fit.converged)
        self.warn_if_singular(fit.singular)
        fixed = expand_aliased_terms(fit.coefficients, kept), expand_aliased_terms(fit.covariance, kept)
        random_terms = structure.split_estimates(fit.variances, fit.effects)
        return GlmerFit(*fixed, random_terms, fit.log_likelihood, fit.deviance, len(x), fit.singular)

    def predict_numeric(self, state: GlmerFit, design: Design) -> np.ndarray:
        """Predict with random effects of zero, as in R's multilevelmod."""
        return LINKS[self.default_family.link].inverse(
            design.compute_linear_predictor(np.nan_to_num(state.coefficients))
        )

    def predict_raw(self, state: GlmerFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred_link": self.compute_conditional_predictor(state, design)}

    def tidy(
        self,
        model: TrainedModel,
        effects: Any = ("fixed", "ran_pars"),
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        return self.tabulate_effects(
            model, effects, conf_int=conf_int, conf_level=conf_level, exponentiate=exponentiate
        )

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        return model.state.log_likelihood, self.count_parameters(model.state), model.state.rows

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: GlmerFit = model.state
        row = {
            "nobs": state.rows,
            "sigma": 1.0,
            **self.compute_information_criteria(model),
            "deviance": state.deviance,
            "df.residual": state.rows - self.count_parameters(state),
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        return self.format_random_effects(
            model.state, f"Log-likelihood (Laplace approximation): {model.state.log_likelihood:.4f}"
        )


@register_engine
class PoissonGlmer(GlmerEngine):
    model = "poisson_reg"
    default_family = poisson()


@register_engine
class LogisticGlmer(GlmerEngine):
    model, modes, max_classes = "logistic_reg", CLASSIFICATION, 2
    default_family = binomial()

    def predict_prob(self, state: GlmerFit, design: Design) -> np.ndarray:
        return to_two_class_probabilities(self.predict_numeric(state, design))
