"""Python's operators on columns, with R's treatment of missing values and of True and False."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_scalar

from tidymod.core.errors import DataError, UsageError, warn
from tidymod.core.validation import check_cell_count
from tidymod.data.factor_levels import sort_levels
from tidymod.data.nested_frames import make_cell_array
from tidymod.data.pandas_interop import infer_column_type
from tidymod.dsl.date_arithmetic import convert_numbers_to_durations
from tidymod.dsl.expressions import OPERATOR_SYMBOLS
from tidymod.dsl.matching import align_columns, align_values, format_numbers_for_text, is_factor

COMPARISON_OPERATORS = ("lt", "le", "gt", "ge", "eq", "ne")
_INTEGER_OPERATORS = (
    operator.add,
    operator.sub,
    operator.mul,
    operator.floordiv,
    operator.mod,
    operator.neg,
    operator.abs,
)
_STANDARD_DTYPES = (np.dtype(np.float64), np.dtype(np.int64), np.dtype(bool))
VECTOR_TYPES = (pd.Series, np.ndarray, list, tuple, range, pd.Index, pd.api.extensions.ExtensionArray)


def reset_series_index(series: pd.Series) -> pd.Series:
    """Return `series` with a default RangeIndex, so that pandas aligns it by position."""
    index = series.index
    if isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1:
        return series
    return series.reset_index(drop=True)


def as_series(value: Any) -> pd.Series:
    """Convert a vector to a Series. Any other value becomes a Series of length one."""
    if isinstance(value, pd.Series):
        return reset_series_index(value)
    if isinstance(value, np.ndarray) and value.ndim != 1:
        if value.ndim and value.size != len(value):
            raise DataError(f"A column must have one dimension, but this array has the shape {value.shape}.")
        value = value.ravel()
    if isinstance(value, range):
        check_cell_count(len(value), "The range")
    if not isinstance(value, VECTOR_TYPES):
        value = [value]
    if isinstance(value, list | tuple):
        if not all(map(is_scalar, value)):
            return wrap_array(make_cell_array(value))
        return standardize_dtype(pd.Series(value))
    return pd.Series(value)


def recycle_value(value: Any, size: int) -> pd.Series:
    """Return `value` as a Series of length `size`. Only a single value is repeated."""
    column = as_series(value)
    if len(column) == size:
        return column
    if len(column) != 1:
        expected = "one value" if size == 1 else f"{size:,} values or a single one"
        raise DataError(f"Expected {expected}, but found {len(column):,}.")
    return pd.Series(column.array.repeat(size), dtype=column.dtype, copy=False)


def take_array(column: pd.Series, indices: np.ndarray, fill: bool = False) -> Any:
    """Return a new array of the values at `indices`. With `fill`, index -1 gives a missing value."""
    dtype = column.dtype
    if not isinstance(dtype, np.dtype) or dtype.kind in "Mm":
        return column.array.take(indices, allow_fill=fill)
    indices = np.asarray(indices, dtype=np.intp)
    if not fill or indices.min(initial=0) >= 0:
        return column.to_numpy().take(indices)
    values = column.astype("boolean").array if dtype.kind == "b" else column.to_numpy()
    return pd.api.extensions.take(values, indices, allow_fill=True)


def wrap_array(values: Any) -> pd.Series:
    """Return a Series with the dtype of `values`, without a copy."""
    return pd.Series(values, dtype=object if values.dtype == object else None, copy=False)


def take_series(column: pd.Series, indices: np.ndarray, fill: bool = False) -> pd.Series:
    """As `take_array`, returning a Series."""
    return wrap_array(take_array(column, indices, fill))


def copy_into_frame(columns: Mapping[str, pd.Series], index: pd.Index | None = None) -> pd.DataFrame:
    """Return a frame with copies of `columns`."""
    # pandas' constructor copies every dtype but these, whose later edits would reach the original.
    shared_dtypes = (pd.DatetimeTZDtype, pd.PeriodDtype)
    copies = {name: c.copy() if isinstance(c.dtype, shared_dtypes) else c for name, c in columns.items()}
    return pd.DataFrame(copies, index=index)


def make_logical_series(values: np.ndarray, missing: np.ndarray) -> pd.Series:
    """Return a bool Series, or a nullable boolean Series if any of `missing` is set."""
    return pd.Series(pd.arrays.BooleanArray(values, missing) if missing.any() else values, copy=False)


def standardize_dtype(value: Any) -> Any:
    """Convert a numeric or logical Series to its type's standard dtype. Other values are unchanged."""
    if not isinstance(value, pd.Series):
        return value
    dtype = value.dtype
    if dtype.kind in "Mm" or (isinstance(dtype, np.dtype) and dtype in _STANDARD_DTYPES):
        return value
    kind = infer_column_type(value)
    if kind not in ("double", "integer", "logical"):
        return value
    missing = value.isna().to_numpy()
    if kind == "logical":
        return make_logical_series(value.to_numpy(dtype=bool, na_value=False), missing)
    if kind == "integer" and not missing.any():
        return value if dtype == np.dtype("uint64") else pd.Series(value.to_numpy(dtype=np.int64))
    return pd.Series(value.to_numpy(dtype=float, na_value=np.nan))


