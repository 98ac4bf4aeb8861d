"""The brulee engines: networks and linear models that are trained by epochs, with early stopping."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_bool, check_choice, check_number
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import (
    check_count,
    check_fraction,
    check_non_negative,
    check_positive,
    make_choice_check,
    make_per_layer_check,
)
from tidymod.models.engine import CLASSIFICATION, REGRESSION, TrainedModel, register_engine
from tidymod.models.engines.boosting import BoostingEngine, split_validation_rows
from tidymod.models.engines.estimator_base import check_class_values, order_by_class
from tidymod.models.engines.tree_arguments import OptionsEngine
from tidymod.rng.stream import make_numpy_generator
from tidymod.solvers.families import softmax
from tidymod.solvers.optimizers import OPTIMIZERS

MAX_PARAMETERS = 10_000_000
MAX_ACTIVATIONS = 200_000_000  # limit on rows times units; an optimiser step holds several such arrays
# The options that each value of `rate_schedule` reads.
_SCHEDULE_OPTIONS = {
    "none": ("learn_rate",),
    "decay_time": ("initial", "decay"),
    "decay_expo": ("initial", "decay"),
    "step": ("initial", "reduction", "steps"),
    "cyclic": ("initial", "largest", "step_size"),
}
_TUNED_ACTIVATIONS = ("relu", "tanh", "elu", "log_sigmoid", "tanhshrink")


class BruleeFit(NamedTuple):
    sizes: tuple[int, ...]  # of the inputs, of each hidden layer and of the outputs
    activations: tuple[str, ...]
    parameters: np.ndarray  # of the epoch with the lowest loss
    losses: np.ndarray  # after each epoch
    outcome_mean: float
    outcome_scale: float

    def compute_scores(self, design: Design) -> np.ndarray:
        from tidymod.solvers.perceptron import Perceptron

        return Perceptron(self.sizes, self.activations).compute_scores(self.parameters, design.x.T).T


def _check_activation(name: str, value: Any) -> str:
    from tidymod.solvers.perceptron import ACTIVATIONS

    return check_choice(name, value, ACTIVATIONS)


def _check_class_weights(name: str, value: Any) -> Any:
    return check_positive(name, value) if np.isscalar(value) else check_class_values(name, value)


def _check_gradient_limit(name: str, value: Any) -> float:
    """Accept a positive number, or infinity for no clipping."""
    return np.inf if check_number(name, value) == np.inf else check_positive(name, value)


def _check_stop_iter(name: str, value: Any) -> float:
    """Accept a count, or infinity for no early stopping."""
    return np.inf if check_number(name, value) == np.inf else check_count(name, value)


def _compute_row_weights(design: Design, class_weights: Any) -> np.ndarray:
    """Return each row's class weight. A single number is the weight of the least frequent class."""
    if class_weights is None:
        return np.ones(len(design))
    if isinstance(class_weights, int | float):
        return np.where(design.y == np.bincount(design.y).argmin(), class_weights, 1.0)
    return np.array(order_by_class("class_weights", class_weights, design))[design.y]


def _compute_outcome_scale(design: Design) -> float:
    return 1.0 if design.n_classes else float(design.y.std(ddof=len(design) > 1)) or 1.0


def _check_network_size(sizes: tuple[int, ...], row_count: int) -> None:
    if np.dot(sizes[:-1], sizes[1:]) > MAX_PARAMETERS or row_count * sum(sizes[1:]) > MAX_ACTIVATIONS:
        raise ArgumentError(
            f"A network with the layer sizes {sizes} on {row_count:,} rows exceeds {MAX_PARAMETERS:,} "
            f"weights or {MAX_ACTIVATIONS:,} rows times units. Use fewer `hidden_units` or predictors."
        )


