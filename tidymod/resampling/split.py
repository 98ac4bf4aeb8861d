"""Splits: a shared frame and the row indices of its partitions."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError, UsageError, format_count
from tidymod.core.frozen import NotCallable

# Stored row indices: an array, a range, or a function that recomputes them.
StoredRows = np.ndarray | range | Callable[[], np.ndarray]

RESAMPLE_PARTITION_NAMES = ("Analysis", "Assess")
INITIAL_PARTITION_NAMES = ("Training", "Testing")
VALIDATION_PARTITION_NAMES = ("Training", "Validation")


def to_row_indices(rows: StoredRows) -> np.ndarray:
    """Return `rows` as a new array, which the caller may modify."""
    if isinstance(rows, range):
        return np.arange(rows.start, rows.stop, rows.step)
    return rows.astype(np.intp) if isinstance(rows, np.ndarray) else rows().astype(np.intp, copy=False)


def get_complement_rows(row_count: int, *excluded: np.ndarray) -> np.ndarray:
    """Return the indices below `row_count` that are in none of the arrays `excluded`."""
    is_remaining = np.ones(row_count, dtype=bool)
    for rows in excluded:
        is_remaining[rows] = False
    return np.flatnonzero(is_remaining)


def check_partition_not_empty(count: int, partition: str, total_row_count: int, hint: str) -> None:
    if count < 1:
        raise DataError(
            f"The {partition} set would be empty: the data have {format_count(total_row_count, 'row')}. "
            f"{hint}"
        )


class SplitDependence(NamedTuple):
    """The dependence between rows, which any further split of them must preserve."""

    group: str | None = None  # The column whose groups must not be split.
    is_time_ordered: bool = False  # Whether the rows are in time order.


class Split(NotCallable):
    """The analysis rows (`in_id`) and assessment rows (`out_id`) of `data`, as indices.

    Either may be passed as None, which means the complement of the other.
    """

    noun: ClassVar[str] = "a split"
    labels: Mapping[str, str] = {}  # The split's "id" and "id2" values in its resample set.
    # If `data` has duplicated rows, a code that is equal for all copies of a row.
    source_rows: np.ndarray | None = None
    pooling_note: str = ""  # printed after the sizes

    def __init__(
        self,
        data: pd.DataFrame,
        analysis_rows: StoredRows | None,
        assessment_rows: StoredRows | None = None,
        partition_names: tuple[str, str] = RESAMPLE_PARTITION_NAMES,
        dependence: SplitDependence | None = None,
    ) -> None:
        self.data = data
        self.analysis_rows = analysis_rows
        self.assessment_rows = assessment_rows
        self.partition_names = partition_names
        self._dependence = dependence

    @property
    def dependence(self) -> SplitDependence:
        """The explicit dependence, or else time order if the analysis rows are a range with later assessment
        rows.
        """
        if self._dependence is not None:
            return self._dependence
        rows = self.analysis_rows
        return SplitDependence(
            is_time_ordered=isinstance(rows, range) and bool(rows) and bool((self.out_id > rows[-1]).any())
        )

    @property
    def in_id(self) -> np.ndarray:
        return (
            get_complement_rows(len(self.data), self.out_id)
            if self.analysis_rows is None
            else to_row_indices(self.analysis_rows)
        )

    @property
    def out_id(self) -> np.ndarray:
        return (
            get_complement_rows(len(self.data), self.in_id)
            if self.assessment_rows is None
            else to_row_indices(self.assessment_rows)
        )

    def get_analysis_frame(self) -> pd.DataFrame:
        return self.data.take(self.in_id)

    def get_assessment_frame(self) -> pd.DataFrame:
        return self.data.take(self.out_id)

    def format_cell(self) -> str:
        return f"<split [{len(self.in_id)}/{len(self.out_id)}]>"

    def __repr__(self) -> str:
        heading = "/".join(self.partition_names)
        sizes = f"{len(self.in_id)}/{len(self.out_id)}/{len(self.data)}"
        return f"<{heading}/Total>\n<{sizes}>{self.pooling_note}"

    def __getitem__(self, key: Any) -> Any:
        raise UsageError("A split is not a frame. Get its rows with training() or testing().")


class PermutationSplit(Split):
    """All rows, with the columns at the indices `permuted_columns` reordered by `in_id`."""

    def __init__(self, data: pd.DataFrame, order: StoredRows, permuted_columns: tuple[int, ...]) -> None:
        super().__init__(data, order, range(0))
        self.permuted_columns = permuted_columns

    def get_analysis_frame(self) -> pd.DataFrame:
        shuffled, order = self.data.copy(), self.in_id
        for position in self.permuted_columns:
            shuffled.isetitem(position, self.data.iloc[:, position].array.take(order))
        return shuffled

    def get_assessment_frame(self) -> pd.DataFrame:
        raise UsageError("A permutation has no assessment set. Get the shuffled data with analysis().")


class ThreeWaySplit(NotCallable):
    """Training, validation and test rows, as ascending indices into `data`."""

    noun: ClassVar[str] = "a three-way split"
    pooling_note: str = ""  # printed after the sizes

    def __init__(
        self, data: pd.DataFrame, train_id: np.ndarray, val_id: np.ndarray, dependence: SplitDependence
    ) -> None:
        self.dependence = dependence
        self.data, self.train_id, self.val_id = data, np.sort(train_id), np.sort(val_id)

    @property
    def test_id(self) -> np.ndarray:
        return get_complement_rows(len(self.data), self.train_id, self.val_id)

    def _format_sizes(self) -> str:
        return f"{len(self.train_id)}/{len(self.val_id)}/{len(self.test_id)}"

    def format_cell(self) -> str:
        return f"<split [{self._format_sizes()}]>"

    def __repr__(self) -> str:
        sizes = f"{self._format_sizes()}/{len(self.data)}"
        return f"<Training/Validation/Testing/Total>\n<{sizes}>{self.pooling_note}"
