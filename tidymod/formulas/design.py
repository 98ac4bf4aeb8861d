"""`Design`, the design matrix, outcome and weights that an engine receives."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from tidymod.core.errors import format_count
from tidymod.data.column import Column
from tidymod.data.row_sample import find_median_values, sample_rows
from tidymod.data.sparse_block import SparseBlock
from tidymod.data.sparse_column import SparseColumn, compress_columns
from tidymod.data.table import MAX_CELLS, Table
from tidymod.plan.nodes import NonFiniteError

_BLOCK_CELLS = 400_000  # a block of this many values fits in the CPU cache
# The minimum size and the maximum fraction of stored values for which `Design.sparse_block` is built.
_MIN_SPARSE_COLUMNS, _MIN_SPARSE_CELLS, _MAX_NONZERO_FRACTION = 200, 4_000_000, 0.1
_MAX_DENSE_CELLS = 10_000_000  # above this, an engine changes its algorithm to avoid a dense matrix
# The attributes that hold the predictors' values, or are computed from them.
_PREDICTOR_NAMES = {
    "columns", "row_indices", "_schema", "cache", "x", "sparse", "sparse_block", "_row_sample", "fill_values",
}  # fmt: skip


class RandomEffectGroup(NamedTuple):
    """One random effect term `(x | g)` of a formula."""

    name: str
    levels: tuple[str, ...]
    codes: np.ndarray  # -1 for a missing or novel level
    effects: Design


class Design(Table):
    """The predictors, outcome and case weights that an engine receives.

    The predictors are numeric columns, or factors for an engine whose `indicators` is "none". The intercept
    is not among them. Candidates share a design, so never write to its arrays.

    Attributes
    ----------
    x : ndarray
        The predictors, with shape (row_count, column_count).
    names : list of str
        The names of the columns of `x`.
    y : ndarray
        The encoded outcome, which is set only for `Engine.fit`. Classes are codes from 0.
    n_classes : int
        The number of classes in `y`, or 0 for another kind of outcome.
    case_weights, offset : ndarray or None
        One number for each row, if the fit has them.
    intercept : bool
        Whether the formula has an intercept.
    """

    layout: Any = None  # a `design_encoder.DesignInfo`
    intercept: bool = True
    offset: np.ndarray | None = None
    outcomes: tuple[Column, ...] = ()  # one, or the columns in `Surv()`
    case_weights: np.ndarray | None = None
    has_frequency_weights: bool = False  # whether the weights are frequency weights, which metrics also use
    strata: np.ndarray | None = None  # codes into `layout.strata_levels`
    second: Design | None = None  # the design of the terms after `|` in `count | zero`
    groups: tuple[RandomEffectGroup, ...] = ()
    smooths: tuple[Design, ...] = ()  # the variables of each of `layout.smooths`, and then any `by` variable
    # These two are set only for training rows.
    clusters: np.ndarray | None = None  # the codes of `id_var()`
    trials: np.ndarray | None = None  # the row sums of `cbind(successes, failures)`
    source: Table | None = None  # the columns that it was encoded from, for the model frame of lm and glm
    # Set for `Engine.fit` by `Outcome.encode_for_engine`. Class codes run from 0 up to `n_classes`, and
    # each occurs.
    y: np.ndarray
    n_classes: int = 0

    @property
    def schema(self) -> Mapping[str, Column]:
        """The columns, for their metadata alone."""
        return self.columns

    @property
    def names(self) -> list[str]:
        return list(self.schema)

    @property
    def column_count(self) -> int:
        return len(self.schema)

    @property
    def outcome_columns(self) -> dict[str, Column]:
        return dict(zip(self.layout.outcomes, self.outcomes, strict=True))

    @property
    def row_weights(self) -> np.ndarray:
        """The case weights, or ones if there are none."""
        return np.ones(len(self)) if self.case_weights is None else self.case_weights

    @property
    def offset_or_zero(self) -> np.ndarray | float:
        return 0.0 if self.offset is None else self.offset

    @property
    def y_minus_offset(self) -> np.ndarray:
        return self.y if self.offset is None else self.y - self.offset

    @property
    def _nested_designs(self) -> list[Design]:
        nested = [*(group.effects for group in self.groups), *self.smooths]
        return nested if self.second is None else [self.second, *nested]

    def copy_without(self, *cached_names: str) -> Design:
        """Return a shallow copy that lacks the cached properties `cached_names`."""
        design = object.__new__(type(self))
        vars(design).update({name: value for name, value in vars(self).items() if name not in cached_names})
        return design

    @property
    def level_counts(self) -> np.ndarray:
        """The number of levels of each unordered factor, and 0 for any other column."""
        counts = [len(column.levels) if column.kind == "factor" else 0 for column in self.columns.values()]
        return np.array(counts, dtype=np.int64)

    @cached_property
    def cache(self) -> dict[Hashable, Any]:
        """Intermediate results for these rows, which candidates share."""
        return {}

    @cached_property
    def x(self) -> np.ndarray:
        """The column-major design matrix. A factor is stored as its codes, with NaN where it is missing."""
        x = self.to_matrix(self.names)
        for column_index, column in enumerate(self.columns.values()):
            if column.levels:
                x[column.values < 0, column_index] = np.nan
        return x

    @property
    def _is_single_block(self) -> bool:
        row_count, column_count = len(self.row_indices), self.column_count
        return row_count * column_count <= (_BLOCK_CELLS if row_count > column_count else _MIN_SPARSE_CELLS)

    @cached_property
    def _row_sample(self) -> np.ndarray:
        return sample_rows(self)

    @cached_property
    def fill_values(self) -> np.ndarray | None:
        """A value for each column, which most of a large `x` equals; None if there are no such values.

        They are all 0 if that suffices. They depend on the values alone, so storage changes no fit.
        """
        size, columns = len(self) * self.column_count, self.schema.values()
        if (
            len(columns) < _MIN_SPARSE_COLUMNS
            or size < _MIN_SPARSE_CELLS
            or any(column.levels for column in columns)
        ):
            return None
        max_fraction = min(_MAX_NONZERO_FRACTION, MAX_CELLS / 8 / size)
        if np.mean(self._row_sample != 0) <= max_fraction:
            return np.zeros(len(columns))
        medians = find_median_values(self._row_sample)
        fill_values = np.where(self.find_mostly_equal(medians) & np.isfinite(medians), medians, 0)
        return fill_values if np.mean(self._row_sample != fill_values) <= max_fraction else None

    def find_mostly_equal(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the columns that equal their element of `values` in most sampled rows."""
        return np.mean(self._row_sample == values, axis=0) > 0.5

    @property
    def is_too_large_for_dense(self) -> bool:
        """Whether `sparse_block` exists and `x` would be very large."""
        return len(self) * self.column_count > _MAX_DENSE_CELLS and self.fill_values is not None

    def compress(self, fill_values: np.ndarray) -> SparseBlock:
        """Return a block that stores the values of `x` that differ from their column's fill value."""
        return compress_columns(list(self.columns.values()), fill_values, len(self))

    @cached_property
    def sparse_block(self) -> SparseBlock | None:
        """`x` as a block with `fill_values`, if those exist."""
        return None if self.fill_values is None else self.compress(self.fill_values)

    @cached_property
    def sparse(self) -> Any:
        """`x` as a CSR matrix if it is large and mostly zero, and otherwise None."""
        if self.fill_values is None or self.fill_values.any():
            return None
        return self.compress(self.fill_values).matrix.tocsr()

    def multiply(self, coefficients: np.ndarray) -> np.ndarray:
        """Return `x @ coefficients` without materializing a large matrix."""
        if (block := self.sparse_block) is None:
            return np.concatenate([rows @ coefficients for _, rows in self.iter_blocks()])
        return block.subtract_fill_values() @ coefficients + block.fill_values @ coefficients

    @property
    def sparse_or_dense(self) -> Any:
        """`sparse` if it is not None, and otherwise `x`."""
        return self.x if self.sparse is None else self.sparse

    def iter_sparse_or_dense_blocks(self, width: int) -> Iterator[Any]:
        """Yield blocks of rows, sparse if possible, small enough for `width` output values per row."""
        if self.sparse is None:
            return (block for _, block in self.iter_blocks())
        block_row_count = max(_MIN_SPARSE_CELLS // 4 // max(width, 1), 1)
        return (
            self.sparse[start : start + block_row_count] for start in range(0, len(self), block_row_count)
        )

    def iter_blocks(self) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield (row slice, block) pairs of a numeric `x`, without materializing a large matrix."""
        if self._is_single_block or "x" in vars(self):
            yield slice(0, len(self)), self.x
            return
        names = self.names
        block_row_count = max(_BLOCK_CELLS // len(names), 4 * len(names))
        for start in range(0, len(self), block_row_count):
            rows = slice(start, start + block_row_count)
            yield rows, self.to_matrix(names, rows)

    def compute_linear_predictor(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the linear predictor, including the offset. Any intercept is the first of `coefficients`."""
        linear_predictor = self.multiply(coefficients[int(self.intercept) :])
        if self.intercept:
            linear_predictor += coefficients[0]
        return linear_predictor if self.offset is None else (linear_predictor.T + self.offset).T

    def take(self, rows: np.ndarray) -> Design:
        return self._take_attributes(Design(super().take(rows).columns, self.row_indices.take(rows)), rows)

    def take_and_drop_unused_levels(self, rows: np.ndarray) -> Design:
        """Return one partition of a design that was encoded before the split, and so has only numbers."""
        design = self._take_attributes(_MatrixDesign(self, rows), rows)
        design.outcomes = tuple(
            column.drop_unused_levels() if column.has_inferred_levels else column
            for column in design.outcomes
        )
        return design

    def _take_attributes(self, design: Design, rows: np.ndarray) -> Design:
        """Complete `design`, which has the predictors at `rows`, with the other attributes."""
        vars(design).update(
            {name: value for name, value in vars(self).items() if name not in _PREDICTOR_NAMES}
        )
        for name in ("offset", "case_weights", "strata", "clusters", "trials", "second", "source", "y"):
            if (values := getattr(self, name, None)) is not None:
                setattr(design, name, values.take(rows) if isinstance(values, Table) else values[rows])
        design.outcomes = tuple(column.take(rows, {}) for column in self.outcomes)
        design.groups = tuple(
            group._replace(codes=group.codes[rows], effects=group.effects.take(rows)) for group in self.groups
        )
        design.smooths = tuple(smooth.take(rows) for smooth in self.smooths)
        return design

    def find_invalid_rows(self, allow_missing: bool) -> dict[str, np.ndarray]:
        """Map each predictor that has missing or infinite values to a mask of those rows."""
        invalid_masks = {}
        # A finite sum shows that every value is finite, which is the common case.
        if not ((self._is_single_block or "x" in vars(self)) and np.isfinite(self.x.sum())):
            for name, column in self.columns.items():
                if isinstance(column, SparseColumn) and not column.has_infinite():
                    if not (allow_missing or column.is_finite()):
                        invalid_masks[name] = column.missing
                elif column.is_nominal:
                    if not allow_missing:
                        invalid_masks[name] = column.missing
                elif not column.is_finite():
                    invalid_masks[name] = (
                        np.isinf(column.values) if allow_missing else ~np.isfinite(column.values)
                    )
        if self.offset is not None:
            invalid_masks["offset()"] = ~np.isfinite(self.offset)
        if self.strata is not None:
            invalid_masks["strata()"] = self.strata < 0
        for other in self._nested_designs:
            invalid_masks |= other.find_invalid_rows(allow_missing)
        return {name: rows for name, rows in invalid_masks.items() if rows.any()}

    def check_finite(self) -> None:
        columns = [*self.columns.items(), *(self.outcome_columns.items() if self.outcomes else ())]
        if self.offset is not None:
            columns.append(("offset()", Column(self.offset)))
        for name, column in columns:
            if count := count_infinite(column):
                raise NonFiniteError(f"Column {name!r} is infinite in {format_count(count, 'row')}.")
        for other in self._nested_designs:
            other.check_finite()


class _MatrixDesign(Design):
    """Rows of a numeric design, which has `x` and builds its `columns` only for an engine that reads them."""

    def __init__(self, parent: Design, rows: np.ndarray) -> None:
        self._schema, self.row_indices = parent.schema, parent.row_indices.take(rows)
        self.x = parent.x.T.take(rows, axis=1).T

    @property
    def schema(self) -> Mapping[str, Column]:
        return self._schema

    @cached_property
    def columns(self) -> dict[str, Column]:  # type: ignore[override]
        pairs = zip(self._schema.items(), self.x.T, strict=True)
        return {name: column.holding(values) for (name, column), values in pairs}


def count_infinite(column: Column) -> int:
    return int(np.isinf(column.values).sum()) if column.has_infinite() else 0


def combine_invalid_masks(invalid_masks: Mapping[str, np.ndarray]) -> np.ndarray:
    """Return the union of `invalid_masks`. A mask that several indicators share is read once."""
    return reduce(np.logical_or, {id(rows): rows for rows in invalid_masks.values()}.values())