def _find_unused_options(arguments: Mapping[str, Any]) -> list[str]:
    optimizer = arguments.get("optimizer", "LBFGS")
    schedule_names = {name for names in _SCHEDULE_OPTIONS.values() for name in names}
    unused_names = schedule_names.difference(_SCHEDULE_OPTIONS[arguments.get("rate_schedule", "none")])
    if optimizer == "LBFGS":
        unused_names.update(["batch_size", "grad_value_clip", "grad_norm_clip"])
    if optimizer not in ("SGD", "RMSprop"):
        unused_names.add("momentum")
    return sorted(name for name in unused_names if arguments.get(name))


class _BruleeEngine(OptionsEngine):
    name, call = "brulee", "tidymod.solvers.perceptron_training.Trainer"
    missing, uses_rng = "error", True
    checks = {
        "validation": BoostingEngine.checks["validation"],
        "optimizer": make_choice_check(*OPTIMIZERS),
        "rate_schedule": make_choice_check(*_SCHEDULE_OPTIONS),
        "class_weights": _check_class_weights,
        "stop_iter": _check_stop_iter,
        "verbose": check_bool,
        "decay": check_non_negative,
        **dict.fromkeys(["mixture", "momentum", "reduction"], check_fraction),
        **dict.fromkeys(["learn_rate", "initial", "largest"], check_positive),
        **dict.fromkeys(["epochs", "batch_size", "steps", "step_size"], check_count),
    }
    tuning_parameters = {
        "epochs": catalog.epochs((5, 500)),
        "learn_rate": catalog.learn_rate((-3, -0.2)),
        "mixture": catalog.mixture(),
        "momentum": catalog.momentum((0, 0.99)),
        "batch_size": catalog.batch_size((3, 8)),
        "stop_iter": catalog.stop_iter(),
        "class_weights": catalog.class_weights(),
        "rate_schedule": catalog.rate_schedule(),
        "initial": catalog.rate_initial(),
        "decay": catalog.rate_decay(),
        "reduction": catalog.rate_reduction(),
        "steps": catalog.rate_steps(),
        "largest": catalog.rate_largest(),
        "step_size": catalog.rate_step_size(),
    }

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if mode == "regression" and "class_weights" in arguments:
            raise ArgumentError("`class_weights` is for classification. Remove it.")
        if arguments.get("mixture") and arguments.get("optimizer") in ("ADAMw", "RMSprop", "Adadelta"):
            raise ArgumentError(f"`mixture` must be 0 for the optimizer {arguments['optimizer']!r}.")
        if unused_names := _find_unused_options(arguments):
            warn(f"This `optimizer` and `rate_schedule` do not use {format_list(unused_names)}.")

    def fit_network(
        self,
        design: Design,
        hidden_sizes: tuple[int, ...],
        activations: tuple[str, ...],
        validation: float = 0.1,
        class_weights: Any = None,
        **options: Any,
    ) -> BruleeFit:
        from tidymod.solvers.perceptron import Batch, Perceptron
        from tidymod.solvers.perceptron_training import Trainer

        network = Perceptron((len(design.columns), *hidden_sizes, design.n_classes or 1), activations)
        _check_network_size(network.sizes, len(design))
        mean, scale = 0.0 if design.n_classes else float(design.y.mean()), _compute_outcome_scale(design)
        targets = (
            np.eye(design.n_classes)[:, design.y] if design.n_classes else (design.y[None] - mean) / scale
        )
        training = holdout = Batch(design.x.T, targets, _compute_row_weights(design, class_weights))
        if validation:
            training, holdout = map(training.take, split_validation_rows(design, validation))
        parameters, losses = Trainer(**options).train(network, training, holdout, make_numpy_generator())
        return BruleeFit(*network, parameters, losses, mean, scale)

    def predict_numeric(self, state: BruleeFit, design: Design) -> np.ndarray:
        return state.compute_scores(design)[:, 0] * state.outcome_scale + state.outcome_mean

    def predict_prob(self, state: BruleeFit, design: Design) -> np.ndarray:
        return softmax(state.compute_scores(design))

    def format_fit(self, model: TrainedModel) -> str:
        state: BruleeFit = model.state
        kind = f"network with {', '.join(state.activations)} units" if state.activations else "linear model"
        rows = "validation" if model.arguments.get("validation", 0.1) else "training"
        return (
            f"a {'-'.join(map(str, state.sizes))} {kind} and {len(state.parameters):,} parameters\n"
            f"Lowest {rows} loss, after epoch {state.losses.argmin() + 1}: {state.losses.min():.4g}"
        )


