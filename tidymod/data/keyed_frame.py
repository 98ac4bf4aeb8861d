"""`KeyedFrame`, the base class of tidymod's frame subclasses, and the display of cells that hold objects."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from tidymod.core.frozen import NotCallable
from tidymod.data.nested_frames import format_frame_label
from tidymod.data.pandas_interop import get_column_array, make_object_array


class KeyedFrame(NotCallable, pd.DataFrame):
    """A DataFrame subclass, such as a set of resamples, that keeps its type while it has its `key_columns`.

    `metadata` describes the frame as a whole.
    """

    _metadata: ClassVar[list[str]] = ["metadata"]
    key_columns: ClassVar[tuple[str, ...]] = ()
    metadata: Any = None

    @classmethod
    def build(cls, columns: Any, metadata: Any) -> Any:
        frame = cls(columns)
        frame.metadata = metadata
        return frame

    def wrap_result(self, result: pd.DataFrame) -> pd.DataFrame:
        """Return `result` as this frame's type if it has the key columns, and otherwise as a plain frame."""
        if all(name in result.columns for name in self.key_columns):
            return self.build(result, self.metadata)
        return pd.DataFrame(result)

    @property
    def _constructor(self) -> type[KeyedFrame]:
        return type(self)

    def __finalize__(self, other: Any, method: str | None = None, **kwargs: Any) -> pd.DataFrame:
        result = super().__finalize__(other, method, **kwargs)
        if isinstance(other, KeyedFrame) and (
            method in ("copy", "take") or other._has_same_key_types(result)
        ):
            return other.wrap_result(result)
        return pd.DataFrame(result)

    def _has_same_key_types(self, result: pd.DataFrame) -> bool:
        """False after an operation such as `isna` has replaced the cells of a key column."""
        before, after = (dict(zip(frame.columns, frame.dtypes, strict=True)) for frame in (self, result))
        for name in before.keys() & after.keys() & set(self.key_columns or before):
            if (before[name].kind == "b") != (after[name].kind == "b"):
                return False
            if pd.api.types.is_object_dtype(before[name]):
                old_types, new_types = (set(map(type, f[name].to_numpy().flat)) for f in (self, result))
                if not new_types <= old_types:
                    return False
        return True

    def format_heading(self) -> str:
        """Return the lines that are printed above the rows."""
        raise NotImplementedError

    def _to_display_frame(self) -> pd.DataFrame:
        return abbreviate_cells(pd.DataFrame(self))

    def _has_heading(self) -> bool:
        """False where pandas has constructed the frame or removed a key column without `__finalize__`."""
        return "metadata" in vars(self) and all(name in self.columns for name in self.key_columns)

    def __repr__(self) -> str:
        return (
            f"{self.format_heading()}\n{self._to_display_frame()!r}"
            if self._has_heading()
            else repr(pd.DataFrame(self))
        )

    def _repr_html_(self) -> str | None:
        if not self._has_heading():
            return pd.DataFrame(self)._repr_html_()
        return format_html_with_heading(self.format_heading(), self._to_display_frame())


def format_html_with_heading(heading: str, frame: pd.DataFrame) -> str:
    from html import escape

    return f"<pre>{escape(heading)}</pre>{frame._repr_html_() or ''}"


def abbreviate_cells(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame for display, in which each cell with a frame, split or model is a short label.

    An object defines its label with a `format_cell()` method.
    """

    def abbreviate_cell(cell: Any) -> Any:
        if isinstance(cell, pd.DataFrame):
            return format_frame_label(*cell.shape)
        return cell.format_cell() if hasattr(type(cell), "format_cell") else cell

    abbreviated = frame.copy(deep=False)
    for column_index, dtype in enumerate(frame.dtypes):
        if dtype == np.dtype(object) or dtype.type is pd.DataFrame:
            cells = np.asarray(get_column_array(frame, column_index))
            abbreviated.isetitem(column_index, make_object_array(list(map(abbreviate_cell, cells))))
    return abbreviated
