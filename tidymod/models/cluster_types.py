"""The cluster model types, with tidyclust's names and arguments."""

from tidymod.dsl.aliases import MaybeTune
from tidymod.models.checks import check_count, check_non_negative
from tidymod.models.spec import ModelSpec, model_type
from tidymod.solvers.clusters.hierarchy import check_linkage_method
from tidymod.targets.clusters import PARTITION_MODE

PARTITION = (PARTITION_MODE.name,)


@model_type("K Means Cluster", PARTITION, num_clusters=check_count)
def k_means(
    mode: str = "partition", engine: str = "stats", num_clusters: MaybeTune[int] | None = None
) -> ModelSpec:
    """Specify k-means clustering.

    K-means divides the rows into clusters with a low sum of squared distances to the cluster means. It starts
    from random rows, so call `set_seed` first, and raise the engine's `nstart` to keep the best of several
    starts. A new row belongs to the nearest mean. Put the predictors on one scale, as with `step_normalize`.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    num_clusters : int, tune() or None, default {default}
        The number of clusters, at most the number of distinct rows. A fit needs it.

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    hier_clust, extract_centroids, tune_cluster, kmeans

    Notes
    -----
    {models.engines}

    {models.k_means_engines}

    Examples
    --------
    >>> set_seed(1)
    >>> fitted = k_means(num_clusters=3) >> fit("~ mpg + hp", load_data("mtcars"))
    >>> tidy(fitted).round(1)
        mpg     hp  size  withinss cluster
    0  24.2   93.5    17    8771.9       1
    1  15.8  178.5    10    3799.4       2
    2  14.6  263.8     5    6922.2       3

    """


@model_type(
    "Hierarchical Clustering",
    PARTITION,
    num_clusters=check_count,
    cut_height=check_non_negative,
    linkage_method=check_linkage_method,
)
def hier_clust(
    mode: str = "partition",
    engine: str = "stats",
    num_clusters: MaybeTune[int] | None = None,
    cut_height: MaybeTune[float] | None = None,
    linkage_method: MaybeTune[str] = "complete",
) -> ModelSpec:
    """Specify agglomerative hierarchical clustering.

    Each row starts as a cluster, and the two nearest clusters are merged until one remains. Cutting this tree
    gives the clusters. `predict`, `autoplot` and the extractors take `num_clusters` or `cut_height` to cut
    the fitted tree elsewhere, and candidates in tuning share one tree.

    Parameters
    ----------
    {models.one_mode}
    {models.engine}
    num_clusters : int, tune() or None, default {default}
        The number of clusters, at most the number of rows.
    cut_height : float, tune() or None, default {default}
        The height of the cut, which applies if `num_clusters` is None. Merging stops before the first merge
        above it.
    linkage_method : str or tune(), default {default}
        The distance between clusters: "ward.D", "ward.D2", "single", "complete", "average", "mcquitty",
        "median" or "centroid".

    Returns
    -------
    {models.returns_spec}

    See Also
    --------
    k_means, extract_cluster_assignment, tune_cluster

    Notes
    -----
    A new row joins the cluster whose training rows have the least minimum ("single"), maximum ("complete"),
    mean ("average", "mcquitty") or median ("median") distance to it. With "centroid" it joins the nearest
    mean, and with Ward's methods the cluster whose sum of squares grows least.

    {models.engines}

    {models.hier_clust_engines}

    Examples
    --------
    >>> fitted = hier_clust(num_clusters=2) >> fit("~ mpg + hp", load_data("mtcars"))
    >>> extract_centroids(fitted).round(1)
        .cluster   mpg     hp
    0  Cluster_1  24.2   93.5
    1  Cluster_2  15.4  206.9

    """
