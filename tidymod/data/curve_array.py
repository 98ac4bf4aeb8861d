"""A column of nested frames with equal shapes, which is stored as one array."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype

from tidymod.data.nested_frames import PrintedCell, convert_frames_to_arrow
from tidymod.data.pandas_interop import make_object_array
from tidymod.data.row_array import RowArray


class CurveDtype(ExtensionDtype):
    """Frames whose first column, `point_name`, holds `points`, and whose other columns are `value_names`."""

    name, type, na_value = "frame", pd.DataFrame, None
    _metadata = ("point_name", "points", "value_names")

    def __init__(self, point_name: str, points: tuple[float, ...], value_names: tuple[str, ...]) -> None:
        self.point_name, self.points, self.value_names = point_name, points, value_names

    @classmethod
    def construct_array_type(cls) -> Any:
        return CurveArray

    @classmethod
    def construct_from_string(cls, string: str) -> Self:
        raise TypeError(f"Cannot construct a {cls.__name__!r} from {string!r}")

    @cached_property
    def columns(self) -> pd.Index:
        return pd.Index([self.point_name, *self.value_names])


class CurveArray(RowArray):
    """`rows` has shape (row_count, value_count, point_count). A missing frame is None."""

    printed_cell_type: ClassVar[type[PrintedCell]] = PrintedCell

    @classmethod
    def from_columns(cls, columns: Mapping[str, np.ndarray]) -> Self:
        """The first of `columns` is the vector of points. The others have shape (row_count, point_count)."""
        (point_name, *value_names), (points, *values) = columns.keys(), columns.values()
        dtype = CurveDtype(point_name, tuple(points.tolist()), tuple(value_names))
        return cls(np.stack(values, axis=1, dtype=float), dtype)

    @classmethod
    def from_frames(cls, cells: Any, names: Sequence[str], points: tuple[float, ...] | None = None) -> Self:
        """Read the columns `names`. Raise TypeError unless each cell is missing or has the same points."""
        rows = {}
        for index, cell in enumerate(cells):
            if isinstance(cell, pd.DataFrame) and set(names) <= set(cell.columns):
                cell_points, *rows[index] = (cell[name].to_numpy(float, na_value=np.nan) for name in names)
                points = points or tuple(cell_points.tolist())
                if points != tuple(cell_points.tolist()):
                    raise TypeError(f"The frames must have the same values of `{names[0]}`.")
            elif not (pd.api.types.is_scalar(cell) and pd.isna(cell)):
                raise TypeError(f"Each cell must be a frame with the columns {list(names)}.")
        if not points:
            raise TypeError("No cell holds a frame with rows.")
        values = np.full((len(cells), len(names) - 1, len(points)), np.nan)
        values[list(rows)] = list(rows.values()) or np.nan
        return cls(values, CurveDtype(names[0], points, tuple(names[1:])))

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls) and dtype in (None, scalars.dtype):
            return scalars.copy() if copy else scalars
        if dtype is None:
            raise TypeError("A CurveArray needs a dtype.")
        return cls.from_frames(scalars, dtype.columns.tolist(), dtype.points)

    def build_element(self, row: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(
            np.vstack([self.dtype.points, row]).T, columns=self.dtype.columns.view(), copy=False
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        cells = super().__array__()
        for index in np.flatnonzero(~self.isna()):
            cells[index] = self.printed_cell_type(cells[index])
        return cells.astype(dtype or object, copy=False)

    def __arrow_array__(self, type: Any = None) -> Any:
        return convert_frames_to_arrow(self)

    def _values_for_factorize(self) -> tuple[np.ndarray, Any]:
        """Return each row's bytes, because a frame is not hashable."""
        rows = np.where(np.isnan(self.rows), np.nan, self.rows + 0.0)  # one bit pattern for NaN and for 0
        keys = make_object_array([row.tobytes() for row in rows])
        keys[self.isna()] = None
        return keys, None

    @classmethod
    def _from_factorized(cls, values: np.ndarray, original: Self) -> Self:
        rows = np.full((len(values), *original.rows.shape[1:]), np.nan)
        for row, key in zip(rows, values, strict=True):
            if isinstance(key, bytes):
                row.flat = np.frombuffer(key)
        return original.replace_rows(rows)

    def duplicated(self, keep: Any = "first") -> np.ndarray:
        return pd.Index(self.factorize()[0]).duplicated(keep)

    def unique(self) -> Self:
        return self[~self.duplicated()]

    def value_counts(self, dropna: bool = True) -> pd.Series:
        codes, distinct_frames = self.factorize(use_na_sentinel=dropna)
        return pd.Series(np.bincount(codes[codes >= 0]), index=pd.Index(distinct_frames), name="count")

    def get_values(self, name: str) -> np.ndarray:
        """Return the nested column `name`, with shape (row_count, point_count)."""
        return self.rows[:, self.dtype.value_names.index(name)]

    def to_long_frame(self) -> pd.DataFrame:
        """Return all frames, concatenated. A missing frame gives rows of NaN."""
        points = {self.dtype.point_name: np.tile(self.dtype.points, len(self))}
        return pd.DataFrame(points | {name: self.get_values(name).ravel() for name in self.dtype.value_names})

    def average_groups(self, groups: np.ndarray) -> Self:
        """Return the mean of the non-missing values for each code in `groups`."""
        means = pd.DataFrame(self.rows.reshape(len(self), -1)).groupby(groups).mean().to_numpy(copy=True)
        return self.replace_rows(means.reshape(-1, *self.rows.shape[1:]))
