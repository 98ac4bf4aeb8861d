"""The engines of `k_means` and `hier_clust`.

A cluster engine has `predict_cluster`, and `get_clusters` for the extractors and the metrics.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.formulas.design import Design
from tidymod.models.checks import check_count, check_iteration_limit, check_non_negative
from tidymod.models.cluster_results import KMeansResult, TrainingClusters
from tidymod.models.cluster_types import PARTITION
from tidymod.models.engine import Engine, TrainedModel, register_engine
from tidymod.solvers.clusters.distances import (
    Distance,
    check_distance,
    check_row_limit,
    compute_centroids,
    compute_condensed_distances,
    compute_distances,
    compute_row_squares,
    find_nearest_centers,
    iter_row_blocks,
)
from tidymod.solvers.clusters.hierarchy import MAX_TREE_ROWS, ClusterTree, build_tree, find_linked_clusters
from tidymod.solvers.clusters.kmeans import KMeansSolution, check_algorithm, solve_kmeans
from tidymod.targets.predictions import Clusters

_MAX_CACHED_DISTANCES = 50_000_000


@register_engine
class KMeansEngine(Engine):
    model, name, modes = "k_means", "stats", PARTITION
    call = "tidymod.solvers.clusters.kmeans.solve_kmeans"
    checks = {
        "iter_max": check_iteration_limit,
        "nstart": check_iteration_limit,
        "algorithm": check_algorithm,
    }
    missing, formula_omits_missing = "error", True
    uses_rng = True

    def validate(self, arguments: Mapping[str, Any], mode: str) -> None:
        if "num_clusters" not in arguments:
            raise ArgumentError("k_means() needs `num_clusters`, as in k_means(num_clusters=3).")

    def fit(
        self,
        design: Design,
        num_clusters: int,
        iter_max: int = 10,
        nstart: int = 1,
        algorithm: str = "Hartigan-Wong",
    ) -> KMeansSolution:
        return solve_kmeans(design.x, num_clusters, iter_max, nstart, algorithm).order_by_first_row()

    def predict_cluster(self, state: KMeansSolution, design: Design) -> Clusters:
        return TrainingClusters(state.codes, state.centers, state.within_squares).describe_rows(design.x)

    def extract(self, model: TrainedModel) -> KMeansResult:
        return KMeansResult(model.state, model.predictor_names)

    def get_clusters(self, model: TrainedModel) -> TrainingClusters:
        return self.extract(model).training_clusters

    def tidy(self, model: TrainedModel) -> pd.DataFrame:
        return self.get_clusters(model).tidy(model.predictor_names)

    def glance(self, model: TrainedModel) -> pd.DataFrame:
        return self.get_clusters(model).glance().assign(iter=model.state.iteration_count)

    def format_fit(self, model: TrainedModel) -> str:
        return repr(self.extract(model))


class HierarchicalFit(NamedTuple):
    tree: ClusterTree
    x: np.ndarray  # the training rows, to which new rows are compared
    linkage_method: str
    distance: Distance
    cluster_count: int | None  # of the specification's cut, if it has one

    def resolve_cluster_count(self, num_clusters: int | None, cut_height: float | None) -> int | None:
        """Return the number of clusters at the given cut, or else at the specification's."""
        if num_clusters is not None:
            return check_count("num_clusters", num_clusters)
        if cut_height is not None:
            return self.tree.count_clusters(check_non_negative("cut_height", cut_height))
        return self.cluster_count

    def cut_tree(self, num_clusters: int | None, cut_height: float | None) -> TrainingClusters:
        if (cluster_count := self.resolve_cluster_count(num_clusters, cut_height)) is None:
            raise ArgumentError("The tree has no cut. Pass `num_clusters` or `cut_height`.")
        codes = self.tree.cut(cluster_count)
        centroids = compute_centroids(self.x, codes)
        return TrainingClusters(
            codes, centroids, np.bincount(codes, compute_row_squares(self.x - centroids[codes]))
        )


