"""The trailing input rows that a lookback node stores, and their concatenation with the rows that follow."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from tidymod.data.column import Column
from tidymod.data.row_groups import RowGroups
from tidymod.data.table import Table
from tidymod.plan.nodes import Transformer


class History(NamedTuple):
    table: Table  # at most `lookback` rows of the columns that the node reads
    complete: bool  # False if an earlier node dropped or reordered rows within the lookback
    group_columns: tuple[str, ...] = ()  # if any, `table` has the last rows of each of their groups


def _count_equal_prefix(left: np.ndarray, right: np.ndarray) -> int:
    length = min(len(left), len(right))
    mismatches = np.flatnonzero(left[:length] != right[:length])
    return int(mismatches[0]) if len(mismatches) else length


def _is_in_order(rows: np.ndarray, input_rows: np.ndarray) -> bool:
    return rows is input_rows or bool((rows[1:] > rows[:-1]).all())


def starts_with_first_rows(table: Table, input_rows: np.ndarray, lookback: int) -> bool:
    """Whether earlier nodes kept the row order, and the leading `input_rows` that would read a history."""
    expected = input_rows[:lookback]
    return _is_in_order(table.row_indices, input_rows) and np.array_equal(
        table.row_indices[:lookback], expected
    )


def record_history(table: Table, names: Iterable[str], input_rows: np.ndarray, lookback: int) -> History:
    """Copy the last rows of `table`, as far back as they are also the last of `input_rows`."""
    expected = input_rows[::-1][:lookback]
    count = (
        _count_equal_prefix(table.row_indices[::-1], expected)
        if _is_in_order(table.row_indices, input_rows)
        else 0
    )
    tail = table.select(names).take(np.arange(len(table) - count, len(table)))
    columns = {name: _detach_column(column) for name, column in tail.columns.items()}
    return History(Table(columns, np.arange(count)), count == len(expected))


def record_group_history(
    table: Table, names: Iterable[str], input_rows: np.ndarray, lookback: int, group_columns: tuple[str, ...]
) -> History:
    """Copy the last rows of each group. Without `group_columns`, all rows form one group."""
    if not group_columns:
        return record_history(table, names, input_rows, lookback)
    rows = RowGroups.from_table(table, group_columns).find_last_rows(lookback)
    tail_length = len(table) - rows.min(initial=len(table))
    is_complete = starts_with_first_rows(table, input_rows, 0) and np.array_equal(
        table.row_indices[::-1][:tail_length], input_rows[::-1][:tail_length]
    )
    kept = table.select(names).take(rows if is_complete else rows[:0])
    columns = {name: _detach_column(column) for name, column in kept.columns.items()}
    return History(Table(columns, np.arange(len(kept))), is_complete, group_columns)


def _detach_column(column: Column) -> Column:
    """Return a plain column without the levels of other rows, which a saved model must not contain."""
    return column.drop_unused_levels() if column.is_nominal else column.holding(column.values)


def extend_history(history: History, table: Table, input_rows: np.ndarray, lookback: int) -> History:
    """Return the history after `table`, whose rows directly follow those of `history`."""
    names = [name for name in history.table.columns if name in table]
    keys = history.group_columns
    recent = record_group_history(table, names, input_rows, lookback, keys)
    if not recent.complete or (len(recent.table) == lookback and not keys):
        return recent
    joined = _concat_tables(history.table.select(names), recent.table)
    result = record_group_history(joined, names, joined.row_indices, lookback, keys)
    return result._replace(complete=history.complete or (len(result.table) == lookback and not keys))


def _concat_tables(first: Table, second: Table) -> Table:
    """Stack the rows of two tables, in the columns of `first`. A column without values stays as it is."""
    columns = {
        name: column if column.values is None else second[name].type.concat_columns(column, second[name])
        for name, column in first.columns.items()
    }
    return Table(columns, np.concatenate([first.row_indices, second.row_indices]))


def transform_with_history(node: Transformer, state: Any, table: Table, history: History) -> Table:
    """Transform `table` as the continuation of the rows in `history`."""
    history_table = history.table
    if not len(history_table) or not len(table):
        return node.transform_table(state, table)
    # The next row's lags need none of its own values, so a lagged column may be absent.
    allows_absent = not node.row_dependence.lookahead
    current = {
        name: table[name] if name in table else column.type.make_missing(column, len(table))
        for name, column in history_table.columns.items()
        if allows_absent or name in table
    }
    joined = _concat_tables(history_table.select(current), Table(current, table.row_indices))
    output = node.transform_table(state, joined)
    written = [name for name, column in output.columns.items() if joined.columns.get(name) is not column]
    new_columns = output.select(written).take(np.arange(len(history_table), len(joined))).columns
    return table.drop(joined.columns.keys() - output.columns.keys()).set(new_columns)
