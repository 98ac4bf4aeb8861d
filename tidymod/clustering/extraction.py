"""The extractors of a fitted cluster model."""

from typing import Any

import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.core.validation import drop_none_values
from tidymod.dsl.pipe import verb
from tidymod.models.cluster_results import TrainingClusters
from tidymod.models.model_fit import ModelFit
from tidymod.models.reports import call_engine_report
from tidymod.targets.clusters import CLUSTER_PREFIX, label_clusters
from tidymod.workflows.fitting import get_model_fit
from tidymod.workflows.workflow import Workflow

type ClusterFit = ModelFit | Workflow

cluster_verb = verb(ModelFit, Workflow)


def get_cluster_fit(object: ClusterFit) -> ModelFit:
    fitted = get_model_fit(object)
    if not hasattr(fitted.node.engine, "get_clusters"):
        raise UsageError(
            f"`object` must be a fit of a cluster model, such as k_means(), not of {fitted.spec.model}()."
        )
    return fitted


def get_training_clusters(
    object: ClusterFit, num_clusters: int | None = None, cut_height: float | None = None
) -> TrainingClusters:
    fitted = get_cluster_fit(object)
    options = drop_none_values({"num_clusters": num_clusters, "cut_height": cut_height})
    if options.keys() - set(fitted.node.engine.get_prediction_options("cluster")):
        raise UsageError(
            f"`{min(options)}` applies to a tree from hier_clust(). Refit {fitted.spec.model}() to change "
            "its clusters."
        )
    return call_engine_report(fitted, "get_clusters", **options)


def _build_centroid_frame(object: ClusterFit, clusters: TrainingClusters) -> pd.DataFrame:
    names = list(get_cluster_fit(object).model.predictor_names)
    return pd.DataFrame(clusters.centroids, columns=names, copy=True)


@cluster_verb
def extract_cluster_assignment(
    object: ClusterFit,
    *,
    num_clusters: int | None = None,
    cut_height: float | None = None,
    prefix: str = CLUSTER_PREFIX,
) -> pd.DataFrame:
    """Return the cluster of each training row.

    Clusters are numbered in the order of their first training rows, so equal clusterings have equal labels.
    For a hierarchical model, `predict` can put a training row in another cluster than the tree does.

    {clustering.extractor}

    Returns
    -------
    DataFrame
        The factor `.cluster`, with a row for each row that the model was fitted to, indexed from 0.

    See Also
    --------
    extract_centroids, predict

    Examples
    --------
    >>> fitted = hier_clust() >> fit("~ x", tibble(x=[1, 2, 10]))
    >>> extract_cluster_assignment(fitted, cut_height=3)
        .cluster
    0  Cluster_1
    1  Cluster_1
    2  Cluster_2

    """
    clusters = get_training_clusters(object, num_clusters, cut_height)
    return pd.DataFrame({".cluster": label_clusters(clusters.codes, len(clusters.centroids), prefix)})


@cluster_verb
def extract_centroids(
    object: ClusterFit,
    *,
    num_clusters: int | None = None,
    cut_height: float | None = None,
    prefix: str = CLUSTER_PREFIX,
) -> pd.DataFrame:
    """Return the mean of each cluster.

    The means are of the preprocessed training rows, so after `step_normalize` they are standard scores.

    {clustering.extractor}

    Returns
    -------
    DataFrame
        A row for each cluster, with the factor `.cluster` and a column for each predictor.

    See Also
    --------
    extract_cluster_assignment, extract_fit_summary

    Examples
    --------
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10]))
    >>> extract_centroids(fitted)
        .cluster     x
    0  Cluster_1   1.5
    1  Cluster_2  10.0

    """
    clusters = get_training_clusters(object, num_clusters, cut_height)
    centroids = _build_centroid_frame(object, clusters)
    centroids.insert(0, ".cluster", clusters.make_labels(prefix), allow_duplicates=True)
    return centroids


@cluster_verb
def extract_fit_summary(
    object: ClusterFit,
    *,
    num_clusters: int | None = None,
    cut_height: float | None = None,
    prefix: str = CLUSTER_PREFIX,
) -> dict[str, Any]:
    """Return the clusters of a fit and their sums of squares.

    The entries are the same for every cluster model.

    {clustering.extractor}

    Returns
    -------
    dict
        For each cluster, `cluster_names`, the frame `centroids`, `n_members` and `sse_within_total_total`.
        For each training row, `orig_labels`, its cluster's number from 1, and the factor
        `cluster_assignments`. `sse_total` is the sum of squares around the overall mean.

    Examples
    --------
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10]))
    >>> extract_fit_summary(fitted)["n_members"]
    array([2, 1])

    """
    clusters = get_training_clusters(object, num_clusters, cut_height)
    return {
        "cluster_names": clusters.make_labels(prefix),
        "centroids": _build_centroid_frame(object, clusters),
        "n_members": clusters.sizes,
        "sse_within_total_total": clusters.within_squares.copy(),
        "sse_total": clusters.total_squares,
        "orig_labels": clusters.codes + 1,
        "cluster_assignments": label_clusters(clusters.codes, len(clusters.centroids), prefix),
    }
