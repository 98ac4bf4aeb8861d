"""Gaussian models whose sources of variance share their axes, as in a plain regression or a balanced design.

On those axes the data are independent normals once every coefficient and effect is integrated out, so
the density of the few variance parameters takes a handful of vector operations.
"""

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.posterior.priors import Prior
from tidymod.solvers.posterior.variance_components import VarianceComponents


class BalancedGaussianDensity:
    """The marginal density of a Gaussian model whose variance sources share eigenvectors.

    `gram` holds the cross-products of the fixed columns, each term's single effect, and the outcome.
    """

    def __init__(
        self, gram: np.ndarray, row_count: float, prior: Prior, components: VarianceComponents
    ) -> None:
        self.components, self.start, fixed_count = components, components.start, len(prior.scale)
        eigenvalues, axes = np.linalg.eigh(gram[:-1, :-1])
        kept = eigenvalues > 1e-12 * eigenvalues[-1]
        roots, axes = np.sqrt(eigenvalues[kept]), axes[:, kept]
        outcome = axes.T @ gram[:-1, -1] / roots
        residual_df, residual = row_count - len(roots), max(gram[-1, -1] - outcome @ outcome, 0)
        if residual_df > 0.5 and residual <= 1e-13 * gram[-1, -1]:
            raise DataError(
                "The model fits every value exactly, so the residual deviation has no posterior. Remove the "
                "columns that repeat others, or that determine the outcome."
            )

        # Source 0 is the noise, source 1 the normal priors, and each other one has a parameter.
        parameter_count, effect_counts = len(self.start), [term.size for term in components.terms]
        self.source = np.repeat(np.arange(1, len(effect_counts) + 2), [fixed_count, *effect_counts])
        self.source[components.heavy_tailed_indices] = (
            1 + np.arange(parameter_count)[components.scale_factor_span]
        )
        self.exponents = 2 * np.insert(np.eye(parameter_count), 1, 0, axis=0)  # from a point to log variances
        self.exponents[2 : len(effect_counts) + 2, 0] = 2
        self.location = np.pad(prior.location, (0, sum(effect_counts)))
        self.scale = np.pad(prior.scale, (0, sum(effect_counts)), constant_values=1)

        reduced = roots[:, None] * axes.T
        outcome, reduced = outcome - reduced @ self.location, reduced * self.scale
        parts = [reduced[:, self.source == source] for source in range(1, parameter_count + 1)]
        # If the sources share eigenvectors, they are those of a sum with incommensurate weights.
        weighted_sum = sum(p @ p.T * np.log(k + 3) / (np.square(p).sum() or 1) for k, p in enumerate(parts))
        rotation = np.linalg.eigh(weighted_sum)[1].T
        parts = [rotation @ part for part in parts]
        self.columns, self.outcome = rotation @ reduced, rotation @ outcome
        loadings = np.column_stack([np.ones(len(roots)), *(np.square(part).sum(axis=1) for part in parts)])
        self.loadings = np.vstack([loadings, np.eye(1, parameter_count + 1)])
        self.half_df = np.append(np.ones(len(roots)), residual_df) / 2
        self.half_squares = np.append(self.outcome**2, residual) / 2

        variances = np.exp(self.exponents @ self.start)
        deviations = np.sqrt(loadings @ variances)
        scaled = (
            np.sqrt(variance) * p / deviations[:, None]
            for variance, p in zip(variances[1:], parts, strict=True)
        )
        self.is_exact = all(np.abs(np.triu(part @ part.T, 1)).max() < 1e-7 for part in scaled)

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.components.compute_log_prior(point)
        sources = np.exp(self.exponents.dot(point))
        variances = self.loadings.dot(sources)
        scaled_squares = self.half_squares / variances
        slopes = ((scaled_squares - self.half_df) / variances).dot(self.loadings) * sources
        value = value - scaled_squares.sum() - self.half_df.dot(np.log(variances))
        return value, gradient + slopes.dot(self.exponents)

    def sample_effects(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Sample the coefficients and effects given each point, by conditioning a prior draw on the data."""
        sources = np.exp(points @ self.exponents.T)
        prior_variances = sources[:, self.source]
        prior_draws = np.sqrt(prior_variances) * rng.standard_normal(prior_variances.shape)
        noise = np.sqrt(sources[:, :1]) * rng.standard_normal((len(points), len(self.outcome)))
        scaled_residuals = (self.outcome - prior_draws @ self.columns.T - noise) / (
            sources @ self.loadings[:-1].T
        )
        return self.location + self.scale * (
            prior_draws + prior_variances * (scaled_residuals @ self.columns)
        )
