"""Case weights as pandas extension dtypes, which preserve the weight type through slicing and splitting."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import register_extension_dtype

from tidymod.core.errors import DataError


class ImportanceArray(pd.arrays.FloatingArray):
    @property
    def dtype(self) -> Any:
        return _ImportanceDtype()


class FrequencyArray(pd.arrays.FloatingArray):
    @property
    def dtype(self) -> Any:
        return _FrequencyDtype()


@register_extension_dtype
class _ImportanceDtype(pd.Float64Dtype):
    name = "importance_weights"

    @classmethod
    def construct_array_type(cls) -> type:
        return ImportanceArray


@register_extension_dtype
class _FrequencyDtype(pd.Float64Dtype):
    name = "frequency_weights"

    @classmethod
    def construct_array_type(cls) -> type:
        return FrequencyArray


def is_importance_weights(values: Any) -> bool:
    """Return whether `values` is an array or a Series from `importance_weights()`."""
    return isinstance(getattr(values, "dtype", None), _ImportanceDtype)


def check_weights(x: Any, require_integers: bool = False) -> np.ndarray:
    """Validate the case weights `x` and return them as a float64 array."""
    series = pd.Series(x)
    if series.dtype.kind not in "fiub":
        raise DataError(f"Case weights must be numbers, not {series.dtype}.")
    weights = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise DataError("Case weights must be finite and at least 0, with none missing.")
    if require_integers and (weights % 1).any():
        raise DataError("Frequency weights must be whole numbers. Use importance_weights() for others.")
    return weights


def mark_as_weights(x: Any, array_type: type) -> Any:
    weights = check_weights(x, require_integers=array_type is FrequencyArray)
    array = array_type(weights, np.zeros(len(weights), dtype=bool))
    return pd.Series(array, x.index, name=x.name) if isinstance(x, pd.Series) else array
