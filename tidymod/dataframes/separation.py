"""Verbs that split text columns and paste them together."""

import functools
import itertools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_count, format_list, warn
from tidymod.core.patterns import compile_separator
from tidymod.core.validation import check_bool, check_choice, check_integer, check_string, make_argument_error
from tidymod.data.factor_levels import format_level, to_label_list
from tidymod.data.index_ranges import concatenate_ranges
from tidymod.data.pandas_interop import STRING_DTYPE, infer_column_type, make_string_array
from tidymod.dataframes.group_index import factorize_by_appearance
from tidymod.dataframes.verb_context import (
    VerbContext,
    build_frame_without_copy,
    check_unique_names,
    frame_verb,
)
from tidymod.dsl.aliases import ColumnName, Frame, FrameResult, Selection
from tidymod.dsl.evaluation_operators import standardize_dtype, take_series, wrap_array
from tidymod.dsl.selector_nodes import select_single_name

_LOGICAL_BY_TEXT = dict.fromkeys(["T", "TRUE", "True", "true"], True) | dict.fromkeys(
    ["F", "FALSE", "False", "false"], False
)
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_NUMBER = re.compile(r"[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity|nan)", re.IGNORECASE)


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, pd.Timestamp):
        return str(value.tz_localize(None)).removesuffix(" 00:00:00")
    return format_level(value)


