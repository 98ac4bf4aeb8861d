"""Logistic and Poisson mixed models by the Laplace approximation, with an exact gradient.

As in `mixed`, the grouping with the most effects is eliminated level by level, and the others share one
dense block. The random effects are a covariance factor times spherical effects, which are standard normal.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.families import LINKS
from tidymod.solvers.glm import GlmProblem
from tidymod.solvers.mixed import (
    Grouping,
    RandomEffects,
    compute_whitener,
    has_singular_factor,
    sort_by_size,
    unpack_factors,
)
from tidymod.solvers.newton import (
    add_finite_difference_hessian,
    invert_positive,
    minimize_newton,
    split_into_spans,
)

MAX_CROSS_CELLS = 50_000_000  # the effects of the largest grouping times those of the others
_MAX_STEPS, _MAX_HALVINGS = 100, 30


class MixedGlmFit(NamedTuple):
    coefficients: np.ndarray
    covariance: np.ndarray
    variances: list[np.ndarray]  # each grouping's covariance matrix
    effects: list[np.ndarray]  # each grouping's conditional modes, one row per level
    log_likelihood: float
    deviance: float  # given the conditional modes
    singular: bool
    converged: bool


class _EffectLayout:
    """Where each row's effects are. Arrays of shape (effect, row) hold the design of the effects."""

    def __init__(self, effects: Sequence[RandomEffects]) -> None:
        self.first = effects[0]
        self.spans = split_into_spans(effect.size for effect in effects)
        self.size = self.spans[-1].stop
        self.other_count = self.size - self.first.size
        self.indices = np.vstack(
            [
                span.start + effect.codes * effect.width + np.arange(effect.width)[:, None]
                for effect, span in zip(effects, self.spans, strict=True)
            ]
        )
        own, others = self.indices[: self.first.width], self.indices[self.first.width :] - self.first.size
        # For each pair of a row's effects, the flat index in the diagonal, cross and dense blocks.
        self.diagonal_cells = own[:, None] * self.first.width + np.arange(self.first.width)[:, None]
        self.cross_cells = own[:, None] * self.other_count + others
        self.dense_cells = others[:, None] * self.other_count + others

    def multiply(self, columns: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return np.einsum("kn,kn->n", columns, vector[self.indices])

    def multiply_transposed(self, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return np.bincount(self.indices.ravel(), (columns * rows).ravel(), self.size)


def _sum_products(
    cells: np.ndarray, left: np.ndarray, right: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    return np.bincount(cells.ravel(), (left[:, None] * right).ravel(), np.prod(shape)).reshape(shape)


class _Curvature:
    """The identity plus the weighted cross-products of `columns`, in a form that solves systems."""

    def __init__(self, layout: _EffectLayout, columns: np.ndarray, weights: np.ndarray) -> None:
        self.layout, self.columns = layout, columns
        level_count, width, other_count = layout.first.level_count, layout.first.width, layout.other_count
        own, others = columns[:width], columns[width:]
        weighted = own * weights
        self.blocks = _sum_products(
            layout.diagonal_cells, weighted, own, (level_count, width, width)
        ) + np.eye(width)
        self.block_inverses = 1 / self.blocks if width == 1 else np.linalg.inv(self.blocks)
        if other_count:
            cross = _sum_products(layout.cross_cells, weighted, others, (level_count, width, other_count))
            self.elimination = np.einsum("lab,lbc->lac", self.block_inverses, cross).reshape(-1, other_count)
            dense = _sum_products(layout.dense_cells, others * weights, others, (other_count, other_count))
            self.complement = (
                dense + np.eye(other_count) - cross.reshape(-1, other_count).T @ self.elimination
            )

    def solve(self, vector: np.ndarray) -> np.ndarray:
        first = self.layout.first
        own = np.matvec(self.block_inverses, vector[: first.size].reshape(-1, first.width)).ravel()
        if not self.layout.other_count:
            return own
        others = np.linalg.solve(
            self.complement, vector[first.size :] - vector[: first.size] @ self.elimination
        )
        return np.concatenate([own - self.elimination @ others, others])

    def compute_log_determinant(self) -> float:
        total = np.linalg.slogdet(self.blocks)[1].sum()
        return total + np.linalg.slogdet(self.complement)[1] if self.layout.other_count else total

    def solve_rows(self) -> np.ndarray:
        """Return the inverse times each row's design, at that row's own effects."""
        layout, width = self.layout, self.layout.first.width
        own, others = self.columns[:width], self.columns[width:]
        if not layout.other_count:
            return np.einsum("abn,bn->an", self.block_inverses.take(layout.diagonal_cells), own)
        dense = np.linalg.inv(self.complement)
        cross, shape = -self.elimination @ dense, (-1, width, layout.other_count)
        diagonal = self.block_inverses - cross.reshape(shape) @ self.elimination.reshape(shape).mT
        row_cross = cross.take(layout.cross_cells)
        own_part = np.einsum("abn,bn->an", diagonal.take(layout.diagonal_cells), own)
        other_part = np.einsum("abn,bn->an", dense.take(layout.dense_cells), others)
        return np.vstack(
            [
                own_part + np.einsum("abn,bn->an", row_cross, others),
                other_part + np.einsum("abn,an->bn", row_cross, own),
            ]
        )


class _LaplaceDeviance:
    """A function of the free entries of the covariance factors, followed by the fixed effects."""

    def __init__(self, problem: GlmProblem, effects: Sequence[RandomEffects]) -> None:
        self.problem, self.effects, self.layout = problem, effects, _EffectLayout(effects)
        self.fixed_count = problem.x.shape[1]
        self.spherical = np.zeros(self.layout.size)  # the latest modes, from which the next search starts
        self.means = problem.y

    def _find_modes(self, columns: np.ndarray, fixed: np.ndarray) -> tuple[float, _Curvature]:
        """Update `spherical` and `means`, and return the penalised deviance and its curvature there."""
        problem, layout = self.problem, self.layout

        def evaluate_point(spherical: np.ndarray) -> tuple[float, np.ndarray]:
            means = LINKS[problem.family.link].inverse(fixed + layout.multiply(columns, spherical))
            return problem.compute_deviance(means) + spherical @ spherical, means

        spherical = self.spherical
        value, means = evaluate_point(spherical)
        for _ in range(_MAX_STEPS):
            curvature = _Curvature(layout, columns, problem.weights * problem.family.compute_variance(means))
            score = layout.multiply_transposed(columns, problem.weights * (problem.y - means)) - spherical
            step = curvature.solve(score)
            if np.abs(step).max() < 1e-11:
                break
            for _ in range(_MAX_HALVINGS):
                trial = evaluate_point(spherical + step)
                if trial[0] <= value * (1 + 1e-12):
                    break
                step /= 2
            else:
                break
            spherical, (value, means) = spherical + step, trial
        self.spherical, self.means = spherical, means
        return value, curvature

    def compute_value_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        problem, layout = self.problem, self.layout
        factors = unpack_factors(self.effects, point)
        columns = np.vstack(
            [factor.T @ effect.columns.T for factor, effect in zip(factors, self.effects, strict=True)]
        )
        value, curvature = self._find_modes(
            columns, problem.compute_linear_predictor(point[-self.fixed_count :])
        )
        residuals = problem.weights * (problem.y - self.means)
        weights = problem.weights * problem.family.compute_variance(self.means)
        solved = curvature.solve_rows()
        # The determinant depends on the linear predictor through the weights, and so also on the modes.
        determinant_slopes = weights * np.einsum("kn,kn->n", solved, columns)
        if problem.family.kind == "binomial":
            determinant_slopes *= 1 - 2 * self.means
        adjoint = curvature.solve(layout.multiply_transposed(columns, determinant_slopes))
        slopes = determinant_slopes - 2 * residuals - weights * layout.multiply(columns, adjoint)
        column_slopes = (
            slopes * self.spherical[layout.indices]
            + residuals * adjoint[layout.indices]
            + 2 * weights * solved
        )
        spans = split_into_spans(effect.width for effect in self.effects)
        gradients = [
            (column_slopes[span] @ effect.columns).T[effect.free]
            for span, effect in zip(spans, self.effects, strict=True)
        ]
        return value + curvature.compute_log_determinant(), np.concatenate([*gradients, slopes @ problem.x])

    def __call__(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return self.compute_value_and_gradient(point)
        except np.linalg.LinAlgError:  # a very long trial step makes the system numerically singular
            return np.inf, point * np.nan


def fit_mixed_glm(problem: GlmProblem, groupings: Sequence[Grouping]) -> MixedGlmFit:
    """Fit the model. The link is canonical, and `problem.x` has full rank and includes any intercept."""
    original_effects = [RandomEffects(grouping, np.ones(len(problem.y))) for grouping in groupings]
    effects = sort_by_size(original_effects)
    if (cell_count := effects[0].size * sum(effect.size for effect in effects[1:])) > MAX_CROSS_CELLS:
        raise DataError(
            f"The random effects of the largest grouping times those of the others are {cell_count:,}, "
            f"and the limit is {MAX_CROSS_CELLS:,}. Drop a grouping or pool its rare levels."
        )
    whitener = compute_whitener(problem.x)
    problem = problem._replace(x=problem.x @ whitener, intercept=False)
    deviance = _LaplaceDeviance(problem, effects)
    initial_factors = [0.5 * np.eye(effect.width)[effect.free] for effect in effects]
    initial_coefficients = np.nan_to_num(problem._replace(max_steps=5).solve().solution.coefficients)
    optimum = minimize_newton(
        add_finite_difference_hessian(deviance),
        np.concatenate([*initial_factors, initial_coefficients]),
        1e-13,
    )
    fixed = slice(-deviance.fixed_count, None)
    covariance = 2 * invert_positive(optimum.hessian())[fixed, fixed]
    value = deviance(optimum.point)[0]
    factors, variances, modes = unpack_factors(effects, optimum.point), [], []
    for effect in original_effects:
        index = effects.index(effect)
        spherical = deviance.spherical[deviance.layout.spans[index]].reshape(-1, effect.width)
        variance, level_modes = effect.compute_variance_and_modes(factors[index], spherical)
        variances.append(variance)
        modes.append(level_modes)
    conditional_deviance = problem.compute_deviance(deviance.means)
    conditional = problem.family.compute_log_likelihood(
        problem.y, problem.weights, deviance.means, conditional_deviance
    )
    return MixedGlmFit(
        whitener @ optimum.point[fixed],
        whitener @ covariance @ whitener.T,
        variances,
        modes,
        float(conditional - (value - conditional_deviance) / 2),
        conditional_deviance,
        has_singular_factor(factors),
        optimum.converged,
    )
