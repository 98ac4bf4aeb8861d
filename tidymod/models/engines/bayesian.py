"""The stan (also named pymc) and stan_glmer engines: rstanarm's models, sampled by PyMC."""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, FormulaError, UsageError, suggest_closest_match
from tidymod.core.validation import check_bool
from tidymod.formulas.design import Design
from tidymod.models.aliasing import (
    build_intercept_matrix,
    drop_zero_weight_rows,
    expand_aliased_terms,
    report_aliased,
)
from tidymod.models.coefficients import FitSummary, check_effects, label_matrix
from tidymod.models.engine import CLASSIFICATION, REGRESSION, Engine, TrainedModel, register_engine
from tidymod.models.engines.bayesian_tables import (
    tidy_fixed_effects,
    tidy_group_effects,
    tidy_sigma,
    tidy_variance_components,
)
from tidymod.models.model_fit import ModelFit
from tidymod.solvers.families import LINKS, Family, binomial, check_family, gaussian, poisson
from tidymod.solvers.posterior.draws import (
    Posterior,
    compute_equal_tailed_interval,
    register_posterior_methods,
)
from tidymod.solvers.posterior.regression import (
    REGRESSION_CHECKS,
    RegressionPriors,
    RegressionProblem,
    check_sampled_family,
    sample_regression,
    split_options,
)
from tidymod.solvers.posterior.sampling import SamplingOptions
from tidymod.solvers.posterior.variance_components import RandomEffectTerm
from tidymod.targets.predictions import Interval, to_two_class_interval, to_two_class_probabilities

_MAX_BLOCK_VALUES = 1_000_000  # maximum rows times draws in memory at once


class StanFit(NamedTuple):
    posterior: Posterior
    family: Family
    kept: np.ndarray  # mask of the sampled coefficients, which excludes constant columns
    groups: tuple[str, ...]  # each random term's name in the posterior
    noise_seed: int  # new levels and new outcomes use the same random numbers in every row
    row_count: int

    @property
    def coefficients(self) -> np.ndarray:
        """Draws with shape (term_count, draw_count)."""
        draws = np.zeros((len(self.kept), self.posterior.stats["diverging"].size))
        draws[self.kept] = self.posterior.pool_chains("coefficients").T
        return draws

    def sample_group_effects(self, group_index: int) -> np.ndarray:
        """Return draws with shape (level_count + 1, effect_count, draw_count). The last level represents
        unseen levels.
        """
        name = self.groups[group_index]
        variances, eigenvectors = np.linalg.eigh(self.posterior.pool_chains(f"Sigma[{name}]"))
        noise = np.random.default_rng([self.noise_seed, group_index + 1]).standard_normal(variances.shape)
        unseen_level_draws = np.einsum("dij,dj->di", eigenvectors, np.sqrt(np.abs(variances)) * noise)
        return np.concatenate(
            [self.posterior.pool_chains(f"b[{name}]"), unseen_level_draws[:, None]], axis=1
        ).transpose(1, 2, 0)


