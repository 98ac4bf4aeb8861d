"""Conversions between the dtypes of a user's frame and the NumPy arrays that nodes compute on."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from tidymod.core.errors import DataError
from tidymod.data.pandas_interop import STRING_DTYPE

MAX_EXACT_INTEGER = 2**53  # float64 represents every integer of smaller magnitude
_NON_NULLABLE_NAMES = {"bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))}


@lru_cache(maxsize=256)
def get_dtype_name(dtype: Any) -> str | None:
    """Return the name from which a dtype is restored; None for the defaults, float64 and str."""
    if (
        dtype == np.dtype(np.float64)
        or dtype == STRING_DTYPE
        or (dtype.kind == "U" and isinstance(dtype, np.dtype))
    ):
        return None
    if isinstance(dtype, pd.DatetimeTZDtype):
        return f"datetime64[{dtype.unit}]"  # the values hold the time zone
    if isinstance(dtype, pd.ArrowDtype) and dtype.name == "string[pyarrow]":
        return "utf8[pyarrow]"  # pandas parses the dtype's own name as StringDtype
    if dtype.name.startswith("decimal"):
        return "object"  # pandas cannot parse the name, and Decimal objects are exact
    return None if isinstance(dtype, pd.SparseDtype) else str(dtype)


def is_nullable(dtype_name: str | None) -> bool:
    """Whether an integer or logical dtype can hold missing values."""
    return dtype_name is not None and dtype_name not in _NON_NULLABLE_NAMES


def get_time_unit(dtype_name: str | None) -> str | None:
    """Return the resolution in the name of a datetime or timedelta dtype, if it has one."""
    unit = (dtype_name or "").partition("[")[2].partition("]")[0].partition(",")[0]
    return unit if unit in ("s", "ms", "us", "ns") else None


def convert_time_unit(times: Any, dtype_name: str | None) -> Any:
    """Return datetimes or timedeltas in the unit of the named dtype, or else in microseconds."""
    try:
        return times.as_unit(get_time_unit(dtype_name) or "us")
    except pd.errors.OutOfBoundsDatetime as error:
        raise DataError(f"A time does not fit the training dtype {dtype_name}: {error}") from error


def read_numbers(array: Any, kind: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Return an object or extension array as NumPy numbers, and its exact values where those are rounded."""
    missing = np.asarray(pd.isna(array))
    has_missing = bool(missing.any())
    present = array[~missing] if has_missing else array
    exact = None
    if kind == "integer":
        present = _to_widest_integers(present)
        if not has_missing and not present.dtype.hasobject:
            return present, None
        if len(present) and max(int(present.max()), -int(present.min())) >= MAX_EXACT_INTEGER:
            exact = np.zeros(len(array), dtype=present.dtype)
            exact[~missing] = present
    elif kind == "logical" and not has_missing:
        return np.asarray(present, dtype=bool), None
    elif kind == "double" and array.dtype.kind == "O":
        exact = np.array(array, dtype=object)  # such as Decimal objects
    numbers = np.full(len(array), np.nan)
    numbers[~missing] = np.asarray(present, dtype=np.float64)
    return numbers, exact


def read_timestamps(array: Any) -> Any:
    try:
        # pandas drops the time zone of an Arrow array that has no value.
        time_zone = getattr(getattr(array.dtype, "pyarrow_dtype", None), "tz", None)
        return (pd.DatetimeIndex(array) if time_zone is None else pd.DatetimeIndex(array, tz=time_zone)).array
    except (ValueError, TypeError) as error:
        raise DataError(
            "Its times do not share one time zone. Convert them with pd.to_datetime(..., utc=True)."
        ) from error


def expand_levels(levels: Sequence[Any], codes: np.ndarray) -> np.ndarray:
    return np.array([*levels, None], dtype=object).take(codes)


