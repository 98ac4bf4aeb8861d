"""Linear mixed models by profiled REML or maximum likelihood (Bates, Maechler, Bolker and Walker, 2015).

The rows are reduced to cross-products once. The grouping with the most effects is block diagonal and is
eliminated level by level; the other groupings and the fixed effects share one dense block.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.newton import add_finite_difference_hessian, minimize_newton, split_into_spans
from tidymod.solvers.sparse import Sparse, build_effect_matrix

MAX_DENSE_EFFECTS = 10_000


class Grouping(NamedTuple):
    """The random effects of one grouping factor."""

    codes: np.ndarray  # each row's level, from 0, with every level used
    terms: Sequence[np.ndarray]  # one matrix per term; effects are correlated only within a term


class MixedFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    sigma: float
    variances: list[np.ndarray]  # each grouping's covariance matrix, its terms side by side
    effects: list[np.ndarray]  # each grouping's conditional modes, one row per level
    criterion: float  # minus twice the log-likelihood, restricted or not
    singular: bool
    converged: bool


def compute_whitener(columns: np.ndarray) -> np.ndarray:
    """Return W such that `columns @ W` has orthogonal columns whose mean square is 1."""
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    lengths[lengths == 0] = 1
    correlation = columns.T @ columns / np.outer(lengths, lengths) + 1e-13 * np.eye(len(lengths))
    return np.linalg.inv(np.linalg.cholesky(correlation)).T / lengths[:, None] * np.sqrt(len(columns))


class RandomEffects:
    """A grouping on whitened columns, on which one starting value suits any units."""

    def __init__(self, grouping: Grouping, root_weights: np.ndarray) -> None:
        self.codes, self.level_count = grouping.codes, int(grouping.codes.max()) + 1
        columns = np.hstack(grouping.terms) * root_weights[:, None]
        self.width = columns.shape[1]
        self.size = self.level_count * self.width
        term_indices = np.repeat(np.arange(len(grouping.terms)), [term.shape[1] for term in grouping.terms])
        self.free = np.tril(term_indices[:, None] == term_indices)
        self.whitener = np.zeros((self.width, self.width))
        for term in range(len(grouping.terms)):
            in_term = term_indices == term
            self.whitener[np.ix_(in_term, in_term)] = compute_whitener(columns[:, in_term])
        self.columns = columns @ self.whitener

    def compute_level_products(self, other: np.ndarray) -> np.ndarray:
        """Return per-level sums of products with `other`, with shape (level, effect, column)."""
        sums = [
            [np.bincount(self.codes, effect_column * column) for column in other.T]
            for effect_column in self.columns.T
        ]
        return np.ascontiguousarray(np.transpose(sums, (2, 0, 1)))

    def compute_variance_and_modes(
        self, factor: np.ndarray, spherical: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the covariance and each level's effects in the original units."""
        unwhitened = self.whitener @ (factor * (np.abs(factor) > 1e-7))
        return unwhitened @ unwhitened.T, spherical @ unwhitened.T

    def to_sparse(self) -> Sparse:
        return build_effect_matrix(self.codes, self.level_count, self.columns)


def sort_by_size(effects: Sequence[RandomEffects]) -> list[RandomEffects]:
    """Return `effects` from the largest. Raise if the others are too many for one dense block."""
    ordered = sorted(effects, key=lambda effect: -effect.size)
    if (dense_count := sum(effect.size for effect in ordered[1:])) > MAX_DENSE_EFFECTS:
        raise DataError(
            f"Beyond its largest grouping the model has {dense_count:,} random effects, and the limit is "
            f"{MAX_DENSE_EFFECTS:,}. Drop a grouping or pool its rare levels."
        )
    return ordered


def unpack_factors(all_effects: Sequence[RandomEffects], theta: np.ndarray) -> list[np.ndarray]:
    """Return each grouping's lower triangular covariance factor, whose free entries start `theta`."""
    factors, offset = [], 0
    for effects in all_effects:
        factors.append(np.zeros(effects.free.shape))
        factors[-1][effects.free] = theta[offset : (offset := offset + int(effects.free.sum()))]
    return factors


def has_singular_factor(factors: Sequence[np.ndarray]) -> bool:
    return any(np.abs(factor.diagonal()).min() < 1e-4 for factor in factors)


def _multiply_block_diagonal(blocks: np.ndarray, matrix: Any) -> Any:
    """Multiply the block diagonal matrix of `blocks` by `matrix`, which may be sparse."""
    if isinstance(matrix, np.ndarray):
        return (blocks @ matrix.reshape(*blocks.shape[:2], -1)).reshape(matrix.shape)
    from scipy.sparse import bsr_array

    return bsr_array((blocks, np.arange(len(blocks)), np.arange(len(blocks) + 1))).tocsr() @ matrix


