"""R's `kmeans`, with broom's methods."""

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError
from tidymod.data.numeric_matrix import MatrixInput, read_numeric_matrix, to_numeric_frame
from tidymod.data.pandas_interop import get_column_indices
from tidymod.dsl.generics import augment, glance, tidy
from tidymod.dsl.pipe import implements, verb
from tidymod.models.checks import check_count, check_iteration_limit
from tidymod.models.cluster_results import KMeansResult
from tidymod.solvers.clusters.kmeans import check_algorithm, solve_kmeans
from tidymod.targets.clusters import label_clusters


def _read_centers(centers: MatrixInput, names: tuple[str, ...], nstart: int) -> np.ndarray:
    if nstart > 1:
        raise ArgumentError("`nstart` applies to random starts, so `centers` must be a number of clusters.")
    frame = to_numeric_frame(centers, "centers")
    has_same_names = set(get_column_indices(frame)) == set(names)
    matrix = read_numeric_matrix(frame, "centers", names if has_same_names else None)
    if matrix.shape[1] != len(names):
        raise ArgumentError(f"`centers` must have the {len(names)} columns of `x`, not {matrix.shape[1]}.")
    return matrix


def _has_data_and_centers(args: tuple[object, ...], kwargs: dict[str, object]) -> bool:
    if "x" in kwargs:
        return True
    return bool(args) and np.ndim(args[0]) > 0 and (len(args) > 1 or "centers" in kwargs)  # type: ignore[arg-type]


@verb(pd.DataFrame, pd.Series, np.ndarray, list, ready=_has_data_and_centers)
def kmeans(
    x: MatrixInput,
    centers: int | MatrixInput,
    iter_max: int = 10,
    nstart: int = 1,
    algorithm: str = "Hartigan-Wong",
) -> KMeansResult:
    """Cluster the rows of a numeric frame by k-means.

    After `set_seed`, the clusters and their numbering are those of R's function. To preprocess, tune or
    predict, use `k_means`.

    Parameters
    ----------
    x : DataFrame, Series or ndarray
        Numbers without missing values.
    centers : int, DataFrame or ndarray
        The number of clusters, or a row for each starting center.
    iter_max : int, default {default}
        The maximum number of iterations.
    nstart : int, default {default}
        The number of random starts, of which the one with the least sum of squares is kept.
    algorithm : {"Hartigan-Wong", "Lloyd", "Forgy", "MacQueen"}, default {default}
        The iteration. "Lloyd" and "Forgy" are the same one.

    Returns
    -------
    KMeansResult
        It has the attributes `cluster` (labels from 1), `centers`, `size`, `withinss`, `tot_withinss`,
        `betweenss`, `totss`, `iter` and `ifault`. `tidy` gives each center with `size`, `withinss` and
        `cluster`, `glance` the sums of squares, and `augment(result, data)` adds the column `.cluster`.

    See Also
    --------
    k_means

    Examples
    --------
    >>> set_seed(1)
    >>> result = kmeans(load_data("mtcars")[["mpg", "hp"]], 3)
    >>> tidy(result).round(1)
        mpg     hp  size  withinss cluster
    0  15.8  178.5    10    3799.4       1
    1  24.2   93.5    17    8771.9       2
    2  14.6  263.8     5    6922.2       3

    """
    frame = to_numeric_frame(x, "x")
    names, nstart = tuple(get_column_indices(frame)), check_iteration_limit("nstart", nstart)
    solution = solve_kmeans(
        read_numeric_matrix(frame, "x"),
        _read_centers(centers, names, nstart) if np.ndim(centers) else check_count("centers", centers),
        check_iteration_limit("iter_max", iter_max),
        nstart,
        check_algorithm("algorithm", algorithm),
    )
    is_unnamed = isinstance(frame.columns, pd.RangeIndex)
    return KMeansResult(solution, tuple(f"x{i}" for i in range(1, len(names) + 1)) if is_unnamed else names)


@implements(tidy, KMeansResult)
def _tidy_kmeans(x: KMeansResult, *, col_names: list[str] | None = None) -> pd.DataFrame:
    names = x.column_names if col_names is None else tuple(col_names)
    if len(set(names)) != len(x.column_names):
        raise ArgumentError(f"`col_names` must have {len(x.column_names)} distinct names, not {names}.")
    return x.training_clusters.tidy(names)


@implements(glance, KMeansResult)
def _glance_kmeans(x: KMeansResult) -> pd.DataFrame:
    return x.training_clusters.glance().assign(iter=x.iter)


@implements(augment, KMeansResult)
def _augment_kmeans(x: KMeansResult, data: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    frame, codes = to_numeric_frame(data, "data"), x.solution.codes
    if len(frame) != len(codes):
        raise DataError(
            f"`data` must be the {len(codes):,} clustered rows, but it has {len(frame):,} rows. To assign "
            "new rows, fit k_means()."
        )
    return pd.DataFrame(frame).assign(**{".cluster": label_clusters(codes, len(x.solution.centers), "")})
