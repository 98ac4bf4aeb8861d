"""An elastic-net problem in glmnet's terms: its scaling, its default path and its solution at any penalty."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tidymod.solvers.elastic_net.descent import (
    WARM_START_TOLERANCE,
    DescentSolution,
    GramDescent,
    NewtonDescent,
    PenaltyTerms,
)
from tidymod.solvers.elastic_net.losses import DevianceLoss, GaussianLoss
from tidymod.solvers.elastic_net.sparse_columns import SparseColumns, is_gram_small
from tidymod.solvers.sparse import Sparse

_DEFAULT_TOLERANCE = 1e-16  # the only one that a large sparse problem may relax
_BLOCK_SIZE = 2048  # rows centred at a time, so that no copy of a tall matrix is made
_MAX_ROTATED_CELLS = 10_000_000  # a larger sparse ridge problem is solved by coordinate descent
_PATH_TOLERANCE_FACTOR = 1e4  # the default path is only inspected, so about six digits suffice
_MIN_PENALTY_RATIO = 0.3  # the smallest ratio of consecutive penalties for a warm start


class RegularizationPath(NamedTuple):
    penalties: np.ndarray
    coefficients: np.ndarray  # penalty by class by term, the intercept first, on the data's own scale
    explained: np.ndarray  # the fraction of the null deviance
    null_deviance: float
    passes: int


class ElasticNetProblem:
    """The data of one problem, standardised and reduced to what a solve at any penalty needs.

    Least squares with more rows than columns keeps cross-products alone. The rest keep their rows.
    `scale_outcome` is the convention of glmnet's "gaussian", which changes the weight of the ridge part.
    The predictors are `x + shift`, so that a sparse `x` can stand for centred columns.
    """

    def __init__(
        self,
        x: np.ndarray | Sparse,
        y: np.ndarray,
        family: Callable[[np.ndarray, np.ndarray], DevianceLoss] = GaussianLoss,
        mixture: float = 1.0,
        *,
        shift: np.ndarray | float = 0.0,
        weights: np.ndarray | None = None,
        offset: np.ndarray | None = None,
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: Any = 1.0,
        lower_limits: Any = -np.inf,
        upper_limits: Any = np.inf,
        scale_outcome: bool = True,
        tolerance: float = _DEFAULT_TOLERANCE,
        max_steps: int = 200,
    ) -> None:
        self.rows, column_count = x.shape
        self.intercept, self.tolerance, self.max_steps = intercept, tolerance, max_steps
        self.total_weight = float(self.rows if weights is None else weights.sum())
        if weights is not None and not weights.all():
            kept = weights > 0
            x, y, weights, offset = x[kept], y[kept], weights[kept], None if offset is None else offset[kept]
        normalized_weights = np.full(len(y), 1 / len(y)) if weights is None else weights / self.total_weight
        self.y_centre, self.y_scale = 0.0, 1.0
        if family is GaussianLoss:
            y, offset = y if offset is None else y - offset, None
            self.y_centre = float(normalized_weights @ y) if intercept else 0.0
            y = y - self.y_centre
            self.y_scale = float(np.sqrt(normalized_weights @ y**2)) or 1.0
            y = y / self.y_scale
        self.offset = offset
        means = normalized_weights @ x
        self.centre = means + shift if intercept else np.zeros(column_count)
        self.gram: np.ndarray | None = None
        self.columns: np.ndarray | SparseColumns | None = None
        can_use_gram = isinstance(x, np.ndarray) or is_gram_small(column_count, x.nnz)
        if family is GaussianLoss and column_count <= max(len(y), 100) and can_use_gram:
            self.loss: DevianceLoss = GaussianLoss(np.zeros(1), np.ones(1))
            gram, cross = _compute_cross_products(x, y, means, normalized_weights, weights is not None)
            self._learn_scale(np.diag(gram)[1:], means + shift, standardize)
            if not intercept:
                mean_terms = np.append(0, means + shift)
                gram += np.outer(mean_terms, gram[0])
                gram += np.outer(gram[:, 0], mean_terms)
                cross = cross + cross[0] * mean_terms
            scale = np.append(1, self.scale)
            gram /= scale
            gram /= scale[:, None]
            self.gram = np.ascontiguousarray(gram)
            self.cross = cross / scale
            self.total = float(normalized_weights @ y**2)
        elif not isinstance(x, np.ndarray):
            self.loss = family(y, normalized_weights)
            columns = SparseColumns.from_matrix(x, means)
            self._learn_scale(columns.compute_variances(normalized_weights)[1:], means + shift, standardize)
            if not intercept:
                columns = SparseColumns.from_matrix(x, np.zeros(column_count) - shift)
            self.columns = columns.divide_by(np.append(1, self.scale))
        else:
            self.loss = family(y, normalized_weights)
            self.columns = np.empty((column_count + 1, len(y)))
            self.columns[0] = 1
            centred = np.subtract(x.T, means[:, None], out=self.columns[1:])
            weighted = centred if weights is None else centred * (normalized_weights * len(y))
            self._learn_scale(np.vecdot(weighted, centred) / len(y), means, standardize)
            if not intercept:
                centred[:] = x.T
            centred *= 1 / self.scale[:, None]
        self.ridge_scale = 1.0 if scale_outcome else self.y_scale
        self._learn_limits(penalty_factor, lower_limits, upper_limits)
        self.can_rotate = column_count > len(y) and self.is_unbounded and bool(np.ptp(penalty_factor) == 0)
        self.basis: np.ndarray | None = None
        self._set_mixture(mixture)

    def with_mixture(self, mixture: float) -> ElasticNetProblem:
        """Return a copy that shares the data and uses `mixture`. `self.mixture` must be above zero."""
        other = copy.copy(self)
        other._set_mixture(mixture)
        return other

    def _set_mixture(self, mixture: float) -> None:
        self.mixture = mixture
        weights = np.outer([mixture, (1 - mixture) * self.ridge_scale], self.factor / self.y_scale)
        self.penalty = PenaltyTerms(np.tile(np.vstack([weights, *self.limits]), self.loss.class_count))
        if mixture == 0 and self.can_rotate:
            self._rotate_to_row_space()

    def _rotate_to_row_space(self) -> None:
        """Ridge coefficients lie in the span of the rows, so a wide problem becomes a square one."""
        if self.columns is None or not self.varies.any():
            return
        if isinstance(self.columns, SparseColumns):
            if np.prod(self.columns.terms.shape) > _MAX_ROTATED_CELLS:
                return
            self.columns = self.columns.terms.toarray() - self.columns.centre[:, None]
        predictors = self.columns[1:] * self.varies[:, None]
        squares, vectors = np.linalg.eigh(predictors.T @ predictors)
        kept = squares > 1e-13 * squares[-1]
        lengths, vectors = np.sqrt(squares[kept]), vectors[:, kept]
        self.basis = predictors @ (vectors / lengths)
        self.columns = np.vstack([self.columns[:1], (vectors * lengths).T])
        source_columns = np.append(0, np.full(len(lengths), 1 + self.varies.argmax()))
        self.penalty = PenaltyTerms(np.tile(self.penalty.unit[:, source_columns], self.loss.class_count))

    def unflatten_coefficients(self, flat: np.ndarray) -> np.ndarray:
        """Return `flat` with its last axis split into classes and the data's columns."""
        split = flat.reshape(*flat.shape[:-1], self.loss.class_count, -1)
        if self.basis is None:
            return split
        return np.concatenate([split[..., :1], split[..., 1:] @ self.basis.T], axis=-1)

    def _learn_scale(self, variances: np.ndarray, means: np.ndarray, standardize: bool) -> None:
        deviations = np.sqrt(variances)
        self.varies = deviations > 1e-11 * np.abs(means)
        self.scale = np.where(self.varies & standardize, deviations, 1.0)

    def _learn_limits(self, factor: Any, lower: Any, upper: Any) -> None:
        factor = np.broadcast_to(np.asarray(factor, dtype=float), self.varies.shape)
        allowed = self.varies & np.isfinite(factor)
        factor = np.where(np.isfinite(factor), factor, 1.0)
        factor = factor / factor.mean() * allowed
        self.factor = np.append(0, factor)
        intercept_limit = np.inf if self.intercept else 0.0
        self.limits = [
            np.append(intercept_bound, np.where(allowed, limit * self.scale / self.y_scale, 0))
            for intercept_bound, limit in (
                (-intercept_limit, np.asarray(lower)),
                (intercept_limit, np.asarray(upper)),
            )
        ]
        self.is_unbounded = bool(np.isinf(lower).all() and np.isinf(upper).all())
        self.one_sided = bool(np.any(np.equal(lower, 0)) or np.any(np.equal(upper, 0)))

    def solve(self, penalties: Sequence[float] | np.ndarray) -> RegularizationPath:
        """Return the exact solutions at `penalties`, in the given order."""
        distinct, inverse = np.unique(np.asarray(penalties, dtype=float), return_inverse=True)
        solver = _PathSolver(self, self.tolerance)
        solutions = [solver.solve_at(penalty) for penalty in distinct[::-1].tolist()][::-1]
        return solver.build_path(distinct[inverse], [solutions[index] for index in inverse])

    def solve_default_path(self, count: int = 100, min_ratio: float | None = None) -> RegularizationPath:
        """Solve glmnet's default sequence: from the penalty that zeroes all terms until the fit plateaus."""
        if min_ratio is None:
            min_ratio = 1e-2 if self.rows < len(self.scale) else 1e-4
        solver = _PathSolver(self, self.tolerance * _PATH_TOLERANCE_FACTOR)
        penalties = solver.max_penalty * np.geomspace(1, min_ratio, count)
        solutions, explained = [solver.last_solution], [solver.compute_deviance_ratio(solver.last_solution)]
        for penalty in penalties[1:].tolist() if solver.max_penalty else ():
            solutions.append(solver.solve_at(penalty))
            explained.append(solver.compute_deviance_ratio(solutions[-1]))
            if len(solutions) >= 5 and (
                explained[-1] > 0.999 or (not self.one_sided and self.loss.has_path_converged(explained))
            ):
                break
        return solver.build_path(penalties[: len(solutions)], solutions)

    def unscale_coefficients(self, points: np.ndarray) -> np.ndarray:
        """Convert flat standardised coefficients, one row per penalty, to `coefficients` of a path."""
        coefficients = self.unflatten_coefficients(points) * (self.y_scale / np.append(1, self.scale))
        coefficients[..., 0] += self.y_centre - coefficients[..., 1:] @ self.centre
        if self.loss.class_count > 1:
            coefficients[..., 0] -= coefficients[..., 0].mean(axis=1, keepdims=True)
        return coefficients


