"""The allowlist: functions, methods and operators that a file may use without `trust=True`.

None of them writes a file, imports a module, evaluates text, or calls a method that is named by an argument.
Each `find_untrusted_*` function takes stored values and yields a description of each item outside the
allowlist.
"""

import datetime
import decimal
import functools
import inspect
import math
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from tidymod.core.errors import UsageError
from tidymod.dataframes import (
    base_functions,
    case_weights,
    factors,
    functions,
    level_merging,
    numbers,
    recoding,
    text_conversion,
)
from tidymod.dataframes.number_text import format_number
from tidymod.dsl import pandas_functions  # noqa: F401 (the table must hold the wrapped functions)
from tidymod.dsl.expressions import ACCESSORS, OPERATOR_SYMBOLS, Expr
from tidymod.formulas.bins import cut
from tidymod.recipes.steps import dummies

ALLOWED_OPERATORS = frozenset({*OPERATOR_SYMBOLS, "getitem", "tuple", "slice", "abs"})

# pandas attributes and methods. Deliberately excluded: apply, agg, transform, pipe, eval, query, plot,
# format, and the to_* methods that write files.
ALLOWED_ATTRIBUTES = frozenset({
    # Series
    "abs", "add", "sub", "mul", "div", "truediv", "floordiv", "mod", "pow", "radd", "rsub", "rmul", "rdiv",
    "rtruediv", "rpow", "lt", "le", "gt", "ge", "eq", "ne", "between", "clip", "round", "isna", "isnull",
    "notna", "notnull", "fillna", "where", "mask", "combine_first", "astype", "copy", "to_numpy", "values",
    "isin", "map", "replace", "mean", "median", "std", "var", "sem", "sum", "prod", "min", "max", "quantile",
    "count", "nunique", "skew", "kurt", "kurtosis", "any", "all", "corr", "cov", "mode", "unique",
    "value_counts", "size", "shape", "rank", "shift", "diff", "pct_change", "cumsum", "cumprod", "cummin",
    "cummax", "ffill", "bfill", "rolling", "expanding", "ewm", "duplicated", "drop_duplicates", "dropna",
    "sort_values", "argsort", "head", "tail", "iloc", "loc", "iat", "index", "idxmin", "idxmax", "argmin",
    "argmax", "nlargest", "nsmallest", "tolist", "to_list", "to_dict", "item",
    # Series.str
    "str", "len", "lower", "upper", "title", "capitalize", "casefold", "swapcase", "strip", "lstrip",
    "rstrip", "contains", "startswith", "endswith", "match", "fullmatch", "find", "rfind", "findall",
    "extract", "slice", "slice_replace", "split", "rsplit", "partition", "rpartition", "get", "join", "pad",
    "zfill", "center", "ljust", "rjust", "removeprefix", "removesuffix", "normalize", "isalnum", "isalpha",
    "isdigit", "isspace", "islower", "isupper", "istitle", "isnumeric", "isdecimal",
    # Series.dt
    "dt", "year", "quarter", "month", "day", "hour", "minute", "second", "microsecond", "nanosecond", "date",
    "time", "dayofweek", "day_of_week", "weekday", "dayofyear", "day_of_year", "days_in_month", "daysinmonth",
    "isocalendar", "week", "day_name", "month_name", "strftime", "floor", "ceil", "is_month_start",
    "is_month_end", "is_quarter_start", "is_quarter_end", "is_year_start", "is_year_end", "is_leap_year",
    "tz_localize", "tz_convert", "days", "seconds", "total_seconds",
    # Series.cat
    "cat", "codes", "categories", "rename_categories", "reorder_categories", "add_categories",
    "remove_categories", "set_categories", "remove_unused_categories", "as_ordered", "as_unordered",
})  # fmt: skip


def raise_omitted_value(*args: Any) -> NoReturn:
    """Placeholder for a training-only function or vector that `save_model` omitted. Always raise."""
    raise UsageError(
        "A function or a column of values that only training needs was left out when this model was saved. "
        "To fit it again, declare it again."
    )


