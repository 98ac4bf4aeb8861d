"""The explainer: a fitted model with its reference rows and outcomes."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, warn
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_choice, check_integer, check_string
from tidymod.data.column import Column, describe_column_type
from tidymod.data.factor_levels import format_level
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.data.pandas_interop import check_frame, get_column_indices, get_frame_schema
from tidymod.data.surv_array import SurvArray
from tidymod.data.table import Table
from tidymod.dsl.aliases import ColumnName, Scalar, Vector
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.dsl.selector_nodes import Selector, pull_column, select_names
from tidymod.dsl.siuba_adapter import is_symbolic
from tidymod.ensembles.model_stack import ModelStack
from tidymod.explainers.model_adapter import ModelAdapter, make_model_adapter
from tidymod.explainers.perturbations import Perturbation, extend_column, predict_in_batches
from tidymod.models.model_fit import ModelFit
from tidymod.rng.stream import sample_int
from tidymod.targets.outcomes import Outcome
from tidymod.targets.survival import SurvivalOutcome
from tidymod.workflows.workflow import Workflow

MAX_PREDICTIONS = 200_000_000  # Per explanation.
MAX_REPEATS = 10_000


class Explanation(KeyedFrame):
    """A data frame that `autoplot` supports."""

    def __repr__(self) -> str:
        if not self._has_heading():
            return super().__repr__()
        table = self._to_display_frame().to_string(index=False, max_rows=60, min_rows=20)
        return f"{self.format_heading()}\n{table}"


class SummarizedExplanation(Explanation):
    """An explanation that prints a summary. It becomes a plain frame when its shape changes."""

    def wrap_result(self, result: pd.DataFrame) -> pd.DataFrame:
        return super().wrap_result(result) if result.shape == self.shape else pd.DataFrame(result)


implements(tidy, Explanation)(lambda x: pd.DataFrame(x))


class Explainer(NotCallable, Frozen):
    model: Any
    data: pd.DataFrame
    label: str
    target_index: int | None = None  # Index of the level whose probability is explained.
    uses_original_scale: bool = False
    # Numeric outcomes, a 0/1 indicator of `target`, level codes, or the two bounds of each censored time.
    # NaN if missing.
    y: np.ndarray | None = None
    y_hat: np.ndarray | None = None
    noun: ClassVar[str] = "an explainer from explain_tidymodels()"

    @cached_property
    def adapter(self) -> ModelAdapter:
        return make_model_adapter(self.model)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """All columns of `data`, including those that the model does not read."""
        return Table.from_frame(self.data, get_column_indices(self.data)).columns

    @cached_property
    def variables(self) -> list[str]:
        """The columns that are explained by default: all except unread ids and case weights."""
        auxiliary_names = self.adapter.auxiliary_columns
        return [
            name
            for name, column in self.columns.items()
            if name in self.adapter.inputs or not (name in auxiliary_names or column.weighting)
        ]

    @property
    def labels(self) -> list[str]:
        """One label per prediction column. It ends with the class, if the column is a probability."""
        levels = self.adapter.outcome.levels
        if self.target_index is not None:
            levels = (levels[self.target_index],)
        return [f"{self.label}.{level}" for level in levels] or [self.label]

    @property
    def quantity(self) -> str:
        """The name of the explained value, for headings and axes."""
        levels = self.adapter.outcome.levels
        if self.target_index is not None:
            return f"probability of {levels[self.target_index]}"
        return "class probability" if levels else "prediction"

    def predict_perturbations(
        self, source_columns: Mapping[str, Column], perturbations: Iterable[Perturbation]
    ) -> Iterator[np.ndarray]:
        """Yield each perturbation's predictions, with shape (row_count, label_count)."""
        adapter = self.adapter

        def predict_batch(table: Table) -> np.ndarray:
            predicted = adapter.predict(table)
            if predicted.ndim == 1:
                return (adapter.to_original_scale(predicted) if self.uses_original_scale else predicted)[
                    :, None
                ]
            return predicted if self.target_index is None else predicted[:, [self.target_index]]

        inputs = Table(dict(source_columns), np.arange(0)).select(adapter.inputs).columns
        return predict_in_batches(predict_batch, inputs, perturbations, adapter.batch_size)

    def sample_rows(self, N: Any) -> np.ndarray:
        """Return `N` row indices sampled as in R, or all of them if `N` is None."""
        row_count = len(self.data)
        return (
            np.arange(row_count)
            if N is None or check_integer("N", N, 1) >= row_count
            else sample_int(row_count, int(N))
        )

    def select_columns(self, variables: Any, argument: str = "variables") -> list[str]:
        if variables is None:
            return self.variables
        if not (names := select_names(get_frame_schema(self.data), [variables])):
            raise ArgumentError(f"`{argument}` selects no column of the explainer's data.")
        return names

    def append_observations(
        self, new_observation: Any, names: Iterable[str]
    ) -> tuple[dict[str, Column], np.ndarray]:
        """Return the columns `names` with `new_observation` appended, and the new rows' indices."""
        if isinstance(new_observation, pd.Series):
            new_observation = new_observation.to_frame().T.infer_objects()
        frame = check_frame(new_observation, "new_observation")
        if not len(frame):
            raise DataError("`new_observation` has no rows.")
        provided = get_column_indices(frame)
        required = set(self.adapter.inputs)
        new_table = Table.from_frame(frame, [name for name in names if name in provided or name in required])
        source_columns = {
            name: extend_column(name, self.columns[name], column)
            for name, column in new_table.columns.items()
        }
        return source_columns, len(self.data) + np.arange(len(frame))

    def __repr__(self) -> str:
        levels = self.adapter.outcome.levels
        target_text = "a number" if not levels else "each class's probability"
        if self.target_index is not None:
            target_text = f"the probability of {levels[self.target_index]!r}"
        size = f"{format_count(len(self.data), 'row')} and {format_count(self.data.shape[1], 'column')}"
        outcomes = "not given" if self.y is None else "given"
        return f"Explainer {self.label!r}\n  data: {size}\n  outcomes: {outcomes}\n  explains: {target_text}"


