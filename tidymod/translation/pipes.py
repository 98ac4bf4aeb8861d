"""Rewrites R's pipes as calls. A rule turns such a call into `>>` if its function is a verb."""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import make_call_node
from tidymod.translation.context import Context, wrap_value
from tidymod.translation.data_sets import translate_input
from tidymod.translation.statements import BlockTranslator
from tidymod.translation.values import Value

PIPE_OPERATORS = {"%>%": ".", "%T>%": ".", "|>": "_"}  # with their placeholders
_QUOTING_FUNCTIONS = ("funs", "all_vars", "any_vars", "do")  # in these, `.` has its own meaning


def is_piped(node: SyntaxNode) -> bool:
    """Whether `node` is an argument that a pipe inserted."""
    return node.kind == "brackets" and node.value == "piped"


def translate_pipe(context: Context, operator: str, left: SyntaxNode, right: SyntaxNode) -> Value:
    placeholder = SyntaxNode("name", PIPE_OPERATORS[operator])
    if right.kind == "name" and right != placeholder:
        right = make_call_node(right.value)
    elif right.kind == "brackets":
        right = make_call_node("()", right)
    if right.kind != "call" or right.value == "function":
        raise TranslationError(f"the right side of `{operator}` is not a call")
    is_argument = placeholder in right.args or (operator == "|>" and right.is_call_to("$", "[", "[["))
    input_value = translate_input(context, left)
    use_count = _count_placeholders(right, placeholder)
    if use_count > is_argument or operator == "%T>%":
        input_value = context.store_value(input_value, "piped")
    if use_count:
        right = _replace_placeholder(right, placeholder, wrap_value(input_value))
    if not is_argument and right.value != "{":
        index = int(right.value == "()")
        piped_input = SyntaxNode("brackets", "piped", (wrap_value(input_value),))
        right = right._replace(
            args=(*right.args[:index], piped_input, *right.args[index:]),
            keywords=(*right.keywords[:index], "", *right.keywords[index:]),
        )
    if operator != "%T>%":
        return context.translate(right)
    if context.mask is not None:
        raise TranslationError("`%T>%` has no translation inside a verb")
    context.document.prelude += BlockTranslator(context).translate_block(right)  # only for its effect
    return input_value


def _get_visible_arguments(node: SyntaxNode) -> range:
    """Return the indices of the children in which a placeholder belongs to the enclosing pipe."""
    if (
        node.is_chain_of("~")
        or (node.kind == "prefix" and node.value == "~")
        or node.is_call_to(*_QUOTING_FUNCTIONS)
    ):
        return range(0)
    return range(1 if node.is_chain_of(*PIPE_OPERATORS) else len(node.args))


def _count_placeholders(node: SyntaxNode, placeholder: SyntaxNode) -> int:
    if node == placeholder:
        return 1
    return sum(_count_placeholders(node.args[index], placeholder) for index in _get_visible_arguments(node))


def _replace_placeholder(node: SyntaxNode, placeholder: SyntaxNode, replacement: SyntaxNode) -> SyntaxNode:
    if node == placeholder:
        return replacement
    if not _count_placeholders(node, placeholder):
        return node
    visible_indices = _get_visible_arguments(node)
    return node._replace(
        args=tuple(
            _replace_placeholder(arg, placeholder, replacement) if index in visible_indices else arg
            for index, arg in enumerate(node.args)
        )
    )
