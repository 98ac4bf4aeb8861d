"""Verbs that move values between rows and columns."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import ArgumentError, DataError, format_list
from tidymod.core.validation import check_bool, check_choice, check_string
from tidymod.data.factor_levels import format_level
from tidymod.data.pandas_interop import infer_column_type
from tidymod.dataframes.assignments import apply_to_column, fill_template, format_error_prefix
from tidymod.dataframes.functions import take_with_default
from tidymod.dataframes.group_index import GroupIndex
from tidymod.dataframes.grouped_evaluation import GroupedEvaluator
from tidymod.dataframes.text_conversion import as_character
from tidymod.dataframes.verb_context import (
    VerbContext,
    assign_range_index,
    build_frame_without_copy,
    check_unique_names,
    frame_verb,
)
from tidymod.dsl.aliases import ColumnFunction, Frame, FrameResult, Scalar, Selection
from tidymod.dsl.evaluation import add_expression_context
from tidymod.dsl.evaluation_operators import as_series, concatenate_series, recycle_value, take_series
from tidymod.dsl.expressions import ColumnReference
from tidymod.dsl.matching import normalize_column

MAX_CELLS = 2**31 - 1


def _split_name(name: str, count: int, sep: str | None, pattern: str | None) -> Sequence[str | None]:
    if sep is not None and pattern is not None:
        raise ArgumentError("pivot_longer(): give `names_sep` or `names_pattern`, not both.")
    if pattern is not None:
        match = re.search(pattern, name)
        name_parts: Sequence[str | None] = match.groups() if match else [None] * count
    else:
        name_parts = [name] if sep is None else re.split(sep, name)
    if len(name_parts) != count:
        raise ArgumentError(
            f"pivot_longer(): `names_to` has {count} names, but {name!r} splits into "
            f"{format_list(name_parts)}. Check `names_sep` or `names_pattern`, which are regular "
            "expressions."
        )
    return name_parts


def _apply_transform(column: pd.Series, name: str, transform: Any) -> pd.Series:
    function = transform.get(name) if isinstance(transform, Mapping) else transform
    if function is None:
        return column
    return column.astype(function) if isinstance(function, type | str) else as_series(function(column))


def _coerce_to_text(parts: list[pd.Series]) -> list[pd.Series]:
    """Return `parts` as text if one is text or a factor, unless all are factors with the same levels."""
    levels = [tuple(part.cat.categories) for part in parts if isinstance(part.dtype, pd.CategoricalDtype)]
    if len(levels) == len(parts) and len(set(levels)) == 1:
        return parts
    has_text = bool(levels) or any(infer_column_type(part) == "string" for part in parts)
    return [as_series(as_character(part)) for part in parts] if has_text else parts


@frame_verb
def pivot_longer(
    data: Frame,
    /,
    cols: Selection,
    *more_cols: Selection,
    cols_vary: str = "fastest",
    names_to: str | Sequence[str | None] = "name",
    names_prefix: str | None = None,
    names_sep: str | None = None,
    names_pattern: str | None = None,
    names_transform: ColumnFunction | Mapping[str, ColumnFunction] | None = None,
    values_to: str = "value",
    values_drop_na: bool = False,
    values_transform: ColumnFunction | Mapping[str, ColumnFunction] | None = None,
    values_coerce: bool = False,
) -> FrameResult:
    """Stack columns into a column of names and a column of values.

    Each row becomes one row for each stacked column. Use it to plot or summarize several columns together.

    Parameters
    ----------
    {dataframes.data}
    cols : selection
        The columns to stack. Text is stacked with numbers only with `values_coerce`.
    *more_cols : selection
        Further columns to stack.
    cols_vary : {"fastest", "slowest"}, default "fastest"
        Whether the values of one row stay together ("fastest") or those of one column do.
    names_to : str or list of str, default "name"
        The new column for the names. With a list, each name is split into parts: the part called ".value"
        names the column that the values go to, and a part called None is dropped.
    names_prefix : str, optional
        A regular expression to remove from the start of each name.
    names_sep : str, optional
        A regular expression at which each name is split.
    names_pattern : str, optional
        A regular expression with a group for each part, in place of `names_sep`.
    names_transform : type, str, callable or dict, optional
        A dtype or a function of a column that converts the name columns, or a dict of those by column.
    values_to : str, default "value"
        The new column for the values.
    values_drop_na : bool, default False
        Whether to drop the rows in which every value column is missing.
    values_transform : type, str, callable or dict, optional
        A conversion of the values before they are stacked, in the forms of `names_transform`.
    values_coerce : bool, default False
        Whether to convert all values to text if some are text or factors, as R's `gather` does. Factors
        with the same levels stay a factor.

    Returns
    -------
    DataFrame
        The other columns, the name columns and the value columns, indexed from 0.

    See Also
    --------
    pivot_wider

    Examples
    --------
    >>> tibble(id=[1, 2], a=[10, 20], b=[30, 40]) >> pivot_longer([_.a, _.b])
       id name  value
    0   1    a     10
    1   1    b     30
    2   2    a     20
    3   2    b     40
    """
    verb_context = VerbContext(data)
    selected_names = verb_context.select_columns([cols, *more_cols])
    if not selected_names:
        raise ArgumentError("pivot_longer(): `cols` must choose at least one column.")
    targets = [names_to] if names_to is None or isinstance(names_to, str) else list(names_to)
    labels = [target for target in targets if target not in (None, ".value")]
    sources: dict[str, dict[tuple[Any, ...], str]] = {}
    keys: dict[tuple[Any, ...], None] = {}
    for name in selected_names:
        unprefixed_name = name if names_prefix is None else re.sub(f"^(?:{names_prefix})", "", name)
        name_parts = dict(
            zip(targets, _split_name(unprefixed_name, len(targets), names_sep, names_pattern), strict=True)
        )
        key: tuple[Any, ...] = tuple(name_parts[label] for label in labels)
        output_name = str(name_parts.get(".value", values_to))
        if key in sources.setdefault(output_name, {}):
            key = (*key, sum(existing_key[: len(labels)] == key for existing_key in sources[output_name]))
        sources[output_name][key], keys[key] = name, None
    id_names = verb_context.get_other_columns(selected_names)
    check_unique_names([*id_names, *map(str, labels), *sources], "pivot_longer")

    is_row_major = check_choice("cols_vary", cols_vary, ("fastest", "slowest")) == "fastest"
    expand_rows, expand_keys = (np.repeat, np.tile) if is_row_major else (np.tile, np.repeat)
    rows = expand_rows(np.arange(verb_context.row_count), len(keys))
    key_indices = expand_keys(np.arange(len(keys)), verb_context.row_count)
    columns = verb_context.take_columns(id_names, rows)
    for index, label in enumerate(map(str, labels)):
        columns[label] = take_series(
            _apply_transform(pd.Series([key[index] for key in keys]), label, names_transform), key_indices
        )
    for output_name, source_by_key in sources.items():
        parts = [
            _apply_transform(verb_context[source_by_key[key]], output_name, values_transform)
            if key in source_by_key
            else np.nan
            for key in keys
        ]
        parts = [recycle_value(part, verb_context.row_count) for part in parts]
        if check_bool("values_coerce", values_coerce):
            parts = _coerce_to_text(parts)
        try:
            stacked = concatenate_series(parts)
        except DataError as error:
            raise DataError(
                f"pivot_longer() cannot stack {format_list(source_by_key.values())}. {error}"
            ) from None
        columns[output_name] = take_series(stacked, key_indices * verb_context.row_count + rows)
    result = build_frame_without_copy(columns, len(rows))
    if check_bool("values_drop_na", values_drop_na):
        result = assign_range_index(result.dropna(subset=list(sources), how="all"))
    return verb_context.build_result(result)


def _aggregate_cells(
    verb_context: VerbContext, name: str, cells: np.ndarray, function: Any
) -> tuple[np.ndarray, pd.Series]:
    """Return the indices of the non-empty cells and their values, aggregated by `function` if given."""
    if function is None:
        return cells, verb_context[name]
    groups = GroupIndex.from_columns([pd.Series(cells)], verb_context.row_count)
    expr = apply_to_column(
        (lambda values: [values.tolist()]) if function is list else function, ColumnReference(name)
    )
    with add_expression_context(expr, format_error_prefix("pivot_wider", name)):
        return cells[groups.first_rows], GroupedEvaluator(verb_context, groups).evaluate_per_group(expr)


@frame_verb
def pivot_wider(
    data: Frame,
    /,
    *,
    id_cols: Selection | None = None,
    names_from: Selection = "name",
    names_prefix: str = "",
    names_sep: str = "_",
    names_glue: str | None = None,
    names_sort: bool = False,
    names_vary: str = "fastest",
    values_from: Selection = "value",
    values_fill: Scalar | Mapping[str, Scalar] | None = None,
    values_fn: str | Callable[..., Any] | Mapping[str, Any] | None = None,
) -> FrameResult:
    """Spread a column of values into one column for each name.

    It reverses `pivot_longer`. Several values for one cell are an error unless `values_fn` is given.

    Parameters
    ----------
    {dataframes.data}
    id_cols : selection, optional
        The columns that identify a row. The default is all but `names_from` and `values_from`.
    names_from : selection, default "name"
        The columns whose values become the new names.
    names_prefix : str, default ""
        Text to put before those values.
    names_sep : str, default "_"
        The separator between the parts of a name, if there are several name or value columns.
    names_glue : str, optional
        A template for the names, in place of the prefix and separator. It may use each `names_from` column in
        braces, and `{.value}` for the name of the value column.
    names_sort : bool, default False
        Whether to sort the new columns. Otherwise they are in order of first appearance.
    names_vary : {"fastest", "slowest"}, default "fastest"
        With several value columns, whether the new columns of one value column stay together ("fastest") or
        those of one name do.
    values_from : selection, default "value"
        The columns that hold the values.
    values_fill : scalar or dict, optional
        The value for a cell that has none, or a dict of those by value column. The default is missing.
    values_fn : str, callable, expression or dict, optional
        A summary of the values in one cell, such as "mean" or `list`, or a dict of those by value column.

    Returns
    -------
    DataFrame
        The id columns, in order of first appearance, and the new columns, indexed from 0.

    See Also
    --------
    pivot_longer

    Examples
    --------
    >>> data = tibble(id=[1, 1, 2], name=["a", "b", "a"], value=[10, 30, 20])
    >>> data >> pivot_wider(values_fill=0)
       id   a   b
    0   1  10  30
    1   2  20   0
    """
    verb_context = VerbContext(data)
    name_columns = verb_context.select_columns(names_from)
    value_columns = verb_context.select_columns(values_from)
    if not (name_columns and value_columns):
        raise ArgumentError("pivot_wider(): `names_from` and `values_from` must each choose a column.")
    pivoted_names = [*name_columns, *value_columns]
    id_names = (
        verb_context.get_other_columns(pivoted_names)
        if id_cols is None
        else verb_context.select_columns(id_cols, without=pivoted_names)
    )
    id_names = [name for name in verb_context.prepend_group_keys(id_names) if name not in pivoted_names]
    for name in name_columns:
        column = verb_context[name]
        if (normalized := normalize_column(column)) is not column:  # equal Unicode spellings name one column
            verb_context.update_columns({name: normalized})
    row_groups = verb_context.compute_groups(id_names, sort=False)
    column_groups = verb_context.compute_groups(name_columns, check_bool("names_sort", names_sort))
    if row_groups.count * column_groups.count * len(value_columns) > MAX_CELLS:
        raise DataError(
            f"pivot_wider() would make {row_groups.count:,} rows by "
            f"{column_groups.count * len(value_columns):,} columns; the limit is {MAX_CELLS:,} cells. Check "
            "`names_from` and `id_cols`."
        )
    wide_columns = {}
    for name in value_columns:
        function, fill = (
            arg.get(name) if isinstance(arg, Mapping) else arg for arg in (values_fn, values_fill)
        )
        cells, values = _aggregate_cells(
            verb_context, name, column_groups.codes * row_groups.count + row_groups.codes, function
        )
        source_rows = np.full(column_groups.count * row_groups.count, -1)
        source_rows[cells] = np.arange(len(cells))
        if np.count_nonzero(source_rows >= 0) < len(cells):
            raise DataError(
                f"pivot_wider(): several values of {name!r} share a cell, as "
                f"{format_list([*id_names, *name_columns])} do "
                'not identify the rows. Add to `id_cols`, or give a `values_fn` such as "mean" or list.'
            )
        wide_columns[name] = [
            take_with_default(values, part, fill)
            for part in source_rows.reshape(column_groups.count, row_groups.count)
        ]

    keys = verb_context.take_columns(name_columns, column_groups.first_rows)
    texts = {name: ["NA" if pd.isna(v) else format_level(v) for v in column] for name, column in keys.items()}
    order = list(itertools.product(value_columns, range(column_groups.count)))
    if check_choice("names_vary", names_vary, ("fastest", "slowest")) == "slowest":
        order.sort(key=lambda pair: pair[1])

    def format_column_name(name: str, column_index: int) -> str:
        fields = {name_column: texts[name_column][column_index] for name_column in name_columns}
        if names_glue is not None:
            return fill_template(names_glue, **(fields | {".value": name}))
        text = check_string("names_prefix", names_prefix) + names_sep.join(fields.values())
        return text if len(value_columns) == 1 else f"{name}{names_sep}{text}"

    labels = [format_column_name(name, column_index) for name, column_index in order]
    check_unique_names([*id_names, *labels], "pivot_wider")
    columns = {label: wide_columns[name][index] for label, (name, index) in zip(labels, order, strict=True)}
    return verb_context.build_result(
        pd.DataFrame(verb_context.take_columns(id_names, row_groups.first_rows) | columns)
    )
