"""Rules for base R's data frames and matrices."""

import ast
import copy

import pandas as pd

from tidymod.data.factor_levels import make_syntactic_name
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context, add_note, make_eager_mask, wrap_value
from tidymod.translation.conversions import (
    convert_to_array,
    convert_to_frame,
    convert_to_integer,
    convert_to_iterable,
    convert_to_series,
    fill_template,
    require_eager,
    require_shape,
)
from tidymod.translation.masking import keep_missing_column
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_factors import is_table
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.rules.indexing import convert_to_mask
from tidymod.translation.values import (
    VECTOR_SHAPES,
    RuleMismatchError,
    Value,
    make_call,
    make_constant,
    make_list,
)

# The `columns` of a matrix that has no names in R. An array cannot keep those of any other.
_NO_NAMES = frozenset[str]()
_STRUCTURE_SIGNATURE = (
    "str(object, max.level = IGNORED, give.attr = IGNORED, vec.len = IGNORED, list.len = IGNORED, "
    "strict.width = IGNORED)"
)


def convert_strings_to_factors(frame: Value) -> Value:
    return frame.with_code(fill_template("x >> mutate(across(all_string(), factor))", x=frame))


def _prefix_columns(frame: Value, keyword: str) -> Value:
    """R puts an argument's name before the column names of a frame, unless it has only one column."""
    if not keyword:
        return frame
    template = "x.pipe(lambda rows: rows.add_prefix(y) if rows.shape[1] > 1 else rows)"
    return Value(fill_template(template, x=frame, y=make_constant(f"{keyword}.")), "frame")


def _translate_columns(context: Context, dots: list[Argument], is_syntactic: bool) -> list[tuple[str, Value]]:
    """Return each argument with its column name, which is empty for a frame."""
    columns = []
    for keyword, node in dots:
        value = keep_missing_column(require_eager(context.translate(node)))
        if value.shape == "frame" and not is_table(value):
            columns.append(("", _prefix_columns(convert_to_frame(value), keyword)))
        elif value.shape != "null":
            if not keyword and (value.shape in ("unknown", "dict") or value.item or node.kind == "value"):
                raise RuleMismatchError(
                    "has no translation for an unnamed argument that may hold several columns"
                )
            if is_table(value) or keyword in ("row.names", "check.rows", "fix.empty.names", "deparse.level"):
                raise RuleMismatchError("has no translation for these arguments")
            require_shape(value, "scalar", "unknown", *VECTOR_SHAPES)
            name = keyword or (node.value if node.kind == "name" else str(node))
            if not keyword and node.is_call_to("$"):
                name = f"{node.args[0]}${node.args[1].value}"
            value = convert_to_iterable(value) if value.shape == "dict" else value
            columns.append((make_syntactic_name(name) if is_syntactic else name, value))
    names = [name for name, _value in columns if name]
    if len(set(names)) < len(names):
        raise RuleMismatchError("has no translation for repeated column names")
    return columns


def _bind_columns(columns: list[tuple[str, Value]]) -> Value:
    if all(name for name, _value in columns):
        code = make_call("tibble", **dict(columns))
        return Value(code, "frame", columns=frozenset(dict(columns)), is_tibble=False)
    if len(columns) == 1:
        return copy.replace(columns[0][1], is_tibble=False)
    parts = [Value(make_call("tibble", **{name: value})) if name else value for name, value in columns]
    return Value(make_call("bind_cols", *parts), "frame", is_tibble=False)


@register_rule("data.frame(..., check.names = TRUE, stringsAsFactors = FALSE)")
def translate_frame(context: Context, dots: list[Argument], **flags: SyntaxNode) -> Value:
    is_syntactic, has_factors = (get_flag(context, node) for node in flags.values())
    frame = _bind_columns(
        _translate_columns(context, [item for item in dots if item.node != MISSING], is_syntactic)
    )
    return convert_strings_to_factors(frame) if has_factors else frame


