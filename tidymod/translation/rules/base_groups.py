"""Rules for base R's functions that join frames, or apply a function to groups, rows or columns."""

import ast
import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import Context, add_note, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_list,
    convert_to_series,
    fill_template,
    require_eager,
    require_shape,
    require_text,
)
from tidymod.translation.functions import translate_callable
from tidymod.translation.registry import register_rule, rewrite_call
from tidymod.translation.rules.base_factors import convert_to_factor, mark_table
from tidymod.translation.rules.base_summaries import LABELED_MATRIX, apply_template, get_flag
from tidymod.translation.rules.plot_options import NULL, read_constant
from tidymod.translation.values import RuleMismatchError, Value

_JOINS = {(False, False): "inner", (True, False): "left", (False, True): "right", (True, True): "full"}
_NUMERIC_SUMMARIES = ("sum", "prod", "mean")  # these fail or warn in R for text
_COLUMN = Value(ast.Name("_"), "series")


@register_rule(
    "merge(x, y, by = NULL, by.x = NULL, by.y = NULL, all = FALSE, all.x = NULL, all.y = NULL, sort = TRUE)"
)
def translate_merge(context: Context, x: SyntaxNode, y: SyntaxNode, **nodes: SyntaxNode) -> Value:
    """R puts the keys first, and sorts by them."""
    frames = {name: convert_to_frame(context.translate(node)) for name, node in (("x", x), ("y", y))}
    keeps_x, keeps_y = (
        get_flag(context, nodes["all" if nodes[name] == NULL else name]) for name in ("all_x", "all_y")
    )
    x_keys, y_keys = (
        context.translate(nodes["by" if nodes[name] == NULL else name]) for name in ("by_x", "by_y")
    )
    if x_keys.shape == y_keys.shape == "null":
        frames = {name: context.store_value(frame, f"{name}_frame") for name, frame in frames.items()}
        x_keys = y_keys = context.store_value(
            apply_template("[name for name in x if name in y]", "list text", **frames), "keys"
        )
    if {x_keys.element, y_keys.element} != {"text"} or "row.names" in x_keys.text + y_keys.text:
        raise RuleMismatchError("has a translation only for keys that are column names")
    add_note(context, "rows may be in another order, unless they are sorted by one key with distinct values")
    pairs = "i" if x_keys.text == y_keys.text else "dict(zip(i, j))"
    template = f"x >> {_JOINS[keeps_x, keeps_y]}_join(y, by={pairs}) >> relocate(all_of(i))"
    if get_flag(context, nodes["sort"]):
        template = f"({template} >> arrange(across(all_of(i)))).reset_index(drop=True)"
    code = fill_template(template, frames, i=convert_to_list(x_keys), j=convert_to_list(y_keys))
    return Value(code, "frame", is_tibble=False)


def _list_formula_columns(node: SyntaxNode) -> list[SyntaxNode]:
    columns = list(node.args) if node.is_chain_of("+") or node.is_call_to("cbind") else [node]
    if any(column.kind != "name" for column in columns):
        raise RuleMismatchError("has a translation only for a formula of column names")
    return columns


def _aggregate_columns(
    context: Context, frame: SyntaxNode, keys: list[SyntaxNode], columns: SyntaxNode, function: Value
) -> Value:
    """R omits the rows that have no group, and sorts by the last key first, as by a factor's levels."""
    rows = rewrite_call("dplyr::group_by(x, ...)", context, x=frame, dots=[Argument("", key) for key in keys])
    names = context.translate(
        make_call_node("c", *(SyntaxNode("constant", key.value) for key in reversed(keys)))
    )
    summary = rewrite_call(
        "summarize(x, across(y, f), .groups = 'drop')",
        context,
        x=wrap_value(rows),
        y=columns,
        f=wrap_value(function),
    )
    template = "(x >> arrange(across(all_of(y), factor))).reset_index(drop=True)"
    return copy.replace(apply_template(template, "frame", x=summary, y=names), is_tibble=False)


def _translate_scalar_function(
    context: Context, node: SyntaxNode, dots: list[Argument], item: Value = _COLUMN
) -> Value:
    function = translate_callable(
        context,
        SyntaxNode("name", node.value) if isinstance(node.value, str) and node.kind == "constant" else node,
        [item],
        dots,
    )
    if function.item is None or function.item.shape != "scalar":
        raise RuleMismatchError("has a translation only for a function that is known to return one value")
    return function


@register_rule("aggregate(x, data, FUN, ...)", "aggregate(x, by, FUN, ...)")
def translate_aggregate(
    context: Context, x: SyntaxNode, FUN: SyntaxNode, dots: list[Argument], **nodes: SyntaxNode
) -> Value:
    (source,) = nodes.values()
    function = _translate_scalar_function(context, FUN, dots)
    if x.is_chain_of("~"):
        columns, keys = map(_list_formula_columns, x.args)
        if SyntaxNode("name", ".") in keys:
            raise RuleMismatchError("has no translation for `.` as the groups")
        is_all = columns == [SyntaxNode("name", ".")]
        frame = make_call_node("tidyr::drop_na", source, *([] if is_all else [*columns, *keys]))
        return _aggregate_columns(
            context,
            frame,
            keys,
            make_call_node("everything") if is_all else make_call_node("c", *columns),
            function,
        )
    if not source.is_call_to("list"):
        raise RuleMismatchError("has a translation only for a formula, or for `by = list(...)`")
    groups = [
        Argument(name or f"Group.{index}", node)
        for index, (name, node) in enumerate(get_arguments(source), 1)
    ]
    keys = [SyntaxNode("name", name) for name, _node in groups]
    values = x if context.translate(x).shape == "frame" else Argument("x", x)
    frame = make_call_node(
        "data.frame", *groups, values, Argument("check.names", SyntaxNode("constant", False))
    )
    return _aggregate_columns(
        context, make_call_node("tidyr::drop_na", frame, *keys), keys, make_call_node("everything"), function
    )


