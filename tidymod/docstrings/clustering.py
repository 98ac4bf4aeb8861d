"""Docstring fragments of cluster models and of resampling by cluster or location."""

FRAGMENTS = {
    "object": """
        object : ModelFit or Workflow
            A fitted cluster model, or a fitted workflow that has one.
    """,
    "extractor": """
        Parameters
        ----------
        {clustering.object}
        num_clusters : int, optional
            For `hier_clust`, the number of clusters to use instead of the specification's cut.
        cut_height : float, optional
            For `hier_clust`, the height at which to cut instead, if `num_clusters` is None.
        prefix : str, default {default}
            The text before the number in each cluster's label.
    """,
    "new_data": """
        {clustering.object}
        new_data : DataFrame, optional
            The rows to score, of which incomplete ones are omitted. A sum of squares uses each row's nearest
            centroid, and a silhouette its predicted cluster. The default is the training rows in their
            fitted clusters.
    """,
    "sse": """
        Parameters
        ----------
        {clustering.new_data}
        dist_fun : str or callable, optional
            The distance to square for `new_data`, as in `silhouette`. The default is Euclidean.
    """,
    "silhouette": """
        Parameters
        ----------
        {clustering.new_data}
        dists : array-like, optional
            The distances between the scored rows, as a square matrix or from SciPy's `pdist`. They are
            required without `new_data`.
        dist_fun : str or callable, default {default}
            The distance between preprocessed rows if `dists` is None: "euclidean", "manhattan", "maximum",
            "canberra", "cosine", "correlation", or a function of two matrices such as SciPy's `cdist`.
    """,
    "returns_metric": """
        Returns
        -------
        DataFrame
            One row with the columns `.metric`, `.estimator` and `.estimate`.
    """,
    "returns_number": """
        Returns
        -------
        float
            The value of the metric.
    """,
    "coords": """
        {resampling.data}
        coords : selection
            The two numeric columns of coordinates: x and then y, or longitude and then latitude.
    """,
    "buffer": """
        radius : float, optional
            Rows within this distance of a fold's rows join its assessment set.
        buffer : float, optional
            Rows within this distance of the assessment set are in neither set.
    """,
    "is_lat_lon": """
        is_lat_lon : bool, default {default}
            Whether the coordinates are degrees. Distances are then great-circle distances in meters, and
            otherwise Euclidean distances in the coordinates' unit.
    """,
    "cluster_function": """
        cluster_function : {"kmeans", "hclust"} or callable, default {default}
            The clustering method. A function takes the square matrix of distances, `v` and `options`, and
            returns a label for each row.
    """,
    "cluster_options": """
        **options
            Arguments of the clustering method: `iter_max`, `nstart` and `algorithm` for "kmeans", and
            `method`, the linkage, for "hclust".
    """,
}
