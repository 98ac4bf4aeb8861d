"""The built-in column types, and the registration of others."""

from tidymod.core.errors import UsageError, format_list
from tidymod.core.validation import make_argument_error
from tidymod.data.column_types.base import ColumnType
from tidymod.data.column_types.censored import SurvType
from tidymod.data.column_types.nominal import FactorType, OrderedType, StringType
from tidymod.data.column_types.numpy_backed import (
    DoubleType,
    DurationType,
    IntegerType,
    LogicalType,
    OtherType,
)
from tidymod.data.column_types.temporal import DatetimeType, DateType
from tidymod.data.column_types.tokens import TokenType
from tidymod.data.type_registry import COLUMN_TYPES

BUILT_IN_TYPES: tuple[type[ColumnType], ...] = (
    DoubleType, IntegerType, LogicalType, FactorType, OrderedType, StringType, DateType, DatetimeType,
    DurationType, SurvType, OtherType, TokenType,
)  # fmt: skip
_REQUIRED_ATTRIBUTES = ("name", "description", "selector_types", "template_dtype")


def register_column_type[T: type[ColumnType]](column_type: T) -> T:
    """Register a column type, so that recipes, selectors and saved models recognise its columns.

    Use it as a class decorator. The type is matched before all earlier types, and replaces a registered
    type of the same name. A saved file holds only the name, so register the type before `load_model`.

    Parameters
    ----------
    column_type : type
        A subclass of `ColumnType` that sets `name`, `description`, `selector_types` and `template_dtype`.
        The name must not be that of a built-in type.

    Returns
    -------
    type
        `column_type`, unchanged.

    Examples
    --------
    >>> import pandas as pd
    >>> from tidymod.extend import ColumnType, register_column_type
    >>> @register_column_type
    ... class PeriodType(ColumnType):
    ...     name, description = "period", "periods"
    ...     selector_types, template_dtype = ("period",), "period[M]"
    ...
    ...     def matches(self, array):
    ...         return isinstance(array.dtype, pd.PeriodDtype)
    >>> data = tibble(month=pd.period_range("2024-01", periods=2, freq="M"), sales=[3, 5])
    >>> list(data >> select(has_type("period")))
    ['month']
    """
    if not (isinstance(column_type, type) and issubclass(column_type, ColumnType)):
        raise make_argument_error("column_type", "a subclass of ColumnType", column_type)
    if missing_names := [name for name in _REQUIRED_ATTRIBUTES if not hasattr(column_type, name)]:
        raise UsageError(f"{column_type.__name__} must set the attributes {format_list(missing_names)}.")
    if type(COLUMN_TYPES.get(column_type.name)) in BUILT_IN_TYPES:
        raise UsageError(f"{column_type.name!r} is a built-in column type. Choose another `name`.")
    earlier_types = {name: earlier for name, earlier in COLUMN_TYPES.items() if name != column_type.name}
    COLUMN_TYPES.clear()
    COLUMN_TYPES.update({column_type.name: column_type(), **earlier_types})
    return column_type


def get_user_column_types() -> list[type[ColumnType]]:
    """Return the classes that were passed to `register_column_type`, in that order."""
    return [cls for cls in map(type, reversed(COLUMN_TYPES.values())) if cls not in BUILT_IN_TYPES]