@register_engine
class BruleeMlp(_BruleeEngine):
    model = "mlp"
    checks = {
        **_BruleeEngine.checks,
        "activation": make_per_layer_check(_check_activation),
        "dropout": partial(check_number, low=0, high=0.999),
        **dict.fromkeys(["grad_value_clip", "grad_norm_clip"], _check_gradient_limit),
    }
    tuning_parameters = {
        **_BruleeEngine.tuning_parameters,
        "hidden_units": catalog.hidden_units((2, 50)),
        "activation": catalog.activation(_TUNED_ACTIVATIONS),
    }

    def fit(
        self,
        design: Design,
        hidden_units: int | tuple[int, ...] = 3,
        penalty: float = 0.001,
        dropout: float = 0,
        epochs: int = 100,
        activation: str | tuple[str, ...] = "relu",
        learn_rate: float = 0.01,
        grad_value_clip: float = 5,
        grad_norm_clip: float = 5,
        **options: Any,
    ) -> BruleeFit:
        options |= {"penalty": penalty, "dropout": dropout, "epochs": epochs, "learn_rate": learn_rate}
        options |= {"grad_value_clip": grad_value_clip, "grad_norm_clip": grad_norm_clip}
        sizes = hidden_units if isinstance(hidden_units, tuple) else (hidden_units,)
        activations = activation if isinstance(activation, tuple) else (activation,) * len(sizes)
        if len(activations) != len(sizes):
            raise ArgumentError(
                f"`activation` has {len(activations)} values, but `hidden_units` has {len(sizes)}. "
                "Give one name, or one for each hidden layer."
            )
        return self.fit_network(design, sizes, activations, **options)


@register_engine
class BruleeLinear(_BruleeEngine):
    model, modes = "linear_reg", REGRESSION

    def fit(
        self,
        design: Design,
        penalty: float = 0.001,
        mixture: float = 0,
        epochs: int = 20,
        learn_rate: float = 1,
        batch_size: int | None = None,
        **options: Any,
    ) -> BruleeFit:
        # brulee does not standardise this outcome. Rescaling the lasso part gives the same optimum.
        lasso_weight = mixture / _compute_outcome_scale(design)
        total_weight = lasso_weight + (1 - mixture)
        options |= {"penalty": penalty * total_weight, "mixture": lasso_weight / total_weight}
        options |= {"epochs": epochs, "learn_rate": learn_rate, "batch_size": batch_size or len(design)}
        return self.fit_network(design, (), (), **options)

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        """Return the coefficients on the outcome's scale, or on the log odds against the first class."""
        state, terms = model.state, ["(Intercept)", *model.predictor_names]
        coefficients = state.parameters.reshape(-1, len(terms)) * state.outcome_scale
        coefficients[:, 0] += state.outcome_mean
        if len(coefficients) > 1:
            coefficients = coefficients[1:] - coefficients[0]
        table = pd.DataFrame({"term": terms * len(coefficients), "estimate": coefficients.ravel()})
        if len(coefficients) > 1:
            table.insert(0, "y.level", np.repeat(model.class_names[1:], len(terms)))
        return table


@register_engine
class BruleeLogistic(BruleeLinear):
    model, modes, max_classes = "logistic_reg", CLASSIFICATION, 2


@register_engine
class BruleeMultinomial(BruleeLinear):
    model, modes = "multinom_reg", CLASSIFICATION
