"""Verbs that concatenate frames by rows or by columns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.core.validation import check_string, make_argument_error
from tidymod.data.nested_frames import holds_objects
from tidymod.data.pandas_interop import check_frame, get_column_indices
from tidymod.dataframes.constructors import tibble
from tidymod.dataframes.options import resolve_options
from tidymod.dataframes.verb_context import (
    FRAME_TYPES,
    VerbContext,
    build_frame_without_copy,
    check_unique_names,
)
from tidymod.dsl.aliases import Frame, Scalar, Vector
from tidymod.dsl.evaluation_operators import (
    as_series,
    concatenate_series,
    copy_into_frame,
    recycle_value,
    take_series,
)
from tidymod.dsl.pipe import verb

_CONTAINERS = (list, tuple, dict, pd.Series)
_MAX_CHECKED_FRAMES = 8


def _is_collection(value: Any) -> bool:
    """Return whether `value` is a collection of inputs to bind, rather than a single row or column."""
    if not isinstance(value, _CONTAINERS) or (isinstance(value, pd.Series) and not holds_objects(value)):
        return False
    items = value.values() if isinstance(value, dict) else value
    item_types = FRAME_TYPES if isinstance(value, dict) else (*FRAME_TYPES, dict, pd.Series)
    return not len(value) or any(isinstance(item, item_types) for item in items)


def _flatten_inputs(args: Sequence[Any], named: Mapping[str, Any]) -> list[tuple[Any, Any]]:
    """Return a (label, input) pair for each input to bind. An unnamed input has the label None."""
    pairs: list[tuple[Any, Any]] = []
    for arg in args:
        if not _is_collection(arg):
            pairs.append((None, arg))
        else:
            pairs += arg.items() if isinstance(arg, dict) else [(None, item) for item in arg]
    return [(label, part) for label, part in (*pairs, *named.items()) if part is not None]


def _has_multiple_inputs(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    named = [value for name, value in kwargs.items() if name != "_id"]
    if not args:
        return sum(isinstance(value, FRAME_TYPES) for value in named) > 1
    return len(args) + len(named) > 1 or _is_collection(args[0])


_bind_verb = verb(*FRAME_TYPES, *_CONTAINERS, ready=_has_multiple_inputs)


def _concatenate_uniform_frames(frames: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """Concatenate `frames` with pandas, or return None if their names or types need to be reconciled."""
    labels, dtypes = frames[0].columns, frames[0].dtypes.tolist()
    if not all(frame.columns.equals(labels) for frame in frames):
        return None
    # Reading every frame's dtypes costs more than the concatenation. A conflict shows in the result's
    # dtypes instead, unless a column already holds objects.
    checked_frames = frames[1:] if np.dtype(object) in dtypes else frames[1:_MAX_CHECKED_FRAMES]
    if any(frame.dtypes.tolist() != dtypes for frame in checked_frames):
        return None
    stacked = pd.concat(frames, ignore_index=True)
    return stacked if stacked.dtypes.tolist() == dtypes else None


def concatenate_frames(frames: Sequence[pd.DataFrame], verb_name: str) -> pd.DataFrame:
    """Concatenate the rows of `frames`, matching columns by name. The result has a new RangeIndex."""
    frames = [frame if type(frame) is pd.DataFrame else pd.DataFrame(frame) for frame in frames]
    if not frames:
        return pd.DataFrame()
    names = list(get_column_indices(frames[0]))
    if (stacked := _concatenate_uniform_frames(frames)) is not None:
        return stacked.set_axis(names, axis=1)
    verb_contexts = [VerbContext(frame) for frame in frames]
    columns = {}
    for name in dict.fromkeys(name for verb_context in verb_contexts for name in verb_context):
        parts = [
            verb_context[name] if name in verb_context else recycle_value(np.nan, verb_context.row_count)
            for verb_context in verb_contexts
        ]
        try:
            columns[name] = concatenate_series(parts)
        except DataError as error:
            raise DataError(f"{verb_name}(), column {name!r}: {error}") from None
    return build_frame_without_copy(columns, sum(map(len, frames)))


def _to_row_frame(part: Any) -> pd.DataFrame:
    if isinstance(part, dict | pd.Series):
        return tibble(dict(part))
    return check_frame(part, "each argument of bind_rows()")


def _insert_labels(
    result: pd.DataFrame, name: str, labels: pd.Series, parts: Sequence[pd.DataFrame], verb_name: str
) -> None:
    """Insert the first column `name`, which repeats each part's label for each of its rows."""
    check_unique_names([name, *result.columns], verb_name)
    part_indices = np.repeat(np.arange(len(parts)), np.array([len(part) for part in parts], dtype=int))
    result.insert(0, name, take_series(labels, part_indices))


