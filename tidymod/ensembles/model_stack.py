"""A blended stack: its weights, fitting its members, and predicting from them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_count, suggest_closest_match
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.core.validation import check_bool, check_choice
from tidymod.data.pandas_interop import check_frame
from tidymod.data.table import Table
from tidymod.dsl.generics import augment, predict, tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.ensembles.candidates import Candidate, DataStack
from tidymod.ensembles.sharing import fit_workflows_together, get_following_inputs, share_preprocessing
from tidymod.models.augmentation import align_outcome_scale, prepend_columns
from tidymod.models.model_fit import ModelFit
from tidymod.models.outcome_scale import get_outcome_transforms, invert_outcome_transforms
from tidymod.models.partitions import accept_dask_frames
from tidymod.plan.shared_prefixes import SharedPipelines
from tidymod.resampling.split import SplitDependence
from tidymod.targets.modes import CLASSIFICATION_MODE, REGRESSION_MODE
from tidymod.targets.outcomes import Outcome
from tidymod.targets.requests import NUMERIC, PROB, PredictionRequest, Predictions, make_request
from tidymod.tuning.collecting import collect_metrics
from tidymod.workflows.workflow import Workflow


class Term(NamedTuple):
    """One column of the blend: a candidate's prediction, or its probability of a level."""

    candidate: Candidate
    level: str | None

    @property
    def name(self) -> str:
        return self.candidate.get_column_name(self.level)


class MemberFitInputs(NamedTuple):
    """The inputs of `fit_members`, which are discarded after fitting."""

    workflows: Mapping[str, Workflow]  # Keyed by member name.
    data: pd.DataFrame
    dependence: SplitDependence


def compute_blend(coefficients: np.ndarray, x: np.ndarray, is_classification: bool) -> np.ndarray:
    """Return numeric predictions or class probabilities. `coefficients` is as in `ModelStack`."""
    from tidymod.solvers.elastic_net.losses import compute_class_probabilities

    linear_predictor = x @ coefficients[:, 1:].T + coefficients[:, 0]
    return compute_class_probabilities(linear_predictor) if is_classification else linear_predictor[:, 0]


class ModelStack(NotCallable, Frozen):
    outcome: Outcome
    terms: tuple[Term, ...]
    coefficients: np.ndarray  # Shape (class_count or 1, 1 + term_count), intercept first.
    penalty: float
    mixture: float
    metric: str
    performance: Mapping[str, np.ndarray]  # The columns of `metrics`.
    original_scale_definitions: tuple[str, ...] = ()  # Definitions scored on the outcome's original scale.
    member_fits: Mapping[str, ModelFit] = {}
    member_fit_inputs: MemberFitInputs | None = None
    noun: ClassVar[str] = "a model stack from blend_predictions()"

    @property
    def metrics(self) -> pd.DataFrame:
        """The performance of each penalty and mixture on the bootstrap samples."""
        return pd.DataFrame(self.performance)

    @cached_property
    def active_term_indices(self) -> np.ndarray:
        """The indices of the terms with a nonzero coefficient."""
        return np.flatnonzero(self.coefficients[:, 1:].any(axis=0))

    @cached_property
    def members(self) -> dict[str, Candidate]:
        candidates = (self.terms[index].candidate for index in self.active_term_indices)
        return {candidate.name: candidate for candidate in candidates}

    def check_members_fitted(self) -> None:
        if self.member_fit_inputs is not None:
            raise UsageError(
                "The stack's members have not been fitted. Call fit_members(), and keep its result."
            )

    @cached_property
    def prediction_pipeline(self) -> SharedPipelines:
        self.check_members_fitted()
        return share_preprocessing(self.member_fits)

    @property
    def blended_request(self) -> PredictionRequest:
        """The prediction of each member that the stack blends."""
        return PROB if self.outcome.levels else NUMERIC

    def predict_arrays(self, table: Table, requests: Sequence[PredictionRequest]) -> Predictions:
        """Return the values of each request, with one row for each row of the unprocessed `table`."""
        blended = self.combine_predictions(self.predict_member_arrays(table), len(table))
        return {request: _derive_prediction(request, blended) for request in requests}

    def predict_member_arrays(self, table: Table, follows_training: bool = False) -> dict[str, np.ndarray]:
        """Return each member's numeric predictions, or its probabilities in the stack's level order."""
        levels, request, predictions = self.outcome.levels, self.blended_request, {}
        for name, prepared in self.prediction_pipeline.transform_table(table, follows_training):
            fit = self.member_fits[name]
            predicted = fit.predict_preprocessed(prepared, len(table), [request])[0][request]
            if levels != fit.outcome.levels:
                predicted = predicted[:, [fit.outcome.levels.index(level) for level in levels]]
            elif not levels and self.members[name].definition in self.original_scale_definitions:
                predicted = invert_outcome_transforms(fit.pipeline, fit.outcome.name, predicted)
            predictions[name] = predicted
        return {name: predictions[name] for name in self.members}

    def combine_predictions(self, by_member: Mapping[str, np.ndarray], row_count: int) -> np.ndarray:
        levels = self.outcome.levels
        x = np.empty((row_count, len(self.active_term_indices)), order="F")
        for index, term_index in enumerate(self.active_term_indices):
            candidate, level = self.terms[term_index]
            predicted = by_member[candidate.name]
            x[:, index] = predicted if level is None else predicted[:, levels.index(level)]
        result = compute_blend(
            self.coefficients[:, np.append(0, self.active_term_indices + 1)], x, bool(levels)
        )
        if len(self.outcome.observed_codes) == len(levels):
            return result
        return PROB.prediction_type.recode_levels(result, self.outcome.observed_codes, len(levels))

    def find_outcome_transforming_member(self) -> ModelFit | None:
        """Return a member that transforms the outcome to the stack's scale, or None if untransformed."""
        for name, fit in self.member_fits.items():
            is_on_fitted_scale = (
                not self.outcome.levels
                and self.members[name].definition not in self.original_scale_definitions
            )
            if is_on_fitted_scale and get_outcome_transforms(fit.pipeline, fit.outcome.name):
                return fit
        return None

    def tabulate_weights(self) -> pd.DataFrame:
        """Return a frame of every term's coefficient, ordered by class."""
        class_count = len(self.coefficients)
        labels = [(term.candidate.name, term.name, term.candidate.model) for term in self.terms]
        table = pd.DataFrame(labels * class_count, columns=["member", "terms", "type"])
        table["coef"] = self.coefficients[:, 1:].flatten()
        if class_count > 1:
            codes = np.repeat(self.outcome.observed_codes, len(self.terms))
            table["class"] = pd.Categorical.from_codes(codes, list(self.outcome.levels))
        return table

    def format_cell(self) -> str:
        return "<stack>"

    def __repr__(self) -> str:
        table = tidy(self).head(10)
        count = format_count(len({term.candidate.name for term in self.terms}), "possible candidate member")
        lines = [
            "── A stacked ensemble model ".ljust(80, "─"),
            "",
            f"Out of {count}, the ensemble retained {len(self.members)}.",
            f"Penalty: {self.penalty:.4g}.",
            f"Mixture: {self.mixture:.4g}.",
        ]
        if len(table):
            table_text = table.to_string(index=False, float_format="{:.3g}".format)
            lines += ["", f"The {len(table)} highest weighted members are:", table_text]
        if self.member_fit_inputs is not None:
            lines += ["", "Members have not yet been fitted with `fit_members()`."]
        return "\n".join(lines)


