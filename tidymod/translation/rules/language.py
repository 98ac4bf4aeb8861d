"""Rules for R's syntax: functions, blocks, conditions and rlang's injection."""

import ast
import copy

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, make_call_node
from tidymod.translation.context import Context
from tidymod.translation.control_flow import get_only_statement
from tidymod.translation.conversions import fill_template, require_eager
from tidymod.translation.functions import call_user_function, translate_definition
from tidymod.translation.registry import register_rule
from tidymod.translation.statements import make_print_call
from tidymod.translation.values import Value, make_call, merge_values


@register_rule("function(...)")
def translate_function(context: Context, dots: list[Argument]) -> Value:
    return translate_definition(context, make_call_node("function", *dots))


@register_rule("function<-(...)")
def translate_named_function(context: Context, dots: list[Argument]) -> Value:
    """Translate `name <- function(...)`. The last argument is the Python name."""
    return translate_definition(context, make_call_node("function", *dots[:-1]), name=dots[-1].node.value)


@register_rule("`()`(callee, ...)")
def translate_computed_call(context: Context, callee: SyntaxNode, dots: list[Argument]) -> Value:
    function = context.translate(callee)
    if callee.is_call_to("$") and callee.args[0].value in context.document.undefined_names:
        raise TranslationError(f"the methods of `{callee.args[0].value}` have no translation")
    return call_user_function(context, function, make_call_node("a function", *dots))


@register_rule("{(...)")
def translate_block(context: Context, dots: list[Argument]) -> Value:
    block = make_call_node("{", *dots)
    statement = get_only_statement(block)
    if statement.kind == "name" and dots[0].node.args and dots[0].node.args[0].is_call_to("{"):
        # The caller passed the argument of `{{ name }}` as an expression in `_`.
        return copy.replace(context.with_mask(None).translate(statement), shape="expression")
    if statement.is_call_to("{"):
        raise TranslationError("a block of several statements inside an expression has no translation")
    return context.translate(statement)


@register_rule("if(test, yes, no = NULL)")
def translate_condition(context: Context, test: SyntaxNode, yes: SyntaxNode, no: SyntaxNode) -> Value:
    branches = context.translate(yes), context.translate(no)
    code = ast.IfExp(require_eager(context.translate(test)).code, branches[0].code, branches[1].code)
    result = merge_values(*branches).with_code(code)
    return (
        copy.replace(result, shape="expression")
        if "expression" in (item.shape for item in branches)
        else result
    )


@register_rule("!!(x)")
def translate_injection(context: Context, x: SyntaxNode) -> Value:
    if x.is_call_to("sym", "rlang::sym", "as.name", "as.symbol") and len(x.args) == 1:
        return (
            context.translate(make_call_node("[[", SyntaxNode("name", ".data"), x.args[0]))
            if context.mask
            else Value(fill_template("_[x]", x=context.translate(x.args[0])), "expression")
        )
    return context.with_mask(None).translate(x)


@register_rule(
    "print(x, n = IGNORED, width = IGNORED, digits = IGNORED, row.names = IGNORED, quote = IGNORED, "
    "right = IGNORED, max = IGNORED, na.print = IGNORED)"
)
def translate_print(context: Context, x: SyntaxNode) -> Value:
    """`print` returns None in Python, so `item` keeps the value for an assignment or a pipe."""
    value = require_eager(context.translate(x))
    return copy.replace(make_print_call(value), item=value)


@register_rule("glimpse(x, width = IGNORED)")
def translate_glimpse(context: Context, x: SyntaxNode) -> Value:
    value = require_eager(context.translate(x))
    return Value(make_call("glimpse", value), "null", item=value)


@register_rule("invisible(x = NULL)")
def translate_invisible(context: Context, x: SyntaxNode) -> Value:
    return copy.replace(context.translate(x), is_invisible=True)
