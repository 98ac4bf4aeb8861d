"""Local searches for the log smoothing parameters (Wood, 2004 and 2011).

The criteria often have several local minima, so the step rules decide which one is found. As in mgcv, GCV has
one set of rules and the other criteria another.
"""

from typing import Protocol

import numpy as np

from tidymod.solvers.additive.criterion import Evaluation
from tidymod.solvers.newton import invert_positive

_MAX_STEPS, _MAX_HALVINGS = 200, 30
_MAX_NEWTON_STEP, _MAX_DESCENT_STEP = 5.0, 2.0  # in the log of a smoothing parameter
_MAX_LOG_RATIO = 30.0  # of a smoothing parameter to its start; beyond it the fit does not change
_MAX_QUADRATIC_ERROR = 0.8  # relative, of a step's predicted change


class Criterion(Protocol):
    """A function of the log smoothing parameters."""

    @property
    def name(self) -> str: ...

    def get_scale(self, evaluation: Evaluation) -> float: ...

    def evaluate(self, point: np.ndarray) -> Evaluation: ...


def _limit_step(step: np.ndarray, max_size: float) -> np.ndarray:
    return step * min(1, max_size / np.abs(step).max())


def _compute_newton_step(current: Evaluation, is_active: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the step in the active parameters, and whether their Hessian is positive definite."""
    values, vectors = np.linalg.eigh(current.hessian[np.ix_(is_active, is_active)])
    sizes = np.maximum(np.abs(values), np.abs(values).max() * 1e-11)
    step = np.zeros(len(is_active))
    step[is_active] = -vectors @ (current.gradient[is_active] @ vectors / sizes)
    return _limit_step(step, _MAX_NEWTON_STEP), bool(values[0] > 0)


def _take_gcv_step(criterion: Criterion, current: Evaluation) -> Evaluation | None:
    """Take Newton's step where the criterion is convex, and otherwise the steepest descent."""
    step, is_convex = _compute_newton_step(current, np.ones(len(current.point), dtype=bool))
    descent = -current.gradient / np.abs(current.gradient).max()
    step = step if is_convex else descent
    for attempt in range(15):
        step = descent if is_convex and attempt == 3 else step
        if is_convex and -step @ current.gradient < 1e-13 * current.value:  # rounding hides any gain
            return None
        if (trial := criterion.evaluate(current.point + step)).value < current.value:
            return trial
        step = step / 2
    return None


def _search_gcv(criterion: Criterion, current: Evaluation) -> Evaluation:
    for step_count in range(1, 2 * _MAX_STEPS):
        if not current.gradient.any() or (trial := _take_gcv_step(criterion, current)) is None:
            break
        current, decrease = trial, current.value - trial.value
        if step_count > 3 and decrease < 1e-7 * current.value:
            break
    # Long steps in each parameter reach a minimum at zero or infinity.
    for long_step in np.diag(np.where(current.gradient < 0, 2.0, -2.0)):
        for _ in range(5):
            if not (trial := criterion.evaluate(current.point + long_step)).value < current.value:
                break
            current = trial
    return current


def _is_acceptable(current: Evaluation, trial: Evaluation, tolerance: float) -> bool:
    """Return whether `trial` is lower, and by about as much as the derivatives predict."""
    step, change = trial.point - current.point, trial.value - current.value
    predicted = step @ current.gradient + step @ current.hessian @ step / 2
    max_error = _MAX_QUADRATIC_ERROR * (max(abs(predicted), abs(change)) + tolerance)
    return change < 0 and abs(predicted - change) < max_error


def _search_descent(
    criterion: Criterion, current: Evaluation, descent: np.ndarray, tolerance: float
) -> Evaluation | None:
    """Return the best acceptable point among halvings of `descent`."""
    best = None
    for halving_count in range(_MAX_HALVINGS):
        trial = criterion.evaluate(current.point + descent / 2**halving_count)
        if best is not None and trial.value > best.value:
            break
        if _is_acceptable(current, trial, tolerance):
            best = trial
    return best


def search_newton(criterion: Criterion, current: Evaluation, max_steps: int = _MAX_STEPS) -> Evaluation:
    """Return the point near a local minimum at which the gradient is small."""
    may_descend = True
    for step_count in range(max_steps):
        tolerance = 1e-6 * criterion.get_scale(current)
        slopes = np.abs(current.gradient)
        if not (slopes > 5 * tolerance).any():
            break
        is_active = (slopes > tolerance / 10) | (np.abs(current.hessian.diagonal()) > tolerance / 10)
        step, is_convex = _compute_newton_step(current, is_active & (slopes > slopes.max() / 1000))
        descent, best = -current.gradient / slopes.max(), None
        for attempt in range(_MAX_HALVINGS):
            if attempt == 4 and step_count < 9:
                step = descent * min(2 * np.linalg.norm(step), _MAX_DESCENT_STEP) / np.linalg.norm(descent)
            if is_convex or attempt:
                trial = criterion.evaluate(current.point + step)
                if _is_acceptable(current, trial, tolerance if attempt < 4 else np.inf):
                    best = trial
                    break
            step = step / 2
        if may_descend and not is_convex:
            other = _search_descent(criterion, current, descent, tolerance)
            if other is not None and (best is None or other.value < best.value):
                best, may_descend = other, False
        if best is None:
            break
        current = best
    return current


def _refine_minimum(criterion: Criterion, current: Evaluation, start: np.ndarray) -> tuple[Evaluation, bool]:
    """Converge to the nearby minimum, so that the result does not depend on a stopping rule."""
    for _ in range(_MAX_STEPS):
        scale = criterion.get_scale(current)
        is_inside = (current.point - start) * -np.sign(current.gradient) < _MAX_LOG_RATIO
        is_active = is_inside & (np.abs(current.gradient) > 1e-11 * scale)
        if not is_active.any():
            return current, True
        step = np.zeros(len(start))
        step[is_active] = (
            -invert_positive(current.hessian[np.ix_(is_active, is_active)]) @ current.gradient[is_active]
        )
        step = _limit_step(step, _MAX_NEWTON_STEP)
        # Near an infinite parameter the criterion decays exponentially, and Newton's step is always 1.
        step[(np.abs(step - 1) < 0.02) & (np.abs(current.gradient) < 1e-5 * scale)] = _MAX_NEWTON_STEP
        for _ in range(_MAX_HALVINGS):
            if (trial := criterion.evaluate(current.point + step)).value <= current.value + 1e-13 * scale:
                break
            step /= 2
        else:
            return current, bool(np.abs(current.gradient).max() < 1e-6 * scale)
        current, decrease = trial, current.value - trial.value
        if decrease < 1e-14 * scale:
            return current, True
    return current, False


def minimize_criterion(criterion: Criterion, start: Evaluation) -> tuple[Evaluation, bool]:
    """Return the local minimum that is reached from `start`, and whether the search converged."""
    search = _search_gcv if criterion.name == "GCV" else search_newton
    return _refine_minimum(criterion, search(criterion, start), start.point)
