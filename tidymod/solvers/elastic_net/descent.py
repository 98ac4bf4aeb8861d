"""Solves a standardised problem at a sequence of penalties, with warm starts.

Coefficients are one flat vector: class after class, each with its intercept first.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import warn
from tidymod.solvers.elastic_net.active_set import ROUNDING_TOLERANCE, ActiveSetSolver
from tidymod.solvers.elastic_net.coordinate import SMALL_FALLBACK_SIZE, CoordinateSolver
from tidymod.solvers.elastic_net.dual import DualNewtonSolver
from tidymod.solvers.elastic_net.losses import DevianceLoss
from tidymod.solvers.elastic_net.screening import GradientScreen
from tidymod.solvers.elastic_net.sparse_columns import SparseColumns, is_gram_small

WARM_START_TOLERANCE = 1e-3  # the tolerance of a solve that only provides a warm start
_SCREENING_TOLERANCE = 1e-7
# A coefficient joins the working set if its gradient exceeds one of these fractions of its lasso weight. The
# first allows for a gradient from before the last step, and the second anticipates the next penalties.
_ENTERING_MARGIN, _LIKELY_MARGIN = 0.99, 0.7
_MAX_COEFFICIENTS_PER_ROW = 5  # a wider working set is solved through its dual
_MAX_UNSCREENED = 48  # up to this many coefficients, solving for all is faster than screening
# After this many sweeps at one penalty, the threshold rises over as many more to a fraction of the null loss.
# glmnet stops when each coefficient's own progress is below 1e-7 of that loss.
_EXACT_SWEEP_COUNT, _RELAXED_DECADES, _MAX_RELAXED_TOLERANCE = 60, 8, 1e-7

QuadraticSolver = ActiveSetSolver | CoordinateSolver | DualNewtonSolver


class PenaltyTerms(NamedTuple):
    """Each coefficient's lasso and ridge weights at a penalty of 1, and its limits."""

    unit: np.ndarray

    def scale_to(self, penalty: float) -> np.ndarray:
        """Return the `terms` for a quadratic solver. An infinite `penalty` fixes penalized terms at 0."""
        terms = self.unit.copy()
        if penalty == np.inf:
            terms[:, terms[0] + terms[1] > 0] = 0
        else:
            terms[:2] *= penalty
        return terms


class DescentSolution(NamedTuple):
    point: np.ndarray
    gradient: np.ndarray
    loss: float


class GramDescent:
    """Least squares from cross-products. `total` is the outcome's sum of squares."""

    def __init__(self, gram: np.ndarray, cross: np.ndarray, total: float) -> None:
        self.quadratic, self.cross, self.total = ActiveSetSolver(gram), cross, total
        self.passes = 0

    def uses_screening(self) -> bool:
        """Return whether to add coefficients gradually, through intermediate penalties."""
        return len(self.cross) > _MAX_UNSCREENED

    def solve(
        self, terms: np.ndarray, start: np.ndarray, nearby: DescentSolution | None, tolerance: float
    ) -> DescentSolution:
        gram = self.quadratic.hessian
        if nearby is None:
            nearby = DescentSolution(start, gram @ start - self.cross, self.total / 2)
        gradient_tolerance = ROUNDING_TOLERANCE if tolerance < WARM_START_TOLERANCE else 1e-4
        point, _ = self.quadratic.minimize(nearby.point, nearby.gradient, terms, gradient_tolerance)
        gradient = gram @ point - self.cross
        self.passes += 1
        return DescentSolution(point, gradient, (self.total + point @ (gradient - self.cross)) / 2)


def _compute_gradient(slope: np.ndarray, columns: np.ndarray | SparseColumns) -> np.ndarray:
    return (columns @ slope.T).T if isinstance(columns, SparseColumns) else slope @ columns.T