@register_rule("as.data.frame(x, stringsAsFactors = FALSE)")
def translate_frame_conversion(context: Context, x: SyntaxNode, stringsAsFactors: SyntaxNode) -> Value:
    value = context.translate(x)
    if is_table(value):
        raise RuleMismatchError("has no translation for a table with `stringsAsFactors`")
    if value.shape == "matrix" and value.columns == _NO_NAMES:
        value = apply_template(
            "pd.DataFrame(x).rename(columns=lambda index: f'V{index + 1}')", "frame", x=value
        )
    elif value.shape == "dict" and value.item is not None:
        value = apply_template("tibble(x)", "frame", x=value)
    frame = copy.replace(convert_to_frame(value), shape="frame", is_tibble=False)
    return convert_strings_to_factors(frame) if get_flag(context, stringsAsFactors) else frame


@register_rule("expand.grid(..., KEEP.OUT.ATTRS = IGNORED, stringsAsFactors = TRUE)")
def translate_grid(context: Context, dots: list[Argument], stringsAsFactors: SyntaxNode) -> Value:
    """R turns text into factors whose levels are in the order of appearance."""
    columns = {}
    for index, (keyword, node) in enumerate(dots):
        value = require_eager(context.translate(node))
        if not keyword and (value.item or value.shape in ("dict", "unknown")):
            raise RuleMismatchError("has no translation for a list of columns")
        require_shape(value, "scalar", "unknown", *VECTOR_SHAPES)
        columns[keyword or f"Var{index + 1}"] = convert_to_iterable(value) if value.shape == "dict" else value
    code = make_call("expand_grid", **columns, _vary=Value(ast.Constant("fastest")))
    frame = Value(code, "frame", columns=frozenset(columns), is_tibble=False)
    if get_flag(context, stringsAsFactors) and any(
        item.element in ("text", "unknown") for item in columns.values()
    ):
        return frame.with_code(fill_template("x >> mutate(across(all_string(), fct_inorder))", x=frame))
    return frame


def _stack_numbers(function: str, context: Context, dots: list[Argument]) -> Value:
    values = [context.translate(node) for _keyword, node in dots]
    if any(keyword or node.kind == "name" for keyword, node in dots) or any(
        value.element != "number" or value.shape not in ("list", "range", "array", "series", "matrix")
        for value in values
    ):
        raise RuleMismatchError(
            "has a translation only for data frames, or for numeric vectors without names"
        )
    matrix = apply_template(f"np.{function}(x)", "matrix number", x=Value(make_list(values)))
    has_no_names = all(value.shape != "matrix" or value.columns == _NO_NAMES for value in values)
    return copy.replace(matrix, columns=_NO_NAMES if has_no_names else None)


def _note_row_names(context: Context, values: list[Value]) -> None:
    if any(value.is_tibble is False for value in values):
        add_note(context, "the rows are renumbered, where R keeps row names")


@register_rule("cbind(...)")
def translate_column_binding(context: Context, dots: list[Argument]) -> Value:
    values = [context.translate(node) for _keyword, node in dots]
    if not any(value.shape == "frame" for value in values):
        return _stack_numbers("column_stack", context, dots)
    if values[0].group_count:
        raise RuleMismatchError("has no translation for a grouped frame; use bind_cols()")
    _note_row_names(context, values)
    return _bind_columns(_translate_columns(context, dots, is_syntactic=False))


@register_rule("rbind(...)")
def translate_row_binding(context: Context, dots: list[Argument]) -> Value:
    values = [
        value for _keyword, node in dots if (value := context.translate(node)).text not in ("None", "[]")
    ]
    if not any(value.shape == "frame" for value in values):
        return _stack_numbers("vstack", context, dots)
    if any(keyword for keyword, _node in dots) or any(map(is_table, values)):
        raise RuleMismatchError("has no translation for named arguments or tables")
    frames = [require_shape(value, "frame", "unknown") for value in values]
    _note_row_names(context, frames)
    code = make_call("bind_rows", Value(make_list(frames)))
    return Value(code, "frame", group_count=frames[0].group_count, is_tibble=frames[0].is_tibble)


