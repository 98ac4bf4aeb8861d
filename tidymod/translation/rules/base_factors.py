"""Rules for base R's factors and contingency tables.

A table of one variable is a Series of counts, and one of two variables is a frame. Its `origin` marks it as a
table, because arithmetic keeps that fact.
"""

import copy
import functools
import itertools

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_list,
    convert_to_series,
    fill_template,
    register_conversion,
    require_eager,
    require_shape,
)
from tidymod.translation.registry import (
    describe_result,
    register_rewrites,
    register_rule,
    register_templates,
    rewrite_call,
)
from tidymod.translation.rules.base_summaries import apply_template, get_flag
from tidymod.translation.values import (
    RuleMismatchError,
    Value,
    make_call,
    make_constant,
    make_dict,
    make_list,
)

_TABLE_PREFIX = "table of "


def is_table(value: Value) -> bool:
    return (value.origin or "").startswith(_TABLE_PREFIX)


def mark_table(value: Value) -> Value:
    return copy.replace(value, origin=_TABLE_PREFIX + value.text, is_tibble=False)


@register_conversion("TABLE")
def require_table(value: Value) -> Value:
    if not is_table(value):
        raise RuleMismatchError("has no translation")
    return value


@register_conversion("FACTOR_INPUT")
def convert_to_factor_input(value: Value) -> Value:
    if value.shape in ("scalar", "dict"):
        return convert_to_list(value)
    return require_shape(value, "list", "range", "array", "series", "expression", "unknown")


@register_conversion("FACTOR")
def convert_to_factor(value: Value) -> Value:
    """Return R's `as.factor(value)`, which keeps the unused levels of a factor."""
    if value.element == "factor" and value.shape in ("series", "expression"):
        return value
    template = "factor(x)" if value.element in ("number", "text", "logical") else "factor(x, drop=False)"
    return apply_template(template, "series factor", x=convert_to_factor_input(value))


register_templates([
    ("as.factor(x)", "FACTOR(x)", "elementwise factor"),
    ("as.ordered(x)", "factor(FACTOR_INPUT(x), ordered=True)", "series factor"),
    ("nlevels(x)", "len(EAGER(SERIES(x)).cat.categories)", "scalar integer"),
    ("levels(x)", "as_character(EAGER(SERIES(x)).cat.categories).tolist()", "list text"),
    ("relevel(x, ref)", "fct_relevel(FACTOR_INPUT(x), TEXT(ref))", "series factor"),
    ("droplevels(x)", "FRAME(IS_FRAME(x)) >> mutate(across(all_factor(), fct_drop))", "same"),
    ("droplevels(x)", "fct_drop(FACTOR_INPUT(x))", "series factor"),
])  # fmt: skip

register_rewrites([
    ("ordered(x, ...)", "factor(x, ..., ordered = TRUE)"),
    ("proportions(x, margin = NULL)", "prop.table(x, margin)"),
])  # fmt: skip


@register_rule("levels<-(x, value)")
def translate_level_replacement(context: Context, x: SyntaxNode, value: SyntaxNode) -> Value:
    column = context.store_value(convert_to_series(context.translate(x)), "column")
    labels = require_shape(context.translate(value), "list", "range", "array")
    if column.shape == "expression":
        template = "factor(x, levels=x.cat.categories, labels=y)"
    else:
        template = "factor(x, levels=list(x.cat.categories), labels=y)"
    return apply_template(template, "series factor", x=column, y=labels)