def _to_dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


class _ProfileState(NamedTuple):
    criterion: float
    gradient: np.ndarray
    factors: list[np.ndarray]  # each grouping's covariance over sigma squared is F F'
    scores: list[np.ndarray]  # each level's columns times its residuals
    coefficients: np.ndarray
    unscaled: np.ndarray
    variance: float


class _ProfiledCriterion:
    """The criterion as a function of the covariance factors alone. `fixed` ends with the outcome."""

    def __init__(self, effects: list[RandomEffects], fixed: np.ndarray, reml: bool) -> None:
        self.effects, self.reml, self.fixed_count = effects, reml, fixed.shape[1] - 1
        self.degrees_of_freedom = len(fixed) - self.fixed_count * reml
        first, *others = effects
        self.spans = split_into_spans(other.size for other in others)
        self.random_count = sum(other.size for other in others)
        self.level_products = first.compute_level_products(first.columns)
        if others:
            from scipy.sparse import csr_array, hstack

            rest = hstack([*(other.to_sparse() for other in others), csr_array(fixed)], format="csr")
            self.cross, self.rest = (first.to_sparse().T @ rest).tocsr(), (rest.T @ rest).toarray()
            if first.size * len(self.rest) ** 2 < 1e7 or self.cross.nnz > 0.1 * first.size * len(self.rest):
                self.cross = self.cross.toarray()
        else:
            self.cross = first.compute_level_products(fixed).reshape(first.size, -1)
            self.rest = fixed.T @ fixed

    def _apply_factors(self, factors: Sequence[np.ndarray], matrix: np.ndarray) -> np.ndarray:
        """T `matrix` T', where T applies each of the other groupings' factors to each of its levels."""
        for _ in range(2 if self.spans else 0):
            matrix = matrix.T.copy()
            for span, factor in zip(self.spans, factors, strict=True):
                part = matrix[span]
                part[:] = (factor @ part.reshape(-1, len(factor), part.shape[1])).reshape(part.shape)
        return matrix

    def compute_state(self, theta: np.ndarray) -> _ProfileState:
        factors = unpack_factors(self.effects, theta)
        factor, width, random_count = factors[0], len(factors[0]), self.random_count
        inner = factor.T @ self.level_products @ factor + np.eye(width)
        if width == 1:
            log_det, shrinkage = np.log(inner).sum(), factor**2 / inner
        else:
            log_det, shrinkage = np.linalg.slogdet(inner)[1].sum(), factor @ np.linalg.inv(inner) @ factor.T
        # The residual cross-products after the first grouping is integrated out.
        residual_maker = np.eye(width) - self.level_products @ shrinkage
        cross = _multiply_block_diagonal(residual_maker, self.cross)
        rest = self.rest - _to_dense(self.cross.T @ _multiply_block_diagonal(shrinkage, self.cross))
        system = self._apply_factors([other.T for other in factors[1:]], rest[:-1, :-1].copy())
        system[range(random_count), range(random_count)] += 1
        projection = np.zeros_like(rest)
        projection[:-1, :-1] = self._apply_factors(factors[1:], np.linalg.inv(system))
        combination = -projection @ rest[-1]
        combination[-1] = 1
        unscaled, remainder = projection[random_count:-1, random_count:-1], rest @ combination
        if not self.reml:
            system, projection = system[:random_count, :random_count], np.zeros_like(rest)
            projection[:random_count, :random_count] = self._apply_factors(factors[1:], np.linalg.inv(system))
        variance = remainder[-1] / self.degrees_of_freedom
        criterion = (
            log_det
            + np.linalg.slogdet(system)[1]
            + self.degrees_of_freedom * (1 + np.log(2 * np.pi * variance))
        )

        scores = [(cross @ combination).reshape(-1, width)]
        traces = [
            (residual_maker @ self.level_products).sum(axis=0)
            - _sum_diagonal_blocks(cross @ projection, cross, width)
        ]
        for span, other in zip(self.spans, self.effects[1:], strict=True):
            scores.append(remainder[span].reshape(-1, other.width))
            diagonal_sum = np.einsum(
                "iaib->ab", rest[span, span].reshape(2 * (other.level_count, other.width))
            )
            traces.append(
                diagonal_sum - _sum_diagonal_blocks(rest[span] @ projection, rest[span], other.width)
            )
        gradient = [
            (2 * (trace - score.T @ score / variance) @ factor)[effects.free]
            for trace, score, factor, effects in zip(traces, scores, factors, self.effects, strict=True)
        ]
        return _ProfileState(
            criterion,
            np.concatenate(gradient),
            factors,
            scores,
            -combination[random_count:-1],
            unscaled,
            variance,
        )

    def __call__(self, theta: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return self.compute_state(theta)[:2]
        except np.linalg.LinAlgError:  # a very long trial step makes the system numerically singular
            return np.inf, theta * np.nan


def _sum_diagonal_blocks(left: np.ndarray, right: Any, width: int) -> np.ndarray:
    """Return the sum of the diagonal blocks of `left @ right.T`, where `right` may be sparse."""
    if isinstance(right, np.ndarray):
        shape = (-1, width, left.shape[1])
        return np.einsum("lac,lbc->ab", left.reshape(shape), right.reshape(shape))
    return np.array([[(right[b::width] * left[a::width]).sum() for b in range(width)] for a in range(width)])


def fit_mixed(
    x: np.ndarray,
    y: np.ndarray,
    groupings: Sequence[Grouping],
    weights: np.ndarray | None = None,
    reml: bool = True,
) -> MixedFit:
    """Fit the model. `x` has full rank and includes any intercept. `weights` are positive precisions."""
    root_weights = np.ones(len(y)) if weights is None else np.sqrt(weights)
    original_effects = [RandomEffects(grouping, root_weights) for grouping in groupings]
    effects = sort_by_size(original_effects)
    # Fit ordinary least squares first, so that the cross-products use its residuals.
    x, y = x * root_weights[:, None], y * root_weights
    whitener = compute_whitener(x)
    x = x @ whitener
    ols_coefficients = y @ x / len(y)
    residuals = y - x @ ols_coefficients
    if not residuals @ residuals > 1e-24 * (y @ y):
        raise DataError("The fixed effects fit the outcome exactly, which leaves no variance to estimate.")
    profile = _ProfiledCriterion(effects, np.vstack([x.T, residuals]).T, reml)
    start = np.concatenate([np.eye(effect.width)[effect.free] for effect in effects])
    optimum = minimize_newton(add_finite_difference_hessian(profile), start)
    state = profile.compute_state(optimum.point)
    variances, modes = [], []
    for effect in original_effects:
        index = effects.index(effect)
        factor = state.factors[index]
        variance, level_modes = effect.compute_variance_and_modes(factor, state.scores[index] @ factor)
        variances.append(state.variance * variance)
        modes.append(level_modes)
    rescaling = 2 * np.log(root_weights).sum() + 2 * reml * np.linalg.slogdet(whitener)[1]
    return MixedFit(
        whitener @ (ols_coefficients + state.coefficients),
        state.variance * whitener @ state.unscaled @ whitener.T,
        float(np.sqrt(state.variance)),
        variances,
        modes,
        float(state.criterion - rescaling),
        has_singular_factor(state.factors),
        optimum.converged,
    )


def estimate_pooled_log_odds(events: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Each level's log-odds under a logistic model with a random intercept, by the Laplace approximation."""
    overall = np.log(events.sum() / (trials - events).sum())
    logits = np.log((events + 0.5) / (trials - events + 0.5))

    def find_modes(mean: float, variance: float) -> tuple[np.ndarray, np.ndarray]:
        eta = mean + (logits - mean) * variance / (
            variance + 1 / (events + 0.5) + 1 / (trials - events + 0.5)
        )
        for _ in range(200):
            probability = 1 / (1 + np.exp(-eta))
            step = (variance * (events - trials * probability) + mean - eta) / (
                1 + variance * trials * probability * (1 - probability)
            )
            eta = eta + np.clip(step, -1, 1)
            if not np.abs(step).max() > 1e-13:
                break
        return eta, probability

    def compute_deviance(point: np.ndarray) -> tuple[float, np.ndarray]:
        mean, sd = point
        eta, probability = find_modes(mean, sd**2)
        residual, information = events - trials * probability, trials * probability * (1 - probability)
        curvature = 1 + sd**2 * information
        curvature_derivative = sd**2 * information * (1 - 2 * probability) / curvature**2
        value = 2 * (trials * np.logaddexp(0, eta) - events * eta) + (sd * residual) ** 2 + np.log(curvature)
        sd_gradient = 2 * sd * (information / curvature + curvature_derivative * residual - residual**2)
        return value.sum(), np.array([(curvature_derivative - 2 * residual).sum(), sd_gradient.sum()])

    mean, sd = minimize_newton(
        add_finite_difference_hessian(compute_deviance), np.array([overall, 1.0]), tolerance=1e-13
    ).point
    return find_modes(mean, sd**2)[0]
