"""The data stack: a frame of the assessment predictions of candidate members."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, format_list, warn
from tidymod.core.validation import check_string, make_argument_error
from tidymod.data.column import Column
from tidymod.data.keyed_frame import KeyedFrame
from tidymod.dsl.pipe import verb
from tidymod.targets.modes import get_mode
from tidymod.targets.outcomes import to_class_factor
from tidymod.targets.prediction_types import NUMERIC_COLUMN, get_probability_name
from tidymod.targets.requests import NUMERIC, PROB
from tidymod.tuning.bayes import BayesControl, control_bayes
from tidymod.tuning.collecting import collect_result_predictions, collect_split_metrics
from tidymod.tuning.control import Control, control_grid
from tidymod.tuning.results import TuneResults, check_same_scale
from tidymod.tuning.workflow_set_results import check_same_resamples
from tidymod.tuning.workflow_sets import WorkflowSet

_CONTROL_HINTS = {
    "resamples": "control_stack_resamples()",
    "bayes": "control_stack_bayes()",
    "race": "control_race(save_pred=True, save_workflow=True)",
    "anneal": "control_sim_anneal(save_pred=True, save_workflow=True)",
}


class Candidate(NamedTuple):
    """One configuration of one model definition."""

    name: str
    definition: str
    model: str
    parameters: dict[str, Any]

    def get_column_name(self, level: str | None) -> str:
        """Return the name of the prediction column, or of the probability column of `level`."""
        return self.name if level is None else f"{get_probability_name(level)}_{self.name}"


class DataStackMetadata(NamedTuple):
    results: Mapping[str, TuneResults] = {}  # Keyed by model definition name.
    candidates: tuple[Candidate, ...] = ()
    columns: tuple[str, ...] = ()  # The outcome column is first.
    levels: tuple[str, ...] = ()


class DataStack(KeyedFrame):
    """The outcome and the candidates' predictions. The index is each row's position in the training data."""

    noun: ClassVar[str] = "a data stack from stacks()"
    metadata: DataStackMetadata

    @property
    def key_columns(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.metadata.columns

    def format_heading(self) -> str:
        metadata = self.metadata
        counts = (
            format_count(len(metadata.results), "model definition"),
            format_count(len(metadata.candidates), "candidate member"),
        )
        lines = [f"# A data stack with {' and '.join(counts)}{':' if metadata.results else '.'}"]
        for definition in metadata.results:
            count = sum(candidate.definition == definition for candidate in metadata.candidates)
            lines.append(f"#   {definition}: {format_count(count, 'model configuration')}")
        if metadata.results:
            lines.append(f"# Outcome: {metadata.columns[0]} ({'factor' if metadata.levels else 'numeric'})")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return self.format_heading() if self._has_heading() else super().__repr__()


def control_stack_grid() -> Control:
    """Return the options of `tune_grid` that a stack needs.

    A stack learns from saved assessment predictions, and fits its members from the saved workflow.

    Returns
    -------
    Control
        `control_grid(save_pred=True, save_workflow=True)`.

    See Also
    --------
    add_candidates, control_grid

    Examples
    --------
    >>> control_stack_grid().save_pred
    True

    """
    return control_grid(save_pred=True, save_workflow=True)


def control_stack_resamples() -> Control:
    """Return the options of `fit_resamples` that a stack needs.

    A stack learns from saved assessment predictions, and fits its members from the saved workflow.

    Returns
    -------
    Control
        `control_resamples(save_pred=True, save_workflow=True)`.

    See Also
    --------
    add_candidates, control_resamples

    Examples
    --------
    >>> control_stack_resamples().save_workflow
    True

    """
    return control_stack_grid()


def control_stack_bayes() -> BayesControl:
    """Return the options of `tune_bayes` that a stack needs.

    A stack learns from saved assessment predictions, and fits its members from the saved workflow.

    Returns
    -------
    BayesControl
        `control_bayes(save_pred=True, save_workflow=True)`.

    See Also
    --------
    add_candidates, control_bayes

    Examples
    --------
    >>> control_stack_bayes().save_pred
    True

    """
    return control_bayes(save_pred=True, save_workflow=True)


def stacks() -> DataStack:
    """Create an empty data stack, the start of a stacked ensemble.

    A stack predicts with a weighted combination of several models. Add resampled models with
    `add_candidates`, learn their weights with `blend_predictions`, and then call `fit_members`.

    Returns
    -------
    DataStack
        A stack without candidates.

    See Also
    --------
    add_candidates, blend_predictions, fit_members

    Examples
    --------
    >>> stacks()
    # A data stack with 0 model definitions and 0 candidate members.

    """
    return DataStack.build({}, DataStackMetadata())


@verb(DataStack)
def add_candidates(
    data_stack: DataStack, candidates: TuneResults | WorkflowSet, name: str | None = None
) -> DataStack:
    """Add resampled models to a stack, as candidate members.

    Each configuration in the results is one candidate. All results need the same resamples, data, mode and
    outcome scale, and classifiers need a probability metric. A candidate that failed on some resamples, or
    that repeats another's predictions, is dropped with a warning.

    Parameters
    ----------
    data_stack : DataStack
        The result of `stacks` or `add_candidates`.
    candidates : TuneResults or WorkflowSet
        Resampling, tuning or racing results with saved predictions and a saved workflow, as from
        `control_stack_grid`.
    name : str, optional
        The prefix of the member names. The default is the model's type. A workflow set uses its ids.

    Returns
    -------
    DataStack
        A frame of the outcome and each candidate's mean assessment prediction.

    See Also
    --------
    stacks, blend_predictions

    Examples
    --------
    >>> set_seed(1)
    >>> cars = load_data("mtcars")
    >>> tuned = workflow("mpg ~ wt + hp", nearest_neighbor("regression", neighbors=tune())) >> tune_grid(
    ...     vfold_cv(cars, v=4), grid=tibble(neighbors=[2, 8]), control=control_stack_grid()
    ... )
    >>> stacks() >> add_candidates(tuned, name="knn")
    # A data stack with 1 model definition and 2 candidate members:
    #   knn: 2 model configurations
    # Outcome: mpg (numeric)

    """
    if isinstance(candidates, WorkflowSet):
        if name is not None:
            raise ArgumentError("A workflow set's candidates are named by `wflow_id`, so omit `name`.")
        named = candidates.get_results()
    elif isinstance(candidates, TuneResults):
        named = {
            _make_default_name(data_stack, candidates)
            if name is None
            else check_string("name", name): candidates
        }
    else:
        raise make_argument_error("candidates", "resampling or tuning results, or a workflow set", candidates)
    for definition, result in named.items():
        _check_saved_outputs(definition, result)
        _check_compatible_results(data_stack.metadata.results, definition, result)
        data_stack = _add_definition(data_stack, definition, result)
    return data_stack


def _make_default_name(stack: DataStack, result: TuneResults) -> str:
    model = "candidates" if result.metadata.workflow is None else result.metadata.workflow.model.model
    names = [model, *(f"{model}{number + 2}" for number in range(len(stack.metadata.results)))]
    return next(name for name in names if name not in stack.metadata.results)


def _check_saved_outputs(name: str, result: TuneResults) -> None:
    metadata = result.metadata
    if metadata.kind in ("last_fit", "nested"):
        raise UsageError(
            f"A stack takes the results of fit_resamples() or of tuning, but {name!r} is from "
            f"{'last_fit' if metadata.kind == 'last_fit' else 'tune_nested'}()."
        )
    saved = {"predictions": ".predictions" in result.columns, "workflow": metadata.workflow is not None}
    if missing := [part for part, is_saved in saved.items() if not is_saved]:
        raise UsageError(
            f"The results {name!r} were made without saving their {' and '.join(missing)}. "
            f"Rerun them with control={_CONTROL_HINTS.get(metadata.kind, 'control_stack_grid()')}."
        )
    mode = get_mode(metadata.mode)
    requests = {metric.request for metric in metadata.metrics}
    if PROB.type not in mode.default_prediction_types and NUMERIC not in requests:
        raise UsageError(
            f"A stack blends numeric predictions or class probabilities, but the {mode.name} results "
            f"{name!r} hold {format_list(sorted({request.type for request in requests}))}."
        )
    if requests.isdisjoint((NUMERIC, PROB)):
        raise UsageError(
            f"The results {name!r} hold no class probabilities, which a stack blends. Rerun them with "
            "a probability metric, as in metrics=metric_set(roc_auc)."
        )


def _check_compatible_results(
    existing_results: Mapping[str, TuneResults], name: str, result: TuneResults
) -> None:
    if name in existing_results:
        raise ArgumentError(f"The stack already has candidates named {name!r}. Give another `name`.")
    if not existing_results:
        return
    first_name, first_result = next(iter(existing_results.items()))
    if first_result.metadata.mode != result.metadata.mode:
        raise DataError(
            f"The stack is for {first_result.metadata.mode}, but {name!r} is for {result.metadata.mode}."
        )
    pair = {first_name: first_result, name: result}
    check_same_resamples(pair, "A stack")
    first_data, new_data = (tuned["splits"].iloc[0].data for tuned in pair.values())
    if first_data is not new_data and not first_data.equals(new_data):
        raise DataError(
            f"{first_name!r} and {name!r} were resampled from different data. Make the resamples once, "
            "and rerun each model on them."
        )
    check_same_scale(pair, "A stack")


def _format_member_name(definition: str, config: str) -> str:
    """Return R's name: "knn_1_03" for preprocessor 1 and model 3, or "knnIter4" for a search iteration."""
    numbers = re.findall(r"\d+", config)
    if config.lower().startswith("iter"):
        return f"{definition}Iter{numbers[0]}"
    preprocessor, model, postprocessor = numbers[-3:]
    parts = [part if int(part) else "1" for part in (preprocessor, model)]
    if int(postprocessor):
        parts.append(postprocessor)
    return "_".join([definition, *parts])


