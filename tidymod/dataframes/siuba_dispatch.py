"""Registers tidymod's implementations for the siuba verbs that fail or warn on current pandas."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.data.pandas_interop import check_frame
from tidymod.dataframes.aggregation import add_count, count, group_by, summarize, ungroup
from tidymod.dataframes.columns import mutate, rename, select, transmute
from tidymod.dataframes.completion import complete
from tidymod.dataframes.constructors import crossing
from tidymod.dataframes.functions import desc, ntile, row_number
from tidymod.dataframes.nesting import nest, unnest
from tidymod.dataframes.pivoting import pivot_wider
from tidymod.dataframes.rows import arrange, distinct, filter
from tidymod.dataframes.slices import top_n
from tidymod.dataframes.verb_context import FRAME_TYPES, VerbContext, get_group_keys
from tidymod.dsl.siuba_adapter import (
    get_siuba_frame_verb,
    register_siuba_vector_function,
    register_with_siuba,
)


def _run_group_by(data: Any, /, *columns: Any, add: bool = False, **computed: Any) -> Any:
    return group_by(data, *columns, _add=add, **computed)


# siuba's summarize, count and nest return ungrouped frames.
def _run_summarize(data: Any, /, *args: Any, **summaries: Any) -> Any:
    return summarize(data, *args, **{"_groups": "drop", **summaries})


def _run_count(data: Any, /, *columns: Any, **options: Any) -> Any:
    return ungroup(count(data, *columns, **options))


def _run_nest(data: Any, /, *columns: Any, key: str = "data") -> Any:
    return ungroup(nest(data, *columns, _key=key))


def _run_unnest(data: Any, /, key: str = "data") -> Any:
    return unnest(data, key)


def _run_spread(data: Any, /, key: Any, value: Any, fill: Any = None, reset_index: bool = True) -> Any:
    verb_context = VerbContext(data)
    ids = verb_context.get_other_columns(verb_context.select_columns([key, value]))
    wide = arrange(
        pivot_wider(data, names_from=key, values_from=value, values_fill=fill, names_sort=True), ids
    )
    wide = ungroup(wide).reset_index(drop=True)
    return verb_context.build_result(wide) if reset_index else wide.set_index(ids)


def _run_expand(data: Any, /, *columns: Any) -> pd.DataFrame:
    verb_context = VerbContext(data)
    return crossing({name: verb_context[name] for name in verb_context.select_columns(columns)})


def _run_complete(data: Any, /, *columns: Any, fill: Any = None, explicit: bool = True) -> pd.DataFrame:
    return complete(data, *VerbContext(data).select_columns(columns), fill=fill, explicit=explicit)


def _wrap_preserving_groups(name: str) -> Callable[..., Any]:
    """Wrap the siuba verb `name` to run on the ungrouped frame and then restore the groups."""
    siuba_verb = get_siuba_frame_verb(name)

    def call_and_regroup(data: Any, /, *args: Any, **options: Any) -> Any:
        ungrouped_args = (check_frame(arg) if isinstance(arg, FRAME_TYPES) else arg for arg in args)
        result = siuba_verb(check_frame(data), *ungrouped_args, **options)
        return group_by(result, [key for key in get_group_keys(data) if key in result.columns])

    return call_and_regroup


_FRAME_OVERRIDES: dict[str, Callable[..., Any]] = {
    "count": _run_count, "nest": _run_nest, "unnest": _run_unnest, "top_n": top_n, "spread": _run_spread,
    "group_by": _run_group_by,
}  # fmt: skip
_GROUPBY_OVERRIDES: dict[str, Callable[..., Any]] = {
    "mutate": mutate, "transmute": transmute, "filter": filter, "summarize": _run_summarize, "select": select,
    "rename": rename, "arrange": arrange, "distinct": distinct, "add_count": add_count,
}  # fmt: skip
for _name in ("head", "gather", "separate", "unite", "extract", "join", "semi_join", "anti_join"):
    _GROUPBY_OVERRIDES[_name] = _wrap_preserving_groups(_name)
for _name, _implementation in (_FRAME_OVERRIDES | _GROUPBY_OVERRIDES).items():
    register_with_siuba(_name, DataFrameGroupBy, _implementation)
for _name, _implementation in (_FRAME_OVERRIDES | {"expand": _run_expand, "complete": _run_complete}).items():
    register_with_siuba(_name, pd.DataFrame, _implementation)


def _number_rows(x: pd.Series | pd.DataFrame) -> pd.Series:
    """Number the rows from 1. Unlike tidymod's, siuba's `row_number` does not rank a column."""
    return row_number(pd.DataFrame(index=x.index)).set_axis(x.index)


# siuba's `row_number` fails on pandas 3, its `ntile` is not implemented, and its `desc` is no sort key.
register_siuba_vector_function("row_number", pd.Series, _number_rows)
register_siuba_vector_function("row_number", pd.DataFrame, _number_rows)
register_siuba_vector_function("ntile", pd.Series, ntile)
register_siuba_vector_function("desc", pd.Series, desc)
