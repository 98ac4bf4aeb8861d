"""Assembles parametric columns and smooths into one penalised regression, and fits it."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from tidymod.core.errors import DataError
from tidymod.solvers.additive.bases import PenalizedBasis
from tidymod.solvers.additive.criterion import (
    Evaluation,
    PenalizedProblem,
    SmoothnessCriterion,
)
from tidymod.solvers.additive.inference import compute_corrected_covariance
from tidymod.solvers.additive.search import minimize_criterion
from tidymod.solvers.newton import split_into_spans


class SmoothBlock(NamedTuple):
    """The columns of one smooth, in coordinates where its penalty is diagonal."""

    columns: np.ndarray
    rotation: np.ndarray  # orthogonal; maps the coefficients of `columns` to the reported ones
    roughness: np.ndarray  # the penalty's diagonal, whose zeros come last
    is_fixed: bool  # whether the smooth has no penalty
    # A smooth can repeat the linear part of a smooth of fewer variables that has the same `by_key`.
    variable_count: int
    by_key: Hashable


class AdditiveFit(NamedTuple):
    """The estimates, in the reported coordinates: the parametric columns, and then each smooth's."""

    coefficients: np.ndarray
    covariance: np.ndarray  # of the Bayesian posterior
    information: np.ndarray
    degrees: np.ndarray  # each smooth's effective degrees of freedom
    test_degrees: np.ndarray  # each smooth's upper estimate of them, for its test
    total_degrees: float
    information_degrees: float  # for AIC and BIC
    dispersion: float
    linear_predictor: np.ndarray  # without the offset
    criterion_name: str
    criterion: float
    converged: bool


