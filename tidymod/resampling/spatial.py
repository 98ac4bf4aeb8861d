"""Resampling by location, for rows that resemble their neighbors."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, UsageError, format_count, warn
from tidymod.core.validation import (
    check_bool,
    check_choice,
    check_integer,
    check_number,
    check_numbers,
    make_argument_error,
)
from tidymod.data.pandas_interop import snapshot_frame
from tidymod.dsl.aliases import Selection
from tidymod.resampling.clustered import (
    ClusterFunction,
    DistanceFunction,
    assign_cluster_folds,
    check_cluster_folds,
)
from tidymod.resampling.locations import Locations, check_margins, make_spatial_splits
from tidymod.resampling.random_indices import assign_random_folds
from tidymod.resampling.resample_set import (
    ResampleSet,
    ResamplingScheme,
    build_repeated_set,
    check_resample_count,
    scheme_verb,
)
from tidymod.resampling.split import INITIAL_PARTITION_NAMES, Split
from tidymod.rng.stream import sample_int
from tidymod.solvers.clusters.distances import to_condensed_distances

type PerAxis = float | Sequence[float]  # one number for both axes, or one for x and one for y

_MAX_BLOCKS_PER_AXIS = 10**9


def _check_per_axis(name: str, value: Any, low: float = -math.inf) -> np.ndarray:
    values = check_numbers(name, value, low, inclusive=False)
    if len(values) not in (1, 2):
        raise ArgumentError(f"`{name}` must be one number or two, not {len(values)}.")
    return np.resize(values, 2)


def _find_blocks(
    coordinates: np.ndarray, expand_bbox: float, cellsize: Any, n: Any, offset: Any
) -> tuple[np.ndarray, int]:
    """Return each row's block, numbered by grid row from the lower left, and the number of grid columns."""
    lower, upper = coordinates.min(axis=0), coordinates.max(axis=0)
    lower, upper = lower - np.abs(lower) * expand_bbox, upper + np.abs(upper) * expand_bbox
    origin = lower if offset is None else _check_per_axis("offset", offset)
    counts = np.array(
        [check_integer("n", count, 1) for count in _check_per_axis("n", 10 if n is None else n)]
    )
    sizes = (upper - lower) / counts if cellsize is None else _check_per_axis("cellsize", cellsize, 0)
    sizes[sizes == 0] = 1  # all rows have the same coordinate
    if n is None and (cellsize is not None or offset is not None):
        counts = np.maximum(np.ceil((upper - origin) / sizes), 1)
    if counts.max() > _MAX_BLOCKS_PER_AXIS:
        raise ArgumentError(f"The grid has {counts.max():g} blocks on a side. Raise `cellsize` or lower `n`.")
    positions = (coordinates - origin) / sizes
    if outside_count := np.count_nonzero(((positions < 0) | (positions > counts * (1 + 1e-12))).any(axis=1)):
        raise DataError(
            f"The grid misses {format_count(int(outside_count), 'row')}. Change `offset`, `cellsize` or `n`."
        )
    columns, rows = np.minimum(positions, counts - 1).astype(np.int64).T
    return rows * int(counts[0]) + columns, int(counts[0])


def _order_as_snake(blocks: np.ndarray, column_count: int, skips_empty_rows: bool) -> np.ndarray:
    """Renumber `blocks` so that every second grid row runs from right to left."""
    rows, columns = np.divmod(blocks, column_count)
    if skips_empty_rows:
        rows = pd.factorize(rows, sort=True)[0]
    return rows * column_count + np.where(rows % 2, column_count - 1 - columns, columns)


def _resolve_fold_count(v: Any, block_count: int) -> int:
    if block_count < 2:
        raise DataError("All rows are in one block. Lower `cellsize` or raise `n`.")
    if v is None or v == math.inf:
        return block_count
    if (v := check_integer("v", v, 2)) > block_count:
        warn(f"`v` is {v:,}, but only {block_count:,} blocks have rows, so there are {block_count:,} folds.")
    return min(v, block_count)


