"""purrr's map functions, for columns that contain splits, frames or models."""

import functools
import operator
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import describe_value, make_argument_error
from tidymod.data.nested_frames import make_cell_array
from tidymod.data.pandas_interop import make_object_array
from tidymod.dataframes.concatenation import bind_rows
from tidymod.dataframes.options import resolve_options
from tidymod.dsl.aliases import ColumnResult, Vector
from tidymod.dsl.evaluation_operators import (
    VECTOR_TYPES,
    as_series,
    get_common_size,
    recycle_value,
    standardize_dtype,
    wrap_array,
)
from tidymod.dsl.pipe import PendingCall, verb
from tidymod.dsl.siuba_adapter import Symbolic, as_function, defer_call, is_symbolic

type ItemCollection = Symbolic | Vector | Mapping[Any, Any] | pd.DataFrame
type ItemFunction = Callable[..., Any] | PendingCall | Symbolic | str | int

_COLLECTIONS = (*VECTOR_TYPES, Mapping, pd.DataFrame)
# By result type: the description for error messages and the accepted Python types.
_RESULT_TYPES: dict[str, tuple[str, Any]] = {
    "dbl": ("one number", Real | np.bool_),
    "int": ("one integer", Integral),
    "chr": ("one string", str),
    "lgl": ("True or False", bool | np.bool_),
}


