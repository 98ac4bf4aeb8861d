"""Cross-validation whose folds are clusters of similar rows."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.core.validation import check_choice, check_integer, check_options
from tidymod.data.numeric_matrix import read_numeric_matrix
from tidymod.data.pandas_interop import get_column_indices, get_frame_schema, snapshot_frame
from tidymod.dsl.aliases import Selection
from tidymod.dsl.selector_nodes import select_names
from tidymod.resampling.resample_set import (
    ResampleSet,
    ResamplingScheme,
    build_repeated_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.schemes import make_fold_splits
from tidymod.solvers.clusters.distances import (
    check_row_limit,
    compute_condensed_distances,
    to_condensed_distances,
)
from tidymod.solvers.clusters.hierarchy import build_tree, check_linkage_method
from tidymod.solvers.clusters.kmeans import check_algorithm, solve_kmeans

type ClusterFunction = str | Callable[..., Any]
type DistanceFunction = Callable[[pd.DataFrame], Any]

MAX_CLUSTERED_ROWS = 12_000  # whose square matrix of distances takes 1.2 GB


def check_cluster_folds(row_count: int, v: Any, repeats: Any) -> tuple[int, int]:
    """Validate `v` and `repeats`, and the number of rows to cluster."""
    v, repeats = check_integer("v", v, 2), check_integer("repeats", repeats, 1)
    if v > row_count:
        raise ArgumentError(f"`v` must be at most the number of rows, {row_count:,}, not {v:,}.")
    check_resample_count(v * repeats, row_count * repeats)
    hint = "Use spatial_block_cv(), or pass the clusters of k_means() to group_vfold_cv()."
    check_row_limit(row_count, MAX_CLUSTERED_ROWS, "Cross-validation by cluster", hint)
    return v, repeats


def assign_cluster_folds(
    distances: np.ndarray, v: int, repeats: int, cluster_function: ClusterFunction, options: Mapping[str, Any]
) -> list[np.ndarray]:
    """Return the fold of each row, for each repeat. The condensed `distances` may be overwritten."""
    from scipy.spatial.distance import num_obs_y, squareform

    if callable(cluster_function):
        matrix = squareform(distances)
        return [
            _encode_labels(cluster_function(matrix, v, **options), len(matrix), v) for _ in range(repeats)
        ]
    if check_choice("cluster_function", cluster_function, ("kmeans", "hclust")) == "hclust":
        method = check_options("options", options, ("method",)).get("method", "complete")
        return [
            build_tree(distances, num_obs_y(distances), check_linkage_method("method", method)).cut(v)
        ] * repeats
    settings = check_options("options", options, ("iter_max", "nstart", "algorithm"))
    for name, value in settings.items():
        settings[name] = (
            check_algorithm(name, value) if name == "algorithm" else check_integer(name, value, 1)
        )
    # As in R, k-means describes each row by its distances to all rows.
    matrix = squareform(distances)
    return [_encode_labels(solve_kmeans(matrix, v, **settings).codes, len(matrix), v) for _ in range(repeats)]


def _encode_labels(labels: Any, row_count: int, v: int) -> np.ndarray:
    if np.shape(labels) != (row_count,):
        raise DataError(
            f"`cluster_function` must return {row_count:,} labels, not the shape {np.shape(labels)}."
        )
    codes, levels = pd.factorize(pd.Series(labels), sort=True)
    if len(levels) != v or codes.min() < 0:
        raise DataError(
            f"`cluster_function` must put every row in one of `v`={v} clusters, but it formed {len(levels)} "
            f"and left {np.count_nonzero(codes < 0):,} rows without one."
        )
    return codes


@scheme_verb
def clustering_cv(
    data: pd.DataFrame,
    vars: Selection,
    v: int = 10,
    repeats: int = 1,
    distance_function: str | DistanceFunction = "dist",
    cluster_function: ClusterFunction = "kmeans",
    **options: Any,
) -> ResampleSet:
    """Create cross-validation folds that are clusters of similar rows.

    Each resample assesses one cluster, so it measures how a model performs on rows unlike its training rows.
    The folds can differ much in size. The distances of all pairs are computed, so the limit is 12,000 rows.

    Parameters
    ----------
    {resampling.data}
    vars : selection
        The columns to cluster on. They are not scaled.
    v : int, default {default}
        The number of clusters, at least 2.
    repeats : int, default {default}
        The number of times to cluster the rows.
    distance_function : "dist" or callable, default {default}
        "dist" is the Euclidean distance. A function takes the frame of `vars`, and returns a square matrix or
        the output of SciPy's `pdist`.
    {clustering.cluster_function}
    {clustering.cluster_options}

    {resampling.returns_repeated_set}

    See Also
    --------
    spatial_clustering_cv, group_vfold_cv

    Examples
    --------
    >>> set_seed(1)
    >>> clustering_cv(load_data("mtcars"), ["mpg", "wt"], v=3)
    # 3-cluster cross-validation
                splits     id
    0  <split [18/14]>  Fold1
    1   <split [26/6]>  Fold2
    2  <split [20/12]>  Fold3

    """
    data = snapshot_frame(data)
    names = select_names(get_frame_schema(data), [vars])
    v, repeats = check_cluster_folds(len(data), v, repeats)
    if callable(distance_function):
        selected = data.iloc[:, [get_column_indices(data)[name] for name in names]]
        distances = to_condensed_distances(distance_function(selected), len(data), "distance_function")
    else:
        check_choice("distance_function", distance_function, ("dist",))
        distances = compute_condensed_distances(read_numeric_matrix(data, "vars", names))
    folds_by_repeat = assign_cluster_folds(distances, v, repeats, cluster_function, options)
    arguments = {
        "vars": names, "v": v, "repeats": repeats, "distance_function": distance_function,
        "cluster_function": cluster_function,
    }  # fmt: skip
    scheme = ResamplingScheme.from_call(clustering_cv, f"{v}-cluster cross-validation", arguments | options)
    return build_repeated_set([make_fold_splits(data, folds, v) for folds in folds_by_repeat], scheme, "Fold")
