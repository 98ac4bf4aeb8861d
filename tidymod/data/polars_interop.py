"""Converts Polars arguments to pandas. Polars is looked up in `sys.modules` and is never imported here."""

import sys
from typing import Any

from tidymod.core.errors import UsageError
from tidymod.core.validation import import_extra


def from_polars(value: Any) -> Any:
    """Convert a Polars frame or series, or a list or dict of frames, to pandas. Return other values
    unchanged.
    """
    polars = sys.modules.get("polars")
    if polars is None:
        return value
    if isinstance(value, polars.DataFrame):
        return _convert_frame(value, polars)
    if isinstance(value, polars.Series):
        return _convert_frame(value.to_frame(), polars).iloc[:, 0]
    if isinstance(value, polars.LazyFrame):
        raise UsageError("A Polars LazyFrame has no rows yet. Call its collect() first.")
    if type(value) is list and polars.DataFrame in map(type, value):
        return list(map(from_polars, value))
    if type(value) is dict and polars.DataFrame in map(type, value.values()):
        return {name: from_polars(item) for name, item in value.items()}
    return value


def convert_polars_arguments(args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    if "polars" not in sys.modules:
        return args, kwargs
    return tuple(map(from_polars, args)), {name: from_polars(value) for name, value in kwargs.items()}


def _convert_frame(data: Any, polars: Any) -> Any:
    import_extra("pyarrow", "polars")
    # A Categorical's level order is arbitrary, so it must not determine the reference or event level.
    frame = data.cast({polars.Categorical: polars.String}).to_pandas()
    for name, dtype in data.schema.items():
        if dtype == polars.Enum:  # an ordered factor would get polynomial contrasts
            frame[name] = frame[name].cat.as_unordered()
    return frame
