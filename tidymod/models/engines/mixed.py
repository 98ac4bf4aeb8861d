"""The lmer engine for linear models with random effects, and the base class that it shares with glmer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, FormulaError, warn
from tidymod.core.validation import check_bool
from tidymod.formulas.design import Design, RandomEffectGroup
from tidymod.models.aliasing import (
    build_full_rank_matrix,
    build_intercept_matrix,
    drop_zero_weight_rows,
    expand_aliased_terms,
)
from tidymod.models.coefficients import check_effects
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.solvers.mixed import Grouping, fit_mixed

_TIDY_COLUMNS = [
    "effect",
    "group",
    "level",
    "term",
    "estimate",
    "std.error",
    "statistic",
    "p.value",
    "conf.low",
    "conf.high",
]


class RandomTerm(NamedTuple):
    """The estimates for one `(x | g)` term."""

    group: str
    names: list[str]
    levels: tuple[str, ...]
    covariance: np.ndarray
    effects: np.ndarray  # the conditional modes, one row per level


class LmerFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    sigma: float
    random: tuple[RandomTerm, ...]  # in the formula's order
    criterion: float
    reml: bool
    rows: int
    singular: bool


def _check_estimable(
    group: RandomEffectGroup, level_count: int, effect_count: int, has_residual: bool
) -> None:
    row_count = len(group.codes)
    if not effect_count:
        raise FormulaError(f"A random effect of {group.name!r} has no terms. Write (1 | {group.name}).")
    if level_count < 2:
        raise DataError(f"The grouping {group.name!r} has one level in training; it needs two or more.")
    if has_residual and level_count * effect_count >= row_count:
        raise DataError(
            f"The grouping {group.name!r} has {level_count * effect_count:,} random effects for "
            f"{row_count:,} rows, so their variance cannot be separated from the residual variance. "
            "Use fewer effects, or larger groups."
        )


class RandomStructure:
    """The random effects of a design, merged by grouping as the solvers take them."""

    def __init__(self, design: Design, engine_name: str, has_residual: bool) -> None:
        if not design.groups:
            raise FormulaError(
                f'The {engine_name} engine needs a random effect, as in "y ~ x + (1 | group)". In a '
                "workflow, give that formula to add_model()."
            )
        self.design = design
        self.observed_codes: dict[str, np.ndarray] = {}
        self.groupings: dict[str, Grouping] = {}
        self.spans: list[slice] = []
        for group in design.groups:
            if group.name not in self.groupings:
                self.observed_codes[group.name], codes = np.unique(group.codes, return_inverse=True)
                self.groupings[group.name] = Grouping(codes, [])
            terms: Any = self.groupings[group.name].terms
            start = sum(term.shape[1] for term in terms)
            terms.append(build_intercept_matrix(group.effects))
            self.spans.append(slice(start, start + terms[-1].shape[1]))
            _check_estimable(group, len(self.observed_codes[group.name]), terms[-1].shape[1], has_residual)

    def split_estimates(
        self, variances: Sequence[np.ndarray], modes: Sequence[np.ndarray]
    ) -> tuple[RandomTerm, ...]:
        """Return the estimates of each term of the formula, given those of each grouping."""
        design, random_terms = self.design, []
        for group, (part, *_), span in zip(
            design.groups, design.layout.random_effects, self.spans, strict=True
        ):
            grouping_index = list(self.groupings).index(group.name)
            effects = np.zeros((len(group.levels), span.stop - span.start))
            effects[self.observed_codes[group.name]] = modes[grouping_index][:, span]
            covariance = variances[grouping_index][span, span]
            random_terms.append(
                RandomTerm(group.name, part.coefficient_names, group.levels, covariance, effects)
            )
        return tuple(random_terms)


class MixedEngine(LikelihoodEngine):
    """An engine whose state has the `RandomTerm` records `random`, and the row count `rows`."""

    specials = ("offset", "groups")

    def warn_if_singular(self, singular: bool) -> None:
        if singular:
            warn(
                f"The {self.name} fit is singular: a variance is 0, or a correlation is 1 or -1. "
                "Try fewer effects."
            )

    def compute_conditional_predictor(self, state: Any, design: Design) -> np.ndarray:
        """Return the linear predictor with each row's random effects. Unseen levels contribute zero."""
        total = design.compute_linear_predictor(np.nan_to_num(state.coefficients))
        for group, term in zip(design.groups, state.random, strict=True):
            random_effect = np.einsum(
                "ij,ij->i", build_intercept_matrix(group.effects), term.effects[group.codes]
            )
            total += np.where(group.codes < 0, 0, random_effect)
        return total

    def count_parameters(self, state: Any) -> int:
        """Return the number of fixed effects, variances and covariances, without a residual variance."""
        variances = sum(len(term.names) * (len(term.names) + 1) // 2 for term in state.random)
        return int(np.isfinite(state.coefficients).sum()) + variances

    def tabulate_effects(self, model: TrainedModel, effects: Any, **options: Any) -> pd.DataFrame:
        builders = {
            "fixed": lambda: self.tabulate_coefficients(model, **options),
            "ran_pars": lambda: _tidy_variance_components(model.state),
            "ran_vals": lambda: _tidy_conditional_modes(model.state, {}),
            "ran_coefs": lambda: _tidy_conditional_modes(model.state, self.coef(model).dropna().to_dict()),
        }
        parts = [builders[effect]().assign(effect=effect) for effect in check_effects(effects, builders)]
        table = pd.concat(parts, ignore_index=True)
        return table[[name for name in _TIDY_COLUMNS if name in table]]

    def format_random_effects(self, state: Any, criterion_line: str) -> list[str]:
        groups = "; ".join(f"{term.group}, {len(term.levels)}" for term in _sort_random_terms(state).values())
        return [
            "Random effects:",
            _tidy_variance_components(state).to_string(index=False, float_format="{:.4f}".format),
            criterion_line,
            f"Number of obs: {state.rows}, groups: {groups}",
        ]


@register_engine
class Lmer(MixedEngine):
    model, name = "linear_reg", "lmer"
    statistic_name = "t"
    call = "tidymod.solvers.mixed.fit_mixed"
    checks = {"REML": check_bool}
    keeps_training_data = True  # anova() refits by maximum likelihood

    def fit(self, design: Design, REML: bool = True) -> LmerFit:
        design = drop_zero_weight_rows(design)
        structure = RandomStructure(design, self.name, has_residual=True)
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])
        fit = fit_mixed(
            x, design.y_minus_offset, list(structure.groupings.values()), design.case_weights, REML
        )
        self.warn_if_not_converged(fit.converged)
        self.warn_if_singular(fit.singular)
        random_terms = structure.split_estimates(fit.variances, fit.effects)
        fixed = expand_aliased_terms(fit.coefficients, kept), expand_aliased_terms(fit.covariance, kept)
        return LmerFit(*fixed, fit.sigma, random_terms, fit.criterion, REML, len(x), fit.singular)

    def predict_numeric(self, state: LmerFit, design: Design) -> np.ndarray:
        """Predict at the population level, without random effects, as in R's multilevelmod."""
        return design.compute_linear_predictor(np.nan_to_num(state.coefficients))

    def predict_raw(self, state: LmerFit, design: Design) -> dict[str, np.ndarray]:
        return {".pred": self.compute_conditional_predictor(state, design)}

    def tabulate_coefficients(self, model: TrainedModel, **options: Any) -> pd.DataFrame:
        return super().tabulate_coefficients(model, has_p_values=False, **options)

    def tidy(
        self,
        model: TrainedModel,
        effects: Any = ("fixed", "ran_pars"),
        conf_int: bool = False,
        conf_level: float = 0.95,
    ) -> pd.DataFrame:
        return self.tabulate_effects(model, effects, conf_int=conf_int, conf_level=conf_level)

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: LmerFit = model.state
        return -state.criterion / 2, self.count_parameters(state) + 1, state.rows

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: LmerFit = model.state
        row = {
            "nobs": state.rows,
            "sigma": state.sigma,
            **self.compute_information_criteria(model),
            "REMLcrit" if state.reml else "deviance": state.criterion,
            "df.residual": state.rows - self.log_likelihood(model)[1],
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: LmerFit = model.state
        name = "REML criterion" if state.reml else "Deviance"
        return self.format_random_effects(state, f"{name} at convergence: {state.criterion:.4f}")


def _sort_random_terms(state: Any) -> dict[str, RandomTerm]:
    """Return the terms in lme4's order, by descending level count. A repeated group gets a numeric suffix."""
    terms_by_name: dict[str, RandomTerm] = {}
    for term in sorted(state.random, key=lambda term: -len(term.levels)):
        duplicate_count = sum(other.group == term.group for other in terms_by_name.values())
        terms_by_name[f"{term.group}.{duplicate_count}" if duplicate_count else term.group] = term
    return terms_by_name


def _tidy_variance_components(state: Any) -> pd.DataFrame:
    rows = []
    for group, term in _sort_random_terms(state).items():
        deviations, names = np.sqrt(term.covariance.diagonal()), term.names
        for i, name in enumerate(names):
            rows.append((group, f"sd__{name}", deviations[i]))
            for j in range(i + 1, len(names)):
                product = deviations[i] * deviations[j]
                correlation = term.covariance[i, j] / product if product else np.nan
                rows.append((group, f"cor__{name}.{names[j]}", correlation))
    if isinstance(state, LmerFit):
        rows.append(("Residual", "sd__Observation", state.sigma))
    return pd.DataFrame(rows, columns=["group", "term", "estimate"])


def _tidy_conditional_modes(state: Any, fixed: dict[str, float]) -> pd.DataFrame:
    """Return each level's random effects plus the `fixed` effects."""
    groups: dict[tuple[str, tuple[str, ...]], dict[str, Any]] = {}
    for term in _sort_random_terms(state).values():
        values = groups.setdefault((term.group, term.levels), dict(fixed))
        values |= {
            name: values.get(name, 0) + random_effect
            for name, random_effect in zip(term.names, term.effects.T, strict=True)
        }
    parts = [
        pd.DataFrame({"group": group, "level": levels, "term": name, "estimate": estimate})
        for (group, levels), values in groups.items()
        for name, estimate in values.items()
    ]
    return pd.concat(parts)
