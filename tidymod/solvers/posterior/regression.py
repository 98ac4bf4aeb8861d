"""The models of rstanarm's `stan_glm` and `stan_glmer`, with its default priors."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import ArgumentError, DataError
from tidymod.solvers.families import Family, gaussian
from tidymod.solvers.posterior.balanced_gaussian import BalancedGaussianDensity
from tidymod.solvers.posterior.draws import Posterior
from tidymod.solvers.posterior.gaussian import GaussianDensity
from tidymod.solvers.posterior.generalized import GeneralizedDensity
from tidymod.solvers.posterior.priors import Decov, Prior, check_decov, check_prior, exponential, normal
from tidymod.solvers.posterior.sampling import SAMPLING_CHECKS, SamplingOptions, sample_posterior
from tidymod.solvers.posterior.variance_components import RandomEffectTerm, VarianceComponents

_FLAT_PRIOR_SCALE = 1e4  # a flat prior is a normal with this scale, in standard deviations of the data
# limits beyond which `BalancedGaussianDensity` is not tried
_MAX_BALANCED_EFFECTS, _MAX_BALANCED_SOURCES = 600, 8
_SUPPORTED_LINKS = {
    "gaussian": ("identity",),
    "binomial": ("logit", "probit", "cloglog", "cauchit"),
    "poisson": ("log",),
}


class RegressionPriors(NamedTuple):
    """None is a flat prior. The intercept's is for centred predictors."""

    prior: Prior | None = normal(autoscale=True)
    prior_intercept: Prior | None = Prior("normal", None, autoscale=True)  # no location: the outcome's mean
    prior_aux: Prior | None = exponential(autoscale=True)
    prior_covariance: Decov = Decov()


REGRESSION_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "prior": check_prior,
    "prior_intercept": check_prior,
    "prior_aux": partial(check_prior, positive=True),
    "prior_covariance": check_decov,
    **SAMPLING_CHECKS,
}


def split_options(options: Mapping[str, Any]) -> tuple[RegressionPriors, SamplingOptions]:
    """Split `options`, already validated by `REGRESSION_CHECKS`, into priors and sampling options."""
    priors = {name: value for name, value in options.items() if name in RegressionPriors._fields}
    return RegressionPriors(**priors), SamplingOptions(
        **{name: options[name] for name in options.keys() - priors.keys()}
    )


class RegressionProblem(NamedTuple):
    x: np.ndarray  # without the intercept's column
    y: np.ndarray  # for the binomial family, proportions of `weights` trials
    family: Family = gaussian()
    intercept: bool = True
    weights: np.ndarray | None = None  # each multiplies its row's log-likelihood
    offset: np.ndarray | None = None
    terms: Sequence[RandomEffectTerm] = ()


def check_sampled_family(family: Family) -> Family:
    if family.link not in _SUPPORTED_LINKS.get(family.name, ()):
        supported = "; ".join(f"{name} with {', '.join(links)}" for name, links in _SUPPORTED_LINKS.items())
        raise ArgumentError(f"A Bayesian fit cannot use {family!r}. Its families and links are {supported}.")
    return family