def _summarise_rows(
    state: StanFit, design: Design, summarise: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Apply `summarise` to the expected outcomes in blocks of shape (draw_count, block_row_count)."""
    coefficients = state.coefficients
    effects = [state.sample_group_effects(k) for k in range(len(state.groups))]
    block_size, summaries = max(_MAX_BLOCK_VALUES // coefficients.shape[1], 1), []
    for start in range(0, len(design), block_size):
        block = design.take(np.arange(start, min(start + block_size, len(design))))
        eta = block.compute_linear_predictor(coefficients)
        for group, group_effects in zip(block.groups, effects, strict=True):
            eta += np.einsum("ie,ied->id", build_intercept_matrix(group.effects), group_effects[group.codes])
        summaries.append(summarise(LINKS[state.family.link].inverse(eta).T))
    return np.concatenate(summaries, axis=-1)


def _compute_interval(draws: np.ndarray, level: float) -> np.ndarray:
    return np.vstack([compute_equal_tailed_interval(draws, level), draws.std(axis=0, ddof=1)])


class _StanEngine(Engine):
    modes = REGRESSION
    call = "tidymod.solvers.posterior.regression.sample_regression"
    checks = {
        "family": lambda name, value: check_sampled_family(check_family(name, value)),
        **REGRESSION_CHECKS,
    }
    uses_lm_term_naming = case_weights = uses_rng = True
    needs_predictors = False
    specials: ClassVar[tuple[str, ...]] = ("offset",)
    default_family = gaussian()

    @classmethod
    @cache
    def get_parameters(cls) -> Mapping[str, inspect.Parameter]:
        """Keep `**options` as a parameter, so that `prior=None` reaches `fit` and means a flat prior."""
        parameters = {
            **inspect.signature(RegressionPriors).parameters,
            **inspect.signature(SamplingOptions).parameters,
        }
        if "groups" not in cls.specials:
            del parameters["prior_covariance"]
        return parameters | dict(super().get_parameters())

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        valid_names = [
            name
            for name, parameter in self.get_parameters().items()
            if parameter.kind is not parameter.VAR_KEYWORD
        ]
        if unknown_names := arguments.keys() - valid_names:
            name = min(unknown_names)
            raise ArgumentError(
                f"The {self.name} engine has no argument `{name}`. {suggest_closest_match(name, valid_names)}"
            )
        family = arguments.get("family", self.default_family)
        if family.name != self.default_family.name:
            raise ArgumentError(
                f"With this engine, {self.model}() takes {self.default_family.name}(), not {family!r}."
            )
        if family.name != "gaussian" and "prior_aux" in arguments:
            raise ArgumentError(f"`prior_aux` is the prior of sigma, which {self.model}() does not have.")

    def fit(self, design: Design, family: Family | None = None, **options: Any) -> StanFit:
        if "groups" in self.specials and not design.groups:
            raise FormulaError(
                'This engine needs a random effect, as in "y ~ x + (1 | group)". In a workflow, give '
                'that formula to add_model(). Without one, use set_engine("stan").'
            )
        design, part, family = (
            drop_zero_weight_rows(design),
            design.layout.parts[0],
            family or self.default_family,
        )
        is_varying = np.ptp(design.x, axis=0) > 0 if design.intercept else design.x.any(axis=0)
        kept = np.append(np.ones(int(design.intercept), bool), is_varying)
        if not kept.any():
            raise FormulaError("The model has no coefficient to estimate. Give it an intercept.")
        report_aliased(design, part, kept)
        labels: dict[str, Any] = {"coefficients": {"term": np.array(part.coefficient_names)[kept].tolist()}}
        terms: list[RandomEffectTerm] = []
        for index, (group, (effects_part, *_)) in enumerate(
            zip(design.groups, design.layout.random_effects, strict=True)
        ):
            if not (names := effects_part.coefficient_names):
                raise FormulaError(f"The random effect of {group.name!r} is empty. Write (1 | {group.name}).")
            duplicate_count = sum(other.name == group.name for other in design.groups[:index])
            name = f"{group.name}.{duplicate_count}" if duplicate_count else group.name
            terms.append(
                RandomEffectTerm(name, group.codes, len(group.levels), build_intercept_matrix(group.effects))
            )
            labels[f"b[{name}]"] = {f"{name}_level": group.levels, f"{name}_effect": names}
            labels[f"Sigma[{name}]"] = {f"{name}_effect": names, f"{name}_other_effect": names}
        problem = RegressionProblem(
            design.x[:, is_varying],
            design.y,
            family,
            design.intercept,
            design.case_weights,
            design.offset,
            terms,
        )
        posterior = sample_regression(problem, *split_options(options))._replace(labels=labels)
        noise_seed = int(posterior.stats["energy"].view(np.uint64)[0, 0] >> 32)
        return StanFit(posterior, family, kept, tuple(term.name for term in terms), noise_seed, len(design))

    def predict_numeric(self, state: StanFit, design: Design) -> np.ndarray:
        if state.family.link == "identity" and not state.groups:
            return design.compute_linear_predictor(state.coefficients.mean(axis=1))
        return _summarise_rows(state, design, lambda expected: expected.mean(axis=0))

    def predict_conf_int(self, state: StanFit, design: Design, level: float) -> Interval:
        return Interval(*_summarise_rows(state, design, lambda expected: _compute_interval(expected, level)))

    def predict_pred_int(self, state: StanFit, design: Design, level: float) -> Interval:
        from scipy.special import ndtri

        sigma = state.posterior.pool_chains("sigma")
        # Evenly spaced quantiles add less Monte Carlo error than random draws.
        probabilities = (np.random.default_rng(state.noise_seed).permutation(len(sigma)) + 0.5) / len(sigma)
        noise = (sigma * ndtri(probabilities))[:, None]
        return Interval(
            *_summarise_rows(state, design, lambda expected: _compute_interval(expected + noise, level))
        )

    def tidy(
        self,
        model: TrainedModel,
        effects: Any = "fixed",
        conf_int: bool = False,
        conf_level: float = 0.9,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        state: StanFit = model.state
        level = conf_level if check_bool("conf_int", conf_int) else None
        builders = {
            "fixed": tidy_fixed_effects,
            "ran_pars": tidy_variance_components,
            "ran_vals": tidy_group_effects,
            "auxiliary": tidy_sigma,
        }
        requested_effects = check_effects(effects, builders)
        parts = {effect: builders[effect](model, level) for effect in requested_effects}
        if check_bool("exponentiate", exponentiate) and "fixed" in parts:
            table = parts["fixed"]
            transformed_columns = table.columns.intersection(["estimate", "conf.low", "conf.high"])
            table[transformed_columns] = np.exp(table[transformed_columns])
            table["std.error"] *= table["estimate"]
        if all(part is None for part in parts.values()):
            raise UsageError(
                f"This {state.family.name} model has no {' or '.join(requested_effects)} parameters."
            )
        return pd.concat(parts.values(), ignore_index=True)

    def vcov(self, model: TrainedModel) -> pd.DataFrame:
        covariance = np.atleast_2d(np.cov(model.state.posterior.pool_chains("coefficients").T))
        return label_matrix(expand_aliased_terms(covariance, model.state.kept), model.coefficient_names)

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: StanFit = model.state
        posterior = state.posterior
        sigma = np.median(posterior.draws.get("sigma", 1.0))
        draw_count = posterior.stats["diverging"].size
        return pd.DataFrame(
            [{"algorithm": "sampling", "pss": draw_count, "nobs": state.row_count, "sigma": sigma}]
        )

    def summary(self, model: TrainedModel, prob: float = 0.9) -> FitSummary:
        state: StanFit = model.state
        table = self.tidy(model, ["fixed", "ran_pars" if state.groups else "auxiliary"], True, prob)
        lines = [f"Family: {state.family!r}; {state.row_count:,} rows", state.posterior.diagnostics.message]
        return FitSummary(table.drop(columns="group", errors="ignore"), lines)

    def format_fit(self, model: TrainedModel) -> str:
        table, lines, _ = self.summary(model)
        renamed = table.rename(columns={"estimate": "Median", "std.error": "MAD_SD"})
        return repr(FitSummary(renamed[["term", "Median", "MAD_SD"]], lines))

    def extract(self, model: TrainedModel) -> Any:
        return model.state.posterior.to_arviz()


class _StanCountEngine(_StanEngine):
    default_family = poisson()

    def predict_pred_int(self, state: StanFit, design: Design, level: float) -> Interval:
        def compute_count_interval(expected: np.ndarray) -> np.ndarray:
            means = np.minimum(expected.T, 1e18)  # the largest mean that NumPy's Poisson sampler accepts
            counts = [np.random.default_rng(state.noise_seed).poisson(row) for row in means]
            return _compute_interval(np.transpose(counts), level)

        return Interval(*_summarise_rows(state, design, compute_count_interval))


class _StanBinaryEngine(_StanEngine):
    modes, max_classes = CLASSIFICATION, 2
    default_family = binomial()

    def predict_prob(self, state: StanFit, design: Design) -> np.ndarray:
        """As in R: the probability at the mean coefficients, or the mean probability with random effects."""
        if state.groups:
            return to_two_class_probabilities(self.predict_numeric(state, design))
        eta = design.compute_linear_predictor(state.coefficients.mean(axis=1))
        return to_two_class_probabilities(LINKS[state.family.link].inverse(eta))

    def predict_conf_int(self, state: StanFit, design: Design, level: float) -> Interval:
        return to_two_class_interval(*super().predict_conf_int(state, design, level))

    def predict_pred_int(self, state: StanFit, design: Design, level: float) -> Interval:
        """Return the interval of a new outcome, coded as 0 or 1."""
        probability, tail = self.predict_numeric(state, design), (1 - level) / 2
        return to_two_class_interval(
            1.0 * (probability > 1 - tail),
            1.0 * (probability > tail),
            np.sqrt(probability * (1 - probability)),
        )


@register_engine
class LinearStan(_StanEngine):
    model, name = "linear_reg", "stan"


@register_engine
class LinearPymc(LinearStan):
    name = "pymc"


@register_engine
class LinearStanGlmer(LinearStan):
    name, specials = "stan_glmer", ("offset", "groups")


@register_engine
class LogisticStan(_StanBinaryEngine):
    model, name = "logistic_reg", "stan"


@register_engine
class LogisticPymc(LogisticStan):
    name = "pymc"


@register_engine
class LogisticStanGlmer(LogisticStan):
    name, specials = "stan_glmer", ("offset", "groups")


@register_engine
class PoissonStan(_StanCountEngine):
    model, name = "poisson_reg", "stan"


@register_engine
class PoissonPymc(PoissonStan):
    name = "pymc"


@register_engine
class PoissonStanGlmer(PoissonStan):
    name, specials = "stan_glmer", ("offset", "groups")


def get_fit_posterior(fitted: ModelFit) -> Posterior:
    if not isinstance(fitted.model.state, StanFit):
        raise UsageError(
            f'A fit of {fitted.node.describe_location()} has no posterior. Use set_engine("stan").'
        )
    return fitted.model.state.posterior


register_posterior_methods(ModelFit, get_fit_posterior)
