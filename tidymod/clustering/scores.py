"""The sums of squares and the silhouette widths of a fitted cluster model."""

import math

import numpy as np
import pandas as pd

from tidymod.clustering.extraction import (
    ClusterFit,
    cluster_verb,
    get_cluster_fit,
    get_training_clusters,
)
from tidymod.core.errors import DataError, UsageError
from tidymod.data.pandas_interop import check_frame
from tidymod.dsl.aliases import Frame
from tidymod.solvers.clusters.distances import (
    Distance,
    check_distance,
    compute_distances,
    compute_row_silhouette,
    compute_silhouette,
    find_nearest_centers,
    to_condensed_distances,
)
from tidymod.targets.clusters import CLUSTER, label_clusters
from tidymod.targets.predictions import Clusters, take_predictions

type Distances = np.ndarray | pd.DataFrame


def _predict_rows(object: ClusterFit, new_data: Frame) -> tuple[Clusters, pd.Index]:
    """Return the predictions and the index labels of the rows of `new_data` that have a cluster."""
    frame = check_frame(new_data, "new_data")
    predicted = get_cluster_fit(object).predict_frame(frame, [CLUSTER])[0][CLUSTER]
    if not (has_cluster := predicted.codes >= 0).any():
        raise DataError("`new_data` has no row with complete predictors.")
    if has_cluster.all():
        return predicted, frame.index
    return take_predictions(predicted, has_cluster), frame.index[has_cluster]


def _predict_squares(
    object: ClusterFit, new_data: Frame | None, dist_fun: Distance | None
) -> Clusters | None:
    """Return each row's nearest centroid with its squared distances, or None for the training rows."""
    if new_data is None:
        if dist_fun is not None:
            raise UsageError("`dist_fun` applies to `new_data`. Pass the training rows as `new_data`.")
        return None
    predicted, clusters = _predict_rows(object, new_data)[0], get_training_clusters(object)
    if dist_fun is None:
        return predicted._replace(codes=find_nearest_centers(predicted.coordinates, clusters.centroids))
    centers = np.vstack([clusters.centroids, clusters.mean])
    squares = compute_distances(predicted.coordinates, centers, check_distance("dist_fun", dist_fun)) ** 2
    within = squares[:, :-1]
    return predicted._replace(
        codes=within.argmin(axis=1), within_squares=within.min(axis=1), total_squares=squares[:, -1]
    )


def _sum_squares(
    object: ClusterFit, new_data: Frame | None, dist_fun: Distance | None
) -> tuple[float, float]:
    """Return the within-cluster and the total sum of squares."""
    if (predicted := _predict_squares(object, new_data, dist_fun)) is not None:
        return float(predicted.within_squares.sum()), float(predicted.total_squares.sum())
    clusters = get_training_clusters(object)
    return float(clusters.within_squares.sum()), clusters.total_squares


def divide_squares(within_squares: float, total_squares: float) -> float:
    return within_squares / total_squares if total_squares else math.nan


@cluster_verb
def sse_within(
    object: ClusterFit, new_data: Frame | None = None, dist_fun: Distance | None = None
) -> pd.DataFrame:
    """Compute each cluster's sum of squared distances to its centroid.

    The distances are between preprocessed rows. `sse_within_total` is the sum over the clusters.

    {clustering.sse}

    Returns
    -------
    DataFrame
        The columns `.cluster`, `wss` and the row count, for each cluster that has a row. The count is named
        `n_members` for the training rows and `n_obs` for `new_data`.

    Examples
    --------
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14]))
    >>> sse_within(fitted)
        .cluster  wss  n_members
    0  Cluster_1  0.5          2
    1  Cluster_2  8.0          2

    """
    clusters = get_training_clusters(object)
    if (predicted := _predict_squares(object, new_data, dist_fun)) is None:
        labels = clusters.make_labels()
        return pd.DataFrame({".cluster": labels, "wss": clusters.within_squares, "n_members": clusters.sizes})
    codes = np.flatnonzero(sizes := np.bincount(predicted.codes))
    return pd.DataFrame(
        {
            ".cluster": label_clusters(codes, predicted.cluster_count),
            "wss": np.bincount(predicted.codes, predicted.within_squares)[codes],
            "n_obs": sizes[codes],
        }
    )


