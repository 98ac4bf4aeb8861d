"""K-means with R's starting centers and algorithms."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_count, warn
from tidymod.core.validation import check_abbreviated_choice
from tidymod.rng.stream import sample_int, sample_many
from tidymod.solvers.clusters.distances import check_magnitude

ALGORITHMS = ("Hartigan-Wong", "Lloyd", "Forgy", "MacQueen")


class KMeansSolution(NamedTuple):
    centers: np.ndarray
    codes: np.ndarray  # the cluster of each training row
    within_squares: np.ndarray  # the sum for each cluster
    iteration_count: int
    status: int  # R's `ifault`

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.centers))

    def order_by_first_row(self) -> KMeansSolution:
        """Renumber the clusters in the order of their first rows, and drop the empty ones."""
        codes, order = pd.factorize(self.codes)
        return self._replace(
            centers=self.centers[order], codes=codes, within_squares=self.within_squares[order]
        )


def check_algorithm(name: str, value: Any) -> str:
    return check_abbreviated_choice(name, value, ALGORITHMS)


def solve_kmeans(
    x: np.ndarray,
    centers: int | np.ndarray,
    iter_max: int = 10,
    nstart: int = 1,
    algorithm: str = "Hartigan-Wong",
) -> KMeansSolution:
    """Return the best solution from `nstart` random starts, or the solution from the matrix `centers`."""
    x = np.asarray(check_magnitude(x), float)
    if isinstance(centers, np.ndarray):
        if _has_equal_rows(centers):
            raise DataError("The rows of `centers` must be distinct.")
        starts = np.array([centers], dtype=float, order="C")
    else:
        starts = np.ascontiguousarray(x[_draw_start_rows(x, centers, nstart)])
    best = _solve_starts(x, starts, iter_max, algorithm)
    _warn_of_status(best, iter_max)
    return best


def _has_equal_rows(centers: np.ndarray) -> bool:
    return len(set(map(tuple, centers.tolist()))) < len(centers)


def _find_distinct_rows(x: np.ndarray) -> np.ndarray:
    """Return the index of the first occurrence of each distinct row, in ascending order."""
    first_column = np.sort(x[:, 0])
    if (first_column[1:] > first_column[:-1]).all():
        return np.arange(len(x))
    # Adding zero turns -0.0 into 0.0, so that equal rows have equal bytes.
    row_bytes = np.ascontiguousarray(x + 0.0).view(f"V{x.shape[1] * x.itemsize}").ravel()
    return np.sort(np.unique(row_bytes, return_index=True)[1])


def _draw_start_rows(x: np.ndarray, cluster_count: int, nstart: int) -> np.ndarray:
    """Draw the rows of each start as R does: from all rows for a single start, unless two are equal."""
    if nstart == 1 and cluster_count <= len(x):
        rows = sample_int(len(x), cluster_count)
        if not _has_equal_rows(x[rows]):
            return rows[None]
    distinct_rows = _find_distinct_rows(x)
    if cluster_count > len(distinct_rows):
        raise DataError(
            f"K-means cannot form {format_count(cluster_count, 'cluster')} from "
            f"{format_count(len(distinct_rows), 'distinct row')}. Use fewer clusters."
        )
    return distinct_rows[sample_many(len(distinct_rows), cluster_count, nstart)]


def _solve_starts(x: np.ndarray, starts: np.ndarray, iter_max: int, algorithm: str) -> KMeansSolution:
    """Return the best solution from the matrices of centers in `starts`, which is overwritten."""
    from tidymod.solvers.clusters.kmeans_kernels import EMPTY_START, solve_starts

    x, columns = np.require(x, float, ("C", "W")), np.require(x.T, float, ("C", "W"))
    codes, within_squares = np.empty(len(x), dtype=np.int64), np.zeros(starts.shape[:2])
    is_macqueen = None if algorithm == "Hartigan-Wong" else algorithm == "MacQueen"
    index, iteration_count, status = solve_starts(
        x, columns, starts, iter_max, is_macqueen, codes, within_squares
    )
    if status == EMPTY_START:
        raise DataError("A starting center is nearest to no row. Pass other `centers`.")
    return KMeansSolution(starts[index].copy(), codes, within_squares[index].copy(), iteration_count, status)


def _warn_of_status(solution: KMeansSolution, iter_max: int) -> None:
    from tidymod.solvers.clusters.kmeans_kernels import ITERATION_LIMIT, TRANSFER_LIMIT

    if solution.status == ITERATION_LIMIT:
        warn(f"K-means did not converge in {format_count(iter_max, 'iteration')}. Raise `iter_max`.")
    elif solution.status == TRANSFER_LIMIT:
        warn(
            "K-means stopped before convergence, at the step limit of Hartigan and Wong's quick transfers. "
            'Use algorithm="MacQueen" with a larger `iter_max`.'
        )
    if empty_count := solution.sizes.tolist().count(0):
        warn(
            f"K-means ended with {format_count(empty_count, 'empty cluster')}. "
            "Raise `nstart`, or start from other `centers`."
        )
