"""Executes a plan: on all rows for `prep` and `fit`, or on one split at a time for resampling."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import TidymodError
from tidymod.core.warning_capture import collect_warnings, hold_warning_hook
from tidymod.data.table import Table
from tidymod.plan.compiler import FitGroup, Plan, Vertex
from tidymod.plan.execution_state import (
    ASSESSMENT,
    CALIBRATION,
    TRAINING,
    ExecutionState,
    Note,
    Partition,
    PartitionRows,
    PipelineOutput,
    Presplit,
    SplitRows,
)
from tidymod.plan.fitted_pipeline import FittedStage, continue_stage, format_error, raise_with_node_context
from tidymod.plan.history import record_group_history
from tidymod.plan.nodes import (
    CalibrationData,
    EstimatorNode,
    Node,
    NonFiniteError,
    PipelineSpec,
    PostprocessorNode,
    Transformer,
)
from tidymod.plan.non_finite import diagnose_hoisted_stage, find_non_finite_origin
from tidymod.rng.stream import derive_seed, using_seed


class PipelineResult(NamedTuple):
    value: Any  # the scorer's value, or the `PipelineOutput` without a scorer; None after an error
    notes: tuple[Note, ...]


def fit_pipeline(pipeline: PipelineSpec, frame: pd.DataFrame) -> PipelineOutput:
    """Fit one pipeline, which has no scorer, to all rows of `frame`."""
    return fit_pipelines([pipeline], frame)[0]


def fit_pipelines(pipelines: Sequence[PipelineSpec], frame: pd.DataFrame) -> list[Any]:
    """Fit `pipelines` to all rows of `frame`, and return the `PipelineResult.value` of each."""
    plan = Plan(pipelines, resampled=False)
    return _fit_from_vertex(plan, plan.root, ExecutionState.from_table(plan.read_frame(frame)))


def resume_pipeline_fit(
    pipeline: PipelineSpec, stages: Sequence[FittedStage], table: Table, row_count: int
) -> PipelineOutput:
    """Fit the steps after the fitted `stages`, which produced `table` from `row_count` input rows."""
    plan = Plan([pipeline], resampled=False)
    vertex = next(vertex for vertex in plan.root.iter_vertices() if vertex.depth == len(stages) - 1)
    training = Partition(PartitionRows(np.arange(row_count)), table, table)
    state = ExecutionState(tuple(stages), {TRAINING: training}, Presplit(len(stages)))
    return _fit_from_vertex(plan, vertex, state)[0]


def _fit_from_vertex(plan: Plan, vertex: Vertex, state: ExecutionState) -> list[Any]:
    executor = _PlanExecutor(plan, capture_errors=False)
    executor.schedule_vertex(vertex, state)
    return [result.value for _, result in sorted(executor.run_tasks().items())]


class PreparedPlan:
    """A plan with its data converted and its hoisted nodes executed: the complete input of a worker."""

    def __init__(self, plan: Plan, frame: pd.DataFrame) -> None:
        self.plan = plan
        executor = _PlanExecutor(plan, capture_errors=True, before_split=True)
        executor.schedule_vertex(plan.root, ExecutionState.from_table(plan.read_frame(frame)))
        self.failures = executor.run_tasks()
        self.resume_points = executor.resume_points

    def run_split(
        self, split: SplitRows, seed: int | None = 0, only: Collection[int] | None = None
    ) -> dict[int, PipelineResult]:
        """Return the result of each pipeline, or of those whose index is in `only`, by pipeline index."""
        executor = _PlanExecutor(
            self.plan, capture_errors=True, seed=seed, only=None if only is None else set(only)
        )
        for remaining_groups, unsplit_state in self.resume_points:
            if fit_groups := executor.select_fit_groups(remaining_groups):
                executor.schedule_fits(fit_groups, unsplit_state.split_rows(split))
                executor.run_tasks()
        failures = {index: result for index, result in self.failures.items() if executor.is_selected([index])}
        return failures | executor.results


class _PlanExecutor:
    """A depth-first traversal of a plan. A table stays in memory only while a pending task refers to it.

    `_visit_vertex` schedules `_fit_group` for each group of children, which in turn schedules their visits.
    With `capture_errors`, errors and warnings become notes. With `before_split`, only hoisted nodes run.
    """

    def __init__(
        self,
        plan: Plan,
        capture_errors: bool,
        before_split: bool = False,
        seed: int | None = None,
        only: set[int] | None = None,
    ) -> None:
        self.plan, self.capture_errors, self.before_split = plan, capture_errors, before_split
        self.seed, self.selected_indices = seed, only
        self.pending_tasks: list[Callable[[], None]] = []  # a stack
        self.results: dict[int, PipelineResult] = {}
        self.resume_points: list[tuple[list[FitGroup], ExecutionState]] = []  # where each split starts

    def is_selected(self, pipeline_indices: Sequence[int]) -> bool:
        """Return whether any of `pipeline_indices` is to be executed."""
        return self.selected_indices is None or not self.selected_indices.isdisjoint(pipeline_indices)

    def select_fit_groups(self, fit_groups: list[FitGroup]) -> list[FitGroup]:
        return [group for group in fit_groups if self.is_selected(group.pipeline_indices)]

    def run_tasks(self) -> dict[int, PipelineResult]:
        with np.errstate(all="ignore"), hold_warning_hook() if self.capture_errors else nullcontext():
            while self.pending_tasks:
                self.pending_tasks.pop()()
        return self.results

    def schedule_vertex(self, vertex: Vertex, state: ExecutionState) -> None:
        """Continue from `vertex`, whose output is `state`."""
        self.pending_tasks.append(partial(self._visit_vertex, vertex, state))

    def schedule_fits(self, fit_groups: list[FitGroup], state: ExecutionState) -> None:
        self.pending_tasks.extend(partial(self._fit_group, group, state) for group in reversed(fit_groups))

    def _visit_vertex(self, vertex: Vertex, state: ExecutionState) -> None:
        self._record_results(vertex, state)
        fit_groups = self.select_fit_groups(vertex.fit_groups)
        if self.before_split:
            hoisted_groups = vertex.find_hoisted_groups(state.training)
            if remaining_groups := [group for group in fit_groups if group not in hoisted_groups]:
                self.resume_points.append((remaining_groups, state))
            fit_groups = hoisted_groups
        self.schedule_fits(fit_groups, state)

    def _fit_group(self, group: FitGroup, state: ExecutionState) -> None:
        members = [member for member in group.members if self.is_selected(member.pipeline_indices)]
        notes = list(state.notes)
        with self._handle_errors(group.node, group.pipeline_indices, state, notes):
            if isinstance(group.node, PostprocessorNode):
                self._run_postprocessors(members, state, notes)
            elif isinstance(group.node, EstimatorNode):
                self._run_estimators(group.node, members, state, notes)
            else:
                node_state = self._fit_node(group.node, members[0].depth, state)
                state, is_shared_fit = state._replace(notes=tuple(notes)), len(group.members) > 1
                self.pending_tasks.extend(
                    partial(self._apply_transformer, member, node_state, is_shared_fit, state)
                    for member in reversed(members)
                )

    def _fit_node(self, node: Node, depth: int, state: ExecutionState) -> Any:
        with self._use_node_seed(node, depth, "fit"):
            return node.fit_table(state.training)

    def _apply_transformer(
        self, vertex: Vertex, node_state: Any, is_shared_fit: bool, state: ExecutionState
    ) -> None:
        node: Transformer = vertex.node
        notes = list(state.notes)
        with (
            self._handle_errors(node, vertex.pipeline_indices, state, notes),
            self._use_node_seed(node, vertex.depth, "apply"),
        ):
            node_state = node.derive_submodel_state(node_state) if is_shared_fit else node_state
            stage, partitions = _transform_partitions(node, node_state, state)
            precedes_estimator = any(isinstance(group.node, EstimatorNode) for group in vertex.fit_groups)
            next_state = state._replace(
                stages=(*state.stages, stage),
                partitions=partitions,
                notes=tuple(notes),
                preprocessed=state.training if precedes_estimator else None,
            )
            if self.before_split:
                next_state = _extend_presplit(next_state, state.training)
            self.schedule_vertex(vertex, next_state)

    def _run_estimators(
        self, node: EstimatorNode, members: list[Vertex], state: ExecutionState, notes: list[Note]
    ) -> None:
        """Fit `node` once, and predict every partition except the training rows for each of `members`."""
        node.check_stages(state.stages)
        model = self._fit_node(node, members[0].depth, state)
        member_nodes = [member.node for member in members]
        requests = self.plan.get_requests(members)
        predictions = {
            name: node.predict_submodels(model, member_nodes, partition.table, requests)
            for name, partition in state.partitions.items()
            if name != TRAINING
        }
        for index, member in reversed(list(enumerate(members))):
            member_state = state._replace(
                stages=(*state.stages, FittedStage(member.node, model)),
                notes=tuple(notes),
                predictions={name: by_member[index] for name, by_member in predictions.items()},
            )
            self.schedule_vertex(member, member_state)

    def _run_postprocessors(self, members: list[Vertex], state: ExecutionState, notes: list[Note]) -> None:
        """Fit the calibration that `members` share, and adjust the assessment predictions for each."""
        estimator_stage, data = state.stages[-1], None
        if CALIBRATION in state.partitions:
            data = members[0].node.read_calibration_data(state)
        stages = fit_postprocessors([member.node for member in members], estimator_stage.state, data)
        for member, stage in zip(members, stages, strict=True):
            predictions = {}
            if ASSESSMENT in state.predictions:
                predictions[ASSESSMENT] = stage.node.adjust_predictions(
                    stage.state, state.predictions[ASSESSMENT]
                )
            # Scoring at once, instead of in a task, keeps only one member's predictions in memory.
            self._record_results(
                member,
                state._replace(stages=(*state.stages, stage), notes=tuple(notes), predictions=predictions),
            )

    def _record_results(self, vertex: Vertex, state: ExecutionState) -> None:
        """Store the result of each pipeline that ends at `vertex`."""
        for pipeline_index in vertex.ending_indices:
            if self.is_selected([pipeline_index]):
                output = PipelineOutput(self.plan.pipelines[pipeline_index], state)
                self.results[pipeline_index] = self._score_output(output)

    def _score_output(self, output: PipelineOutput) -> PipelineResult:
        scorer, notes = output.pipeline.scorer, list(output.execution_state.notes)
        if scorer is None or not self.capture_errors:
            return PipelineResult(output if scorer is None else scorer.score(output), tuple(notes))
        with _record_warnings(notes, scorer.format_label()):
            try:
                value = scorer.score(output)
            except Exception as error:
                value = None
                notes.append(Note(scorer.format_label(), "error", format_error(error)))
        return PipelineResult(value, tuple(notes))

    def _use_node_seed(self, node: Node, depth: int, phase: str) -> Any:
        """Return a context whose seed depends only on the split's seed, `depth` and `phase`."""
        if self.seed is None or not node.uses_rng:
            return nullcontext()
        return using_seed(derive_seed(self.seed, depth, phase))

    @contextmanager
    def _handle_errors(
        self, node: Node, pipeline_indices: list[int], state: ExecutionState, notes: list[Note]
    ) -> Iterator[None]:
        """Add the location of `node` to an error. With `capture_errors`, errors and warnings become notes."""
        try:
            with _record_warnings(notes, node.format_label()) if self.capture_errors else nullcontext():
                try:
                    yield
                except Exception as error:
                    origin = find_non_finite_origin(state) if isinstance(error, NonFiniteError) else ""
                    raise_with_node_context(error, node, state.stages, origin)
        except TidymodError as error:
            if not self.capture_errors:
                raise
            failure = PipelineResult(None, (*notes, Note(node.format_label(), "error", str(error))))
            self.results.update((index, failure) for index in pipeline_indices if self.is_selected([index]))


