"""`Table`, the ordered, named columns that nodes exchange, and its conversion to and from pandas."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import (
    ColumnError,
    DataError,
    format_count,
    format_list,
    make_missing_column_error,
    suggest_closest_match,
)
from tidymod.data.column import Column
from tidymod.data.pandas_interop import (
    build_frame_from_blocks,
    get_column_indices,
    get_column_kind,
    read_column_arrays,
)
from tidymod.data.sparse_block import Sparse
from tidymod.data.sparse_column import SparseColumn, build_integer_blocks, compress_columns, group_by_block
from tidymod.data.sparse_interop import fits_sparse_block, read_sparse_arrays, to_sparse_arrays
from tidymod.data.storage import find_fractions
from tidymod.data.type_diagnostics import infer_text_type

# The maximum number of values that one node may produce: 16 GB of doubles.
MAX_CELLS = 2_000_000_000
_MAX_DENSE_FRAME_CELLS = 250_000_000  # a larger frame keeps its sparse columns sparse
MAX_NEW_COLUMNS = 100_000  # from one column or term
MAX_TOTAL_COLUMNS = 1_000_000  # from one step or formula
FLOAT64 = np.dtype(np.float64)


class Table:
    """Columns by name. Every method returns a new table that shares the unchanged columns."""

    def __init__(self, columns: dict[str, Column], rows: np.ndarray) -> None:
        self.columns = columns
        self.row_indices = rows  # each row's index in the input frame; -1 for a synthetic row

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, names: Iterable[str], unread: Collection[str] = ()) -> Table:
        """Convert the columns `names` of `frame`. Those in `unread` get metadata but no values."""
        index_by_name = get_column_indices(frame)
        try:
            arrays = read_column_arrays(frame, {name: index_by_name[name] for name in names})
        except KeyError as error:
            raise make_missing_column_error(error.args[0], index_by_name) from None
        columns, sparse_arrays = {}, {}
        for name, array in arrays.items():
            if name in unread:
                columns[name] = Column(None, get_column_kind(array), (), origin="original")
            elif array.dtype is FLOAT64:  # the most common type needs no conversion
                columns[name] = Column(array, "double", (), (), None, False, "original")
            elif type(array) is pd.arrays.SparseArray and fits_sparse_block(array):
                columns[name] = sparse_arrays[name] = array  # reserves the column's position
            else:
                try:
                    columns[name] = column = Column.from_array(array, (), "original")
                except DataError as error:
                    raise DataError(f"Column {name!r}: {error}") from error.__cause__
                if column.kind == "string":
                    column.text_type = infer_text_type(column.levels) or "labels"
        if sparse_arrays:
            columns.update(read_sparse_arrays(sparse_arrays, len(frame)))
        return cls(columns, np.arange(len(frame)))

    @classmethod
    def from_new_data(cls, frame: pd.DataFrame, names: Collection[str]) -> Table:
        """Convert the columns `names` that a fit needs. Raise one error that lists all the absent ones."""
        try:
            return cls.from_frame(frame, names)
        except ColumnError:
            present_names = get_column_indices(frame).keys()
            absent_names = [name for name in names if name not in present_names]
            # Only a column that the fit does not use can be a misspelling of an absent one.
            hint = suggest_closest_match(absent_names[0], [x for x in present_names if x not in names])
            raise ColumnError(
                f"The new data lack {format_count(len(absent_names), 'column')} that training used: "
                f"{format_list(absent_names)}. "
                + (hint if hint.startswith("Did you mean") else "Add each one, even if it is all missing."),
                absent_names[0],
            ) from None

    def __len__(self) -> int:
        return len(self.row_indices)

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def __getitem__(self, name: str) -> Column:
        try:
            return self.columns[name]
        except KeyError:
            raise make_missing_column_error(name, self.columns) from None

    def get_columns(self, names: Iterable[str]) -> list[Column]:
        try:
            return list(map(self.columns.__getitem__, names))
        except KeyError as error:
            raise make_missing_column_error(error.args[0], self.columns) from None

    def get_names_with_role(self, role: str) -> list[str]:
        return [name for name, column in self.columns.items() if role in column.roles]

    def get_case_weights(self, supervised: bool = True) -> np.ndarray | None:
        """Return the case weights, or None. As in R, `supervised=False` uses only frequency weights."""
        for column in self.columns.values():
            if "case_weights" in column.roles and (supervised or column.weighting == "frequency_weights"):
                return column.numbers
        return None

    def to_matrix(self, names: Sequence[str], rows: slice = slice(None)) -> np.ndarray:
        """Return a new column-major float64 array of the columns `names`."""
        if not names:
            return np.empty((len(self.row_indices[rows]), 0))
        row_count = len(self.row_indices[rows])
        check_size(row_count, len(names), "A dense matrix", MAX_CELLS)
        columns = self.get_columns(names)
        if SparseColumn not in set(map(type, columns)):
            arrays = [column.values for column in columns]
            if row_count < len(self.row_indices):
                arrays = [array[rows] for array in arrays]
            return np.concatenate(arrays, dtype=np.float64).reshape(len(names), -1).T
        dense_positions, views = group_by_block(columns)
        if len(views[0].positions) == len(names):
            return views[0].block.to_dense(views[0].indices, rows).T
        matrix = np.empty((len(names), row_count))
        for position in dense_positions:
            matrix[position] = columns[position].slice_values(rows)
        for block, positions, indices in views:
            matrix[positions] = block.to_dense(indices, rows)
        return matrix.T

    def to_sparse_matrix(self) -> Sparse:
        """Return the numeric columns as a new CSC array, without an intermediate dense matrix."""
        columns = list(self.columns.values())
        views = group_by_block(columns)[1]
        shifted_count = sum(np.count_nonzero(block.fill_values[indices]) for block, _, indices in views)
        check_size(len(self), int(shifted_count), "Storing the centred values in a sparse matrix", MAX_CELLS)
        return compress_columns(columns, np.zeros(len(columns)), len(self)).matrix.sorted_indices()

    def set(self, columns: Mapping[str, Column]) -> Table:
        """Replace existing columns without reordering them, and append the others."""
        return Table({**self.columns, **columns}, self.row_indices)

    def add(self, columns: Mapping[str, Column]) -> Table:
        """Add columns at the end. Their names must be new."""
        table = self.set(columns)
        if len(table.columns) < len(self.columns) + len(columns):
            duplicate_names = [name for name in columns if name in self.columns]
            raise DataError(
                f"The new columns {format_list(duplicate_names)} are already in the data. Rename the old "
                "ones."
            )
        return table

    def drop(self, names: Iterable[str]) -> Table:
        columns = self.columns.copy()
        for name in names:
            columns.pop(name, None)
        return Table(columns, self.row_indices)

    def select(self, names: Iterable[str]) -> Table:
        return Table({name: self[name] for name in names}, self.row_indices)

    def take(self, rows: np.ndarray) -> Table:
        """Return the rows at the indices `rows`, with unchanged levels."""
        cache: dict[Any, Any] = {}
        columns = {name: column.take(rows, cache) for name, column in self.columns.items()}
        return Table(columns, self.row_indices.take(rows))

    def take_and_drop_unused_levels(self, rows: np.ndarray) -> Table:
        """Return the rows at the indices `rows`, without inferred levels that would leak from other rows."""
        table = self.take(rows)
        for name, column in table.columns.items():
            if column.has_inferred_levels:
                table.columns[name] = column.drop_unused_levels()
        return table

    def get_schema(self) -> dict[str, Column]:
        """Return the columns with zero rows."""
        no_rows, schema = np.empty(0, dtype=np.intp), {}
        shared_columns: dict[Hashable, Column] = {}  # wide tables have few distinct types
        for name, column in self.columns.items():
            key = column.get_schema_key() or name
            if (empty_column := shared_columns.get(key)) is None:
                empty_column = shared_columns[key] = column.take(no_rows, {})
            schema[name] = empty_column
        return schema

    def to_standard_frame(self) -> pd.DataFrame:
        """Return a frame for another library: NumPy numbers, with NaN if missing and timedeltas in days."""
        standard = {"dtype": None, "exact": None, "is_duration": False}
        return self.set({name: column.replace(**standard) for name, column in self.columns.items()}).to_frame(
            keeps_sparse=False
        )

    def _build_sparse_arrays(self) -> dict[int, Any]:
        """Return, by position, the sparse arrays that the user chose or that a dense frame cannot hold."""
        columns = list(self.columns.values())
        arrays: dict[int, Any] = {}
        is_too_large = len(self) * len(columns) > _MAX_DENSE_FRAME_CELLS
        for view in group_by_block(columns)[1]:
            if view.block.is_explicit or is_too_large:
                positions = view.positions.tolist()
                block_arrays = to_sparse_arrays(view.to_block(), [columns[i] for i in positions])
                arrays.update(zip(positions, block_arrays, strict=True))
        return arrays

    def to_frame(self, index: pd.Index | None = None, keeps_sparse: bool = True) -> pd.DataFrame:
        """Return a frame that shares no memory with the table."""
        sparse_arrays = self._build_sparse_arrays() if keeps_sparse else {}
        check_size(len(self), len(self.columns) - len(sparse_arrays), "A frame", MAX_CELLS)
        # The blocks are built here, because pandas' constructor would inspect each column and copy it twice.
        names, double_indices, arrays_by_dtype = list(self.columns), [], defaultdict(list)
        blocks = build_integer_blocks(list(self.columns.values()), sparse_arrays)
        integer_positions = {i for _, positions in blocks for i in positions.tolist()}
        for i, column in enumerate(self.columns.values()):
            if i in integer_positions:
                continue
            if i in sparse_arrays:
                blocks.append((sparse_arrays[i], np.array([i])))
            elif column.kind == "double" and not (column.weighting or column.dtype or column.is_duration):
                double_indices.append(i)
            elif isinstance(array := column.to_array(), np.ndarray):
                arrays_by_dtype[array.dtype].append((i, array))
            else:
                blocks.append((array.copy(), np.array([i])))
        if double_indices:
            blocks.append((self.to_matrix([names[i] for i in double_indices]).T, np.array(double_indices)))
        for members in arrays_by_dtype.values():
            column_indices, arrays = zip(*members, strict=True)
            blocks.append((np.array(arrays), np.array(column_indices)))
        return build_frame_from_blocks(blocks, pd.RangeIndex(len(self)) if index is None else index, names)


def partition_by_type(columns: Mapping[str, Column]) -> list[Table]:
    """Split rows so that a fraction in a column trained on integers leaves the other rows integers.

    Each table's `rows` index `columns`. The list is empty if no such column has a fraction.
    """
    names = [name for name, column in columns.items() if column.kind == "double" and column.dtype == "int64"]
    if not names:
        return []
    fractions = np.column_stack([find_fractions(columns[name].values) for name in names])
    patterns, pattern_codes = np.unique(fractions, axis=0, return_inverse=True)
    table, parts = Table(dict(columns), np.arange(len(fractions))), []
    for code, pattern in enumerate(patterns):
        part = table.take(np.flatnonzero(pattern_codes == code))
        integer_names = (name for name, has_fraction in zip(names, pattern, strict=True) if not has_fraction)
        parts.append(part.set({name: part[name].replace(kind="integer") for name in integer_names}))
    return parts


def make_block_columns(names: Iterable[str], block: np.ndarray, roles: tuple[str, ...]) -> dict[str, Column]:
    """Return numeric columns that are views of the columns of the two-dimensional `block`."""
    return {name: Column(values, "double", roles) for name, values in zip(names, block.T, strict=True)}


def check_size(row_count: int, column_count: int, cause: str, max_columns: int = MAX_NEW_COLUMNS) -> None:
    """Raise before allocation if the result would exceed `max_columns` or `MAX_CELLS`."""
    if column_count > max_columns:
        raise DataError(f"{cause} would make {column_count:,} columns; the limit is {max_columns:,} columns.")
    if row_count * column_count > MAX_CELLS:
        raise DataError(
            f"{cause} would make {column_count:,} columns of {row_count:,} rows; "
            f"the limit is {MAX_CELLS:,} values."
        )