def _has_collection_and_function(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    has_function = len(args) > 1 or "f" in kwargs
    return has_function and bool(args) and (isinstance(args[0], _COLLECTIONS) or is_symbolic(args[0]))


_map_verb = verb(*_COLLECTIONS, ready=_has_collection_and_function)


def _bind_function(f: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Callable[..., Any]:
    if is_symbolic(f):
        f = as_function(f)
    elif isinstance(f, PendingCall):
        f = f.__rrshift__
    elif isinstance(f, str | int):
        f = operator.itemgetter(f)
    elif not callable(f):
        raise make_argument_error("f", "a function, a pending verb or a key", f)
    return functools.partial(_call_with_items, f, args, kwargs)


def _call_with_items(
    f: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], *items: Any
) -> Any:
    return f(*items, *args, **kwargs)


def _to_item_series(x: Any) -> pd.Series:
    if isinstance(x, Mapping | pd.DataFrame):
        return pd.Series(make_object_array([x[key] for key in x]), index=list(x), dtype=object)
    return x if isinstance(x, pd.Series) else pd.Series(make_object_array(list(x)), dtype=object)


def _check_scalar_result(result: Any, result_type: str, position: int) -> Any:
    if isinstance(result, pd.Series | pd.DataFrame | np.ndarray) and result.size == 1:
        result = np.asarray(result).item()
    expected, types = _RESULT_TYPES[result_type]
    if pd.api.types.is_scalar(result) and pd.isna(result):
        return np.nan
    if not isinstance(result, types):
        raise DataError(
            f"map_{result_type}() needs {expected} per item, but item {position} gave "
            f"{describe_value(result)}."
        )
    return result


def map_collections(result_type: str, function: Callable[..., Any], *collections: Any) -> Any:
    """Apply `function` to the zipped items of `collections`, and convert the results to `result_type`."""
    if any(map(is_symbolic, collections)):
        return defer_call(map_collections, result_type, function, *collections)
    columns = [_to_item_series(collection) for collection in collections]
    size = get_common_size(columns)
    results = [
        function(*items) for items in zip(*(recycle_value(column, size) for column in columns), strict=True)
    ]
    if result_type == "list":
        values = wrap_array(make_cell_array(results))
    else:
        scalars = [
            _check_scalar_result(result, result_type, position) for position, result in enumerate(results)
        ]
        values = (
            pd.Series(scalars, dtype=float) if result_type == "dbl" else standardize_dtype(as_series(scalars))
        )
    return values.set_axis(columns[0].index) if len(columns[0]) == size else values


vars(map_collections)["ignores_groups"] = True


def _make_map_verb(result_type: str) -> Any:
    def map_items(x: ItemCollection, /, f: ItemFunction, *args: Any, **kwargs: Any) -> ColumnResult:
        return map_collections(result_type, _bind_function(f, args, kwargs), x)

    map_items.__name__ = map_items.__qualname__ = f"map_{result_type}"
    return _map_verb(map_items)


map_list = _make_map_verb("list")
map_list.__doc__ = """Apply a function to each item, and keep the results as objects.

    This is purrr's `map`. Use it in `mutate` to make a column of frames, models or other objects.

    Parameters
    ----------
    {dataframes.map_options}

    Returns
    -------
    Series
        The results, with dtype object and the index or keys of `x`.

    See Also
    --------
    map_dbl, map_dfr, map2, unnest

    Examples
    --------
    >>> nested = load_data("mtcars") >> group_nest(_.am)
    >>> nested >> mutate(best=map_list(_.data, slice_max(_.mpg, n=2))) >> pull(_.best) >> map_int(len)
    0    2
    1    2
    dtype: int64
    """

map_dbl = _make_map_verb("dbl")
map_dbl.__doc__ = """Apply a function that returns one number to each item.

    Use it in `mutate` to compute a statistic from a column of splits, frames or models. Any other result is
    an error.

    Parameters
    ----------
    {dataframes.map_options}

    Returns
    -------
    Series
        Floats, with the index or keys of `x`.

    See Also
    --------
    map_list, map2_dbl

    Examples
    --------
    >>> nested = load_data("mtcars") >> group_nest(_.am)
    >>> nested >> transmute(_.am, mpg=map_dbl(_.data, lambda rows: rows["mpg"].median()))
        am   mpg
    0  0.0  17.3
    1  1.0  22.8
    """

map_int = _make_map_verb("int")
map_int.__doc__ = """Apply a function that returns one integer to each item.

    Any other result is an error, except a missing value.

    Parameters
    ----------
    {dataframes.map_options}

    Returns
    -------
    Series
        Integers, or floats if a result is missing, with the index or keys of `x`.

    See Also
    --------
    map_list, map_dbl

    Examples
    --------
    >>> load_data("mtcars") >> group_nest(_.am) >> transmute(_.am, rows=map_int(_.data, len))
        am  rows
    0  0.0    19
    1  1.0    13
    """

map_chr = _make_map_verb("chr")
map_chr.__doc__ = """Apply a function that returns one string to each item.

    Any other result is an error, except a missing value.

    Parameters
    ----------
    {dataframes.map_options}

    Returns
    -------
    Series
        Text, with the index or keys of `x`.

    See Also
    --------
    map_list

    Examples
    --------
    >>> map_chr([{"name": "lm"}, {"name": "glmnet"}], "name").tolist()
    ['lm', 'glmnet']
    """

map_lgl = _make_map_verb("lgl")
map_lgl.__doc__ = """Apply a function that returns True or False to each item.

    Any other result is an error, except a missing value. Use it in `filter` to test a column of objects.

    Parameters
    ----------
    {dataframes.map_options}

    Returns
    -------
    Series
        Booleans, with the index or keys of `x`.

    See Also
    --------
    map_list

    Examples
    --------
    >>> map_lgl(tibble(a=[1, None], b=[1, 2]), lambda column: column.hasnans)
    a     True
    b    False
    dtype: bool
    """


@resolve_options("id")
@_map_verb
def map_dfr(
    x: ItemCollection,
    /,
    f: ItemFunction,
    *args: Any,
    _id: str | None = None,
    **kwargs: Any,
) -> pd.DataFrame:
    """Apply a function that returns a frame to each item, and stack the results.

    It is `map_list` followed by `bind_rows`.

    Parameters
    ----------
    {dataframes.map_options}
    _id : str, optional
        The name of a new first column that holds each item's key, or else its number from 1, as text.

    Returns
    -------
    DataFrame
        The rows of all the results, indexed from 0.

    See Also
    --------
    map_list, bind_rows

    Examples
    --------
    >>> map_dfr({"a": [1, 2], "b": [5, 9]}, lambda x: tibble(low=min(x), high=max(x)), _id="name")
      name  low  high
    0    a    1     2
    1    b    5     9
    """
    map_rows = functools.partial(_map_and_bind_rows, _bind_function(f, args, kwargs), _id)
    return defer_call(map_rows, x) if is_symbolic(x) else map_rows(x)


def _map_and_bind_rows(function: Callable[..., Any], id_column: str | None, x: Any) -> Any:
    results = map_collections("list", function, x)
    has_keys = isinstance(x, Mapping | pd.DataFrame)
    labels = map(str, results.index if has_keys else range(1, len(results) + 1))
    return bind_rows([], _id=id_column, **dict(zip(labels, results, strict=True)))


def map2(
    x: ItemCollection,
    y: ItemCollection,
    f: ItemFunction,
    *args: Any,
    **kwargs: Any,
) -> ColumnResult:
    """Apply a function to each pair of items, and keep the results as objects.

    Use it in `mutate` to combine two columns of objects, such as models and their splits.

    Parameters
    ----------
    {dataframes.map2_options}

    Returns
    -------
    Series
        The results, with dtype object and the index or keys of `x`.

    See Also
    --------
    map2_dbl, map_list

    Examples
    --------
    >>> map2(["a", "b"], [1, 2], lambda text, count: [text] * count).tolist()
    [['a'], ['b', 'b']]
    """
    return map_collections("list", _bind_function(f, args, kwargs), x, y)


def map2_dbl(
    x: ItemCollection,
    y: ItemCollection,
    f: ItemFunction,
    *args: Any,
    **kwargs: Any,
) -> ColumnResult:
    """Apply a function that returns one number to each pair of items.

    Parameters
    ----------
    {dataframes.map2_options}

    Returns
    -------
    Series
        Floats, with the index or keys of `x`.

    See Also
    --------
    map2, map_dbl

    Examples
    --------
    >>> tibble(a=[1, 5], b=[4, 2]) >> mutate(larger=map2_dbl(_.a, _.b, max))
       a  b  larger
    0  1  4     4.0
    1  5  2     5.0
    """
    return map_collections("dbl", _bind_function(f, args, kwargs), x, y)
