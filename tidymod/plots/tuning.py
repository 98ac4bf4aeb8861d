"""Plots of a search's results, of a workflow set's, and of a plan."""

from collections.abc import Callable, Sequence
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import check_choice, check_number, check_numbers
from tidymod.dsl.generics import autoplot
from tidymod.dsl.pipe import implements
from tidymod.plots.layout import compute_integer_breaks, compute_sparse_breaks, make_size_theme
from tidymod.plots.text import escape_label, escape_label_columns, wrap_label
from tidymod.tuning.collecting import collect_metrics
from tidymod.tuning.metric_keys import find_metrics, get_metric_label, get_row_labels, select_eval_times
from tidymod.tuning.metric_validation import EvalTime
from tidymod.tuning.plan_view import PlanView
from tidymod.tuning.rescoring import restrict_means
from tidymod.tuning.results import TuneResults
from tidymod.tuning.workflow_set_results import (
    extract_workflow_set_result,
    rank_results,
    resolve_ranking_metric,
)
from tidymod.tuning.workflow_sets import WorkflowSet

if TYPE_CHECKING:
    from plotnine import ggplot


# Plot functions by type. Each takes the results, their mean metrics and keyword options.
SEARCH_PLOTS: dict[str, Callable[..., Any]] = {}


def _filter_metric_rows(
    table: pd.DataFrame, results: TuneResults, metric: str | Sequence[str] | None, eval_time: Any
) -> pd.DataFrame:
    """Return the rows of the chosen metrics and times, with any keys in the `.metric` label."""
    metrics = results.metadata.metrics
    chosen = select_eval_times(metrics, eval_time)
    if metric is not None:
        chosen = tuple(
            match for name in np.atleast_1d(metric).tolist() for match in find_metrics(chosen, name)
        )
    table = table.assign(**{".metric": get_row_labels(table, metrics)})
    return table if chosen == metrics else table[table[".metric"].isin(map(get_metric_label, chosen))]


def get_parameter_axis(results: TuneResults, id: str, values: pd.Series) -> tuple[str, Any]:
    """Return a parameter's label, and its transform if that is finite for all `values`, else None."""
    parameters = results.metadata.parameters
    if parameters is None or (parameter := parameters.objects.get(id)) is None:
        return escape_label(id), None
    label = parameter.label if id in set(parameters["name"]) else id
    trans = getattr(parameter, "trans", None)
    with np.errstate(all="ignore"):
        is_transformable = trans is not None and np.isfinite(trans.forward(values.to_numpy(float))).all()
    return escape_label(label), trans if is_transformable else None


def to_search_scale(results: TuneResults, id: str, values: pd.Series) -> tuple[str, Any]:
    """Return a label that names the parameter's scale, and `values` transformed to that scale."""
    label, trans = get_parameter_axis(results, id, values)
    if trans is None:
        return label, values
    return f"{label} ({trans.name})", trans.forward(values.to_numpy(dtype=float))


@implements(autoplot, TuneResults)
def _plot_search(
    object: TuneResults,
    type: str = "marginals",
    metric: Any = None,
    eval_time: EvalTime | None = None,
    **options: Any,
) -> ggplot:
    if not object.metadata.parameter_ids:
        raise UsageError("Nothing was tuned, so there is nothing to plot. See collect_metrics().")
    means = restrict_means(collect_metrics(object, all_configs=True), {"": object}, object.metadata.metrics)
    table = _filter_metric_rows(means, object, metric, eval_time)
    return SEARCH_PLOTS[check_choice("type", type, SEARCH_PLOTS)](object, table[table["n"] > 0], **options)


def _plot_marginals(results: TuneResults, table: pd.DataFrame) -> Any:
    counts = {id: table[id].nunique() for id in results.metadata.parameter_ids}
    varied_ids = [id for id in counts if counts[id] > 1] or list(counts)[:1]
    is_regular = (
        ".iter" not in table
        and len(varied_ids) <= 4
        and table[".config"].nunique() >= 0.8 * prod(counts.values())
    )
    varied_ids.sort(key=lambda id: (table[id].dtype.kind not in "fi", -counts[id]))
    is_numeric = table[varied_ids[0]].dtype.kind in "fi"
    return (_plot_regular_grid if is_regular or not is_numeric else _plot_irregular_grid)(
        results, table, varied_ids
    )