@verb(ModelStack)
def fit_members(model_stack: ModelStack) -> ModelStack:
    """Fit the members of a blended stack, so that it can predict.

    Each candidate with a nonzero weight is fitted to all the resampled rows, which the stack then discards.
    Recipe steps that members share are learned and applied once.

    Parameters
    ----------
    model_stack : ModelStack
        The result of `blend_predictions`.

    Returns
    -------
    ModelStack
        A stack for `predict` and `augment`. Its `member_fits` holds the fitted members by name.

    See Also
    --------
    blend_predictions, collect_parameters

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> tuned = workflow("mpg ~ wt + hp", nearest_neighbor("regression", neighbors=tune())) >> tune_grid(
    ...     vfold_cv(cars, v=4), grid=tibble(neighbors=[2, 8]), control=control_stack_grid()
    ... )
    >>> stack = stacks() >> add_candidates(tuned) >> blend_predictions(times=5) >> fit_members()
    >>> predict(stack, cars.head(2))
           .pred
    0  21.876298
    1  21.530017

    """
    if model_stack.member_fit_inputs is None:
        return model_stack
    return model_stack.replace(
        member_fits=fit_workflows_together(*model_stack.member_fit_inputs), member_fit_inputs=None
    )


implements(collect_metrics, ModelStack)(lambda x: x.metrics)


@implements(tidy, ModelStack)
def _tidy_stack(x: ModelStack) -> pd.DataFrame:
    table = x.tabulate_weights().drop(columns="member").rename(columns={"terms": "member", "coef": "weight"})
    table = table[table["weight"] != 0]
    return table.sort_values("weight", key=abs, ascending=False, kind="stable", ignore_index=True)


@verb(DataStack, ModelStack)
def collect_parameters(stack: DataStack | ModelStack, candidates: str) -> pd.DataFrame:
    """Return the tuned values of one model definition's candidates in a stack.

    Use it to find the configuration behind a member name such as "knn_1_2".

    Parameters
    ----------
    stack : DataStack or ModelStack
        The stack, before or after blending.
    candidates : str
        The `name` that was given to `add_candidates`, or a `wflow_id`.

    Returns
    -------
    DataFrame
        `member` and one column for each parameter. A blended stack adds `coef`, with `terms` for
        classification and `class` for more than two classes.

    See Also
    --------
    add_candidates, blend_predictions

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> tuned = workflow("mpg ~ wt + hp", nearest_neighbor("regression", neighbors=tune())) >> tune_grid(
    ...     vfold_cv(cars, v=4), grid=tibble(neighbors=[2, 8]), control=control_stack_grid()
    ... )
    >>> stacks() >> add_candidates(tuned, name="knn") >> collect_parameters("knn")
        member  neighbors
    0  knn_1_1          2
    1  knn_1_2          8

    """
    all_candidates = (
        stack.metadata.candidates
        if isinstance(stack, DataStack)
        else [term.candidate for term in stack.terms]
    )
    parameters_by_name = {
        candidate.name: candidate.parameters
        for candidate in all_candidates
        if candidate.definition == candidates
    }
    if not parameters_by_name:
        names = dict.fromkeys(candidate.definition for candidate in all_candidates)
        raise ArgumentError(
            f"No candidates are named {candidates!r}. {suggest_closest_match(candidates, names)}"
        )
    table = pd.DataFrame([{"member": name, **values} for name, values in parameters_by_name.items()])
    if isinstance(stack, DataStack):
        return table
    weights = stack.tabulate_weights()
    label_columns = [name for name in ("class", "terms") if name in weights and stack.outcome.levels]
    return table.merge(weights[["member", *label_columns, "coef"]], on="member")