_NUMPY_FUNCTION_NAMES = (
    "where", "clip", "round", "around", "nan_to_num", "isclose", "sinc", "isin", "digitize", "interp", "mean",
    "median", "std", "var", "sum", "prod", "min", "max", "amin", "amax", "ptp", "quantile", "percentile",
    "average", "any", "all", "size", "count_nonzero", "unique", "nanmean", "nanmedian", "nanstd", "nanvar",
    "nansum", "nanmin", "nanmax", "nanquantile", "nanpercentile", "cumsum", "cumprod", "nancumsum",
    "nancumprod", "diff", "gradient", "roll", "sort", "argsort", "argmin", "argmax", "flip", "select",
    "float64", "float32", "int64", "int32", "int16", "int8", "uint8", "bool_", "asarray",
)  # fmt: skip
_MATH_FUNCTION_NAMES = (
    "log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "floor", "ceil", "sin", "cos", "tan", "fabs",
    "isnan",
)  # fmt: skip

# By stored name. The keys are part of the file format, and stay the same if a function is renamed or moved.
_FUNCTIONS_BY_STORED_NAME: dict[str, Any] = {
    **{f"numpy.{name}": getattr(np, name) for name in _NUMPY_FUNCTION_NAMES},
    **{f"math.{name}": getattr(math, name) for name in _MATH_FUNCTION_NAMES},
    "pandas.cut": pd.cut, "pandas.qcut": pd.qcut, "pandas.isna": pd.isna, "pandas.notna": pd.notna,
    "pandas.to_numeric": pd.to_numeric, "pandas.to_datetime": pd.to_datetime,
    "pandas.to_timedelta": pd.to_timedelta,
    "python.str.upper": str.upper, "python.str.lower": str.lower, "python.str.title": str.title,
    "python.str.capitalize": str.capitalize, "python.str.strip": str.strip,
    "pandas.types.is_numeric_dtype": pd.api.types.is_numeric_dtype,
    "pandas.types.is_float_dtype": pd.api.types.is_float_dtype,
    "pandas.types.is_integer_dtype": pd.api.types.is_integer_dtype,
    "pandas.types.is_bool_dtype": pd.api.types.is_bool_dtype,
    "tidymod.n": functions.n, "tidymod.n_distinct": functions.n_distinct, "tidymod.nth": functions.nth,
    "tidymod.row_number": functions.row_number, "tidymod.min_rank": functions.min_rank,
    "tidymod.dense_rank": functions.dense_rank, "tidymod.ntile": functions.ntile,
    "tidymod.lag": functions.lag, "tidymod.lead": functions.lead, "tidymod.desc": functions.desc,
    "tidymod.if_else": functions.if_else, "tidymod.case_when": functions._case_when,
    "tidymod.between": functions.between, "tidymod.coalesce": functions.coalesce,
    "tidymod.na_if": functions.na_if, "tidymod.factor": factors.factor,
    "tidymod.fct_inorder": factors.fct_inorder, "tidymod.fct_infreq": factors.fct_infreq,
    "tidymod.fct_relevel": factors.fct_relevel, "tidymod.fct_rev": factors.fct_rev,
    "tidymod.fct_drop": factors.fct_drop, "tidymod.fct_recode": factors.fct_recode,
    "tidymod.recode": recoding.recode,
    "tidymod.fct_lump_n": level_merging.fct_lump_n, "tidymod.add_levels": factors._add_levels,
    "tidymod.fct_lump": level_merging.fct_lump, "tidymod.fct_lump_prop": level_merging.fct_lump_prop,
    "tidymod.fct_lump_min": level_merging.fct_lump_min, "tidymod.fct_other": level_merging.fct_other,
    "tidymod.fct_collapse": level_merging.fct_collapse, "tidymod.as_factor": factors.as_factor,
    "tidymod.fct_na_value_to_level": factors.fct_na_value_to_level,
    "tidymod.percent_rank": functions.percent_rank,
    "tidymod.as_numeric": numbers.as_numeric, "tidymod.as_integer": numbers.as_integer,
    "tidymod.as_character": text_conversion.as_character, "tidymod.ifelse": base_functions.ifelse,
    "tidymod.min_value": base_functions.min_value, "tidymod.max_value": base_functions.max_value,
    "tidymod.round_decimal": base_functions.round_decimal,
    "tidymod.cut": cut, "tidymod.format_number": format_number,
    "tidymod.importance_weights": case_weights.importance_weights,
    "tidymod.frequency_weights": case_weights.frequency_weights, "tidymod.dummy_names": dummies.dummy_names,
    "tidymod.left_out": raise_omitted_value,
    "python.int": int, "python.float": float, "python.str": str, "python.bool": bool, "python.object": object,
    "python.abs": abs, "python.len": len, "python.round": round, "python.min": min, "python.max": max,
    "python.sum": sum,
}  # fmt: skip


