"""The state that a rule translates in: the document, the scope and the data mask."""

import ast
import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tidymod.core.errors import TranslationError
from tidymod.formulas.parser import SyntaxNode
from tidymod.translation.r_parser import Comment, ScriptParser
from tidymod.translation.scope import Scope
from tidymod.translation.values import Value, is_identifier, merge_values

# Alternative rules translate an argument again, which nested calls would make exponential.
MAX_STEPS_PER_CHARACTER = 40


class Mask(NamedTuple):
    """The frame whose columns are visible as variables, as in the arguments of `mutate`."""

    read_column: Callable[[str], Value]
    # Reads a name that is a variable and may also be a column, in which case R takes the column.
    read_column_or_variable: Callable[[str, Value], Value]
    columns: frozenset[str] | None = None  # a superset of the column names, if one is known
    frame: Value | None = None


def read_deferred_column(name: str) -> Value:
    """Return `_.name`, or `_["name"]` if the name is not an identifier."""
    placeholder = ast.Name("_")
    if is_identifier(name) and not name.startswith("_") and name not in ("str", "dt", "cat"):
        return Value(ast.Attribute(placeholder, name), "expression")
    return Value(ast.Subscript(placeholder, ast.Constant(name)), "expression")


def _make_lookup(frame_name: str, name: str, variable: Value) -> ast.expr:
    return ast.Call(ast.Attribute(ast.Name(frame_name), "get"), [ast.Constant(name), variable.code])


def make_deferred_mask(columns: frozenset[str] | None) -> Mask:
    return Mask(
        read_deferred_column,
        lambda name, variable: Value(_make_lookup("_", name, variable), "expression"),
        columns,
    )


def make_eager_mask(frame: Value) -> Mask:
    """Return a mask whose columns are Series of `frame`, which must be a variable."""
    return Mask(
        lambda name: Value(ast.Subscript(frame.code, ast.Constant(name)), "series", origin=frame.text),
        lambda name, variable: Value(_make_lookup(frame.text, name, variable)),
        frame.columns,
        frame,
    )


@dataclass
class Document:
    """The state that all statements of a script or a report share."""

    translate_node: Callable[[Context, SyntaxNode], Value]
    # Learns what the script at a path defines, and returns whether it could be read.
    include_script: Callable[[str], bool]
    parser: ScriptParser = field(default_factory=lambda: ScriptParser(""))
    prelude: list[str] = field(default_factory=list)  # statements to put before the current one
    data_loads: list[str] = field(default_factory=list)  # the same, but kept if the statement fails
    used_names: set[str] = field(default_factory=set)  # the names that decide the imports
    column_names: set[str] = field(default_factory=set)  # every name that was read or written as a column
    list_items: dict[str, Value] = field(
        default_factory=dict
    )  # the items of the list columns, by column name
    saved_objects: dict[str, Value] = field(default_factory=dict)  # by the path that R saves them to
    saved_variables: dict[str, dict[str, Value]] = field(default_factory=dict)  # the same, for `save`
    implicit_data_names: set[str] = field(default_factory=set)  # the data sets loaded without `data()`
    frame_names: set[str] = field(default_factory=set)  # the variables that the code uses as frames
    attached_frame: Value | None = None  # the frame whose columns `attach` made visible
    attached_packages: list[str] = field(default_factory=list)
    # The top-level statement before the current one. It is hidden from a block, which may make other plots.
    previous_statement: SyntaxNode | None = None
    panel_grid: list[int] | None = None  # the rows and columns that `par(mfrow = )` set for base graphics
    has_base_plot: bool = False  # whether base graphics have drawn since the last `png()`
    graphics_file: Value | None = None  # the path that `png()` opened
    undefined_names: list[str] = field(default_factory=list)  # those that the current statement reads
    ambiguous_names: list[str] = field(default_factory=list)  # those of them that may not be variables
    has_unknown_variables: bool = False  # set once a statement, such as `load`, may have defined any name
    has_removed_variables: bool = False  # set by `rm`, which the translation omits
    remaining_steps: int = 0

    def record_list_column(self, name: str, item: Value) -> None:
        """Keep the facts that hold for the items of every list column called `name`."""
        self.list_items[name] = merge_values(item, self.list_items.get(name, item))

    def pop_comments(self, node: SyntaxNode) -> str:
        """Return the comments before `node` as text that can stand inside brackets."""
        _node, comments = self.parser.leading_comments.pop(id(node), (node, []))
        return "".join(map(_format_inner_comment, comments))


def format_comment(text: str) -> str:
    """Return an R comment as one line that Python reads as a comment, and never as a file's encoding."""
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    return printable_text.replace("coding:", "coding :").replace("coding=", "coding =")


def _format_inner_comment(comment: Comment) -> str:
    return f"{'  ' if comment.is_trailing else '\n'}{format_comment(comment.text)}\n"


@dataclass(frozen=True)
class Context:
    document: Document
    scope: Scope
    mask: Mask | None = None
    # Inside a function that is defined in a data-masked argument, a free name may be a column.
    hides_mask: bool = False

    def translate(self, node: SyntaxNode) -> Value:
        if node.kind == "value":
            return node.value
        self.document.remaining_steps -= 1
        if self.document.remaining_steps < 0:
            raise TranslationError("the statement is too complex; assign parts of it to variables")
        return self.document.translate_node(self, node)

    def with_mask(self, mask: Mask | None) -> Context:
        return copy.replace(self, mask=mask)

    def store_value(self, value: Value, name: str) -> Value:
        """Return `value` as a variable that is assigned before the statement, so that it is computed once."""
        if isinstance(value.code, ast.Name | ast.Constant) or value.shape in ("expression", "formula"):
            return value
        if self.mask is not None:
            return value  # it may read the mask's frame, which exists only inside the verb
        variable_name = self.scope.reserve_name(name)
        self.document.prelude.append(f"{variable_name} = ({value.text})")
        return value.with_code(ast.Name(variable_name))


def wrap_value(value: Value) -> SyntaxNode:
    """Return a node that stands for an expression that is already translated."""
    return SyntaxNode("value", value)


def add_note(context: Context, difference: str) -> None:
    """Put a comment above the statement, for a result or a plot whose content may differ from R's."""
    if (comment := f"# Differs from R: {difference}.") not in context.document.prelude:
        context.document.prelude.append(comment)
