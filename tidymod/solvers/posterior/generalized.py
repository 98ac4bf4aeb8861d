"""Binomial and Poisson models, in which every coefficient and effect is sampled."""

from collections.abc import Sequence

import numpy as np

from tidymod.solvers.families import LINKS, Family
from tidymod.solvers.newton import split_into_spans
from tidymod.solvers.posterior.priors import Prior
from tidymod.solvers.posterior.variance_components import VarianceComponents


class GeneralizedDensity:
    """A GLM's density. A point is the coefficients, the variance components, then each term's effects.

    An effect is scaled by its conditional standard deviation. That is the non-centred form where a level has
    few rows and the centred form where it has many, so that neither has a funnel geometry.
    """

    def __init__(
        self,
        x: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        offset: np.ndarray | float,
        family: Family,
        priors: Sequence[tuple[slice, Prior]],
        components: VarianceComponents,
        intercept: bool,
    ) -> None:
        self.x, self.y, self.weights, self.offset = np.asfortranarray(x), y, weights, offset
        self.family, self.priors, self.components = family, priors, components
        self.link, self.totals = LINKS[family.link], weights * y
        mean = np.array([np.average(family.compute_initial_means(y, weights), weights=weights)])
        centre = self.link.forward(mean)
        row_information = weights * self.link.slope(centre, mean) ** 2 / family.compute_variance(mean)
        self.matrices = [(matrix := term.to_sparse(), matrix.T.tocsr()) for term in components.terms]
        self.information = [
            (transposed.power(2) @ row_information).reshape(-1, term.width)
            for term, (_, transposed) in zip(components.terms, self.matrices, strict=True)
        ]
        sizes = [x.shape[1], len(components.start), *(term.size for term in components.terms)]
        self.fixed_span, self.component_span, *self.spans = split_into_spans(sizes)
        self.start = np.zeros(sum(sizes))
        self.start[self.component_span] = components.start
        self.start[: int(intercept)] = centre - np.mean(offset)

    def compute_log_likelihood(self, eta: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the log-likelihood up to a constant, and its derivative in each linear predictor."""
        if self.family.link == "logit":
            logs = np.log1p(np.exp(-np.abs(eta))) + np.maximum(eta, 0)
            value = self.totals.dot(eta) - self.weights.dot(logs)
            return value, self.totals - self.weights * np.exp(eta - logs)
        if self.family.kind == "poisson" and self.family.link == "log":
            expected = self.weights * np.exp(eta)
            return self.totals.dot(eta) - expected.sum(), self.totals - expected
        mu = self.link.inverse(eta)
        slopes = self.weights * (self.y - mu) * self.link.slope(eta, mu) / self.family.compute_variance(mu)
        return -self.weights.dot(self.family.compute_deviances(self.y, mu)) / 2, slopes

    def _unpack_terms(self, point: np.ndarray) -> list[tuple]:
        """Return each term's factor, log prior, pullback, level shrinkage and standardized effects."""
        terms = []
        for factor_result, information, span in zip(
            self.components.compute_factors(point[self.component_span]),
            self.information,
            self.spans,
            strict=True,
        ):
            shrinkage = (1 + information * factor_result[0].diagonal() ** 2) ** -0.5
            terms.append((*factor_result, shrinkage, shrinkage * point[span].reshape(shrinkage.shape)))
        return terms

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        eta, terms = self.x.dot(point[self.fixed_span]) + self.offset, self._unpack_terms(point)
        for (matrix, _), (factor, *_, standardized) in zip(self.matrices, terms, strict=True):
            eta += matrix @ standardized.dot(factor.T).ravel()
        value, slopes = self.compute_log_likelihood(eta)
        gradient = np.empty(len(point))
        gradient[self.fixed_span] = slopes.dot(self.x)
        for span, prior in self.priors:
            log_prior, prior_gradient = prior.compute_log_density(point[span])
            value += log_prior
            gradient[span] += prior_gradient
        if terms:
            log_prior, gradient[self.component_span] = self.components.compute_log_prior(
                point[self.component_span]
            )
            value += log_prior
        for k, (factor, log_prior, pullback, shrinkage, standardized) in enumerate(terms):
            scores = (self.matrices[k][1] @ slopes).reshape(standardized.shape)
            value += log_prior + (np.log(shrinkage) - standardized**2 / 2).sum()
            standardized_gradient = scores.dot(factor) - standardized
            gradient[self.spans[k]] = (standardized_gradient * shrinkage).ravel()
            factor_gradient = scores.T.dot(standardized)
            shrinkage_gradient = (
                (standardized_gradient * standardized + 1) * shrinkage**2 * self.information[k]
            ).sum(axis=0)
            factor_gradient.flat[:: len(factor) + 1] -= shrinkage_gradient * factor.diagonal()
            gradient[self.component_span][self.components.spans[k]] += pullback(factor_gradient)
        return value, gradient

    def sample_effects(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the coefficients and effects at each point. `rng` is unused."""
        if not self.spans:
            return points
        effects = [
            np.concatenate(
                [standardized.dot(factor.T).ravel() for factor, *_, standardized in self._unpack_terms(point)]
            )
            for point in points
        ]
        return np.hstack([points[:, self.fixed_span], effects])
