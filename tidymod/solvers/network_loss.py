"""A network's outputs, loss and gradient. Arrays have a row for each unit, so loops run along the data."""

import math
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.jit import compile_cached, compile_inner
from tidymod.solvers.exponentials import expm1

LINEAR, LOGISTIC, SOFTMAX, BASELINE = range(4)  # the last is a softmax whose first class scores 0
_SATURATION_LIMIT = 15.0  # beyond this, nnet's logistic unit is exactly 0 or 1
_MIN_LOG_PROBABILITY = math.log(1e-80)

# Sums may be reordered, but NaN and Inf keep their meaning: a step that overflows must be rejected.
KERNEL_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc"}}


class NetworkLayers(NamedTuple):
    """A network's activations for a set of rows. Weights are in nnet's order: by unit, bias first."""

    inputs: np.ndarray  # ones, then the predictors
    features: np.ndarray  # what the outputs read: ones, the hidden units, and any inputs that skip them
    outputs: np.ndarray
    buffer: np.ndarray  # at least two rows, and one for each hidden unit
    hidden: int
    activation: int


class WeightViews(NamedTuple):
    """A copy of a weight vector, with views of it that have a row for each unit."""

    flat: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    @classmethod
    def from_vector(cls, vector: np.ndarray, layers: NetworkLayers) -> WeightViews:
        flat, input_count = np.array(vector, dtype=float), len(layers.inputs)
        hidden, output = flat[: layers.hidden * input_count], flat[layers.hidden * input_count :]
        return cls(flat, hidden.reshape(-1, input_count), output.reshape(-1, len(layers.features)))


class NetworkLoss(NamedTuple):
    """Squared error or cross-entropy, plus `decay` times every squared weight."""

    layers: NetworkLayers
    y: np.ndarray
    case_weights: np.ndarray
    decay: float


@compile_inner(**KERNEL_OPTIONS)
def _apply_sigmoid(values: np.ndarray) -> None:
    for unit in range(len(values)):
        for row in range(values.shape[1]):
            z = values[unit, row]
            sigmoid = 1 / (2 + expm1(-z))
            values[unit, row] = 1.0 if z > _SATURATION_LIMIT else 0.0 if z < -_SATURATION_LIMIT else sigmoid


@compile_inner(**KERNEL_OPTIONS)
def _apply_softmax(scores: np.ndarray, buffer: np.ndarray) -> None:
    max_scores, total = buffer[0], buffer[1]
    for row in range(len(total)):
        max_scores[row], total[row] = -np.inf, 0.0
    for unit in range(len(scores)):
        for row in range(len(total)):
            max_scores[row] = scores[unit, row] if scores[unit, row] > max_scores[row] else max_scores[row]
    for unit in range(len(scores)):
        for row in range(len(total)):
            shifted = scores[unit, row] - max_scores[row]
            scores[unit, row] = expm1(shifted) + 1 if shifted > -8 else shifted
        for row in range(len(total)):
            if scores[unit, row] < 0:  # a small probability needs full relative precision
                scores[unit, row] = math.exp(scores[unit, row])
            total[row] += scores[unit, row]
    for unit in range(len(scores)):
        for row in range(len(total)):
            scores[unit, row] /= total[row]


@compile_cached(nogil=True, **KERNEL_OPTIONS)
def propagate_forward(layers: NetworkLayers, weights: WeightViews) -> None:
    """Fill the hidden units and the outputs."""
    outputs = layers.outputs
    if layers.hidden:
        hidden = layers.features[1 : layers.hidden + 1]
        np.dot(weights.hidden, layers.inputs, hidden)
        _apply_sigmoid(hidden)
    np.dot(weights.output, layers.features, outputs[len(outputs) - len(weights.output) :])
    if layers.activation == BASELINE:
        for row in range(outputs.shape[1]):
            outputs[0, row] = 0.0
    if layers.activation == LOGISTIC:
        _apply_sigmoid(outputs)
    elif layers.activation != LINEAR:
        _apply_softmax(outputs, layers.buffer)


@compile_inner(**KERNEL_OPTIONS)
def compute_network_loss(loss: NetworkLoss, weights: WeightViews) -> float:
    """Return the loss at `weights`, which must be those of the last `propagate_forward` call."""
    fitted, y, total = loss.layers.outputs, loss.y, 0.0
    if loss.layers.activation == LINEAR:
        for row in range(len(y)):
            error = fitted[0, row] - y[row]
            total += loss.case_weights[row] * (error * error)
    else:
        is_binary = loss.layers.activation == LOGISTIC
        for row in range(len(y)):
            probability = abs(1 - y[row] - fitted[0, row]) if is_binary else fitted[np.int64(y[row]), row]
            total -= loss.case_weights[row] * (
                _MIN_LOG_PROBABILITY if probability < 1e-80 else math.log(probability)
            )
    return total + loss.decay * np.dot(weights.flat, weights.flat)


@compile_inner(**KERNEL_OPTIONS)
def compute_network_gradient(loss: NetworkLoss, weights: WeightViews, slopes: WeightViews) -> None:
    """Fill `slopes`, after `propagate_forward` at `weights`. This overwrites the outputs."""
    layers, y = loss.layers, loss.y
    first_output = len(layers.outputs) - len(weights.output)
    errors, factor = layers.outputs[first_output:], 2.0 if layers.activation == LINEAR else 1.0
    for unit in range(len(errors)):
        for row in range(len(y)):
            target = y[row] if layers.activation <= LOGISTIC else 1.0 * (y[row] == unit + first_output)
            errors[unit, row] = (errors[unit, row] - target) * factor * loss.case_weights[row]
    np.dot(errors, layers.features.T, slopes.output)
    if layers.hidden:
        hidden_errors = layers.buffer[: layers.hidden]
        for unit in range(layers.hidden):
            activations = layers.features[unit + 1]
            for row in range(len(y)):
                hidden_errors[unit, row] = 0.0
            for output in range(len(errors)):
                weight = weights.output[output, unit + 1]
                for row in range(len(y)):
                    activation = activations[row]
                    hidden_errors[unit, row] += weight * errors[output, row] * activation * (1 - activation)
        np.dot(hidden_errors, layers.inputs.T, slopes.hidden)
    for index in range(len(slopes.flat)):
        slopes.flat[index] += 2 * loss.decay * weights.flat[index]
