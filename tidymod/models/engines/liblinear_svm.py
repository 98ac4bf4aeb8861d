"""The LiblineaR engine of `svm_linear`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import warn
from tidymod.core.validation import check_choice, check_integer
from tidymod.core.warning_capture import suppress_warnings
from tidymod.formulas.design import Design
from tidymod.models.checks import check_bool_or_integer, check_finite_number, check_positive
from tidymod.models.coefficients import format_coefficients
from tidymod.models.engine import Engine, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import (
    check_class_values,
    check_classification_only,
    order_by_class,
)
from tidymod.rng.stream import draw_seed

# The dual types 1 and 12 have the same optima as 2 and 11, whose primal solver suits unscaled data.
# Its tolerance is relative, so it is scaled by this factor to reach the same accuracy.
_PRIMAL_TOLERANCE_FACTOR = 1e-4
# LiblineaR's `type` as scikit-learn's arguments.
_LIBLINEAR_TYPES: dict[str, dict[int, dict[str, Any]]] = {
    "classification": {
        1: {"dual": False},
        2: {"dual": False},
        3: {"dual": True, "loss": "hinge"},
        4: {"multi_class": "crammer_singer"},
        5: {"dual": False, "penalty": "l1"},
    },
    "regression": {
        11: {"dual": False, "loss": "squared_epsilon_insensitive"},
        12: {"dual": False, "loss": "squared_epsilon_insensitive"},
        13: {"dual": True, "loss": "epsilon_insensitive"},
    },
}
_SQUARED_LOSS_TYPES = (1, 2, 11, 12)


def _to_liblinear_matrix(design: Design) -> Any:
    if (x := design.sparse) is None:
        return design.x
    return type(x)((x.data, x.indices.astype(np.int32), x.indptr.astype(np.int32)), x.shape)


def _fit_shifted_columns(estimator: Any, design: Design) -> None:
    """Set the fitted attributes of `estimator`, for columns that are sparse but for a shift."""
    from tidymod.solvers.linear_svm import fit_squared_loss_svm

    block, y = design.sparse_block, design.y
    assert block is not None
    bias = estimator.intercept_scaling * estimator.fit_intercept
    solve = partial(fit_squared_loss_svm, block.subtract_fill_values(), block.fill_values, bias)
    costs = np.full(len(y), float(estimator.C))
    if not design.n_classes:
        solutions = [solve(y - estimator.epsilon, y + estimator.epsilon, costs, estimator.tol)]
    else:
        estimator.classes_, solutions = np.arange(design.n_classes), []
        class_weights = np.array([(estimator.class_weight or {}).get(code, 1) for code in estimator.classes_])
        is_binary = design.n_classes == 2
        for code in estimator.classes_[int(is_binary) :]:
            is_positive = y == code
            # As in LIBLINEAR, each one-versus-rest problem weights only its own class.
            row_weights = np.where(is_positive | is_binary, class_weights[y], 1)
            limits = np.where(is_positive, 1, -np.inf), np.where(is_positive, np.inf, -1)
            minority_fraction = min(is_positive.mean(), 1 - is_positive.mean())
            solutions.append(solve(*limits, costs * row_weights, estimator.tol * minority_fraction))
    weights = np.array([solution[0] for solution in solutions])
    estimator.coef_ = weights[:, :-1] if design.n_classes else weights[0, :-1]
    estimator.intercept_, estimator.n_features_in_ = weights[:, -1] * bias, len(design.columns)
    estimator.n_iter_ = max(solution[1] for solution in solutions)


@register_engine
class Liblinear(Engine):
    model, name = "svm_linear", "LiblineaR"
    call = "sklearn.svm.LinearSVC or LinearSVR"
    checks = {
        "type": check_integer,
        "epsilon": check_positive,
        "bias": check_finite_number,
        "wi": check_class_values,
        "verbose": check_bool_or_integer,
    }
    missing = "error"
    uses_rng = True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        check_classification_only("wi", arguments, mode)
        if "type" in arguments:
            check_choice("type", arguments["type"], _LIBLINEAR_TYPES[mode])

    def fit(
        self, design: Design, cost: float = 1, margin: float = 0.1, type: int | None = None,
        epsilon: float = 0.01, bias: float = 1, wi: Any = None, verbose: bool = False,
    ) -> Any:  # fmt: skip
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC, LinearSVR

        if design.n_classes:
            type, weights = type or 1, order_by_class("wi", wi, design)
            estimator = LinearSVC(class_weight=weights and dict(enumerate(weights)))
        else:
            type, estimator = type or 11, LinearSVR(epsilon=margin)
        estimator.set_params(**_LIBLINEAR_TYPES["classification" if design.n_classes else "regression"][type])
        tolerance = epsilon * (_PRIMAL_TOLERANCE_FACTOR if type in (1, 12) else 1)
        estimator.set_params(
            C=cost,
            tol=tolerance,
            verbose=int(verbose),
            random_state=draw_seed(),
            fit_intercept=bias > 0,
            intercept_scaling=bias if bias > 0 else 1,
        )
        if design.sparse is None and design.is_too_large_for_dense and type in _SQUARED_LOSS_TYPES:
            _fit_shifted_columns(estimator, design)
        else:
            with suppress_warnings(ConvergenceWarning):
                estimator.fit(_to_liblinear_matrix(design), design.y)
        if estimator.n_iter_ >= estimator.max_iter:
            warn("LIBLINEAR did not converge. Scale the predictors with step_normalize(), or lower `cost`.")
        return estimator

    def predict_numeric(self, state: Any, design: Design) -> np.ndarray:
        return design.multiply(state.coef_) + state.intercept_

    def predict_class(self, state: Any, design: Design) -> np.ndarray:
        scores = design.multiply(state.coef_.T) + state.intercept_
        return scores.argmax(axis=1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(np.intp)

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        """Return the weights. With two classes, they are for the first level."""
        state, terms = model.state, list(model.predictor_names)
        weights = np.atleast_2d(state.coef_)
        if state.fit_intercept:
            weights = np.column_stack([weights, state.intercept_ / state.intercept_scaling])
            terms.append("Bias")
        if len(model.outcome.observed_codes) == 2:
            weights = -weights
        table = pd.DataFrame({"term": terms * len(weights), "estimate": weights.ravel()})
        if len(weights) > 1:
            table.insert(0, "class", np.repeat(model.class_names, len(terms)))
        return table

    def format_fit(self, model: TrainedModel) -> str:
        table = self.tidy(model)
        terms = table["class"] + ":" + table["term"] if "class" in table else table["term"]
        return "Weights:\n" + format_coefficients(list(terms), table["estimate"].to_numpy())