def _is_integer(value: Any) -> bool:
    if isinstance(value, pd.Series):
        return value.dtype.kind in "iu"
    return isinstance(value, int | np.integer)


def _widen_dtype(value: Any) -> Any:
    """As `standardize_dtype`, but integers with missing values stay integers, which are exact to 64 bits."""
    if isinstance(value, pd.Series) and _is_integer(value) and value.hasnans:
        is_unsigned = value.dtype.kind == "u" and value.dtype.itemsize == 8
        return value.astype("UInt64" if is_unsigned else "Int64")
    return standardize_dtype(value)


def to_numeric_operand(value: Any) -> Any:
    """As `standardize_dtype`, with True and False converted to 1 and 0."""
    value = standardize_dtype(value)
    if isinstance(value, pd.Series) and value.dtype.kind == "b":
        return value.astype(float if value.hasnans else np.int64)
    return int(value) if isinstance(value, np.bool_) else value


def get_condition_masks(value: Any, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return two masks: where the condition `value` is true, and where it is missing."""
    column = standardize_dtype(recycle_value(value, size))
    if size and column.dtype.kind != "b" and not column.isna().all():
        raise DataError(f"A condition must be True or False, but this one holds {column.dtype} values.")
    if column.dtype == np.dtype(bool):
        return column.to_numpy(), np.zeros(size, dtype=bool)
    return column.astype("boolean").to_numpy(dtype=bool, na_value=False), column.isna().to_numpy()


def get_common_size(values: Sequence[Any]) -> int:
    """Return the length of the vectors in `values` after single values are recycled."""
    sizes = {
        len(value) for value in values if isinstance(value, VECTOR_TYPES) and getattr(value, "ndim", 1) > 0
    } - {1}
    if len(sizes) > 1:
        raise DataError(f"Columns of different lengths cannot be combined: {sorted(sizes)}.")
    return sizes.pop() if sizes else 1


def _decode_categorical(column: pd.Series) -> pd.Series:
    if not is_factor(column):
        return column
    return take_series(pd.Series(column.cat.categories), column.cat.codes.to_numpy(), fill=True)


def _convert_to_common_type(parts: list[pd.Series]) -> list[pd.Series]:
    if all(map(is_factor, parts)):
        levels = list(dict.fromkeys(level for part in parts for level in part.cat.categories))
        return [part.cat.set_categories(levels, ordered=False) for part in parts]
    parts = [*map(_decode_categorical, parts)]
    if all(map(_is_integer, parts)):
        return [*map(_widen_dtype, parts)]
    kinds = set(map(infer_column_type, parts))
    if "string" in kinds and kinds & {"double", "integer", "logical"}:
        raise DataError("Text cannot be combined with numbers or with True and False. Convert one first.")
    return [*map(standardize_dtype if kinds == {"logical"} else to_numeric_operand, parts)]


def _join_series(parts: Sequence[pd.Series]) -> pd.Series:
    """As `pd.concat`, which is several times slower for short NumPy columns."""
    if parts and all(map(_is_plain_number_column, parts)):
        return pd.Series(np.concatenate([part.to_numpy() for part in parts]), copy=False)
    return pd.concat(parts, ignore_index=True)


def _is_plain_number_column(value: Any) -> bool:
    return isinstance(value, pd.Series) and isinstance(
        value.dtype, np.dtypes.Float64DType | np.dtypes.Int64DType
    )


def _is_plain_number(value: Any) -> bool:
    """Whether `value` is a Python number that NumPy converts to float64 exactly."""
    return type(value) in (int, float) and abs(value) < 2**53


def _unwrap_plain_numbers(operands: Sequence[Any]) -> list[Any] | None:
    """Return `operands` for NumPy if all are plain numbers or columns of them, which need no conversion."""
    if not all(_is_plain_number_column(value) or _is_plain_number(value) for value in operands):
        return None
    return [value.to_numpy() if isinstance(value, pd.Series) else value for value in operands]


def concatenate_series(parts: Sequence[pd.Series]) -> pd.Series:
    """Concatenate `parts` in their common type. Levels are merged; an all-missing part matches any type."""
    if all(part.dtype == parts[0].dtype for part in parts):
        return _join_series(parts)
    has_values = [not part.isna().all() for part in parts]
    typed_parts = [part for part, keep in zip(parts, has_values, strict=True) if keep] or [parts[0]]
    if any(part.dtype != typed_parts[0].dtype for part in typed_parts):
        typed_parts = _convert_to_common_type(typed_parts)
    joined = _join_series(typed_parts)
    if all(has_values):
        return joined
    present = np.repeat(has_values, [len(part) for part in parts])
    return take_series(joined, np.where(present, np.cumsum(present) - 1, -1), fill=True)


def choose_by_index(options: Sequence[Any], choice: np.ndarray) -> pd.Series:
    """Return, for each row, the value of the element of `options` at index `choice`."""
    parts = [part if len(part) == 1 else recycle_value(part, len(choice)) for part in map(as_series, options)]
    lengths = np.array([len(part) for part in parts])
    indices = (np.cumsum(lengths) - lengths)[choice]
    if (lengths > 1).any():
        indices += np.arange(len(choice)) * (lengths > 1)[choice]
    return take_series(concatenate_series(parts), indices)


def choose_by_condition(condition: Any, true: Any, false: Any, missing: Any = None) -> pd.Series:
    is_true, is_missing = get_condition_masks(condition, get_common_size([condition, true, false, missing]))
    if missing is None and not is_missing.any():
        if len(is_true) and (numbers := _unwrap_plain_numbers([true, false])):
            return wrap_array(np.where(is_true, *numbers))
        return choose_by_index([false, true], is_true.astype(np.intp))
    return choose_by_index([false, true, missing], is_true + 2 * is_missing)


def _warn_if_collation_differs(left: pd.Series, right: pd.Series) -> None:
    """Warn if R's alphabetical order of any pair of texts is not the order of their code points."""
    codes, texts = pd.factorize(pd.concat([left, right]))
    ranks = pd.Index(sort_levels(texts)).get_indexer(texts)[codes]
    if np.any((ranks[: len(left)] < ranks[len(left) :]) != np.asarray(left.array < right.array)):
        warn("Two text columns were compared by code point, which orders these values differently from R.")


def _apply_comparison(name: str, left: Any, right: Any) -> Any:
    if _is_plain_number_column(left) and _is_plain_number(right):
        # The commonest comparison needs no alignment of types.
        values = left.to_numpy()
        return make_logical_series(getattr(operator, name)(values, right), np.isnan(values))
    size = len(left if isinstance(left, pd.Series) else right)
    missing = np.zeros(size, dtype=bool) | np.asarray(pd.isna(left)) | np.asarray(pd.isna(right))
    if missing.all():
        return make_logical_series(np.zeros(size, dtype=bool), missing)
    sides = [_widen_dtype(left), _widen_dtype(right)]
    if all(isinstance(side, pd.Series) for side in sides):
        # Normalizing would discard the order of a factor's levels.
        if name in ("eq", "ne") or not (is_factor(left) or is_factor(right)):
            sides = [*align_columns(*sides)]
        if name not in ("eq", "ne") and all(isinstance(side.dtype, pd.StringDtype) for side in sides):
            _warn_if_collation_differs(sides[0][~missing], sides[1][~missing])
        if sides[0].dtype != sides[1].dtype:
            sides = [_decode_categorical(side) for side in sides]
    else:
        column_index = int(isinstance(right, pd.Series))
        if is_scalar(value := sides[1 - column_index]):
            if name in ("eq", "ne"):
                (value,) = format_numbers_for_text(sides[column_index], [value])
            sides[column_index], (sides[1 - column_index],) = align_values(sides[column_index], [value])
    result = getattr(operator, name)(*sides)
    if result.dtype != np.dtype(bool):
        result = result.to_numpy(dtype=bool, na_value=False)
    return make_logical_series(np.asarray(result), missing)


def is_in(column: pd.Series, values: Any) -> pd.Series:
    """Return where `column == value` for any of `values`. As in R, missing matches missing."""
    if not pd.api.types.is_list_like(values):
        raise DataError(f"isin() needs a list of values, not {values!r}. Use `==` for a single value.")
    if isinstance(values, pd.Series | np.ndarray | pd.Index):
        values = pd.Series(np.ravel(values) if isinstance(values, np.ndarray) else values).drop_duplicates()
    candidates = list(values)
    present = [value for value in candidates if not (is_scalar(value) and pd.isna(value))]
    has_missing_value = len(present) < len(candidates)
    missing = column.isna().to_numpy()
    column, present = align_values(_widen_dtype(column), format_numbers_for_text(column, present))
    matches = column.isin(present).to_numpy(dtype=bool, na_value=False)
    return pd.Series(np.where(missing, has_missing_value, matches), copy=False)


def _is_logical(value: Any) -> bool:
    if isinstance(value, pd.Series):
        return infer_column_type(value) == "logical" or value.isna().all()
    return isinstance(value, bool | np.bool_) or value is None or value is pd.NA


def _apply_logical_operator(name: str, operands: list[Any]) -> Any:
    if not all(map(_is_logical, operands)):
        if name == "xor":
            raise UsageError("`^` is not a power in Python. Use `**`, as in _.x ** 2.")
        raise UsageError(
            f"`{OPERATOR_SYMBOLS[name]}` works on True and False, but was given other values. It binds more "
            "tightly than a comparison, so bracket each comparison: (_.a > 1) & (_.b < 2)."
        )
    size = get_common_size(operands)
    sides = [make_logical_series(*get_condition_masks(operand, size)) for operand in operands]
    result = getattr(operator, f"__{name}__")(*sides)
    return result if any(isinstance(operand, pd.Series) for operand in operands) else result.iloc[0]


def _apply_arithmetic(function: Callable[..., Any], operands: list[Any]) -> Any:
    if function in _INTEGER_OPERATORS and all(map(_is_integer, operands)):
        integers = [_widen_dtype(operand) for operand in operands]
        # Nullable integers divided by zero give 0, where plain ones give Inf or NaN.
        if function not in (operator.floordiv, operator.mod) or not np.any(integers[1] == 0):
            return function(*integers)
    operands = [to_numeric_operand(operand) for operand in operands]
    if function is operator.pow and np.asarray(operands[0]).dtype.kind in "iu":
        # Integers would overflow, and NumPy raises for their negative powers.
        operands[0] = operands[0] * 1.0
    return function(*operands)


def align_operands(operands: Sequence[Any]) -> list[Any]:
    """Convert each vector in `operands` to a Series of their common length."""
    size = get_common_size(operands)
    return [
        recycle_value(value, size)
        if isinstance(value, VECTOR_TYPES) and getattr(value, "ndim", 1) == 1
        else value
        for value in operands
    ]


def apply_operator(name: str, operands: Sequence[Any]) -> Any:
    """Apply the function `name` of the `operator` module to `operands`."""
    if name in ("tuple", "slice"):
        return tuple(operands) if name == "tuple" else slice(*operands)
    if name == "getitem":
        owner, key = operands
        if isinstance(key, pd.Series) and key.dtype.kind == "b":
            key = get_condition_masks(key, len(key))[0]
        return owner[key]
    if name == "matmul" or any(isinstance(operand, pd.DataFrame) for operand in operands):
        return getattr(operator, f"__{name}__")(*operands)
    sides = convert_numbers_to_durations(name, align_operands(operands))
    if name in ("and", "or", "xor", "invert"):
        return _apply_logical_operator(name, sides)
    if name not in COMPARISON_OPERATORS:
        return _apply_arithmetic(getattr(operator, name), sides)
    if any(isinstance(side, pd.Series) for side in sides):
        return _apply_comparison(name, *sides)
    return pd.NA if any(map(pd.isna, sides)) else getattr(operator, name)(*sides)