@register_rule("tapply(X, INDEX, FUN, ...)")
def translate_group_apply(
    context: Context, X: SyntaxNode, INDEX: SyntaxNode, FUN: SyntaxNode, dots: list[Argument]
) -> Value:
    values, groups = require_eager(convert_to_series(context.translate(X))), context.translate(INDEX)
    if groups.item is not None or groups.shape == "dict":
        raise RuleMismatchError("has no translation for several grouping variables")
    function = _translate_scalar_function(context, FUN, dots)
    groups = context.store_value(convert_to_factor(groups), "groups")
    template = "x.groupby(y.array).agg(f).reindex(y.cat.categories)"  # an empty level is missing
    return Value(
        fill_template(template, x=values, y=groups, f=function),
        "series",
        function.item.element if function.item else "unknown",
    )


@register_rule("apply(X, MARGIN, FUN, ...)")
def translate_margin_apply(
    context: Context, X: SyntaxNode, MARGIN: SyntaxNode, FUN: SyntaxNode, dots: list[Argument]
) -> Value:
    value, margin = (
        require_shape(context.translate(X), "frame", "matrix", "unknown"),
        read_constant(context, MARGIN, "MARGIN"),
    )
    if margin not in (1, 2):
        raise RuleMismatchError("has a translation only for a `MARGIN` of 1 or 2")
    frame = (
        convert_to_frame(value)
        if value.shape == "frame"
        else apply_template("pd.DataFrame(x)", "frame", x=value)
    )
    if value.shape != "matrix" and value.element != "number" and FUN.value not in _NUMERIC_SUMMARIES:
        add_note(context, "if any column is not numeric, R converts all the values to text first")
    function = translate_callable(context, FUN, [_COLUMN], dots)
    result = function.item or Value(function.code)
    call = "x.apply(f, axis=1)" if margin == 1 else "x.apply(f)"
    if result.shape == "scalar":
        return Value(fill_template(call, x=frame, f=function), "series", result.element)
    if result.shape != "series":
        raise RuleMismatchError("has a translation only for a function that is known to return a vector")
    # Each result is a column, whichever margin it was computed from.
    return Value(
        fill_template(call + (".T" if margin == 1 else ""), x=frame, f=function),
        "frame",
        result.element,
        is_tibble=False,
    )


@register_rule("transform(data, ...)")
def translate_transform(context: Context, data: SyntaxNode, dots: list[Argument]) -> Value:
    """Each argument sees the original columns, where `mutate` would show it the earlier results."""
    for index, (_keyword, node) in enumerate(dots):
        if any(SyntaxNode("name", name) in node.iter_nodes() for name, _node in dots[:index]):
            raise RuleMismatchError("has no translation for a column that it reads after replacing it")
    frame = wrap_value(convert_to_frame(context.translate(data)))
    return copy.replace(context.translate(make_call_node("dplyr::mutate", frame, *dots)), is_tibble=False)


@register_rule("melt(data, na.rm = FALSE)")
def translate_matrix_cells(context: Context, data: SyntaxNode, na_rm: SyntaxNode) -> Value:
    """reshape2 lists a matrix's cells by column, with its labels as factors."""
    matrix = context.translate(data)
    if matrix.origin != LABELED_MATRIX or matrix.shape != "frame":
        raise RuleMismatchError("has no translation")
    cells = "x.unstack().swaplevel()" + (".dropna()" if get_flag(context, na_rm) else "")
    template = (
        f"{cells}.rename_axis(['Var1', 'Var2']).reset_index(name='value')"
        " >> mutate(Var1=factor(_.Var1, list(x.index)), Var2=factor(_.Var2, list(x)))"
    )
    return Value(fill_template(template, x=context.store_value(matrix, "cells")), "frame", is_tibble=False)


@register_rule("melt(data, id.vars, variable.name = 'variable', value.name = 'value')")
def translate_melt(context: Context, data: SyntaxNode, id_vars: SyntaxNode, **nodes: SyntaxNode) -> Value:
    values = {name: context.translate(node) for name, node in nodes.items()}
    keys = convert_to_list(require_text(context.translate(id_vars)))
    template = (
        "x.melt(y, var_name=variable_name, value_name=value_name)"
        " >> mutate({variable_name: fct_inorder(_[variable_name])})"
    )
    return Value(
        fill_template(template, values, x=convert_to_frame(context.translate(data)), y=keys),
        "frame",
        is_tibble=False,
    )


@register_rule("xtabs(formula, data)")
def translate_formula_table(context: Context, formula: SyntaxNode, data: SyntaxNode) -> Value:
    if formula.kind != "prefix":
        raise RuleMismatchError("has a translation only for a one-sided formula")
    counts = make_call_node("base::table", *_list_formula_columns(formula.args[0]))
    return context.translate(make_call_node("base::with", data, counts))


@register_rule("addmargins(A)")
def translate_table_totals(context: Context, A: SyntaxNode) -> Value:
    counts = context.store_value(require_shape(context.translate(A), "series", "frame"), "counts")
    if counts.shape == "series":
        return mark_table(
            apply_template("pd.concat([x, pd.Series({'Sum': x.sum()})])", "series number", x=counts)
        )
    template = (
        "pd.concat([x, x.sum().to_frame('Sum').T]).rename(columns=str)"
        ".assign(Sum=lambda rows: rows.sum(axis=1))"
    )
    return mark_table(apply_template(template, "frame number", x=counts))
