"""Adjusts R code for the column `.row`, which counts from 1 in R and from 0 in tidymod.

The column stays 0-based in every frame, so that frames still join by it. Code that reads its values gets
1 added, and code that computes it gets 1 subtracted.
"""

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode

_COLUMN = ".row"
_COMPUTING_VERBS = (
    "mutate", "transmute", "tibble", "data.frame", "summarise", "summarize", "reframe", "filter", "subset",
    "slice", "with",
)  # fmt: skip
# These would move the values between `.row` and a column of another name.
_RENAMING_FUNCTIONS = ("c", "rename", "select", "group_by", "count", "distinct")
_EXTRACTING_FUNCTIONS = ("pluck", "rowid_to_column", "rownames_to_column")


def _is_row_index(node: SyntaxNode) -> bool:
    return node.kind in ("name", "constant") and node.value == _COLUMN


def _offset_by_one(node: SyntaxNode, operator: str) -> SyntaxNode:
    return SyntaxNode(
        "brackets", args=(SyntaxNode("chain", (operator,), (node, SyntaxNode("constant", 1.0))),)
    )


def _check_call(call: SyntaxNode, name: str) -> None:
    arguments = list(zip(call.keywords, call.args, strict=True))
    is_renamed = name in _RENAMING_FUNCTIONS and any(
        keyword and (keyword == _COLUMN) != _is_row_index(node) for keyword, node in arguments
    )
    is_extracted = name in _EXTRACTING_FUNCTIONS and any(map(_is_row_index, call.args))
    is_joined = name == "join_by" and any(any(map(_is_row_index, node.args)) for node in call.args)
    if is_renamed or is_extracted or is_joined:
        raise TranslationError(f"{name}() has no translation for `.row`, which counts from 0 in tidymod")


def _adjust_call(call: SyntaxNode, is_computed: bool) -> list[SyntaxNode]:
    name = call.value.rpartition("::")[2]
    _check_call(call, name)
    if name not in _COMPUTING_VERBS:
        return [adjust_row_index(node, is_computed) for node in call.args]
    args = []
    for keyword, node in zip(call.keywords, call.args, strict=True):
        is_column_name = keyword in (".by", ".before", ".after") or (
            not keyword and _is_row_index(node) and name not in ("slice", "with")
        )
        adjusted = node if is_column_name else adjust_row_index(node, is_computed=True)
        args.append(_offset_by_one(adjusted, "-") if keyword == _COLUMN else adjusted)
    return args


def adjust_row_index(node: SyntaxNode, is_computed: bool = False) -> SyntaxNode:
    """Return `node` with its uses of `.row` adjusted. `is_computed` says whether a name is a value."""
    is_field = node.is_call_to("$", "[[") and _is_row_index(node.args[-1])
    if is_field or (is_computed and node.kind == "name" and node.value == _COLUMN):
        return _offset_by_one(node, "+")
    if node.kind == "call":
        args = _adjust_call(node, is_computed)
    else:
        args = [adjust_row_index(arg, is_computed) for arg in node.args]
    # An unchanged node keeps its identity, by which its comments are found.
    is_unchanged = all(new is old for new, old in zip(args, node.args, strict=True))
    return node if is_unchanged else node._replace(args=tuple(args))