def _encode_as_text(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's index into the distinct values, or -1 where missing, and their texts."""
    codes, distinct_values = factorize_by_appearance(column)
    values = to_label_list(distinct_values)
    return codes, values if isinstance(column.dtype, pd.StringDtype) else list(map(_format_value, values))


def _convert_to_text(column: pd.Series, prefix: str, missing_text: str) -> Any:
    """Return a new `str` array with `prefix` before each value, and `missing_text` for missing values."""
    if column.dtype == STRING_DTYPE:
        texts = prefix + column.array if prefix else column.array.copy()
        return texts.fillna(missing_text) if texts.isna().any() else texts
    codes, texts = _encode_as_text(column)
    return make_string_array([*(prefix + text for text in texts), missing_text]).take(codes)


def _paste_columns(columns: list[pd.Series], sep: str, skips_missing: bool) -> pd.Series:
    # Values are prefixed with `sep`, so that a skipped value also skips its separator.
    prefixes = [sep if index or skips_missing else "" for index in range(len(columns))]
    parts = (
        _convert_to_text(column, prefix, "" if skips_missing else f"{prefix}NA")
        for column, prefix in zip(columns, prefixes, strict=True)
    )
    pasted = wrap_array(functools.reduce(operator.add, parts))
    return pasted.str.slice(len(sep)) if skips_missing else pasted


def _convert_type(column: pd.Series) -> pd.Series:
    """Convert text to logical values, integers or floats, if every value allows it. "NA" is missing."""
    column = column.mask(column == "NA")
    codes, texts = _encode_as_text(column)
    texts = [text.strip() for text in texts]
    present = [text for text in texts if text]
    parse: Callable[[str], Any]
    if all(text in _LOGICAL_BY_TEXT for text in present):
        parse, dtype = _LOGICAL_BY_TEXT.get, "boolean"
    elif all(map(_INTEGER.fullmatch, present)):
        parse, dtype = int, "Int64"
    elif all(map(_NUMBER.fullmatch, present)):
        parse, dtype = float, "float64"
    else:
        return column
    values = pd.Series([parse(text) if text else None for text in texts], dtype=dtype)
    return standardize_dtype(take_series(values, codes, fill=True))


def _split_at_pattern(texts: list[str], sep: str, max_split_count: int | None = None) -> list[list[str]]:
    pattern = compile_separator(sep)
    if max_split_count == 0:
        return [[text] for text in texts]
    # `split` also returns the text of each capturing group.
    return [pattern.split(text, max_split_count or 0)[:: pattern.groups + 1] for text in texts]


def _split_at_offsets(texts: list[str], sep: Any, piece_count: int) -> list[list[str]]:
    offsets = [check_integer("sep", offset) for offset in ([sep] if isinstance(sep, Real) else sep)]
    if len(offsets) != piece_count - 1:
        raise make_argument_error("sep", f"{piece_count - 1} offsets, one fewer than `into` has names", sep)
    bounds = list(itertools.pairwise([0, *offsets, None]))
    return [[text[start:stop] for start, stop in bounds] for text in texts]


class _Pieces:
    """The pieces of the distinct texts of a column, with each row's offset into them and its piece count."""

    def __init__(self, codes: np.ndarray, piece_lists: Sequence[Sequence[str | None]]) -> None:
        piece_lists = [*piece_lists, [None]]  # code -1 selects one missing piece
        counts = np.array([len(pieces) for pieces in piece_lists])
        self.values = pd.Series(list(itertools.chain.from_iterable(piece_lists)), dtype="str")
        self.starts, self.counts = (np.cumsum(counts) - counts)[codes], counts[codes]

    def take(self, indices: np.ndarray, convert: bool) -> pd.Series:
        column = take_series(self.values, indices, fill=True)
        return _convert_type(column) if check_bool("convert", convert) else column


def _warn_about_rows(mask: np.ndarray, piece_count: int, problem: str) -> None:
    if rows := np.flatnonzero(mask).tolist():
        warn(
            f"separate() expected {piece_count} pieces. {problem} in {format_count(len(rows), 'row')}, at "
            f"the indices {format_list(rows)}."
        )


def _build_spliced_result(
    verb_context: VerbContext, new_columns: Mapping[str, pd.Series], index: int, removed_names: list[str]
) -> FrameResult:
    """Insert `new_columns` at `index`, replacing columns of the same name, and drop `removed_names`."""
    names, excluded_names = list(verb_context), {*removed_names, *new_columns}
    before, after = (
        [name for name in side if name not in excluded_names] for side in (names[:index], names[index:])
    )
    verb_context.update_columns(new_columns)
    verb_context.keep_columns([*before, *new_columns, *after])
    verb_context.set_group_keys([key for key in verb_context.group_keys if key not in excluded_names])
    return verb_context.build_aligned_result()


@frame_verb
def separate(
    data: Frame,
    /,
    col: ColumnName,
    into: Sequence[str | None],
    sep: str | int | Sequence[int] = "[^[:alnum:]]+",
    remove: bool = True,
    convert: bool = False,
    extra: str = "warn",
    fill: str = "warn",
) -> FrameResult:
    """Split a text column into several columns.

    The new columns follow `col` and replace any of the same name. A column of another type is first
    converted to text. A grouping column that is removed or replaced leaves the grouping.

    Parameters
    ----------
    {dataframes.data}
    col : str or selector
        The column to split.
    into : list of str
        The name for each piece. None omits a piece.
    sep : str, int or list of int, default "[^[:alnum:]]+"
        A regular expression, by default any run of characters other than letters and digits. Integers are
        the numbers of characters before each split, or after it if negative.
    remove : bool, default True
        Whether to drop `col`.
    convert : bool, default False
        Whether to convert columns of numbers or of TRUE and FALSE, and to read "NA" as missing.
    extra : {"warn", "drop", "merge"}, default "warn"
        With too many pieces: drop the rest with a warning, drop them silently, or leave the last unsplit.
    fill : {"warn", "right", "left"}, default "warn"
        With too few pieces: the side that gets missing values. "warn" is "right" with a warning.

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    separate_rows, unite

    Examples
    --------
    >>> tibble(key=["a-1", "b-2"]) >> separate(_.key, ["letter", "number"], convert=True)
      letter  number
    0      a       1
    1      b       2

    """
    check_choice("extra", extra, ("warn", "drop", "merge"))
    check_choice("fill", fill, ("warn", "right", "left"))
    names = [into] if isinstance(into, str) else list(into)
    if not names or not all(isinstance(name, str | None) for name in names):
        raise make_argument_error("into", "a list of names, with None for an omitted piece", into)
    check_unique_names([name for name in names if name is not None], "separate")
    verb_context = VerbContext(data)
    source_name = select_single_name(verb_context.get_schema(), col, "col")
    codes, texts = _encode_as_text(verb_context[source_name])
    if isinstance(sep, str):
        pieces = _Pieces(codes, _split_at_pattern(texts, sep, len(names) - 1 if extra == "merge" else None))
    else:
        pieces = _Pieces(codes, _split_at_offsets(texts, sep, len(names)))
    if extra == "warn":
        _warn_about_rows(pieces.counts > len(names), len(names), "Further pieces were dropped")
    if fill == "warn":
        _warn_about_rows((pieces.counts < len(names)) & (codes >= 0), len(names), "Pieces are missing")
    padding = np.maximum(len(names) - pieces.counts, 0) if fill == "left" else 0
    new_columns = {}
    for index, name in enumerate(names):
        if name is not None:
            exists = (index >= padding) & (index - padding < pieces.counts)
            new_columns[name] = pieces.take(np.where(exists, pieces.starts + index - padding, -1), convert)
    removed_names = [source_name] if check_bool("remove", remove) else []
    return _build_spliced_result(
        verb_context, new_columns, list(verb_context).index(source_name) + 1, removed_names
    )


@frame_verb
def separate_rows(
    data: Frame, /, *columns: Selection, sep: str = "[^[:alnum:].]+", convert: bool = False
) -> FrameResult:
    """Split text columns into one row for each piece.

    Several columns are split in parallel, so in each row they must have equal numbers of pieces or a single
    one. Factors become text, and columns of other types are not split.

    Parameters
    ----------
    {dataframes.data}
    *columns : selection
        The columns to split.
    sep : str, default "[^[:alnum:].]+"
        A regular expression, by default any run of characters other than letters, digits and ".".
    convert : bool, default False
        Whether to convert columns of numbers or of TRUE and FALSE, and to read "NA" as missing.

    Returns
    -------
    DataFrame
        The expanded rows, indexed from 0, with the input's grouping.

    See Also
    --------
    separate, unnest

    Examples
    --------
    >>> tibble(id=[1, 2], tags=["a, b", "c"]) >> separate_rows(_.tags)
       id tags
    0   1    a
    1   1    b
    2   2    c

    """
    verb_context = VerbContext(data)
    pieces_by_name = {}
    row_counts = np.ones(verb_context.row_count, dtype=int)
    for name in verb_context.select_columns(columns):
        if infer_column_type(verb_context[name]) in ("string", "factor", "ordered"):
            codes, texts = _encode_as_text(verb_context[name])
            pieces_by_name[name] = _Pieces(codes, _split_at_pattern(texts, sep))
            row_counts = np.maximum(row_counts, pieces_by_name[name].counts)
    rows = np.repeat(np.arange(verb_context.row_count), row_counts)
    offsets = concatenate_ranges(np.zeros_like(row_counts), row_counts)
    new_columns = verb_context.take_columns(verb_context.get_other_columns(pieces_by_name), rows)
    for name, pieces in pieces_by_name.items():
        if len(invalid_rows := np.flatnonzero((pieces.counts != row_counts) & (pieces.counts != 1))):
            raise DataError(
                f"separate_rows(): {format_list(pieces_by_name)} have different numbers of pieces in the row "
                f"at index {invalid_rows[0]}."
            )
        new_columns[name] = pieces.take(pieces.starts[rows] + offsets * (pieces.counts[rows] > 1), convert)
    return verb_context.build_result(
        build_frame_without_copy({name: new_columns[name] for name in verb_context}, len(rows))
    )


@frame_verb
def unite(
    data: Frame, /, col: str, *columns: Selection, sep: str = "_", remove: bool = True, na_rm: bool = False
) -> FrameResult:
    """Paste several columns into one text column.

    The new column goes before the leftmost of them, and replaces any of the same name. A grouping column
    that is removed or replaced leaves the grouping.

    Parameters
    ----------
    {dataframes.data}
    col : str
        The name of the new column.
    *columns : selection
        The columns to paste, in order. The default is all of them.
    sep : str, default "_"
        The text between the values.
    remove : bool, default True
        Whether to drop the pasted columns.
    na_rm : bool, default False
        Whether to skip missing values. Otherwise they are written as "NA".

    Returns
    -------
    {dataframes.returns_columns}

    See Also
    --------
    separate

    Examples
    --------
    >>> tibble(letter=["a", "b"], number=[1, None]) >> unite("key", _.letter, _.number)
        key
    0   a_1
    1  b_NA

    """
    verb_context = VerbContext(data)
    names = verb_context.select_columns(columns) if columns else list(verb_context)
    if not names:
        raise ArgumentError("unite() needs at least one column to paste.")
    pasted = _paste_columns(
        [verb_context[name] for name in names], check_string("sep", sep), check_bool("na_rm", na_rm)
    )
    return _build_spliced_result(
        verb_context,
        {check_string("col", col): pasted},
        min(map(list(verb_context).index, names)),
        names if check_bool("remove", remove) else [],
    )
