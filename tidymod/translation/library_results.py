"""Infers what a call of a tidymod export returns, from its return annotation and its arguments."""

import ast
import copy
import inspect
from collections.abc import Sequence
from typing import Any

import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from tidymod.dsl.aliases import ColumnResult, FrameResult
from tidymod.translation.library_signatures import METRIC_SET_CALL, Export, Signature
from tidymod.translation.registry import describe_result
from tidymod.translation.values import Value, merge_values

# The results of the exports whose annotations are too wide.
_RESULTS = {
    **dict.fromkeys(("bake", "juice", "predict", "augment", "tidy", "glance", "load_data"), "frame"),
    **dict.fromkeys(("collect_metrics", "collect_predictions", "collect_extracts", "collect_notes"), "frame"),
    **dict.fromkeys(("n", "n_distinct", "n_groups", "nrow", "ncol"), "scalar integer"),
    **dict.fromkeys(("first", "last", "nth"), "unknown"),
    **dict.fromkeys(("autoplot", "vip"), "plot"),
    **dict.fromkeys(("map_dbl", "map2_dbl", "map_int"), "series number"),
    **dict.fromkeys(("rnorm", "runif", "rbinom"), "array number"),
    "factor": "series factor",
    "map_chr": "series text",
    "map_lgl": "series logical",
    "sample": "array",
    "summary": "object",
    "fit": "object",
}
# These verbs make no column names but those that their arguments spell out.
_NAME_PRESERVING_VERBS = {
    "anti_join", "arrange", "distinct", "drop_na", "filter", "group_by", "head", "mutate", "relocate",
    "rename", "sample_n", "select", "semi_join", "slice_head", "slice_max", "slice_min", "slice_rows",
    "slice_sample", "slice_tail", "summarise", "summarize", "tibble", "top_n", "transmute", "ungroup",
}  # fmt: skip
_SPLIT_ACCESSORS = ("training", "testing", "validation", "analysis", "assessment")
_TIBBLE_FUNCTIONS = (
    "tibble", "as_tibble", "group_by", "bake", "juice", "predict", "tidy", "glance", "pivot_longer",
    "pivot_wider", "crossing", "expand_grid", "enframe", "unnest", "show_best", "select_best",
)  # fmt: skip
UNKNOWN_GROUP_COUNT = 1000  # more than any pipe's calls of `summarise` remove
_SHAPES_BY_TYPE: dict[Any, str] = {
    pd.DataFrame: "frame", DataFrameGroupBy: "frame",
    pd.Series: "series", bool: "scalar logical", int: "scalar integer",
    float: "scalar number", str: "scalar text", list: "list", dict: "dict",
}  # fmt: skip


def _describe_annotation(code: ast.expr, annotation: Any) -> Value:
    if annotation is FrameResult or annotation is ColumnResult or annotation is None:
        return Value(
            code, "null" if annotation is None else "frame" if annotation is FrameResult else "series"
        )
    if "ggplot" in str(annotation):
        return Value(code, "plot")
    python_type = getattr(annotation, "__origin__", annotation)
    if (
        not isinstance(python_type, type)
        or python_type is Any
        or not python_type.__module__.startswith(("tidymod", "pandas", "builtins"))
    ):
        return Value(code)
    result = next(
        (shape for base, shape in _SHAPES_BY_TYPE.items() if issubclass(python_type, base)), "object"
    )
    element = " text" if str(annotation) == "list[str]" else ""
    return copy.replace(describe_result(code, result + element, []), python_type=python_type)


def describe_export_result(
    export: Export, signatures: Sequence[Signature], code: ast.expr, arguments: Sequence[tuple[str, Value]]
) -> Value:
    """Return `code` with the facts of its result. `arguments` start with the input, if there is one."""
    if export.name.startswith("extract_"):  # the methods without an annotation delegate to the others
        signatures = [item for item in signatures if item.result is not inspect.Signature.empty] or signatures
    result = merge_values(*(_describe_annotation(code, signature.result) for signature in signatures))
    if export.name in _RESULTS and (result.python_type is None or result.shape == "series"):
        result = describe_result(code, _RESULTS[export.name], [])
    if export.name in ("metric_set", "metric_tweak"):
        return Value(code, "function", export_name=METRIC_SET_CALL)
    if export.name in ("lm", "glm", "nls"):  # R's methods for these differ from those for a parsnip fit
        return copy.replace(result, export_name=export.name)
    if export.name == "extract_fit_engine" and arguments and isinstance(arguments[0][1].code, ast.Name):
        # A plot of the engine's object needs the fit.
        return copy.replace(result, origin=arguments[0][1].text, export_name=export.name)
    if result.shape != "frame":
        return result
    input_frame = arguments[0][1] if arguments and arguments[0][1].shape == "frame" else None
    keeps_input = input_frame is not None and signatures[0].result is FrameResult
    group_count = _count_groups(export, arguments, keeps_input)
    python_type = result.python_type or (input_frame.python_type if input_frame else None)
    return copy.replace(
        result,
        group_count=group_count,
        columns=_infer_columns(export, arguments),
        python_type=python_type,
        is_tibble=_infer_tibble(export, arguments, keeps_input),
    )


def _count_groups(export: Export, arguments: Sequence[tuple[str, Value]], keeps_input: bool) -> int:
    """Return an upper bound of the result's grouping columns, since a redundant `ungroup` is harmless."""
    input_count = arguments[0][1].group_count if arguments else 0
    options = {keyword: value.constant for keyword, value in arguments if keyword.startswith("_")}
    if export.name == "group_by":
        keys = [(keyword, value) for keyword, value in arguments[1:] if keyword not in options]
        if not all(keyword or isinstance(value.code, ast.Attribute) for keyword, value in keys):
            return UNKNOWN_GROUP_COUNT
        return len(keys) + (input_count if "_add" in options else 0)
    if export.name == "ungroup":
        return input_count if len(arguments) > 1 else 0
    if not export.name.startswith("summari"):
        return input_count if keeps_input else 0
    if options.get("_groups") == "drop":
        return 0
    return max(0, input_count - (options.get("_groups", "drop_last") == "drop_last"))


def _infer_tibble(export: Export, arguments: Sequence[tuple[str, Value]], keeps_input: bool) -> bool | None:
    if export.name in _TIBBLE_FUNCTIONS or export.name.startswith("collect_"):
        return True
    if export.function.__module__.startswith("tidymod.scoring"):
        return True
    keeps_class = keeps_input or export.name in (*_NAME_PRESERVING_VERBS, *_SPLIT_ACCESSORS, "count")
    return arguments[0][1].is_tibble if keeps_class and arguments else None


def _infer_columns(export: Export, arguments: Sequence[tuple[str, Value]]) -> frozenset[str] | None:
    if export.name in _SPLIT_ACCESSORS:
        return arguments[0][1].columns if arguments else None
    if export.name not in _NAME_PRESERVING_VERBS:
        return None
    columns = {keyword for keyword, _value in arguments if keyword}
    for index, (keyword, value) in enumerate(arguments):
        if index == 0 and export.name != "tibble":
            if value.columns is None:
                return None
            columns |= value.columns
        elif not keyword and value.shape not in ("expression", "scalar") and export.name != "select":
            return None
    return frozenset(columns)