@scheme_verb
def spatial_block_cv(
    data: pd.DataFrame,
    coords: Selection,
    method: str = "random",
    v: int | None = 10,
    relevant_only: bool = True,
    radius: float | None = None,
    buffer: float | None = None,
    *,
    repeats: int = 1,
    expand_bbox: float = 1e-5,
    cellsize: PerAxis | None = None,
    n: PerAxis | None = None,
    offset: PerAxis | None = None,
    is_lat_lon: bool = False,
) -> ResampleSet:
    """Create cross-validation folds from the blocks of a rectangular grid.

    Nearby rows are often alike, so random folds overstate how a model performs at new locations. Here all
    rows of a block are in the same fold. `autoplot` maps the folds, or the partitions of one split.

    Parameters
    ----------
    {clustering.coords}
    method : {"random", "snake", "continuous"}, default {default}
        How blocks are assigned to folds. "continuous" takes the folds in turn, from left to right and from
        the bottom row up. "snake" reverses every second row.
    v : int or None, default {default}
        The number of folds. None gives a fold for each block that has rows.
    relevant_only : bool, default {default}
        Whether "snake" and "continuous" skip the empty blocks.
    {clustering.buffer}
    repeats : int, default {default}
        The number of random assignments.
    expand_bbox : float, default {default}
        The fraction of its own coordinate by which each edge of the bounding box moves outwards.
    cellsize : float or pair of float, optional
        The width and height of a block, in the coordinates' unit.
    n : int or pair of int, optional
        The numbers of columns and rows of the grid. The default is 10, or as many as `cellsize` needs.
    offset : float or pair of float, optional
        The lower left corner of the grid. The default is that of the bounding box.
    {clustering.is_lat_lon}

    {resampling.returns_repeated_set}

    See Also
    --------
    spatial_clustering_cv, spatial_initial_split

    Examples
    --------
    >>> set_seed(1)
    >>> spatial_block_cv(load_data("ames"), ["Longitude", "Latitude"], v=3, buffer=200, is_lat_lon=True)
    # 3-fold spatial block cross-validation
                    splits     id
    0   <split [1584/954]>  Fold1
    1  <split [1431/1150]>  Fold2
    2   <split [1916/826]>  Fold3

    """
    arguments = dict(locals())
    data, margins = snapshot_frame(data), check_margins(radius, buffer)
    locations = Locations.from_frame(data, coords, is_lat_lon)
    check_choice("method", method, ("random", "snake", "continuous"))
    if (repeats := check_integer("repeats", repeats, 1)) > 1 and method != "random":
        raise ArgumentError(f'method={method!r} gives the same folds in every repeat. Use method="random".')
    expansion = check_number("expand_bbox", expand_bbox, 0)
    blocks, column_count = _find_blocks(locations.coordinates, expansion, cellsize, n, offset)
    if method == "snake":
        blocks = _order_as_snake(blocks, column_count, relevant_only)
    ranks, occupied_blocks = pd.factorize(blocks, sort=True)
    v = _resolve_fold_count(v, len(occupied_blocks))
    check_resample_count(v * repeats, len(data) * repeats)
    systematic_folds = (ranks if check_bool("relevant_only", relevant_only) else blocks) % v
    splits_by_repeat = []
    for _ in range(repeats):
        folds = (
            assign_random_folds(len(occupied_blocks), v)[ranks] if method == "random" else systematic_folds
        )
        splits_by_repeat.append(make_spatial_splits(data, locations, folds, *margins))
    description = f"{len(splits_by_repeat[0])}-fold spatial block cross-validation"
    scheme = ResamplingScheme.from_call(
        spatial_block_cv, description, arguments | {"coords": locations.names}
    )
    return build_repeated_set(splits_by_repeat, scheme, "Fold")


