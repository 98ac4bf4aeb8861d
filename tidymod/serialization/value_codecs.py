"""Codecs for Python, NumPy, SciPy and pandas values."""

import datetime
import decimal
import io
import re
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from tidymod.data.pandas_interop import make_object_array
from tidymod.serialization.errors import SaveError
from tidymod.serialization.registry import BinaryPart, Codec, register_codec

_MAX_INLINE_SIZE = 64  # a separate archive member costs more than this many numbers in JSON
_MISSING_VALUES = {"NA": pd.NA, "NaT": pd.NaT}


def _parse_dtype(name: Any) -> np.dtype:
    dtype = np.dtype(str(name))
    if dtype.kind not in "biufcMmUSO":
        raise SaveError(f"Arrays of the type {dtype} cannot be saved.")
    return dtype


def _pack_array(array: np.ndarray) -> Any:
    dtype_name, has_fields = array.dtype.str, array.dtype.names is not None and not array.dtype.hasobject
    dtype_kind = "V" if has_fields else _parse_dtype(dtype_name).kind
    is_inline = array.size <= _MAX_INLINE_SIZE and dtype_kind in "biuf" and array.itemsize <= 8
    # Preserve the memory order, because it can change the last digit of a matrix product.
    array = np.copy(array, order="K") if not array.flags.forc else array
    if dtype_kind == "O" or (is_inline and array.flags.c_contiguous):
        return [dtype_name, list(array.shape), array.ravel().tolist()]
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, allow_pickle=False)
    return BinaryPart(buffer.getvalue(), "npy")


def _unpack_array(value: Any) -> np.ndarray:
    if isinstance(value, BinaryPart):
        return np.lib.format.read_array(io.BytesIO(value.data), allow_pickle=False)
    dtype_name, shape, items = value
    dtype = _parse_dtype(dtype_name)
    return (make_object_array(items) if dtype.hasobject else np.array(items, dtype)).reshape(shape)


def _pack_zone(zone: Any) -> Any:
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)  # zoneinfo's and pytz's
    if name is None and zone.utcoffset(None) is None:
        raise SaveError(f'The time zone {zone!r} has no name. Use one such as "Europe/Paris".')
    return name or zone.utcoffset(None).total_seconds()


def _unpack_zone(value: Any) -> datetime.tzinfo:
    if not isinstance(value, str):
        return datetime.timezone(datetime.timedelta(seconds=value))
    # ZoneInfo rejects a name that is a path. pandas then chooses the time zone library.
    return pd.DatetimeTZDtype(tz=ZoneInfo(value).key).tz


def _pack_times(times: Any) -> list[Any]:
    """Return the UTC instants and the time zone of `times`."""
    return [(times if times.tz is None else times.tz_convert(None)).to_numpy(), times.tz]


def _convert_to_zone(times: Any, zone: Any) -> Any:
    if not isinstance(zone, datetime.tzinfo | None):
        raise TypeError(f"expected a time zone, not {type(zone).__name__}")
    return times if zone is None else times.tz_localize("UTC").tz_convert(zone)


def _pack_dtype(dtype: Any) -> Any:
    return [dtype.categories, dtype.ordered] if isinstance(dtype, pd.CategoricalDtype) else str(dtype)


def _unpack_dtype(value: Any) -> Any:
    if value == "str":  # pandas parses "str" as a NumPy dtype if `future.infer_string` is off
        return pd.StringDtype(na_value=np.nan)
    return pd.api.types.pandas_dtype(value) if isinstance(value, str) else pd.CategoricalDtype(*value)


def _get_array(vector: Any) -> Any:
    return vector.to_numpy() if isinstance(vector.dtype, np.dtype) else vector.array


def _pack_index(index: pd.Index) -> Any:
    if isinstance(index, pd.RangeIndex):
        return range(index.start, index.stop, index.step)
    return _get_array(index) if index.nlevels == 1 else index.tolist()


def _pack_frame(frame: pd.DataFrame) -> list[Any]:
    return [frame.columns.tolist(), [_get_array(column) for _, column in frame.items()], frame.index]