@functools.cache
def get_allowed_functions() -> dict[str, Any]:
    """Return the allowed functions by stored name, including every ufunc of the installed NumPy."""
    ufuncs = {f"numpy.{value.__name__}": value for value in vars(np).values() if isinstance(value, np.ufunc)}
    return ufuncs | _FUNCTIONS_BY_STORED_NAME


@functools.cache
def get_stored_function_names() -> dict[int, str]:
    """Return the stored name of each allowed function, keyed by its `id`."""
    names = {id(function): name for name, function in get_allowed_functions().items()}
    # A pandas function that was imported before tidymod is the original, not the wrapper that accepts `_`.
    return names | {
        id(inspect.unwrap(function)): name
        for name, function in _FUNCTIONS_BY_STORED_NAME.items()
        if name.startswith("pandas.")
    }


def get_special_function(name: str) -> Any:
    """Return the elementwise function of scipy.special called `name`, or None."""
    from scipy import special

    function = vars(special).get(name)
    return function if hasattr(function, "nin") and hasattr(function, "nout") else None


def is_special_function(value: Any) -> bool:
    if not callable(value) or "scipy.special" not in sys.modules:
        return False
    return get_special_function(getattr(value, "__name__", "")) is value


_SCALAR_TYPES = (
    re.Pattern, decimal.Decimal,
    str, bytes, int, float, type(None), np.generic, np.dtype, range, datetime.date, datetime.time,
    datetime.timedelta, datetime.tzinfo, pd.Interval, type(pd.NA), pd.api.extensions.ExtensionDtype,
)  # fmt: skip


def find_non_data_objects(value: Any) -> Iterator[Any]:
    """Yield each object nested in `value` that is not plain data.

    The allowed methods are safe only on plain data.
    """
    if isinstance(value, pd.CategoricalDtype):
        yield from find_non_data_objects(value.categories)
    elif (
        isinstance(value, _SCALAR_TYPES)
        or id(value) in get_stored_function_names()
        or is_special_function(value)
    ):
        return
    elif isinstance(value, np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        if value.dtype.kind == "O":
            elements = (
                value.dtype if isinstance(value.dtype, pd.CategoricalDtype) else np.ravel(value).tolist()
            )
            yield from find_non_data_objects(elements)
    elif isinstance(value, pd.Series):
        yield from find_non_data_objects([value.array, value.index, value.name])
    elif type(value) is dict:
        yield from find_non_data_objects([*value, *value.values()])
    elif type(value) in (list, tuple, set, frozenset):
        for item in value:
            yield from find_non_data_objects(item)
    elif type(value) is slice:
        yield from find_non_data_objects([value.start, value.stop, value.step])
    elif type(value) is functools.partial:
        yield from find_non_data_objects([value.func, value.args, value.keywords])
    else:
        yield value


def find_untrusted_in_literal(fields: Mapping[str, Any]) -> Iterator[str]:
    return (
        f"{type(item).__name__} as a value in an expression"
        for item in find_non_data_objects(fields["value"])
    )


def find_untrusted_in_column(fields: Mapping[str, Any]) -> Iterator[str]:
    # `_.x.size` reads an attribute of column x if no column is named "x.size".
    column_name, _, attribute = fields["name"].rpartition(".")
    if column_name and attribute.startswith("_") and hasattr(pd.Series, attribute):
        yield f".{attribute}"


def find_untrusted_in_operator(fields: Mapping[str, Any]) -> Iterator[str]:
    if fields["name"] not in ALLOWED_OPERATORS:
        yield f"the operator {fields['name']}"


def find_untrusted_in_path(fields: Mapping[str, Any]) -> Iterator[str]:
    return (f".{name}" for name in fields["path"] if name not in ALLOWED_ATTRIBUTES)


def find_untrusted_in_functions(functions: Mapping[str, Any]) -> Iterator[str]:
    """Check the `functions` of `across`, where a string names a method and `_.str.x` an attribute."""
    for function in functions.values():
        if isinstance(function, str):
            yield from find_untrusted_in_path({"path": [function]})
        elif isinstance(function, Expr):
            for name in function.get_column_names():
                if name.partition(".")[0] in ACCESSORS:
                    yield from find_untrusted_in_path({"path": name.split(".")})