def check_prediction_count(value_count: int, hint: str) -> None:
    if value_count > MAX_PREDICTIONS:
        raise ArgumentError(
            f"The result would have {value_count:,} values, and the limit is {MAX_PREDICTIONS:,}. {hint}"
        )


@verb(ModelFit, Workflow, ModelStack)
def explain_tidymodels(
    model: ModelFit | Workflow | ModelStack,
    data: pd.DataFrame,
    y: Vector | ColumnName | None = None,
    *,
    predict_function_target_column: Scalar | None = None,
    label: str | None = None,
    verbose: bool = False,
    scale: str = "transformed",
) -> Explainer:
    """Prepare a fitted model to be explained in terms of the columns of `data`.

    An explainer changes columns of `data` and measures how the predictions respond, so it works for any
    model and reports on the columns before preprocessing. Case weights, and columns with a role such as
    "id" that the model does not read, are left out of explanations.

    Parameters
    ----------
    model : ModelFit, Workflow or ModelStack
        The fitted model.
    data : DataFrame
        The reference rows. Those that the model cannot predict are dropped, with a warning.
    y : vector or column, optional
        The outcomes, or their column of `data`. Only `model_parts` needs them. For a classifier they are
        the classes, or a 0/1 indicator of the explained class. For censored regression they are a `Surv`
        column, and the predicted times are explained.
    predict_function_target_column : str, optional
        The class whose probability is explained. For two classes the default is the event of the metrics:
        the first level, or True or 1. For more, each class is explained.
    label : str, optional
        The model's name in tables and plots, to which the class is appended. The default is the model's
        type.
    verbose : bool, default False
        Whether to print the explainer.
    scale : {"transformed", "original"}, default "transformed"
        "original" inverts any transformation of the outcome. `y` must be on the same scale.

    Returns
    -------
    Explainer
        The input of the functions below.

    See Also
    --------
    predict_parts, predict_profile, model_parts, model_profile

    Examples
    --------
    >>> points = load_data("two_class_dat")
    >>> logistic_reg() >> fit("Class ~ .", points) >> explain_tidymodels(points, y="Class")
    Explainer 'logistic_reg'
      data: 791 rows and 2 columns
      outcomes: given
      explains: the probability of 'Class1'

    """
    frame, adapter = pd.DataFrame(check_frame(data)), make_model_adapter(model)
    if isinstance(y, str | Selector) or is_symbolic(y):
        outcomes = pull_column(frame, y, "y")
        y, frame = outcomes, frame.drop(columns=outcomes.name)
    if not len(frame):
        raise DataError("`data` has no rows.")
    use_original_scale = check_choice("scale", scale, ("transformed", "original")) == "original"
    label = adapter.name if label is None else check_string("label", label)
    target = _resolve_target_index(adapter.outcome, predict_function_target_column)
    explainer = Explainer(model, frame.copy(), label, target, use_original_scale)
    observed = None if y is None else _encode_outcomes(y, len(frame), adapter.outcome, target)
    (predicted,) = explainer.predict_perturbations(explainer.columns, [Perturbation(np.arange(len(frame)))])
    is_finite = np.isfinite(predicted).all(axis=1)
    if not is_finite.any():
        raise DataError("The model predicts none of the rows of `data`. Check them for missing values.")
    if not is_finite.all():
        warn(f"Dropped {format_count(int((~is_finite).sum()), 'row')} of `data` without a finite prediction.")
        explainer = explainer.replace(data=frame[is_finite])
        predicted = predicted[is_finite]
        observed = None if observed is None else observed[is_finite]
    if observed is not None and adapter.outcome_transforming_fit is not None:
        _check_outcome_scale(explainer, observed, predicted[:, 0])
    explainer = explainer.replace(y=observed, y_hat=predicted[:, 0] if predicted.shape[1] == 1 else predicted)
    if target is not None and observed is not None and _is_indicator(y, adapter.outcome.levels):
        _warn_if_reversed(observed, predicted[:, 0], adapter.outcome.levels[target])
    if check_bool("verbose", verbose):
        print(explainer)
    return explainer


