"""The base class and shared functions of the xgboost and lightgbm engines."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import (
    check_bool,
    check_integer,
    check_number,
    check_numbers,
    check_string,
    make_argument_error,
)
from tidymod.formulas.design import Design
from tidymod.models.checks import (
    check_fraction,
    check_non_negative_float32,
    check_non_negative_int32,
    make_choice_check,
)
from tidymod.models.engine import CLASSIFICATION, QUANTILE, REGRESSION, TrainedModel
from tidymod.models.engines.tree_arguments import TreeEngine, cap_argument, sort_positive_scores
from tidymod.rng.stream import sample_int

_NO_SUBMODELS_REASON = "with dropout (dart) or a linear booster, later rounds change the earlier ones"
check_thread_count = partial(check_integer, low=-1, high=2**31 - 1)


class BoosterFit(NamedTuple):
    booster: Any  # the library's Booster, which pickles in the library's format
    rounds: int  # used for prediction: all rounds, or the best iteration if `stop_iter` is set
    first_is_event: bool = False  # whether a binary booster returns the probability of the first level
    stops_early: bool = False
    has_submodels: bool = True  # whether the first n rounds equal a fit with n rounds
    is_linear: bool = False  # xgboost's gblinear booster
    # For a very large sparse design, each column's value that the booster's matrices omit; NaN for none.
    fill_values: np.ndarray | None = None


def _check_validation(name: str, value: Any) -> float:
    if check_number(name, value, 0, 1) == 1:
        raise make_argument_error(name, "a fraction of the rows that is below 1", value)
    return float(value)


def check_directions(name: str, value: Any) -> tuple[int, ...]:
    return tuple(check_integer(name, direction) for direction in check_numbers(name, value, -1, 1))


def get_column_fraction(name: str, value: float | None, counts: bool, design: Design) -> float:
    if value is None or not counts:
        return value or 1.0
    return cap_argument(name, value, len(design.columns), "predictors") / len(design.columns)


def is_first_level_event(design: Design, event_level: str | None, is_binary: bool) -> bool:
    """Whether the first level is the positive class. The default event is True, 1 or the first level."""
    return is_binary and (event_level == "first" if event_level else design.outcomes[0].is_nominal)


def check_no_positive_weight(options: Mapping[str, Any], objective: str) -> None:
    """Reject `scale_pos_weight` under an objective that would ignore it."""
    if options.get("scale_pos_weight", 1) != 1:
        raise ArgumentError(
            f"`scale_pos_weight` weights the event of two classes, and the objective {objective!r} has none. "
            "Use case weights."
        )


def split_validation_rows(design: Design, validation: float) -> tuple[np.ndarray, np.ndarray]:
    """Return training and validation row indices. Without duplicate rows, they equal R's for the same seed.

    Copies of a row, as from a bootstrap or step_upsample(), stay in the same partition.
    """
    indices = np.arange(len(design))
    row_codes, distinct_rows = pd.factorize(
        np.where(design.row_indices < 0, -1 - indices, design.row_indices)
    )
    distinct_count = len(distinct_rows)
    if distinct_count < 3:
        raise DataError(
            f"`validation` needs at least 3 distinct training rows, but there are {distinct_count}."
        )
    training_rows = sample_int(
        distinct_count, min(max(math.floor(distinct_count * (1 - validation)) + 1, 2), distinct_count - 1)
    )
    if distinct_count < len(design):
        training_rows = np.flatnonzero(np.isin(row_codes, training_rows))
    return training_rows, np.delete(indices, training_rows)


@contextmanager
def convert_library_errors(error_type: type[Exception]) -> Iterator[None]:
    """Re-raise `error_type` as a `DataError`, without the library's stack trace."""
    try:
        yield
    except error_type as error:
        raise DataError(f"The library reported: {str(error).split('Stack trace')[0].strip()}") from error