class NewtonDescent:
    """Proximal Newton steps on a working set, reusing the Hessian while convergence is fast."""

    def __init__(
        self,
        columns: np.ndarray | SparseColumns,
        loss: DevianceLoss,
        offset: np.ndarray | None,
        max_steps: int,
        must_be_exact: bool = False,
    ) -> None:
        self.must_be_exact = must_be_exact  # if True, the tolerance is never relaxed
        self.columns, self.loss, self.offset, self.max_steps = columns, loss, offset, max_steps
        self.working_mask = np.zeros(loss.class_count * len(columns), dtype=bool)
        self.quadratic: QuadraticSolver | None = None
        self.passes = 0
        self.sweep_count = 0  # of coordinate descent at the current penalty
        self.initial_loss = 0.0
        self.screen: GradientScreen | None = None
        self.min_entering_count = _MAX_UNSCREENED  # the working set grows by this many, or by half
        if isinstance(columns, SparseColumns):
            # Each change of the working set costs several passes over the rows, however few entries it adds.
            self.min_entering_count = max(_MAX_UNSCREENED, len(loss.y) // 10)
        elif len(self.working_mask) > _MAX_UNSCREENED:
            self.screen = GradientScreen(columns, loss.class_count)
        self.working_indices = np.arange(0)
        self.hessian_eta = np.zeros(0)  # the linear predictors at which `quadratic` was built
        self._set_working_set(self.working_mask)

    def uses_screening(self) -> bool:
        return len(self.working_mask) > _MAX_UNSCREENED and len(self.working_indices) < len(self.working_mask)

    def solve(
        self, terms: np.ndarray, start: np.ndarray, nearby: DescentSolution | None, tolerance: float
    ) -> DescentSolution:
        """Return the optimum, from `start`. The gradient of `nearby` selects the initial working set."""
        self.sweep_count = 0
        if nearby is not None and not self.initial_loss:
            self.initial_loss = nearby.loss
        if len(self.working_indices) == len(start):
            return self._run_newton(start, terms, tolerance)[0]
        point = start.copy()
        required = (point != 0) | (terms[0] == 0) | (len(point) <= _MAX_UNSCREENED)
        required &= terms[2] < terms[3]
        gradient = None if nearby is None else nearby.gradient
        if gradient is not None:
            required[self._find_entering(gradient, terms, required, 1.0)] = True
        # An iterative solver finds the working set at a loose tolerance, and only then converges.
        is_iterative = isinstance(self.quadratic, CoordinateSolver)
        current_tolerance = max(tolerance, _SCREENING_TOLERANCE) if is_iterative else tolerance
        while True:
            if (required > self.working_mask).any():
                if gradient is not None:
                    required[self._find_entering(gradient, terms, required, _LIKELY_MARGIN)] = True
                self._set_working_set(required)
            subproblem, slope = self._run_newton(
                point[self.working_indices], terms.take(self.working_indices, axis=1), current_tolerance
            )
            point[self.working_indices] = subproblem.point
            gradient = self._compute_screening_gradient(slope, subproblem.gradient, terms[0])
            entering = self._find_entering(gradient, terms, self.working_mask, _ENTERING_MARGIN)
            if not len(entering):
                if current_tolerance == tolerance:
                    return DescentSolution(point, gradient, subproblem.loss)
                current_tolerance = tolerance
            required = self.working_mask.copy()
            required[entering] = True

    def _find_entering(
        self, gradient: np.ndarray, terms: np.ndarray, included: np.ndarray, margin: float
    ) -> np.ndarray:
        """Return the indices not in `included` whose gradient most exceeds `margin` * lasso weight."""
        excess = np.abs(gradient) - margin * terms[0]
        indices = ((excess > 0) > included).nonzero()[0]
        if not len(indices):
            return indices
        indices = indices[np.where(gradient[indices] > 0, terms[2][indices] < 0, terms[3][indices] > 0)]
        max_count = max(self.min_entering_count, int(np.count_nonzero(included)) // 2)
        if len(indices) <= max_count:
            return indices
        excess = excess[indices]
        return indices[excess >= np.partition(excess, -max_count)[-max_count]]

    def _compute_screening_gradient(
        self, slope: np.ndarray, working_gradient: np.ndarray, lasso: np.ndarray
    ) -> np.ndarray:
        """Return the gradient, which may be approximate for a coefficient that is certain to stay at 0."""
        if self.screen is None:
            return _compute_gradient(slope, self.columns).ravel()
        return self.screen.update(slope, _ENTERING_MARGIN * lasso, self.working_indices, working_gradient)

    def _set_working_set(self, working: np.ndarray) -> None:
        old_indices = np.full(len(working), -1)
        old_indices[self.working_indices] = np.arange(len(self.working_indices))
        self.working_mask, self.working_indices = working, np.flatnonzero(working)
        self.class_indices, column_indices = np.divmod(self.working_indices, len(self.columns))
        used, self.column_indices = np.unique(column_indices, return_inverse=True)
        self.working_columns = self.columns if len(used) == len(self.columns) else self.columns[used]
        self.flat_indices = self.class_indices * len(used) + self.column_indices
        self.quadratic = self._extend_quadratic_solver(old_indices[self.working_indices])

    def _extend_quadratic_solver(self, old_indices: np.ndarray) -> ActiveSetSolver | None:
        """Return the solver for a new working set, if most of its dense Hessian is known already."""
        new_indices = np.flatnonzero(old_indices < 0)
        if (
            not isinstance(self.quadratic, ActiveSetSolver)
            or isinstance(self.working_columns, SparseColumns)
            or len(new_indices) > len(old_indices) / 3
            or len(old_indices) > _MAX_COEFFICIENTS_PER_ROW * self.hessian_eta.size
        ):
            return None
        columns = self._get_coefficient_columns()
        rows = self.loss.compute_hessian_rows(self.hessian_eta, columns, self.class_indices, new_indices)
        return self.quadratic.reindex(old_indices, rows)

    def _get_coefficient_columns(self) -> Any:
        """Return the column of each coefficient of the working set."""
        is_one_class = self.loss.class_count == 1
        return self.working_columns if is_one_class else self.working_columns[self.column_indices]

    def _evaluate_objective(
        self, point: np.ndarray, terms: np.ndarray
    ) -> tuple[np.ndarray, float, np.ndarray, float]:
        """Return the linear predictors, the loss, its derivative and the penalised loss."""
        by_class = np.zeros((self.loss.class_count, len(self.working_columns)))
        by_class.put(self.flat_indices, point)
        eta = by_class @ self.working_columns
        if self.offset is not None:
            eta += self.offset
        loss, slope = self.loss.evaluate(eta)
        self.passes += 1
        return eta, loss, slope, loss + terms[0] @ np.abs(point) + terms[1] @ (point * point) / 2

    def _build_quadratic_solver(
        self, eta: np.ndarray, point: np.ndarray, terms: np.ndarray
    ) -> QuadraticSolver:
        if isinstance(self.working_columns, SparseColumns):
            arguments = self.loss, eta, self.column_indices, self.class_indices
            nonzero_count = self.working_columns.terms.nnz
            # A Gram matrix of several classes, or one that is rebuilt, repays its cost only if it is small.
            if is_gram_small(len(self.working_indices), nonzero_count if self.loss.is_quadratic else 0):
                return ActiveSetSolver(self.working_columns.compute_hessian(*arguments))
            class_count = self.loss.class_count
            return CoordinateSolver(
                self.working_columns,
                self.loss.compute_variance(eta).reshape(class_count, class_count, -1),
                self.column_indices,
                self.class_indices,
                partial(self.working_columns.compute_hessian, *arguments),
                self.must_be_exact,
            )
        columns, self.hessian_eta = self._get_coefficient_columns(), eta
        # A pure lasso has few non-zero coefficients, and no curvature for the dual to use.
        free_count = np.count_nonzero((point != 0) | (terms[0] == 0))
        is_wide = free_count > 2 * eta.size or len(point) > _MAX_COEFFICIENTS_PER_ROW * eta.size
        if is_wide and len(point) > 100 and (terms[1].any() or not terms[0].any()):
            return DualNewtonSolver(self.loss.compute_hessian_root(eta, columns, self.class_indices))
        return ActiveSetSolver(self.loss.compute_hessian(eta, columns, self.class_indices))

    def _get_relaxed_threshold(self, solver: CoordinateSolver) -> float:
        """Return a threshold that rises with the effort spent on a problem that is too large to factorize."""
        if self.must_be_exact or solver.can_fall_back or self.sweep_count < _EXACT_SWEEP_COUNT:
            return 0.0
        decades = min(_RELAXED_DECADES * (self.sweep_count / _EXACT_SWEEP_COUNT - 2), 0)
        return _MAX_RELAXED_TOLERANCE * self.initial_loss * 10**decades

    def _run_newton(
        self, point: np.ndarray, terms: np.ndarray, tolerance: float
    ) -> tuple[DescentSolution, np.ndarray]:
        eta, loss, slope, objective = self._evaluate_objective(point, terms)
        # The more a new Hessian costs relative to a step, the slower the convergence accepted from the old
        # one.
        max_rate = min(0.1, 1e-6 * len(point) ** 2)
        previous_length = np.nan
        for _ in range(self.max_steps):
            if self.quadratic is None:
                self.quadratic = self._build_quadratic_solver(eta, point, terms)
            gradient = _compute_gradient(slope, self.working_columns).take(self.flat_indices)
            threshold = tolerance * max(objective, 1e-12)
            iterative = self.quadratic if isinstance(self.quadratic, CoordinateSolver) else None
            if iterative:
                iterative.is_final = self.loss.is_quadratic
                threshold = max(threshold, self._get_relaxed_threshold(iterative))
                # The slower the convergence, the more a sweep's progress understates the remaining error.
                is_strict = iterative.can_fall_back and (
                    len(point) <= SMALL_FALLBACK_SIZE or self.sweep_count >= _EXACT_SWEEP_COUNT
                )
                iterative.tolerance = threshold / (1 + is_strict * (10 * self.sweep_count) ** 2)
            target, squared_length = self.quadratic.minimize(point, gradient, terms)
            self.sweep_count += iterative.sweep_count if iterative else 0
            rate, previous_length = squared_length / previous_length, squared_length
            if squared_length <= threshold or (
                squared_length <= 1e4 * threshold
                and (squared_length * rate <= threshold or (iterative and iterative.is_converged))
            ):
                return DescentSolution(target, gradient, loss + gradient @ (target - point)), slope
            step, max_objective = target - point, objective * (1 + 1e-10) + 1e-15
            for halvings in range(1, 60):
                eta, loss, slope, objective = self._evaluate_objective(target, terms)
                if objective <= max_objective:
                    break
                target, rate = point + step / 2**halvings, 1.0
            point = target
            # Coordinate descent needs no factor, so a new Hessian costs less than the steps it saves.
            is_cheap = iterative and not iterative.fallback_solver and squared_length > 1e8 * threshold
            if (rate > max_rate or is_cheap) and not self.loss.is_quadratic:
                self.quadratic, previous_length = None, np.nan
        if tolerance < WARM_START_TOLERANCE:
            warn(f"glmnet did not converge in {self.max_steps} steps. Use a larger `penalty` or `maxit`.")
        return DescentSolution(point, gradient, loss), slope
