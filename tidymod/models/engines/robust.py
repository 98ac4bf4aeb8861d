"""The rlm engine: linear regression that resists outliers in the outcome."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, warn
from tidymod.formulas.design import Design
from tidymod.models.aliasing import build_full_rank_matrix, drop_zero_weight_rows, expand_aliased_terms
from tidymod.models.checks import check_iteration_limit, check_positive, make_choice_check
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.likelihood import LikelihoodEngine
from tidymod.solvers.families import gaussian
from tidymod.solvers.robust import PSI_FUNCTIONS, fit_robust

_CONSTANT_NAMES = ("k", "a", "b", "c")


class RlmFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    scale: float
    converged: bool
    deviance: float
    log_likelihood: float  # of normal errors, at the robust coefficients
    row_count: int


@register_engine
class Rlm(LikelihoodEngine):
    model, name = "linear_reg", "rlm"
    call = "tidymod.solvers.robust.fit_robust"
    specials = ("offset",)
    checks = {
        "psi": make_choice_check(*PSI_FUNCTIONS),
        "maxit": check_iteration_limit,
        **dict.fromkeys((*_CONSTANT_NAMES, "acc"), check_positive),
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        psi = arguments.get("psi", "huber")
        defaults = PSI_FUNCTIONS[psi].__kwdefaults__ or {}
        if unused_names := [name for name in _CONSTANT_NAMES if name in arguments and name not in defaults]:
            raise ArgumentError(f"psi={psi!r} has no constant `{unused_names[0]}`.")
        if psi == "hampel":
            a, b, c = (arguments.get(name, defaults[name]) for name in "abc")
            if not a <= b < c:
                raise ArgumentError(f'psi="hampel" needs a <= b < c, not {a:g}, {b:g} and {c:g}.')

    def fit(
        self,
        design: Design,
        psi: str = "huber",
        k: float | None = None,
        a: float | None = None,
        b: float | None = None,
        c: float | None = None,
        maxit: int = 20,
        acc: float = 1e-4,
    ) -> RlmFit:
        design = drop_zero_weight_rows(design)
        x, kept = build_full_rank_matrix(design, design.layout.parts[0])
        if len(x) <= x.shape[1]:
            raise DataError(
                f"The rlm engine needs more rows than the {x.shape[1]} coefficients, but has {len(x)}."
            )
        constants = {name: value for name, value in zip(_CONSTANT_NAMES, (k, a, b, c), strict=True) if value}
        y, weights = design.y_minus_offset, design.row_weights
        roots = np.sqrt(weights)
        fit = fit_robust(x * roots[:, None], y * roots, partial(PSI_FUNCTIONS[psi], **constants), acc, maxit)
        if not fit.converged:
            warn(f"The rlm fit did not converge in {maxit} steps. Raise `maxit`.")
        means = x @ fit.coefficients
        deviance = float(weights @ np.square(y - means))
        return RlmFit(
            expand_aliased_terms(fit.coefficients, kept),
            expand_aliased_terms(fit.covariance, kept),
            fit.scale,
            fit.converged,
            deviance,
            float(gaussian().compute_log_likelihood(y, weights, means, deviance)),
            len(x),
        )

    def predict_numeric(self, state: RlmFit, design: Design) -> np.ndarray:
        return design.compute_linear_predictor(np.nan_to_num(state.coefficients))

    def tabulate_coefficients(self, model: TrainedModel, **options: Any) -> pd.DataFrame:
        return super().tabulate_coefficients(model, has_p_values=False, **options)

    def tidy(self, model: TrainedModel, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        return self.tabulate_coefficients(model, conf_int=conf_int, conf_level=conf_level)

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        state: RlmFit = model.state
        return state.log_likelihood, int(np.isfinite(state.coefficients).sum()) + 1, state.row_count

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        state: RlmFit = model.state
        row = {
            "sigma": state.scale,
            "converged": state.converged,
            **self.compute_information_criteria(model),
            "deviance": state.deviance,
            "nobs": state.row_count,
        }
        return pd.DataFrame([row])

    def format_summary_lines(self, model: TrainedModel) -> list[str]:
        return [f"Scale estimate: {model.state.scale:.4g}"]
