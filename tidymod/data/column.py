"""`Column`, the values and metadata of one table column, and its conversion to the training type."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, warn
from tidymod.data.factor_levels import match_levels
from tidymod.data.pandas_interop import infer_column_type
from tidymod.data.type_diagnostics import describe_text_type, find_similar_levels, infer_text_type
from tidymod.data.type_registry import COLUMN_TYPES

if TYPE_CHECKING:
    from tidymod.data.column_types.base import ColumnType

WEIGHT_DTYPE_NAMES = ("importance_weights", "frequency_weights")
FREE_TEXT = "documents"  # the `text_type` of a training column whose levels new data need not match


class Column:
    """A column's values and metadata. Neither the column nor its array is modified after construction.

    `kind` is the name of its `ColumnType`, which determines `values`:

    - Numbers and logicals have any real NumPy dtype, with NaN where missing. Read them through `numbers`.
    - Timedeltas are numbers of days, with `is_duration` set.
    - Factors and text are integer codes into `levels`, with -1 where missing.
    - Dates and times are a pandas DatetimeArray, and the kind "other" is an object array.
    - `values` is None in an unused column, which has only metadata.
    """

    __slots__ = (
        "dtype", "exact", "has_inferred_levels", "is_duration", "kind", "labels", "levels", "origin", "roles",
        "text_type", "values", "weighting",
    )  # fmt: skip

    def __init__(
        self,
        values: Any,
        kind: str = "double",
        roles: tuple[str, ...] = ("predictor",),
        levels: tuple[str, ...] = (),
        labels: Sequence[Any] | None = None,
        inferred: bool = False,
        origin: str = "derived",
        weighting: str | None = None,
        dtype: str | None = None,
        exact: np.ndarray | None = None,
        is_duration: bool = False,
        text_type: str = "",
    ) -> None:
        self.values, self.kind = values, kind
        self.roles, self.levels = roles, levels
        self.labels = labels  # the original categories, if they are not strings
        self.has_inferred_levels = inferred  # the levels are the observed values, so they depend on the rows
        self.origin = origin
        self.weighting = weighting  # one of WEIGHT_DTYPE_NAMES, for case weights
        self.dtype = dtype  # the name of the training dtype, which `to_array` restores
        self.exact = exact  # the original values, if `values` cannot reproduce them
        self.is_duration = is_duration
        # The content of an input text column: "numbers", "dates" or "labels". It is inferred from all rows,
        # so that resamples agree. Empty in any other column.
        self.text_type = text_type

    @classmethod
    def from_array(
        cls, array: Any, roles: tuple[str, ...] = ("predictor",), origin: str = "derived"
    ) -> Column:
        """Convert a Series, a NumPy array or a pandas array of any dtype."""
        if isinstance(array, pd.Series):
            array = array.to_numpy() if isinstance(array.dtype, np.dtype) else array.array
        column = COLUMN_TYPES[infer_column_type(array)].read_array(array)
        column.roles, column.origin = roles, origin
        return column

    def replace(self, **changes: Any) -> Column:
        """Return a copy with the attributes in `changes` replaced. New `levels` reset `labels`."""
        column = self.holding(self.values)
        if "levels" in changes and changes["levels"] != self.levels:
            column.labels = None
        if changes.get("values", self.values) is not self.values:
            column.exact = None
        if changes.get("kind", self.kind) != self.kind:
            column.dtype, column.exact, column.is_duration = None, None, False
        for name, value in changes.items():
            setattr(column, name, value)
        return column

    def with_roles(self, roles: tuple[str, ...]) -> Column:
        """Return `replace(roles=roles)`, which takes twice as long for each column of a wide table."""
        column = self.holding(self.values)
        column.roles = roles
        return column

    def holding(self, values: Any, kind: str | None = None) -> Column:
        """Return a column with this metadata and `values`. Passing `kind` resets the levels and the dtype."""
        if kind is not None:
            return Column(values, kind, self.roles, (), None, False, self.origin)
        return Column(
            values,
            self.kind,
            self.roles,
            self.levels,
            self.labels,
            self.has_inferred_levels,
            self.origin,
            self.weighting,
            self.dtype,
            self.exact if self.exact is None or values is self.values else None,
            self.is_duration,
            self.text_type,
        )

    def copy(self) -> Column:
        """Return the column with values that share no memory with the user's frame."""
        return self.replace(values=self.values.copy(), exact=self.exact)

    @property
    def is_unread(self) -> bool:
        """Whether the column has only metadata."""
        return self.values is None

    @property
    def type(self) -> ColumnType:
        try:
            return COLUMN_TYPES["duration" if self.is_duration else self.kind]
        except KeyError:
            raise UsageError(
                f"The column type {self.kind!r} is not registered. Import the module that passes it to "
                "register_column_type()."
            ) from None

    @property
    def is_numeric(self) -> bool:
        return self.type.is_numeric

    @property
    def is_nominal(self) -> bool:
        return self.type.is_nominal

    @property
    def is_temporal(self) -> bool:
        return self.type.is_temporal

    @property
    def is_numeric_or_logical(self) -> bool:
        return self.type.is_numeric or self.type.is_logical

    @property
    def is_nominal_or_logical(self) -> bool:
        return self.type.is_nominal or self.type.is_logical

    @property
    def is_opaque(self) -> bool:
        return self.type.is_opaque

    @property
    def numbers(self) -> np.ndarray:
        return np.asarray(self.values, dtype=np.float64)

    @property
    def missing(self) -> np.ndarray:
        return self.type.find_missing(self)

    def slice_values(self, rows: slice) -> Any:
        return self.values[rows]

    def take(self, rows: np.ndarray, cache: dict[Any, Any]) -> Column:
        """Return the rows at the indices `rows`. `cache` is shared by the columns of one table."""
        if (values := self.values) is None:
            return self
        # Wide tables are mostly doubles, for which the lookup of the type would cost as much as the copy.
        if self.kind != "double":
            values = self.type.take_values(values, rows)
        else:  # `ndarray.take` is faster than indexing, but it first copies a strided column
            values = values.take(rows) if values.flags.c_contiguous else values[rows]
        column = self.holding(values)
        if self.exact is not None and len(rows):
            column.exact = self.exact.take(rows)
        return column

    def get_schema_key(self) -> tuple[Any, ...] | None:
        """Return a key that plain numeric columns share if they differ only in their rows, or else None."""
        if self.kind != "double" or self.values is None or self.weighting or self.is_duration or self.levels:
            return None
        return self.roles, self.origin, self.dtype, self.values.dtype.num

    def cast_storage(self, trained: Column) -> Column | None:
        """Return the column with the metadata of `trained` if a subclass can keep its storage, or None."""
        return None

    def has_infinite(self) -> bool:
        return self.kind == "double" and self.values is not None and bool(np.isinf(self.values).any())

    def is_finite(self) -> bool:
        """Return whether no value is missing or infinite."""
        return self.values.dtype.kind != "f" or bool(np.isfinite(self.values).all())

    def is_binary(self) -> bool:
        """Return whether the column is numeric and every non-missing value is 0 or 1."""
        return self.is_numeric and bool(np.isin(self.numbers[~self.missing], (0, 1)).all())

    def count_levels(self, weights: np.ndarray | None = None) -> np.ndarray:
        """Return the row count, or the sum of `weights`, for each level."""
        return np.bincount(self.values + 1, weights, minlength=len(self.levels) + 1)[1:]

    def recode(self, levels: Sequence[str], novel: int = -1) -> np.ndarray:
        """Return codes into `levels`, matched by text: -1 where missing, and `novel` for any other level."""
        if levels == self.levels:
            return self.values
        lookup = match_levels(self.levels, levels, novel)
        return np.array([*lookup, -1], dtype=np.int32).take(self.values)

    def find_novel_levels(self, known: Sequence[str]) -> dict[str, int]:
        """Return the row count of each observed level that is not in `known`."""
        if known == self.levels or -1 not in (indices := match_levels(self.levels, known)):
            return {}
        level_counts = zip(self.levels, self.count_levels().tolist(), indices, strict=True)
        return {level: count for level, count, index in level_counts if count and index < 0}

    def drop_unused_levels(self) -> Column:
        if self.holding(self.values[:256]).count_levels().all():
            return self  # the first rows often show that every level is used
        used_codes = np.flatnonzero(self.count_levels()).tolist()
        if len(used_codes) == len(self.levels):
            return self
        levels = tuple(self.levels[code] for code in used_codes)
        labels = None if self.labels is None else [self.labels[code] for code in used_codes]
        return self.replace(values=self.recode(levels), levels=levels, labels=labels, exact=self.exact)

    def as_factor(self) -> Column:
        """Convert the column as R's `as.factor` does."""
        return self.type.to_factor(self)

    def to_array(self) -> Any:
        """Return the values in the training dtype, if it represents them exactly. They may share memory."""
        return self.type.to_array(self)

    def to_series(self) -> pd.Series:
        """Return the Series that expressions receive, with a RangeIndex and a dtype independent of the batch.

        Numbers have 64 bits and times have the training unit. Integers and logicals are nullable if the
        training dtype was or if a value is missing; they never become floats.
        """
        return self.type.to_series(self)


