"""The table of translation rules. A function may have several rules, and the first that applies is used.

A template rule is a row of three strings:

- An R signature, which decides how arguments are matched. An argument that is not in it has no
  translation. A parameter that the template does not use must keep its default, unless that is `IGNORED`.
- A Python expression in the parameters, with underscores for dots. An upper-case call such as `SERIES(x)`
  is a conversion from `conversions.py`, which rejects the rule if the value's shape does not suit it.
- The result's shape and element type. "same" is all facts of the first argument, and "elementwise" is the
  widest shape among the arguments. Any argument that is an expression in `_` makes the result one too.

A rewrite rule is a row of two strings: an R signature, and the R code that means the same.

A rule that needs logic is a function decorated with `register_rule`.
"""

import ast
import copy
import functools
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import DOTS, Argument, get_arguments, make_call_node, match_arguments
from tidymod.translation.context import Context
from tidymod.translation.conversions import CONVERSIONS, parse_template, substitute_names
from tidymod.translation.r_parser import MISSING, parse_code
from tidymod.translation.values import RuleMismatchError, SignatureMismatchError, Value

_IGNORED = SyntaxNode("name", "IGNORED")
_SHAPES_BY_WIDTH = ("expression", "frame", "matrix", "unknown", "series", "array", "scalar")


class Rule(NamedTuple):
    signature: str
    translate: Callable[..., Value]
    module: str  # the rule module that registered it, which decides its precedence


RULES: defaultdict[str, list[Rule]] = defaultdict(list)
# Each may rewrite a whole chain of operators, such as a plot's layers, before its terms are translated.
CHAIN_REWRITERS: list[Callable[[Context, SyntaxNode], SyntaxNode]] = []


@functools.cache  # parsed on first use, to keep the import quick
def _parse_signature(parameters: str) -> dict[str, SyntaxNode]:
    function = parse_code(f"function({parameters} NULL")
    return dict(zip(function.keywords[:-1], function.args[:-1], strict=True))


def _get_python_name(parameter: str) -> str:
    return "lambda_" if parameter == "lambda" else parameter.strip(".").replace(".", "_")


def apply_rule(rule: Rule, context: Context, call: SyntaxNode) -> Value:
    defaults = _parse_signature(rule.signature)
    arguments = get_arguments(call)
    matched, rest = match_arguments(call.value, arguments, list(defaults))
    nodes: dict[str, Any] = {"dots": rest} if DOTS in defaults else {}
    for name, default in defaults.items():
        if name != DOTS and default != _IGNORED:
            if name not in matched and default == MISSING:
                raise SignatureMismatchError(f"{call.value}() without `{name}` has no translation")
            nodes[_get_python_name(name)] = matched.get(name, default)
    return rule.translate(context, **nodes)


def _get_importing_module() -> str:
    """Return the last part of the name of the module whose top-level code is running."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame.f_globals["__name__"].rpartition(".")[2] if frame else ""


def register_rule[F: Callable[..., Value]](*signatures: str) -> Callable[[F], F]:
    """Register a function of a `Context` and one node for each parameter. `dots` gets the `...` arguments."""

    def register_function(function: F) -> F:
        for signature in signatures:
            name, _bracket, parameters = signature.rpartition("`(" if signature[0] == "`" else "\0")
            if not name:
                name, _bracket, parameters = signature.partition("(")
            RULES[name.removeprefix("`")].append(Rule(parameters, function, _get_importing_module()))
        return function

    return register_function


def register_templates(rows: Iterable[tuple[str, str, str]]) -> None:
    for signature, template, result in rows:
        register_rule(signature)(functools.partial(_apply_template, signature, template, result))


def register_rewrites(rows: Iterable[tuple[str, str]]) -> None:
    for signature, replacement in rows:
        register_rule(signature)(functools.partial(rewrite_call, replacement))


def rewrite_call(replacement: str, context: Context, /, **nodes: Any) -> Value:
    """Translate the R code `replacement`, with `nodes` for its parameters and `dots` for its `...`."""

    def substitute_nodes(node: SyntaxNode) -> SyntaxNode:
        if node.kind == "name":
            return nodes.get(_get_python_name(node.value), node)
        if node.kind != "call":
            return node._replace(args=tuple(map(substitute_nodes, node.args)))
        arguments: list[Argument] = []
        for keyword, arg in get_arguments(node):
            arguments += nodes["dots"] if arg.value == DOTS else [Argument(keyword, substitute_nodes(arg))]
        return make_call_node(node.value, *arguments)

    return context.translate(substitute_nodes(_parse_replacement(replacement)))


_parse_replacement = functools.cache(parse_code)


@functools.cache
def _get_template_names(template: str) -> frozenset[str]:
    return frozenset(node.id for node in ast.walk(parse_template(template)) if isinstance(node, ast.Name))


def _apply_template(
    signature: str, template: str, result: str, context: Context, /, **nodes: SyntaxNode
) -> Value:
    defaults = _parse_signature(signature.partition("(")[2])
    for name, default in defaults.items():
        python_name = _get_python_name(name)
        if python_name in nodes and python_name not in _get_template_names(template):
            node = nodes.pop(python_name)
            if node is not default and context.translate(node).text != context.translate(default).text:
                raise RuleMismatchError(f"has no translation for this value of `{name}`")
    values = {name: context.translate(node) for name, node in nodes.items()}
    operands: list[Value] = []

    def resolve_operand(node: ast.AST) -> Value | None:
        match node:
            case ast.Name(name):
                return values.get(name)
            case ast.Call(ast.Name(name), [argument]) if name in CONVERSIONS:
                value = resolve_operand(argument)
                return None if value is None else CONVERSIONS[name](value)
        return None

    def replace_operand(node: ast.AST) -> ast.expr | None:
        if (operand := resolve_operand(node)) is None:
            return None
        operands.append(operand)
        return operand.code

    code = substitute_names(parse_template(template), replace_operand)
    return describe_result(code, result, operands)


def describe_result(code: ast.expr, result: str, operands: list[Value]) -> Value:
    """Return `code` with the facts that `result` states, such as "elementwise number"."""
    shape: Any
    element: Any
    shape, _space, element = result.partition(" ")
    shapes = {operand.shape for operand in operands}
    if shape == "same":
        value = copy.replace(operands[0], code=code, element=element or operands[0].element, origin=None)
    elif shape == "elementwise":
        shape = next((shape for shape in _SHAPES_BY_WIDTH if shape in shapes), "unknown")
        origin = next((operand.origin for operand in operands if operand.origin), None)
        value = Value(code, shape, element or "unknown", origin=origin)
    elif element == "integer":
        value = Value(code, shape, "number", python_type=int)
    else:
        value = Value(code, shape, element or "unknown")
    return copy.replace(value, shape="expression") if "expression" in shapes else value
