"""The nnet and keras engines."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list
from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.formulas.design import Design
from tidymod.models.checks import (
    check_bool_or_integer,
    check_count,
    check_non_negative,
    check_positive,
    make_choice_check,
)
from tidymod.models.coefficients import FitSummary, build_coefficient_table, label_matrix
from tidymod.models.engine import CLASSIFICATION, REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import EstimatorEngine

_ACTIVATIONS = (
    "elu", "exponential", "gelu", "hardsigmoid", "linear", "relu", "selu", "sigmoid", "softmax", "softplus",
    "softsign", "swish", "tanh",
)  # fmt: skip
_RANK_TOLERANCE = 1e-12  # for a squared singular value, relative to the largest


def _check_single_layer(arguments: Mapping[str, Any]) -> None:
    """Run in `validate`, since `set_engine` may replace the default engine after `mlp` has been called."""
    if isinstance(arguments.get("hidden_units"), tuple):
        raise ArgumentError(
            "This engine has one hidden layer, so `hidden_units` must be one number. "
            'Use the engine "brulee" for several layers.'
        )


class _NnetEngine(EstimatorEngine):
    name = "nnet"
    checks = {
        "skip": check_bool,
        "trace": check_bool_or_integer,
        **dict.fromkeys(("MaxNWts", "maxit"), check_count),
        **dict.fromkeys(("rang", "abstol", "reltol"), check_non_negative),
    }
    case_weights = True


@register_engine
class Nnet(_NnetEngine):
    model = "mlp"
    call = "tidymod.solvers.network.NetworkBase"
    uses_rng = True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        _check_single_layer(arguments)

    def fit(
        self,
        design: Design,
        hidden_units: int = 5,
        penalty: float = 0,
        epochs: int = 100,
        skip: bool = False,
        rang: float = 0.7,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        MaxNWts: int = 10_000,
        trace: bool = False,
    ) -> Any:
        from tidymod.solvers.network import NetworkClassifier, NetworkRegressor

        estimator_class = NetworkClassifier if design.n_classes else NetworkRegressor
        network = estimator_class(hidden_units, penalty, epochs, skip, rang, abstol, reltol, MaxNWts, trace)
        return network.fit(design.x, design.y, design.case_weights)

    def importance(self, model: TrainedModel, type: str = "olden") -> dict[str, float]:
        """Return Olden's signed sum or Garson's fractions of the weights on paths to the first output."""
        state = model.state
        hidden_weights, output_weights = np.split(
            state.weights_, [state.size * (len(model.predictor_names) + 1)]
        )
        paths = hidden_weights.reshape(state.size, -1)[:, 1:] * output_weights[1 : state.size + 1, None]
        if state.skip:
            raise UsageError("The importance from weights leaves out `skip` connections. Use model_parts().")
        if check_choice("type", type, ("olden", "garson")) == "garson":
            paths = np.abs(paths) / np.abs(paths).sum(axis=1, keepdims=True) / state.size
        return model.label_predictors(paths.sum(axis=0))

    def format_fit(self, model: TrainedModel) -> str:
        state, names = model.state, model.predictor_names
        output_descriptions = {
            "linear": "linear output units",
            "logistic": "entropy fitting",
            "softmax": "softmax modelling",
        }
        options = ["skip-layer connections"] if state.skip else []
        options.append(output_descriptions[state.activation_])
        if state.decay:
            options.append(f"decay={state.decay:g}")
        return (
            f"a {len(names)}-{state.size}-{state.n_outputs_} network with {len(state.weights_)} weights\n"
            f"inputs: {format_list(names, 20)}\noutput(s): {model.outcome.name}\n"
            f"options were - {', '.join(options)}"
        )


@register_engine
class Multinom(_NnetEngine):
    model, modes = "multinom_reg", CLASSIFICATION
    call = "tidymod.solvers.network.Multinomial"

    def fit(
        self,
        design: Design,
        penalty: float = 0,
        maxit: int = 100,
        abstol: float = 1e-4,
        reltol: float = 1e-8,
        MaxNWts: int = 10_000,
        trace: bool = False,
    ) -> Any:
        from tidymod.solvers.network import Multinomial

        network = Multinomial(penalty, maxit, abstol, reltol, MaxNWts, trace, design.intercept)
        return network.fit(design.x, design.y, design.case_weights)

    def _get_coefficient_labels(self, model: TrainedModel) -> tuple[list[str], list[str]]:
        return model.class_names[1:], model.coefficient_names

    def vcov(self, model: TrainedModel) -> pd.DataFrame:
        classes, terms = self._get_coefficient_labels(model)
        labels = [f"{level}:{term}" for level in classes for term in terms] if len(classes) > 1 else terms
        return label_matrix(np.linalg.pinv(model.state.information_, hermitian=True), labels)

    def tidy(
        self,
        model: TrainedModel,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        classes, terms = self._get_coefficient_labels(model)
        standard_errors = np.sqrt(np.abs(np.diag(self.vcov(model))))
        table = build_coefficient_table(
            terms * len(classes),
            model.state.weights_,
            standard_errors,
            None,
            conf_int,
            conf_level,
            exponentiate,
        )
        table.insert(0, "y.level", np.repeat(classes, len(terms)))
        return table

    def log_likelihood(self, model: TrainedModel) -> tuple[float, int, int]:
        """Return the log-likelihood, which includes the penalty as in nnet."""
        state = model.state
        column_norms = np.sqrt(np.maximum(np.diag(state.gram_), 1e-300))
        rank = np.linalg.matrix_rank(
            state.gram_ / np.outer(column_norms, column_norms), rtol=_RANK_TOLERANCE, hermitian=True
        )
        return -state.value_, int(rank) * len(state.coef_), state.n_samples_

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        log_likelihood, parameter_count, row_count = self.log_likelihood(model)
        return pd.DataFrame(
            [
                {
                    "edf": parameter_count,
                    "deviance": -2 * log_likelihood,
                    "AIC": 2 * (parameter_count - log_likelihood),
                    "nobs": row_count,
                }
            ]
        )

    def _format_criteria(self, model: TrainedModel) -> list[str]:
        row = self.glance(model).iloc[0]
        return [f"Residual Deviance: {row['deviance']:.7g}", f"AIC: {row['AIC']:.7g}"]

    def summary(self, model: TrainedModel) -> FitSummary:
        return FitSummary(self.tidy(model), self._format_criteria(model))

    def format_fit(self, model: TrainedModel) -> str:
        table = pd.DataFrame(model.state.coef_, *self._get_coefficient_labels(model)).to_string(line_width=88)
        return "\n".join(["Coefficients:", table, "", *self._format_criteria(model)])


@register_engine
class Keras(EstimatorEngine):
    model, name = "mlp", "keras"
    call = "tidymod.solvers.keras_network.KerasNetwork"
    checks = {
        "activation": make_choice_check(*_ACTIVATIONS),
        "dropout": partial(check_number, low=0, high=0.999),
        "learn_rate": check_positive,
        "verbose": check_bool_or_integer,
        **dict.fromkeys(("batch_size", "epochs"), check_count),
    }
    missing = "error"
    uses_rng = True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        _check_single_layer(arguments)
        if arguments.get("penalty") and arguments.get("dropout"):
            raise ArgumentError("The keras engine takes `penalty` or `dropout`, but not both.")

    def fit(
        self,
        design: Design,
        hidden_units: int = 5,
        penalty: float = 0,
        dropout: float = 0,
        epochs: int = 20,
        activation: str = "softmax",
        learn_rate: float = 0.001,
        batch_size: int = 32,
        verbose: bool = False,
    ) -> Any:
        from tidymod.solvers.keras_network import KerasClassifier, KerasRegressor

        estimator_class = KerasClassifier if design.n_classes else KerasRegressor
        network = estimator_class(
            hidden_units, penalty, dropout, epochs, activation, learn_rate, batch_size, verbose
        )
        return network.fit(design.x, design.y)

    def format_fit(self, model: TrainedModel) -> str:
        state = model.state
        shape = "-".join(map(str, (*state.weights_[0].shape, len(state.weights_[-1]))))
        return (
            f"a {shape} Keras network with {state.activation} hidden units\n"
            f"Loss after {state.epochs} epochs: {state.losses_[-1]:.5g}"
        )


@register_engine
class LinearKeras(Keras):
    model, modes = "linear_reg", REGRESSION

    def fit(  # type: ignore[override]
        self,
        design: Design,
        penalty: float = 0,
        epochs: int = 20,
        learn_rate: float = 0.001,
        batch_size: int = 32,
        verbose: bool = False,
    ) -> Any:
        return super().fit(design, 1, penalty, 0, epochs, "linear", learn_rate, batch_size, verbose)
