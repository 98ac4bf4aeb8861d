"""A column of censored times, each stored as the lower and upper bound of the event time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionDtype, register_extension_dtype

from tidymod.core.errors import DataError, format_list
from tidymod.data.column import Column, describe_column_type
from tidymod.data.row_array import RowArray

# The numbers of vectors that each `type` of Surv() takes.
SURV_VECTOR_COUNTS = {"right": (1, 2), "left": (2,), "interval2": (2,), "interval": (3,)}
SURV_FORMS = (
    'Surv(time), Surv(time, status), Surv(time, status, type = "left"), Surv(from, to, type = "interval2") '
    'or Surv(from, to, status, type = "interval")'
)
_DTYPE_NAMES = {"right": "Surv", "left": "Surv[left]", "interval": "Surv[interval]"}


@dataclass(frozen=True, order=True, slots=True)
class SurvTime:
    """One element of a `Surv` column. It prints as in R: `5+` is after 5, and `5-` is before it."""

    lower: float
    upper: float

    def __repr__(self) -> str:
        if self.lower == self.upper:
            return f"{self.lower:.7g}"
        if self.upper == math.inf:
            return f"{self.lower:.7g}+"
        return f"{self.upper:.7g}-" if self.lower == -math.inf else f"[{self.lower:.7g}, {self.upper:.7g}]"


@register_extension_dtype
class SurvDtype(ExtensionDtype):
    type = SurvTime
    _metadata = ("censoring",)

    def __init__(self, censoring: str = "right") -> None:
        self.censoring = censoring.removesuffix("2")  # "interval2" is another notation for intervals

    @property
    def name(self) -> str:
        return _DTYPE_NAMES[self.censoring]

    @classmethod
    def construct_array_type(cls) -> Any:
        return SurvArray

    @classmethod
    def construct_from_string(cls, string: str) -> Self:
        for censoring, name in _DTYPE_NAMES.items():
            if isinstance(string, str) and string == name:
                return cls(censoring)
        raise TypeError(f"Cannot construct a 'SurvDtype' from {string!r}")

    def __from_arrow__(self, array: Any) -> SurvArray:
        return SurvArray(np.column_stack([np.asarray(bounds) for bounds in array.flatten()]), self)


class SurvArray(RowArray):
    """`rows` has shape (row_count, 2). An open bound is infinite."""

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> Self:
        if isinstance(scalars, cls):
            return scalars.copy() if copy else scalars
        if not all(isinstance(item, SurvTime) or pd.isna(item) is True for item in scalars):
            raise TypeError("A Surv column holds only the results of Surv().")
        bounds = [
            (item.lower, item.upper) if isinstance(item, SurvTime) else (np.nan,) * 2 for item in scalars
        ]
        return cls(np.array(bounds, dtype=float).reshape(-1, 2), pd.api.types.pandas_dtype(dtype or "Surv"))

    def build_element(self, row: np.ndarray) -> SurvTime:
        return SurvTime(*row.tolist())

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow as pa

        return pa.StructArray.from_arrays(list(self.rows.T), ["lower", "upper"], mask=pa.array(self.isna()))

    def to_complex(self) -> np.ndarray:
        """Return one number for each element, with the upper bound as its imaginary part."""
        return np.ascontiguousarray(self.rows).view(np.complex128)[:, 0]

    @classmethod
    def from_complex(cls, values: np.ndarray, dtype: ExtensionDtype) -> Self:
        return cls(np.column_stack([values.real, values.imag]), dtype)

    def _values_for_argsort(self) -> np.ndarray:
        return self.to_complex()

    def _values_for_factorize(self) -> tuple[np.ndarray, Any]:
        return np.asarray(self), np.nan

    @classmethod
    def _from_factorized(cls, values: np.ndarray, original: Self) -> Self:
        return cls._from_sequence(values, dtype=original.dtype)

    def _formatter(self, boxed: bool = False) -> Any:
        return repr


def read_surv_vectors(columns: Mapping[str, Column], names: Sequence[str]) -> list[np.ndarray]:
    """Return the arguments of Surv() as floats."""
    for name in names:
        if not columns[name].is_numeric_or_logical:
            raise DataError(
                f"Surv() needs numbers, but {name!r} holds {describe_column_type(columns[name])}. For a "
                'status, write a comparison, as in Surv(time, status == "dead").'
            )
    return [columns[name].numbers for name in names]


def find_missing_surv_values(vectors: Sequence[np.ndarray], censoring: str) -> list[np.ndarray]:
    """Return a mask for each of `vectors`. An open bound of an interval is not missing."""
    masks = list(map(np.isnan, vectors))
    if censoring == "interval2":
        return [masks[0] & masks[1]] * 2
    if censoring == "interval":
        masks[1] &= vectors[2] == 3
    return masks


def detect_status_offset(vectors: Sequence[np.ndarray], censoring: str) -> int:
    """Return 1 if the status is coded as 1 and 2, and otherwise 0."""
    has_binary_status = censoring in ("right", "left") and len(vectors) == 2
    return int(has_binary_status and np.fmax.reduce(vectors[1], initial=0) == 2)


def encode_surv_bounds(
    vectors: Sequence[np.ndarray], names: Sequence[str], censoring: str, status_offset: int
) -> np.ndarray:
    """Return the bounds of each event time, with shape (row_count, 2)."""
    time, *others = vectors
    if censoring == "interval2":
        lower, upper = (
            np.where(np.isnan(time), -np.inf, time),
            np.where(np.isnan(others[0]), np.inf, others[0]),
        )
    else:
        status = (
            _encode_status(others[-1], names[-1], censoring, status_offset) if others else np.ones(len(time))
        )
        lower, upper = np.where(status == 2, -np.inf, time), np.where(status == 0, np.inf, time)
        if censoring == "interval":
            upper = np.where(status == 3, others[0], upper)
    if (lower > upper).any():
        raise DataError(f"In Surv(), {names[0]!r} is above {names[1]!r} in some rows.")
    bounds = np.column_stack([lower, upper])
    bounds[np.any(find_missing_surv_values(vectors, censoring), axis=0)] = np.nan
    return bounds


def _encode_status(status: np.ndarray, name: str, censoring: str, offset: int) -> np.ndarray:
    """Return the status codes: 0 right-censored, 1 observed, 2 left-censored, 3 interval-censored."""
    codes, is_interval = status - offset, censoring == "interval"
    if not np.isin(codes[~np.isnan(codes)], (0, 1, 2, 3) if is_interval else (0, 1)).all():
        expected = "0 to 3" if is_interval else "0 and 1, 1 and 2, or False and True"
        actual = format_list(np.unique(status).tolist())
        raise DataError(f"The status {name!r} must be {expected}, but it has {actual}.")
    return 2 - codes if censoring == "left" else codes