def _compute_cross_products(
    x: np.ndarray | Sparse,
    y: np.ndarray,
    means: np.ndarray,
    normalized_weights: np.ndarray,
    is_weighted: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean products of [1, centred x] with itself and with y."""
    if not isinstance(x, np.ndarray):
        columns = SparseColumns.from_matrix(x, means)
        return columns.compute_products(normalized_weights), columns @ (normalized_weights * y)
    column_count = x.shape[1]
    products = np.zeros((column_count + 2, column_count + 2))
    buffer = np.empty(
        (min(_BLOCK_SIZE, len(y)), column_count + 2), order="F" if x.flags.f_contiguous else "C"
    )
    for start in range(0, len(y), _BLOCK_SIZE):
        rows = slice(start, start + _BLOCK_SIZE)
        block = buffer[: len(y[rows])]
        block[:, 0], block[:, -1] = 1, y[rows]
        np.subtract(x[rows], means, out=block[:, 1:-1])
        if is_weighted:
            block *= np.sqrt(normalized_weights[rows])[:, None]
        products += block.T @ block
    products /= products[0, 0]
    return products[:-1, :-1], products[-1, :-1]


def _center_across_classes(point: np.ndarray, terms: np.ndarray, classes: int) -> np.ndarray:
    """Centre multinomial coefficients, which are identified only up to a shift across classes.

    Where the penalty does not determine the shift, use the median under the lasso and otherwise the mean, as
    glmnet does.
    """
    by_class = point.reshape(classes, -1)
    indices = (by_class.any(axis=0) & (terms[1, : by_class.shape[1]] == 0)).nonzero()[0]
    ordered = np.sort(by_class[:, indices], axis=0)
    median = (ordered[(classes - 1) // 2] + ordered[classes // 2]) / 2
    centred = by_class.copy()
    centred[:, indices] -= np.where(terms[0][indices] > 0, median, ordered.sum(axis=0) / classes)
    return centred.ravel()


class _PathSolver:
    """Solves at decreasing penalties, starting each solve from an extrapolation of the previous ones."""

    def __init__(self, problem: ElasticNetProblem, tolerance: float) -> None:
        self.problem, self.tolerance = problem, tolerance
        start = np.zeros_like(problem.penalty.unit[0]).reshape(problem.loss.class_count, -1)
        self.descent: GramDescent | NewtonDescent
        if problem.columns is not None:
            must_be_exact = problem.tolerance != _DEFAULT_TOLERANCE
            self.descent = NewtonDescent(
                problem.columns, problem.loss, problem.offset, problem.max_steps, must_be_exact
            )
            shift = 0.0 if problem.offset is None else problem.offset.mean()
            start[:, 0] = problem.loss.get_initial_intercept() - shift if problem.intercept else 0
        else:
            assert problem.gram is not None
            self.descent = GramDescent(problem.gram, problem.cross, problem.total)
        terms = problem.penalty.scale_to(np.inf)
        intercept_terms = np.where(np.arange(start.size) % start.shape[1] == 0, terms, 0)
        self.last_solution = self._run_descent(intercept_terms, start.ravel(), None, problem.tolerance)
        self.null_loss = self.last_solution.loss
        if not np.array_equal(intercept_terms, terms):
            self.last_solution = self._run_descent(
                terms, self.last_solution.point, self.last_solution, problem.tolerance
            )
        penalised = problem.factor > 0
        max_gradient = np.max(
            np.abs(problem.unflatten_coefficients(self.last_solution.gradient)[:, penalised])
            / problem.factor[penalised],
            initial=0,
        )
        self.max_penalty = self.current_penalty = (
            float(max_gradient) * problem.y_scale / max(problem.mixture, 1e-3)
        )
        self.history: list[tuple[float, np.ndarray]] = []

    def _run_descent(
        self, terms: np.ndarray, start: np.ndarray, nearby: DescentSolution | None, tolerance: float
    ) -> DescentSolution:
        with np.errstate(all="ignore"):  # a step that overflows is halved
            return self.descent.solve(terms, start, nearby, tolerance)

    def solve_at(self, penalty: float) -> DescentSolution:
        problem = self.problem
        if problem.mixture > 0:
            while (
                self.current_penalty * _MIN_PENALTY_RATIO > max(penalty, 1e-12 * self.max_penalty)
                and self.descent.uses_screening()
            ):
                self.current_penalty *= _MIN_PENALTY_RATIO
                self.last_solution = self._run_descent(
                    problem.penalty.scale_to(self.current_penalty),
                    self.last_solution.point,
                    self.last_solution,
                    WARM_START_TOLERANCE,
                )
                self.history.clear()
        terms = problem.penalty.scale_to(penalty)
        self.last_solution = self._run_descent(
            terms, self._extrapolate_start(penalty, terms), self.last_solution, self.tolerance
        )
        if problem.loss.class_count > 1 and problem.is_unbounded:
            self.last_solution = self.last_solution._replace(
                point=_center_across_classes(self.last_solution.point, terms, problem.loss.class_count)
            )
        self.current_penalty = min(penalty, self.max_penalty)
        if penalty > 0 and (not problem.loss.is_quadratic or isinstance(problem.columns, SparseColumns)):
            self.history = [*self.history[-2:], (np.log(penalty), self.last_solution.point)]
        return self.last_solution

    def _extrapolate_start(self, penalty: float, terms: np.ndarray) -> np.ndarray:
        """Extrapolate quadratically in log penalty from the last three solutions, if they are close."""
        point = self.last_solution.point
        if len(self.history) < 3 or penalty <= 0:
            return point
        (a, first), (b, second), (c, third) = self.history
        log_penalty = np.log(penalty)
        if not 0 < c - log_penalty < min(0.7, 1.5 * (b - c), 1.5 * (a - b)):
            return point
        indices = (point != 0).nonzero()[0]
        first, second, third = first[indices], second[indices], third[indices]
        first_slope, second_slope = (second - first) / (b - a), (third - second) / (c - b)
        guess = third + (log_penalty - c) * (
            second_slope + (log_penalty - b) / (c - a) * (second_slope - first_slope) * (first != 0)
        )
        start = np.zeros(len(point))
        start[indices] = np.minimum(
            np.maximum(guess * (guess * third > 0), terms[2][indices]), terms[3][indices]
        )
        return start

    def compute_deviance_ratio(self, solution: DescentSolution) -> float:
        return 1 - solution.loss / self.null_loss if self.null_loss > 0 else 0.0

    def build_path(self, penalties: np.ndarray, solutions: list[DescentSolution]) -> RegularizationPath:
        problem = self.problem
        return RegularizationPath(
            penalties,
            problem.unscale_coefficients(np.array([solution.point for solution in solutions])),
            np.array([self.compute_deviance_ratio(solution) for solution in solutions]),
            float(2 * self.null_loss * problem.total_weight * problem.y_scale**2),
            self.descent.passes,
        )