def _resolve_target_index(outcome: Outcome, target_column: Any) -> int | None:
    levels = outcome.levels
    if target_column is None:
        return outcome.event if len(levels) == 2 else None
    if not levels:
        raise ArgumentError("`predict_function_target_column` applies only to a classification model.")
    name = format_level(target_column).removeprefix(".pred_")
    return levels.index(check_choice("predict_function_target_column", name, levels))


def _is_indicator(y: Any, levels: tuple[str, ...]) -> bool:
    """Return whether `y` holds booleans, or 0 and 1, that are not the model's `levels`."""
    column = Column.from_array(pd.Series(y))
    is_binary = not column.is_nominal and (column.kind == "logical" or column.is_binary())
    return is_binary and bool(column.as_factor().find_novel_levels(levels))


def _warn_if_reversed(indicator: np.ndarray, probabilities: np.ndarray, level: str) -> None:
    events, others = probabilities[indicator == 1], probabilities[indicator == 0]
    if len(events) and len(others) and events.mean() < others.mean():
        warn(
            f"A 1 or True in `y` means the explained class, {level!r}, but those rows have the lower "
            "probability of it. Pass the classes as `y`, or set `predict_function_target_column`."
        )


def _encode_outcomes(y: Any, row_count: int, outcome: Outcome, target: int | None) -> np.ndarray:
    if np.ndim(y) != 1 or len(y) != row_count:
        raise ArgumentError(
            f"`y` needs one value for each of the {row_count:,} rows of `data`, not {np.shape(y)}."
        )
    if isinstance(times := pd.Series(y).array, SurvArray) and isinstance(outcome, SurvivalOutcome):
        return times.rows.copy()
    column, levels = Column.from_array(pd.Series(y)), outcome.levels
    if not levels:
        if not column.is_numeric_or_logical:
            raise DataError(f"The model predicts numbers, but `y` holds {describe_column_type(column)}.")
        return column.numbers.copy()
    factor = column.as_factor()
    if unknown := factor.find_novel_levels(levels):
        if target is not None and _is_indicator(y, levels):
            return column.numbers.copy()
        raise DataError(
            f"`y` has the class {next(iter(unknown))!r}, but the model's classes are {list(levels)}."
        )
    codes = factor.recode(levels)
    return np.where(codes < 0, np.nan, codes if target is None else codes == target)


def _check_outcome_scale(explainer: Explainer, y: np.ndarray, predicted: np.ndarray) -> None:
    """Raise if `y` is much closer to the predictions on the other scale, and warn if slightly closer."""
    other_scale, requested_scale = (
        ("transformed", "original") if explainer.uses_original_scale else ("original", "transformed")
    )
    error = np.nansum(np.abs(y - predicted))
    prefix = f"The model transforms its outcome. Its predictions are on the {requested_scale} scale, but `y`"
    try:
        other_explainer = explainer.replace(uses_original_scale=not explainer.uses_original_scale)
        (alternative,) = other_explainer.predict_perturbations(
            explainer.columns, [Perturbation(np.arange(len(y)))]
        )
    except DataError:  # The steps have no inverse, so compare with a constant predictor.
        observed = y[~np.isnan(y)]
        if len(observed) and 0 < 2 * np.abs(observed - np.median(observed)).sum() < error:
            warn(f"{prefix} lies far from them. Give `y` on the {requested_scale} scale.")
        return
    other_error = np.nansum(np.abs(y - alternative[:, 0]))
    suffix = f'the {other_scale} one. Give scale="{other_scale}", or give `y` on the {requested_scale} scale.'
    if error > 5 * other_error:
        raise DataError(f"{prefix} is on {suffix}")
    if error > 1.1 * other_error:  # Only warn: a weak model has a large error on both scales.
        warn(f"{prefix} seems to be on {suffix}")
