"""Feed-forward networks with any number of hidden layers, and their penalised loss, as in brulee."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, ndtr

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
type ArrayFunction = Callable[[np.ndarray], np.ndarray]


def _make_exponential_unit(scale: float, alpha: float) -> tuple[ArrayFunction, ArrayFunction]:
    return (
        lambda z: scale * (np.maximum(z, 0) + alpha * np.expm1(np.minimum(z, 0))),
        lambda z: scale * np.where(z > 0, 1, alpha * np.exp(np.minimum(z, 0))),
    )


def _make_clipped_unit(low: float, high: float) -> tuple[ArrayFunction, ArrayFunction]:
    return lambda z: z.clip(low, high), lambda z: (z > low) & (z < high)


# Each activation's function and derivative.
ACTIVATIONS: dict[str, tuple[ArrayFunction, ArrayFunction]] = {
    "celu": _make_exponential_unit(1, 1),
    "elu": _make_exponential_unit(1, 1),
    "gelu": (lambda z: z * ndtr(z), lambda z: ndtr(z) + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)),
    "hardshrink": (lambda z: z * (np.abs(z) > 0.5), lambda z: np.abs(z) > 0.5),
    "hardsigmoid": (lambda z: (z / 6 + 0.5).clip(0, 1), lambda z: (np.abs(z) < 3) / 6),
    "hardtanh": _make_clipped_unit(-1, 1),
    "leaky_relu": (lambda z: np.maximum(z, 0.01 * z), lambda z: np.where(z > 0, 1, 0.01)),
    "linear": (lambda z: z, np.ones_like),
    "log_sigmoid": (log_expit, lambda z: expit(-z)),
    "relu": (lambda z: np.maximum(z, 0), lambda z: z > 0),
    "relu6": _make_clipped_unit(0, 6),
    "selu": _make_exponential_unit(_SELU_SCALE, _SELU_ALPHA),
    "sigmoid": (expit, lambda z: expit(z) * expit(-z)),
    "silu": (lambda z: z * expit(z), lambda z: expit(z) * (1 + z * expit(-z))),
    "softplus": (lambda z: np.logaddexp(0, z), expit),
    "softshrink": (lambda z: z - z.clip(-0.5, 0.5), lambda z: np.abs(z) > 0.5),
    "softsign": (lambda z: z / (1 + np.abs(z)), lambda z: (1 + np.abs(z)) ** -2),
    "tanh": (np.tanh, lambda z: 1 - np.tanh(z) ** 2),
    "tanhshrink": (lambda z: z - np.tanh(z), lambda z: np.tanh(z) ** 2),
}


class Batch(NamedTuple):
    """Rows to evaluate. Arrays have one column for each row, so that reductions over units are fast."""

    inputs: np.ndarray
    targets: np.ndarray  # the outcome as one row, or one row of indicators for each class
    weights: np.ndarray
    dropout_mask: np.ndarray | None = None  # of the last hidden layer: 0, or the inverse of the keep rate

    def take(self, rows: np.ndarray) -> Batch:
        return Batch(self.inputs[:, rows], self.targets[:, rows], self.weights[rows])


class Perceptron(NamedTuple):
    """A network's shape. Its parameters are one vector: each layer's matrix, with the biases in column 0."""

    sizes: tuple[int, ...]  # of the inputs, of each hidden layer and of the outputs
    activations: tuple[str, ...]  # of each hidden layer

    def split_layers(self, parameters: np.ndarray) -> list[np.ndarray]:
        layers, start = [], 0
        for input_count, output_count in pairwise(self.sizes):
            stop = start + output_count * (input_count + 1)
            layers.append(parameters[start:stop].reshape(output_count, -1))
            start = stop
        return layers

    def draw_parameters(self, rng: np.random.Generator) -> np.ndarray:
        """Return starting values from brulee's distributions, which are uniform only for a linear model."""
        counts = [output_count * (input_count + 1) for input_count, output_count in pairwise(self.sizes)]
        if not self.activations:
            return rng.uniform(-1, 1, counts[0]) / np.sqrt(self.sizes[0])
        return np.concatenate([rng.normal(0, count**-0.5, count) for count in counts])

    def propagate(
        self, layers: Sequence[np.ndarray], inputs: np.ndarray, dropout_mask: np.ndarray | None = None
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Return each layer's inputs and its linear outputs."""
        layer_inputs, scores = [inputs], []
        for index, layer in enumerate(layers):
            scores.append(layer[:, 1:] @ layer_inputs[-1] + layer[:, :1])
            if index < len(self.activations):
                outputs = ACTIVATIONS[self.activations[index]][0](scores[-1])
                if dropout_mask is not None and index == len(self.activations) - 1:
                    outputs = outputs * dropout_mask
                layer_inputs.append(outputs)
        return layer_inputs, scores

    def compute_scores(self, parameters: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        return self.propagate(self.split_layers(parameters), inputs)[1][-1]

    def compute_gradient(self, parameters: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
        """Return the loss and its gradient, by backpropagation."""
        layers, gradient = self.split_layers(parameters), np.empty_like(parameters)
        layer_inputs, scores = self.propagate(layers, batch.inputs, batch.dropout_mask)
        loss, errors = _compute_output_loss(scores[-1], batch)
        for index, block in reversed(list(enumerate(self.split_layers(gradient)))):
            block[:, 0], block[:, 1:] = errors.sum(axis=1), errors @ layer_inputs[index].T
            if index:
                errors = np.dot(layers[index][:, 1:].T, errors)
                errors *= ACTIVATIONS[self.activations[index - 1]][1](scores[index - 1])
                if batch.dropout_mask is not None and index == len(self.activations):
                    errors *= batch.dropout_mask
        return loss, gradient


def _compute_output_loss(scores: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
    """Return the weighted mean of the squared error or cross-entropy, and its derivative by `scores`."""
    weights = batch.weights / batch.weights.sum()
    if len(scores) == 1:
        residuals = scores - batch.targets
        return float(residuals[0] ** 2 @ weights), 2 * residuals * weights
    shifted = scores - scores.max(axis=0)
    exponentials = np.exp(shifted)
    totals = exponentials.sum(axis=0)
    row_losses = np.log(totals) - (shifted * batch.targets).sum(axis=0)
    return float(row_losses @ weights), (exponentials / totals - batch.targets) * weights


class PenalizedLoss:
    """A network's loss plus an elastic net penalty on its weights, which leaves out the biases."""

    def __init__(self, network: Perceptron, penalty: float, mixture: float) -> None:
        penalties = np.full(
            sum(size * (previous + 1) for previous, size in pairwise(network.sizes)), 1.0 * penalty
        )
        for layer in network.split_layers(penalties):
            layer[:, 0] = 0
        self.network, self.lasso, self.ridge = network, penalties * mixture, penalties * (1 - mixture)

    def __call__(self, parameters: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
        loss, gradient = self.network.compute_gradient(parameters, batch)
        ridge_slopes, lasso_slopes = self.ridge * parameters, self.lasso * np.sign(parameters)
        return loss + (ridge_slopes / 2 + lasso_slopes) @ parameters, gradient + ridge_slopes + lasso_slopes
