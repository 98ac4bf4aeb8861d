"""Rewrites R's control flow, which is made of expressions, to the forms that Python has as statements."""

from collections.abc import Callable
from typing import NamedTuple

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.context import wrap_value
from tidymod.translation.r_parser import MISSING, parse_code
from tidymod.translation.values import Value, make_constant

_SUPPRESSING_FUNCTIONS = ("suppressMessages", "suppressWarnings", "suppressPackageStartupMessages")


def get_only_statement(node: SyntaxNode) -> SyntaxNode:
    """Return `node` without the braces around a single statement."""
    while node.is_call_to("{"):
        statements = [entry for entry in node.args if entry.kind == "statement"]
        if len(statements) != 1:
            break
        node = statements[0].args[0]
    return node


def split_assignment(node: SyntaxNode) -> tuple[SyntaxNode, SyntaxNode] | None:
    """Return the target and the value of an assignment, or None for another expression."""
    match node:
        case SyntaxNode("chain", ("<-",), (target, value)) | SyntaxNode("chain", ("->",), (value, target)):
            return target, value
        case SyntaxNode("chain", ("%<>%", *operators), operands):
            return operands[0], SyntaxNode("chain", ("%>%", *operators), operands)
    return None


class Handler(NamedTuple):
    """The parts of a `tryCatch`. `parameter` is the name of the error in `on_error`."""

    body: SyntaxNode
    parameter: str
    on_error: SyntaxNode | None
    cleanup: SyntaxNode | None


def split_handler(call: SyntaxNode) -> Handler:
    parts = {keyword or "expr": node for keyword, node in get_arguments(call)}
    if len(parts) == len(call.args) > 1 and "expr" in parts and set(parts) <= {"expr", "error", "finally"}:
        match parts.get("error"):
            case None:
                return Handler(parts["expr"], "", None, parts["finally"])
            case SyntaxNode("call", "function", (default, handler), (parameter, _)) if (
                default.kind == "value" or _is_inlinable(handler)
            ):
                return Handler(
                    parts["expr"], parameter, _map_result(handler, _remove_return), parts.get("finally")
                )
    raise TranslationError(
        "tryCatch() has a translation only for `finally` and for an `error` handler without assignments"
    )


def _is_inlinable(handler: SyntaxNode) -> bool:
    """Whether a function's body can run in its caller: it has no local variable and no early return."""
    nodes = _map_result(handler, _remove_return).iter_nodes()
    return not any(split_assignment(node) or node.is_call_to("return", "for", "function") for node in nodes)


def _remove_return(node: SyntaxNode) -> SyntaxNode:
    return node.args[0] if node.is_call_to("return") and node.args else node


def replace_name(node: SyntaxNode, name: str, value: Value) -> SyntaxNode:
    if node == SyntaxNode("name", name):
        return wrap_value(value)
    return node._replace(args=tuple(replace_name(arg, name, value) for arg in node.args))


def _map_result(node: SyntaxNode, transform: Callable[[SyntaxNode], SyntaxNode]) -> SyntaxNode:
    """Apply `transform` to each expression that can be the value of the block or the condition `node`."""
    if node.is_call_to("if"):
        test, *branches = (*node.args, SyntaxNode("name", "NULL"))[:3]
        return make_call_node("if", test, *(_map_result(branch, transform) for branch in branches))
    indices = [index for index, entry in enumerate(node.args) if entry.kind == "statement"]
    if not node.is_call_to("{") or not indices:
        return transform(node)
    entries = list(node.args)
    last_entry = entries[indices[-1]]
    entries[indices[-1]] = last_entry._replace(args=(_map_result(last_entry.args[0], transform),))
    return node._replace(args=tuple(entries))


