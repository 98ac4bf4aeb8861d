"""Bayesian versions of the tests. Each model uses sufficient statistics, so its cost is independent of the
row count.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, UsageError, suggest_closest_match
from tidymod.core.validation import check_number
from tidymod.inference.classical import get_mean_effect_name
from tidymod.inference.results import BayesianTest
from tidymod.inference.statistics import Moments, compute_expected_counts, compute_pearson_statistic
from tidymod.solvers.posterior.priors import DEFAULT_PRIOR_SCALE
from tidymod.solvers.posterior.sampling import Density, SamplingOptions, sample_posterior

MAX_BAYESIAN_CELLS = 1000


class EffectModel(NamedTuple):
    method: str
    effect: str
    density: Density
    initial_point: np.ndarray
    # Maps posterior draws of the parameters, one per row, to draws of the effect.
    compute_effect: Callable[[np.ndarray], np.ndarray]
    null: float
    rope: float
    bounds: tuple[float, float] = (-np.inf, np.inf)
    uses_log_scale: bool = False


def run_bayesian_test(model: EffectModel, side: str, level: float, options: dict[str, Any]) -> BayesianTest:
    option_names = ("rope", *SamplingOptions._fields)
    if unknown_names := options.keys() - option_names:
        name = min(unknown_names)
        raise UsageError(
            f"A Bayesian test has no argument `{name}`. {suggest_closest_match(name, option_names)}"
        )
    rope = check_number("rope", options.pop("rope", model.rope), 0)
    posterior = sample_posterior(
        model.density,
        model.initial_point,
        lambda q, rng: {"effect": model.compute_effect(q)},
        SamplingOptions(**options),
    )
    return BayesianTest(
        f"Bayesian {model.method}",
        model.effect,
        posterior,
        float(model.null),
        rope,
        level,
        side,
        model.bounds,
        model.uses_log_scale,
    )


def _compute_normal_log_density(
    counts: np.ndarray, means: np.ndarray, squares: np.ndarray, q: np.ndarray
) -> Any:
    """Return the log density and gradient. `q` is the group means, then per-group or pooled log standard
    deviations.
    """
    mu, log_sigma = q[: len(counts)], q[len(counts) :]
    precision = np.exp(-2 * log_sigma)
    differences = means - mu
    sigma = np.exp(log_sigma)
    scaled_squares = (squares + counts * differences * differences) * precision
    prior = np.sum(log_sigma - sigma) - mu @ mu / (2 * DEFAULT_PRIOR_SCALE**2)
    log_sigma_gradient = (scaled_squares - counts).reshape(len(log_sigma), -1).sum(axis=1) + 1 - sigma
    mu_gradient = counts * differences * precision - mu / DEFAULT_PRIOR_SCALE**2
    return prior - np.sum(counts * log_sigma + scaled_squares / 2), np.concatenate(
        [mu_gradient, log_sigma_gradient]
    )


def build_mean_model(groups: list[Moments], mu: float, paired: bool, pooled: bool) -> EffectModel:
    counts, group_means, variances = np.nan_to_num(np.array(groups, dtype=float)).T
    squares = variances * (counts - 1)
    grand_mean = counts @ group_means / counts.sum()
    if not (pooled or squares.all()):
        raise ArgumentError(
            "One group is constant, so its standard deviation has no posterior. Use var_equal=True."
        )
    scale = np.sqrt((squares.sum() + counts @ np.square(group_means - grand_mean)) / (counts.sum() - 1))
    scaled_means = (group_means - grand_mean) / scale
    has_two_groups = len(groups) == 2
    scaled_sigma = np.sqrt([squares.sum() / counts.sum()] if pooled else variances) / scale
    density = partial(_compute_normal_log_density, counts, scaled_means, squares / scale**2)

    def compute_effect(q: np.ndarray) -> np.ndarray:
        return scale * (q[:, 0] - q[:, 1]) if has_two_groups else grand_mean + scale * q[:, 0]

    return EffectModel(
        "t-test",
        get_mean_effect_name(groups, paired),
        density,
        np.r_[scaled_means, np.log(scaled_sigma)],
        compute_effect,
        mu,
        scale / 10,
    )


def _compute_gamma_log_density(shapes: np.ndarray, q: np.ndarray) -> Any:
    """Return the log density and gradient of gamma variables equal to `shapes` * softplus(q) / log(2).

    Both tails are then linear in `q`. On the log scale, the steep upper tail can make the sampler diverge.
    """
    softplus, sigmoid = np.logaddexp(0, q), (1 + np.tanh(q / 2)) / 2
    ratio = softplus / np.log(2)
    log_density = shapes @ (np.log(ratio) - ratio + 1) + np.sum(np.log(sigmoid / softplus))
    return log_density, sigmoid * ((shapes - 1) / softplus - shapes / np.log(2)) + 1 - sigmoid


def _build_gamma_model(
    method: str, effect: str, shapes: np.ndarray, compute_effect: Any, *model_fields: Any
) -> EffectModel:
    """Build a model whose effect is a function of Poisson means, beta or Dirichlet once normalized."""
    flat_shapes = shapes.ravel()
    if len(flat_shapes) > MAX_BAYESIAN_CELLS:
        raise ArgumentError(
            f"A Bayesian test takes up to {MAX_BAYESIAN_CELLS:,} cells, not {len(flat_shapes):,}. Pool "
            "levels."
        )

    def compute_effect_from_draws(q: np.ndarray) -> np.ndarray:
        return compute_effect((flat_shapes * np.logaddexp(0, q) / np.log(2)).reshape(-1, *shapes.shape))

    return EffectModel(
        method,
        effect,
        partial(_compute_gamma_log_density, flat_shapes),
        np.zeros(len(flat_shapes)),
        compute_effect_from_draws,
        *model_fields,
    )


def build_rate_model(x: np.ndarray, exposures: np.ndarray, r: float) -> EffectModel:
    def compute_effect(means: np.ndarray) -> np.ndarray:
        event_rates = means / exposures
        return event_rates[:, 0] if len(x) == 1 else event_rates[:, 0] / event_rates[:, 1]

    effect = "event rate" if len(x) == 1 else "rate ratio"
    return _build_gamma_model("Poisson test", effect, x + 0.5, compute_effect, r, 0.1, (0, np.inf), True)


def build_proportion_model(x: np.ndarray, n: np.ndarray, p: Any) -> EffectModel:
    table = np.array([x, n - x])
    if len(x) > 1 and p is not None:
        raise ArgumentError("A Bayesian test accepts `p` only for one group. Test each group separately.")
    if len(x) > 2:
        return build_association_model(table, None)._replace(method="proportions test")

    def compute_effect(means: np.ndarray) -> np.ndarray:
        probabilities = means[:, 0] / means.sum(axis=1)
        return probabilities[:, 0] if len(x) == 1 else probabilities[:, 0] - probabilities[:, 1]

    effect, null, lower_bound = ("p", p[0], 0) if len(x) == 1 else ("difference in proportions", 0, -1)
    return _build_gamma_model(
        "proportions test", effect, table + 1, compute_effect, null, 0.05, (lower_bound, 1)
    )


def build_association_model(table: np.ndarray, p: Any) -> EffectModel:
    def compute_effect(means: np.ndarray) -> np.ndarray:
        probabilities = means / means.sum(axis=(1, 2), keepdims=True)
        effect_size = np.sqrt(
            compute_pearson_statistic(
                probabilities, compute_expected_counts(probabilities) if p is None else p
            )
            / max(min(table.shape) - 1, 1)
        )
        return effect_size * np.sign(np.linalg.det(probabilities)) if table.shape == (2, 2) else effect_size

    effect, bounds = ("Cohen's w", (0, np.inf)) if p is not None else ("Cramer's V", (0, 1))
    effect, bounds = ("phi", (-1, 1)) if table.shape == (2, 2) else (effect, bounds)
    return _build_gamma_model("chi-squared test", effect, table + 1, compute_effect, 0, 0.1, bounds)


def _compute_correlation_log_density(df: int, r: float, q: np.ndarray) -> Any:
    """Return the log density and gradient for standardized data, with the means integrated out.

    `q` is Fisher's z and the two log standard deviations.
    """
    z, log_sigma = q[0], q[1:]
    cosh, sinh, inverse_sigma = np.cosh(z), np.sinh(z), np.exp(-log_sigma)
    squares, cross = inverse_sigma @ inverse_sigma, r * inverse_sigma[0] * inverse_sigma[1]
    quadratic_form = cosh * (cosh * squares / 2 - sinh * cross)
    log_density = (
        (df - 2) * np.log(cosh) - df * quadratic_form - np.sum((df - 1) * log_sigma + 1 / inverse_sigma)
    )
    z_gradient = (df - 2) * sinh / cosh - df * (cosh * sinh * squares - (cosh * cosh + sinh * sinh) * cross)
    log_sigma_gradient = (
        df * cosh * (cosh * inverse_sigma * inverse_sigma - sinh * cross) - (df - 1) - 1 / inverse_sigma
    )
    return log_density, np.append(z_gradient, log_sigma_gradient)


def build_correlation_model(r: float, row_count: int) -> EffectModel:
    if abs(r) > 1 - 1e-9:
        raise ArgumentError(
            "The two variables are perfectly collinear, so their correlation has no posterior."
        )
    density = partial(_compute_correlation_log_density, row_count - 1, r)
    start = np.array([np.arctanh(r), 0, 0])
    return EffectModel(
        "correlation test", "correlation", density, start, lambda q: np.tanh(q[:, 0]), 0, 0.05, (-1, 1)
    )