@register_rule("reorder(x, X, FUN = mean, decreasing = FALSE, na.rm = FALSE)")
def translate_reorder(context: Context, **nodes: SyntaxNode) -> Value:
    """In R a level with a missing value goes last, while `fct_reorder` would skip the value."""
    if (function := nodes["FUN"].value) not in ("mean", "median", "sum", "min", "max"):
        raise RuleMismatchError("has a translation only for mean, median, sum, min and max")
    groups, scores = (convert_to_series(context.translate(nodes[name])) for name in ("x", "X"))
    if groups.shape != scores.shape:
        raise RuleMismatchError("has no translation for a column and another vector")
    is_aligned = scores.shape == "expression" or (groups.origin and groups.origin == scores.origin)
    has_missing = "x.isin(x[y.isna()])" if is_aligned else "x.isin(x[y.isna().to_numpy()]).to_numpy()"
    score_template = "y" if get_flag(context, nodes["na_rm"]) else f"y.mask({has_missing})"
    option = ", _desc=True" if get_flag(context, nodes["decreasing"]) else ""
    template = f"fct_reorder(x, {score_template}, _fun={function!r}{option})"
    return apply_template(template, "series factor", x=groups, y=scores)


@register_rule("cut(x, breaks, labels = NULL, include.lowest = NULL, right = NULL, ordered_result = NULL)")
def translate_cut(context: Context, x: SyntaxNode, breaks: SyntaxNode, **nodes: SyntaxNode) -> Value:
    column, edges = convert_to_series(context.translate(x)), context.translate(breaks)
    if column.element == "date" or edges.element == "text":
        raise TranslationError("cut() has no translation for dates")
    options = {
        name: require_eager(context.translate(node)) for name, node in nodes.items() if node.value != "NULL"
    }
    element = "number" if "labels" in options and options["labels"].constant is False else "factor"
    result = describe_result(make_call("cut", column, edges, **options), f"series {element}", [column, edges])
    return copy.replace(result, origin=column.origin)


def _get_variable_name(argument: Argument, index: int) -> str:
    return argument.keyword or (argument.node.value if argument.node.kind == "name" else f"Var{index + 1}")


def _translate_table_variables(context: Context, dots: list[Argument]) -> tuple[list[str], list[Value]]:
    """Return the names and the values. A frame gives its only column, or the cells of `is.na(frame)`."""
    values = [require_eager(context.translate(node)) for _keyword, node in dots]
    names = list(map(_get_variable_name, dots, itertools.count()))
    if len(values) == 1 and values[0].shape == "frame" and dots[0].node.is_call_to("is.na"):
        return names, [apply_template("x.stack()", "series logical", x=values[0])]
    return names, values


@register_rule("table(x)")
def translate_frame_table(context: Context, x: SyntaxNode) -> Value:
    """The number of columns may be unknown, so the table is only for reading."""
    frame = context.translate(x)
    if frame.shape != "frame" or x.is_call_to("is.na"):
        raise RuleMismatchError("has no translation")
    return apply_template("x.value_counts(sort=False).sort_index()", "object", x=convert_to_frame(frame))


@register_rule("table(..., useNA = 'no', dnn = NULL)")
def translate_table(context: Context, dots: list[Argument], useNA: SyntaxNode, dnn: SyntaxNode) -> Value:
    if len(dots) not in (1, 2) or any(keyword in ("exclude", "deparse.level") for keyword, _node in dots):
        raise RuleMismatchError("has a translation only for one or two variables")
    if useNA.value not in ("no", "ifany") and (useNA.value != "always" or len(dots) > 1):
        raise RuleMismatchError("has no translation for this value of `useNA`")
    names, variables = _translate_table_variables(context, dots)
    if dnn.value != "NULL":
        names = convert_to_list(context.translate(dnn)).constant or []
        if len(names) != len(variables):
            raise RuleMismatchError("has a translation for `dnn` only as one literal name for each variable")
    factors = list(map(convert_to_factor, variables))
    if useNA.value == "always":
        template = "pd.concat([x.value_counts(sort=False), pd.Series({None: x.isna().sum()})])"
        return mark_table(
            apply_template(template, "series number", x=context.store_value(factors[0], "levels"))
        )
    option = ", dropna=False" if useNA.value == "ifany" else ""
    if len(factors) == 1:
        template = f"x.value_counts(sort=False{option}).rename_axis(y)"
        return mark_table(apply_template(template, "series number", x=factors[0], y=make_constant(names[0])))
    if names[0] == names[1]:
        raise RuleMismatchError("has no translation for two variables of one name")
    values = {
        "x": Value(make_dict(zip(names, factors, strict=True))),
        "y": Value(make_list(map(make_constant, names))),
    }
    template = f"tibble(x).groupby(y, observed=False{option}).size().unstack()"
    return mark_table(apply_template(template, "frame number", **values))


