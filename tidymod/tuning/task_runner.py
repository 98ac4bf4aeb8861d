"""Runs a plan on many splits: creates tasks, assigns them to workers, and reports and checkpoints progress.

A task is one split with all or some of the plan's pipelines.
"""

import math
import time
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing
from itertools import product
from typing import Any

import numpy as np

from tidymod.core.errors import ArgumentError, format_count, warn
from tidymod.core.threads import count_local_cores, get_thread_count
from tidymod.plan.compiler import Plan
from tidymod.plan.executor import PreparedPlan
from tidymod.plan.nodes import EstimatorNode, PipelineSpec
from tidymod.resampling.split import Split
from tidymod.rng.stream import derive_seed
from tidymod.tuning.calibration_splits import compute_split_rows
from tidymod.tuning.checkpoints import Checkpoint
from tidymod.tuning.control import Control
from tidymod.tuning.progress import show_progress_bar
from tidymod.tuning.worker_jobs import PipelineGroup, Task, TaskResults, run_task
from tidymod.tuning.workers import TransferError, get_worker_setting, run_on_workers

# The estimated remaining time above which workers, which take seconds to start, are used.
_MIN_PARALLEL_SECONDS = 10
_TARGET_TASK_COUNT = 16
MAX_FITS = 10_000_000  # candidates times splits; each result takes a few hundred bytes
MAX_SAVED_PREDICTIONS = 500_000_000  # rows

type PendingTasks = dict[int, tuple[int, PipelineGroup]]  # the split index and pipelines, by task index
type FinishedTasks = Generator[tuple[int, TaskResults]]  # each task's index and results


