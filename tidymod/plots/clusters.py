"""`autoplot` of cluster models: a dendrogram, or the clusters' centroids."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.clustering.extraction import get_training_clusters
from tidymod.core.errors import ArgumentError
from tidymod.models.model_fit import ModelFit
from tidymod.plots.layout import make_bar_size_theme, make_size_theme
from tidymod.plots.text import escape_label
from tidymod.solvers.clusters.hierarchy import ClusterTree
from tidymod.targets.clusters import label_clusters

if TYPE_CHECKING:
    from plotnine import ggplot

_MAX_LABELED_LEAVES = 100
_MAX_LEGEND_ENTRIES = 20
_MAX_PREDICTORS = 60


def _order_leaves(children: np.ndarray) -> list[int]:
    """Return the rows from left to right. Node `row_count + i` has the two `children[i]`."""
    row_count, order = len(children) + 1, []
    pending = [2 * row_count - 2]
    while pending:
        if (node := pending.pop()) < row_count:
            order.append(node)
        else:
            pending += children[node - row_count, ::-1].tolist()
    return order


def _build_branches(tree: ClusterTree, cluster_count: int | None) -> tuple[pd.DataFrame, list[int]]:
    """Return the dendrogram's segments, each with its cluster or NaN above the cut, and the leaf order."""
    children = tree.to_linkage_matrix()[:, :2].astype(int)
    order, row_count = _order_leaves(children), tree.row_count
    x, y = np.empty(2 * row_count - 1), np.concatenate([np.zeros(row_count), tree.heights])
    x[order] = np.arange(row_count)
    for step, (left, right) in enumerate(children.tolist()):
        x[row_count + step] = (x[left] + x[right]) / 2
    codes = np.full(len(x), -1)
    if cluster_count is not None:
        codes[:row_count] = tree.cut(cluster_count)
        merged_rows = tree.merges[: row_count - cluster_count, 0]
        codes[row_count : row_count + len(merged_rows)] = codes[merged_rows]
    nodes, heights = children.ravel(), tree.heights.repeat(2)
    segments = {
        "x": np.concatenate([x[nodes], x[children[:, 0]]]),
        "xend": np.concatenate([x[nodes], x[children[:, 1]]]),
        "y": np.concatenate([y[nodes], tree.heights]),
        "yend": np.concatenate([heights, tree.heights]),
        "Cluster": label_clusters(np.concatenate([codes[nodes], codes[row_count:]]), cluster_count or 0),
    }
    return pd.DataFrame(segments), order


def plot_dendrogram(
    fitted: ModelFit, num_clusters: int | None = None, cut_height: float | None = None, labels: Any = None
) -> ggplot:
    """Draw the tree, colored by the clusters of any cut. `labels` has one label for each training row."""
    import plotnine as p9

    state = fitted.model.state
    row_count, cluster_count = state.tree.row_count, state.resolve_cluster_count(num_clusters, cut_height)
    if labels is not None and np.shape(labels) != (row_count,):
        raise ArgumentError(f"`labels` must have {row_count:,} values, not the shape {np.shape(labels)}.")
    branches, order = _build_branches(state.tree, cluster_count)
    is_labeled = labels is not None or row_count <= _MAX_LABELED_LEAVES
    texts: Any = np.asarray(range(row_count) if labels is None else labels)[order] if is_labeled else []
    has_cluster = branches["Cluster"].notna()
    plot = p9.ggplot(branches, p9.aes("x", "y", xend="xend", yend="yend"))
    plot += p9.geom_segment(data=branches[~has_cluster], color="#555555")
    if has_cluster.any():
        has_legend = (cluster_count or 0) <= _MAX_LEGEND_ENTRIES
        plot += p9.geom_segment(p9.aes(color="Cluster"), branches[has_cluster], show_legend=has_legend)
    return (
        plot
        + p9.scale_x_continuous(
            breaks=list(range(len(texts))),
            labels=[escape_label(str(text)) for text in texts],
            minor_breaks=[],
        )
        + p9.labs(x="", y=f"Height ({state.linkage_method} linkage)")
        + p9.theme(axis_text_x=p9.element_text(rotation=90, size=7), panel_grid_major_x=p9.element_blank())
        + make_size_theme(2 + 0.11 * len(texts))
    )


def plot_centroids(fitted: ModelFit) -> ggplot:
    """Draw each cluster's mean of the predictors whose means differ most."""
    import plotnine as p9

    clusters, names = get_training_clusters(fitted), fitted.model.predictor_names
    columns = np.sort(np.argsort(-np.ptp(clusters.centroids, axis=0), kind="stable")[:_MAX_PREDICTORS])
    labels = [escape_label(names[column]) for column in columns]
    means = {
        "Cluster": clusters.make_labels().repeat(len(columns)),
        "predictor": pd.Categorical(labels * len(clusters.centroids), labels[::-1]),
        "mean": clusters.centroids[:, columns].ravel(),
    }
    has_legend = len(clusters.centroids) <= _MAX_LEGEND_ENTRIES
    return (
        p9.ggplot(pd.DataFrame(means), p9.aes("mean", "predictor", color="Cluster"))
        + p9.geom_point(size=3, show_legend=has_legend)
        + p9.labs(x="Cluster mean", y="")
        + make_bar_size_theme(len(columns))
    )
