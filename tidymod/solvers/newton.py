"""Newton's method for smooth likelihoods that need not be concave."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

# A value, its gradient, and a function that computes its Hessian on demand.
ObjectiveEvaluation = tuple[float, np.ndarray, Callable[[], np.ndarray]]
# Each row's log-likelihood, its derivative in each linear predictor, and the second derivatives, of
# which row `i` holds those with predictors 0 to `i`.
RowTerms = tuple[np.ndarray, Sequence[np.ndarray], Sequence[Sequence[np.ndarray]]]

_BLOCK_SIZE = 8192  # rows at a time, so that the many temporary arrays stay in the cache


class Optimum(NamedTuple):
    point: np.ndarray
    value: float
    hessian: Callable[[], np.ndarray]
    steps: int
    converged: bool


def split_into_spans(sizes: Iterable[int]) -> list[slice]:
    """Return consecutive slices with the lengths `sizes`, starting at 0."""
    return [slice(*edges) for edges in pairwise(accumulate(sizes, initial=0))]


def invert_positive(hessian: np.ndarray) -> np.ndarray:
    """Invert `hessian` with its eigenvalues made positive, so that a Newton step always descends."""
    size = np.sqrt(np.abs(hessian.diagonal()))
    size[size == 0] = 1
    scale = np.outer(size, size)
    values, vectors = np.linalg.eigh(hessian / scale)
    return (vectors / np.maximum(np.abs(values), 1e-14)) @ vectors.T / scale


def solve_positive(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """Return `invert_positive(hessian) @ gradient`, without eigenvectors if it is positive definite."""
    with suppress(np.linalg.LinAlgError):
        if (np.linalg.cholesky(hessian).diagonal() ** 2 > 1e-8 * hessian.diagonal()).all():
            return np.linalg.solve(hessian, gradient)
    return invert_positive(hessian) @ gradient


def minimize_newton(
    objective: Callable[[np.ndarray], ObjectiveEvaluation],
    start: np.ndarray,
    tolerance: float = 1e-15,
    max_steps: int = 200,
) -> Optimum:
    """Minimize `objective` until a step's predicted relative decrease is below `tolerance`."""
    point = start
    with np.errstate(all="ignore"):  # a step that overflows is halved
        value, gradient, hessian = objective(point)
        for steps in range(max_steps):
            if not np.isfinite(curvature := hessian()).all():
                break
            step = solve_positive(curvature, gradient)
            predicted_decrease, scale = step @ gradient, 1 + abs(value)
            if predicted_decrease <= tolerance * scale:
                return Optimum(point - step * (predicted_decrease < 1e-9), value, hessian, steps, True)
            for _ in range(80):
                trial = objective(point - step)
                if -np.inf < trial[0] < value + 1e-14 * scale and np.isfinite(trial[1]).all():
                    break
                step = step / 2
            else:
                return Optimum(point, value, hessian, steps, predicted_decrease < 1e-9 * scale)
            decrease = value - trial[0]
            point, (value, gradient, hessian) = point - step, trial
            if decrease <= 0 and predicted_decrease < 1e-9 * scale:  # rounding hides any further gain
                return Optimum(point, value, hessian, steps + 1, True)
    return Optimum(point, value, hessian, max_steps, False)


def add_finite_difference_hessian(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]],
) -> Callable[[np.ndarray], ObjectiveEvaluation]:
    """Add a Hessian, from differences of the gradient, to an objective with a few parameters."""

    def evaluate_objective(point: np.ndarray) -> ObjectiveEvaluation:
        value, gradient = objective(point)

        def compute_hessian() -> np.ndarray:
            step_sizes = 1e-5 * (np.abs(point) + 0.01)
            gradients = np.array([objective(point + shift)[1] for shift in np.diag(step_sizes)])
            rows = (gradients - gradient) / step_sizes[:, None]
            return (rows + rows.T) / 2

        return value, gradient, compute_hessian

    return evaluate_objective


def maximize_likelihood(
    terms: Callable[..., RowTerms],
    designs: Sequence[np.ndarray],
    start: np.ndarray,
    weights: np.ndarray | None = None,
    tolerance: float = 1e-15,
    max_steps: int = 200,
) -> Optimum:
    """Fit a model with one linear predictor per design. The optimum is of the negative log-likelihood.

    `terms(rows, *predictors)` is given a slice of the rows and their linear predictors.
    """
    spans = split_into_spans(design.shape[1] for design in designs)
    slices = [slice(first, first + _BLOCK_SIZE) for first in range(0, len(designs[0]), _BLOCK_SIZE)]
    blocks = [(rows, [np.ascontiguousarray(design[rows].T) for design in designs]) for rows in slices]

    def evaluate_objective(point: np.ndarray) -> ObjectiveEvaluation:
        value, gradient, hessian = 0.0, np.zeros(len(point)), np.zeros((len(point), len(point)))
        for rows, design_blocks in blocks:
            log_likelihoods, first, second = terms(
                rows,
                *(
                    point[span] @ design_block
                    for span, design_block in zip(spans, design_blocks, strict=True)
                ),
            )
            value -= log_likelihoods.sum() if weights is None else log_likelihoods @ weights[rows]
            for i, design_block in enumerate(design_blocks):
                weighted = design_block if weights is None else design_block * weights[rows]
                gradient[spans[i]] -= weighted @ first[i]
                for j in range(i + 1):
                    hessian[spans[i], spans[j]] -= weighted @ (design_blocks[j] * second[i][j]).T
                for j in range(i):
                    hessian[spans[j], spans[i]] = hessian[spans[i], spans[j]].T
        return value, gradient, hessian.view

    return minimize_newton(evaluate_objective, start, tolerance, max_steps)
