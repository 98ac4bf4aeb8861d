"""Merges pipelines into a prefix tree, so that work which they have in common runs once.

There are four optimizations: sharing equal prefixes, hoisting stateless nodes above the resampling split,
sharing one fit among submodels, and skipping the conversion of unused columns.
"""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd

from tidymod.data.column import Column
from tidymod.data.pandas_interop import get_column_indices
from tidymod.data.table import Table
from tidymod.plan.nodes import PipelineSpec, PostprocessorNode, SourceNode, Transformer
from tidymod.plan.shared_prefixes import PrefixVertex
from tidymod.targets.requests import PredictionRequest

_MODEL_ROLES = {"predictor", "outcome", "case_weights"}
_MAX_HOISTED_VARIANTS = 8


class Vertex(PrefixVertex):
    """A node in the plan, with the compiler's decisions. Pipeline indices refer to `Plan.pipelines`."""

    def __init__(self, node: Any, depth: int) -> None:
        super().__init__(node, depth)
        self.node = node
        self.is_hoisted = False  # runs once on all rows, before the resampling split
        self.fit_groups: list[FitGroup] = []  # the children, grouped by the fit that they share

    def find_hoisted_groups(self, table: Table) -> list[FitGroup]:
        """Return the fit groups that run before the split, given this vertex's output for all rows."""
        can_hoist = self.is_hoisted and len(self.children) <= _MAX_HOISTED_VARIANTS
        return [
            group
            for group in self.fit_groups
            if group.is_hoisted
            or (can_hoist and isinstance(group.node, Transformer) and group.node.should_hoist(table))
        ]


class FitGroup:
    """Sibling vertices, `members`, whose states all derive from a single fit of `node`."""

    def __init__(self, members: list[Vertex]) -> None:
        self.members, self.is_hoisted = members, members[0].is_hoisted
        nodes = [member.node for member in members]
        self.node: Any = nodes[0] if len(nodes) == 1 else nodes[0].merge_for_shared_fit(nodes)
        self.pipeline_indices = [
            pipeline_index for member in members for pipeline_index in member.pipeline_indices
        ]


class Plan:
    """The prefix tree of `pipelines`. With `optimise=False`, they share no work and read every column."""

    def __init__(
        self, pipelines: Sequence[PipelineSpec], optimise: bool = True, resampled: bool = True
    ) -> None:
        self.pipelines, self.optimise = tuple(pipelines), optimise
        merges_prefixes = optimise and len(self.pipelines) > 1
        self.root = Vertex.build_tree(
            (pipeline.nodes for pipeline in self.pipelines),
            lambda node: node if merges_prefixes else object(),  # a new object equals no other key
        )
        # A fit that is returned to the user must have its pipeline's own parameters and training rows.
        can_share_fits = optimise and not any(
            pipeline.scorer and pipeline.scorer.returns_fitted_model for pipeline in pipelines
        )
        if can_share_fits and resampled:
            _hoist_stateless_nodes(self.root)
        for vertex in self.root.iter_vertices():
            vertex.fit_groups = _group_shared_fits(vertex, can_share_fits)

    @property
    def uses_rng(self) -> bool:
        return any(vertex.node is not None and vertex.node.uses_rng for vertex in self.root.iter_vertices())

    def get_requests(self, vertices: Sequence[Vertex]) -> list[PredictionRequest]:
        """Return the predictions that any pipeline through the estimators in `vertices` requires."""
        pipelines = (self.pipelines[index] for vertex in vertices for index in vertex.pipeline_indices)
        consumers = dict.fromkeys(
            part for pipeline in pipelines for part in (pipeline.postprocessor, pipeline.scorer) if part
        )
        return list(dict.fromkeys(request for consumer in consumers for request in consumer.get_requests()))

    def get_input_columns(self) -> list[str]:
        """Return the names of the columns to which any pipeline assigns a role."""
        return list(
            dict.fromkeys(
                name for source_vertex in self.root.children.values() for name in source_vertex.node.roles
            )
        )

    def find_unused_columns(self, frame: pd.DataFrame) -> set[str]:
        """Return the columns that no pipeline reads. The set is empty if a pipeline has no estimator."""
        if not self.optimise or any(pipeline.estimator is None for pipeline in self.pipelines):
            return set()
        chains = [(pipeline.source, pipeline.steps) for pipeline in self.pipelines]
        chains = list(set(chains)) if len(chains) > 1 else chains  # a single fit need not hash its nodes
        if all(_passes_all_columns_to_model(*chain) for chain in chains):
            return set()
        names = self.get_input_columns()
        schema_table = Table.from_frame(frame, names, unread=get_column_indices(frame))
        return {
            name
            for name in names
            if not any(_is_column_read(*chain, name, schema_table[name]) for chain in chains)
        }

    def read_frame(self, frame: pd.DataFrame) -> Table:
        """Convert `frame` to a table, without the values of unused columns."""
        return Table.from_frame(frame, self.get_input_columns(), self.find_unused_columns(frame))


def _hoist_stateless_nodes(vertex: Vertex, max_variants: int = _MAX_HOISTED_VARIANTS) -> None:
    """Mark leading stateless nodes to run before the split, up to a stateful, skipped or lookback node.

    Their outputs stay in memory for all splits, so at most `max_variants` distinct paths are hoisted.
    """
    if len(vertex.children) > max_variants:
        return
    for child in vertex.children.values():
        node = child.node
        if (
            isinstance(node, Transformer)
            and node.is_stateless
            and not (node.skip or node.row_dependence.lookback)
        ):
            child.is_hoisted = True
            _hoist_stateless_nodes(child, max_variants // len(vertex.children))


def _group_shared_fits(vertex: Vertex, can_share_fits: bool) -> list[FitGroup]:
    """Group the children of `vertex` by shared fit key. A child without a key forms its own group."""
    members_by_key: dict[Hashable, list[Vertex]] = {}
    for child in vertex.children.values():
        # A postprocessor's state is the same whether or not it shares a fit, so it always may.
        can_share = can_share_fits or isinstance(child.node, PostprocessorNode)
        fit_key = child.node.get_shared_fit_key() if can_share and not child.is_hoisted else None
        members_by_key.setdefault(child if fit_key is None else fit_key, []).append(child)
    return [FitGroup(members) for members in members_by_key.values()]


def _passes_all_columns_to_model(source: SourceNode, steps: Sequence[Transformer]) -> bool:
    """Return whether no step always drops a column, and every column has a role that the model reads."""
    keeps_all_columns = all(
        type(step).always_drops_column is Transformer.always_drops_column for step in steps
    )
    return keeps_all_columns and not any(map(_MODEL_ROLES.isdisjoint, set(source.roles.values())))


def _is_column_read(source: SourceNode, steps: Sequence[Transformer], name: str, column: Column) -> bool:
    """Return whether a step or the model may read the values of column `name`."""
    if name not in source.roles:
        return False
    # Until a step reads a column, it has the name, type and roles that `source` assigned.
    column = source.assign_roles(name, column)
    for step in steps:
        if step.may_read(name, column):
            return True
        if step.always_drops_column(name, column):
            return False
    return not _MODEL_ROLES.isdisjoint(column.roles)
