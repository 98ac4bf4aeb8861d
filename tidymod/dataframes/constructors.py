"""Frame constructors: by column, by row, or as a Cartesian product."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError
from tidymod.core.validation import check_cell_count, check_choice, check_string, make_argument_error
from tidymod.data.nested_frames import holds_objects
from tidymod.data.quantile_array import LEVEL_COLUMN, QUANTILE_COLUMN, QuantileArray
from tidymod.dataframes.assignments import format_error_prefix
from tidymod.dataframes.group_index import find_distinct_rows
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import (
    FRAME_TYPES,
    VerbContext,
    build_frame_without_copy,
    check_unique_names,
)
from tidymod.dsl.aliases import Expression, Frame, Scalar, Vector
from tidymod.dsl.evaluation import add_expression_context, as_expression, compute_node, resolve_names
from tidymod.dsl.evaluation_operators import (
    as_series,
    copy_into_frame,
    get_common_size,
    recycle_value,
    take_series,
)
from tidymod.dsl.matching import is_factor
from tidymod.dsl.pipe import verb
from tidymod.dsl.siuba_adapter import Symbolic, defer_call, is_symbolic


def split_column_sets(
    frames: tuple[Any, ...], named: Mapping[str, Any], verb_name: str
) -> list[dict[str, Any]]:
    """Split the arguments into column sets: one for each frame, and one for each other column."""
    column_sets: list[dict[str, Any]] = []
    for frame in frames:
        if isinstance(frame, Mapping):
            column_sets += [{str(name): value} for name, value in frame.items()]
        elif isinstance(frame, pd.Series) and frame.name is not None:
            column_sets.append({str(frame.name): frame})
        elif isinstance(frame, FRAME_TYPES):
            column_sets.append(dict(VerbContext(frame)))
        elif frame is not None:
            raise make_argument_error(f"each unnamed argument of {verb_name}()", "a frame or a dict", frame)
    column_sets += [{name: value} for name, value in named.items() if value is not None]
    check_unique_names([name for column_set in column_sets for name in column_set], verb_name)
    return column_sets


@resolve_options(unsupported=("rows",))
def tibble(
    *frames: Frame | pd.Series | Mapping[str, Expression] | Symbolic | None, **columns: Expression
) -> pd.DataFrame:
    """Build a frame from columns.

    Columns are built in order, and `_` reads those before. Single values are recycled, and vectors are
    matched by position. If the first column uses `_`, the call is deferred and `_` reads the enclosing verb's
    data, so that one expression can give several columns.

    Parameters
    ----------
    *frames : DataFrame, dict or Series
        Frames, dicts of columns, and named Series, whose columns come first.
    **columns : expression, array-like or scalar
        The columns by name. None is skipped.

    Returns
    -------
    DataFrame
        A plain pandas frame, indexed from 0.

    See Also
    --------
    tribble, as_tibble, expand_grid

    Examples
    --------
    >>> tibble(x=[1, 2, 3], squared=_.x ** 2, label="a")
       x  squared label
    0  1      1.0     a
    1  2      4.0     a
    2  3      9.0     a
    """
    if is_symbolic(next(iter((*frames, *columns.values())), None)):
        return defer_call(tibble, *frames, **columns)
    new_columns: dict[str, pd.Series] = {}
    row_count = 1
    for column_set in split_column_sets(frames, columns, "tibble"):
        for name, value in column_set.items():
            expr = as_expression(value)
            with add_expression_context(expr, format_error_prefix("tibble", name)):
                new_columns[name] = as_series(
                    compute_node(resolve_names(expr, new_columns), new_columns, row_count)
                )
                previous_row_count = row_count
                row_count = get_common_size([range(row_count), new_columns[name]])
            for name_to_recycle in [name] if row_count == previous_row_count else new_columns:
                new_columns[name_to_recycle] = recycle_value(new_columns[name_to_recycle], row_count)
    return copy_into_frame(new_columns)


@verb(*FRAME_TYPES, dict, np.ndarray, pd.Series)
def as_tibble(
    x: Frame | dict[str, Any] | np.ndarray | pd.Series, rownames: str | None = None
) -> pd.DataFrame:
    """Convert a frame, a dict or a matrix to a plain frame.

    It removes the grouping, the index and any special class, such as that of a set of resamples.

    Parameters
    ----------
    x : DataFrame, dict, ndarray or Series
        The data. The columns of an array are named V1, V2 and so on, and a Series becomes the column `value`.
        Predicted quantiles become `.pred_quantile`, `.quantile_levels` and the row index `.row`.
    rownames : str, optional
        The name of a new first column that holds the old index. By default the index is dropped.

    Returns
    -------
    DataFrame
        A plain pandas frame, indexed from 0.

    See Also
    --------
    tibble

    Examples
    --------
    >>> load_data("mtcars") >> slice_max(_.mpg, n=2) >> select(_.mpg) >> as_tibble(rownames="row")
       row   mpg
    0   19  33.9
    1   17  32.4
    """
    if isinstance(x, pd.Series) and isinstance(quantiles := x.array, QuantileArray):
        rows = np.repeat(np.arange(len(x)), len(quantiles.levels))
        x = quantiles.to_long_frame()[[QUANTILE_COLUMN, LEVEL_COLUMN]].assign(**{".row": rows})
    elif isinstance(x, pd.Series):
        x = x.to_frame("value")
    elif isinstance(x, np.ndarray):
        x = pd.DataFrame(x).rename(columns=lambda position: f"V{position + 1}")
    if rownames is None or isinstance(x, dict):
        return tibble(x)
    return tibble({rownames: VerbContext(x).source.index.to_flat_index()}, x)


@verb(pd.Series, dict, list, tuple, range, np.ndarray, pd.Index)
def enframe(x: Vector | Mapping[Any, Any], name: str | None = "name", value: str = "value") -> pd.DataFrame:
    """Convert a vector or a dict to a frame of names and values.

    Use it to plot or join named results, such as coefficients.

    Parameters
    ----------
    x : Series, dict or array-like
        The values. The names are a dict's keys or a Series' index. Other vectors, and a Series whose index
        is unnamed and holds integers, are numbered from 1.
    name : str or None, default "name"
        The column for the names. None omits it.
    value : str, default "value"
        The column for the values.

    Returns
    -------
    DataFrame
        One row for each value, indexed from 0.

    See Also
    --------
    as_tibble, tibble

    Examples
    --------
    >>> enframe({"a": 1.5, "b": 2.0}, name="term")
      term  value
    0    a    1.5
    1    b    2.0

    """
    values = as_series(list(x.values()) if isinstance(x, Mapping) else x)
    names: Any = range(1, len(values) + 1)
    if isinstance(x, Mapping):
        names = list(x)
    elif isinstance(x, pd.Series) and (x.index.name is not None or x.index.dtype.kind not in "iu"):
        names = x.index.to_flat_index()
    name_column = {} if name is None else {check_string("name", name): as_series(names)}
    check_unique_names([*name_column, check_string("value", value)], "enframe")
    return copy_into_frame(name_column | {value: values})


def tribble(*cells: Any) -> pd.DataFrame:
    """Build a small frame row by row.

    Use it where a table is easier to read in the source than a list for each column.

    Parameters
    ----------
    *cells : str or scalar
        The column names, each starting with "~", and then the values of each row in turn.

    Returns
    -------
    DataFrame
        A plain pandas frame, indexed from 0.

    See Also
    --------
    tibble

    Examples
    --------
    >>> tribble("~x", "~y", 1, "a", 2, "b")
       x  y
    0  1  a
    1  2  b
    """
    is_name = [isinstance(cell, str) and cell.startswith("~") for cell in cells]
    column_count = [*is_name, False].index(False)
    if not column_count or len(cells) % column_count:
        raise ArgumentError(
            f'tribble() needs names such as "~x", then whole rows, but found {column_count} names and '
            f"{len(cells) - column_count} values."
        )
    check_unique_names([cell[1:] for cell in cells[:column_count]], "tribble")
    return tibble(
        {cells[index][1:]: list(cells[column_count + index :: column_count]) for index in range(column_count)}
    )


def _sort_and_deduplicate(column_set: dict[str, pd.Series]) -> dict[str, pd.Series]:
    columns = list(column_set.values())
    if len(columns) == 1 and is_factor(columns[0]):
        codes = [*range(len(columns[0].cat.categories)), *[-1] * columns[0].hasnans]
        return dict.fromkeys(column_set, pd.Series(pd.Categorical.from_codes(codes, dtype=columns[0].dtype)))
    if any(holds_objects(column) and not all(map(pd.api.types.is_scalar, column)) for column in columns):
        return column_set
    rows = find_distinct_rows(columns)
    return {name: take_series(column, rows) for name, column in column_set.items()}


def _build_cartesian_product(column_sets: list[dict[str, pd.Series]], vary: str = "slowest") -> pd.DataFrame:
    sizes = [len(next(iter(column_set.values()))) for column_set in column_sets]
    row_count = math.prod(sizes)
    check_cell_count(row_count * sum(map(len, column_sets)), f"The {row_count:,} combinations")
    columns: dict[str, pd.Series] = {}
    for index, column_set in enumerate(column_sets):
        before, after = math.prod(sizes[:index]), math.prod(sizes[index + 1 :])
        repeat_count, tile_count = (after, before) if vary == "slowest" else (before, after)
        rows = np.tile(np.repeat(np.arange(sizes[index]), repeat_count), tile_count)
        columns |= {name: take_series(column, rows) for name, column in column_set.items()}
    return build_frame_without_copy(columns, row_count)


def _to_series_sets(
    frames: tuple[Any, ...], named: Mapping[str, Any], verb_name: str
) -> list[dict[str, Any]]:
    column_sets = split_column_sets(frames, named, verb_name)
    return [
        {name: as_series(value) for name, value in column_set.items()}
        for column_set in column_sets
        if column_set
    ]


@resolve_options()
def expand_grid(
    *frames: Frame | pd.Series | Mapping[str, Expression] | None,
    _vary: str = "slowest",
    **columns: Vector | Scalar | None,
) -> pd.DataFrame:
    """Build a frame of every combination of the inputs.

    The values keep their order and their duplicates. Use it to write a tuning grid by hand.

    Parameters
    ----------
    *frames : DataFrame, dict or Series
        Frames, whose rows stay together, and dicts of columns or named Series.
    _vary : {"slowest", "fastest"}, default "slowest"
        How quickly the first column varies.
    **columns : array-like or scalar
        The values of each column, by name.

    Returns
    -------
    DataFrame
        One row for each combination, indexed from 0.

    See Also
    --------
    crossing, grid_regular

    Examples
    --------
    >>> expand_grid(penalty=[0.1, 0.01], mixture=[0, 1])
       penalty  mixture
    0     0.10        0
    1     0.10        1
    2     0.01        0
    3     0.01        1
    """
    check_choice("_vary", _vary, ("slowest", "fastest"))
    return _build_cartesian_product(_to_series_sets(frames, columns, "expand_grid"), _vary)


@resolve_options()
def crossing(
    *frames: Frame | pd.Series | Mapping[str, Expression] | None, **columns: Vector | Scalar | None
) -> pd.DataFrame:
    """Build a sorted frame of every distinct combination of the inputs.

    It is `expand_grid` with each input sorted and deduplicated first. A factor contributes all its levels,
    including unused ones. Text is sorted as `factor` sorts it.

    Parameters
    ----------
    *frames : DataFrame, dict or Series
        Frames, whose rows stay together, and dicts of columns or named Series.
    **columns : array-like or scalar
        The values of each column, by name.

    Returns
    -------
    DataFrame
        One row for each combination, indexed from 0. The first column varies slowest.

    See Also
    --------
    expand_grid

    Examples
    --------
    >>> crossing(x=[2, 1, 2], g=["b", "a"])
       x  g
    0  1  a
    1  1  b
    2  2  a
    3  2  b
    """
    return _build_cartesian_product(
        [_sort_and_deduplicate(column_set) for column_set in _to_series_sets(frames, columns, "crossing")]
    )
