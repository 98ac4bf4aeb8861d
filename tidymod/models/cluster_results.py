"""The clusters of the training rows, and R's `kmeans` object."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.frozen import Frozen, NotCallable
from tidymod.data.pandas_interop import build_frame
from tidymod.solvers.clusters.distances import compute_row_squares, find_nearest_centers
from tidymod.solvers.clusters.kmeans import KMeansSolution
from tidymod.targets.clusters import CLUSTER_PREFIX, label_clusters
from tidymod.targets.predictions import Clusters


class TrainingClusters(NamedTuple):
    """What the extractors and the metrics read from any cluster model."""

    codes: np.ndarray  # the cluster of each training row
    centroids: np.ndarray
    within_squares: np.ndarray  # the sum for each cluster

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.centroids))

    @property
    def mean(self) -> np.ndarray:
        """The mean of the training rows."""
        is_used = (sizes := self.sizes) > 0
        return sizes[is_used] @ self.centroids[is_used] / len(self.codes)

    @property
    def between_squares(self) -> float:
        return float(np.nansum(self.sizes * compute_row_squares(self.centroids - self.mean)))

    @property
    def total_squares(self) -> float:
        return float(self.within_squares.sum()) + self.between_squares

    def make_labels(self, prefix: str = CLUSTER_PREFIX) -> pd.Categorical:
        """Return the label of each cluster."""
        return label_clusters(np.arange(len(self.centroids)), len(self.centroids), prefix)

    def describe_rows(self, x: np.ndarray, codes: np.ndarray | None = None) -> Clusters:
        """Return the prediction for the rows `x`, whose clusters are `codes` or else the nearest ones."""
        nearest = find_nearest_centers(x, self.centroids)
        codes = nearest if codes is None else codes
        within_squares = compute_row_squares(x - self.centroids.take(nearest, axis=0))
        return Clusters(codes, within_squares, compute_row_squares(x - self.mean), x, len(self.centroids))

    def tidy(self, names: tuple[str, ...]) -> pd.DataFrame:
        """Return broom's table: a row for each cluster, with its centroid in the columns `names`."""
        statistic_names = ("size", "withinss", "cluster")
        if conflicts := [name for name in names if name in statistic_names]:
            raise DataError(
                f"tidy() adds the columns {format_list(conflicts)}, which are also predictors. Rename those "
                "predictors."
            )
        arrays = (*self.centroids.T, self.sizes, self.within_squares, self.make_labels(""))
        return build_frame(dict(zip((*names, *statistic_names), arrays, strict=True)))

    def glance(self) -> pd.DataFrame:
        sums = (self.total_squares, self.within_squares.sum(), self.between_squares)
        return pd.DataFrame([sums], columns=["totss", "tot.withinss", "betweenss"])


class KMeansResult(NotCallable, Frozen):
    """The result of `kmeans`, with the components of R's object as attributes."""

    solution: KMeansSolution
    column_names: tuple[str, ...]

    @property
    def training_clusters(self) -> TrainingClusters:
        return TrainingClusters(self.solution.codes, self.solution.centers, self.solution.within_squares)

    @property
    def cluster(self) -> np.ndarray:
        """The label of each row's cluster, from 1."""
        return self.solution.codes + 1

    @property
    def centers(self) -> pd.DataFrame:
        """The cluster means, indexed by label."""
        labels = range(1, len(self.solution.centers) + 1)
        return pd.DataFrame(self.solution.centers, labels, list(self.column_names), copy=True)

    @property
    def size(self) -> np.ndarray:
        return self.solution.sizes

    @property
    def withinss(self) -> np.ndarray:
        return self.solution.within_squares.copy()

    @property
    def tot_withinss(self) -> float:
        return float(self.withinss.sum())

    @property
    def betweenss(self) -> float:
        return self.training_clusters.between_squares

    @property
    def totss(self) -> float:
        return self.training_clusters.total_squares

    @property
    def iter(self) -> int:
        return self.solution.iteration_count

    @property
    def ifault(self) -> int:
        return self.solution.status

    def format_cell(self) -> str:
        return "<kmeans>"

    def __repr__(self) -> str:
        sizes, sums = ", ".join(map(str, self.size)), "  ".join(f"{value:.7g}" for value in self.withinss)
        explained = 100 * self.betweenss / self.totss if self.totss else 0
        return (
            f"K-means clustering with {len(self.size)} clusters of sizes {sizes}\n\n"
            f"Cluster means:\n{self.centers}\n\nWithin cluster sum of squares by cluster:\n{sums}\n"
            f" (between_SS / total_SS = {explained:.1f} %)"
        )
