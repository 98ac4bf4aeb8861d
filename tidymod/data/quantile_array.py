"""The pandas array of predicted quantiles, which is R's `quantile_pred` vector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tidymod.core.errors import DataError
from tidymod.data.curve_array import CurveArray, CurveDtype
from tidymod.data.nested_frames import PrintedCell

QUANTILE_COLUMN, LEVEL_COLUMN = ".pred_quantile", ".quantile_levels"
_MAX_PRINTED_LEVELS = 5


class QuantileDtype(CurveDtype):
    def __init__(self, levels: Sequence[float]) -> None:
        super().__init__(LEVEL_COLUMN, tuple(map(float, levels)), (QUANTILE_COLUMN,))
        self.name = f"quantiles({len(levels)})"

    @classmethod
    def construct_array_type(cls) -> Any:
        return QuantileArray


class _PrintedQuantiles(PrintedCell):
    def __str__(self) -> str:
        texts = [f"{value:.4g}" for value in self[QUANTILE_COLUMN]]
        if len(texts) > _MAX_PRINTED_LEVELS:
            texts = [texts[0], "...", texts[len(texts) // 2], "...", texts[-1]]
        return f"[{', '.join(texts)}]"


class QuantileArray(CurveArray):
    """A matrix with a column for each level. An element is a frame, which is built when it is read."""

    printed_cell_type = _PrintedQuantiles

    def __init__(self, matrix: np.ndarray, levels: Sequence[float]) -> None:
        super().__init__(matrix[:, None, :], QuantileDtype(levels))

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> QuantileArray:
        if isinstance(scalars, QuantileArray) and dtype in (None, scalars.dtype):
            return scalars.copy() if copy else scalars
        try:
            curves = CurveArray.from_frames(scalars, (LEVEL_COLUMN, QUANTILE_COLUMN), dtype and dtype.points)
        except TypeError as error:
            raise DataError(
                f"Expected predicted quantiles of one model, as from predict() or quantile_pred(). {error}"
            ) from None
        return cls(curves.rows[:, 0], curves.dtype.points)

    @classmethod
    def from_cells(cls, cells: Any) -> QuantileArray:
        """Convert a column of nested frames. A `QuantileArray` is returned as it is."""
        return cls._from_sequence(cells)

    @property
    def levels(self) -> tuple[float, ...]:
        return self.dtype.points

    @property
    def matrix(self) -> np.ndarray:
        return self.rows[:, 0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """Return the frames, or the matrix if `dtype` is a floating-point type."""
        if dtype is not None and np.dtype(dtype).kind == "f":
            return self.matrix.astype(dtype)
        return super().__array__()