def fit_postprocessors(
    nodes: Sequence[PostprocessorNode], model: Any, data: CalibrationData | None
) -> list[FittedStage]:
    """Fit `nodes`, which have equal shared fit keys, after the estimator whose state is `model`."""
    calibration = None if data is None else nodes[0].fit_calibration(data)
    return [FittedStage(node, node.build_state(model, calibration)) for node in nodes]


def _transform_partitions(
    node: Transformer, node_state: Any, state: ExecutionState
) -> tuple[FittedStage, dict[str, Partition]]:
    """Return the fitted stage and every partition after it."""
    training = state.partitions[TRAINING]
    table = node.transform_training(node_state, training.table)
    stage = FittedStage.from_tables(node, node_state, training.table, table)
    partitions, history = {TRAINING: training._replace(table=table)}, None
    if stage.uses_history:
        names = node.get_required_columns(node_state, stage.written_columns) & training.table.columns.keys()
        lookback, group_columns = node.row_dependence.lookback, node.get_group_columns(node_state)
        history = record_group_history(
            training.table, sorted(names), training.rows.indices, lookback, group_columns
        )
        stage = stage._replace(history=history)
    for name, partition in state.partitions.items():
        if name == TRAINING:
            continue
        if history is not None:
            # The stage ends up with the history that precedes the last partition, the assessment rows.
            stage = stage._replace(history=history)
            table, history = continue_stage(stage, partition.table, *partition.rows)
        else:
            table = partition.table if node.skip else node.transform_table(node_state, partition.table)
        partitions[name] = partition._replace(table=table)
    return stage, partitions


def _extend_presplit(state: ExecutionState, input_table: Table) -> ExecutionState:
    """Record that the last stage of `state`, which read `input_table`, ran before the split."""
    origin = state.presplit.non_finite_origin
    if not origin and len(state.stages) > 1:  # the source computes no values
        origin = diagnose_hoisted_stage(state.stages[-1], input_table, state.training)
    table = state.training if state.preprocessed is None else state.preprocessed  # a design has no outcome
    return state._replace(
        partitions={TRAINING: Partition.from_table(state.training)},
        presplit=Presplit(len(state.stages), table, origin),
        preprocessed=None,
    )


def _record_warnings(notes: list[Note], location: str) -> AbstractContextManager[None]:
    """Return a context that appends the warnings of tidymod and of other libraries to `notes`."""
    return collect_warnings(lambda message: notes.append(Note(location, "warning", str(message))))
