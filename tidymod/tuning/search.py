"""`Search`, which evaluates one workflow's candidates on its resamples. Every tuning verb uses it.

A candidate is one value for each tuning parameter. Its config is its label in the `.config` column.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, UsageError, format_list, warn
from tidymod.core.validation import check_integer, drop_none_values, make_argument_error
from tidymod.data.factor_levels import make_collation_key, make_numbered_labels
from tidymod.grids import defaults
from tidymod.grids.grids import grid_space_filling
from tidymod.grids.parameters import ParameterSet, finalize
from tidymod.plan.executor import PipelineResult, fit_pipeline
from tidymod.plan.nodes import PipelineSpec
from tidymod.recipes.recipe import Recipe
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import PermutationSplit, Split, ThreeWaySplit
from tidymod.rng.stream import RngSnapshot, draw_seed
from tidymod.scoring.events import is_event_ambiguous, warn_ambiguous_event
from tidymod.tuning.calibration_splits import build_calibration_splits
from tidymod.tuning.competition import ScoreTable
from tidymod.tuning.control import check_control
from tidymod.tuning.holdout import have_different_rows
from tidymod.tuning.metric_validation import check_metrics, read_groups
from tidymod.tuning.scorer import MetricScorer
from tidymod.tuning.task_runner import MAX_SAVED_PREDICTIONS, TaskRunner
from tidymod.workflows.workflow import PreprocessorInput, Workflow, workflow

MAX_CANDIDATES = 100_000
CandidateValues = dict[str, Any]
_SOURCE_BY_CONFIG_PREFIX = {"pre": "recipe", "mod": "model_spec", "post": "tailor"}


type Indices = Sequence[int] | np.ndarray
type Fit = tuple[Search, int]  # a search, and the index of one of its candidates
type SearchArgument = PreprocessorInput | ResampleSet | Split | ThreeWaySplit  # a preprocessor, then splits
type Grid = int | pd.DataFrame | Mapping[str, Any]  # a number of candidates, or their values by tuning id


def parse_search_arguments(
    object: Any, arguments: tuple[Any, ...], preprocessor: Any, splits: Any, splits_name: str = "resamples"
) -> tuple[Workflow, Any]:
    """Parse `(workflow, resamples)` or `(model, preprocessor, resamples)`, positional or by keyword."""
    names = [splits_name] if isinstance(object, Workflow) else ["preprocessor", splits_name]
    keywords = drop_none_values({"preprocessor": preprocessor, splits_name: splits})
    values = dict(zip(names, arguments, strict=False)) | keywords
    if values.keys() != set(names) or len(arguments) + len(keywords) != len(names):
        first_argument = "a workflow" if len(names) == 1 else "a model"
        required = " and ".join(f"`{name}`" for name in names)
        raise UsageError(f"After {first_argument}, pass {required}, and the other arguments by keyword.")
    return (object if len(names) == 1 else workflow(values["preprocessor"], object)), values[splits_name]


class Search:
    """The candidates of a workflow and their results on each split.

    Call `add_candidate` or `add_grid`, then `evaluate_candidates` on some or all splits, and repeat as
    needed. Candidates and splits are identified by index. `build_tune_results` builds the result frame.
    """

    def __init__(
        self,
        workflow: Workflow,
        resamples: Any,
        metrics: Any = None,
        control: Any = None,
        param_info: Any = None,
        eval_time: Any = None,
    ) -> None:
        if not isinstance(resamples, ResampleSet) or not len(resamples):
            raise make_argument_error("resamples", "a set of resamples, as from vfold_cv()", resamples)
        self.workflow, self.resamples = workflow.replace_components(), resamples
        self.splits = resamples["splits"].tolist()
        if "inner_resamples" in resamples.columns or isinstance(self.splits[0], PermutationSplit):
            raise UsageError("Permutations cannot be scored, and nested resamples go to tune_nested().")
        spec = workflow.model
        spec.check_fittable()
        self.metrics = check_metrics(
            metrics, spec.mode_definition, spec.engine_definition.get_prediction_types(spec.mode), eval_time
        )
        self.control = check_control(control)
        self.tunables = workflow.get_tunables()
        self.parameter_ids = [tunable.id for tunable in self.tunables]
        self.parameter_set = self._resolve_parameter_set(param_info)
        self.candidates: list[CandidateValues] = []
        self.configs: list[str] = []
        self.iterations: list[int] = []
        self.pipelines: list[PipelineSpec] = []
        self.evaluated: dict[tuple[int, int], PipelineResult] = {}  # by split and candidate
        self.has_unscored_rows = False
        self.retains_predictions = False  # set once competitors are found to omit different rows
        # As in R, resampling does not advance the random stream.
        with RngSnapshot().replay_draws():
            seed = draw_seed()
        executed_splits = (
            build_calibration_splits(workflow, resamples, seed) if workflow.has_calibration else self.splits
        )
        self.runner = TaskRunner(executed_splits, self.control, seed)
        self.data: pd.DataFrame = self.splits[0].data
        self._source = self.workflow.build_source(self.data)
        self._preprocessors: dict[Any, Any] = {}
        outcomes = [name for name, roles in self._source[0].roles.items() if "outcome" in roles]
        if self.control.save_pred and (labels := set(outcomes).intersection(resamples.id_columns)):
            raise ArgumentError(
                f"The outcome {format_list(labels)} has the name of the resamples' labels. Rename it."
            )
        if self.control.event_level is None and any(metric.uses_default_event() for metric in self.metrics):
            for name in self.data.columns.intersection(outcomes):
                categories: Any = getattr(self.data[name].dtype, "categories", None)
                if is_event_ambiguous(categories):
                    warn_ambiguous_event(categories)
        reserved_names = {"id", "id2", "mean", "n", "std_err", *(outcomes if self.control.save_pred else ())}
        if conflicts := sorted(reserved_names.intersection(self.parameter_ids)):
            raise ArgumentError(
                f"Tuning parameter id {conflicts[0]!r} conflicts with the result column {conflicts[0]!r}. "
                f"Pass another id, as in tune('best_{conflicts[0]}')."
            )

    @property
    def is_stopped(self) -> bool:
        """Whether an interrupt or a lost worker ended the evaluation. Finished results remain valid."""
        return bool(self.runner.stop_reason)

    def _resolve_parameter_set(self, param_info: Any) -> ParameterSet | None:
        default_parameters = defaults.build_parameter_set(self.tunables) if self.tunables else None
        if param_info is None:
            return default_parameters
        if not isinstance(param_info, ParameterSet):
            raise make_argument_error("param_info", "a set from extract_parameter_set_dials()", param_info)
        self._check_parameter_names(list(param_info.objects), "`param_info`")
        return None if default_parameters is None else default_parameters.with_objects(param_info.objects)

    def _check_parameter_names(self, names: Sequence[Any], argument_label: str) -> None:
        missing_ids = [id for id in self.parameter_ids if id not in names]
        unknown_names = [name for name in names if name not in self.parameter_ids]
        problems = [f"lacks {format_list(missing_ids)}"] if missing_ids else []
        if unknown_names:
            problems.append(f"has {format_list(unknown_names)}")
        if problems:
            marked = format_list(self.parameter_ids, 30) or "nothing"
            raise ArgumentError(f"{argument_label} {' and '.join(problems)}, but tune() marks {marked}.")

    @cached_property
    def parameters(self) -> ParameterSet:
        """The parameter set, with the ranges that depend on the predictors finalized."""
        parameter_set = self.parameter_set
        if parameter_set is None:
            raise UsageError("Nothing is marked with tune(). Mark an argument, or use fit_resamples().")
        if parameter_set.get_unknown_ids() and not any(
            tunable.source == "recipe" for tunable in self.tunables
        ):
            pipeline = self.workflow.to_pipeline(*self._source).replace(estimator=None)
            with RngSnapshot().replay_draws():
                predictors = fit_pipeline(pipeline, self.data).execution_state.training.to_frame()
            parameter_set = finalize(parameter_set, predictors, force=False)
        self.parameter_set = parameter_set
        return parameter_set

    def resolve_grid(self, grid: Any) -> pd.DataFrame:
        """Validate `grid`, or create a space-filling grid if it is an integer."""
        if isinstance(grid, Mapping):
            grid = pd.DataFrame(grid)
        if not isinstance(grid, pd.DataFrame):
            size = check_integer("grid", grid, 1, MAX_CANDIDATES)
            return grid_space_filling(self.parameters, size=size)
        grid = pd.DataFrame(grid).drop(columns=".config", errors="ignore")
        self._check_parameter_names(grid.columns.tolist(), "The grid")
        if not 0 < len(grid) <= MAX_CANDIDATES:
            raise ArgumentError(f"A grid has from 1 to {MAX_CANDIDATES:,} rows, not {len(grid):,}.")
        return grid

    def add_grid(self, grid: pd.DataFrame | None) -> list[int]:
        """Add the distinct rows of `grid`, labelled and ordered as in R, and return their indices.

        None adds the workflow as the only candidate.
        """
        self.runner.check_size_limits(1 if grid is None else len(grid))
        rows = [{}] if grid is None else grid[self.parameter_ids].to_dict("records")
        distinct = list({_make_sort_key(row.values()): row for row in rows}.values())
        if len(distinct) < len(rows):
            warn(f"The grid repeats {len(rows) - len(distinct)} of its rows. Each candidate is fitted once.")
        stage_labels = []
        for prefix, source in _SOURCE_BY_CONFIG_PREFIX.items():
            keys = [self._make_stage_key(row, source) for row in distinct]
            distinct_keys = sorted(set(keys))
            names = make_numbered_labels(prefix, len(distinct_keys)) if keys[0] else [f"{prefix}0"]
            labels = dict(zip(distinct_keys, names, strict=True))
            stage_labels.append([labels[key] for key in keys])
        by_config = dict(zip(map("_".join, zip(*stage_labels, strict=True)), distinct, strict=True))
        return [self.add_candidate(by_config[config], config) for config in sorted(by_config)]

    def _make_stage_key(self, values: Mapping[str, Any], source: str) -> tuple[Any, ...]:
        """Return the sort key of the `values` that belong to the recipe, the model or the tailor."""
        return _make_sort_key(values[tunable.id] for tunable in self.tunables if tunable.source == source)

    def add_candidate(self, values: Mapping[str, Any], config: str, iteration: int = 0) -> int:
        """Validate and add one candidate, and return its index."""
        values = {id: values[id] for id in self.parameter_ids}
        preprocessor = self.workflow.preprocessor
        if isinstance(preprocessor, Recipe):
            key = self._make_stage_key(values, "recipe")
            if key not in self._preprocessors:
                template = preprocessor.template
                if self.control.extract is not None:  # every extracted fit would retain the rows
                    template = template.iloc[:0].copy()
                self._preprocessors[key] = preprocessor.substitute_parameters(values).replace(
                    template=template
                )
            preprocessor = self._preprocessors[key]
        candidate = (
            self.workflow.replace(preprocessor=None)
            .substitute_parameters(values)
            .replace(preprocessor=preprocessor)
        )
        scorer = (
            self._metric_scorer
            if self.control.extract is None
            else self._metric_scorer.replace(workflow=candidate)
        )
        self.pipelines.append(candidate.to_pipeline(*self._source).replace(scorer=scorer))
        self.candidates.append(values)
        self.configs.append(config)
        self.iterations.append(iteration)
        return len(self.candidates) - 1

    @cached_property
    def _metric_scorer(self) -> MetricScorer:
        return MetricScorer(
            self.metrics,
            self.workflow.model.mode_definition,
            tuple(metric.request.prediction_type for metric in self.metrics),
            self.control.event_level,
            self.control.scale == "original",
            self.control.save_pred,
            read_groups(self.data, self.metrics),
            self.control.extract,
            uses_importance_weights=self.control.use_importance_weights,
        )

    def evaluate_candidates(self, candidates: Indices, splits: Indices | None = None) -> None:
        """Fit and score `candidates` on `splits` (default: all), and store the results in `evaluated`."""
        evaluate_searches([self], [(self, int(candidate)) for candidate in candidates], splits)

    def build_score_table(self, candidates: Indices, splits: Indices) -> ScoreTable:
        """Return the first metric's finite values, indexed by position in `candidates` and `splits`."""
        metric, unscored, holdouts = self.metrics[0], {}, {}
        values = np.full((len(candidates), len(splits)), np.nan)
        for (row, candidate), (column, split) in product(enumerate(candidates), enumerate(splits)):
            result = self.evaluated.get((split, candidate))
            if result and (scores := result.value) and not math.isinf(scores.values[0]):
                values[row, column] = scores.values[0]
                holdouts[row, column] = scores.holdout
                if metric.request in scores.unscored:
                    unscored[row, column] = scores.unscored[metric.request]
        return ScoreTable(
            metric,
            [self.configs[candidate] for candidate in candidates],
            [self.splits[split] for split in splits],
            values,
            unscored,
            lambda row, column: holdouts[row, column],
        )