def distribute_assignment(node: SyntaxNode) -> SyntaxNode | None:
    """Move an assignment into the branches of a value that is not an expression in Python."""
    target, source = split_assignment(node) or (node, node)
    if source is node:
        return None

    def assign_result(result: SyntaxNode) -> SyntaxNode:
        return (
            result if result.is_call_to("stop", "return") else SyntaxNode("chain", ("<-",), (target, result))
        )

    if source.is_call_to("tryCatch"):
        body, parameter, on_error, cleanup = split_handler(source)
        arguments = [Argument("", _map_result(body, assign_result))]
        if on_error is not None:
            # The translated default marks a handler that is checked, before it gains the assignment.
            default = Argument(parameter, wrap_value(make_constant(None)))
            function = make_call_node("function", default, _map_result(on_error, assign_result))
            arguments.append(Argument("error", function))
        return make_call_node("tryCatch", *arguments, *([Argument("finally", cleanup)] if cleanup else []))
    has_statements = source.is_call_to("if", "{") and any(
        part.is_call_to("stop", "{") and get_only_statement(part).is_call_to("stop", "{")
        for part in source.iter_nodes()
    )
    is_empty = source.is_call_to("{") and not any(entry.kind == "statement" for entry in source.args)
    return _map_result(source, assign_result) if has_statements and not is_empty else None


def _expand_switch(call: SyntaxNode) -> SyntaxNode | None:
    """Return a chain of `if` for a `switch` on a variable's text, if a branch is not an expression."""
    (_keyword, subject), *branches = get_arguments(call)
    has_statements = any(
        get_only_statement(node).is_call_to("{", "stop", "return")
        or split_assignment(get_only_statement(node))
        for _keyword, node in branches
    )
    if subject.kind != "name" or not has_statements or not all(keyword for keyword, _node in branches[:-1]):
        return None
    result = [] if branches[-1].keyword else [branches.pop().node]
    cases: list[tuple[list[str], SyntaxNode]] = []
    labels: list[str] = []
    for keyword, node in branches:  # an empty branch falls through to the next
        labels.append(keyword)
        if node != MISSING:
            cases.append((labels, node))
            labels = []
    for case_labels, node in reversed(cases):
        tests = [make_call_node("==", subject, SyntaxNode("constant", label)) for label in case_labels]
        test = SyntaxNode("chain", ("||",) * (len(tests) - 1), tuple(tests))
        result = [make_call_node("if", test, node, *result)]
    return result[0] if cases and not labels else None


def _expand_try(call: SyntaxNode) -> SyntaxNode | None:
    """`try` gives the error as its value, and prints it unless `silent` is TRUE."""
    is_silent = call.keywords == ("", "silent") and call.args[1].value in (True, "T")
    if not is_silent and call.keywords != ("",):
        return None
    handler = (
        "function(e) invisible(e)"
        if is_silent
        else "function(e) { message(conditionMessage(e)); invisible(e) }"
    )
    return make_call_node("tryCatch", call.args[0], Argument("error", parse_code(handler)))


def _unwrap_statements(node: SyntaxNode) -> SyntaxNode | None:
    """Return the assignment or the block in a call that only hides messages or an assignment's value."""
    if len(node.args) != 1 or not node.is_call_to("invisible", *_SUPPRESSING_FUNCTIONS):
        return None
    operand = _unwrap_statements(node.args[0]) or node.args[0]
    is_block = operand.is_call_to("{") and node.value != "invisible"
    return operand if is_block or split_assignment(operand) else None


def expand_control_flow(node: SyntaxNode) -> SyntaxNode | None:
    """Return the statement `node` with its `switch`, `try` or wrapper rewritten, or None if it has none."""
    if statements := _unwrap_statements(node):
        return statements
    target, source = split_assignment(node) or (None, node)
    if not source.is_call_to("switch", "try") or not source.args:
        return None
    expanded = _expand_switch(source) if source.value == "switch" else _expand_try(source)
    if expanded is None or target is None:
        return expanded
    return SyntaxNode("chain", ("<-",), (target, expanded))
