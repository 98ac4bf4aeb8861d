"""Matches a call's arguments to parameters as R does: by name, by a unique prefix, then by position."""

from collections.abc import Sequence
from typing import NamedTuple

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.values import SignatureMismatchError

DOTS = "..."


class Argument(NamedTuple):
    keyword: str  # "" if the argument has no name
    node: SyntaxNode


def get_arguments(call: SyntaxNode) -> list[Argument]:
    return list(map(Argument, call.keywords, call.args, strict=True))


def drop_package(node: SyntaxNode) -> SyntaxNode:
    """Return `node`, without the `package::` of its function if it is a call."""
    return node._replace(value=node.value.rpartition("::")[2]) if node.kind == "call" else node


def make_call_node(function: str, *args: SyntaxNode | Argument) -> SyntaxNode:
    """Return an R call, for a rule that rewrites one call as another."""
    arguments = [arg if isinstance(arg, Argument) else Argument("", arg) for arg in args]
    keywords = tuple(argument.keyword for argument in arguments)
    return SyntaxNode("call", function, tuple(argument.node for argument in arguments), keywords)


def match_arguments(
    function: str, arguments: Sequence[Argument], parameters: Sequence[str]
) -> tuple[dict[str, SyntaxNode], list[Argument]]:
    """Return the arguments by parameter name, and those that `...` collects."""
    leading_parameters = parameters[: parameters.index(DOTS)] if DOTS in parameters else parameters
    keywords = {argument.keyword for argument in arguments}
    matched: dict[str, SyntaxNode] = {}
    unmatched: list[Argument] = []
    for keyword, node in arguments:
        candidates = [keyword] if keyword in parameters and keyword != DOTS else []
        if keyword and not candidates:
            candidates = [
                name for name in leading_parameters if name.startswith(keyword) and name not in keywords
            ]
        if len(candidates) == 1 and candidates[0] not in matched:
            matched[candidates[0]] = node
        else:
            unmatched.append(Argument(keyword, node))
    free_parameters = [name for name in leading_parameters if name not in matched]
    rest = []
    for keyword, node in unmatched:
        if free_parameters and not keyword:
            matched[free_parameters.pop(0)] = node
        elif DOTS in parameters:
            rest.append(Argument(keyword, node))
        elif keyword:
            raise SignatureMismatchError(f"the argument `{keyword}` of {function}() has no translation")
        else:
            raise SignatureMismatchError(f"{function}() with {len(arguments)} arguments has no translation")
    return matched, rest
