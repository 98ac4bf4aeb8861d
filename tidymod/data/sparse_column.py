"""`SparseColumn`, a view of one column of a `SparseBlock`, and the choice of sparse or dense storage."""

from collections.abc import Container, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.validation import check_choice
from tidymod.data.column import Column
from tidymod.data.sparse_block import IndicatorBlock, Sparse, SparseBlock
from tidymod.data.storage import are_whole_numbers

# The minimum size and the maximum fraction of nonzero values for which `sparse="auto"` stores a block.
_MIN_SPARSE_COLUMNS, _MIN_SPARSE_CELLS, _MAX_NONZERO_FRACTION = 32, 100_000, 0.25
_MIN_WIDE_COLUMNS = 1000  # from this width, a block is faster even for one row
_METADATA_NAMES = {"roles", "kind", "origin", "dtype"}


class SparseColumn(Column):
    """A numeric column whose `values` are computed from its block on each access."""

    __slots__ = ("block", "index")
    levels, labels, has_inferred_levels, weighting = (), None, False, None
    exact, is_duration, text_type, is_unread = None, False, "", False

    def __init__(
        self,
        block: SparseBlock,
        index: int,
        roles: tuple[str, ...] = ("predictor",),
        kind: str = "double",
        origin: str = "derived",
        dtype: str | None = None,
    ) -> None:
        self.block, self.index = block, index
        self.roles, self.kind, self.origin, self.dtype = roles, kind, origin, dtype

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseColumn, (self.block, self.index, self.roles, self.kind, self.origin, self.dtype)

    @property
    def values(self) -> np.ndarray:
        return self.block.get_values(self.index, slice(None))

    @property
    def missing(self) -> np.ndarray:
        return self.block.find_missing(self.index)

    def slice_values(self, rows: slice) -> np.ndarray:
        return self.block.get_values(self.index, rows)

    def get_schema_key(self) -> tuple[Any, ...]:
        return SparseColumn, self.roles, self.origin, self.dtype, self.kind

    def cast_storage(self, trained: Column) -> Column | None:
        if not trained.is_numeric_or_logical or trained.is_duration or trained.weighting:
            return None
        if trained.kind not in ("double", self.kind):
            values = np.append(self.block.get_entries(self.index)[1], self.block.fill_values[self.index])
            if not (are_whole_numbers(values) if trained.is_numeric else np.isin(values, (0, 1)).all()):
                return None
        return SparseColumn(
            self.block, self.index, trained.roles, trained.kind, trained.origin, trained.dtype
        )

    def replace(self, **changes: Any) -> Column:
        if not changes.keys() <= _METADATA_NAMES:
            return super().replace(**changes)
        column = SparseColumn(self.block, self.index, self.roles, self.kind, self.origin, self.dtype)
        for name, value in changes.items():
            setattr(column, name, value)
        return column

    def with_roles(self, roles: tuple[str, ...]) -> Column:
        return SparseColumn(self.block, self.index, roles, self.kind, self.origin, self.dtype)

    def copy(self) -> Column:
        return self  # a block shares no memory with the user's data

    def take(self, rows: np.ndarray, cache: dict[Any, Any]) -> Column:
        if not len(rows):
            return self.holding(np.zeros(0, dtype=np.int64 if self.kind == "integer" else np.float64))
        if (block := cache.get(self.block)) is None:
            block = cache[self.block] = self.block.take_rows(rows)
        return SparseColumn(block, self.index, self.roles, self.kind, self.origin, self.dtype)

    def is_finite(self) -> bool:
        return not (self.block.has_missing[self.index] or self.block.has_infinite[self.index])

    def has_infinite(self) -> bool:
        return bool(self.block.has_infinite[self.index])


def check_sparse(name: str, value: Any) -> str:
    """Validate a step's `sparse` argument."""
    return check_choice(name, value, ("auto", "yes", "no"))


def uses_sparse_storage(sparse: str, row_count: int, column_count: int, nonzero_count: int) -> bool:
    """Return whether a step with the argument `sparse` stores new columns of this size as a block."""
    if sparse != "auto":
        return sparse == "yes"
    cell_count = row_count * column_count
    return (
        column_count >= _MIN_SPARSE_COLUMNS
        and (cell_count >= _MIN_SPARSE_CELLS or column_count >= _MIN_WIDE_COLUMNS)
        and nonzero_count <= _MAX_NONZERO_FRACTION * cell_count
    )


def make_sparse_columns(
    matrix: Sparse, sparse: str = "auto", roles: tuple[str, ...] = ("predictor",), kind: str = "double"
) -> list[Column]:
    """Return a column for each column of the SciPy sparse `matrix`, stored as the argument `sparse` says.

    The columns may share the arrays of `matrix`, so the caller must not modify it afterwards.
    """
    from scipy.sparse import csc_array

    from tidymod.data.table import check_size  # that module imports this one

    row_count, column_count = matrix.shape
    if not uses_sparse_storage(sparse, row_count, column_count, matrix.nnz):
        check_size(row_count, column_count, "Dense storage", column_count)
        return [Column(values, kind, roles) for values in matrix.toarray(order="F").T]
    matrix = csc_array(matrix, dtype=np.float64)
    matrix.sum_duplicates()
    block = SparseBlock(matrix, is_explicit=sparse == "yes")
    return [SparseColumn(block, index, roles, kind) for index in range(column_count)]