@resolve_options("id")
@_bind_verb
def bind_rows(
    *frames: Frame | Vector | Mapping[Any, Any] | None,
    _id: str | None = None,
    **named: Frame | Vector | Mapping[Any, Any] | None,
) -> pd.DataFrame:
    """Stack frames, matching their columns by name.

    A column that a frame lacks is missing in its rows. Factor levels are merged, and text cannot be combined
    with numbers. With two inputs or a list the verb runs at once, so pipe into several frames with
    `bind_rows(_, a, b)`.

    Parameters
    ----------
    *frames : DataFrame, list or dict
        Frames, or lists or dicts of them. A dict or Series of values is one row, and None is skipped.
    _id : str, optional
        The name of a new first column that holds each frame's name, or else its number from 1, as text.
    **named : DataFrame
        Further frames, whose keywords are their names in `_id`.

    Returns
    -------
    DataFrame
        All the rows, indexed from 0, with the grouping of the first frame.

    See Also
    --------
    bind_cols, map_dfr

    Examples
    --------
    >>> bind_rows(old=tibble(x=[1, 2]), new=tibble(x=[3], y=["a"]), _id="source")
      source  x    y
    0    old  1  NaN
    1    old  2  NaN
    2    new  3    a
    """
    pairs = _flatten_inputs(frames, named)
    parts = [_to_row_frame(part) for _label, part in pairs]
    result = concatenate_frames(parts, "bind_rows")
    if _id is not None:
        labels = [str(i if label is None else label) for i, (label, _part) in enumerate(pairs, start=1)]
        _insert_labels(result, check_string("_id", _id), pd.Series(labels, dtype="str"), parts, "bind_rows")
    return (
        VerbContext(pairs[0][1]).build_result(result)
        if pairs and isinstance(pairs[0][1], FRAME_TYPES)
        else result
    )


@verb(*_CONTAINERS, np.ndarray)
def list_rbind(
    x: Sequence[Any] | Mapping[Any, Any] | pd.Series | np.ndarray, *, names_to: str | None = None
) -> pd.DataFrame:
    """Stack a list of frames, matching their columns by name.

    Use it after `map_list`. Columns are combined as in `bind_rows`.

    Parameters
    ----------
    x : list, dict or Series
        The frames. None is skipped.
    names_to : str, optional
        The name of a new first column that holds each frame's dict key, or else its number from 1.

    Returns
    -------
    DataFrame
        All the rows, indexed from 0, with the grouping of the first frame.

    See Also
    --------
    bind_rows, map_dfr

    Examples
    --------
    >>> [tibble(x=[1, 2]), tibble(x=[3])] >> list_rbind(names_to="part")
       part  x
    0     1  1
    1     1  2
    2     2  3

    """
    pairs = x.items() if isinstance(x, Mapping) else enumerate(x, start=1)
    frames = {label: frame for label, frame in pairs if frame is not None}
    parts = [check_frame(frame, "each item of list_rbind()") for frame in frames.values()]
    result = concatenate_frames(parts, "list_rbind")
    if names_to is not None:
        _insert_labels(result, check_string("names_to", names_to), as_series([*frames]), parts, "list_rbind")
    return VerbContext(next(iter(frames.values()))).build_result(result) if frames else result


def _to_named_series(label: Any, part: Any) -> list[tuple[str, pd.Series]]:
    if isinstance(part, (*FRAME_TYPES, dict)):
        return list(VerbContext(tibble(part) if isinstance(part, dict) else part).items())
    if label is None and np.ndim(part) == 0:
        raise make_argument_error("each argument of bind_cols()", "a frame or a column", part)
    label = getattr(part, "name", None) if label is None else label
    return [("" if label is None else str(label), as_series(part))]


@resolve_options()
@_bind_verb
def bind_cols(
    *frames: Frame | Vector | Mapping[Any, Any] | None, **columns: Frame | Vector | Scalar | None
) -> pd.DataFrame:
    """Put frames and columns side by side, matching their rows by position.

    Index labels are ignored, and an input with one row is recycled. A duplicate name gets its column number
    as a suffix, as in "x...3". With two inputs or a list the verb runs at once, so pipe into several frames
    with `bind_cols(_, a, b)`.

    Parameters
    ----------
    *frames : DataFrame, Series, list or dict
        Frames, columns, or lists or dicts of them. None is skipped.
    **columns : array-like or scalar
        Further columns by name.

    Returns
    -------
    DataFrame
        All the columns, with the index and grouping of the first frame.

    See Also
    --------
    bind_rows, left_join

    Examples
    --------
    >>> tibble(x=[1, 2]) >> bind_cols(tibble(y=["a", "b"]))
       x  y
    0  1  a
    1  2  b
    """
    pairs = _flatten_inputs(frames, columns)
    named_series = [column for label, part in pairs for column in _to_named_series(label, part)]
    row_counts = list(dict.fromkeys(len(column) for _name, column in named_series if len(column) != 1)) or [
        min(len(named_series), 1)
    ]
    if len(row_counts) > 1:
        raise DataError(
            f"bind_cols() needs equal numbers of rows, but found {row_counts[0]:,} and {row_counts[1]:,}."
        )
    name_counts = Counter(name for name, _column in named_series)
    unique_columns = {
        name if name and name_counts[name] == 1 else f"{name}...{number}": recycle_value(
            column, row_counts[0]
        )
        for number, (name, column) in enumerate(named_series, start=1)
    }
    result = copy_into_frame(unique_columns, pd.RangeIndex(row_counts[0]))
    if not (pairs and isinstance(pairs[0][1], FRAME_TYPES)):
        return result
    verb_context = VerbContext(pairs[0][1])
    if verb_context.row_count == len(result):
        result.index = verb_context.source.index.view()
    return verb_context.build_result(result)