@cluster_verb
def sse_within_total_vec(
    object: ClusterFit, new_data: Frame | None = None, dist_fun: Distance | None = None
) -> float:
    """Compute `sse_within_total` as a number.

    It is the sum of the squared distances from the rows to the centroids of their clusters.

    {clustering.sse}

    {clustering.returns_number}

    Examples
    --------
    >>> hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14])) >> sse_within_total_vec()
    8.5

    """
    return _sum_squares(object, new_data, dist_fun)[0]


@cluster_verb
def sse_total_vec(
    object: ClusterFit, new_data: Frame | None = None, dist_fun: Distance | None = None
) -> float:
    """Compute `sse_total` as a number.

    It is the sum of the squared distances from the rows to the mean of the training rows.

    {clustering.sse}

    {clustering.returns_number}

    Examples
    --------
    >>> hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14])) >> sse_total_vec()
    118.75

    """
    return _sum_squares(object, new_data, dist_fun)[1]


@cluster_verb
def sse_ratio_vec(
    object: ClusterFit, new_data: Frame | None = None, dist_fun: Distance | None = None
) -> float:
    """Compute `sse_ratio` as a number.

    It is `sse_within_total` divided by `sse_total`, or NaN if that is zero.

    {clustering.sse}

    {clustering.returns_number}

    Examples
    --------
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14]))
    >>> round(sse_ratio_vec(fitted), 4)
    0.0716

    """
    return divide_squares(*_sum_squares(object, new_data, dist_fun))


def _compute_given_silhouette(codes: np.ndarray, dists: Distances) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial.distance import squareform

    matrix = squareform(to_condensed_distances(dists, len(codes), "dists"))
    return compute_silhouette(codes, lambda rows, columns: matrix[rows].take(columns, axis=1))


@cluster_verb
def silhouette(
    object: ClusterFit,
    new_data: Frame | None = None,
    dists: Distances | None = None,
    dist_fun: Distance = "euclidean",
) -> pd.DataFrame:
    """Compute the silhouette width of each row.

    Let a be a row's mean distance to the other rows of its cluster, and b its mean distance to the rows of
    the nearest other cluster. The width is (b - a) / max(a, b), from -1 to 1, and 0 for a row that is alone
    in its cluster. It is NaN if the rows are all in one cluster or all in different ones.

    {clustering.silhouette}

    Returns
    -------
    DataFrame
        The columns `cluster`, `neighbor` and `sil_width` for each scored row, with the index of `new_data`.

    See Also
    --------
    silhouette_avg

    Examples
    --------
    >>> points = tibble(x=[1, 2, 10, 14])
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", points)
    >>> silhouette(fitted, points).round(2)
         cluster   neighbor  sil_width
    0  Cluster_1  Cluster_2       0.91
    1  Cluster_1  Cluster_2       0.90
    2  Cluster_2  Cluster_1       0.53
    3  Cluster_2  Cluster_1       0.68

    """
    if dists is not None and check_distance("dist_fun", dist_fun) != "euclidean":
        raise UsageError("Pass `dists` or `dist_fun`, not both.")
    if new_data is not None:
        predicted, index = _predict_rows(object, new_data)
        codes, cluster_count = predicted.codes, predicted.cluster_count
    elif dists is not None:
        clusters = get_training_clusters(object)
        codes, cluster_count, index = clusters.codes, len(clusters.centroids), None
    else:
        raise UsageError("The silhouette needs `new_data`, or the distances of the training rows as `dists`.")
    neighbors, widths = (
        compute_row_silhouette(codes, predicted.coordinates, check_distance("dist_fun", dist_fun))
        if dists is None
        else _compute_given_silhouette(codes, dists)
    )
    columns = {
        "cluster": label_clusters(codes, cluster_count),
        "neighbor": label_clusters(neighbors, cluster_count),
        "sil_width": widths,
    }
    return pd.DataFrame(columns, index)


@cluster_verb
def silhouette_avg_vec(
    object: ClusterFit,
    new_data: Frame | None = None,
    dists: Distances | None = None,
    dist_fun: Distance = "euclidean",
) -> float:
    """Compute `silhouette_avg` as a number.

    It is the mean of the widths that `silhouette` gives.

    {clustering.silhouette}

    {clustering.returns_number}

    Examples
    --------
    >>> points = tibble(x=[1, 2, 10, 14])
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", points)
    >>> round(silhouette_avg_vec(fitted, points), 4)
    0.7546

    """
    return float(silhouette(object, new_data, dists, dist_fun)["sil_width"].mean())
