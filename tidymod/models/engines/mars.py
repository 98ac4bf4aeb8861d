"""The earth engine, for MARS and for flexible discriminant analysis."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, warn
from tidymod.core.validation import check_choice, check_integer, check_number
from tidymod.formulas.design import Design
from tidymod.grids import catalog
from tidymod.models.checks import (
    check_bool_or_integer,
    check_count,
    check_fraction,
    check_non_negative,
    make_choice_check,
)
from tidymod.models.coefficients import FitSummary
from tidymod.models.engine import CLASSIFICATION, TrainedModel, register_engine
from tidymod.models.engines.estimator_base import EstimatorEngine


@register_engine
class Earth(EstimatorEngine):
    model, name = "mars", "earth"
    call = "tidymod.solvers.mars.estimators.Mars"
    checks = {
        "prod_degree": partial(check_integer, low=1, high=10),
        "prune_method": make_choice_check("backward", "none", "exhaustive", "forward", "seqrep", "cv"),
        "nk": partial(check_integer, low=1, high=1000),
        "penalty": partial(check_number, low=-1, high=1000),
        "thresh": check_fraction,
        "trace": check_bool_or_integer,
        **dict.fromkeys(("minspan", "endspan", "fast_k", "nfold"), partial(check_count, low=0)),
        **dict.fromkeys(("newvar_penalty", "fast_beta"), check_non_negative),
    }
    missing = "error"
    case_weights = True
    uses_rng = True  # for the folds of prune_method="cv"
    serves = "num_terms"
    tuning_parameters = {"nk": catalog.max_num_terms()}

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if (arguments.get("prune_method") == "cv") != (arguments.get("nfold", 0) > 1):
            raise ArgumentError(
                'prune_method="cv" and an `nfold` of 2 or more, as in set_engine("earth", nfold=5), '
                "need each other."
            )

    def get_estimator_class(self, design: Design) -> Any:
        from tidymod.solvers.mars.estimators import MarsClassifier, MarsRegressor

        return MarsClassifier if design.n_classes else MarsRegressor

    def fit(
        self,
        design: Design,
        num_terms: int | None = None,
        prod_degree: int = 1,
        prune_method: str = "backward",
        nk: int | None = None,
        penalty: float | None = None,
        thresh: float = 0.001,
        minspan: int = 0,
        endspan: int = 0,
        newvar_penalty: float = 0.0,
        fast_k: int = 20,
        fast_beta: float = 1.0,
        nfold: int = 0,
        trace: bool = False,
    ) -> Any:
        forward_pass_options = (nk, penalty, thresh, minspan, endspan, newvar_penalty, fast_k, fast_beta)
        estimator = self.get_estimator_class(design)(
            prod_degree, num_terms, prune_method, *forward_pass_options, nfold
        )
        estimator.fit(design.x, design.y, design.case_weights)
        if getattr(estimator, "separated_", False):
            warn(
                "Fitted probabilities of 0 or 1 occurred: the terms may separate the classes. Fewer terms, "
                "or discrim_flexible(), give less extreme probabilities."
            )
        if trace:
            print("\n".join(_format_mars_summary(estimator, design.names)))
        return estimator

    def predict_many(self, state: Any, design: Design, type: str, values: Sequence[Any]) -> Sequence[Any]:
        return [getattr(self, f"predict_{type}")(state.prune_to(terms), design) for terms in values]

    def importance(self, model: TrainedModel, type: str = "nsubsets") -> dict[str, float]:
        """Return the number of subsets that use each column, or its relative decrease in "gcv" or "rss"."""
        importances = model.state.compute_importances()
        return model.label_predictors(importances[check_choice("type", type, importances)])

    def get_response_names(self, model: TrainedModel) -> list[str]:
        return model.class_names

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        from tidymod.solvers.mars.terms import format_mars_term

        state = model.state
        terms = [format_mars_term(state.terms_[index], model.predictor_names) for index in state.selected_]
        table = pd.DataFrame({"term": terms * state.coef_.shape[1], "estimate": state.coef_.T.ravel()})
        if state.coef_.shape[1] > 1:
            table.insert(0, "response", np.repeat(self.get_response_names(model), len(terms)))
        return table

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        return pd.DataFrame([_compute_mars_statistics(model.state) | {"nobs": model.state.n_samples_}])

    def summary(self, model: TrainedModel) -> FitSummary:
        return FitSummary(self.tidy(model), _format_mars_summary(model.state, model.predictor_names))

    def format_fit(self, model: TrainedModel) -> str:
        return "\n".join(_format_mars_summary(model.state, model.predictor_names))


def _compute_mars_statistics(state: Any) -> dict[str, float]:
    with np.errstate(all="ignore"):
        r_squared = 1 - state.gcv_ / state.gcv_per_subset_[0], 1 - state.rss_ / state.rss_per_subset_[0]
    return {"GCV": state.gcv_, "RSS": state.rss_, "GRSq": r_squared[0], "RSq": r_squared[1]}


def _format_mars_summary(state: Any, names: Sequence[str]) -> list[str]:
    terms = [state.terms_[index] for index in state.selected_]
    used_predictors = {hinge.predictor for term in terms for hinge in term}
    importances = state.compute_importances()
    ranked_names = [
        names[j] for j in np.lexsort((-importances["gcv"], -importances["nsubsets"])) if j in used_predictors
    ]
    degrees = np.bincount([len(term) for term in terms])
    if len(ranked_names) > 8:
        ranked_names[8:] = ["..."]
    return [
        f"Selected {len(terms)} of {len(state.terms_)} terms, and {len(used_predictors)} of {len(names)} "
        "predictors",
        f"Termination condition: {state.termination_}",
        f"Importance: {', '.join(ranked_names)}",
        f"Number of terms at each degree of interaction: {' '.join(map(str, degrees))}",
        "    ".join(f"{name} {value:.7g}" for name, value in _compute_mars_statistics(state).items()),
    ]


@register_engine
class FlexibleEarth(Earth):
    model, modes = "discrim_flexible", CLASSIFICATION
    call = "tidymod.solvers.mars.estimators.FlexibleDiscriminant"
    missing = "omit"

    def get_estimator_class(self, design: Design) -> Any:
        from tidymod.solvers.mars.estimators import FlexibleDiscriminant

        return FlexibleDiscriminant

    def get_response_names(self, model: TrainedModel) -> list[str]:
        return [f"score{number}" for number in range(1, len(model.outcome.observed_codes))]