def _plot_regular_grid(results: TuneResults, table: pd.DataFrame, varied_ids: list[str]) -> Any:
    """Plot the parameter with the most values on x, the next as color, and any others as panels."""
    from plotnine import (
        aes,
        facet_grid,
        facet_wrap,
        geom_line,
        geom_point,
        ggplot,
        labs,
        scale_x_continuous,
        scale_x_log10,
    )

    def format_values(id: str) -> pd.Categorical:
        values = sorted(table[id].unique().tolist(), key=None if table[id].dtype.kind in "fi" else str)
        texts = {
            value: f"{value:.4g}" if isinstance(value, float) else escape_label(str(value))
            for value in values
        }
        return pd.Categorical(table[id].map(texts), list(dict.fromkeys(texts.values())))

    labels = {id: get_parameter_axis(results, id, table[id]) for id in varied_ids}
    data = pd.DataFrame(
        {"value": table[varied_ids[0]], "mean": table["mean"], "metric": table[".metric"], "line": ""}
    )
    mapping = aes("value", "mean", group="line")
    names = {"x": labels[varied_ids[0]][0], "y": ""}
    if len(varied_ids) > 1:
        data["line"] = format_values(varied_ids[1])
        names["color"] = wrap_label(labels[varied_ids[1]][0])
        mapping["color"] = "line"
    facets = None
    if len(varied_ids) > 2:
        parts = [[f"{labels[id][0]}: {text}" for text in format_values(id)] for id in varied_ids[2:]]
        panels = pd.Series(["\n".join(texts) for texts in zip(*parts, strict=True)], table.index)
        data["panel"] = pd.Categorical(panels, panels[table.sort_values(varied_ids[2:]).index].unique())
        facets = facet_grid("metric", "panel", scales="free_y")
    elif data["metric"].nunique() > 1:
        facets = facet_wrap("metric", scales="free_y", ncol=1)
    plot = ggplot(data, mapping) + facets
    if data["metric"].nunique() == 1:
        names["y"] = data["metric"].iloc[0]
    trans = labels[varied_ids[0]][1]
    if trans is not None and trans.name.startswith("log"):
        plot += scale_x_log10()
    elif data["value"].dtype.kind == "i" and np.ptp(data["value"]) <= 10:
        plot += scale_x_continuous(breaks=compute_integer_breaks)
    if "panel" in data:
        plot += make_size_theme(min_width=1.5 + 1.6 * data["panel"].nunique())
    return (
        plot + (geom_line() if data["value"].nunique() > 1 else None) + geom_point(size=1.2) + labs(**names)
    )


def _plot_irregular_grid(results: TuneResults, table: pd.DataFrame, varied_ids: list[str]) -> Any:
    """Plot one panel per numeric parameter, on its transformed scale, with the others as color."""
    from plotnine import aes, facet_grid, geom_point, ggplot, labs, scale_x_continuous, theme

    numeric_ids = [id for id in varied_ids if table[id].dtype.kind in "fi"]
    panels = []
    other_ids = [id for id in varied_ids if id not in numeric_ids]
    group_labels = table[other_ids].astype(str).agg(", ".join, axis=1) if other_ids else ""
    for id in numeric_ids:
        name, values = to_search_scale(results, id, table[id])
        panels.append(
            pd.DataFrame(
                {
                    "value": values,
                    "mean": table["mean"],
                    "metric": table[".metric"],
                    "name": name,
                    "kind": group_labels,
                }
            )
        )
    mapping = aes("value", "mean", color="kind") if other_ids else aes("value", "mean")
    plot = ggplot(escape_label_columns(pd.concat(panels, ignore_index=True), "kind"), mapping) + geom_point(
        alpha=0.7
    )
    return (
        plot
        + facet_grid("metric", "name", scales="free", labeller=lambda label: wrap_label(label, 20))
        + scale_x_continuous(breaks=compute_sparse_breaks)
        + theme(panel_spacing_x=0.03)  # the outer labels of adjacent panels would touch
        + make_size_theme(min_width=0.8 + 1.7 * len(panels) + 1.5 * bool(other_ids))
        + labs(x="", y="", color=escape_label(", ".join(other_ids)))
    )


SEARCH_PLOTS["marginals"] = _plot_marginals


