"""Translates the arguments that R builds at run time: `...`, `!!!` and computed names before `:=`."""

import ast
import copy
import re

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.conversions import (
    convert_to_iterable,
    fill_template,
    require_shape,
    substitute_names,
)
from tidymod.translation.values import Value, make_call

COMPUTED_NAME_PREFIX = "\1"  # starts the keyword that stands for a computed name while a call is translated
EMBRACED_NAME = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_SYMBOL_FUNCTIONS = ("sym", "rlang::sym", "as.name", "as.symbol")


def translate_new_name(context: Context, target: SyntaxNode, computed_names: dict[str, ast.expr]) -> str:
    """Return the keyword for the left side of `:=`. The code of a computed one goes in `computed_names`."""
    if target.kind == "name" or (target.kind == "constant" and "{" not in str(target.value)):
        return str(target.value)
    if target.kind == "constant":
        node = make_call_node(
            "glue", SyntaxNode("constant", EMBRACED_NAME.sub(r"{as_name(\1)}", target.value))
        )
    elif target.is_call_to("{"):
        node = make_call_node("as_name", target)
    elif target.kind == "prefix" and target.value == "!!":
        node = target.args[0].args[0] if target.args[0].is_call_to(*_SYMBOL_FUNCTIONS) else target.args[0]
    else:
        raise TranslationError("a name before `:=` has a translation only after `!!` or as a glue string")
    name = require_shape(context.with_mask(None).translate(node), "scalar", "unknown", "expression")
    if name.shape == "expression":
        name = Value(make_call("as_name", name))
    if isinstance(name.constant, str):
        return name.constant
    keyword = f"{COMPUTED_NAME_PREFIX}{len(computed_names)}"
    computed_names[keyword] = name.code
    return keyword


def insert_computed_names(result: Value, computed_names: dict[str, ast.expr]) -> Value:
    if not computed_names:
        return result

    def replace_keyword(node: ast.AST) -> ast.expr | None:
        return (
            computed_names.get(node.value)
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
            else None
        )

    return copy.replace(result, code=substitute_names(result.code, replace_keyword), columns=None)


def is_splice(node: SyntaxNode) -> bool:
    return node == SyntaxNode("name", DOTS) or (node.kind == "prefix" and node.value == "!!!")


def translate_splice(context: Context, node: SyntaxNode) -> tuple[list[ast.expr], list[ast.expr]]:
    """Return the values to unpack with `*`, and those to unpack with `**`."""
    context = context.with_mask(None)
    if node.kind == "name":
        dots = context.scope.find_variable(DOTS)
        if dots is None or not isinstance(dots.code, ast.Tuple):
            raise TranslationError("`...` is used outside a function that has it")
        return dots.code.elts[:1], dots.code.elts[1:]
    source = node.args[0]
    if source.is_call_to("syms", "rlang::syms") and len(source.args) == 1:
        names = convert_to_iterable(context.translate(source.args[0]))
        return [fill_template("[_[name] for name in x]", x=names)], []
    items = require_shape(context.translate(source), "dict", "list")
    if items.element == "number" and items.shape == "list":
        raise TranslationError("`!!!` has no translation for numbers, which may be positions")
    return ([], [items.code]) if items.shape == "dict" else ([items.code], [])