def store_columns(columns: Iterable[Column], sparse: str) -> list[Column]:
    """Return a step's few dense `columns`, which have one kind, as a block if `sparse` is "yes"."""
    columns = list(columns)
    if sparse != "yes" or not columns:
        return columns
    block = compress_columns(columns, np.zeros(len(columns)), len(columns[0].values))
    return make_sparse_columns(block.matrix, sparse, columns[0].roles, columns[0].kind)


class BlockView(NamedTuple):
    """The columns of a sequence that view one block."""

    block: SparseBlock
    positions: np.ndarray  # in the sequence
    indices: np.ndarray  # in the block

    def to_block(self) -> SparseBlock:
        """Return a block of only these columns."""
        return self.block.take_columns(self.indices)


def group_by_block(columns: Iterable[Column]) -> tuple[list[int], list[BlockView]]:
    """Return the positions of the dense columns, and a view of each block that the others share."""
    columns = list(columns)
    if SparseColumn not in set(map(type, columns)):
        return list(range(len(columns))), []
    dense_positions = []
    members: dict[SparseBlock, tuple[list[int], list[int]]] = {}
    for position, column in enumerate(columns):
        if type(column) is SparseColumn:
            positions, indices = members.get(column.block) or members.setdefault(column.block, ([], []))
            positions.append(position)
            indices.append(column.index)
        else:
            dense_positions.append(position)
    return dense_positions, [BlockView(block, *map(np.array, pair)) for block, pair in members.items()]


def build_integer_blocks(
    columns: Sequence[Column], excluded_positions: Container[int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the sparse columns of plain integers as int64 arrays, each with the positions of its rows."""
    blocks = []
    for block, positions, indices in group_by_block(columns)[1]:
        is_integer = np.array(
            [
                columns[position].kind == "integer"
                and columns[position].dtype is None
                and position not in excluded_positions
                for position in positions.tolist()
            ]
        )
        if not is_integer.any():
            continue
        part = block.take_columns(indices[is_integer])
        stored_values = np.append(part.matrix.data, part.fill_values)
        if are_whole_numbers(stored_values) and not np.isnan(stored_values).any():
            values = part.to_dense(np.arange(part.shape[1]), slice(None), np.int64)
            blocks.append((values, positions[is_integer]))
    return blocks


def compress_columns(columns: Sequence[Column], fill_values: np.ndarray, row_count: int) -> SparseBlock:
    """Return a block that stores exactly the values of `columns` that differ from `fill_values`.

    A fill value of NaN stores the whole column. Only a column with another fill value is read densely.
    """
    from scipy.sparse import csc_array, hstack

    dense_positions, views = group_by_block(columns)
    matrices, order = [], []
    for block, positions, indices in views:
        is_reused = block.fill_values[indices] == fill_values[positions]
        dense_positions += positions[~is_reused].tolist()
        if is_reused.any():
            matrices.append(block.take_columns(indices[is_reused]).drop_fill_entries().matrix)
            order += positions[is_reused].tolist()
    if dense_positions or not matrices:
        rows, entries = [np.zeros(0, dtype=np.int32)], [np.zeros(0)]
        for position in dense_positions:
            values = columns[position].numbers
            rows.append(np.flatnonzero(values != fill_values[position]).astype(np.int32))
            entries.append(values[rows[-1]])
        starts = np.cumsum(list(map(len, rows)))
        starts = starts.astype(np.int32 if starts[-1] < 2**31 else np.int64)
        parts = np.concatenate(entries), np.concatenate(rows), starts
        matrices.append(csc_array(parts, (row_count, len(dense_positions))))
    block = SparseBlock(matrices[0] if len(matrices) == 1 else hstack(matrices, format="csc"))
    matrices.clear()  # frees them before the next copy
    matrix = block.take_columns(np.argsort(order + dense_positions)).matrix
    # The order of the entries determines the rounding of sums, so it must not depend on the storage.
    return SparseBlock(matrix if matrix.has_sorted_indices else matrix.sorted_indices(), fill_values)


def has_no_ones(column: Column) -> bool:
    """Whether a column is an indicator that is 1 in no row. Dense indicators are bool or float32."""
    if isinstance(column, SparseColumn):
        return isinstance(column.block, IndicatorBlock) and not column.block.level_counts[column.index]
    if column.kind != "double" or column.dtype or column.values.dtype not in (bool, "f4"):
        return False
    return not (column.values if column.values.dtype == bool else column.values == 1).any()
