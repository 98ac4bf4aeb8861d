"""Rules for the names of base R's vectors, lists and frames."""

import copy

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.conversions import (
    convert_to_frame,
    convert_to_iterable,
    convert_to_list,
    convert_to_series,
    fill_template,
    require_shape,
    reshape_value,
)
from tidymod.translation.registry import register_rewrites, register_rule, register_templates, rewrite_call
from tidymod.translation.rules.base_factors import is_table
from tidymod.translation.rules.base_summaries import apply_template
from tidymod.translation.values import RuleMismatchError, Value


@register_rule("names(x)")
def translate_names(context: Context, x: SyntaxNode) -> Value:
    if x.is_call_to("which.max", "which.min") and len(x.args) == 1:
        values = require_shape(context.translate(x.args[0]), "series", "dict")
        template = f"as_character(x.idx{x.value.removeprefix('which.')}())"
        return apply_template(template, "scalar text", x=convert_to_series(values))
    value = require_shape(context.translate(x), "frame", "dict", "series", "unknown")
    if value.shape == "series" and value.origin and not is_table(value):
        raise RuleMismatchError("has no translation for a column, which has no names")
    templates = {"frame": "list(x.columns)", "series": "as_character(x.index).tolist()", "dict": "list(x)"}
    value = convert_to_frame(value) if value.shape == "frame" else value
    return apply_template(templates.get(value.shape, "list(x.keys())"), "list text", x=value)


@register_rule("rownames(x)", "row.names(x)")
def translate_row_names(context: Context, x: SyntaxNode) -> Value:
    """A tibble numbers its rows afresh, and a data.frame keeps the numbers of its source."""
    frame = context.store_value(convert_to_frame(context.translate(x)), "frame")
    if frame.is_tibble is None:
        raise RuleMismatchError("has no translation for a frame that may be a tibble or a data.frame")
    if frame.is_tibble:
        template = "[str(index + 1) for index in range(len(x))]"
    elif is_table(frame):
        template = "as_character(x.index).tolist()"
    else:
        template = "[label if isinstance(label, str) else str(label + 1) for label in x.index]"
    return apply_template(template, "list text", x=frame)


@register_rule("names<-(x, value)", "setNames(x, value)", "colnames<-(x, value)")
def translate_name_replacement(context: Context, x: SyntaxNode, value: SyntaxNode) -> Value:
    owner, names = context.translate(x), context.translate(value)
    if names.shape == "null" and owner.shape != "frame":
        return rewrite_call("unname(x)", context, x=wrap_value(owner))
    if names.element == "number":
        names = apply_template(
            "[format(number, '.15g') for number in x]", "list text", x=convert_to_iterable(names)
        )
    names = convert_to_list(names)
    if owner.shape in ("frame", "unknown") and not owner.group_count:
        code = fill_template("x.set_axis(y, axis='columns')", x=owner, y=names)
        return copy.replace(owner, code=code, shape="frame", columns=None)
    if owner.shape == "matrix":
        return apply_template("pd.DataFrame(x, columns=y)", "frame", x=owner, y=names)
    owner = convert_to_iterable(owner)
    code = fill_template("dict(zip(y, x, strict=True))", x=owner, y=names)
    return Value(code, "dict", owner.element, item=owner.item)


@register_rule("rownames<-(x, value)", "row.names<-(x, value)")
def translate_row_name_replacement(context: Context, x: SyntaxNode, value: SyntaxNode) -> Value:
    frame, names = convert_to_frame(context.translate(x)), context.translate(value)
    if names.shape == "null":
        return frame.with_code(fill_template("x.reset_index(drop=True)", x=frame))
    code = fill_template("x.set_axis([str(label) for label in y])", x=frame, y=convert_to_iterable(names))
    return copy.replace(frame, code=code, is_tibble=False)


@register_rule("unname(x)", "as.vector(x)")
def translate_unname(context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.shape == "series":
        return reshape_value(value, "x.reset_index(drop=True)", "series")
    if value.shape == "dict":
        return convert_to_iterable(value)
    return require_shape(value, "scalar", "list", "range", "array", "expression")


@register_rule("unlist(x, use.names = IGNORED)")
def translate_unlist(context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.shape == "frame":
        template = "pd.concat([column for _name, column in x.items()], ignore_index=True)"
        return apply_template(template, "series", x=convert_to_frame(value))
    require_shape(value, "scalar", "list", "range", "dict", "array", "series")
    if value.item is None and value.element != "unknown":
        return value
    if value.item is not None and value.item.shape == "scalar":
        return copy.replace(value, item=None, element=value.item.element)
    if value.shape == "dict" or (
        value.item and value.item.shape not in ("list", "range", "array", "series", "unknown")
    ):
        raise RuleMismatchError("has a translation only for a list of vectors without names")
    template = "pd.concat([pd.Series(item) for item in x], ignore_index=True)"
    return apply_template(template, f"series {value.item.element if value.item else 'unknown'}", x=value)


@register_rule("as.list(x)")
def translate_list_conversion(context: Context, x: SyntaxNode) -> Value:
    value = context.translate(x)
    if value.shape == "frame":
        code = fill_template("dict(x.items())", x=convert_to_frame(value))
        return Value(code, "dict", item=Value(code, "series"))
    is_unnamed = value.shape != "series" or (value.origin and not is_table(value))
    if not is_unnamed or value.shape == "unknown":
        raise RuleMismatchError("has no translation for a vector that may have names")
    return value if value.shape == "dict" else convert_to_list(value)


register_templates([("colnames(x)", "FRAME(x).columns.astype(str).tolist()", "list text")])
register_rewrites([("setNames(object, nm)", "setNames(x = object, value = nm)")])