def _unpack_frame(value: list[Any]) -> pd.DataFrame:
    names, arrays, index = value
    columns = {name: pd.Series(array, dtype=array.dtype) for name, array in zip(names, arrays, strict=True)}
    return pd.DataFrame(columns, pd.RangeIndex(len(index))).set_axis(index)


def _pack_sparse(matrix: Any) -> list[Any]:
    return [matrix.data, matrix.indices, matrix.indptr, matrix.shape]


def _unpack_sparse(class_name: str, value: list[Any]) -> Any:
    from scipy import sparse

    matrix = getattr(sparse, class_name)(tuple(value[:3]), value[3])
    matrix.check_format()
    return matrix


def _unpack_random_state(state: Any) -> np.random.RandomState:
    random_state = np.random.RandomState()
    random_state.set_state(state)
    return random_state


def _pack_set(items: Any) -> list[Any]:
    return sorted(items, key=repr)


register_codec("set", _pack_set, set, set)
register_codec("frozenset", _pack_set, frozenset, frozenset)
register_codec("range", lambda x: [x.start, x.stop, x.step], lambda value: range(*value), range)
register_codec("slice", lambda x: [x.start, x.stop, x.step], lambda value: slice(*value), slice)
register_codec("bytes", bytes.hex, bytes.fromhex, bytes)
register_codec("decimal", str, decimal.Decimal, decimal.Decimal)
register_codec("regex", lambda x: [x.pattern, x.flags], lambda value: re.compile(*value), re.Pattern)
register_codec("date", datetime.date.isoformat, datetime.date.fromisoformat, datetime.date)
register_codec("time", datetime.time.isoformat, datetime.time.fromisoformat, datetime.time)
register_codec("array", _pack_array, _unpack_array, np.ndarray)
for _class_name in ("csr_matrix", "csr_array"):
    register_codec(
        _class_name, _pack_sparse, partial(_unpack_sparse, _class_name), f"scipy.sparse._csr:{_class_name}"
    )
register_codec(
    "random_state", lambda x: x.get_state(), _unpack_random_state, "numpy.random.mtrand:RandomState"
)
register_codec(
    "missing", lambda x: "NA" if x is pd.NA else "NaT", _MISSING_VALUES.__getitem__, type(pd.NA), type(pd.NaT)
)
register_codec(
    "timestamp",
    lambda x: _pack_times(pd.Timestamp(x)),
    lambda value: _convert_to_zone(pd.Timestamp(value[0]), value[1]),
    pd.Timestamp,
    datetime.datetime,
)
register_codec(
    "duration", lambda x: pd.Timedelta(x).to_numpy(), pd.Timedelta, pd.Timedelta, datetime.timedelta
)
register_codec(
    "interval", lambda x: [x.left, x.right, x.closed], lambda value: pd.Interval(*value), pd.Interval
)
register_codec(
    "times",
    _pack_times,
    lambda value: _convert_to_zone(pd.DatetimeIndex(value[0]), value[1]).array,
    pd.arrays.DatetimeArray,
)
register_codec(
    "categorical",
    lambda x: [x.codes, x.dtype],
    lambda value: pd.Categorical.from_codes(value[0], dtype=value[1]),
    pd.Categorical,
)
register_codec(
    "series",
    lambda x: [_get_array(x), x.index, x.name],
    lambda value: pd.Series(value[0], value[1], value[0].dtype, value[2]),
    pd.Series,
)
register_codec("frame", _pack_frame, _unpack_frame, pd.DataFrame)

# Codecs that apply to every subclass of a base class.
CODECS_BY_BASE_CLASS: dict[type, Codec] = {
    np.generic: register_codec(
        "scalar", lambda x: _pack_array(np.asarray(x)), lambda value: _unpack_array(value)[()]
    ),
    np.dtype: register_codec("numpy_dtype", lambda x: x.str, _parse_dtype),
    datetime.tzinfo: register_codec("time_zone", _pack_zone, _unpack_zone),
    pd.Index: register_codec("index", _pack_index, pd.Index),
    pd.api.extensions.ExtensionDtype: register_codec("pandas_dtype", _pack_dtype, _unpack_dtype),
    pd.api.extensions.ExtensionArray: register_codec(
        "pandas_array", lambda x: [list(x), x.dtype], lambda value: pd.array(*value)
    ),
}
