"""Cluster metrics. A call scores a fit, and a search scores the predictions for each split."""

from collections.abc import Callable
from inspect import Signature, signature
from typing import Any

import numpy as np
import pandas as pd

from tidymod.clustering import scores
from tidymod.clustering.extraction import ClusterFit, cluster_verb
from tidymod.core.errors import ArgumentError
from tidymod.core.validation import make_argument_error
from tidymod.dsl.aliases import Frame
from tidymod.scoring.frame_verbs import build_metric_frame
from tidymod.scoring.metric import Metric, MetricKernel, build_argument_defaults, register_metric
from tidymod.scoring.metric_inputs import MetricInputs
from tidymod.scoring.metric_set import MetricSet
from tidymod.solvers.clusters.distances import compute_row_silhouette
from tidymod.targets.clusters import CLUSTER

# The columns of a kernel's `inputs.estimate`, in the order of `Clusters.arrays`.
_CODES, _WITHIN_SQUARES, _TOTAL_SQUARES, _COORDINATES = 0, 1, 2, slice(3, None)


class ClusterMetric(Metric):
    """A metric whose input is a fitted cluster model instead of a frame of predictions."""

    def __init__(self, kernel: MetricKernel, direction: str, score_fit: Callable[..., float]) -> None:
        name, defaults = kernel.__name__, build_argument_defaults(CLUSTER, {}, has_event=False)
        self.score_fit = score_fit
        super().__init__(
            name, CLUSTER, direction, kernel, defaults, ("standard",), kernel.__doc__ or "", name
        )

        def call_metric(*args: Any, **kwargs: Any) -> pd.DataFrame:
            return build_metric_frame([name], [("standard", score_fit(*args, **kwargs))])

        self._verb = cluster_verb(self._set_metadata(call_metric, name, self.__signature__))

    def _build_signature(self, frame: bool) -> Signature:
        return signature(self.score_fit).replace(return_annotation=pd.DataFrame if frame else float)

    @property
    def vec(self) -> Callable[..., float]:
        return self.score_fit


def _define_cluster_metric(
    direction: str, score_fit: Callable[..., float]
) -> Callable[[MetricKernel], Metric]:
    return lambda kernel: register_metric(ClusterMetric(kernel, direction, score_fit))


@_define_cluster_metric("minimize", scores.sse_within_total_vec)
def sse_within_total(inputs: MetricInputs) -> float:
    """Compute the sum of squared distances from the rows to their centroids.

    Smaller is better, but more clusters nearly always lower it, so look for the number of clusters at which
    the decrease slows.

    {clustering.sse}

    {clustering.returns_metric}

    See Also
    --------
    sse_within, sse_ratio, cluster_metric_set

    Examples
    --------
    >>> hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14])) >> sse_within_total()
                .metric .estimator  .estimate
    0  sse_within_total   standard        8.5

    """
    return inputs.estimate[:, _WITHIN_SQUARES].sum()


@_define_cluster_metric("minimize", scores.sse_total_vec)
def sse_total(inputs: MetricInputs) -> float:
    """Compute the sum of squared distances from the rows to the mean of the training rows.

    It does not depend on the clusters. It equals `sse_within_total` for a single cluster.

    {clustering.sse}

    {clustering.returns_metric}

    Examples
    --------
    >>> hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14])) >> sse_total()
         .metric .estimator  .estimate
    0  sse_total   standard     118.75

    """
    return inputs.estimate[:, _TOTAL_SQUARES].sum()


@_define_cluster_metric("minimize", scores.sse_ratio_vec)
def sse_ratio(inputs: MetricInputs) -> float:
    """Compute the fraction of the sum of squares that remains within the clusters.

    It is `sse_within_total` divided by `sse_total`. Smaller is better, and it has no unit.

    {clustering.sse}

    {clustering.returns_metric}

    Examples
    --------
    >>> hier_clust(num_clusters=2) >> fit("~ x", tibble(x=[1, 2, 10, 14])) >> sse_ratio()
         .metric .estimator  .estimate
    0  sse_ratio   standard   0.071579

    """
    return scores.divide_squares(*inputs.estimate[:, [_WITHIN_SQUARES, _TOTAL_SQUARES]].sum(axis=0))


@_define_cluster_metric("maximize", scores.silhouette_avg_vec)
def silhouette_avg(inputs: MetricInputs) -> float:
    """Compute the mean silhouette width.

    It is near 1 for compact, separate clusters and near 0 for overlapping ones. Larger is better, and it does
    not favor more clusters, so `select_best` can use it. It is NaN for a single cluster. Its time is
    quadratic in the number of rows.

    {clustering.silhouette}

    {clustering.returns_metric}

    See Also
    --------
    silhouette, cluster_metric_set

    Examples
    --------
    >>> points = tibble(x=[1, 2, 10, 14])
    >>> hier_clust(num_clusters=2) >> fit("~ x", points) >> silhouette_avg(points)
              .metric .estimator  .estimate
    0  silhouette_avg   standard   0.754626

    """
    codes = inputs.estimate[:, _CODES].astype(int)
    _neighbors, widths = compute_row_silhouette(codes, inputs.estimate[:, _COORDINATES])
    return widths.mean() if len(widths) else np.nan


class ClusterMetricSet(MetricSet):
    """Cluster metrics that are computed together. Call it on a fit, or pipe a fit into it."""

    def __init__(self, metrics: tuple[Metric, ...]) -> None:
        def cluster_metric_set(object: ClusterFit, new_data: Frame | None = None) -> pd.DataFrame:
            values = [("standard", metric.vec(object, new_data)) for metric in metrics]
            return build_metric_frame([metric.name for metric in metrics], values)

        self.metrics = metrics
        self._verb = cluster_verb(cluster_metric_set)
        self.__signature__ = signature(cluster_metric_set)

    def __reduce__(self) -> tuple[Any, ...]:
        return ClusterMetricSet, (self.metrics,)


def cluster_metric_set(*metrics: Metric | MetricSet) -> ClusterMetricSet:
    """Combine several cluster metrics into one function of a fit.

    Pass the result as `metrics` to `tune_cluster` or to any other search, which optimizes the first metric.

    Parameters
    ----------
    *metrics : cluster metric or cluster metric set
        Any of `sse_within_total`, `sse_total`, `sse_ratio` and `silhouette_avg`, without parentheses.

    Returns
    -------
    ClusterMetricSet
        A function of a fit and an optional `new_data`. It returns the columns `.metric`, `.estimator` and
        `.estimate`, with a row for each metric.

    Examples
    --------
    >>> points = tibble(x=[1, 2, 10, 14])
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ x", points)
    >>> cluster_metric_set(sse_ratio, silhouette_avg)(fitted, points)
              .metric .estimator  .estimate
    0       sse_ratio   standard   0.071579
    1  silhouette_avg   standard   0.754626

    """
    members = tuple(
        member for item in metrics for member in (item if isinstance(item, MetricSet) else [item])
    )
    if not members:
        raise ArgumentError("cluster_metric_set() needs at least one metric, such as sse_ratio.")
    for member in members:
        if not isinstance(member, ClusterMetric):
            raise make_argument_error("metrics", "cluster metrics, such as sse_ratio", member)
    return ClusterMetricSet(members)
