"""Infers that a variable of unknown type is a data frame, from how the code uses it."""

import copy
from collections.abc import Iterable, Iterator

from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.control_flow import split_assignment
from tidymod.translation.values import Value

# Their first argument must be a frame, or else the translation would fail in any case.
_FRAME_FUNCTIONS = frozenset(
    {"anti_join", "arrange", "clean_names", "count", "distinct", "drop_na", "filter", "full_join", "ggplot",
     "group_by", "initial_split", "inner_join", "left_join", "mutate", "pivot_longer", "pivot_wider",
     "relocate", "rename", "select", "skim", "summarise", "summarize", "transmute", "vfold_cv"}
)  # fmt: skip
_FRAME_KEYWORDS = ("data", "new_data", "newdata")
_MODEL_FUNCTIONS = ("augment", "bake", "fit", "glm", "lm", "predict", "recipe")


def _iter_frame_operands(node: SyntaxNode) -> Iterator[SyntaxNode]:
    if node.is_chain_of("%>%", "|>"):
        call = node.args[1]
        has_placeholder = any(arg.kind == "name" and arg.value in (".", "_") for arg in call.args)
        if call.kind == "call" and call.value.rpartition("::")[2] in _FRAME_FUNCTIONS and not has_placeholder:
            yield node.args[0]
    elif node.kind == "call" and node.value.rpartition("::")[2] in _MODEL_FUNCTIONS:
        yield from (
            arg for name, arg in zip(node.keywords, node.args, strict=True) if name in _FRAME_KEYWORDS
        )


def find_frame_names(statements: Iterable[SyntaxNode]) -> set[str]:
    """Return the variables that `statements` use as frames before they assign them."""
    frame_names, assigned_names = set[str](), set[str]()
    for statement in statements:
        targets, pending_nodes = [], [(statement, False)]
        while pending_nodes:
            node, is_piped = pending_nodes.pop()
            if node.is_call_to(
                "function", "if", "for", "while", "{"
            ):  # these may not run, or may assign first
                targets += [parts[0] for parts in map(split_assignment, node.iter_nodes()) if parts]
                continue
            if assignment := split_assignment(node):
                targets.append(assignment[0])
            operands = list(_iter_frame_operands(node))
            if node.kind == "call" and not is_piped and node.keywords[:1] == ("",):
                operands += node.args[:1] if node.value.rpartition("::")[2] in _FRAME_FUNCTIONS else ()
            frame_names |= {item.value for item in operands if item.kind == "name"} - assigned_names
            is_pipe = node.is_chain_of("%>%", "|>", "%<>%")
            pending_nodes += [(arg, is_pipe and index > 0) for index, arg in enumerate(node.args)]
        assigned_names |= {target.value for target in targets if target.kind == "name"}
    return frame_names


def assume_frame(value: Value) -> Value:
    return copy.replace(value, shape="frame") if value.shape == "unknown" and not value.origin else value
