"""Cluster models, their metrics, principal components and spatial resampling, on small and large data."""

import warnings
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import tidymod as tm
from tests.benchmarks.workload import Workload

# Both languages draw the same five overlapping clusters.
R_DATA = """suppressPackageStartupMessages({{library(tidyclust); library(spatialsample)}}); options(warn = -1)
set.seed(1); n <- {rows}
d <- as.data.frame(matrix(runif(n * 8), n) + 0.5 * diag(8)[(seq_len(n) - 1) %% 5 + 1, ])
fitted <- fit(k_means(num_clusters = 5), ~ ., d[1:100, ])
tree <- fit(hier_clust(num_clusters = 5), ~ ., d[1:100, ])
folds <- vfold_cv(d, 3); grid <- tibble(num_clusters = 2:5)
"""
R_POINTS = "points <- sf::st_as_sf(d, coords = 1:2)"
GRID, XY = {"num_clusters": [2, 3, 4, 5]}, ["V1", "V2"]


class Inputs(NamedTuple):
    data: pd.DataFrame
    fitted: object
    tree: object
    folds: pd.DataFrame


def make_inputs(row_count):
    from tidymod.rng.stream import runif

    tm.set_seed(1)
    values = runif(row_count * 8).reshape(8, -1).T + 0.5 * np.eye(8)[np.arange(row_count) % 5]
    data = pd.DataFrame(values, columns=[f"V{number}" for number in range(1, 9)])
    fits = (tm.fit(model(num_clusters=5), "~ .", data.head(100)) for model in (tm.k_means, tm.hier_clust))
    return Inputs(data, *fits, tm.vfold_cv(data, 3))


def tune_cluster_count(model, folds):
    return tm.tune_cluster(model(num_clusters=tm.tune()), "~ .", folds, grid=GRID, score_on="analysis")


# By name: the large row count, the call, and the same call in R.
CALLS = {
    "k_means": (
        100_000,
        lambda x: tm.fit(tm.k_means(num_clusters=8), "~ .", x.data),
        "fit(k_means(num_clusters = 8), ~ ., d)",
    ),
    "kmeans_nstart": (
        20_000,
        lambda x: tm.tidy(tm.kmeans(x.data, 8, nstart=5)),
        "tidy(kmeans(d, 8, nstart = 5))",
    ),
    "hier_clust": (
        4_000,
        lambda x: tm.fit(tm.hier_clust(num_clusters=5), "~ .", x.data),
        "fit(hier_clust(num_clusters = 5), ~ ., d)",
    ),
    "k_means_predict": (100_000, lambda x: tm.predict(x.fitted, x.data), "predict(fitted, d)"),
    "hier_clust_predict": (1_000, lambda x: tm.predict(x.tree, x.data), "predict(tree, d)"),
    "sse_ratio": (100_000, lambda x: tm.sse_ratio(x.fitted, x.data), "sse_ratio(fitted, d)"),
    "silhouette_avg": (3_000, lambda x: tm.silhouette_avg(x.fitted, x.data), "silhouette_avg(fitted, d)"),
    "tune_k_means": (
        5_000,
        lambda x: tune_cluster_count(tm.k_means, x.folds),
        "tune_cluster(k_means(num_clusters = tune()), ~ ., folds, grid = grid)",
    ),
    "tune_hier_clust": (
        1_000,
        lambda x: tune_cluster_count(tm.hier_clust, x.folds),
        "tune_cluster(hier_clust(num_clusters = tune()), ~ ., folds, grid = grid)",
    ),
    "prcomp": (
        300_000,
        lambda x: tm.tidy(tm.prcomp(x.data, scale=True), matrix="v"),
        'tidy(prcomp(d, scale. = TRUE), matrix = "v")',
    ),
    "clustering_cv": (2_000, lambda x: tm.clustering_cv(x.data, XY), "clustering_cv(d, c(V1, V2))"),
    "spatial_block_cv": (
        2_000,
        lambda x: tm.spatial_block_cv(x.data, XY, buffer=0.02),
        "spatial_block_cv(points, buffer = 0.02)",
    ),
    "spatial_clustering_cv": (
        2_000,
        lambda x: tm.spatial_clustering_cv(x.data, XY, buffer=0.02),
        "spatial_clustering_cv(points, buffer = 0.02)",
    ),
}  # fmt: skip


def prepare_call(call, row_count, call_count):
    inputs = make_inputs(row_count)

    def run_calls():
        with warnings.catch_warnings(action="ignore", category=tm.TidymodWarning):  # of the iteration limits
            for _ in range(call_count):
                tm.set_seed(2)
                call(inputs)

    return run_calls


def make_workload(name, row_count, call_count):
    _, call, r_call = CALLS[name]
    return Workload(
        f"{name}_{row_count}",
        partial(prepare_call, call, row_count, call_count),
        r_setup=R_DATA.format(rows=row_count) + (R_POINTS if name.startswith("spatial") else ""),
        r=f"for (i in 1:{call_count}) {{ set.seed(2); {r_call} }}",
        r_environment="latest",
    )


WORKLOADS = [
    workload
    for name, (large_count, _, _) in CALLS.items()
    for workload in (
        make_workload(name, 200, 1 if name.startswith("tune") else 5),
        make_workload(name, large_count, 1),
    )
]
