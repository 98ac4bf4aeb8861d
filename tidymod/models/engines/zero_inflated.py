"""The zeroinfl engine: count models with excess zeros."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_choice
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_full_rank_matrix, drop_zero_weight_rows, expand_aliased_terms
from tidymod.models.checks import check_iteration_limit
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.solvers.zero_inflated import COUNT_DISTRIBUTIONS, LINKS, fit_zero_inflated


class ZeroinflFit(NamedTuple):
    coefficients: np.ndarray  # those of the count part, then those of the zero part
    covariance: np.ndarray
    theta: float | None  # the negative binomial's size
    dist: str
    link: str
    log_likelihood: float
    rows: int


def _check_counts(name: str, y: np.ndarray) -> None:
    if (is_invalid := (y < 0) | (y != np.round(y))).any():
        raise DataError(f"The outcome {name!r} must hold counts, but it has the value {y[is_invalid][0]:g}.")
    if y.all() or not y.any():
        raise DataError(f"A zero-inflated model needs both zeros and counts above zero in {name!r}.")


@register_engine
class Zeroinfl(LikelihoodEngine):
    model, name = "poisson_reg", "zeroinfl"
    call = "tidymod.solvers.zero_inflated.fit_zero_inflated"
    specials = ("offset", "second")
    checks = {
        "dist": partial(check_choice, choices=COUNT_DISTRIBUTIONS),
        "link": partial(check_choice, choices=LINKS),
        "maxit": check_iteration_limit,
    }

    def fit(
        self, design: Design, dist: str = "poisson", link: str = "logit", maxit: int = 200
    ) -> ZeroinflFit:
        design = drop_zero_weight_rows(design)
        _check_counts(design.layout.outcomes[0], design.y)
        x, count_kept = build_full_rank_matrix(design, design.layout.parts[0])
        z, zero_kept = (
            (x, count_kept)
            if design.second is None
            else build_full_rank_matrix(design.second, design.layout.parts[1])
        )
        fit = fit_zero_inflated(
            x,
            z,
            design.y,
            dist,
            link,
            weights=design.case_weights,
            count_offset=design.offset_or_zero,
            zero_offset=_get_zero_design(design).offset_or_zero,
            max_steps=maxit,
        )
        self.warn_if_not_converged(fit.converged)
        kept, estimates = np.append(count_kept, zero_kept), fit.coefficients
        covariance = expand_aliased_terms(fit.covariance[: len(estimates), : len(estimates)], kept)
        return ZeroinflFit(
            expand_aliased_terms(estimates, kept),
            covariance,
            fit.theta,
            dist,
            link,
            fit.log_likelihood,
            len(x),
        )

    def predict_raw(self, state: ZeroinflFit, design: Design) -> dict[str, np.ndarray]:
        """Return the mean of the count part, and the probability of a structural zero."""
        count_coefficients, zero_coefficients = np.split(
            np.nan_to_num(state.coefficients), [design.intercept + len(design.columns)]
        )
        log_zero_probability = LINKS[state.link].compute_log_cdf(
            _get_zero_design(design).compute_linear_predictor(zero_coefficients)
        )
        return {
            ".pred_count": np.exp(design.compute_linear_predictor(count_coefficients)),
            ".pred_zero": np.exp(log_zero_probability),
        }

    def predict_numeric(self, state: ZeroinflFit, design: Design) -> np.ndarray:
        mean, zero_probability = self.predict_raw(state, design).values()
        return mean * (1 - zero_probability)

    def _list_terms(self, model: TrainedModel) -> list[tuple[str, str]]:
        """Return the model part and the name of each coefficient."""
        parts = {"count": model.layout.parts[0], "zero": model.layout.parts[-1]}
        return [(part_name, name) for part_name, part in parts.items() for name in part.coefficient_names]

    def get_term_names(self, model: TrainedModel) -> list[str]:
        return [f"{part_name}_{name}" for part_name, name in self._list_terms(model)]

    def tidy(
        self,
        model: TrainedModel,
        type: str = "count",
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        check_choice("type", type, ("count", "zero", "all"))
        table = self.tabulate_coefficients(
            model, conf_int=conf_int, conf_level=conf_level, exponentiate=exponentiate
        )
        part_names, table["term"] = zip(*self._list_terms(model), strict=True)
        table.insert(1, "type", part_names)
        return table if type == "all" else table[table["type"] == type].reset_index(drop=True)

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: ZeroinflFit = model.state
        parameter_count = int(np.isfinite(state.coefficients).sum()) + (state.theta is not None)
        return state.log_likelihood, parameter_count, state.rows

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        state: ZeroinflFit = model.state
        theta = "" if state.theta is None else f" (theta = {state.theta:.5g})"
        return [
            f"Counts: {state.dist}{theta} with log link. Zeros: binomial with {state.link} link.",
            f"Log-likelihood: {state.log_likelihood:.6g} on {self.log_likelihood(model)[1]} Df",
        ]


def _get_zero_design(design: Design) -> Design:
    """Return the design of the zero part. Without `|` in the formula, it is that of the count part."""
    return design if design.second is None else design.second
