"""The prefix tree, in which sequences that start with equal items share those items.

The compiler builds one from nodes, to fit them once. `SharedPipelines` builds one from fitted stages, to
apply them once.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from tidymod.data.table import Table
from tidymod.plan.fitted_pipeline import FittedPipeline


class PrefixVertex:
    """A position in a prefix tree: an item, and the pipelines that share the path to it."""

    def __init__(self, item: Any, depth: int) -> None:
        self.item, self.depth = item, depth
        self.children: dict[Hashable, Self] = {}
        self.pipeline_indices: list[int] = []  # the pipelines that include this vertex
        self.ending_indices: list[int] = []  # the pipelines whose last item this is

    @classmethod
    def build_tree(cls, pipelines: Iterable[Sequence[Any]], get_key: Callable[[Any], Hashable]) -> Self:
        """Return the root, which has no item. Leading items with equal keys share their vertices."""
        root = cls(None, -1)
        for pipeline_index, items in enumerate(pipelines):
            vertex = root
            for depth, item in enumerate(items):
                key = get_key(item)
                if key not in vertex.children:
                    vertex.children[key] = cls(item, depth)
                vertex = vertex.children[key]
                vertex.pipeline_indices.append(pipeline_index)
            vertex.ending_indices.append(pipeline_index)
        return root

    def iter_vertices(self) -> Iterator[Self]:
        """Yield this vertex and its descendants in depth-first order."""
        stack = [self]
        while stack:
            vertex = stack.pop()
            yield vertex
            stack.extend(reversed(vertex.children.values()))


class SharedPipelines(NamedTuple):
    """Named fitted pipelines: the stages that all of them share, and the branches that follow."""

    prefix: FittedPipeline  # pruned to the columns that `ending_names` and `branches` require
    ending_names: tuple[str, ...]  # the pipelines that have no further stage
    branches: tuple[SharedPipelines, ...]

    @classmethod
    def from_pipelines(
        cls, pipelines: Mapping[str, FittedPipeline], outputs: Mapping[str, Iterable[str]]
    ) -> SharedPipelines:
        """Merge the stages that come from one fit. `outputs` has the columns required of each pipeline."""
        names = list(pipelines)

        def build_branch(vertex: PrefixVertex) -> SharedPipelines:
            stages = [] if vertex.item is None else [vertex.item]
            while len(vertex.children) == 1 and not vertex.ending_indices:
                (vertex,) = vertex.children.values()
                stages.append(vertex.item)
            ending_names = tuple(names[index] for index in vertex.ending_indices)
            branches = tuple(map(build_branch, vertex.children.values()))
            required_columns = {column for name in ending_names for column in outputs[name]}
            required_columns.update(column for branch in branches for column in branch.inputs)
            return cls(FittedPipeline(stages).prune_to_outputs(required_columns), ending_names, branches)

        stage_sequences = (pipeline.stages for pipeline in pipelines.values())
        return build_branch(
            PrefixVertex.build_tree(stage_sequences, lambda stage: (stage.node, id(stage.state)))
        )

    @property
    def inputs(self) -> list[str]:
        return list(self.prefix.inputs or ())

    def transform_table(self, table: Table, follows_training: bool = False) -> Iterator[tuple[str, Table]]:
        """Yield the name and the output table of each pipeline."""
        table = self.prefix.transform_table(
            table.select(name for name in self.inputs if name in table), follows_training
        )
        for name in self.ending_names:
            yield name, table
        for branch in self.branches:
            yield from branch.transform_table(table, follows_training)
