"""Shows the graph that a workflow compiles to, and the fits that the rewrites save."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError, format_count, format_list, redirect_warnings
from tidymod.core.html import render_card, render_table, render_text
from tidymod.dsl.generics import tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.plan.compiler import Plan, Vertex
from tidymod.plan.nodes import PipelineSpec, Transformer
from tidymod.recipes.recipe import Recipe
from tidymod.resampling.custom import manual_rset
from tidymod.resampling.resample_set import ResampleSet
from tidymod.resampling.split import Split
from tidymod.tuning.search import Grid, Search
from tidymod.workflows.workflow import Workflow

_MAX_PRINTED_CHILDREN = 6  # printed children of one node


class PlanNode(NamedTuple):
    node: int
    parent: int
    depth: int
    label: str
    fits: int  # in the whole job
    fits_unoptimised: int
    rewrite: str


class PlanView:
    """A compiled plan for display. `tidy` returns its nodes as a frame, and `autoplot` draws them."""

    def __init__(
        self, pipelines: list[PipelineSpec], frame: pd.DataFrame, split_count: int, resampled: bool
    ) -> None:
        plan = Plan(pipelines, resampled=resampled)
        self.candidate_count = len(pipelines)
        self.split_count = split_count
        self.unused_columns = sorted(plan.find_unused_columns(frame))
        self.nodes: list[PlanNode] = []
        self._add_nodes(plan.root, -1)

    def _add_nodes(self, vertex: Vertex, parent: int) -> None:
        for fit_group in vertex.fit_groups:
            first, submodel_count = fit_group.members[0], len(fit_group.members)
            is_merged = submodel_count > 1 and not isinstance(fit_group.node, Transformer)
            for index, member in enumerate(fit_group.members[:1] if is_merged else fit_group.members):
                candidate_count = len(fit_group.pipeline_indices if is_merged else member.pipeline_indices)
                if submodel_count > 1:
                    rewrite = f"one fit serves {submodel_count} values"
                elif first.is_hoisted:
                    rewrite = "once, before splitting"
                else:
                    rewrite = f"shared by {candidate_count} candidates" if candidate_count > 1 else ""
                fit_count = 1 if first.is_hoisted else self.split_count if index == 0 else 0
                label = (fit_group.node if is_merged else member.node).format_label()
                node_index = len(self.nodes)
                self.nodes.append(
                    PlanNode(
                        node_index,
                        parent,
                        member.depth,
                        label,
                        fit_count,
                        candidate_count * self.split_count,
                        rewrite,
                    )
                )
                for displayed_member in fit_group.members if is_merged else [member]:
                    self._add_nodes(displayed_member, node_index)

    def iterate_printed_nodes(self) -> Iterator[tuple[PlanNode, str, int]]:
        """Yield the nodes to print, each with its tree prefix and the count of omitted later siblings."""
        children: dict[int, list[PlanNode]] = {}
        for node in self.nodes:
            children.setdefault(node.parent, []).append(node)

        def iterate_descendants(parent: int, indent: str) -> Iterator[tuple[PlanNode, str, int]]:
            nodes = children.get(parent, [])
            for index, node in enumerate(nodes[:_MAX_PRINTED_CHILDREN]):
                is_last = index == min(len(nodes), _MAX_PRINTED_CHILDREN) - 1
                prefix, child_indent = (
                    ("", "") if len(nodes) == 1 else ("└─ ", "   ") if is_last else ("├─ ", "│  ")
                )
                yield node, indent + prefix, len(nodes) - index - 1 if is_last else 0
                yield from iterate_descendants(node.node, indent + child_indent)

        return iterate_descendants(-1, "")

    def _format_size(self) -> str:
        candidates = format_count(self.candidate_count, "candidate")
        return f"for {candidates} on {format_count(self.split_count, 'split')}"

    def _list_rows(self) -> list[tuple[str, int, int, str]]:
        """Return the label, fit counts before and after rewriting, and note of each node and of the total."""
        rows = []
        for node, prefix, omitted_count in self.iterate_printed_nodes():
            notes = [node.rewrite, f"and {omitted_count} more like it" if omitted_count else ""]
            rows.append(
                (prefix + node.label[:70], node.fits_unoptimised, node.fits, "; ".join(filter(None, notes)))
            )
        before = sum(node.fits_unoptimised for node in self.nodes)
        return [*rows, ("total", before, sum(node.fits for node in self.nodes), "")]

    def _repr_html_(self) -> str:
        sections = {"Nodes": render_table(("Node", "Fits before", "After", "Rewrite"), self._list_rows())}
        if self.unused_columns:
            sections["Never read"] = render_text(format_list(self.unused_columns))
        return render_card("Plan", self._format_size(), sections)

    def __repr__(self) -> str:
        rows = self._list_rows()
        width = max(len(row[0]) for row in rows)
        lines = [f"Plan {self._format_size()}", "", f"{'':{width}}  fits before  after"]
        lines += [
            f"{text:{width}}  {before:11,} {after:6,}  {note}".rstrip() for text, before, after, note in rows
        ]
        if self.unused_columns:
            lines += ["", f"Never read: {format_list(self.unused_columns)}"]
        return "\n".join(lines)


implements(tidy, PlanView)(lambda x: pd.DataFrame(x.nodes))


@verb(Workflow, Recipe)
def show_plan(
    workflow: Workflow | Recipe,
    resamples: ResampleSet | None = None,
    grid: Grid | None = None,
    data: pd.DataFrame | None = None,
) -> PlanView:
    """Show the fits that a job needs, before and after optimisation.

    A job compiles to a graph in which candidates share their common steps, and one fit may serve several
    values of a parameter. Use it to judge the cost of a search before running it. No model is fitted.

    Parameters
    ----------
    workflow : Workflow or Recipe
        The workflow. A recipe takes no `resamples` or `grid`.
    resamples : ResampleSet, optional
        The resamples. The default is a single fit.
    grid : int, DataFrame or dict, optional
        The candidates, as for `tune_grid`. The default is 10 if any argument is marked with `tune()`.
    data : DataFrame, optional
        The data, which a workflow needs if it has neither a recipe nor `resamples`.

    Returns
    -------
    PlanView
        The graph, which prints as a tree. `autoplot` draws it, and `tidy` gives the columns `node`,
        `parent`, `depth`, `label`, `fits`, `fits_unoptimised` and `rewrite`.

    Examples
    --------
    >>> flow = workflow("mpg ~ wt", nearest_neighbor("regression", neighbors=tune()))
    >>> show_plan(flow, vfold_cv(load_data("mtcars"), v=4), grid={"neighbors": [3, 5, 7]})
    Plan for 3 candidates on 4 splits
    <BLANKLINE>
                            fits before  after
    data                             12      1  once, before splitting
    design(mpg ~ wt)                 12      4  shared by 3 candidates
    nearest_neighbor(kknn)           12      4  one fit serves 3 values
    total                            36      9
    """
    if isinstance(workflow, Recipe):
        if resamples is not None or grid is not None:
            raise UsageError("Put the recipe in a workflow to see its plan on resamples or a grid.")
        return PlanView([PipelineSpec(workflow.source, workflow.steps)], workflow.template, 1, False)
    resampled = resamples is not None
    if not resampled:
        frame = data if data is not None else getattr(workflow.preprocessor, "template", None)
        if frame is None:
            raise UsageError("show_plan() needs `resamples` or `data` for a workflow that has no recipe.")
        resamples = manual_rset([Split(frame, np.arange(len(frame)))], ["all"])
    with redirect_warnings(lambda message: None):  # only survival metrics read the time, and no fit does
        search = Search(workflow, resamples, eval_time=0)
    search.add_grid(
        None
        if grid is None and not search.parameter_ids
        else search.resolve_grid(10 if grid is None else grid)
    )
    return PlanView(search.pipelines, search.data, len(search.splits), resampled)
