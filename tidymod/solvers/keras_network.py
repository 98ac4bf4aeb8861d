"""A network with one hidden layer, trained by Keras with Adam.

Its weights are kept as arrays, so it predicts without Keras.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.special import expit, ndtr
from sklearn.base import BaseEstimator, RegressorMixin

from tidymod.core.errors import DataError
from tidymod.core.validation import check_choice, import_extra
from tidymod.rng.stream import make_numpy_generator
from tidymod.solvers.classifier import (
    ProbabilisticClassifier,
    use_random_state,
    validate_prediction_input,
    validate_regression_data,
)
from tidymod.solvers.families import softmax

ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "elu": lambda z: np.maximum(z, 0) + np.expm1(np.minimum(z, 0)),
    "exponential": np.exp,
    "gelu": lambda z: z * ndtr(z),
    "hardsigmoid": lambda z: np.clip(z / 6 + 0.5, 0, 1),
    "linear": lambda z: z,
    "relu": lambda z: np.maximum(z, 0),
    "selu": lambda z: 1.05070098 * (np.maximum(z, 0) + 1.67326324 * np.expm1(np.minimum(z, 0))),
    "sigmoid": expit,
    "softmax": softmax,
    "softplus": lambda z: np.logaddexp(0, z),
    "softsign": lambda z: z / (1 + np.abs(z)),
    "swish": lambda z: z * expit(z),
    "tanh": np.tanh,
}


def import_keras() -> Any:
    os.environ.setdefault("KERAS_BACKEND", "jax")  # the one that the extra installs
    return import_extra("keras", "keras")


@dataclass(eq=False, repr=False)
class KerasNetwork(BaseEstimator):
    """`penalty` multiplies the hidden layer's squared weights. The defaults are parsnip's."""

    hidden_units: int = 5
    penalty: float = 0.0
    dropout: float = 0.0
    epochs: int = 20
    activation: str = "softmax"
    learn_rate: float = 0.001
    batch_size: int = 32
    verbose: int = 0
    random_state: int | None = None

    def _fit_network(self, x: np.ndarray, y: np.ndarray, output_count: int) -> Self:
        keras = import_keras()
        with use_random_state(self.random_state):
            rng = make_numpy_generator()
        hidden_seed, output_seed, dropout_seed = rng.integers(2**31 - 1, size=3).tolist()
        hidden = keras.layers.Dense(
            self.hidden_units,
            check_choice("activation", self.activation, ACTIVATIONS).replace("hardsigmoid", "hard_sigmoid"),
            kernel_initializer=keras.initializers.GlorotUniform(hidden_seed),
            kernel_regularizer=keras.regularizers.L2(self.penalty),
        )
        output = keras.layers.Dense(
            output_count, kernel_initializer=keras.initializers.GlorotUniform(output_seed)
        )
        model = keras.Sequential(
            [keras.Input(x.shape[1:]), hidden, keras.layers.Dropout(self.dropout, seed=dropout_seed), output]
        )
        loss = "mse" if output_count == 1 else keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(keras.optimizers.Adam(float(self.learn_rate)), loss)
        x, self.losses_ = x.astype(np.float32), np.empty(self.epochs)
        for epoch in range(self.epochs):  # shuffled here, because Keras would draw from global generators
            order = rng.permutation(len(x))
            self.losses_[epoch] = model.fit(
                x[order],
                y[order],
                self.batch_size,
                epoch + 1,
                2 if self.verbose else 0,
                initial_epoch=epoch,
                shuffle=False,
            ).history["loss"][0]
        self.weights_ = [np.asarray(weights, dtype=float) for weights in model.get_weights()]
        if not all(np.isfinite(weights).all() for weights in self.weights_):
            raise DataError(
                "The network's weights overflowed. Put the data on a smaller scale, or lower `learn_rate`."
            )
        return self

    def _compute_scores(self, X: Any) -> np.ndarray:
        x = validate_prediction_input(self, X)
        hidden_weights, hidden_bias, output_weights, output_bias = self.weights_
        return ACTIVATIONS[self.activation](x @ hidden_weights + hidden_bias) @ output_weights + output_bias


class KerasRegressor(RegressorMixin, KerasNetwork):
    """A linear output, fitted by mean squared error."""

    def fit(self, X: Any, y: Any) -> Self:
        x, y = validate_regression_data(self, X, y)
        return self._fit_network(x, y.astype(np.float32), 1)

    def predict(self, X: Any) -> np.ndarray:
        return self._compute_scores(X)[:, 0]


class KerasClassifier(ProbabilisticClassifier, KerasNetwork):
    """A softmax output, fitted by cross-entropy."""

    def fit(self, X: Any, y: Any) -> Self:
        x, codes = self._validate_training_data(X, y)
        return self._fit_network(x, codes, len(self.classes_))

    def predict_proba(self, X: Any) -> np.ndarray:
        return softmax(self._compute_scores(X))