def describe_column_type(column: Column) -> str:
    """Return a description of the column's type for an error message."""
    return column.type.describe_column(column)


def warn_similar_levels(name: str, levels: Sequence[str], start: int = 0) -> None:
    if pair := find_similar_levels(levels, start):
        warn(
            f"Column {name!r} has both {pair[0]!r} and {pair[1]!r}, which differ only in case or spaces "
            "and count as different levels. To merge them, use .str.strip() or .str.lower()."
        )


def check_categories(name: str, column: Column) -> None:
    """Raise or warn if the levels of `column` are unparsed numbers or dates, or near-duplicates."""
    text_type = column.text_type
    if not text_type and column.has_inferred_levels and column.labels is None:
        text_type = infer_text_type(column.levels)
    if text_type in ("numbers", "dates"):
        message = (
            f"Column {name!r} holds {describe_text_type(column.levels, text_type)}, so each value counts as "
            "a category. Convert the column. If the values are codes, declare that with "
            '.astype("category"), step_string2factor() or, in a formula, factor().'
        )
        if column.text_type:
            raise DataError(message)
        warn(message)  # an expression produced this text, possibly as category codes
    warn_similar_levels(name, column.levels)


def cast_to_training_type(name: str, column: Column, trained: Column) -> Column:
    """Cast `column` to the type and level order of `trained`. Novel levels are appended."""
    if (
        result := column.cast_storage(trained) or trained.type.cast_column(name, column, trained)
    ) is not None:
        return result
    if column.missing.all():
        return trained.type.make_missing(trained, len(column.values))
    hint = "Convert it to its training type."
    if trained.is_nominal and column.kind in ("integer", "double"):
        hint += f" If it holds codes, read them as text: pd.read_csv(path, dtype={{{name!r}: str}})."
    raise DataError(
        f"Column {name!r} held {describe_column_type(trained)} in training, but now holds "
        f"{describe_column_type(column)}. {hint}"
    )