@register_rule("subset(x, subset = NULL, select = NULL)")
def translate_subset(context: Context, x: SyntaxNode, subset: SyntaxNode, select: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.shape in VECTOR_SHAPES and select.value == "NULL":
        vector = copy.replace(convert_to_series(value), origin=None)
        return vector.with_code(fill_template("x[i]", x=vector, i=convert_to_mask(context.translate(subset))))
    if value.group_count:
        raise RuleMismatchError("has no translation for a grouped frame")
    result = require_shape(value, "frame", "unknown")
    for verb, node in (("filter", subset), ("select", select)):
        if node.value != "NULL" and node != MISSING:
            result = rewrite_call(f"dplyr::{verb}(x, y)", context, x=wrap_value(result), y=node)
    return copy.replace(result, is_tibble=value.is_tibble)


@register_rule("[<-(x, i, j, value)")
def translate_cell_replacement(
    context: Context, x: SyntaxNode, i: SyntaxNode, j: SyntaxNode, value: SyntaxNode
) -> Value:
    """Translate `frame[condition, "name"] <- value` and `frame[, "name"] <- value`."""
    frame = require_shape(context.translate(x), "frame")
    if j.kind != "constant" or not isinstance(j.value, str):
        raise RuleMismatchError("has a translation only for one column that is given by name")
    if i != MISSING:
        if context.translate(i).element != "logical":
            raise RuleMismatchError("has a translation only for rows that are given by a condition")
        if frame.columns is not None and j.value not in frame.columns:
            raise RuleMismatchError("has no translation for some rows of a new column")
        condition = convert_to_mask(context.translate(i))
        replacement = require_shape(context.translate(value), "scalar")
        values = {"x": convert_to_frame(frame), "i": condition, "j": context.translate(j), "y": replacement}
        value = wrap_value(apply_template("x[j].mask(i, y)", "series", **values))
    return context.translate(make_call_node("[[<-", x, j, value))


@register_rule("with(data, expr)")
def translate_with(context: Context, data: SyntaxNode, expr: SyntaxNode) -> Value:
    frame = context.store_value(convert_to_frame(context.translate(data)), "frame")
    if any(node.is_chain_of("~") for node in expr.iter_nodes()):
        raise RuleMismatchError("has no translation for a formula; pass the frame as its `data`")
    return context.with_mask(make_eager_mask(copy.replace(frame, shape="frame"))).translate(expr)


@register_rule("split(x, f)")
def translate_split(context: Context, x: SyntaxNode, f: SyntaxNode) -> Value:
    value = require_eager(context.translate(x))
    value = (
        convert_to_frame(value)
        if value.shape == "frame"
        else convert_to_series(require_shape(value, *VECTOR_SHAPES))
    )
    groups = require_shape(context.translate(f), "series", "array", "list")
    if groups.item is not None:
        raise RuleMismatchError("has no translation for several grouping variables")
    template = "{str(level): part for level, part in x.groupby(factor(y, drop=False).array, observed=False)}"
    return Value(fill_template(template, x=value, y=groups), "dict", item=copy.replace(value, origin=None))


@register_rule("na.omit(object)")
def translate_complete_cases(context: Context, object: SyntaxNode) -> Value:
    value = context.translate(object)
    if value.shape == "frame":
        return value.with_code(fill_template("x >> drop_na()", x=value))
    value = value if value.shape == "unknown" else convert_to_series(value)
    return copy.replace(value, code=fill_template("x.dropna()", x=value), origin=None)


@register_rule("summary(object)")
def translate_summary(context: Context, object: SyntaxNode) -> Value:
    """The result is for reading. It is an "object", so that no later code takes it for R's layout."""
    value = context.translate(object)
    if value.shape == "frame" and value.python_type in (None, pd.DataFrame) and not is_table(value):
        return apply_template("x.describe(include='all')", "object", x=convert_to_frame(value))
    column = convert_to_series(require_shape(value, *VECTOR_SHAPES))
    template = (
        "x.pipe(lambda items: items.value_counts(sort=False, dropna=False)"
        " if items.dtype.name in ('category', 'bool', 'boolean') else items.describe())"
    )
    return apply_template("x.describe()" if value.element == "number" else template, "object", x=column)


@register_rule("sapply(X, FUN)", "lapply(X, FUN)", "map(X, FUN)", "map_chr(X, FUN)")
def translate_column_classes(context: Context, X: SyntaxNode, FUN: SyntaxNode) -> Value:
    """As for `class`, the result is only for reading."""
    if FUN.kind != "name" or FUN.value not in ("class", "typeof", "mode"):
        raise RuleMismatchError("has no translation")
    frame = convert_to_frame(require_shape(context.translate(X), "frame"))
    return apply_template("x.dtypes", "object", x=frame)


@register_rule("matrix(data = NA_real_, nrow = NULL, ncol = NULL, byrow = FALSE)")
def translate_matrix(context: Context, data: SyntaxNode, byrow: SyntaxNode, **nodes: SyntaxNode) -> Value:
    value = context.translate(data)
    value = Value(fill_template("np.nan"), "scalar", "number") if value.text == "None" else value
    if value.element not in ("number", "logical") and (value.shape != "series" or value.element != "unknown"):
        raise RuleMismatchError("has a translation only for numbers")
    if value.shape == "series":
        value = apply_template("x.to_numpy()", f"array {value.element}", x=value)
    sizes = {
        name: convert_to_integer(context.translate(node))
        for name, node in nodes.items()
        if node.value != "NULL"
    }
    order = "" if get_flag(context, byrow) else ", order='F'"
    if len(sizes) == 2:
        template = (
            "np.full((nrow, ncol), x)"
            if value.shape == "scalar"
            else f"np.resize(x, nrow * ncol).reshape((nrow, ncol){order})"
        )
    else:
        shape = "(nrow, -1)" if "nrow" in sizes else "(-1, ncol)" if sizes else "(-1, 1)"
        template, value = f"x.reshape({shape}{order})", convert_to_array(value)
    matrix = apply_template(template, f"matrix {value.element}", x=require_eager(value), **sizes)
    return copy.replace(matrix, columns=_NO_NAMES)


register_templates([
    ("dim(x)", "list(IS_MATRIX(x).shape)", "list number"),
    ("dim(x)", "list(FRAME(x).shape)", "list number"),
    ("NROW(x)", "len(VECTOR(x))", "scalar integer"),
    ("NROW(x)", "nrow(IS_MATRIX(x))", "scalar integer"),
    ("NROW(x)", "len(FRAME(x))", "scalar integer"),
    ("NCOL(x)", "ncol(FRAME(x))", "scalar integer"),
    ("as.matrix(x)", "IS_MATRIX(x)", "same"),
    ("as.matrix(x)", "FRAME(x).to_numpy()", "matrix"),
    ("t(x)", "IS_MATRIX(x).T", "same"),
    ("t(x)", "IS_SERIES(x).to_frame().T", "frame"),
    ("t(x)", "IS_ARRAY(x).reshape(1, -1)", "matrix"),
    ("as.vector(x)", "IS_MATRIX(x).ravel(order='F')", "array"),
    ("t(x)", "FRAME(IS_FRAME(x)).T", "frame"),
    ("diag(x)", "np.diag(IS_MATRIX(x))", "array number"),
    ("diag(x)", "np.diag(IS_FRAME(x))", "array number"),
    (_STRUCTURE_SIGNATURE, "glimpse(IS_FRAME(object))", "null"),
    (_STRUCTURE_SIGNATURE, "glimpse(tibble(value=IS_SERIES(object)))", "null"),
    (_STRUCTURE_SIGNATURE, "print(EAGER(object))", "null"),
    ("class(x)", "IS_SERIES(x).dtype", "object"),
    ("class(x)", "type(EAGER(x))", "object"),
])  # fmt: skip
