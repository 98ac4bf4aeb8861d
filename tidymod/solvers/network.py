"""Networks with one hidden layer or none (Venables and Ripley 2002, chapter 8), as R's nnet has them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin

from tidymod.core.errors import ArgumentError, DataError
from tidymod.rng.stream import runif
from tidymod.solvers.bfgs import minimize_bfgs
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    use_random_state,
    validate_prediction_input,
    validate_regression_data,
    validate_sample_weight,
)
from tidymod.solvers.network_loss import (
    BASELINE,
    LINEAR,
    LOGISTIC,
    SOFTMAX,
    NetworkLayers,
    NetworkLoss,
    WeightViews,
    propagate_forward,
)

_ACTIVATIONS = {"linear": LINEAR, "logistic": LOGISTIC, "softmax": SOFTMAX, "baseline": BASELINE}


@dataclass(eq=False, repr=False)
class NetworkBase(BaseEstimator):
    """The arguments are nnet's. Starting weights come from R's stream, or from `random_state` as its seed."""

    size: int = 5
    decay: float = 0.0
    maxit: int = 100
    skip: bool = False
    rang: float = 0.7
    abstol: float = 1e-4
    reltol: float = 1e-8
    MaxNWts: int = 10_000
    trace: bool = False
    random_state: int | None = None

    def _allocate_layers(self, x: np.ndarray) -> NetworkLayers:
        inputs, activation = np.ones((x.shape[1] + 1, len(x))), _ACTIVATIONS[self.activation_]
        inputs[1:] = x.T
        skip_inputs = inputs[1 : None if self.skip or not self.size else 1]
        features = np.vstack([np.ones((self.size + 1, len(x))), skip_inputs])
        outputs = np.empty((self.n_outputs_ + (activation == BASELINE), len(x)))
        return NetworkLayers(
            inputs, features, outputs, np.empty((max(2, self.size), len(x))), int(self.size), activation
        )

    def _run_forward_pass(self, x: np.ndarray) -> NetworkLayers:
        layers = self._allocate_layers(x)
        propagate_forward(layers, WeightViews.from_vector(self.weights_, layers))
        return layers

    def _initialize_weights(self, weight_count: int) -> np.ndarray:
        if not self.rang:
            return np.zeros(weight_count)
        with use_random_state(self.random_state):
            return runif(weight_count, -self.rang, self.rang)

    def _fit_network(
        self, x: np.ndarray, y: np.ndarray, sample_weight: Any, output_count: int, activation: str
    ) -> Self:
        self.n_outputs_, self.activation_ = output_count, activation
        empty = self._allocate_layers(x[:0])
        weight_count = self.size * len(empty.inputs) + output_count * len(empty.features)
        if weight_count > self.MaxNWts:
            raise ArgumentError(
                f"The network has {weight_count:,} weights, and `MaxNWts` allows {self.MaxNWts:,}. Use fewer "
                "units or predictors, or raise it in set_engine(); the optimiser then needs "
                f"{8e-6 * weight_count**2:,.0f} MB."
            )
        weights = np.array(validate_sample_weight(sample_weight, x))
        loss = NetworkLoss(self._allocate_layers(x), np.array(y, dtype=float), weights, float(self.decay))
        limits = int(self.maxit), float(self.abstol), float(self.reltol)
        self.weights_, self.value_, history, self.converged_ = minimize_bfgs(
            loss, self._initialize_weights(weight_count), *limits
        )
        self.n_iter_ = len(history)
        if not np.isfinite(self.value_):
            raise DataError(
                "The network's loss overflows. Put the outcome and predictors on a smaller scale."
            )
        if self.trace:
            print(f"initial  value {history[0]:f}")
            for iteration in range(10, len(history) + 1, 10):
                print(f"iter{iteration:4d} value {history[iteration - 1]:f}")
            status = "converged" if self.converged_ else f"stopped after {self.n_iter_} iterations"
            print(f"final  value {self.value_:f}\n{status}")
        return self

    def _compute_outputs(self, X: Any) -> np.ndarray:
        return self._run_forward_pass(validate_prediction_input(self, X)).outputs


class NetworkRegressor(RegressorMixin, NetworkBase):
    """Logistic hidden units and a linear output, fitted by least squares."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, y = validate_regression_data(self, X, y)
        return self._fit_network(x, y, sample_weight, 1, "linear")

    def predict(self, X: Any) -> np.ndarray:
        return self._compute_outputs(X)[0]


class NetworkClassifier(ProbabilisticClassifier, NetworkBase):
    """Logistic hidden units, and one logistic output for two classes or a softmax for more."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, codes = self._validate_training_data(X, y)
        class_count = len(self.classes_)
        return self._fit_network(
            x, codes, sample_weight, *((1, "logistic") if class_count == 2 else (class_count, "softmax"))
        )

    def predict_proba(self, X: Any) -> np.ndarray:
        outputs = self._compute_outputs(X)
        return np.column_stack([1 - outputs[0], outputs[0]]) if len(outputs) == 1 else outputs.T


class Multinomial(NetworkClassifier):
    """Multinomial logistic regression against the first class: no hidden units, and a start at 0."""

    size, skip, rang = 0, True, 0.0

    def __init__(
        self,
        decay: float = 0.0,
        maxit: int = 100,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        MaxNWts: int = 10_000,
        trace: bool = False,
        fit_intercept: bool = True,
    ) -> None:
        self.decay, self.maxit, self.abstol, self.reltol = decay, maxit, abstol, reltol
        self.MaxNWts, self.trace, self.fit_intercept = MaxNWts, trace, fit_intercept

    def _allocate_layers(self, x: np.ndarray) -> NetworkLayers:
        layers = super()._allocate_layers(x)
        return layers if self.fit_intercept else layers._replace(features=layers.features[1:])

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        x, codes = self._validate_training_data(X, y)
        output_count, weights = len(self.classes_) - 1, validate_sample_weight(sample_weight, x)
        self._fit_network(x, codes, weights, output_count, "logistic" if output_count == 1 else "baseline")
        self.coef_, self.n_samples_ = self.weights_.reshape(output_count, -1), len(x)
        layers = self._run_forward_pass(x)
        self.information_ = _compute_information(layers.features, layers.outputs[-output_count:], weights)
        self.gram_ = layers.features @ layers.features.T
        return self


def _compute_information(inputs: np.ndarray, probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the Fisher information of the coefficients, ordered by class."""
    (input_count, row_count), size = inputs.shape, len(probabilities) * len(inputs)
    information, block_size = np.zeros((size, size)), max(256, 2**20 // size)
    for first_row in range(0, row_count, block_size):
        rows = slice(first_row, first_row + block_size)
        block = inputs[:, rows] * np.sqrt(weights[rows])
        scaled = (probabilities[:, None, rows] * block).reshape(size, -1)
        information -= scaled @ scaled.T
        for start in range(0, size, input_count):
            span = slice(start, start + input_count)
            information[span, span] += scaled[span] @ block.T
    return information
