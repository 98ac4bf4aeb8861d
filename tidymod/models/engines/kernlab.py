"""The kernlab engines of the support vector machines."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from tidymod.core.validation import check_bool
from tidymod.formulas.design import Design
from tidymod.models.checks import check_finite_number, check_positive
from tidymod.models.engine import Engine, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import (
    check_class_values,
    check_classification_only,
    get_or_compute_cached,
    order_by_class,
)
from tidymod.models.engines.factor_indicators import expand_first_factor
from tidymod.rng.stream import RngSnapshot

_SOLVER_NAMES = {"cost": "C", "margin": "epsilon", "rbf_sigma": "sigma", "scale_factor": "scale"}


def _rename_for_solver(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {_SOLVER_NAMES.get(name, name): value for name, value in arguments.items()}


class _KernlabEngine(Engine):
    kernel: ClassVar[str]
    name = "kernlab"
    call = "tidymod.solvers.support_vectors.SupportVectorBase"
    checks = {
        "scaled": check_bool,
        "tol": check_positive,
        "shrinking": check_bool,
        "class_weights": check_class_values,
        "offset": check_finite_number,
    }
    uses_rng = True  # for the default sigma and the probability calibration folds

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        check_classification_only("class_weights", arguments, mode)

    def _create_estimator(
        self, design: Design, scaled: bool = True, class_weights: Any = None, **arguments: Any
    ) -> tuple[Any, np.ndarray]:
        """Return the unfitted estimator and its predictor matrix."""
        from tidymod.solvers.support_vectors import SupportVectorClassifier, SupportVectorRegressor

        x, is_numeric = expand_first_factor(design)
        estimator_class = SupportVectorClassifier if design.n_classes else SupportVectorRegressor
        weights = order_by_class("class_weights", class_weights, design)
        arguments = _rename_for_solver(arguments)
        return estimator_class(self.kernel, scaled=is_numeric & scaled, class_weights=weights, **arguments), x

    def fit_estimator(self, design: Design, **arguments: Any) -> Any:
        estimator, x = self._create_estimator(design, **arguments)
        return estimator.fit(x, design.y)

    def get_shared_arguments(self, arguments: Mapping[str, Any]) -> tuple[str, ...]:
        # A polynomial's arguments are not shared, because one candidate's overflow would fail the others.
        return ("cost", "margin", "rbf_sigma")

    def fit_shared(
        self, design: Design, candidates: Sequence[Mapping[str, Any]], **arguments: Any
    ) -> dict[frozenset[Any], Any]:
        stream = RngSnapshot()
        estimators: dict[frozenset[Any], Any] = {}
        # Estimating sigma takes random draws, which changes the calibration folds.
        for has_sigma in (True, False):
            if group := [item for item in candidates if bool(item.get("rbf_sigma")) == has_sigma]:
                estimator, x = self._create_estimator(
                    design, **arguments, rbf_sigma=group[0].get("rbf_sigma")
                )
                with stream.replay_draws():
                    fits = estimator.fit_variants(x, design.y, list(map(_rename_for_solver, group)))
                estimators |= {frozenset(item.items()): fit for item, fit in zip(group, fits, strict=True)}
        return estimators

    def extract_submodel(self, state: Any, candidate: Mapping[str, Any], design: Design) -> Any:
        return state[frozenset(candidate.items())]

    def predict_numeric(self, state: Any, design: Design) -> np.ndarray:
        return state.predict(expand_first_factor(design)[0])

    def _get_decision_values(self, state: Any, design: Design) -> np.ndarray:
        return get_or_compute_cached(
            design,
            state,
            "decisions",
            lambda: state.compute_decision_values(expand_first_factor(design)[0]),
        )

    def predict_class(self, state: Any, design: Design) -> np.ndarray:
        return state.vote_classes(self._get_decision_values(state, design))

    def predict_prob(self, state: Any, design: Design) -> np.ndarray:
        return state.compute_probabilities(self._get_decision_values(state, design))

    def format_fit(self, model: TrainedModel) -> str:
        state = model.state
        svm_type = "C-svc" if model.outcome.levels else f"eps-svr, with epsilon = {state.epsilon:g}"
        settings = {"rbfdot": ["sigma_"], "polydot": ["degree", "scale", "offset"]}.get(state.kernel, [])
        kernel = [state.kernel, *(f"{name.rstrip('_')} = {getattr(state, name):.7g}" for name in settings)]
        return (
            f"SV type: {svm_type}\nCost: C = {state.C:g}\nKernel: {', '.join(kernel)}\n"
            f"Number of Support Vectors: {state.n_support_}"
        )


@register_engine
class LinearKernlab(_KernlabEngine):
    model, kernel = "svm_linear", "vanilladot"

    def fit(
        self, design: Design, cost: float = 1, margin: float = 0.1,
        scaled: bool = True, tol: float = 0.001, shrinking: bool = True, class_weights: Any = None,
    ) -> Any:  # fmt: skip
        return self.fit_estimator(
            design, cost=cost, margin=margin, scaled=scaled, tol=tol, shrinking=shrinking,
            class_weights=class_weights,
        )  # fmt: skip


@register_engine
class PolynomialKernlab(_KernlabEngine):
    model, kernel = "svm_poly", "polydot"

    def fit(
        self, design: Design, cost: float = 1, degree: int = 1, scale_factor: float = 1, margin: float = 0.1,
        offset: float = 1, scaled: bool = True, tol: float = 0.001, shrinking: bool = True,
        class_weights: Any = None,
    ) -> Any:  # fmt: skip
        return self.fit_estimator(
            design, cost=cost, degree=degree, scale_factor=scale_factor, margin=margin, offset=offset,
            scaled=scaled, tol=tol, shrinking=shrinking, class_weights=class_weights,
        )  # fmt: skip


@register_engine
class RadialKernlab(_KernlabEngine):
    model, kernel = "svm_rbf", "rbfdot"

    def fit(
        self, design: Design, cost: float = 1, rbf_sigma: float | None = None, margin: float = 0.1,
        scaled: bool = True, tol: float = 0.001, shrinking: bool = True, class_weights: Any = None,
    ) -> Any:  # fmt: skip
        return self.fit_estimator(
            design, cost=cost, rbf_sigma=rbf_sigma, margin=margin, scaled=scaled, tol=tol,
            shrinking=shrinking, class_weights=class_weights,
        )  # fmt: skip
