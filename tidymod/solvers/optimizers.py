"""The optimisers that train a network, each of which takes one step for each batch."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

type Objective = Callable[[np.ndarray, Any], tuple[float, np.ndarray]]

_HISTORY_LENGTH, _MAX_HALVINGS = 10, 20
_GRADIENT_TOLERANCE, _MIN_CURVATURE = 1e-7, 1e-16


class GradientLimits(NamedTuple):
    max_norm: float
    max_value: float

    def clip_gradient(self, gradient: np.ndarray) -> np.ndarray:
        """Scale `gradient` down to `max_norm`, and then limit each entry to `max_value`."""
        norm = np.sqrt(gradient.dot(gradient))
        if norm > self.max_norm:
            gradient, norm = gradient * (self.max_norm / norm), self.max_norm
        return gradient.clip(-self.max_value, self.max_value) if norm > self.max_value else gradient


class Optimizer:
    """Stochastic gradient descent with momentum. A subclass rescales the gradient."""

    def __init__(self, objective: Objective, momentum: float, limits: GradientLimits) -> None:
        self.objective, self.momentum, self.limits, self.step_count = objective, momentum, limits, 0
        self.velocity: Any = 0.0
        self.gradient_mean: Any = 0.0
        self.gradient_squares: Any = 0.0
        self.step_squares: Any = 0.0

    def rescale_gradient(self, gradient: np.ndarray) -> np.ndarray:
        return gradient

    def take_step(self, parameters: np.ndarray, batch: Any, learn_rate: float) -> np.ndarray:
        self.step_count += 1
        direction = self.rescale_gradient(self.limits.clip_gradient(self.objective(parameters, batch)[1]))
        self.velocity = self.momentum * self.velocity + direction
        return parameters - learn_rate * self.velocity


class Adagrad(Optimizer):
    def rescale_gradient(self, gradient: np.ndarray) -> np.ndarray:
        self.gradient_squares += gradient**2
        return gradient / (np.sqrt(self.gradient_squares) + 1e-10)


class RmsProp(Optimizer):
    def rescale_gradient(self, gradient: np.ndarray) -> np.ndarray:
        self.gradient_squares = 0.99 * self.gradient_squares + 0.01 * gradient**2
        return gradient / (np.sqrt(self.gradient_squares) + 1e-8)


class Adadelta(Optimizer):
    def rescale_gradient(self, gradient: np.ndarray) -> np.ndarray:
        self.gradient_squares = 0.9 * self.gradient_squares + 0.1 * gradient**2
        step = gradient * np.sqrt((self.step_squares + 1e-6) / (self.gradient_squares + 1e-6))
        self.step_squares = 0.9 * self.step_squares + 0.1 * step**2
        return step


class AdamW(Optimizer):
    """Adam, with the ridge penalty of a `PenalizedLoss` applied as a decay outside the rescaled gradient."""

    def take_step(self, parameters: np.ndarray, batch: Any, learn_rate: float) -> np.ndarray:
        self.step_count += 1
        objective: Any = self.objective
        decay = objective.ridge * parameters
        gradient = self.limits.clip_gradient(objective(parameters, batch)[1] - decay)
        self.gradient_mean = 0.9 * self.gradient_mean + 0.1 * gradient
        self.gradient_squares = 0.999 * self.gradient_squares + 0.001 * gradient**2
        mean = self.gradient_mean / (1 - 0.9**self.step_count)
        scale = np.sqrt(self.gradient_squares / (1 - 0.999**self.step_count)) + 1e-8
        return parameters - learn_rate * (mean / scale + decay)


class Lbfgs(Optimizer):
    """Limited-memory BFGS with the learning rate as its step length, halved until the loss decreases.

    The curvature estimates need exact gradients, so they are not clipped.
    """

    def __init__(self, objective: Objective, momentum: float, limits: GradientLimits) -> None:
        super().__init__(objective, momentum, limits)
        # Each entry is a step, the change of the gradient along it, and their inner product.
        self.history: deque[tuple[np.ndarray, np.ndarray, float]] = deque(maxlen=_HISTORY_LENGTH)
        self.last_batch: Any = None
        self.loss, self.gradient, self.has_converged = np.inf, np.empty(0), False

    def _compute_direction(self) -> np.ndarray:
        """Return the product of the approximate inverse Hessian and the gradient, by two loops."""
        if not self.history:
            return self.gradient / max(np.abs(self.gradient).sum(), 1)
        direction, projections = self.gradient.copy(), []
        for step, change, curvature in reversed(self.history):
            projections.append(step.dot(direction) / curvature)
            direction -= projections[-1] * change
        _, change, curvature = self.history[-1]
        direction *= curvature / change.dot(change)
        for step, change, curvature in self.history:
            direction += (projections.pop() - change.dot(direction) / curvature) * step
        return direction

    def take_step(self, parameters: np.ndarray, batch: Any, learn_rate: float) -> np.ndarray:
        if batch is not self.last_batch:  # dropout changes the objective at each step
            self.last_batch, self.has_converged = batch, False
            self.loss, self.gradient = self.objective(parameters, batch)
        if self.has_converged or np.abs(self.gradient).max() < _GRADIENT_TOLERANCE:
            return parameters
        step = -learn_rate * self._compute_direction()
        for _ in range(_MAX_HALVINGS):
            loss, gradient = self.objective(parameters + step, batch)
            if loss < self.loss:
                change = gradient - self.gradient
                if (curvature := step.dot(change)) > _MIN_CURVATURE:
                    self.history.append((step, change, curvature))
                self.loss, self.gradient = loss, gradient
                return parameters + step
            step = step / 2
        # At a kink, the history can give an ascent direction. Retry once from the gradient alone.
        self.has_converged = not self.history
        self.history.clear()
        return parameters


OPTIMIZERS: dict[str, type[Optimizer]] = {
    "LBFGS": Lbfgs,
    "SGD": Optimizer,
    "ADAMw": AdamW,
    "Adadelta": Adadelta,
    "Adagrad": Adagrad,
    "RMSprop": RmsProp,
}
