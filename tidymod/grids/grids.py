"""Tuning grids: frames with one row per candidate and one column per parameter."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, format_list
from tidymod.core.validation import check_bool, check_choice, check_integer, check_number
from tidymod.dataframes.rows import filter as filter_rows
from tidymod.dsl.aliases import Expression
from tidymod.dsl.pipe import verb
from tidymod.grids import designs
from tidymod.grids.parameter import Parameter
from tidymod.grids.parameter_accessors import MAX_CANDIDATES
from tidymod.grids.parameters import ParameterCollection, ParameterSet, has_parameter_arguments, parameters
from tidymod.rng.stream import draw_seed, set_seed

_grid_verb = verb(ParameterSet, Parameter, ready=has_parameter_arguments)


def _collect_parameters(x: tuple[Any, ...], named: dict[str, Any], original: bool) -> dict[str, Parameter]:
    check_bool("original", original)
    for name, other in (("size", "levels"), ("levels", "size")):
        if name in named:
            raise ArgumentError(f"This grid has no argument `{name}`. Did you mean `{other}`?")
    return parameters(*x, **named).get_finalized_parameters()


def _build_grid(columns: Mapping[str, np.ndarray], condition: Any = None) -> pd.DataFrame:
    grid = pd.DataFrame(columns)
    if condition is not None:
        grid = filter_rows(grid, condition)
    return grid.drop_duplicates(ignore_index=True)


def _resolve_level_counts(levels: Any, ids: list[str]) -> list[int]:
    if isinstance(levels, Mapping):
        if set(levels) != set(ids):
            raise ArgumentError(f"`levels` must name exactly {format_list(ids)}, not {format_list(levels)}.")
        levels = [levels[id] for id in ids]
    counts = [check_integer("levels", count, 1, MAX_CANDIDATES) for count in np.atleast_1d(levels).tolist()]
    if len(counts) not in (1, len(ids)):
        raise ArgumentError(
            f"`levels` must hold one number, or one for each of {format_list(ids)}; it has {len(counts)}."
        )
    return counts * (len(ids) // len(counts))


@_grid_verb
def grid_regular(
    *x: ParameterCollection,
    levels: int | Sequence[int] | Mapping[str, int] = 3,
    original: bool = True,
    filter: Expression = None,
    **named: Parameter,
) -> pd.DataFrame:
    """Create a grid of every combination of evenly spaced parameter values.

    The values are evenly spaced on each parameter's transformed scale, and the first parameter varies
    fastest. The grid grows exponentially with the number of parameters, and is limited to 10,000,000
    candidates.

    Parameters
    ----------
    {grids.grid_parameters}
    levels : int, sequence of int or dict, default 3
        The number of values: one count for all parameters, one for each in order, or a dict by id.
    {grids.original}
    {grids.grid_filter}
    {grids.named_parameters}

    Returns
    -------
    {grids.grid}

    See Also
    --------
    grid_space_filling : Cover several parameters with fewer candidates.

    Examples
    --------
    >>> grid_regular(penalty([-3, -1]), mixture(), levels={"penalty": 3, "mixture": 2})
       penalty  mixture
    0    0.001      0.0
    1    0.010      0.0
    2    0.100      0.0
    3    0.001      1.0
    4    0.010      1.0
    5    0.100      1.0
    """
    parameters_by_id = _collect_parameters(x, named, original)
    counts = _resolve_level_counts(levels, list(parameters_by_id))
    values = [
        parameter.make_sequence(count, original)
        for parameter, count in zip(parameters_by_id.values(), counts, strict=True)
    ]
    if (total := math.prod(map(len, values))) > MAX_CANDIDATES:
        raise ArgumentError(
            f"That grid has {total:,} candidates; the limit is {MAX_CANDIDATES:,}. "
            "Use fewer levels, or grid_space_filling()."
        )
    crossed = np.meshgrid(*values, indexing="ij", copy=False)
    return _build_grid(
        {id: column.ravel("F") for id, column in zip(parameters_by_id, crossed, strict=True)}, filter
    )


@_grid_verb
def grid_random(
    *x: ParameterCollection,
    size: int = 5,
    original: bool = True,
    filter: Expression = None,
    **named: Parameter,
) -> pd.DataFrame:
    """Create a grid by sampling each parameter independently.

    The values are uniform on each parameter's transformed scale. After `set_seed`, the rows are those that R
    gives for the same seed.

    Parameters
    ----------
    {grids.grid_parameters}
    {grids.grid_size}
    {grids.original}
    {grids.grid_filter}
    {grids.named_parameters}

    Returns
    -------
    {grids.grid}

    See Also
    --------
    grid_space_filling : Avoid the clusters and gaps of independent draws.

    Examples
    --------
    >>> set_seed(1)
    >>> grid_random(trees(), min_n(), size=3)
       trees  min_n
    0   1017      2
    1   1860     35
    2    679     24
    """
    parameters_by_id = _collect_parameters(x, named, original)
    size = check_integer("size", size, 1, MAX_CANDIDATES)
    return _build_grid(
        {id: parameter.sample_values(size, original) for id, parameter in parameters_by_id.items()}, filter
    )


@_grid_verb
def grid_space_filling(
    *x: ParameterCollection,
    size: int = 5,
    type: str = "any",
    variogram_range: float = 0.5,
    iter: int = 1000,
    original: bool = True,
    **named: Parameter,
) -> pd.DataFrame:
    """Create a grid whose candidates cover the parameters' space evenly.

    A search uses it when `grid` is a number. For 2 to 10 parameters and up to 100 candidates it returns a
    published Latin hypercube, which involves no random numbers and has R's rows. Where there is no published
    design, it falls back to "max_entropy".

    Parameters
    ----------
    {grids.grid_parameters}
    {grids.grid_size}
    type : str, default "any"
        The design. The published ones are "audze_eglais", "max_min_l1", "max_min_l2" and "uniform", and "any"
        is the first of them that is available. "max_entropy" and "latin_hypercube" are random.
    {grids.entropy_options}
    {grids.original}
    {grids.named_parameters}

    Returns
    -------
    {grids.grid}

    See Also
    --------
    grid_regular, grid_random, grid_latin_hypercube, grid_max_entropy

    Examples
    --------
    >>> grid_space_filling(trees(), min_n(), size=4)
       trees  min_n
    0      1     14
    1    667     40
    2   1333      2
    3   2000     27
    """
    check_choice("type", type, ("any", *designs.STORED_DESIGN_TYPES, "max_entropy", "latin_hypercube"))
    parameters_by_id = _collect_parameters(x, named, original)
    size = check_integer("size", size, 1, MAX_CANDIDATES)
    correlation_range = check_number("variogram_range", variogram_range, 0, inclusive=False)
    iterations = check_integer("iter", iter, 0)
    if size == 1:
        return grid_random(parameters_by_id, size=1, original=original)
    ranks = designs.load_design_ranks(type, size, len(parameters_by_id))
    if ranks is not None:
        return _build_grid(
            {
                id: np.sort(np.resize(parameter.make_sequence(size, original), size))[rank]
                for (id, parameter), rank in zip(parameters_by_id.items(), ranks.T, strict=True)
            }
        )
    if type != "latin_hypercube" and size > designs.MAX_ENTROPY_POINTS:
        raise ArgumentError(
            f"A maximum-entropy design holds at most {designs.MAX_ENTROPY_POINTS:,} points, not {size:,}. "
            'Use type="latin_hypercube".'
        )
    # R reseeds the random stream here. Do the same, so that later draws match R's.
    set_seed(draw_seed(10**5))
    if type == "latin_hypercube":
        points = designs.sample_latin_hypercube(size, len(parameters_by_id))
    else:
        points = designs.sample_max_entropy(size, len(parameters_by_id), correlation_range, iterations)
    return _build_grid(
        {
            id: parameters_by_id[id].from_unit(u, original)
            for id, u in zip(parameters_by_id, points.T, strict=True)
        }
    )


@_grid_verb
def grid_latin_hypercube(
    *x: ParameterCollection, size: int = 3, original: bool = True, **named: Parameter
) -> pd.DataFrame:
    """Create a grid by Latin hypercube sampling.

    Each parameter's range is divided into `size` equal intervals, and each interval gets one random value.
    After `set_seed`, the rows are those that R gives for the same seed.

    Parameters
    ----------
    {grids.grid_parameters}
    {grids.grid_size}
    {grids.original}
    {grids.named_parameters}

    Returns
    -------
    {grids.grid}

    See Also
    --------
    grid_space_filling : Use a published design where there is one.

    Examples
    --------
    >>> set_seed(1)
    >>> grid_latin_hypercube(trees(), min_n(), size=4)
       trees  min_n
    0    938     33
    1    210     29
    2   1893      9
    3   1386     13
    """
    options: dict[str, Any] = {"size": size, "original": original, **named}
    return grid_space_filling(*x, type="latin_hypercube", **options)


@_grid_verb
def grid_max_entropy(
    *x: ParameterCollection,
    size: int = 3,
    original: bool = True,
    variogram_range: float = 0.5,
    iter: int = 1000,
    **named: Parameter,
) -> pd.DataFrame:
    """Create a grid of random candidates that are moved apart.

    Each iteration proposes a new position for one point, and accepts it if that increases the determinant of
    the points' spatial correlation matrix. The design holds at most 5,000 points. Its rows differ from R's,
    but later draws from the random stream are the same.

    Parameters
    ----------
    {grids.grid_parameters}
    size : int, default 3
        The number of candidates. Repeated rows are dropped, so there can be fewer.
    {grids.original}
    {grids.entropy_options}
    {grids.named_parameters}

    Returns
    -------
    {grids.grid}

    See Also
    --------
    grid_space_filling : Use a published design where there is one.

    Examples
    --------
    >>> set_seed(1)
    >>> grid_max_entropy(trees(), min_n(), size=4)
       trees  min_n
    0    777      2
    1   1959      9
    2    663     39
    3   1910     29
    """
    return grid_space_filling(
        *x,
        size=size,
        type="max_entropy",
        variogram_range=variogram_range,
        iter=iter,
        original=original,
        **named,
    )