class BoostingEngine(TreeEngine):
    model, serves = "boost_tree", "trees"
    modes: ClassVar[tuple[str, ...]] = REGRESSION + CLASSIFICATION + QUANTILE
    default_counts: ClassVar[bool] = True  # whether `mtry` is a number of predictors, not a fraction
    checks = {
        "sample_size": check_fraction,
        "counts": check_bool,
        "event_level": make_choice_check("first", "second"),
        "validation": _check_validation,
        "objective": check_string,
        "monotone_constraints": check_directions,
        "max_bin": partial(check_integer, low=2, high=10**6),
        "seed": check_non_negative_int32,
        **dict.fromkeys(
            ["scale_pos_weight", "max_delta_step", "tweedie_variance_power"], check_non_negative_float32
        ),
    }

    def compute_scores(self, state: BoosterFit, design: Design, rounds: int) -> np.ndarray:
        raise NotImplementedError

    def has_submodels(self, arguments: Mapping[str, Any]) -> bool:
        """False if later rounds change earlier ones, as dropout does by rescaling trees."""
        raise NotImplementedError

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        counts = arguments.get("counts", self.default_counts)
        for name in ("mtry", "colsample_bytree"):
            value = arguments.get(name)
            if value is not None and (value < 1 if counts else value > 1):
                expected = "a number of predictors" if counts else "a fraction of the predictors"
                raise ArgumentError(
                    f"`{name}` is {value:g}, but it must be {expected}. Change it, or add "
                    f"`counts={not counts}` to set_engine()."
                )
        if "stop_iter" in arguments and not self.has_submodels(arguments):
            raise ArgumentError(
                f"`stop_iter` cannot return to the best round, because {_NO_SUBMODELS_REASON}. Remove "
                "`stop_iter` and tune `trees`."
            )

    def supports_submodels(self, arguments: Mapping[str, Any]) -> bool:
        return "stop_iter" not in arguments and self.has_submodels(arguments)

    def _predict_at_round(self, state: BoosterFit, design: Design, type: str, rounds: int) -> np.ndarray:
        scores = self.compute_scores(state, design, rounds).astype(np.float64)
        if type == "numeric" or scores.ndim == 2:
            return scores
        return np.column_stack([scores, 1 - scores] if state.first_is_event else [1 - scores, scores])

    def predict_numeric(self, state: BoosterFit, design: Design) -> np.ndarray:
        return self._predict_at_round(state, design, "numeric", state.rounds)

    def predict_prob(self, state: BoosterFit, design: Design) -> np.ndarray:
        return self._predict_at_round(state, design, "prob", state.rounds)

    def predict_many(
        self, state: BoosterFit, design: Design, type: str, values: Sequence[int]
    ) -> list[np.ndarray]:
        if not state.has_submodels and set(values) != {state.rounds}:
            raise ArgumentError(
                f"This model predicts only at `trees`={state.rounds}, because {_NO_SUBMODELS_REASON}. Fit "
                "one model for each value of `trees`, as tune_grid() does."
            )
        if max(values) > state.rounds and not state.stops_early:
            raise ArgumentError(
                f"`trees` is {max(values):,}, but the model has {state.rounds:,}. Fit it with more trees."
            )
        return [self._predict_at_round(state, design, type, min(value, state.rounds)) for value in values]

    def extract(self, model: TrainedModel) -> Any:
        return model.state.booster

    def format_fit(self, model: TrainedModel) -> str:
        rounds = f"{model.state.rounds}{', chosen by early stopping' if model.state.stops_early else ''}"
        return f"{self.name} Booster\n# of features: {len(model.predictor_names)}\n# of rounds: {rounds}"

    def _compute_gain_fractions(self, model: TrainedModel, gains: np.ndarray) -> dict[str, float]:
        return sort_positive_scores(model.label_predictors(gains / (gains.sum() or 1)))


def check_metrics(name: str, value: Any) -> str | list[str]:
    return [check_string(name, item) for item in value] if np.ndim(value) else check_string(name, value)
