"""Rewrites a function definition whose parameters use R's lazy evaluation, before it is translated."""

from collections.abc import Callable

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.arguments import Argument, get_arguments, make_call_node
from tidymod.translation.control_flow import split_assignment
from tidymod.translation.r_parser import MISSING, Statement

_QUOTING_FUNCTIONS = ("enquo", "rlang::enquo", "ensym", "rlang::ensym")
_NAMING_FUNCTIONS = (
    "quo_name",
    "rlang::quo_name",
    "as_name",
    "rlang::as_name",
    "as_label",
    "rlang::as_label",
)
_NULL = SyntaxNode("name", "NULL")
# Ends the name of an added parameter, to which a call passes the variable name of another argument.
LABEL_SUFFIX = " label"


def _rewrite_nodes(node: SyntaxNode, rewrite: Callable[[SyntaxNode], SyntaxNode | None]) -> SyntaxNode:
    if replacement := rewrite(node):
        return replacement
    args = tuple(_rewrite_nodes(arg, rewrite) for arg in node.args)
    # The parser finds the comments of an unchanged node by its identity.
    return (
        node
        if all(new is old for new, old in zip(args, node.args, strict=True))
        else node._replace(args=args)
    )


def _make_block(*nodes: SyntaxNode) -> SyntaxNode:
    return make_call_node("{", *(SyntaxNode("statement", Statement(0, 0, ()), (node,)) for node in nodes))


def embrace_name(name: str) -> SyntaxNode:
    return _make_block(_make_block(SyntaxNode("name", name)))


def _get_quoted_name(node: SyntaxNode) -> str | None:
    is_quoted = node.is_call_to(*_QUOTING_FUNCTIONS) and len(node.args) == 1 and node.args[0].kind == "name"
    return node.args[0].value if is_quoted else None


def _embrace_quoted_parameters(body: SyntaxNode) -> SyntaxNode:
    """Return `body` with `{{ x }}` for `!!enquo(x)`, also where a variable holds `enquo(x)`."""
    quoted_names = {
        target.value: name
        for target, source in filter(None, map(split_assignment, body.iter_nodes()))
        if target.kind == "name" and (name := _get_quoted_name(source))
    }

    def find_parameter(node: SyntaxNode) -> str | None:
        return quoted_names.get(node.value) if node.kind == "name" else _get_quoted_name(node)

    def rewrite_use(node: SyntaxNode) -> SyntaxNode | None:
        if (assignment := split_assignment(node)) and _get_quoted_name(assignment[1]):
            return make_call_node("invisible")
        if len(node.args) == 1 and (name := find_parameter(node.args[0])):
            if node.kind == "prefix" and node.value == "!!":
                return embrace_name(name)
            if node.is_call_to(*_NAMING_FUNCTIONS):
                return make_call_node("as_name", embrace_name(name))
        if node.kind == "name" and quoted_names.get(node.value, node.value) != node.value:
            raise TranslationError(f"the quoted argument `{node.value}` has a translation only after `!!`")
        return None

    return _rewrite_nodes(body, rewrite_use)


def _defer_default(name: str, default: SyntaxNode, body: SyntaxNode) -> SyntaxNode:
    """Return the statement that computes a default from other arguments, which Python cannot do in `def`."""
    targets = (assignment[0] for assignment in map(split_assignment, body.iter_nodes()) if assignment)
    assigned_names = {node.value for target in targets for node in target.iter_nodes() if node.kind == "name"}
    if any(node.kind == "name" and node.value in assigned_names for node in default.iter_nodes()):
        raise TranslationError(f"the default of `{name}` depends on another argument, which the body changes")
    variable = SyntaxNode("name", name)
    assignment = SyntaxNode("chain", ("<-",), (variable, default))
    return make_call_node("if", make_call_node("is.null", variable), assignment)


def _add_label_parameters(parameters: list[Argument], body: SyntaxNode) -> SyntaxNode:
    """Replace `deparse(substitute(x))`, and `as.character(call$x)` of `match.call()`, by new parameters."""
    call_variables = [
        target
        for target, source in filter(None, map(split_assignment, body.iter_nodes()))
        if source == make_call_node("match.call")
    ]
    labels = {}
    for name, _default in parameters:
        variable = SyntaxNode("name", name)
        labels[make_call_node("deparse", make_call_node("substitute", variable))] = name + LABEL_SUFFIX
        for call in call_variables:
            for field in (variable, SyntaxNode("constant", name)):
                labels[make_call_node("as.character", make_call_node("$", call, field))] = name + LABEL_SUFFIX

    def rewrite_use(node: SyntaxNode) -> SyntaxNode | None:
        if (assignment := split_assignment(node)) and assignment[1] == make_call_node("match.call"):
            return make_call_node("invisible")
        if node.kind == "name" and node in call_variables:
            raise TranslationError("match.call() has a translation only for the name of an argument")
        if not node.is_call_to("deparse", "as.character") or (label := labels.get(node)) is None:
            return None
        if any(default != MISSING for _name, default in parameters):
            raise TranslationError("the name of an argument has no translation in a function with defaults")
        if Argument(label, MISSING) not in parameters:
            parameters.append(Argument(label, MISSING))
        return SyntaxNode("name", label)

    return _rewrite_nodes(body, rewrite_use)


def _inline_choices(parameters: list[Argument], body: SyntaxNode) -> SyntaxNode:
    """Move the choices of `match.arg(x)` from the default of `x` to the call. The first is the default."""
    for index, (name, default) in enumerate(parameters):
        call = make_call_node("match.arg", SyntaxNode("name", name))
        if default.is_call_to("c") and default.args and call in body.iter_nodes():
            parameters[index] = Argument(name, default.args[0])
            body = _replace_node(body, call, make_call_node("match.arg", call.args[0], default))
    return body


def _replace_node(body: SyntaxNode, old: SyntaxNode, new: SyntaxNode) -> SyntaxNode:
    return _rewrite_nodes(body, lambda node: new if node == old else None)


def rewrite_definition(definition: SyntaxNode) -> tuple[list[Argument], SyntaxNode]:
    """Return the parameters and the body, without `enquo`, `missing` or a default that reads an argument."""
    *parameters, (_keyword, body) = get_arguments(definition)
    calls = [node for node in body.iter_nodes() if node.kind == "call"]
    if any(call.value in _QUOTING_FUNCTIONS for call in calls):
        body = _embrace_quoted_parameters(body)
    if any(call.value in ("match.call", "substitute") for call in calls):
        body = _add_label_parameters(parameters, body)
    body = _inline_choices(parameters, body)
    names = [parameter.keyword for parameter in parameters]
    tested_nodes = [node for call in calls if call.value == "missing" for node in call.args]
    statements = []
    for index, (name, default) in enumerate(parameters):
        variable = SyntaxNode("name", name)
        read_names = {node.value for node in default.iter_nodes() if node.kind == "name"}
        if read_names & set(names[index:]):
            raise TranslationError(f"the default of `{name}` depends on a later argument")
        if read_names & set(names):
            statements.append(_defer_default(name, default, body))
        elif default == MISSING and variable in tested_nodes:
            body = _replace_node(
                body, make_call_node("missing", variable), make_call_node("is.null", variable)
            )
        else:
            continue
        parameters[index] = Argument(name, _NULL)
    return parameters, _make_block(*statements, body) if statements else body