@register_rule("prop.table(x, margin = NULL)")
def translate_proportions(context: Context, x: SyntaxNode, margin: SyntaxNode) -> Value:
    counts = require_shape(context.translate(x), "series", "frame", "expression", "array")
    templates = {
        "NULL": "counts / counts.sum(axis=None)" if counts.shape == "frame" else "counts / counts.sum()",
        1: "counts.div(counts.sum(axis=1), axis=0)",
        2: "counts / counts.sum()",
    }
    if margin.kind not in ("name", "constant") or margin.value not in templates:
        raise RuleMismatchError("has a translation only for a `margin` of 1 or 2")
    if margin.value != "NULL":
        require_shape(counts, "frame")
    if not is_table(counts) and counts.shape != "frame":
        return rewrite_call("x / sum(x)", context, x=wrap_value(counts))
    counts = context.store_value(counts, "counts")
    return counts.with_code(fill_template(templates[margin.value], counts=counts))


def _convert_table(default_name: str, context: Context, x: SyntaxNode) -> Value:
    """R lists the cells with the first variable varying fastest."""
    counts = require_table(context.translate(x))
    cells = "x.unstack().swaplevel()" if counts.shape == "frame" else "x"
    template = f"{cells}.reset_index(name={default_name!r})"
    return Value(fill_template(template, x=counts), "frame", is_tibble=False)


for _name in ("as.data.frame", "data.frame"):
    register_rule(f"{_name}(x)")(functools.partial(_convert_table, "Freq"))


@register_rule("as_tibble(x)")
def translate_table_tibble(context: Context, x: SyntaxNode) -> Value:
    cells = _convert_table("n", context, x)
    template = "x >> mutate(across(all_factor(), _.astype('str')))"
    return Value(fill_template(template, x=cells), "frame", is_tibble=True)


@register_rule("[(x, i)", "[(x, i, j)", "[[(x, i)")
def translate_table_cell(context: Context, x: SyntaxNode, **indices: SyntaxNode) -> Value:
    """Select one cell. A label is text in R, while the levels of a table of numbers are numbers."""
    if x.kind == "name" and not is_table(
        context.scope.find_variable(x.value) or Value(fill_template("None"))
    ):
        raise RuleMismatchError("has no translation")
    if x.kind not in ("name", "value") and not x.is_call_to("table", "prop.table"):
        raise RuleMismatchError("has no translation")
    counts = require_table(context.translate(x))
    keys = [node.value if node.kind == "constant" else None for node in indices.values()]
    is_text = all(isinstance(key, str) for key in keys)
    if counts.shape == "series" and not is_text:
        raise RuleMismatchError("has no translation")  # the rules for vectors apply
    if counts.shape == "frame" and len(keys) == 1:
        return rewrite_call(
            "x[i]",
            context,
            x=wrap_value(apply_template("x.to_numpy().ravel(order='F')", "array number", x=counts)),
            **indices,
        )
    if is_text:
        labels = "x.rename(index=str, columns=str).loc[i, j]" if len(keys) == 2 else "x.rename(index=str)[i]"
        return apply_template(
            labels,
            "scalar number",
            x=counts,
            **{name: context.translate(node) for name, node in indices.items()},
        )
    matrix = apply_template("x.to_numpy()", "matrix number", x=counts)
    return rewrite_call("x[i, j]", context, x=wrap_value(matrix), **indices)
