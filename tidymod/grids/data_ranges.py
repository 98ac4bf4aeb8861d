"""Functions that compute the unknown bounds of a parameter's range from the predictors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, format_list
from tidymod.core.validation import check_bool, check_number, make_argument_error
from tidymod.data.pandas_interop import get_frame_schema
from tidymod.dsl.pipe import verb
from tidymod.grids.parameter import Parameter, Quantitative
from tidymod.grids.parameter_accessors import check_quantitative, is_unknown
from tidymod.rng.stream import draw_seed, sample_int, using_seed


def _get_predictor_shape(x: Any) -> tuple[int, int]:
    if not isinstance(x, pd.DataFrame | np.ndarray) or x.ndim != 2:
        raise make_argument_error("x", "a frame of predictors", x)
    if 0 in x.shape:
        raise DataError(f"A range cannot be set from data with {x.shape[0]} rows and {x.shape[1]} columns.")
    return x.shape


def _set_unknown_bounds(
    object: Parameter, function_name: str, log_vals: bool, upper: int, lower: int | None = None
) -> Quantitative:
    """Return the parameter with the bounds `lower` and `upper`, unless its upper bound is known."""
    parameter = check_quantitative(object, function_name)
    if not is_unknown(parameter.range[1]):
        return parameter
    scale = math.log10 if check_bool("log_vals", log_vals) else int
    low = parameter.range[0] if lower is None else scale(max(lower, 1))
    high = scale(max(upper, 1))
    return parameter.with_range([low if is_unknown(low) else min(low, high), high])


@verb(Parameter)
def get_p(object: Parameter, x: pd.DataFrame | np.ndarray, log_vals: bool = False) -> Quantitative:
    """Set an unknown upper bound to the number of columns in `x`.

    `finalize` calls it for `mtry`, `num_comp` and `num_terms`.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.predictors}
    {grids.log_vals}

    Returns
    -------
    {grids.finalized}

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_p(mtry(), cars)
    # Randomly Selected Predictors (quantitative)
    Range: [1, 10]
    """
    return _set_unknown_bounds(object, "get_p", log_vals, _get_predictor_shape(x)[1])


@verb(Parameter)
def get_log_p(object: Parameter, x: pd.DataFrame | np.ndarray) -> Quantitative:
    """Set an unknown upper bound to the base-10 logarithm of the number of columns in `x`.

    `finalize` calls it for `mtry_long`.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.predictors}

    Returns
    -------
    {grids.finalized}

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_log_p(mtry_long(), cars)
    # Randomly Selected Predictors (quantitative)
    Transformer: log-10
    Range (transformed scale): [0, 1]
    """
    return get_p(object, x, log_vals=True)


@verb(Parameter)
def get_n_frac(
    object: Parameter, x: pd.DataFrame | np.ndarray, log_vals: bool = False, frac: float = 1 / 3
) -> Quantitative:
    """Set an unknown upper bound to a fraction of the number of rows in `x`.

    The bound is rounded down, and is at least 1. `finalize` calls it for `min_n`.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.predictors}
    {grids.log_vals}
    frac : float, default {default}
        The fraction of the rows, from 0 to 1.

    Returns
    -------
    {grids.finalized}

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_n_frac(min_n([2, unknown()]), cars, frac=0.25)
    Minimal Node Size (quantitative)
    Range: [2, 8]
    """
    return _set_unknown_bounds(
        object, "get_n_frac", log_vals, int(_get_predictor_shape(x)[0] * check_number("frac", frac, 0, 1))
    )


@verb(Parameter)
def get_n(object: Parameter, x: pd.DataFrame | np.ndarray, log_vals: bool = False) -> Quantitative:
    """Set an unknown upper bound to the number of rows in `x`.

    Use it for a parameter that counts rows, such as a number of neighbors.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.predictors}
    {grids.log_vals}

    Returns
    -------
    {grids.finalized}

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_n(neighbors([1, unknown()]), cars)
    # Nearest Neighbors (quantitative)
    Range: [1, 32]
    """
    return get_n_frac(object, x, log_vals, frac=1)


@verb(Parameter)
def get_n_frac_range(
    object: Parameter,
    x: pd.DataFrame | np.ndarray,
    log_vals: bool = False,
    frac: Sequence[float] = (0.1, 0.5),
) -> Quantitative:
    """Set an unknown range to two fractions of the number of rows in `x`.

    Each bound is rounded down, and is at least 1. `finalize` calls it for `sample_size`.

    Parameters
    ----------
    {grids.numeric_parameter}
    {grids.predictors}
    {grids.log_vals}
    frac : pair of float, default {default}
        The fractions of the rows that give the lower and the upper bound.

    Returns
    -------
    {grids.finalized}

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_n_frac_range(sample_size(), cars, frac=(0.25, 0.75))
    # Observations Sampled (quantitative)
    Range: [8, 24]
    """
    if np.shape(frac) != (2,):
        raise make_argument_error("frac", "two fractions", frac)
    lower, upper = sorted(
        int(_get_predictor_shape(x)[0] * check_number("frac", fraction, 0, 1)) for fraction in frac
    )
    return _set_unknown_bounds(object, "get_n_frac_range", log_vals, upper, lower)


@verb(Parameter)
def get_rbf_range(object: Parameter, x: pd.DataFrame | np.ndarray, seed: int | None = None) -> Quantitative:
    """Set the range of a radial kernel's sigma from the distances between random pairs of rows.

    The bounds are the reciprocals of the 90th and 10th percentiles of the squared distances. Rows with
    missing values are dropped, and the columns are standardized unless one is constant. `finalize` calls it
    for `rbf_sigma`.

    Parameters
    ----------
    {grids.numeric_parameter}
    x : DataFrame or 2-D array
        The predictors, which must be numeric or boolean.
    seed : int, optional
        The seed for sampling the pairs. By default it is drawn from the random stream.

    Returns
    -------
    Quantitative
        A copy with both bounds replaced, even if they were known.

    Examples
    --------
    >>> cars = load_data("mtcars") >> select(-_.mpg)
    >>> get_rbf_range(rbf_sigma(), cars, seed=1)
    Radial Basis Function sigma (quantitative)
    Transformer: log-10
    Range (transformed scale): [-1.494347, -0.9464422]
    """
    _get_predictor_shape(x)
    frame = pd.DataFrame(x)
    numeric_types = ("double", "integer", "logical")
    if non_numeric_names := [
        name for name, field in get_frame_schema(frame).items() if field.kind not in numeric_types
    ]:
        raise DataError(
            f"The range of `{object.name}` needs numeric predictors, not {format_list(non_numeric_names)}."
        )
    values = frame.to_numpy(dtype=float, na_value=np.nan)
    values = values[~np.isnan(values).any(axis=1)]
    row_count = len(values)
    if row_count > 1 and (std := values.std(axis=0, ddof=1)).all():
        values = values / std
    with using_seed(draw_seed(10**5) if seed is None else seed):
        first, second = (sample_int(row_count, row_count // 2, replace=True) for _ in range(2))
    distances = np.square(values[first] - values[second]).sum(axis=1)
    if not distances.any():
        raise DataError(f"The range of `{object.name}` needs complete rows that differ from each other.")
    bounds = 1 / np.quantile(distances[distances > 0], [0.9, 0.1])
    parameter = check_quantitative(object, "get_rbf_range")
    return parameter.with_range(parameter.apply_transform(bounds))