class StandardizedRegression:
    """A regression on standardized columns, with transformed priors and the inverse transform."""

    def __init__(self, problem: RegressionProblem, priors: RegressionPriors) -> None:
        x, y, family = problem.x, np.asarray(problem.y, dtype=float), check_sampled_family(problem.family)
        self.intercept_count = int(problem.intercept)
        self.terms = problem.terms
        self.is_gaussian = family.name == "gaussian"
        if self.is_gaussian and not np.ptp(y):
            raise DataError(f"Every value of the outcome is {y[0]:g}, so there is no spread to model.")
        if family.name == "poisson" and (y % 1).any():
            raise DataError(f"The poisson family needs whole counts, not {y[y % 1 != 0][0]:g}.")
        self.outcome_scale = y.std(ddof=1) if self.is_gaussian else 1.0
        self.outcome_center = y.mean() if self.is_gaussian and problem.intercept else 0.0
        self.centres = x.mean(axis=0) * self.intercept_count
        self.deviations = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, ddof=int(len(x) > 1)), 1)
        x = np.column_stack([np.ones((len(y), self.intercept_count)), (x - self.centres) / self.deviations])
        weights = np.ones(len(y)) if problem.weights is None else problem.weights
        offset = 0.0 if problem.offset is None else problem.offset
        coefficient_priors = self._standardize_priors(priors, family)
        self.model: Any
        if self.is_gaussian:
            self.model = self._build_gaussian_density(
                x,
                (y - offset - self.outcome_center) / self.outcome_scale,
                weights,
                coefficient_priors,
                priors,
            )
        else:
            components = VarianceComponents(self.terms, priors.prior_covariance)
            self.model = GeneralizedDensity(
                x, y, weights, offset, family, coefficient_priors, components, problem.intercept
            )

    def _standardize_priors(self, priors: RegressionPriors, family: Family) -> list[tuple[slice, Prior]]:
        def standardize_prior(name: str, units: np.ndarray, origin: float) -> Prior:
            prior, default = getattr(priors, name), RegressionPriors._field_defaults[name]
            if prior is None:
                prior = Prior("normal", origin, _FLAT_PRIOR_SCALE, autoscale=True)
            if prior.location is None:
                prior = prior.replace(location=origin)
            # Match the logit prior's width on the probability scale.
            if family.link == "probit" and prior.scale is default.scale:
                prior = prior.replace(scale=prior.scale * 4 / math.sqrt(2 * math.pi))
            prior = prior.broadcast_to(name, len(units), units)
            return prior.replace(location=(prior.location - origin) / units, scale=prior.scale / units)

        slope_prior = standardize_prior("prior", self.outcome_scale / self.deviations, 0)
        if not self.intercept_count:
            return [(slice(len(self.centres)), slope_prior)]
        units = np.array([self.outcome_scale])
        intercept_prior = standardize_prior("prior_intercept", units, self.outcome_center)
        return [(slice(1), intercept_prior), (slice(1, 1 + len(self.centres)), slope_prior)]

    def _build_gaussian_density(
        self,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        coefficient_priors: list[Any],
        priors: RegressionPriors,
    ) -> BalancedGaussianDensity | GaussianDensity:
        from scipy.sparse import csr_array, hstack

        location, scale, df = (
            np.concatenate([getattr(p, name) for _, p in coefficient_priors])
            for name in ("location", "scale", "df")
        )
        prior = Prior("student_t", location, scale, df)
        aux = (priors.prior_aux or exponential(1 / _FLAT_PRIOR_SCALE, True)).broadcast_to(
            "prior_aux", 1, self.outcome_scale
        )
        # The prior of sigma is a half distribution that starts at its location, which must then be zero.
        if aux.location.any():
            raise ArgumentError("`prior_aux` must have the location 0.")
        aux = Prior(aux.name, 0.0, aux.scale[0] / self.outcome_scale, aux.df[0])
        components = VarianceComponents(self.terms, priors.prior_covariance, aux, prior)
        root_weights = np.sqrt(weights)[:, None]
        if self.terms:
            columns = hstack(
                [csr_array(x), *(term.to_sparse() for term in self.terms), csr_array(y[:, None])]
            )
            columns = columns.multiply(root_weights).tocsr()
        else:
            columns = np.column_stack([x, y]) * root_weights
        gram = csr_array(columns.T @ columns)
        is_small = (
            sum(t.size for t in self.terms) <= _MAX_BALANCED_EFFECTS
            and len(components.start) <= _MAX_BALANCED_SOURCES
        )
        if is_small and all(term.width == 1 for term in self.terms):
            balanced = BalancedGaussianDensity(gram.toarray(), weights.sum(), prior, components)
            if balanced.is_exact:
                return balanced
        return GaussianDensity(gram, weights.sum(), prior, components)

    def compute_quantities(self, points: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
        draws = self.model.sample_effects(points, rng) * self.outcome_scale
        start = self.intercept_count + len(self.centres)
        coefficients = draws[:, :start] / np.append(np.ones(self.intercept_count), self.deviations)
        if self.intercept_count:
            coefficients[:, 0] += self.outcome_center - coefficients[:, 1:] @ self.centres
        quantities = {"coefficients": coefficients}
        variance = 1.0
        if self.is_gaussian:
            quantities["sigma"] = np.exp(points[:, 0]) * self.outcome_scale
            variance = quantities["sigma"][:, None, None] ** 2
        relative = self.model.components.compute_covariances(
            points if self.is_gaussian else points[:, self.model.component_span]
        )
        for term, covariance in zip(self.terms, relative, strict=True):
            quantities[f"Sigma[{term.name}]"] = covariance * variance
            quantities[f"b[{term.name}]"] = draws[:, start : start + term.size].reshape(
                -1, term.level_count, term.width
            )
            start += term.size
        return quantities


def sample_regression(
    problem: RegressionProblem, priors: RegressionPriors, sampling: SamplingOptions
) -> Posterior:
    """Sample "coefficients" (intercept first), "sigma", and each term's "Sigma[name]" and "b[name]"."""
    sampling.validate_options(
        1 + problem.x.shape[1] + sum(term.size + term.width**2 for term in problem.terms)
    )
    standardized = StandardizedRegression(problem, priors)
    # Sampled or correlated effects need small steps, and a retry costs more.
    if any(term.width > 1 or not standardized.is_gaussian for term in problem.terms):
        sampling = sampling._replace(adapt_delta=sampling.adapt_delta or 0.95)
    return sample_posterior(
        standardized.model, standardized.model.start, standardized.compute_quantities, sampling
    )