class TaskRunner:
    """Runs pipelines on `splits`. With `seed=None`, random nodes use the caller's random stream."""

    def __init__(self, splits: Sequence[Split], control: Control, seed: int | None) -> None:
        self.splits, self.control, self.seed = splits, control, seed
        self.workers: Any = get_worker_setting() if control.allow_par else 1
        self.stop_reason = ""  # why the run ended early; empty otherwise
        self._durations: list[float] = []
        self._has_checkpoint_error = False
        self._has_checked_seed = False

    def check_size_limits(self, candidate_count: int) -> None:
        """Raise if the results of `candidate_count` candidates would exceed the size limits."""
        fit_count = candidate_count * len(self.splits)
        description = (
            f"{format_count(candidate_count, 'candidate')} on {format_count(len(self.splits), 'resample')}"
        )
        if fit_count > MAX_FITS:
            raise ArgumentError(
                f"{description} are {fit_count:,} fits; the limit is {MAX_FITS:,}. Use fewer of either."
            )
        if (
            self.control.save_pred
            and (row_count := fit_count * len(self.splits[0].out_id)) > MAX_SAVED_PREDICTIONS
        ):
            raise ArgumentError(
                f"{description} would save about {row_count:,} predictions; the limit is "
                f"{MAX_SAVED_PREDICTIONS:,}. Tune without `save_pred`, and save the predictions of the best "
                "candidates alone."
            )

    def run_pipelines(
        self, pipelines: Sequence[PipelineSpec], split_indices: Sequence[int]
    ) -> dict[int, TaskResults]:
        """Return the result of each pipeline, by split index and then pipeline index."""
        plan = Plan(pipelines)
        finished: dict[int, TaskResults] = {split_index: {} for split_index in split_indices}
        by_frame: dict[int, list[int]] = {}
        for split_index in split_indices:
            by_frame.setdefault(id(self.splits[split_index].data), []).append(split_index)
        for frame_split_indices in by_frame.values():
            try:
                self._run_splits_of_frame(plan, frame_split_indices, finished)
            except (KeyboardInterrupt, BrokenExecutor) as error:
                self.stop_reason = (
                    "was interrupted" if isinstance(error, KeyboardInterrupt) else "lost a worker"
                )
                break
        return finished

    def _run_splits_of_frame(
        self, plan: Plan, split_indices: list[int], finished: dict[int, TaskResults]
    ) -> None:
        frame, all_pipelines = self.splits[split_indices[0]].data, range(len(plan.pipelines))
        task_keys = list(product(split_indices, self._partition_pipelines(plan, len(split_indices))))
        pending, checkpoint = dict(enumerate(task_keys)), None
        if self.control.checkpoint is not None:
            inputs = [plan.pipelines, plan.read_frame(frame).columns]
            checkpoint = Checkpoint(self.control.checkpoint, inputs, self._report_checkpoint_error)
            self._check_checkpoint_seed(checkpoint, self._build_task(plan, *task_keys[0]))
            pending = {}
            for task_index, (split_index, group) in enumerate(task_keys):
                saved = checkpoint.read_results(self._build_task(plan, split_index, group))
                finished[split_index].update(saved)
                if unsaved := tuple(index for index in group or all_pipelines if index not in saved):
                    pending[task_index] = split_index, unsaved
        if not pending:
            return
        with (
            show_progress_bar(len(pending)) as bar,
            closing(self._run_tasks(PreparedPlan(plan, frame), pending)) as task_results,
        ):
            for task_index, results in task_results:
                split_index, group = task_keys[task_index]
                finished[split_index].update(results)
                if checkpoint is not None:
                    checkpoint.write_results(
                        self._build_task(plan, split_index, group),
                        {index: finished[split_index][index] for index in group or all_pipelines},
                    )
                if self.control.verbose:
                    label = ", ".join(self.splits[split_index].labels.values()) or "split"
                    scored_count = sum(result.value is not None for result in results.values())
                    print(f"{label}: {scored_count} of {len(results)} candidates scored")
                bar.update()

    def _build_task(self, plan: Plan, split_index: int, group: PipelineGroup) -> Task:
        seed = derive_seed(self.seed, split_index) if self.seed is not None and plan.uses_rng else None
        return Task(compute_split_rows(self.splits[split_index]), seed, group)

    def _run_tasks(self, prepared: PreparedPlan, pending: PendingTasks) -> FinishedTasks:
        """Run the tasks, removing each from `pending`. Without `set_workers`, a long job moves to workers."""
        for task_index in list(pending):
            # The first task's duration includes imports and compilation, so the estimate needs two tasks.
            if (
                self.workers is None
                and len(self._durations) > 1
                and min(self._durations[-2:]) * len(pending) > _MIN_PARALLEL_SECONDS
            ):
                self.workers = count_local_cores()
            if self.workers not in (None, 1) and len(pending) > (1 if isinstance(self.workers, int) else 0):
                yield from self._run_on_workers(prepared, pending)
            if task_index in pending:
                start = time.perf_counter()
                task = self._build_task(prepared.plan, *pending.pop(task_index))
                results = run_task(prepared, task, 1 if self.workers == 1 else get_thread_count())
                self._durations.append(time.perf_counter() - start)
                yield task_index, results

    def _run_on_workers(self, prepared: PreparedPlan, pending: PendingTasks) -> FinishedTasks:
        """Run the tasks on workers. Those that must run in this process remain in `pending`."""
        tasks = ((index, self._build_task(prepared.plan, *key)) for index, key in list(pending.items()))
        try:
            with closing(run_on_workers(prepared, tasks, self.workers, self.control.pkgs)) as replies:
                for task_index, results in replies:
                    del pending[task_index]
                    yield task_index, results
        except TransferError as error:
            self.workers = 1
            if get_worker_setting() is not None:
                warn(f"The job cannot run on the workers, so it continues in this process. {error}")

    def _check_checkpoint_seed(self, checkpoint: Checkpoint, task: Task) -> None:
        """Warn if a changed seed prevents resuming, which is likely after a notebook's kernel restarts."""
        if not self._has_checked_seed and checkpoint.has_only_other_seeds(task):
            warn(
                f"`checkpoint` {self.control.checkpoint!r} has results of this search for a different random "
                "seed, so they are not reused. Call set_seed() directly before a search to make it "
                "resumable."
            )
        self._has_checked_seed = True

    def _report_checkpoint_error(self, message: str) -> None:
        if not self._has_checkpoint_error:
            self._has_checkpoint_error = True
            warn(
                f"Results are not being saved to `checkpoint` {self.control.checkpoint!r}. "
                f"The search continues, but a rerun will compute them again. {message}"
            )

    def _partition_pipelines(self, plan: Plan, split_count: int) -> list[PipelineGroup]:
        """Partition the pipeline indices into the groups that form tasks. None is the group of all.

        With few splits, several groups give the workers enough tasks, at the cost of refitting shared steps.
        """
        parallel_over, is_parallel = self.control.parallel_over, self.workers not in (None, 1)
        if self.control.checkpoint is not None:  # a rerun must find the same tasks, on any workers
            group_count = _TARGET_TASK_COUNT // split_count // 2
        elif not is_parallel or parallel_over == "resamples":
            group_count = 1
        else:
            thread_count = (
                self.workers if isinstance(self.workers, int) else sum(self.workers.nthreads().values())
            )
            group_count = math.ceil((4 if parallel_over == "everything" else 1) * thread_count / split_count)
        model_fits = [
            fit_group.pipeline_indices
            for vertex in plan.root.iter_vertices()
            for fit_group in vertex.fit_groups
            if isinstance(fit_group.node, EstimatorNode)
        ]
        if (group_count := min(group_count, len(model_fits))) <= 1:
            return [None]
        groups = np.array_split(np.arange(len(model_fits)), group_count)
        return [
            tuple(pipeline_index for fit_index in group for pipeline_index in model_fits[fit_index])
            for group in groups
        ]