def _compute_stack_predictions(
    stack: ModelStack, frame: pd.DataFrame, scale: str, follows_training: bool
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Return the stack's numeric predictions or probabilities, and those of each member."""
    use_original_scale = check_choice("scale", scale, ("transformed", "original")) == "original"
    names = stack.prediction_pipeline.inputs
    if check_bool("follows_training", follows_training):
        names = get_following_inputs(stack.member_fits, frame)
    by_member = stack.predict_member_arrays(Table.from_new_data(frame, names), follows_training)
    result = stack.combine_predictions(by_member, len(frame))
    if use_original_scale and (fit := stack.find_outcome_transforming_member()):
        result, *member_results = (
            invert_outcome_transforms(fit.pipeline, fit.outcome.name, predicted)
            for predicted in (result, *by_member.values())
        )
        by_member = dict(zip(by_member, member_results, strict=True))
    return result, by_member


def _derive_prediction(request: PredictionRequest, blended: np.ndarray) -> np.ndarray:
    return request.prediction_type.derive(blended) if request.prediction_type.derived_from else blended


def _build_member_columns(
    request: PredictionRequest, predicted: np.ndarray, outcome: Outcome, member: str = ""
) -> dict[str, Any]:
    columns = request.prediction_type.to_columns(
        _derive_prediction(request, predicted), outcome, request.options
    )
    return {f"{name}_{member}" if member else name: values for name, values in columns.items()}


def _resolve_requests(stack: ModelStack, prediction_type: str | None) -> list[PredictionRequest]:
    """Return the request for `prediction_type`, or for each default type if it is None."""
    types = (CLASSIFICATION_MODE if stack.outcome.levels else REGRESSION_MODE).default_prediction_types
    if prediction_type is not None:
        return [make_request(check_choice("type", prediction_type, types))]
    return list(map(make_request, types))


@implements(predict, ModelStack)
@accept_dask_frames(lambda stack: list(stack.member_fits.values()))
def _predict_model_stack(
    object: ModelStack,
    new_data: pd.DataFrame,
    type: str | None = None,
    members: bool = False,
    *,
    scale: str = "transformed",
    follows_training: bool = False,
) -> pd.DataFrame:
    frame = check_frame(new_data, "new_data")
    request = _resolve_requests(object, type)[0]
    result, by_member = _compute_stack_predictions(object, frame, scale, follows_training)
    columns = _build_member_columns(request, result, object.outcome)
    if check_bool("members", members):
        for name, predicted in by_member.items():
            columns |= (
                _build_member_columns(request, predicted, object.outcome, name)
                if object.outcome.levels
                else {name: predicted}
            )
    return pd.DataFrame(columns, frame.index)


@implements(predict, DataStack)
def _predict_unblended(object: DataStack, *args: Any, **options: Any) -> pd.DataFrame:
    raise UsageError("A data stack cannot predict yet. Call blend_predictions(), and then fit_members().")


@implements(augment, ModelStack)
@accept_dask_frames(lambda stack: list(stack.member_fits.values()))
def _augment_stack(
    x: ModelStack,
    new_data: pd.DataFrame,
    type: str | None = None,
    members: bool = False,
    *,
    scale: str = "transformed",
    follows_training: bool = False,
) -> pd.DataFrame:
    frame = check_frame(new_data, "new_data")
    requests = _resolve_requests(x, type)
    result, by_member = _compute_stack_predictions(x, frame, scale, follows_training)
    predictions = {"": result} | (by_member if check_bool("members", members) else {})
    columns: dict[str, Any] = {}
    for name, predicted in predictions.items():
        for request in requests:
            columns |= _build_member_columns(request, predicted, x.outcome, name)
    if not x.outcome.levels and x.member_fits:
        # Use a member's steps to transform the truth to the scale of the predictions.
        fit = x.find_outcome_transforming_member() if scale == "transformed" else None
        frame, truth = align_outcome_scale(
            fit or next(iter(x.member_fits.values())), frame, fit is None, follows_training
        )
        if truth is not None and truth.is_numeric:
            columns |= {
                name.replace(".pred", ".resid", 1): truth.numbers - predicted
                for name, predicted in columns.items()
            }
    return prepend_columns(columns, frame)
