"""Rules that build vectors and lists."""

import ast

from tidymod.translation.arguments import Argument
from tidymod.translation.context import Context
from tidymod.translation.conversions import convert_to_iterable, fill_template, require_eager, reshape_value
from tidymod.translation.r_parser import MISSING
from tidymod.translation.registry import register_rule
from tidymod.translation.values import (
    VECTOR_SHAPES,
    Element,
    RuleMismatchError,
    Value,
    make_call,
    make_constant,
    make_dict,
    make_list,
    merge_values,
)


def _translate_items(context: Context, dots: list[Argument]) -> list[Value]:
    return [require_eager(context.translate(node)) for _keyword, node in dots if node != MISSING]


def _concatenate_columns(columns: list[Value]) -> ast.expr:
    """`pd.concat` turns factors with different levels into text, and `bind_rows` merges their levels."""
    if any(column.element not in ("factor", "unknown") for column in columns):
        return fill_template("pd.concat(x, ignore_index=True)", x=Value(make_list(columns)))
    frames = [Value(make_call("tibble", x=column)) for column in columns]
    return fill_template("bind_rows(x)['x']", x=Value(make_list(frames)))


@register_rule("c(...)")
def translate_vector(context: Context, dots: list[Argument]) -> Value:
    dots = [argument for argument in dots if argument.node != MISSING]
    items = _translate_items(context, dots)
    elements: set[Element] = {item.element for item in items if item.element != "unknown"}
    if "text" in elements and len(elements) > 1 and all(node.kind == "constant" for _keyword, node in dots):
        items = [
            make_constant(node.value if isinstance(node.value, str) else str(node)) for _keyword, node in dots
        ]
        elements = {"text"}
    if "text" in elements and len(elements) > 1:
        raise RuleMismatchError("has no translation for text that is mixed with other values")
    element: Element = "number" if len(elements) > 1 else elements.pop() if elements else "unknown"
    if any(keyword for keyword, _node in dots):
        # R numbers the names of a longer column, for which `item` raises.
        items = [
            reshape_value(item, "x.item()", "scalar") if item.shape == "series" else item for item in items
        ]
        if not all(keyword for keyword, _node in dots) or any(item.shape in VECTOR_SHAPES for item in items):
            raise RuleMismatchError("has no translation for a vector that is only partly named")
        return Value(
            make_dict(zip((keyword for keyword, _node in dots), items, strict=True)), "dict", element
        )
    if len(items) == 1:
        return items[0] if items[0].shape != "scalar" else Value(ast.List([items[0].code]), "list", element)
    if items and all(item.shape == "dict" for item in items):
        return Value(ast.Dict([None] * len(items), [item.code for item in items]), "dict", element)
    if items and all(item.shape == "series" and item.item is None for item in items):  # a factor stays one
        return Value(_concatenate_columns(items), "series", element)
    codes: list[ast.expr] = []
    for item in items:
        if item.shape in (*VECTOR_SHAPES, "unknown"):
            item = convert_to_iterable(item)
            codes += item.code.elts if isinstance(item.code, ast.List) else [ast.Starred(item.code)]
        elif item.shape != "null":
            is_missing_number = element == "number" and item.text == "None"
            codes.append(ast.Attribute(ast.Name("np"), "nan") if is_missing_number else item.code)
    return Value(ast.List(codes), "list", element, is_negative=any(item.is_negative for item in items))


@register_rule("list(...)")
def translate_list(context: Context, dots: list[Argument]) -> Value:
    items = _translate_items(context, dots)
    item = merge_values(*items) if items else None
    keywords = [keyword for keyword, node in dots if node != MISSING]
    if not any(keywords):
        return Value(ast.List([value.code for value in items]), "list", item=item)
    if not all(keywords) or len(set(keywords)) < len(keywords):
        raise RuleMismatchError("has no translation for a list whose names are incomplete or repeated")
    return Value(make_dict(zip(keywords, items, strict=True)), "dict", item=item)