def _to_widest_integers(array: Any) -> np.ndarray:
    """Return integers without missing values as int64, or else as uint64, or else as objects."""
    integers = np.asarray(array)
    if not len(integers):
        return integers.astype(np.int64)
    if integers.dtype.kind == "i":
        return integers.astype(np.int64, copy=False)
    if integers.dtype.hasobject:
        integers = np.array([int(value) for value in integers], dtype=object)
    for dtype in (np.int64, np.uint64):
        if _is_within_range(integers, np.dtype(dtype)):
            return integers.astype(dtype, copy=False)
    return integers


def _is_within_range(integers: np.ndarray, dtype: np.dtype) -> bool:
    limits = np.iinfo(dtype)
    return not len(integers) or (limits.min <= int(integers.min()) and int(integers.max()) <= limits.max)


def find_fractions(numbers: np.ndarray) -> np.ndarray:
    """Return a mask of the floats that are not NaN and equal no int64."""
    is_whole = (numbers == np.trunc(numbers)) & (np.abs(numbers, dtype=np.float64) < 2.0**63)
    return ~(is_whole | np.isnan(numbers))


def are_whole_numbers(numbers: np.ndarray) -> bool:
    return not find_fractions(numbers).any()


def build_integers(values: np.ndarray, exact: np.ndarray | None, nullable: bool) -> Any:
    """Return 64-bit integers, in a nullable array if `nullable` is set or a value is missing."""
    missing = np.isnan(values) if values.dtype.kind == "f" else None
    if exact is not None:
        values = exact
    elif missing is not None:
        values = np.where(missing, 0, values).astype(np.int64)
    integers = _to_widest_integers(values)
    if missing is None or not missing.any():
        if not nullable:
            return integers
        missing = np.zeros(len(integers), dtype=bool)
    if integers.dtype.hasobject:
        return np.where(missing, np.array(None), integers)
    return pd.arrays.IntegerArray(integers, missing)


def restore_dtype(array: Any, dtype_name: str | None) -> Any:
    """Return `array` in the named dtype, or unchanged if that dtype cannot hold its values exactly."""
    if dtype_name is None or get_dtype_name(array.dtype) == dtype_name:
        return array
    if dtype_name == "object":
        return np.asarray(pd.Series(array).astype(object).where(~pd.isna(array), None))
    dtype = pd.api.types.pandas_dtype(dtype_name)
    if dtype.kind in "iu":
        return _restore_integers(array, dtype)
    if dtype.kind == "b" and not is_nullable(dtype_name):
        return array
    series = pd.Series(array, copy=False)
    try:
        with np.errstate(over="ignore"):
            if dtype.kind in "Mm" and isinstance(dtype, np.dtype):
                restored = series.dt.as_unit(get_time_unit(dtype_name))
            else:
                restored = series.astype(dtype)
        if dtype.kind in "fMm" and not restored.astype(series.dtype).equals(series):
            return array
    except ValueError:  # a time is out of bounds for the unit, or finer than it
        return array
    return (
        restored.to_numpy() if restored.dtype.kind == "f" and isinstance(dtype, np.dtype) else restored.array
    )


def restore_objects(array: Any, exact: np.ndarray | None) -> Any:
    """Return the original objects in `exact`, or `array` if a step or new data replaced them."""
    if exact is not None and exact.dtype.hasobject:
        return exact
    return array if len(array) else np.empty(0, dtype=object)


def _restore_integers(array: Any, dtype: Any) -> Any:
    numpy_dtype = getattr(dtype, "numpy_dtype", dtype)
    missing = np.asarray(pd.isna(array))
    if array.dtype.kind not in "iu" or not _is_within_range(np.asarray(array[~missing]), numpy_dtype):
        return array
    if not isinstance(dtype, np.dtype):
        return pd.array(array).astype(dtype)
    if missing.any():
        return pd.arrays.IntegerArray(array.to_numpy(dtype=dtype, na_value=0), missing)
    return np.asarray(array).astype(dtype)