@scheme_verb
def spatial_clustering_cv(
    data: pd.DataFrame,
    coords: Selection,
    v: int = 10,
    cluster_function: ClusterFunction = "kmeans",
    radius: float | None = None,
    buffer: float | None = None,
    *,
    repeats: int = 1,
    distance_function: DistanceFunction | None = None,
    is_lat_lon: bool = False,
    **options: Any,
) -> ResampleSet:
    """Create cross-validation folds that are clusters of nearby rows.

    Each resample assesses one region, so it measures how a model performs in an area without training rows.
    The distances of all pairs are computed, so the limit is 12,000 rows. `autoplot` maps the folds.

    Parameters
    ----------
    {clustering.coords}
    v : int, default {default}
        The number of clusters, at least 2.
    {clustering.cluster_function}
    {clustering.buffer}
    repeats : int, default {default}
        The number of times to cluster the rows.
    distance_function : callable, optional
        A function of `data` that returns the distances to cluster on, as a square matrix or from SciPy's
        `pdist`. The default is the distance between the locations.
    {clustering.is_lat_lon}
    {clustering.cluster_options}

    {resampling.returns_repeated_set}

    See Also
    --------
    spatial_block_cv, clustering_cv

    Examples
    --------
    >>> set_seed(1)
    >>> spatial_clustering_cv(load_data("ames").head(300), ["Longitude", "Latitude"], v=3, is_lat_lon=True)
    # 3-fold spatial cross-validation
                  splits     id
    0   <split [205/95]>  Fold1
    1   <split [206/94]>  Fold2
    2  <split [189/111]>  Fold3

    """
    arguments = {name: value for name, value in locals().items() if name != "options"} | options
    data, margins = snapshot_frame(data), check_margins(radius, buffer)
    locations = Locations.from_frame(data, coords, is_lat_lon)
    v, repeats = check_cluster_folds(len(data), v, repeats)
    if distance_function is None:
        distances = locations.compute_distances()
    elif callable(distance_function):
        distances = to_condensed_distances(distance_function(data), len(data), "distance_function")
    else:
        raise make_argument_error("distance_function", "a function or None", distance_function)
    splits_by_repeat = [
        make_spatial_splits(data, locations, folds, *margins)
        for folds in assign_cluster_folds(distances, v, repeats, cluster_function, options)
    ]
    scheme = ResamplingScheme.from_call(
        spatial_clustering_cv, f"{v}-fold spatial cross-validation", arguments | {"coords": locations.names}
    )
    return build_repeated_set(splits_by_repeat, scheme, "Fold")


@scheme_verb
def spatial_initial_split(
    data: pd.DataFrame,
    prop_test: float | None = None,
    strategy: str | Callable[..., ResampleSet] = "spatial_block_cv",
    *,
    coords: Selection,
    prop: float | None = None,
    **options: Any,
) -> Split:
    """Split the data into training and test rows by location.

    The rows are divided into about 1 / `prop_test` spatial folds, and a random fold is the test set. Its size
    is therefore only approximately `prop_test`. `autoplot` maps the split.

    Parameters
    ----------
    {resampling.data}
    prop_test : float, optional
        The fraction of the rows to test on, at most 2/3. It is required unless `prop` is given.
    strategy : callable or str, default {default}
        `spatial_block_cv` or `spatial_clustering_cv`, or its name.
    coords : selection
        The two numeric columns of coordinates: x and then y, or longitude and then latitude.
    prop : float, optional
        The name of `prop_test` in tidysdm 1.0. Unlike in `initial_split`, it is the fraction for testing.
    **options
        Other arguments of `strategy`, such as `buffer`.

    {resampling.returns_split}

    Examples
    --------
    >>> set_seed(1)
    >>> spatial_initial_split(load_data("ames"), 1 / 5, spatial_block_cv, coords=["Longitude", "Latitude"])
    <Training/Testing/Total>
    <2214/716/2930>

    """
    if (prop_test is None) == (prop is None) or "v" in options:
        raise UsageError("spatial_initial_split() needs one of `prop_test` and `prop`, which sets `v`.")
    fraction = check_number("prop_test", prop if prop_test is None else prop_test, 0, 1, inclusive=False)
    if (v := round(1 / fraction)) < 2:
        raise ArgumentError(
            f"`prop_test` is the fraction for testing, and must be at most 2/3, not {fraction:g}."
        )
    strategies = {function.__name__: function for function in (spatial_block_cv, spatial_clustering_cv)}
    resample = strategy if callable(strategy) else strategies[check_choice("strategy", strategy, strategies)]
    splits = resample(data, coords, v=v, **options)["splits"].tolist()
    split = splits[sample_int(len(splits), 1)[0]]
    split.partition_names, split.labels = INITIAL_PARTITION_NAMES, {}
    return split