@implements(autoplot, WorkflowSet)
def _plot_workflow_set(
    object: WorkflowSet,
    rank_metric: str | None = None,
    metric: Any = None,
    id: str = "workflow_set",
    select_best: bool = False,
    std_errs: float = 1.6448536269514722,
    type: str = "class",
    eval_time: EvalTime | None = None,
    **options: Any,
) -> ggplot:
    from plotnine import aes, facet_wrap, geom_errorbar, geom_point, ggplot, labs, scale_x_continuous

    if id != "workflow_set":
        type_option = {} if type == "class" else {"type": type}
        return autoplot(
            extract_workflow_set_result(object, id),
            metric=metric,
            eval_time=eval_time,
            **type_option,
            **options,
        )
    if options:
        raise UsageError(f"autoplot() of a workflow set has no argument `{next(iter(options))}`.")
    first_metric = None if metric is None else np.atleast_1d(metric).tolist()[0]
    results = object.get_results()
    ranking_metric = resolve_ranking_metric(results, rank_metric or first_metric)
    if eval_time is not None and ranking_metric.eval_time is not None:
        ranking_metric = resolve_ranking_metric(
            results, ranking_metric.name, check_numbers("eval_time", eval_time)[0]
        )
    table = rank_results(
        object[object["wflow_id"].isin(results)], get_metric_label(ranking_metric), select_best=select_best
    )
    table = _filter_metric_rows(
        table, extract_workflow_set_result(object, table["wflow_id"][0]), metric, eval_time
    )
    margin = table["std_err"].fillna(0) * check_number("std_errs", std_errs, 0)
    data = table.assign(lower=table["mean"] - margin, upper=table["mean"] + margin, metric=table[".metric"])
    by_id = check_choice("type", type, ("class", "wflow_id")) == "wflow_id"
    plot = ggplot(
        escape_label_columns(data, "wflow_id"), aes("rank", "mean", color="wflow_id" if by_id else "model")
    )
    plot += geom_point() if by_id else geom_point(aes(shape="preprocessor"))
    plot += geom_errorbar(aes(ymin="lower", ymax="upper"), width=max(data["rank"].max() / 75, 0.1))
    plot += scale_x_continuous(breaks=compute_integer_breaks((1, data["rank"].max())))
    if data["metric"].nunique() == 1:
        return plot + labs(x="Workflow Rank", y=data["metric"].iloc[0])
    plot += make_size_theme(min_height=1.5 * data["metric"].nunique())
    return plot + facet_wrap("metric", scales="free_y", ncol=1) + labs(x="Workflow Rank", y="Metric")


@implements(autoplot, PlanView)
def _plot_plan(object: PlanView) -> ggplot:
    from plotnine import (
        aes,
        expand_limits,
        geom_label,
        geom_segment,
        ggplot,
        labs,
        scale_fill_brewer,
        theme,
        theme_void,
    )

    nodes = pd.DataFrame([node for node, _, _ in object.iterate_printed_nodes()]).set_index("node")
    leaves = nodes.index.difference(nodes["parent"])
    nodes["x"] = pd.Series(np.arange(len(leaves), dtype=float), leaves)
    for node in nodes.index[::-1].difference(leaves, sort=False):
        nodes.loc[node, "x"] = nodes["x"][nodes["parent"] == node].mean()
    nodes["y"] = -nodes["depth"]
    counts = nodes["fits"].astype(str) + " of " + nodes["fits_unoptimised"].astype(str) + " fits"
    # A temporary space lets a line break after an opening bracket instead of inside a name.
    spaced = nodes["label"].str.slice(0, 70).map(escape_label).str.replace(r"\((?!\))", "( ", regex=True)
    wrapped = spaced.str.wrap(max(90 // len(leaves), 16)).str.replace("( ", "(")
    nodes["text"] = wrapped + "\n" + counts
    nodes["saving"] = nodes["rewrite"].str.replace(r" \d+", "", regex=True).replace("", "none")
    edges = nodes.join(nodes[["x", "y"]].add_suffix("end"), on="parent", how="inner")
    return (
        ggplot(nodes, aes("x", "y"))
        + geom_segment(aes(xend="xend", yend="yend"), edges, color="grey")
        + geom_label(aes(label="text", fill="saving"), size=7)
        + expand_limits(x=(-0.6, len(leaves) - 0.4), y=(nodes["y"].min() - 0.4, 0.4))
        + scale_fill_brewer(type="qual", palette="Pastel2")
        + labs(fill="Rewrite")
        + theme_void()
        + theme(figure_size=(9, 1 + 0.75 * nodes["depth"].nunique()), legend_position="bottom")
    )