def _make_sort_key(values: Iterable[Any]) -> tuple[Any, ...]:
    """Return a sort key: numbers by value, and other values, such as lists and None, as R collates text."""
    return tuple(
        (0, value, ()) if isinstance(value, int | float) else (1, 0, make_collation_key(str(value)))
        for value in values
    )


def evaluate_searches(searches: Sequence[Search], fits: Sequence[Fit], splits: Indices | None = None) -> None:
    """Evaluate candidates of several searches in one plan. They must share resamples, seed and control.

    Searches that calibrate fit their models on fewer rows, and so run in a separate plan.
    """
    split_indices = range(len(searches[0].splits)) if splits is None else list(map(int, splits))
    for split, search, candidate, result in _run_fits(searches, fits, split_indices):
        search.evaluated[split, candidate] = result
        if result.value is not None and result.value.unscored:
            search.has_unscored_rows = True
    retain_predictions(searches)


def retain_predictions(searches: Sequence[Search]) -> None:
    """Keep the predictions on each split where competitors omit different rows, so that they can be rescored.

    Predictions are normally discarded after scoring. The fits that lack them are repeated with the same
    seeds, and later fits keep them.
    """
    if not any(search.has_unscored_rows for search in searches):
        return
    by_split: dict[int, dict[Fit, Any]] = {}
    for search in searches:
        for (split, candidate), result in search.evaluated.items():
            if result.value is not None:
                by_split.setdefault(split, {})[search, candidate] = result.value
    refits: dict[tuple[Fit, ...], list[int]] = {}
    prediction_count = 0
    for split, scores in by_split.items():
        if have_different_rows([score.unscored for score in scores.values()]):
            prediction_count += len(scores) * len(searches[0].splits[split].out_id)
            refits.setdefault(tuple(key for key in scores if scores[key].holdout is None), []).append(split)
    if not refits or prediction_count > MAX_SAVED_PREDICTIONS:
        return
    for search in searches:
        search.retains_predictions = True
    for fits, splits in refits.items():
        if searches[0].is_stopped:
            return
        for split, search, candidate, refit in _run_fits(searches, fits, splits, is_refit=True):
            if refit.value is not None:
                result = search.evaluated[split, candidate]
                value = result.value._replace(holdout=refit.value.holdout)
                search.evaluated[split, candidate] = result._replace(value=value)


def _get_pipeline(search: Search, candidate: int, is_refit: bool) -> PipelineSpec:
    pipeline = search.pipelines[candidate]
    if not search.retains_predictions:
        return pipeline
    assert isinstance(pipeline.scorer, MetricScorer)
    scorer = pipeline.scorer.replace(retains_predictions=True)
    return pipeline.replace(scorer=scorer.replace(extract=None, workflow=None) if is_refit else scorer)


def _run_fits(
    searches: Sequence[Search], fits: Sequence[Fit], splits: Sequence[int], is_refit: bool = False
) -> Iterator[tuple[int, Search, int, PipelineResult]]:
    """Yield the split index, search, candidate index and result of each fit."""
    for calibrates in (False, True):
        if not (batch := [fit for fit in fits if fit[0].workflow.has_calibration == calibrates]):
            continue
        runner = batch[0][0].runner
        finished = runner.run_pipelines([_get_pipeline(*fit, is_refit) for fit in batch], splits)
        for split, results in finished.items():
            for pipeline_index, result in results.items():
                yield split, *batch[pipeline_index], result
        if runner.stop_reason:
            for search in searches:
                search.runner.stop_reason = runner.stop_reason
            return
