"""The schemas of cluster models. Only NumPy reads their arrays, so they need no bounds checks."""

from tidymod.serialization.schemas.base import RecordSchema

CLUSTER_SCHEMAS = [
    RecordSchema("no_outcome", "targets.clusters:NoOutcome", ["name"]),
    RecordSchema("kmeans_solution", "solvers.clusters.kmeans:KMeansSolution",
                 ["centers", "codes", "within_squares", "iteration_count", "status"]),
    RecordSchema("kmeans_result", "models.cluster_results:KMeansResult", ["solution", "column_names"]),
    RecordSchema("principal_components", "clustering.prcomp:PrincipalComponents",
                 ["sdev", "rotation", "center", "scale", "x"]),
    RecordSchema("cluster_tree", "solvers.clusters.hierarchy:ClusterTree", ["merges", "heights"]),
    RecordSchema("hierarchical_fit", "models.engines.clustering:HierarchicalFit",
                 ["tree", "x", "linkage_method", "distance", "cluster_count"]),
]  # fmt: skip