def _get_training_distances(state: HierarchicalFit, design: Design, rows: slice) -> np.ndarray:
    """Return the distances from `rows` of `design` to the training rows. Candidates share them."""
    training_x, distance, blocks = design.cache.get("distances", (None, None, {}))
    if training_x is not state.x or distance != state.distance:
        design.cache["distances"] = (state.x, state.distance, blocks := {})
    if rows.start in blocks:
        return blocks[rows.start]
    distances = compute_distances(design.x[rows], state.x, state.distance)
    if len(design) * len(state.x) <= _MAX_CACHED_DISTANCES:
        blocks[rows.start] = distances
    return distances


@register_engine
class HierarchicalEngine(Engine):
    model, name, modes = "hier_clust", "stats", PARTITION
    call = "tidymod.solvers.clusters.hierarchy.build_tree"
    checks = {"dist_fun": check_distance}
    missing, formula_omits_missing = "error", True

    def fit(
        self,
        design: Design,
        num_clusters: int | None = None,
        cut_height: float | None = None,
        linkage_method: str = "complete",
        dist_fun: Distance = "euclidean",
    ) -> HierarchicalFit:
        hint = "Use k_means(), or a sample of the rows."
        check_row_limit(len(design), MAX_TREE_ROWS, "Hierarchical clustering", hint)
        if "row_major_x" not in design.cache:
            design.cache["row_major_x"] = np.array(design.x, order="C")
        # Candidates that differ only in their cut share one tree.
        x, key = design.cache["row_major_x"], ("tree", linkage_method, dist_fun)
        if key not in design.cache:
            design.cache[key] = build_tree(compute_condensed_distances(x, dist_fun), len(x), linkage_method)
        state = HierarchicalFit(design.cache[key], x, linkage_method, dist_fun, None)
        if (cluster_count := state.resolve_cluster_count(num_clusters, cut_height)) is not None:
            state.tree.check_cluster_count(cluster_count)
        return state._replace(cluster_count=cluster_count)

    def predict_cluster(
        self,
        state: HierarchicalFit,
        design: Design,
        num_clusters: int | None = None,
        cut_height: float | None = None,
    ) -> Clusters:
        clusters, method = state.cut_tree(num_clusters, cut_height), state.linkage_method
        if method == "centroid":
            return clusters.describe_rows(design.x)
        if method.startswith("ward"):
            codes = find_nearest_centers(design.x, clusters.centroids, clusters.sizes / (clusters.sizes + 1))
        else:
            codes = np.empty(len(design), dtype=np.intp)
            for rows in iter_row_blocks(len(design), len(state.x)):
                distances = _get_training_distances(state, design, rows)
                codes[rows] = find_linked_clusters(distances, clusters.codes, method)
        return clusters.describe_rows(design.x, codes)

    def extract(self, model: TrainedModel) -> np.ndarray:
        """Return the linkage matrix that `scipy.cluster.hierarchy` reads."""
        return model.state.tree.to_linkage_matrix()

    def get_clusters(
        self, model: TrainedModel, num_clusters: int | None = None, cut_height: float | None = None
    ) -> TrainingClusters:
        return model.state.cut_tree(num_clusters, cut_height)

    def tidy(
        self, model: TrainedModel, num_clusters: int | None = None, cut_height: float | None = None
    ) -> pd.DataFrame:
        return self.get_clusters(model, num_clusters, cut_height).tidy(model.predictor_names)

    def glance(
        self, model: TrainedModel, num_clusters: int | None = None, cut_height: float | None = None
    ) -> pd.DataFrame:
        return self.get_clusters(model, num_clusters, cut_height).glance()

    def format_fit(self, model: TrainedModel) -> str:
        state = model.state
        lines = [f"Cluster method   : {state.linkage_method}", f"Number of objects: {len(state.x):,}"]
        if state.cluster_count is not None:
            lines.append(f"Clusters         : {state.cluster_count:,}")
        return "\n".join(lines)