def _collect_complete_predictions(definition: str, result: TuneResults) -> pd.DataFrame:
    """Return each row's mean prediction, for the configurations scored on the most resamples."""
    predictions = collect_result_predictions(result, summarize=True)
    counts = collect_split_metrics(result)[".config"].value_counts().loc[predictions[".config"].unique()]
    failed = sorted(counts.index[counts < counts.max()])
    if failed:
        warn(
            f"{format_list(failed)} of {definition!r} failed on some resamples, and are excluded from the "
            "stack."
        )
    return predictions[~predictions[".config"].isin(failed)]


def _add_definition(stack: DataStack, definition: str, result: TuneResults) -> DataStack:
    metadata = stack.metadata
    predictions = _collect_complete_predictions(definition, result)
    assert result.metadata.workflow is not None
    rows, first_indices, row_codes = np.unique(
        predictions[".row"].to_numpy(), return_index=True, return_inverse=True
    )
    assert result.metadata.outcome is not None
    outcome, index = result.metadata.outcome.name, pd.Index(rows, name=".row")
    truth = pd.Series(predictions[outcome].array.take(first_indices), index, name=outcome)
    levels = (
        to_class_factor(outcome, Column.from_array(truth)).levels if result.metadata.outcome.levels else ()
    )
    if metadata.results:
        _check_same_outcome(stack, definition, truth, levels)
        truth = stack[metadata.columns[0]].combine_first(truth)
        levels = metadata.levels
        truth = truth.astype(stack[metadata.columns[0]].dtype).rename(metadata.columns[0])

    config_codes, configs = pd.factorize(predictions[".config"], sort=True)
    predicted = predictions.reindex(
        columns=[*map(get_probability_name, levels)] or [NUMERIC_COLUMN]
    ).to_numpy(float)
    # A level that is absent from a resample has no column in it, so its probability is 0.
    predicted = np.where(np.isnan(predicted) & ~np.isnan(predicted).all(axis=1, keepdims=True), 0, predicted)
    blocks = np.full((len(configs), len(truth), predicted.shape[1]), np.nan)
    blocks[config_codes, truth.index.get_indexer(index)[row_codes]] = predicted
    settings = predictions[[*result.metadata.parameter_ids, ".config"]].take(
        np.unique(config_codes, return_index=True)[1]
    )

    existing = pd.DataFrame(stack)[list(metadata.columns[1:])].reindex(truth.index)
    column_levels: tuple[str | None, ...] = levels or (None,)
    seen = {
        existing[list(map(candidate.get_column_name, column_levels))].to_numpy().tobytes()
        for candidate in metadata.candidates
    }
    new_candidates, duplicate_names = {}, []
    for values, block in zip(settings.to_dict("records"), blocks, strict=True):
        name = _format_member_name(definition, values.pop(".config"))
        if (key := block.tobytes()) in seen:
            duplicate_names.append(name)
        else:
            seen.add(key)
            new_candidates[name] = (
                Candidate(name, definition, result.metadata.workflow.model.model, values),
                block,
            )
    if duplicate_names:
        warn(f"Candidates {format_list(duplicate_names)} duplicate the predictions of others. Dropping them.")

    new_columns = {
        candidate.get_column_name(level): block[:, level_index]
        for level_index, level in enumerate(column_levels)
        for candidate, block in new_candidates.values()
    }
    frame = pd.concat([truth, existing, pd.DataFrame(new_columns, truth.index)], axis=1)
    if frame.columns.has_duplicates:
        duplicate_columns = frame.columns[frame.columns.duplicated()]
        raise ArgumentError(
            f"The stack already has the columns {format_list(duplicate_columns)}. Give another `name`."
        )
    # Use R's row order, on which the bootstrap samples of the blend depend.
    frame = frame.take(np.lexsort([frame.index, Column.from_array(truth).values]))
    candidates = (*metadata.candidates, *(candidate for candidate, _ in new_candidates.values()))
    results = {**metadata.results, definition: result}
    return DataStack.build(frame, DataStackMetadata(results, candidates, tuple(frame.columns), levels))


def _check_same_outcome(stack: DataStack, name: str, truth: pd.Series, levels: tuple[str, ...]) -> None:
    stack_truth = stack[stack.metadata.columns[0]]
    common_rows = stack_truth.index.intersection(truth.index)
    expected, actual = stack_truth.loc[common_rows], truth.loc[common_rows]
    if levels:
        is_equal = set(levels) == set(stack.metadata.levels) and expected.astype(str).equals(
            actual.astype(str)
        )
    else:
        is_equal = np.allclose(expected.to_numpy(float), actual.to_numpy(float), 1e-9, 0, equal_nan=True)
    if not is_equal:
        raise DataError(
            f"The outcome {truth.name!r} of {name!r} has different values from the stack's outcome "
            f"{stack_truth.name!r}. Rerun it with the same outcome."
        )
