"""The state that iterative searches share: initial results, evaluated candidates and stopping conditions."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, format_list, warn
from tidymod.core.validation import check_bool, check_integer, check_number, make_argument_error
from tidymod.data.pandas_interop import make_object_array
from tidymod.plan.executor import PipelineResult
from tidymod.resampling.resample_set import have_same_rows
from tidymod.scoring.metric_set import metric_set
from tidymod.targets.outcomes import merge_outcomes
from tidymod.tuning.competition import CandidateComparison, ScoreTable
from tidymod.tuning.control import Control, check_control
from tidymod.tuning.metric_keys import get_metric_label, get_row_labels
from tidymod.tuning.metric_validation import get_eval_time
from tidymod.tuning.progress import show_progress_bar
from tidymod.tuning.rescoring import to_losses
from tidymod.tuning.results import TuneResults, build_tune_results
from tidymod.tuning.scorer import CandidateScores
from tidymod.tuning.search import MAX_CANDIDATES, Search, retain_predictions
from tidymod.tuning.space import Candidate, ParameterSpace
from tidymod.workflows.workflow import Workflow


def as_control[C: Control](control: Any, control_class: type[C], create_default: Callable[[], C]) -> C:
    """Convert `control` to `control_class`. From a control of another class, copy the `Control` fields."""
    if isinstance(control, control_class):
        return control
    common_options = (
        {} if control is None else {name: getattr(check_control(control), name) for name in Control.fields}
    )
    return create_default().replace(**common_options)


def check_iteration_count(name: str, value: Any) -> float:
    """Validate a number of iterations, which may be infinite."""
    return math.inf if isinstance(value, float) and value == math.inf else check_integer(name, value, 1)


class IterativeControl(Control):
    verbose_iter: bool = False
    no_improve: float = math.inf
    time_limit: float | None = None

    def validate_arguments(self) -> Any:
        check_bool("verbose_iter", self.verbose_iter)
        check_iteration_count("no_improve", self.no_improve)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0)
        return super().validate_arguments()


class IterativeSearch(Search):
    """A search that evaluates one new candidate at a time.

    A candidate's utility is its mean of the first metric, signed so that larger is better.
    """

    control: IterativeControl

    def __init__(
        self,
        workflow: Workflow,
        resamples: Any,
        param_info: Any,
        metrics: Any,
        initial: Any,
        control: IterativeControl,
        eval_time: Any = None,
    ) -> None:
        self.start_time = time.monotonic()
        self.initial_results = initial if isinstance(initial, TuneResults) else None
        if self.initial_results is not None and metrics is None:
            metrics = metric_set(*self.initial_results.metadata.metrics)
        elif self.initial_results is not None and eval_time is None:
            eval_time = get_eval_time(self.initial_results.metadata.metrics, metrics)
        super().__init__(workflow, resamples, metrics, control, param_info, eval_time)
        self.space = ParameterSpace(self.parameters.get_finalized_parameters())
        self.metric = self.metrics[0]
        if self.initial_results is not None:
            self._import_results(self.initial_results)
        elif isinstance(initial, int | float | np.integer):
            size = check_integer("initial", initial, 1, MAX_CANDIDATES)
            self.evaluate_candidates(self.add_grid(self.resolve_grid(size)))
        else:
            raise make_argument_error(
                "initial", "a number of candidates or the results of another search", initial
            )
        self.evaluated_candidates: list[Candidate] = [tuple(values.values()) for values in self.candidates]
        self._split_indices = np.flatnonzero(self.resamples.find_scored_rows())
        table = self._build_full_score_table()
        if np.isnan(table.values).all():
            if self.evaluated or self.is_stopped:
                build_tune_results(self, "grid")  # raises if every fit failed
            raise ArgumentError(f"No initial candidate has a value of {self.metric.name!r} to start from.")
        # After an interruption no iteration runs, and the predictions for rescoring may be missing.
        comparison = (table._replace(unscored={}) if self.is_stopped else table).compare_on_common_rows()
        table.check_common_rows(comparison)
        self._split_indices = self._split_indices[comparison.splits]
        self.utilities = self._compute_utilities(comparison)
        self.last_iteration = max(self.iterations)

    def _build_full_score_table(self) -> ScoreTable:
        return self.build_score_table(range(len(self.candidates)), self._split_indices)

    def _compute_utilities(self, comparison: CandidateComparison) -> list[float]:
        utilities = np.full(len(self.evaluated_candidates), np.nan)
        utilities[comparison.competitors] = -to_losses(self.metric, comparison.values.mean(axis=1))
        return utilities.tolist()

    def _import_results(self, initial_results: TuneResults) -> None:
        """Add the candidates and scores of earlier results to this search, without refitting."""
        metadata = initial_results.metadata
        required_names, available_names = (
            list(map(get_metric_label, metrics)) for metrics in (self.metrics, metadata.metrics)
        )
        if set(metadata.parameter_ids) != set(self.parameter_ids):
            raise ArgumentError(
                f"`initial` tuned {format_list(metadata.parameter_ids) or 'nothing'}, "
                f"but tune() marks {format_list(self.parameter_ids)}."
            )
        if missing_names := [name for name in required_names if name not in available_names]:
            raise ArgumentError(
                f"`initial` lacks the metrics {format_list(missing_names)}; it has "
                f"{format_list(available_names)}."
            )
        candidate_indices: dict[str, int] = {}
        rows = zip(
            self._get_row_keys(initial_results),
            initial_results.get_split_labels(),
            initial_results[".metrics"],
            strict=True,
        )
        for (iteration, split), label, cell in rows:
            metrics_by_config: dict[str, dict[str, Any]] = {}
            for row, name in zip(
                cell.to_dict("records"), get_row_labels(cell, metadata.metrics), strict=True
            ):
                if row[".config"] not in candidate_indices:
                    candidate_indices[row[".config"]] = self.add_candidate(row, row[".config"], iteration)
                metrics_by_config.setdefault(row[".config"], {})[name] = (row[".estimate"], row[".estimator"])
            for config, metric_values in metrics_by_config.items():
                values, estimators = zip(*(metric_values[name] for name in required_names), strict=True)
                scores = CandidateScores(
                    values,
                    estimators,
                    metadata.scale,
                    metadata.truth_means.get(split, np.nan),
                    unscored=metadata.unscored.get((label, config), {}),
                    holdout=metadata.retained.get((label, config)),
                )
                self.evaluated[split, candidate_indices[config]] = PipelineResult(scores, ())
        self.has_unscored_rows = bool(metadata.unscored)
        retain_predictions([self])

    def _get_row_keys(self, results: TuneResults) -> list[tuple[int, int]]:
        """Return, for each row of `results`, its iteration and the index of its split in this search."""
        index_by_label = {label: index for index, label in enumerate(self.resamples.get_split_labels())}
        split_indices = [index_by_label.get(label, -1) for label in results.get_split_labels()]
        for index, split in dict(zip(split_indices, results["splits"], strict=True)).items():
            if index < 0 or not have_same_rows([split], [self.splits[index]]):
                raise ArgumentError(
                    "`initial` was scored on other resamples. Pass the same `resamples` to both searches."
                )
        return list(zip(results.get(".iter", [0] * len(results)), split_indices, strict=True))

    @property
    def best_index(self) -> int:
        """The index of the best candidate so far."""
        return int(np.nanargmax(self.utilities))

    def iterate_until_stopped(self, iteration_count: int) -> Iterator[int]:
        """Yield the iteration numbers, until `time_limit` is reached or the search is interrupted."""
        self.print_progress(
            f"Searching to {self.metric.direction} {self.metric.name}. Initial best: "
            f"{self.format_result(self.best_index)}"
        )
        with show_progress_bar(0 if self.control.verbose_iter else iteration_count, "iteration") as bar:
            for iteration in range(self.last_iteration + 1, self.last_iteration + iteration_count + 1):
                if self.is_stopped:
                    return
                limit = self.control.time_limit
                if limit is not None and time.monotonic() - self.start_time >= 60 * limit:
                    warn(f"The time limit of {limit:g} minutes passed before iteration {iteration}.")
                    return
                yield iteration
                bar.update()

    @contextmanager
    def catch_interrupt(self) -> Iterator[None]:
        """Catch a KeyboardInterrupt between fits, so that the finished results are returned."""
        try:
            yield
        except KeyboardInterrupt:
            self.runner.stop_reason = "was interrupted"

    def evaluate_next_candidate(self, candidate: Candidate, config: str, iteration: int) -> float:
        """Evaluate a new candidate and return its utility, which is NaN if any fit failed."""
        candidate_index = self.add_candidate(self.space.to_dict(candidate), config, iteration)
        self.evaluate_candidates([candidate_index])
        self.evaluated_candidates.append(candidate)
        self.utilities.append(np.nan)
        if not self.has_unscored_rows:
            values = self.build_score_table([candidate_index], self._split_indices).values
            self.utilities[-1] = -float(to_losses(self.metric, values.mean()))
        elif not self.is_stopped:
            # The common rows may have changed, and with them the utilities of the earlier candidates.
            comparison = self._build_full_score_table().compare_on_common_rows()
            if len(comparison.splits):
                self.utilities = self._compute_utilities(comparison)
        return self.utilities[-1]

    def is_new_best(self) -> bool:
        """Whether the latest candidate is better than every earlier one."""
        return self.best_index == len(self.utilities) - 1

    def filter_unevaluated(self, candidates: list[Candidate]) -> list[Candidate]:
        seen = set(self.evaluated_candidates)
        return [candidate for candidate in candidates if candidate not in seen]

    def get_observations(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the evaluated points and their utilities. A failed candidate gets the worst utility."""
        return self.space.encode_candidates(self.evaluated_candidates), np.nan_to_num(
            self.utilities, nan=np.nanmin(self.utilities)
        )

    def to_metric_units(self, utility: Any) -> Any:
        return utility if self.metric.direction == "maximize" else -utility

    def format_result(self, candidate_index: int) -> str:
        value = self.to_metric_units(self.utilities[candidate_index])
        candidate = self.space.format_candidate(self.evaluated_candidates[candidate_index])
        return f"{self.metric.name}={value:.5g} at {candidate}"

    def print_progress(self, message: str) -> None:
        if self.control.verbose_iter:
            print(message)

    def build_results(self, kind: str, initial_prefix: str = "") -> TuneResults:
        """Build the results of all evaluated candidates, with the saved columns of the initial results."""
        initial_results = self.initial_results
        new_configs = {
            config: initial_prefix + config.removeprefix(initial_prefix) if iteration == 0 else config
            for config, iteration in zip(self.configs, self.iterations, strict=True)
        }
        self.configs = [new_configs[config] for config in self.configs]
        results = build_tune_results(self, kind)
        if initial_results is None:
            return results
        row_indices = {key: row for row, key in enumerate(self._get_row_keys(results))}
        for name in results.columns.intersection([".notes", ".predictions", ".extracts"]):
            cells = results[name].tolist()
            initial_cells = initial_results.get(name, [None] * len(initial_results))
            for key, cell in zip(self._get_row_keys(initial_results), initial_cells, strict=True):
                if key in row_indices:
                    has_config = cell is not None and ".config" in cell
                    cells[row_indices[key]] = (
                        cell.assign(**{".config": cell[".config"].map(new_configs)}) if has_config else cell
                    )
            results[name] = make_object_array(cells)
        outcome = merge_outcomes([results.metadata.outcome, initial_results.metadata.outcome])
        results.metadata = results.metadata._replace(outcome=outcome)
        return results


def create_output_directory(description: str) -> Path:
    """Create a temporary directory and print its path."""
    from tempfile import mkdtemp

    output_directory = Path(mkdtemp(prefix="tidymod-"))
    print(f"Saving {description} in {output_directory}")
    return output_directory
