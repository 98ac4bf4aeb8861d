"""baguette's ensembles of MARS models and networks, and the code that they share with bagged trees."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_count
from tidymod.core.validation import check_integer
from tidymod.formulas.design import Design
from tidymod.models.engine import TrainedModel, register_engine
from tidymod.models.engines.mars import Earth
from tidymod.models.engines.networks import Nnet
from tidymod.models.engines.tree_arguments import OptionsEngine, sort_positive_scores
from tidymod.rng.stream import sample_int, using_seed

check_member_count = partial(check_integer, low=2, high=10**5)


class BaggedFit(NamedTuple):
    members: tuple[Any, ...]
    class_count: int  # a member knows only the classes in its bootstrap sample


def draw_bagging_seed(member_count: int) -> int:
    """Return the seed of baguette's bootstrap samples, which is the first of one seed for each member."""
    return int(sample_int(10**5, member_count)[0]) + 1


def format_bagged_fit(base_model: str, model: TrainedModel, scores: np.ndarray) -> str:
    """Return the text that an ensemble prints. `scores` has one row of importances for each member."""
    table = pd.DataFrame(
        {
            "term": model.predictor_names,
            "value": scores.mean(axis=0),
            "std.error": scores.std(axis=0, ddof=1) / math.sqrt(len(scores)),
            "used": np.count_nonzero(scores, axis=0),
        }
    )
    top_terms = table[table["used"] > 0].nlargest(10, "value").to_string(index=False, float_format="%.3g")
    mode = "classification" if model.outcome.levels else "regression"
    title = f"Bagged {base_model} ({mode} with {format_count(len(scores), 'member')})"
    return f"{title}\n\nVariable importance scores include:\n\n{top_terms}"


class _BaggingEngine(OptionsEngine):
    base_model: str  # baguette's name for the members
    uses_rng = True

    def fit_members(self, design: Design, times: int, make_member: Callable[[], Any]) -> BaggedFit:
        members = []
        with using_seed(draw_bagging_seed(times)):
            for rows in [sample_int(len(design), replace=True) for _ in range(times)]:
                weights = None if design.case_weights is None else design.case_weights[rows]
                has_one_class = design.n_classes and not np.ptp(design.y[rows])
                if not has_one_class and (weights is None or weights.any()):
                    members.append(make_member().fit(design.x[rows], design.y[rows], weights))
        if len(members) < 2:
            raise DataError(
                f"Only {len(members)} of {times} bootstrap samples have two classes and a positive weight, "
                "and an ensemble needs 2. Increase `times`."
            )
        return BaggedFit(tuple(members), design.n_classes)

    def predict_numeric(self, state: BaggedFit, design: Design) -> np.ndarray:
        return np.mean([member.predict(design.x) for member in state.members], axis=0)

    def predict_prob(self, state: BaggedFit, design: Design) -> np.ndarray:
        totals = np.zeros((len(design), state.class_count))
        for member in state.members:
            totals[:, member.classes_] += member.predict_proba(design.x)
        return totals / len(state.members)

    def compute_member_importance(self, model: TrainedModel) -> np.ndarray:
        """Return each column's importance for the member that is `model.state`."""
        raise NotImplementedError

    def _compute_importances(self, model: TrainedModel) -> np.ndarray:
        members = (model._replace(state=member) for member in model.state.members)
        return np.array([self.compute_member_importance(member) for member in members])

    def importance(self, model: TrainedModel) -> dict[str, float]:
        """Return the mean of the members' importances."""
        return sort_positive_scores(model.label_predictors(self._compute_importances(model).mean(axis=0)))

    def extract(self, model: TrainedModel) -> list[Any]:
        return list(model.state.members)

    def format_fit(self, model: TrainedModel) -> str:
        return format_bagged_fit(self.base_model, model, self._compute_importances(model))


@register_engine
class BaggedEarth(_BaggingEngine):
    model, name, base_model = "bag_mars", "earth", "MARS"
    call = Earth.call
    checks = {
        **{name: check for name, check in Earth.checks.items() if name != "trace"},
        "times": check_member_count,
    }
    tuning_parameters = Earth.tuning_parameters
    missing, case_weights = "error", True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        Earth().validate(arguments, mode)

    def fit(
        self,
        design: Design,
        num_terms: int | None = None,
        prod_degree: int = 1,
        prune_method: str = "none",
        times: int = 11,
        **options: Any,
    ) -> BaggedFit:
        estimator_class = Earth().get_estimator_class(design)
        return self.fit_members(
            design, times, lambda: estimator_class(prod_degree, num_terms, prune_method, **options)
        )

    def compute_member_importance(self, model: TrainedModel) -> np.ndarray:
        return np.maximum(model.state.compute_importances()["gcv"], 0)


@register_engine
class BaggedNnet(_BaggingEngine):
    model, name, base_model = "bag_mlp", "nnet", "nnet"
    call = Nnet.call
    checks = {
        **{name: Nnet.checks[name] for name in ("rang", "abstol", "reltol", "MaxNWts")},
        "times": check_member_count,
    }

    def fit(
        self,
        design: Design,
        hidden_units: int = 10,
        penalty: float = 0,
        epochs: int = 100,
        times: int = 11,
        **options: Any,
    ) -> BaggedFit:
        from tidymod.solvers.network import NetworkClassifier, NetworkRegressor

        estimator_class = NetworkClassifier if design.n_classes else NetworkRegressor
        return self.fit_members(
            design, times, lambda: estimator_class(hidden_units, penalty, epochs, **options)
        )

    def compute_member_importance(self, model: TrainedModel) -> np.ndarray:
        return 100 * np.array(list(Nnet().importance(model, "garson").values()))