def constrain_basis(learned: PenalizedBasis, is_centered: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the map from the reported coefficients to those of the basis, and a block's `rotation` and
    `roughness`. A centred smooth sums to zero over the training rows.
    """
    free = np.eye(len(learned.scales))
    if is_centered:
        free = np.linalg.qr((learned.columns.mean(axis=0) / learned.scales)[:, None], mode="complete")[0][
            :, 1:
        ]
    values, vectors = np.linalg.eigh(free.T @ learned.penalty @ free)
    roughness = np.maximum(values[::-1] / values[-1], np.finfo(float).eps)
    roughness[len(learned.scales) - learned.null_count :] = 0
    return free / learned.scales[:, None], vectors[:, ::-1], roughness


def _find_independent_columns(gram: np.ndarray, indices: Sequence[int]) -> list[int]:
    """Return those of `indices` whose columns are not linear combinations of the columns before them."""
    remainder, kept = gram[np.ix_(indices, indices)], []
    for position, index in enumerate(indices):
        pivot = remainder[position].copy()
        if pivot[position] > 1e-11 * gram[index, index]:
            remainder -= np.outer(pivot, pivot / pivot[position])
            kept.append(index)
    return kept


class AdditiveDesign:
    """The columns of a model and their penalties, which fits with any criterion share."""

    def __init__(self, parametric: np.ndarray, blocks: Sequence[SmoothBlock], select: bool) -> None:
        from scipy.linalg import block_diag

        # Orthonormal parametric columns keep the normal equations accurate in any units.
        orthonormal, factor = np.linalg.qr(parametric)
        self.parametric_count = parametric.shape[1]
        self.spans = split_into_spans([self.parametric_count, *(len(block.roughness) for block in blocks)])[
            1:
        ]
        x = np.hstack([orthonormal, *(block.columns for block in blocks)])
        penalties = []
        for block, span in zip(blocks, self.spans, strict=True):
            diagonals = [block.roughness, block.roughness == 0] if select else [block.roughness]
            for diagonal in [] if block.is_fixed else diagonals:
                penalties.append(np.pad(diagonal.astype(float), (span.start, x.shape[1] - span.stop)))
        all_penalties = np.reshape(penalties, (len(penalties), x.shape[1]))
        self.kept = self._find_identifiable_columns(x.T @ x, blocks, all_penalties.any(axis=0))
        self.x = x if self.kept.all() else x[:, self.kept]
        self.penalties = all_penalties[np.ix_(all_penalties[:, self.kept].any(axis=1), self.kept)]
        rotations = [block.rotation for block in blocks]
        self.to_reported = block_diag(np.linalg.inv(factor), *rotations)[:, self.kept]
        self.from_reported = block_diag(factor, *(rotation.T for rotation in rotations))[self.kept]
        self.log_determinant = 2 * np.log(np.abs(factor.diagonal())).sum()

    def _find_identifiable_columns(
        self, gram: np.ndarray, blocks: Sequence[SmoothBlock], is_penalized: np.ndarray
    ) -> np.ndarray:
        """Return a mask without the repeated linear parts of smooths and the aliased unpenalised columns."""
        kept, parametric = np.ones(len(gram), dtype=bool), list(range(self.parametric_count))
        ordered = sorted(zip(blocks, self.spans, strict=True), key=lambda pair: pair[0].variable_count)
        linear_by_key: dict[Hashable, list[int]] = {}
        unpenalized = parametric
        for block, span in ordered:
            indices = np.arange(span.start, span.stop)
            linear_by_key.setdefault(block.by_key, []).extend(indices[block.roughness == 0])
            unpenalized = [*unpenalized, *indices[~is_penalized[span]]]
        for group in (*linear_by_key.values(), unpenalized):
            kept[list(set(group) - set(_find_independent_columns(gram, group)))] = False
        return kept

    def choose_start(self, information: np.ndarray) -> np.ndarray:
        """Return log parameters at which a penalised coefficient has about 0.4 degree of freedom."""
        sizes = np.einsum("ij,ij->j", self.from_reported, information @ self.from_reported)
        diagonals = self.penalties @ np.square(self.from_reported)
        is_penalized = diagonals > 3e-13 * diagonals.max(axis=1, keepdims=True)
        parameters = (is_penalized @ sizes) / (diagonals * is_penalized).sum(axis=1)
        is_used = is_penalized.any(axis=0) & (sizes > 0)
        ratios = (parameters @ diagonals)[is_used] / sizes[is_used]
        factor = 1.0
        while np.mean(1 / (1 + factor * ratios)) > 0.4:
            factor *= 10
        while np.mean(1 / (1 + factor * ratios)) < 0.4:
            factor /= 10
        return np.log(parameters * factor)

    def is_fully_penalized(self, span: slice) -> bool:
        """Return whether the penalties can shrink all of the smooth at `span` to zero."""
        is_penalized = np.zeros(len(self.kept), dtype=bool)
        is_penalized[self.kept] = self.penalties.any(axis=0)
        return bool((is_penalized | ~self.kept)[span].all())

    def sum_by_smooth(self, values: np.ndarray) -> np.ndarray:
        """Sum `values`, which has one number for each column of `x`, over each smooth."""
        expanded = np.zeros(len(self.kept))
        expanded[self.kept] = values
        return np.array([expanded[span].sum() for span in self.spans])


def _evaluate_start(design: AdditiveDesign, criterion: SmoothnessCriterion) -> Evaluation:
    problem = criterion.problem
    start = design.choose_start(problem.initial_information) if len(design.penalties) else np.empty(0)
    log_variance = [np.log(problem.outcome_variance / 10)] if criterion.has_variance else []
    # With few rows, the start can leave no residual degrees of freedom.
    for shift in range(0, 30, 2):
        evaluation = criterion.evaluate(np.append(start + shift, log_variance))
        if np.isfinite(evaluation.value) and problem.outcome_variance > 0:
            return evaluation
    raise DataError(
        f"The {criterion.name} score is undefined, because the model leaves no residual variation in the "
        f"{criterion.problem.row_count:,} rows. Use fewer terms or a lower `adjust_deg_free`."
    )


def fit_additive(
    design: AdditiveDesign, problem: PenalizedProblem, use_reml: bool, gamma: float
) -> AdditiveFit:
    name = "REML" if use_reml else "GCV" if problem.is_linear else "UBRE"
    criterion = SmoothnessCriterion(problem, design.penalties, name, gamma)
    score, converged = minimize_criterion(criterion, _evaluate_start(design, criterion))
    fit = score.fit
    influence = fit.inverse @ fit.information
    degrees = influence.diagonal()
    test_degrees = 2 * degrees - np.einsum("ij,ji->i", influence, influence)
    dispersion = fit.deviance / (problem.row_count - degrees.sum()) if problem.is_linear else 1.0
    information_degrees = degrees.sum()
    if use_reml and len(design.penalties):
        corrected = compute_corrected_covariance(fit, score.hessian, dispersion, design.from_reported)
        information_degrees = min((corrected * fit.information).sum() / dispersion, test_degrees.sum())
    return AdditiveFit(
        design.to_reported @ fit.coefficients,
        dispersion * design.to_reported @ fit.inverse @ design.to_reported.T,
        design.from_reported.T @ fit.information @ design.from_reported,
        design.sum_by_smooth(degrees),
        design.sum_by_smooth(test_degrees),
        float(degrees.sum()),
        float(information_degrees),
        float(dispersion),
        design.x @ fit.coefficients,
        name,
        float(score.value + use_reml * design.log_determinant / 2),
        converged,
    )
