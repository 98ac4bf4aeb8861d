"""Any Gaussian model, with its coefficients and effects integrated out, from cross-products alone.

The term with the most effects is eliminated level by level. The other terms and the fixed effects share one
dense block. Variances are relative to sigma squared.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.posterior.priors import Prior
from tidymod.solvers.posterior.variance_components import VarianceComponents

MAX_DENSE_SIZE = 2000


class _Factorization(NamedTuple):
    factors: list[Any]  # from `VarianceComponents.compute_factors`
    level_roots: np.ndarray  # R'R is a level's conditional covariance, given the dense block
    projected: np.ndarray  # R times the level's cross-products
    reduced: np.ndarray  # the cross-products of the dense block and the outcome, less what the levels explain
    factor: np.ndarray  # of the dense block's prior covariance
    root: np.ndarray  # the inverse Cholesky factor of its conditional precision, in units of that prior
    log_determinant: float  # halved


class GaussianDensity:
    """`gram` is sparse, and holds the cross-products of the fixed columns, the effects and the outcome."""

    def __init__(self, gram: Any, row_count: float, prior: Prior, components: VarianceComponents) -> None:
        self.rows, self.prior, self.components, self.start = row_count, prior, components, components.start
        terms, fixed_count = components.terms, len(prior.scale)
        edges = np.cumsum([fixed_count, *(term.size for term in terms)])
        effect_indices = [
            np.arange(e, e + t.size).reshape(-1, t.width) for e, t in zip(edges, terms, strict=False)
        ]
        self.largest_term_index = max(range(len(terms)), key=lambda k: terms[k].size, default=None)
        self.level_indices = (
            np.zeros((0, 1), int)
            if self.largest_term_index is None
            else effect_indices[self.largest_term_index]
        )
        self.dense_indices = np.setdiff1d(np.arange(edges[-1]), self.level_indices)
        if len(self.dense_indices) > MAX_DENSE_SIZE:
            raise DataError(
                f"Beside its largest grouping, the model has {len(self.dense_indices):,} coefficients and "
                f"effects, and the limit is {MAX_DENSE_SIZE:,}. Pool rare levels, as with step_other()."
            )
        dense_positions = {
            k: np.searchsorted(self.dense_indices, p)
            for k, p in enumerate(effect_indices)
            if k != self.largest_term_index
        }
        self.blocks = {k: (p[:, :, None], p[:, None, :]) for k, p in dense_positions.items()}
        self.diagonal = np.diag_indices(fixed_count)

        (level_count, width), flat = self.level_indices.shape, self.level_indices.ravel()
        dense = np.append(self.dense_indices, edges[-1])
        centering = np.eye(len(dense))  # subtracts the prior mean's prediction from the outcome
        centering[:fixed_count, -1] = -prior.location
        self.dense = centering.T @ gram[dense][:, dense].toarray() @ centering
        self.cross = (gram[flat][:, dense].toarray() @ centering).reshape(level_count, width, len(dense))
        self.level_products = np.zeros((level_count, width, width))
        level_entries = gram[flat][:, flat].tocoo()
        self.level_products[
            level_entries.row // width, level_entries.row % width, level_entries.col % width
        ] = level_entries.data
        self.identity, self.level_identity = np.eye(len(dense) - 1), np.eye(width)

    def factorize(self, point: np.ndarray) -> _Factorization:
        from scipy.linalg.lapack import dpotrf, dtrtri

        factors = self.components.compute_factors(point)
        level_factor = (
            self.level_identity if self.largest_term_index is None else factors[self.largest_term_index][0]
        )
        precisions = level_factor.T @ self.level_products @ level_factor + self.level_identity
        if len(level_factor) == 1:
            pivots = np.sqrt(precisions)
            level_roots = level_factor / pivots
        else:
            lower = np.linalg.cholesky(precisions)
            pivots, level_roots = lower.diagonal(0, 1, 2), np.linalg.inv(lower) @ level_factor.T
        projected = level_roots @ self.cross
        flat = projected.reshape(-1, len(self.dense))
        reduced = self.dense - flat.T.dot(flat)

        scales = self.prior.scale * math.exp(-point[0])
        scales[self.components.heavy_tailed_indices] *= np.exp(point[self.components.scale_factor_span])
        factor = np.zeros(self.identity.shape)
        factor[self.diagonal] = scales
        for k, block in self.blocks.items():
            factor[block] = factors[k][0]
        lower, failed = dpotrf(factor.T.dot(reduced[:-1, :-1]).dot(factor) + self.identity, lower=True)
        if failed:
            raise np.linalg.LinAlgError
        log_determinant = np.log(pivots).sum() + np.log(lower.diagonal()).sum()
        return _Factorization(
            factors, level_roots, projected, reduced, factor, dtrtri(lower, lower=True)[0], log_determinant
        )

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = self.components.compute_log_prior(point)
        factors, level_roots, projected, reduced, factor, root, log_determinant = self.factorize(point)
        precision, covariance_root = math.exp(-2 * point[0]), factor.dot(root.T)
        explained = reduced[-1, :-1].dot(covariance_root)
        standardized, residual = explained.dot(root), np.append(-covariance_root.dot(explained), 1)
        scores = reduced.dot(residual)
        scaled_squares = precision * scores[-1]
        value -= self.rows * point[0] + log_determinant + scaled_squares / 2

        fixed_count = len(self.prior.scale)
        log_scale_gradient = (precision * standardized**2 - 1 + np.square(root).sum(axis=0))[:fixed_count]
        gradient[0] += scaled_squares - self.rows - log_scale_gradient.sum()
        gradient[self.components.scale_factor_span] += log_scale_gradient[
            self.components.heavy_tailed_indices
        ]
        factor_gradients = {}
        if self.blocks:
            dense_gradient = precision * np.outer(scores[:-1], standardized) - reduced[:-1, :-1].dot(
                covariance_root
            ).dot(root)
            factor_gradients = {k: dense_gradient[block].sum(axis=0) for k, block in self.blocks.items()}
        if self.largest_term_index is not None:
            projection = self.level_products @ level_roots.mT
            residual_cross = self.cross - projection @ projected
            level_scores, propagated = residual_cross @ residual, residual_cross[:, :, :-1] @ covariance_root
            covariance_gradient = (
                propagated @ propagated.mT + projection @ projection.mT - self.level_products
            ).sum(axis=0)
            covariance_gradient += precision * level_scores.T.dot(level_scores)
            factor_gradients[self.largest_term_index] = covariance_gradient.dot(
                factors[self.largest_term_index][0]
            )
        for k, (_, log_prior, pullback) in enumerate(factors):
            value += log_prior
            gradient[self.components.spans[k]] += pullback(factor_gradients[k])
        return value, gradient

    def sample_effects(self, points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Sample the coefficients and effects given each point: the dense block, then each level."""
        size = len(self.dense_indices) + self.level_indices.size
        draws = rng.standard_normal((len(points), size)) * np.exp(points[:, :1])
        for point, row in zip(points, draws, strict=True):
            solved = self.factorize(point)
            covariance_root = solved.factor.dot(solved.root.T)
            row[self.dense_indices] = dense = covariance_root.dot(
                solved.reduced[-1, :-1].dot(covariance_root) + row[self.dense_indices]
            )
            standardized = solved.projected @ np.append(-dense, 1) + row[self.level_indices]
            row[self.level_indices] = (standardized[:, None] @ solved.level_roots)[:, 0]
        draws[:, : len(self.prior.scale)] += self.prior.location
        return draws
